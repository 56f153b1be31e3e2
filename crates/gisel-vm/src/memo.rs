//! Answers that depend on the program and a number alone. Real code asks the same few again and again.

use crate::interpreter::{Op, Pc, REJECT};
use crate::link::Program;
use alloc::{sync::Arc, vec::Vec};
use core::cell::Cell;
use gisel_bytecode::{ExprId, Inputs, Node};
use gisel_ir::{Feature, Features};

const SLOTS: usize = 256;

/// Two caches, in which each answer has one place and takes it from any other.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// The [`Program::identity`] that the answers are for.
    owner: Arc<()>,
    starts: Vec<Start>,
    values: Vec<Cell<Evaluation>>,
}

/// Where matching gets to from `entry` by `facts` alone.
#[derive(Clone, Copy, Debug)]
struct Start {
    entry: Pc,
    facts: u32,
    reached: Pc,
}

/// What an expression makes of one constant.
#[derive(Clone, Copy, Debug)]
struct Evaluation {
    input: i64,
    result: i64,
    /// One more than the expression's id, or 0 in an empty place.
    expr: u32,
    defined: bool,
}

const NO_START: Start = Start { entry: REJECT, facts: 0, reached: REJECT };
const NO_EVALUATION: Evaluation = Evaluation { input: 0, result: 0, expr: 0, defined: false };

#[inline(always)]
fn place(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

impl Memo {
    /// Must come before any question. It forgets what was for another program.
    #[inline]
    pub(crate) fn serve(&mut self, program: &Program) {
        if !Arc::ptr_eq(&self.owner, &program.identity) {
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
    }

    /// The first opcode on the way from `entry` that needs more than `facts`.
    #[inline(always)]
    pub(crate) fn start(&mut self, program: &Program, entry: Pc, facts: u32) -> Pc {
        let start = &mut self.starts[place(u64::from(entry) << 32 | u64::from(facts))];
        if (start.entry, start.facts) != (entry, facts) {
            *start = Start { entry, facts, reached: program.follow_facts(entry, facts) };
        }
        start.reached
    }

    /// The value of an expression that [`is_of_one_value`].
    #[inline(always)]
    pub(crate) fn value(&self, program: &Program, id: ExprId, input: Option<i64>) -> Option<i64> {
        let Some(input) = input else { return evaluate(program, id, None) };
        let expr = u32::from(id.0) + 1;
        let known = &self.values[place(input as u64 ^ u64::from(expr) << 24)];
        if (known.get().input, known.get().expr) != (input, expr) {
            let result = evaluate(program, id, Some(input));
            known.set(Evaluation {
                input,
                result: result.unwrap_or(0),
                expr,
                defined: result.is_some(),
            });
        }
        known.get().defined.then_some(known.get().result)
    }
}

impl Program {
    #[cold]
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

/// Whether all that an expression reads, features aside, is the value of its first argument.
pub(crate) fn is_of_one_value(program: &Program, id: ExprId) -> bool {
    let nodes = &program.table().contents().exprs[usize::from(id.0)].nodes;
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

    let expr = program.table().contents().exprs.get(usize::from(id.0))?;
    expr.evaluate(&One(input, program.features()))
}
