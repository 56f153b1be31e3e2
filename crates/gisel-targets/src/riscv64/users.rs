//! How many low bits of a result its users read, which is how LLVM's table chooses word opcodes.
//!
//! Selection keeps no list of users. Those that matter follow the definition closely and are
//! already selected, so a short look ahead finds them.

use alloc::vec::Vec;
use gisel_vm::{Context, Environment, Inst, Ir, Opcode, Properties, Query, Target};

const LOOK_AHEAD: usize = 8;

gisel_vm::bytecode::branching_enum! {
    /// What a selected instruction reads of its inputs.
    #[derive(Clone, Copy, Debug)]
    enum Reading: u8 {
        All,
        Word,
        /// What its shift to the left keeps.
        Shifted,
        /// What its mask keeps.
        Masked,
        /// So many bits of its first.
        Stored(u8),
    }
}

const READINGS: [(&str, Reading); 12] = [
    ("ADDW", Reading::Word),
    ("ADDIW", Reading::Word),
    ("SUBW", Reading::Word),
    ("MULW", Reading::Word),
    ("SLLIW", Reading::Word),
    ("SRLIW", Reading::Word),
    ("SRAIW", Reading::Word),
    ("SLLI", Reading::Shifted),
    ("ANDI", Reading::Masked),
    ("SB", Reading::Stored(8)),
    ("SH", Reading::Stored(16)),
    ("SW", Reading::Stored(32)),
];

/// The [`Reading`] of each opcode.
#[derive(Debug)]
pub(super) struct Readings(Vec<Reading>);

impl Readings {
    pub(super) fn new(target: &Target) -> Readings {
        let mut all = Vec::new();
        for (name, reading) in READINGS {
            if let Some(at) = target.opcode(name).map(Opcode::index) {
                all.resize(all.len().max(at + 1), Reading::All);
                all[at] = reading;
            }
        }
        Readings(all)
    }

    /// Whether every user of the result of `inst` is near, and reads no more than its low `bits` bits.
    #[inline]
    pub(super) fn all_read_at_most<H: Ir + Environment>(
        &self,
        cx: &Context<'_, H>,
        inst: Inst,
        bits: u32,
    ) -> bool {
        // Uses are counted exactly for the root alone.
        let Some(result) = cx.reg(inst, 0).filter(|_| inst == cx.root()) else { return false };
        let (mut unseen, mut user, mut left) = (cx.use_count(result), inst, LOOK_AHEAD);
        while left != 0
            && let Some(next) = cx.following(user)
        {
            user = next;
            if is_debug(cx, user) {
                continue;
            }
            left -= 1;
            for (index, operand) in cx.operands(user).enumerate() {
                if operand.reg() == Some(result) {
                    if self.bits_read(&**cx, user, index).is_none_or(|read| read > bits) {
                        return false;
                    }
                    unseen = unseen.saturating_sub(1);
                }
            }
            if unseen == 0 {
                return true;
            }
        }
        false
    }

    /// How many low bits of one of its operands a selected instruction reads, if not all.
    #[inline(always)]
    fn bits_read(&self, ir: &impl Ir, user: Inst, index: usize) -> Option<u32> {
        let immediate = || u32::try_from(ir.operand(user, 2)?.imm()?).ok();
        match *self.0.get(ir.opcode(user).index())? {
            Reading::All => None,
            Reading::Word => Some(32),
            Reading::Shifted => 64_u32.checked_sub(immediate()?),
            Reading::Masked => Some(32 - immediate()?.leading_zeros()),
            Reading::Stored(bits) => (index == 0).then_some(bits.into()),
        }
    }
}

/// Debug values have target-independent opcodes.
#[inline(always)]
fn is_debug<H: Ir>(cx: &Context<'_, H>, inst: Inst) -> bool {
    let opcode = cx.opcode(inst);
    opcode < Opcode::FIRST_TARGET && cx.target().properties(opcode).contains(Properties::DEBUG)
}
