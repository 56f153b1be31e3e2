//! A program with a host. With the feature `select` it also loads a table, links it and selects.
//!
//! The optimiser knows nothing of the table, the hooks or the function, so it can drop no part of
//! the engine.

#![cfg_attr(not(feature = "select"), allow(unused))]

use gisel_vm::*;
use std::hint::black_box;

#[derive(Default)]
struct Host {
    blocks: Vec<(Option<Inst>, Vec<Block>)>,
    insts: Vec<Data>,
    regs: Vec<(Option<Inst>, Type, Option<Bank>, Option<Class>)>,
    wide: Vec<u64>,
    output: Vec<(Inst, Opcode, Vec<Operand>, Flags, Vec<Memory>)>,
    kept: Vec<Inst>,
}

struct Data {
    block: Block,
    prev: Option<Inst>,
    opcode: Opcode,
    operands: Vec<Operand>,
    flags: Flags,
    memory: Vec<MemAccess>,
}

#[rustfmt::skip]
impl Ir for Host {
    fn num_blocks(&self) -> usize { self.blocks.len() }
    fn blocks(&self) -> impl Iterator<Item = Block> { (0..self.blocks.len() as u32).map(Block) }
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.blocks[block.index()].1.iter().copied()
    }
    fn last_inst(&self, block: Block) -> Option<Inst> { self.blocks[block.index()].0 }
    fn prev_inst(&self, inst: Inst) -> Option<Inst> { self.insts[inst.index()].prev }
    fn block_of(&self, inst: Inst) -> Block { self.insts[inst.index()].block }
    fn opcode(&self, inst: Inst) -> Opcode { self.insts[inst.index()].opcode }
    fn num_operands(&self, inst: Inst) -> usize { self.insts[inst.index()].operands.len() }
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        self.insts[inst.index()].operands.get(index).copied()
    }
    fn flags(&self, inst: Inst) -> Flags { self.insts[inst.index()].flags }
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        self.insts[inst.index()].memory.get(index).copied()
    }
    fn num_regs(&self) -> usize { self.regs.len() }
    fn def(&self, reg: Reg) -> Option<Inst> { self.regs[reg.index()].0 }
    fn ty(&self, reg: Reg) -> Type { self.regs[reg.index()].1 }
    fn bank(&self, reg: Reg) -> Option<Bank> { self.regs[reg.index()].2 }
    fn class(&self, reg: Reg) -> Option<Class> { self.regs[reg.index()].3 }
    fn wide_constant(&self, _: u32) -> &[u64] { &self.wide }
}

#[rustfmt::skip]
impl SelectHost for Host {
    fn new_reg(&mut self, class: Class) -> Reg {
        self.regs.push((None, Type::NONE, None, Some(class)));
        Reg(self.regs.len() as u32 - 1)
    }
    fn set_class(&mut self, reg: Reg, class: Class) { self.regs[reg.index()].3 = Some(class); }
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        self.output.push((root, new.opcode, new.operands.to_vec(), new.flags, new.memory.to_vec()));
    }
    fn remove(&mut self, _: Inst) {}
    fn keep(&mut self, inst: Inst) { self.kept.push(inst); }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("give a table")?)?;
    let mut host = black_box(Host::default());
    #[cfg(feature = "select")]
    {
        let table = Table::from_bytes(bytes).map_err(|error| error.to_string())?;
        let features = Features::parse(table.target(), black_box("")).map_err(|e| e.to_string())?;
        let hooks = black_box(HookSet::<Host>::default());
        let selector = Selector::new(&table, &features, hooks).map_err(|e| e.to_string())?;
        selector.select(&mut host, &mut Scratch::new()).map_err(|error| error.to_string())?;
    }
    black_box(host);
    Ok(())
}
