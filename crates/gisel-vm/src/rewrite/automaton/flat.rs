//! Formulas as flat lists of steps on a few cells, for operands of known and usual types.
//!
//! With the types known, most of a formula is worked out when it is [compiled](compile). What is left
//! has no lanes and no recursion. Where a value might not fit a cell, or for the rarer terms, the steps give
//! up, and the general evaluator decides.

mod compile;

pub(super) use compile::{Compiler, Value};

use super::GENERAL;
use super::operands::Operands;
use crate::rewrite::Rewrite;
use crate::state::State;
use alloc::{boxed::Box, vec::Vec};
use gisel_bytecode::formula::{Arithmetic, Fact, FormulaInputs, Number, Stop};
use gisel_bytecode::{Arg, Formula, Place};
use gisel_ir::{Ir, Opcode, Operand, Query};

/// The number of a cell. Those below [`TEMPORARIES`] are written by steps, and the others hold constants.
pub(in crate::rewrite) type Cell = u8;

const TEMPORARIES: usize = 48;

/// The index of a step.
type Target = u32;

/// Where the steps of a formula start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::rewrite) struct Code(pub(super) Target);

impl Code {
    const FAILS: Code = Code(0);
    const HOLDS: Code = Code(1);

    /// Whether it holds, if it has nothing else to do.
    #[inline(always)]
    pub(in crate::rewrite) fn outcome(self) -> Option<bool> {
        (self.0 <= Code::HOLDS.0).then_some(self == Code::HOLDS)
    }
}

gisel_bytecode::branching_enum! {
    /// A step goes on to the next, or to `none` if what it computes has no value.
    #[derive(Clone, Copy, Debug)]
    enum Step: u8 {
        /// Goes to `to` unless the cells are equal, or else unless they are not.
        Equal { wanted: bool, a: Cell, b: Cell, to: Target },
        /// The same for `a < b`.
        Less { wanted: bool, a: Cell, b: Cell, to: Target },
        Finish { holds: bool },
        /// [`Fact::Value`] or [`Fact::Unsigned`] of a register with so many bits.
        Constant { is_signed: bool, bits: u8, into: Cell, at: Place, none: Target },
        /// The known zeros, and in the next cell the known ones.
        KnownBits { into: Cell, at: Place },
        And { into: Cell, a: Cell, b: Cell },
        Or { into: Cell, a: Cell, b: Cell },
        Xor { into: Cell, a: Cell, b: Cell },
        /// A bit of `orders` for each of less, equal and greater, from the lowest, gives the value.
        Compare { orders: u8, into: Cell, a: Cell, b: Cell },
        /// The low `64 - spare` bits, read as signed.
        SignExtend { spare: u8, into: Cell, a: Cell },
        /// Copies a cell, and jumps.
        Yield { into: Cell, from: Cell, to: Target },
        Apply { function: Arithmetic, into: Cell, a: Cell, b: Cell, none: Target },
        Fact { fact: Fact, into: Cell, at: Place, is_inst: bool, inputs: [Cell; 2], none: Target },
        Same { into: Cell, places: [Place; 2], none: Target },
        GiveUp,
    }
}

/// The low and the high halves apart. Side by side they would be written as words and read as vectors,
/// which stalls a processor.
#[derive(Debug)]
struct Cells([[u64; 1 << Cell::BITS]; 2]);

impl Cells {
    #[inline(always)]
    fn get(&self, cell: Cell) -> i128 {
        i128::from(self.0[1][usize::from(cell)]) << 64 | i128::from(self.0[0][usize::from(cell)])
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, value: i128) {
        (self.0[0][usize::from(cell)], self.0[1][usize::from(cell)]) =
            (value as u64, (value >> 64) as u64);
    }
}

/// The formulas that one automaton has compiled.
#[derive(Debug)]
pub(in crate::rewrite) struct Formulas {
    steps: Vec<Step>,
    cells: Box<Cells>,
    /// The first cell that is free for a constant.
    free: usize,
    buffers: compile::Buffers,
}

impl Formulas {
    pub(super) fn new() -> Formulas {
        let steps = [false, true].map(|holds| Step::Finish { holds }).into();
        Formulas {
            steps,
            cells: Box::new(Cells([[0; 256]; 2])),
            free: TEMPORARIES,
            buffers: Default::default(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    /// What the last run has left in a cell.
    #[inline(always)]
    pub(in crate::rewrite) fn cell(&self, cell: Cell) -> i128 {
        self.cells.get(cell)
    }

    /// Compiles a formula that must hold.
    pub(super) fn condition(
        &mut self,
        cx: &Rewrite<'_>,
        formula: &Formula,
        operands: &Operands,
    ) -> Option<Code> {
        let mut compiler = Compiler::new(self, cx, operands);
        compiler.require(formula);
        compiler.finish(false)
    }

    /// Whether the formula holds; `None` if the general evaluator must say.
    #[inline(never)]
    pub(in crate::rewrite) fn run(
        &mut self,
        code: Code,
        cx: &Rewrite<'_>,
        state: &State,
    ) -> Option<bool> {
        const _: () = assert!(GENERAL == Target::MAX, "no step is there");
        let (steps, cells, function) = (&self.steps[..], &mut *self.cells, cx.function());
        let reg = |at: Place| function.reg(state.inst(at.inst), at.operand.into());
        let mut pc = code.0 as usize;
        loop {
            let step = steps.get(pc)?;
            pc += 1;
            let (passes, to) = match *step {
                Step::Equal { wanted, a, b, to } => ((cells.get(a) == cells.get(b)) == wanted, to),
                Step::Less { wanted, a, b, to } => ((cells.get(a) < cells.get(b)) == wanted, to),
                Step::Finish { holds } => return Some(holds),
                Step::Constant { is_signed, bits, into, at, none } => {
                    let def = function
                        .def(reg(at)?)
                        .filter(|&it| function.opcode(it) == Opcode::G_CONSTANT);
                    match def.and_then(|def| function.operand(def, 1)) {
                        Some(Operand::Int { value, bits: own }) if own == bits.into() => {
                            let (high, spare) = (value << (64 - bits), 64 - bits);
                            cells.set(
                                into,
                                if is_signed {
                                    (high >> spare).into()
                                } else {
                                    (high as u64 >> spare).into()
                                },
                            );
                            continue;
                        }
                        _ => (cells.run_rare(step, cx, state)?, none),
                    }
                }
                Step::KnownBits { into, at } => {
                    let [zeros, ones, _] = cx.known_word(reg(at)?)?;
                    cells.set(into, zeros.into());
                    cells.set(into.wrapping_add(1), ones.into());
                    continue;
                }
                Step::And { into, a, b } => {
                    cells.set(into, cells.get(a) & cells.get(b));
                    continue;
                }
                Step::Or { into, a, b } => {
                    cells.set(into, cells.get(a) | cells.get(b));
                    continue;
                }
                Step::Xor { into, a, b } => {
                    cells.set(into, cells.get(a) ^ cells.get(b));
                    continue;
                }
                Step::Compare { orders, into, a, b } => {
                    let (a, b) = (cells.get(a), cells.get(b));
                    cells.set(into, (orders >> (u8::from(a >= b) + u8::from(a > b)) & 1).into());
                    continue;
                }
                Step::SignExtend { spare, into, a } => {
                    cells.set(into, ((cells.get(a) as i64) << spare >> spare).into());
                    continue;
                }
                Step::Yield { into, from, to } => {
                    cells.set(into, cells.get(from));
                    (false, to)
                }
                Step::Apply { none, .. } | Step::Fact { none, .. } | Step::Same { none, .. } => {
                    (cells.run_rare(step, cx, state)?, none)
                }
                Step::GiveUp => return None,
            };
            if !passes {
                if to == Code::FAILS.0 {
                    return Some(false);
                }
                pc = to as usize;
            }
        }
    }
}

impl Cells {
    /// Says whether the step has given a value; `None` if that may be too wide.
    #[inline(never)]
    fn run_rare(&mut self, step: &Step, cx: &Rewrite<'_>, state: &State) -> Option<bool> {
        let (into, value) = match *step {
            Step::Apply { function, into, a, b, .. } => {
                (into, apply(function, self.get(a), self.get(b)))
            }
            Step::Constant { is_signed, into, at, .. } => {
                let fact = if is_signed { Fact::Value } else { Fact::Unsigned };
                (into, any_fact(cx, state, fact, Arg::Operand { at }, &[]))
            }
            Step::Fact { fact, into, at, is_inst, inputs, .. } => {
                let arg = if is_inst { Arg::Inst { inst: at.inst } } else { Arg::Operand { at } };
                match inputs.map(|it| self.get(it).to_i64()) {
                    [Some(a), Some(b)] => {
                        (into, any_fact(cx, state, fact, arg, &[a, b][..fact.inputs().len()]))
                    }
                    _ => return Some(false),
                }
            }
            Step::Same { into, places, .. } => {
                let is_same = cx.matched(state).is_same(places.map(|at| Arg::Operand { at }), 0);
                (into, is_same.map(i128::from).ok_or(Stop::NoValue))
            }
            _ => return None,
        };
        value
            .inspect(|&value| self.set(into, value))
            .map_or_else(|why| (why == Stop::NoValue).then_some(false), |_| Some(true))
    }
}

#[inline(never)]
fn any_fact(
    cx: &Rewrite<'_>,
    state: &State,
    fact: Fact,
    arg: Arg,
    inputs: &[i64],
) -> Result<i128, Stop> {
    cx.matched(state).fact(fact, arg, 0, inputs)
}

/// No operand is wider than 64 bits, so that is the limit on counts.
#[inline(always)]
fn apply(function: Arithmetic, a: i128, b: i128) -> Result<i128, Stop> {
    #[inline(never)]
    fn any(function: Arithmetic, a: i128, b: i128) -> Result<i128, Stop> {
        if !function.allows_count(b.to_i64(), b < 0, || 64) {
            return Err(Stop::NoValue);
        }
        a.apply(function, &b)
    }
    // The commonest are spared an indirect jump.
    match function {
        Arithmetic::Add => a.apply(Arithmetic::Add, &b),
        Arithmetic::Sub => a.apply(Arithmetic::Sub, &b),
        _ => any(function, a, b),
    }
}
