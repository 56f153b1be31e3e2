//! The addresses that a rule cannot say: of far and thread-local symbols, and of frames.

use super::address::{self, Operands};
use super::names::Names;
use crate::frames;
use crate::names::Named;
use crate::threads::{self, Pending};
use gisel_vm::{
    Builder, Environment, Opcode, Operand, PhysReg, Refusal, Reg, SelectHost, Symbol, SymbolKind,
    TargetFlags, TlsModel,
};

/// In the small code model, all symbols lie at least this far below 2 GB.
const MAX_OFFSET: u64 = 16 << 20;

/// Whether 32 bits reach `symbol`: from the code, and also from 0 unless the code may be anywhere.
pub(super) fn is_near(module: &impl Environment, symbol: Symbol) -> bool {
    // A weak symbol may be null, which no distance from the code gives.
    let is_own = !matches!(symbol.kind, SymbolKind::Global | SymbolKind::External)
        || module.global(symbol).is_some_and(|it| it.local && !it.extern_weak && it.tls.is_none());
    is_own && symbol.offset.unsigned_abs() < MAX_OFFSET
}

/// A builder of instructions that take one address.
pub(super) struct Addresses<'a, 'b, H> {
    pub(super) names: &'a Names,
    pub(super) builder: &'a mut Builder<'b, H>,
}

impl<H: SelectHost + Environment> Addresses<'_, '_, H> {
    fn set(&mut self, result: Reg, opcode: Named<Opcode>, at: Operands) -> Result<(), Refusal> {
        let [a, b, c, d, e] = at;
        self.builder.build(opcode.get()?, &[Operand::def(result), a, b, c, d, e])
    }

    fn compute(&mut self, opcode: Named<Opcode>, at: Operands) -> Result<Reg, Refusal> {
        self.builder.compute(opcode.get()?, self.names.gr64.get()?, &at)
    }

    /// The entry that the linker makes for `symbol`.
    fn entry(&self, symbol: Symbol, flags: Named<TargetFlags>) -> Result<Operands, Refusal> {
        Ok(address::based(self.names.rip.get()?, Symbol { flags: flags.get()?, ..symbol }))
    }

    /// The thread's block starts with its own address.
    fn thread_pointer(&mut self) -> Result<Reg, Refusal> {
        let mut at = address::based(PhysReg::NONE, 0);
        at[4] = self.names.fs.get()?.into();
        self.compute(self.names.load, at)
    }

    /// Sets `result` to the address of a symbol that is not [near](is_near).
    pub(super) fn far(&mut self, result: Reg, symbol: Symbol) -> Result<(), Refusal> {
        let names = self.names;
        if symbol.offset != 0 {
            return Err("an entry of the global offset table cannot hold an offset".into());
        }
        let Some(variable) = self.builder.global(symbol).filter(|it| it.tls.is_some()) else {
            return self.set(result, names.load_got, self.entry(symbol, names.gotpcrel)?);
        };
        let pic = names.pic.is_in(self.builder.context().features());
        let (base, flags) = match threads::model(&**self.builder, pic, variable)? {
            TlsModel::LocalExec => (self.thread_pointer()?, names.tpoff),
            TlsModel::InitialExec => {
                let [a, b, c, d, e] = self.entry(symbol, names.gottpoff)?;
                let operands = [Operand::def(result), self.thread_pointer()?.into(), a, b, c, d, e];
                return self.builder.build(names.add_loaded.get()?, &operands);
            }
            TlsModel::LocalDynamic => {
                let block = self.builder.temp(names.gr64.get()?);
                self.ask_library(block, names.tls_block, self.entry(symbol, names.tlsld)?)?;
                (block, names.dtpoff)
            }
            TlsModel::GeneralDynamic => {
                return self.ask_library(
                    result,
                    names.tls_address,
                    self.entry(symbol, names.tlsgd)?,
                );
            }
        };
        self.set(result, names.lea, address::based(base, Symbol { flags: flags.get()?, ..symbol }))
    }

    /// Calls `__tls_get_addr`, keeping the registers that are already set for something else.
    fn ask_library(
        &mut self,
        result: Reg,
        call: Named<Opcode>,
        at: Operands,
    ) -> Result<(), Refusal> {
        let (names, builder) = (self.names, &mut *self.builder);
        let pending = Pending::save(builder, names.call_start.get()?, names.rsp.get()?)?;
        // Call frames do not nest, and this call takes no stack.
        if !pending.in_call_frame {
            builder.build(names.call_start.get()?, &[0.into(), 0.into()])?;
        }
        builder.build(call.get()?, &at)?;
        if !pending.in_call_frame {
            builder.build(names.call_end.get()?, &[0.into(), 0.into()])?;
        }
        builder.build(Opcode::COPY, &[Operand::def(result), names.rax.get()?.into()])?;
        builder.host_mut().set_setting("frameInfo.hasCalls", "true");
        pending.restore(builder)
    }

    /// The frame record `depth` calls up. Each holds the address of the one before, then where its
    /// function returns to.
    fn frame_record(&mut self, depth: i64) -> Result<Reg, Refusal> {
        let names = self.names;
        frames::take_address(self.builder.host_mut(), depth)?;
        let own = self.compute(names.lea, address::based(names.rbp.get()?, 0))?;
        (0..depth).try_fold(own, |record, _| self.compute(names.load, address::based(record, 0)))
    }

    pub(super) fn frame(&mut self, result: Reg, depth: i64) -> Result<(), Refusal> {
        let record = self.frame_record(depth)?;
        self.builder.build(Opcode::COPY, &[Operand::def(result), record.into()])
    }

    pub(super) fn return_address(&mut self, result: Reg, depth: i64) -> Result<(), Refusal> {
        let record = self.frame_record(depth)?;
        self.set(result, self.names.load, address::based(record, 8))
    }
}
