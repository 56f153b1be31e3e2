//! How many top bits of each instruction's result are copies of its sign.

use super::transfer::{alternatives, loaded_bits};
use super::{Analysis, Booleans, Constants, UndefLanes};
use crate::{Inst, Ir, Opcode, Operand, Query, Reg, SubReg};

impl Analysis {
    pub(super) fn sign_bits_at(&mut self, ir: &impl Ir, reg: Reg, depth: u8) -> u32 {
        let bits = ir.ty(reg).element_bits().max(1);
        let Some(def) = ir.def(reg) else { return 1 };
        if depth == 0 || ir.opcode(def) == Opcode::G_CONSTANT {
            return self.known_at(ir, reg, 0).sign_bits();
        }
        if bits <= 64 && self.entry(ir, reg).sign_depth >= depth {
            return self.entry(ir, reg).sign_bits.into();
        }
        let copies = (ir.reg(def, 0) == Some(reg))
            .then(|| self.sign_copies(ir, def, reg, depth - 1))
            .flatten();
        let count = copies.unwrap_or(1).max(self.known_at(ir, reg, depth).sign_bits()).min(bits);
        if bits <= 64 {
            let entry = self.entry(ir, reg);
            (entry.sign_bits, entry.sign_depth) = (count as u8, depth);
        }
        count
    }

    /// Most rules are simplest in terms of the bits that are not copies: the width that a value needs.
    fn sign_copies(&mut self, ir: &impl Ir, def: Inst, reg: Reg, depth: u8) -> Option<u32> {
        use Opcode as O;
        let bits = ir.ty(reg).element_bits();
        let booleans = self.booleans(ir, reg);
        if matches!(ir.opcode(def), O::G_ASHR | O::G_SHL) && !self.shifts_within(ir, def, depth) {
            return None;
        }
        let mut needs = |index: usize| match ir.operand(def, index).filter(|it| !it.is_def())? {
            Operand::Reg(input, mode) if mode.sub == SubReg::NONE && !ir.ty(input).is_none() => {
                Some(ir.ty(input).element_bits() + 1 - self.sign_bits_at(ir, input, depth))
            }
            _ => None,
        };
        let imm = |index| u32::try_from(ir.operand(def, index)?.imm()?).ok();
        let constant = |index| ir.splat(ir.reg(def, index)?, UndefLanes::Refuse)?.below(bits + 1);
        let needed = match ir.opcode(def) {
            O::COPY if ir.ty(ir.reg(def, 1)?) == ir.ty(reg) => needs(1)?,
            O::G_SEXT | O::G_TRUNC | O::G_SREM => needs(1)?,
            O::G_SEXT_INREG | O::G_ASSERT_SEXT => needs(1)?.min(imm(2)?),
            O::G_SEXTLOAD => loaded_bits(ir, def)?,
            O::G_SBFX => constant(3)?,
            O::G_ASHR => needs(1)?.saturating_sub(constant(2).unwrap_or(0)),
            O::G_SHL => needs(1)? + constant(2)?,
            O::G_AND | O::G_OR | O::G_XOR | O::G_SMIN | O::G_SMAX | O::G_UMIN | O::G_UMAX => {
                needs(1)?.max(needs(2)?)
            }
            O::G_ADD | O::G_SUB => needs(1)?.max(needs(2)?) + 1,
            O::G_MUL => needs(1)? + needs(2)?,
            O::G_SDIV | O::G_ABS => needs(1)? + 1,
            O::G_ICMP | O::G_FCMP if booleans == Booleans::ZeroOrAllOnes => 1,
            O::G_SCMP | O::G_UCMP => 2,
            _ => {
                let wide_enough = |index| {
                    ir.reg(def, index).is_some_and(|input| ir.ty(input).element_bits() >= bits)
                };
                let widest =
                    |most: u32, index| Some(most.max(needs(index).filter(|_| wide_enough(index))?));
                alternatives(ir, def, depth)?.try_fold(1, widest)?
            }
        };
        (bits + 1).checked_sub(needed.max(1))
    }
}
