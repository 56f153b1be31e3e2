//! A host that is nothing like MIR: its function is read-only, it has no use lists, and selection
//! writes a separate list.

use gisel_vm::*;
use std::ops::Range;

pub(crate) const S32: Type = Type::scalar(32);
pub(crate) const S64: Type = Type::scalar(64);
pub(crate) const P0: Type = Type::pointer(0, 64);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) opcode: Opcode,
    pub(crate) operands: Vec<Operand>,
    pub(crate) flags: Flags,
    pub(crate) access: Option<MemAccess>,
    block: Block,
}

#[derive(Clone, Debug)]
pub(crate) struct Register {
    pub(crate) ty: Type,
    pub(crate) bank: Bank,
    def: Option<Inst>,
}

/// Instructions in one list, of which each block is a range.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) nodes: Vec<Node>,
    pub(crate) values: Vec<Register>,
    blocks: Vec<(Range<u32>, Vec<Block>)>,
    /// The bank of the values made next.
    pub(crate) bank: Bank,
}

impl Source {
    pub(crate) fn new(bank: Bank) -> Source {
        Source { nodes: Vec::new(), values: Vec::new(), blocks: vec![(0..0, Vec::new())], bank }
    }

    /// Ends the current block, which goes on to `successors`.
    pub(crate) fn end_block(&mut self, successors: &[u32]) {
        self.blocks.last_mut().unwrap().1 = successors.iter().copied().map(Block).collect();
        let end = self.nodes.len() as u32;
        self.blocks.push((end..end, Vec::new()));
    }

    pub(crate) fn param(&mut self, ty: Type) -> Reg {
        self.values.push(Register { ty, bank: self.bank, def: None });
        Reg(self.values.len() as u32 - 1)
    }

    pub(crate) fn effect(&mut self, opcode: Opcode, operands: &[Operand]) -> &mut Node {
        let block = Block(self.blocks.len() as u32 - 1);
        self.blocks[block.index()].0.end += 1;
        self.nodes.push(Node {
            opcode,
            operands: operands.to_vec(),
            flags: Flags::NONE,
            access: None,
            block,
        });
        self.last()
    }

    pub(crate) fn last(&mut self) -> &mut Node {
        self.nodes.last_mut().unwrap()
    }

    pub(crate) fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let result = self.param(ty);
        self.values[result.index()].def = Some(Inst(self.nodes.len() as u32));
        self.effect(opcode, &[&[Operand::def(result)], inputs].concat());
        result
    }

    pub(crate) fn binary(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        self.value(opcode, self.values[a.index()].ty, &[a.into(), b.into()])
    }

    pub(crate) fn constant(&mut self, ty: Type, value: i64) -> Reg {
        self.value(Opcode::G_CONSTANT, ty, &[Operand::int(value, ty.element_bits())])
    }

    pub(crate) fn load(&mut self, ty: Type, at: Reg) -> Reg {
        let result = self.value(Opcode::G_LOAD, ty, &[at.into()]);
        self.last().access = Some(MemAccess::new(ty));
        result
    }

    pub(crate) fn store(&mut self, value: Reg, at: Reg) {
        let access = MemAccess::new(self.values[value.index()].ty);
        self.effect(Opcode::G_STORE, &[value.into(), at.into()]).access = Some(access);
    }

    /// Makes `value` needed.
    pub(crate) fn output(&mut self, value: Reg) {
        self.effect(Opcode::FAKE_USE, &[value.into()]);
    }
}

/// A selected instruction.
#[derive(Clone, Debug, PartialEq)]
struct Emitted {
    root: Inst,
    opcode: Opcode,
    operands: Range<usize>,
    flags: Flags,
    accesses: usize,
}

/// The selection of one [`Source`].
#[derive(Debug)]
pub(crate) struct Lowering<'a> {
    source: &'a Source,
    classes: Vec<Option<Class>>,
    emitted: Vec<Emitted>,
    operands: Vec<Operand>,
}

impl<'a> Lowering<'a> {
    /// Has room for any output, so that the host itself allocates nothing during selection.
    pub(crate) fn new(source: &'a Source) -> Lowering<'a> {
        let room = 8 * (source.nodes.len() + source.values.len());
        let mut classes = Vec::with_capacity(room);
        classes.resize(source.values.len(), None);
        Lowering {
            source,
            classes,
            emitted: Vec::with_capacity(room),
            operands: Vec::with_capacity(4 * room),
        }
    }

    /// The output in program order, a line for each instruction.
    pub(crate) fn lines(&self, target: &Target) -> Vec<String> {
        let mut emitted: Vec<_> = self.emitted.iter().collect();
        emitted.sort_by_key(|emitted| emitted.root);
        let line = |emitted: &Emitted| {
            let mut words: Vec<String> = emitted.flags.names().map(String::from).collect();
            words.push(target.opcode_name(emitted.opcode).unwrap().into());
            words.extend(
                self.operands[emitted.operands.clone()]
                    .iter()
                    .map(|&operand| self.word(operand, target)),
            );
            words.extend(std::iter::repeat_n("mem".into(), emitted.accesses));
            words.join(" ")
        };
        emitted.into_iter().map(line).collect()
    }

    fn word(&self, operand: Operand, target: &Target) -> String {
        match operand {
            Operand::Reg(reg, mode) if mode.is_def() => {
                format!(
                    "v{}:{}",
                    reg.0,
                    self.class(reg).and_then(|class| target.class_name(class)).unwrap_or("_")
                )
            }
            Operand::Reg(reg, mode) => match target.sub_reg_name(mode.sub) {
                Some(sub) => format!("v{}.{sub}", reg.0),
                None => format!("v{}", reg.0),
            },
            Operand::PhysReg(reg, mode) => {
                let flags: String = mode.flags.names().map(|name| format!("{name}-")).collect();
                format!("{flags}${}", target.reg_name(reg).unwrap())
            }
            Operand::Imm(value) => value.to_string(),
            Operand::Block(block) => format!("b{}", block.0),
            other => format!("{other:?}"),
        }
    }

    fn node(&self, inst: Inst) -> &'a Node {
        &self.source.nodes[inst.index()]
    }
}

impl Ir for Lowering<'_> {
    fn num_blocks(&self) -> usize {
        self.source.blocks.len()
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.num_blocks() as u32).map(Block)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.source.blocks[block.index()].1.iter().copied()
    }

    fn last_inst(&self, block: Block) -> Option<Inst> {
        self.source.blocks[block.index()].0.clone().next_back().map(Inst)
    }

    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        (self.source.blocks[self.block_of(inst).index()].0.start..inst.0).next_back().map(Inst)
    }

    fn block_of(&self, inst: Inst) -> Block {
        self.node(inst).block
    }

    fn opcode(&self, inst: Inst) -> Opcode {
        self.node(inst).opcode
    }

    fn num_operands(&self, inst: Inst) -> usize {
        self.node(inst).operands.len()
    }

    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        self.node(inst).operands.get(index).copied()
    }

    fn flags(&self, inst: Inst) -> Flags {
        self.node(inst).flags
    }

    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        self.node(inst).access.filter(|_| index == 0)
    }

    fn num_regs(&self) -> usize {
        self.classes.len()
    }

    fn def(&self, reg: Reg) -> Option<Inst> {
        self.source.values.get(reg.index())?.def
    }

    fn ty(&self, reg: Reg) -> Type {
        self.source.values.get(reg.index()).map_or(Type::NONE, |value| value.ty)
    }

    fn bank(&self, reg: Reg) -> Option<Bank> {
        Some(self.source.values.get(reg.index())?.bank)
    }

    fn class(&self, reg: Reg) -> Option<Class> {
        self.classes[reg.index()]
    }
}

impl SelectHost for Lowering<'_> {
    fn new_reg(&mut self, class: Class) -> Reg {
        self.classes.push(Some(class));
        Reg(self.classes.len() as u32 - 1)
    }

    fn set_class(&mut self, reg: Reg, class: Class) {
        self.classes[reg.index()] = Some(class);
    }

    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        let operands = self.operands.len()..self.operands.len() + new.operands.len();
        self.operands.extend_from_slice(new.operands);
        self.emitted.push(Emitted {
            root,
            opcode: new.opcode,
            operands,
            flags: new.flags,
            accesses: new.memory.len(),
        });
    }

    fn remove(&mut self, _: Inst) {}

    fn keep(&mut self, inst: Inst) {
        let node = self.node(inst);
        self.insert(inst, &NewInst::new(node.opcode, &node.operands));
    }

    fn finish(&mut self, merges: &RegMerges) {
        let operands = &mut self.operands;
        let merged = |operand: Operand| {
            operand.reg().is_some_and(|reg| operand.is_def() && merges.resolve(reg) != reg)
        };
        self.emitted
            .retain(|emitted| !operands[emitted.operands.clone()].iter().copied().any(merged));
        for operand in operands {
            if let Operand::Reg(reg, _) = operand {
                *reg = merges.resolve(*reg);
            }
        }
    }
}
