//! Answers that depend on the program and a number or two alone. Real code asks the same few again and again.

use crate::interpreter::{Op, Pc, REJECT};
use crate::link::Program;
use crate::state::State;
use alloc::{sync::Arc, vec::Vec};
use core::cell::Cell;
use gisel_bytecode::formula::{Fact, Term};
use gisel_bytecode::{Arg, Expr, ExprId, Formula, Inputs, Node};
use gisel_ir::{Feature, Features, Ir, Opcode, Operand, Type};

const SLOTS: usize = 1024;

/// Two caches, in which each answer has one place and takes it from any other.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// The [`Program::identity`] that the answers are for.
    owner: Arc<()>,
    /// The bits of a place that are always 0, in caches that are smaller than usual.
    unused: usize,
    starts: Vec<Start>,
    values: Vec<Cell<Evaluation>>,
    /// For each expression, the nodes that read its arguments, if there are at most two different ones.
    leaves: Vec<Option<[Node; 2]>>,
}

/// Where matching gets to from `entry` by `facts` alone.
#[derive(Clone, Copy, Debug)]
struct Start {
    entry: Pc,
    facts: u32,
    reached: Pc,
}

/// What is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Expr(ExprId),
    /// The formula of one of the program's checks.
    Check(u32),
    /// That of one of the templates' renders.
    Render(u16),
}

impl Subject {
    /// A number that no other has, and that is not 0.
    #[inline(always)]
    fn number(self) -> u32 {
        match self {
            Subject::Expr(id) => u32::from(id.0) + 1,
            Subject::Render(number) => u32::from(number) + (2 << 16),
            Subject::Check(number) => number + (3 << 16),
        }
    }
}

/// What an expression or a formula makes of its inputs.
#[derive(Clone, Copy, Debug)]
struct Evaluation {
    inputs: [i64; 2],
    result: i64,
    /// The [`Subject::number`], or 0 in an empty place.
    subject: u32,
    /// For a formula, the bits of its inputs.
    widths: [u8; 2],
    defined: bool,
}

const NO_START: Start = Start { entry: REJECT, facts: 0, reached: REJECT };
const NO_EVALUATION: Evaluation =
    Evaluation { inputs: [0; 2], result: 0, subject: 0, widths: [0; 2], defined: false };

impl Memo {
    /// Makes each cache use no more places than the next power of two.
    pub(crate) fn limit(&mut self, capacity: usize) {
        self.unused = !(capacity.min(SLOTS).next_power_of_two() - 1);
    }

    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize & !self.unused
    }

    #[inline]
    pub(crate) fn is_for(&self, program: &Program) -> bool {
        Arc::ptr_eq(&self.owner, &program.identity)
    }

    /// Must come before any question. It forgets what was for another program.
    #[inline]
    pub(crate) fn serve(&mut self, program: &Program) {
        if !self.is_for(program) {
            self.turn_to(program);
        }
    }

    #[cold]
    fn turn_to(&mut self, program: &Program) {
        self.owner = program.identity.clone();
        self.starts.clear();
        self.starts.resize(SLOTS, NO_START);
        self.values.clear();
        self.values.resize(SLOTS, Cell::new(NO_EVALUATION));
        self.leaves.clear();
        self.leaves.extend(program.table().exprs().iter().map(leaves));
    }

    /// The first opcode on the way from `entry` that needs more than `facts`.
    #[inline(always)]
    pub(crate) fn start(&mut self, program: &Program, entry: Pc, facts: u32) -> Pc {
        let place = self.place(u64::from(entry) << 32 | u64::from(facts));
        let start = &mut self.starts[place];
        if (start.entry, start.facts) != (entry, facts) {
            return start.fill(program, entry, facts);
        }
        start.reached
    }

    /// The value of an expression that [`is_of_one_value`].
    #[inline(always)]
    pub(crate) fn value(&self, program: &Program, id: ExprId, input: Option<i64>) -> Option<i64> {
        let Some(input) = input else { return evaluate(program, id, None) };
        self.recall(Subject::Expr(id), ([input, 0], [0; 2]), || evaluate(program, id, Some(input)))
    }

    /// The value of any expression. It is remembered if that reads at most two numbers.
    #[inline]
    pub(crate) fn evaluate(
        &self,
        program: &Program,
        id: ExprId,
        inputs: &impl Inputs,
    ) -> Option<i64> {
        let compute = || compute(program, id, inputs);
        let read = |node| match node {
            Node::Arg(arg) => inputs.value(arg),
            Node::Width(arg) => inputs.width(arg),
            _ => Some(0),
        };
        let leaves = self.leaves.get(usize::from(id.0)).filter(|_| self.is_for(program));
        match leaves.and_then(|&leaves| Some([read(leaves?[0])?, read(leaves?[1])?])) {
            Some(numbers) => self.recall(Subject::Expr(id), (numbers, [0; 2]), compute),
            None => compute(),
        }
    }

    #[inline(always)]
    fn recall(
        &self,
        subject: Subject,
        (inputs, widths): ([i64; 2], [u8; 2]),
        compute: impl FnOnce() -> Option<i64>,
    ) -> Option<i64> {
        let subject = subject.number();
        let key = inputs[0] as u64 ^ u64::from(subject) << 20 ^ (inputs[1] as u64).rotate_left(40);
        let known = &self.values[self.place(key)];
        if (known.get().inputs, known.get().subject, known.get().widths)
            != (inputs, subject, widths)
        {
            let value = compute();
            known.set(Evaluation {
                inputs,
                result: value.unwrap_or(0),
                subject,
                widths,
                defined: value.is_some(),
            });
        }
        known.get().defined.then_some(known.get().result)
    }
}

impl State {
    /// What `compute` gives for a formula that [`is_of_constants`]. It is remembered if the formula's
    /// operands are plain numbers. The memo must serve the program.
    #[inline(always)]
    pub(crate) fn remembered(
        &self,
        ir: &impl Ir,
        subject: Subject,
        formula: &Formula,
        compute: impl FnOnce() -> Option<i64>,
    ) -> Option<i64> {
        let (mut inputs, mut widths) = ([0; 2], [0; 2]);
        for (at, &arg) in formula.args.iter().take(2).enumerate() {
            let Some(number) = self.plain_number(ir, arg) else { return compute() };
            (inputs[at], widths[at]) = number;
        }
        self.memo.recall(subject, (inputs, widths), compute)
    }

    /// The value and the bits of a predicate, an immediate or a `G_CONSTANT` of at most 64 bits.
    #[inline(always)]
    fn plain_number(&self, ir: &impl Ir, arg: Arg) -> Option<(i64, u8)> {
        let Arg::Operand { at } = arg else { return None };
        let (operand, ty) = match self.operand(ir, at)? {
            Operand::Predicate(predicate) => return Some((predicate as i64, 0)),
            Operand::Imm(value) => return Some((value, 64)),
            Operand::Reg(reg, _) => {
                let def = ir.def(reg).filter(|&def| ir.opcode(def) == Opcode::G_CONSTANT)?;
                (ir.operand(def, 1)?, Some(ir.ty(reg)))
            }
            other => (other, None),
        };
        let Operand::Int { value, bits: bits @ 1..=64 } = operand else { return None };
        ty.is_none_or(|ty| ty == Type::scalar(bits)).then_some((value, bits as u8))
    }
}

/// Whether all that a formula reads is the values and widths of at most two operands.
pub(crate) fn is_of_constants(formula: &Formula) -> bool {
    let is_pure = |term: &Term| match *term {
        Term::Fact { fact, .. } => matches!(fact, Fact::Value | Fact::Unsigned | Fact::Width),
        Term::Same { .. } | Term::Ask { .. } => false,
        _ => true,
    };
    formula.args.len() <= 2 && formula.terms().iter().all(is_pure)
}

impl Start {
    #[cold]
    fn fill(&mut self, program: &Program, entry: Pc, facts: u32) -> Pc {
        let reached = program.follow_facts(entry, facts);
        // The facts may lead further once a stub is linked.
        if !matches!(program.ops[reached as usize], Op::Commit { leaf, .. } if Program::is_stub(leaf))
        {
            *self = Start { entry, facts, reached };
        }
        reached
    }
}

impl Program {
    fn follow_facts(&self, mut pc: Pc, facts: u32) -> Pc {
        loop {
            pc = match self.ops[pc as usize] {
                Op::Facts { test, .. } if test.passes(facts) => pc - 1,
                Op::Facts { fail, .. } => fail,
                Op::SwitchFact { fact, jumps, fail } => {
                    jumps.target(self, Some(fact.read(facts).into())).unwrap_or(fail)
                }
                _ => return pc,
            };
        }
    }
}

/// The nodes that read the arguments of an expression, made up to two by `Undefined`.
fn leaves(expr: &Expr) -> Option<[Node; 2]> {
    let mut leaves = [Node::Undefined; 2];
    for node in expr.nodes.iter().filter(|node| matches!(node, Node::Arg(_) | Node::Width(_))) {
        *leaves.iter_mut().find(|leaf| *leaf == node || **leaf == Node::Undefined)? = *node;
    }
    Some(leaves)
}

/// Whether all that an expression reads, features aside, is the value of its first argument.
pub(crate) fn is_of_one_value(program: &Program, id: ExprId) -> bool {
    let nodes = &program.table().exprs()[usize::from(id.0)].nodes;
    !nodes.iter().any(|node| matches!(node, Node::Width(_) | Node::Arg(1..)))
}

/// Evaluates an expression that [`is_of_one_value`], without the cache.
#[cold]
pub(crate) fn evaluate(program: &Program, id: ExprId, input: Option<i64>) -> Option<i64> {
    struct One<'a>(Option<i64>, &'a Features);

    impl Inputs for One<'_> {
        fn value(&self, _: u8) -> Option<i64> {
            self.0
        }

        fn has(&self, feature: Feature) -> bool {
            self.1.contains(feature)
        }
    }

    compute(program, id, &One(input, program.features()))
}

/// Every host shares this one copy of the evaluator.
#[inline(never)]
fn compute(program: &Program, id: ExprId, inputs: &dyn Inputs) -> Option<i64> {
    program.table().exprs().get(usize::from(id.0))?.evaluate(inputs)
}
