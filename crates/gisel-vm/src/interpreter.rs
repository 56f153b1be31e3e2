//! The interpreter's opcodes and its loop.
//!
//! Which checks have opcodes of their own, and which are fused, follows how often they run on real
//! programs: see `floor --opcodes` in benches/.

use crate::args::ArgValue;
use crate::checks::{Env, Next};
use crate::facts::{Fact, Test};
use crate::link::{Leaf, Program};
use crate::state::State;
use crate::{Ir, Operand, Query};
use gisel_bytecode::{ExprId, HookId, Key, Place, RuleId, Slot};
use gisel_ir::{Bank, Opcode, Type};

/// An index into a [`Program`]'s opcodes.
pub type Pc = u32;

/// Where matching ends without a rule.
pub(crate) const REJECT: Pc = 0;

/// A jump table: the entries of [`Program::jumps`] from `start` are for the `span` values from `base`.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
pub(crate) struct Jumps {
    pub(crate) span: u8,
    pub(crate) base: i16,
    pub(crate) start: u32,
}

impl Jumps {
    #[inline(always)]
    pub(crate) fn target(&self, program: &Program, value: Option<i64>) -> Option<Pc> {
        let index = value?.wrapping_sub(self.base.into()) as u64;
        (index < self.span.into()).then(|| program.jumps[self.start as usize + index as usize])
    }
}

/// A sorted list of values and targets in [`Program::cases`].
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub(crate) struct Cases {
    pub(crate) start: u32,
    pub(crate) count: u16,
}

impl Cases {
    #[inline(always)]
    fn target(self, program: &Program, value: Option<i64>) -> Option<Pc> {
        let (value, cases) = (value?, &program.cases[self.start as usize..][..self.count as usize]);
        if cases.len() <= 4 {
            return cases.iter().find(|case| case.0 == value).map(|case| case.1);
        }
        search(cases, value)
    }
}

#[inline(never)]
fn search(cases: &[(i64, Pc)], value: i64) -> Option<Pc> {
    cases.binary_search_by_key(&value, |case| case.0).ok().map(|at| cases[at].1)
}

gisel_bytecode::branching_enum! {
    /// A linked opcode. One that passes goes on to the index below it, and one that fails to `fail`.
    #[derive(Clone, Copy, Debug)]
    pub(crate) enum Op: u16 {
        Commit { leaf: u32, fail: Pc },
        /// Any number of checks of the root's [`facts`](crate::facts).
        Facts { test: Test, fail: Pc },
        SwitchFact { fact: Fact, jumps: Jumps, fail: Pc },
        /// `Record`, then `Opcode`.
        Def { at: Place, slot: u8, opcode: Opcode, fail: Pc },
        /// `Record`, then `SwitchOpcode`.
        SwitchDef { at: Place, slot: u8, jumps: Jumps, fail: Pc },
        /// `Def` of a `G_CONSTANT`, then `InRange` of its value.
        DefInRange { at: Place, slot: u8, range: u16, fail: Pc },

        /// `id` is for traces, and `hook` is what it was bound to.
         Complex { at: Place, slot: u8, id: HookId, hook: u32, fail: Pc },
        /// An `Expr` that is one of [`Program::ranges`].
        InRange { at: Place, range: u16, fail: Pc },
        /// Any other test of one operand's value, by way of the [`memo`](crate::memo).
        Expr { at: Place, test: ExprId, fail: Pc },
        /// A predicate of one instruction.
        Hook { inst: Slot, id: HookId, hook: u32, fail: Pc },
        Literal { at: Place, fail: Pc, value: i64 },
        Shape { at: Place, fail: Pc, ty: Type },
        SwitchShape { at: Place, cases: Cases, fail: Pc },
        SwitchPredicate { at: Place, jumps: Jumps, fail: Pc },

        Reject,
        /// `RecordThroughCopies`, which is how combine rules record, then `Opcode` or a switch.
        Source { at: Place, slot: u8, opcode: Opcode, fail: Pc },
        SwitchSource { at: Place, slot: u8, jumps: Jumps, fail: Pc },
        RecordSource { at: Place, slot: u8, fail: Pc },
        Constant { at: Place, fail: Pc, value: i64 },
        /// Any check, by way of [`State::holds`].
        Check { next: Next, check: u32, fail: Pc },
        /// `Bank` of each operand whose bit is set.
        Banks { inst: Slot, operands: u8, bank: Bank, fail: Pc },
        OneUse { at: Place, fail: Pc },
        /// As `SwitchDef`, where the opcodes lie too far apart for a jump table.
        SearchDef { at: Place, slot: u8, cases: Cases, fail: Pc },
        Record { at: Place, slot: u8, fail: Pc },
        Opcode { inst: Slot, opcode: Opcode, fail: Pc },
        SwitchOpcode { inst: Slot, jumps: Jumps, fail: Pc },
        Type { at: Place, fail: Pc, ty: Type },
        SwitchType { at: Place, cases: Cases, fail: Pc },
        SwitchBank { at: Place, jumps: Jumps, fail: Pc },
        /// Any switch, by a search.
        Switch { key: Key, cases: Cases, fail: Pc },
        /// A `Where` of constants, by way of the [`memo`](crate::memo).
        Where { check: u32, fail: Pc },
        /// Stands for the commit of a rule with an unbound hook.
        PassOver { rule: RuleId, fail: Pc },
    }
}

const _: () = assert!(size_of::<Op>() == 16);

impl Op {
    /// Where it goes if it fails. Only `Reject` has no such place.
    pub(crate) fn fail(&self) -> Option<Pc> {
        macro_rules! of {
            ($($name:ident)*) => {
                match *self {
                    $(Op::$name { fail, .. })|* => Some(fail),
                    Op::Reject => None,
                }
            };
        }
        of!(Commit Facts SwitchFact Def SwitchDef DefInRange Complex InRange Expr Hook Literal Shape
            SwitchShape SwitchPredicate Source SwitchSource RecordSource Constant Check Banks OneUse
            SearchDef Record Opcode SwitchOpcode Type SwitchType SwitchBank Switch Where PassOver)
    }

    /// The operand whose definition it records, the slot for that, and whether it sees through copies.
    pub(crate) fn record(&self) -> Option<(Place, u8, bool)> {
        match *self {
            Op::Source { at, slot, .. }
            | Op::SwitchSource { at, slot, .. }
            | Op::RecordSource { at, slot, .. } => Some((at, slot, true)),
            Op::Def { at, slot, .. }
            | Op::SwitchDef { at, slot, .. }
            | Op::DefInRange { at, slot, .. }
            | Op::SearchDef { at, slot, .. }
            | Op::Record { at, slot, .. } => Some((at, slot, false)),
            _ => None,
        }
    }

    /// What it switches on.
    pub(crate) fn key(&self) -> Option<Key> {
        Some(match *self {
            Op::Switch { key, .. } => key,
            Op::SwitchType { at, .. } => Key::Type { at },
            Op::SwitchShape { at, .. } => Key::Shape { at },
            Op::SwitchOpcode { inst, .. } => Key::Opcode { inst },
            Op::SwitchDef { slot, .. }
            | Op::SearchDef { slot, .. }
            | Op::SwitchSource { slot, .. } => Key::Opcode { inst: Slot(slot) },
            Op::SwitchBank { at, .. } => Key::Bank { at },
            Op::SwitchPredicate { at, .. } => Key::Predicate { at },
            _ => return None,
        })
    }

    /// The cases of a switch, in one of their two forms.
    fn targets(&self) -> (Option<Jumps>, Option<Cases>) {
        match *self {
            Op::SwitchOpcode { jumps, .. }
            | Op::SwitchDef { jumps, .. }
            | Op::SwitchSource { jumps, .. }
            | Op::SwitchBank { jumps, .. }
            | Op::SwitchPredicate { jumps, .. } => (Some(jumps), None),
            Op::Switch { cases, .. }
            | Op::SwitchType { cases, .. }
            | Op::SwitchShape { cases, .. }
            | Op::SearchDef { cases, .. } => (None, Some(cases)),
            _ => (None, None),
        }
    }

    /// Where a switch goes for `value`, if it has such a case.
    pub(crate) fn case(&self, program: &Program, value: i64) -> Option<Pc> {
        match self.targets() {
            (Some(jumps), _) => jumps.target(program, Some(value)),
            (_, cases) => cases?.target(program, Some(value)),
        }
    }

    /// The values of a switch, and where each goes.
    pub(crate) fn cases<'p>(
        &self,
        program: &'p Program,
    ) -> impl Iterator<Item = (i64, Pc)> + use<'p> {
        let (jumps, cases) = self.targets();
        let dense = jumps.into_iter().flat_map(|Jumps { span, base, start }| {
            (base.into()..).zip(program.jumps[start as usize..][..span.into()].iter().copied())
        });
        let sparse = |it: Cases| &program.cases[it.start as usize..][..it.count.into()];
        dense.chain(cases.map_or(&[][..], sparse).iter().copied())
    }
}

/// A rule that has matched.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    /// The rule.
    pub leaf: &'a Leaf,
    /// Where to go on if the driver turns it down.
    pub resume: Pc,
}

impl Program {
    /// Runs from `pc` until a rule matches. `pc` is from [`Program::begin`], or the
    /// [`Hit::resume`] of the last match.
    #[inline(always)]
    pub fn find<E: Env>(&self, env: &mut E, state: &mut State, pc: Pc) -> Option<Hit<'_>> {
        let (leaf, resume) = self.run(env, state, pc)?;
        Some(Hit { leaf: &self.leaves[leaf as usize], resume })
    }

    /// As [`Program::find`], giving the leaf's index.
    #[inline(always)]
    pub(crate) fn run<E: Env>(&self, env: &mut E, state: &mut State, pc: Pc) -> Option<(u32, Pc)> {
        self.interpret::<E, false>(env, state, pc)
    }

    /// Runs the test at `pc` alone, and says where it goes.
    #[inline(always)]
    pub(crate) fn step<E: Env>(&self, env: &mut E, state: &mut State, pc: Pc) -> Pc {
        self.interpret::<E, true>(env, state, pc).map_or(REJECT, |(_, next)| next)
    }

    #[inline(always)]
    fn interpret<E: Env, const ONCE: bool>(
        &self,
        env: &mut E,
        state: &mut State,
        mut pc: Pc,
    ) -> Option<(u32, Pc)> {
        let ops = self.ops.as_slice();
        loop {
            if E::STEPS {
                env.step(pc);
            }
            let ir = env.ir();
            let in_range = |range: u16, value: Option<i64>| {
                value
                    .zip(self.ranges.get(usize::from(range)))
                    .is_some_and(|(value, range)| range.0.contains(value))
            };
            // A branch lets the processor run ahead to the next opcode, and a conditional move does not.
            let go = |passed: bool, fail: Pc| {
                if passed {
                    pc - 1
                } else {
                    core::hint::black_box(());
                    fail
                }
            };
            let def_key = |opcode: Option<Opcode>| opcode.map(|opcode| opcode.0.into());
            pc = match ops[pc as usize] {
                Op::Commit { leaf, fail } => return Some((leaf, fail)),
                Op::Facts { test, fail } => go(test.passes(state.facts), fail),
                Op::SwitchFact { fact, ref jumps, fail } => {
                    jumps.target(self, Some(fact.read(state.facts).into())).unwrap_or(fail)
                }
                Op::Def { at, slot, opcode, fail } => {
                    go(state.record_def(ir, at, slot) == Some(opcode), fail)
                }
                Op::SwitchDef { at, slot, ref jumps, fail } => {
                    jumps.target(self, def_key(state.record_def(ir, at, slot))).unwrap_or(fail)
                }
                Op::DefInRange { at, slot, range, fail } => {
                    let constant = state.record_def(ir, at, slot) == Some(Opcode::G_CONSTANT);
                    go(constant && in_range(range, state.value(ir, Slot(slot).operand(1))), fail)
                }
                Op::Complex { at, hook, slot, fail, .. } => {
                    go(state.complex(env, hook, at, slot), fail)
                }
                Op::InRange { at, range, fail } => go(in_range(range, state.value(ir, at)), fail),

                // The rest are marked, so that the comparisons reach those above sooner.
                Op::Expr { at, test, fail } => {
                    rare();
                    let value = state.memo.value(self, test, state.value(ir, at));
                    go(value.is_some_and(|value| value != 0), fail)
                }
                Op::Hook { inst, hook, fail, .. } => {
                    rare();
                    state.argument.0[0] = ArgValue::Inst(state.inst(inst));
                    go(env.predicate(hook, &state.argument), fail)
                }
                Op::Literal { at, value, fail } => {
                    rare();
                    go(state.operand(ir, at).and_then(Operand::imm) == Some(value), fail)
                }
                Op::Shape { at, ty: wanted, fail } => {
                    rare();
                    go(state.type_at(ir, at).map(Type::shape_key) == Some(wanted.key()), fail)
                }
                Op::SwitchShape { at, cases, fail } => {
                    rare();
                    cases.target(self, state.type_at(ir, at).map(Type::shape_key)).unwrap_or(fail)
                }
                Op::SwitchPredicate { at, ref jumps, fail } => {
                    rare();
                    let predicate = state.operand(ir, at).and_then(Operand::predicate);
                    jumps.target(self, predicate.map(|it| it as i64)).unwrap_or(fail)
                }
                Op::Reject => {
                    rare_if(!E::COMBINES);
                    return None;
                }
                Op::Source { at, slot, opcode, fail } => {
                    rare_if(!E::COMBINES);
                    go(state.record_source(ir, at, slot) == Some(opcode), fail)
                }
                Op::SwitchSource { at, slot, ref jumps, fail } => {
                    rare_if(!E::COMBINES);
                    let opcode = def_key(state.record_source(ir, at, slot));
                    jumps.target(self, opcode).unwrap_or(fail)
                }
                Op::RecordSource { at, slot, fail } => {
                    rare();
                    go(state.record_source(ir, at, slot).is_some(), fail)
                }
                Op::Constant { at, value, fail } => {
                    rare_if(!E::COMBINES);
                    let constant = state.reg(ir, at).and_then(|reg| ir.constant_or_splat(reg));
                    go(constant == Some(value), fail)
                }
                Op::Check { check, next, fail } => {
                    rare_if(!E::COMBINES);
                    go(env.holds(self, state, &self.checks[check as usize], next), fail)
                }
                Op::Banks { inst, operands, bank, fail } => {
                    rare();
                    go(state.in_bank(ir, self, inst, operands, bank), fail)
                }
                Op::OneUse { at, fail } => {
                    rare();
                    go(state.reg(ir, at).is_some_and(|it| env.use_count(it) == 1), fail)
                }
                Op::SearchDef { at, slot, cases, fail } => {
                    rare();
                    let opcode = def_key(state.record_def(ir, at, slot));
                    cases.target(self, opcode).unwrap_or(fail)
                }
                Op::Record { at, slot, fail } => {
                    rare();
                    go(state.record_def(ir, at, slot).is_some(), fail)
                }
                Op::Opcode { inst, opcode, fail } => {
                    rare();
                    go(ir.opcode(state.inst(inst)) == opcode, fail)
                }
                Op::SwitchOpcode { inst, ref jumps, fail } => {
                    rare();
                    let opcode = def_key(Some(ir.opcode(state.inst(inst))));
                    jumps.target(self, opcode).unwrap_or(fail)
                }
                Op::Type { at, ty: wanted, fail } => {
                    rare();
                    go(state.type_at(ir, at).map(Type::key) == Some(wanted.key()), fail)
                }
                Op::SwitchType { at, cases, fail } => {
                    rare();
                    cases.target(self, state.type_at(ir, at).map(Type::key)).unwrap_or(fail)
                }
                Op::SwitchBank { at, ref jumps, fail } => {
                    rare();
                    let bank = state.bank(ir, self, at).map(|bank| bank.0.into());
                    jumps.target(self, bank).unwrap_or(fail)
                }
                Op::Switch { key, cases, fail } => {
                    rare();
                    let value = state.key(ir, self.table().target(), key);
                    cases.target(self, value).unwrap_or(fail)
                }
                Op::Where { check, fail } => {
                    rare();
                    go(!E::COMBINES && state.holds_of_constants(self, ir, check), fail)
                }
                Op::PassOver { rule, fail } => {
                    rare();
                    env.passed_over(rule);
                    fail
                }
            };
            if ONCE {
                return Some((0, pc));
            }
        }
    }
}

#[cold]
#[inline]
pub(crate) fn rare() {}

#[inline(always)]
fn rare_if(is_rare: bool) {
    if is_rare {
        rare();
    }
}

impl State {
    #[inline(always)]
    fn type_at(&self, ir: &impl Ir, at: Place) -> Option<Type> {
        Some(ir.ty(self.reg(ir, at)?))
    }

    /// The bank of a virtual or physical register.
    #[inline(always)]
    fn bank(&self, ir: &impl Ir, program: &Program, at: Place) -> Option<Bank> {
        match self.operand(ir, at)? {
            Operand::Reg(reg, _) => ir.bank(reg),
            Operand::PhysReg(reg, _) => program.physical_bank(reg),
            _ => None,
        }
    }

    #[inline(always)]
    fn in_bank(
        &self,
        ir: &impl Ir,
        program: &Program,
        inst: Slot,
        mut operands: u8,
        bank: Bank,
    ) -> bool {
        while operands != 0 {
            if self.bank(ir, program, inst.operand(operands.trailing_zeros() as u8)) != Some(bank) {
                return false;
            }
            operands &= operands - 1;
        }
        true
    }

    /// Records the definition of an operand, and gives its opcode.
    #[inline(always)]
    fn record_def(&mut self, ir: &impl Ir, at: Place, slot: u8) -> Option<Opcode> {
        let def = ir.def(self.reg(ir, at)?)?;
        self.insts[usize::from(slot)] = def;
        Some(ir.opcode(def))
    }

    /// Records the definition of an operand, looking through copies.
    #[inline(always)]
    pub(crate) fn record_source(&mut self, ir: &impl Ir, at: Place, slot: u8) -> Option<Opcode> {
        let def = ir.def(crate::Query::source(ir, self.reg(ir, at)?))?;
        self.insts[usize::from(slot)] = def;
        Some(ir.opcode(def))
    }
}
