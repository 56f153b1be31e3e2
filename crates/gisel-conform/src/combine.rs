//! Checks of `CombineHost`. Each edit is made in the host and in a snapshot, and they must agree.

use crate::checked_snapshot;
use crate::contract::{Breach, Checked, Contract, ask, ensure};
use crate::snapshot::{InstFacts, RegFacts, Snapshot};
use gisel_combine::{CombineHost, Position};
use gisel_vm::{Flags, Inst, Memory, NewInst, Operand, Properties, Reg, Target};
use std::collections::BTreeSet;

/// The whole function is read again after each edit.
const MAX_SAMPLES: usize = 32;

/// Checks [`Ir`](gisel_vm::Ir) and [`CombineHost`]. `target` numbers the function's opcodes.
///
/// The host is asked to hold only instructions like those that it has.
pub fn check_combine_host(mut host: impl CombineHost, target: &Target) -> Result<(), Breach> {
    let model = checked_snapshot(&host, target)?;
    let samples = samples(&model, target);
    let mut editor = Editor { host: &mut host, model };
    samples.into_iter().try_for_each(|inst| editor.exercise(inst))?;
    pools(&mut host)
}

/// A generic instruction of each opcode, and one at each end of a block.
fn samples(function: &Snapshot, target: &Target) -> Vec<Inst> {
    let mut seen = BTreeSet::new();
    let is_new = |(inst, facts): &(Inst, &InstFacts)| {
        let (properties, block) = (target.properties(facts.opcode), &function.blocks[&facts.block]);
        let ends = [block.insts.first(), block.insts.last()].map(|end| end == Some(inst));
        properties.contains(Properties::GENERIC)
            && !properties.contains(Properties::TERMINATOR)
            && seen.insert((facts.opcode, ends, facts.flags.is_empty()))
    };
    function.in_order().filter(is_new).map(|(inst, _)| inst).take(MAX_SAMPLES).collect()
}

struct Editor<'a, H> {
    host: &'a mut H,
    model: Snapshot,
}

impl<H: CombineHost> Editor<'_, H> {
    /// Ends with a twin of `inst` in its place.
    fn exercise(&mut self, inst: Inst) -> Checked {
        let facts = self.model.insts[&inst].clone();
        let with_new_results = self.renamed(&facts)?;
        let after = self.insert(Position::After(inst), inst, with_new_results, None)?;
        self.set_operands(after)?;
        self.set_flags(after)?;
        let after = self.replace(after)?;
        self.erase(after)?;

        if let [access] = *facts.memory {
            let with_new_results = self.renamed(&facts)?;
            let moved = Memory::Moved(inst, 1, access.ty);
            let before =
                self.insert(Position::Before(inst), inst, with_new_results, Some(moved))?;
            self.erase(before)?;
        }
        self.insert(Position::Before(inst), inst, facts, None)?;
        self.erase(inst)
    }

    fn new_reg_like(&mut self, old: Reg) -> Checked<Reg> {
        let RegFacts { ty, bank, .. } = self.model.regs[&old];
        let before = self.host.num_regs();
        let reg = ask!(NewTypedReg, self.host.new_typed_reg(ty, bank), (ty, bank));
        let after = self.host.num_regs();
        ensure!(
            reg.index() == before && after == before + 1,
            NewTypedReg,
            "it gives {reg:?}, and `num_regs` goes from {before} to {after}"
        );
        let shown = RegFacts::read(self.host, reg).map_err(|it| it.under(Contract::NewTypedReg))?;
        let wanted = RegFacts { def: None, ty, bank, class: None };
        ensure!(shown == wanted, NewTypedReg, "{reg:?} is {shown:?}, not {wanted:?}");
        self.model.regs.insert(reg, wanted);
        Ok(reg)
    }

    fn renamed(&mut self, facts: &InstFacts) -> Checked<InstFacts> {
        let mut facts = facts.clone();
        for operand in facts.operands.iter_mut().filter(|operand| operand.is_def()) {
            if let Operand::Reg(reg, _) = operand {
                *reg = self.new_reg_like(*reg)?;
            }
        }
        Ok(facts)
    }

    fn insert(
        &mut self,
        at: Position,
        anchor: Inst,
        mut facts: InstFacts,
        moved: Option<Memory>,
    ) -> Checked<Inst> {
        let memory = moved.or((!facts.memory.is_empty()).then_some(Memory::Of(anchor)));
        let new = NewInst::new(facts.opcode, &facts.operands).with_flags(facts.flags);
        let inst = ask!(
            InsertAt,
            self.host.insert_at(at, anchor, &new.with_memory(memory.as_slice())),
            at
        );
        ensure!(
            !self.model.insts.contains_key(&inst),
            InsertAt,
            "it gives {inst:?}, which is in use"
        );
        if moved.is_some() {
            let (old, shown) = (facts.memory[0], ask!(InsertAt, self.host.memory(inst, 0), inst));
            let fits = shown.is_some_and(|it| {
                (it.ty, it.is_simple(), it.align_log2) == (old.ty, old.is_simple(), 0)
            });
            ensure!(fits, InsertAt, "{old:?}, moved by one byte, is {shown:?}");
            facts.memory = Vec::from_iter(shown);
        }

        self.model.blocks.entry(facts.block).and_modify(|block| {
            let before = block.insts.iter().take_while(|&&it| it != anchor).count();
            block.insts.insert(before + usize::from(at == Position::After(anchor)), inst);
        });
        self.record(inst, facts);
        self.model.expect(self.host, Contract::InsertAt, &format!("adding {inst:?} {at:?}"))?;
        Ok(inst)
    }

    /// Puts a twin with other results in the place of `old`, whose results have no use.
    fn replace(&mut self, old: Inst) -> Checked<Inst> {
        let facts = self.renamed(&self.model.insts[&old].clone())?;
        let memory = (!facts.memory.is_empty()).then_some(Memory::Of(old));
        let new = NewInst::new(facts.opcode, &facts.operands).with_flags(facts.flags);
        let inst = ask!(
            ReplaceInst,
            self.host.replace_inst(old, &new.with_memory(memory.as_slice())),
            old
        );
        self.model.insts.remove(&old);
        let places = self.model.blocks.values_mut().flat_map(|block| &mut block.insts);
        places.filter(|place| **place == old).for_each(|place| *place = inst);
        self.record(inst, facts);
        self.model.expect(self.host, Contract::ReplaceInst, &format!("replacing {old:?}"))?;
        Ok(inst)
    }

    fn record(&mut self, inst: Inst, facts: InstFacts) {
        for reg in facts.results() {
            self.model.regs.entry(reg).and_modify(|reg| reg.def = Some(inst));
        }
        self.model.insts.insert(inst, facts);
    }

    /// Gives the first and the last input a register that no other operand has.
    fn set_operands(&mut self, inst: Inst) -> Checked {
        let mut facts = self.model.insts[&inst].clone();
        let is_input =
            |&at: &usize| matches!(facts.operands[at], Operand::Reg(_, mode) if !mode.is_def());
        let mut inputs = (0..facts.operands.len()).filter(is_input);
        for index in [inputs.next(), inputs.next_back()].into_iter().flatten() {
            let Operand::Reg(old, mode) = facts.operands[index] else { continue };
            let operand = Operand::Reg(self.new_reg_like(old)?, mode);
            ask!(SetOperand, self.host.set_operand(inst, index, operand), (inst, index));
            facts.operands[index] = operand;
            self.model.insts.insert(inst, facts.clone());
            let event = format!("setting operand {index} of {inst:?}");
            self.model.expect(self.host, Contract::SetOperand, &event)?;
        }
        Ok(())
    }

    fn set_flags(&mut self, inst: Inst) -> Checked {
        ask!(SetFlags, self.host.set_flags(inst, Flags::NONE), inst);
        self.model.insts.entry(inst).and_modify(|facts| facts.flags = Flags::NONE);
        self.model.expect(self.host, Contract::SetFlags, &format!("clearing those of {inst:?}"))
    }

    fn erase(&mut self, inst: Inst) -> Checked {
        ask!(Erase, self.host.erase(inst), inst);
        self.model.insts.remove(&inst);
        self.model.blocks.values_mut().for_each(|block| block.insts.retain(|&it| it != inst));
        self.model.expect(self.host, Contract::Erase, &format!("erasing {inst:?}"))
    }
}

fn pools(host: &mut impl CombineHost) -> Checked {
    let constants = [[1, 2], [3, 4]];
    let ids = ask!(AddWideConstant, constants.map(|it| host.add_wide_constant(&it)), constants);
    for (id, words) in ids.into_iter().zip(constants).filter_map(|(id, it)| Some((id?, it))) {
        let shown = ask!(AddWideConstant, host.wide_constant(id), id);
        ensure!(shown == words, AddWideConstant, "{words:?} comes back as {shown:?}");
    }
    let masks = [[1, -1], [0, 3]];
    let ids = ask!(AddShuffleMask, masks.map(|it| host.add_shuffle_mask(&it)), masks);
    for (id, lanes) in ids.into_iter().zip(masks).filter_map(|(id, it)| Some((id?, it))) {
        let shown = ask!(AddShuffleMask, host.shuffle_mask(id), id);
        ensure!(shown == lanes, AddShuffleMask, "{lanes:?} comes back as {shown:?}");
    }
    Ok(())
}
