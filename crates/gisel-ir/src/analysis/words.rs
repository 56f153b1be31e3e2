//! The known bits of registers of at most 64 bits, which are nearly all.
//!
//! For the commonest instructions this finds what the general transfer functions would, and asks about
//! the same inputs in the same order, but on machine words.

use super::constants::plain_word;
use super::transfer::loaded_bits;
use super::{Analysis, Constants, fan_out};
use crate::int::word_mask;
use crate::{Inst, Ir, Opcode, Operand, Query, Reg, RegMode};

/// The zeros and the ones of an input, and a mask of its width.
type Input = (u64, u64, u64);

/// The low `bits` bits, from 1 to 64, with copies of the highest above them.
#[inline]
fn sign_extended(word: u64, bits: u32) -> u64 {
    ((word << (64 - bits)) as i64 >> (64 - bits)) as u64
}

impl Analysis {
    /// The zeros and ones of a register of at most 64 bits, with anything above its width.
    #[inline(always)]
    pub(crate) fn known_word(&mut self, ir: &impl Ir, reg: Reg, depth: u8) -> (u64, u64) {
        let Some(def) = ir.def(reg) else { return (0, 0) };
        let opcode = ir.opcode(def);
        if opcode == Opcode::G_CONSTANT {
            let value = plain_word(ir, reg).or_else(|| Some(ir.int(reg)?.word(0)));
            return value.map_or((0, 0), |value| (!value, value));
        }
        let is_physical = || opcode == Opcode::COPY && ir.reg(def, 1).is_none();
        if Analysis::OPAQUE.contains(&opcode) || is_physical() {
            return (0, 0);
        }
        let entry = self.entry(ir, reg);
        if entry.known_depth >= depth {
            return (entry.zero, entry.one);
        }
        self.remember_word(ir, def, reg, depth)
    }

    #[inline(never)]
    fn remember_word(&mut self, ir: &impl Ir, def: Inst, reg: Reg, depth: u8) -> (u64, u64) {
        let known = self.common_word(ir, def, reg, depth - 1).unwrap_or_else(|| {
            let known = self.work_out(ir, reg, depth);
            (known.zero.word(0), known.one.word(0))
        });
        let entry = self.entry(ir, reg);
        ((entry.zero, entry.one), entry.known_depth) = (known, depth);
        known
    }

    #[inline(never)]
    fn input_word(&mut self, ir: &impl Ir, def: Inst, index: usize, depth: u8) -> Option<Input> {
        let Operand::Reg(input, RegMode::USE) = ir.operand(def, index)? else { return None };
        let width = Some(ir.ty(input).element_bits()).filter(|width| (1..=64).contains(width))?;
        let ((zero, one), mask) = (self.known_word(ir, input, depth), word_mask(width));
        Some((zero & mask, one & mask, mask))
    }

    /// `None` leaves it to the general functions. Comparisons spare the indirect jump of a `match`.
    #[inline(always)]
    fn common_word(&mut self, ir: &impl Ir, def: Inst, reg: Reg, depth: u8) -> Option<(u64, u64)> {
        use Opcode as O;
        let (opcode, bits) = (ir.opcode(def), ir.ty(reg).element_bits());
        let (is_legalized, mask) = (self.is_legalized, word_mask(bits));
        let is = |wanted| core::hint::black_box(opcode) == wanted;
        let mut input = |index| self.input_word(ir, def, index, depth);
        let whole = |input: Option<Input>| input.filter(|it| it.2 == mask);
        if is(O::G_ZEXTLOAD) {
            Some((!word_mask(loaded_bits(ir, def).filter(|&loaded| loaded <= bits)?), 0))
        } else if is(O::G_AND) {
            let (a, b) = (input(1)?, input(2)?);
            Some((a.0 | b.0, a.1 & b.1))
        } else if is(O::G_TRUNC) || is(O::G_ZEXT) {
            input(1).map(|(zero, one, narrow)| (zero | !narrow, one))
        } else if is(O::G_PHI) {
            let count = Some(ir.num_operands(def)).filter(|&count| count > 1)?;
            let mut common = if count / 2 <= fan_out(depth) { (mask, mask) } else { (0, 0) };
            let mut index = 1;
            while index < count && common != (0, 0) {
                let (zero, one, _) = whole(input(index))?;
                (common, index) = ((common.0 & zero, common.1 & one), index + 2);
            }
            Some(common)
        } else if is(O::G_ADD) {
            let b = whole(input(2))?;
            if b.0 | b.1 == 0 {
                return Some((0, 0));
            }
            let a = whole(input(1))?;
            let (least, greatest) = (a.1.wrapping_add(b.1), (!a.0).wrapping_add(!b.0));
            let known = (a.0 | a.1) & (b.0 | b.1) & !(least ^ greatest);
            Some((known & !least, known & least))
        } else if is(O::G_SEXT) || is(O::G_ASSERT_SEXT) {
            let stated = ir.operand(def, 2).and_then(Operand::imm);
            let (zero, one, narrow) = input(1)?;
            let low = if is(O::G_SEXT) { narrow.trailing_ones().into() } else { stated? };
            let low = u32::try_from(low).ok().filter(|low| (1..=bits).contains(low))?;
            Some((sign_extended(zero, low), sign_extended(one, low)))
        } else if (is(O::G_SHL) || is(O::G_LSHR)) && !is_legalized {
            let by = plain_word(ir, ir.reg(def, 2)?)?;
            let fits = by < bits.into();
            let (zero, one, _) = whole(fits.then(|| input(1))?)?;
            let shifted = |word: u64| if is(O::G_SHL) { word << by } else { word >> by };
            Some((!shifted(!zero & mask), shifted(one)))
        } else if is(O::G_OR) {
            let (a, b) = (whole(input(1))?, whole(input(2))?);
            Some((a.0 & b.0, a.1 | b.1))
        } else {
            None
        }
    }
}
