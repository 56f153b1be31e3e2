//! How the address of a global is reached: by its page, through the global offset table, or from
//! the thread pointer.

use super::names::Names;
use crate::threads::{self, Pending};
use alloc::vec;
use gisel_vm::{
    Builder, Environment, Opcode, Operand, Refusal, Reg, RegFlags, RegMode, SelectHost, SubReg,
    Symbol, TargetFlags, TlsModel,
};

/// The value of the module flag `Code Model` for the small one.
const SMALL: &str = "1";

/// The greatest offset from a symbol that every object format takes.
const MAX_OFFSET: u64 = (1 << 20) - 1;

const MODEL_NEEDED: &str = "the way to this thread-local variable depends on how code is relocated, \
    and the module has no `PIC Level`; give --relocation-model as llc gets it";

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

/// Whether the address of `symbol` is a multiple of `bytes`, which is a power of two.
pub(super) fn is_aligned(module: &impl Environment, symbol: Symbol, bytes: i64) -> bool {
    let of_global = module.global(symbol).map_or(0, |global| global.align_log2);
    bytes.trailing_zeros() <= symbol.offset.trailing_zeros().min(of_global.into())
}

/// Whether `ADRP` reaches the byte that lies `offset` past `symbol`, and that is a multiple of `bytes`.
pub(super) fn is_near(module: &impl Environment, symbol: Symbol, offset: i64, bytes: i64) -> bool {
    // A weak symbol may be null, and only its own bytes are sure to be as near as a symbol is.
    let symbol = Symbol { offset: symbol.offset.wrapping_add(offset), ..symbol };
    let most = |size: Option<u64>| size.unwrap_or(0).min(MAX_OFFSET) as i64;
    module.global(symbol).is_some_and(|global| {
        global.local
            && !global.extern_weak
            && global.tls.is_none()
            && (0..=most(global.size)).contains(&symbol.offset)
    }) && is_aligned(module, symbol, bytes)
        && check_module(module).is_ok()
}

/// Builds the address of a thread-local variable, and says why any other symbol has none.
pub(super) fn emit_address<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    symbol: Symbol,
) -> Result<(), Refusal> {
    check_module(&**builder)?;
    let variable = builder
        .global(symbol)
        .filter(|global| global.tls.is_some() && symbol.offset == 0)
        .ok_or("an entry of the global offset table cannot hold an offset from its symbol")?;
    let pic = names.pic.is_in(builder.context().features());
    // Without a `PIC Level`, nothing says whether llc will make position-independent code.
    let is_open = builder.platform().is_some() && builder.setting("module.PIC Level").is_none();
    let model = threads::model(&**builder, pic, variable)?;
    let safest = threads::model(&**builder, pic || is_open, variable)?;
    let with = |flags: TargetFlags| Operand::from(Symbol { flags, ..symbol });
    let (class, result) = (names.address.get()?, Operand::def(result));

    let offset = match safest {
        _ if safest != model => offset_by_assembly(names, builder, symbol, safest)?,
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
            let (opcode, variable) = (names.ask_descriptor.get()?, with(names.tls.get()?));
            offset_by_call(names, builder, opcode, &[variable])?
        }
    };
    let thread = builder.compute(names.thread_pointer.get()?, class, &[])?;
    builder.build(names.add.get()?, &[result, thread.into(), offset.into()])
}

/// Builds an instruction that leaves an offset in X0 and clobbers what a TLS descriptor may.
fn offset_by_call<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    opcode: Opcode,
    operands: &[Operand],
) -> Result<Reg, Refusal> {
    let pending = Pending::save(builder, names.call_start.get()?, names.stack.get()?)?;
    builder.build(opcode, operands)?;
    let offset = builder.compute(Opcode::COPY, names.address.get()?, &[names.x0.get()?.into()])?;
    pending.restore(builder)?;
    builder.host_mut().set_setting("frameInfo.hasCalls", "true");
    Ok(offset)
}

/// The offset of a thread-local variable by a `model` that llc may not expect.
///
/// An instruction's flags say only that its symbol is thread-local, and llc picks the relocation by
/// its own `-relocation-model`. Inline assembly spells the relocations out, and so is right with
/// either. In a program, the linker turns it into the cheaper model.
fn offset_by_assembly<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    symbol: Symbol,
    model: TlsModel,
) -> Result<Reg, Refusal> {
    // The words that describe the operands of INLINEASM, each for a group of one.
    const RESULT: i64 = 10;
    const CLOBBER: i64 = 12;
    const SYMBOL: i64 = 13;
    let text = match model {
        TlsModel::InitialExec => "adrp x0, :gottprel:$1\n\tldr x0, [x0, :gottprel_lo12:$1]",
        _ => {
            "adrp x0, :tlsdesc:$1\n\tldr x1, [x0, :tlsdesc_lo12:$1]\n\t\
             add x0, x0, :tlsdesc_lo12:$1\n\t.tlsdesccall $1\n\tblr x1"
        }
    };
    // llc would write such a name without quotes, and the assembler would read a number.
    let is_numeric =
        |name: &str| name.trim_start_matches('"').starts_with(|c: char| c.is_ascii_digit());
    if builder.symbol_name(symbol).is_none_or(is_numeric) {
        return Err(MODEL_NEEDED.into());
    }
    let text = builder.host_mut().external(text).ok_or(MODEL_NEEDED)?;
    let writes = RegFlags::IMPLICIT | RegFlags::DEF;
    let written = |reg, flags| Operand::PhysReg(reg, RegMode::new(flags, SubReg::NONE));
    let mut operands = vec![text.into(), 0.into()];
    operands.extend([
        RESULT.into(),
        written(names.x0.get()?, writes),
        SYMBOL.into(),
        symbol.into(),
    ]);
    for reg in [names.x1, names.link, names.flags] {
        operands.extend([CLOBBER.into(), written(reg.get()?, writes | RegFlags::EARLY_CLOBBER)]);
    }
    offset_by_call(names, builder, Opcode::INLINEASM, &operands)
}
