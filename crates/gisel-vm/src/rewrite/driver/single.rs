//! Tries the rules on one instruction, for a pass that walks the function itself.
//!
//! Such a pass also edits the function between calls, so nothing is taken from an earlier call but
//! memory. Nothing is queued, no constant is shared, and what has become dead is left for the pass.

use super::host::{Observed, exchange};
use super::worklist::{Stop, look_up};
use super::{Run, Scratch, Workspace};
use crate::rewrite::labels::define;
use crate::rewrite::plan::Allowance;
use crate::rewrite::tracked::Tracked;
use crate::rewrite::{Aim, CombineError, CombineStats, Observer, Rewriter};
use gisel_bytecode::RuleId;
use gisel_ir::{CombineHost, FloatFormat, Inst, Ir, Opcode, Operand, Query};

impl Scratch {
    /// Says that the next [`Rewriter::rewrite_one`] is for the function of `host`.
    pub fn start_function(&mut self, host: &impl CombineHost) {
        self.work.tracked.denormal_modes =
            [FloatFormat::Single, FloatFormat::Double].map(|it| host.denormal_mode(it));
        self.work.is_stepping = false;
    }
}

impl Rewriter {
    /// Whether any rule starts from `opcode`.
    pub fn has_rules_for(&self, opcode: Opcode) -> bool {
        self.survey.info(opcode).has_rules
    }

    /// Fires the first rule that applies to `inst`, and gives it. The host must keep a
    /// [`Function`](gisel_ir::Function), and the new registers have no kinds.
    ///
    /// Call [`Scratch::start_function`] before the first instruction of each function.
    pub fn rewrite_one<H: CombineHost>(
        &self,
        host: &mut H,
        (inst, aim): (Inst, Aim),
        Scratch { work, state, buffers, automata, .. }: &mut Scratch,
        observer: Option<&mut dyn Observer<H>>,
    ) -> Result<Option<RuleId>, CombineError> {
        if !exchange(host, &mut work.tracked.function) {
            return Err(CombineError::Host("the host does not keep a `Function`"));
        }
        let is_first = !work.is_stepping;
        work.prepare_step(self, inst, aim);
        let (observed, is_trusted) = (observer.is_some(), self.hooks.is_trusted());
        // It counts down for each instruction that goes.
        let stats = CombineStats { instructions_out: u64::MAX / 2, ..CombineStats::default() };
        let mut run = Run {
            rewriter: self,
            work,
            host: &mut Observed { host, observer },
            mirror: None,
            observed,
            is_trusted,
            takes_templates: false,
            stats,
            budget: u64::MAX / 2,
            fault: None,
        };
        let automaton = automata.get(self, is_first);
        let Tracked { function, labels, .. } = &mut run.work.tracked;
        let info = self.survey.info(function.opcode(inst));
        let stop =
            look_up(function, (inst, info), labels.table(), automaton).unwrap_or(Stop::idle(inst));
        let visited = match observed {
            true => run.visit::<true>(stop, automaton, state, buffers),
            false => run.visit::<false>(stop, automaton, state, buffers),
        };
        run.discard();
        let outcome = visited.and(run.fault.map_or(Ok(run.work.fired.take()), Err));
        exchange(host, &mut work.tracked.function);
        if work.tracked.has_strayed.get() { Err(CombineError::UnknownHandle) } else { outcome }
    }
}

impl Workspace {
    /// Catches up with what the pass has done to the function.
    fn prepare_step(&mut self, rewriter: &Rewriter, root: Inst, aim: Aim) {
        let Workspace { tracked, plan, analysis, .. } = self;
        if !core::mem::replace(&mut self.is_stepping, true) {
            let lowering = rewriter.lowering();
            tracked.reset();
            analysis.get_mut().reset(lowering.booleans(false), lowering.booleans(true), false);
            self.passed_over.clear();
        }
        tracked.catch_up();
        plan.settle(tracked);
        (plan.root, plan.aim) = (root, Some(aim));
        plan.left = Allowance { moves: 1, pieces: super::MAX_PIECES };
        plan.elements_left = super::BASE_ELEMENTS;
        let function = &tracked.function;
        for reg in function.operands(root).filter_map(Operand::reg) {
            // The label of the input may be out of date, and so must say nothing.
            let operands = function.def(reg).map_or(&[][..], |def| function.operand_list(def));
            let input = operands.get(1).and_then(|it| it.reg());
            input.into_iter().chain([reg]).for_each(|it| _ = tracked.labels.forget(it));
            if let Some(def) = function.def(reg).filter(|&def| function.reg(def, 0) == Some(reg)) {
                let info = rewriter.survey.info(function.opcode(def));
                define(
                    tracked.labels.table(),
                    function,
                    (reg, operands.get(1)),
                    (info.labelling, info.definer),
                );
            }
        }
    }
}
