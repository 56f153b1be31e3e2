//! Extensions of phis.

use super::numbers::splat;
use crate::{Helpers, Position, Rewrite};
use alloc::{collections::BTreeMap, vec::Vec};
use core::iter::successors;
use gisel_vm::{Args, Inst, Ir, Opcode as O, Operand, Properties, Query, Reg, Type};

/// The most extensions that may take the place of one that follows a phi.
const MAX_PHI_EXTENDS: usize = 2;

/// The most inputs of a phi that is extended, and the most phis that are passed to place each.
const MAX_PHIS: usize = 256;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchExtendThroughPhis", extend_of_phi);
}

#[inline]
pub(super) fn is_extend(opcode: O) -> bool {
    matches!(opcode, O::G_ANYEXT | O::G_SEXT | O::G_ZEXT)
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
        // No extension can follow a terminator.
        let def =
            cx.def(value).filter(|&it| !cx.properties(it).contains(Properties::TERMINATOR))?;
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

/// An extension of `x`, done at once if `x` is a constant.
fn build_cast(cx: &mut Rewrite<'_>, extend: O, ty: Type, x: Reg) -> Reg {
    let Some(value) = splat(cx, x) else { return cx.build(extend, ty, [x]) };
    // Small negative numbers are cheaper to make than their zero extensions.
    let is_signed = extend == O::G_SEXT || extend == O::G_ANYEXT && value.bits() > 1;
    let bits = ty.element_bits();
    cx.build_constant(ty, &if is_signed { value.sext(bits) } else { value.zext(bits) })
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
