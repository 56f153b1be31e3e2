//! Writes a function as llc would.

mod access;
mod body;
mod header;
mod lists;

use crate::Function;
use crate::text::TextBuffer;
use gisel_ir::{FloatFormat, Inst, Operand, Type};

impl Function {
    /// Appends the function's document to `out`. Comments are left out.
    pub fn write(&self, out: &mut String) {
        out.push_str("---\n");
        TextBuffer::append_to(out, |out| self.write_header(out));
        out.push_str("...\n");
    }

    /// One instruction as MIR, on one line.
    pub fn inst_text(&self, inst: Inst) -> String {
        let mut out = String::new();
        TextBuffer::append_to(&mut out, |out| self.write_inst(out, inst));
        out
    }

    /// One operand as MIR. A register comes without its flags, class and type.
    pub fn operand_text(&self, operand: Operand) -> String {
        let mut out = String::new();
        TextBuffer::append_to(&mut out, |out| self.write_operand(out, operand));
        out
    }
}

/// MIR has no name for the x87's float, which is the only one of its width.
fn as_llc_reads(ty: Type) -> Type {
    if ty.element() == Type::float(FloatFormat::X87) { ty.plain() } else { ty }
}

pub(crate) fn push_offset(out: &mut TextBuffer<'_>, offset: i64) {
    if offset != 0 {
        out.push_str(if offset < 0 { " - " } else { " + " });
        out.push_number(offset.unsigned_abs());
    }
}
