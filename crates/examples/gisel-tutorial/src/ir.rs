//! A function of one block, on 32-bit integers.

use gisel_combine::{CombineHost, Position};
use gisel_vm::{Bank, Block, Class, Inst, Ir, MemAccess, NewInst, Opcode, Operand, Reg};
use gisel_vm::{SelectHost, Type};

const I32: Type = Type::scalar(32);

#[derive(Default)]
pub(crate) struct Function {
    /// Every instruction ever made. An `Inst` is a place in this list.
    insts: Vec<(Opcode, Vec<Operand>)>,
    /// The instructions that are in the function.
    order: Vec<Inst>,
    /// The definition and the class of each `Reg`.
    regs: Vec<(Option<Inst>, Option<Class>)>,
}

impl Function {
    /// Appends an instruction, and returns its result.
    pub(crate) fn value(&mut self, opcode: Opcode, inputs: &[Operand]) -> Operand {
        let result = self.new_typed_reg(I32, None);
        self.push(opcode, &[&[Operand::def(result)], inputs].concat());
        result.into()
    }

    pub(crate) fn push(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.add(self.order.len(), &NewInst::new(opcode, operands));
    }

    pub(crate) fn listing(&self) -> Vec<(Opcode, Vec<Operand>)> {
        self.order.iter().map(|inst| self.insts[inst.index()].clone()).collect()
    }

    fn add(&mut self, place: usize, new: &NewInst<'_>) -> Inst {
        let inst = Inst(self.insts.len() as u32);
        for result in new.operands.iter().filter(|it| it.is_def()).filter_map(|it| it.reg()) {
            self.regs[result.index()].0 = Some(inst);
        }
        self.insts.push((new.opcode, new.operands.to_vec()));
        self.order.insert(place, inst);
        inst
    }

    /// A real compiler links its instructions, and does not search.
    fn place(&self, inst: Inst) -> usize {
        self.order.iter().position(|&it| it == inst).expect("it is in the function")
    }
}

impl Ir for Function {
    fn num_blocks(&self) -> usize {
        1
    }
    fn blocks(&self) -> impl Iterator<Item = Block> {
        [Block(0)].into_iter()
    }
    fn successors(&self, _: Block) -> impl Iterator<Item = Block> {
        [].into_iter()
    }
    fn last_inst(&self, _: Block) -> Option<Inst> {
        self.order.last().copied()
    }
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.order[..self.place(inst)].last().copied()
    }
    fn block_of(&self, _: Inst) -> Block {
        Block(0)
    }
    fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].0
    }
    fn num_operands(&self, inst: Inst) -> usize {
        self.insts[inst.index()].1.len()
    }
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        self.insts[inst.index()].1.get(index).copied()
    }
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        (self.opcode(inst) == Opcode::G_LOAD && index == 0).then(|| MemAccess::new(I32))
    }
    fn num_regs(&self) -> usize {
        self.regs.len()
    }
    fn def(&self, reg: Reg) -> Option<Inst> {
        self.regs[reg.index()].0
    }
    fn ty(&self, _: Reg) -> Type {
        I32
    }
    fn bank(&self, _: Reg) -> Option<Bank> {
        Some(crate::toy::bank::GPR)
    }
    fn class(&self, reg: Reg) -> Option<Class> {
        self.regs[reg.index()].1
    }
}

impl CombineHost for Function {
    fn new_typed_reg(&mut self, _: Type, _: Option<Bank>) -> Reg {
        self.regs.push((None, None));
        Reg(self.regs.len() as u32 - 1)
    }
    fn insert_at(&mut self, at: Position, _origin: Inst, new: &NewInst<'_>) -> Inst {
        match at {
            Position::Before(inst) => self.add(self.place(inst), new),
            Position::After(inst) => self.add(self.place(inst) + 1, new),
        }
    }
    fn erase(&mut self, inst: Inst) {
        self.order.remove(self.place(inst));
    }
    fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        self.insts[inst.index()].1[index] = operand;
    }
}

impl SelectHost for Function {
    fn new_reg(&mut self, class: Class) -> Reg {
        self.regs.push((None, Some(class)));
        Reg(self.regs.len() as u32 - 1)
    }
    fn set_class(&mut self, reg: Reg, class: Class) {
        self.regs[reg.index()].1 = Some(class);
    }
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        self.add(self.place(root), new);
    }
    fn remove(&mut self, inst: Inst) {
        self.erase(inst);
    }
    fn keep(&mut self, _: Inst) {}
}
