//! The legalizer for one machine, and its working memory.

use crate::host::{Watch, Watched, exchange};
use crate::lookup::Shape;
use crate::sweep::{self, Workspace};
use crate::{LegalizeError, LegalizeObserver, LegalizeStats, RuleSet, Step};
use alloc::string::{String, ToString};
use alloc::{boxed::Box, format, vec::Vec};
use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};
use gisel_vm::ir::{CombineHost, Function, InstForm, Opcode, Type};
use gisel_vm::rewrite::{
    self, CombineError, LinkError, Machine, Rewrite, RewriteHooks, Rewriter, Stage,
};
use gisel_vm::{Args, Bind, HookDecl, Table};

/// The library of expansions, linked for one machine, with the machine's own rules.
///
/// It is immutable, so threads can share it; each needs a [`Scratch`] of its own.
pub struct Legalizer {
    library: Rewriter,
    own: Option<Rewriter>,
    /// By opcode.
    pub(crate) shapes: Vec<Shape>,
    /// The types in which the machine computes with integers, the narrowest first.
    pub(crate) registers: Vec<Type>,
    /// Tells the plans of this legalizer from those of another in a scratch that serves both.
    pub(crate) id: usize,
}

/// Working memory for legalization. Reuse one from function to function.
#[derive(Default)]
pub struct Scratch {
    function: Function,
    work: Workspace,
}

impl Scratch {
    /// Empty working memory.
    pub fn new() -> Scratch {
        Scratch::default()
    }
}

/// The expansions call no hooks.
struct NoHooks;

impl Bind for NoHooks {
    fn bind(&self, _: &HookDecl) -> Option<u32> {
        None
    }
}

impl RewriteHooks for NoHooks {
    fn run(&self, _: u32, _: &mut Rewrite<'_>, _: &Args) -> Option<()> {
        None
    }

    fn is_trusted(&self) -> bool {
        true
    }
}

fn next_id() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Legalizer {
    /// Links the expansions in `library`, which is `gisel_tables::LEGALIZE` or a table like it.
    pub fn new(library: &Table, machine: Machine) -> Result<Legalizer, LinkError> {
        let forms = [Opcode::G_AND, Opcode::G_ADD].map(|opcode| InstForm::new(opcode, &[]));
        let legal = forms.iter().flat_map(|form| machine.forms_for(form));
        let mut registers: Vec<Type> =
            legal.filter_map(|it| Some(it.types.first()?.plain())).collect();
        registers.sort_by_key(|&ty| (ty.bits(), ty));
        registers.dedup();
        let machine = machine.stage(Stage::PreLegalize);
        let library = Rewriter::new(library, machine, Box::new(NoHooks), &|_| true)?;
        let shapes = Shape::all(library.machine(), None);
        Ok(Legalizer { library, own: None, shapes, registers, id: next_id() })
    }

    /// Adds the target's own rules. They are tried first on each form that is not legal, and on those
    /// that a `GICustom` names. Their machine must be at [`Stage::PreLegalize`].
    #[must_use]
    pub fn with_rules(self, own: Rewriter) -> Legalizer {
        let shapes = Shape::all(self.machine(), Some(&own));
        Legalizer { own: Some(own), shapes, id: next_id(), ..self }
    }

    /// The machine.
    #[inline]
    pub fn machine(&self) -> &Machine {
        self.library.machine()
    }

    /// One of its tables, linked.
    pub fn rules(&self, set: RuleSet) -> Option<&Rewriter> {
        match set {
            RuleSet::Library => Some(&self.library),
            RuleSet::Target => self.own.as_ref(),
        }
    }

    /// Makes every generic instruction of one function legal, and removes dead instructions. The
    /// function must pass the verifier, and `host` must keep a [`Function`].
    pub fn legalize<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
    ) -> Result<LegalizeStats, LegalizeError> {
        self.run(host, scratch, None)
    }

    /// As [`Legalizer::legalize`], telling `observer` what happens.
    pub fn legalize_observed<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
        observer: &mut dyn LegalizeObserver<H>,
    ) -> Result<LegalizeStats, LegalizeError> {
        self.run(host, scratch, Some(observer))
    }

    fn run<H: CombineHost>(
        &self,
        host: &mut H,
        Scratch { function, work }: &mut Scratch,
        observer: Option<&mut dyn LegalizeObserver<H>>,
    ) -> Result<LegalizeStats, LegalizeError> {
        host.begin_combining();
        rewrite::Scratch::start_function(&mut work.rewriting, host);
        if !exchange(host, function) {
            let fault = CombineError::Host("only a host that keeps a `Function` can be legalized");
            return Err(LegalizeError::Rule(fault));
        }
        let mut watched = observer.map(|observer| Watched { host: &mut *host, observer });
        let result =
            sweep::run(self, function, work, watched.as_mut().map(|it| it as &mut dyn Watch));
        exchange(host, function);
        host.finish_combining();
        result
    }

    /// What `step` is called: for a rule, by its name in the source.
    pub fn name_of(&self, step: Step) -> String {
        let Step::Rule { set, rule } = step else { return step.to_string() };
        let sources = self.rules(set).and_then(|rules| rules.table().sources().ok()?);
        let source = sources.as_ref().and_then(|it| it.rules.get(rule.0 as usize));
        source.map_or_else(|| step.to_string(), |it| format!("rule `{}`", it.name))
    }

    /// The answers of the target that it is linked for.
    #[inline]
    pub fn lowering(&self) -> &dyn rewrite::Lowering {
        self.library.lowering()
    }

    /// Whether the machine computes with integers of this type.
    #[inline]
    pub(crate) fn is_register(&self, ty: Type) -> bool {
        self.registers.contains(&ty)
    }

    /// The narrowest scalar register that has `bits` bits or more.
    pub(crate) fn register_for(&self, bits: u32) -> Option<Type> {
        self.registers.iter().copied().find(|ty| ty.is_scalar() && ty.element_bits() >= bits)
    }
}

impl fmt::Debug for Legalizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Legalizer").field(&self.library).field(&self.own).finish()
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").finish_non_exhaustive()
    }
}
