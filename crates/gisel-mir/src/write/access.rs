//! A memory access, such as `(volatile load (s32) from %ir.p + 4, align 2)`.

use super::push_offset;
use crate::Function;
use crate::read::AccessParts;
use crate::text::{Cursor, TextBuffer};
use gisel_ir::{
    Access, AccessSource, AtomicOrdering, Domain, Inst, Ir, Kind, MemAccess, Opcode, Properties,
    Type,
};
use std::fmt::Write;

impl Function {
    /// Writes the access of `inst` with this `index`.
    #[inline]
    pub(super) fn write_access(&self, out: &mut TextBuffer<'_>, inst: Inst, index: usize) {
        match self.accesses(inst)[index].source {
            AccessSource::Read(number) if (number as usize) < self.access_texts.len() => {
                self.copy(out, self.access_texts[number as usize])
            }
            _ => self.write_made_access(out, inst, index),
        }
    }

    fn write_made_access(&self, out: &mut TextBuffer<'_>, inst: Inst, index: usize) {
        let Access { mut facts, source } = self.accesses(inst)[index];
        if self.has_kinds() && self.names.is_generic(self.opcode(inst)) {
            facts.ty = self.with_kind_of_value(inst, facts.ty);
        }
        let base = match source {
            AccessSource::Part(number, by) if (number as usize) < self.access_texts.len() => {
                let mut cursor = Cursor::within(&self.text, self.access_texts[number as usize]);
                if let Ok(parts) = AccessParts::read(&mut cursor, self) {
                    // It loses its metadata, which was about other bytes.
                    let AccessParts { facts, manner, base, offset, base_align_log2 } =
                        parts.moved(by, facts.ty);
                    let (manner, base) = (manner.of(&self.text).trim_end(), base.of(&self.text));
                    return push_access(out, facts, manner, (base, offset, base_align_log2));
                }
                ""
            }
            AccessSource::Got => "from got",
            AccessSource::ConstantPool => "from constant-pool",
            AccessSource::JumpTable => "from jump-table",
            _ => "",
        };
        push_access(out, facts, &self.manner(inst, index, facts), (base, 0, facts.align_log2));
    }

    /// Rewrites give an access a plain type. It is that of the value, or else an integer.
    fn with_kind_of_value(&self, inst: Inst, ty: Type) -> Type {
        let mut values = self.operands(inst).filter_map(|it| Some(self.exact_ty(it.reg()?)));
        match values.find(|value| value.address_space().is_none()) {
            _ if ty != ty.plain() => ty,
            Some(value) if value.element_bits() == ty.element_bits() => ty.with_kind(value.kind()),
            _ if self.opcode(inst).domain(0, 0) == Domain::Float => ty.with_kind(Kind::Float),
            _ => ty.with_kind(Kind::Integer),
        }
    }

    /// The flags, the direction and the orderings of an access that was never text.
    fn manner(&self, inst: Inst, index: usize, facts: MemAccess) -> String {
        let (opcode, both) = (self.opcode(inst), Properties::MAY_LOAD | Properties::MAY_STORE);
        let direction = match self.target().properties(opcode) & both {
            _ if facts.invariant => "dereferenceable invariant load",
            Properties::MAY_LOAD => "load",
            Properties::MAY_STORE => "store",
            // A copy has its store and then its load.
            _ if self.accesses(inst).len() == 2 => ["store", "load"][index],
            _ => "load store",
        };
        let mut manner = [if facts.volatile { "volatile " } else { "" }, direction].concat();
        if facts.ordering != AtomicOrdering::NotAtomic {
            manner.extend([" ", facts.ordering.text()]);
            if matches!(opcode, Opcode::G_ATOMIC_CMPXCHG | Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS) {
                manner.extend([" ", facts.ordering.on_failure().text()]);
            }
        }
        manner
    }
}

/// The access lies `offset` bytes from `base`, whose own alignment is `base_align_log2`.
fn push_access(
    out: &mut TextBuffer<'_>,
    facts: MemAccess,
    manner: &str,
    (base, offset, base_align_log2): (&str, i64, u8),
) {
    let MemAccess { ty, align_log2, address_space, .. } = facts;
    let _ = if ty.is_none() {
        write!(out, "({manner} unknown-size")
    } else {
        write!(out, "({manner} ({})", super::as_llc_reads(ty))
    };
    if !base.is_empty() {
        out.extend([" ", base]);
    }
    push_offset(out, offset);
    if ty.is_none() || 1 << align_log2 != ty.bits().div_ceil(8) {
        let _ = write!(out, ", align {}", 1_u64 << align_log2);
    }
    if base_align_log2 != align_log2 {
        let _ = write!(out, ", basealign {}", 1_u64 << base_align_log2);
    }
    if address_space != 0 {
        let _ = write!(out, ", addrspace {address_space}");
    }
    out.push(')');
}
