//! The addresses of globals that the legalizer has left whole: those in the global offset table,
//! and thread-local ones.

use super::names::Names;
use crate::threads::{self, Pending};
use gisel_vm::{
    Builder, Environment, Opcode, Operand, Refusal, Reg, SelectHost, Symbol, TargetFlags, TlsModel,
};

/// The value of the module flag `Code Model` for the small one.
const SMALL: &str = "1";

/// Refuses a module whose addresses are not all within 4 GB of its code, or are signed.
pub(super) fn check_module(module: &impl Environment) -> Result<(), Refusal> {
    if module.setting("module.Code Model").is_some_and(|model| model != SMALL) {
        return Err("only the small code model is covered".into());
    }
    if module.setting("module.ptrauth-elf-got").is_some_and(|signed| signed != "0") {
        return Err("pointer authentication of the global offset table is not covered".into());
    }
    Ok(())
}

/// Refuses a function whose indirect jumps need more than `BR`.
pub(super) fn check_jumps(function: &impl Environment) -> Result<(), Refusal> {
    if function.setting("attribute.ptrauth-indirect-gotos").is_some() {
        return Err("pointer authentication of indirect jumps is not covered".into());
    }
    if function.setting("attribute.aarch64-jump-table-hardening").is_some() {
        return Err("hardened jump tables are not covered".into());
    }
    check_module(function)
}

/// Whether a load from the global offset table gives the address.
pub(super) fn is_plain_got_entry(module: &impl Environment, symbol: Symbol) -> bool {
    let thread_local = module.global(symbol).is_some_and(|global| global.tls.is_some());
    symbol.offset == 0 && !thread_local && check_module(module).is_ok()
}

/// Builds the address of a thread-local variable, and says why any other symbol has none.
pub(super) fn emit_address<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    symbol: Symbol,
) -> Result<(), Refusal> {
    check_module(&**builder)?;
    let variable = builder.global(symbol).and_then(|global| Some((global.local, global.tls?)));
    let (local, declared) = variable
        .filter(|_| symbol.offset == 0)
        .ok_or("an entry of the global offset table cannot hold an offset from its symbol")?;
    let triple = builder.setting("module.triple").unwrap_or_default();
    if ["apple", "darwin", "windows"].iter().any(|system| triple.contains(system)) {
        return Err("thread-local storage is covered for ELF only".into());
    }
    let pic = names.pic.is_in(builder.context().features());
    let with = |flags: TargetFlags| Operand::from(Symbol { flags, ..symbol });
    let (class, result) = (names.address.get()?, Operand::def(result));

    let offset = match threads::model(&**builder, pic, local, declared) {
        TlsModel::LocalExec => {
            let thread = builder.compute(names.thread_pointer.get()?, class, &[])?;
            let (add, high, low) =
                (names.add_imm.get()?, names.tls_high.get()?, names.tls_low.get()?);
            let near = builder.compute(add, class, &[thread.into(), with(high), 0.into()])?;
            return builder.build(add, &[result, near.into(), with(low), 0.into()]);
        }
        TlsModel::InitialExec => {
            builder.compute(names.load_got.get()?, class, &[with(names.tls.get()?)])?
        }
        // The linker makes a descriptor for a local variable as cheap as the local model.
        TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
            let pending = Pending::save(builder, names.call_start.get()?, names.stack.get()?)?;
            builder.build(names.ask_descriptor.get()?, &[with(names.tls.get()?)])?;
            let offset = builder.compute(Opcode::COPY, class, &[names.x0.get()?.into()])?;
            pending.restore(builder)?;
            builder.host_mut().set_setting("frameInfo.hasCalls", "true");
            offset
        }
    };
    let thread = builder.compute(names.thread_pointer.get()?, class, &[])?;
    builder.build(names.add.get()?, &[result, thread.into(), offset.into()])
}
