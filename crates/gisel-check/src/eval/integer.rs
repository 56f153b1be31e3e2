//! Integer and pointer arithmetic on one lane.

use super::machine::Operation;
use super::outcome::{Step, undefined, unsupported};
use super::{Number, Settings};
use gisel_ir::{Flags, Opcode as O, Predicate};

/// The first result and the second; `None` for poison.
pub(super) type Results = Option<(Number, Number)>;

pub(crate) fn divides(opcode: O) -> bool {
    matches!(opcode, O::G_UDIV | O::G_UREM | O::G_UDIVREM | O::G_UDIVFIX | O::G_UDIVFIXSAT)
        || divides_signed(opcode)
}

pub(super) fn divides_signed(opcode: O) -> bool {
    matches!(opcode, O::G_SDIV | O::G_SREM | O::G_SDIVREM | O::G_SDIVFIX | O::G_SDIVFIXSAT)
}

/// Whether the opcode reads its inputs as signed numbers.
pub(crate) fn is_signed(opcode: O) -> bool {
    divides_signed(opcode)
        || matches!(
            opcode,
            O::G_SMULH
                | O::G_SMIN
                | O::G_SMAX
                | O::G_SADDSAT
                | O::G_SSUBSAT
                | O::G_SSHLSAT
                | O::G_ABDS
                | O::G_ABS
                | O::G_ASHR
                | O::G_SAVGFLOOR
                | O::G_SAVGCEIL
                | O::G_SADDO
                | O::G_SSUBO
                | O::G_SMULO
                | O::G_SADDE
                | O::G_SSUBE
                | O::G_SCMP
                | O::G_SEXT
                | O::G_SBFX
                | O::G_SMULFIX
                | O::G_SMULFIXSAT
                | O::G_TRUNC_SSAT_S
                | O::G_TRUNC_SSAT_U
                | O::G_ASSERT_SEXT
        )
}

/// `inputs` are unsigned. The caller cuts the results to their widths. The outer `None` says that
/// this is no integer opcode.
pub(super) fn compute(
    op: &Operation,
    inputs: &[Number; 3],
    settings: &Settings,
) -> Step<Option<Results>> {
    let [x, y, z] = inputs;
    let (bits, signed) = (op.widths[0], is_signed(op.opcode));
    let read = |number: &Number| if signed { number.signed(bits) } else { number.clone() };
    let (a, b) = (&read(x), &read(y));
    let has = |flag| op.flags.contains(flag);
    let unless = |poison: bool, result: Number| (!poison).then_some(result);
    let with_overflow = |exact: Number| {
        let overflow = settings.boolean(!exact.fits(bits, signed), op.results[1]);
        Ok(Some(Some((exact, overflow))))
    };
    let wrapping = |result_bits, exact: &dyn Fn(&Number, &Number) -> Number| {
        let result = exact(x, y);
        let wraps = has(Flags::NO_UNSIGNED_WRAP) && !result.fits(result_bits, false)
            || has(Flags::NO_SIGNED_WRAP)
                && !exact(&x.signed(bits), &y.signed(bits)).fits(result_bits, true);
        unless(wraps, result)
    };
    let amount = || y.to::<u32>().filter(|&by| by < bits);
    let count = |of: &dyn Fn() -> usize, zero_is_poison: bool| {
        unless(zero_is_poison && x.is_zero(), Number::from(of()))
    };
    if divides(op.opcode) && y.is_zero() {
        return undefined("division by zero");
    }
    let result = match op.opcode {
        O::G_ADD => wrapping(bits, &|a, b| a + b),
        O::G_SUB => wrapping(bits, &|a, b| a - b),
        O::G_MUL => wrapping(bits, &|a, b| a * b),
        O::G_AND | O::G_PTRMASK => Some(x & y),
        O::G_OR => unless(has(Flags::DISJOINT) && !(x & y).is_zero(), x | y),
        O::G_XOR => Some(x ^ y),
        O::G_UMULH | O::G_SMULH => Some((a * b).shr(bits)),
        O::G_CLMUL => Some(carryless_product(x, y)),
        O::G_CLMULH => Some(carryless_product(x, y).shr(bits)),
        O::G_CLMULR => Some(carryless_product(x, y).shr(bits - 1)),
        O::G_UMIN | O::G_SMIN => Some(a.min(b).clone()),
        O::G_UMAX | O::G_SMAX => Some(a.max(b).clone()),
        O::G_UADDSAT | O::G_SADDSAT => Some((a + b).saturate(bits, signed)),
        O::G_USUBSAT | O::G_SSUBSAT => Some((a - b).saturate(bits, signed)),
        O::G_ABDU | O::G_ABDS => Some((a - b).abs()),
        O::G_ABS => Some(a.abs()),
        O::G_UAVGFLOOR | O::G_SAVGFLOOR => Some((a + b).shr(1)),
        O::G_UAVGCEIL | O::G_SAVGCEIL => Some((a + b + &Number::ONE).shr(1)),

        O::G_UDIV | O::G_SDIV | O::G_UREM | O::G_SREM | O::G_UDIVREM | O::G_SDIVREM => {
            let (quotient, remainder) = (a / b, a % b);
            if !quotient.fits(bits, signed) {
                return undefined("the quotient of a signed division overflows");
            }
            match op.opcode {
                O::G_UREM | O::G_SREM => Some(remainder),
                O::G_UDIV | O::G_SDIV => {
                    unless(has(Flags::EXACT) && !remainder.is_zero(), quotient)
                }
                _ => return Ok(Some(Some((quotient, remainder)))),
            }
        }
        O::G_UADDO | O::G_SADDO => return with_overflow(a + b),
        O::G_USUBO | O::G_SSUBO => return with_overflow(a - b),
        O::G_UMULO | O::G_SMULO => return with_overflow(a * b),
        O::G_UADDE | O::G_SADDE => return with_overflow(a + b + &z.wrap(1)),
        O::G_USUBE | O::G_SSUBE => return with_overflow(a - b - &z.wrap(1)),

        O::G_SHL => amount().and_then(|by| wrapping(bits, &|a, _| a.shl(by))),
        O::G_LSHR | O::G_ASHR => {
            amount().and_then(|by| unless(has(Flags::EXACT) && !x.wrap(by).is_zero(), a.shr(by)))
        }
        O::G_USHLSAT | O::G_SSHLSAT => amount().map(|by| a.shl(by).saturate(bits, signed)),
        O::G_ROTL | O::G_ROTR => Some(funnel(x, x, y, bits, op.opcode == O::G_ROTL)),
        O::G_FSHL | O::G_FSHR => Some(funnel(x, y, z, bits, op.opcode == O::G_FSHL)),
        O::G_UBFX | O::G_SBFX => {
            let field = amount().zip(z.to::<u32>()).filter(|&(at, size)| size <= bits - at);
            field.filter(|field| field.1 > 0).map(|(at, size)| match signed {
                true => x.shr(at).signed(size),
                false => x.shr(at).wrap(size),
            })
        }
        O::G_BSWAP if bits % 16 != 0 && bits != 8 => {
            return unsupported("G_BSWAP needs an even number of bytes");
        }
        O::G_BSWAP => Some(reverse(x, bits, 8)),
        O::G_BITREVERSE => Some(reverse(x, bits, 1)),
        O::G_CTLS => count(
            &|| (0..bits - 1).rev().take_while(|&at| x.bit(at) == x.bit(bits - 1)).count(),
            false,
        ),
        O::G_CTPOP => count(&|| (0..bits).filter(|&at| x.bit(at)).count(), false),
        O::G_CTLZ | O::G_CTLZ_ZERO_UNDEF => {
            count(&|| (bits - x.length()) as usize, op.opcode != O::G_CTLZ)
        }
        O::G_CTTZ | O::G_CTTZ_ZERO_UNDEF => {
            count(&|| (0..bits).take_while(|&at| !x.bit(at)).count(), op.opcode != O::G_CTTZ)
        }

        O::G_SEXT | O::G_PTRTOINT | O::G_INTTOPTR | O::G_ADDRSPACE_CAST => Some(a.clone()),
        O::G_ZEXT => unless(has(Flags::NON_NEG) && x.bit(bits - 1), x.clone()),
        O::G_TRUNC => wrapping(op.results[0].element_bits(), &|a, _| a.clone()),
        O::G_TRUNC_SSAT_S | O::G_TRUNC_SSAT_U | O::G_TRUNC_USAT_U => {
            let to_signed = op.opcode == O::G_TRUNC_SSAT_S;
            Some(a.clone().saturate(op.results[0].element_bits(), to_signed))
        }
        O::G_SEXT_INREG => Some(x.signed(op.imm as u32)),
        O::G_ASSERT_SEXT | O::G_ASSERT_ZEXT => unless(!a.fits(op.imm as u32, signed), x.clone()),
        O::G_ASSERT_ALIGN => unless(!(x % &Number::from(op.imm.max(1))).is_zero(), x.clone()),

        O::G_ICMP => {
            let differ = has(Flags::SAME_SIGN) && x.bit(bits - 1) != y.bit(bits - 1);
            unless(differ, settings.boolean(compare(op.predicate, x, y, bits), op.results[0]))
        }
        O::G_UCMP | O::G_SCMP if op.results[0].element_bits() < 2 => {
            return unsupported("a three-way comparison needs a result of two bits or more");
        }
        O::G_UCMP | O::G_SCMP => Some(Number::from(a.cmp(b) as i32)),
        O::G_PTR_ADD => {
            // Objects are not known here, so `inbounds` promises only what `nusw` does.
            let sum = x + &y.signed(op.widths[1]);
            let stays = op.flags.intersects(Flags::NO_UNSIGNED_SIGNED_WRAP | Flags::IN_BOUNDS);
            let wraps = stays && !sum.fits(bits, false)
                || has(Flags::NO_UNSIGNED_WRAP) && !(x + y).fits(bits, false);
            unless(wraps, sum)
        }

        O::G_UMULFIX | O::G_SMULFIX | O::G_UMULFIXSAT | O::G_SMULFIXSAT => {
            let saturates = matches!(op.opcode, O::G_UMULFIXSAT | O::G_SMULFIXSAT);
            fixed_point((a * b).shr(scale(op)?), bits, signed, saturates)
        }
        O::G_UDIVFIX | O::G_SDIVFIX | O::G_UDIVFIXSAT | O::G_SDIVFIXSAT => {
            let scaled = a.shl(scale(op)?);
            let too_high = !(&scaled % b).is_zero() && a.is_negative() != b.is_negative();
            let saturates = matches!(op.opcode, O::G_UDIVFIXSAT | O::G_SDIVFIXSAT);
            fixed_point(scaled / b - &Number::from(too_high), bits, signed, saturates)
        }
        _ => return Ok(None),
    };
    Ok(Some(result.map(|result| (result, Number::ZERO))))
}

fn compare(predicate: Predicate, x: &Number, y: &Number, bits: u32) -> bool {
    use Predicate::*;
    let order = match predicate {
        Sgt | Sge | Slt | Sle => x.signed(bits).cmp(&y.signed(bits)),
        _ => x.cmp(y),
    };
    match predicate {
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ne => order.is_ne(),
        _ => order.is_eq(),
    }
}

fn funnel(high: &Number, low: &Number, amount: &Number, bits: u32, left: bool) -> Number {
    let by = (amount % &Number::from(bits)).low() as u32;
    (high.shl(bits) | low).shr(if left { bits - by } else { by })
}

/// Reverses the order of the groups of `unit` bits.
fn reverse(number: &Number, bits: u32, unit: u32) -> Number {
    if bits <= unit {
        return number.clone();
    }
    let low = bits / unit / 2 * unit;
    reverse(&number.wrap(low), low, unit).shl(bits - low)
        | &reverse(&number.shr(low), bits - low, unit)
}

fn scale(op: &Operation) -> Step<u32> {
    match u32::try_from(op.imm) {
        Ok(scale) if scale <= op.widths[0] => Ok(scale),
        _ => unsupported("a fixed-point scale must lie between 0 and the width"),
    }
}

/// Were an overflow undefined behaviour, a product of poison would be better defined than one of
/// numbers, and to give a poison input a value would be wrong.
fn fixed_point(exact: Number, bits: u32, signed: bool, saturates: bool) -> Option<Number> {
    (saturates || exact.fits(bits, signed)).then(|| exact.saturate(bits, signed))
}

/// Long multiplication, with exclusive or in the place of addition.
fn carryless_product(x: &Number, y: &Number) -> Number {
    (0..y.length()).filter(|&at| y.bit(at)).fold(Number::ZERO, |sum, at| sum ^ &x.shl(at))
}
