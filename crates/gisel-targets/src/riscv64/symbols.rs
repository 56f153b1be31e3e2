//! How the address of a symbol is reached, and the ways that a rule cannot say.

use super::names::Names;
use crate::threads::{self, Pending};
use alloc::format;
use gisel_vm::{
    Args, Builder, Context, Environment, Memory, NewInst, Opcode, Operand, Refusal, Reg, RegFlags,
    RegMode, SelectHost, SubReg, Symbol, SymbolKind, TlsModel, Type,
};

/// A way to reach a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// It lies within 2 GB of address 0.
    Absolute,
    /// It lies within 2 GB of the code.
    PcRelative,
    /// Its address is in the global offset table.
    Got,
    /// It is thread-local.
    Thread(TlsModel),
}

/// The values of the module flag `Code Model`.
const SMALL: &str = "1";
const MEDIUM: &str = "3";
const LARGE: &str = "4";

pub(super) fn reach<H: SelectHost + Environment>(
    names: &Names,
    cx: &Context<'_, H>,
    symbol: Symbol,
) -> Result<Reach, Refusal> {
    let pic = names.pic.is_in(cx.features());
    let (mut local, mut weak) = (true, false);
    if matches!(symbol.kind, SymbolKind::Global | SymbolKind::External) {
        // Of a global that the host knows nothing about, assume the worst.
        let global = cx.global(symbol);
        (local, weak) = global.map_or((false, true), |global| (global.local, global.extern_weak));
        if let Some(variable) = global.filter(|global| global.tls.is_some()) {
            return threads::model(&**cx, pic, variable).map(Reach::Thread);
        }
        if names.tagged_globals.is_in(cx.features()) {
            return Ok(Reach::Got);
        }
    }
    // A weak symbol may be null, which no distance from the code gives.
    if pic {
        return Ok(if local && !weak { Reach::PcRelative } else { Reach::Got });
    }
    match cx.setting("module.Code Model") {
        None | Some(SMALL) => Ok(Reach::Absolute),
        Some(MEDIUM) => Ok(if weak { Reach::Got } else { Reach::PcRelative }),
        Some(LARGE) => Err("the large code model is not covered".into()),
        Some(other) => Err(format!("code model {other} is not covered").into()),
    }
}

/// Builds an address that is loaded from the global offset table or asked of the C library.
pub(super) fn build_indirect<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    args: &Args,
) -> Result<(), Refusal> {
    let symbol = args.operand(1).and_then(Operand::symbol);
    let (result, symbol) =
        args.reg(0).zip(symbol).ok_or("the hook takes a register and a symbol")?;
    let reach = reach(names, &builder.context(), symbol)?;
    if symbol.offset != 0 && matches!(reach, Reach::Got | Reach::Thread(_)) {
        return Err(
            "an entry of the global offset table cannot hold an offset from its symbol".into()
        );
    }
    match reach {
        Reach::Got => load_entry(builder, names.load_got.get()?, result, symbol),
        Reach::Thread(TlsModel::InitialExec) => {
            let offset = builder.temp(names.gpr.get()?);
            load_entry(builder, names.load_tls_offset.get()?, offset, symbol)?;
            builder.build(
                names.add.get()?,
                &[Operand::def(result), offset.into(), names.thread.get()?.into()],
            )
        }
        // RISC-V has no relocations of its own for the local-dynamic model.
        Reach::Thread(TlsModel::GeneralDynamic | TlsModel::LocalDynamic) => {
            ask_library(names, builder, result, symbol)
        }
        _ => Err("the symbol is reached directly".into()),
    }
}

fn load_entry<H: SelectHost>(
    builder: &mut Builder<'_, H>,
    opcode: Opcode,
    result: Reg,
    symbol: Symbol,
) -> Result<(), Refusal> {
    let entry = [Memory::Got(Type::scalar(builder.context().target().pointer_bits()))];
    builder.build_inst(
        &NewInst::new(opcode, &[Operand::def(result), symbol.into()]).with_memory(&entry),
    )
}

/// The registers that a call keeps, by the name of their mask in MIR.
fn kept_by_calls<H: SelectHost + Environment>(
    names: &Names,
    cx: &Context<'_, H>,
) -> Result<&'static str, Refusal> {
    let (f, d) = (names.f.is_in(cx.features()), names.d.is_in(cx.features()));
    match cx.setting("module.target-abi").unwrap_or(if d { "lp64d" } else { "lp64" }) {
        "lp64d" | "ilp32d" if d => Ok("csr_ilp32d_lp64d"),
        "lp64f" | "ilp32f" if f => Ok("csr_ilp32f_lp64f"),
        "lp64" | "lp64f" | "lp64d" | "ilp32" | "ilp32f" | "ilp32d" => Ok("csr_ilp32_lp64"),
        other => {
            Err(format!("dynamic thread-local storage is not covered for the ABI {other}").into())
        }
    }
}

/// Calls `__tls_get_addr`, keeping the registers that are already set for something else.
fn ask_library<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    symbol: Symbol,
) -> Result<(), Refusal> {
    const NO_CALLS: &str = "dynamic thread-local storage needs a call, which this host cannot make";
    let mask = kept_by_calls(names, &builder.context())?;
    let mask = builder.host_mut().register_mask(mask).ok_or(NO_CALLS)?;
    let callee = builder.host_mut().external("__tls_get_addr").ok_or(NO_CALLS)?;
    let callee = Symbol { flags: names.call_flags.get()?, ..callee };
    let (argument, stack) = (names.argument.get()?, names.stack.get()?);
    let touch = |reg, flags| Operand::PhysReg(reg, RegMode::new(flags, SubReg::NONE));
    let (reads, writes) = (RegFlags::IMPLICIT, RegFlags::IMPLICIT | RegFlags::DEF);
    let frame = [0.into(), 0.into(), touch(stack, writes | RegFlags::DEAD), touch(stack, reads)];
    // A stored table may not say which registers these opcodes touch.
    let described = builder.context().target().instr(names.call_start.get()?);
    let is_implied = described.is_some_and(|it| it.signature.implicit_defs.contains(&stack));
    let frame = if is_implied { &frame[..2] } else { &frame };

    let pending = Pending::save(builder, names.call_start.get()?, stack)?;
    // Call frames do not nest, and this call takes no stack.
    if !pending.in_call_frame {
        builder.build(names.call_start.get()?, frame)?;
    }
    let index = builder.compute(names.tls_index.get()?, names.gpr.get()?, &[symbol.into()])?;
    builder.build(Opcode::COPY, &[touch(argument, RegFlags::DEF), index.into()])?;
    let link = touch(names.link.get()?, writes | RegFlags::DEAD);
    let call = [callee.into(), mask, touch(argument, reads), touch(argument, writes), link];
    builder.build(names.call.get()?, if is_implied { &call[..4] } else { &call })?;
    if !pending.in_call_frame {
        builder.build(names.call_end.get()?, frame)?;
    }
    builder.build(Opcode::COPY, &[Operand::def(result), argument.into()])?;
    pending.restore(builder)?;
    builder.host_mut().set_setting("frameInfo.hasCalls", "true");
    Ok(())
}
