//! Blocks, instructions and operands.

use super::push_offset;
use crate::constants::{push_int, push_wide_int};
use crate::floats::push_float;
use crate::function::{Function, Source};
use crate::names::{ClassOrBank, UNNAMED};
use crate::read::named_blocks;
use crate::text::{Span, TextBuffer, quote};
use gisel_ir::Standard;
use gisel_ir::{
    Block, FrameObject, Inst, Opcode, Operand, PhysReg, Reg, RegFlags, RegMode, SubReg, Symbol,
    SymbolKind, TargetFlags, Type,
};
use gisel_ir::{Ir, Kind, Register};
use std::fmt::Write;

impl Function {
    #[inline(never)]
    pub(super) fn write_body(&self, out: &mut TextBuffer<'_>) {
        out.push_str("body:             |\n");
        for (at, block) in self.blocks().enumerate() {
            if at != 0 {
                out.push_str("  \n");
            }
            out.push_str("  ");
            let text = self.block_texts.get(block.index()).copied().unwrap_or_default();
            if text.label.is_empty() {
                let _ = write!(out, "bb.{}:", block.0);
            }
            self.copy(out, text.label);
            out.push('\n');
            let start = out.len();
            self.write_notes(out, block, text.notes);
            if out.len() > start && self.first_inst(block).is_some() {
                out.push_str("  \n");
            }
            for inst in self.block_insts(block) {
                out.push_str("    ");
                self.write_inst(out, inst);
                out.push('\n');
            }
        }
    }

    /// Writes a piece of a line as it was read.
    #[inline(always)]
    pub(super) fn copy(&self, out: &mut TextBuffer<'_>, span: Span) {
        out.push_span::<64>(&self.text, span);
    }

    fn write_notes(&self, out: &mut TextBuffer<'_>, block: Block, notes: Span) {
        let notes = &self.pools.notes[notes.range()];
        let lists_successors = |note: &&Span| note.of(&self.text).starts_with('s');
        // The lines that were read have the probabilities, so they stay for as long as they are true.
        let is_stale = self.flow_version() != self.flow_as_read && {
            let mut lines = notes.iter().filter(lists_successors).peekable();
            lines.peek().is_none()
                || !lines
                    .flat_map(|line| named_blocks(line.of(&self.text)))
                    .eq(self.successors(block))
        };
        if is_stale {
            self.write_successors(out, block);
        }
        let notes = notes.iter().filter(|note| !(is_stale && lists_successors(note)));
        for &note in notes.clone() {
            out.push_str("    ");
            self.copy(out, note);
            out.push('\n');
        }
        if self.entry() != Some(block) {
            return;
        }
        let notes = notes.map(|note| note.of(&self.text));
        let mut open = notes.clone().next_back().is_some_and(|note| note.contains('$'));
        for name in self.entry_registers().into_iter().map(|reg| self.operand_text(reg.into())) {
            if !notes.clone().any(|note| note.split([' ', '\t', ',', ':']).any(|word| word == name))
            {
                if open {
                    out.flush().pop();
                }
                out.extend([if open { ", " } else { "    liveins: " }, &name, "\n"]);
                open = true;
            }
        }
    }

    #[inline(always)]
    pub(super) fn write_inst(&self, out: &mut TextBuffer<'_>, inst: Inst) {
        let (flags, source) = (self.flags(inst), self.source(inst));
        let operands = self.operand_list(inst);
        let is_result = |operand: &Operand| {
            matches!(operand, Operand::Reg(_, mode) | Operand::PhysReg(_, mode)
                if mode.is_def() && !mode.flags.contains(RegFlags::IMPLICIT))
        };
        // Its lowest bit is for the next operand, and its highest for all from there on.
        let mut typed = self.typed_operands(inst, source) as i32;
        let mut is_typed = || {
            let bit = typed & 1;
            typed >>= 1;
            bit != 0
        };
        let mut inputs = operands;
        while let [result, rest @ ..] = inputs
            && is_result(result)
        {
            self.write_in_place(out, result, true, is_typed());
            inputs = rest;
            if rest.first().is_some_and(is_result) {
                out.push_str(", ")
            } else {
                out.push_str(" = ")
            }
        }
        if !flags.is_empty() {
            write_words(out, flags.names());
        }
        let opcode = self.opcode(inst);
        match self.renamed(opcode) {
            Some(name) => out.push_str(name),
            None => self.names.push_opcode(out, opcode),
        }
        if opcode == Opcode::SUBREG_TO_REG && self.writes_short_subreg() {
            inputs = inputs.get(1..).unwrap_or_default();
        }
        let mut first = true;
        let mut separate = |out: &mut TextBuffer<'_>| {
            out.push_span::<2>(",  ", Span::new(std::mem::take(&mut first).into(), 2));
        };
        for operand in inputs {
            separate(out);
            self.write_in_place(out, operand, false, is_typed());
        }
        if !source.marks.is_empty() && inst.index() < self.sources.len() {
            separate(out);
            out.push_str(source.marks.of(&self.text));
        }
        if !source.location.is_empty() {
            separate(out);
            out.extend(["debug-location ", source.location.of(&self.text)]);
        }
        for at in 0..self.accesses(inst).len() {
            if at == 0 {
                out.push_str(" :: ")
            } else {
                out.push_str(", ")
            }
            self.write_access(out, inst, at);
        }
    }

    /// A bit for each operand that shows its type. Of the operands that a generic opcode gives one
    /// type, only the first and the results do. llc leaves out a second result's, and then cannot read it.
    #[inline(always)]
    fn typed_operands(&self, inst: Inst, source: Source) -> u32 {
        let opcode = self.opcode(inst);
        if self.changes.selected {
            return u32::from(self.changes.shows_copied_types && opcode == Opcode::COPY);
        }
        if !self.names.is_generic(opcode) {
            return u32::MAX;
        }
        let standard = match Standard::of(opcode) {
            Some(standard) if standard.num_operands().is_some() => standard,
            // A table does not hold the type indices of its own generic opcodes.
            None if self.is_as_read(inst) => {
                let results = self.operand_list(inst).iter().take_while(|it| it.is_def()).count();
                return source.typed | 1 | !(u32::MAX << results.min(31));
            }
            _ => return u32::MAX,
        };
        let (mut typed, mut seen) = (u32::MAX, 0_u8);
        let results = standard.results.fixed.len();
        for (at, spec) in standard.leading_operands().enumerate() {
            if let Some(index) = spec.type_index() {
                typed &= !(u32::from(seen >> index & 1 != 0 && at >= results) << at);
                seen |= 1 << index;
            }
        }
        typed
    }

    #[inline(always)]
    fn write_in_place(
        &self,
        out: &mut TextBuffer<'_>,
        operand: &Operand,
        is_result: bool,
        typed: bool,
    ) {
        match *operand {
            Operand::Reg(reg, mode) => {
                write_flags(out, mode, is_result);
                self.write_reg(out, reg, mode.sub);
                let data = self
                    .registers()
                    .get(reg.index())
                    .unwrap_or(const { &Register::new(Type::NONE) });
                let undefined = data.def().is_none();
                // A result that is not at the front gets its class from the list, if it is there.
                let unlisted = || self.reg_name(reg).is_some() || !self.lists_registers();
                if is_result || undefined || (mode.is_def() && unlisted()) {
                    out.push(':');
                    self.names.push_class_or_bank(out, ClassOrBank::of(data));
                }
                write_tie(out, mode);
                if (typed || (undefined && !self.changes.selected)) && !data.exact_ty().is_none() {
                    write_type(out, data.exact_ty());
                }
            }
            Operand::PhysReg(reg, mode) => {
                write_flags(out, mode, is_result);
                self.write_physical(out, reg);
                write_tie(out, mode);
            }
            Operand::Imm(value) => out.push_number(value),
            Operand::Block(block) => write_block(out, block),
            _ => self.write_operand(out, *operand),
        }
    }

    #[inline]
    pub(super) fn reg_name(&self, reg: Reg) -> Option<&str> {
        let names = &self.pools.reg_names;
        if names.is_empty() { None } else { Some(names.get(&reg)?.of(&self.text)) }
    }

    #[inline(always)]
    fn write_reg(&self, out: &mut TextBuffer<'_>, reg: Reg, sub: SubReg) {
        out.push('%');
        match self.reg_name(reg) {
            Some(name) => out.push_str(name),
            None => out.push_number(reg.0),
        }
        if sub != SubReg::NONE {
            out.extend([".", self.names.sub_name(sub)]);
        }
    }

    #[inline(always)]
    fn write_physical(&self, out: &mut TextBuffer<'_>, reg: PhysReg) {
        out.push('$');
        self.names.push_reg(out, reg);
    }

    #[inline(never)]
    pub(super) fn write_operand(&self, out: &mut TextBuffer<'_>, operand: Operand) {
        match operand {
            Operand::Reg(reg, mode) => self.write_reg(out, reg, mode.sub),
            Operand::PhysReg(reg, _) => self.write_physical(out, reg),
            Operand::Imm(value) => out.push_number(value),
            Operand::Int { value, bits } => push_int(out, value, bits),
            Operand::WideInt { id, bits } => push_wide_int(out, self.wide_constant(id), bits),
            Operand::Float { bits, format } => {
                push_float(out.flush(), bits.into(), format, self.dialect())
            }
            Operand::WideFloat { id, format } => {
                let words = self.wide_constant(id).iter().take(2).rev();
                push_float(
                    out.flush(),
                    words.fold(0, |bits, &word| bits << 64 | u128::from(word)),
                    format,
                    self.dialect(),
                );
            }
            Operand::Block(block) => write_block(out, block),
            Operand::Predicate(predicate) => out.push_str(predicate.text()),
            Operand::Intrinsic(intrinsic) => {
                out.extend(["intrinsic(@", self.intrinsic_name(intrinsic), ")"]);
            }
            Operand::SubRegIndex(sub) => out.extend(["%subreg.", self.names.sub_name(sub)]),
            Operand::Symbol { kind, id, offset, flags } => {
                self.write_symbol(out, Symbol { kind, id, offset, flags });
            }
            Operand::ShuffleMask(id) => {
                out.push_str("shufflemask(");
                for (at, &lane) in self.shuffle_mask(id).iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { ", " });
                    if lane < 0 { out.push_str("undef") } else { out.push_number(lane) }
                }
                out.push(')');
            }
            Operand::Opaque(id) if (id as usize) < self.pools.opaque.len() => {
                self.copy(out, self.pools.opaque[id as usize]);
            }
            _ => out.push_str(self.name_of_register_mask(operand).unwrap_or(UNNAMED)),
        }
    }

    fn write_symbol(&self, out: &mut TextBuffer<'_>, Symbol { kind, id, offset, flags }: Symbol) {
        if flags != TargetFlags::NONE {
            out.extend(["target-flags(", self.names.flags_text(flags), ") "]);
        }
        let list = match kind {
            SymbolKind::Frame if id & FrameObject::FIRST_FIXED != 0 => "%fixed-stack.",
            SymbolKind::Frame => "%stack.",
            SymbolKind::ConstantPool => "%const.",
            SymbolKind::JumpTable => "%jump-table.",
            _ => {
                let read = self.pools.symbols.get(id as usize);
                match (read, self.name_of(Symbol::new(kind, id)), kind) {
                    (_, None, _) => out.push_str(UNNAMED),
                    (Some(&text), ..) => self.copy(out, text),
                    (None, Some(name), SymbolKind::Global) => out.extend(["@", &quote(name)]),
                    (None, Some(name), SymbolKind::External) => out.extend(["&", &quote(name)]),
                    (None, Some(text), _) => out.push_str(text),
                }
                return push_offset(out, offset);
            }
        };
        out.push_str(list);
        out.push_number(id & !FrameObject::FIRST_FIXED);
        let slot = self.header.frame_slot(id).filter(|_| kind == SymbolKind::Frame);
        if let Some(slot) = slot.filter(|slot| !slot.name.is_empty()) {
            out.extend([".", slot.name.of(&self.text)]);
        }
        push_offset(out, offset);
    }
}

#[inline(always)]
fn write_block(out: &mut TextBuffer<'_>, block: Block) {
    out.push_str("%bb.");
    out.push_number(block.0);
}

#[inline(always)]
fn write_flags(out: &mut TextBuffer<'_>, mode: RegMode, is_result: bool) {
    if mode.flags == if is_result { RegFlags::DEF } else { RegFlags::NONE } {
        return;
    }
    match (mode.flags.contains(RegFlags::IMPLICIT), mode.is_def()) {
        (true, true) => out.push_str("implicit-def "),
        (true, false) => out.push_str("implicit "),
        (false, true) if !is_result => out.push_str("def "),
        _ => {}
    }
    let rest = mode.flags.without(RegFlags::IMPLICIT | RegFlags::DEF);
    if !rest.is_empty() {
        write_words(out, rest.names());
    }
}

#[inline(always)]
fn write_tie(out: &mut TextBuffer<'_>, mode: RegMode) {
    if let Some(index) = mode.tied_to {
        let _ = write!(out, "(tied-def {index})");
    }
}

#[inline(never)]
fn write_words<'a>(out: &mut TextBuffer<'_>, words: impl Iterator<Item = &'a str>) {
    words.for_each(|word| out.extend([word, " "]));
}

fn write_type(out: &mut TextBuffer<'_>, ty: Type) {
    if ty.is_vector() || ty.kind().is_float() {
        let _ = write!(out, "({})", super::as_llc_reads(ty));
        return;
    }
    let scalar = if ty.kind() == Kind::Integer { "(i" } else { "(s" };
    out.push_str(if ty.is_pointer() { "(p" } else { scalar });
    out.push_number(ty.address_space().unwrap_or(ty.element_bits()));
    out.push(')');
}
