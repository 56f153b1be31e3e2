//! The known bits of each instruction's result.

use super::{Analysis, Booleans, Constants, Defined, KnownBits, MAX_KNOWN_BITS, fan_out};
use crate::Int;
use crate::{Family, Inst, Ir, Opcode, Operand, Query, Reg, SubReg};

/// A shift with more possible amounts than this is judged by its least amount alone.
const MAX_AMOUNTS: u32 = 8;

impl Analysis {
    /// Most questions are about a constant or a plain load, or have been asked before.
    #[inline(never)]
    pub(super) fn known_at(&mut self, ir: &impl Ir, reg: Reg, depth: u8) -> KnownBits {
        let bits = ir.ty(reg).element_bits();
        if bits > 64 {
            return self.work_out(ir, reg, depth);
        }
        let (zero, one) = self.known_word(ir, reg, depth);
        KnownBits { zero: Int::from_u64(bits, zero), one: Int::from_u64(bits, one) }
    }

    #[inline(never)]
    pub(super) fn work_out(&mut self, ir: &impl Ir, reg: Reg, depth: u8) -> KnownBits {
        let bits = ir.ty(reg).element_bits();
        let known = match (ir.def(reg), depth.checked_sub(1)) {
            (Some(def), _) if ir.opcode(def) == Opcode::G_CONSTANT => {
                ir.int(reg).map(KnownBits::from)
            }
            (Some(def), Some(depth)) => {
                Transfer { analysis: self, ir, def, reg, bits, depth }.result()
            }
            _ => None,
        };
        // A bit known both ways comes of poison or of malformed IR. Claim nothing then.
        let sound =
            |known: &KnownBits| known.bits() == bits && (&known.zero & &known.one).is_zero();
        known.filter(sound).unwrap_or_else(|| KnownBits::unknown(bits))
    }
}

/// The question of one result of one instruction.
struct Transfer<'a, I> {
    analysis: &'a mut Analysis,
    ir: &'a I,
    def: Inst,
    reg: Reg,
    bits: u32,
    depth: u8,
}

impl<I: Ir> Transfer<'_, I> {
    fn input(&mut self, index: usize) -> Option<KnownBits> {
        match self.ir.operand(self.def, index)? {
            operand @ Operand::Reg(reg, mode) if mode.sub == SubReg::NONE && !operand.is_def() => {
                let is_narrow = self.ir.ty(reg).element_bits() <= MAX_KNOWN_BITS;
                is_narrow.then(|| self.analysis.known_at(self.ir, reg, self.depth))
            }
            _ => None,
        }
    }

    /// As `input`, but `None` if nothing is known, to spare a look at the other inputs.
    fn partly_known(&mut self, index: usize) -> Option<KnownBits> {
        self.input(index).filter(|known| !known.is_unknown())
    }

    fn imm(&self, index: usize) -> Option<u32> {
        self.ir.operand(self.def, index)?.imm()?.try_into().ok()
    }

    fn result(&mut self) -> Option<KnownBits> {
        use Opcode as O;
        let (ir, def, bits) = (self.ir, self.def, self.bits);
        let opcode = ir.opcode(def);
        let has_carry = opcode.family() == Family::Overflow;
        if ir.reg(def, 0) != Some(self.reg) && opcode != O::G_UNMERGE_VALUES {
            return self.boolean().filter(|_| has_carry);
        }
        // The inputs come after both results.
        let left = if has_carry { 2 } else { 1 };
        Some(match opcode {
            O::COPY | O::G_BITCAST => {
                // With other lanes, the bits of one lane say nothing.
                let from = ir.ty(ir.reg(def, 1)?);
                self.input(1).filter(|_| from.element_bits() == bits)?
            }
            O::G_FREEZE if ir.is_defined(ir.reg(def, 1)?) => self.input(1)?,
            O::G_ASSERT_ZEXT => {
                self.input(1)?.both(&KnownBits::zeros(bits, bits.saturating_sub(self.imm(2)?), 0))
            }
            O::G_ASSERT_ALIGN => {
                self.input(1)?.both(&KnownBits::zeros(bits, 0, self.imm(2)?.checked_ilog2()?))
            }
            O::G_ASSERT_SEXT | O::G_SEXT_INREG => {
                let low = self.imm(2)?.min(bits);
                self.input(1)?.moved(|known| known.zext(low).sext(bits))
            }
            O::G_TRUNC | O::G_ANYEXT => self.input(1)?.moved(|known| known.zext(bits)),
            O::G_SEXT => self.input(1)?.moved(|known| known.sext(bits)),
            O::G_ZEXT | O::G_PTRTOINT | O::G_INTTOPTR => {
                self.input(1)?.moved_over_zeros(|known| known.zext(bits))
            }
            O::G_ZEXTLOAD => KnownBits::zeros(bits, bits.checked_sub(loaded_bits(ir, def)?)?, 0),

            O::G_AND | O::G_PTRMASK => {
                self.input(1)?.and(&self.input(2).filter(|mask| mask.bits() == bits)?)
            }
            O::G_OR => self.input(1)?.or(&self.input(2)?),
            O::G_XOR => self.partly_known(2)?.xor(&self.input(1)?),
            O::G_ADD | O::G_PTR_ADD | O::G_UADDO | O::G_SADDO => self
                .partly_known(left + 1)
                .filter(|right| right.bits() == bits)?
                .add(&self.input(left)?, false),
            O::G_SUB | O::G_USUBO | O::G_SSUBO => {
                self.partly_known(left + 1)?.not().add(&self.input(left)?, true)
            }
            O::G_MUL | O::G_UMULO | O::G_SMULO => self.input(left)?.mul(&self.input(left + 1)?),
            O::G_UMULH => KnownBits::zeros(
                bits,
                self.input(1)?.leading_zeros() + self.input(2)?.leading_zeros(),
                0,
            ),
            O::G_UDIV => {
                let shift = self.input(2)?.one.active_bits().saturating_sub(1);
                KnownBits::zeros(bits, self.input(1)?.leading_zeros() + shift, 0)
            }
            O::G_UREM => {
                let (value, divisor) = (self.input(1)?, self.input(2)?);
                let greatest = &divisor.range(false).1 - &Int::from_u64(bits, 1);
                let kept = Int::low_mask(bits, divisor.trailing_zeros());
                KnownBits::zeros(bits, value.leading_zeros().max(greatest.leading_zeros()), 0)
                    .both(&value.moved(|known| known & &kept))
            }
            O::G_SHL | O::G_LSHR | O::G_ASHR => self.shift(opcode)?,
            O::G_ROTL | O::G_ROTR => {
                let left = self.input(2)?.constant()?.to_u64()?.checked_rem(bits.into())? as u32;
                self.input(1)?.moved(|known| {
                    known.rotate_left(if opcode == O::G_ROTL { left } else { bits - left })
                })
            }
            O::G_UBFX | O::G_SBFX => {
                let low = self.input(2)?.constant()?.below(bits)?;
                let width = self.input(3)?.constant()?.below(bits - low + 1)?;
                let field = self.input(1)?.moved(|known| known.extract(low, width));
                match opcode {
                    O::G_UBFX => field.moved_over_zeros(|known| known.zext(bits)),
                    _ => field.moved(|known| known.sext(bits)),
                }
            }
            O::G_BSWAP => self.input(1)?.moved(Int::swap_bytes),
            O::G_BITREVERSE => self.input(1)?.moved(Int::reverse_bits),
            O::G_CTPOP => KnownBits::at_most(bits, (!&self.input(1)?.zero).count_ones()),
            O::G_CTLZ | O::G_CTLZ_ZERO_UNDEF => {
                KnownBits::at_most(bits, self.input(1)?.one.leading_zeros())
            }
            O::G_CTTZ | O::G_CTTZ_ZERO_UNDEF => {
                KnownBits::at_most(bits, self.input(1)?.one.trailing_zeros())
            }
            O::G_CTLS => KnownBits::at_most(bits, self.input(1)?.bits() - 1),
            O::G_CLMUL => {
                let low = self.input(1)?.trailing_zeros() + self.input(2)?.trailing_zeros();
                KnownBits::zeros(bits, 0, low.min(bits))
            }
            O::G_ABS => {
                let value = self.input(1)?;
                if value.is_non_negative() {
                    value
                } else {
                    KnownBits::zeros(bits, 0, value.trailing_zeros())
                }
            }
            O::G_UMIN | O::G_UMAX | O::G_SMIN | O::G_SMAX => self.extreme(opcode)?,
            _ if matches!(opcode.family(), Family::Compare | Family::FloatCompare) => {
                self.boolean()?
            }

            O::G_MERGE_VALUES if !ir.ty(self.reg).is_vector() => {
                let mut whole = KnownBits::unknown(bits);
                for index in 1..ir.num_operands(def).min(fan_out(self.depth)) {
                    let part = self.input(index)?;
                    let low = (index as u32 - 1).checked_mul(part.bits())?;
                    whole = KnownBits {
                        zero: whole.zero.insert(low, &part.zero),
                        one: whole.one.insert(low, &part.one),
                    };
                }
                whole
            }
            O::G_UNMERGE_VALUES => {
                let last = ir.num_operands(def).checked_sub(1)?;
                if ir.ty(ir.reg(def, last)?).is_vector() {
                    return self.input(last);
                }
                let index = ir
                    .operands(def)
                    .take(fan_out(self.depth))
                    .position(|result| result.reg() == Some(self.reg))?;
                let low =
                    (index as u32).checked_mul(bits).filter(|_| !ir.ty(self.reg).is_vector())?;
                self.input(last)?.moved(|known| known.extract(low, bits))
            }
            _ => {
                let mut common: Option<KnownBits> = None;
                for index in alternatives(ir, def, self.depth)? {
                    let part = self
                        .input(index)
                        .filter(|part| part.bits() >= bits)?
                        .moved(|known| known.zext(bits));
                    let both = common.map_or_else(|| part.clone(), |common| common.either(&part));
                    common = Some(Some(both).filter(|both| !both.is_unknown())?);
                }
                common?
            }
        })
    }

    fn boolean(&self) -> Option<KnownBits> {
        (self.analysis.booleans(self.ir, self.reg) == Booleans::ZeroOrOne)
            .then(|| KnownBits::at_most(self.bits, 1))
    }

    fn shift(&mut self, opcode: Opcode) -> Option<KnownBits> {
        self.analysis.shifts_within(self.ir, self.def, self.depth).then_some(())?;
        let (value, amount, bits) = (self.input(1)?, self.input(2)?, self.bits);
        let (least, greatest) = amount.range(false);
        let (least, greatest) = (least.below(bits)?, greatest.below(bits).unwrap_or(bits - 1));
        let by = |amount: u32| match opcode {
            Opcode::G_SHL => value.moved_over_zeros(|known| known.shl(amount)),
            Opcode::G_LSHR => value.moved_over_zeros(|known| known.lshr(amount)),
            _ => value.moved(|known| known.ashr(amount)),
        };
        if greatest.checked_sub(least)? < MAX_AMOUNTS {
            return (least..=greatest).map(by).reduce(|a, b| a.either(&b));
        }
        Some(match opcode {
            Opcode::G_SHL => KnownBits::zeros(bits, 0, by(least).trailing_zeros()),
            Opcode::G_LSHR => KnownBits::zeros(bits, by(least).leading_zeros(), 0),
            _ => by(least).moved(|known| Int::high_mask(bits, known.leading_ones())),
        })
    }

    /// The result is one of the inputs, and lies beyond each.
    fn extreme(&mut self, opcode: Opcode) -> Option<KnownBits> {
        let (a, b, bits) = (self.input(1)?, self.input(2)?, self.bits);
        let high_zeros = match opcode {
            Opcode::G_UMIN => a.leading_zeros().max(b.leading_zeros()),
            Opcode::G_SMAX => (a.is_non_negative() || b.is_non_negative()).into(),
            _ => 0,
        };
        let high_ones = match opcode {
            Opcode::G_UMAX => a.one.leading_ones().max(b.one.leading_ones()),
            Opcode::G_SMIN => (a.is_negative() || b.is_negative()).into(),
            _ => 0,
        };
        Some(a.either(&b).both(&KnownBits {
            zero: Int::high_mask(bits, high_zeros),
            one: Int::high_mask(bits, high_ones),
        }))
    }
}

/// The bits of each lane that a load takes from memory.
pub(super) fn loaded_bits(ir: &impl Ir, load: Inst) -> Option<u32> {
    let (access, result) = (ir.memory(load, 0)?.ty, ir.ty(ir.reg(load, 0)?));
    (!access.is_none() && access.lanes() == result.lanes()).then(|| access.element_bits())
}

/// For an instruction each of whose lanes is a lane of some input, perhaps truncated, those inputs.
pub(super) fn alternatives(
    ir: &impl Ir,
    def: Inst,
    depth: u8,
) -> Option<impl Iterator<Item = usize>> {
    use Opcode as O;
    let count = ir.num_operands(def);
    let (range, step) = match ir.opcode(def) {
        O::G_SELECT => (2..4, 1),
        O::G_PHI => (1..count, 2),
        O::G_BUILD_VECTOR | O::G_BUILD_VECTOR_TRUNC | O::G_CONCAT_VECTORS | O::G_SPLAT_VECTOR => {
            (1..count, 1)
        }
        O::G_EXTRACT_VECTOR_ELT | O::G_EXTRACT_SUBVECTOR => (1..2, 1),
        O::G_INSERT_VECTOR_ELT | O::G_INSERT_SUBVECTOR => (1..3, 1),
        O::G_SHUFFLE_VECTOR => {
            let Operand::ShuffleMask(mask) = ir.operand(def, 3)? else { return None };
            let (mask, lanes) = (ir.shuffle_mask(mask), ir.ty(ir.reg(def, 1)?).lanes() as i32);
            let (first, last) =
                (*mask.iter().min().filter(|&&least| least >= 0)?, *mask.iter().max()?);
            (1 + usize::from(first >= lanes)..2 + usize::from(last >= lanes), 1)
        }
        _ => return None,
    };
    Some(range.step_by(step)).filter(|inputs| inputs.len() <= fan_out(depth))
}
