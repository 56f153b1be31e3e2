//! The host and its observer behind one dynamic interface, so that the sweep is compiled once.

use crate::{RuleSet, Step};
use core::mem;
use gisel_vm::RuleId;
use gisel_vm::ir::{CombineHost, Function, Inst, InstForm};
use gisel_vm::rewrite::{Aim, CombineError, Observer, Rewriter, Scratch};

/// Watches legalization, for traces and coverage.
pub trait LegalizeObserver<H> {
    /// A step is about to be tried on `inst`.
    fn visiting(&mut self, _host: &H, _inst: Inst, _form: &InstForm) {}

    /// The instruction that was visited last has had `step`, which has made or changed `insts`.
    fn stepped(&mut self, _host: &H, _step: Step, _insts: &[Inst]) {}

    /// What watches the rules of `set` as they are tried.
    fn rules(&mut self, _set: RuleSet) -> Option<&mut dyn Observer<H>> {
        None
    }
}

/// The sweep holds the host's function, and lends it back for as long as the observer looks.
pub(crate) trait Watch {
    fn visiting(&mut self, function: &mut Function, inst: Inst, form: &InstForm);

    fn stepped(&mut self, function: &mut Function, step: Step, insts: &[Inst]);

    fn rewrite(
        &mut self,
        function: &mut Function,
        rules: (&Rewriter, RuleSet),
        root: (Inst, Aim),
        scratch: &mut Scratch,
    ) -> Result<Option<RuleId>, CombineError>;
}

pub(crate) struct Watched<'a, 'o, H> {
    pub(crate) host: &'a mut H,
    pub(crate) observer: &'a mut (dyn LegalizeObserver<H> + 'o),
}

/// Takes the host's function, or gives it back. `false` if the host keeps none.
pub(crate) fn exchange(host: &mut impl CombineHost, function: &mut Function) -> bool {
    host.as_function().map(|own| mem::swap(own, function)).is_some()
}

impl<H: CombineHost> Watched<'_, '_, H> {
    fn lend<T>(&mut self, function: &mut Function, look: impl FnOnce(&mut Self) -> T) -> T {
        exchange(self.host, function);
        let result = look(self);
        exchange(self.host, function);
        result
    }
}

impl<H: CombineHost> Watch for Watched<'_, '_, H> {
    fn visiting(&mut self, function: &mut Function, inst: Inst, form: &InstForm) {
        self.lend(function, |it| it.observer.visiting(it.host, inst, form));
    }

    fn stepped(&mut self, function: &mut Function, step: Step, insts: &[Inst]) {
        self.lend(function, |it| it.observer.stepped(it.host, step, insts));
    }

    fn rewrite(
        &mut self,
        function: &mut Function,
        (rules, set): (&Rewriter, RuleSet),
        root: (Inst, Aim),
        scratch: &mut Scratch,
    ) -> Result<Option<RuleId>, CombineError> {
        self.lend(function, |it| rules.rewrite_one(it.host, root, scratch, it.observer.rules(set)))
    }
}
