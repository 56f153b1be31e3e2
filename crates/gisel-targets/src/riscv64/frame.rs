//! The addresses of frames and of their callers.
//!
//! The word below a frame pointer holds the return address, and the one below that the caller's frame pointer.

use super::{is_rv32, names::Names};
use crate::frames;
use gisel_vm::{Builder, Environment, Opcode, Operand, Refusal, Reg, SelectHost};

/// Loads the word that lies so many `words` below `frame`.
fn load_below<H: SelectHost>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    frame: Reg,
    words: i64,
) -> Result<Reg, Refusal> {
    let (load, bytes) =
        if is_rv32(builder.context().target()) { (names.lw, 4) } else { (names.ld, 8) };
    builder.compute(load.get()?, names.gpr.get()?, &[frame.into(), (-words * bytes).into()])
}

/// The frame pointer `depth` calls up.
fn frame_pointer<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    depth: i64,
) -> Result<Reg, Refusal> {
    frames::take_address(builder.host_mut(), depth)?;
    let own = builder.compute(Opcode::COPY, names.gpr.get()?, &[names.frame.get()?.into()])?;
    (0..depth).try_fold(own, |frame, _| load_below(names, builder, frame, 2))
}

pub(super) fn build_frame_address<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    depth: i64,
) -> Result<(), Refusal> {
    let frame = frame_pointer(names, builder, depth)?;
    builder.build(Opcode::COPY, &[Operand::def(result), frame.into()])
}

pub(super) fn build_return_address<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    depth: i64,
) -> Result<(), Refusal> {
    let address = if depth == 0 {
        let on_entry = builder.host_mut().entry_value(names.link.get()?, names.gpr.get()?);
        on_entry.ok_or("the host cannot give the link register's value on entry")?
    } else {
        let frame = frame_pointer(names, builder, depth)?;
        load_below(names, builder, frame, 1)?
    };
    builder.host_mut().set_setting("frameInfo.isReturnAddressTaken", "true");
    builder.build(Opcode::COPY, &[Operand::def(result), address.into()])
}
