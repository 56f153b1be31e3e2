//! A Cranelift function as gisel sees it. Operands and order are read from the function itself.
//!
//! Cranelift keeps some things inside an instruction that patterns expect from another: the
//! constant of `iadd_imm`, and the address of a load or store. Such an instruction is shown as two,
//! a *lead* that defines that value, and itself. So one rule serves `iadd` and `iadd_imm`.

use super::Host;
use super::index::OperandLayout;
use crate::x64::opcode;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockCall, InstructionData as Data, Value};
use gisel_vm::{
    Bank, Block, Class, Inst, Ir, MemAccess, Opcode, Operand, Predicate, Query, Reg, Symbol,
    SymbolKind, TargetFlags, Type,
};

/// Which of the two that an instruction is shown as. It is the low bit of the handle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Lead,
    Main,
}

impl Part {
    #[inline]
    pub(super) fn of(self, inst: ir::Inst) -> Inst {
        Inst(inst.as_u32() << 1 | self as u32)
    }
}

/// The instruction of Cranelift that a handle is a part of.
#[inline]
pub(crate) fn source_of(inst: Inst) -> ir::Inst {
    ir::Inst::from_u32(inst.0 >> 1)
}

#[inline]
fn is_lead(inst: Inst) -> bool {
    inst.0 & 1 == Part::Lead as u32
}

/// Cranelift's arguments. The common formats are tested first, which spares them an indirect jump.
#[inline(always)]
pub(super) fn args<'a>(data: &'a Data, dfg: &'a ir::DataFlowGraph) -> &'a [Value] {
    #[inline(never)]
    fn any<'a>(data: &'a Data, dfg: &'a ir::DataFlowGraph) -> &'a [Value] {
        data.arguments(&dfg.value_lists)
    }
    match data {
        Data::Binary { args, .. } | Data::IntCompare { args, .. } => args,
        Data::BinaryImm64 { arg, .. } | Data::Unary { arg, .. } | Data::StackStore { arg, .. } => {
            std::slice::from_ref(arg)
        }
        _ => any(data, dfg),
    }
}

#[inline]
pub(crate) fn predicate(condition: IntCC) -> Predicate {
    match condition {
        IntCC::Equal => Predicate::Eq,
        IntCC::NotEqual => Predicate::Ne,
        IntCC::SignedLessThan => Predicate::Slt,
        IntCC::SignedGreaterThanOrEqual => Predicate::Sge,
        IntCC::SignedGreaterThan => Predicate::Sgt,
        IntCC::SignedLessThanOrEqual => Predicate::Sle,
        IntCC::UnsignedLessThan => Predicate::Ult,
        IntCC::UnsignedGreaterThanOrEqual => Predicate::Uge,
        IntCC::UnsignedGreaterThan => Predicate::Ugt,
        IntCC::UnsignedLessThanOrEqual => Predicate::Ule,
    }
}

/// The width of an access that extends or truncates.
#[inline]
pub(crate) fn narrow_bits(opcode: ir::Opcode) -> Option<u32> {
    use ir::Opcode::*;
    match opcode {
        Uload8 | Sload8 | Istore8 => Some(8),
        Uload16 | Sload16 | Istore16 => Some(16),
        Uload32 | Sload32 | Istore32 => Some(32),
        _ => None,
    }
}

fn slot(slot: ir::StackSlot, offset: ir::immediates::Offset32) -> Operand {
    let (kind, flags) = (SymbolKind::Frame, TargetFlags::NONE);
    Symbol { kind, id: slot.as_u32(), offset: offset.into(), flags }.into()
}

fn trap_code(data: &Data) -> Option<ir::TrapCode> {
    if let Data::IntAddTrap { code, .. } = *data { Some(code) } else { data.trap_code() }
}

impl Host<'_> {
    #[inline]
    fn data(&self, inst: Inst) -> &Data {
        &self.func.dfg.insts[source_of(inst)]
    }

    #[inline]
    fn layout(&self, inst: Inst) -> &OperandLayout {
        &self.out.index.layouts[source_of(inst).as_u32() as usize]
    }

    #[inline(always)]
    fn read(&self, value: Value) -> Operand {
        let reg = Reg(value.as_u32());
        if self.ty(reg).is_none() { self.resolve(value) } else { reg }.into()
    }

    #[cold]
    fn resolve(&self, alias: Value) -> Reg {
        Reg(self.func.dfg.resolve_aliases(alias).as_u32())
    }

    /// The result of the lead of `inst`. These registers follow the values.
    #[inline]
    fn lead_reg(&self, inst: Inst) -> Reg {
        Reg(self.values + source_of(inst).as_u32())
    }

    #[inline]
    fn lead_input(&self, lead: Inst, index: usize) -> Option<Operand> {
        match (index, self.data(lead)) {
            (1, Data::BinaryImm64 { imm, .. } | Data::IntCompareImm { imm, .. }) => {
                Some(Operand::int(imm.bits(), self.ty(self.lead_reg(lead)).element_bits()))
            }
            _ => self.address_input(lead, index),
        }
    }

    #[inline(never)]
    fn address_input(&self, lead: Inst, index: usize) -> Option<Operand> {
        Some(match (index, *self.data(lead)) {
            (1, Data::Load { arg, .. } | Data::Store { args: [_, arg], .. }) => self.read(arg),
            (2, Data::Load { offset, .. } | Data::Store { offset, .. }) => i64::from(offset).into(),
            (
                1,
                Data::StackLoad { stack_slot, offset, .. }
                | Data::StackStore { stack_slot, offset, .. },
            ) => slot(stack_slot, offset),
            _ => return None,
        })
    }

    /// An operand of a main part that is no result, no argument and no lead.
    #[inline(never)]
    fn other_input(&self, inst: Inst, index: usize) -> Option<Operand> {
        if let Some(beyond) = index.checked_sub(self.layout(inst).count as usize) {
            return self.destination_operands(inst).nth(beyond);
        }
        Some(match *self.data(inst) {
            Data::UnaryImm { imm, .. } => Operand::int(imm.bits(), self.first_width(inst)),
            Data::IntCompare { cond, .. } | Data::IntCompareImm { cond, .. } => {
                predicate(cond).into()
            }
            Data::StackLoad { stack_slot, offset, .. } => slot(stack_slot, offset),
            ref data => Operand::Imm(trap_code(data)?.as_raw().get().into()),
        })
    }

    #[inline]
    fn first_width(&self, inst: Inst) -> u32 {
        self.reg(inst, 0).map_or(0, |reg| self.ty(reg).element_bits())
    }

    /// How many operands there are, destinations aside.
    #[inline]
    fn plain_count(&self, inst: Inst) -> usize {
        match is_lead(inst) {
            true => 2 + usize::from(self.opcode(inst) == opcode::CL_ADDRESS),
            false => self.layout(inst).count as usize,
        }
    }

    #[inline]
    fn destinations(&self, inst: Inst) -> &[BlockCall] {
        let dfg = &self.func.dfg;
        match self.layout(inst).branches {
            true => self.data(inst).branch_destination(&dfg.jump_tables, &dfg.exception_tables),
            false => &[],
        }
    }

    /// The last operands of a branch: each block, and then its arguments.
    fn destination_operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        let lists = &self.func.dfg.value_lists;
        self.destinations(inst).iter().flat_map(move |call| {
            let args = call.args(lists).filter_map(|arg| Some(self.read(arg.as_value()?)));
            std::iter::once(Block(call.block(lists).as_u32()).into()).chain(args)
        })
    }
}

impl Ir for Host<'_> {
    fn num_blocks(&self) -> usize {
        self.func.dfg.num_blocks()
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.func.layout.blocks().map(|block| Block(block.as_u32()))
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let calls = self.last_inst(block).map_or(&[][..], |last| self.destinations(last));
        calls.iter().map(|call| Block(call.block(&self.func.dfg.value_lists).as_u32()))
    }

    #[inline]
    fn last_inst(&self, block: Block) -> Option<Inst> {
        Some(Part::Main.of(self.func.layout.last_inst(ir::Block::from_u32(block.0))?))
    }

    #[inline]
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        if !is_lead(inst) && self.layout(inst).lead_at.is_some() {
            return Some(Part::Lead.of(source_of(inst)));
        }
        Some(Part::Main.of(self.func.layout.prev_inst(source_of(inst))?))
    }

    #[inline]
    fn block_of(&self, inst: Inst) -> Block {
        Block(self.func.layout.inst_block(source_of(inst)).map_or(u32::MAX, |it| it.as_u32()))
    }

    #[inline]
    fn opcode(&self, inst: Inst) -> Opcode {
        self.layout(inst).opcodes[inst.index() & 1]
    }

    #[inline]
    fn num_operands(&self, inst: Inst) -> usize {
        let lists = &self.func.dfg.value_lists;
        let passed = self.destinations(inst).iter().map(|call| 1 + call.len(lists));
        self.plain_count(inst) + passed.sum::<usize>()
    }

    #[inline(always)]
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        let dfg = &self.func.dfg;
        if is_lead(inst) {
            return match index {
                0 => Some(Operand::def(self.lead_reg(inst))),
                _ => self.lead_input(inst, index),
            };
        }
        let layout = self.layout(inst);
        if index < layout.results.into() {
            return Some(Operand::def(Reg(dfg.inst_results(source_of(inst))[index].as_u32())));
        }
        if layout.lead_at.map(usize::from) == Some(index) {
            return Some(self.lead_reg(inst).into());
        }
        match args(self.data(inst), dfg).get(index.wrapping_sub(layout.args_at.into())) {
            Some(&value) => Some(self.read(value)),
            None => self.other_input(inst, index),
        }
    }

    /// By index, a long branch table would take quadratic time.
    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        let plain = (0..self.plain_count(inst)).filter_map(move |index| self.operand(inst, index));
        plain.chain(self.destination_operands(inst))
    }

    #[inline(always)]
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        use ir::Opcode::*;
        if index != 0 || is_lead(inst) || self.layout(inst).lead_at.is_none() {
            return None;
        }
        let (opcode, flags) = match *self.data(inst) {
            Data::Load { opcode, flags, .. } | Data::Store { opcode, flags, .. } => {
                (opcode, Some(flags))
            }
            Data::StackLoad { opcode: StackLoad, .. } | Data::StackStore { .. } => (Load, None),
            _ => return None,
        };
        let bits = narrow_bits(opcode).unwrap_or_else(|| self.first_width(inst));
        let mut access = MemAccess::new(Type::scalar(bits));
        // An access that may fault must happen, and in its turn.
        access.volatile = flags.is_some_and(|flags| !flags.notrap());
        Some(access)
    }

    #[inline]
    fn num_regs(&self) -> usize {
        self.out.function.num_regs()
    }

    #[inline]
    fn def(&self, reg: Reg) -> Option<Inst> {
        self.out.index.origins.get(reg.index())?.def
    }

    /// A lead has one reader.
    #[inline]
    fn known_uses(&self, reg: Reg) -> Option<u32> {
        Some(self.out.index.uses.get(reg.index()).copied().unwrap_or(1))
    }

    #[inline]
    fn ty(&self, reg: Reg) -> Type {
        self.out.index.origins.get(reg.index()).map_or(Type::NONE, |origin| origin.ty)
    }

    #[inline]
    fn bank(&self, reg: Reg) -> Option<Bank> {
        self.out.function.bank(reg)
    }

    /// Each register starts in the class of its width.
    #[inline]
    fn class(&self, reg: Reg) -> Option<Class> {
        self.out.function.class(reg)
    }
}
