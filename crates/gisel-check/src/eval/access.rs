//! Loads, stores, atomic operations and copies of memory.

use super::machine::{Machine, Operation};
use super::outcome::{Step, undefined, unsupported};
use super::parts::{Pieces, pieces};
use super::{Byte, Label, Lane, Number, Role, Value};
use gisel_ir::{AtomicOrdering, Family, Flags, Inst, Ir, MemAccess, Opcode as O, Operand, Type};

/// The operation that an atomic one applies, where an opcode does the same.
pub(crate) fn applied(opcode: O) -> Option<O> {
    Some(match opcode {
        O::G_ATOMICRMW_ADD => O::G_ADD,
        O::G_ATOMICRMW_SUB => O::G_SUB,
        O::G_ATOMICRMW_AND => O::G_AND,
        O::G_ATOMICRMW_OR => O::G_OR,
        O::G_ATOMICRMW_XOR => O::G_XOR,
        O::G_ATOMICRMW_MAX => O::G_SMAX,
        O::G_ATOMICRMW_MIN => O::G_SMIN,
        O::G_ATOMICRMW_UMAX => O::G_UMAX,
        O::G_ATOMICRMW_UMIN => O::G_UMIN,
        O::G_ATOMICRMW_USUB_SAT => O::G_USUBSAT,
        O::G_ATOMICRMW_FADD => O::G_FADD,
        O::G_ATOMICRMW_FSUB => O::G_FSUB,
        O::G_ATOMICRMW_FMAX => O::G_FMAXNUM,
        O::G_ATOMICRMW_FMIN => O::G_FMINNUM,
        O::G_ATOMICRMW_FMAXIMUM => O::G_FMAXIMUM,
        O::G_ATOMICRMW_FMINIMUM => O::G_FMINIMUM,
        O::G_ATOMICRMW_FMAXIMUMNUM => O::G_FMAXIMUMNUM,
        O::G_ATOMICRMW_FMINIMUMNUM => O::G_FMINIMUMNUM,
        _ => return None,
    })
}

impl<'a> Machine<'a, '_> {
    /// Runs `inst` if it is one of this file's.
    pub(super) fn access(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step<bool> {
        match opcode.family() {
            Family::Load => {
                let address = self.address(operands[1])?;
                self.load(inst, opcode, operands[0], address)?;
            }
            Family::Store => {
                let (value, address) = (self.read(operands[0])?, self.address(operands[1])?);
                self.store(inst, opcode, &value, address)?;
            }
            Family::Indexed if opcode == O::G_INDEXED_STORE => {
                let value = self.read(operands[1])?;
                let address = self.step_base(operands[0], &operands[2..])?;
                self.store(inst, opcode, &value, address)?;
            }
            Family::Indexed => {
                let address = self.step_base(operands[1], &operands[2..])?;
                self.load(inst, opcode, operands[0], address)?;
            }
            Family::BulkMemory => self.block(inst, opcode, operands)?,
            Family::Atomic => self.atomic(inst, opcode, operands)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// An address or a size, on which what happens next depends.
    pub(super) fn needed(&mut self, value: &Value) -> Step<u64> {
        if value.lane(0).is_poison() {
            return undefined("an address or a size is poison");
        }
        Ok(self.resolve(value.lane(0), value.bits()).low() as u64)
    }

    pub(super) fn address(&mut self, operand: Operand) -> Step<u64> {
        let value = self.read(operand)?;
        self.needed(&value)
    }

    /// Sets the stepped base of an indexed access, and gives the address that it uses.
    fn step_base(&mut self, result: Operand, inputs: &[Operand]) -> Step<u64> {
        let (base, offset) = (self.read(inputs[0])?, self.read(inputs[1])?);
        let mut op = Operation::on(O::G_PTR_ADD, Flags::NONE, base.ty);
        op.widths[1] = offset.bits();
        let [stepped, _] = self.operate(&op, &[base.lane(0), offset.lane(0)])?;
        let stepped = Value::scalar(base.ty, stepped);
        let address = self.needed(if inputs[2].imm() == Some(0) { &base } else { &stepped })?;
        self.set(result, stepped);
        Ok(address)
    }

    /// The access of `inst`. Without one it is volatile, and as wide as its value.
    fn facts(&self, inst: Inst, value: Type) -> MemAccess {
        let given = self.frame.function.memory(inst, 0);
        let mut facts = given.unwrap_or(MemAccess::new(value));
        facts.volatile |= given.is_none();
        if facts.ty.is_none() {
            facts.ty = value;
        }
        facts
    }

    fn width(&self, ty: Type) -> u64 {
        self.settings.lanes(ty) as u64 * u64::from(ty.element_bits())
    }

    /// Notes an access that is about to be made.
    pub(super) fn announce(
        &mut self,
        inst: Inst,
        kind: &'a str,
        facts: &MemAccess,
        address: u64,
        bytes: u64,
        values: Vec<Value>,
    ) {
        if address.trailing_zeros() < facts.align_log2.into() {
            self.outcome.misaligned.get_or_insert((self.frame.function, inst));
        }
        if facts.is_simple() || !self.settings.trace {
            return;
        }
        let (volatile, ordering) = (facts.volatile, facts.ordering);
        if ordering as u8 > AtomicOrdering::Monotonic as u8 && self.settings.role != Role::Program {
            self.publish_memory();
        }
        self.record(Label::Access { kind, address, bytes, volatile, ordering }, values);
    }

    /// The value of type `ty` in memory.
    pub(super) fn fetch(&mut self, address: u64, ty: Type, invariant: bool) -> Step<Value> {
        if let Some(entry) = self.jump_table_entry(address, ty) {
            return Ok(entry);
        }
        let big_endian = self.settings.big_endian;
        let bytes = self.read_bytes(address, self.width(ty).div_ceil(8), invariant)?;
        let mut bits: Pieces = bytes.iter().map(|byte| (byte.lane(), 8)).collect();
        if big_endian {
            bits.reverse();
        }
        Ok(self.assemble(&bits, ty, big_endian))
    }

    /// The bytes of a value, in memory's order. A last one that it does not fill has zeros.
    pub(super) fn bytes_of(&mut self, value: &Value) -> Vec<Byte> {
        let mut bits = pieces(value, self.settings.big_endian);
        bits.push((Lane::Bits(Number::ZERO), 7));
        let count = self.width(value.ty).div_ceil(8) as usize;
        let lanes = self.regroup(&bits, std::iter::repeat_n(8, count));

        let byte = |lane: &Lane| match lane {
            Lane::Poison => Byte::Poison,
            Lane::Low(_, 0) => Byte::Undef,
            _ => Byte::Bits(self.resolve(lane, 8).low() as u8),
        };
        let mut bytes: Vec<_> = lanes.iter().map(byte).collect();
        if self.settings.big_endian {
            bytes.reverse();
        }
        bytes
    }

    /// The type in memory of a register of type `ty`: it keeps its lanes, which may be narrower.
    fn stored_type(&self, facts: &MemAccess, ty: Type) -> Step<Type> {
        let (bits, lanes) = (self.width(facts.ty), self.settings.lanes(ty) as u64);
        match bits / lanes {
            _ if bits.div_ceil(8) == self.width(ty).div_ceil(8) && bits >= self.width(ty) => Ok(ty),
            each if each > 0 && bits % lanes == 0 && each < ty.element_bits().into() => {
                Ok(ty.with_element(Type::scalar(each as u32)))
            }
            _ => unsupported(format!("an access of {} does not suit a value of {ty}", facts.ty)),
        }
    }

    fn resized(&mut self, value: &Value, ty: Type) -> Value {
        let lanes =
            value.lanes().iter().map(|lane| self.resize(lane, value.bits(), ty.element_bits()));
        Value::new(ty, lanes.collect())
    }

    /// Casts each lane of `value` by `opcode`.
    fn cast(&mut self, opcode: O, mut value: Value, ty: Type) -> Step<Value> {
        let op = Operation { results: [ty; 2], ..Operation::on(opcode, Flags::NONE, value.ty) };
        for lane in value.lanes_mut() {
            [*lane, _] = self.operate(&op, &[&*lane])?;
        }
        value.ty = ty;
        Ok(value)
    }

    fn load(&mut self, inst: Inst, opcode: O, result: Operand, address: u64) -> Step {
        let ty = self.ty(result);
        let facts = self.facts(inst, ty);
        let stored = self.stored_type(&facts, ty)?;
        self.announce(inst, "load", &facts, address, self.width(stored).div_ceil(8), Vec::new());
        let value = self.fetch(address, stored, facts.invariant)?;
        let value = match opcode {
            O::G_SEXTLOAD | O::G_INDEXED_SEXTLOAD => self.cast(O::G_SEXT, value, ty)?,
            O::G_ZEXTLOAD | O::G_INDEXED_ZEXTLOAD => self.cast(O::G_ZEXT, value, ty)?,
            O::G_FPEXTLOAD => self.cast(O::G_FPEXT, value, ty)?,
            _ if stored != ty => self.resized(&value, ty),
            _ => value,
        };
        self.set(result, value);
        Ok(())
    }

    fn store(&mut self, inst: Inst, opcode: O, value: &Value, address: u64) -> Step {
        let facts = self.facts(inst, value.ty);
        let stored = self.stored_type(&facts, value.ty)?;
        let value = match opcode {
            O::G_FPTRUNCSTORE => self.cast(O::G_FPTRUNC, value.clone(), stored)?,
            _ => self.resized(value, stored),
        };
        let bytes = self.bytes_of(&value);

        // As one number, so that the trace does not depend on the type that carried the bits.
        let mut traced = Vec::new();
        if !facts.is_simple() && self.settings.trace {
            let mut bits: Pieces = bytes.iter().map(|byte| (byte.lane(), 8)).collect();
            if self.settings.big_endian {
                bits.reverse();
            }
            traced.push(self.assemble(&bits, Type::scalar(8 * bytes.len() as u32), false));
        }
        self.announce(inst, "store", &facts, address, bytes.len() as u64, traced);
        self.write_bytes(address, &bytes)
    }

    fn atomic(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step {
        let ty = self.ty(operands[0]);
        let facts = self.facts(inst, ty);
        let stored = self.stored_type(&facts, ty)?;
        let inputs = self.read_all(operands)?;
        let address = self.needed(&inputs[0])?;
        let inputs: Vec<_> = inputs[1..].iter().map(|value| self.resized(value, stored)).collect();
        let name = self.frame.function.opcode_name(opcode);
        self.announce(inst, name, &facts, address, self.width(stored).div_ceil(8), inputs.clone());
        let old = self.fetch(address, stored, false)?;
        let (mut new, bits) = (inputs[inputs.len() - 1].clone(), stored.element_bits());
        let mut exchanged = true;
        for (at, lane) in new.lanes_mut().iter_mut().enumerate() {
            let (before, given) = (old.lane(at), inputs[0].lane(at));
            if let Some(applied) = applied(opcode) {
                [*lane, _] = self.operate(
                    &Operation::on(applied, Flags::NONE, stored.element()),
                    &[before, given],
                )?;
            } else if opcode == O::G_ATOMICRMW_XCHG {
            } else if before.is_poison() || given.is_poison() {
                *lane = Lane::Poison;
            } else {
                let (before, given) = (self.resolve(before, bits), self.resolve(given, bits));
                let after = match opcode {
                    O::G_ATOMICRMW_NAND => (before & &given) ^ &Number::ones(bits),
                    O::G_ATOMICRMW_UINC_WRAP if before >= given => Number::ZERO,
                    O::G_ATOMICRMW_UINC_WRAP => before + &Number::ONE,
                    O::G_ATOMICRMW_UDEC_WRAP if before.is_zero() || before > given => given,
                    O::G_ATOMICRMW_UDEC_WRAP => before - &Number::ONE,
                    O::G_ATOMICRMW_USUB_COND if before >= given => before - &given,
                    O::G_ATOMICRMW_USUB_COND => before,
                    _ => {
                        exchanged &= before == given;
                        continue;
                    }
                };
                *lane = Lane::Bits(after);
            }
        }
        if exchanged {
            let bytes = self.bytes_of(&new);
            self.write_bytes(address, &bytes)?;
        }
        if opcode == O::G_ATOMIC_CMPXCHG_WITH_SUCCESS {
            self.set_number(operands[1], self.settings.boolean(exchanged, self.ty(operands[1])));
        }
        let old = self.resized(&old, ty);
        let old = self.settled_if_rewritten(old);
        self.set(operands[0], old);
        Ok(())
    }

    fn block(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step {
        let inputs = self.read_all(operands)?;
        let size = self.needed(&inputs[inputs.len() - 1])?;
        if size == 0 {
            return Ok(());
        }
        let to = self.needed(&inputs[0])?;
        // LLVM asks that the addresses be well defined, so a back end may read them many times.
        let is_open = |(input, operand): (&Value, &Operand)| {
            input.ty.is_pointer()
                && (matches!(input.lane(0), Lane::Low(..)) || self.is_loose(*operand))
        };
        if self.settings.role == Role::Original && inputs.iter().zip(operands).any(is_open) {
            return undefined("the address of a block of memory comes from undef");
        }
        let function = self.frame.function;
        let is_volatile = |at| function.memory(inst, at).is_some_and(|access| access.volatile);
        if matches!(opcode, O::G_MEMCPY_INLINE | O::G_MEMSET_INLINE)
            && self.settings.role != Role::Program
            && (0..2).any(is_volatile)
        {
            return unsupported(
                "the back end chooses the accesses of a volatile inline copy or fill",
            );
        }
        self.announce(
            inst,
            function.opcode_name(opcode),
            &self.facts(inst, Type::NONE),
            to,
            size,
            Vec::new(),
        );
        match opcode {
            O::G_BZERO => self.fill(to, Byte::Bits(0), size),
            O::G_MEMSET | O::G_MEMSET_INLINE => {
                let byte = self.resized(&inputs[1], Type::scalar(8));
                let byte = self.bytes_of(&byte)[0];
                self.fill(to, byte, size)
            }
            _ => {
                let from = self.needed(&inputs[1])?;
                if let Some(facts) = function.memory(inst, 1) {
                    self.announce(inst, "load", &facts, from, size, Vec::new());
                }
                self.copy_bytes(to, from, size, opcode == O::G_MEMMOVE)
            }
        }
    }

    pub(super) fn copy_bytes(&mut self, to: u64, from: u64, size: u64, may_overlap: bool) -> Step {
        if !may_overlap && (1..size).contains(&to.abs_diff(from)) {
            return undefined("the two sides of a memcpy overlap");
        }
        let bytes = self.read_bytes(from, size, false)?;
        self.write_bytes(to, &bytes)
    }
}
