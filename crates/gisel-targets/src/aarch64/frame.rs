//! What reads the stack frame: `va_start`, and the addresses of frames and of their callers.

use super::names::Names;
use crate::frames;
use gisel_vm::{
    Builder, Environment, FrameObject, Inst, Ir, Memory, NewInst, Opcode, Operand, PhysReg, Query,
    Refusal, Reg, RegMode, SelectHost, Symbol, Type,
};

/// How many constant steps may lie between a save area and an address in it.
const MAX_STEPS: usize = 16;
/// The registers of each kind that pass arguments.
const ARGUMENT_REGISTERS: u64 = 8;

const UNCERTAIN: &str = "MIR does not record where variadic arguments are saved, and this \
    function's frame and entry block do not show it for certain";

/// The object of the frame that `address` points into, and how far.
fn place_in_frame(ir: &impl Ir, mut address: Reg) -> Option<(Symbol, i64)> {
    let mut offset = 0_i64;
    for _ in 0..MAX_STEPS {
        let def = ir.def(ir.source(address))?;
        match ir.opcode(def) {
            Opcode::G_FRAME_INDEX => return Some((ir.operand(def, 1)?.symbol()?, offset)),
            Opcode::G_PTR_ADD => {
                let step = ir.constant(ir.reg(def, 2)?)?;
                (address, offset) = (ir.reg(def, 1)?, offset.checked_add(step)?);
            }
            // Its result is the base after the step.
            Opcode::G_INDEXED_STORE => {
                let step = ir.constant(ir.reg(def, 3)?)?;
                (address, offset) = (ir.reg(def, 2)?, offset.checked_add(step)?);
            }
            _ => break,
        }
    }
    None
}

/// A store, its value and its address. A combiner may have made it an indexed one.
fn as_store(ir: &impl Ir, inst: Inst) -> Option<(Inst, Reg, Reg)> {
    let (value, address) = match ir.opcode(inst) {
        Opcode::G_STORE => (0, 1),
        Opcode::G_INDEXED_STORE if ir.operand(inst, 4)?.imm()? != 0 => (1, 0),
        Opcode::G_INDEXED_STORE => (1, 2),
        _ => return None,
    };
    Some((inst, ir.reg(inst, value)?, ir.reg(inst, address)?))
}

/// The object in which the entry block saves the unnamed arguments of one kind; `None` if the
/// named ones take all of its registers. `last` is the eighth of those, and has `bytes` bytes.
///
/// The lowering of arguments stores `last` at the area's end, before any call, and describes that
/// store as one to the argument stack. A named argument's own slot can have the same size, place
/// and alignment, but its store names the variable. A store that passes an argument on is described
/// alike, but lies within a call.
fn save_area<H: Ir + Environment>(
    names: &Names,
    ir: &H,
    root: Inst,
    (last, bytes): (PhysReg, u64),
) -> Result<Option<FrameObject>, Refusal> {
    let (entry, call_start) = (ir.blocks().next().ok_or(UNCERTAIN)?, names.call_start.get()?);
    let end = if ir.block_of(root) == entry { Some(root) } else { ir.last_inst(entry) };
    let may_save_last = |&(inst, value, _): &(Inst, Reg, _)| {
        let from = ir.def_with(value, Opcode::COPY).and_then(|copy| ir.operand(copy, 1));
        from.is_some_and(|from| from.same_as(last.into()))
            && ir.memory(inst, 0).is_some_and(|access| access.align_log2 == 0)
            && ir.accesses_argument_stack(inst) != Some(false)
    };
    let earlier = core::iter::successors(end, |&inst| ir.prev_inst(inst));
    let first_before_calls =
        earlier.fold(None, |later, inst| match ir.opcode(inst) == call_start {
            true => None,
            false => as_store(ir, inst).filter(may_save_last).or(later),
        });
    let Some((store, _, address)) = first_before_calls else { return Ok(None) };
    ir.accesses_argument_stack(store).ok_or(UNCERTAIN)?;

    let (slot, offset) = place_in_frame(ir, address).ok_or(UNCERTAIN)?;
    let mut movable = ir.frame_objects().filter(|object| object.fixed_offset.is_none());
    let area = movable.find(|object| object.symbol.id == slot.id).filter(|area| {
        (offset as u64).checked_add(bytes) == Some(area.size)
            && area.size <= ARGUMENT_REGISTERS * bytes
            && 1 << area.align_log2.min(63) >= bytes
    });
    Ok(Some(area.ok_or(UNCERTAIN)?))
}

/// Fills in the `va_list` of the procedure call standard: where the arguments on the stack start,
/// where each save area ends, and the negated size of each.
pub(super) fn emit_va_start<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    root: Inst,
) -> Result<(), Refusal> {
    let ir = &**builder;
    if ir.memory(root, 0).is_some_and(|list| list.ty.bits() != 256) {
        return Err("only the 32-byte va_list of Linux is covered".into());
    }
    let list = ir.reg(root, 0).ok_or("G_VASTART takes an address")?;
    // A mark of four bytes follows the named arguments.
    let fixed = ir.frame_objects().filter(|object| object.fixed_offset.is_some());
    let mark = fixed.max_by_key(|object| (object.fixed_offset, object.size == 4));
    let mark = mark.filter(|mark| mark.size == 4).ok_or(UNCERTAIN)?;
    let general = save_area(names, ir, root, (names.x7.get()?, 8))?;
    let vector = save_area(names, ir, root, (names.q7.get()?, 16))?;

    // An area that is not there is empty, and its end is never read.
    let extent = |area: Option<FrameObject>| {
        area.map_or((mark.symbol, 0), |area| (area.symbol, area.size as i64))
    };
    let (general, vector) = (extent(general), extent(vector));
    let store = |builder: &mut Builder<'_, H>, opcode, value: Reg, field: i64, bytes: u32| {
        let access = Memory::Moved(root, field * i64::from(bytes), Type::scalar(8 * bytes));
        let operands = [value.into(), list.into(), field.into()];
        builder.build_inst(&NewInst::new(opcode, &operands).with_memory(&[access]))
    };
    for (field, (object, size)) in (0..).zip([(mark.symbol, 0), general, vector]) {
        let inputs = [object.into(), size.into(), 0.into()];
        let end = builder.compute(names.add_imm.get()?, names.address.get()?, &inputs)?;
        store(builder, names.store_x.get()?, end, field, 8)?;
    }
    for (field, (_, size)) in (6..).zip([general, vector]) {
        let offset = builder.compute(names.mov_w.get()?, names.gpr32.get()?, &[(-size).into()])?;
        store(builder, names.store_w.get()?, offset, field, 4)?;
    }
    Ok(())
}

/// The frame record `depth` calls up. Each holds the address of the one before, then a link.
fn frame_record<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    depth: i64,
) -> Result<Reg, Refusal> {
    frames::take_address(builder.host_mut(), depth)?;
    let class = names.address.get()?;
    let own = builder.compute(Opcode::COPY, class, &[names.frame.get()?.into()])?;
    (0..depth).try_fold(own, |record, _| {
        builder.compute(names.load_x.get()?, class, &[record.into(), 0.into()])
    })
}

pub(super) fn emit_frame_address<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    depth: i64,
) -> Result<(), Refusal> {
    let record = frame_record(names, builder, depth)?;
    builder.build(Opcode::COPY, &[Operand::def(result), record.into()])
}

pub(super) fn emit_return_address<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    depth: i64,
) -> Result<(), Refusal> {
    let (link, class) = (names.link.get()?, names.gpr64.get()?);
    let signed = if depth == 0 {
        let on_entry = builder.host_mut().entry_value(link, class);
        on_entry.ok_or("the host cannot give the link register's value on entry")?
    } else {
        let record = frame_record(names, builder, depth)?;
        builder.compute(names.load_x.get()?, class, &[record.into(), 1.into()])?
    };
    builder.host_mut().set_setting("frameInfo.isReturnAddressTaken", "true");
    builder.build(Opcode::COPY, &[Operand::PhysReg(link, RegMode::DEF), signed.into()])?;
    builder.build(names.strip_link.get()?, &[])?;
    builder.build(Opcode::COPY, &[Operand::def(result), link.into()])
}
