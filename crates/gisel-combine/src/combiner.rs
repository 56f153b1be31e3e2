//! A table of combine rules, linked and ready to run.

use crate::screen::Screen;
use crate::{
    CombineError, CombineHost, CombineStats, Helpers, LinkError, Machine, Observer, Scratch, driver,
};
use core::fmt;
use gisel_vm::bytecode::Check;
use gisel_vm::internal::Program;
use gisel_vm::{Feature, Features, HookDecl, Opcode, RuleId, Table, TableKind};

/// A table of combine rules, linked for one machine and one set of helpers.
///
/// It is immutable, so threads can share it; each needs a [`Scratch`] of its own.
pub struct Combiner {
    pub(crate) program: Program,
    pub(crate) screen: Screen,
    pub(crate) machine: Machine,
    pub(crate) helpers: Helpers,
}

impl Combiner {
    /// Links `table`. A rule that needs another feature or a helper that `helpers` lacks is off.
    pub fn new(table: &Table, machine: Machine, helpers: Helpers) -> Result<Combiner, LinkError> {
        Combiner::with_rules(table, machine, helpers, |_| true)
    }

    /// The same with only the rules that `enabled` accepts.
    pub fn with_rules(
        table: &Table,
        machine: Machine,
        helpers: Helpers,
        enabled: impl Fn(RuleId) -> bool,
    ) -> Result<Combiner, LinkError> {
        if table.kind() != TableKind::Combine {
            return Err(LinkError::WrongKind);
        }
        check_opcodes(table, &machine)?;
        // The table numbers the features that it knows in its own way.
        let mut features = Features::new();
        for (number, known) in (0..).zip(&table.target().description().features) {
            if machine.target.feature(&known.name).is_some_and(|it| machine.features.contains(it)) {
                features.enable(table.target(), Feature(number));
            }
        }
        let (program, screen) = Screen::link(table, &features, &machine, &helpers, &enabled);
        Ok(Combiner { program, screen, machine, helpers })
    }

    /// The table.
    pub fn table(&self) -> &Table {
        self.program.table()
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The answers of the target that it is linked for.
    #[doc(hidden)]
    pub fn lowering(&self) -> &dyn crate::Lowering {
        &*self.machine.lowering
    }

    /// The table's hooks that no helper supplies.
    pub fn unbound_hooks(&self) -> impl Iterator<Item = &HookDecl> {
        self.program.unbound_hooks()
    }

    /// Rewrites one function until no rule applies, and removes dead instructions.
    pub fn combine<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
    ) -> Result<CombineStats, CombineError> {
        driver::run(self, host, scratch, None)
    }

    /// As [`Combiner::combine`], telling `observer` what happens.
    pub fn combine_observed<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
        observer: &mut dyn Observer<H>,
    ) -> Result<CombineStats, CombineError> {
        driver::run(self, host, scratch, Some(observer))
    }
}

/// A target's own opcodes must mean the same to the table as to the function.
fn check_opcodes(table: &Table, machine: &Machine) -> Result<(), LinkError> {
    let mut foreign = None;
    if !table.target().description().instrs.is_empty() {
        table.for_each_rule(|rule| {
            let matched = rule.checks.iter().filter_map(|check| match *check {
                Check::Opcode { opcode, .. } => Some(opcode),
                _ => None,
            });
            let built = rule.commit.template.iter().filter_map(|action| action.opcode());
            let differs =
                |&it: &Opcode| table.target().opcode_name(it) != machine.target.opcode_name(it);
            foreign =
                foreign.or(matched.chain(built.map(|it| rule.commit.resolve(it))).find(differs));
        });
    }
    match foreign.and_then(|opcode| table.target().opcode_name(opcode)) {
        Some(name) => Err(LinkError::OtherTarget(name.into())),
        None => Ok(()),
    }
}

impl fmt::Debug for Combiner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Combiner").field(self.table()).field(&self.machine).finish()
    }
}
