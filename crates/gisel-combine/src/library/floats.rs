//! Arithmetic on float constants, constant powers, and divisions that share a divisor.

use super::reals::{Real, is_denormal, sign_bit};
use crate::{Constants, DenormalMode, Helpers, Rewrite, UndefLanes};
use alloc::vec::Vec;
use gisel_vm::rewrite::ieee_format as format_of;
use gisel_vm::{Args, Flags, FloatFormat, Inst, Ir, Opcode, Operand, Query, Reg};

/// The most divisions by one value that are looked at.
const MAX_DIVISIONS: usize = 64;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchConstantFoldFPBinOp", fold);
    helpers.add("matchFPowIExpansion", expand_power);
    helpers.add("matchRepeatedFPDivisor", share_reciprocal);
}

fn constant(cx: &Rewrite<'_>, reg: Reg) -> Option<(FloatFormat, u128)> {
    cx.float_splat(reg, UndefLanes::Refuse)
}

/// Whether floats like `reg` are never flushed to zero. If they are, even `x * 1.0` is not `x`.
fn keeps_denormals(cx: &Rewrite<'_>, reg: Reg) -> Option<()> {
    (cx.denormal_mode(cx.ty(reg)) == DenormalMode::Ieee).then_some(())
}

/// A finite constant, unless arithmetic may take it for zero.
fn number(cx: &Rewrite<'_>, reg: Reg) -> Option<Real> {
    let value = constant(cx, reg)?;
    Real::decode(value).filter(|_| !is_denormal(value, false) || keeps_denormals(cx, reg).is_some())
}

/// Whether every lane is `value`, a small number that any format holds. The zeros differ.
fn is_exactly(cx: &Rewrite<'_>, reg: Reg, value: f64) -> bool {
    let value = || Real::decode((FloatFormat::Double, value.to_bits().into()));
    constant(cx, reg)
        .is_some_and(|(format, bits)| value().and_then(|value| value.encode(format)) == Some(bits))
}

fn build_one(cx: &mut Rewrite<'_>, like: Reg) -> Option<Reg> {
    let format = format_of(cx.ty(like).element_bits())?;
    Some(cx.build_float(cx.ty(like), format, Real::from_i32(1).encode(format)?))
}

/// Arithmetic on finite constants. What would give a NaN, or may be flushed, is left to the machine.
fn fold(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let ([dst, first], opcode) = (cx.regs(root)?, cx.opcode(root));
    let (mut format, bits) = constant(cx, first)?;
    if matches!(opcode, Opcode::G_FPEXT | Opcode::G_FPTRUNC) {
        format = format_of(cx.ty(dst).element_bits())?;
    }
    let input = |index| number(cx, cx.reg(root, index)?);
    let round = |exact: Real| {
        // Some machines flush a result that is tiny before it is rounded.
        let is_tiny = |bits| !exact.is_zero() && is_denormal((format, bits), true);
        exact.encode(format).filter(|&bits| !is_tiny(bits) || keeps_denormals(cx, dst).is_some())
    };
    let bits = match opcode {
        Opcode::G_FNEG => bits ^ sign_bit(format)?,
        Opcode::G_FABS => bits & !sign_bit(format)?,
        Opcode::G_FPEXT | Opcode::G_FPTRUNC => round(input(1)?)?,
        Opcode::G_FSQRT => round(input(1)?.sqrt()?)?,
        Opcode::G_FLOG2 => round(input(1)?.exact_log2()?)?,
        Opcode::G_FADD => round(input(2)?.add(&input(1)?))?,
        Opcode::G_FSUB => round(input(2)?.negated().add(&input(1)?))?,
        Opcode::G_FMUL => round(input(2)?.mul(&input(1)?))?,
        Opcode::G_FDIV => round(input(1)?.div(&input(2)?)?)?,
        Opcode::G_FMA => round(input(1)?.mul(&input(2)?).add(&input(3)?))?,
        // This one rounds the product too.
        Opcode::G_FMAD => {
            let product = Real::decode((format, round(input(1)?.mul(&input(2)?))?))?;
            round(product.add(&input(3)?))?
        }
        Opcode::G_FMINNUM | Opcode::G_FMINIMUM => round(input(1)?.ordered(input(2)?).0)?,
        Opcode::G_FMAXNUM | Opcode::G_FMAXIMUM => round(input(1)?.ordered(input(2)?).1)?,
        _ => return None,
    };
    let folded = cx.build_float(cx.ty(dst), format, bits);
    cx.replace(dst, folded)
}

/// A constant power is multiplied out, by squaring.
fn expand_power(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, power] = cx.regs(cx.root())?;
    let (ty, power) = (cx.ty(dst), cx.int(power)?.to_i64()?);
    let count = power.unsigned_abs();
    (count == 0 || count.count_ones() + count.ilog2() < 7 || !cx.has_feature("optsize"))
        .then_some(())?;
    if power == 1 {
        keeps_denormals(cx, x)?;
    }
    let x = if count > 1 { cx.build_frozen(x) } else { x };
    let (mut product, mut square) = (None, x);
    for bit in 0..u64::BITS - count.leading_zeros() {
        if bit != 0 {
            square = cx.build(Opcode::G_FMUL, ty, [square, square]);
        }
        if count >> bit & 1 != 0 {
            product = Some(
                product.map_or(square, |product| cx.build(Opcode::G_FMUL, ty, [product, square])),
            );
        }
    }
    match product {
        Some(product) if power > 0 => cx.replace(dst, product),
        Some(product) => {
            build_one(cx, dst).and_then(|one| cx.replace_root_with(Opcode::G_FDIV, [one, product]))
        }
        None => build_one(cx, dst).and_then(|one| cx.replace(dst, one)),
    }
}

/// Divisions by one value that all allow it multiply by its reciprocal, which the first of them computes.
fn share_reciprocal(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let [dst, _, divisor] = cx.regs(root)?;
    let joins = |&user: &Inst| {
        let divides =
            cx.opcode(user) == Opcode::G_FDIV && cx.flags(user).contains(Flags::ALLOW_RECIPROCAL);
        // A product that read another of the quotients would keep that division alive.
        let is_quotient =
            |x| cx.defined_by(x, Opcode::G_FDIV).is_some_and(|[_, _, y]| y == divisor);
        let is_plain = |[_, x, y]: [Reg; 3]| {
            y == divisor && x != y && !is_exactly(cx, x, 1.0) && !is_quotient(x)
        };
        divides && cx.regs(user).is_some_and(is_plain) && cx.dominates(root, user)
    };
    let least = cx
        .lowering()
        .divisions_for_reciprocal()
        .filter(|_| joins(&root) && constant(cx, divisor).is_none())?;
    let divisions: Vec<Inst> = cx.users(divisor).take(MAX_DIVISIONS).filter(joins).collect();
    (divisions.len() >= least.max(2) as usize && divisions.contains(&root)).then_some(())?;
    let (ty, one) = (cx.ty(dst), build_one(cx, dst)?);
    let reciprocal = cx.build(Opcode::G_FDIV, ty, [one, divisor]);
    for division in divisions {
        let [quotient, x] = cx.regs(division)?;
        cx.place(crate::Position::Before(division));
        let flags = cx.flags(division).without(Flags::NO_NANS | Flags::NO_INFS);
        let product =
            cx.build_with(Opcode::G_FMUL, ty, [Operand::from(x), reciprocal.into()], flags);
        cx.replace(quotient, product);
    }
    Some(())
}
