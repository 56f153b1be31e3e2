//! Typed indices into a table.

use crate::{Properties, Standard};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($repr:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $repr);

        impl $name {
            /// The number, for indexing a side table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use ids;

ids! {
    /// An instruction's operation. LLVM's target-independent opcodes have the same number in every
    /// table and are constants here; a table's own start at [`Opcode::FIRST_TARGET`].
    Opcode(u16);
    /// A register class.
    Class(u16);
    /// A register bank.
    Bank(u8);
    /// A physical register.
    PhysReg(u16);
    /// A sub-register index.
    SubReg(u16);
    /// The relocation flags of a symbol operand, such as `target-flags(riscv-hi)`.
    TargetFlags(u16);
    /// A subtarget feature.
    Feature(u16);
}

impl Opcode {
    /// The first opcode that a table defines. Numbers below are kept for target-independent ones.
    pub const FIRST_TARGET: Opcode = Opcode(512);

    /// The hints that give their input unchanged, with a claim about it.
    pub const ASSERTIONS: [Opcode; 3] =
        [Opcode::G_ASSERT_SEXT, Opcode::G_ASSERT_ZEXT, Opcode::G_ASSERT_ALIGN];

    /// Whether it is `G_PHI` or `PHI`.
    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Opcode::G_PHI | Opcode::PHI)
    }

    /// Whether it is debug information, whose operands are not uses.
    #[inline]
    pub fn is_debug(self) -> bool {
        Standard::of(self).is_some_and(|standard| standard.properties.contains(Properties::DEBUG))
    }

    /// Whether it is one of [`ASSERTIONS`](Self::ASSERTIONS).
    #[inline]
    pub fn is_assertion(self) -> bool {
        let [a, b, c] = Self::ASSERTIONS;
        self == a || self == b || self == c
    }
}

impl PhysReg {
    /// `$noreg`.
    pub const NONE: PhysReg = PhysReg(0);
}

impl SubReg {
    /// The whole register.
    pub const NONE: SubReg = SubReg(0);
}

impl TargetFlags {
    /// No flags.
    pub const NONE: TargetFlags = TargetFlags(0);
}

/// An intrinsic, known by a 64-bit digest of its name so that it is the same in every table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Intrinsic(pub u64);

impl Intrinsic {
    /// The intrinsic with a name such as `llvm.returnaddress`, without type suffixes.
    pub const fn named(name: &str) -> Intrinsic {
        let bytes = name.as_bytes();
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut at = 0;
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        Intrinsic(hash)
    }
}
