//! Decides whether a plan may be committed.

use crate::graph::{NONE, read};
use crate::rewrite::Change;
use crate::{Rejection, Rewrite, Stage};
use gisel_vm::internal::bytecode::Standard;
use gisel_vm::internal::is_removable;
use gisel_vm::{Bank, Inst, Ir, Opcode, Operand, Properties, Reg, Type};

use Rejection::Malformed;

impl Rewrite<'_> {
    /// Checks the plan, and completes it with banks and the removal of a root that it leaves idle.
    #[inline(never)]
    pub(super) fn review(&mut self) -> Result<(), Rejection> {
        if let Some(fault) = self.plan.broken {
            return Err(Malformed(fault));
        }
        let plan = &*self.plan;
        let alters = |&(inst, change): &(Inst, Change)| match change {
            Change::Operand(index, new) => self.operand(inst, index) != Some(new),
            Change::Flags(_) => true,
        };
        // A root with effects stays, so replacing a result that nothing reads achieves nothing.
        let redirects = |&(old, _): &(Reg, Reg)| self.use_count(old) > 0;
        if plan.erased.is_empty()
            && !plan.replaced.iter().any(redirects)
            && !plan.changed.iter().any(alters)
        {
            return Err(Rejection::NoChange);
        }
        self.erase_idle_root();
        if self.graph.has_banks {
            self.choose_banks();
        }
        self.review_references()?;
        for inst in self.plan.new_insts() {
            self.review_inst(inst, self.operand_slice(inst).iter().copied())?;
        }
        for &(inst, change) in &self.plan.changed {
            let Change::Operand(index, Operand::Reg(new, _)) = change else { continue };
            let old = self.operand(inst, index).and_then(Operand::reg);
            if old
                .is_none_or(|old| (self.ty(old), self.bank(old)) != (self.ty(new), self.bank(new)))
            {
                self.review_inst(
                    inst,
                    (0..self.num_operands(inst)).filter_map(|at| self.planned(inst, at)),
                )?;
            }
        }
        Ok(())
    }

    /// An operand as the plan leaves it.
    fn planned(&self, inst: Inst, index: usize) -> Option<Operand> {
        let set = self.plan.changed.iter().rev().find_map(|&(changed, change)| match change {
            Change::Operand(at, new) if (changed, at) == (inst, index) => Some(new),
            _ => None,
        });
        set.or(self.operand(inst, index))
    }

    /// Erasing it now lets a new instruction take over its result, and no use need change.
    fn erase_idle_root(&mut self) {
        let (root, graph) = (self.root(), &*self.graph);
        let replaced = |reg: Reg| graph.value(reg).replacement != NONE;
        let reads_root =
            |operand: &Operand| read(*operand).is_some_and(|reg| graph.def(reg) == Some(root));
        if graph.results(root).any(replaced)
            && graph.results(root).all(|reg| replaced(reg) || graph.value(reg).uses == 0)
            && is_removable(graph, root, graph.node(root).properties)
            && !self.plan.new_insts().any(|inst| graph.operands_of(inst).iter().any(reads_root))
            && !self.plan.replaced.iter().any(|&(_, new)| graph.def(new) == Some(root))
        {
            self.erase(root);
        }
    }

    /// A new register joins the bank of an input of its type, or else of the root's operands.
    fn choose_banks(&mut self) {
        for inst in self.plan.new_insts() {
            for slot in self.graph.node(inst).slots() {
                let Some(result) = crate::graph::written(self.graph.operands[slot]) else { break };
                let regs = |inst| self.operands(inst).filter_map(Operand::reg);
                let replaced =
                    self.plan.replaced.iter().filter(|pair| pair.1 == result).map(|pair| pair.0);
                let like = |reg: &Reg| self.ty(*reg) == self.ty(result);
                let peers = regs(inst).chain(replaced).chain(regs(self.root())).filter(like);
                let bank =
                    peers.chain(regs(inst)).chain(regs(self.root())).find_map(|reg| self.bank(reg));
                self.graph.values[result.index()].bank = bank;
            }
        }
    }

    /// Nothing may be left reading a register without a definition.
    fn review_references(&self) -> Result<(), Rejection> {
        let (graph, plan) = (&*self.graph, &*self.plan);
        let erased = |reg: Reg| graph.def(reg).is_some_and(|def| graph.node(def).erased);
        let lost = |reg: Reg| erased(reg) && graph.value(reg).replacement == NONE;
        if graph.values[plan.marks.values..].iter().any(|value| value.def == NONE) {
            return Err(Malformed("a new register has no definition"));
        }
        for &(old, new) in &plan.replaced {
            if graph.ty(old) != graph.ty(new) {
                return Err(Malformed("a register is replaced by one of another type"));
            }
            if erased(new) {
                return Err(Malformed("a register is replaced by one that is erased"));
            }
        }
        let of_new = plan.new_insts().flat_map(|inst| graph.operands(inst));
        let of_changes = plan.changed.iter().filter_map(|(_, change)| match *change {
            Change::Operand(_, new) => Some(new),
            Change::Flags(_) => None,
        });
        let still_reads = |slot: usize| {
            let user = graph.links[slot].inst;
            let node = graph.node(user);
            let kept =
                || self.planned(user, slot - node.slots().start) == Some(graph.operands[slot]);
            !node.erased && !node.is_debug() && kept()
        };
        let mut results = plan.erased.iter().flat_map(|&inst| graph.results(inst));
        if of_new.chain(of_changes).filter_map(read).any(lost)
            || results.any(|reg| lost(reg) && graph.use_slots(reg).any(still_reads))
        {
            return Err(Malformed("the result of an erased instruction is still needed"));
        }
        Ok(())
    }

    /// Checks the operands of a new or changed instruction against its opcode, and its legality.
    fn review_inst(
        &self,
        inst: Inst,
        operands: impl Iterator<Item = Operand>,
    ) -> Result<(), Rejection> {
        let opcode = self.opcode(inst);
        let Some(Standard { shape, properties, .. }) = Standard::of(opcode) else { return Ok(()) };
        let mut indexed: [Option<(Type, Option<Bank>)>; 3] = [None; 3];
        let (mut results, mut inputs) = (0_usize, 0_usize);
        for operand in operands {
            let (part, count) = if operand.is_def() {
                (shape.defs, &mut results)
            } else {
                (shape.uses, &mut inputs)
            };
            let listed = part.strip_suffix(b"*").unwrap_or(part);
            let repeats = matches!(part.last(), Some(b'*' | b'.'));
            let kind = *listed.get(*count).or(listed.last().filter(|_| repeats)).unwrap_or(&0);
            *count += 1;
            let first = indexed[0].map_or(Type::NONE, |(ty, _)| ty);
            let fits = match (kind, operand) {
                (b'0'..=b'2' | b'P' | b'Q', Operand::Reg(reg, _)) => {
                    let (ty, bank) = (self.ty(reg), self.bank(reg));
                    let index = usize::from(if kind >= b'P' { kind - b'P' } else { kind - b'0' });
                    let (known, known_bank) = *indexed[index].get_or_insert((ty, bank));
                    if self.graph.has_banks && bank.zip(known_bank).is_some_and(|(a, b)| a != b) {
                        return Err(Rejection::Banks(opcode));
                    }
                    known == ty && (kind < b'P' || ty.address_space().is_some())
                }
                (b'k', Operand::Int { bits, .. } | Operand::WideInt { bits, .. }) => {
                    bits == first.element_bits()
                }
                (b'f', Operand::Float { format, .. } | Operand::WideFloat { format, .. }) => {
                    u64::from(format.bits()) == first.bits()
                }
                (b'r', Operand::Reg(..) | Operand::PhysReg(..))
                | (b'i', Operand::Imm(_))
                | (b'c', Operand::Predicate(_))
                | (b'b', Operand::Block(_))
                | (b'm', Operand::ShuffleMask(_))
                | (b'n', Operand::Intrinsic(_))
                | (b's' | b'x' | b'.', _) => true,
                _ => false,
            };
            if !fits {
                return Err(Rejection::IllTyped(opcode));
            }
        }
        let least = |part: &[u8]| part.iter().filter(|kind| !matches!(kind, b'*' | b'.')).count();
        let types = indexed.map(|entry| entry.map_or(Type::NONE, |(ty, _)| ty));
        if results < least(shape.defs)
            || inputs < least(shape.uses)
            || !self.sizes_fit(inst, types, results as u64, inputs as u64)
        {
            return Err(Rejection::IllTyped(opcode));
        }
        let checked =
            self.stage() != Stage::PreLegalize && properties.contains(Properties::GENERIC);
        if checked && !properties.contains(Properties::HINT) {
            let count = indexed.iter().flatten().count();
            let memory_bits = self.memory(inst, 0).map(|access| access.ty.bits());
            if !self.machine.supports(opcode, &types[..count], memory_bits) {
                return Err(Rejection::Illegal(opcode));
            }
        }
        Ok(())
    }

    /// What an opcode asks of its types, beyond which of them are equal.
    fn sizes_fit(&self, inst: Inst, [to, from, _]: [Type; 3], results: u64, inputs: u64) -> bool {
        let same_lanes = to.with_element(from) == from;
        let integers = to.address_space().is_none() && from.address_space().is_none();
        let access = || self.memory(inst, 0).map(|access| access.ty.bits());
        match self.opcode(inst) {
            Opcode::G_ANYEXT | Opcode::G_SEXT | Opcode::G_ZEXT | Opcode::G_FPEXT => {
                same_lanes && integers && to.element_bits() > from.element_bits()
            }
            Opcode::G_TRUNC | Opcode::G_FPTRUNC => {
                same_lanes && integers && to.element_bits() < from.element_bits()
            }
            Opcode::G_ICMP | Opcode::G_FCMP | Opcode::G_PTRTOINT | Opcode::G_INTTOPTR => same_lanes,
            Opcode::G_SHL | Opcode::G_LSHR | Opcode::G_ASHR | Opcode::G_ROTL | Opcode::G_ROTR => {
                same_lanes && integers
            }
            Opcode::G_ADD
            | Opcode::G_SUB
            | Opcode::G_MUL
            | Opcode::G_AND
            | Opcode::G_OR
            | Opcode::G_XOR => integers,
            Opcode::G_PTR_ADD => same_lanes && from.address_space().is_none(),
            Opcode::G_SELECT => same_lanes || !from.is_vector(),
            Opcode::G_BITCAST => to.bits() == from.bits() && to != from,
            Opcode::G_CONSTANT | Opcode::G_FCONSTANT => !to.is_vector(),
            Opcode::G_SEXT_INREG => {
                let bits = self.operand(inst, 2).and_then(Operand::imm);
                bits.is_some_and(|bits| (1..to.element_bits().into()).contains(&bits))
            }
            Opcode::G_BUILD_VECTOR => {
                to.element() == from && u64::from(to.lanes()) == inputs && inputs > 1
            }
            Opcode::G_MERGE_VALUES | Opcode::G_CONCAT_VECTORS => {
                to.bits() == from.bits() * inputs && inputs > 1
            }
            Opcode::G_UNMERGE_VALUES => to.bits() * results == from.bits() && results > 1,
            Opcode::G_LOAD | Opcode::G_STORE => access().is_some_and(|bits| bits <= to.bits()),
            Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD => {
                access().is_some_and(|bits| bits < to.bits())
            }
            _ => true,
        }
    }
}
