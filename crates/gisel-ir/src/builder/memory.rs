//! Stack slots, globals, and the instructions that access memory.

use super::{FunctionBuilder, Instruction, Misuse, Result, SsaValue, SymbolRef};
use crate::{
    Access, AccessSource, AtomicOrdering, Environment, Family, Global, Inst, Ir, MemAccess, Opcode,
    Operand, Properties, SymbolKind, Type,
};
use alloc::format;

/// The greatest alignment that LLVM knows.
const MAX_ALIGN_LOG2: u8 = 32;

/// The scope of a fence that orders all threads.
const SYSTEM_SCOPE: i64 = 1;

impl FunctionBuilder {
    /// `size` bytes of the stack frame, at a multiple of 2 to the power `align_log2`.
    pub fn stack_slot(&mut self, size: u64, align_log2: u8) -> Result<SymbolRef> {
        self.check_alignment(align_log2)?;
        // To LLVM, no size means one that varies, and the greatest a slot that is gone.
        if !(1..=i64::MAX as u64).contains(&size) {
            return Err(self.misuse(Misuse::Range, format!("no stack slot has {size} bytes")));
        }
        Ok(SymbolRef {
            symbol: self.function.add_frame_object(size, align_log2),
            owner: self.owner,
        })
    }

    /// The address of `size` more bytes of stack, at a multiple of 2 to the power `align_log2`. They
    /// last until the function returns, or until the stack is [restored](Self::restore_stack).
    pub fn allocate_stack(&mut self, size: SsaValue, align_log2: u8) -> Result<SsaValue> {
        self.check_alignment(align_log2)?;
        let inputs = [size.into(), (1 << align_log2).into()];
        let address = self.op(Opcode::G_DYN_STACKALLOC, &inputs)?;
        // As in MIR, an object of no size says that the frame's size varies.
        self.function.add_frame_object(0, 0);
        Ok(address)
    }

    /// The top of the stack, for [`restore_stack`](Self::restore_stack).
    pub fn save_stack(&mut self) -> Result<SsaValue> {
        self.op(Opcode::G_STACKSAVE, &[])
    }

    /// Frees the stack that was allocated after `top` was [saved](Self::save_stack).
    pub fn restore_stack(&mut self, top: SsaValue) -> Result<()> {
        self.emit(Instruction::new(Opcode::G_STACKRESTORE, &[top.into()])).map(|[]| ())
    }

    /// A global variable or function. One name must always come with the same facts.
    pub fn global(&mut self, name: &str, facts: Global) -> Result<SymbolRef> {
        self.check_alignment(facts.align_log2)?;
        if name.is_empty() || name.contains('\0') {
            return Err(self.misuse(Misuse::Range, format!("{name:?} is no name for a global")));
        }
        let symbol = self.function.named_symbol(SymbolKind::Global, name);
        if self.function.declared_global(symbol).is_some_and(|earlier| earlier != facts) {
            let message = format!("`{name}` was declared with other facts");
            return Err(self.misuse(Misuse::Redeclared, message));
        }
        Ok(SymbolRef { symbol: self.function.declare_global(name, facts), owner: self.owner })
    }

    /// An entry of the constant pool. `lanes` has an [`Operand::Imm`], [`Operand::Int`] or
    /// [`Operand::Float`] for each lane of `ty`.
    pub fn pool_constant(&mut self, ty: Type, lanes: &[Operand]) -> Result<SymbolRef> {
        lanes.iter().try_for_each(|&lane| self.check_plain(lane))?;
        let symbol = self.function.pool_constant(ty, lanes).ok_or_else(|| {
            self.misuse(Misuse::Operands, format!("these are not the lanes of a constant {ty}"))
        })?;
        Ok(SymbolRef { symbol, owner: self.owner })
    }

    /// The address of a symbol.
    pub fn address(&mut self, of: SymbolRef) -> Result<SsaValue> {
        let opcode = match of.symbol.kind {
            SymbolKind::Frame => Opcode::G_FRAME_INDEX,
            SymbolKind::ConstantPool => Opcode::G_CONSTANT_POOL,
            SymbolKind::JumpTable => Opcode::G_JUMP_TABLE,
            SymbolKind::BlockAddress => Opcode::G_BLOCK_ADDR,
            _ => Opcode::G_GLOBAL_VALUE,
        };
        self.op(opcode, &[of.into()])
    }

    /// Loads a value of the access's type, as in `b.load(address, MemAccess::aligned(ty))`.
    #[inline]
    pub fn load(&mut self, address: SsaValue, access: MemAccess) -> Result<SsaValue> {
        self.emit_one(Instruction::new(Opcode::G_LOAD, &[address.into()]).with_accesses(&[access]))
    }

    /// Loads a narrower integer, and extends it to `ty` by its sign.
    pub fn load_signed(
        &mut self,
        ty: Type,
        address: SsaValue,
        access: MemAccess,
    ) -> Result<SsaValue> {
        self.load_extending(Opcode::G_SEXTLOAD, ty, address, access)
    }

    /// Loads a narrower integer, and extends it to `ty` with zeros.
    pub fn load_unsigned(
        &mut self,
        ty: Type,
        address: SsaValue,
        access: MemAccess,
    ) -> Result<SsaValue> {
        self.load_extending(Opcode::G_ZEXTLOAD, ty, address, access)
    }

    fn load_extending(
        &mut self,
        opcode: Opcode,
        ty: Type,
        address: SsaValue,
        access: MemAccess,
    ) -> Result<SsaValue> {
        let inputs = [address.into()];
        self.emit_one(Instruction::new(opcode, &inputs).with_types(&[ty]).with_accesses(&[access]))
    }

    /// Stores `value`, or its low bits if the access is narrower.
    #[inline]
    pub fn store(&mut self, value: SsaValue, address: SsaValue, access: MemAccess) -> Result<()> {
        let inputs = [value.into(), address.into()];
        self.emit(Instruction::new(Opcode::G_STORE, &inputs).with_accesses(&[access])).map(|[]| ())
    }

    /// An atomic update such as `G_ATOMICRMW_ADD`, which gives the old value.
    pub fn atomic_update(
        &mut self,
        opcode: Opcode,
        address: SsaValue,
        value: SsaValue,
        ordering: AtomicOrdering,
    ) -> Result<SsaValue> {
        let access = self.atomic_access(opcode, value, ordering)?;
        let inputs = [address.into(), value.into()];
        self.emit_one(Instruction::new(opcode, &inputs).with_accesses(&[access]))
    }

    /// Stores `new` if memory holds `expected`, atomically. It gives the old value, and whether it
    /// stored. If not, it is as ordered as a load can be under `ordering`.
    pub fn compare_exchange(
        &mut self,
        address: SsaValue,
        expected: SsaValue,
        new: SsaValue,
        ordering: AtomicOrdering,
    ) -> Result<[SsaValue; 2]> {
        let opcode = Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS;
        let access = self.atomic_access(opcode, new, ordering)?;
        let inputs = [address.into(), expected.into(), new.into()];
        self.emit(Instruction::new(opcode, &inputs).with_accesses(&[access]))
    }

    /// A fence among all threads, which must at least acquire or release.
    pub fn fence(&mut self, ordering: AtomicOrdering) -> Result<()> {
        use AtomicOrdering::*;
        if matches!(ordering, NotAtomic | Unordered | Monotonic) {
            let message = "a fence must acquire or release".into();
            return Err(self.refusal(Opcode::G_FENCE, Misuse::Access, message));
        }
        let inputs = [(ordering as i64).into(), SYSTEM_SCOPE.into()];
        self.emit(Instruction::new(Opcode::G_FENCE, &inputs)).map(|[]| ())
    }

    fn atomic_access(
        &self,
        opcode: Opcode,
        value: SsaValue,
        ordering: AtomicOrdering,
    ) -> Result<MemAccess> {
        let ty = self.type_of(value).map_err(|error| self.blame(opcode, error))?;
        Ok(MemAccess::aligned(ty).atomic(ordering))
    }

    fn check_alignment(&self, log2: u8) -> Result<()> {
        if log2 <= MAX_ALIGN_LOG2 {
            return Ok(());
        }
        Err(self
            .misuse(Misuse::Range, format!("an alignment of 2 to the power {log2} is too great")))
    }

    /// Checks the accesses of `new`, and gives them to `inst`.
    pub(super) fn add_accesses(
        &mut self,
        inst: Inst,
        new: &Instruction<'_>,
        properties: Properties,
    ) -> Result<()> {
        let (family, count) = (new.opcode.family(), new.accesses.len());
        let (loads, stores) =
            (properties.contains(Properties::MAY_LOAD), properties.contains(Properties::MAY_STORE));
        let wanted = match family {
            Family::Load | Family::Store | Family::Indexed | Family::Atomic => 1,
            Family::BulkMemory => 1 + usize::from(loads),
            _ if loads || stores => count.min(1),
            _ => 0,
        };
        if count != wanted {
            let plural = if wanted == 1 { "" } else { "es" };
            let message = format!("it takes {wanted} memory access{plural}, not {count}");
            return Err(self.misuse(Misuse::Access, message));
        }
        // A store has its value before its address.
        let first_address =
            usize::from(stores && matches!(family, Family::Store | Family::Indexed));
        for (at, &access) in new.accesses.iter().enumerate() {
            self.check_alignment(access.align_log2)?;
            let value = self.function.results(inst).next().map(|reg| self.function.ty(reg));
            let writes = stores && at == 0;
            if let Some(needs) = unmet_need(access, family, writes, value) {
                return Err(self.misuse(Misuse::Access, format!("its memory access must {needs}")));
            }
            let address = new.inputs.get(first_address + at).and_then(|it| self.input_type(it));
            let address_space =
                address.and_then(Type::address_space).unwrap_or(access.address_space);
            let facts = MemAccess { address_space, ..access };
            let added =
                self.function.add_access(inst, Access { facts, source: AccessSource::Unknown });
            debug_assert!(added.is_some(), "there are at most two");
        }
        Ok(())
    }
}

/// What an access must do and does not. `result` is the type of the instruction's first result.
fn unmet_need(
    access: MemAccess,
    family: Family,
    writes: bool,
    result: Option<Type>,
) -> Option<&'static str> {
    use AtomicOrdering::*;
    use Family::{Atomic, BulkMemory, Indexed, Load, Store};
    Some(match (family, access.ordering) {
        _ if writes && access.invariant => "not be invariant",
        (Load | Store | Indexed | Atomic, _) if access.ty.element_bits() == 0 => "have a type",
        (Load, Release | AcquireRelease) => "not release",
        (Store, Acquire | AcquireRelease) => "not acquire",
        (Atomic, NotAtomic | Unordered) => "be at least monotonic",
        (Atomic, _) if result.is_some_and(|ty| ty.bits() < access.ty.bits()) => {
            "be no wider than its value"
        }
        (BulkMemory, ordering) if ordering != NotAtomic => "not be atomic",
        _ => return None,
    })
}
