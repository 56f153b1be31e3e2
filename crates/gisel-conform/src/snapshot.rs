//! A copy of all that a host shows. Reading one checks that the answers hang together.

use crate::contract::{Breach, Checked, Contract, ask, ensure};
use gisel_vm::{Bank, Block, Class, Flags, Inst, Ir, MemAccess, Opcode, Operand, Reg, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

/// A list that is longer than this is taken to have no end.
const MAX_LIST: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) layout: Vec<Block>,
    pub(crate) blocks: BTreeMap<Block, BlockFacts>,
    pub(crate) insts: BTreeMap<Inst, InstFacts>,
    /// Those that some operand names. A host need not answer for the others.
    pub(crate) regs: BTreeMap<Reg, RegFacts>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BlockFacts {
    pub(crate) insts: Vec<Inst>,
    pub(crate) successors: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InstFacts {
    pub(crate) block: Block,
    pub(crate) opcode: Opcode,
    pub(crate) operands: Vec<Operand>,
    pub(crate) flags: Flags,
    pub(crate) memory: Vec<MemAccess>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RegFacts {
    pub(crate) def: Option<Inst>,
    pub(crate) ty: Type,
    pub(crate) bank: Option<Bank>,
    pub(crate) class: Option<Class>,
}

impl Snapshot {
    pub(crate) fn read(ir: &impl Ir) -> Checked<Snapshot> {
        let bound = ask!(Blocks, ir.num_blocks(), "num_blocks");
        let layout: Vec<Block> = ask!(Blocks, ir.blocks().take(MAX_LIST).collect(), "blocks");
        let mut known = BTreeSet::new();
        for &block in &layout {
            ensure!(block.index() < bound, Blocks, "it gives {block:?}, and the bound is {bound}");
            ensure!(known.insert(block), Blocks, "it gives {block:?} twice");
        }

        let (mut blocks, mut insts) = (BTreeMap::new(), BTreeMap::new());
        for &block in &layout {
            let successors: Vec<Block> =
                ask!(Successors, ir.successors(block).take(MAX_LIST).collect(), block);
            for next in &successors {
                ensure!(known.contains(next), Successors, "{block:?} has the unknown {next:?}");
            }
            let insts = read_block(ir, block, &mut insts)?;
            blocks.insert(block, BlockFacts { insts, successors });
        }

        let (bound, mut regs) = (ask!(Registers, ir.num_regs(), "num_regs"), BTreeMap::new());
        for (inst, facts) in &insts {
            for reg in facts.regs() {
                ensure!(reg.index() < bound, Registers, "it is {bound}, and {inst:?} has {reg:?}");
                regs.insert(reg, RegFacts::read(ir, reg)?);
            }
        }
        Ok(Snapshot { layout, blocks, insts, regs })
    }

    /// Checks that `ir` shows just this after `event`. Any fault is a breach of `contract`.
    pub(crate) fn expect(&self, ir: &impl Ir, contract: Contract, event: &str) -> Checked {
        let shown = Snapshot::read(ir).map_err(|breach| breach.under(contract))?;
        let breach = |change| Err(Breach::new(contract, format!("after {event}, {change}")));
        self.difference(&shown).map_or(Ok(()), breach)
    }

    fn difference(&self, shown: &Snapshot) -> Option<String> {
        let layout = || format!("the blocks are {:?}, not {:?}", shown.layout, self.layout);
        (self.layout != shown.layout)
            .then(layout)
            .or_else(|| first_change(&self.blocks, &shown.blocks))
            .or_else(|| first_change(&self.insts, &shown.insts))
            .or_else(|| first_change(&self.regs, &shown.regs))
    }

    /// Every instruction, in the order of the layout.
    pub(crate) fn in_order(&self) -> impl Iterator<Item = (Inst, &InstFacts)> {
        let all = self.layout.iter().flat_map(|block| &self.blocks[block].insts);
        all.map(|inst| (*inst, &self.insts[inst]))
    }
}

fn first_change<K: Ord + Debug, V: PartialEq + Debug>(
    wanted: &BTreeMap<K, V>,
    shown: &BTreeMap<K, V>,
) -> Option<String> {
    shown.iter().find_map(|(key, shown)| {
        let wanted = wanted.get(key).filter(|&wanted| wanted != shown)?;
        Some(format!("{key:?} is\n    {shown:?}\n  and should be\n    {wanted:?}"))
    })
}

fn read_block(
    ir: &impl Ir,
    block: Block,
    all: &mut BTreeMap<Inst, InstFacts>,
) -> Checked<Vec<Inst>> {
    let mut insts = Vec::new();
    let mut next = ask!(Order, ir.last_inst(block), block);
    while let Some(inst) = next {
        ensure!(!all.contains_key(&inst), Order, "in {block:?} it comes to {inst:?} a second time");
        ensure!(insts.len() < MAX_LIST, Order, "{block:?} has over {MAX_LIST} instructions");
        let facts = InstFacts::read(ir, inst)?;
        ensure!(
            facts.block == block,
            BlockOf,
            "it gives {:?} for {inst:?} of {block:?}",
            facts.block
        );
        all.insert(inst, facts);
        insts.push(inst);
        next = ask!(Order, ir.prev_inst(inst), inst);
    }
    insts.reverse();
    Ok(insts)
}

impl InstFacts {
    pub(crate) fn read(ir: &impl Ir, inst: Inst) -> Checked<InstFacts> {
        let block = ask!(BlockOf, ir.block_of(inst), inst);
        let opcode = ask!(Opcode, ir.opcode(inst), inst);

        let count = ask!(OperandCount, ir.num_operands(inst), inst).min(MAX_LIST);
        let mut operands = Vec::new();
        for index in 0..count + 2 {
            let operand = ask!(OperandCount, ir.operand(inst, index), (inst, index));
            ensure!(
                operand.is_some() == (index < count),
                OperandCount,
                "{inst:?} has {count} operands, and number {index} is {operand:?}"
            );
            operands.extend(operand);
        }
        let listed: Vec<_> = ask!(OperandList, ir.operands(inst).take(count + 1).collect(), inst);
        ensure!(
            listed == operands,
            OperandList,
            "for {inst:?} it gives {listed:?}, not {operands:?}"
        );

        let accesses = (0..MAX_LIST).map_while(|index| ir.memory(inst, index));
        let memory: Vec<_> = ask!(Memory, accesses.collect(), inst);
        ensure!(memory.len() < MAX_LIST, Memory, "for {inst:?} it never gives `None`");
        Ok(InstFacts { block, opcode, operands, flags: ask!(Flags, ir.flags(inst), inst), memory })
    }

    pub(crate) fn regs(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter_map(|operand| operand.reg())
    }

    pub(crate) fn results(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter_map(|operand| operand.written_reg())
    }
}

impl RegFacts {
    pub(crate) fn read(ir: &impl Ir, reg: Reg) -> Checked<RegFacts> {
        Ok(RegFacts {
            def: ask!(Def, ir.def(reg), reg),
            ty: ask!(Types, ir.ty(reg), reg),
            bank: ask!(Banks, ir.bank(reg), reg),
            class: ask!(Banks, ir.class(reg), reg),
        })
    }
}
