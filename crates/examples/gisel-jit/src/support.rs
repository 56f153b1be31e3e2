//! Refuses, by name, whatever the later stages do not cover.

use crate::error::{Error, place};
use crate::select::opcode_of;
use cranelift_codegen::ir::{
    ArgumentPurpose, Endianness, Function, Inst, InstructionData, Opcode, Type, types,
};
use cranelift_codegen::print_errors::pretty_verifier_error;
use cranelift_codegen::{settings, verify_function};

/// Of all the stack slots. They must fit the stack of any thread.
const MAX_SLOT_BYTES: usize = 1 << 20;

pub(crate) fn check(func: &Function) -> Result<(), Error> {
    verify_function(func, &settings::Flags::new(settings::builder()))
        .map_err(|errors| Error::Invalid(pretty_verifier_error(func, None, errors)))?;
    let refuse = |what, place| Err(Error::Unsupported { what, place });
    let signature = &func.signature;
    if func.layout.entry_block().is_none() {
        return refuse("a function without a body".into(), func.name.to_string());
    }
    for param in signature.params.iter().chain(&signature.returns) {
        let special = param.purpose != ArgumentPurpose::Normal;
        let special = special.then(|| format!("the parameter kind `{}`", param.purpose));
        if let Some(what) = odd_type(param.value_type).or(special) {
            return refuse(what, signature.to_string());
        }
    }
    if func.stack_limit.is_some() {
        return refuse("`stack_limit`".into(), func.name.to_string());
    }
    let slots = func.sized_stack_slots.values();
    let room = slots.map(|slot| u64::from(slot.size) + (1 << slot.align_shift.min(32)));
    if room.sum::<u64>() > MAX_SLOT_BYTES as u64 {
        return Err(Error::Limit(MAX_SLOT_BYTES, "bytes of stack"));
    }
    for block in &func.layout {
        let params = func.dfg.block_params(block).iter();
        if let Some(what) = params.filter_map(|&it| odd_type(func.dfg.value_type(it))).next() {
            return refuse(what, block.to_string());
        }
        for inst in func.layout.block_insts(block) {
            if let Some(what) = odd_inst(func, inst) {
                return refuse(what, place(func, inst));
            }
        }
    }
    Ok(())
}

fn odd_type(ty: Type) -> Option<String> {
    (!ty.is_int() || ty.bits() > 64).then(|| format!("the type `{ty}`"))
}

fn odd_inst(func: &Function, inst: Inst) -> Option<String> {
    let (dfg, data) = (&func.dfg, &func.dfg.insts[inst]);
    if opcode_of(data.opcode()).is_none() {
        return Some(format!("the instruction `{}`", data.opcode()));
    }
    if let Some(what) = dfg.inst_results(inst).iter().find_map(|&it| odd_type(dfg.value_type(it))) {
        return Some(what);
    }
    if data.memflags().and_then(|flags| flags.explicit_endianness()) == Some(Endianness::Big) {
        return Some("big-endian memory".into());
    }
    let address = match *data {
        InstructionData::Load { arg, .. } | InstructionData::Store { args: [_, arg], .. } => {
            Some(arg)
        }
        _ => (data.opcode() == Opcode::StackAddr).then(|| dfg.first_result(inst)),
    };
    if let Some(ty) = address.map(|it| dfg.value_type(it)).filter(|&ty| ty != types::I64) {
        return Some(format!("an address of type `{ty}`"));
    }
    let (slot, offset) = data.stack_slot().zip(data.load_store_offset())?;
    let accessed = match data.opcode() {
        Opcode::StackAddr => 0,
        _ => dfg.ctrl_typevar(inst).bytes(),
    };
    let end = i64::from(offset) + i64::from(accessed);
    let inside = offset >= 0 && end <= func.sized_stack_slots[slot].size.into();
    (!inside).then(|| "an offset outside the stack slot".into())
}
