//! Host code that a selection table calls.

mod macros;

use crate::{Args, Builder, Context, Operand, Operands, Refusal, forward_hooks};
use alloc::{borrow::Cow, boxed::Box, vec::Vec};
use gisel_bytecode::{HookDecl, HookKind, Table};

/// Says which of a table's hooks exist. It is asked once for each, when the table is linked.
pub trait Bind {
    /// The number by which [`Hooks`] knows this hook, below 2<sup>24</sup>. With `None`, every rule
    /// that needs the hook is off.
    fn bind(&self, decl: &HookDecl) -> Option<u32>;

    /// `table` with the hooks that this supplies as sub-rules inlined, if it has any such: see
    /// [`Table::with_sub_rules`]. It leaves the hooks that it binds, and those that are `taken`.
    /// Hooks that wrap others should pass this on.
    fn complete(&self, _table: &Table, _taken: &dyn Fn(&HookDecl) -> bool) -> Option<Table> {
        None
    }

    /// `table` as it runs with these hooks: [complete](Bind::complete), or else as it is. A tool that
    /// reads rules should read this one.
    fn completed(&self, table: &Table) -> Table {
        self.complete(table, &|_| false).unwrap_or_else(|| table.clone())
    }

    /// `table` as a proof reads it. That is the [completed](Bind::completed) one, unless sub-rules
    /// say what some hooks that are code stand for. The proof then takes their word for it.
    fn specified(&self, table: &Table) -> Table {
        self.completed(table)
    }
}

/// Runs the hooks of a selection table over the host `H`.
///
/// [`impl_hooks!`](crate::impl_hooks) implements this trait, and [`HookSet`] holds hooks as closures.
/// `()` has no hooks, and a pair `(A, B)` has the hooks of `A` and then those of `B`.
pub trait Hooks<H>: Bind {
    /// Refuses a function that `table` would select wrongly as a whole: one for another system, say,
    /// or of a calling convention that is not covered. It is asked before anything is changed.
    fn admit(&self, _table: &Table, _host: &H) -> Result<(), Refusal> {
        Ok(())
    }

    /// Is called once all the instructions are selected, before the host's own `finish`.
    fn finish(&self, _host: &mut H) {}

    /// Says whether a match holds. All the rule's checks that are not hooks have passed.
    fn predicate(&self, _hook: u32, _cx: &Context<'_, H>, _args: &Args) -> bool {
        false
    }

    /// Matches `operand`, and yields operands for the result.
    fn complex(
        &self,
        _hook: u32,
        _cx: &Context<'_, H>,
        _operand: Operand,
        _out: &mut Operands,
    ) -> Option<()> {
        None
    }

    /// Yields operands of a new instruction.
    fn render(
        &self,
        _hook: u32,
        _cx: &Context<'_, H>,
        _args: &Args,
        _out: &mut Operands,
    ) -> Result<(), Refusal> {
        Err(NOT_IMPLEMENTED.into())
    }

    /// Builds the instructions that replace the root. After a refusal, the next rule is tried if
    /// nothing was built, and selection fails otherwise.
    fn act(&self, _hook: u32, _builder: &mut Builder<'_, H>, _args: &Args) -> Result<(), Refusal> {
        Err(NOT_IMPLEMENTED.into())
    }
}

const NOT_IMPLEMENTED: &str = "the hook is bound but not implemented";

impl Bind for () {
    fn bind(&self, _: &HookDecl) -> Option<u32> {
        None
    }
}

impl<H> Hooks<H> for () {}

macro_rules! inner {
    ($boxed:ident.$method:ident($($arg:ident),*)) => { (**$boxed).$method($($arg),*) };
}

impl<K: Bind + ?Sized> Bind for Box<K> {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        (**self).bind(decl)
    }

    fn complete(&self, table: &Table, taken: &dyn Fn(&HookDecl) -> bool) -> Option<Table> {
        (**self).complete(table, taken)
    }

    fn specified(&self, table: &Table) -> Table {
        (**self).specified(table)
    }
}

impl<H, K: Hooks<H> + ?Sized> Hooks<H> for Box<K> {
    #[inline]
    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        (**self).admit(table, host)
    }

    #[inline]
    fn finish(&self, host: &mut H) {
        (**self).finish(host);
    }

    forward_hooks!(inner);
}

macro_rules! either {
    ($pair:ident.$method:ident($hook:ident, $($arg:ident),*)) => {
        if $hook & 1 == 0 { $pair.0.$method($hook >> 1, $($arg),*) } else { $pair.1.$method($hook >> 1, $($arg),*) }
    };
}

/// The low bit of a hook's number says which half of the pair has the hook.
impl<A: Bind, B: Bind> Bind for (A, B) {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        self.0.bind(decl).map(|hook| hook << 1).or_else(|| Some(self.1.bind(decl)? << 1 | 1))
    }

    fn complete(&self, table: &Table, taken: &dyn Fn(&HookDecl) -> bool) -> Option<Table> {
        let first = self.0.complete(table, taken);
        let is_taken = |decl: &HookDecl| taken(decl) || self.0.bind(decl).is_some();
        self.1.complete(first.as_ref().unwrap_or(table), &is_taken).or(first)
    }

    fn specified(&self, table: &Table) -> Table {
        // The second's word does not hold for a hook of the first's.
        let table = self.0.specified(&self.completed(table));
        let is_shadowed = |decl| self.0.bind(decl).is_some() && self.1.bind(decl).is_some();
        if table.hooks().iter().any(is_shadowed) { table } else { self.1.specified(&table) }
    }
}

impl<H, A: Hooks<H>, B: Hooks<H>> Hooks<H> for (A, B) {
    #[inline]
    fn admit(&self, table: &Table, host: &H) -> Result<(), Refusal> {
        self.0.admit(table, host).and_then(|()| self.1.admit(table, host))
    }

    #[inline]
    fn finish(&self, host: &mut H) {
        self.0.finish(host);
        self.1.finish(host);
    }

    forward_hooks!(either);
}

type PredicateFn<H, S> = dyn Fn(&S, &Context<'_, H>, &Args) -> bool + Send + Sync;
type ComplexFn<H, S> =
    dyn Fn(&S, &Context<'_, H>, Operand, &mut Operands) -> Option<()> + Send + Sync;
type RenderFn<H, S> =
    dyn Fn(&S, &Context<'_, H>, &Args, &mut Operands) -> Result<(), Refusal> + Send + Sync;
type ActionFn<H, S> = dyn Fn(&S, &mut Builder<'_, H>, &Args) -> Result<(), Refusal> + Send + Sync;

/// Hooks given as closures, by name. Each is passed the set's state, `S`: a place for opcodes and
/// classes that were looked up once.
///
/// Where the table has C++ for a hook, the closure binds only if [`HookEntry`] says that it means
/// the same as that code.
///
/// A set suits a table that is loaded while the program runs. For one that is built with the program,
/// `gisel-build` generates a trait, and the Rust compiler then finds a missing hook.
///
/// ```
/// use gisel_vm::{HookSet, Ir, Query};
///
/// fn hooks<H: Ir>() -> HookSet<H> {
///     let mut hooks = HookSet::<H>::default();
///     // For `(GIPredicate<"isEven"> $x)`.
///     hooks.add_predicate("isEven", |_, cx, args| {
///         args.reg(0).and_then(|x| cx.constant(x)).is_some_and(|value| value % 2 == 0)
///     });
///     // For `ComplexHook<i64, 2, "selectAddress">`.
///     hooks.add_complex("selectAddress", |_, _, address, out| {
///         out.push(address);
///         out.push(0);
///         Some(())
///     });
///     hooks
/// }
/// # use gisel_vm::{Bind, HookDecl, HookKind};
/// # let is_even = HookDecl::new("isEven", HookKind::Predicate, Vec::new());
/// # assert!(hooks::<gisel_mir::Function>().bind(&is_even).is_some());
/// ```
pub struct HookSet<H, S = ()> {
    state: S,
    entries: Vec<HookEntry>,
    predicates: Vec<Box<PredicateFn<H, S>>>,
    complexes: Vec<Box<ComplexFn<H, S>>>,
    renderers: Vec<Box<RenderFn<H, S>>>,
    actions: Vec<Box<ActionFn<H, S>>>,
}

/// One hook of a [`HookSet`], to say which C++ it stands for.
#[derive(Debug)]
pub struct HookEntry {
    name: Cow<'static, str>,
    kind: HookKind,
    number: u32,
    /// `None` for any code.
    digests: Option<&'static [u64]>,
}

impl HookEntry {
    /// The hook stands for the code with one of these digests, which `gisel disasm` shows. An edit of the
    /// code then unbinds it.
    pub fn for_code(&mut self, digests: &'static [u64]) {
        self.digests = Some(digests);
    }

    /// The hook stands for whatever code has its name.
    pub fn for_any_code(&mut self) {
        self.digests = None;
    }
}

impl<H, S: Default> Default for HookSet<H, S> {
    fn default() -> Self {
        HookSet::new(S::default())
    }
}

impl<H, S> HookSet<H, S> {
    /// A set without hooks.
    pub fn new(state: S) -> Self {
        let (predicates, complexes, renderers, actions) = Default::default();
        HookSet { state, entries: Vec::new(), predicates, complexes, renderers, actions }
    }

    /// Adds a predicate; see [`Hooks::predicate`].
    pub fn add_predicate(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        hook: impl Fn(&S, &Context<'_, H>, &Args) -> bool + Send + Sync + 'static,
    ) -> &mut HookEntry {
        self.predicates.push(Box::new(hook));
        self.entry(name.into(), HookKind::Predicate, self.predicates.len())
    }

    /// Adds a complex pattern; see [`Hooks::complex`].
    pub fn add_complex(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        hook: impl Fn(&S, &Context<'_, H>, Operand, &mut Operands) -> Option<()> + Send + Sync + 'static,
    ) -> &mut HookEntry {
        self.complexes.push(Box::new(hook));
        self.entry(name.into(), HookKind::Complex, self.complexes.len())
    }

    /// Adds a renderer; see [`Hooks::render`].
    pub fn add_renderer(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        hook: impl Fn(&S, &Context<'_, H>, &Args, &mut Operands) -> Result<(), Refusal>
        + Send
        + Sync
        + 'static,
    ) -> &mut HookEntry {
        self.renderers.push(Box::new(hook));
        self.entry(name.into(), HookKind::Renderer, self.renderers.len())
    }

    /// Adds an action; see [`Hooks::act`].
    pub fn add_action(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        hook: impl Fn(&S, &mut Builder<'_, H>, &Args) -> Result<(), Refusal> + Send + Sync + 'static,
    ) -> &mut HookEntry {
        self.actions.push(Box::new(hook));
        self.entry(name.into(), HookKind::Action, self.actions.len())
    }

    fn entry(&mut self, name: Cow<'static, str>, kind: HookKind, count: usize) -> &mut HookEntry {
        let at = self.entries.len();
        self.entries.push(HookEntry { name, kind, number: count as u32 - 1, digests: Some(&[]) });
        &mut self.entries[at]
    }
}

impl<H, S> Bind for HookSet<H, S> {
    fn bind(&self, decl: &HookDecl) -> Option<u32> {
        let means = |entry: &HookEntry| {
            decl.digest.zip(entry.digests).is_none_or(|(code, known)| known.contains(&code))
        };
        let fits =
            |entry: &&HookEntry| entry.kind == decl.kind && entry.name == decl.name && means(entry);
        self.entries.iter().find(fits).map(|entry| entry.number)
    }
}

impl<H, S> Hooks<H> for HookSet<H, S> {
    #[inline]
    fn predicate(&self, hook: u32, cx: &Context<'_, H>, args: &Args) -> bool {
        self.predicates.get(hook as usize).is_some_and(|hook| hook(&self.state, cx, args))
    }

    #[inline]
    fn complex(
        &self,
        hook: u32,
        cx: &Context<'_, H>,
        operand: Operand,
        out: &mut Operands,
    ) -> Option<()> {
        self.complexes.get(hook as usize)?(&self.state, cx, operand, out)
    }

    #[inline]
    fn render(
        &self,
        hook: u32,
        cx: &Context<'_, H>,
        args: &Args,
        out: &mut Operands,
    ) -> Result<(), Refusal> {
        self.renderers.get(hook as usize).ok_or(NOT_IMPLEMENTED)?(&self.state, cx, args, out)
    }

    #[inline]
    fn act(&self, hook: u32, builder: &mut Builder<'_, H>, args: &Args) -> Result<(), Refusal> {
        self.actions.get(hook as usize).ok_or(NOT_IMPLEMENTED)?(&self.state, builder, args)
    }
}
