//! Freezes, which move towards the values that may be undefined.

use crate::{Defined, Helpers, Rewrite};
use alloc::vec::Vec;
use gisel_vm::{Args, Flags, Inst, Ir, Opcode, Operand, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("pushFreeze", push_freeze);
}

/// The registers that `inst` reads.
pub(super) fn inputs<'a>(cx: &'a Rewrite<'_>, inst: Inst) -> impl Iterator<Item = Reg> + 'a {
    cx.operand_slice(inst)
        .iter()
        .filter(|operand| !operand.is_def())
        .filter_map(|operand| operand.reg())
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
