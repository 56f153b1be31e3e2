//! The rewrite driver with helpers for its hooks.

use crate::{
    CombineError, CombineHost, CombineStats, Helpers, LinkError, Lowering, Machine, Observer,
    Scratch,
};
use alloc::boxed::Box;
use gisel_vm::rewrite::Rewriter;
use gisel_vm::{HookDecl, RuleId, Table, matcher::Program};

/// A table of combine rules, linked for one machine and one set of helpers.
///
/// It is immutable, so threads can share it; each needs a [`Scratch`] of its own.
#[derive(Debug)]
pub struct Combiner(Rewriter);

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
        Rewriter::new(table, machine, Box::new(helpers), &enabled).map(Combiner)
    }

    /// The table.
    pub fn table(&self) -> &Table {
        self.0.table()
    }

    /// The rewrite driver that it runs on.
    pub fn rewriter(&self) -> &Rewriter {
        &self.0
    }

    /// The table as it is linked.
    pub fn program(&self) -> &Program {
        self.0.program()
    }

    /// The answers of the target that it is linked for.
    pub fn lowering(&self) -> &dyn Lowering {
        self.0.lowering()
    }

    /// The table's hooks that no helper supplies.
    pub fn unbound_hooks(&self) -> impl Iterator<Item = &HookDecl> {
        self.0.unbound_hooks()
    }

    /// Rewrites one function until no rule applies, and removes dead instructions.
    pub fn combine<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
    ) -> Result<CombineStats, CombineError> {
        self.0.run(host, scratch)
    }

    /// As [`Combiner::combine`], telling `observer` what happens.
    pub fn combine_observed<H: CombineHost>(
        &self,
        host: &mut H,
        scratch: &mut Scratch,
        observer: &mut dyn Observer<H>,
    ) -> Result<CombineStats, CombineError> {
        self.0.run_observed(host, scratch, observer)
    }
}
