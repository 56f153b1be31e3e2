//! Checks where a plan puts things: each definition dominates its uses, phis open a block,
//! terminators close it, and the flow graph stays as it is.
//!
//! This needs the dominator tree and a walk of the uses that move, so it is left out for
//! [trusted](crate::rewrite::RewriteHooks::is_trusted) hooks.

use crate::rewrite::Rejection::{self, Malformed};
use crate::rewrite::Rewrite;
use crate::rewrite::plan::Change;
use core::{cmp::Ordering, iter::successors};
use gisel_ir::{Block, Inst, Ir, Opcode, Operand, Position, Properties, Reg, Use};

const NOT_DOMINATED: &str = "a definition does not dominate a use";

/// The parts of a block, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Phis,
    Body,
    /// A generic terminator other than `G_BR`. A block has one at most.
    Branch,
    End,
}

fn require(holds: bool, fault: &'static str) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(Malformed(fault)) }
}

impl Rewrite<'_> {
    #[inline(never)]
    pub(super) fn review_placement(&self) -> Result<(), Rejection> {
        let changed = self.plan.changed.iter().filter(|it| matches!(it.1, Change::Operand(..)));
        for inst in self.plan.new_insts().chain(changed.map(|it| it.0)) {
            self.review_blocks(inst)?;
            (0..self.num_operands(inst)).try_for_each(|index| self.review_use(inst, index))?;
        }
        for &(old, new) in &self.plan.replaced {
            // The commit will put a copy between two banks right after the old definition.
            if let Some((from, to)) = self.def(new).zip(self.def(old))
                && !self.can_replace(old, new)
            {
                let are_phis = [from, to].iter().all(|&it| self.opcode(it).is_phi());
                let are_beside = are_phis && self.block_of(from) == self.block_of(to);
                require(are_beside || self.dominates(from, to), NOT_DOMINATED)?;
            }
            let mut uses = self.function().uses(old);
            uses.try_for_each(|Use { inst, index }| self.review_use(inst, index))?;
        }
        let fault = "an instruction is out of place among the phis or terminators of its block";
        require(self.plan.new_insts().all(|inst| self.is_in_order(inst)), fault)
    }

    /// A branch may name only its block's successors, and a phi must name just the predecessors.
    fn review_blocks(&self, inst: Inst) -> Result<(), Rejection> {
        let (function, own) = (self.function(), self.block_of(inst));
        let named = || (0..self.num_operands(inst)).filter_map(|at| self.planned_block(inst, at));
        require(named().all(|block| function.has_block(block)), "a block does not exist")?;
        if self.opcode(inst).is_phi() {
            let (predecessors, tree) = self.tracked.flow();
            let is_covered =
                |&from: &Block| !tree.is_reachable(from) || named().any(|it| it == from);
            let from = predecessors.get(own);
            let is_exact = named().all(|it| from.contains(&it)) && from.iter().all(is_covered);
            return require(is_exact, "a phi does not name the predecessors of its block");
        }
        let is_successor = |block| function.successors(own).any(|it| it == block);
        let is_branch = self.properties(inst).contains(Properties::TERMINATOR);
        require(!is_branch || named().all(is_successor), "a branch leaves the flow graph")
    }

    fn planned_block(&self, inst: Inst, index: usize) -> Option<Block> {
        if let Some(Operand::Block(block)) = self.planned(inst, index) { Some(block) } else { None }
    }

    /// The register that an operand reads after the commit must be defined by then.
    fn review_use(&self, user: Inst, index: usize) -> Result<(), Rejection> {
        let Some(mut reg) = self.planned(user, index).and_then(Operand::read_reg) else {
            return Ok(());
        };
        if self.tracked.is_erased(user) || self.opcode(user).is_debug() {
            return Ok(());
        }
        // The plan's own instructions go on reading a register that keeps its definition.
        let lives = |reg: Reg| self.def(reg).is_none_or(|def| !self.tracked.is_erased(def));
        for &(old, new) in &self.plan.replaced {
            if reg == old && !(self.plan.is_new(user) && lives(old)) {
                reg = new;
            }
        }
        let Some(def) = self.def(reg) else { return Ok(()) };
        let (above, below) = (self.block_of(def), self.block_of(user));
        let dominates = |block| self.tracked.flow().1.dominates(above, block);
        let is_defined = match self.planned_block(user, index + 1) {
            Some(from) if self.opcode(user).is_phi() => dominates(from),
            _ if above == below => self.precedes(def, user),
            _ => dominates(below),
        };
        let is_there = self.plan.is_new(def) || self.function().is_placed(def);
        require(is_there && is_defined, NOT_DOMINATED)
    }

    /// Whether `a` comes strictly before `b` in their block after the commit. Either may be planned.
    fn precedes(&self, a: Inst, b: Inst) -> bool {
        let side = |inst| match self.plan.position_of(inst) {
            Some(Position::Before(_)) => Ordering::Less,
            None => Ordering::Equal,
            Some(Position::After(_)) => Ordering::Greater,
        };
        match [a, b].map(|inst| self.plan.anchor(inst)) {
            [first, second] if first == second => (side(a), a) < (side(b), b),
            [first, second] => self.tracked.dominates(first, second),
        }
    }

    /// `None` if it may stand anywhere, as one whose opcode is unknown may.
    fn part(&self, inst: Inst) -> Option<Part> {
        let (opcode, properties) = (self.opcode(inst), self.properties(inst));
        self.rewriter.machine.target.opcode_name(opcode)?;
        Some(match opcode {
            Opcode::G_INVOKE_REGION_START => return None,
            _ if opcode.is_phi() => Part::Phis,
            _ if !properties.contains(Properties::TERMINATOR) => Part::Body,
            _ if opcode != Opcode::G_BR && properties.contains(Properties::GENERIC) => Part::Branch,
            _ => Part::End,
        })
    }

    /// Whether the planned `inst` suits its neighbours that stay, and the rest of the plan.
    fn is_in_order(&self, inst: Inst) -> bool {
        let may_follow = |first, second| {
            let parts = self.part(first).zip(self.part(second));
            parts.is_none_or(|(a, b)| a < b || (a == b && a != Part::Branch))
        };
        let (before, after) = match self.plan.position_of(inst) {
            Some(Position::Before(anchor)) => (self.prev_inst(anchor), Some(anchor)),
            Some(Position::After(anchor)) => (Some(anchor), self.next_inst(anchor)),
            None => return true,
        };
        let stays = |&it: &Inst| !self.tracked.is_erased(it);
        let before = successors(before, |&it| self.prev_inst(it)).find(stays);
        let after = successors(after, |&it| self.next_inst(it)).find(stays);
        let is_beside = |&it: &Inst| it != inst && self.block_of(it) == self.block_of(inst);
        let suits = |it| match self.precedes(it, inst) {
            true => may_follow(it, inst),
            false => may_follow(inst, it),
        };
        before.is_none_or(|it| may_follow(it, inst))
            && after.is_none_or(|it| may_follow(inst, it))
            && (self.part(inst) == Some(Part::Body)
                || self.plan.new_insts().filter(is_beside).all(suits))
    }
}
