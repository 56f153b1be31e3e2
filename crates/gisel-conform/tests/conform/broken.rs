//! The MIR host, with one fault of the kind that a host's author might make.

use gisel_combine::{CombineHost, Position};
use gisel_conform::Contract;
use gisel_mir::Function;
use gisel_vm::{
    Bank, Block, Class, Environment, Flags, Inst, Ir, MemAccess, Memory, NewInst, Opcode, Operand,
    Reg, RegMerges, SelectHost, Type,
};
use std::cell::Cell;

macro_rules! faults {
    ($($fault:ident $contract:ident $words:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Fault { None, $($fault),* }

        impl Fault {
            /// Each with the contract that it breaks, and words of the message.
            pub(crate) const ALL: &[(Fault, Contract, &str)] =
                &[$((Fault::$fault, Contract::$contract, $words)),*];
        }
    };
}

faults! {
    FlagsOnlyOnce Stable "after a first reading"
    BlockTwice Blocks "Block(0) twice"
    BlockBoundTooLow Blocks "the bound is 2"
    NoBackEdges Successors "Block(1) lacks Block(1)"
    UnknownSuccessor Successors "the unknown Block(9)"
    PrevStopsAtItself Order "a second time"
    AllInTheEntry BlockOf "it gives Block(0)"
    OwnOpcodesTooLow Opcode "which is below Opcode(512)"
    OperandIndexPanics OperandCount "it panicked on (Inst("
    CountOmitsResult OperandCount "operands, and number"
    ListOmitsResult OperandList "for Inst("
    ResultsUnmarked Results "operand 0 is no `Operand::def`"
    ZeroExtendedConstants Constants "value: 255"
    FlagsUnimplemented Flags "not implemented"
    MemoryIgnoresIndex Memory "never gives `None`"
    RegBoundTooLow Registers "has Reg("
    OneResultRegister Ssa "define Reg(0)"
    NoDefs Def "it gives None"
    AllUsedOnce Uses "it gives 1 for"
    ClassHidesBank NewReg "shows as"
    NoWideConstants WideConstant "has [] for 128 bits"
    NoMasks ShuffleMask "by []"
    NewRegSkipsANumber NewReg "`num_regs` goes from"
    SetClassIgnored SetClass "is then"
    SetClassDropsType SetClass "is then"
    RemoveTakesInputs Unsettled "Opaque(0)"
    InsertsBackwards Insert "where LUI"
    RemoveIgnored Remove "it has G_CONSTANT"
    KeepDrops Keep "where COPY"
    FinishOnlyDrops Finish "it has SUB"
    NewRegWithoutBank NewTypedReg "bank: None"
    ReplaceIgnored ReplaceInst "after replacing"
    AfterIsBefore InsertAt "After("
    InsertDropsFlags InsertAt "flags: {nsw}"
    MovedKeepsAlignment InsertAt "moved by one byte"
    EraseClearsDef Erase "def: None"
    SetOperandFromTheEnd SetOperand "setting operand 1"
    SetFlagsIgnored SetFlags "flags: {nsw}"
    OneWideConstant AddWideConstant "[1, 2] comes back as"
    OneMask AddShuffleMask "[1, -1] comes back as"
}

pub(crate) struct Broken {
    pub(crate) function: Function,
    fault: Fault,
    flags_given: Cell<bool>,
    undefined: Vec<Reg>,
    /// The last root, and the last instruction added for it.
    inserted: Option<(Inst, Inst)>,
}

impl Broken {
    pub(crate) fn new(function: Function, fault: Fault) -> Broken {
        Broken { function, fault, flags_given: false.into(), undefined: Vec::new(), inserted: None }
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == fault
    }
}

impl Environment for Broken {}

impl Ir for Broken {
    fn num_blocks(&self) -> usize {
        self.function.num_blocks() - usize::from(self.has(Fault::BlockBoundTooLow))
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.function.blocks().chain(self.has(Fault::BlockTwice).then_some(Block(0)))
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let shown = move |&next: &Block| next > block || !self.has(Fault::NoBackEdges);
        let unknown = self.has(Fault::UnknownSuccessor).then_some(Block(9));
        self.function.successors(block).filter(shown).chain(unknown)
    }

    fn last_inst(&self, block: Block) -> Option<Inst> {
        self.function.last_inst(block)
    }

    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.function.prev_inst(inst).or(self.has(Fault::PrevStopsAtItself).then_some(inst))
    }

    fn block_of(&self, inst: Inst) -> Block {
        if self.has(Fault::AllInTheEntry) { Block(0) } else { self.function.block_of(inst) }
    }

    fn opcode(&self, inst: Inst) -> Opcode {
        let opcode = self.function.opcode(inst);
        let renumbered = self.has(Fault::OwnOpcodesTooLow) && opcode >= Opcode::FIRST_TARGET;
        if renumbered { Opcode(500) } else { opcode }
    }

    fn num_operands(&self, inst: Inst) -> usize {
        self.function.num_operands(inst) - usize::from(self.has(Fault::CountOmitsResult))
    }

    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        if self.has(Fault::OperandIndexPanics) {
            return Some(self.function.operand(inst, index).expect("out of bounds"));
        }
        Some(match (self.fault, self.function.operand(inst, index)?) {
            (Fault::ResultsUnmarked, Operand::Reg(reg, _)) => reg.into(),
            (Fault::ZeroExtendedConstants, Operand::Int { value, bits: 8 }) => {
                Operand::Int { value: value & 0xff, bits: 8 }
            }
            (Fault::OneResultRegister, it) if it == Operand::def(Reg(1)) => Operand::def(Reg(0)),
            (_, operand) => operand,
        })
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        let first = usize::from(self.has(Fault::ListOmitsResult));
        (first..).map_while(move |index| self.operand(inst, index))
    }

    fn flags(&self, inst: Inst) -> Flags {
        let flags = self.function.flags(inst);
        match self.fault {
            Fault::FlagsUnimplemented => unimplemented!(),
            Fault::FlagsOnlyOnce if !flags.is_empty() && self.flags_given.replace(true) => {
                Flags::NONE
            }
            _ => flags,
        }
    }

    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        self.function.memory(inst, if self.has(Fault::MemoryIgnoresIndex) { 0 } else { index })
    }

    fn num_regs(&self) -> usize {
        self.function.num_regs() - usize::from(self.has(Fault::RegBoundTooLow))
    }

    fn known_uses(&self, _: Reg) -> Option<u32> {
        self.has(Fault::AllUsedOnce).then_some(1)
    }

    fn def(&self, reg: Reg) -> Option<Inst> {
        self.function
            .def(reg)
            .filter(|_| !self.has(Fault::NoDefs) && !self.undefined.contains(&reg))
    }

    fn ty(&self, reg: Reg) -> Type {
        let dropped = self.has(Fault::SetClassDropsType) && self.class(reg).is_some();
        if dropped { Type::NONE } else { self.function.ty(reg) }
    }

    fn bank(&self, reg: Reg) -> Option<Bank> {
        let hidden = self.has(Fault::ClassHidesBank) && self.class(reg).is_some();
        self.function.bank(reg).filter(|_| !hidden)
    }

    fn class(&self, reg: Reg) -> Option<Class> {
        self.function.class(reg)
    }

    fn wide_constant(&self, id: u32) -> &[u64] {
        if self.has(Fault::NoWideConstants) { &[] } else { self.function.wide_constant(id) }
    }

    fn shuffle_mask(&self, id: u32) -> &[i32] {
        if self.has(Fault::NoMasks) { &[] } else { self.function.shuffle_mask(id) }
    }
}

impl SelectHost for Broken {
    fn new_reg(&mut self, class: Class) -> Reg {
        if self.has(Fault::NewRegSkipsANumber) {
            self.function.new_reg(class);
        }
        self.function.new_reg(class)
    }

    fn set_class(&mut self, reg: Reg, class: Class) {
        if !self.has(Fault::SetClassIgnored) {
            self.function.set_class(reg, class);
        }
    }

    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        let before = match self.inserted {
            Some((last_root, last)) if last_root == root && self.has(Fault::InsertsBackwards) => {
                last
            }
            _ => root,
        };
        self.inserted = Some((root, self.function.insert_at(Position::Before(before), root, new)));
    }

    fn remove(&mut self, inst: Inst) {
        if self.has(Fault::RemoveTakesInputs) && self.opcode(inst) == Opcode::G_ICMP {
            let zero = self.operand(inst, 3).and_then(|it| self.def(it.reg()?)).unwrap();
            self.function.set_operand(zero, 1, Operand::Opaque(0));
        }
        if !(self.has(Fault::RemoveIgnored) && self.opcode(inst) == Opcode::G_CONSTANT) {
            self.function.remove(inst);
        }
    }

    fn keep(&mut self, inst: Inst) {
        if self.has(Fault::KeepDrops) {
            self.function.remove(inst);
        }
    }

    fn finish(&mut self, merges: &RegMerges) {
        if !self.has(Fault::FinishOnlyDrops) {
            return self.function.finish(merges);
        }
        for result in merges.merged() {
            self.function.remove(self.def(result).unwrap());
        }
    }
}

impl CombineHost for Broken {
    fn replace_inst(&mut self, old: Inst, new: &NewInst<'_>) -> Inst {
        if self.has(Fault::ReplaceIgnored) { old } else { self.function.replace_inst(old, new) }
    }

    fn new_typed_reg(&mut self, ty: Type, bank: Option<Bank>) -> Reg {
        self.function.new_typed_reg(ty, bank.filter(|_| !self.has(Fault::NewRegWithoutBank)))
    }

    fn insert_at(&mut self, at: Position, origin: Inst, new: &NewInst<'_>) -> Inst {
        let whole = [Memory::Of(origin)];
        let (at, new) = match (self.fault, at) {
            (Fault::AfterIsBefore, Position::After(inst)) => (Position::Before(inst), *new),
            (Fault::InsertDropsFlags, _) => (at, new.with_flags(Flags::NONE)),
            (Fault::MovedKeepsAlignment, _) if !new.memory.is_empty() => {
                (at, new.with_memory(&whole))
            }
            _ => (at, *new),
        };
        self.function.insert_at(at, origin, &new)
    }

    fn erase(&mut self, inst: Inst) {
        if self.has(Fault::EraseClearsDef) {
            self.undefined.extend(self.operand(inst, 0).and_then(Operand::reg));
        }
        self.function.erase(inst);
    }

    fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        let from_the_end = self.num_operands(inst) - index;
        let index = if self.has(Fault::SetOperandFromTheEnd) { from_the_end } else { index };
        self.function.set_operand(inst, index, operand);
    }

    fn set_flags(&mut self, inst: Inst, flags: Flags) {
        if !self.has(Fault::SetFlagsIgnored) {
            self.function.set_flags(inst, flags);
        }
    }

    fn add_wide_constant(&mut self, words: &[u64]) -> Option<u32> {
        if self.has(Fault::OneWideConstant) {
            Some(0)
        } else {
            self.function.add_wide_constant(words)
        }
    }

    fn add_shuffle_mask(&mut self, lanes: &[i32]) -> Option<u32> {
        if self.has(Fault::OneMask) { Some(0) } else { self.function.add_shuffle_mask(lanes) }
    }
}
