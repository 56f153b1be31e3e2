//! How the target description is stored.

use crate::codec::{Field, Reader, Writer, fill};
use crate::optional::Optional;
use alloc::sync::Arc;
use gisel_ir::{
    ClassDesc, DefaultClass, Description, FeatureDesc, InstrDesc, Legal, OperandDesc, PhysRegDesc,
    Processor, Signature,
};
use gisel_ir::{FormAction, FormLimits, LegalizeAction};

crate::sources::fields! {
    InstrDesc { name, properties, signature }
    Signature { defs, variadic, operands, implicit_defs, implicit_uses }
    OperandDesc { class, early_clobber, tied_to, fixed }
    PhysRegDesc { name, class }
    ClassDesc { name, bank, bits, allocatable, sub_classes }
    FeatureDesc { name, implies }
    Processor { name, features }
    DefaultClass { bank, bits, scalable, features, class }
    Legal { opcode, types, memory_bits, features }
    FormLimits { predicates, immediates, unaligned, wide_atomic, constant_lane }
    FormAction { opcode, types, features, action }
}

impl Field for LegalizeAction {
    fn write(&self, out: &mut Writer) {
        match self {
            LegalizeAction::Widen { index, to } => (0_u8, (*index, *to)).write(out),
            LegalizeAction::Narrow => out.number(1),
            LegalizeAction::Split { lanes } => (2_u8, *lanes).write(out),
            LegalizeAction::Pad { lanes } => (3_u8, *lanes).write(out),
            LegalizeAction::Expand => out.number(4),
            LegalizeAction::Call { name } => (5_u8, name.clone()).write(out),
            LegalizeAction::Custom => out.number(6),
        }
    }

    fn read(input: &mut Reader<'_>) -> Self {
        let lanes =
            |input: &mut Reader<'_>| input.index("a number of lanes", 1 << 16).max(1) as u32;
        match input.index("an action of the legalizer", 7) {
            0 => {
                let index = input.index("a type index", 3) as u8;
                LegalizeAction::Widen { index, to: Field::read(input) }
            }
            1 => LegalizeAction::Narrow,
            2 => LegalizeAction::Split { lanes: lanes(input) },
            3 => LegalizeAction::Pad { lanes: lanes(input) },
            4 => LegalizeAction::Expand,
            5 => LegalizeAction::Call { name: Field::read(input) },
            _ => LegalizeAction::Custom,
        }
    }
}

/// How many of each thing a target has, which bounds the ids in a table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) instrs: usize,
    pub(crate) regs: usize,
    pub(crate) classes: usize,
    pub(crate) banks: usize,
    pub(crate) sub_regs: usize,
    pub(crate) target_flags: usize,
    pub(crate) features: usize,
}

impl Counts {
    pub(crate) fn of(description: &Description) -> Counts {
        Counts {
            instrs: description.instrs.len(),
            regs: description.regs.len(),
            classes: description.classes.len(),
            banks: description.banks.len(),
            sub_regs: description.sub_regs.len(),
            target_flags: description.target_flags.len(),
            features: description.features.len(),
        }
    }
}

/// The counts come first, as the lists refer to each other.
pub(crate) fn write(description: &Description, out: &mut Writer) {
    let Counts { instrs, regs, classes, banks, sub_regs, target_flags, features } =
        Counts::of(description);
    for count in [instrs, regs, classes, banks, sub_regs, target_flags, features] {
        out.number(count as u64);
    }
    description.name.write(out);
    out.items(&description.instrs);
    out.items(&description.regs);
    out.items(&description.classes);
    out.items(&description.banks);
    out.items(&description.sub_regs);
    out.items(&description.target_flags);
    out.items(&description.features);
    description.intrinsics.write(out);
    description.processors.write(out);
    description.default_classes.write(out);
    description.legal.write(out);
    description.write_optional(out);
}

/// Fills an empty description. It is read in place, so no code to drop one is needed here.
pub(crate) fn read(description: &mut Description, input: &mut Reader<'_>) {
    // Hosts number what the table does not name from the end of its lists, so leave room.
    let counts = Counts {
        instrs: input.count("opcodes", 60_000),
        regs: input.count("physical registers", 60_000),
        classes: input.count("register classes", 8192),
        banks: input.count("register banks", 200),
        sub_regs: input.count("sub-register indices", 60_000),
        target_flags: input.count("target flags", 60_000),
        features: input.count("features", 60_000),
    };
    input.counts = counts;
    fill(&mut description.name, Field::read(input));
    fill(&mut description.instrs, input.items(counts.instrs));
    fill(&mut description.regs, input.items(counts.regs));
    fill(&mut description.classes, input.items(counts.classes));
    fill(&mut description.banks, input.items(counts.banks));
    fill(&mut description.sub_regs, input.items(counts.sub_regs));
    fill(&mut description.target_flags, input.items(counts.target_flags));
    fill(&mut description.features, input.items(counts.features));
    fill(&mut description.intrinsics, Field::read(input));
    fill(&mut description.processors, Field::read(input));
    fill(&mut description.default_classes, Field::read(input));
    fill(&mut description.legal, Field::read(input));
    let sorted = description.instrs.iter().map(|it| it.name.as_str()).is_sorted_by(|a, b| a < b);
    input.require(sorted, "the opcodes are not sorted by name");
    let sorted = description.classes.iter().all(|class| class.sub_classes.is_sorted());
    input.require(sorted, "a class's sub-classes are not sorted");
    let ties_back = |signature: &Arc<Signature>| {
        let mut operands = signature.operands.iter().enumerate();
        operands.all(|(at, operand)| operand.tied_to.is_none_or(|to| usize::from(to) < at))
    };
    let are_tied_back = input.signatures.iter().all(ties_back);
    input.require(are_tied_back, "an operand is tied to no earlier one");
    description.read_optional(input);
}
