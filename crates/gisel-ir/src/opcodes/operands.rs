//! The operands that a standard opcode takes.

use crate::{Opcode, Operand, OperandKind, Standard};

/// What one operand of a standard opcode must be.
///
/// The first five are virtual registers with a *type index*, 0, 1 or 2. The operands of an
/// instruction that have one index have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandSpec {
    /// A virtual register with type index 0.
    Type0,
    /// A virtual register with type index 1.
    Type1,
    /// A virtual register with type index 2.
    Type2,
    /// A pointer or a vector of pointers, with type index 0.
    Pointer0,
    /// A pointer or a vector of pointers, with type index 1.
    Pointer1,
    /// Any register, virtual or physical.
    Register,
    /// An immediate without a type, or a sub-register index.
    Immediate,
    /// An integer constant, such as `i32 7`.
    Integer,
    /// A floating-point constant.
    Float,
    /// A comparison predicate.
    Predicate,
    /// A basic block.
    Block,
    /// An intrinsic.
    Intrinsic,
    /// A shuffle mask.
    Mask,
    /// A symbol.
    Symbol,
    /// Anything.
    Any,
}

impl OperandSpec {
    /// Its type index, if it has one.
    #[inline]
    pub const fn type_index(self) -> Option<usize> {
        match self {
            OperandSpec::Type0 | OperandSpec::Pointer0 => Some(0),
            OperandSpec::Type1 | OperandSpec::Pointer1 => Some(1),
            OperandSpec::Type2 => Some(2),
            _ => None,
        }
    }

    /// Whether it must be a pointer or a vector of pointers.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        matches!(self, OperandSpec::Pointer0 | OperandSpec::Pointer1)
    }

    /// Whether `operand` is of this kind, whatever its type.
    #[inline(always)]
    pub fn accepts(self, operand: Operand) -> bool {
        use OperandSpec::*;
        match self {
            Type0 | Type1 | Type2 | Pointer0 | Pointer1 => matches!(operand, Operand::Reg(..)),
            Register => matches!(operand, Operand::Reg(..) | Operand::PhysReg(..)),
            Immediate => matches!(operand, Operand::Imm(_) | Operand::SubRegIndex(_)),
            Integer => matches!(operand, Operand::Int { .. } | Operand::WideInt { .. }),
            Float => matches!(operand, Operand::Float { .. } | Operand::WideFloat { .. }),
            Predicate => matches!(operand, Operand::Predicate(_)),
            Block => matches!(operand, Operand::Block(_)),
            Intrinsic => matches!(operand, Operand::Intrinsic(_)),
            Mask => matches!(operand, Operand::ShuffleMask(_)),
            Symbol => matches!(operand, Operand::Symbol { .. }),
            Any => true,
        }
    }
}

/// The results or the inputs of a standard opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandList {
    /// Those that every instruction has.
    pub fixed: &'static [OperandSpec],
    /// What any number of further ones must be, if there may be more.
    pub rest: Option<OperandSpec>,
}

impl OperandList {
    /// The one at this place in the list.
    #[inline]
    pub fn get(self, at: usize) -> Option<OperandSpec> {
        self.fixed.get(at).copied().or(self.rest)
    }

    /// All of them, if their number cannot vary.
    #[inline]
    pub fn exact(self) -> Option<&'static [OperandSpec]> {
        self.rest.is_none().then_some(self.fixed)
    }

    /// Whether there may be `count` of them.
    #[inline]
    pub fn allows(self, count: usize) -> bool {
        count == self.fixed.len() || (count > self.fixed.len() && self.rest.is_some())
    }

    /// All of them in order, without end if their number can vary.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = OperandSpec> + Clone {
        (0..).map_while(move |at| self.get(at))
    }
}

impl Standard {
    /// The operand at `index`, in an instruction that has `results` results.
    #[inline]
    pub fn operand(&self, results: usize, index: usize) -> Option<OperandSpec> {
        if index < results { self.results.get(index) } else { self.inputs.get(index - results) }
    }

    /// The number of operands, results included, if it cannot vary.
    #[inline]
    pub fn num_operands(&self) -> Option<usize> {
        Some(self.results.exact()?.len() + self.inputs.exact()?.len())
    }

    /// The first operands, as far as every instruction has them in the same places.
    pub fn leading_operands(&self) -> impl Iterator<Item = OperandSpec> + Clone + use<> {
        let inputs = if self.results.rest.is_none() { self.inputs.fixed } else { &[] };
        self.results.fixed.iter().chain(inputs).copied()
    }

    /// What `opcode` takes at `index`, in an instruction that has `defs` results.
    pub fn operand_kind(opcode: Opcode, defs: usize, index: usize) -> OperandKind {
        match Standard::of(opcode).and_then(|standard| standard.operand(defs, index)) {
            // Its inputs are pairs of a register and a sub-register index.
            _ if opcode == Opcode::REG_SEQUENCE && index % 2 == 1 => OperandKind::Register,
            _ if opcode == Opcode::REG_SEQUENCE && index > 0 => OperandKind::Immediate,
            _ if opcode == Opcode::SUBREG_TO_REG && index == 1 => OperandKind::Immediate,
            Some(OperandSpec::Any) | None => OperandKind::Any,
            Some(OperandSpec::Register) => OperandKind::Register,
            Some(spec) if spec.type_index().is_some() => OperandKind::Register,
            Some(_) => OperandKind::Immediate,
        }
    }
}
