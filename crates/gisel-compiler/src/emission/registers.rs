//! Refuses what a target says of its registers, where the emitter would make wrong code by it.

use crate::model::Model;
use crate::rule::RuleSet;
use gisel_bytecode::emission::{Emission, OperandField};
use gisel_ir::calls::Step;
use gisel_ir::{Opcode, PhysReg};
use gisel_tablegen::{Error, Record};
use rustc_hash::FxHashSet;

/// `def` is the `GIEmitter`.
pub(super) fn check(
    model: &Model<'_>,
    def: Record<'_>,
    emission: &Emission,
    set: &RuleSet,
) -> Result<(), Error> {
    let name = |reg: PhysReg| &model.registers[reg].name;
    let stack_pointers = set.target.conventions.iter().map(|it| (it.stack_pointer, "StackPointer"));
    let reserved = stack_pointers.chain([(emission.return_address, "ReturnAddress")]);
    let mut reserved = reserved.chain(emission.flags.map(|reg| (reg, "Flags")));
    if let Some((reg, role)) = reserved.find(|it| is_allocated(emission, it.0)) {
        let message = format!("`{}` is the `{role}`; take it out of `Files`", name(reg));
        return Err(def.error(message));
    }

    if emission.frame_pointer == emission.base_pointer {
        return Err(def.error("the `FramePointer` and the `BasePointer` must differ"));
    }

    let is_scratch = |reg| whole(emission, reg) == emission.scratch;
    for (convention, facts) in set.target.conventions.iter().zip(&emission.conventions) {
        let passes = |step: &Step| match step {
            Step::AssignToReg { regs } => regs.iter().any(|it| is_scratch(it.reg)),
            _ => false,
        };
        if convention.arguments.iter().chain(&convention.results).any(passes)
            || facts.callee_saved.iter().any(|&reg| is_scratch(reg))
        {
            return Err(def.error(format!(
                "the convention `{}` passes or keeps a value in `{}`; choose another `Scratch`",
                convention.name,
                name(emission.scratch)
            )));
        }
        let is_kept =
            |reg| facts.callee_saved.iter().any(|&it| whole(emission, it) == whole(emission, reg));
        let pointers =
            [(emission.frame_pointer, "FramePointer"), (emission.base_pointer, "BasePointer")];
        if let Some((reg, role)) =
            pointers.into_iter().find(|it| !is_kept(it.0) || it.0 == convention.stack_pointer)
        {
            let message = format!(
                "`{}` is the `{role}`; choose a register of `CalleeSaved` other than the stack's",
                name(reg)
            );
            return Err(def.error(message));
        }
        let mut results = convention.results.iter().flat_map(|step| match step {
            Step::AssignToReg { regs } => &regs[..],
            _ => &[],
        });
        if let Some(result) = results.find(|it| is_kept(it.reg)) {
            let message =
                format!("`{}` carries a result; take it out of `CalleeSaved`", name(result.reg));
            return Err(def.error(message));
        }
    }

    let (mut seen, own) = (FxHashSet::default(), (Opcode::FIRST_TARGET.0..).map(Opcode));
    for (facts, opcode) in emission.instrs.iter().zip(own) {
        for field in facts.encoding.iter().flat_map(|it| &it.fields) {
            if seen.insert((field.class, mask(field)))
                && let Some([a, b]) = confused(emission, field)
                && let Some(instr) = model.instrs.get(opcode)
            {
                return Err(instr.record.error(format!(
                    "`{}` encodes `{}` and `{}` alike; give each its `HWEncoding`, and the operand enough bits",
                    instr.record,
                    name(a),
                    name(b)
                )));
            }
        }
    }
    Ok(())
}

fn whole(emission: &Emission, reg: PhysReg) -> PhysReg {
    emission.registers[reg.index() - 1].whole
}

fn is_allocated(emission: &Emission, reg: PhysReg) -> bool {
    emission.files.iter().any(|file| file.contains(&whole(emission, reg)))
}

/// The bits of an operand that its encoding holds.
fn mask(field: &OperandField) -> u64 {
    field.pieces.iter().fold(0, |all, it| all | u64::MAX >> (64 - it.bits) << it.from)
}

/// Two registers that the allocator may choose for an operand, and that its field does not tell apart.
fn confused(emission: &Emission, field: &OperandField) -> Option<[PhysReg; 2]> {
    let bits = |reg: PhysReg| u64::from(emission.registers[reg.index() - 1].number) & mask(field);
    let mut members = emission.members[field.class?.index()].clone();
    members.retain(|&reg| is_allocated(emission, reg));
    members.sort_by_key(|&reg| bits(reg));
    members.windows(2).find(|pair| bits(pair[0]) == bits(pair[1])).map(|pair| [pair[0], pair[1]])
}
