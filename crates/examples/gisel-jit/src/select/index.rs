//! What the selector asks again and again, and Cranelift is slow to say: what defines a value, how
//! often it is read, and how an instruction's operands are numbered. The operands themselves stay
//! in the function.

use super::opcodes::translate;
use super::view::{Part, args};
use crate::x64::opcode::CL_ADDRESS;
use cranelift_codegen::ir::{self, Function, InstructionData as Data};
use gisel_vm::{Inst, Opcode, Type};

/// The operands of a main part are its results, then Cranelift's arguments, with at most one
/// operand of another kind before those and one after.
#[derive(Clone, Copy, Debug)]
pub(super) struct OperandLayout {
    /// By [`Part`]. The lead's means nothing unless there is one.
    pub(super) opcodes: [Opcode; 2],
    pub(super) results: u8,
    /// The index of the first argument.
    pub(super) args_at: u8,
    /// The index of the operand that reads the lead, in place of any argument there.
    pub(super) lead_at: Option<u8>,
    /// Whether destinations follow the operands that `count` counts.
    pub(super) branches: bool,
    pub(super) count: u32,
}

/// An alias has no type here.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) def: Option<Inst>,
    pub(super) ty: Type,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    /// By Cranelift's number for the instruction.
    pub(super) layouts: Vec<OperandLayout>,
    /// By register: one for each value, and then one for the lead of each instruction.
    pub(super) origins: Vec<Origin>,
    /// By value.
    pub(super) uses: Vec<u32>,
}

impl OperandLayout {
    const NONE: OperandLayout = OperandLayout {
        opcodes: [Opcode::COPY; 2],
        results: 0,
        args_at: 0,
        lead_at: None,
        branches: false,
        count: 0,
    };

    #[inline]
    fn of(func: &Function, data: &Data, results: u8) -> OperandLayout {
        let layout = |&opcode: &ir::Opcode, inputs: usize| OperandLayout {
            opcodes: [translate(opcode); 2],
            results,
            args_at: results,
            count: u32::from(results) + inputs as u32,
            ..OperandLayout::NONE
        };
        let led = |layout: OperandLayout, lead: Opcode, at: u8| OperandLayout {
            opcodes: [lead, layout.opcodes[1]],
            lead_at: Some(at),
            ..layout
        };
        let shifted =
            |layout: OperandLayout| OperandLayout { args_at: layout.args_at + 1, ..layout };
        match data {
            Data::BinaryImm64 { opcode: opcode @ ir::Opcode::IrsubImm, .. } => {
                led(shifted(layout(opcode, 2)), Opcode::G_CONSTANT, 1)
            }
            Data::BinaryImm64 { opcode, .. } => led(layout(opcode, 2), Opcode::G_CONSTANT, 2),
            Data::IntCompareImm { opcode, .. } => {
                led(shifted(layout(opcode, 3)), Opcode::G_CONSTANT, 3)
            }
            Data::IntCompare { opcode, .. } => shifted(layout(opcode, 3)),
            Data::Load { opcode, .. } => led(layout(opcode, 1), CL_ADDRESS, 1),
            Data::Store { opcode, .. } => led(layout(opcode, 2), CL_ADDRESS, 1),
            Data::StackLoad { opcode: opcode @ ir::Opcode::StackLoad, .. } => {
                led(layout(opcode, 1), Opcode::G_FRAME_INDEX, 1)
            }
            Data::StackStore { opcode, .. } => led(layout(opcode, 2), Opcode::G_FRAME_INDEX, 1),
            Data::Unary { opcode, .. }
            | Data::UnaryImm { opcode, .. }
            | Data::StackLoad { opcode, .. }
            | Data::Trap { opcode, .. } => layout(opcode, 1),
            Data::Binary { opcode, .. } | Data::CondTrap { opcode, .. } => layout(opcode, 2),
            Data::Ternary { opcode, .. } | Data::IntAddTrap { opcode, .. } => layout(opcode, 3),
            Data::Jump { opcode, .. } => OperandLayout { branches: true, ..layout(opcode, 0) },
            Data::Brif { opcode, .. } | Data::BranchTable { opcode, .. } => {
                OperandLayout { branches: true, ..layout(opcode, 1) }
            }
            _ => layout(&data.opcode(), data.arguments(&func.dfg.value_lists).len()),
        }
    }
}

impl Index {
    pub(super) fn fill(&mut self, func: &Function) {
        let (dfg, Index { layouts, origins, uses }) = (&func.dfg, self);
        layouts.resize(dfg.num_insts(), OperandLayout::NONE);
        origins.clear();
        origins.resize(dfg.num_values() + dfg.num_insts(), Origin { def: None, ty: Type::NONE });
        uses.clear();
        uses.resize(dfg.num_values(), 0);
        let type_of = |value| Type::scalar(bits(dfg.value_type(value)));
        for block in &func.layout {
            for &param in dfg.block_params(block) {
                origins[param.as_u32() as usize].ty = type_of(param);
            }
            for inst in func.layout.block_insts(block) {
                let (data, results) = (&dfg.insts[inst], dfg.inst_results(inst));
                for &result in results {
                    let def = Some(Part::Main.of(inst));
                    origins[result.as_u32() as usize] = Origin { def, ty: type_of(result) };
                }
                let (at, layout) =
                    (inst.as_u32() as usize, OperandLayout::of(func, data, results.len() as u8));
                layouts[at] = layout;
                let mut count = |value: ir::Value| uses[value.as_u32() as usize] += 1;
                match layout.branches {
                    true => dfg.inst_values(inst).for_each(count),
                    false => args(data, dfg).iter().for_each(|&value| count(value)),
                }
                let ty = match *data {
                    Data::BinaryImm64 { arg, .. } | Data::IntCompareImm { arg, .. } => type_of(arg),
                    _ => Type::pointer(0, 64),
                };
                if layout.lead_at.is_some() {
                    origins[dfg.num_values() + at] = Origin { def: Some(Part::Lead.of(inst)), ty };
                }
            }
        }
        for at in 0..uses.len() {
            if origins[at].ty.is_none() && uses[at] != 0 {
                let original = dfg.resolve_aliases(ir::Value::from_u32(at as u32));
                uses[original.as_u32() as usize] += uses[at];
            }
        }
    }
}

/// The width of `i8`, `i16`, `i32` or `i64`, whose numbers follow one another.
#[inline]
fn bits(ty: ir::Type) -> u32 {
    8 << (ty.index() - ir::types::I8.index())
}
