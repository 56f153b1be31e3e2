//! Visits each instruction, tries the table on it, and commits the first good plan.

mod actions;
mod commit;
mod constants;
mod distrust;
mod host;
mod instantiate;
mod kinds;
mod mirror;
mod order;
mod pattern;
mod placement;
mod review;
mod routines;
mod single;
mod worklist;

use super::automaton::{Automata, Automaton, EMPTY, GENERAL};
use super::plan::{Allowance, Plan};
use super::tracked::{InstState, Tracked};
use super::{CombineError, CombineStats, Observer, Rejection, Rewrite, Rewriter, Stage};
use crate::Args;
use crate::checks::Env;
use crate::link::{Leaf, Program};
use crate::matcher::Step;
use crate::state::State;
use actions::Buffers;
use alloc::vec::Vec;
use constants::ConstantCache;
use core::cell::RefCell;
use gisel_bytecode::formula::{Goal, Reading};
use gisel_bytecode::{Action, Formula, RuleId, Slot};
use gisel_ir::analysis::Analysis;
use gisel_ir::{Checkpoint, CombineHost, Function, Inst, Ir, Obstacle, Opcode, Reg, Type};
use host::{DynHost, Observed, exchange};
use mirror::Mirror;
use worklist::{Stop, Worklist};

/// A function may have this many rewrites, and [`REWRITES_PER_OPERAND`] more for each operand.
/// Real code needs under one for each.
const BASE_REWRITES: u64 = 4096;
const REWRITES_PER_OPERAND: u64 = 8;
/// This many of them, and one more for each operand, may be [moves](Rewrite::spend_move). Each
/// leads to a few other rewrites at most, so valid code stays under the limit.
const BASE_MOVES: u64 = 512;

/// The operands that a function's rules may plan from lists and lanes, whether or not they then fire.
const BASE_ELEMENTS: u64 = 1 << 21;
const ELEMENTS_PER_OPERAND: u64 = 64;

/// The inline copies of a function are cut into this many pieces at most, which bounds its memory.
const MAX_PIECES: u64 = 1 << 18;
/// A piece is a load, a store, their addresses and an offset.
const OPERANDS_PER_PIECE: u64 = 12;

/// How many of the last rewrites are searched for the rules of a cycle.
const CYCLE_WINDOW: u64 = 256;
/// The most passes over the whole function. A second is needed only where the worklist could not
/// follow a rewrite to all that it may affect.
const MAX_SWEEPS: usize = 8;

/// Working memory for rewriting. Reuse one from function to function.
#[derive(Debug, Default)]
pub struct Scratch {
    work: Workspace,
    mirror: Mirror,
    state: State,
    buffers: Buffers,
    automata: Automata,
}

impl Scratch {
    /// Empty working memory.
    pub fn new() -> Scratch {
        Scratch::default()
    }

    /// The same, with room to remember only so many kinds of instruction for each rewriter. That
    /// changes no result.
    pub fn with_cache_capacity(capacity: usize) -> Scratch {
        Scratch { automata: Automata::new(capacity), ..Scratch::default() }
    }

    /// The rules that might have fired in the last function but for an unbound helper.
    pub fn passed_over(&self) -> &[RuleId] {
        &self.work.passed_over
    }
}

/// What the driver keeps of one function.
#[derive(Debug, Default)]
struct Workspace {
    tracked: Tracked,
    plan: Plan,
    analysis: RefCell<Analysis>,
    constants: ConstantCache,
    worklist: Worklist,
    /// What a commit has made or changed.
    touched: Vec<Inst>,
    /// What each planned register becomes.
    numbers: Vec<Reg>,
    /// For an instruction, the last that a commit has put after it.
    tails: Vec<(Inst, Inst)>,
    /// The planned constants that the function already has.
    spared: Vec<Inst>,
    passed_over: Vec<RuleId>,
    /// The rules that fired just before the bound was reached.
    cycle: Vec<RuleId>,
    /// Whether all this is of a function whose instructions are rewritten [one by one](single).
    is_stepping: bool,
    /// The rule that has rewritten the last of those.
    fired: Option<RuleId>,
}

/// The rewriting of one function.
struct Run<'a> {
    rewriter: &'a Rewriter,
    work: &'a mut Workspace,
    host: &'a mut dyn DynHost,
    /// For a host that has an IR of its own.
    mirror: Option<&'a mut Mirror>,
    observed: bool,
    is_trusted: bool,
    /// Whether nothing about the function or the host calls for a plan where a rule has a template.
    takes_templates: bool,
    stats: CombineStats,
    budget: u64,
    fault: Option<CombineError>,
}

pub(super) fn run<H: CombineHost>(
    rewriter: &Rewriter,
    host: &mut H,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
) -> Result<CombineStats, CombineError> {
    host.begin_combining();
    scratch.start_function(host);
    let tracked = &mut scratch.work.tracked;
    let is_mirrored = !exchange(host, &mut tracked.function);
    if is_mirrored {
        scratch.mirror.import(host, &mut tracked.function, &rewriter.machine.target)?;
    }
    let observed = observer.is_some();
    let result =
        rewrite_all(rewriter, &mut Observed { host, observer }, scratch, is_mirrored, observed);

    let Workspace { tracked, worklist, .. } = &mut scratch.work;
    // After an error, the sweep may not have come to them.
    if worklist.has_debug_values || result.is_err() {
        match is_mirrored {
            true => scratch.mirror.repair_debug_values(host, &tracked.function),
            false => tracked.function.repair_debug_values(false),
        }
    }
    exchange(host, &mut tracked.function);
    host.finish_combining();
    if tracked.has_strayed.get() { Err(CombineError::UnknownHandle) } else { result }
}

fn rewrite_all(
    rewriter: &Rewriter,
    host: &mut dyn DynHost,
    Scratch { work, mirror, state, buffers, automata }: &mut Scratch,
    is_mirrored: bool,
    observed: bool,
) -> Result<CombineStats, CombineError> {
    let (mirror, stats) = (is_mirrored.then_some(mirror), CombineStats::default());
    let (is_trusted, fault) = (rewriter.hooks.is_trusted(), None);
    work.tracked.reset();
    let Tracked { function, has_banks, .. } = &work.tracked;
    let takes_templates = is_trusted && !(is_mirrored || *has_banks || function.has_kinds());
    let mut run = Run {
        rewriter,
        work,
        host,
        mirror,
        observed,
        is_trusted,
        takes_templates,
        stats,
        budget: 0,
        fault,
    };
    run.begin();
    let automaton = automata.get(rewriter, true);
    for _ in 0..MAX_SWEEPS {
        reset_analysis(rewriter, run.work.analysis.get_mut());
        let swept = match observed {
            false => run.sweep::<false>(automaton, state, buffers),
            true => run.sweep::<true>(automaton, state, buffers),
        };
        // The function must not keep a plan that was cut short.
        swept.inspect_err(|_| run.discard())?;
        if run.work.worklist.is_complete() {
            break;
        }
        for state in &mut run.work.tracked.insts {
            *state = InstState { erased: state.erased, ..InstState::FIRST };
        }
        run.work.tracked.labels.reset(run.work.tracked.function.num_regs());
        run.work.worklist.start();
    }
    run.fault.map_or(Ok(run.stats), Err)
}

fn reset_analysis(rewriter: &Rewriter, analysis: &mut Analysis) {
    let (lowering, is_legalized) =
        (rewriter.lowering(), rewriter.machine.stage != Stage::PreLegalize);
    analysis.reset(lowering.booleans(false), lowering.booleans(true), is_legalized);
}

impl Rewriter {
    /// The [reading](Formula::reading) of a formula outside a pass, for a rule that has matched
    /// `insts` of `function`, by slot.
    pub fn reading(
        &self,
        (function, insts): (&mut Function, &[Inst]),
        formula: &Formula,
        goal: Goal,
        scratch: &mut Scratch,
    ) -> Option<Reading> {
        let Scratch { work: Workspace { tracked, plan, analysis, .. }, state, .. } = scratch;
        state.insts.iter_mut().zip(insts).for_each(|(slot, &inst)| *slot = inst);
        core::mem::swap(function, &mut tracked.function);
        tracked.reset();
        plan.settle(tracked);
        reset_analysis(self, analysis.get_mut());
        let reading =
            Rewrite { tracked, plan, analysis, rewriter: self }.reading(state, formula, goal);
        core::mem::swap(function, &mut tracked.function);
        reading
    }
}

impl Run<'_> {
    #[inline(always)]
    fn rewrite(&mut self) -> Rewrite<'_> {
        let Workspace { tracked, plan, analysis, .. } = &mut *self.work;
        Rewrite { tracked, plan, analysis, rewriter: self.rewriter }
    }

    /// The host's name for `inst`.
    fn shown(&self, inst: Inst) -> Inst {
        self.mirror.as_ref().map_or(inst, |mirror| mirror.inst(inst))
    }

    /// Removes what is dead from the start, so that use counts are true.
    fn begin(&mut self) {
        let work = &mut *self.work;
        work.plan.aim = None;
        let function = &work.tracked.function;
        let count =
            (0..function.num_insts() as u32).filter(|&inst| function.is_placed(Inst(inst))).count();
        (self.stats.instructions_in, self.stats.instructions_out) = (count as u64, count as u64);
        let operands = function.operands_since(Checkpoint::default()).len() as u64;
        self.budget = BASE_REWRITES + REWRITES_PER_OPERAND * operands;
        work.plan.settle(&work.tracked);
        work.plan.left = Allowance { moves: BASE_MOVES + operands, pieces: MAX_PIECES };
        work.plan.elements_left = BASE_ELEMENTS + ELEMENTS_PER_OPERAND * operands;
        work.passed_over.clear();
        work.cycle.clear();
        work.worklist.order.compute(function);
        work.worklist.has_debug_values = false;
        work.worklist.start();
        work.constants.reset(function);
        self.remove_dead();
    }

    /// With an observer, it stops at every instruction.
    #[inline(never)]
    fn sweep<const OBSERVED: bool>(
        &mut self,
        automaton: &mut Automaton,
        state: &mut State,
        buffers: &mut Buffers,
    ) -> Result<(), CombineError> {
        loop {
            let Workspace { tracked, worklist, .. } = &mut *self.work;
            let next = worklist.next::<OBSERVED>(tracked, &self.rewriter.survey, automaton);
            let Some(stop) = next else { return Ok(()) };
            self.visit::<OBSERVED>(stop, automaton, state, buffers)?;
        }
    }

    /// Fires the first rule that matches `inst` and has a good plan.
    #[inline(always)]
    fn visit<const OBSERVED: bool>(
        &mut self,
        Stop { inst, signature, routine }: Stop,
        automaton: &mut Automaton,
        state: &mut State,
        buffers: &mut Buffers,
    ) -> Result<(), CombineError> {
        self.work.plan.root = inst;
        if OBSERVED {
            self.try_each_rule(inst, state, buffers);
        }
        state.begin(inst);
        match routine.unwrap_or_else(|| automaton.add_routine(&self.rewrite(), state, signature)) {
            EMPTY => Ok(()),
            routine if !OBSERVED && routine != GENERAL => {
                self.follow((routine, signature.labels), automaton, state, buffers)
            }
            _ => self.interpret::<OBSERVED>(inst, state, buffers),
        }
    }

    /// The same by the linked program alone, with no short cut.
    #[inline(never)]
    fn interpret<const OBSERVED: bool>(
        &mut self,
        inst: Inst,
        state: &mut State,
        buffers: &mut Buffers,
    ) -> Result<(), CombineError> {
        let Rewriter { program, survey, .. } = self.rewriter;
        let Some(mut pc) = survey.entry(self.work.tracked.function.opcode(inst)) else {
            return Ok(());
        };
        if OBSERVED {
            let shown = self.shown(inst);
            self.host.visiting(&mut self.work.tracked.function, shown);
        }
        while let Some(hit) = program.find(&mut Matching::<OBSERVED>(self), state, pc) {
            match self.prepare(hit.leaf, state, buffers) {
                Ok(()) => {
                    if OBSERVED {
                        self.announce(hit.leaf, state);
                    }
                    return self.fire(hit.leaf.commit.rule, self.is_custom(hit.leaf));
                }
                Err(why) if OBSERVED => {
                    self.discard();
                    let (rule, shown) = (hit.leaf.commit.rule, self.shown(inst));
                    self.host.rejected(&mut self.work.tracked.function, rule, shown, why);
                }
                Err(_) => self.discard(),
            }
            pc = hit.resume;
            if pc == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Tries the rules that the observer asks about, and leaves all as it was.
    #[cold]
    fn try_each_rule(&mut self, inst: Inst, state: &mut State, buffers: &mut Buffers) {
        let (program, mut rules) = (&self.rewriter.program, Vec::new());
        let shown = self.shown(inst);
        self.host.rules_to_try(&mut self.work.tracked.function, shown, &mut rules);
        for (commit, checks) in rules {
            let mut trial = state.trial(program, &mut Matching::<false>(self), inst, &checks);
            let leaf = program.leaf(&commit, trial.insts.len()).filter(|_| trial.failed.is_empty());
            let rejection = leaf.and_then(|leaf| self.prepare(leaf, state, buffers).err());
            self.discard();
            if let Some(Rejection::NoValue(action)) = rejection {
                // If each formula has a value, one does not suit its place.
                for goal in [Goal::HasValue, Goal::See(0)] {
                    if trial.readings.is_empty() {
                        let action = &commit.template[action as usize];
                        trial.read(program, &mut Matching::<false>(self), state, action, goal);
                    }
                }
            }
            trial.insts.iter_mut().flatten().for_each(|inst| *inst = self.shown(*inst));
            for (_, obstacle) in &mut trial.failed {
                if let Some(Obstacle::Across(other)) = obstacle {
                    *other = self.shown(*other);
                }
            }
            self.host.tried(&mut self.work.tracked.function, commit.rule, &trial, rejection);
        }
    }

    #[inline(never)]
    fn prepare(
        &mut self,
        leaf: &Leaf,
        state: &State,
        buffers: &mut Buffers,
    ) -> Result<(), Rejection> {
        self.plan_actions(leaf, state, buffers)?;
        self.review_match(leaf, state)
    }

    /// Reviews what a rule has matched, and then its plan.
    #[inline(never)]
    fn review_match(&mut self, leaf: &Leaf, state: &State) -> Result<(), Rejection> {
        self.rewrite().review_match((1..leaf.slots).map(|slot| state.inst(Slot(slot as u8))))?;
        self.review()
    }

    #[inline(always)]
    fn review(&mut self) -> Result<(), Rejection> {
        let mut cx = self.rewrite();
        let mut verdict = if cx.plan.fusion.is_some() { cx.review_fusion() } else { cx.review() };
        if !self.is_trusted {
            verdict = self.review_untrusted(verdict);
        }
        verdict?;
        let Workspace { tracked, plan, .. } = &*self.work;
        match &mut self.mirror {
            Some(mirror) => mirror.export_constants(self.host, &tracked.function, plan),
            None => Ok(()),
        }
    }

    /// Finishes the review, and keeps the first plan that shows a mistake in its hook.
    #[cold]
    fn review_untrusted(&mut self, verdict: Result<(), Rejection>) -> Result<(), Rejection> {
        let cx = self.rewrite();
        let verdict = verdict.and_then(|()| cx.review_placement());
        if let Err(why @ (Rejection::Malformed(_) | Rejection::IllTyped(_))) = verdict {
            let (root, opcode) = (cx.root(), cx.opcode(cx.root()));
            let fault = CombineError::BadPlan { root: self.shown(root), opcode, why };
            self.fault.get_or_insert(fault);
        }
        verdict
    }

    #[inline(always)]
    fn discard(&mut self) {
        if self.work.plan.started {
            self.undo_plan();
        }
    }

    #[inline(never)]
    fn undo_plan(&mut self) {
        let Workspace { tracked, plan, analysis, .. } = &mut *self.work;
        let planned = plan.start.next_reg().0..tracked.function.num_regs() as u32;
        planned.for_each(|reg| analysis.get_mut().forget(Reg(reg)));
        plan.discard(tracked);
    }

    #[inline]
    fn is_custom(&self, leaf: &Leaf) -> bool {
        leaf.commit.template.iter().any(|it| matches!(it, Action::Custom { .. } | Action::KeepRoot))
    }

    /// Tells the observer what is about to fire.
    fn announce(&mut self, leaf: &Leaf, state: &State) {
        if self.stats.rules_fired == self.budget {
            return;
        }
        let plan = &self.work.plan;
        let mut insts: Vec<Inst> = (0..leaf.slots).map(|at| state.inst(Slot(at as u8))).collect();
        let changed = plan.changed.iter().map(|it| it.0);
        let fused = plan.fusion.into_iter().flat_map(|it| [it.inst, it.user]);
        for inst in plan.erased.iter().copied().chain(changed).chain(fused) {
            if !insts.contains(&inst) {
                insts.push(inst);
            }
        }
        let insts: Vec<Inst> = insts.into_iter().map(|inst| self.shown(inst)).collect();
        self.host.firing(&mut self.work.tracked.function, leaf.commit.rule, &insts);
    }

    #[inline(never)]
    fn fire(&mut self, rule: RuleId, is_custom: bool) -> Result<(), CombineError> {
        self.spend_rewrite(rule)?;
        let Plan { left, spent, .. } = &mut self.work.plan;
        // A rule's own helpers may go on after a refusal.
        left.moves = left.moves.saturating_sub(core::mem::take(&mut spent.moves));
        left.pieces -= spent.pieces;
        self.budget += REWRITES_PER_OPERAND * OPERANDS_PER_PIECE * spent.pieces;
        match self.work.plan.fusion {
            Some(fusion) => self.fuse(fusion),
            None => self.commit()?,
        }
        if self.observed {
            self.report(rule);
        }
        if self.work.is_stepping {
            self.work.worklist.start();
            self.work.fired = Some(rule);
        } else {
            self.remove_dead();
        }
        self.stats.rules_fired += 1;
        self.stats.custom_actions += u64::from(is_custom);
        Ok(())
    }

    #[inline(always)]
    fn spend_rewrite(&mut self, rule: RuleId) -> Result<(), CombineError> {
        if self.stats.rules_fired + CYCLE_WINDOW < self.budget {
            Ok(())
        } else {
            self.watch_for_cycle(rule)
        }
    }

    #[cold]
    fn watch_for_cycle(&mut self, rule: RuleId) -> Result<(), CombineError> {
        let cycle = &mut self.work.cycle;
        if !cycle.contains(&rule) {
            cycle.push(rule);
        }
        if self.stats.rules_fired < self.budget {
            return Ok(());
        }
        cycle.sort();
        Err(CombineError::Cycle { rules: cycle.clone(), rewrites: self.budget })
    }

    #[cold]
    fn report(&mut self, rule: RuleId) {
        let left = self.work.touched.iter().filter(|&&inst| !self.work.tracked.is_erased(inst));
        let insts: Vec<Inst> = left.map(|&inst| self.shown(inst)).collect();
        self.host.fired(&mut self.work.tracked.function, rule, &insts);
    }
}

/// The driver, as the interpreter sees it.
struct Matching<'r, 'a, const STEPS: bool>(&'r mut Run<'a>);

impl<const STEPS: bool> Env for Matching<'_, '_, STEPS> {
    const STEPS: bool = STEPS;
    const COMBINES: bool = true;
    type Ir = Function;

    #[inline]
    fn ir(&self) -> &Function {
        &self.0.work.tracked.function
    }

    #[inline]
    fn use_count(&self, reg: Reg) -> u32 {
        self.ir().use_count(reg)
    }

    /// Hooks are a rule's last checks, so a plan that one leaves is always for the rule that fires.
    #[inline]
    fn predicate(&mut self, hook: u32, args: &Args) -> bool {
        let holds = self.0.rewriter.hooks.run(hook, &mut self.0.rewrite(), args).is_some();
        if !holds {
            self.0.discard();
        }
        holds
    }

    #[inline]
    fn satisfies(&mut self, _: &Program, state: &State, formula: &Formula) -> bool {
        self.0.rewrite().satisfies(state, formula)
    }

    fn reading(
        &mut self,
        _: &Program,
        state: &State,
        formula: &Formula,
        goal: Goal,
    ) -> Option<Reading> {
        self.0.rewrite().reading(state, formula, goal)
    }

    fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool {
        let machine = &self.0.rewriter.machine;
        machine.stage == Stage::PreLegalize || machine.supports(opcode, types, None)
    }

    fn passed_over(&mut self, rule: RuleId) {
        self.0.discard();
        if !self.0.work.passed_over.contains(&rule) {
            self.0.work.passed_over.push(rule);
        }
    }

    fn step(&mut self, pc: u32) {
        self.0.host.step(&mut self.0.work.tracked.function, &Step(&self.0.rewriter.program, pc));
    }
}
