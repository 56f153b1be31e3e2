//! Undefined values, and the freezes that pin them down.

use crate::{Defined, Helpers, Rewrite};
use alloc::vec::Vec;
use gisel_vm::{Args, Flags, Inst, Ir, Opcode, Operand, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchAnyExplicitUseIsUndef", |cx, args| {
        inputs(cx, args.inst(0)?).any(|input| cx.is_undef(input)).then_some(())
    });
    helpers.add("matchAllExplicitUsesAreUndef", |cx, args| {
        inputs(cx, args.inst(0)?).all(|input| cx.is_undef(input)).then_some(())
    });
    helpers.add("matchOperandIsUndef", operand_is_undef);
    helpers.add("matchUndefStore", |cx, args| {
        let store = args.inst(0)?;
        cx.simple_access(store).and(cx.reg(store, 0)).filter(|&value| cx.is_undef(value)).map(drop)
    });
    helpers.add("isGuaranteedNotToBeUndefOrPoison", |cx, args| {
        cx.is_defined(args.reg(0)?).then_some(())
    });
    helpers.add("isGuaranteedNotToBePoison", |cx, args| {
        args.reg(0).filter(|&reg| cx.is_undef(reg) || cx.is_defined(reg)).map(drop)
    });
    helpers.add("isNotUndef", |cx, args| cx.is_defined(args.reg(0)?).then_some(()));
    helpers.add("pushFreeze", push_freeze);
    helpers
        .add("push_freeze_to_prevent_poison_from_propagating.match", push_freeze)
        .for_code(&[0xa72f_2a03_cf71_18eb]);
}

/// The registers that `inst` reads.
pub(super) fn inputs<'a>(cx: &'a Rewrite<'_>, inst: Inst) -> impl Iterator<Item = Reg> + 'a {
    cx.operand_slice(inst)
        .iter()
        .filter(|operand| !operand.is_def())
        .filter_map(|operand| operand.reg())
}

/// An undefined amount of a shift counts only if it could be too large, which makes any result right.
fn operand_is_undef(cx: &mut Rewrite<'_>, args: &Args) -> Option<()> {
    let (inst, index) = (args.inst(0)?, args.int(1)?.try_into().ok()?);
    let operand = cx.reg(inst, index).filter(|&reg| cx.is_undef(reg))?;
    let is_amount =
        index == 2 && matches!(cx.opcode(inst), Opcode::G_SHL | Opcode::G_LSHR | Opcode::G_ASHR);
    let width = cx.ty(cx.reg(inst, 0)?).element_bits();
    (!is_amount || cx.ty(operand).element_bits() > width.checked_ilog2()?).then_some(())
}

/// `freeze(op(x, defined))` becomes `op(freeze(x), defined)`, where `op` makes no poison of its own.
fn push_freeze(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, src] = cx.regs(cx.root())?;
    let (def, opcode) = cx.producer(src)?;
    let stays = matches!(opcode, Opcode::G_PHI | Opcode::G_FREEZE | Opcode::COPY)
        || cx.operand(def, 1)?.is_def();
    if stays || !cx.has_one_use(src) || cx.creates_poison(def) || cx.is_defined(src) {
        return None;
    }
    let mut doubtful = inputs(cx, def).filter(|&input| !cx.is_defined(input));
    let first = doubtful.next();
    doubtful.all(|other| Some(other) == first).then_some(())?;
    drop(doubtful);
    cx.spend_move()?;
    let frozen = first.map(|input| cx.build(Opcode::G_FREEZE, cx.ty(input), [input]));
    let thawed = |operand: &Operand| {
        frozen.filter(|_| operand.reg() == first).map_or(*operand, Operand::from)
    };
    let operands: Vec<Operand> = cx.operand_slice(def)[1..].iter().map(thawed).collect();
    let flags = cx.flags(def) & Flags::FAST_MATH.without(Flags::NO_NANS | Flags::NO_INFS);
    let new = cx.build_with(opcode, cx.ty(dst), operands, flags);
    cx.replace(dst, new)
}
