//! The instructions that a selection rule's actions build, with terms for their immediates.

use super::super::execution::Literal;
use super::super::matched::{Match, need};
use super::super::program::{Operand, RegId};
use super::super::solver::{Step, unsupported};
use super::super::term::Term;
use gisel_bytecode::{Action, Form, Place, Render, Slot};
use gisel_ir::{Class, Opcode, PhysReg, RegFlags, SubReg, TargetFlags};
use std::collections::BTreeMap;

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Virtual {
    Matched(RegId),
    Temporary(u16),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Given {
    /// A register, or a part of it.
    Virtual(Virtual, SubReg),
    /// A register that is marked as undefined.
    Undefined(Virtual),
    Physical(PhysReg),
    /// The physical register if the condition holds, and else the matched one.
    OrZero(RegId, Term, PhysReg),
    /// An immediate, in 64 bits.
    Number(Term),
    /// A block, or the address of a symbol with these target flags.
    Name(Term, TargetFlags),
    Index(SubReg),
}

pub(super) struct NewInst {
    pub(super) opcode: Opcode,
    /// The explicit ones.
    pub(super) operands: Vec<Given>,
    /// The physical registers that it is said to write, beyond those of its opcode.
    pub(super) clobbers: Vec<PhysReg>,
    /// A bit for each implicit result of the opcode that is marked as dead.
    pub(super) dead: u32,
}

#[derive(Default)]
pub(super) struct Built {
    pub(super) insts: Vec<NewInst>,
    /// The classes that the actions give.
    pub(super) classes: BTreeMap<Virtual, Class>,
}

pub(super) fn render(matched: &mut Match<'_, '_>, actions: &[Action]) -> Step<Built> {
    let (mut built, mut temps) = (Built::default(), 0..);
    for action in actions {
        let from = |at: Place| Render::CopyRemaining { at };
        let (opcode, renders, dead) = match *action {
            Action::MakeTemp { class: Some(class), .. } => {
                built.classes.insert(Virtual::Temporary(need(temps.next())?), class);
                continue;
            }
            Action::Constrain { at, class } => {
                built
                    .classes
                    .extend(matched.operand(at)?.reg().map(|reg| (Virtual::Matched(reg), class)));
                continue;
            }
            Action::Build { opcode, ref operands, dead, .. } => (opcode, operands.clone(), dead),
            Action::Mutate { opcode, dead } => (opcode, vec![from(Slot::ROOT.operand(0))], dead),
            Action::ReplaceReg { old, ref new } => {
                (Opcode::COPY, vec![Render::Copy { at: old }, new.clone()], 0)
            }
            _ => return unsupported(format!("the prover has no meaning for {}", action.name())),
        };
        let mut inst = NewInst { opcode, operands: Vec::new(), clobbers: Vec::new(), dead };
        for render in renders {
            match render {
                Render::PhysReg { reg, flags } if flags.contains(RegFlags::IMPLICIT) => {
                    inst.clobbers.extend(flags.contains(RegFlags::DEF).then_some(reg));
                }
                Render::CopyRemaining { at } => {
                    for operand in matched.operands_from(at) {
                        inst.operands.push(copied(operand)?);
                    }
                }
                _ => inst.operands.push(one(matched, &render)?),
            }
        }
        built.insts.push(inst);
    }
    Ok(built)
}

fn copied(operand: Operand) -> Step<Given> {
    Ok(match operand {
        Operand::Reg(reg) => Given::Virtual(Virtual::Matched(reg), SubReg::NONE),
        Operand::Literal(Literal::Name(name)) => Given::Name(name, TargetFlags::NONE),
        Operand::Literal(
            Literal::Immediate(number) | Literal::Predicate(number) | Literal::Integer(number),
        ) if number.bits() <= 64 => Given::Number(number.resize(64, true)),
        Operand::Literal(Literal::Float(bits)) if bits.bits() <= 64 => {
            Given::Number(bits.resize(64, false))
        }
        Operand::Literal(_) => {
            return unsupported("it passes on a mask, or a constant of more than 64 bits");
        }
    })
}

/// Where a render has no value the selector stops with an error, so a proof may assume that it has one.
fn one(matched: &mut Match<'_, '_>, render: &Render) -> Step<Given> {
    let number = |value: i64| Given::Number(Term::int(64, value));
    Ok(match *render {
        Render::Copy { at } => copied(matched.operand(at)?)?,
        Render::CopySubReg { at, sub } => Given::Virtual(Virtual::Matched(matched.reg(at)?), sub),
        Render::CopyOrZero { at, zero } => match (matched.operand(at)?, matched.word(at)?) {
            (Operand::Reg(reg), word) => Given::OrZero(reg, word.exists & word.value.is(0), zero),
            (operand, _) => copied(operand)?,
        },
        Render::ConstantAsImm { at } => {
            let word = matched.word(at)?;
            matched.assume(word.exists).map(|()| Given::Number(word.value))?
        }
        Render::CopyWithFlags { at, flags } => match copied(matched.operand(at)?)? {
            Given::Name(symbol, _) => Given::Name(symbol, flags),
            _ => need(None)?,
        },
        Render::Imm { value } => number(value),
        Render::Int { ty, value } => {
            Given::Number(Term::int(matched.ty(ty)?.element_bits().min(64), value).resize(64, true))
        }
        Render::Predicate { predicate } => number(predicate as i64),
        Render::PhysReg { reg, .. } => Given::Physical(reg),
        Render::Temp { temp, flags, .. } if flags.contains(RegFlags::UNDEF) => {
            Given::Undefined(Virtual::Temporary(temp.0))
        }
        Render::Temp { temp, sub, .. } => Given::Virtual(Virtual::Temporary(temp.0), sub),
        Render::SubRegIndex { sub } => Given::Index(sub),
        Render::Expr { value, ref args } => Given::Number(matched.evaluate(value, args)?),
        Render::Value { form: Form::Imm | Form::Predicate, ref value } => {
            Given::Number(matched.word_of(value, None)?)
        }
        _ => return unsupported(format!("the prover has no meaning for {}", render.name())),
    })
}
