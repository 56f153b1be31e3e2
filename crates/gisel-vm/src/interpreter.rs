//! The interpreter's opcodes and its loop.
//!
//! Which checks have opcodes of their own, and which are fused, follows how often they run on real
//! programs: see `floor --opcodes` in benches/.

use crate::checks::{Env, Next, bank_of};
use crate::link::{Leaf, Program};
use crate::state::State;
use crate::{Ir, Operand, Query};
use gisel_bytecode::internal::{Key, Orderings, Place, Slot};
use gisel_bytecode::{Bank, Opcode, RuleId, Type};

/// An index into a [`Program`]'s opcodes.
pub type Pc = u32;

/// Where matching ends without a rule.
pub(crate) const REJECT: Pc = 0;

/// A jump table in [`Program::jumps`], for the `span` values from `base`.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub(crate) struct Jumps {
    pub(crate) start: u32,
    pub(crate) base: i16,
    pub(crate) span: u8,
}

impl Jumps {
    #[inline]
    fn target(self, program: &Program, value: Option<i64>) -> Option<Pc> {
        let index = value?.wrapping_sub(self.base.into()) as u64;
        (index < self.span.into()).then(|| program.jumps[self.start as usize + index as usize])
    }
}

/// A sorted list of values and targets in [`Program::cases`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cases {
    pub(crate) start: u32,
    pub(crate) count: u32,
}

impl Cases {
    /// Up to this many, a scan is quicker than a binary search.
    const SCANNED: usize = 8;

    #[inline]
    fn target(self, program: &Program, value: Option<i64>) -> Option<Pc> {
        let (value, cases) = (value?, &program.cases[self.start as usize..][..self.count as usize]);
        if cases.len() <= Self::SCANNED {
            return cases.iter().find(|case| case.0 == value).map(|case| case.1);
        }
        cases.binary_search_by_key(&value, |case| case.0).ok().map(|at| cases[at].1)
    }
}

/// A linked opcode. One that passes goes on to the index below it, and one that fails to `fail`.
#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(crate) enum Op {
    Reject,
    Commit { leaf: u32, fail: Pc },
    /// Stands for the commit of a rule with an unbound hook.
    PassOver { rule: RuleId, fail: Pc },
    /// Any check, by way of [`State::holds`].
    Check { check: u32, next: Next, fail: Pc },

    /// Any switch, by a search.
    Switch { key: Key, cases: Cases, fail: Pc },
    SwitchType { at: Place, cases: Cases, fail: Pc },
    SwitchShape { at: Place, cases: Cases, fail: Pc },
    SwitchOpcode { inst: Slot, jumps: Jumps, fail: Pc },
    /// `Record`, then `SwitchOpcode`.
    SwitchDef { at: Place, slot: u8, jumps: Jumps, fail: Pc },
    /// The same, where the opcodes lie too far apart for a jump table.
    SearchDef { at: Place, slot: u8, cases: Cases, fail: Pc },
    SwitchBank { at: Place, jumps: Jumps, fail: Pc },
    SwitchPredicate { at: Place, jumps: Jumps, fail: Pc },
    SwitchMemory { inst: Slot, jumps: Jumps, fail: Pc },

    Record { at: Place, slot: u8, fail: Pc },
    Opcode { inst: Slot, opcode: Opcode, fail: Pc },
    /// `Record`, then `Opcode`.
    Def { at: Place, slot: u8, opcode: Opcode, fail: Pc },
    /// `RecordThroughCopies`, which is how combine rules record; then with `Opcode` or a switch.
    RecordSource { at: Place, slot: u8, fail: Pc },
    Source { at: Place, slot: u8, opcode: Opcode, fail: Pc },
    SwitchSource { at: Place, slot: u8, jumps: Jumps, fail: Pc },
    /// An `Expr` that is one of [`Program::ranges`].
    InRange { at: Place, range: u16, fail: Pc },
    /// `Def` of a `G_CONSTANT`, then `InRange` of its value.
    DefInRange { at: Place, slot: u8, range: u16, fail: Pc },
    Literal { at: Place, value: i64, fail: Pc },
    Constant { at: Place, value: i64, fail: Pc },
    Type { at: Place, ty: Type, fail: Pc },
    Shape { at: Place, ty: Type, fail: Pc },
    /// `Bank` of each operand whose bit is set.
    Banks { inst: Slot, operands: u8, bank: Bank, fail: Pc },
    /// `Shape` of the first of those operands, then `Banks`.
    ShapeBanks { inst: Slot, operands: u8, bank: Bank, ty: Type, fail: Pc },
    Ordering { inst: Slot, allowed: Orderings, fail: Pc },
    OneUse { at: Place, fail: Pc },
    /// `check` is the stored check, for traces.
    Complex { at: Place, slot: u8, hook: u32, check: u32, fail: Pc },
}

const _: () = assert!(size_of::<Op>() == 16);

/// A rule that has matched.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    /// The rule.
    pub leaf: &'a Leaf,
    /// Where to go on if the driver turns it down.
    pub resume: Pc,
}

impl Program {
    /// Runs from `pc` until a rule matches. `pc` is an opcode's [`Root::entry`](crate::link::Root),
    /// after [`State::begin`], or the [`Hit::resume`] of the last match.
    #[inline(always)]
    pub fn find<E: Env>(&self, env: &mut E, state: &mut State, mut pc: Pc) -> Option<Hit<'_>> {
        let ops = self.ops.as_slice();
        loop {
            if E::STEPS {
                env.step(pc);
            }
            let ir = env.ir();
            let ty = |at| state.reg(ir, at).map(|reg| ir.ty(reg));
            let in_range = |range: u16, value: Option<i64>| {
                value
                    .zip(self.ranges.get(usize::from(range)))
                    .is_some_and(|(value, range)| range.0.contains(value))
            };
            let bank_at = |at| match state.reg(ir, at) {
                Some(reg) => ir.bank(reg),
                None => state.physical_bank(ir, self, at),
            };
            let in_bank = |inst: Slot, mut operands: u8, bank: Bank| {
                while operands != 0 {
                    if bank_at(inst.operand(operands.trailing_zeros() as u8)) != Some(bank) {
                        return false;
                    }
                    operands &= operands - 1;
                }
                true
            };
            // A branch, not a conditional move: it is settled sooner than the jump that follows.
            let go = |passed: bool, fail: Pc| if passed { pc - 1 } else { unlikely(fail) };
            pc = match ops[pc as usize] {
                Op::Reject => return None,
                Op::Commit { leaf: index, fail } => {
                    return Some(Hit { leaf: &self.leaves[index as usize], resume: fail });
                }
                Op::PassOver { rule, fail } => {
                    env.passed_over(rule);
                    fail
                }
                Op::Check { check, next, fail } => {
                    go(state.holds(self, env, &self.checks[check as usize], next), fail)
                }

                Op::Switch { key, cases, fail } => {
                    cases.target(self, state.key(ir, self.table().target(), key)).unwrap_or(fail)
                }
                Op::SwitchType { at, cases, fail } => {
                    cases.target(self, ty(at).map(Type::key)).unwrap_or(fail)
                }
                Op::SwitchShape { at, cases, fail } => {
                    cases.target(self, ty(at).map(Type::shape_key)).unwrap_or(fail)
                }
                Op::SwitchOpcode { inst, jumps, fail } => {
                    jumps.target(self, Some(ir.opcode(state.inst(inst)).0.into())).unwrap_or(fail)
                }
                Op::SwitchDef { at, slot, jumps, fail } => jumps
                    .target(self, state.record_def(ir, at, slot).map(|opcode| opcode.0.into()))
                    .unwrap_or(fail),
                Op::SearchDef { at, slot, cases, fail } => cases
                    .target(self, state.record_def(ir, at, slot).map(|opcode| opcode.0.into()))
                    .unwrap_or(fail),
                Op::SwitchBank { at, jumps, fail } => {
                    jumps.target(self, bank_at(at).map(|bank| bank.0.into())).unwrap_or(fail)
                }
                Op::SwitchPredicate { at, jumps, fail } => {
                    let predicate = state.operand(ir, at).and_then(Operand::predicate);
                    jumps.target(self, predicate.map(|predicate| predicate as i64)).unwrap_or(fail)
                }
                Op::SwitchMemory { inst, jumps, fail } => {
                    jumps.target(self, state.memory_size(ir, inst)).unwrap_or(fail)
                }

                Op::Record { at, slot, fail } => go(state.record_def(ir, at, slot).is_some(), fail),
                Op::Opcode { inst, opcode, fail } => {
                    go(ir.opcode(state.inst(inst)) == opcode, fail)
                }
                Op::Def { at, slot, opcode, fail } => {
                    go(state.record_def(ir, at, slot) == Some(opcode), fail)
                }
                Op::RecordSource { at, slot, fail } => {
                    go(state.record_source(ir, at, slot).is_some(), fail)
                }
                Op::Source { at, slot, opcode, fail } => {
                    go(state.record_source(ir, at, slot) == Some(opcode), fail)
                }
                Op::SwitchSource { at, slot, jumps, fail } => jumps
                    .target(self, state.record_source(ir, at, slot).map(|opcode| opcode.0.into()))
                    .unwrap_or(fail),
                Op::InRange { at, range, fail } => go(in_range(range, state.value(ir, at)), fail),
                Op::DefInRange { at, slot, range, fail } => {
                    let constant = state.record_def(ir, at, slot) == Some(Opcode::G_CONSTANT);
                    go(constant && in_range(range, state.value(ir, Slot(slot).operand(1))), fail)
                }
                Op::Literal { at, value, fail } => {
                    go(state.operand(ir, at).and_then(Operand::imm) == Some(value), fail)
                }
                Op::Constant { at, value, fail } => go(
                    state.reg(ir, at).and_then(|reg| ir.constant_or_splat(reg)) == Some(value),
                    fail,
                ),
                Op::Type { at, ty: wanted, fail } => {
                    go(ty(at).map(Type::key) == Some(wanted.key()), fail)
                }
                Op::Shape { at, ty: wanted, fail } => {
                    go(ty(at).map(Type::shape_key) == Some(wanted.key()), fail)
                }
                Op::Banks { inst, operands, bank, fail } => go(in_bank(inst, operands, bank), fail),
                Op::ShapeBanks { inst, operands, bank, ty: wanted, fail } => {
                    let first = state.reg(ir, inst.operand(operands.trailing_zeros() as u8));
                    let fits =
                        |reg| ir.ty(reg).shape_key() == wanted.key() && ir.bank(reg) == Some(bank);
                    go(
                        first.is_some_and(fits)
                            && in_bank(inst, operands & operands.wrapping_sub(1), bank),
                        fail,
                    )
                }
                Op::Ordering { inst, allowed, fail } => {
                    go(state.is_ordered(ir, inst, allowed), fail)
                }
                Op::OneUse { at, fail } => {
                    go(state.reg(ir, at).is_some_and(|reg| env.use_count(reg) == 1), fail)
                }
                Op::Complex { at, hook, slot, fail, .. } => {
                    go(state.complex(env, hook, at, slot), fail)
                }
            };
        }
    }
}

#[cold]
#[inline]
fn unlikely(pc: Pc) -> Pc {
    pc
}

impl State {
    #[inline(never)]
    fn physical_bank(&self, ir: &impl Ir, program: &Program, at: Place) -> Option<Bank> {
        bank_of(ir, program.table().target(), self.operand(ir, at)?)
    }

    /// Records the definition of an operand, and gives its opcode.
    #[inline(always)]
    fn record_def(&mut self, ir: &impl Ir, at: Place, slot: u8) -> Option<Opcode> {
        let def = ir.def(self.reg(ir, at)?)?;
        self.insts[usize::from(slot)] = def;
        Some(ir.opcode(def))
    }

    /// The same, through copies.
    #[inline(always)]
    fn record_source(&mut self, ir: &impl Ir, at: Place, slot: u8) -> Option<Opcode> {
        let def = ir.def(crate::Query::source(ir, self.reg(ir, at)?))?;
        self.insts[usize::from(slot)] = def;
        Some(ir.opcode(def))
    }
}
