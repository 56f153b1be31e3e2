//! Makes the instructions that send and receive values.

use super::assign::{Layout, Passing, bytes};
use super::{ArgFlags, CallError, Convention, Parameter, Signature};
use crate::{
    Access, AccessSource, Environment, Features, Flags, Function, Inst, Int, Ir, Kind, MemAccess,
    NewInst, Opcode, Operand, PhysReg, Reg, RegFlags, RegMode, Register, SubReg, Symbol, Type,
};
use alloc::{vec, vec::Vec};
use core::mem::take;

/// Instructions that are being made for one place, and are in no block yet.
pub(crate) struct Sequence<'a> {
    pub(super) function: &'a mut Function,
    pub(super) convention: &'a Convention,
    pub(super) pointer: Type,
    insts: Vec<Inst>,
}

/// What a function keeps of its parameters, for its returns and for `va_start`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) signature: Signature,
    pub(super) layout: Layout,
    /// The `sret` parameter, be it stated or for results that go through memory.
    result_address: Option<Reg>,
    /// Where the unnamed arguments are saved, and where those on the stack start.
    pub(super) variadic_areas: Option<(Symbol, Symbol)>,
}

/// What is to be put in place at the last moment, so that nothing comes between that and the call.
#[derive(Default)]
struct Outgoing {
    registers: Vec<(PhysReg, Reg)>,
    stack: Vec<(u64, Reg)>,
    objects: Vec<(u64, Reg, Parameter)>,
}

fn implicit(reg: PhysReg, flags: RegFlags) -> Operand {
    Operand::PhysReg(reg, RegMode::new(RegFlags::IMPLICIT | flags, SubReg::NONE))
}

/// The most bytes of a `byval` object that are copied without a call.
const MAX_UNROLLED_BYTES: u64 = 256;

/// The three places where a convention applies.
impl Sequence<'_> {
    /// Gives the instructions that `fill` makes. If it fails, they are forgotten.
    pub(crate) fn make<T>(
        function: &mut Function,
        features: Option<&Features>,
        fill: impl FnOnce(&mut Sequence<'_>) -> Result<T, CallError>,
    ) -> Result<(Vec<Inst>, T), CallError> {
        let (target, start) = (function.shared_target().clone(), function.checkpoint());
        let convention = &target.description().conventions[function.convention_number(features)?];
        let bits = function.platform().map_or(target.pointer_bits(), |it| it.pointer_bits);
        let pointer = Type::pointer(0, bits);
        let mut sequence =
            Sequence { function, convention, pointer, insts: Vec::with_capacity(16) };
        let made = fill(&mut sequence).inspect_err(|_| sequence.function.roll_back(start))?;
        Ok((sequence.insts, made))
    }

    pub(crate) fn call(
        &mut self,
        callee: Operand,
        signature: &Signature,
        arguments: &[Reg],
        results: &[Reg],
    ) -> Result<(), CallError> {
        let convention = self.convention;
        let layout = Layout::new(convention, signature, self.pointer)?;
        let mut out = Outgoing::default();
        let structure = layout
            .result_address
            .as_ref()
            .map(|_| signature.structure())
            .transpose()?
            .unwrap_or_default();
        let result_address = layout.result_address.as_ref().map(|passing| {
            let address = self.temporary(structure.size, structure.align_log2);
            self.send(address, Parameter::new(self.pointer), passing, &mut out);
            address
        });
        self.send_arguments(signature, &layout, arguments, &mut out);
        let (opcode, callee) = self.callee(callee, (convention.call, convention.indirect_call));

        let mut size = layout.stack_bytes.next_multiple_of(1 << convention.stack_align_log2);
        // Within a call's own frame the stack cannot be aligned further, and `memcpy` cannot be called.
        let is_apart = layout.stack_align > 1 << convention.stack_align_log2
            || out.objects.iter().any(|it| it.2.object.0 > MAX_UNROLLED_BYTES);
        let old_top = is_apart.then(|| {
            let (old_top, bytes) =
                (self.op(Opcode::G_STACKSAVE, self.pointer, &[]), take(&mut size));
            let bytes = self.constant(self.offset_type(), bytes as i64);
            let inputs = [bytes.into(), Operand::Imm(layout.stack_align as i64)];
            let top = self.op(Opcode::G_DYN_STACKALLOC, self.pointer, &inputs);
            // As in MIR, an object of no size says that the frame's size varies.
            self.function.add_frame_object(0, 0);
            self.put_on_stack(&mut out, top, Opcode::G_MEMCPY);
            old_top
        });
        let frame = [Operand::Imm(size as i64), Operand::Imm(0)];
        if let Some((setup, _)) = convention.call_frame {
            self.target_inst(setup, &frame, Vec::new());
        }
        let mut passed = self.put_in_place(out);
        layout.results.iter().for_each(|passing| written_registers(passing, &mut passed));
        let mask = Some(&convention.preserved_mask).filter(|name| !name.is_empty());
        let mask = mask.and_then(|name| self.function.register_mask(name));
        self.target_inst(opcode, &Vec::from_iter([callee].into_iter().chain(mask)), passed);
        if let Some((_, destroy)) = convention.call_frame {
            self.target_inst(destroy, &frame, Vec::new());
        }
        if let Some(old_top) = old_top {
            self.inst(Opcode::G_STACKRESTORE, &[old_top.into()]);
        }

        let first = self.insts.len();
        for (at, &result) in results.iter().enumerate() {
            let ty = self.function.exact_ty(result);
            let value = match result_address {
                Some(address) => {
                    let (offset, align_log2) = structure.field(at);
                    self.load(ty, address, offset, align_log2)
                }
                None => self.receive(ty, signature.results[at], &layout.results[at]),
            };
            self.inst(Opcode::COPY, &[Operand::def(result), value.into()]);
        }
        self.read_registers_first(first);
        Ok(())
    }

    fn send_arguments(
        &mut self,
        signature: &Signature,
        layout: &Layout,
        arguments: &[Reg],
        out: &mut Outgoing,
    ) {
        let convention = self.convention;
        let arguments = arguments.iter().zip(&signature.parameters).zip(&layout.parameters);
        arguments.for_each(|((&value, &it), passing)| self.send(value, it, passing, out));
        let counted = signature.named.and(convention.saved_count).zip(convention.save_areas.last());
        if let Some((reg, area)) = counted {
            let count = area.regs.iter().filter(|it| it.units & layout.used != 0).count();
            let target = self.function.target();
            let bits = target.reg_class(reg).and_then(|class| target.class_bits(class));
            let ty = bits.map_or(self.offset_type(), Type::scalar);
            out.registers.push((reg, self.constant(ty, count as i64)));
        }
    }

    pub(crate) fn tail_call(
        &mut self,
        entry: &Entry,
        callee: Operand,
        signature: &Signature,
        arguments: &[Reg],
    ) -> Result<(), CallError> {
        let refuse = |reason| Err(CallError::NoTailCall(reason));
        let number = self.function.convention_number(None)?;
        let Some(&Some(opcodes)) = self.function.target().description().tail_calls.get(number)
        else {
            return refuse("the target's convention has no `TailCall`");
        };
        let layout = Layout::new(self.convention, signature, self.pointer)?;
        if layout.result_address.is_some()
            || !layout.parameters.iter().all(Passing::is_in_registers)
        {
            return refuse("something is passed in memory");
        }
        let is_sret = |it: &Parameter| it.flags.contains(ArgFlags::STRUCT_RETURN);
        let result_address = signature.parameters.iter().position(is_sret).map(|at| arguments[at]);
        let (own, own_address) = (&entry.signature.results, entry.result_address);
        if !own.is_empty() && *own != signature.results
            || own_address.is_some() && own_address != result_address
        {
            return refuse("the callee's results are not the function's");
        }
        let mut out = Outgoing::default();
        self.send_arguments(signature, &layout, arguments, &mut out);
        let (opcode, callee) = self.callee(callee, opcodes);
        // Any further operand says by how much the stack moves.
        let described =
            self.function.target().instr(opcode).map_or(1, |it| it.signature.operands.len());
        let mut explicit = vec![Operand::Imm(0); described.max(1)];
        explicit[0] = callee;
        let passed = self.put_in_place(out);
        self.target_inst(opcode, &explicit, passed);
        Ok(())
    }

    /// Reads the address of an exception and the number of its type, which the unwinder leaves as two results.
    pub(crate) fn exception(&mut self) -> Result<[Reg; 2], CallError> {
        let (pointer, selector) = (self.pointer, Type::integer(32));
        let results = [pointer, selector].map(Parameter::new);
        let layout = Layout::new(self.convention, &Signature::new([], results), pointer)?;
        let [first, second] = &layout.results[..] else { return Err(CallError::NoPlace(selector)) };
        let values = [
            self.receive(pointer, results[0], first),
            self.receive(self.of_kind(selector), results[1], second),
        ];
        self.read_registers_first(0);
        Ok(values)
    }

    /// Gives the value of each parameter.
    pub(crate) fn entry(&mut self, signature: &Signature) -> Result<(Vec<Reg>, Entry), CallError> {
        let layout = Layout::new(self.convention, signature, self.pointer)?;
        let address = Parameter::new(self.pointer);
        let hidden = layout.result_address.as_ref().map(|it| self.receive(address.ty, address, it));
        let parameters = signature.parameters.iter().zip(&layout.parameters);
        let values: Vec<_> =
            parameters.map(|(&it, way)| self.receive(self.of_kind(it.ty), it, way)).collect();
        let is_sret = |it: &Parameter| it.flags.contains(ArgFlags::STRUCT_RETURN);
        let stated = signature.parameters.iter().position(is_sret).map(|at| values[at]);
        let variadic_areas = signature.named.map(|_| self.save_registers(&layout));
        self.read_registers_first(0);
        let (signature, result_address) = (signature.clone(), hidden.or(stated));
        Ok((values, Entry { signature, layout, result_address, variadic_areas }))
    }

    pub(crate) fn ret(&mut self, entry: &Entry, values: &[Reg]) -> Result<(), CallError> {
        let (mut out, results) = (Outgoing::default(), &entry.signature.results);
        match entry.result_address.filter(|_| entry.layout.result_address.is_some()) {
            Some(address) => {
                let structure = entry.signature.structure()?;
                for (at, &value) in values.iter().enumerate() {
                    let (offset, align_log2) = structure.field(at);
                    self.store(value, address, offset, align_log2);
                }
            }
            None => {
                let sent = values.iter().zip(results).zip(&entry.layout.results);
                sent.for_each(|((&value, &it), passing)| self.send(value, it, passing, &mut out));
            }
        }
        let returns_address = self.convention.returns_sret && out.registers.is_empty();
        if let Some(address) = entry.result_address.filter(|_| returns_address) {
            let result = Parameter::new(self.pointer);
            let layout = Layout::new(self.convention, &Signature::new([], [result]), result.ty)?;
            layout.results.iter().for_each(|passing| self.send(address, result, passing, &mut out));
        }
        let passed = self.put_in_place(out);
        self.target_inst(self.convention.ret, &[], passed);
        Ok(())
    }

    fn callee(
        &mut self,
        callee: Operand,
        (call, indirect_call): (Opcode, Opcode),
    ) -> (Opcode, Operand) {
        let Convention { callee_flags, callee_class, .. } = *self.convention;
        if let Some(symbol) = callee.symbol() {
            return (call, Symbol { flags: callee_flags, ..symbol }.into());
        }
        let target = self.function.target();
        let own_class =
            target.instr(indirect_call).and_then(|it| it.signature.operands.first()?.class);
        let address =
            Register::new(self.pointer).in_class(own_class.unwrap_or(callee_class), target);
        let address = self.function.add_reg(address);
        self.inst(Opcode::COPY, &[Operand::def(address), callee]);
        (indirect_call, address.into())
    }

    /// Moves the copies of physical registers before the other instructions from `first` on, as any
    /// of those may become a call.
    fn read_registers_first(&mut self, first: usize) {
        let function = &*self.function;
        let is_other =
            |&inst: &Inst| !matches!(function.operand(inst, 1), Some(Operand::PhysReg(..)));
        self.insts[first..].sort_by_key(is_other);
    }
}

fn written_registers(passing: &Passing, out: &mut Vec<Operand>) {
    match passing {
        Passing::Reg(reg) => out.push(implicit(*reg, RegFlags::DEF)),
        Passing::Cast(_, _, rest) | Passing::NanBox(_, rest) => written_registers(rest, out),
        Passing::Split(_, parts) => parts.iter().for_each(|part| written_registers(part, out)),
        Passing::Stack(_) | Passing::Copied(_) | Passing::Indirect(_) => {}
    }
}

/// Following a passing.
impl Sequence<'_> {
    fn send(&mut self, value: Reg, parameter: Parameter, passing: &Passing, out: &mut Outgoing) {
        let ty = self.function.exact_ty(value);
        let (value, rest) = match *passing {
            Passing::Reg(reg) => return out.registers.push((reg, value)),
            Passing::Stack(offset) => return out.stack.push((offset, value)),
            Passing::Copied(offset) => return out.objects.push((offset, value, parameter)),
            Passing::Indirect(ref rest) if parameter.flags.contains(ArgFlags::BY_VALUE) => {
                let copy = self.temporary(parameter.object.0, parameter.object.1);
                self.copy_object(Opcode::G_MEMCPY, copy, value, parameter);
                (copy, rest)
            }
            Passing::Indirect(ref rest) => {
                let copy = self.temporary(bytes(ty), ty.natural_align_log2().min(4));
                self.store(value, copy, 0, ty.natural_align_log2().min(4));
                (copy, rest)
            }
            Passing::Cast(Opcode::G_BITCAST, to, ref rest) => (self.reinterpret(value, to), rest),
            Passing::Cast(extension, to, ref rest) => {
                let narrow = self.as_integer(value);
                let wide = self.op(extension, self.integer(to), &[narrow.into()]);
                (self.reinterpret(wide, to), rest)
            }
            Passing::NanBox(to, ref rest) => {
                let (narrow, wide) = (self.as_integer(value), self.integer(to));
                let low = self.op(Opcode::G_ANYEXT, wide, &[narrow.into()]);
                let ones = self.constant(wide, -1 << ty.bits().min(63));
                let boxed = self.op(Opcode::G_OR, wide, &[low.into(), ones.into()]);
                (self.reinterpret(boxed, to), rest)
            }
            Passing::Split(part, ref passings) => {
                let (whole, part) = (self.as_integer(value), self.integer(part));
                let parts: Vec<_> = passings.iter().map(|_| self.reg(part)).collect();
                let operands = parts.iter().map(|&it| Operand::def(it)).chain([whole.into()]);
                self.inst(Opcode::G_UNMERGE_VALUES, &Vec::from_iter(operands));
                let sent = parts.into_iter().zip(passings);
                return sent.for_each(|(part, passing)| self.send(part, parameter, passing, out));
            }
        };
        self.send(value, parameter, rest, out);
    }

    /// Takes what goes on the stack out of `out`, and writes it from `top` on. `copy` copies objects.
    fn put_on_stack(&mut self, out: &mut Outgoing, top: Reg, copy: Opcode) {
        for (offset, value) in take(&mut out.stack) {
            self.store(value, top, offset, self.stack_alignment(offset as i64));
        }
        for (offset, object, parameter) in take(&mut out.objects) {
            let place = self.plus(top, offset as i64);
            self.copy_object(copy, place, object, parameter);
        }
    }

    /// Gives the implicit operands that read the registers.
    fn put_in_place(&mut self, mut out: Outgoing) -> Vec<Operand> {
        if !out.stack.is_empty() || !out.objects.is_empty() {
            let top = self.op(Opcode::COPY, self.pointer, &[self.convention.stack_pointer.into()]);
            self.put_on_stack(&mut out, top, Opcode::G_MEMCPY_INLINE);
        }
        let put = |(reg, value): (PhysReg, Reg)| {
            self.inst(Opcode::COPY, &[Operand::PhysReg(reg, RegMode::DEF), value.into()]);
            implicit(reg, RegFlags::NONE)
        };
        out.registers.into_iter().map(put).collect()
    }

    fn receive(&mut self, ty: Type, parameter: Parameter, passing: &Passing) -> Reg {
        self.receive_with(ty, parameter, passing, &mut |sequence, ty, place| match *place {
            Passing::Reg(reg) => sequence.op(Opcode::COPY, ty, &[reg.into()]),
            Passing::Stack(offset) => {
                let slot = sequence.fixed_object(offset as i64, bytes(ty));
                let address = sequence.address(slot);
                sequence.load(ty, address, 0, sequence.stack_alignment(offset as i64))
            }
            Passing::Copied(offset) => {
                let object = sequence.fixed_object(offset as i64, parameter.object.0);
                sequence.address(object)
            }
            _ => unreachable!("it is no place"),
        })
    }

    /// `fetch` reads each register or stack slot at the end of `passing`.
    pub(super) fn receive_with(
        &mut self,
        ty: Type,
        parameter: Parameter,
        passing: &Passing,
        fetch: &mut dyn FnMut(&mut Self, Type, &Passing) -> Reg,
    ) -> Reg {
        let integer = self.integer(ty);
        let value = match *passing {
            Passing::Reg(_) | Passing::Stack(_) | Passing::Copied(_) => fetch(self, ty, passing),
            Passing::Indirect(ref rest) => {
                let address = self.receive_with(self.pointer, parameter, rest, fetch);
                match parameter.flags.contains(ArgFlags::BY_VALUE) {
                    true => address,
                    false => self.load(ty, address, 0, ty.natural_align_log2().min(3)),
                }
            }
            Passing::Cast(Opcode::G_BITCAST, to, ref rest) => {
                self.receive_with(self.of_kind(to), parameter, rest, fetch)
            }
            Passing::Cast(_, to, ref rest) | Passing::NanBox(to, ref rest) => {
                let wide = self.receive_with(self.of_kind(to), parameter, rest, fetch);
                let mut wide = self.as_integer(wide);
                let is_stated =
                    parameter.flags.intersects(ArgFlags::SIGN_EXTEND | ArgFlags::ZERO_EXTEND);
                let hint = match passing {
                    Passing::Cast(Opcode::G_SEXT, ..) => Some(Opcode::G_ASSERT_SEXT),
                    Passing::Cast(Opcode::G_ZEXT, ..) => Some(Opcode::G_ASSERT_ZEXT),
                    _ => None,
                };
                if let Some(hint) = hint.filter(|_| is_stated && self.convention.trusts_extensions)
                {
                    let bits = Operand::Imm(ty.bits() as i64);
                    wide = self.op(hint, self.integer(to), &[wide.into(), bits]);
                }
                self.op(Opcode::G_TRUNC, integer, &[wide.into()])
            }
            Passing::Split(part, ref passings) => {
                let part = self.integer(part);
                let parts = passings.iter().map(|it| self.receive_with(part, parameter, it, fetch));
                let parts: Vec<Operand> = parts.map(Operand::from).collect();
                self.op(Opcode::G_MERGE_VALUES, integer, &parts)
            }
        };
        self.convert(value, ty)
    }
}

/// Single instructions.
impl Sequence<'_> {
    fn inst(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.function.create(&NewInst::new(opcode, operands));
        self.insts.push(inst);
        inst
    }

    /// It has the implicit operands of its description, and then those of `passed`.
    fn target_inst(&mut self, opcode: Opcode, explicit: &[Operand], passed: Vec<Operand>) {
        let mut operands = explicit.to_vec();
        if let Some(crate::InstrDesc { signature, .. }) = self.function.target().instr(opcode) {
            operands.extend(signature.implicit_defs.iter().map(|&it| implicit(it, RegFlags::DEF)));
            operands.extend(signature.implicit_uses.iter().map(|&it| implicit(it, RegFlags::NONE)));
        }
        operands.extend(passed);
        self.inst(opcode, &operands);
    }

    fn reg(&mut self, ty: Type) -> Reg {
        self.function.add_reg(Register::new(ty))
    }

    pub(super) fn op(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let result = self.reg(ty);
        let start = self.function.checkpoint();
        [Operand::def(result)].iter().chain(inputs).for_each(|&it| self.function.stage_operand(it));
        self.insts.push(self.function.create_staged(start, opcode, Flags::NONE));
        result
    }

    pub(super) fn constant(&mut self, ty: Type, value: i64) -> Reg {
        let operand = self.function.intern_int(&Int::from_i64(ty.element_bits(), value));
        self.op(Opcode::G_CONSTANT, ty, &[operand])
    }

    pub(super) fn of_kind(&self, ty: Type) -> Type {
        self.function.passed_type(ty)
    }

    pub(super) fn integer(&self, like: Type) -> Type {
        self.of_kind(Type::integer(like.bits() as u32))
    }

    pub(super) fn offset_type(&self) -> Type {
        self.integer(self.pointer)
    }

    fn as_integer(&mut self, value: Reg) -> Reg {
        self.convert(value, self.integer(self.function.ty(value)))
    }

    fn reinterpret(&mut self, value: Reg, to: Type) -> Reg {
        self.convert(value, self.of_kind(to))
    }

    /// The same bits as another type.
    fn convert(&mut self, mut value: Reg, to: Type) -> Reg {
        let lanes = |ty: Type| ty.with_element(Type::integer(ty.element_bits()));
        let mut from = self.function.exact_ty(value);
        if from.matches(to) {
            return value;
        }
        if from.address_space().is_some() {
            from = self.of_kind(lanes(from));
            value = self.op(Opcode::G_PTRTOINT, from, &[value.into()]);
        }
        let bits = if to.address_space().is_some() { self.of_kind(lanes(to)) } else { to };
        if !from.matches(bits) {
            value = self.op(Opcode::G_BITCAST, bits, &[value.into()]);
        }
        if bits == to { value } else { self.op(Opcode::G_INTTOPTR, to, &[value.into()]) }
    }

    pub(super) fn stack_alignment(&self, offset: i64) -> u8 {
        self.convention.stack_align_log2.min(offset.trailing_zeros() as u8)
    }

    pub(super) fn fixed_object(&mut self, offset: i64, size: u64) -> Symbol {
        self.function.add_fixed_object(offset, size.max(1), self.stack_alignment(offset))
    }

    fn temporary(&mut self, size: u64, align_log2: u8) -> Reg {
        let object = self.function.add_frame_object(size.max(1), align_log2);
        self.address(object)
    }

    pub(super) fn address(&mut self, object: Symbol) -> Reg {
        self.op(Opcode::G_FRAME_INDEX, self.pointer, &[object.into()])
    }

    pub(super) fn plus(&mut self, address: Reg, offset: i64) -> Reg {
        if offset == 0 {
            return address;
        }
        let offset = self.constant(self.offset_type(), offset);
        self.op(Opcode::G_PTR_ADD, self.pointer, &[address.into(), offset.into()])
    }

    fn access(&mut self, inst: Inst, ty: Type, align_log2: u8) {
        let facts = MemAccess::new(ty).with_align_log2(align_log2);
        let added = self.function.add_access(inst, Access { facts, source: AccessSource::Unknown });
        debug_assert!(added.is_some(), "there are at most two");
    }

    pub(super) fn load(&mut self, ty: Type, base: Reg, offset: u64, align_log2: u8) -> Reg {
        let (address, value) = (self.plus(base, offset as i64), self.reg(ty));
        let load = self.inst(Opcode::G_LOAD, &[Operand::def(value), address.into()]);
        self.access(load, ty, align_log2);
        value
    }

    pub(super) fn store(&mut self, value: Reg, base: Reg, offset: u64, align_log2: u8) {
        let address = self.plus(base, offset as i64);
        let store = self.inst(Opcode::G_STORE, &[value.into(), address.into()]);
        self.access(store, self.function.exact_ty(value), align_log2);
    }

    fn copy_object(&mut self, opcode: Opcode, to: Reg, from: Reg, parameter: Parameter) {
        let (size, align_log2) = parameter.object;
        let size = self.constant(self.offset_type(), size as i64);
        let mut operands = vec![to.into(), from.into(), size.into()];
        // The last operand of `G_MEMCPY` says whether it may become a tail call.
        operands.extend((opcode == Opcode::G_MEMCPY).then_some(Operand::Imm(0)));
        let (copy, byte) =
            (self.inst(opcode, &operands), self.of_kind(Type::scalar(8).with_kind(Kind::Integer)));
        self.access(copy, byte, align_log2.min(self.convention.stack_align_log2));
        self.access(copy, byte, align_log2);
    }
}
