//! The worklist: visits each instruction, tries the table on it, and commits the first good plan.

mod actions;
mod commit;
mod review;
mod sink;
mod worklist;

use crate::graph::{ConstantCache, Graph};
use crate::rewrite::Plan;
use crate::{
    Analysis, CombineError, CombineHost, CombineStats, Combiner, Observer, Rejection, Rewrite,
    Stage,
};
use alloc::vec::Vec;
use core::{cell::RefCell, fmt};
use gisel_vm::internal::bytecode::{Action, Slot};
use gisel_vm::internal::{BlockOrder, Env, Leaf, Obstacle, Pc, Program, State};
use gisel_vm::{Args, Inst, Memory, Opcode, Operand, Reg, RuleId, Type};
use sink::{Observed, Sink};
use worklist::Worklist;

/// A function may have this many rewrites, and [`REWRITES_PER_OPERAND`] more for each operand.
/// Real code needs under one for each.
const BASE_REWRITES: u64 = 4096;
const REWRITES_PER_OPERAND: u64 = 8;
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
    buffers: actions::Buffers,
    order: BlockOrder,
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
    /// Registers that have lost a use.
    released: Vec<Reg>,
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
    scratch.function.graph.import(host, &combiner.machine.target, &mut scratch.order)?;
    let observed = observer.is_some();
    let result = combine(combiner, &mut Observed { host, observer }, scratch, observed);
    host.finish_combining();
    result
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
    let budget = BASE_REWRITES + REWRITES_PER_OPERAND * function.graph.operands.len() as u64;
    let mut run = Run { combiner, scratch: function, host, observed, stats, budget };
    run.begin();
    for _ in 0..MAX_SWEEPS {
        let (s, lowering) = (&mut *run.scratch, &combiner.machine.lowering);
        s.analysis.get_mut().reset(lowering.booleans(false), lowering.booleans(true));
        s.worklist.start(&s.graph);
        while let Some(inst) = run.scratch.worklist.next(&mut run.scratch.graph) {
            let node = run.scratch.graph.node(inst);
            let entry = combiner.program.root(node.opcode).entry;
            if (entry != 0 || observed) && !node.erased && !node.is_debug() {
                run.visit(inst, entry, state, buffers)?;
            }
        }
        if run.scratch.worklist.is_complete() {
            break;
        }
    }
    Ok(run.stats)
}

impl Run<'_> {
    fn rewrite(&mut self) -> Rewrite<'_> {
        let Function { graph, plan, analysis, .. } = &mut *self.scratch;
        Rewrite { graph, plan, analysis, machine: &self.combiner.machine }
    }

    /// Removes what is dead from the start, so that use counts are true.
    fn begin(&mut self) {
        let s = &mut *self.scratch;
        s.plan.settle(&s.graph);
        s.released.clear();
        s.exported.clear();
        s.passed_over.clear();
        s.cycle.clear();
        s.worklist.start(&s.graph);
        s.constants.reset(&s.graph);
        for inst in (0..s.graph.nodes.len() as u32).map(Inst) {
            s.constants.add(&s.graph, inst);
        }
        let unused = (0..).map(Reg).zip(&s.graph.values).filter(|(_, value)| value.uses == 0);
        s.released.extend(unused.map(|(reg, _)| reg));
        self.remove_dead();
    }

    fn visit(
        &mut self,
        inst: Inst,
        mut pc: Pc,
        state: &mut State,
        buffers: &mut actions::Buffers,
    ) -> Result<(), CombineError> {
        let (program, host) = (&self.combiner.program, self.scratch.graph.node(inst).host);
        self.scratch.plan.root = inst;
        if self.observed {
            self.try_each_rule(inst, state, buffers);
            if pc == 0 {
                return Ok(());
            }
            self.host.visiting(host);
        }
        state.begin(inst);
        loop {
            let hit = match self.observed {
                false => program.find(&mut Matching::<false>(self), state, pc),
                true => program.find(&mut Matching::<true>(self), state, pc),
            };
            let Some(hit) = hit else { return Ok(()) };
            match self.prepare(hit.leaf, state, buffers) {
                Ok(()) => return self.fire(hit.leaf, state),
                Err(why) if self.observed => self.host.rejected(hit.leaf.commit.rule, host, why),
                Err(_) => {}
            }
            self.discard();
            pc = hit.resume;
        }
    }

    /// Tries the rules that the observer asks about, and leaves all as it was.
    #[cold]
    fn try_each_rule(&mut self, inst: Inst, state: &mut State, buffers: &mut actions::Buffers) {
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

    #[inline]
    fn prepare(
        &mut self,
        leaf: &Leaf,
        state: &State,
        buffers: &mut actions::Buffers,
    ) -> Result<(), Rejection> {
        self.plan_actions(leaf, state, buffers).ok_or(Rejection::Refused)?;
        self.rewrite().review()?;
        self.export_constants()
    }

    #[inline]
    fn discard(&mut self) {
        let s = &mut *self.scratch;
        if s.plan.started {
            (s.plan.marks.values..s.graph.values.len())
                .for_each(|reg| s.analysis.get_mut().forget(Reg(reg as u32)));
            s.plan.discard(&mut s.graph);
        }
    }

    #[inline(never)]
    fn fire(&mut self, leaf: &Leaf, state: &State) -> Result<(), CombineError> {
        let rule = leaf.commit.rule;
        let s = &mut *self.scratch;
        if self.stats.rules_fired + CYCLE_WINDOW >= self.budget && !s.cycle.contains(&rule) {
            s.cycle.push(rule);
        }
        if self.stats.rules_fired == self.budget {
            s.cycle.sort();
            return Err(CombineError::Cycle { rules: s.cycle.clone(), rewrites: self.budget });
        }
        if self.observed {
            let mut insts: Vec<Inst> =
                (0..leaf.slots).map(|slot| state.inst(Slot(slot as u8))).collect();
            for inst in s.plan.erased.iter().copied().chain(s.plan.changed.iter().map(|it| it.0)) {
                if !insts.contains(&inst) {
                    insts.push(inst);
                }
            }
            let insts: Vec<Inst> = insts.into_iter().map(|inst| s.graph.node(inst).host).collect();
            self.host.firing(rule, &insts);
        }
        self.commit()?;
        if self.observed {
            let nodes = self.scratch.touched.iter().map(|&inst| self.scratch.graph.node(inst));
            let insts: Vec<Inst> =
                nodes.filter(|node| !node.erased).map(|node| node.host).collect();
            self.host.fired(rule, &insts);
        }
        self.remove_dead();
        let is_custom = |action: &Action| matches!(action, Action::Custom { .. });
        self.stats.rules_fired += 1;
        self.stats.custom_actions += u64::from(leaf.commit.template.iter().any(is_custom));
        Ok(())
    }
}

/// The driver, as the interpreter sees it.
struct Matching<'r, 'a, const STEPS: bool>(&'r mut Run<'a>);

impl<const STEPS: bool> Env for Matching<'_, '_, STEPS> {
    const STEPS: bool = STEPS;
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
