//! Checks of how control and values pass between instructions.

use crate::contract::{Checked, ask, ensure};
use crate::snapshot::{InstFacts, Snapshot};
use gisel_vm::{Block, Inst, Ir, Operand, Properties, Reg, RegFlags, Target};
use std::collections::{BTreeMap, BTreeSet};

type Predecessors = BTreeMap<Block, BTreeSet<Block>>;

pub(crate) fn check(function: &Snapshot, target: &Target) -> Checked {
    let mut predecessors: Predecessors =
        function.layout.iter().map(|&block| (block, BTreeSet::new())).collect();
    for (&block, facts) in &function.blocks {
        for &next in &facts.successors {
            predecessors.entry(next).or_default().insert(block);
        }
    }
    for (inst, facts) in function.in_order() {
        if target.properties(facts.opcode).contains(Properties::BRANCH) {
            branch(function, inst, facts)?;
        }
    }
    for (inst, facts) in function.in_order().filter(|(_, facts)| facts.opcode.is_phi()) {
        phi(&predecessors[&facts.block], inst, facts)?;
    }
    definitions(function)?;
    dominance(function, target, &predecessors)
}

pub(crate) fn uses(function: &Snapshot, ir: &impl Ir, target: &Target) -> Checked {
    let is_real = |it: &&InstFacts| !target.properties(it.opcode).contains(Properties::DEBUG);
    let operands = function.insts.values().filter(is_real).flat_map(|facts| &facts.operands);
    let mut counts = BTreeMap::new();
    for reg in operands.filter(|it| !it.is_def()).filter_map(|it| it.reg()) {
        *counts.entry(reg).or_insert(0) += 1;
    }
    for (reg, count) in counts {
        let known = ask!(Uses, ir.known_uses(reg), reg).unwrap_or(count);
        ensure!(known >= count, Uses, "it gives {known} for {reg:?}, which {count} operands read");
    }
    Ok(())
}

fn branch(function: &Snapshot, inst: Inst, facts: &InstFacts) -> Checked {
    let (from, successors) = (facts.block, &function.blocks[&facts.block].successors);
    for operand in &facts.operands {
        if let Operand::Block(to) = operand {
            ensure!(
                successors.contains(to),
                Successors,
                "{from:?} lacks {to:?}, where {inst:?} goes"
            );
        }
    }
    Ok(())
}

fn phi(predecessors: &BTreeSet<Block>, inst: Inst, facts: &InstFacts) -> Checked {
    let mut named = BTreeSet::new();
    for pair in facts.operands.get(1..).unwrap_or_default().chunks(2) {
        let from =
            if let [Operand::Reg(..), Operand::Block(from)] = *pair { Some(from) } else { None };
        ensure!(from.is_some(), Phis, "{inst:?} has {pair:?}");
        named.extend(from);
    }
    ensure!(named == *predecessors, Phis, "{inst:?} names {named:?}, not {predecessors:?}");
    Ok(())
}

fn definitions(function: &Snapshot) -> Checked {
    let mut defs = BTreeMap::new();
    for (inst, facts) in function.in_order() {
        for reg in facts.results() {
            let first = *defs.entry(reg).or_insert(inst);
            ensure!(first == inst, Ssa, "both {first:?} and {inst:?} define {reg:?}");
        }
    }
    for (reg, facts) in &function.regs {
        let (shown, real) = (facts.def, defs.get(reg).copied());
        ensure!(shown == real, Def, "for {reg:?} it gives {shown:?}, not {real:?}");
    }
    Ok(())
}

/// Walks back from each use, and must meet the definition before the start of the function.
///
/// This reads the snapshot and builds no dominator tree, so that a host's fault cannot be hidden by
/// the same analysis that the passes run on that host.
fn dominance(function: &Snapshot, target: &Target, predecessors: &Predecessors) -> Checked {
    let places: BTreeMap<Inst, usize> = function.in_order().map(|it| it.0).zip(0..).collect();
    let mut live_in = BTreeSet::<(Reg, Block)>::new();
    for (inst, facts) in function.in_order() {
        if target.properties(facts.opcode).contains(Properties::DEBUG) {
            continue;
        }
        for (at, operand) in facts.operands.iter().enumerate() {
            let Operand::Reg(reg, mode) = *operand else { continue };
            let reads = !mode.flags.intersects(RegFlags::DEF | RegFlags::UNDEF);
            let Some(def) = function.regs[&reg].def.filter(|_| reads) else { continue };
            let def_block = function.insts[&def].block;
            let mut pending = match facts.operands.get(at + 1) {
                Some(&Operand::Block(from)) if facts.opcode.is_phi() => {
                    Vec::from_iter((from != def_block).then_some(from))
                }
                _ if def_block == facts.block && places[&def] < places[&inst] => continue,
                _ => vec![facts.block],
            };
            while let Some(block) = pending.pop() {
                ensure!(
                    block != function.layout[0],
                    Ssa,
                    "from {block:?}, the first block, {inst:?} can read {reg:?} before {def:?} defines it"
                );
                if live_in.insert((reg, block)) {
                    pending.extend(predecessors[&block].iter().filter(|&&from| from != def_block));
                }
            }
        }
    }
    Ok(())
}
