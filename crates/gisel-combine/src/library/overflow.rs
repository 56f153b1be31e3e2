//! Arithmetic that also reports a carry or an overflow.

use super::numbers::{Comparison, build_not, is_constant, replace_by_bool, replace_by_int, splat};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::ir::analysis::MAX_KNOWN_BITS;
use gisel_vm::{Args, Flags, Ir, Opcode as O, Predicate as P, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchMulOBy2", double);
    helpers.add("matchMulOBy0", |cx, _| {
        let [_, carry, _, factor] = cx.regs(cx.root())?;
        splat(cx, factor).filter(Int::is_zero)?;
        replace_by_int(cx, 0);
        replace_by_bool(cx, carry, false)
    });
    helpers.add("matchAddEToAddO", drop_carry_in);
    helpers.add("matchAddOverflow", |cx, args| {
        settle_carry(cx, args).or_else(|| gather_addends(cx, args)).or_else(|| commute(cx))
    });
    helpers.add("matchSuboCarryOut", settle_carry);
    helpers.add("settleCarry", settle_carry);
    helpers.add("gatherAddends", gather_addends);
    helpers.add("compareForCarry", compare_for_carry);
}

/// Replaces both results of the root by those of a new instruction.
fn replace_both(cx: &mut Rewrite<'_>, opcode: O, inputs: [Reg; 2]) -> Option<()> {
    let old: [Reg; 2] = cx.regs(cx.root())?;
    let new = old.map(|reg| cx.new_reg(cx.ty(reg)));
    cx.build_inst(opcode, &new, inputs);
    cx.replace(old[0], new[0]);
    cx.replace(old[1], new[1])
}

/// `x * 2` becomes `x + x`. In two signed bits that constant is -2.
fn double(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, _, x, factor] = cx.regs(cx.root())?;
    let sum = if cx.opcode(cx.root()) == O::G_SMULO { O::G_SADDO } else { O::G_UADDO };
    (splat(cx, factor)?.to_i64() == Some(2)).then_some(())?;
    let x = cx.build_frozen(x);
    replace_both(cx, sum, [x, x])
}

fn drop_carry_in(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, _, x, y, carry] = cx.regs(cx.root())?;
    let opcode = match cx.opcode(cx.root()) {
        O::G_UADDE => O::G_UADDO,
        O::G_SADDE => O::G_SADDO,
        O::G_USUBE => O::G_USUBO,
        O::G_SSUBE => O::G_SSUBO,
        _ => return None,
    };
    splat(cx, carry)?.is_zero().then(|| replace_both(cx, opcode, [x, y]))?
}

fn commute(cx: &mut Rewrite<'_>) -> Option<()> {
    let [_, _, x, y] = cx.regs(cx.root())?;
    let swaps = is_constant(cx, x) && !is_constant(cx, y);
    swaps.then(|| replace_both(cx, cx.opcode(cx.root()), [y, x]))?
}

/// Where the carry is unused or known, plain arithmetic will do.
fn settle_carry(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, carry, x, y] = cx.regs(cx.root())?;
    let (plain, signed) = match cx.opcode(cx.root()) {
        O::G_UADDO => (O::G_ADD, false),
        O::G_SADDO => (O::G_ADD, true),
        O::G_USUBO => (O::G_SUB, false),
        O::G_SSUBO => (O::G_SUB, true),
        O::G_UMULO => (O::G_MUL, false),
        O::G_SMULO => (O::G_MUL, true),
        _ => return None,
    };
    if cx.use_count(carry) == 0 {
        return cx.replace_root_with(plain, [x, y]);
    }
    let overflows = overflows(cx, plain, signed, x, y)?;
    let flags = match (overflows, signed) {
        (true, _) => Flags::NONE,
        (false, true) => Flags::NO_SIGNED_WRAP,
        (false, false) => Flags::NO_UNSIGNED_WRAP,
    };
    let result = cx.build_with(plain, cx.ty(dst), [x, y], flags);
    cx.replace(dst, result);
    replace_by_bool(cx, carry, overflows)
}

/// A wide sum or difference of which only the carry is used becomes comparisons, on a target without
/// carries. LLVM's legalizer would make the same, but then cannot remove the unused result.
fn compare_for_carry(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, carry, x, y], opcode) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let ty = Some(cx.ty(dst)).filter(|ty| ty.is_scalar() && ty.bits() > 64)?;
    (cx.use_count(dst) == 0 && !cx.is_legal(opcode, &[])).then_some(())?;
    let compare = |cx: &mut Rewrite<'_>, left, predicate, right| {
        Comparison { dst: carry, predicate, left, right }.build(cx, Flags::NONE)
    };
    let overflows = match opcode {
        O::G_UADDO => {
            let room = build_not(cx, y);
            compare(cx, x, P::Ugt, room)
        }
        O::G_USUBO => compare(cx, x, P::Ult, y),
        // Without an overflow, the result is below `x` just where `y` takes something away.
        O::G_SADDO | O::G_SSUBO => {
            let (plain, lowers) =
                if opcode == O::G_SADDO { (O::G_ADD, P::Slt) } else { (O::G_SUB, P::Sgt) };
            let [x, y] = [x, y].map(|input| cx.build_frozen(input));
            let (result, zero) = (cx.build(plain, ty, [x, y]), cx.build_int(ty, 0));
            let tests = [compare(cx, result, P::Slt, x), compare(cx, y, lowers, zero)];
            cx.build(O::G_XOR, cx.ty(carry), tests)
        }
        _ => return None,
    };
    cx.replace(carry, overflows)
}

/// Whether the operation overflows, if that is the same for all that `x` and `y` can be.
fn overflows(cx: &Rewrite<'_>, opcode: O, signed: bool, x: Reg, y: Reg) -> Option<bool> {
    let bits = Some(cx.ty(x).element_bits()).filter(|&bits| bits <= MAX_KNOWN_BITS)?;
    let wide = if opcode == O::G_MUL { 2 * bits + 1 } else { bits + 2 };
    let widen = |value: Int| if signed { value.sext(wide) } else { value.zext(wide) };
    let limits = |bits| match signed {
        true => [Int::signed_min(bits), Int::signed_max(bits)].map(widen),
        false => [Int::zero(bits), Int::all_ones(bits)].map(widen),
    };
    let bounds = |reg| {
        let (low, high) = cx.known_bits(reg).range(signed);
        let [least, most] =
            limits(if signed { (bits + 1).saturating_sub(cx.sign_bits(reg)) } else { bits });
        [
            core::cmp::max_by(widen(low), least, Int::cmp_signed),
            core::cmp::min_by(widen(high), most, Int::cmp_signed),
        ]
    };
    // Each of these operations has its extremes at the corners.
    let (xs, ys, [least, most]) = (bounds(x), bounds(y), limits(bits));
    let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| {
        let exact = match opcode {
            O::G_ADD => &xs[i] + &ys[j],
            O::G_SUB => &xs[i] - &ys[j],
            _ => &xs[i] * &ys[j],
        };
        (exact.cmp_signed(&least).is_lt(), exact.cmp_signed(&most).is_gt())
    });
    let (below, above) = corners[0];
    corners.iter().all(|&corner| corner == (below, above)).then_some(below || above)
}

/// `addo(x + c1, c2)` becomes `addo(x, c1 + c2)` where neither inner sum can overflow.
fn gather_addends(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, _, inner, second], opcode) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let signed = opcode == O::G_SADDO;
    let promise = if signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
    let sum = cx.def_with(inner, O::G_ADD).filter(|&sum| cx.flags(sum).contains(promise))?;
    let [_, x, first] = cx.regs(sum)?;
    let (total, false) = splat(cx, first)?.exactly(&splat(cx, second)?, signed, |a, b| a + b)
    else {
        return None;
    };
    let total = cx.build_constant(cx.ty(dst), &total);
    replace_both(cx, opcode, [x, total])
}
