//! What a target's instructions do, in terms of generic ones. Only the tools on rules read this.
//!
//! A [`Meaning`] is a list of values, each computed from earlier ones, and a list of effects. All
//! values are read from the state before the instruction, so the order of the effects does not matter.
//! Everything goes by name, so the meanings of one table can serve another.

use crate::codec::{Field, Reader, Writer};
use crate::ops::opcodes;
use crate::sources::fields;
use alloc::{string::String, vec::Vec};
use core::ops::RangeInclusive;
use gisel_ir::{Family, Opcode, OperandSpec, Predicate, Standard, Target, Type, Typing};

/// The meanings of a target's instructions, and the facts about its registers that they need.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Meanings {
    /// Sorted by name.
    pub instructions: Vec<Meaning>,
    /// The number that a symbol stands for under some target flags, whose text is the name. Each has
    /// a result and an input.
    pub relocations: Vec<Meaning>,
    /// The physical registers that read as zero and ignore writes, in lower case.
    pub zero_registers: Vec<String>,
    /// Where each sub-register lies.
    pub sub_registers: Vec<SubRegister>,
}

/// The bits that a sub-register index names.
#[derive(Clone, Debug, PartialEq)]
pub struct SubRegister {
    /// The index, in lower case.
    pub name: String,
    /// Its lowest bit.
    pub offset: u32,
    /// Its width.
    pub bits: u32,
    /// Whether an instruction that writes just these bits clears the rest of the register.
    pub clears_above: bool,
}

/// What one instruction does.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Meaning {
    /// The opcode's name.
    pub name: String,
    /// It applies only where addresses have this width; 0 for any.
    pub pointer_bits: u32,
    /// It applies only to a target that has an opcode of this name; empty for any.
    pub beside: String,
    /// How many of `operands` are results.
    pub results: u8,
    /// The explicit operands, results first.
    pub operands: Vec<Form>,
    /// Each value, with its width. A [`ValueId`] is a place in this list.
    pub values: Vec<(Value, u32)>,
    /// What it does with them.
    pub effects: Vec<Effect>,
}

/// One of the values of a [`Meaning`].
pub type ValueId = u32;

opcodes! {
    /// What an operand of an instruction is.
    Form {
        /// A register, of which the instruction reads or writes this many bits.
        0 "register" Register { bits: u32, is_float: bool };
        /// A number from `least` to `most`, which counts units of `scale`. A symbol in its place is
        /// not scaled, as the linker divides it.
        1 "immediate" Immediate { least: i64, most: i64, scale: u32 };
        /// A symbol, which with its target flags stands for a number from `least` to `most`.
        2 "symbol" Symbol { least: i64, most: i64 };
        /// A block.
        3 "block" Block;
    }
}

opcodes! {
    /// A scalar that an instruction reads or computes.
    Value {
        /// An input. A number is sign-extended or truncated to the value's width.
        0 "operand" Operand { index: u8 };
        /// A number, sign-extended or truncated.
        1 "constant" Constant { value: i64 };
        /// The physical register of this name, in lower case.
        2 "register" Register { name: String };
        /// The bytes at an address.
        3 "load" Load { address: ValueId };
        /// One result of a generic instruction, whose immediate or predicate is `literal`. Where its
        /// behaviour would be undefined, the value is poison.
        4 "compute" Compute { opcode: Opcode, inputs: Vec<ValueId>, literal: i64, result: u8 };
        /// Poison. An instruction that writes poison leaves bits that nothing is known of.
        5 "poison" Poison;
    }
}

opcodes! {
    /// What an instruction does. Each condition has one bit.
    Effect {
        /// Its immediates can be encoded only if the condition holds.
        0 "require" Require { condition: ValueId };
        /// It writes one of its results.
        1 "result" Result { index: u8, value: ValueId };
        /// It writes the physical register of this name.
        2 "write" Write { name: String, value: ValueId };
        /// It writes memory, if the condition holds.
        3 "store" Store { condition: ValueId, value: ValueId, address: ValueId };
        /// Its load and store are one atomic step, of the [ordering](gisel_ir::AtomicOrdering) with
        /// this number.
        4 "atomic" Atomic { ordering: ValueId };
        /// It goes to the block in one of its operands, if the condition holds.
        5 "branch" Branch { condition: ValueId, index: u8 };
        /// It goes to an address.
        6 "jump" Jump { address: ValueId };
        /// It traps.
        7 "trap" Trap;
    }
}

impl Form {
    /// The numbers that a symbol or an immediate may be here, and the factor that then gives its value.
    pub fn numbers(&self, is_symbol: bool) -> (RangeInclusive<i64>, i64) {
        match *self {
            Form::Immediate { least, most, scale } => {
                let scaled = |bound: i64| bound.saturating_mul(scale.into());
                if is_symbol {
                    (scaled(least)..=scaled(most), 1)
                } else {
                    (least..=most, scale.into())
                }
            }
            Form::Symbol { least, most } if is_symbol => (least..=most, 1),
            _ => (RangeInclusive::new(1, 0), 1),
        }
    }
}

impl Meanings {
    /// The meanings of the opcode called `name`, in `target` with addresses of `pointer_bits`. The
    /// first counts, or for a generic opcode the first that [suits](Meaning::suits) its types.
    pub fn named<'a>(
        &'a self,
        name: &str,
        target: &Target,
        pointer_bits: u32,
    ) -> impl Iterator<Item = &'a Meaning> {
        let first = self.instructions.partition_point(|meaning| *meaning.name < *name);
        let named = self.instructions[first..].iter().take_while(move |it| it.name == name);
        named.filter(move |meaning| meaning.applies(target, pointer_bits))
    }

    /// What the target flags with this text make of an address.
    pub fn relocation(&self, flags: &str, target: &Target, pointer_bits: u32) -> Option<&Meaning> {
        self.relocations.iter().find(|it| it.name == flags && it.applies(target, pointer_bits))
    }

    /// Whether the physical register of this name is always zero.
    pub fn is_zero(&self, register: &str) -> bool {
        self.zero_registers.iter().any(|name| name == register)
    }

    /// The sub-register index of this name.
    pub fn sub_register(&self, name: &str) -> Option<&SubRegister> {
        self.sub_registers.iter().find(|part| part.name == name)
    }

    /// These meanings, and those of `fallback` for whatever they leave out.
    #[must_use]
    pub fn or(mut self, fallback: Meanings) -> Meanings {
        self.instructions.extend(fallback.instructions);
        self.instructions.sort_by(|a, b| a.name.cmp(&b.name));
        self.relocations.extend(fallback.relocations);
        self.zero_registers.extend(fallback.zero_registers);
        self.sub_registers.extend(fallback.sub_registers);
        self
    }
}

impl Meaning {
    /// The widest value.
    pub const MAX_BITS: u32 = 1024;

    fn applies(&self, target: &Target, pointer_bits: u32) -> bool {
        (self.pointer_bits == 0 || self.pointer_bits == pointer_bits)
            && (self.beside.is_empty() || target.opcode(&self.beside).is_some())
    }

    /// Whether each register operand is a scalar of the width that it has here.
    pub fn suits(&self, type_at: impl Fn(usize) -> Option<Type>) -> bool {
        self.operands.iter().enumerate().all(|(at, form)| match *form {
            Form::Register { bits, .. } => {
                type_at(at).is_some_and(|ty| !ty.is_vector() && ty.element_bits() == bits)
            }
            _ => true,
        })
    }

    /// Whether a value can be computed by `opcode`: it must be pure, and work on numbers.
    pub fn can_compute(opcode: Opcode) -> bool {
        use Family::*;
        let is_arithmetic = match opcode.family() {
            Cast => matches!(opcode, Opcode::G_SEXT | Opcode::G_ZEXT | Opcode::G_TRUNC),
            family => {
                matches!(family, Integer | Overflow | Compare | Select) || family.has_floats()
            }
        };
        is_arithmetic && Standard::of(opcode).is_some_and(|it| it.properties.is_pure())
    }

    /// The width of a value, if there is such a value.
    pub fn bits(&self, value: ValueId) -> Option<u32> {
        Some(self.values.get(value as usize)?.1)
    }

    /// Whether `value` is well formed at a width of `bits`, if it may read the first `earlier` values.
    pub fn admits(&self, value: &Value, bits: u32, earlier: usize) -> bool {
        let width = |id: ValueId| self.bits(id).filter(|_| (id as usize) < earlier);
        let is_typed = match *value {
            Value::Operand { index } => match self.operands.get(usize::from(index)) {
                _ if index < self.results => false,
                Some(&Form::Register { bits: own, .. }) => own == bits,
                Some(Form::Immediate { .. } | Form::Symbol { .. }) => true,
                Some(Form::Block) | None => false,
            },
            Value::Constant { .. } | Value::Register { .. } | Value::Poison => true,
            Value::Load { address } => width(address).is_some() && bits.is_multiple_of(8),
            Value::Compute { opcode, ref inputs, literal, result } => {
                let widths: Option<Vec<u32>> = inputs.iter().map(|&id| width(id)).collect();
                widths.and_then(|widths| typed(opcode, &widths, literal, result, bits)).is_some()
            }
        };
        is_typed && (1..=Meaning::MAX_BITS).contains(&bits)
    }

    /// Whether `effect` is well formed.
    pub fn admits_effect(&self, effect: &Effect) -> bool {
        let (exists, is_bit) = (|id| self.bits(id).is_some(), |id| self.bits(id) == Some(1));
        let form = |index: u8| self.operands.get(usize::from(index));
        match *effect {
            Effect::Require { condition } => is_bit(condition),
            Effect::Result { index, value } => {
                let fits = |bits| index < self.results && self.bits(value) == Some(bits);
                matches!(form(index), Some(&Form::Register { bits, .. }) if fits(bits))
            }
            Effect::Write { value, .. } | Effect::Jump { address: value } => exists(value),
            Effect::Store { condition, value, address } => {
                let is_bytes = self.bits(value).is_some_and(|bits| bits.is_multiple_of(8));
                is_bit(condition) && is_bytes && exists(address)
            }
            Effect::Atomic { ordering } => self.bits(ordering) == Some(8),
            Effect::Branch { condition, index } => {
                is_bit(condition) && form(index) == Some(&Form::Block)
            }
            Effect::Trap => true,
        }
    }

    /// The value that a result gets, if it gets just one.
    pub fn result(&self, result: u8) -> Option<ValueId> {
        let mut values = self.effects.iter().filter_map(|effect| match *effect {
            Effect::Result { index, value } if index == result => Some(value),
            _ => None,
        });
        values.next().filter(|_| values.next().is_none())
    }

    fn is_well_formed(&self) -> bool {
        let is_sized = |form: &Form| match *form {
            Form::Register { bits, .. } => (1..=Meaning::MAX_BITS).contains(&bits),
            _ => true,
        };
        self.operands.iter().all(is_sized)
            && (0..).zip(&self.values).all(|(at, (value, bits))| self.admits(value, *bits, at))
            && self.effects.iter().all(|effect| self.admits_effect(effect))
            && (0..self.results).all(|index| self.result(index).is_some())
    }
}

/// Checks a [`Value::Compute`] against the opcode's row. A boolean has one bit.
fn typed(opcode: Opcode, inputs: &[u32], literal: i64, result: u8, bits: u32) -> Option<()> {
    let standard = Standard::of(opcode).filter(|_| Meaning::can_compute(opcode))?;
    let indices = Vec::from_iter(standard.inputs.fixed.iter().filter_map(|it| it.type_index()));
    let own = standard.results.fixed.get(usize::from(result))?.type_index()?;
    let mut widths = [None; 3];
    for (&index, &width) in indices.iter().zip(inputs).chain([(&own, &bits)]) {
        (*widths[index].get_or_insert(width) == width).then_some(())?;
    }
    let widths = widths.map(|width| width.unwrap_or(1));
    let is_right = match standard.family {
        Family::Select | Family::Overflow => widths[1] == 1,
        _ if standard.inputs.fixed[0] == OperandSpec::Predicate => {
            let is_int = Predicate::from_number(literal)?.is_int();
            bits == 1 && is_int == (standard.family == Family::Compare)
        }
        Family::FloatCompare => bits == 1,
        _ => standard.typing != Typing::LowBits || (1..i64::from(bits)).contains(&literal),
    };
    let is_typed = || standard.accepts_types(widths.map(Type::scalar));
    (is_right && indices.len() == inputs.len() && bits <= Meaning::MAX_BITS && is_typed())
        .then_some(())
}

fields! {
    SubRegister { name, offset, bits, clears_above }
    Meaning { name, pointer_bits, beside, results, operands, values, effects }
}

impl Field for Meanings {
    fn write(&self, out: &mut Writer) {
        self.instructions.write(out);
        self.relocations.write(out);
        self.zero_registers.write(out);
        self.sub_registers.write(out);
    }

    fn read(input: &mut Reader<'_>) -> Meanings {
        let (instructions, relocations): (Vec<Meaning>, Vec<Meaning>) = Field::read(input);
        let (zero_registers, sub_registers): (_, Vec<SubRegister>) = Field::read(input);
        let is_inside = |part: &SubRegister| {
            part.bits > 0 && part.offset.saturating_add(part.bits) <= Meaning::MAX_BITS
        };
        let is_valid = instructions.is_sorted_by(|a, b| a.name <= b.name)
            && instructions.iter().chain(&relocations).all(Meaning::is_well_formed)
            && relocations.iter().all(|it| it.results == 1 && it.operands.len() == 2)
            && sub_registers.iter().all(is_inside);
        input.require(is_valid, "the meaning of an instruction is malformed");
        Meanings { instructions, relocations, zero_registers, sub_registers }
    }

    fn is_default(&self) -> bool {
        *self == Meanings::default()
    }
}
