//! What a table says of allocation, frames and encodings. `tables/prelude/emit.td` has the records.
//!
//! It is stored as one run of bytes in the target description, and decoded only by
//! [`Emission::of`], so that one who only selects pays nothing for it.

mod stored;

use crate::Expr;
use alloc::{string::String, vec::Vec};
use gisel_ir::{Class, Feature, List, Opcode, PhysReg, SubReg, TargetFlags};

/// A `GIEmitter`, with all the records that go with it.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the record has the same fields")]
pub struct Emission {
    /// For each register file, the registers to allocate, by their widest names.
    pub files: Vec<Vec<PhysReg>>,
    /// From register 1.
    pub registers: Vec<RegisterFacts>,
    /// For each class, its registers.
    pub members: Vec<Vec<PhysReg>>,
    /// The sub-register indices that start at bit 0.
    pub low_parts: Vec<SubReg>,
    pub frame_pointer: PhysReg,
    pub base_pointer: PhysReg,
    pub frame_pointer_at_entry: bool,
    pub return_address: PhysReg,
    pub calls_push: bool,
    pub scratch: PhysReg,
    pub flags: Option<PhysReg>,
    pub offset_operand: u8,
    pub function_align_log2: u8,
    pub padding: u8,
    pub elf_machine: u32,
    pub elf_address: u32,
    pub elf_distance: u32,
    pub elf_offset: u32,
    /// Each holds where its features do.
    pub elf_flags: Vec<(Vec<Feature>, u32)>,
    pub refused: Vec<Feature>,
    /// For each calling convention.
    pub conventions: Vec<ConventionFacts>,
    /// For each of the table's own opcodes.
    pub instrs: Vec<InstrFacts>,
    /// In the order in which they are tried.
    pub expansions: Vec<Expansion>,
}

impl Emission {
    /// The most register files, and the most registers in one.
    pub const MAX_FILES: (usize, usize) = (3, 63);
    /// The most operands of an instruction that is emitted.
    pub const MAX_OPERANDS: usize = 12;
    /// The most labels in one expansion.
    pub const MAX_LABELS: usize = 8;
}

/// What is known of a physical register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterFacts {
    /// The widest register whose lowest bits it is; itself if there is none.
    pub whole: PhysReg,
    /// Its `HWEncoding`.
    pub number: u32,
    /// Its number in DWARF.
    pub dwarf: Option<u32>,
    /// The registers that it is made of, if it is a tuple. Its number is then that of the first.
    pub members: Vec<(SubReg, PhysReg)>,
}

/// What a frame must know of a calling convention.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConventionFacts {
    /// The registers, or the parts of them, that a function leaves as it found them.
    pub callee_saved: Vec<PhysReg>,
    /// Bits of `e_flags`.
    pub elf_flags: u32,
}

/// How an instruction becomes bytes, where no expansion is needed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstrFacts {
    /// Its name to an encoder in Rust, or nothing.
    pub encoded_as: String,
    /// Its encoding by records.
    pub encoding: Option<Encoding>,
    /// The offset beside a stack object counts units of 2 to this power.
    pub offset_scale_log2: u8,
}

/// A field `Inst`.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoding {
    /// From 1 to 8.
    pub bytes: u8,
    /// The bits that no operand gives.
    pub fixed: u64,
    /// The features without which the instruction does not exist.
    pub features: List<Feature, 4>,
    /// The operands that give the others.
    pub fields: Vec<OperandField>,
}

/// The bits of an encoding that one operand gives.
#[derive(Clone, Debug, PartialEq)]
pub struct OperandField {
    /// Its number among the explicit operands.
    pub operand: u8,
    /// The class that a register must be in.
    pub class: Option<Class>,
    /// The least and the greatest number, where the operand says.
    pub range: Option<(i64, i64)>,
    /// Turns the number into the field's value, which is negative if there is none.
    pub encoder: Option<Expr>,
    /// The width of the field.
    pub bits: u8,
    /// Where its bits go.
    pub pieces: List<Piece, 4>,
    /// The relocations for a symbol in its place.
    pub fixups: Vec<Fixup>,
}

/// A run of a field's bits in an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The lowest bit in the field.
    pub from: u8,
    /// The lowest bit in the encoding.
    pub to: u8,
    /// How many there are.
    pub bits: u8,
}

/// A `GIFixup`. The arguments of its value are the symbol's address and the instruction's.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the record has the same fields")]
pub struct Fixup {
    pub elf_type: u32,
    pub flags: TargetFlags,
    pub value: Option<Expr>,
    pub through_got: bool,
    pub is_call: bool,
    pub paired_elf_type: u32,
}

macro_rules! requests {
    ($($name:ident $operands:literal)*) => {
        /// What the emitter asks of a target: a def of the class `GIRequest`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Request {
            $(#[doc = concat!("`GI", stringify!($name), "`.")] $name,)*
        }

        impl Request {
            /// Tables store them by their place in this list.
            pub const ALL: &[Request] = &[$(Request::$name),*];

            /// The name of its def.
            pub fn name(self) -> &'static str {
                [$(concat!("GI", stringify!($name))),*][self as usize]
            }

            /// How many operands it has.
            pub fn operands(self) -> usize {
                [$($operands),*][self as usize]
            }
        }
    };
}

requests! {
    Move 2 Spill 3 Reload 3 AddOffset 3 AlignDown 2 Jump 1 SetStack 1 SpillPair 4 ReloadPair 4
    Push 1 Pop 1 FarJump 1
}

/// What can be expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Mnemonic {
    Inst { opcode: Opcode },
    Request { request: Request },
}

/// When an expansion is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// `GIShorten`.
    Shorten,
    /// `GIEmitAs`.
    EmitAs,
    /// `GIUntie`.
    Untie,
    /// `GIOpposite`.
    Opposite,
}

impl Purpose {
    /// Each with its class. Tables store them by their place in this list.
    pub const ALL: [(Purpose, &str); 4] = [
        (Purpose::Shorten, "GIShorten"),
        (Purpose::EmitAs, "GIEmitAs"),
        (Purpose::Untie, "GIUntie"),
        (Purpose::Opposite, "GIOpposite"),
    ];
}

/// A `GIExpansion`. The arguments of its expressions are the operands of what it expands.
#[derive(Clone, Debug, PartialEq)]
pub struct Expansion {
    /// What it expands.
    pub of: Mnemonic,
    /// When it is tried.
    pub purpose: Purpose,
    /// The features that it needs.
    pub features: List<Feature, 4>,
    /// Whether it applies only where the flags are dead.
    pub changes_flags: bool,
    /// What must hold.
    pub tests: Vec<Test>,
    /// What it stands for.
    pub steps: Vec<Step>,
}

/// A condition on the operands of what is expanded.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each reads as a sentence")]
pub enum Test {
    InClass { operand: u8, class: Class },
    IsRegister { operand: u8, reg: PhysReg },
    IsNumber { operand: u8, value: i64 },
    IsSameAs { operand: u8, other: u8 },
    HasFlags { operand: u8, flags: TargetFlags },
    Holds { condition: Expr },
}

/// One step of an expansion.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the prelude describes each")]
pub enum Step {
    Emit { mnemonic: Mnemonic, operands: Vec<Source> },
    Label { label: u8 },
    Bytes { bytes: Vec<u8> },
    TrapSite { code: Source },
    Relocate { elf_type: u32, symbol: Source },
}

/// An operand of a step.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the prelude describes each")]
pub enum Source {
    Operand { operand: u8 },
    Register { reg: PhysReg },
    Number { value: i64 },
    Computed { value: Expr },
    InClass { operand: u8, class: Class },
    WithFlags { operand: u8, flags: TargetFlags },
    Label { label: u8 },
    Named { name: String, flags: TargetFlags },
}
