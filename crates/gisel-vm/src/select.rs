//! Instruction selection: the public face of the driver.

mod actions;
mod builder;
mod classes;
mod context;
mod driver;
mod error;
#[cfg(feature = "std")]
mod lazy;
mod matching;
mod templates;
mod uses;

pub use builder::Builder;
pub use context::Context;
pub use error::{LinkError, SelectError, SelectErrorKind};
pub use matching::{Matching, Step};

use crate::link::Program;
use crate::state::State;
use crate::{Bind, Hooks, Inst, NewInst, Refusal, SelectHost};
use alloc::vec::Vec;
use core::{fmt, ops};
use gisel_bytecode::{Block, HookDecl, RuleId, Table, TableKind};
use gisel_ir::Features;
use gisel_ir::Opcode;

/// A selection table, linked for one set of features and the hooks `K`.
///
/// Threads can share it; each needs a [`Scratch`] of its own. If it links on demand, it keeps a program
/// for each of the calls that have run at one time.
pub struct Selector<K = ()> {
    /// It has no rules if they are linked lazily.
    linked: Linked,
    #[cfg(feature = "std")]
    lazy: Option<lazy::Lazy>,
    hooks: K,
    partial: bool,
    is_folded: fn(Opcode, Opcode) -> bool,
    admits_all: bool,
}

/// All of a selector that does not depend on its hooks' type.
#[derive(Clone, Debug)]
pub(crate) struct Linked {
    program: Program,
    classes: classes::Classes,
    templates: templates::Templates,
}

impl Linked {
    /// Links `tree`, which is the table's, where there are no rules yet.
    fn add_rules(&mut self, tree: &Block) {
        self.program.add_rules(tree, &|_| true);
        self.templates.prepare(&self.program, &self.classes);
    }
}

impl<K: Bind> Selector<K> {
    /// Links `table`. A rule that needs another feature or a hook that `hooks` lacks is off.
    pub fn new(table: &Table, features: &Features, hooks: K) -> Result<Selector<K>, LinkError> {
        if table.kind() != TableKind::Select {
            return Err(LinkError::WrongKind);
        }
        // Most of a large table may be off, and its sub-rules need not be inlined.
        let in_use = core::cell::LazyCell::new(|| table.hooks_in_use(features));
        let completed =
            hooks.complete(table, &|decl| table.hooks().contains(decl) && !in_use.contains(&decl));
        let table = completed.as_ref().unwrap_or(table);
        let program = Program::without_rules(table, features, &|decl| hooks.bind(decl));
        let classes = classes::Classes::new(table.target(), features);
        let mut selector = Selector {
            linked: Linked { program, classes, templates: Default::default() },
            #[cfg(feature = "std")]
            lazy: None,
            hooks,
            partial: false,
            is_folded: |_, _| false,
            admits_all: false,
        };
        #[cfg(feature = "std")]
        if let Some(lazy) = lazy::Lazy::new(&selector.linked).map_err(|_| LinkError::BadTable)? {
            return Ok(Selector { lazy: Some(lazy), ..selector });
        }
        selector.linked.add_rules(&table.contents().root);
        Ok(selector)
    }
}

impl<K> Selector<K> {
    /// With `true`, an instruction that no rule takes stays generic instead of being an error.
    #[must_use]
    pub fn partial(self, partial: bool) -> Selector<K> {
        Selector { partial, ..self }
    }

    /// For a [partial](Selector::partial) selector whose work another selector finishes. If that one may
    /// fold an instruction into a user, it must see both. So where `is_folded(user, definition)` and the
    /// user stays generic, the definition does too, whatever rule would take it.
    #[must_use]
    pub fn leaving_folds(self, is_folded: fn(Opcode, Opcode) -> bool) -> Selector<K> {
        Selector { is_folded, ..self }
    }

    /// With `true`, neither [`Hooks::admit`] nor [`SelectHost::admit`] is asked. That suits a tool
    /// that studies the rules and keeps no code.
    #[must_use]
    pub fn admitting_all(self, admits_all: bool) -> Selector<K> {
        Selector { admits_all, ..self }
    }

    /// The table.
    pub fn table(&self) -> &Table {
        self.linked.program.table()
    }

    /// The table's hooks that `K` does not supply.
    pub fn unbound_hooks(&self) -> impl Iterator<Item = &HookDecl> {
        self.linked.program.unbound_hooks()
    }

    /// Selects one function. After an error the function is half done, and of no use.
    pub fn select<H: SelectHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
    ) -> Result<SelectStats, SelectError>
    where
        K: Hooks<H>,
    {
        driver::run::<H, K, false>(self, host, scratch, None)
    }

    /// As [`Selector::select`], telling `observer` what happens.
    pub fn select_observed<H: SelectHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
        observer: &mut dyn Observer<H>,
    ) -> Result<SelectStats, SelectError>
    where
        K: Hooks<H>,
    {
        driver::run::<H, K, true>(self, host, scratch, Some(observer))
    }

    /// The linked program, for tools that run single rules.
    pub fn program(&self) -> &Program {
        #[cfg(feature = "std")]
        if let Some(lazy) = &self.lazy {
            return &lazy.whole(&self.linked).0.program;
        }
        &self.linked.program
    }

    /// What running checks one by one needs, at the instruction that `cx` is about.
    pub fn matching<'a, H>(&'a self, cx: &Context<'a, H>) -> Matching<'a, H, K> {
        Matching::new(*cx, &self.hooks)
    }
}

impl<K> fmt::Debug for Selector<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selector").field(self.table()).finish()
    }
}

/// Working memory for selection. Reuse one from function to function, and once it has grown
/// only linking on demand allocates.
#[derive(Debug, Default)]
pub struct Scratch {
    state: State,
    output: builder::Output,
    /// Instructions with effects that a later instruction's rule has taken over.
    absorbed: Vec<Inst>,
    passed_over: Vec<(RuleId, Inst)>,
    /// By register: whether its definition is to stay generic, for the sake of a user that does.
    left: Vec<bool>,
    /// The first refusal at the last instruction that had one.
    refusal: Option<(Inst, RuleId, Refusal)>,
    stats: SelectStats,
    /// How many blocks of the order are done.
    blocks_done: usize,
    /// The stub that matching has come to, and whether that match is to go on there or to start again.
    stub: Option<(u32, bool)>,
    /// The root of a match that is to go on, and where.
    resume: Option<(Inst, crate::interpreter::Pc)>,
    /// Whether the next match may not simply start at its root's entry.
    is_diverted: bool,
}

impl Scratch {
    /// Empty working memory.
    pub fn new() -> Scratch {
        Scratch::default()
    }

    /// The same, with room to remember only about so many answers of each kind. That changes no result.
    pub fn with_cache_capacity(capacity: usize) -> Scratch {
        let mut scratch = Scratch::default();
        scratch.state.memo.limit(capacity);
        scratch
    }

    /// The rules that might have won in the last function but for an unbound hook, each with the
    /// first instruction at which that happened.
    pub fn passed_over(&self) -> &[(RuleId, Inst)] {
        &self.passed_over
    }
}

/// What selection did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SelectStats {
    /// Instructions before.
    pub instructions_in: u64,
    /// Instructions after, once the host has dropped the copies that it may.
    pub instructions_out: u64,
    /// Rules fired.
    pub rules_fired: u64,
    /// The rules that fired and called an action hook.
    pub custom_actions: u64,
    /// Instructions left generic by a [partial](Selector::partial) selector.
    pub left_generic: u64,
}

impl ops::AddAssign for SelectStats {
    fn add_assign(&mut self, other: SelectStats) {
        self.instructions_in += other.instructions_in;
        self.instructions_out += other.instructions_out;
        self.rules_fired += other.rules_fired;
        self.custom_actions += other.custom_actions;
        self.left_generic += other.left_generic;
    }
}

/// Watches selection, for traces and coverage.
pub trait Observer<H> {
    /// The table is about to be tried on [`Context::root`].
    fn visiting(&mut self, _cx: &Context<'_, H>) {}

    /// An opcode of the interpreter is about to run.
    fn step(&mut self, _opcode: &dyn fmt::Display) {}

    /// `rule` has matched these instructions, the root first, and they are still unchanged.
    fn matched(&mut self, _host: &H, _rule: RuleId, _insts: &[Inst]) {}

    /// An instruction is about to be added, by the rule that matched last or by the driver.
    fn building(&mut self, _host: &H, _new: &NewInst<'_>) {}

    /// The rule that matched last could not be applied.
    fn refused(&mut self, _host: &H, _rule: RuleId, _reason: &Refusal) {}

    /// The rule that matched last has replaced its root.
    fn fired(&mut self, _host: &H, _rule: RuleId) {}

    /// `inst` is about to be removed, as nothing needs it.
    fn dead(&mut self, _host: &H, _inst: Inst) {}
}
