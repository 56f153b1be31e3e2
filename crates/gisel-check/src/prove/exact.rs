//! The integers of formulas, which never wrap. Each is a bit vector that is wide enough for it.

use super::term::Term;
use crate::eval::Number;
use gisel_bytecode::formula::Arithmetic;

/// An integer, which may be missing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exact {
    pub(super) exists: Term,
    bits: Term,
    is_signed: bool,
}

impl Exact {
    pub(super) fn new(bits: Term, is_signed: bool) -> Exact {
        match bits.constant() {
            Some(value) if is_signed => Exact::constant(value.signed(bits.bits())),
            Some(value) => Exact::constant(value),
            None => Exact { exists: Term::truth(true), bits, is_signed },
        }
    }

    pub(super) fn constant(value: impl Into<Number>) -> Exact {
        let value = value.into();
        let (is_signed, bits) = (value.is_negative(), value.abs().length());
        Exact {
            exists: Term::truth(true),
            bits: Term::int(bits.max(1) + u32::from(is_signed), value),
            is_signed,
        }
    }

    pub(super) fn of_truth(holds: Term) -> Exact {
        Exact::new(holds.as_int(1), false)
    }

    pub(super) fn missing() -> Exact {
        Exact::constant(0).only_if(Term::truth(false))
    }

    pub(super) fn only_if(self, exists: Term) -> Exact {
        Exact { exists: self.exists & exists, ..self }
    }

    /// Its low `bits` bits.
    pub(super) fn truncated(self, bits: u32) -> Term {
        self.bits.resize(bits, self.is_signed)
    }

    /// Whether it exists, and is not 0.
    pub(super) fn holds(self) -> Term {
        self.exists & !self.bits.is(0)
    }

    /// Whether it would fit `bits` signed bits.
    pub(super) fn fits(self, bits: u32) -> Term {
        self.truncated(self.signed_width()).fits(bits, true)
    }

    pub(super) fn is_negative(self) -> Term {
        Term::truth(self.is_signed) & self.bits.is_negative()
    }

    /// Whether it is from 0 to below `bound`.
    pub(super) fn is_below(self, bound: u32) -> Term {
        !self.is_negative() & self.bits.below(bound)
    }

    pub(super) fn equals(self, other: Exact) -> Term {
        let (a, b, _) = self.aligned(other, 0);
        a.equals(b)
    }

    pub(super) fn select(test: Term, yes: Exact, no: Exact) -> Exact {
        let (a, b, is_signed) = yes.aligned(no, 0);
        Exact::new(test.ite(a, b), is_signed).only_if(test.ite(yes.exists, no.exists))
    }

    fn signed_width(self) -> u32 {
        self.bits.bits() + u32::from(!self.is_signed)
    }

    /// Both at one width, with `spare` more bits than they need, and whether they are signed.
    fn aligned(self, other: Exact, spare: u32) -> (Term, Term, bool) {
        let is_signed = self.is_signed || other.is_signed;
        let width = |it: Exact| if is_signed { it.signed_width() } else { it.bits.bits() };
        let bits = width(self).max(width(other)) + spare;
        (self.truncated(bits), other.truncated(bits), is_signed)
    }

    /// As a count of bits that is not negative, in a term of `bits` bits, and no more than `most`.
    fn count(self, most: u32, bits: u32) -> Term {
        self.bits.below(most).ite(self.bits.resize(bits, false), Term::int(bits, most))
    }

    /// The result of `function`. `limit` is the formula's, and one of one input ignores `other`.
    pub(super) fn apply(self, function: Arithmetic, other: Exact, limit: u32) -> Exact {
        use Arithmetic::*;
        let allows = match function {
            Div | Rem => !other.bits.is(0),
            BitLength | CountOnes => !self.is_negative(),
            CarrylessMul => !self.is_negative() & !other.is_negative(),
            TrailingZeros => !self.bits.is(0),
            Shr => !other.is_negative(),
            SignExtend => !other.is_negative() & !other.bits.is(0),
            SwapBytes => other.is_below(limit + 1) & other.truncated(3).is(0),
            _ if function.takes_count() => other.is_below(limit + 1),
            _ => Term::truth(true),
        };
        let exists = self.exists & other.exists & allows;
        if exists.is_false() {
            Exact::missing()
        } else {
            self.compute(function, other, limit).only_if(exists)
        }
    }

    fn compute(self, function: Arithmetic, other: Exact, limit: u32) -> Exact {
        use Arithmetic::*;
        let ((a, b, is_signed), own) = (self.aligned(other, 0), self.bits.bits());
        // The greatest count that the second input may be.
        let fixed = other.bits.constant().and_then(|it| it.to::<u32>());
        let most = fixed.unwrap_or_else(|| {
            limit.min(Number::ones(other.bits.bits().min(31)).to().unwrap_or(limit))
        });
        let small = |count: Term| Exact::new(count.extract(0, own.ilog2() + 1), false);
        match function {
            Add => {
                let (a, b, _) = self.aligned(other, 1);
                Exact::new(a + b, is_signed)
            }
            Sub => {
                let (a, b, _) = self.aligned(other, 1);
                Exact::new(a - b, true)
            }
            Mul => {
                let bits = own + other.bits.bits();
                Exact::new(self.truncated(bits) * other.truncated(bits), is_signed)
            }
            // The one quotient that does not fit is that of the least number by -1.
            Div if is_signed => {
                let (quotient, greatest) =
                    (a.sdiv(b).resize(a.bits() + 1, true), Number::power(a.bits() - 1));
                Exact::new(
                    (b.is(-1) & a.is(greatest.clone())).ite(quotient.like(greatest), quotient),
                    true,
                )
            }
            Div => Exact::new(a.udiv(b), false),
            Rem => Exact::new(if is_signed { a.srem(b) } else { a.urem(b) }, is_signed),
            And => {
                let unsigned = [self, other].into_iter().filter(|it| !it.is_signed);
                match unsigned.map(|it| it.bits.bits()).min() {
                    Some(bits) => Exact::new(self.truncated(bits) & other.truncated(bits), false),
                    None => Exact::new(a & b, true),
                }
            }
            Or => Exact::new(a | b, is_signed),
            Xor => Exact::new(a ^ b, is_signed),
            Eq => Exact::of_truth(a.equals(b)),
            Ne => Exact::of_truth(!a.equals(b)),
            Lt => Exact::of_truth(a.less(b, is_signed)),
            Le => Exact::of_truth(a.at_most(b, is_signed)),
            Shl => Exact::new(
                self.truncated(own + most).shl(other.count(most, own + most)),
                self.is_signed,
            ),
            Shr if self.is_signed => Exact::new(self.bits.ashr(other.count(own, own)), true),
            Shr => Exact::new(self.bits.lshr(other.count(own, own)), false),
            SignExtend => {
                let bits = self.signed_width().min(fixed.unwrap_or(u32::MAX));
                Exact::new(self.truncated(bits).extend_low(other.count(bits, bits), true), true)
            }
            ZeroExtend | ReverseBits | SwapBytes if most == 0 => Exact::constant(0),
            ZeroExtend => {
                Exact::new(self.truncated(most).extend_low(other.count(most, most), false), false)
            }
            ReverseBits | SwapBytes => {
                let unit = if function == SwapBytes { 8 } else { 1 };
                let bits = most.next_multiple_of(unit);
                let spare = Term::int(bits, bits) - other.count(most, bits);
                Exact::new(self.truncated(bits).reverse(unit).lshr(spare), false)
            }
            BitLength => small(self.bits.like(own) - self.bits.leading_zeros()),
            TrailingZeros => small(self.bits.trailing_zeros()),
            CountOnes => small(self.bits.count_ones()),
            CarrylessMul => Exact::new(super::integer::carryless_product(a, b), false),
        }
    }
}
