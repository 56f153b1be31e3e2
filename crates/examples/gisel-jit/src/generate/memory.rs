//! Addresses, loads and stores.

use super::{Generator, TYPES};
use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{
    InstBuilder, MemFlags, StackSlot, StackSlotData, StackSlotKind, Type, Value,
};

/// Small, so that accesses often overlap. It holds an index, an offset and 8 bytes.
const SLOT_BYTES: i32 = 48;
const MAX_INDEX: i64 = 3;
const MAX_OFFSET: i32 = SLOT_BYTES - 8 * MAX_INDEX as i32 - 8;
const SLOTS: u32 = 2;

/// The narrow accesses: their type, and the opcodes to load unsigned, to load signed and to store.
const NARROW: [(Type, Opcode, Opcode, Opcode); 3] = [
    (I8, Uload8, Sload8, Istore8),
    (I16, Uload16, Sload16, Istore16),
    (I32, Uload32, Sload32, Istore32),
];

impl Generator<'_> {
    pub(super) fn make_slots(&mut self) {
        for _ in 0..SLOTS {
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, SLOT_BYTES as u32, 3);
            let slot = self.at.func.create_sized_stack_slot(data);
            let mut word = self.recall(I64);
            for offset in (0..SLOT_BYTES).step_by(8) {
                word = self.at.ins().bxor_imm(word, self.rng.i64(..));
                self.at.ins().stack_store(word, slot, offset);
            }
            self.pointers.push(self.at.ins().stack_addr(I64, slot, 0));
        }
    }

    pub(super) fn mix_memory(&mut self) {
        for slot in (0..SLOTS).map(StackSlot::from_u32) {
            for offset in (0..SLOT_BYTES).step_by(8) {
                let word = self.at.ins().stack_load(I64, slot, offset);
                self.mix(word);
            }
        }
    }

    pub(super) fn pointer(&mut self) -> Value {
        super::pick(&mut self.rng, &self.pointers)
    }

    /// A pointer whose slot the selector cannot know.
    pub(super) fn choose_pointer(&mut self) {
        let (condition, a, b) = (self.condition(), self.pointer(), self.pointer());
        self.pointers.push(self.at.ins().select(condition, a, b));
    }

    /// The offset is never negative, as the interpreter takes it for unsigned.
    fn address(&mut self) -> (Value, i32) {
        let (mut base, mut offset) = (self.pointer(), self.rng.i32(0..=MAX_OFFSET));
        if self.one_in(3) {
            let index = self.recall(I64);
            let index = self.at.ins().band_imm(index, MAX_INDEX);
            let count = self.rng.i64(0..=3);
            let scaled = match self.rng.u32(..4) {
                0 => index,
                1 => self.at.ins().imul_imm(index, self.rng.i64(1..=8)),
                _ => self.at.ins().ishl_imm(index, count + 64 * self.rng.i64(0..=1)),
            };
            let (a, b) = if self.one_in(2) { (base, scaled) } else { (scaled, base) };
            base = self.at.ins().iadd(a, b);
        }
        match self.rng.u32(..8) {
            0 => {
                let most = self.pick(&[8, 300, i32::MAX - MAX_OFFSET]);
                let moved = self.rng.i32(-offset..=most);
                base = self.at.ins().iadd_imm(base, -i64::from(moved));
                offset += moved;
            }
            1 => {
                let far = super::number(&mut self.rng, I64);
                base = self.at.ins().iadd_imm(base, far);
                base = self.at.ins().iadd_imm(base, far.wrapping_neg());
            }
            _ => {}
        }
        (base, offset)
    }

    fn flags(&mut self) -> MemFlags {
        if self.one_in(4) { MemFlags::new() } else { MemFlags::new().with_notrap() }
    }

    fn load_from(&mut self, opcode: Opcode, ty: Type, (base, offset): (Value, i32)) -> Value {
        let flags = self.flags();
        let (inst, dfg) = self.at.ins().Load(opcode, ty, flags, offset.into(), base);
        dfg.first_result(inst)
    }

    fn store_to(&mut self, opcode: Opcode, value: Value, (base, offset): (Value, i32)) {
        let (flags, ty) = (self.flags(), self.type_of(value));
        self.at.ins().Store(opcode, ty, flags, offset.into(), value, base);
    }

    fn in_slot(&mut self) -> (StackSlot, i32) {
        (StackSlot::from_u32(self.rng.u32(..SLOTS)), self.rng.i32(0..=SLOT_BYTES - 8))
    }

    pub(super) fn load(&mut self, ty: Type) -> Value {
        if self.one_in(5) {
            let (slot, offset) = self.in_slot();
            return self.at.ins().stack_load(ty, slot, offset);
        }
        let address = self.address();
        let value = self.load_from(Load, ty, address);
        // The load must not be folded into a user beyond this.
        if self.one_in(8) {
            let other = self.recall(ty);
            self.store_to(Store, other, address);
        }
        value
    }

    pub(super) fn extended_load(&mut self, ty: Type) -> Value {
        let (narrow, unsigned, signed, _) = self.pick(&NARROW);
        if narrow.bits() >= ty.bits() || self.one_in(2) {
            let value = self.load(narrow);
            return self.convert(value, ty);
        }
        let (opcode, address) = (self.pick(&[unsigned, signed]), self.address());
        self.load_from(opcode, ty, address)
    }

    pub(super) fn store(&mut self) {
        let ty = self.pick(&TYPES);
        let value = if self.one_in(3) { self.constant(ty) } else { self.operand(ty) };
        if self.one_in(5) {
            let (slot, offset) = self.in_slot();
            self.at.ins().stack_store(value, slot, offset);
            return;
        }
        let ((narrow, _, _, truncating), address) = (self.pick(&NARROW), self.address());
        let truncates = narrow.bits() < ty.bits() && self.one_in(2);
        self.store_to(if truncates { truncating } else { Store }, value, address);
    }

    /// A load, an operation and a store, most often to the same place.
    pub(super) fn update(&mut self) {
        let (ty, opcode) = (self.pick(&TYPES), self.pick(&[Iadd, Isub, Band, Bor, Bxor]));
        let other = if self.one_in(3) { self.constant(ty) } else { self.operand(ty) };
        let from = self.address();
        let to = if self.one_in(5) { self.address() } else { from };
        let old = self.load_from(Load, ty, from);
        let (a, b) = if self.one_in(3) { (other, old) } else { (old, other) };
        let new = self.binary(opcode, a, b);
        self.store_to(Store, new, to);
        if self.one_in(6) {
            let read_again = self.pick(&[old, new]);
            self.remember(read_again);
        }
    }
}
