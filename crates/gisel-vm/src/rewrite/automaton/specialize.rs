//! Works out what is left of the linked program for one signature.
//!
//! It follows the opcodes from the root's entry. One that the signature settles leaves nothing behind,
//! and both sides of any other are followed. As in linking, the routine is laid down from its end, so
//! a test that leads to no rule is never written.

use super::{Automaton, EMPTY, Op, Routine};
use crate::interpreter::{Op as Linked, Pc};
use crate::link::Program;
use crate::rewrite::labels::{Definer, Label, Signature, WINDOW};
use crate::rewrite::survey::{Survey, is_idle};
use crate::rewrite::{Rewrite, Rewriter};
use alloc::vec::Vec;
use gisel_bytecode::{Action, Check, Key, Place, Slot};
use gisel_ir::Opcode;

/// The most tests that one routine leaves open. This also bounds the recursion.
const MAX_OPEN: u32 = 256;

/// For each of the first slots, the definer that it is known to have recorded.
type Slots = [Definer; 8];

/// What a signature says of the value of a key.
#[derive(Clone, Copy)]
enum Value {
    Is(i64),
    /// It has none, or none that a rule asks for.
    Missing,
    NeitherZeroNorOne,
    Unknown,
}

impl Value {
    fn equals(self, wanted: i64) -> Option<bool> {
        match self {
            Value::Is(value) => Some(value == wanted),
            Value::Missing => Some(false),
            Value::NeitherZeroNorOne => matches!(wanted, 0 | 1).then_some(false),
            Value::Unknown => None,
        }
    }
}

struct Specializer<'a> {
    automaton: &'a mut Automaton,
    cx: &'a Rewrite<'a>,
    program: &'a Program,
    survey: &'a Survey,
    signature: Signature,
    open: u32,
}

/// `None` if too much is left.
pub(super) fn routine(
    automaton: &mut Automaton,
    cx: &Rewrite<'_>,
    signature: Signature,
    entry: Pc,
) -> Option<Routine> {
    let Rewriter { program, survey, .. } = cx.rewriter;
    automaton.visited.resize(program.ops.len(), (0, EMPTY));
    automaton.specializations += 1;
    Specializer { automaton, cx, program, survey, signature, open: 0 }
        .from(entry, [Definer::UNKNOWN; 8])
}

impl Specializer<'_> {
    /// The routine that does what the linked program does from `start`.
    fn from(&mut self, start: Pc, mut slots: Slots) -> Option<Routine> {
        let (mut pc, number) = (start, self.automaton.specializations);
        let routine = loop {
            let (op, (visitor, found)) =
                (&self.program.ops[pc as usize], self.automaton.visited[pc as usize]);
            if visitor == number {
                break found;
            }
            // These are most of what is passed over.
            if let Linked::Source { at, opcode, fail, .. } = *op
                && self.lacks(at, opcode)
            {
                pc = fail;
                continue;
            }
            let Some(fail) = op.fail() else { break EMPTY };
            let recorded = op.record();
            if let Some((at, slot, through_copies)) = recorded {
                let label = self.label(at).filter(|it| through_copies || !it.is_copy());
                let definer = label.map_or(Definer::UNKNOWN, Label::definer);
                slots.get_mut(usize::from(slot)).into_iter().for_each(|it| *it = definer);
            }
            match self.settle(pc, op, fail, &slots) {
                Some(next) if next == fail || recorded.is_none() => pc = next,
                next => {
                    self.open = Some(self.open + 1).filter(|&open| open <= MAX_OPEN)?;
                    let routine = self.leave_open(pc, fail, next, slots)?;
                    self.automaton.visited[pc as usize] = (number, routine);
                    break routine;
                }
            }
        };
        self.automaton.visited[start as usize] = (number, routine);
        Some(routine)
    }

    /// Whether the operand is known not to come from `opcode`, which some rule looks for there.
    #[inline(always)]
    fn lacks(&self, at: Place, opcode: Opcode) -> bool {
        let definer = self.label(at).map_or(Definer::UNKNOWN, Label::definer);
        definer != Definer::UNKNOWN && self.survey.opcode(definer) != Some(opcode)
    }

    /// Where the opcode at `pc` goes, if the signature settles that.
    #[inline(always)]
    fn settle(&self, pc: Pc, op: &Linked, fail: Pc, slots: &Slots) -> Option<Pc> {
        let passes = match *op {
            Linked::Source { slot, opcode, .. } | Linked::Def { slot, opcode, .. } => {
                self.opcode(Slot(slot), slots).equals(opcode.0.into())
            }
            Linked::Opcode { inst, opcode, .. } => self.opcode(inst, slots).equals(opcode.0.into()),
            Linked::DefInRange { slot, .. } => {
                self.opcode(Slot(slot), slots).equals(Opcode::G_CONSTANT.0.into()).filter(|is| !is)
            }
            Linked::Constant { at, value, .. } => self.constant(at).equals(value),
            Linked::InRange { at, .. } => {
                let is_register = self.label(at).is_some_and(Label::is_register);
                (is_register && matches!(self.constant(at), Value::Missing)).then_some(false)
            }
            Linked::Check { check, .. } => self.check(check, slots),
            Linked::Commit { leaf, .. } => {
                let Rewriter { machine, hooks, .. } = self.cx.rewriter;
                let commit = &self.program.leaves[leaf as usize].commit;
                is_idle(commit, self.program, machine, &**hooks).then_some(false)
            }
            _ => {
                return match self.value(op.key()?, slots) {
                    Value::Is(value) => Some(op.case(self.program, value).unwrap_or(fail)),
                    Value::Missing => Some(fail),
                    _ => None,
                };
            }
        };
        passes.map(|passes| if passes { pc - 1 } else { fail })
    }

    /// Lays down the opcode at `pc`, and all that may follow it. One that records an instruction must
    /// stay even if it is known to go on to `next`.
    fn leave_open(&mut self, pc: Pc, fail: Pc, next: Option<Pc>, slots: Slots) -> Option<Routine> {
        let (linked, linked_fail) = (self.program.ops[pc as usize], fail);
        let fail = self.from(fail, slots)?;
        if let Linked::Commit { leaf, .. } = linked {
            let op = match &*self.program.leaves[leaf as usize].commit.template {
                [Action::Custom { hook, args }] if args.is_empty() => {
                    Op::Call { leaf, helper: self.program.bound(*hook)?, fail }
                }
                _ => Op::Fire { leaf, fail },
            };
            return Some(self.push(op));
        }
        if let (Some(key), None) = (linked.key(), next) {
            let (value, mut exits) = (self.value(key, &slots), Vec::new());
            for (case, target) in linked.cases(self.program) {
                if target != linked_fail && value.equals(case) != Some(false) {
                    exits.extend(
                        Some((target, self.from(target, slots)?)).filter(|it| it.1 != fail),
                    );
                }
            }
            return if exits.is_empty() { Some(fail) } else { self.push_linked(pc, &exits, fail) };
        }
        if let Linked::PassOver { .. } = linked {
            return self.push_linked(pc, &[], fail);
        }
        let pass = self.from(next.unwrap_or(pc - 1), slots)?;
        if pass == fail && !self.has_effect(linked) {
            return Some(fail);
        }
        let recorded = linked.record().filter(|_| next.is_some()).and_then(|(at, slot, _)| {
            Some((at, slot, self.survey.opcode(slots[usize::from(slot)])?))
        });
        let op = match (linked, recorded) {
            (_, Some((at, slot, opcode))) | (Linked::Source { at, slot, opcode, .. }, _) => {
                Op::Source { at, slot, opcode, fail }
            }
            (Linked::RecordSource { at, slot, .. }, _) => Op::Record { at, slot, fail },
            (Linked::OneUse { at, .. }, _) => Op::OneUse { at, fail },
            (Linked::Check { check, next, .. }, _) => {
                let own = match self.program.checks[check as usize] {
                    Check::IsConstant { at, float: false } => Some(Op::IsInt { at, fail }),
                    Check::Where { ref formula } => {
                        let condition =
                            self.automaton.condition(&self.program.checks, check, formula);
                        condition.map(|condition| Op::Where { condition, fail })
                    }
                    _ => None,
                };
                own.unwrap_or(Op::Check { next, check, fail })
            }
            _ => return self.push_linked(pc, &[(next.unwrap_or(pc - 1), pass)], fail),
        };
        if pass == EMPTY || pass as usize + 1 != self.automaton.ops.len() {
            self.push(Op::Jump { to: pass });
        }
        Some(self.push(op))
    }

    /// A hook may do anything, and what an analysis remembers may make its later answers more precise.
    fn has_effect(&self, op: Linked) -> bool {
        match op {
            Linked::Check { check, .. } => match &self.program.checks[check as usize] {
                Check::Where { formula } => formula.needs_analysis(),
                check => check.hook().is_some(),
            },
            _ => matches!(op, Linked::Hook { .. } | Linked::Complex { .. }),
        }
    }

    fn push(&mut self, op: Op) -> Routine {
        self.automaton.ops.push(op);
        self.automaton.ops.len() as Routine - 1
    }

    fn push_linked(&mut self, pc: Pc, list: &[(Pc, Routine)], fail: Routine) -> Option<Routine> {
        let (exits, count) = (self.automaton.exits.len() as u32, list.len().try_into().ok()?);
        self.automaton.exits.extend_from_slice(list);
        Some(self.push(Op::Linked { count, pc, exits, fail }))
    }

    fn label(&self, at: Place) -> Option<Label> {
        let operand = usize::from(at.operand);
        (at.inst == Slot::ROOT && operand < WINDOW).then(|| self.signature.label(operand))
    }

    #[inline]
    fn opcode(&self, slot: Slot, slots: &Slots) -> Value {
        match slots.get(usize::from(slot.0)).copied().unwrap_or(Definer::UNKNOWN) {
            Definer::UNKNOWN => Value::Unknown,
            definer => {
                self.survey.opcode(definer).map_or(Value::Missing, |it| Value::Is(it.0.into()))
            }
        }
    }

    fn constant(&self, at: Place) -> Value {
        match self.label(at).map_or(Definer::UNKNOWN, Label::definer) {
            Definer::ZERO => Value::Is(0),
            Definer::ONE => Value::Is(1),
            Definer::CONSTANT => Value::NeitherZeroNorOne,
            definer if definer.may_be_constant() => Value::Unknown,
            _ => Value::Missing,
        }
    }

    fn value(&self, key: Key, slots: &Slots) -> Value {
        let known = match key {
            Key::Opcode { inst } => return self.opcode(inst, slots),
            Key::Constant { at } => return self.constant(at),
            Key::NumOperands { inst: Slot::ROOT } => self.signature.count().map(|it| it as i64),
            Key::Predicate { at } if at == Slot::ROOT.operand(1) => {
                self.signature.predicate().map(i64::from)
            }
            _ => None,
        };
        known.map_or(Value::Unknown, Value::Is)
    }

    /// The outcome of a check, if the signature settles it.
    fn check(&self, number: u32, slots: &Slots) -> Option<bool> {
        let check = &self.program.checks[number as usize];
        let lacks_register = |at| self.label(at).is_some_and(|label| !label.is_register());
        match *check {
            Check::IsConstant { at, float } => match self.constant(at) {
                Value::Unknown => None,
                value => Some(!float && !matches!(value, Value::Missing)),
            },
            Check::IsReg { at } => Some(self.label(at)?.is_register()),
            Check::CanReplace { old, new } if lacks_register(old) || lacks_register(new) => {
                Some(false)
            }
            Check::SameThroughCopies { at, other } | Check::SameOperand { at, other } => {
                // Other definers may be one to the rules at one operand, and not at another.
                let definers = [self.label(at)?.definer(), self.label(other)?.definer()];
                let differ = definers[0] != definers[1]
                    && !definers.contains(&Definer::UNKNOWN)
                    && definers.iter().any(|it| it.is_constant());
                differ.then_some(false)
            }
            _ => {
                let (key, value) = check.as_case()?;
                self.value(key, slots).equals(value)
            }
        }
    }
}
