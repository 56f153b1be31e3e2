//! The driver that rewrites a function in place, by rules or by code, until nothing more applies.
//!
//! The combiner is one pass on this driver. A pass of your own is a [`Rewriter`] too, made from a
//! table and its hooks, or from one function:
//!
//! ```
//! use gisel_vm::rewrite::{Machine, Rewriter, Scratch};
//! use gisel_vm::{Features, Ir, Opcode, Target};
//!
//! // For a machine that cannot subtract: `x - y` becomes `x + (y ^ -1) + 1`.
//! let machine = Machine::new(&Target::default(), &Features::new());
//! let pass = Rewriter::from_fn(machine, &[Opcode::G_SUB], |cx| {
//!     let [result, x, y] = cx.regs(cx.root())?;
//!     let ty = cx.ty(result);
//!     let [ones, one] = [-1, 1].map(|value| cx.build_int(ty, value));
//!     let flipped = cx.build(Opcode::G_XOR, ty, [y, ones]);
//!     let sum = cx.build(Opcode::G_ADD, ty, [x, flipped]);
//!     cx.replace_root_with(Opcode::G_ADD, [sum, one])
//! })?;
//!
//! let text = "
//! name: decrement
//! body: |
//!   bb.0:
//!     %0:_(s32) = COPY $r0
//!     %1:_(s32) = G_CONSTANT i32 1
//!     %2:_(s32) = G_SUB %0, %1
//!     $r0 = COPY %2
//! ";
//! let mut function = gisel_mir::Function::parse(text, Target::default())?;
//! assert_eq!(pass.run(&mut function, &mut Scratch::new())?.rules_fired, 1);
//! assert!(!function.to_string().contains("G_SUB"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! The driver sweeps the function once, with definitions before their users. At each instruction,
//! the *root*, it runs what an automaton has found to be left of the rules for instructions of that
//! kind. A rule that matches does not change the function. It records a *plan* in a [`Rewrite`]:
//! new instructions, which are not yet in any block, registers to replace, and instructions to change
//! or erase. The driver *reviews* the plan, and then commits it whole or rolls it back and tries the
//! next rule. So a rule may give up at any point. A plan that would leave the function ill-formed is
//! never committed, and [`Rewriter::run`] tells of it as [`CombineError::BadPlan`]. An [`Observer`]
//! hears of every plan that is turned down, such as one that is not legal.
//!
//! A commit removes what has become dead, and queues the instructions that the sweep has passed and
//! that may now match. Those that it has not passed need nothing.
//!
//! All this happens on a [`Function`](gisel_ir::Function). The instructions of any other
//! [`CombineHost`] are copied into one, and each commit is repeated in the host.

mod automaton;
mod build;
mod context;
mod driver;
mod formulas;
mod labels;
mod machine;
mod outcome;
mod plan;
mod survey;
mod tracked;

pub use crate::formula::ieee_format;
pub use context::Rewrite;
pub use driver::Scratch;
pub use gisel_ir::{CombineHost, Position};
pub use machine::{Aim, Lowering, Machine, Stage};
pub use outcome::{CombineError, CombineStats, LinkError, Observer, Rejection};

use crate::link::Program;
use crate::{Args, Bind};
use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};
use core::fmt;
use gisel_bytecode::{
    Action, Block, Check, Commit, Contents, HookDecl, HookId, HookKind, Key, RuleId, RulePath,
    Slot, Table, TableKind, Tail, encode,
};
use gisel_ir::{Feature, Features, Opcode, Target};
use survey::Survey;

/// The code that rewrite rules call. Each hook has the number that [`Bind::bind`] gave it.
pub trait RewriteHooks: Bind + Send + Sync {
    /// Inspects a match, and may plan a rewrite. `None` refuses, which drops the plan.
    fn run(&self, hook: u32, cx: &mut Rewrite<'_>, args: &Args) -> Option<()>;

    /// Whether `hook` can ever agree on `machine`. If not, its rules are not tried.
    fn can_agree(&self, _hook: u32, _machine: &Machine) -> bool {
        true
    }

    /// Whether the driver may take it that these hooks put each definition before its uses and keep
    /// to the flow graph, which saves time. Their ill-formed plans are then dropped like any other
    /// that is turned down, and are no [error](CombineError::BadPlan).
    fn is_trusted(&self) -> bool {
        false
    }
}

/// A table of rewrite rules, linked for one machine and one set of hooks.
///
/// It is immutable, so threads can share it; each needs a [`Scratch`] of its own.
pub struct Rewriter {
    program: Program,
    survey: Survey,
    /// Tells it from any other, for as long as a clone of this is held.
    identity: Arc<()>,
    machine: Machine,
    hooks: Box<dyn RewriteHooks>,
}

impl Rewriter {
    /// Links the rules of `table` that `enabled` accepts. A rule that needs another feature, or a
    /// hook that `hooks` lacks, is off.
    pub fn new(
        table: &Table,
        machine: Machine,
        hooks: Box<dyn RewriteHooks>,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> Result<Rewriter, LinkError> {
        let table = &hooks.completed(table);
        let mut checked = Ok(());
        if table.kind() == TableKind::Combine && !table.target().description().instrs.is_empty() {
            table.for_each_rule(|rule| {
                if checked.is_ok() {
                    checked = check_opcodes(table, rule, &machine);
                }
            });
        }
        checked?;
        Rewriter::link(table, &table.contents().root, machine, hooks, enabled)
    }

    /// Links one `rule` of `table` alone, without a look at the others.
    pub fn of_rule(
        table: &Table,
        rule: RulePath<'_>,
        machine: Machine,
        hooks: Box<dyn RewriteHooks>,
    ) -> Result<Rewriter, LinkError> {
        check_opcodes(table, rule, &machine)?;
        let mut tree =
            Block { checks: rule.checks.into(), tail: Tail::Commit(rule.commit.clone()) };
        if let Some(root) = rule.root() {
            let tail = Tail::Switch(Key::Opcode { inst: Slot::ROOT }, vec![(root.0.into(), tree)]);
            tree = Block { checks: Vec::new().into(), tail };
        }
        Rewriter::link(table, &tree, machine, hooks, &|_| true)
    }

    /// `tree` is the decision tree of `table`, or one for some of its rules.
    fn link(
        table: &Table,
        tree: &Block,
        machine: Machine,
        hooks: Box<dyn RewriteHooks>,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> Result<Rewriter, LinkError> {
        if table.kind() != TableKind::Combine {
            return Err(LinkError::WrongKind);
        }
        // The table numbers the features that it knows in its own way.
        let mut features = Features::new();
        for (number, known) in (0..).zip(&table.target().description().features) {
            let is_alike = machine.target.feature_name(Feature(number)) == Some(&known.name);
            let is_on = if is_alike {
                machine.features().contains(Feature(number))
            } else {
                machine.has_feature(&known.name)
            };
            if is_on {
                features.enable(table.target(), Feature(number));
            }
        }
        let (program, survey) = Survey::link(table, tree, &features, &machine, &*hooks, enabled);
        Ok(Rewriter { program, survey, identity: Arc::new(()), machine, hooks })
    }

    /// A pass that needs no table: `plan` is called for each instruction with one of `opcodes`.
    pub fn from_fn(
        machine: Machine,
        opcodes: &[Opcode],
        plan: impl Fn(&mut Rewrite<'_>) -> Option<()> + Send + Sync + 'static,
    ) -> Result<Rewriter, LinkError> {
        let table = table_of_one_hook(&machine.target, opcodes)?;
        Rewriter::new(&table, machine, Box::new(OneHook(plan)), &|_| true)
    }

    /// The table.
    pub fn table(&self) -> &Table {
        self.program.table()
    }

    /// The table as it is linked.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The machine that it is linked for.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The answers of the target that it is linked for.
    pub fn lowering(&self) -> &dyn Lowering {
        &*self.machine.lowering
    }

    /// The table's hooks that nothing supplies.
    pub fn unbound_hooks(&self) -> impl Iterator<Item = &HookDecl> {
        self.program.unbound_hooks()
    }

    /// Rewrites one function until no rule applies, and removes dead instructions.
    pub fn run<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
    ) -> Result<CombineStats, CombineError> {
        driver::run(self, host, scratch, None)
    }

    /// As [`Rewriter::run`], telling `observer` what happens.
    pub fn run_observed<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
        observer: &mut dyn Observer<H>,
    ) -> Result<CombineStats, CombineError> {
        driver::run(self, host, scratch, Some(observer))
    }
}

impl fmt::Debug for Rewriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rewriter").field(self.table()).field(&self.machine).finish()
    }
}

struct OneHook<F>(F);

impl<F> Bind for OneHook<F> {
    fn bind(&self, _: &HookDecl) -> Option<u32> {
        Some(0)
    }
}

impl<F: Fn(&mut Rewrite<'_>) -> Option<()> + Send + Sync> RewriteHooks for OneHook<F> {
    fn run(&self, _: u32, cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
        (self.0)(cx)
    }
}

/// A table with a rule for each of `opcodes`, which only calls the table's one hook.
fn table_of_one_hook(target: &Target, opcodes: &[Opcode]) -> Result<Table, LinkError> {
    let mut roots = Vec::from(opcodes);
    roots.sort();
    roots.dedup();
    let block = |tail| Block { checks: Vec::new().into(), tail };
    let rule = |(rule, root): (u32, Opcode)| {
        let call = vec![Action::Custom { hook: HookId(0), args: Default::default() }];
        (i64::from(root.0), block(Tail::Commit(Commit::new(RuleId(rule), call))))
    };
    let contents = Contents {
        kind: TableKind::Combine,
        target: target.clone(),
        hooks: vec![HookDecl::new("plan", HookKind::Action, Vec::new())],
        exprs: Vec::new(),
        root: block(Tail::Switch(
            Key::Opcode { inst: Slot::ROOT },
            (0..).zip(roots).map(rule).collect(),
        )),
    };
    Table::from_bytes(encode(&contents, None)).map_err(|_| LinkError::UnknownOpcode)
}

/// A target's own opcodes must mean the same to the table as to the function.
fn check_opcodes(table: &Table, rule: RulePath<'_>, machine: &Machine) -> Result<(), LinkError> {
    let matched = rule.checks.iter().filter_map(|check| match *check {
        Check::Opcode { opcode, .. } => Some(opcode),
        _ => None,
    });
    let built = rule.commit.template.iter().filter_map(|action| action.opcode());
    let differs = |&it: &Opcode| table.target().opcode_name(it) != machine.target.opcode_name(it);
    let foreign = matched.chain(built.map(|it| rule.commit.resolve(it))).find(differs);
    match foreign.and_then(|opcode| table.target().opcode_name(opcode)) {
        Some(name) => Err(LinkError::OtherTarget(name.into())),
        None => Ok(()),
    }
}
