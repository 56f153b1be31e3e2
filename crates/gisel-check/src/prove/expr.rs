//! A table's expressions on 64-bit integers, as terms.

use super::execution::Literal;
use super::facts::Property;
use super::matched::{Match, Question};
use super::program::Operand;
use super::solver::{Step, Stop};
use super::term::Term;
use gisel_bytecode::{Arg, Binary, ExprId, Node, Place, Unary};

/// A number of 64 bits, which may be missing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub(super) exists: Term,
    pub(super) value: Term,
}

impl Word {
    fn of(value: Term) -> Word {
        Word { exists: Term::truth(true), value }
    }

    fn constant(value: Option<i64>) -> Word {
        Word { exists: Term::truth(value.is_some()), value: Term::int(64, value.unwrap_or(0)) }
    }
}

fn unary(op: Unary, a: Term) -> Term {
    match op {
        Unary::Not => !a,
        Unary::LeadingZeros => a.leading_zeros(),
        Unary::TrailingZeros => a.trailing_zeros(),
        Unary::CountOnes => a.count_ones(),
        Unary::ReverseBits => a.reverse(1),
        Unary::SwapBytes => a.reverse(8),
    }
}

pub(super) fn binary(op: Binary, a: Term, b: Term) -> Word {
    use Binary::*;
    let extend = |signed| a.extend_low(b.min(b.like(64), false), signed);
    let exists = match op {
        SDiv | SRem => !b.is(0) & !(a.is(i64::MIN) & b.is(-1)),
        UDiv | URem => !b.is(0),
        Shl | LShr | AShr => b.below(64),
        SignExtend | IsInt | IsUInt => !b.is_negative(),
        ZeroExtend => !b.is_negative() & (b.below(65) | !a.is_negative()),
        _ => Term::truth(true),
    };
    let value = match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        SDiv => a.sdiv(b),
        UDiv => a.udiv(b),
        SRem => a.srem(b),
        URem => a.urem(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a.shl(b),
        LShr => a.lshr(b),
        AShr => a.ashr(b),
        Eq => a.equals(b).as_int(64),
        Ne => (!a.equals(b)).as_int(64),
        SLt | ULt => a.less(b, op == SLt).as_int(64),
        SLe | ULe => a.at_most(b, op == SLe).as_int(64),
        SignExtend | ZeroExtend => extend(op == SignExtend),
        IsInt | IsUInt => extend(op == IsInt).equals(a).as_int(64),
    };
    Word { exists, value }
}

impl Match<'_, '_> {
    /// The value of an expression. The rule fires only if it has one.
    pub(super) fn evaluate(&mut self, expr: ExprId, args: &[Arg]) -> Step<Term> {
        let mut words: Vec<Word> = Vec::new();
        for &node in &self.table.exprs()[usize::from(expr.0)].nodes {
            let get = |node: u8| words[usize::from(node)];
            let word = match node {
                Node::Const(value) => Ok(Word::constant(Some(value))),
                Node::Arg(arg) => match args.get(usize::from(arg)) {
                    Some(&Arg::Operand { at }) => self.word(at),
                    Some(&Arg::Int { value }) => Ok(Word::constant(Some(value))),
                    _ => Err(Stop::NoMatch),
                },
                Node::Width(arg) => {
                    let bits = args.get(usize::from(arg)).and_then(|&arg| self.width(arg));
                    Ok(Word::constant(bits.map(i64::from)))
                }
                Node::Feature(feature) => {
                    Ok(Word::of(self.ask(Question::Feature(feature)).as_int(64)))
                }
                Node::Undefined => Err(Stop::NoMatch),
                Node::Unary(op, a) => Ok(Word { value: unary(op, get(a).value), ..get(a) }),
                Node::Binary(op, a, b) => {
                    let Word { exists, value } = binary(op, get(a).value, get(b).value);
                    Ok(Word { exists: exists & get(a).exists & get(b).exists, value })
                }
                Node::Select(test, yes, no) => {
                    let (holds, yes, no) = (!get(test).value.is(0), get(yes), get(no));
                    let exists = get(test).exists & holds.ite(yes.exists, no.exists);
                    Ok(Word { exists, value: holds.ite(yes.value, no.value) })
                }
            };
            words.push(word.unwrap_or_else(|_| Word::constant(None)));
        }
        let result = words.pop().ok_or(Stop::NoMatch)?;
        self.assume(result.exists).map(|()| result.value)
    }

    /// The number that an operand stands for in an expression.
    pub(super) fn word(&mut self, at: Place) -> Step<Word> {
        Ok(match self.operand(at)? {
            Operand::Reg(reg) => {
                let answer = self.fact(reg, Property::Word);
                Word { exists: answer[0], value: answer[1].resize(64, true) }
            }
            Operand::Literal(
                Literal::Immediate(value) | Literal::Predicate(value) | Literal::Integer(value),
            ) => Word { exists: value.fits(64, true), value: value.resize(64, true) },
            Operand::Literal(Literal::Float(bits)) if bits.bits() <= 64 => {
                Word::of(bits.resize(64, false))
            }
            Operand::Literal(_) => Word::constant(None),
        })
    }

    pub(super) fn width(&self, arg: Arg) -> Option<u32> {
        match arg {
            Arg::Operand { at } => self.width_of(&self.operand(at).ok()?),
            Arg::Int { .. } => Some(64),
            Arg::Type { ty } => Some(self.ty(ty).ok()?.element_bits()),
            Arg::Inst { .. } | Arg::List { .. } => None,
        }
    }

    pub(super) fn width_of(&self, operand: &Operand) -> Option<u32> {
        match *operand {
            Operand::Reg(reg) => Some(self.program.ty(reg).element_bits()),
            Operand::Literal(
                Literal::Immediate(it) | Literal::Integer(it) | Literal::Float(it),
            ) => Some(it.bits()),
            Operand::Literal(_) => None,
        }
    }
}
