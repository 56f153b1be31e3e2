//! The interpreter's opcodes and its loop.

use crate::checks::{Env, Next, bank_of};
use crate::link::{Leaf, Program};
use crate::state::State;
use crate::{Ir, Operand};
use alloc::{vec, vec::Vec};
use gisel_bytecode::internal::{Arg, Binary, Check, ExprId, HookId, Key, Node, Place, Slot};
use gisel_bytecode::{Bank, Opcode, RuleId, Type};

/// An index into a [`Program`]'s opcodes.
pub type Pc = u32;

/// Where matching ends without a rule.
pub(crate) const REJECT: Pc = 0;

/// Where a switch keeps its targets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cases {
    start: u32,
    base: i16,
    /// The length of a jump table from `base`; 0 for a sorted list, whose first entry is its length.
    span: u8,
}

impl Cases {
    pub(crate) fn dense(start: u32, base: i16, span: u8) -> Cases {
        Cases { start, base, span }
    }

    pub(crate) fn sparse(start: u32) -> Cases {
        Cases { start, base: 0, span: 0 }
    }

    #[inline]
    fn target(self, program: &Program, value: i64) -> Option<Pc> {
        let start = self.start as usize;
        if self.span != 0 {
            let index = value.wrapping_sub(self.base.into()) as u64;
            return (index < self.span.into()).then(|| program.jumps[start + index as usize]);
        }
        let cases = &program.cases[start + 1..][..program.cases[start].0 as usize];
        cases.binary_search_by_key(&value, |case| case.0).ok().map(|at| cases[at].1)
    }
}

/// A linked opcode. One that passes goes on to the index below it, and one that fails to `fail`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Reject,
    Commit {
        leaf: u32,
        fail: Pc,
    },
    /// Stands for the commit of a rule with an unbound hook.
    PassOver {
        rule: RuleId,
        fail: Pc,
    },
    /// Any check, by way of [`State::holds`].
    Check {
        check: u32,
        next: Next,
        fail: Pc,
    },
    Switch {
        key: Key,
        cases: Cases,
        fail: Pc,
    },
    Opcode {
        inst: Slot,
        opcode: Opcode,
        fail: Pc,
    },
    /// `Record`, then `Opcode`.
    Def {
        at: Place,
        slot: u8,
        opcode: Opcode,
        fail: Pc,
    },
    /// `Record`, then a switch on the opcode.
    SwitchDef {
        at: Place,
        slot: u8,
        cases: Cases,
        fail: Pc,
    },
    Type {
        at: Place,
        ty: Type,
        fail: Pc,
    },
    Shape {
        at: Place,
        ty: Type,
        fail: Pc,
    },
    Bank {
        at: Place,
        bank: Bank,
        fail: Pc,
    },
    /// An `Expr` that says whether a value fits so many bits.
    Fits {
        at: Place,
        test: ExprId,
        signed: bool,
        bits: u8,
        fail: Pc,
    },
    Complex {
        at: Place,
        id: HookId,
        hook: u32,
        slot: u8,
        fail: Pc,
    },
}

impl Op {
    pub(crate) fn switch(key: Key, cases: Cases, fail: Pc) -> Op {
        Op::Switch { key, cases, fail }
    }

    /// The opcode for `check`, if it has one of its own.
    pub(crate) fn quick(check: &Check, next: Next, fail: Pc, program: &Program) -> Option<Op> {
        Some(match *check {
            Check::Opcode { inst, opcode } => Op::Opcode { inst, opcode, fail },
            Check::Type { at, ty } => Op::Type { at, ty, fail },
            Check::Shape { at, ty } => Op::Shape { at, ty, fail },
            Check::Bank { at, bank } => Op::Bank { at, bank, fail },
            Check::Complex { hook: id, at } => {
                Op::Complex { at, id, hook: program.bound(id)?, slot: next.complex, fail }
            }
            Check::Expr { test, ref args } => {
                let [Arg::Operand { at }] = args[..] else { return None };
                let [Node::Arg(0), Node::Const(bits @ 1..64), Node::Binary(op, 0, 1)] =
                    program.table().contents().exprs[usize::from(test.0)].nodes[..]
                else {
                    return None;
                };
                let signed = match op {
                    Binary::IsInt => true,
                    Binary::IsUInt => false,
                    _ => return None,
                };
                Op::Fits { at, test, signed, bits: bits as u8, fail }
            }
            _ => return None,
        })
    }

    /// One opcode that does `check` and then this. Both must fail to the same place.
    pub(crate) fn fused_after(self, check: &Check, next: Next, to: Pc) -> Option<Op> {
        let slot = next.slot;
        match (check, self) {
            (&Check::Record { at }, Op::Opcode { inst, opcode, fail })
                if inst.0 == slot && fail == to =>
            {
                Some(Op::Def { at, slot, opcode, fail })
            }
            (&Check::Record { at }, Op::Switch { key: Key::Opcode { inst }, cases, fail })
                if inst.0 == slot && fail == to =>
            {
                Some(Op::SwitchDef { at, slot, cases, fail })
            }
            _ => None,
        }
    }

    /// The stored checks and the switch that this opcode does.
    pub(crate) fn meaning(self, program: &Program) -> (Vec<Check>, Option<Key>) {
        let checks = match self {
            Op::Reject | Op::Commit { .. } | Op::PassOver { .. } => vec![],
            Op::Switch { key, .. } => return (vec![], Some(key)),
            Op::SwitchDef { at, slot, .. } => {
                return (vec![Check::Record { at }], Some(Key::Opcode { inst: Slot(slot) }));
            }
            Op::Check { check, .. } => vec![program.checks[check as usize].clone()],
            Op::Opcode { inst, opcode, .. } => vec![Check::Opcode { inst, opcode }],
            Op::Def { at, slot, opcode, .. } => {
                vec![Check::Record { at }, Check::Opcode { inst: Slot(slot), opcode }]
            }
            Op::Type { at, ty, .. } => vec![Check::Type { at, ty }],
            Op::Shape { at, ty, .. } => vec![Check::Shape { at, ty }],
            Op::Bank { at, bank, .. } => vec![Check::Bank { at, bank }],
            Op::Fits { at, test, .. } => {
                vec![Check::Expr { test, args: vec![Arg::Operand { at }] }]
            }
            Op::Complex { at, id, .. } => vec![Check::Complex { hook: id, at }],
        };
        (checks, None)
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
    /// Runs from `pc` until a rule matches. `pc` is an opcode's [`Root::entry`](crate::link::Root),
    /// after [`State::begin`], or the [`Hit::resume`] of the last match.
    #[inline]
    pub fn find<E: Env>(&self, env: &mut E, state: &mut State, mut pc: Pc) -> Option<Hit<'_>> {
        let target = self.table().target();
        loop {
            if E::STEPS {
                env.step(pc);
            }
            let ir = env.ir();
            let ty = |at| state.reg(ir, at).map(|reg| ir.ty(reg));
            let go = |passed: bool, fail: Pc| if passed { pc - 1 } else { fail };
            pc = match self.ops[pc as usize] {
                Op::Reject => return None,
                Op::Commit { leaf, fail } => {
                    return Some(Hit { leaf: &self.leaves[leaf as usize], resume: fail });
                }
                Op::PassOver { rule, fail } => {
                    env.passed_over(rule);
                    fail
                }
                Op::Check { check, next, fail } => {
                    go(state.holds(self, env, &self.checks[check as usize], next), fail)
                }
                Op::Switch { key, cases, fail } => state
                    .key(ir, target, key)
                    .and_then(|value| cases.target(self, value))
                    .unwrap_or(fail),
                Op::Opcode { inst, opcode, fail } => {
                    go(ir.opcode(state.inst(inst)) == opcode, fail)
                }
                Op::Def { at, slot, opcode, fail } => {
                    go(state.record_def(ir, at, slot) == Some(opcode), fail)
                }
                Op::SwitchDef { at, slot, cases, fail } => {
                    let opcode = state.record_def(ir, at, slot);
                    opcode.and_then(|opcode| cases.target(self, opcode.0.into())).unwrap_or(fail)
                }
                Op::Type { at, ty: wanted, fail } => {
                    go(ty(at).is_some_and(|ty| ty.key() == wanted.key()), fail)
                }
                Op::Shape { at, ty: wanted, fail } => {
                    go(ty(at).is_some_and(|ty| ty.shape_key() == wanted.shape_key()), fail)
                }
                Op::Bank { at, bank, fail } => {
                    let found = state
                        .operand(ir, at)
                        .and_then(|operand: Operand| bank_of(ir, target, operand));
                    go(found == Some(bank), fail)
                }
                Op::Fits { at, signed, bits, fail, .. } => {
                    let bias = i64::from(signed) << (bits - 1);
                    go(
                        state
                            .value(ir, at)
                            .is_some_and(|value| value.wrapping_add(bias) as u64 >> bits == 0),
                        fail,
                    )
                }
                Op::Complex { at, hook, slot, fail, .. } => {
                    go(state.complex(env, hook, at, slot), fail)
                }
            };
        }
    }
}

impl State {
    /// Records the definition of an operand, and gives its opcode.
    #[inline]
    fn record_def(&mut self, ir: &impl Ir, at: Place, slot: u8) -> Option<Opcode> {
        let def = ir.def(self.reg(ir, at)?)?;
        self.insts[usize::from(slot)] = def;
        Some(ir.opcode(def))
    }
}
