//! The worklist: visits each instruction, tries the table on it, and commits the first good plan.

mod actions;
mod commit;
mod distrust;
mod review;
mod sink;
mod worklist;

use crate::analysis::Analysis;
use crate::graph::{ConstantCache, Graph};
use crate::rewrite::{Allowance, Plan};
use crate::screen::{Call, Parts, Route};
use crate::{
    CombineError, CombineHost, CombineStats, Combiner, Observer, Rejection, Rewrite, Stage,
};
use actions::Buffers;
use alloc::vec::Vec;
use core::{cell::RefCell, fmt};
use gisel_vm::bytecode::{Action, Slot};
use gisel_vm::internal::{Env, Leaf, Program, State};
use gisel_vm::ir::Obstacle;
use gisel_vm::{Args, Inst, Ir, Memory, Opcode, Operand, Query, Reg, RuleId, Type};
use sink::{Observed, Sink};
use worklist::Worklist;

/// A function may have this many rewrites, and [`REWRITES_PER_OPERAND`] more for each operand.
/// Real code needs under one for each.
const BASE_REWRITES: u64 = 4096;
const REWRITES_PER_OPERAND: u64 = 8;
/// This many of them, and one more for each operand, may be [moves](Rewrite::spend_move). Each
/// leads to a few other rewrites at most, so valid code stays under the limit.
const BASE_MOVES: u64 = 512;

/// The inline copies of a function are cut into this many pieces at most, which bounds its memory.
const MAX_PIECES: u64 = 1 << 18;
/// A piece is a load, a store, their addresses and an offset.
const OPERANDS_PER_PIECE: u64 = 12;

/// How many of the last rewrites are searched for the rules of a cycle.
const CYCLE_WINDOW: u64 = 256;
/// The most passes over the whole function. A second is needed only where the worklist could not
/// follow a rewrite to all that it may affect.
const MAX_SWEEPS: usize = 8;

/// Working memory for combining. Reuse one from function to function.
#[derive(Debug, Default)]
pub struct Scratch {
    function: Function,
    state: State,
    buffers: Buffers,
}

impl Scratch {
    /// Empty working memory.
    pub fn new() -> Scratch {
        Scratch::default()
    }

    /// The rules that might have fired in the last function but for an unbound helper.
    pub fn passed_over(&self) -> &[RuleId] {
        &self.function.passed_over
    }
}

/// What the driver keeps of one function.
#[derive(Debug, Default)]
struct Function {
    graph: Graph,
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
    /// The plan's wide constants and masks, each with the host's id.
    exported: Vec<(Operand, Operand)>,
    operands: Vec<Operand>,
    memory: Vec<Memory>,
    passed_over: Vec<RuleId>,
    /// The rules that fired just before the bound was reached.
    cycle: Vec<RuleId>,
}

/// The combining of one function.
struct Run<'a> {
    combiner: &'a Combiner,
    scratch: &'a mut Function,
    host: &'a mut dyn Sink,
    observed: bool,
    stats: CombineStats,
    budget: u64,
}

pub(crate) fn run<H: CombineHost>(
    combiner: &Combiner,
    host: &mut H,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
) -> Result<CombineStats, CombineError> {
    scratch.function.graph.import(host, &combiner.screen)?;
    let observed = observer.is_some();
    let result = combine(combiner, &mut Observed { host, observer }, scratch, observed);
    let graph = &scratch.function.graph;
    for &inst in &graph.debug_values {
        if graph.operands(inst).filter_map(Operand::reg).any(|reg| graph.def(reg).is_none()) {
            host.repair_debug_value(graph.node(inst).host);
        }
    }
    host.finish_combining();
    if graph.has_strayed.get() { Err(CombineError::UnknownHandle) } else { result }
}

fn combine(
    combiner: &Combiner,
    host: &mut dyn Sink,
    scratch: &mut Scratch,
    observed: bool,
) -> Result<CombineStats, CombineError> {
    let Scratch { function, state, buffers, .. } = scratch;
    let count = function.graph.nodes.len() as u64;
    let stats =
        CombineStats { instructions_in: count, instructions_out: count, ..Default::default() };
    let budget = BASE_REWRITES + REWRITES_PER_OPERAND * function.graph.operand_count as u64;
    let mut run = Run { combiner, scratch: function, host, observed, stats, budget };
    run.begin();
    for _ in 0..MAX_SWEEPS {
        let (s, lowering) = (&mut *run.scratch, &combiner.machine.lowering);
        s.analysis.get_mut().reset(lowering.booleans(false), lowering.booleans(true));
        s.analysis.get_mut().stage = combiner.machine.stage;
        s.worklist.start(&s.graph);
        match observed {
            false => run.sweep(state, buffers)?,
            true => run.sweep_observed(state, buffers)?,
        }
        if run.scratch.worklist.is_complete() {
            break;
        }
    }
    Ok(run.stats)
}

impl Run<'_> {
    #[inline(always)]
    fn rewrite(&mut self) -> Rewrite<'_> {
        let Function { graph, plan, analysis, .. } = &mut *self.scratch;
        Rewrite { graph, plan, analysis, combiner: self.combiner }
    }

    /// Removes what is dead from the start, so that use counts are true.
    fn begin(&mut self) {
        let s = &mut *self.scratch;
        s.plan.settle(&s.graph);
        let moves = BASE_MOVES + s.graph.operand_count as u64;
        s.plan.left = Allowance { moves, pieces: MAX_PIECES };
        s.exported.clear();
        s.passed_over.clear();
        s.cycle.clear();
        s.worklist.start(&s.graph);
        s.constants.reset(&s.graph);
        self.remove_dead();
    }

    #[inline(never)]
    fn sweep(&mut self, state: &mut State, buffers: &mut Buffers) -> Result<(), CombineError> {
        let screen = &self.combiner.screen;
        loop {
            let Function { graph, worklist, .. } = &mut *self.scratch;
            let Some((inst, parts)) = worklist.next_screened(graph, screen) else { return Ok(()) };
            self.visit::<false>(inst, parts, state, buffers)?;
        }
    }

    /// The same, with a stop at every instruction.
    #[cold]
    fn sweep_observed(
        &mut self,
        state: &mut State,
        buffers: &mut Buffers,
    ) -> Result<(), CombineError> {
        while let Some(inst) = self.scratch.worklist.next(&mut self.scratch.graph) {
            let node = *self.scratch.graph.node(inst);
            if node.erased || node.is_debug() {
                continue;
            }
            self.scratch.plan.root = inst;
            self.try_each_rule(inst, state, buffers);
            if let Some(parts) = self.combiner.screen.parts(&self.scratch.graph, &node) {
                self.host.visiting(node.host);
                self.visit::<true>(inst, parts, state, buffers)?;
            }
        }
        Ok(())
    }

    /// Fires the first rule of `parts` that matches and has a good plan.
    #[inline(always)]
    fn visit<const OBSERVED: bool>(
        &mut self,
        inst: Inst,
        parts: Parts<'_>,
        state: &mut State,
        buffers: &mut Buffers,
    ) -> Result<(), CombineError> {
        let program = &self.combiner.program;
        self.scratch.plan.root = inst;
        state.begin(inst);
        for entry in parts {
            // Each route has its own call of the helper, whose target is then easier to foresee.
            let tried = match &entry.route {
                _ if OBSERVED => None,
                Route::Always(call) => Some(self.try_call(*call, None, buffers)),
                Route::ByOrigin(cases) => {
                    let call = cases.call(&self.scratch.graph, inst);
                    call.map(|call| self.try_call(call, Some(cases.operand), buffers))
                }
                Route::Interpret => None,
            };
            match tried {
                Some(Some(rule)) => return self.fire(rule, true),
                Some(None) => continue,
                None => {}
            }
            let mut pc = entry.pc;
            while let Some(hit) = program.find(&mut Matching::<OBSERVED>(self), state, pc) {
                match self.prepare(hit.leaf, state, buffers) {
                    Ok(()) => {
                        if OBSERVED {
                            self.announce(hit.leaf, state);
                        }
                        return self.fire(hit.leaf.commit.rule, self.is_custom(hit.leaf));
                    }
                    Err(why) if OBSERVED => {
                        let host = self.scratch.graph.node(inst).host;
                        self.host.rejected(hit.leaf.commit.rule, host, why);
                    }
                    Err(_) => {}
                }
                self.discard();
                pc = hit.resume;
                if pc == 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Gives the rule if it has a good plan. It has matched the root, and what defines its `operand`.
    #[inline(always)]
    fn try_call(
        &mut self,
        Call { rule, helper }: Call,
        operand: Option<u8>,
        buffers: &Buffers,
    ) -> Option<RuleId> {
        if self.call(helper, buffers).is_some() && self.review_call(operand).is_ok() {
            return Some(rule);
        }
        self.discard();
        None
    }

    /// Tries the rules that the observer asks about, and leaves all as it was.
    #[cold]
    fn try_each_rule(&mut self, inst: Inst, state: &mut State, buffers: &mut Buffers) {
        let (program, mut rules) = (&self.combiner.program, Vec::new());
        self.host.rules_to_try(self.scratch.graph.node(inst).host, &mut rules);
        for (rule, checks) in rules {
            let mut trial = state.trial(program, &mut Matching::<false>(self), inst, &checks);
            let leaf = program.leaf(rule).filter(|_| trial.failed.is_empty());
            let rejection = leaf.and_then(|leaf| self.prepare(leaf, state, buffers).err());
            self.discard();
            let graph = &self.scratch.graph;
            trial.insts.iter_mut().flatten().for_each(|inst| *inst = graph.node(*inst).host);
            for (_, obstacle) in &mut trial.failed {
                if let Some(Obstacle::Across(other)) = obstacle {
                    *other = graph.node(*other).host;
                }
            }
            self.host.tried(rule, &trial, rejection);
        }
    }

    #[inline(never)]
    fn prepare(
        &mut self,
        leaf: &Leaf,
        state: &State,
        buffers: &mut Buffers,
    ) -> Result<(), Rejection> {
        self.plan_actions(leaf, state, buffers).ok_or(Rejection::Refused)?;
        self.rewrite().review_match((1..leaf.slots).map(|slot| state.inst(Slot(slot as u8))))?;
        self.review()
    }

    #[inline(never)]
    fn review_call(&mut self, operand: Option<u8>) -> Result<(), Rejection> {
        let cx = self.rewrite();
        let matched = operand.into_iter().filter_map(|at| cx.def(cx.reg(cx.root(), at.into())?));
        cx.review_match(matched)?;
        self.review()
    }

    #[inline(always)]
    fn review(&mut self) -> Result<(), Rejection> {
        if self.scratch.plan.fusion.is_some() {
            return Ok(());
        }
        self.rewrite().review()?;
        self.export_constants()
    }

    #[inline(always)]
    fn discard(&mut self) {
        if self.scratch.plan.started {
            self.undo_plan();
        }
    }

    #[inline(never)]
    fn undo_plan(&mut self) {
        let s = &mut *self.scratch;
        (s.plan.marks.values..s.graph.values.len())
            .for_each(|reg| s.analysis.get_mut().forget(Reg(reg as u32)));
        s.plan.discard(&mut s.graph);
    }

    #[inline]
    fn is_custom(&self, leaf: &Leaf) -> bool {
        self.combiner.screen.helper(leaf.commit.rule).is_some()
            || leaf.commit.template.iter().any(|action| matches!(action, Action::Custom { .. }))
    }

    /// Tells the observer what is about to fire.
    fn announce(&mut self, leaf: &Leaf, state: &State) {
        if self.stats.rules_fired == self.budget {
            return;
        }
        let Function { graph, plan, .. } = &*self.scratch;
        let mut insts: Vec<Inst> = (0..leaf.slots).map(|at| state.inst(Slot(at as u8))).collect();
        let changed = plan.changed.iter().map(|it| it.0);
        let fused = plan.fusion.into_iter().flat_map(|it| [it.inst, it.user]);
        for inst in plan.erased.iter().copied().chain(changed).chain(fused) {
            if !insts.contains(&inst) {
                insts.push(inst);
            }
        }
        let insts: Vec<Inst> = insts.into_iter().map(|inst| graph.node(inst).host).collect();
        self.host.firing(leaf.commit.rule, &insts);
    }

    #[inline(never)]
    fn fire(&mut self, rule: RuleId, is_custom: bool) -> Result<(), CombineError> {
        if self.stats.rules_fired + CYCLE_WINDOW >= self.budget {
            self.watch_for_cycle(rule)?;
        }
        let Plan { left, spent, .. } = &mut self.scratch.plan;
        // A rule's own helpers may go on after a refusal.
        left.moves = left.moves.saturating_sub(core::mem::take(&mut spent.moves));
        left.pieces -= spent.pieces;
        self.budget += REWRITES_PER_OPERAND * OPERANDS_PER_PIECE * spent.pieces;
        match self.scratch.plan.fusion {
            Some(fusion) => self.fuse(fusion),
            None => self.commit()?,
        }
        if self.observed {
            self.report(rule);
        }
        self.remove_dead();
        self.stats.rules_fired += 1;
        self.stats.custom_actions += u64::from(is_custom);
        Ok(())
    }

    #[cold]
    fn watch_for_cycle(&mut self, rule: RuleId) -> Result<(), CombineError> {
        let cycle = &mut self.scratch.cycle;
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
        let nodes = self.scratch.touched.iter().map(|&inst| self.scratch.graph.node(inst));
        let insts: Vec<Inst> = nodes.filter(|node| !node.erased).map(|node| node.host).collect();
        self.host.fired(rule, &insts);
    }
}

/// The driver, as the interpreter sees it.
struct Matching<'r, 'a, const STEPS: bool>(&'r mut Run<'a>);

impl<const STEPS: bool> Env for Matching<'_, '_, STEPS> {
    const STEPS: bool = STEPS;
    const COMBINES: bool = true;
    type Ir = Graph;

    #[inline]
    fn ir(&self) -> &Graph {
        &self.0.scratch.graph
    }

    #[inline]
    fn use_count(&self, reg: Reg) -> u32 {
        self.ir().value(reg).uses
    }

    /// Hooks are a rule's last checks, so a plan that one leaves is always for the rule that fires.
    #[inline]
    fn predicate(&mut self, hook: u32, args: &Args) -> bool {
        let holds = self.0.combiner.helpers.run(hook, &mut self.0.rewrite(), args).is_some();
        if !holds {
            self.0.discard();
        }
        holds
    }

    fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool {
        let machine = &self.0.combiner.machine;
        machine.stage == Stage::PreLegalize || machine.supports(opcode, types, None)
    }

    fn passed_over(&mut self, rule: RuleId) {
        self.0.discard();
        if !self.0.scratch.passed_over.contains(&rule) {
            self.0.scratch.passed_over.push(rule);
        }
    }

    fn step(&mut self, pc: u32) {
        self.0.host.step(&ShownOp(&self.0.combiner.program, pc));
    }
}

struct ShownOp<'a>(&'a Program, u32);

impl fmt::Display for ShownOp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.show_op(self.1, f)
    }
}
