//! How an [`Emission`] is stored and verified.

use super::*;
use crate::codec::{Field, Reader, Writer};
use crate::conventions::variants;
use crate::description::Counts;
use crate::error::{Fault, LoadError};
use alloc::borrow::Cow;
use gisel_ir::Description;

crate::sources::fields! {
    Emission {
        files, registers, members, low_parts, frame_pointer, base_pointer, frame_pointer_at_entry,
        return_address, calls_push, scratch, flags, offset_operand, function_align_log2, padding, elf_machine,
        elf_address, elf_distance, elf_offset, elf_flags, refused, conventions, instrs, expansions
    }
    RegisterFacts { whole, number, dwarf, members }
    ConventionFacts { callee_saved, elf_flags }
    InstrFacts { encoded_as, encoding, offset_scale_log2 }
    Encoding { bytes, fixed, features, fields }
    OperandField { operand, class, range, encoder, bits, pieces, fixups }
    Piece { from, to, bits }
    Fixup { elf_type, flags, value, through_got, is_call, paired_elf_type }
    Expansion { of, purpose, features, changes_flags, tests, steps }
}

variants! {
    Mnemonic {
        0 Inst { opcode }
        1 Request { request }
    }
    Test {
        0 InClass { operand, class }
        1 IsRegister { operand, reg }
        2 IsNumber { operand, value }
        3 IsSameAs { operand, other }
        4 HasFlags { operand, flags }
        5 Holds { condition }
    }
    Step {
        0 Emit { mnemonic, operands }
        1 Label { label }
        2 Bytes { bytes }
        3 TrapSite { code }
        4 Relocate { elf_type, symbol }
    }
    Source {
        0 Operand { operand }
        1 Register { reg }
        2 Number { value }
        3 Computed { value }
        4 InClass { operand, class }
        5 WithFlags { operand, flags }
        6 Label { label }
        7 Named { name, flags }
    }
}

impl Field for Request {
    fn write(&self, out: &mut Writer) {
        out.byte(*self as u8);
    }

    fn read(input: &mut Reader<'_>) -> Self {
        Request::ALL[input.index("a request", Request::ALL.len())]
    }
}

impl Field for Purpose {
    fn write(&self, out: &mut Writer) {
        out.byte(*self as u8);
    }

    fn read(input: &mut Reader<'_>) -> Self {
        Purpose::ALL[input.index("a kind of expansion", Purpose::ALL.len())].0
    }
}

/// An expression that stands where it is used, and so needs no name.
impl Field for Expr {
    fn write(&self, out: &mut Writer) {
        self.write_nodes(out);
    }

    fn read(input: &mut Reader<'_>) -> Self {
        Expr { name: Default::default(), nodes: Expr::read_nodes(input) }
    }
}

impl Field for Cow<'static, [u8]> {
    fn write(&self, out: &mut Writer) {
        out.number(self.len() as u64);
        out.bytes.extend_from_slice(self);
    }

    fn read(input: &mut Reader<'_>) -> Self {
        let run = input.run();
        input
            .static_file
            .map_or_else(|| run.to_vec().into(), |file| input.place_in(file, run).into())
    }

    fn is_default(&self) -> bool {
        self.is_empty()
    }
}

impl Emission {
    /// The bytes for [`Description::emission`].
    pub fn to_bytes(&self) -> Cow<'static, [u8]> {
        let mut out = Writer::default();
        self.write(&mut out);
        out.bytes.into()
    }

    /// Decodes and verifies what `target` has of it, if anything. An error's offset is in those bytes.
    pub fn of(target: &Description) -> Result<Option<Emission>, LoadError> {
        if target.emission.is_empty() {
            return Ok(None);
        }
        let mut input = Reader::default();
        input.enter(&target.emission, 0);
        input.counts = Counts::of(target);
        let emission = Emission::read(&mut input);
        input.require(emission.suits(target), "the emitter's records do not suit the target");
        input.finish().map(|()| Some(emission))
    }

    fn suits(&self, target: &Description) -> bool {
        let (files, registers) = Emission::MAX_FILES;
        let named = [self.frame_pointer, self.base_pointer, self.return_address, self.scratch];
        let saved = self.conventions.iter().flat_map(|it| &it.callee_saved);
        let listed = self.files.iter().chain(&self.members).flatten().chain(saved);
        let members = self.registers.iter().flat_map(|it| &it.members).map(|it| &it.1);
        let wholes = self.registers.iter().map(|it| &it.whole).chain(members);
        (1..=files).contains(&self.files.len())
            && self.files.iter().all(|file| (1..=registers).contains(&file.len()))
            && listed.chain(wholes).chain(&named).all(|it| it.0 != 0)
            && self.function_align_log2 <= 12
            && self.registers.len() == target.regs.len()
            && self.members.len() == target.classes.len()
            && self.conventions.len() == target.conventions.len()
            && self.instrs.len() == target.instrs.len()
            && self.instrs.iter().all(InstrFacts::is_within_limits)
            && self.expansions.iter().flat_map(|it| &it.steps).all(Step::is_within_limits)
    }
}

impl InstrFacts {
    fn is_within_limits(&self) -> bool {
        let fits = |start: u8, bits: u8, end: u8| bits > 0 && start.saturating_add(bits) <= end;
        let is_sound = |Encoding { bytes, fields, .. }: &Encoding| {
            let is_placed = |field: &OperandField| {
                let mut pieces = field.pieces.iter();
                fits(0, field.bits, 64)
                    && pieces
                        .all(|it| fits(it.from, it.bits, 64) && fits(it.to, it.bits, bytes * 8))
            };
            (1..=8).contains(bytes) && fields.iter().all(is_placed)
        };
        self.offset_scale_log2 < 16 && self.encoding.iter().all(is_sound)
    }
}

impl Step {
    fn is_within_limits(&self) -> bool {
        let is_known = |label: &u8| usize::from(*label) < Emission::MAX_LABELS;
        let is_sound = |it: &Source| !matches!(it, Source::Label { label } if !is_known(label));
        match self {
            Step::Emit { operands, .. } => {
                operands.len() <= Emission::MAX_OPERANDS && operands.iter().all(is_sound)
            }
            Step::Label { label } => is_known(label),
            Step::Bytes { .. } => true,
            Step::TrapSite { code: it } | Step::Relocate { symbol: it, .. } => is_sound(it),
        }
    }
}
