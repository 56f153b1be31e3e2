//! Decides whether a plan may be committed.

use crate::graph::{NONE, read, written};
use crate::rewrite::Change;
use crate::{Rejection, Rewrite, Stage};
use alloc::vec::Vec;
use gisel_vm::ir::{Standard, is_removable};
use gisel_vm::{Inst, Ir, Opcode, Operand, Properties, Reg, RegMode, Type};

use Rejection::Malformed;

/// The first register that an instruction has for each type index, and its type.
struct Indexed {
    regs: [Option<Reg>; 3],
    types: [Type; 3],
    mixes_banks: bool,
}

impl Indexed {
    fn types(&self) -> &[Type] {
        &self.types[..self.regs.iter().flatten().count()]
    }
}

impl Rewrite<'_> {
    /// Checks the plan, and completes it with banks and the removal of a root that it leaves idle.
    #[inline(always)]
    pub(super) fn review(&mut self) -> Result<(), Rejection> {
        if let Some(fault) = self.plan.broken {
            return Err(Malformed(fault));
        }
        if self.graph.has_strayed.get() {
            return Err(Malformed("a helper has asked about what does not exist"));
        }
        let plan = &*self.plan;
        let alters = |&(inst, change): &(Inst, Change)| match change {
            Change::Operand(index, new) => self.operand(inst, index) != Some(new),
            _ => true,
        };
        // A root with effects stays, so replacing a result that nothing reads achieves nothing.
        let redirects = |&(old, _): &(Reg, Reg)| self.use_count(old) > 0;
        if plan.erased.is_empty()
            && !plan.replaced.iter().any(redirects)
            && !plan.changed.iter().rev().any(alters)
        {
            return Err(Rejection::NoChange);
        }
        if !plan.replaced.is_empty() && self.leaves_root_idle() {
            // Erasing it now lets a new instruction take over its result, and no use need change.
            self.erase(self.root());
        }
        if self.graph.has_banks {
            self.choose_banks();
        }
        self.review_references()?;
        for inst in self.plan.new_insts() {
            if !self.is_plain_constant(inst) {
                self.review_inst(inst, self.operand_slice(inst))?;
            }
        }
        for &(inst, change) in &self.plan.changed {
            let Change::Operand(index, new) = change else { continue };
            let kind = |reg| (self.ty(reg), self.bank(reg));
            let is_another_form = match new {
                Operand::Reg(new, _) => {
                    let old = self.operand(inst, index).and_then(Operand::reg);
                    old.is_none_or(|old| kind(old) != kind(new))
                }
                Operand::Predicate(_) => self.stage() != Stage::PreLegalize,
                _ => false,
            };
            if is_another_form {
                let operands = (0..self.num_operands(inst)).filter_map(|at| self.planned(inst, at));
                self.review_inst(inst, &operands.collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    /// Whether `inst` is a well-typed `G_CONSTANT` that need not be legal, as half of all new ones are.
    #[inline]
    fn is_plain_constant(&self, inst: Inst) -> bool {
        let &[Operand::Reg(result, RegMode::DEF), Operand::Int { bits, .. }] =
            self.operand_slice(inst)
        else {
            return false;
        };
        let (ty, free) = (self.ty(result), self.stage() == Stage::PreLegalize);
        free && self.opcode(inst) == Opcode::G_CONSTANT
            && !ty.is_vector()
            && ty.element_bits() == bits
    }

    /// The operands of all the planned instructions.
    #[inline]
    fn new_operands(&self) -> &[Operand] {
        &self.graph.operands[self.plan.marks.operands..self.graph.operand_count]
    }

    /// An operand as the plan leaves it.
    fn planned(&self, inst: Inst, index: usize) -> Option<Operand> {
        let set = self.plan.changed.iter().rev().find_map(|&(changed, change)| match change {
            Change::Operand(at, new) if (changed, at) == (inst, index) => Some(new),
            _ => None,
        });
        set.or(self.operand(inst, index))
    }

    /// Whether the plan replaces a result of the root, and leaves no need for the root.
    #[inline]
    fn leaves_root_idle(&self) -> bool {
        let (root, graph) = (self.root(), &*self.graph);
        let node = graph.node(root);
        if node.erased || !is_removable(graph, root, node.properties) {
            return false;
        }
        let mut any_replaced = false;
        for &operand in graph.operands_of(root) {
            let Some(value) = written(operand).map(|result| graph.value(result)) else { continue };
            if value.replacement != NONE {
                any_replaced = true;
            } else if value.uses != 0 {
                return false;
            }
        }
        let of_root = |reg: Reg| graph.value(reg).def == root.0;
        any_replaced
            && !self.new_operands().iter().any(|&operand| read(operand).is_some_and(of_root))
            && !self.plan.replaced.iter().any(|&(_, new)| of_root(new))
    }

    /// A new register joins the bank of an input of its type, or else of the root's operands.
    #[inline(never)]
    fn choose_banks(&mut self) {
        for inst in self.plan.new_insts() {
            for slot in self.graph.node(inst).slots() {
                let Some(result) = written(self.graph.operands[slot]) else { break };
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
    #[inline]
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
        if plan.erased.is_empty() {
            return Ok(());
        }
        let reads_lost = |operand: &Operand| read(*operand).is_some_and(lost);
        let mut needed = self.new_operands().iter().any(reads_lost);
        for (_, change) in &plan.changed {
            needed |= matches!(change, Change::Operand(_, new) if reads_lost(new));
        }
        for &inst in &plan.erased {
            for &operand in graph.operands_of(inst) {
                let result = written(operand).filter(|&it| graph.value(it).replacement == NONE);
                needed |= result.is_some_and(|result| self.is_still_read(result));
            }
        }
        if needed {
            return Err(Malformed("the result of an erased instruction is still needed"));
        }
        Ok(())
    }

    /// Whether the plan leaves one of the present uses of `reg`.
    fn is_still_read(&self, reg: Reg) -> bool {
        self.graph.uses(reg).any(|(slot, user)| {
            let node = self.graph.node(user);
            let index = slot - node.slots().start;
            !node.erased
                && !node.is_debug()
                && self.planned(user, index) == Some(self.graph.operands[slot])
        })
    }

    /// Checks the operands of a new or changed instruction against its opcode, and its legality.
    #[inline(never)]
    fn review_inst(&self, inst: Inst, operands: &[Operand]) -> Result<(), Rejection> {
        let opcode = self.opcode(inst);
        let Some(Standard { properties, .. }) = Standard::of(opcode) else { return Ok(()) };
        let indexed = self.index(inst, operands).ok_or(Rejection::IllTyped(opcode))?;
        if indexed.mixes_banks {
            return Err(Rejection::Banks(opcode));
        }
        let machine = &self.combiner.machine;
        if self.stage() == Stage::PreLegalize {
            let is_unusual = |ty: &Type| ty.is_vector() || ty.element_bits() > 64;
            if indexed.types.iter().any(is_unusual) && self.is_setback(opcode, indexed.types()) {
                return Err(Rejection::Unlegalizable(opcode));
            }
        } else if properties.contains(Properties::GENERIC) && !properties.contains(Properties::HINT)
        {
            let memory_bits = self.memory(inst, 0).map(|access| access.ty.bits());
            let predicate = operands.get(1).and_then(|second| second.predicate());
            if !machine.supports(opcode, indexed.types(), memory_bits)
                || predicate.is_some_and(|it| !machine.lowering.has_predicate(it, indexed.types[1]))
            {
                return Err(Rejection::Illegal(opcode));
            }
        }
        Ok(())
    }

    /// Whether the legalizer cannot take this form, though it can take the root. Where it can take
    /// neither, nothing is lost, and the next rewrite may be rid of both.
    fn is_setback(&self, opcode: Opcode, types: &[Type]) -> bool {
        let (root, lowering) = (self.root(), self.lowering());
        !lowering.can_legalize(opcode, types)
            && self
                .index(root, self.operand_slice(root))
                .is_none_or(|old| lowering.can_legalize(self.opcode(root), old.types()))
    }

    /// The types of an instruction with these operands, if it is generic and they suit it.
    #[inline(always)]
    fn index(&self, inst: Inst, operands: &[Operand]) -> Option<Indexed> {
        let shape = &Standard::of(self.opcode(inst))?.shape;
        let (results, inputs) =
            operands.split_at(operands.iter().take_while(|it| it.is_def()).count());
        let mut indexed = Indexed { regs: [None; 3], types: [Type::NONE; 3], mixes_banks: false };
        (self.fit(shape.defs, results, &mut indexed)
            && self.fit(shape.uses, inputs, &mut indexed)
            && self.sizes_fit(inst, indexed.types, results.len() as u64, inputs.len() as u64))
        .then_some(indexed)
    }

    /// Whether results or inputs are of the `kinds` that the opcode lists. After a `*` the last kind
    /// repeats, and a `.` stands for any number of any kind.
    #[inline(always)]
    fn fit(&self, kinds: &[u8], operands: &[Operand], indexed: &mut Indexed) -> bool {
        let (listed, rest) = match *kinds {
            [ref listed @ .., b'*'] => (listed, listed.last().copied()),
            [ref listed @ .., b'.'] => (listed, Some(b'.')),
            _ => (kinds, None),
        };
        for (at, operand) in operands.iter().enumerate() {
            match listed.get(at).copied().or(rest) {
                Some(kind) if self.is_of_kind(operand, kind, indexed) => {}
                _ => return false,
            }
        }
        operands.len() >= listed.len()
    }

    #[inline(always)]
    fn is_of_kind(&self, operand: &Operand, kind: u8, indexed: &mut Indexed) -> bool {
        let index = usize::from(kind.wrapping_sub(if kind >= b'P' { b'P' } else { b'0' }));
        if let (&Operand::Reg(reg, _), Some(first)) = (operand, indexed.regs.get_mut(index)) {
            let value = self.graph.value(reg);
            let first = self.graph.value(*first.get_or_insert(reg));
            indexed.types[index] = first.ty;
            indexed.mixes_banks |=
                self.graph.has_banks && value.bank.zip(first.bank).is_some_and(|(a, b)| a != b);
            return first.ty == value.ty && (kind < b'P' || value.ty.address_space().is_some());
        }
        if let (b'k', Operand::Int { bits, .. } | Operand::WideInt { bits, .. }) = (kind, *operand)
        {
            return bits == indexed.types[0].element_bits();
        }
        match (kind, *operand) {
            (b'f', Operand::Float { format, .. } | Operand::WideFloat { format, .. }) => {
                u64::from(format.bits()) == indexed.types[0].bits()
            }
            (b'r', Operand::Reg(..) | Operand::PhysReg(..))
            | (b'i', Operand::Imm(_))
            | (b'c', Operand::Predicate(_))
            | (b'b', Operand::Block(_))
            | (b'm', Operand::ShuffleMask(_))
            | (b'n', Operand::Intrinsic(_))
            | (b's' | b'x' | b'.', _) => true,
            _ => false,
        }
    }

    /// What an opcode asks of its types, beyond which of them are equal.
    #[inline(always)]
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
