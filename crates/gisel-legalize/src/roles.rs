//! What each type index of an opcode stands for, which says how its type can change.

use gisel_vm::ir::{Domain, Family, Opcode as O, Standard};

/// How a value gets more bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    Any,
    Zero,
    Sign,
}

impl Extension {
    pub(crate) fn of(opcode: O) -> Option<Extension> {
        match opcode {
            O::G_ANYEXT | O::G_LOAD => Some(Extension::Any),
            O::G_ZEXT | O::G_ZEXTLOAD => Some(Extension::Zero),
            O::G_SEXT | O::G_SEXTLOAD => Some(Extension::Sign),
            _ => None,
        }
    }

    pub(crate) fn cast(self) -> O {
        [O::G_ANYEXT, O::G_ZEXT, O::G_SEXT][self as usize]
    }

    pub(crate) fn load(self) -> O {
        [O::G_LOAD, O::G_ZEXTLOAD, O::G_SEXTLOAD][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Integers whose low bits come out right if the inputs are extended so.
    Widens(Extension),
    /// The same with either extension, so long as all inputs get the same.
    Ordered,
    /// Integers that take a rule to widen.
    Integer,
    /// A small number, such as a shift amount or a count of bits, for which any register will do.
    Number(Extension),
    /// A truth value, which has the target's own form when it is wider than a bit.
    Boolean,
    Float,
    /// A type that cannot change, such as that of an address.
    Fixed,
}

/// Whether the result of `opcode` is one of its inputs.
pub(crate) fn passes_on(opcode: O) -> bool {
    matches!(opcode, O::G_PHI | O::G_SELECT | O::G_FREEZE)
}

impl Role {
    pub(crate) fn of(opcode: O, index: usize) -> Role {
        use {Extension::*, Role::*};
        match (opcode, index) {
            (O::G_SELECT | O::G_ATOMIC_CMPXCHG_WITH_SUCCESS, 1) | (O::G_BRCOND, 0) => Boolean,
            (O::G_SCMP | O::G_UCMP, 0) | (O::G_PTR_ADD, 1) => Number(Sign),
            (O::G_INTTOPTR | O::G_PTRMASK | O::G_BRJT | O::G_DYN_STACKALLOC, 1)
            | (O::G_PTRTOINT, 0)
            | (O::G_INSERT_VECTOR_ELT | O::G_EXTRACT_VECTOR_ELT, 2) => Number(Zero),
            (O::G_ICMP | O::G_UCMP, 1) | (O::G_UMIN | O::G_UMAX | O::G_ATOMIC_CMPXCHG, 0) => {
                Ordered
            }
            (O::G_CTPOP | O::G_UITOFP, 1) => Widens(Zero),
            (O::G_SCMP | O::G_SITOFP | O::G_FPOWI | O::G_FLDEXP, 1) => Widens(Sign),
            (O::G_CTTZ_ZERO_UNDEF | O::G_FFREXP, 1) => Widens(Any),
            (_, 0) if counts_bits(opcode) => Number(Zero),
            (_, 1) if counts_bits(opcode) => Integer,
            (
                O::G_ADD
                | O::G_SUB
                | O::G_MUL
                | O::G_AND
                | O::G_OR
                | O::G_XOR
                | O::G_SHL
                | O::G_CLMUL
                | O::G_SEXT_INREG
                | O::G_SBFX
                | O::G_UBFX
                | O::G_SELECT
                | O::G_FREEZE
                | O::G_PHI
                | O::G_IMPLICIT_DEF
                | O::G_CONSTANT
                | O::G_CONSTANT_FOLD_BARRIER
                | O::G_FPTOSI
                | O::G_FPTOUI
                | O::G_LROUND
                | O::G_LLROUND
                | O::G_INTRINSIC_LRINT
                | O::G_INTRINSIC_LLRINT
                | O::G_LOAD
                | O::G_SEXTLOAD
                | O::G_ZEXTLOAD
                | O::G_STORE
                | O::G_ATOMICRMW_XCHG
                | O::G_ATOMICRMW_ADD
                | O::G_ATOMICRMW_SUB
                | O::G_ATOMICRMW_AND
                | O::G_ATOMICRMW_NAND
                | O::G_ATOMICRMW_OR
                | O::G_ATOMICRMW_XOR,
                0,
            ) => Widens(Any),
            (
                O::G_UDIV
                | O::G_UREM
                | O::G_UDIVREM
                | O::G_LSHR
                | O::G_UAVGFLOOR
                | O::G_UAVGCEIL
                | O::G_ABDU
                | O::G_USUBSAT
                | O::G_ASSERT_ZEXT
                | O::G_ATOMICRMW_UMAX
                | O::G_ATOMICRMW_UMIN,
                0,
            ) => Widens(Zero),
            (
                O::G_SDIV
                | O::G_SREM
                | O::G_SDIVREM
                | O::G_ASHR
                | O::G_SAVGFLOOR
                | O::G_SAVGCEIL
                | O::G_ABDS
                | O::G_ABS
                | O::G_SMIN
                | O::G_SMAX
                | O::G_ASSERT_SEXT
                | O::G_ATOMICRMW_MAX
                | O::G_ATOMICRMW_MIN,
                0,
            ) => Widens(Sign),
            _ => match (opcode.family(), index) {
                (Family::Compare | Family::FloatCompare, 0) | (Family::Overflow, 1) => Boolean,
                (Family::Integer, 1) => Number(Zero),
                (Family::Integer | Family::Overflow, 0) => Integer,
                (family, _) if family.has_floats() && is_float(opcode, index) => Float,
                _ => Fixed,
            },
        }
    }

    /// Those that the others follow come first.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Role::Fixed | Role::Float => 0,
            Role::Widens(_) | Role::Ordered | Role::Integer => 1,
            Role::Number(_) | Role::Boolean => 2,
        }
    }
}

pub(crate) fn counts_bits(opcode: O) -> bool {
    matches!(
        opcode,
        O::G_CTPOP
            | O::G_CTLZ
            | O::G_CTTZ
            | O::G_CTLZ_ZERO_UNDEF
            | O::G_CTTZ_ZERO_UNDEF
            | O::G_CTLS
    )
}

pub(crate) fn divides(opcode: O) -> bool {
    matches!(opcode, O::G_UDIV | O::G_SDIV | O::G_UREM | O::G_SREM | O::G_UDIVREM | O::G_SDIVREM)
}

/// Whether `opcode` only moves the bits of its type 0, so that it can work on any pieces of them.
pub(crate) fn is_bitwise(opcode: O) -> bool {
    matches!(
        opcode,
        O::G_AND
            | O::G_OR
            | O::G_XOR
            | O::G_SELECT
            | O::G_FREEZE
            | O::G_PHI
            | O::G_IMPLICIT_DEF
            | O::G_CONSTANT_FOLD_BARRIER
    )
}

/// Whether each lane of its results comes from the same lane of its inputs alone.
pub(crate) fn is_by_lane(opcode: O) -> bool {
    use Family::*;
    match opcode.family() {
        Pointer | Integer | Overflow | FixedPoint | Compare | Select | Hint => true,
        Cast => opcode != O::G_BITCAST,
        family => family.has_floats() || is_bitwise(opcode),
    }
}

/// Whether a float opcode only looks at bits, so that it must not see its input converted.
pub(crate) fn reads_float_bits(opcode: O) -> bool {
    matches!(opcode, O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN | O::G_IS_FPCLASS)
}

pub(crate) fn is_float(opcode: O, index: usize) -> bool {
    let Some(standard) = Standard::of(opcode) else { return false };
    let at = standard.leading_operands().position(|spec| spec.type_index() == Some(index));
    at.is_some_and(|at| opcode.domain(standard.results.fixed.len(), at) == Domain::Float)
}
