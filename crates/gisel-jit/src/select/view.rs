//! A Cranelift function as gisel sees it. Nothing is copied: each answer is read from the function.
//!
//! Cranelift keeps some things inside an instruction that patterns expect from another: the
//! constant of `iadd_imm`, and the address of a load or store. Such an instruction is shown as two,
//! a *lead* that defines that value, and itself. So one rule serves `iadd` and `iadd_imm`.

use super::Host;
use super::opcodes::translate;
use crate::x64::{bank, class, opcode};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockCall, InstructionData as Data, Value, ValueDef};
use gisel_vm::{
    Bank, Block, Class, Inst, Ir, MemAccess, Opcode, Operand, Predicate, Reg, Symbol, SymbolKind,
    TargetFlags, Type,
};

/// Which of the two that an instruction is shown as. It is the low bit of the handle.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Lead,
    Main,
}

impl Part {
    #[inline]
    pub(crate) fn of(self, inst: ir::Inst) -> Inst {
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

#[inline]
fn lead_opcode(data: &Data) -> Option<Opcode> {
    match data {
        Data::BinaryImm64 { .. } | Data::IntCompareImm { .. } => Some(Opcode::G_CONSTANT),
        Data::Load { .. } | Data::Store { .. } => Some(opcode::CL_ADDRESS),
        Data::StackLoad { opcode: ir::Opcode::StackAddr, .. } => None,
        Data::StackLoad { .. } | Data::StackStore { .. } => Some(Opcode::G_FRAME_INDEX),
        _ => None,
    }
}

#[inline]
fn predicate(condition: IntCC) -> Operand {
    Operand::Predicate(match condition {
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
    })
}

fn slot(slot: ir::StackSlot, offset: ir::immediates::Offset32) -> Operand {
    let (kind, flags) = (SymbolKind::Frame, TargetFlags::NONE);
    Symbol { kind, id: slot.as_u32(), offset: offset.into(), flags }.into()
}

fn trap(code: ir::TrapCode) -> Operand {
    Operand::Imm(code.as_raw().get().into())
}

impl Host<'_> {
    #[inline]
    fn data(&self, inst: Inst) -> &Data {
        &self.func.dfg.insts[source_of(inst)]
    }

    #[inline]
    fn read(&self, value: Value) -> Operand {
        Reg(self.func.dfg.resolve_aliases(value).as_u32()).into()
    }

    #[inline]
    fn width(&self, value: Value) -> u32 {
        self.func.dfg.value_type(value).lane_bits()
    }

    /// The result of the lead of `inst`. These registers follow the values.
    #[inline]
    fn lead_reg(&self, inst: Inst) -> Reg {
        Reg(self.values + source_of(inst).as_u32())
    }

    /// The lead whose result `reg` is. `reg` is no value.
    #[inline]
    fn lead_of(&self, reg: Reg) -> Option<(Inst, Opcode)> {
        let source = ir::Inst::from_u32(reg.0 - self.values);
        let lead = self.func.dfg.inst_is_valid(source).then(|| Part::Lead.of(source))?;
        Some((lead, lead_opcode(self.data(lead))?))
    }

    #[inline]
    fn lead_operand(&self, lead: Inst, index: usize) -> Option<Operand> {
        Some(match (index, *self.data(lead)) {
            (0, _) => Operand::def(self.lead_reg(lead)),
            (1, Data::BinaryImm64 { arg, imm, .. } | Data::IntCompareImm { arg, imm, .. }) => {
                Operand::int(imm.bits(), self.width(arg))
            }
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

    /// An input of a main part, destinations aside.
    #[inline]
    fn input(&self, inst: Inst, index: usize) -> Option<Operand> {
        let lead = || Some(self.lead_reg(inst).into());
        let value = match (self.data(inst), index) {
            (Data::Binary { args, .. }, _) => *args.get(index)?,
            (Data::Ternary { args, .. }, _) => *args.get(index)?,
            (Data::MultiAry { args, .. }, _) => args.get(index, &self.func.dfg.value_lists)?,
            (Data::IntCompare { args, .. }, 1..) => *args.get(index - 1)?,
            (Data::IntAddTrap { args, .. }, 0 | 1) => args[index],
            (&Data::BinaryImm64 { opcode, arg, .. }, 0 | 1) => {
                if index != usize::from(opcode == ir::Opcode::IrsubImm) {
                    return lead();
                }
                arg
            }
            (
                &(Data::Unary { arg, .. }
                | Data::Store { args: [arg, _], .. }
                | Data::StackStore { arg, .. }
                | Data::CondTrap { arg, .. }
                | Data::Brif { arg, .. }
                | Data::BranchTable { arg, .. }),
                0,
            )
            | (&Data::IntCompareImm { arg, .. }, 1) => arg,
            (Data::UnaryImm { imm, .. }, 0) => {
                let result = self.func.dfg.first_result(source_of(inst));
                return Some(Operand::int(imm.bits(), self.width(result)));
            }
            (Data::IntCompare { cond, .. } | Data::IntCompareImm { cond, .. }, 0) => {
                return Some(predicate(*cond));
            }
            (&Data::StackLoad { opcode: ir::Opcode::StackAddr, stack_slot, offset }, 0) => {
                return Some(slot(stack_slot, offset));
            }
            (Data::Load { .. } | Data::StackLoad { .. }, 0)
            | (Data::Store { .. } | Data::StackStore { .. }, 1)
            | (Data::IntCompareImm { .. }, 2) => return lead(),
            (Data::Trap { code, .. }, 0)
            | (Data::CondTrap { code, .. }, 1)
            | (Data::IntAddTrap { code, .. }, 2) => return Some(trap(*code)),
            _ => return None,
        };
        Some(self.read(value))
    }

    /// Any operand but those of destinations.
    #[inline]
    fn plain_operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        if is_lead(inst) {
            return self.lead_operand(inst, index);
        }
        let results = self.func.dfg.inst_results(source_of(inst));
        match results.get(index) {
            Some(result) => Some(Operand::def(Reg(result.as_u32()))),
            None => self.input(inst, index - results.len()),
        }
    }

    #[inline]
    fn destinations(&self, inst: Inst) -> &[BlockCall] {
        let dfg = &self.func.dfg;
        self.data(inst).branch_destination(&dfg.jump_tables, &dfg.exception_tables)
    }

    /// The last operands of a branch: each block, and then its arguments.
    fn destination_operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        let lists = &self.func.dfg.value_lists;
        self.destinations(inst).iter().flat_map(move |call| {
            let args = call.args(lists).filter_map(|arg| Some(self.read(arg.as_value()?)));
            std::iter::once(Block(call.block(lists).as_u32()).into()).chain(args)
        })
    }

    #[inline]
    fn plain_operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        (0..).map_while(move |index| self.plain_operand(inst, index))
    }

    #[inline(never)]
    fn destination_operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        self.destination_operands(inst).nth(index - self.plain_operands(inst).count())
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
        if !is_lead(inst) && lead_opcode(self.data(inst)).is_some() {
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
        let data = self.data(inst);
        if is_lead(inst)
            && let Some(opcode) = lead_opcode(data)
        {
            return opcode;
        }
        translate(data.opcode())
    }

    #[inline]
    fn num_operands(&self, inst: Inst) -> usize {
        let lists = &self.func.dfg.value_lists;
        let passed = self.destinations(inst).iter().map(|call| 1 + call.len(lists));
        self.plain_operands(inst).count() + passed.sum::<usize>()
    }

    #[inline]
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        self.plain_operand(inst, index).or_else(|| self.destination_operand(inst, index))
    }

    /// By index, a long branch table would take quadratic time.
    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        self.plain_operands(inst).chain(self.destination_operands(inst))
    }

    #[inline]
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        use ir::Opcode::*;
        if index != 0 || is_lead(inst) {
            return None;
        }
        let (opcode, stored, flags) = match *self.data(inst) {
            Data::Load { opcode, flags, .. } => (opcode, None, Some(flags)),
            Data::Store { opcode, flags, args: [value, _], .. } => {
                (opcode, Some(value), Some(flags))
            }
            Data::StackLoad { opcode: StackLoad, .. } => (StackLoad, None, None),
            Data::StackStore { opcode, arg, .. } => (opcode, Some(arg), None),
            _ => return None,
        };
        let bits = match opcode {
            Uload8 | Sload8 | Istore8 => 8,
            Uload16 | Sload16 | Istore16 => 16,
            Uload32 | Sload32 | Istore32 => 32,
            _ => self.width(stored.unwrap_or_else(|| self.func.dfg.first_result(source_of(inst)))),
        };
        let mut access = MemAccess::new(Type::scalar(bits));
        // An access that may fault must happen, and in its turn.
        access.volatile = flags.is_some_and(|flags| !flags.notrap());
        Some(access)
    }

    #[inline]
    fn num_regs(&self) -> usize {
        self.out.regs
    }

    #[inline]
    fn def(&self, reg: Reg) -> Option<Inst> {
        if reg.0 >= self.values {
            return self.lead_of(reg).map(|(lead, _)| lead);
        }
        match self.func.dfg.value_def(Value::from_u32(reg.0)) {
            ValueDef::Result(inst, _) => Some(Part::Main.of(inst)),
            _ => None,
        }
    }

    #[inline]
    fn ty(&self, reg: Reg) -> Type {
        if reg.0 < self.values {
            return Type::scalar(self.width(Value::from_u32(reg.0)));
        }
        match self.lead_of(reg).map(|(lead, _)| self.data(lead)) {
            Some(&(Data::BinaryImm64 { arg, .. } | Data::IntCompareImm { arg, .. })) => {
                Type::scalar(self.width(arg))
            }
            Some(_) => Type::pointer(0, 64),
            None => Type::NONE,
        }
    }

    #[inline]
    fn bank(&self, _: Reg) -> Option<Bank> {
        Some(bank::INTS)
    }

    /// There is one class, so every register has it from the start.
    #[inline]
    fn class(&self, _: Reg) -> Option<Class> {
        Some(class::GPR)
    }
}
