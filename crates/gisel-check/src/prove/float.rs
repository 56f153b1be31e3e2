//! Floating-point arithmetic on one lane, by the solver's theory of IEEE 754.
//!
//! `reassoc`, `contract`, `arcp` and `afn` allow other results than these. They are left out here.

use super::execution::{Execution, Freedom, Lane, Operation, no_meaning};
use super::solver::{Step, unsupported};
use super::term::{Op, Sort, Term};
use crate::eval::Number;
use gisel_ir::analysis::float_fields;
use gisel_ir::{Family, Flags, Opcode as O, Properties, Standard, Type};

/// The flags that let an instruction give another number than IEEE 754 does.
pub(super) const RELAXING: Flags =
    Flags::REASSOC.with(Flags::CONTRACT).with(Flags::ALLOW_RECIPROCAL).with(Flags::APPROX_FUNC);

/// The format of the lanes of `ty`.
pub(super) fn format(ty: Type) -> Step<Sort> {
    match ty.float_format().and_then(float_fields) {
        Some((fraction, exponent)) => Ok(Sort::Float(exponent, fraction + 1)),
        None => unsupported(format!("{} is no float of IEEE 754", ty.element())),
    }
}

/// The bits of the fraction.
fn fraction(format: Sort) -> u32 {
    if let Sort::Float(_, significand) = format { significand - 1 } else { 0 }
}

fn infinity(format: Sort) -> Number {
    Number::ones(format.bits() - 1) - &Number::ones(fraction(format))
}

fn quiet_nan(format: Sort) -> Term {
    Term::int(format.bits(), infinity(format) | &Number::power(fraction(format) - 1))
}

/// 2 to the power `exponent`, or infinity if that is too large.
fn power_of_two(format: Sort, exponent: u32) -> Term {
    let bias = Number::ones(format.bits() - fraction(format) - 2);
    let encoding = (bias + &exponent.into()).shl(fraction(format)).min(infinity(format));
    Term::int(format.bits(), encoding).decode(format)
}

fn sign_mask(bits: Term) -> Term {
    bits.like(Number::power(bits.bits() - 1))
}

fn negate(float: Term) -> Term {
    Term::float("fp.neg", &[float])
}

fn test(function: &'static str, float: Term) -> Term {
    Term::float_test(function, &[float])
}

/// Changes the sign of an encoding, as `on_bits` and `on_float` both do.
fn change_sign(
    bits: Term,
    on_bits: impl Fn(Term) -> Term,
    on_float: impl Fn(Term) -> Term,
) -> Term {
    match bits.as_op(Op::Encode) {
        Some([float, nan]) => on_float(float).encode(on_bits(nan)),
        None => on_bits(bits),
    }
}

pub(super) fn is_signalling(bits: Term, format: Sort) -> Term {
    bits.decode(format).is_nan() & !bits.bit(fraction(format) - 1)
}

/// Whether the flags forbid this value.
fn is_excluded(op: &Operation<'_>, float: Term) -> Term {
    (op.has)(Flags::NO_NANS) & float.is_nan()
        | (op.has)(Flags::NO_INFS) & test("fp.isInfinite", float)
}

/// `G_IS_FPCLASS`, whose mask has a bit for each of the two NaNs, and then from -inf to +inf.
fn is_in_class(bits: Term, format: Sort, mask: Term) -> Term {
    let float = bits.decode(format);
    let nan = float.is_nan() & is_signalling(bits, format).ite(mask.bit(0), mask.bit(1));
    let magnitudes = ["fp.isZero", "fp.isSubnormal", "fp.isNormal", "fp.isInfinite"];
    let others = (0..).zip(magnitudes).map(|(at, function)| {
        test(function, float) & test("fp.isNegative", float).ite(mask.bit(5 - at), mask.bit(6 + at))
    });
    nan | Term::any(others)
}

/// A predicate has a bit for each outcome: equal, greater, less and unordered.
fn compare(predicate: Term, a: Term, b: Term) -> Term {
    let outcomes = [
        Term::float_test("fp.eq", &[a, b]),
        Term::float_test("fp.lt", &[b, a]),
        Term::float_test("fp.lt", &[a, b]),
        a.is_nan() | b.is_nan(),
    ];
    Term::any((0..).zip(outcomes).map(|(at, outcome)| predicate.bit(at) & outcome))
}

fn round_to_integral(opcode: O, float: Term) -> Term {
    let function = match opcode {
        O::G_FCEIL => "fp.roundToIntegral RTP",
        O::G_FFLOOR => "fp.roundToIntegral RTN",
        O::G_INTRINSIC_ROUND | O::G_LROUND | O::G_LLROUND => "fp.roundToIntegral RNA",
        O::G_INTRINSIC_TRUNC | O::G_FPTOSI | O::G_FPTOUI | O::G_FPTOSI_SAT | O::G_FPTOUI_SAT => {
            "fp.roundToIntegral RTZ"
        }
        _ => "fp.roundToIntegral RNE",
    };
    Term::float(function, &[float])
}

impl Execution {
    /// The result, without the poison that comes from `inputs`.
    pub(super) fn float(&mut self, op: &Operation<'_>, inputs: &[Lane]) -> Step<Lane> {
        let has_effects = |it: &Standard| it.properties.contains(Properties::SIDE_EFFECTS);
        let takes_exponent = matches!(op.opcode, O::G_FPOWI | O::G_FLDEXP);
        if Standard::of(op.opcode).is_some_and(has_effects) || takes_exponent {
            return no_meaning(op.opcode);
        }
        if op.opcode.family() == Family::IntegerToFloat {
            let (integer, signed) = (inputs[0].bits, op.opcode == O::G_SITOFP);
            // With a spare bit, one conversion serves for both, and also for one bit.
            let wide = integer.resize(integer.bits() + 1, signed);
            let result = self.finish(op, wide.convert("to_fp", "RNE", format(op.results[0])?));
            let is_negative = Term::truth(!signed) & integer.is_negative();
            return Ok(result.poisoned_if((op.has)(Flags::NON_NEG) & is_negative));
        }
        let (mut raw, mut floats) = (Vec::new(), Vec::new());
        for (lane, input) in inputs.iter().zip(op.inputs) {
            let bits = self.loosen_zero(op, lane.bits);
            raw.push(bits);
            floats.push(bits.decode(format(input.ty)?));
        }
        let excluded = Term::any(floats.iter().map(|&float| is_excluded(op, float)));
        let (ty, sign) = (op.results[0], sign_mask(raw[0]));
        let magnitude =
            |bits| change_sign(bits, |it| it & !sign, |it| Term::float("fp.abs", &[it]));
        let negation = |bits| change_sign(bits, |it| it ^ sign, negate);
        let result = match op.opcode {
            O::G_FNEG => Lane::of(self.loosen_zero(op, negation(raw[0]))),
            O::G_FABS => Lane::of(self.loosen_zero(op, magnitude(raw[0]))),
            O::G_FCOPYSIGN => {
                let positive = magnitude(raw[0]);
                Lane::of(
                    self.loosen_zero(op, raw[1].is_negative().ite(negation(positive), positive)),
                )
            }
            O::G_FCMP => Lane::of(self.boolean(compare(op.literals[0], floats[0], floats[1]), ty)),
            O::G_IS_FPCLASS => {
                Lane::of(self.boolean(is_in_class(raw[0], floats[0].sort(), op.literals[0]), ty))
            }
            _ if op.opcode.family() == Family::FloatToInteger => self.integer_of(op, floats[0]),
            _ => {
                let float = self.arithmetic(op, &raw, &floats)?;
                self.finish(op, float)
            }
        };
        Ok(result.poisoned_if(excluded))
    }

    fn arithmetic(&mut self, op: &Operation<'_>, raw: &[Term], floats: &[Term]) -> Step<Term> {
        let add = |a, b| Term::float("fp.add RNE", &[a, b]);
        Ok(match (op.opcode, floats) {
            (O::G_FADD, &[a, b]) => add(a, b),
            (O::G_FSUB, &[a, b]) => add(a, negate(b)),
            (O::G_FMUL, _) => Term::float("fp.mul RNE", floats),
            (O::G_FDIV, _) => Term::float("fp.div RNE", floats),
            (O::G_FMA, _) => Term::float("fp.fma RNE", floats),
            (O::G_FMAD, &[a, b, c]) => add(Term::float("fp.mul RNE", &[a, b]), c),
            (O::G_FSQRT, _) => Term::float("fp.sqrt RNE", floats),
            (O::G_FCANONICALIZE, &[a]) => a,
            (O::G_FPEXT | O::G_FPTRUNC, &[a]) => a.convert("to_fp", "RNE", format(op.results[0])?),
            (O::G_FCEIL | O::G_FFLOOR | O::G_FRINT | O::G_FNEARBYINT, &[a])
            | (O::G_INTRINSIC_TRUNC | O::G_INTRINSIC_ROUND | O::G_INTRINSIC_ROUNDEVEN, &[a]) => {
                round_to_integral(op.opcode, a)
            }
            (O::G_FMINNUM | O::G_FMINNUM_IEEE | O::G_FMINIMUM | O::G_FMINIMUMNUM, &[a, b]) => {
                self.extreme(op.opcode, raw, a, b, true)
            }
            (O::G_FMAXNUM | O::G_FMAXNUM_IEEE | O::G_FMAXIMUM | O::G_FMAXIMUMNUM, &[a, b]) => {
                self.extreme(op.opcode, raw, a, b, false)
            }
            (opcode, _) => return no_meaning(opcode),
        })
    }

    fn extreme(&mut self, opcode: O, raw: &[Term], a: Term, b: Term, least: bool) -> Term {
        let format = a.sort();
        let mut wants_negative = Term::truth(least);
        if matches!(opcode, O::G_FMINNUM | O::G_FMAXNUM) {
            wants_negative = wants_negative ^ self.choose(1, Freedom::Sign).is(1);
        }
        let is_better = Term::float_test("fp.lt", &if least { [a, b] } else { [b, a] });
        let has_the_sign = test("fp.isNegative", a).equals(wants_negative);
        let takes_first =
            is_better | Term::float_test("fp.eq", &[a, b]) & has_the_sign | b.is_nan();
        let gives_nan = match opcode {
            O::G_FMINIMUM | O::G_FMAXIMUM => a.is_nan() | b.is_nan(),
            O::G_FMINNUM_IEEE | O::G_FMAXNUM_IEEE => {
                Term::any(raw.iter().map(|&bits| is_signalling(bits, format)))
            }
            _ => Term::truth(false),
        };
        gives_nan.ite(quiet_nan(format).decode(format), takes_first.ite(a, b))
    }

    fn integer_of(&mut self, op: &Operation<'_>, float: Term) -> Lane {
        let signed = !matches!(op.opcode, O::G_FPTOUI | O::G_FPTOUI_SAT);
        let (bits, whole) = (op.results[0].element_bits(), round_to_integral(op.opcode, float));
        let limit = power_of_two(float.sort(), bits - u32::from(signed));
        let least =
            if signed { negate(limit) } else { Term::int(float.bits(), 0).decode(float.sort()) };
        let fits = Term::float_test("fp.leq", &[least, whole])
            & Term::float_test("fp.lt", &[whole, limit])
            & !test("fp.isInfinite", float);
        let integer = whole.convert("fp.to_sbv", "RTZ", Sort::Bits(bits + 1)).extract(0, bits);
        let greatest = Term::int(bits, Number::ones(bits - u32::from(signed)));
        let otherwise = match op.opcode {
            O::G_FPTOSI | O::G_FPTOUI => {
                return Lane { bits: fits.ite(integer, integer.like(0)), poison: !fits };
            }
            O::G_FPTOSI_SAT | O::G_FPTOUI_SAT => {
                let nearest = test("fp.isNegative", float).ite(!greatest, greatest);
                float.is_nan().ite(integer.like(0), nearest)
            }
            _ => self.choose(bits, Freedom::Frozen),
        };
        Lane::of(fits.ite(integer, otherwise))
    }

    /// The bits of a result of arithmetic, which may be any NaN if it is one.
    fn finish(&mut self, op: &Operation<'_>, float: Term) -> Lane {
        let (format, choice) = (float.sort(), self.choose(float.bits(), Freedom::Nan));
        let is_nan = choice.like(infinity(format)).less(choice & !sign_mask(choice), false);
        let bits = float.encode(is_nan.ite(choice, quiet_nan(format)));
        Lane { bits: self.loosen_zero(op, bits), poison: is_excluded(op, float) }
    }

    /// Under `nsz`, a zero may take either sign.
    fn loosen_zero(&mut self, op: &Operation<'_>, bits: Term) -> Term {
        let allowed = (op.has)(Flags::NO_SIGNED_ZEROS);
        if allowed.is_false() {
            return bits;
        }
        let (flips, sign) = (allowed & self.choose(1, Freedom::Sign).is(1), sign_mask(bits));
        match bits.as_op(Op::Encode) {
            Some([float, nan]) => {
                (flips & test("fp.isZero", float)).ite(negate(float), float).encode(nan)
            }
            None => (flips & (bits & !sign).is(0)).ite(bits ^ sign, bits),
        }
    }

    /// What the fast-math flags of a select make of the lane that it yields.
    pub(super) fn pass_float(&mut self, op: &Operation<'_>, lane: Lane) -> Step<Lane> {
        let ty = op.results[0];
        if ty.float_format().is_none() || ty.address_space().is_some() {
            return Ok(lane);
        }
        let poison = is_excluded(op, lane.bits.decode(format(ty)?));
        Ok(lane.with_bits(self.loosen_zero(op, lane.bits)).poisoned_if(poison))
    }
}
