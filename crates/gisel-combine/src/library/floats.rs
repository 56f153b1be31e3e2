//! Floating-point constants, identities, minima and maxima.

use super::numbers::{Comparison, replace_by_bool};
use super::reals::{Real, format_of, is_denormal, is_quiet_nan, sign_bit};
use crate::{Constants, Defined, DenormalMode, Helpers, Rewrite, UndefLanes};
use alloc::vec::Vec;
use core::cmp::Ordering;
use gisel_vm::{Args, Flags, FloatFormat, Inst, Ir, Opcode, Operand, Predicate, Query, Reg};

/// The most divisions by one value that are looked at.
const MAX_DIVISIONS: usize = 64;

pub(super) fn register(helpers: &mut Helpers) {
    // LLVM's rules ask this only to drop an operation that changes nothing.
    helpers.add("matchConstantFPOp", |cx, args| {
        keeps_denormals(cx, args.reg(0)?)?;
        is_exactly(cx, args.reg(0)?, f64::from_bits(args.int(1)? as u64)).then_some(())
    });
    for name in
        ["matchConstantFoldFPBinOp", "matchConstantFoldFMA", "applyCombineConstantFoldFpUnary"]
    {
        helpers.add(name, fold);
    }
    helpers.add("floatIdentity", identity);
    helpers.add("keepsDenormals", |cx, args| keeps_denormals(cx, args.reg(0)?));
    helpers.add("replaceByFloatZero", |cx, _| {
        let ty = cx.ty(cx.reg(cx.root(), 0)?);
        let zero = cx.build_float(ty, format_of(ty.element_bits())?, 0);
        cx.replace_root(zero)
    });
    helpers.add("matchRedundantNegOperands", drop_negations);
    helpers.add("matchFsubToFneg", subtract_from_zero).applied_by("applyFsubToFneg");
    helpers.add("matchCombineFMinMaxNaN", extreme_of_nan);
    helpers.add("matchSimplifySelectToMinMax", select_extreme);
    helpers.add("matchCanonicalizeFCmp", compare_constant);
    helpers.add("matchFPowIExpansion", expand_power).applied_by("applyExpandFPowI");
    helpers.add("matchRepeatedFPDivisor", share_reciprocal).applied_by("applyRepeatedFPDivisor");
}

fn constant(cx: &Rewrite<'_>, reg: Reg) -> Option<(FloatFormat, u128)> {
    cx.float_splat(reg, UndefLanes::Refuse)
}

/// Whether floats like `reg` are never flushed to zero. If they are, even `x * 1.0` is not `x`.
pub(super) fn keeps_denormals(cx: &Rewrite<'_>, reg: Reg) -> Option<()> {
    (cx.denormal_mode(cx.ty(reg)) == DenormalMode::Ieee).then_some(())
}

/// Whether a negation of floats like `reg` gives the same before a flush to zero as after it.
pub(super) fn keeps_signs(cx: &Rewrite<'_>, reg: Reg) -> Option<()> {
    (cx.denormal_mode(cx.ty(reg)) != DenormalMode::Other).then_some(())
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

/// `x + -0.0`, `x - 0.0`, `x * 1.0` and `x / 1.0` are `x`, and so is `x + 0.0` if zeros have no sign.
fn identity(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, c] = cx.regs(cx.root())?;
    keeps_denormals(cx, dst)?;
    let any_zero = cx.flags(cx.root()).contains(Flags::NO_SIGNED_ZEROS);
    let neutral = match cx.opcode(cx.root()) {
        Opcode::G_FADD => -0.0,
        Opcode::G_FSUB => 0.0,
        _ if is_exactly(cx, c, -1.0) => return cx.replace_root_with(Opcode::G_FNEG, [x]),
        _ => 1.0,
    };
    (is_exactly(cx, c, neutral) || (any_zero && neutral == 0.0 && is_exactly(cx, c, -neutral)))
        .then(|| cx.replace(dst, x))?
}

/// `x + -y` is `x - y`, and the signs of `-x * -y` cancel.
fn drop_negations(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let [dst, x, y] = cx.regs(root)?;
    keeps_signs(cx, dst)?;
    // A negation with `nsz` may keep the sign of a zero, and its other users see whether it did.
    let any_zero = |inst| cx.flags(inst).contains(Flags::NO_SIGNED_ZEROS);
    let negated = |reg| {
        let negation =
            cx.def_with(reg, Opcode::G_FNEG).filter(|&it| !any_zero(it) || any_zero(root))?;
        cx.reg(negation, 1)
    };
    let (opcode, inputs) = match (cx.opcode(root), negated(x), negated(y)) {
        (Opcode::G_FADD, _, Some(y)) => (Opcode::G_FSUB, [x, y]),
        (Opcode::G_FADD, Some(x), None) => (Opcode::G_FSUB, [y, x]),
        (Opcode::G_FSUB, _, Some(y)) => (Opcode::G_FADD, [x, y]),
        (Opcode::G_FSUB, ..) => return None,
        (_, x, y) => {
            cx.set_operand(root, 1, x.filter(|_| y.is_some())?);
            return cx.set_operand(root, 2, y?);
        }
    };
    let new = cx.build_with(opcode, cx.ty(dst), inputs, cx.flags(root));
    cx.replace(dst, new)
}

/// `-0.0 - x` is `-x`, and so is `0.0 - x` if zeros have no sign.
fn subtract_from_zero(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, zero, x] = cx.regs(cx.root())?;
    keeps_denormals(cx, x)?;
    let any_zero = cx.flags(cx.root()).contains(Flags::NO_SIGNED_ZEROS);
    (is_exactly(cx, zero, -0.0) || (any_zero && is_exactly(cx, zero, 0.0)))
        .then(|| cx.replace_root_with(Opcode::G_FNEG, [x]))?
}

/// `minnum` passes over a quiet NaN, and `minimum` gives it.
fn extreme_of_nan(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, a, b] = cx.regs(cx.root())?;
    keeps_denormals(cx, dst)?;
    let (nan, other) = super::numbers::either_order(a, b)
        .find(|&(it, _)| constant(cx, it).is_some_and(is_quiet_nan))?;
    let spreads = matches!(cx.opcode(cx.root()), Opcode::G_FMINIMUM | Opcode::G_FMAXIMUM);
    cx.replace(dst, if spreads { nan } else { other })
}

/// `x < y ? x : y` is `minnum(x, y)`, if that picks the same for a NaN and for two zeros.
fn select_extreme(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    use Predicate::*;
    let root = cx.root();
    let [dst, condition, yes, no] = cx.regs(root)?;
    keeps_denormals(cx, dst)?;
    let test = Comparison::of(cx, condition).filter(|_| cx.has_one_use(condition))?;
    let test =
        [test, test.swapped()].into_iter().find(|test| (test.left, test.right) == (yes, no))?;
    let (opcode, ordered) = match test.predicate {
        FOlt | FOle => (Opcode::G_FMINNUM, true),
        FUlt | FUle => (Opcode::G_FMINNUM, false),
        FOgt | FOge => (Opcode::G_FMAXNUM, true),
        FUgt | FUge => (Opcode::G_FMAXNUM, false),
        _ => return None,
    };
    // With a NaN the select gives `taken`, and `minnum` whichever is a number, unless the NaN signals.
    let (taken, left) = if ordered { (no, yes) } else { (yes, no) };
    let no_nans = cx.flags(cx.def(test.dst)?).contains(Flags::NO_NANS);
    let nans_agree = no_nans || (cx.is_never_nan(taken, false) && cx.is_never_nan(left, true));
    let is_nonzero =
        |reg| constant(cx, reg).and_then(Real::decode).is_some_and(|value| !value.is_zero());
    let zeros_agree =
        cx.flags(root).contains(Flags::NO_SIGNED_ZEROS) || is_nonzero(yes) || is_nonzero(no);
    (nans_agree && zeros_agree && cx.is_legal(opcode, &[cx.ty(dst)]))
        .then(|| cx.replace_root_with(opcode, [yes, no]))?
}

/// A constant goes to the right of a comparison, and two give the answer.
fn compare_constant(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let test = Comparison::root(cx)?;
    constant(cx, test.left)?;
    if constant(cx, test.right).is_none() {
        let swapped = test.swapped().build(cx, cx.flags(cx.root()));
        return cx.replace_root(swapped);
    }
    // A predicate has a bit for each outcome.
    let outcome = match number(cx, test.left)?.compare(&number(cx, test.right)?) {
        Ordering::Equal => Predicate::FOeq,
        Ordering::Greater => Predicate::FOgt,
        Ordering::Less => Predicate::FOlt,
    };
    replace_by_bool(cx, test.dst, test.predicate as u8 & outcome as u8 != 0)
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
