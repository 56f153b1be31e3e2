//! Whether a value can be undef, poison or NaN.

use super::{Constants, DEPTH, UndefLanes};
use crate::{Flags, FloatFormat, Inst, Ir, Opcode, Operand, Query, Reg};

/// How many instructions one question may visit.
const BUDGET: u32 = 128;

/// Questions about undef, poison and NaN, answered for every [`Ir`].
pub trait Defined: Ir {
    /// Whether no bit of `reg` can be undef or poison.
    fn is_defined(&self, reg: Reg) -> bool {
        is_defined(self, reg, DEPTH, &mut { BUDGET })
    }

    /// Whether a result of `inst` could be undef or poison even if no input is, its flags aside.
    fn creates_poison(&self, inst: Inst) -> bool {
        use Opcode as O;
        let all_below = |index, bound: u32| {
            let below = |lane: &crate::Int| lane.below(bound).is_some();
            self.reg(inst, index).is_some_and(|reg| self.all_lanes(reg, UndefLanes::Refuse, below))
        };
        let Some(result) = self.reg(inst, 0).map(|reg| self.ty(reg)) else { return true };
        let lanes = || self.reg(inst, 1).map_or(0, |vector| self.ty(vector).lanes());
        match self.opcode(inst) {
            O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_USHLSAT | O::G_SSHLSAT => {
                !all_below(2, result.element_bits())
            }
            O::G_EXTRACT_VECTOR_ELT => !all_below(2, lanes()),
            O::G_INSERT_VECTOR_ELT => !all_below(3, lanes()),
            O::G_SHUFFLE_VECTOR => match self.operand(inst, 3) {
                Some(Operand::ShuffleMask(mask)) => {
                    self.shuffle_mask(mask).iter().any(|&lane| lane < 0)
                }
                _ => true,
            },
            // The high bits of a wide boolean are the target's to define.
            O::G_ICMP | O::G_FCMP => result.element_bits() != 1,
            O::G_SELECT
            | O::G_UADDO
            | O::G_SADDO
            | O::G_USUBO
            | O::G_SSUBO
            | O::G_UMULO
            | O::G_SMULO => {
                self.reg(inst, 1).is_none_or(|boolean| self.ty(boolean).element_bits() != 1)
            }
            opcode => !TOTAL.contains(&opcode),
        }
    }

    /// Whether no lane of `reg` can be a NaN; with `signalling`, a signalling one.
    fn is_never_nan(&self, reg: Reg, signalling: bool) -> bool {
        is_never_nan(self, reg, signalling, DEPTH, &mut { BUDGET })
    }
}

impl<I: Ir + ?Sized> Defined for I {}

/// Opcodes whose results are defined whenever their inputs are, and they return at all.
#[rustfmt::skip]
const TOTAL: &[Opcode] = {
    use Opcode as O;
    &[
        O::G_CONSTANT, O::G_FCONSTANT, O::G_FRAME_INDEX, O::G_GLOBAL_VALUE, O::G_VSCALE, O::G_FREEZE,
        O::COPY, O::G_PHI, O::G_ADD, O::G_SUB, O::G_MUL, O::G_UMULH, O::G_SMULH,
        O::G_UDIV, O::G_SDIV, O::G_UREM, O::G_SREM, O::G_AND, O::G_OR, O::G_XOR, O::G_ABS,
        O::G_SMIN, O::G_SMAX, O::G_UMIN, O::G_UMAX, O::G_UADDSAT, O::G_SADDSAT, O::G_USUBSAT,
        O::G_SSUBSAT, O::G_ROTL, O::G_ROTR, O::G_FSHL, O::G_FSHR, O::G_CTPOP, O::G_CTLZ, O::G_CTTZ,
        O::G_BSWAP, O::G_BITREVERSE, O::G_SCMP, O::G_UCMP, O::G_TRUNC, O::G_ZEXT, O::G_SEXT,
        O::G_SEXT_INREG, O::G_BITCAST, O::G_PTR_ADD, O::G_PTRMASK, O::G_PTRTOINT, O::G_INTTOPTR,
        O::G_MERGE_VALUES, O::G_UNMERGE_VALUES, O::G_BUILD_VECTOR, O::G_BUILD_VECTOR_TRUNC,
        O::G_CONCAT_VECTORS, O::G_SPLAT_VECTOR, O::G_FNEG, O::G_FABS, O::G_FCOPYSIGN, O::G_FADD,
        O::G_FSUB, O::G_FMUL, O::G_FDIV, O::G_FMA, O::G_FPEXT, O::G_FPTRUNC, O::G_SITOFP, O::G_UITOFP,
        O::G_CTLS, O::G_CLMUL, O::G_CLMULH, O::G_CLMULR,
    ]
};

/// The definition of `reg`, and the depth left for its inputs, unless the question has gone far enough.
fn descend<I: Ir + ?Sized>(ir: &I, reg: Reg, depth: u8, budget: &mut u32) -> Option<(Inst, u8)> {
    *budget = budget.checked_sub(1)?;
    Some((ir.def(reg)?, depth.checked_sub(1)?))
}

fn is_defined<I: Ir + ?Sized>(ir: &I, reg: Reg, depth: u8, budget: &mut u32) -> bool {
    let Some((def, depth)) = descend(ir, reg, depth, budget) else { return false };
    if ir.opcode(def) == Opcode::G_FREEZE {
        return true;
    }
    let promises = ir.flags(def).intersects(Flags::POISON | Flags::NO_NANS | Flags::NO_INFS);
    let mut inputs = ir.operands(def).filter(|operand| !operand.is_def());
    !promises
        && !ir.creates_poison(def)
        && inputs.all(|input| match input {
            Operand::Reg(input, mode) => {
                mode.flags.is_empty() && is_defined(ir, input, depth, budget)
            }
            Operand::PhysReg(..) => false,
            _ => true,
        })
}

fn is_never_nan<I: Ir + ?Sized>(
    ir: &I,
    reg: Reg,
    signalling: bool,
    depth: u8,
    budget: &mut u32,
) -> bool {
    use Opcode as O;
    let Some((def, depth)) = descend(ir, ir.source(reg), depth, budget) else { return false };
    let mut never = |index, signalling| {
        ir.reg(def, index).is_some_and(|input| is_never_nan(ir, input, signalling, depth, budget))
    };
    // A comparison's flag speaks of its inputs. Its result, if all ones, reads as a NaN.
    ir.flags(def).contains(Flags::NO_NANS) && ir.opcode(def) != O::G_FCMP
        || match ir.opcode(def) {
            O::G_FCONSTANT => ir
                .float(reg)
                .and_then(quiet_bit_of_nan)
                .is_some_and(|nan| nan.is_none_or(|quiet| quiet && signalling)),
            O::G_SITOFP | O::G_UITOFP => true,
            O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN => never(1, signalling),
            O::G_SELECT => never(2, signalling) && never(3, signalling),
            O::G_BUILD_VECTOR | O::G_CONCAT_VECTORS => {
                (1..ir.num_operands(def)).all(|index| never(index, signalling))
            }
            O::G_FMINNUM | O::G_FMAXNUM | O::G_FMINNUM_IEEE | O::G_FMAXNUM_IEEE => {
                never(1, false) && never(2, true) || never(2, false) && never(1, true)
            }
            O::G_FMINIMUM | O::G_FMAXIMUM => never(1, false) && never(2, false),
            O::G_FCANONICALIZE => signalling || never(1, false),
            O::G_FPEXT
            | O::G_FPTRUNC
            | O::G_FCEIL
            | O::G_FFLOOR
            | O::G_FRINT
            | O::G_FNEARBYINT
            | O::G_INTRINSIC_TRUNC
            | O::G_INTRINSIC_ROUND
            | O::G_INTRINSIC_ROUNDEVEN => never(1, false),
            _ => false,
        }
}

/// The bits of the fraction and of the exponent, for an IEEE format.
pub fn float_fields(format: FloatFormat) -> Option<(u32, u32)> {
    let fraction = match format {
        FloatFormat::Half => 10,
        FloatFormat::BFloat => 7,
        FloatFormat::Single => 23,
        FloatFormat::Double => 52,
        FloatFormat::Quad => 112,
        _ => return None,
    };
    Some((fraction, format.bits() - 1 - fraction))
}

/// For an IEEE format: `None` within if the value is no NaN, else whether it is quiet.
fn quiet_bit_of_nan((format, bits): (FloatFormat, u128)) -> Option<Option<bool>> {
    let (fraction, _) = float_fields(format)?;
    let magnitude = (1_u128 << (format.bits() - 1)) - 1;
    let infinity = magnitude >> fraction << fraction;
    Some((bits & magnitude > infinity).then_some(bits >> (fraction - 1) & 1 != 0))
}
