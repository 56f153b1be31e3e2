//! Integer and pointer arithmetic on one lane.

use super::execution::{Execution, Lane, Operation, no_meaning};
use super::solver::{Step, unsupported};
use super::term::Term;
use crate::eval::{Number, divides, is_signed};
use gisel_ir::{Flags, Opcode as O, Predicate};

/// Whether `x` and `y` are in the relation that the number of a `predicate` gives.
pub(super) fn compare(predicate: Term, x: Term, y: Term) -> Term {
    let holds = |predicate: Predicate| match (predicate, predicate.is_signed()) {
        (Predicate::Eq, _) => x.equals(y),
        (Predicate::Ne, _) => !x.equals(y),
        (Predicate::Ult | Predicate::Slt, signed) => x.less(y, signed),
        (Predicate::Ule | Predicate::Sle, signed) => x.at_most(y, signed),
        (Predicate::Ugt | Predicate::Sgt, signed) => y.less(x, signed),
        (_, signed) => y.at_most(x, signed),
    };
    let all = Predicate::ALL.iter().filter(|it| it.is_int());
    Term::any(all.map(|&it| predicate.is(it as u8) & holds(it)))
}

/// The signed number `exact`, brought into the range of `bits` bits.
fn saturate(exact: Term, bits: u32, signed: bool) -> Term {
    let greatest = exact.like(Number::ones(bits - u32::from(signed)));
    let least = if signed { !greatest } else { exact.like(0) };
    exact.min(greatest, true).max(least, true).extract(0, bits)
}

fn funnel(high: Term, low: Term, amount: Term, left: bool) -> Term {
    let bits = high.bits();
    let wide = amount.resize(amount.bits().max(bits.ilog2() + 1), false);
    let by = wide.urem(wide.like(bits)).resize(bits, false);
    let rest = by.like(bits) - by;
    if left { high.shl(by) | low.lshr(rest) } else { high.shl(rest) | low.lshr(by) }
}

/// Long multiplication to twice the width, with exclusive or in the place of addition.
pub(super) fn carryless_product(x: Term, y: Term) -> Term {
    let wide = x.resize(2 * x.bits(), false);
    let row = |at| y.bit(at).ite(wide.shl(wide.like(at)), wide.like(0));
    (0..y.bits()).fold(wide.like(0), |sum, at| sum ^ row(at))
}

impl Execution {
    /// The results, without the poison that comes from `inputs`.
    pub(super) fn integer(&mut self, op: &Operation<'_>, inputs: &[Lane]) -> Step<Vec<Lane>> {
        let [x, y, z] = [0, 1, 2].map(|at| inputs.get(at).unwrap_or(&inputs[0]).bits);
        let (bits, to, signed) = (x.bits(), op.results[0].element_bits(), is_signed(op.opcode));
        let (has, immediate) = (op.has, op.literals.first().copied().unwrap_or(x));
        let unless = |poison: Term, bits: Term| Lane { bits, poison };
        // At these widths a sum or a product is exact, and has the right sign.
        let summand = |term: Term| term.resize(bits + 2, signed);
        let factor = |term: Term| term.resize(2 * bits, signed);
        let wrapping = |more: u32, operate: fn(Term, Term) -> Term| {
            let wraps = |signed| {
                !operate(x.resize(bits + more, signed), y.resize(bits + more, signed))
                    .fits(to, signed)
            };
            let poison = has(Flags::NO_UNSIGNED_WRAP) & wraps(false)
                | has(Flags::NO_SIGNED_WRAP) & wraps(true);
            unless(poison, operate(x, y).extract(0, to))
        };
        let (amount, too_far) = (y.resize(bits, false), !y.below(bits));
        let shift_right = |term: Term| if signed { term.ashr(amount) } else { term.lshr(amount) };
        let count = |count: Term, zero_is_poison: bool| {
            unless(Term::truth(zero_is_poison) & x.is(0), count.resize(to, false))
        };
        if divides(op.opcode) {
            self.undefined.push(inputs[1].poison | y.is(0));
        }
        let result = match op.opcode {
            O::G_ADD => wrapping(1, |a, b| a + b),
            O::G_SUB => wrapping(1, |a, b| a - b),
            O::G_MUL => wrapping(bits, |a, b| a * b),
            O::G_TRUNC => wrapping(0, |a, _| a),
            O::G_AND | O::G_PTRMASK => Lane::of(x & y.resize(bits, false)),
            O::G_OR => unless(has(Flags::DISJOINT) & !(x & y).is(0), x | y),
            O::G_XOR => Lane::of(x ^ y),
            O::G_UMULH | O::G_SMULH => Lane::of((factor(x) * factor(y)).extract(bits, bits)),
            O::G_CLMUL => Lane::of(carryless_product(x, y).extract(0, bits)),
            O::G_CLMULH => Lane::of(carryless_product(x, y).extract(bits, bits)),
            O::G_CLMULR => Lane::of(carryless_product(x, y).extract(bits - 1, bits)),
            O::G_UMIN | O::G_SMIN => Lane::of(x.min(y, signed)),
            O::G_UMAX | O::G_SMAX => Lane::of(x.max(y, signed)),
            O::G_UADDSAT | O::G_SADDSAT => {
                Lane::of(saturate(summand(x) + summand(y), bits, signed))
            }
            O::G_USUBSAT | O::G_SSUBSAT => {
                Lane::of(saturate(summand(x) - summand(y), bits, signed))
            }
            O::G_ABDU | O::G_ABDS => Lane::of(x.less(y, signed).ite(y - x, x - y)),
            O::G_ABS => Lane::of(x.abs()),
            O::G_UAVGFLOOR | O::G_SAVGFLOOR => Lane::of((summand(x) + summand(y)).extract(1, bits)),
            O::G_UAVGCEIL | O::G_SAVGCEIL => {
                Lane::of((summand(x) + summand(y) + Term::int(bits + 2, 1)).extract(1, bits))
            }

            O::G_UDIV | O::G_SDIV | O::G_UREM | O::G_SREM | O::G_UDIVREM | O::G_SDIVREM => {
                // A dividend that is poison may be the one that overflows.
                let is_least = inputs[0].poison | x.is(Number::power(bits - 1));
                self.undefined.push(Term::truth(signed) & is_least & y.is(-1));
                let [quotient, remainder] =
                    if signed { [x.sdiv(y), x.srem(y)] } else { [x.udiv(y), x.urem(y)] };
                match op.opcode {
                    O::G_UREM | O::G_SREM => Lane::of(remainder),
                    O::G_UDIV | O::G_SDIV => unless(has(Flags::EXACT) & !remainder.is(0), quotient),
                    _ => return Ok(vec![Lane::of(quotient), Lane::of(remainder)]),
                }
            }
            O::G_UADDO | O::G_SADDO => {
                return Ok(self.overflow(op, x + y, summand(x) + summand(y)));
            }
            O::G_USUBO | O::G_SSUBO => {
                return Ok(self.overflow(op, x - y, summand(x) - summand(y)));
            }
            O::G_UMULO | O::G_SMULO => return Ok(self.overflow(op, x * y, factor(x) * factor(y))),
            O::G_UADDE | O::G_SADDE | O::G_USUBE | O::G_SSUBE => {
                let carry = z.extract(0, 1).resize(bits + 2, false);
                let exact = match op.opcode {
                    O::G_UADDE | O::G_SADDE => summand(x) + summand(y) + carry,
                    _ => summand(x) - summand(y) - carry,
                };
                return Ok(self.overflow(op, exact.extract(0, bits), exact));
            }

            O::G_SHL => {
                let shifted = x.shl(amount);
                let wraps = has(Flags::NO_UNSIGNED_WRAP) & !shifted.lshr(amount).equals(x)
                    | has(Flags::NO_SIGNED_WRAP) & !shifted.ashr(amount).equals(x);
                unless(too_far | wraps, shifted)
            }
            O::G_LSHR | O::G_ASHR => {
                let is_inexact = has(Flags::EXACT) & !shift_right(x).shl(amount).equals(x);
                unless(too_far | is_inexact, shift_right(x))
            }
            O::G_USHLSAT | O::G_SSHLSAT => {
                let (shifted, sign) = (x.shl(amount), x.like(Number::power(bits - 1)));
                let limit = if signed { x.is_negative().ite(sign, !sign) } else { x.like(-1) };
                unless(too_far, shift_right(shifted).equals(x).ite(shifted, limit))
            }
            O::G_ROTL | O::G_ROTR => Lane::of(funnel(x, x, y, op.opcode == O::G_ROTL)),
            O::G_FSHL | O::G_FSHR => Lane::of(funnel(x, y, z, op.opcode == O::G_FSHL)),
            O::G_UBFX | O::G_SBFX => {
                let end = y.resize(y.bits() + 1, false) + z.resize(y.bits() + 1, false);
                let field = x.lshr(amount).extend_low(z.resize(bits, false), signed);
                unless(z.is(0) | !end.below(bits + 1), field)
            }
            O::G_BSWAP => Lane::of(x.reverse(8)),
            O::G_BITREVERSE => Lane::of(x.reverse(1)),
            O::G_CTLS => count(x.is_negative().ite(!x, x).leading_zeros() - x.like(1), false),
            O::G_CTPOP => count(x.count_ones(), false),
            O::G_CTLZ | O::G_CTLZ_ZERO_UNDEF => count(x.leading_zeros(), op.opcode != O::G_CTLZ),
            O::G_CTTZ | O::G_CTTZ_ZERO_UNDEF => count(x.trailing_zeros(), op.opcode != O::G_CTTZ),

            O::G_SEXT | O::G_PTRTOINT | O::G_INTTOPTR => Lane::of(x.resize(to, signed)),
            O::G_ZEXT => unless(has(Flags::NON_NEG) & x.is_negative(), x.resize(to, false)),
            O::G_ANYEXT => Lane::of(self.any_extend(x, to)),
            O::G_TRUNC_SSAT_S | O::G_TRUNC_SSAT_U | O::G_TRUNC_USAT_U => {
                Lane::of(saturate(summand(x), to, op.opcode == O::G_TRUNC_SSAT_S))
            }
            O::G_SEXT_INREG => Lane::of(x.extend_low(immediate.resize(bits, false), true)),
            // Rules take a hint for a copy, so they answer only for runs in which it is true.
            O::G_ASSERT_SEXT | O::G_ASSERT_ZEXT | O::G_ASSERT_ALIGN => {
                let holds = match op.opcode {
                    O::G_ASSERT_ALIGN => {
                        let unit =
                            immediate.max(immediate.like(1), true).resize(bits.max(64), false);
                        x.resize(unit.bits(), false).urem(unit).is(0)
                    }
                    _ => x.extend_low(immediate.resize(bits, false), signed).equals(x),
                };
                self.undefined.push(inputs[0].poison | !holds);
                Lane::of(x)
            }

            O::G_ICMP => {
                let differ = has(Flags::SAME_SIGN) & (x.is_negative() ^ y.is_negative());
                unless(differ, self.boolean(compare(immediate, x, y), op.results[0]))
            }
            O::G_UCMP | O::G_SCMP => {
                Lane::of(y.less(x, signed).as_int(to) - x.less(y, signed).as_int(to))
            }
            O::G_PTR_ADD => {
                // Objects are not known here, so `inbounds` promises only what `nusw` does.
                let wide = bits.max(y.bits()) + 2;
                let wraps =
                    |signed| !(x.resize(wide, false) + y.resize(wide, signed)).fits(bits, false);
                let stays = has(Flags::NO_UNSIGNED_SIGNED_WRAP) | has(Flags::IN_BOUNDS);
                let poison = stays & wraps(true) | has(Flags::NO_UNSIGNED_WRAP) & wraps(false);
                unless(poison, x + y.resize(bits, true))
            }

            O::G_UMULFIX | O::G_SMULFIX | O::G_UMULFIXSAT | O::G_SMULFIXSAT => {
                let wide = |term: Term| term.resize(2 * bits + 1, signed);
                let exact = (wide(x) * wide(y)).ashr(immediate.resize(2 * bits + 1, false));
                let saturates = matches!(op.opcode, O::G_UMULFIXSAT | O::G_SMULFIXSAT);
                unless(
                    !Term::truth(saturates) & !exact.fits(bits, signed),
                    saturate(exact, bits, signed),
                )
            }
            O::G_ADDRSPACE_CAST => {
                return unsupported("only the target knows what G_ADDRSPACE_CAST does");
            }
            opcode => return no_meaning(opcode),
        };
        Ok(vec![result])
    }

    /// The result, and whether the `exact` one does not fit.
    fn overflow(&mut self, op: &Operation<'_>, result: Term, exact: Term) -> Vec<Lane> {
        let overflows = !exact.fits(result.bits(), is_signed(op.opcode));
        vec![Lane::of(result), Lane::of(self.boolean(overflows, op.results[1]))]
    }
}
