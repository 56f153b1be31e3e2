//! Handles and operands, as a host shows them to the engine.

use crate::ids::ids;
use crate::{Intrinsic, OperandKind, PhysReg, Predicate, RegFlags, SubReg, TargetFlags};

ids! {
    /// An instruction. The host chooses the numbers.
    #[derive(Default)]
    Inst(u32);
    /// A basic block, numbered below [`Ir::num_blocks`](crate::Ir::num_blocks).
    Block(u32);
    /// A virtual register, numbered below [`Ir::num_regs`](crate::Ir::num_regs).
    Reg(u32);
}

/// How an operand touches its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RegMode {
    /// Whether it is a result, implicit, dead and so on.
    pub flags: RegFlags,
    /// The part of the register.
    pub sub: SubReg,
    /// For a use, the result that must get the same register, where the opcode does not say so.
    pub tied_to: Option<u16>,
}

impl RegMode {
    /// A plain read of the whole register.
    pub const USE: RegMode = RegMode::new(RegFlags::NONE, SubReg::NONE);
    /// A plain write of the whole register.
    pub const DEF: RegMode = RegMode::new(RegFlags::DEF, SubReg::NONE);

    /// A mode without a tie.
    #[inline]
    pub const fn new(flags: RegFlags, sub: SubReg) -> RegMode {
        RegMode { flags, sub, tied_to: None }
    }

    /// The same mode with other flags.
    #[inline]
    #[must_use]
    pub const fn with_flags(self, flags: RegFlags) -> RegMode {
        RegMode { flags, ..self }
    }

    /// Whether the operand writes the register.
    #[inline]
    pub const fn is_def(self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }
}

/// The format of a floating-point constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatFormat {
    /// IEEE binary16.
    Half,
    /// bfloat16.
    BFloat,
    /// IEEE binary32.
    Single,
    /// IEEE binary64.
    Double,
    /// The x87's 80 bits.
    X87,
    /// IEEE binary128.
    Quad,
    /// PowerPC's pair of doubles.
    DoubleDouble,
}

impl FloatFormat {
    /// Its width.
    pub const fn bits(self) -> u32 {
        match self {
            FloatFormat::Half | FloatFormat::BFloat => 16,
            FloatFormat::Single => 32,
            FloatFormat::Double => 64,
            FloatFormat::X87 => 80,
            FloatFormat::Quad | FloatFormat::DoubleDouble => 128,
        }
    }
}

/// What a [`Symbol`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A global variable or function.
    Global,
    /// A name that the module does not declare.
    External,
    /// An object in the stack frame.
    Frame,
    /// An entry of the constant pool.
    ConstantPool,
    /// A jump table.
    JumpTable,
    /// The address of a block.
    BlockAddress,
    /// A label of the assembler.
    Label,
    /// Something that only the target understands.
    TargetIndex,
}

/// An address that is settled after selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// What it names.
    pub kind: SymbolKind,
    /// Which one of that kind. The host chooses the numbers.
    pub id: u32,
    /// Bytes to add.
    pub offset: i64,
    /// The relocation that is wanted.
    pub flags: TargetFlags,
}

impl Symbol {
    /// A symbol without an offset or a relocation.
    #[inline]
    pub const fn new(kind: SymbolKind, id: u32) -> Symbol {
        Symbol { kind, id, offset: 0, flags: TargetFlags::NONE }
    }
}

/// An operand of an instruction. Results come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand {
    /// A virtual register.
    Reg(Reg, RegMode),
    /// A physical register, or [`PhysReg::NONE`].
    PhysReg(PhysReg, RegMode),
    /// An immediate without a type.
    Imm(i64),
    /// A typed integer, as in `G_CONSTANT`, of any width so long as its value fits.
    Int {
        /// Sign-extended from `bits`.
        value: i64,
        /// The width.
        bits: u32,
    },
    /// A typed integer whose value does not fit [`Operand::Int`].
    WideInt {
        /// For [`Ir::wide_constant`](crate::Ir::wide_constant).
        id: u32,
        /// The width.
        bits: u32,
    },
    /// A float of at most 64 bits.
    Float {
        /// Its encoding, zero-extended.
        bits: u64,
        /// Its format.
        format: FloatFormat,
    },
    /// A wider float.
    WideFloat {
        /// For [`Ir::wide_constant`](crate::Ir::wide_constant).
        id: u32,
        /// Its format.
        format: FloatFormat,
    },
    /// A basic block.
    Block(Block),
    /// A comparison predicate.
    Predicate(Predicate),
    /// An intrinsic.
    Intrinsic(Intrinsic),
    /// A sub-register index, as in `INSERT_SUBREG`.
    SubRegIndex(SubReg),
    /// A [`Symbol`], spread out so that an operand takes 16 bytes. See [`Operand::symbol`].
    Symbol {
        /// What it names.
        kind: SymbolKind,
        /// Which one of that kind.
        id: u32,
        /// Bytes to add.
        offset: i64,
        /// The relocation that is wanted.
        flags: TargetFlags,
    },
    /// For [`Ir::shuffle_mask`](crate::Ir::shuffle_mask).
    ShuffleMask(u32),
    /// Anything else. The engine only copies it, and the host chooses the numbers.
    Opaque(u32),
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    /// A write of `reg`. [`Operand::from`] gives a read.
    #[inline]
    pub const fn def(reg: Reg) -> Operand {
        Operand::Reg(reg, RegMode::DEF)
    }

    /// A read of a part of `reg`.
    #[inline]
    pub const fn part(reg: Reg, sub: SubReg) -> Operand {
        Operand::Reg(reg, RegMode::new(RegFlags::NONE, sub))
    }

    /// The integer of `bits` bits that `value` is, truncated or sign-extended.
    #[inline]
    pub const fn int(value: i64, bits: u32) -> Operand {
        let spare = 64_u32.saturating_sub(bits) % 64;
        Operand::Int { value: value << spare >> spare, bits }
    }

    /// The virtual register, if it is one.
    #[inline]
    pub const fn reg(self) -> Option<Reg> {
        if let Operand::Reg(reg, _) = self { Some(reg) } else { None }
    }

    /// The virtual register, if this reads one.
    #[inline]
    pub const fn read_reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg, mode) if !mode.is_def() => Some(reg),
            _ => None,
        }
    }

    /// Whether it is a register that is marked as implicit.
    #[inline]
    pub fn is_implicit(&self) -> bool {
        matches!(self, Operand::Reg(_, mode) | Operand::PhysReg(_, mode)
            if mode.flags.contains(RegFlags::IMPLICIT))
    }

    /// The virtual register, if this writes one.
    #[inline]
    pub const fn written_reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg, mode) if mode.is_def() => Some(reg),
            _ => None,
        }
    }

    /// The value of an immediate or a typed integer.
    #[inline]
    pub const fn imm(self) -> Option<i64> {
        if let Operand::Imm(value) | Operand::Int { value, .. } = self { Some(value) } else { None }
    }

    /// The comparison predicate, if it is one.
    #[inline]
    pub const fn predicate(self) -> Option<Predicate> {
        if let Operand::Predicate(predicate) = self { Some(predicate) } else { None }
    }

    /// The symbol, if it is one.
    #[inline]
    pub const fn symbol(self) -> Option<Symbol> {
        let Operand::Symbol { kind, id, offset, flags } = self else { return None };
        Some(Symbol { kind, id, offset, flags })
    }

    /// Whether an opcode that takes `kind` can be given it.
    #[inline]
    pub const fn is_of(self, kind: OperandKind) -> bool {
        match self {
            Operand::Reg(..) | Operand::PhysReg(..) => !matches!(kind, OperandKind::Immediate),
            // The first two become a base register after selection, and only the host knows the last.
            Operand::Symbol { kind: SymbolKind::Frame | SymbolKind::ConstantPool, .. }
            | Operand::Opaque(_) => true,
            _ => !matches!(kind, OperandKind::Register),
        }
    }

    /// Whether it writes a register.
    #[inline]
    pub const fn is_def(self) -> bool {
        matches!(self, Operand::Reg(_, mode) | Operand::PhysReg(_, mode) if mode.is_def())
    }

    /// Whether both are the same register, however they touch it, or equal values.
    #[inline]
    pub fn same_as(self, other: Operand) -> bool {
        match (self, other) {
            (Operand::Reg(a, x), Operand::Reg(b, y)) => a == b && x.sub == y.sub,
            (Operand::PhysReg(a, _), Operand::PhysReg(b, _)) => a == b,
            _ => self == other,
        }
    }
}

macro_rules! conversions {
    ($($ty:ty => |$value:ident| $operand:expr;)*) => {$(
        impl From<$ty> for Operand {
            #[inline]
            fn from($value: $ty) -> Operand {
                $operand
            }
        }
    )*};
}

conversions! {
    Reg => |reg| Operand::Reg(reg, RegMode::USE);
    PhysReg => |reg| Operand::PhysReg(reg, RegMode::USE);
    i64 => |value| Operand::Imm(value);
    Block => |block| Operand::Block(block);
    Predicate => |predicate| Operand::Predicate(predicate);
    SubReg => |sub| Operand::SubRegIndex(sub);
    Symbol => |symbol| {
        let Symbol { kind, id, offset, flags } = symbol;
        Operand::Symbol { kind, id, offset, flags }
    };
}
