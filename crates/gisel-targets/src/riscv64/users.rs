//! How many low bits of a result its users read, which is how LLVM's table chooses word opcodes.
//!
//! Selection keeps no list of users. Those that matter follow the definition closely and are
//! already selected, so a short look ahead finds them.

use super::names::Names;
use crate::names::Named;
use gisel_vm::{Context, Environment, Inst, Ir, Opcode, Properties, Query};

const LOOK_AHEAD: usize = 8;

/// Whether every user of the result of `inst` is near, and reads no more than its low `bits` bits.
pub(super) fn all_read_at_most<H: Ir + Environment>(
    names: &Names,
    cx: &Context<'_, H>,
    inst: Inst,
    bits: u32,
) -> bool {
    // Uses are counted exactly for the root alone.
    let Some(result) = cx.reg(inst, 0).filter(|_| inst == cx.root()) else { return false };
    let mut unseen = cx.use_count(result);
    let later = core::iter::successors(cx.following(inst), |&inst| cx.following(inst));
    let real =
        later.filter(|&inst| !cx.target().properties(cx.opcode(inst)).contains(Properties::DEBUG));
    for user in real.take(LOOK_AHEAD) {
        for (index, _) in
            cx.operands(user).enumerate().filter(|(_, operand)| operand.reg() == Some(result))
        {
            if bits_read(names, &**cx, user, index).is_none_or(|read| read > bits) {
                return false;
            }
            unseen = unseen.saturating_sub(1);
        }
        if unseen == 0 {
            return true;
        }
    }
    false
}

/// How many low bits of one of its operands a selected instruction reads, if not all.
fn bits_read(names: &Names, ir: &impl Ir, user: Inst, index: usize) -> Option<u32> {
    let opcode = Some(ir.opcode(user));
    let is = |name: &Named<Opcode>| name.found() == opcode;
    let immediate = || u32::try_from(ir.operand(user, 2)?.imm()?).ok();
    let words =
        [names.addw, names.addiw, names.subw, names.mulw, names.slliw, names.srliw, names.sraiw];
    if words.iter().any(is) {
        Some(32)
    } else if is(&names.slli) {
        64_u32.checked_sub(immediate()?)
    } else if is(&names.andi) {
        Some(32 - immediate()?.leading_zeros())
    } else {
        let stores = [(names.sb, 8), (names.sh, 16), (names.sw, 32)];
        stores.iter().find(|(store, _)| index == 0 && is(store)).map(|&(_, bits)| bits)
    }
}
