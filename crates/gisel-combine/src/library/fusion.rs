//! Fused multiply-add. It rounds once where the two instructions round twice, so both must have
//! `contract`, and the target must say that it pays.

use super::floats::keeps_signs;
use crate::{Helpers, Rewrite, Stage};
use gisel_vm::{Args, Flags, Ir, Opcode, Reg, Type};

pub(super) fn register(helpers: &mut Helpers) {
    for name in [
        "matchCombineFAddFMulToFMadOrFMA",
        "matchCombineFAddFpExtFMulToFMadOrFMA",
        "matchCombineFSubFMulToFMadOrFMA",
        "matchCombineFSubFNegFMulToFMadOrFMA",
        "matchCombineFSubFpExtFMulToFMadOrFMA",
        "matchCombineFSubFpExtFNegFMulToFMadOrFMA",
    ] {
        helpers.add(name, fuse);
    }
    helpers.add("matchCombineFAddFMAFMulToFMadOrFMA", fuse_nested);
    helpers.add("matchCombineFAddFpExtFMulToFMadOrFMAAggressive", fuse_nested);
}

/// The root's type, and how the target fuses at it.
struct Fuser {
    ty: Type,
    opcode: Opcode,
    aggressive: bool,
}

/// `x * y`, perhaps negated, and perhaps of a narrower type than the sum.
#[derive(Clone, Copy)]
struct Product {
    factors: [Reg; 2],
    negated: bool,
    flags: Flags,
    uses: u32,
}

impl Fuser {
    fn of_root(cx: &Rewrite<'_>) -> Option<Fuser> {
        let ([dst], lowering) = (
            cx.regs(cx.root()).filter(|_| cx.flags(cx.root()).contains(Flags::CONTRACT))?,
            cx.lowering(),
        );
        let ty = cx.ty(dst);
        let opcode = match cx.stage() == Stage::PostLegalize && lowering.has_fmad(ty) {
            true => Opcode::G_FMAD,
            false => lowering.is_fma_faster(ty).then_some(Opcode::G_FMA)?,
        };
        Some(Fuser { ty, opcode, aggressive: lowering.fuses_aggressively(ty) })
    }

    /// The product that `reg` is, through a negation and an extension in either order.
    fn product(&self, cx: &Rewrite<'_>, mut reg: Reg) -> Option<Product> {
        let (mut negated, mut shared) = (false, false);
        let any_zero = |inst| cx.flags(inst).contains(Flags::NO_SIGNED_ZEROS);
        for _ in 0..4 {
            let (def, opcode) =
                cx.producer(reg).filter(|_| self.aggressive || cx.has_one_use(reg))?;
            shared |= self.aggressive && !cx.has_one_use(reg);
            // Its other users might see a zero of the other sign than the sum does.
            if shared && any_zero(def) && !any_zero(cx.root()) {
                return None;
            }
            match opcode {
                Opcode::G_FNEG if keeps_signs(cx, reg).is_some() => negated = !negated,
                Opcode::G_FPEXT
                    if cx.lowering().folds_fpext(cx.ty(cx.regs::<2>(def)?[1]), self.ty) => {}
                Opcode::G_FMUL if cx.flags(def).contains(Flags::CONTRACT) => {
                    let [_, x, y] = cx.regs(def)?;
                    return Some(Product {
                        factors: [x, y],
                        negated,
                        flags: cx.flags(def),
                        uses: cx.use_count(reg),
                    });
                }
                _ => return None,
            }
            reg = cx.regs::<2>(def)?[1];
        }
        None
    }

    /// `product + addend`. It may overflow where the pair did not, so it promises nothing of that.
    fn build(&self, cx: &mut Rewrite<'_>, product: Product, addend: Reg) -> Reg {
        let ty = self.ty;
        let [x, y] = product.factors.map(|factor| {
            if cx.ty(factor) == ty { factor } else { cx.build(Opcode::G_FPEXT, ty, [factor]) }
        });
        let x = if product.negated { cx.build(Opcode::G_FNEG, ty, [x]) } else { x };
        let flags = (cx.flags(cx.root()) & product.flags).without(Flags::NO_INFS);
        cx.build_with(self.opcode, ty, [x, y, addend], flags)
    }
}

/// `±(x * y) ± z`. Of two products, the one with fewer uses is fused.
fn fuse(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (fuser, [_, a, b]) = (Fuser::of_root(cx)?, cx.regs(cx.root())?);
    let subtracts = cx.opcode(cx.root()) == Opcode::G_FSUB;
    if subtracts {
        keeps_signs(cx, a)?;
    }
    let fused = match (fuser.product(cx, a), fuser.product(cx, b)) {
        (Some(left), right) if right.is_none_or(|right| left.uses <= right.uses) => {
            let addend = if subtracts { cx.build(Opcode::G_FNEG, fuser.ty, [b]) } else { b };
            fuser.build(cx, left, addend)
        }
        (_, right) => right.map(|right| {
            fuser.build(cx, Product { negated: right.negated != subtracts, ..right }, a)
        })?,
    };
    cx.replace_root(fused)
}

/// `fma(x, y, u * v) + z` becomes `fma(x, y, fma(u, v, z))`, which also reassociates. Only a target
/// that fuses aggressively does so through an extension.
fn fuse_nested(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let fuser = Fuser::of_root(cx).filter(|_| cx.flags(cx.root()).contains(Flags::REASSOC))?;
    let [_, a, b] = cx.regs(cx.root())?;
    let (outer, inner, z) = super::numbers::either_order(a, b).find_map(|(sum, z)| {
        let narrow = cx.defined_by(sum, Opcode::G_FPEXT).map(|[_, narrow]| narrow);
        let fused = narrow
            .filter(|&narrow| cx.lowering().folds_fpext(cx.ty(narrow), fuser.ty))
            .unwrap_or(sum);
        let (def, _) = cx.producer(fused).filter(|&(_, opcode)| opcode == fuser.opcode)?;
        let [_, x, y, addend] = cx.regs(def)?;
        let inner = fuser.product(cx, addend)?;
        let allowed = cx.flags(def).contains(Flags::CONTRACT | Flags::REASSOC)
            && cx.has_one_use(sum)
            && cx.has_one_use(fused);
        let outer = Product {
            factors: [x, y],
            negated: false,
            flags: cx.flags(def).without(Flags::NO_NANS),
            uses: 1,
        };
        (allowed && (fuser.aggressive || cx.ty(inner.factors[0]) == fuser.ty))
            .then_some((outer, inner, z))
    })?;
    let addend = fuser.build(cx, Product { flags: inner.flags & outer.flags, ..inner }, z);
    let fused = fuser.build(cx, outer, addend);
    cx.replace_root(fused)
}
