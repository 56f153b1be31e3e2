//! Loads and stores of sizes and alignments that the machine lacks.

use crate::Step;
use crate::emit::Regs;
use crate::roles::Extension;
use crate::sweep::Run;
use gisel_vm::ir::{AtomicOrdering, FormDetail, InstForm, Ir, Memory, Opcode as O, Reg, Type};

/// The number of one of the root's accesses, its address, and a distance from that in bytes.
type Part = (u8, Reg, u64);

impl Run<'_, '_> {
    /// Loads a `memory` from `bytes` past `base`, which is in the root's access with this `index`.
    pub(crate) fn load_part(
        &mut self,
        opcode: O,
        ty: Type,
        (index, base, bytes): Part,
        memory: Type,
    ) -> Reg {
        let (address, value) = (self.offset(base, bytes), self.new_reg(ty));
        let opcode = if memory.bits() < ty.bits() { opcode } else { O::G_LOAD };
        let load = self.emit(opcode, &[value], [address]);
        let _ = self.f.add_memory(load, Memory::Part(self.root, index, bytes as i64, memory));
        value
    }

    pub(crate) fn store_part(&mut self, value: Reg, (index, base, bytes): Part, memory: Type) {
        let address = self.offset(base, bytes);
        let store = self.emit(O::G_STORE, &[], [value, address]);
        let _ = self.f.add_memory(store, Memory::Part(self.root, index, bytes as i64, memory));
    }

    /// One step towards accesses that are legal. An atomic one is never cut.
    pub(crate) fn expand_access(&mut self, form: &InstForm) -> Option<Step> {
        let (ty, access) = (form.types[0], self.f.memory(self.root, 0)?);
        let (bits, [value, base]) = (u32::try_from(access.ty.bits()).ok()?, self.regs()?);
        let (extension, whole) = (Extension::of(form.opcode), (0, base, 0));
        if ty.is_scalable() || bits == 0 || extension.is_none() && form.opcode != O::G_STORE {
            return None;
        } else if ty.is_vector() {
            return self.expand_vector_access(form);
        }

        // A type in memory has whole bytes, and a store fills the rest with zeros.
        if bits % 8 != 0 || ty.element_bits() < bits {
            let (own, bytes) =
                (Type::scalar(bits.min(ty.element_bits())), Type::scalar(bits.next_multiple_of(8)));
            let Some(extension) = extension else {
                let value = self.resize(value, own, Extension::Any);
                let value = self.resize(value, bytes, Extension::Zero);
                self.store_part(value, whole, bytes);
                return self.finish([]);
            };
            let value = self.load_part(O::G_LOAD, bytes, whole, bytes);
            let value = self.resize(value, own, Extension::Any);
            let value = self.resize(value, ty, extension);
            return self.finish([value]);
        }

        // The value is extended or truncated by itself, if the machine has the access for another type.
        let (machine, memory) = (self.legalizer.machine(), Type::scalar(bits));
        let plain = InstForm { opcode: extension.map_or(O::G_STORE, |_| O::G_LOAD), ..*form };
        let is_atomic = access.ordering != AtomicOrdering::NotAtomic;
        let has_width =
            machine.forms_for(&plain).any(|it| it.types.first().is_none_or(|it| it.is_scalar()));
        if (has_width || is_atomic) && ty != memory {
            let Some(extension) = extension else {
                let value = self.resize(value, memory, Extension::Any);
                self.f.set_operand(self.root, 0, value.into());
                return Some(Step::Retype { index: 0, to: memory });
            };
            let value = self.new_reg(memory);
            let load = self.emit(O::G_LOAD, &[value], [base]);
            self.f.add_memory(load, Memory::Of(self.root))?;
            let value = self.resize(value, ty, extension);
            return self.finish([value]);
        } else if is_atomic || bits == 8 {
            return None;
        }

        // The low part is the largest power of two that leaves some of the bits.
        let low = Type::scalar(1 << (bits - 1).ilog2());
        let (high, both) =
            (Type::scalar(bits - low.element_bits()), Type::scalar(2 * low.element_bits()));
        let is_big = self.legalizer.lowering().is_big_endian();
        let [low_at, high_at] =
            if is_big { [high.bits() / 8, 0] } else { [0, low.bits() / 8] }.map(|it| (0, base, it));
        let Some(extension) = extension else {
            let value = self.resize(value, both, Extension::Any);
            let halves = self.unmerge(value, low);
            self.store_part(halves[0], low_at, low);
            self.store_part(halves[1], high_at, high);
            return self.finish([]);
        };
        let halves = [(low_at, low), (high_at, high)]
            .map(|(at, memory)| self.load_part(extension.load(), low, at, memory));
        let value = self.join(both, &halves);
        let value = self.resize(value, ty, extension);
        self.finish([value])
    }

    fn expand_vector_access(&mut self, form: &InstForm) -> Option<Step> {
        let (ty, access, [value, base]) =
            (form.types[0], self.f.memory(self.root, 0)?, self.regs()?);
        let (extension, whole) = (Extension::of(form.opcode), (0, base, 0));
        let memory = match access.ty.bits() {
            bits if bits >= ty.bits() => ty,
            bits => ty.with_element(Type::scalar((bits / u64::from(ty.lanes())).try_into().ok()?)),
        };
        // Lanes that are no whole bytes are packed, as the bits of an integer are.
        let is_packed = ty.element_bits() % 8 != 0 || access.ordering != AtomicOrdering::NotAtomic;
        if memory != ty || is_packed {
            let bits = Some(ty.bits()).filter(|&it| it <= Type::MAX_BITS.into())? as u32;
            let (between, [to_memory, from_memory]) = match extension {
                _ if memory != ty => {
                    (memory, [O::G_TRUNC, extension.unwrap_or(Extension::Any).cast()])
                }
                _ if ty.address_space().is_some() => return None,
                _ => (Type::scalar(bits), [O::G_BITCAST; 2]),
            };
            if extension.is_none() {
                let value = self.build(to_memory, between, [value]);
                self.store_part(value, whole, between);
                return self.finish([]);
            }
            let value = self.load_part(O::G_LOAD, between, whole, between);
            let value = self.build(from_memory, ty, [value]);
            return self.finish([value]);
        }
        let fits = |lanes: &u32| {
            let piece = Type::vector(*lanes, ty);
            let is_aligned = 8 << access.align_log2.min(32) >= piece.bits();
            let detail =
                FormDetail::Access { bits: piece.bits() as u32, is_aligned, is_atomic: false };
            let types = [piece, form.types[1], Type::NONE];
            ty.lanes() % lanes == 0
                && self.legalizer.machine().takes(&InstForm { types, detail, ..*form })
        };
        let lanes = (1..ty.lanes().ilog2() + 1)
            .rev()
            .map(|it| 1 << it)
            .filter(|&it| it < ty.lanes())
            .find(fits);
        self.split(form, lanes.unwrap_or(1))
    }

    /// Accesses a vector in pieces of so many lanes.
    pub(crate) fn split_access(&mut self, lanes: u32) -> Option<()> {
        let ([value, base], access) = (self.regs()?, self.f.memory(self.root, 0)?);
        let (ty, piece) = (self.f.ty(value), Type::vector(lanes, self.f.ty(value)));
        let is_plain =
            access.ty.bits() == ty.bits() && access.ordering == AtomicOrdering::NotAtomic;
        (is_plain && ty.element_bits() % 8 == 0).then_some(())?;
        let places = (0..u64::from(ty.lanes() / lanes)).map(|at| (0, base, at * piece.bits() / 8));
        if self.f.opcode(self.root) == O::G_STORE {
            self.unmerge(value, piece)
                .iter()
                .zip(places)
                .for_each(|(&it, at)| self.store_part(it, at, piece));
            self.replace_results(&[]);
        } else {
            let pieces: Regs =
                places.map(|at| self.load_part(O::G_LOAD, piece, at, piece)).collect();
            let whole = self.join(ty, &pieces);
            self.replace_results(&[whole]);
        }
        Some(())
    }
}
