//! Visits each instruction until it is legal, and then settles the artifacts that have waited.

use crate::artifacts::is_artifact;
use crate::emit::{Site, Values};
use crate::host::Watch;
use crate::lookup::{Plans, Shape, Treatment};
use crate::plan::{Action, Plan};
use crate::{LegalizeError, LegalizeStats, Legalizer, Step};
use alloc::vec::Vec;
use core::{iter::successors, mem};
use gisel_vm::ir::analysis::Analysis;
use gisel_vm::ir::{
    Block, BlockOrder, Function, Inst, InstForm, Ir, Opcode, Operand, Properties, Reg, is_removable,
};
use gisel_vm::rewrite;

/// The most steps between an instruction of the input and one that it leads to. More are a loop.
const MAX_DEPTH: u8 = 200;
/// How many of the last of those steps are searched for the loop.
const LOOP_WINDOW: u8 = 32;
/// A function may have this many steps, and [`STEPS_PER_INSTRUCTION`] more for each instruction.
const BASE_STEPS: u64 = 1 << 21;
const STEPS_PER_INSTRUCTION: u64 = 1 << 10;

#[derive(Clone, Copy, Default)]
pub(crate) struct InstState {
    /// How many steps have led to it.
    depth: u8,
    /// The sweep has left it behind.
    pub(crate) passed: bool,
}

/// What the legalizer keeps of one function.
#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) rewriting: rewrite::Scratch,
    pub(crate) analysis: Analysis,
    pub(crate) values: Values,
    pub(crate) insts: Vec<InstState>,
    plans: Plans,
    order: BlockOrder,
    /// The blocks that are still to be swept, the next one last.
    pub(crate) blocks: Vec<Block>,
    /// What must be visited after the sweep, as the definitions of its inputs may come later: the
    /// casts of the inputs of phis.
    pub(crate) late: Vec<Inst>,
    /// Artifacts that are not legal, and that their users may yet look through.
    waiting: Vec<Inst>,
    /// Registers that may have no use.
    unused: Vec<Reg>,
    /// The last steps, when there have been nearly too many.
    trail: Vec<(InstForm, Step)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Sweep,
    Late,
    /// The artifacts that are still needed are lowered.
    Waiting,
}

/// The legalization of one function.
pub(crate) struct Run<'a, 'w> {
    pub(crate) legalizer: &'a Legalizer,
    pub(crate) f: &'a mut Function,
    pub(crate) work: &'a mut Workspace,
    pub(crate) watch: Option<&'a mut (dyn Watch + 'w)>,
    pub(crate) phase: Phase,
    /// The instruction that is having a step, and the first that the step makes.
    pub(crate) root: Inst,
    pub(crate) first_new: Inst,
    /// Where the next instruction goes.
    pub(crate) site: Site,
    /// What follows the phis of the block that was last asked about.
    pub(crate) after_phis: Option<Site>,
    /// The error of a step, which then gives up.
    pub(crate) fault: Option<LegalizeError>,
    stats: LegalizeStats,
    budget: u64,
    has_debug_values: bool,
}

pub(crate) fn run(
    legalizer: &Legalizer,
    f: &mut Function,
    work: &mut Workspace,
    watch: Option<&mut dyn Watch>,
) -> Result<LegalizeStats, LegalizeError> {
    if f.has_unusual_floats()
        && let Some((inst, ty)) = f.insts().find_map(|it| Some((it, f.unusual_float(it)?)))
    {
        return Err(LegalizeError::UnusualFloat { inst, ty });
    }
    let lowering = legalizer.lowering();
    f.track_uses();
    work.analysis.reset(lowering.booleans(false), lowering.booleans(true), false);
    work.plans.serve(legalizer);
    work.values.clear();
    work.insts.clear();
    work.insts.resize(f.num_insts(), InstState::default());
    work.blocks.clear();
    work.blocks.extend(work.order.compute(f));
    work.late.clear();
    work.waiting.clear();
    work.trail.clear();
    let mut run = Run {
        legalizer,
        budget: BASE_STEPS + STEPS_PER_INSTRUCTION * f.num_insts() as u64,
        f,
        work,
        watch,
        phase: Phase::Sweep,
        root: Inst(0),
        first_new: Inst(0),
        site: Site { block: Block(0), next: None },
        after_phis: None,
        fault: None,
        stats: LegalizeStats::default(),
        has_debug_values: false,
    };
    let result = run.all();
    if run.has_debug_values || result.is_err() {
        run.f.repair_debug_values(false);
    }
    result.map(|()| run.stats)
}

/// The first instruction from `cursor` up to `end` that may need a step. This loop is apart from the
/// sweep's, which changes the function, so that it can keep all that it reads in registers.
#[inline(never)]
fn skip_settled(
    legalizer: &Legalizer,
    f: &Function,
    work: &mut Workspace,
    mut cursor: Option<Inst>,
    end: Option<Inst>,
) -> Option<Inst> {
    let (shapes, plans, states) = (&legalizer.shapes[..], &work.plans, &mut work.insts[..]);
    while let Some(inst) = cursor.filter(|_| cursor != end) {
        if shapes.get(f.opcode(inst).index()).is_some_and(|it| !plans.is_settled(it, f, inst)) {
            return Some(inst);
        }
        states[inst.index()].passed = true;
        cursor = f.next_inst(inst);
    }
    None
}

impl Run<'_, '_> {
    fn all(&mut self) -> Result<(), LegalizeError> {
        self.untangle_unreachable();
        self.sweep_blocks()?;
        self.phase = Phase::Late;
        let mut done = 0;
        while let Some(&inst) = self.work.late.get(done) {
            done += 1;
            if self.f.is_placed(inst) {
                self.sweep_one(inst)?;
            }
        }
        self.work.unused.clear();
        self.work.unused.extend(self.f.unused_regs());
        self.remove_dead();

        // Users come first, since to lower one may leave its input dead.
        self.phase = Phase::Waiting;
        while let Some(inst) = self.work.waiting.pop() {
            if !self.f.is_placed(inst) {
                continue;
            }
            let first = self.f.num_insts() as u32;
            self.work.unused.extend(self.f.operands(inst).filter_map(Operand::reg));
            self.sweep_one(inst)?;
            let made = (first..self.f.num_insts() as u32).flat_map(|it| self.f.operands(Inst(it)));
            self.work.unused.extend(made.filter_map(Operand::reg));
            self.remove_dead();
        }
        Ok(())
    }

    /// Among blocks that cannot be reached, a value may be used before it is defined, or define itself.
    /// They never run, so an instruction that may fold reads undef in place of what another defines.
    fn untangle_unreachable(&mut self) {
        let mut blocks = self.work.order.unreachable().to_vec();
        blocks.sort();
        for inst in Vec::from_iter(blocks.iter().flat_map(|&it| self.f.block_insts(it))) {
            self.begin_step(inst);
            let folds = self.shape(inst).treatment == Treatment::Fold;
            for at in (0..self.f.num_operands(inst)).filter(|_| folds) {
                let Some(input) = self.f.operand_list(inst)[at].read_reg() else { continue };
                let is_elsewhere = |it| it != self.site.block && blocks.binary_search(&it).is_ok();
                let from = self.f.def(input).map(|it| self.f.block_of(it));
                if from.is_some_and(is_elsewhere) && !self.f.ty(input).is_none() {
                    let undef = self.undef(self.f.ty(input));
                    self.f.set_operand(inst, at, undef.into());
                }
            }
        }
        self.work.insts.resize(self.f.num_insts(), InstState::default());
    }

    fn sweep_blocks(&mut self) -> Result<(), LegalizeError> {
        while let Some(block) = self.work.blocks.pop() {
            self.sweep(block, self.f.first_inst(block), None, None)?;
        }
        Ok(())
    }

    /// Visits `inst`, which may not wait again, and all that comes of it.
    fn sweep_one(&mut self, inst: Inst) -> Result<(), LegalizeError> {
        let last_chance = (self.phase == Phase::Waiting).then_some(inst);
        self.sweep(self.f.block_of(inst), Some(inst), self.f.next_inst(inst), last_chance)?;
        self.sweep_blocks()
    }

    /// Visits the instructions from `cursor` up to `end`. Of the artifacts, only `lowered` may not wait.
    #[inline(never)]
    fn sweep(
        &mut self,
        block: Block,
        mut cursor: Option<Inst>,
        end: Option<Inst>,
        lowered: Option<Inst>,
    ) -> Result<(), LegalizeError> {
        while let Some(inst) = skip_settled(self.legalizer, self.f, self.work, cursor, end) {
            let shape = self.shape(inst);
            let before = self.f.prev_inst(inst);
            let has_changed = match shape.treatment {
                Treatment::Skip => false,
                Treatment::Debug => {
                    self.has_debug_values = true;
                    false
                }
                Treatment::Fold if self.try_fold(inst)? => true,
                _ if self.f.opcode(inst) == Opcode::COPY => false,
                _ => {
                    let form = shape.form(self.f, inst);
                    match self.work.plans.of(self.legalizer, &form) {
                        plan if plan.is_final() => false,
                        plan => self.visit(inst, &form, plan, lowered == Some(inst))?,
                    }
                }
            };
            cursor = match (has_changed, before) {
                (true, Some(before)) => self.f.next_inst(before),
                (true, None) => self.f.first_inst(block),
                (false, _) => {
                    self.work.insts[inst.index()].passed = true;
                    self.f.next_inst(inst)
                }
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn shape(&self, inst: Inst) -> Shape {
        self.legalizer.shapes.get(self.f.opcode(inst).index()).copied().unwrap_or(Shape::SKIP)
    }

    /// Whether `inst` is legal as it stands.
    pub(crate) fn is_legal(&mut self, inst: Inst) -> bool {
        self.takes(&self.shape(inst).form(self.f, inst))
    }

    pub(crate) fn takes(&mut self, form: &InstForm) -> bool {
        self.work.plans.of(self.legalizer, form).action == Action::Keep
    }

    #[inline]
    fn begin_step(&mut self, inst: Inst) {
        (self.root, self.first_new) = (inst, Inst(self.f.num_insts() as u32));
        self.site = self.before(inst);
    }

    #[inline]
    fn try_fold(&mut self, inst: Inst) -> Result<bool, LegalizeError> {
        self.begin_step(inst);
        let Some(values) = self.fold(inst) else { return Ok(false) };
        if self.watch.is_some() {
            self.announce(&InstForm::of(self.f, inst));
        }
        self.replace_results(&values);
        self.end_step(None, Step::Fold).map(|()| true)
    }

    /// Takes one step on an instruction, unless it may stay.
    #[inline(never)]
    fn visit(
        &mut self,
        inst: Inst,
        form: &InstForm,
        mut plan: Plan,
        must_go: bool,
    ) -> Result<bool, LegalizeError> {
        let is_legal = plan.action == Action::Keep;
        if self.is_dead(inst) {
            self.f.unlink(inst);
            return Ok(true);
        }
        // Rules see a wide constant only while it is whole.
        let is_wide = || self.legalizer.register_for(form.types[0].element_bits()).is_none();
        let may_wait = match form.opcode {
            Opcode::G_CONSTANT => is_wide(),
            Opcode::G_UNMERGE_VALUES => false,
            opcode => is_artifact(opcode) || opcode == Opcode::G_IMPLICIT_DEF,
        };
        if may_wait && !is_legal && !must_go {
            self.work.waiting.push(inst);
            return Ok(false);
        }
        if plan.narrows_integers && crate::neighbours::holds_integer(self.f, inst) {
            plan.action = Action::Narrow;
        }
        self.begin_step(inst);
        self.announce(form);
        if self.f.has_kinds() && !is_legal {
            self.forget_kinds(inst);
        }
        let has_room = form.opcode != Opcode::G_PHI || !self.reads_a_terminator(inst);
        match (if has_room { self.step(form, plan) } else { None }, self.fault.take()) {
            (_, Some(fault)) => Err(fault),
            (Some(step), _) => self.end_step(Some(form), step).map(|()| true),
            (None, _) if is_legal => Ok(false),
            (None, _) => {
                let inst = self.f.origin(inst);
                Err(LegalizeError::Stuck { inst, form: *form, source: InstForm::of(self.f, inst) })
            }
        }
    }

    /// No cast can stand between a terminator and a phi that reads its result.
    #[cold]
    fn reads_a_terminator(&self, phi: Inst) -> bool {
        let f = &*self.f;
        let mut defs = f.operands(phi).filter_map(|it| f.def(it.read_reg()?));
        defs.any(|def| f.target().properties(f.opcode(def)).contains(Properties::TERMINATOR))
    }

    fn announce(&mut self, form: &InstForm) {
        if let Some(watch) = &mut self.watch {
            watch.visiting(self.f, self.root, form);
        }
    }

    #[inline]
    fn end_step(&mut self, form: Option<&InstForm>, step: Step) -> Result<(), LegalizeError> {
        let depth = self.work.insts[self.root.index()].depth + 1;
        self.work.insts[self.root.index()].depth = depth;
        self.work.insts.resize(self.f.num_insts(), InstState { depth, passed: false });
        self.stats.steps += 1;
        self.stats.rules_fired += u64::from(matches!(step, Step::Rule { .. }));
        self.stats.library_calls += u64::from(step == Step::Call);
        let is_long = depth > MAX_DEPTH - LOOP_WINDOW || self.stats.steps == self.budget;
        if is_long || self.watch.is_some() { self.review_step(form, step, depth) } else { Ok(()) }
    }

    /// Tells the observer of a step, and stops a legalization that does not end.
    #[cold]
    fn review_step(
        &mut self,
        form: Option<&InstForm>,
        step: Step,
        depth: u8,
    ) -> Result<(), LegalizeError> {
        if let Some(watch) = &mut self.watch {
            let new = (self.first_new.0..self.f.num_insts() as u32).map(Inst);
            let mut insts: Vec<Inst> = new.filter(|&it| self.f.is_placed(it)).collect();
            if self.f.is_placed(self.root) {
                let earlier = successors(self.f.prev_inst(self.root), |&it| self.f.prev_inst(it));
                insts.insert(earlier.take_while(|it| insts.contains(it)).count(), self.root);
            }
            watch.stepped(self.f, step, &insts);
        }
        let inst = self.f.origin(self.root);
        if self.stats.steps == self.budget {
            return Err(LegalizeError::TooLarge { inst, steps: self.budget });
        }
        // The sweep goes depth first, so the last step at each depth has led to this one.
        if let Some(place) = depth.checked_sub(MAX_DEPTH - LOOP_WINDOW + 1) {
            self.work.trail.truncate(place.into());
            self.work
                .trail
                .push((form.copied().unwrap_or_else(|| InstForm::of(self.f, self.root)), step));
        }
        if depth < MAX_DEPTH {
            return Ok(());
        }
        let mut steps = Vec::new();
        for (form, step) in mem::take(&mut self.work.trail) {
            let named = (form, self.legalizer.name_of(step));
            if !steps.contains(&named) {
                steps.push(named);
            }
        }
        Err(LegalizeError::Loop { inst, steps })
    }

    /// Steps go by width, and may give a float to an integer instruction.
    fn forget_kinds(&mut self, inst: Inst) {
        for at in 0..self.f.num_operands(inst) {
            if let Some(reg) = self.f.operand_list(inst)[at].reg() {
                self.f.set_ty(reg, self.f.ty(reg));
            }
        }
    }

    #[inline]
    fn is_dead(&self, inst: Inst) -> bool {
        let f = &*self.f;
        let is_needed = |it: Operand| it.is_def() && it.reg().is_none_or(|it| f.use_count(it) != 0);
        !f.operands(inst).any(is_needed)
            && f.operand(inst, 0).is_some_and(Operand::is_def)
            && is_removable(f, inst, f.target().properties(f.opcode(inst)))
    }

    fn remove_dead(&mut self) {
        while let Some(reg) = self.work.unused.pop() {
            if let Some(def) =
                self.f.def(reg).filter(|&it| self.f.is_placed(it) && self.is_dead(it))
            {
                self.f.unlink(def);
                let inputs = self.f.operands(def).filter_map(Operand::read_reg);
                self.work.unused.extend(inputs.filter(|&it| self.f.use_count(it) == 0));
            }
        }
    }
}
