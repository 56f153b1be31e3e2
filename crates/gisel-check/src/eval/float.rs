//! Floating-point arithmetic on one lane, and what the fast-math flags allow.

use super::machine::{Machine, Operation};
use super::outcome::{Step, unsupported};
use super::real::{self, SIGNALLING_NAN};
use super::{Lane, Number, Role};
use gisel_ir::{Family, Flags, Opcode as O, Operand, Type};
use rustc_apfloat::{Float, Round, Status, StatusAnd, ieee::Quad};
use std::cmp::Ordering;

/// How many of an opcode's first inputs are floats, if it is a float opcode.
pub(super) fn float_inputs(opcode: O) -> Option<usize> {
    match opcode {
        O::G_FPOWI | O::G_FLDEXP | O::G_STRICT_FLDEXP => Some(1),
        _ if opcode.family() == Family::IntegerToFloat => Some(0),
        _ => opcode.family().has_floats().then_some(3),
    }
}

/// Whether an opcode takes or gives floats, lane by lane.
pub fn is_float_opcode(opcode: O) -> bool {
    float_inputs(opcode).is_some()
}

fn library_function(opcode: O) -> Option<fn(f64, f64) -> f64> {
    Some(match opcode {
        O::G_FPOW => f64::powf,
        O::G_FATAN2 => f64::atan2,
        O::G_FEXP => |x, _| x.exp(),
        O::G_FEXP2 => |x, _| x.exp2(),
        O::G_FEXP10 => |x, _| 10_f64.powf(x),
        O::G_FLOG => |x, _| x.ln(),
        O::G_FLOG2 => |x, _| x.log2(),
        O::G_FLOG10 => |x, _| x.log10(),
        O::G_FSIN | O::G_FSINCOS => |x, _| x.sin(),
        O::G_FCOS => |x, _| x.cos(),
        O::G_FTAN => |x, _| x.tan(),
        O::G_FASIN => |x, _| x.asin(),
        O::G_FACOS => |x, _| x.acos(),
        O::G_FATAN => |x, _| x.atan(),
        O::G_FSINH => |x, _| x.sinh(),
        O::G_FCOSH => |x, _| x.cosh(),
        O::G_FTANH => |x, _| x.tanh(),
        _ => return None,
    })
}

fn rounding(opcode: O) -> Round {
    match opcode {
        O::G_FCEIL => Round::TowardPositive,
        O::G_FFLOOR => Round::TowardNegative,
        O::G_INTRINSIC_ROUND | O::G_LROUND | O::G_LLROUND => Round::NearestTiesToAway,
        O::G_FRINT
        | O::G_FNEARBYINT
        | O::G_INTRINSIC_ROUNDEVEN
        | O::G_INTRINSIC_LRINT
        | O::G_INTRINSIC_LLRINT => Round::NearestTiesToEven,
        _ => Round::TowardZero,
    }
}

fn need_format(ty: Type) -> Step {
    if real::is_float(ty) {
        Ok(())
    } else if ty.kind().is_float() {
        unsupported(format!("the evaluator cannot compute with {ty}"))
    } else {
        unsupported(format!("no float has {} bits", ty.element_bits()))
    }
}

/// Whether the flags forbid this value.
fn is_excluded(value: Quad, flags: Flags) -> bool {
    flags.contains(Flags::NO_NANS) && value.is_nan()
        || flags.contains(Flags::NO_INFS) && value.is_infinite()
}

impl Machine<'_, '_> {
    /// The two results for `lanes`, none of which is poison.
    pub(super) fn float(&mut self, op: &Operation, lanes: &[&Lane]) -> Step<[Lane; 2]> {
        let floats = float_inputs(op.opcode).unwrap_or(0).min(lanes.len());
        let (mut raw, mut values) = ([Number::ZERO; 3], [Quad::ZERO; 3]);
        for (at, &lane) in lanes.iter().enumerate() {
            let (bits, ty) = (op.widths[at], op.input_type(at));
            // Arithmetic may hand on a signalling NaN, so its NaNs need not be quiet.
            let reads_bits = op.opcode == O::G_FCOPYSIGN && at == 1
                || matches!(op.opcode, O::G_FMINNUM_IEEE | O::G_FMAXNUM_IEEE | O::G_IS_FPCLASS);
            raw[at] = match lane {
                Lane::Nan if at < floats && !reads_bits && !ty.kind().is_unusual_float() => {
                    real::quiet_nan(ty)
                }
                _ => self.resolve(lane, bits),
            };
            if at < floats {
                need_format(ty)?;
                if self.settings.role == Role::Original {
                    self.loosen_zero(&mut raw[at], bits, op.flags);
                }
                values[at] = real::decode(&raw[at], ty);
            }
        }
        if values[..floats].iter().any(|&value| is_excluded(value, op.flags)) {
            return Ok([Lane::Poison, Lane::Poison]);
        }
        let relaxing = Flags::REASSOC | Flags::ALLOW_RECIPROCAL | Flags::APPROX_FUNC;
        self.outcome.latitude.relaxed |= op.flags.intersects(relaxing);
        self.outcome.latitude.rounded |= values.iter().any(|value| !value.is_finite());

        let (bits, [a, ..]) = (op.widths[0], values);
        let sign = Number::power(bits - 1);
        let first = match op.opcode {
            O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN if *lanes[0] == Lane::Nan => Lane::Nan,
            O::G_FNEG => self.signed_result(&raw[0] ^ &sign, op),
            O::G_FABS => self.signed_result(raw[0].wrap(bits - 1), op),
            O::G_FCOPYSIGN => {
                let sign = raw[1].shr(op.widths[1] - 1).shl(bits - 1);
                self.signed_result(raw[0].wrap(bits - 1) | &sign, op)
            }
            _ => match self.integer_result(op, &raw[0], values) {
                Some(lane) => lane,
                None => self.arithmetic(op, &raw, values)?,
            },
        };
        let second = match op.opcode {
            O::G_FSINCOS => self.round(op, |_| inexact(real::to_f64(a).cos())),
            O::G_FMODF => self.round(op, |_| exact(a.round_to_integral(Round::TowardZero).value)),
            O::G_FFREXP if !a.is_finite() => Lane::UNDEF,
            O::G_FFREXP => {
                let exponent = if a.is_zero() { 0 } else { a.ilogb() + 1 };
                Lane::Bits(Number::from(exponent).wrap(op.results[1].element_bits()))
            }
            _ => Lane::Poison,
        };
        Ok([first, second])
    }

    /// What the fast-math flags of a select or a phi make of the lane that it yields.
    pub(super) fn pass_float(&mut self, lane: &Lane, result: Operand, flags: Flags) -> Lane {
        let ty = self.exact_ty(result);
        let bits = ty.element_bits();
        match lane {
            _ if !flags.intersects(Flags::FAST_MATH) || !real::is_float(ty) => lane.clone(),
            Lane::Nan if flags.contains(Flags::NO_NANS) => Lane::Poison,
            Lane::Nan | Lane::Poison => lane.clone(),
            _ => {
                let mut raw = self.resolve(lane, bits);
                self.loosen_zero(&mut raw, bits, flags);
                if is_excluded(real::decode(&raw, ty), flags) {
                    Lane::Poison
                } else {
                    Lane::Bits(raw)
                }
            }
        }
    }

    /// Under `nsz`, a zero may take either sign.
    fn loosen_zero(&mut self, raw: &mut Number, bits: u32, flags: Flags) {
        if flags.contains(Flags::NO_SIGNED_ZEROS) && raw.wrap(bits - 1).is_zero() {
            *raw = self.world.choose(1).shl(bits - 1) ^ raw;
        }
    }

    fn signed_result(&mut self, mut raw: Number, op: &Operation) -> Lane {
        self.loosen_zero(&mut raw, op.results[0].element_bits(), op.flags);
        Lane::Bits(raw)
    }

    fn integer_result(
        &mut self,
        op: &Operation,
        raw: &Number,
        [a, b, _]: [Quad; 3],
    ) -> Option<Lane> {
        let (ty, bits) = (op.results[0], op.results[0].element_bits());
        let signed = !matches!(op.opcode, O::G_FPTOUI | O::G_FPTOUI_SAT);
        let integer = || a.is_finite().then(|| real::to_integer(a, rounding(op.opcode)));
        let in_range = || integer().filter(|integer| integer.fits(bits, signed));
        let result = match op.opcode {
            O::G_FCMP | O::G_STRICT_FCMP | O::G_STRICT_FCMPS => {
                // A predicate has a bit for each outcome.
                let outcome = match a.partial_cmp(&b) {
                    Some(Ordering::Equal) => 1,
                    Some(Ordering::Greater) => 2,
                    Some(Ordering::Less) => 4,
                    None => 8,
                };
                self.settings.boolean(op.predicate as u8 & outcome != 0, ty)
            }
            O::G_IS_FPCLASS => {
                self.settings.boolean(op.imm >> real::class(raw, op.input_type(0)) & 1 != 0, ty)
            }
            O::G_FPTOSI | O::G_FPTOUI => match in_range() {
                Some(integer) => integer,
                None => return Some(Lane::Poison),
            },
            O::G_FPTOSI_SAT | O::G_FPTOUI_SAT if a.is_nan() => Number::ZERO,
            O::G_FPTOSI_SAT | O::G_FPTOUI_SAT => {
                let beyond = || Number::from(if a.is_negative() { -1 } else { 1 }).shl(bits);
                integer().unwrap_or_else(beyond).saturate(bits, signed)
            }
            O::G_LROUND | O::G_LLROUND | O::G_INTRINSIC_LRINT | O::G_INTRINSIC_LLRINT => {
                in_range().unwrap_or_else(|| self.world.choose(bits))
            }
            _ => return None,
        };
        Some(Lane::Bits(result.wrap(bits)))
    }

    fn arithmetic(
        &mut self,
        op: &Operation,
        raw: &[Number; 3],
        [a, b, c]: [Quad; 3],
    ) -> Step<Lane> {
        let (bits, ty) = (op.results[0].element_bits(), op.result_type());
        need_format(ty)?;
        let power = || raw[1].signed(op.widths[1]).saturate(20, true).to::<i32>().unwrap_or(0);
        Ok(match op.opcode {
            O::G_FADD | O::G_STRICT_FADD => self.round(op, |round| a.add_r(b, round)),
            O::G_FSUB | O::G_STRICT_FSUB => self.round(op, |round| a.sub_r(b, round)),
            O::G_FMUL | O::G_STRICT_FMUL => self.round(op, |round| a.mul_r(b, round)),
            O::G_FDIV | O::G_STRICT_FDIV => self.round(op, |round| a.div_r(b, round)),
            O::G_FREM | O::G_STRICT_FREM => self.round(op, |_| a.c_fmod(b)),
            O::G_FMA | O::G_STRICT_FMA => self.round(op, |round| a.mul_add_r(b, c, round)),
            O::G_FMAD => {
                let product = real::encode(real::prepare(bits, |round| a.mul_r(b, round)).0, ty);
                self.outcome.latitude.rounded |= product.1;
                self.round(op, |round| real::decode(&product.0, ty).add_r(c, round))
            }
            O::G_FSQRT | O::G_STRICT_FSQRT => self.round(op, |round| real::sqrt(a, round)),
            O::G_FCANONICALIZE | O::G_FPEXT | O::G_FPTRUNC => self.round(op, |_| exact(a)),
            O::G_FCEIL
            | O::G_FFLOOR
            | O::G_FRINT
            | O::G_FNEARBYINT
            | O::G_INTRINSIC_TRUNC
            | O::G_INTRINSIC_ROUND
            | O::G_INTRINSIC_ROUNDEVEN => {
                self.round(op, |_| exact(a.round_to_integral(rounding(op.opcode)).value))
            }
            O::G_UITOFP if op.flags.contains(Flags::NON_NEG) && raw[0].bit(op.widths[0] - 1) => {
                Lane::Poison
            }
            O::G_UITOFP => self.round(op, |round| real::scaled(&raw[0], 0, round)),
            O::G_SITOFP => {
                self.round(op, |round| real::scaled(&raw[0].signed(op.widths[0]), 0, round))
            }
            O::G_FLDEXP | O::G_STRICT_FLDEXP => {
                self.round(op, |round| exact(a.scalbn_r(power(), round)))
            }
            O::G_FFREXP => self.round(op, |_| exact(a.frexp(&mut 0))),
            O::G_FMODF => {
                let whole = a.round_to_integral(Round::TowardZero).value;
                let fraction = if a.is_infinite() { Quad::ZERO } else { (a - whole).value };
                self.round(op, |_| exact(fraction.copy_sign(a)))
            }
            O::G_FPOWI => self.power(op, a, raw[1].signed(op.widths[1])),
            O::G_FMINNUM | O::G_FMINNUM_IEEE | O::G_FMINIMUM | O::G_FMINIMUMNUM => {
                self.extreme(op, raw, a, b, Ordering::Less)
            }
            O::G_FMAXNUM | O::G_FMAXNUM_IEEE | O::G_FMAXIMUM | O::G_FMAXIMUMNUM => {
                self.extreme(op, raw, a, b, Ordering::Greater)
            }
            opcode => match library_function(opcode).filter(|_| bits <= 64) {
                Some(function) => {
                    self.round(op, |_| inexact(function(real::to_f64(a), real::to_f64(b))))
                }
                None => return self.cannot_run(opcode),
            },
        })
    }

    /// By repeated squaring. LLVM leaves the order open, so a rounded result is not promised.
    fn power(&mut self, op: &Operation, base: Quad, exponent: Number) -> Lane {
        self.outcome.latitude.relaxed = true;
        let (one, magnitude) = (real::from_f64(1.0), exponent.abs());
        let (mut product, mut square, mut status) = (one, base, Status::OK);
        let (ty, mut lost) = (op.input_type(0), false);
        let mut multiply = |a: Quad, b: Quad| {
            let product = a * b;
            status |= product.status;
            lost |= real::encode(product.value, ty).1;
            product.value
        };
        for at in 0..magnitude.length() {
            if at > 0 {
                square = multiply(square, square);
            }
            if magnitude.bit(at) {
                product = multiply(product, square);
            }
        }
        self.outcome.latitude.rounded |= lost || status != Status::OK;
        self.round(op, |round| match exponent.is_negative() {
            true => one.div_r(product, round),
            false => exact(product),
        })
    }

    fn extreme(
        &mut self,
        op: &Operation,
        raw: &[Number; 3],
        a: Quad,
        b: Quad,
        wanted: Ordering,
    ) -> Lane {
        let signals =
            || raw[..2].iter().any(|it| real::class(it, op.input_type(0)) == SIGNALLING_NAN);
        self.outcome.latitude.signalling |=
            matches!(op.opcode, O::G_FMINNUM | O::G_FMAXNUM) && signals();
        let result = match a.partial_cmp(&b) {
            None => match op.opcode {
                O::G_FMINIMUM | O::G_FMAXIMUM => Quad::NAN,
                O::G_FMINNUM_IEEE | O::G_FMAXNUM_IEEE if signals() => Quad::NAN,
                _ if a.is_nan() => b,
                _ => a,
            },
            Some(Ordering::Equal) if a.is_negative() != b.is_negative() => {
                let either = matches!(op.opcode, O::G_FMINNUM | O::G_FMAXNUM);
                let swap = either && !self.world.choose(1).is_zero();
                if (wanted == Ordering::Less) != swap { -Quad::ZERO } else { Quad::ZERO }
            }
            Some(order) if order == wanted => a,
            Some(_) => b,
        };
        self.round(op, |_| exact(result))
    }

    /// Rounds the result of `operation` to the instruction's format, and applies its flags.
    fn round(&mut self, op: &Operation, operation: impl FnOnce(Round) -> StatusAnd<Quad>) -> Lane {
        let (value, inexact) = real::prepare(op.results[0].element_bits(), operation);
        self.finish_float(op, value, inexact)
    }

    fn finish_float(&mut self, op: &Operation, value: Quad, inexact: bool) -> Lane {
        let ty = op.result_type();
        let (raw, lost) = real::encode(value, ty);
        self.rounded |= (inexact || lost) && !value.is_nan();
        self.outcome.latitude.rounded |= self.rounded || !value.is_finite();
        if is_excluded(if lost { real::decode(&raw, ty) } else { value }, op.flags) {
            Lane::Poison
        } else if value.is_nan() && ty.kind().is_unusual_float() {
            // `Lane::Nan` goes by width, and a NaN of one format is a number of the other.
            self.outcome.latitude.nan_bits = true;
            Lane::Bits(raw)
        } else if value.is_nan() {
            Lane::Nan
        } else {
            self.signed_result(raw, op)
        }
    }
}

fn exact(value: Quad) -> StatusAnd<Quad> {
    Status::OK.and(value)
}

/// A result of the host's maths library. One with a short fraction is taken to be exact.
fn inexact(value: f64) -> StatusAnd<Quad> {
    let short = value.to_bits().trailing_zeros() >= 40;
    if short { Status::OK } else { Status::INEXACT }.and(real::from_f64(value))
}
