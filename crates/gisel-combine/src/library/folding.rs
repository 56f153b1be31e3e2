//! Integer operations on constants, done now.

use super::numbers::{Lanes, is_constant, splat};
use crate::{Constants, Helpers, Int, Rewrite, UndefLanes};
use gisel_vm::{Args, Flags, Ir, Opcode as O, Reg, Type};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchConstantFoldBinOp", fold_binary);
    for name in ["matchConstantFoldCastOp", "matchCastOfInteger", "foldUnary"] {
        helpers.add(name, fold_unary);
    }
    helpers
        .add("matchFoldBinOpIntoSelect", fold_into_select)
        .applied_by("applyFoldBinOpIntoSelect");
}

/// `None` where the result is poison or undefined behaviour.
fn binary(opcode: O, a: &Int, b: &Int) -> Option<Int> {
    let bits = a.bits();
    let turns = || {
        let wide = b.bits().max(u32::BITS);
        b.zext(wide).udivrem(&Int::from_u64(wide, bits.into()))?.1.below(bits)
    };
    let pick = |first: bool| if first { a.clone() } else { b.clone() };
    let saturated = |(value, lost): (Int, bool), bound: Int| if lost { bound } else { value };
    let signed_bound =
        || if a.is_negative() { Int::signed_min(bits) } else { Int::signed_max(bits) };
    Some(match opcode {
        O::G_ADD => a + b,
        O::G_PTR_ADD if b.bits() == bits => a + b,
        O::G_SUB => a - b,
        O::G_MUL => a * b,
        O::G_AND => a & b,
        O::G_OR => a | b,
        O::G_XOR => a ^ b,
        O::G_SHL => a.shl(b.below(bits)?),
        O::G_LSHR => a.lshr(b.below(bits)?),
        O::G_ASHR => a.ashr(b.below(bits)?),
        O::G_ROTL => a.rotate_left(turns()?),
        O::G_ROTR => a.rotate_left(bits - turns()?),
        O::G_UDIV => a.udivrem(b)?.0,
        O::G_UREM => a.udivrem(b)?.1,
        O::G_SDIV => a.sdivrem(b)?.0,
        O::G_SREM => a.sdivrem(b)?.1,
        O::G_UMULH => (&a.zext(2 * bits) * &b.zext(2 * bits)).extract(bits, bits),
        O::G_SMULH => (&a.sext(2 * bits) * &b.sext(2 * bits)).extract(bits, bits),
        O::G_CLMUL => carryless_product(a, b).zext(bits),
        O::G_CLMULH => carryless_product(a, b).extract(bits, bits),
        O::G_CLMULR => carryless_product(a, b).extract(bits - 1, bits),
        O::G_UMIN => pick(a.cmp_unsigned(b).is_lt()),
        O::G_UMAX => pick(a.cmp_unsigned(b).is_gt()),
        O::G_SMIN => pick(a.cmp_signed(b).is_lt()),
        O::G_SMAX => pick(a.cmp_signed(b).is_gt()),
        O::G_UADDSAT => saturated(a.exactly(b, false, |a, b| a + b), Int::all_ones(bits)),
        O::G_USUBSAT => saturated(a.exactly(b, false, |a, b| a - b), Int::zero(bits)),
        O::G_SADDSAT => saturated(a.exactly(b, true, |a, b| a + b), signed_bound()),
        O::G_SSUBSAT => saturated(a.exactly(b, true, |a, b| a - b), signed_bound()),
        _ => return None,
    })
}

/// The whole product of two polynomials over GF(2), at twice their width.
fn carryless_product(a: &Int, b: &Int) -> Int {
    let a = a.zext(2 * a.bits());
    (0..b.active_bits())
        .filter(|&at| b.bit(at))
        .fold(Int::zero(a.bits()), |sum, at| &sum ^ &a.shl(at))
}

/// `a op b`, if both are constants and every lane has a value.
pub(super) fn fold(cx: &Rewrite<'_>, opcode: O, a: Reg, b: Reg) -> Option<Lanes> {
    let b = is_constant(cx, a).then(|| Lanes::of(cx, b))??;
    Lanes::of(cx, a)?.zip(&b, |a, b| binary(opcode, a, b))
}

/// A constant at another width.
fn resized(opcode: O, value: &Int, bits: u32) -> Option<Int> {
    match opcode {
        O::G_SEXT => Some(value.sext(bits)),
        // Small negative numbers are cheaper to make than their zero extensions.
        O::G_ANYEXT if value.bits() > 1 => Some(value.sext(bits)),
        O::G_ANYEXT | O::G_ZEXT | O::G_TRUNC => Some(value.zext(bits)),
        _ => None,
    }
}

/// An extension or truncation of `x`, done at once if `x` is a constant.
pub(super) fn build_cast(cx: &mut Rewrite<'_>, opcode: O, ty: Type, x: Reg) -> Reg {
    let cast = |lane: &Int| resized(opcode, lane, ty.element_bits());
    match Lanes::of(cx, x).and_then(|lanes| lanes.try_map(cast)) {
        Some(lanes) => lanes.build(cx, ty),
        None => cx.build(opcode, ty, [x]),
    }
}

fn fold_binary(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, a, b] = cx.regs(cx.root())?;
    fold(cx, cx.opcode(cx.root()), a, b)?.replace_root(cx)
}

fn fold_unary(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let [dst, x] = cx.regs(root)?;
    let bits = cx.ty(dst).element_bits();
    let count = |count: u32| Int::from_u64(bits, count.into());
    let lanes = Lanes::of(cx, x)?.try_map(|x| {
        Some(match cx.opcode(root) {
            O::G_SEXT_INREG => x.zext(cx.operand(root, 2)?.imm()?.try_into().ok()?).sext(bits),
            O::G_ABS => x.abs(),
            O::G_BSWAP if bits.is_multiple_of(8) => x.swap_bytes(),
            O::G_BITREVERSE => x.reverse_bits(),
            O::G_CTLS => count(x.sign_bits() - 1),
            O::G_CTPOP => count(x.count_ones()),
            O::G_CTLZ | O::G_CTLZ_ZERO_UNDEF => count(x.leading_zeros()),
            O::G_CTTZ | O::G_CTTZ_ZERO_UNDEF => count(x.trailing_zeros()),
            cast => resized(cast, x, bits)?,
        })
    })?;
    lanes.replace_root(cx)
}

/// `(c ? k1 : k2) op k3` becomes `c ? k1 op k3 : k2 op k3`.
fn fold_into_select(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (root, opcode) = (cx.root(), cx.opcode(cx.root()));
    let [dst, left, right] = cx.regs(root)?;
    let select = |reg| cx.defined_by(reg, O::G_SELECT).filter(|_| cx.has_one_use(reg));
    let ([_, condition, yes, no], other, on_left) = match select(left) {
        Some(select) => (select, right, true),
        None => (select(right)?, left, false),
    };
    let ty = cx.ty(dst);
    let with = |arm| if on_left { [arm, other] } else { [other, arm] };
    let is_float = |reg| cx.float_splat(reg, UndefLanes::Refuse).is_some();
    let is_mask = |reg| splat(cx, reg).is_some_and(|it| it.is_zero() || it.is_all_ones());
    // Both arms are computed, so a division that one of them cannot do must stay where it is.
    let folded = |[a, b]: [Reg; 2]| fold(cx, opcode, a, b);
    let arms = if let Some((yes, no)) = folded(with(yes)).zip(folded(with(no))) {
        [yes.build(cx, ty), no.build(cx, ty)]
    } else if matches!(opcode, O::G_AND | O::G_OR) && is_mask(yes) && is_mask(no) {
        let absorbs = |arm| splat(cx, arm).is_some_and(|it| it.is_zero() == (opcode == O::G_AND));
        [yes, no].map(|arm| if absorbs(arm) { arm } else { other })
    } else if is_float_operation(opcode) && [yes, no, other].into_iter().all(is_float) {
        let flags = cx.flags(root) & Flags::FAST_MATH.with(Flags::NO_FP_EXCEPT);
        [yes, no].map(|arm| cx.build_with(opcode, ty, with(arm), flags))
    } else {
        return None;
    };
    cx.replace_root_with(O::G_SELECT, [condition, arms[0], arms[1]])
}

/// Those that fold in their turn. Two calls of `fmod` would be no gain.
fn is_float_operation(opcode: O) -> bool {
    matches!(opcode, O::G_FADD | O::G_FSUB | O::G_FMUL | O::G_FDIV)
        || matches!(opcode, O::G_FMINNUM | O::G_FMAXNUM | O::G_FMINIMUM | O::G_FMAXIMUM)
}
