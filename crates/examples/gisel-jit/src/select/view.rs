//! A Cranelift function as gisel sees it, by way of the [index](super::index).

use super::Host;
use super::index::{HELD, Part};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstructionData as Data};
use gisel_vm::ir::RegMode;
use gisel_vm::{
    Bank, Block, Class, Inst, Ir, MemAccess, Opcode, Operand, Predicate, Reg, Symbol, SymbolKind,
    TargetFlags, Type,
};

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

impl Host<'_> {
    #[inline(always)]
    fn part(&self, inst: Inst) -> &Part {
        &self.out.index.parts[inst.index()]
    }

    /// The instruction of Cranelift that `inst` is a part of.
    pub(crate) fn source_of(&self, inst: Inst) -> ir::Inst {
        self.part(inst).source
    }

    #[inline]
    fn list(&self, part: &Part) -> &[Operand] {
        &self.out.index.lists[part.list.start as usize..part.list.end as usize]
    }

    /// Of its result, or of the value that it stores.
    #[inline]
    fn width(&self, part: &Part) -> u32 {
        self.ty(part.regs[0]).element_bits()
    }

    /// An operand that is not among the part's registers.
    #[inline(never)]
    fn other_operand(&self, part: &Part, index: usize) -> Option<Operand> {
        match index.checked_sub(part.count.into()) {
            None => Some(self.held_operand(part)),
            Some(listed) => self.list(part).get(listed).copied(),
        }
    }

    /// The operand that Cranelift's instruction holds for this part.
    #[inline]
    fn held_operand(&self, part: &Part) -> Operand {
        match self.func.dfg.insts[part.source] {
            Data::IntCompare { cond, .. } | Data::IntCompareImm { cond, .. }
                if part.opcode == Opcode::G_ICMP =>
            {
                predicate(cond).into()
            }
            Data::UnaryImm { imm, .. }
            | Data::BinaryImm64 { imm, .. }
            | Data::IntCompareImm { imm, .. } => Operand::int(imm.bits(), self.width(part)),
            Data::Load { offset, .. } | Data::Store { offset, .. } => i64::from(offset).into(),
            Data::StackLoad { stack_slot, offset, .. }
            | Data::StackStore { stack_slot, offset, .. } => {
                let (kind, flags) = (SymbolKind::Frame, TargetFlags::NONE);
                Symbol { kind, id: stack_slot.as_u32(), offset: offset.into(), flags }.into()
            }
            Data::Trap { code, .. }
            | Data::CondTrap { code, .. }
            | Data::IntAddTrap { code, .. } => Operand::Imm(code.as_raw().get().into()),
            _ => unreachable!("the index marks no operand of another format as held"),
        }
    }
}

impl Ir for Host<'_> {
    fn num_blocks(&self) -> usize {
        self.func.dfg.num_blocks()
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.func.layout.blocks().map(|block| Block(block.as_u32()))
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let list = self.last_inst(block).map_or(&[][..], |last| self.list(self.part(last)));
        list.iter().filter_map(|it| if let Operand::Block(to) = *it { Some(to) } else { None })
    }

    #[inline]
    fn last_inst(&self, block: Block) -> Option<Inst> {
        self.out.index.last_parts[block.index()]
    }

    #[inline]
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        Some(Inst(inst.0.checked_sub(1)?)).filter(|&it| self.block_of(it) == self.block_of(inst))
    }

    #[inline]
    fn block_of(&self, inst: Inst) -> Block {
        self.part(inst).block
    }

    #[inline]
    fn opcode(&self, inst: Inst) -> Opcode {
        self.part(inst).opcode
    }

    #[inline]
    fn num_operands(&self, inst: Inst) -> usize {
        usize::from(self.part(inst).count) + self.part(inst).list.len()
    }

    #[inline(always)]
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        let part = self.part(inst);
        let mode = if index < part.results.into() { RegMode::DEF } else { RegMode::USE };
        match part.regs.get(index) {
            None | Some(&HELD) => self.other_operand(part, index),
            Some(&reg) => Some(Operand::Reg(reg, mode)),
        }
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        let part = self.part(inst);
        let leading = (0..part.count.into()).filter_map(move |index| self.operand(inst, index));
        leading.chain(self.list(part).iter().copied())
    }

    #[inline(always)]
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        let part = self.part(inst);
        let accesses = matches!(
            part.opcode,
            Opcode::G_LOAD | Opcode::G_ZEXTLOAD | Opcode::G_SEXTLOAD | Opcode::G_STORE
        );
        (accesses && index == 0).then_some(())?;
        let (bits, may_fault) = match self.func.dfg.insts[part.source] {
            Data::Load { opcode, flags, .. } | Data::Store { opcode, flags, .. } => {
                (narrow_bits(opcode), !flags.notrap())
            }
            _ => (None, false),
        };
        let mut access = MemAccess::new(Type::scalar(bits.unwrap_or(self.width(part))));
        // An access that may fault must happen, and in its turn.
        access.volatile = may_fault;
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

    #[inline]
    fn known_uses(&self, reg: Reg) -> Option<u32> {
        Some(self.out.index.origins.get(reg.index()).map_or(1, |origin| origin.uses))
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
