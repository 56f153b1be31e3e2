//! Definitions, uses, phis and terminators.

use super::{Checked, Subject, breach, operands::explicit};
use crate::dominators::{Dominators, Predecessors, Subtree};
use crate::{Block, Function, Inst, Ir, Opcode, Operand, Properties, Reg, RegFlags, SubReg};
use alloc::{format, string::String, vec, vec::Vec};

/// Checks the instructions of each block in order.
pub(super) struct Flow<'a> {
    function: &'a Subject<'a>,
    predecessors: Predecessors,
    dominators: Dominators,
    /// By register: whether its definition has been checked.
    defined: Vec<bool>,
    /// By register: where it may be read, once that definition is known to be good.
    scopes: Vec<Subtree>,
    /// By block: the last block that had it as a successor and as a predecessor, and the last phi
    /// that named it.
    marks: Vec<(Option<Block>, Option<Block>, Option<Inst>)>,
    block: Block,
    subtree: Subtree,
    past_phis: bool,
    terminator: Option<Opcode>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(function: &'a Subject<'a>) -> Flow<'a> {
        let predecessors = Predecessors::of(function.function);
        Flow {
            function,
            dominators: Dominators::of(function.function, &predecessors),
            predecessors,
            defined: vec![false; function.num_regs()],
            scopes: vec![Subtree::default(); function.num_regs()],
            marks: vec![(None, None, None); function.num_blocks()],
            block: Block(0),
            subtree: Subtree::default(),
            past_phis: false,
            terminator: None,
        }
    }

    pub(super) fn enter(&mut self, block: Block) {
        (self.block, self.past_phis, self.terminator) = (block, false, None);
        self.subtree = self.dominators.subtree(block);
        for successor in self.function.successors(block) {
            self.marks[successor.index()].0 = Some(block);
        }
        for predecessor in self.predecessors.get(block) {
            self.marks[predecessor.index()].1 = Some(block);
        }
    }

    /// `function` is that of `self`. As a parameter, it need not be loaded again for each instruction.
    #[inline(always)]
    pub(super) fn check(
        &mut self,
        function: &Function,
        inst: Inst,
        opcode: Opcode,
        operands: &[Operand],
    ) -> Checked {
        if opcode.is_debug() {
            return Ok(());
        }
        if opcode.is_phi() {
            self.phi(inst)?;
            return self.definitions(inst, operands);
        }
        self.past_phis = true;
        if self.terminator.is_some()
            || function.target().properties(opcode).contains(Properties::TERMINATOR)
        {
            self.order(opcode)?;
        }
        let is_plain = match operands {
            [Operand::Reg(reg, mode), inputs @ ..] if mode.is_def() => {
                self.are_good_inputs(inputs)
                    && mode.sub == SubReg::NONE
                    && self.define_plainly(function, inst, *reg)
            }
            _ => self.are_good_inputs(operands),
        };
        if is_plain {
            return Ok(());
        }
        self.inputs(operands)?;
        self.definitions(inst, operands)
    }

    /// Notes the definition of `reg`, if it has a type or a class, and no other definition.
    #[inline(always)]
    fn define_plainly(&mut self, function: &Function, inst: Inst, reg: Reg) -> bool {
        let data = &function.registers()[reg.index()];
        let is_plain = (!data.ty.is_none() || data.class().is_some())
            && data.def() == Some(inst)
            && !core::mem::replace(&mut self.defined[reg.index()], true);
        if is_plain {
            self.scopes[reg.index()] = self.subtree;
        }
        is_plain
    }

    /// A quick answer. With `false`, the other checks decide and say why.
    #[inline(always)]
    fn are_good_inputs(&self, operands: &[Operand]) -> bool {
        for operand in operands {
            let is_good = match *operand {
                Operand::Reg(reg, mode) => {
                    !mode.is_def() && self.scopes[reg.index()].contains(self.subtree)
                }
                Operand::Block(target) => self.is_successor(target),
                _ => true,
            };
            if !is_good {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn inputs(&self, operands: &[Operand]) -> Checked {
        operands.iter().enumerate().try_for_each(|(at, &operand)| match operand {
            Operand::Reg(reg, mode) if !mode.flags.intersects(RegFlags::DEF | RegFlags::UNDEF) => {
                self.read(at, reg, None)
            }
            Operand::Block(target) if self.terminator.is_some() => self.branch(at, target),
            _ => Ok(()),
        })
    }

    #[inline(never)]
    fn order(&mut self, opcode: Opcode) -> Checked {
        let (target, naming) = (self.function.target(), self.function.naming);
        let properties = target.properties(opcode);
        let ends = properties.contains(Properties::TERMINATOR);
        // An opcode that the target lacks may be a terminator.
        let is_exempt =
            || target.opcode_name(opcode).is_none() || opcode == Opcode::G_INVOKE_REGION_START;
        if !ends && self.terminator.is_none() || is_exempt() {
            return Ok(());
        }
        // What any other generic branch becomes may start with a comparison or a load.
        let may_follow =
            || ends && (opcode == Opcode::G_BR || !properties.contains(Properties::GENERIC));
        if let Some(terminator) = self.terminator.filter(|_| !may_follow()) {
            let (this, terminator) = (naming.name_opcode(opcode), naming.name_opcode(terminator));
            return breach(None, format!("{this} comes after {terminator}, which ends its block"));
        }
        if ends {
            self.terminator = Some(opcode);
        }
        Ok(())
    }

    #[inline]
    fn is_successor(&self, target: Block) -> bool {
        self.marks.get(target.index()).is_some_and(|marks| marks.0 == Some(self.block))
    }

    fn branch(&self, at: usize, target: Block) -> Checked {
        if self.is_successor(target) {
            return Ok(());
        }
        breach(at, format!("bb.{} is not among the successors of bb.{}", target.0, self.block.0))
    }

    #[inline(never)]
    fn definitions(&mut self, inst: Inst, operands: &[Operand]) -> Checked {
        let function = self.function;
        for (at, &operand) in operands.iter().enumerate() {
            let Operand::Reg(reg, mode) = operand else { continue };
            let data = &function.registers()[reg.index()];
            if data.ty.is_none() && data.class().is_none() {
                let lacks = if data.bank().is_some() { "type" } else { "type or class" };
                return breach(at, format!("{} has no {lacks}", self.name(reg)));
            }
            if !mode.is_def() {
                continue;
            }
            if core::mem::replace(&mut self.defined[reg.index()], true) {
                let first = function.naming.name_place(function.def(reg).unwrap_or(inst));
                return breach(at, format!("{} is already defined at {first}", self.name(reg)));
            }
            if mode.sub != SubReg::NONE && !mode.flags.contains(RegFlags::UNDEF) {
                return breach(
                    at,
                    format!("SSA form needs {} to be defined whole", self.name(reg)),
                );
            }
            if data.def() == Some(inst) {
                self.scopes[reg.index()] = self.subtree;
            }
        }
        Ok(())
    }

    fn name(&self, reg: Reg) -> String {
        self.function.naming.name_operand(reg.into())
    }

    /// A use here, or at the end of the block that a phi takes it from.
    #[inline]
    fn read(&self, at: usize, reg: Reg, from: Option<Block>) -> Checked {
        let function = self.function;
        let Some(def) = function.def(reg).filter(|&def| function.is_placed(def)) else {
            return breach(at, format!("{} is never defined", self.name(reg)));
        };
        let (defining, user) = (function.block_of(def), from.unwrap_or(self.block));
        if defining == user && from.is_none() && !self.defined[reg.index()] {
            let (reg, place) = (self.name(reg), function.naming.name_place(def));
            return breach(at, format!("{reg} is used before its definition at {place}"));
        }
        if defining != user && !self.dominators.dominates(defining, user) {
            let (reg, place) = (self.name(reg), function.naming.name_place(def));
            let message = format!(
                "bb.{} can be reached without passing the definition of {reg} at {place}",
                user.0
            );
            return breach(at, message);
        }
        Ok(())
    }

    #[inline(never)]
    fn phi(&mut self, inst: Inst) -> Checked {
        let (function, block) = (self.function, self.block);
        if self.past_phis {
            return breach(
                None,
                "a phi must come before the other instructions of its block".into(),
            );
        }
        let operands = explicit(function, inst);
        for (at, pair) in (1..).step_by(2).zip(operands[1..].chunks(2)) {
            let &[Operand::Reg(reg, mode), Operand::Block(from)] = pair else { continue };
            if self.marks.get(from.index()).is_none_or(|marks| marks.1 != Some(block)) {
                return breach(
                    at + 1,
                    format!("bb.{} is not a predecessor of bb.{}", from.0, block.0),
                );
            }
            self.marks[from.index()].2 = Some(inst);
            if !mode.flags.contains(RegFlags::UNDEF) {
                self.read(at, reg, Some(from))?;
            }
        }
        let unnamed = |from: &&Block| {
            self.marks[from.index()].2 != Some(inst) && self.dominators.is_reachable(**from)
        };
        match self.predecessors.get(block).iter().find(unnamed) {
            Some(from) => {
                breach(None, format!("this phi has no value for its predecessor bb.{}", from.0))
            }
            None => Ok(()),
        }
    }
}
