//! Which of the interpreter's opcodes stands for which stored checks, in both directions.

use super::{Linker, Program};
use crate::checks::Next;
use crate::facts::{Fact, Test};
use crate::interpreter::{Cases, Jumps, Op, Pc};
use crate::memo;
use crate::range::Range;
use alloc::{vec, vec::Vec};
use core::fmt;
use gisel_bytecode::{Arg, Check, ExprId, Key, Place, Shown, Slot};
use gisel_ir::{Opcode, Type};

impl Linker<'_> {
    pub(super) fn check(&mut self, check: &Check, next: Next, fail: Pc) {
        let op = self.own_opcode(check, next, fail).unwrap_or_else(|| Op::Check {
            check: self.store(check),
            next,
            fail,
        });
        self.prepend(op);
    }

    /// Puts `op` before the last opcode, or into it where one opcode can do both.
    pub(super) fn prepend(&mut self, mut op: Op) {
        let Program { ops, ranges, .. } = &mut *self.program;
        while let Some(both) = ops.last().and_then(|&last| fused(op, last, ranges)) {
            op = both;
            ops.pop();
        }
        // Where the next alternative looks for the same definition, it will fail too.
        if let Op::Def { at: at @ Place { inst: Slot::ROOT, .. }, opcode, fail, .. } = &mut op {
            *fail = match ops[*fail as usize] {
                Op::Def { at: again, opcode: same, fail, .. }
                    if (again, same) == (*at, *opcode) =>
                {
                    fail
                }
                Op::DefInRange { at: again, fail, .. }
                    if (again, Opcode::G_CONSTANT) == (*at, *opcode) =>
                {
                    fail
                }
                _ => *fail,
            };
        }
        ops.push(op);
    }

    pub(super) fn test_of(&self, check: &Check) -> Option<Test> {
        if self.has_facts { Test::of(check) } else { None }
    }

    fn store(&mut self, check: &Check) -> u32 {
        self.program.checks.push(check.clone());
        self.program.checks.len() as u32 - 1
    }

    fn own_opcode(&mut self, check: &Check, next: Next, fail: Pc) -> Option<Op> {
        if let Some(test) = self.test_of(check) {
            self.facts |= test.mask;
            return Some(Op::Facts { test, fail });
        }
        Some(match *check {
            Check::Record { at } => Op::Record { at, slot: next.slot, fail },
            Check::RecordThroughCopies { at } => Op::RecordSource { at, slot: next.slot, fail },
            Check::Opcode { inst, opcode } => Op::Opcode { inst, opcode, fail },
            Check::Literal { at, value } => Op::Literal { at, value, fail },
            Check::Constant { at, value } => Op::Constant { at, value, fail },
            Check::Type { at, ty } => Op::Type { at, ty, fail },
            Check::Shape { at, ty } => Op::Shape { at, ty: Type::from_key(ty.shape_key())?, fail },
            Check::Bank { at, bank } => Op::Banks {
                inst: at.inst,
                operands: 1_u8.checked_shl(at.operand.into())?,
                bank,
                fail,
            },
            Check::Where { ref formula } if self.has_facts && memo::is_of_constants(formula) => {
                Op::Where { check: self.store(check), fail }
            }
            Check::OneUse { at } => Op::OneUse { at, fail },
            Check::Complex { hook: id, at } => {
                Op::Complex { at, id, hook: self.program.bound(id)?, slot: next.complex, fail }
            }
            Check::Hook { hook: id, ref args } => match args[..] {
                [Arg::Inst { inst }] => Op::Hook { inst, id, hook: self.program.bound(id)?, fail },
                _ => return None,
            },
            Check::Expr { test, ref args } => match args[..] {
                [Arg::Operand { at }] => match self.range(test) {
                    Some(range) => Op::InRange { at, range, fail },
                    None if self.has_facts && memo::is_of_one_value(self.program, test) => {
                        Op::Expr { at, test, fail }
                    }
                    None => return None,
                },
                _ => return None,
            },
            _ => return None,
        })
    }

    fn range(&mut self, test: ExprId) -> Option<u16> {
        let Program { table, ranges, range_of_expr, .. } = &mut *self.program;
        *range_of_expr[usize::from(test.0)].get_or_insert_with(|| {
            ranges.push((Range::of(&table.exprs()[usize::from(test.0)])?, test));
            Some((ranges.len() - 1) as u16)
        })
    }

    /// Adds a switch on the cases from `first` on, of which there is at least one.
    pub(super) fn switch(&mut self, key: Key, first: usize, next: Next, fail: Pc) -> Option<()> {
        if let [(value, _)] = self.targets[first..] {
            self.check(&key.case(value)?, next, fail);
            return Some(());
        }
        let fact = Fact::of(key).filter(|_| self.has_facts);
        let op = fact.and_then(|fact| self.switch_on_fact(fact, key, first, fail));
        let op = op.unwrap_or_else(|| self.switch_on_key(key, first, fail));
        self.program.ops.push(op);
        Some(())
    }

    /// The cases that the fact cannot tell apart, such as vectors, get a second switch.
    fn switch_on_fact(&mut self, fact: Fact, key: Key, first: usize, mut fail: Pc) -> Option<Op> {
        let as_field = |&(value, pc): &(i64, Pc)| Some((fact.field_for(value)?.into(), pc));
        let known: Vec<(i64, Pc)> = self.targets[first..].iter().filter_map(as_field).collect();
        known.first()?;
        if known.len() < self.targets.len() - first {
            let rest = self.switch_on_key(key, first, fail);
            self.program.ops.push(rest);
            fail = self.last();
        }
        self.facts |= fact.mask();
        Some(Op::SwitchFact { fact, jumps: self.program.add_jumps(&known, fail)?, fail })
    }

    fn switch_on_key(&mut self, key: Key, first: usize, fail: Pc) -> Op {
        let (targets, program) = (&self.targets[first..], &mut self.program);
        let mut jumps = || program.add_jumps(targets, fail);
        let dense = match key {
            Key::Opcode { inst } => jumps().map(|jumps| Op::SwitchOpcode { inst, jumps, fail }),
            Key::Bank { at } => jumps().map(|jumps| Op::SwitchBank { at, jumps, fail }),
            Key::Predicate { at } => jumps().map(|jumps| Op::SwitchPredicate { at, jumps, fail }),
            _ => None,
        };
        if let Some(op) = dense {
            return op;
        }
        // More cases than one opcode can count take several, each failing to the one before.
        let (mut op, mut fail) = (Op::Reject, fail);
        for (done, some) in targets.chunks(u16::MAX.into()).enumerate() {
            if done != 0 {
                program.ops.push(op);
                fail = program.ops.len() as Pc - 1;
            }
            let cases = Cases { start: program.cases.len() as u32, count: some.len() as u16 };
            program.cases.extend_from_slice(some);
            op = match key {
                Key::Type { at } => Op::SwitchType { at, cases, fail },
                Key::Shape { at } => Op::SwitchShape { at, cases, fail },
                _ => Op::Switch { key, cases, fail },
            };
        }
        op
    }
}

/// One opcode that does both. They must fail to the same place, which also keeps a check from being
/// fused into the first of several alternatives, as that fails to the second.
fn fused(first: Op, then: Op, ranges: &[(Range, ExprId)]) -> Option<Op> {
    let range_of = |range: u16| ranges[usize::from(range)].0;
    match (first, then) {
        // A rule that computes with a constant asks if the result has a value, which the test before often settles.
        (Op::InRange { at, range, fail }, Op::InRange { at: again, range: wider, fail: to })
            if (again, to) == (at, fail) && range_of(range).is_within(range_of(wider)) =>
        {
            Some(first)
        }
        (Op::Record { at, slot, fail }, Op::Opcode { inst, opcode, fail: to })
            if (inst.0, to) == (slot, fail) =>
        {
            Some(Op::Def { at, slot, opcode, fail })
        }
        (Op::Record { at, slot, fail }, Op::SwitchOpcode { inst, jumps, fail: to })
            if (inst.0, to) == (slot, fail) =>
        {
            Some(Op::SwitchDef { at, slot, jumps, fail })
        }
        (Op::RecordSource { at, slot, fail }, Op::Opcode { inst, opcode, fail: to })
            if (inst.0, to) == (slot, fail) =>
        {
            Some(Op::Source { at, slot, opcode, fail })
        }
        (Op::RecordSource { at, slot, fail }, Op::SwitchOpcode { inst, jumps, fail: to })
            if (inst.0, to) == (slot, fail) =>
        {
            Some(Op::SwitchSource { at, slot, jumps, fail })
        }
        (
            Op::Record { at, slot, fail },
            Op::Switch { key: Key::Opcode { inst }, cases, fail: to },
        ) if (inst.0, to) == (slot, fail) => Some(Op::SearchDef { at, slot, cases, fail }),
        (
            Op::Def { at, slot, opcode: Opcode::G_CONSTANT, fail },
            Op::InRange { at: value, range, fail: to },
        ) if (value, to) == (Slot(slot).operand(1), fail) => {
            Some(Op::DefInRange { at, slot, range, fail })
        }
        (
            Op::Banks { inst, operands, bank, fail },
            Op::Banks { inst: other, operands: more, bank: same, fail: to },
        ) if (other, same, to) == (inst, bank, fail) => {
            Some(Op::Banks { inst, operands: operands | more, bank, fail })
        }
        (Op::Facts { test, fail }, Op::Facts { test: other, fail: to }) if to == fail => {
            Some(Op::Facts { test: test.and(other)?, fail })
        }
        _ => None,
    }
}

impl Program {
    /// A jump table for sorted cases, if they lie close enough together. The fields of a fact do.
    fn add_jumps(&mut self, cases: &[(i64, Pc)], fail: Pc) -> Option<Jumps> {
        let (low, high) = (cases.first()?.0, cases.last()?.0);
        let span = u8::try_from(high.saturating_sub(low).saturating_add(1)).ok()?;
        let (start, base) = (self.jumps.len(), low.try_into().ok()?);
        self.jumps.resize(start + usize::from(span), fail);
        cases.iter().for_each(|&(value, pc)| self.jumps[start + (value - low) as usize] = pc);
        Some(Jumps { start: start as u32, base, span })
    }

    /// Prints the opcode at `pc` as the stored opcodes that it does, for a trace.
    pub fn show_op(&self, pc: Pc, f: &mut dyn fmt::Write) -> fmt::Result {
        let contents = self.table.contents();
        let op = *self.ops.get(pc as usize).unwrap_or(&Op::Reject);
        let mut separator = "";
        for check in self.checks_of(op) {
            write!(f, "{separator}{}", Shown(&check, contents))?;
            separator = "; ";
        }
        let key = match op {
            Op::Reject => return f.write_str("GIM_Reject"),
            Op::Commit { leaf, .. } => {
                return write!(f, "GIM_Commit rule={}", self.leaves[leaf as usize].commit.rule.0);
            }
            Op::PassOver { rule, .. } => {
                return write!(f, "GIM_Reject rule={} (unbound hook)", rule.0);
            }
            Op::SwitchFact { fact, .. } => fact.key().ok_or(fmt::Error)?,
            _ => match op.key() {
                Some(key) => key,
                None => return Ok(()),
            },
        };
        write!(f, "{separator}{}", Shown(&key, contents))
    }

    fn checks_of(&self, op: Op) -> Vec<Check> {
        let expr = |at, test| Check::Expr { test, args: vec![Arg::Operand { at }] };
        let in_range = |at, range: u16| expr(at, self.ranges[usize::from(range)].1);
        let def = |at, slot, opcode| {
            vec![Check::Record { at }, Check::Opcode { inst: Slot(slot), opcode }]
        };
        let banks = |inst: Slot, operands: u8, bank| {
            (0..8)
                .filter(move |at| operands >> at & 1 != 0)
                .map(move |at| Check::Bank { at: inst.operand(at), bank })
        };
        match op {
            Op::Check { check, .. } | Op::Where { check, .. } => {
                vec![self.checks[check as usize].clone()]
            }
            Op::Complex { at, id, .. } => vec![Check::Complex { hook: id, at }],
            Op::Hook { inst, id, .. } => {
                vec![Check::Hook { hook: id, args: vec![Arg::Inst { inst }] }]
            }
            Op::Expr { at, test, .. } => vec![expr(at, test)],
            Op::Facts { test, .. } => test.checks().collect(),
            Op::Record { at, .. } | Op::SwitchDef { at, .. } | Op::SearchDef { at, .. } => {
                vec![Check::Record { at }]
            }
            Op::RecordSource { at, .. } | Op::SwitchSource { at, .. } => {
                vec![Check::RecordThroughCopies { at }]
            }
            Op::Source { at, slot, opcode, .. } => {
                vec![Check::RecordThroughCopies { at }, Check::Opcode { inst: Slot(slot), opcode }]
            }
            Op::Opcode { inst, opcode, .. } => vec![Check::Opcode { inst, opcode }],
            Op::Def { at, slot, opcode, .. } => def(at, slot, opcode),
            Op::InRange { at, range, .. } => vec![in_range(at, range)],
            Op::DefInRange { at, slot, range, .. } => {
                [def(at, slot, Opcode::G_CONSTANT), vec![in_range(Slot(slot).operand(1), range)]]
                    .concat()
            }
            Op::Literal { at, value, .. } => vec![Check::Literal { at, value }],
            Op::Constant { at, value, .. } => vec![Check::Constant { at, value }],
            Op::Type { at, ty, .. } => vec![Check::Type { at, ty }],
            Op::Shape { at, ty, .. } => vec![Check::Shape { at, ty }],
            Op::Banks { inst, operands, bank, .. } => banks(inst, operands, bank).collect(),
            Op::OneUse { at, .. } => vec![Check::OneUse { at }],
            _ => Vec::new(),
        }
    }
}
