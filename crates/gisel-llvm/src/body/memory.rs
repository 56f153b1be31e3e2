//! Addresses, the stack, loads, stores and atomic operations.

use super::Reader;
use super::deferred::{Recipe, Term};
use super::values::{Local, Source, for_each_part, simple};
use crate::error::{Fault, Result};
use crate::types::IrType;
use gisel_ir::builder::{Instruction, SsaValue};
use gisel_ir::{AtomicOrdering, Flags, MemAccess, Opcode, Type};

/// The scope of a fence that orders a thread only against its own signal handlers.
const SINGLE_THREAD: i64 = 0;

impl Reader<'_, '_> {
    #[inline]
    pub(super) fn word_type(&self) -> Type {
        Type::scalar(self.module.pointer.element_bits())
    }

    pub(super) fn allocate(&mut self) -> Result<Local> {
        if let word @ ("inalloca" | "swifterror") = self.c.peek_word() {
            return Err(Fault::unsupported(format_args!("`{word}`")).at(self.c.at));
        }
        let (at, ty) = (self.c.at, self.module.ty(&mut self.c)?);
        let extent = self.module.extent(&ty).map_err(|fault| fault.at(at))?;
        let (mut count, mut align_log2) = ((self.word_type(), Source::Int(1)), extent.align_log2);
        while self.has_more() {
            if self.c.eat_word("align") {
                align_log2 = self.c.alignment()?;
            } else if self.c.peek_word() == "addrspace" {
                return Err(Fault::unsupported("a stack in another address space").at(self.c.at));
            } else {
                let ty = self.simple_type()?;
                count = (ty, self.source(&simple(ty))?);
            }
        }
        if let Source::Int(count @ 0..) = count.1
            && self.b.current_block() == self.b.entry_block()
        {
            let slot =
                self.b.stack_slot(extent.bytes.saturating_mul(count as u64).max(1), align_log2)?;
            return self
                .values
                .defer(&mut self.b, self.module.pointer, Recipe::Address(slot))
                .map(Local::Simple);
        }
        let count = self.values.term(&mut self.b, count.0, &count.1).and_then(|it| self.ssa(it))?;
        let count = self.resize(count, self.word_type().element_bits(), Opcode::G_ZEXT)?;
        let size = self.scale(count, extent.bytes)?;
        Ok(self.b.allocate_stack(size, align_log2)?.into())
    }

    fn scale(&mut self, index: SsaValue, factor: u64) -> Result<SsaValue> {
        let ty = self.b.type_of(index)?;
        let spare = 64_u32.saturating_sub(ty.element_bits());
        let (opcode, by) = match factor << spare >> spare {
            1 => return Ok(index),
            factor if factor.is_power_of_two() => (Opcode::G_SHL, factor.ilog2().into()),
            factor => (Opcode::G_MUL, factor as i64),
        };
        let by = self.values.int(&mut self.b, ty, by)?;
        self.op(opcode, Flags::NONE, ty, &[index.into(), by.into()])
    }

    /// The indices that vary are added first, so that all the constant ones make one offset.
    pub(super) fn element_address(&mut self) -> Result<Local> {
        while self.c.eat_word("inbounds") || self.c.eat_word("nuw") || self.c.eat_word("nusw") {}
        let (at, mut ty) = (self.c.at, self.module.ty(&mut self.c)?);
        let pointer = self.c.expect(b',').and_then(|()| self.simple_type())?;
        let (mut base, mut offset, mut is_first) = (self.term(pointer)?, 0_i64, true);
        if pointer.address_space().is_none() {
            return Err(Fault::malformed("`getelementptr` starts from a pointer"));
        }
        let mut lanes = pointer;
        while self.has_more() {
            let index_type = self.simple_type()?;
            if index_type.kind().is_float() || index_type.address_space().is_some() {
                return Err(Fault::malformed("an index must be an integer"));
            }
            let (index_at, index) = (self.c.at, self.source(&simple(index_type))?);
            let known = match &index {
                Source::Int(index) => Some(*index),
                Source::Constant(constant) => constant.number(),
                _ => None,
            };
            lanes = if index_type.is_vector() { index_type } else { lanes };
            if !std::mem::take(&mut is_first) {
                let Some(element) = self.module.element_of(&ty) else {
                    let member =
                        ty.member(known.unwrap_or(-1) as u64).map_err(|it| it.at(index_at))?;
                    (ty, offset) = (member.ty, offset.wrapping_add(member.offset as i64));
                    continue;
                };
                ty = element;
            }
            let stride = self.module.extent(&ty).map_err(|fault| fault.at(at))?.bytes;
            if let Some(index) = known {
                offset = offset.wrapping_add(index.wrapping_mul(stride as i64));
                continue;
            }
            if let Some(Recipe::Offset(earlier, bytes)) = self.values.recipe(base) {
                (base, offset) = (earlier, offset.wrapping_add(bytes));
            }
            let index =
                self.values.term(&mut self.b, index_type, &index).and_then(|it| self.ssa(it))?;
            let index = self.resize(index, pointer.element_bits(), Opcode::G_SEXT)?;
            let step = self.scale(index, stride)?;
            base = Term::Ssa(self.add_to_pointers(base, step, lanes)?);
        }
        if !lanes.is_vector() {
            return self.values.offset(&mut self.b, base, offset).map(Local::Simple);
        }
        let spare = 64_u32.saturating_sub(pointer.element_bits());
        let word = self.word_type();
        let step = self.values.int(&mut self.b, word, offset << spare >> spare)?;
        self.add_to_pointers(base, step, lanes).map(Local::from)
    }

    /// Adds bytes to a pointer, or to each of a vector that has as many lanes as `lanes`.
    #[inline]
    fn add_to_pointers(&mut self, base: Term, step: SsaValue, lanes: Type) -> Result<SsaValue> {
        let mut inputs = [self.ssa(base)?, step];
        for input in inputs.iter_mut().filter(|_| lanes.is_vector()) {
            let ty = self.b.type_of(*input)?;
            if !ty.is_vector() {
                self.values.lanes += lanes.lanes() as usize;
                *input = self.b.splat(lanes.with_element(ty), *input)?;
            }
        }
        Ok(self.b.ptr_add(inputs[0], inputs[1])?)
    }

    /// Reads a comma and an address.
    #[inline]
    fn next_address(&mut self) -> Result<Term> {
        let ty = self.c.expect(b',').and_then(|()| self.simple_type())?;
        self.term(ty)
    }

    /// Reads `atomic` and `volatile`, and tells which are there.
    #[inline]
    fn qualifiers(&mut self) -> (bool, bool) {
        (self.c.eat_word("atomic"), self.c.eat_word("volatile"))
    }

    /// Reads the scope of an atomic operation, and tells whether it is just this thread.
    fn scope(&mut self) -> Result<bool> {
        if !self.c.eat_word("syncscope") {
            return Ok(false);
        }
        self.c.expect(b'(')?;
        let is_alone = self.c.string()? == "singlethread";
        self.c.expect(b')').map(|()| is_alone)
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.scope()?;
        let found = AtomicOrdering::ALL[1..].iter().find(|it| self.c.eat_word(it.text()));
        found.copied().ok_or_else(|| self.c.expected("an ordering"))
    }

    /// Reads the alignment that ends an access to a value of type `ty`.
    #[inline]
    fn access(
        &mut self,
        ty: &IrType,
        ordering: AtomicOrdering,
        volatile: bool,
    ) -> Result<MemAccess> {
        let is_atomic = ordering != AtomicOrdering::NotAtomic;
        let simple = ty.simple().unwrap_or_default().plain();
        let align_log2 = match self.has_more() {
            true => self.c.expect_word("align").and_then(|()| self.c.alignment())?,
            false if is_atomic => simple.natural_align_log2(),
            false => self.module.extent(ty)?.align_log2,
        };
        if is_atomic && (simple.is_none() || align_log2 < simple.natural_align_log2()) {
            return Err(Fault::unsupported("an atomic access that is not aligned to its size"));
        }
        let access = MemAccess::new(simple).with_align_log2(align_log2).atomic(ordering);
        Ok(if volatile { access.volatile() } else { access })
    }

    /// The address and the access for the part of type `ty` that lies `offset` bytes into an aggregate.
    pub(super) fn part_at(
        &mut self,
        address: Term,
        offset: u64,
        ty: Type,
        whole: MemAccess,
    ) -> Result<(SsaValue, MemAccess)> {
        let address = self.values.offset(&mut self.b, address, offset as i64)?;
        let mut access = whole.with_align_log2(whole.align_log2.min(offset.trailing_zeros() as u8));
        access.ty = ty.plain();
        Ok((self.ssa(address)?, access))
    }

    pub(super) fn load(&mut self) -> Result<Local> {
        let ((is_atomic, volatile), ty) = (self.qualifiers(), self.ty()?);
        let address = self.next_address()?;
        let ordering = if is_atomic { self.ordering()? } else { AtomicOrdering::NotAtomic };
        let access = self.access(&ty, ordering, volatile)?;
        if ty.simple().is_some() {
            let address = self.ssa(address)?;
            return Ok(self.b.load(address, access)?.into());
        }
        let start = self.values.parts.len();
        for_each_part(&ty, |ty, offset| {
            let (address, access) = self.part_at(address, offset, ty, access)?;
            self.values.parts.push(self.b.load(address, access)?);
            Ok(())
        })?;
        Ok(self.values.result(&ty, start))
    }

    pub(super) fn store(&mut self) -> Result<Local> {
        let ((is_atomic, volatile), ty) = (self.qualifiers(), self.ty()?);
        let (mut parts, address) = (self.parts(&ty)?, self.next_address()?);
        let ordering = if is_atomic { self.ordering()? } else { AtomicOrdering::NotAtomic };
        let (access, start) = (self.access(&ty, ordering, volatile)?, parts.start);
        if ty.simple().is_some() {
            let address = self.ssa(address)?;
            self.b.store(self.values.parts[start], address, access)?;
        } else {
            for_each_part(&ty, |ty, offset| {
                let (address, access) = self.part_at(address, offset, ty, access)?;
                Ok(parts
                    .next()
                    .map_or(Ok(()), |at| self.b.store(self.values.parts[at], address, access))?)
            })?;
        }
        self.values.parts.truncate(start);
        Ok(Local::Unseen)
    }

    pub(super) fn atomic_update(&mut self) -> Result<Local> {
        let volatile = self.c.eat_word("volatile");
        let name = format!("G_ATOMICRMW_{}", self.c.peek_word().to_ascii_uppercase());
        let opcode = gisel_ir::Standard::opcode(&name)
            .ok_or_else(|| self.c.expected("an atomic operation"))?;
        self.c.word();
        let ((_, address), (ty, value)) = (self.typed_operand()?, self.next_operand()?);
        let access =
            self.ordering().and_then(|ordering| self.access(&simple(ty), ordering, volatile))?;
        let inputs = [address.into(), value.into()];
        let [old] = self.b.emit(Instruction::new(opcode, &inputs).with_accesses(&[access]))?;
        Ok(old.into())
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Local> {
        self.c.eat_word("weak");
        let (volatile, (_, address)) = (self.c.eat_word("volatile"), self.typed_operand()?);
        let ((_, expected), (ty, new)) = (self.next_operand()?, self.next_operand()?);
        let ordering = self.ordering()?.merged(self.ordering()?);
        let (access, inputs) = (
            [self.access(&simple(ty), ordering, volatile)?],
            [address, expected, new].map(Into::into),
        );
        let exchange = Instruction::new(Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS, &inputs);
        let start = self.values.parts.len();
        self.values.parts.extend(self.b.emit::<2>(exchange.with_accesses(&access))?);
        Ok(Local::Parts(super::values::Run::new(start..start + 2)))
    }

    pub(super) fn fence(&mut self) -> Result<Local> {
        match (self.scope()?, self.ordering()?) {
            (true, _) => self.compiler_barrier()?,
            (false, ordering) => self.b.fence(ordering)?,
        }
        Ok(Local::Unseen)
    }

    /// Keeps accesses to memory on their sides of this place.
    pub(super) fn compiler_barrier(&mut self) -> Result<()> {
        let inputs = [(AtomicOrdering::SequentiallyConsistent as i64).into(), SINGLE_THREAD.into()];
        Ok(self.b.emit(Instruction::new(Opcode::G_FENCE, &inputs)).map(|[]| ())?)
    }

    pub(super) fn va_arg(&mut self) -> Result<Local> {
        let (_, list) = self.typed_operand()?;
        let ty = self.c.expect(b',').and_then(|()| self.simple_type())?;
        Ok(self.b.va_arg(list, ty)?.into())
    }
}
