//! Copies, the order of operands, and the steps that many of LLVM's rules end in.

use crate::{Helpers, Rewrite};
use gisel_vm::{Args, FloatFormat, Ir, Opcode, Operand, Query, Reg, RegMode, Type};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchCombineCopy", propagate_copy).applied_by("applyCombineCopy");
    helpers
        .add("matchCommuteConstantToRHS", constant_to_right)
        .applied_by("applyCommuteBinOpOperands");
    helpers.add("matchCommuteFPConstantToRHS", constant_to_right);

    // What LLVM leaves in match data is here already in the plan.
    for name in ["applyBuildFn", "applyBuildFnNoErase", "applyBuildFnMO"] {
        helpers.add(name, |_, _| Some(()));
    }
    helpers.add("eraseInst", |cx, args| cx.erase(args.inst(0)?));
    helpers.add("replaceInstWithUndef", |cx, args| {
        replace_result(cx, args, |cx, ty| Some(cx.build_undef(ty)))
    });
    helpers.add("replaceInstWithConstant", |cx, args| {
        given(cx, args, |cx, ty| Some(cx.build_int(ty, args.int(1)?)))
    });
    helpers
        .add("replaceInstWithFConstant", |cx, args| given(cx, args, |cx, ty| float(cx, ty, args)));
    helpers.add("replaceSingleDefInstWithReg", |cx, args| given(cx, args, |_, _| args.reg(1)));
    helpers.add("replaceSingleDefInstWithOperand", |cx, args| {
        given(cx, args, |cx, _| cx.reg(args.inst(0)?, args.int(1)?.try_into().ok()?))
    });

    helpers.add("spendMove", |cx, _| cx.spend_move());
    helpers.add("isScalar", |cx, args| cx.ty(args.reg(0)?).is_scalar().then_some(()));
    helpers.add("isVector", |cx, args| cx.ty(args.reg(0)?).is_vector().then_some(()));
    helpers.add("isInteger", |cx, args| cx.ty(args.reg(0)?).element().is_scalar().then_some(()));
}

/// `COPY x` becomes `x`.
fn propagate_copy(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let &[Operand::Reg(dst, RegMode::DEF), Operand::Reg(src, RegMode::USE)] =
        cx.operand_slice(cx.root())
    else {
        return None;
    };
    (!cx.ty(dst).is_none() && cx.can_replace(dst, src)).then(|| cx.replace(dst, src))?
}

/// `c op x` becomes `x op c`, so that other rules need look on one side only.
fn constant_to_right(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let first = cx.operands(root).position(|operand| !operand.is_def())?;
    let (left, right) = (cx.reg(root, first)?, cx.reg(root, first + 1)?);
    if !is_fixed(cx, left) || is_fixed(cx, right) {
        return None;
    }
    cx.set_operand(root, first, right);
    cx.set_operand(root, first + 1, left)
}

/// Whether `reg` is a constant, a vector of them, or a constant that is kept from folding.
fn is_fixed(cx: &Rewrite<'_>, reg: Reg) -> bool {
    let is_constant = |opcode| matches!(opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT);
    match cx.producer(reg) {
        Some((vector, Opcode::G_BUILD_VECTOR | Opcode::G_SPLAT_VECTOR)) => {
            let mut lanes = cx.operands(vector).skip(1).map(|lane| cx.producer(lane.reg()?));
            lanes.all(|lane| lane.is_some_and(|(_, opcode)| is_constant(opcode)))
        }
        Some((_, opcode)) => is_constant(opcode) || opcode == Opcode::G_CONSTANT_FOLD_BARRIER,
        None => false,
    }
}

/// Replaces the result of the instruction that is the first argument.
fn replace_result(
    cx: &mut Rewrite<'_>,
    args: &Args,
    make: impl FnOnce(&mut Rewrite<'_>, Type) -> Option<Reg>,
) -> Option<()> {
    let old = cx.reg(args.inst(0)?, 0)?;
    let new = make(cx, cx.ty(old))?;
    cx.replace(old, new)
}

/// The same, unless the second argument was match data: then the match has planned it already.
fn given(
    cx: &mut Rewrite<'_>,
    args: &Args,
    make: impl FnOnce(&mut Rewrite<'_>, Type) -> Option<Reg>,
) -> Option<()> {
    if args.len() < 2 { Some(()) } else { replace_result(cx, args, make) }
}

/// The float literal that is the second argument, where the type holds it exactly.
fn float(cx: &mut Rewrite<'_>, ty: Type, args: &Args) -> Option<Reg> {
    let double = args.int(1)? as u64;
    let single = f64::from_bits(double) as f32;
    let (format, bits) = match ty.element_bits() {
        64 => (FloatFormat::Double, double),
        32 if f64::from(single).to_bits() == double => {
            (FloatFormat::Single, single.to_bits().into())
        }
        16 if double == 0 => (FloatFormat::Half, 0),
        80 if double == 0 => (FloatFormat::X87, 0),
        128 if double == 0 => (FloatFormat::Quad, 0),
        _ => return None,
    };
    Some(cx.build_float(ty, format, bits.into()))
}
