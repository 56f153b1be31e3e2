//! Extensions and truncations of one another, of selects and of phis.

use super::folding::build_cast;
use super::numbers::{build_op, is_constant};
use crate::{Helpers, Int, Position, Rewrite};
use alloc::{collections::BTreeMap, vec::Vec};
use core::iter::successors;
use gisel_vm::{Args, Flags, Inst, Ir, Opcode as O, Operand, Query, Reg};

/// The fewest bits worth a `G_SEXT_INREG`. Narrower ones are often a Boolean's, and fold otherwise.
const LEAST_INREG_BITS: u32 = 8;
/// The most extensions that may take the place of one that follows a phi.
const MAX_PHI_EXTENDS: usize = 2;

/// The most inputs of a phi that is extended, and the most phis that are passed to place each.
const MAX_PHIS: usize = 256;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchExtOfExt", extend_twice);
    helpers.add("matchTruncateOfExt", trunc_of_extend);
    for name in [
        "extendOfTrunc",
        "matchCombineAnyExtTrunc",
        "matchCombineZextTrunc",
        "matchZextOfTrunc",
        "matchSextOfTrunc",
    ] {
        helpers.add(name, extend_of_trunc);
    }
    helpers.add("matchNonNegZext", |cx, _| {
        let [dst, x] = cx.regs(cx.root())?;
        let cheaper = cx.flags(cx.root()).contains(Flags::NON_NEG)
            && cx.lowering().prefers_sext(cx.ty(x), cx.ty(dst));
        cheaper.then(|| cx.replace_root_with(O::G_SEXT, [x]))?
    });
    helpers.add("matchRedundantSextInReg", sext_inreg_twice);
    helpers.add("matchCastOfSelect", cast_of_select);
    helpers.add("matchExtendThroughPhis", extend_of_phi).applied_by("applyExtendThroughPhis");
}

#[inline]
pub(super) fn is_extend(opcode: O) -> bool {
    matches!(opcode, O::G_ANYEXT | O::G_SEXT | O::G_ZEXT)
}

/// The extension that defines the root's input, its opcode and its input.
fn extension(cx: &Rewrite<'_>) -> Option<(Inst, O, Reg)> {
    let (inst, opcode) = cx.producer(cx.reg(cx.root(), 1)?).filter(|it| is_extend(it.1))?;
    Some((inst, opcode, cx.reg(inst, 1)?))
}

fn extend_twice(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, middle], (first, inner, x)) = (cx.regs(cx.root())?, extension(cx)?);
    let opcode = match (cx.opcode(cx.root()), inner) {
        (O::G_ZEXT, O::G_SEXT) => return None,
        (outer, O::G_ANYEXT) => outer,
        _ => inner,
    };
    // Only the inner one's `nneg` speaks of `x`.
    let flags = cx.flags(first) & Flags::NON_NEG;
    let once = cx.has_one_use(middle).then(|| cx.build_with(opcode, cx.ty(dst), [x], flags))?;
    cx.replace(dst, once)
}

fn trunc_of_extend(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, wide], (_, extend, x)) = (cx.regs(cx.root())?, extension(cx)?);
    let extends = cx.ty(x).element_bits() < cx.ty(dst).element_bits();
    let result =
        (!extends || cx.has_one_use(wide)).then(|| cx.build_resize(extend, cx.ty(dst), x))?;
    cx.replace(dst, result)
}

/// An extension undoes a truncation that dropped only what it brings back.
fn extend_of_trunc(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, narrow], extend) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let trunc = cx.def_with(narrow, O::G_TRUNC)?;
    let (x, ty, kept) = (cx.reg(trunc, 1)?, cx.ty(dst), cx.ty(narrow).element_bits());
    let (dropped, same_width) = (cx.ty(x).element_bits().checked_sub(kept)?, cx.ty(x) == ty);
    let promises = |flag| cx.flags(trunc).contains(flag);
    let undoes = match extend {
        O::G_ZEXT => {
            promises(Flags::NO_UNSIGNED_WRAP) || cx.known_bits(x).leading_zeros() >= dropped
        }
        O::G_SEXT => promises(Flags::NO_SIGNED_WRAP) || cx.sign_bits(x) > dropped,
        _ => true,
    };
    if undoes {
        let result = cx.build_resize(extend, ty, x);
        return cx.replace(dst, result);
    }
    if extend == O::G_ZEXT
        && same_width
        && ty.is_vector()
        && !cx.lowering().can_legalize(extend, &[ty, cx.ty(narrow)])
    {
        let masked = build_op(cx, O::G_AND, x, &Int::low_mask(ty.element_bits(), kept));
        return cx.replace(dst, masked);
    }
    let in_place = extend == O::G_SEXT && same_width && kept >= LEAST_INREG_BITS;
    in_place
        .then(|| cx.replace_root_with(O::G_SEXT_INREG, [x.into(), Operand::Imm(kept.into())]))?
}

/// Of two `G_SEXT_INREG` in a row only the narrower counts.
fn sext_inreg_twice(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let middle = cx.reg(cx.root(), 1)?;
    let inner = cx.def_with(middle, O::G_SEXT_INREG)?;
    let (first, second) = (cx.operand(inner, 2)?, cx.operand(cx.root(), 2)?);
    match first.imm()? <= second.imm()? {
        true => cx.replace_root(middle),
        false => cx.replace_root_with(O::G_SEXT_INREG, [cx.reg(inner, 1)?.into(), second]),
    }
}

/// A cast that is free goes into the arms of a select, if it will vanish in one of them.
fn cast_of_select(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, chosen], cast) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let [_, condition, yes, no] = cx.defined_by(chosen, O::G_SELECT)?;
    let (from, ty) = (cx.ty(chosen), cx.ty(dst));
    let free = match cast {
        O::G_TRUNC => cx.lowering().is_trunc_free(from, ty),
        _ => cast != O::G_SEXT && cx.lowering().is_zext_free(from, ty),
    };
    let absorbs = |arm| is_constant(cx, arm) || cx.producer(arm).is_some_and(|it| is_extend(it.1));
    if !(free && cx.has_one_use(chosen) && (absorbs(yes) || absorbs(no))) {
        return None;
    }
    cx.spend_move()?;
    let [yes, no] = [yes, no].map(|arm| build_cast(cx, cast, ty, arm));
    cx.replace_root_with(O::G_SELECT, [condition, yes, no])
}

/// The extension that is a phi's only user goes to the phi's inputs. The root is either of the two.
fn extend_of_phi(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let extend = match cx.opcode(cx.root()) {
        O::G_PHI => cx.users(cx.reg(cx.root(), 0)?).next()?,
        _ => cx.root(),
    };
    let opcode = Some(cx.opcode(extend)).filter(|&opcode| is_extend(opcode))?;
    let [dst, narrow] = cx.regs(extend)?;
    let ty = Some(cx.ty(dst)).filter(|ty| ty.is_scalar() && cx.has_one_use(narrow))?;
    let phi = cx.def_with(narrow, O::G_PHI)?;
    if opcode != O::G_ANYEXT && (folds_into_address(cx, dst) || !inputs_absorb_extends(cx, phi)) {
        return None;
    }
    (cx.num_operands(phi) / 2 <= MAX_PHIS).then(|| cx.spend_move())??;
    let mut extended = BTreeMap::new();
    let mut inputs: Vec<Operand> = cx.operands(phi).skip(1).collect();
    for input in &mut inputs {
        let Some(value) = input.reg() else { continue };
        let def = cx.def(value)?;
        let phis = successors(Some(def), |&inst| cx.next_inst(inst));
        if phis.take_while(|&inst| cx.opcode(inst) == O::G_PHI).nth(MAX_PHIS).is_some() {
            return None;
        }
        cx.place(Position::After(def));
        let wide = extended.entry(value.0).or_insert_with(|| build_cast(cx, opcode, ty, value));
        *input = (*wide).into();
    }
    cx.place(Position::Before(phi));
    let wide = cx.build(O::G_PHI, ty, inputs);
    cx.replace(dst, wide)
}

fn folds_into_address(cx: &Rewrite<'_>, offset: Reg) -> bool {
    cx.lowering().folds_extends()
        && cx.use_count(offset) == 1
        && cx.users(offset).all(|user| cx.opcode(user) == O::G_PTR_ADD)
}

/// Whether the phi has few distinct inputs, each from something that can take in an extension.
fn inputs_absorb_extends(cx: &Rewrite<'_>, phi: Inst) -> bool {
    let mut seen = arrayvec::ArrayVec::<Inst, MAX_PHI_EXTENDS>::new();
    cx.operands(phi).skip(1).filter_map(Operand::reg).all(|input| {
        cx.producer(input).is_some_and(|(def, opcode)| {
            (is_extend(opcode) || matches!(opcode, O::G_LOAD | O::G_TRUNC | O::G_CONSTANT))
                && (seen.contains(&def) || seen.try_push(def).is_ok())
        })
    })
}
