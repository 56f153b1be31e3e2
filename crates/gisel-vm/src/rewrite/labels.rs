//! What the rules can tell of a register at a glance, and of an instruction from its operands.
//!
//! A register gets its label when its definition is visited. A label may say too little, which costs time,
//! but never what is false. So a rewrite [forgets](Labels::forget) those that it may have made false.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use gisel_ir::{Function, Ir, Opcode, Operand, Reg, SubReg, Type};

/// How many operands a [`Signature`] describes.
pub(super) const WINDOW: usize = 4;

/// The casts through which rules find constants.
pub(super) const CASTS: [Opcode; 4] =
    [Opcode::G_TRUNC, Opcode::G_SEXT, Opcode::G_ZEXT, Opcode::G_INTTOPTR];

/// Besides those, `G_CONSTANT` and copies, the opcodes in whose results rules find constants.
pub(super) const CARRIERS: [Opcode; 5] = [
    Opcode::G_FCONSTANT,
    Opcode::G_BUILD_VECTOR,
    Opcode::G_BUILD_VECTOR_TRUNC,
    Opcode::G_SPLAT_VECTOR,
    Opcode::G_CONCAT_VECTORS,
];

/// What defines an operand, copies aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Definer(pub(super) u8);

impl Definer {
    pub(super) const NO_REGISTER: Definer = Definer(0);
    /// It may be anything.
    pub(super) const UNKNOWN: Definer = Definer(2);
    /// A `G_CONSTANT` of a [usual](is_usual) type.
    pub(super) const ZERO: Definer = Definer(3);
    pub(super) const ONE: Definer = Definer(4);
    pub(super) const CONSTANT: Definer = Definer(5);
    /// From here each stands for one opcode. The first are the [`CASTS`], and then the [`CARRIERS`].
    pub(super) const FIRST_NAMED: Definer = Definer(6);
    /// The casts again, where their input is known to be no constant. Nor is any from here on.
    pub(super) const FIRST_VARIABLE: Definer =
        Definer(Definer::FIRST_NAMED.0 + (CASTS.len() + CARRIERS.len()) as u8);
    /// A `COPY` of a physical register.
    pub(super) const PHYSICAL: Definer = Definer(Definer::FIRST_VARIABLE.0 + CASTS.len() as u8);
    /// An opcode that no rule looks for.
    pub(super) const OTHER: Definer = Definer(0x7f);

    pub(super) fn is_constant(self) -> bool {
        (Definer::ZERO..=Definer::CONSTANT).contains(&self)
    }

    /// Whether a rule may find a constant in such a register.
    #[inline(always)]
    pub(super) fn may_be_constant(self) -> bool {
        (Definer::UNKNOWN..Definer::FIRST_VARIABLE).contains(&self)
    }
}

/// How the label of an instruction's first result follows from the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Labelling {
    ByOpcode,
    Cast,
    Constant,
    Copy,
    Assertion,
}

/// The state of an operand. Its low byte is its [`Definer`], and whether it is only a copy of what that
/// defines. The high one is the width of its type and whether that is a pointer, if the type is
/// [usual](is_usual), and otherwise 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(u16);

/// Whether it is a scalar, or a pointer in address space 0, of 1 to 64 bits.
#[inline(always)]
pub(super) fn is_usual(ty: Type) -> bool {
    let bits = ty.element_bits();
    (bits.wrapping_sub(1) < 64) & ((ty == Type::scalar(bits)) | (ty == Type::pointer(0, bits)))
}

impl Label {
    pub(super) const NO_REGISTER: Label = Label(Definer::NO_REGISTER.0 as u16);
    const UNKNOWN: Label = Label(Definer::UNKNOWN.0 as u16);
    const IS_COPY: u16 = 0x80;
    pub(super) const TYPE: u16 = 0xff00;

    /// With no definer.
    #[inline(always)]
    pub(super) fn of_type(ty: Type) -> Label {
        /// The type that each code stands for. Comparing with it is quicker than [`is_usual`].
        static TYPES: [Type; 256] = {
            let (mut types, mut bits) = ([Type::NONE; 256], 1);
            while bits <= 64 {
                types[bits as usize] = Type::scalar(bits);
                types[bits as usize | 0x80] = Type::pointer(0, bits);
                bits += 1;
            }
            types
        };
        let code = ty.element_bits() as u8 | u8::from(ty.is_pointer()) << 7;
        Label(select_unpredictable(TYPES[usize::from(code)] == ty, u16::from(code) << 8, 0))
    }

    #[inline(always)]
    pub(super) fn definer(self) -> Definer {
        Definer((self.0 & !Label::IS_COPY) as u8)
    }

    /// The low byte.
    #[inline(always)]
    pub(super) fn source(self) -> u8 {
        self.0 as u8
    }

    /// The high byte.
    #[inline(always)]
    pub(super) fn type_code(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// The label with this low byte, and no type.
    pub(super) fn of_source(source: u8) -> Label {
        Label(source.into())
    }

    /// The same with another definer, and no type.
    pub(super) fn with(self, definer: Definer) -> Label {
        Label(self.0 & Label::IS_COPY | u16::from(definer.0))
    }

    #[inline(always)]
    pub(super) fn is_copy(self) -> bool {
        self.0 & Label::IS_COPY != 0
    }

    #[inline(always)]
    pub(super) fn is_register(self) -> bool {
        self != Label::NO_REGISTER
    }

    /// Whether other labels may rest on it.
    #[inline(always)]
    pub(super) fn is_variable(self) -> bool {
        self.definer() >= Definer::FIRST_VARIABLE
    }

    /// Whether it rests on the label of another register.
    #[inline(always)]
    fn is_derived(self) -> bool {
        self.is_copy() | (Definer::FIRST_VARIABLE..Definer::PHYSICAL).contains(&self.definer())
    }
}

/// The label of each register.
#[derive(Debug, Default)]
pub(super) struct Labels {
    list: Vec<Label>,
    /// The registers whose users [`Labels::forget_users`] has yet to look at.
    forgotten: Vec<Reg>,
}

impl Labels {
    pub(super) fn reset(&mut self, regs: usize) {
        self.list.clear();
        self.list.resize(regs, Label::UNKNOWN);
    }

    /// Makes room for one more register.
    #[inline]
    pub(super) fn add(&mut self) {
        self.list.push(Label::UNKNOWN);
    }

    #[inline(always)]
    pub(super) fn get(&self, reg: Reg) -> Label {
        self.list[reg.index()]
    }

    #[inline(always)]
    pub(super) fn table(&mut self) -> &mut [Label] {
        &mut self.list
    }

    /// Forgets one label, and gives it.
    #[inline(always)]
    pub(super) fn forget(&mut self, reg: Reg) -> Label {
        core::mem::replace(&mut self.list[reg.index()], Label::UNKNOWN)
    }

    /// Forgets each label that rests on that of `first`.
    #[inline(never)]
    pub(super) fn forget_users(&mut self, function: &Function, first: Reg) {
        let mut next = Some(first);
        while let Some(reg) = next {
            for user in function.tracked_readers(reg) {
                if let Some(Operand::Reg(result, mode)) = function.operand(user, 0)
                    && self.get(result).is_derived() & mode.is_def()
                {
                    self.forget(result);
                    self.forgotten.push(result);
                }
            }
            next = self.forgotten.pop();
        }
    }
}

/// The label of an operand, which may be missing.
#[inline(always)]
fn label_of(labels: &[Label], operand: Option<&Operand>) -> Label {
    match operand {
        Some(Operand::Reg(reg, _)) => labels[reg.index()],
        _ => Label::NO_REGISTER,
    }
}

/// Labels `result`, which is defined from `input` and perhaps more. `definer` is for the opcode.
#[inline(always)]
pub(super) fn define(
    labels: &mut [Label],
    function: &Function,
    (result, input): (Reg, Option<&Operand>),
    (labelling, definer): (Labelling, Definer),
) -> Label {
    let ty = function.registers()[result.index()].ty;
    let typed = Label::of_type(ty).0;
    let source = if labelling == Labelling::ByOpcode {
        definer.0
    } else {
        match input {
            Some(&Operand::Int { value, bits }) if labelling == Labelling::Constant => {
                let is_plain = (bits == ty.element_bits()) & (typed != 0);
                if is_plain {
                    Definer::ZERO.0 + (value as u64).min(2) as u8
                } else {
                    Definer::UNKNOWN.0
                }
            }
            Some(Operand::PhysReg(..)) if labelling == Labelling::Copy => Definer::PHYSICAL.0,
            Some(&Operand::Reg(input, _)) if labelling == Labelling::Cast => {
                let step = Definer::FIRST_VARIABLE.0 - Definer::FIRST_NAMED.0;
                definer.0 + select_unpredictable(labels[input.index()].is_variable(), step, 0)
            }
            Some(&Operand::Reg(input, mode)) if labelling >= Labelling::Copy => {
                // Rules see through only so many copies, and a label through one.
                let input = labels[input.index()];
                let is_whole =
                    mode.sub == SubReg::NONE && typed != 0 && input.0 & Label::TYPE == typed;
                let is_seen = is_whole && !input.is_copy() && input.is_variable();
                if is_seen { (input.0 | Label::IS_COPY) as u8 } else { Definer::UNKNOWN.0 }
            }
            _ => Definer::UNKNOWN.0,
        }
    };
    labels[result.index()] = Label(typed | u16::from(source));
    Label(typed | u16::from(source))
}

/// The labels of the first operands of an instruction, and what else says which rules are left for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Signature {
    pub(super) labels: u64,
    /// From the lowest: the opcode in 16 bits, the number of its second operand in 8 if that is a
    /// predicate, and how many operands it has in 3.
    pub(super) head: u32,
}

impl Signature {
    /// It stands for any greater count too.
    const MANY: usize = WINDOW + 1;

    /// `first` is the label of the first operand.
    #[inline(always)]
    pub(super) fn of(
        labels: &[Label],
        opcode: Opcode,
        operands: &[Operand],
        first: Label,
    ) -> Signature {
        let label = |at: usize| u64::from(label_of(labels, operands.get(at)).0) << (16 * at);
        let (mut all, mut predicate) = (u64::from(first.0), u8::MAX);
        match operands.get(1) {
            Some(&Operand::Predicate(own)) => predicate = own as u8,
            _ => all |= label(1),
        }
        if operands.len() > 2 {
            all |= label(2) | label(3);
        }
        let count = operands.len().min(Signature::MANY) as u32;
        Signature {
            labels: all,
            head: u32::from(opcode.0) | u32::from(predicate) << 16 | count << 24,
        }
    }

    pub(super) fn opcode(self) -> Opcode {
        Opcode(self.head as u16)
    }

    /// How many operands there are, unless that is many.
    pub(super) fn count(self) -> Option<usize> {
        Some((self.head >> 24) as usize).filter(|&count| count < Signature::MANY)
    }

    pub(super) fn predicate(self) -> Option<u8> {
        Some((self.head >> 16) as u8).filter(|&number| number != u8::MAX)
    }

    /// One that is missing is no register.
    pub(super) fn label(self, operand: usize) -> Label {
        Label((self.labels >> (16 * operand)) as u16)
    }

    pub(super) fn set_label(&mut self, operand: usize, label: Label) {
        self.labels ^= u64::from(self.label(operand).0 ^ label.0) << (16 * operand);
    }
}
