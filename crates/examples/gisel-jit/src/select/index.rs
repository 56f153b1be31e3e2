//! What the selector asks again and again, and Cranelift is slow to say: the order of the instructions,
//! their registers with aliases resolved, what defines a value, and how often it is read. One pass notes
//! these. Constants, conditions, stack slots and the flags of accesses stay in the function.
//!
//! Cranelift keeps some things inside an instruction that patterns expect from another: the
//! constant of `iadd_imm`, and the address of a load or store. Such an instruction is shown as two *parts*:
//! a *lead* that defines that value, and itself. So one rule serves `iadd` and `iadd_imm`.

use super::opcodes::translate;
use crate::x64::opcode::CL_ADDRESS;
use cranelift_codegen::ir::{self, DataFlowGraph, Function, InstructionData as Data, Value};
use gisel_vm::{Block, Inst, Opcode, Operand, Reg, Type};
use std::ops::Range;

/// Stands for the one operand of a part that is no register, and fills the places past its last.
pub(super) const HELD: Reg = Reg(u32::MAX);

/// An instruction as gisel sees it. Its handle is its place in [`Index::parts`].
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) source: ir::Inst,
    pub(super) block: Block,
    pub(super) opcode: Opcode,
    pub(super) results: u8,
    /// How many of `regs` are operands.
    pub(super) count: u8,
    /// The results, and then the inputs.
    pub(super) regs: [Reg; 4],
    /// Where its further operands are in [`Index::lists`].
    pub(super) list: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) def: Option<Inst>,
    /// An alias has none.
    pub(super) ty: Type,
    pub(super) uses: u32,
}

#[derive(Debug)]
pub(super) struct Index {
    /// In the order of the layout.
    pub(super) parts: Vec<Part>,
    /// By block.
    pub(super) last_parts: Vec<Option<Inst>>,
    /// By register: one for each value, and then one for each lead.
    pub(super) origins: Vec<Origin>,
    /// What each return returns, and the destinations of each branch: a block, and then its arguments.
    pub(super) lists: Vec<Operand>,
    /// By Cranelift's opcode.
    opcodes: [Opcode; 256],
}

impl Index {
    pub(super) fn new() -> Index {
        let mut opcodes = [Opcode::COPY; 256];
        ir::Opcode::all().iter().for_each(|&it| opcodes[it as usize] = translate(it));
        Index { parts: vec![], last_parts: vec![], origins: vec![], lists: vec![], opcodes }
    }

    pub(super) fn fill(&mut self, func: &Function) {
        let dfg = &func.dfg;
        self.parts.clear();
        self.lists.clear();
        self.last_parts.clear();
        self.last_parts.resize(dfg.num_blocks(), None);
        self.origins.clear();
        self.origins.resize(dfg.num_values(), Origin { def: None, ty: Type::NONE, uses: 0 });
        for block in &func.layout {
            for &param in dfg.block_params(block) {
                self.origins[param.as_u32() as usize].ty = type_of(dfg, param);
            }
            for inst in func.layout.block_insts(block) {
                self.add(dfg, inst, Block(block.as_u32()));
            }
            // Each block has a terminator.
            self.last_parts[block.as_u32() as usize] = Some(Inst(self.parts.len() as u32 - 1));
        }
    }

    /// Adds the parts of one instruction.
    #[inline]
    fn add(&mut self, dfg: &DataFlowGraph, source: ir::Inst, block: Block) {
        let (data, first_listed) = (&dfg.insts[source], self.lists.len() as u32);
        let part = |opcode| Part {
            source,
            block,
            opcode,
            results: 0,
            count: 0,
            regs: [HELD; 4],
            list: 0..0,
        };
        let constant =
            |it: &mut Index, like| it.lead(part(Opcode::G_CONSTANT), type_of(dfg, like), None);
        let slot = |it: &mut Index| it.lead(part(Opcode::G_FRAME_INDEX), POINTER, None);
        let address = |it: &mut Index, base| {
            let base = it.read(dfg, base);
            it.lead(part(CL_ADDRESS), POINTER, Some(base))
        };
        let (opcode, inputs, count) = match *data {
            Data::BinaryImm64 { opcode: opcode @ ir::Opcode::IrsubImm, arg, .. } => {
                (opcode, [constant(self, arg), self.read(dfg, arg), HELD], 2)
            }
            Data::BinaryImm64 { opcode, arg, .. } => {
                (opcode, [self.read(dfg, arg), constant(self, arg), HELD], 2)
            }
            Data::IntCompareImm { opcode, arg, .. } => {
                (opcode, [HELD, self.read(dfg, arg), constant(self, arg)], 3)
            }
            Data::IntCompare { opcode, args: [a, b], .. } => {
                (opcode, [HELD, self.read(dfg, a), self.read(dfg, b)], 3)
            }
            Data::Load { opcode, arg, .. } => (opcode, [address(self, arg), HELD, HELD], 1),
            Data::Store { opcode, args: [value, to], .. } => {
                (opcode, [self.read(dfg, value), address(self, to), HELD], 2)
            }
            Data::StackLoad { opcode: opcode @ ir::Opcode::StackLoad, .. } => {
                (opcode, [slot(self), HELD, HELD], 1)
            }
            Data::StackStore { opcode, arg, .. } => {
                (opcode, [self.read(dfg, arg), slot(self), HELD], 2)
            }
            Data::UnaryImm { opcode, .. }
            | Data::StackLoad { opcode, .. }
            | Data::Trap { opcode, .. } => (opcode, [HELD; 3], 1),
            Data::Unary { opcode, arg } => (opcode, [self.read(dfg, arg), HELD, HELD], 1),
            Data::CondTrap { opcode, arg, .. } => (opcode, [self.read(dfg, arg), HELD, HELD], 2),
            Data::Binary { opcode, args: [a, b] } => {
                (opcode, [self.read(dfg, a), self.read(dfg, b), HELD], 2)
            }
            Data::IntAddTrap { opcode, args: [a, b], .. } => {
                (opcode, [self.read(dfg, a), self.read(dfg, b), HELD], 3)
            }
            Data::Ternary { opcode, args } => (opcode, args.map(|it| self.read(dfg, it)), 3),
            Data::Brif { opcode, arg, .. } | Data::BranchTable { opcode, arg, .. } => {
                self.list_destinations(dfg, data);
                (opcode, [self.read(dfg, arg), HELD, HELD], 1)
            }
            Data::Jump { opcode, .. } => {
                self.list_destinations(dfg, data);
                (opcode, [HELD; 3], 0)
            }
            _ => {
                self.list(dfg, data.arguments(&dfg.value_lists).iter().copied());
                (data.opcode(), [HELD; 3], 0)
            }
        };

        let (results, def) = (dfg.inst_results(source), Some(Inst(self.parts.len() as u32)));
        for &result in results {
            let origin = &mut self.origins[result.as_u32() as usize];
            (origin.def, origin.ty) = (def, type_of(dfg, result));
        }
        let ([a, b, c], reg) = (inputs, |value: Value| Reg(value.as_u32()));
        self.parts.push(Part {
            results: results.len() as u8,
            count: results.len() as u8 + count,
            regs: match *results {
                [] => [a, b, c, HELD],
                [result] => [reg(result), a, b, c],
                [result, overflows, ..] => [reg(result), reg(overflows), a, b],
            },
            list: first_listed..self.lists.len() as u32,
            ..part(self.opcodes[opcode as usize])
        });
    }

    /// Adds a lead, whose last input the instruction holds, and gives its result. That has one reader.
    #[inline]
    fn lead(&mut self, part: Part, ty: Type, base: Option<Reg>) -> Reg {
        let (result, def) = (Reg(self.origins.len() as u32), Some(Inst(self.parts.len() as u32)));
        self.origins.push(Origin { def, ty, uses: 1 });
        let (regs, count) =
            ([result, base.unwrap_or(HELD), HELD, HELD], 2 + u8::from(base.is_some()));
        self.parts.push(Part { results: 1, count, regs, ..part });
        result
    }

    /// Counts a use of `value`, and gives its register.
    #[inline(always)]
    fn read(&mut self, dfg: &DataFlowGraph, mut value: Value) -> Reg {
        // It is an alias, or is defined later in the layout.
        if self.origins[value.as_u32() as usize].ty.is_none() {
            value = dfg.resolve_aliases(value);
        }
        self.origins[value.as_u32() as usize].uses += 1;
        Reg(value.as_u32())
    }

    fn list(&mut self, dfg: &DataFlowGraph, values: impl Iterator<Item = Value>) {
        for value in values {
            let reg = self.read(dfg, value);
            self.lists.push(reg.into());
        }
    }

    fn list_destinations(&mut self, dfg: &DataFlowGraph, branch: &Data) {
        for call in branch.branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
            self.lists.push(Block(call.block(&dfg.value_lists).as_u32()).into());
            self.list(dfg, call.args(&dfg.value_lists).filter_map(|it| it.as_value()));
        }
    }
}

const POINTER: Type = Type::pointer(0, 64);

/// It is `i8`, `i16`, `i32` or `i64`, whose numbers follow one another.
#[inline]
fn type_of(dfg: &DataFlowGraph, value: Value) -> Type {
    Type::scalar(8 << (dfg.value_type(value).index() - ir::types::I8.index()))
}
