//! Decides whether a plan may be committed.

use crate::rewrite::plan::Change;
use crate::rewrite::{Rejection, Rewrite, Stage};
use alloc::vec::Vec;
use gisel_ir::{
    Family, FormDetail, Inst, InstForm, Ir, Opcode, Operand, Properties, Reg, Standard, Type, Use,
    is_removable,
};

use Rejection::Malformed;

/// The types at the type indices that an opcode has.
fn in_use(types: &[Type; 3]) -> &[Type] {
    &types[..types.iter().take_while(|ty| !ty.is_none()).count()]
}

impl Rewrite<'_> {
    /// Checks the plan, and completes it with kinds, banks and the removal of a root that it leaves idle.
    #[inline(always)]
    pub(super) fn review(&mut self) -> Result<(), Rejection> {
        if let Some(fault) = self.plan.broken {
            return Err(Malformed(fault));
        }
        if self.tracked.has_strayed.get() {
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
            && !plan.changed.iter().any(alters)
        {
            return Err(Rejection::NoChange);
        }
        let is_of_operands = plan.replaced.is_empty()
            && plan.erased.is_empty()
            && self.function().checkpoint() == plan.start;
        if is_of_operands && !self.function().has_kinds() {
            return self.review_changes();
        }
        self.review_rest()
    }

    #[inline(never)]
    fn review_rest(&mut self) -> Result<(), Rejection> {
        if !self.plan.replaced.is_empty() && self.leaves_root_idle() {
            // Erasing it now lets a new instruction take over its result, and no use need change.
            self.erase(self.root());
        }
        if self.function().has_kinds() && self.plan.aim.is_none() {
            self.settle_kinds()?;
        }
        if self.tracked.has_banks {
            self.choose_banks();
        }
        self.review_references()?;
        for inst in self.plan.new_insts() {
            if !self.is_plain_constant(inst) {
                self.review_inst(inst, self.operand_slice(inst))?;
            }
        }
        self.review_changes()
    }

    #[inline(always)]
    fn review_changes(&self) -> Result<(), Rejection> {
        for &(inst, change) in &self.plan.changed {
            let Change::Operand(index, new) = change else { continue };
            let kind = |reg| (self.ty(reg), self.bank(reg));
            // Most changes put like for like, which needs no check.
            let is_another_form = match (self.operand(inst, index), new) {
                (Some(Operand::Reg(old, _)), Operand::Reg(new, _)) if kind(old) == kind(new) => {
                    continue;
                }
                (Some(Operand::Block(_)), Operand::Block(_)) => continue,
                (_, Operand::Reg(..)) => true,
                (_, Operand::Predicate(_)) if self.stage() != Stage::PreLegalize => true,
                (Some(Operand::Predicate(old)), Operand::Predicate(new))
                    if old.is_int() == new.is_int() =>
                {
                    continue;
                }
                _ => false,
            };
            self.review_changed(inst, is_another_form)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn review_changed(&self, inst: Inst, is_another_form: bool) -> Result<(), Rejection> {
        let operands = (0..self.num_operands(inst)).filter_map(|at| self.planned(inst, at));
        let (operands, opcode) = (operands.collect::<Vec<_>>(), self.opcode(inst));
        if is_another_form {
            return self.review_inst(inst, &operands);
        }
        let is_ill_typed =
            Standard::of(opcode).is_some_and(|it| it.check(self, inst, &operands).is_err());
        if is_ill_typed { Err(Rejection::IllTyped(opcode)) } else { Ok(()) }
    }

    /// A fusion needs no check but that nothing else is planned.
    #[inline]
    pub(super) fn review_fusion(&self) -> Result<(), Rejection> {
        let plan = &*self.plan;
        let edits = plan.replaced.len() + plan.changed.len() + plan.erased.len();
        let is_alone = edits == 0 && self.function().checkpoint() == plan.start;
        if is_alone && plan.broken.is_none() && !self.tracked.has_strayed.get() {
            return Ok(());
        }
        Err(Malformed("something follows `fuse_into_load`"))
    }

    /// Whether `inst` is a well-typed `G_CONSTANT` that need not be legal, as half of all new ones are.
    #[inline]
    fn is_plain_constant(&self, inst: Inst) -> bool {
        const CONSTANT: Standard = Standard::ALL[Opcode::G_CONSTANT.index()];
        self.opcode(inst) == Opcode::G_CONSTANT
            && self.stage() == Stage::PreLegalize
            && CONSTANT.check(self, inst, self.operand_slice(inst)).is_ok()
    }

    /// The operands of all the planned instructions.
    #[inline]
    fn new_operands(&self) -> &[Operand] {
        self.function().operands_since(self.plan.start)
    }

    /// An operand as the plan leaves it.
    pub(super) fn planned(&self, inst: Inst, index: usize) -> Option<Operand> {
        let set = self.plan.changed.iter().rev().find_map(|&(changed, change)| match change {
            Change::Operand(at, new) if (changed, at) == (inst, index) => Some(new),
            _ => None,
        });
        set.or(self.operand(inst, index))
    }

    /// Whether the plan replaces a result of the root, and leaves no need for the root.
    #[inline]
    fn leaves_root_idle(&self) -> bool {
        let (root, function) = (self.root(), self.function());
        if self.tracked.is_erased(root) || !is_removable(function, root, self.properties(root)) {
            return false;
        }
        let mut any_replaced = false;
        for result in function.results(root) {
            if self.tracked.is_replaced(result) {
                any_replaced = true;
            } else if function.use_count(result) != 0 {
                return false;
            }
        }
        let of_root = |reg: Reg| function.def(reg) == Some(root);
        any_replaced
            && !self.new_operands().iter().any(|operand| operand.read_reg().is_some_and(of_root))
            && !self.plan.replaced.iter().any(|&(_, new)| of_root(new))
    }

    /// A new register joins the bank of an input that must share it. Otherwise it takes that of a
    /// register of its type: the one that it replaces, another input, or an operand of the root.
    #[inline(never)]
    fn choose_banks(&mut self) {
        for inst in self.plan.new_insts() {
            for index in 0..self.num_operands(inst) {
                let Some(result) = self.operand_slice(inst)[index].written_reg() else { break };
                let regs = |inst| self.operands(inst).filter_map(Operand::reg);
                let replaced =
                    self.plan.replaced.iter().filter(|pair| pair.1 == result).map(|pair| pair.0);
                let (opcode, results) = (self.opcode(inst), self.function().results(inst).count());
                let type_index = |at| Standard::of(opcode)?.operand(results, at)?.type_index();
                let tied = (0..self.num_operands(inst))
                    .filter(|&at| type_index(at) == type_index(index))
                    .filter_map(|at| self.operand(inst, at)?.reg());
                // A comparison or a conversion of floats mostly crosses from one bank to another.
                let others = regs(inst).filter(|_| !opcode.family().has_floats());
                let like = |reg: &Reg| self.ty(*reg) == self.ty(result);
                let peers =
                    tied.chain(replaced).chain(others).chain(regs(self.root())).filter(like);
                let bank =
                    peers.chain(regs(inst)).chain(regs(self.root())).find_map(|reg| self.bank(reg));
                let register = &mut self.tracked.function.registers_mut()[result.index()];
                *register = register.in_bank(bank);
            }
        }
    }

    /// Nothing may be left reading a register without a definition.
    #[inline]
    fn review_references(&self) -> Result<(), Rejection> {
        let (function, tracked, plan) = (self.function(), &*self.tracked, &*self.plan);
        let erased = |reg: Reg| function.def(reg).is_some_and(|def| tracked.is_erased(def));
        let lost = |reg: Reg| erased(reg) && !tracked.is_replaced(reg);
        if function.registers()[plan.start.next_reg().index()..]
            .iter()
            .any(|new| new.def().is_none())
        {
            return Err(Malformed("a new register has no definition"));
        }
        for &(old, new) in &plan.replaced {
            if function.ty(old) != function.ty(new) {
                return Err(Malformed("a register is replaced by one of another type"));
            }
            if erased(new) {
                return Err(Malformed("a register is replaced by one that is erased"));
            }
        }
        if plan.erased.is_empty() {
            return Ok(());
        }
        let reads_lost = |operand: &Operand| operand.read_reg().is_some_and(lost);
        let mut needed = self.new_operands().iter().any(reads_lost);
        for (_, change) in &plan.changed {
            needed |= matches!(change, Change::Operand(_, new) if reads_lost(new));
        }
        for &inst in &plan.erased {
            needed |=
                function.results(inst).any(|it| !tracked.is_replaced(it) && self.is_still_read(it));
        }
        if needed {
            return Err(Malformed("the result of an erased instruction is still needed"));
        }
        Ok(())
    }

    /// Whether the plan leaves one of the present uses of `reg`.
    fn is_still_read(&self, reg: Reg) -> bool {
        self.function().uses(reg).any(|Use { inst, index }| {
            !self.tracked.is_erased(inst)
                && !self.opcode(inst).is_debug()
                && self.planned(inst, index) == self.operand(inst, index)
        })
    }

    /// Checks the operands of a new or changed instruction against its opcode, and its legality.
    #[inline(never)]
    fn review_inst(&self, inst: Inst, operands: &[Operand]) -> Result<(), Rejection> {
        let opcode = self.opcode(inst);
        let Some(standard) = Standard::of(opcode) else { return Ok(()) };
        let types =
            standard.check(self.function(), inst, operands).or(Err(Rejection::IllTyped(opcode)))?;
        // The verifier lets LLVM's own arithmetic on pointers pass, but no rewrite may add to it.
        if standard.family == Family::Integer && types.iter().any(|it| it.address_space().is_some())
        {
            return Err(Rejection::IllTyped(opcode));
        }
        if self.tracked.has_banks && self.mixes_banks(standard, operands) {
            return Err(Rejection::Banks(opcode));
        }
        let (machine, properties) = (&self.rewriter.machine, standard.properties);
        if self.stage() == Stage::PreLegalize {
            let is_unusual = |ty: &Type| ty.is_vector() || ty.element_bits() > 64;
            if types.iter().any(is_unusual)
                && self.plan.aim.is_none()
                && self.is_setback(opcode, in_use(&types))
            {
                return Err(Rejection::Unlegalizable(opcode));
            }
        } else if properties.contains(Properties::GENERIC) && !properties.contains(Properties::HINT)
        {
            let predicate = operands.get(1).and_then(|second| second.predicate());
            // Whether an access may be unaligned is for the rule to ask.
            let detail = match FormDetail::of(self.function(), inst) {
                FormDetail::Access { bits, is_atomic, .. } => {
                    FormDetail::Access { bits, is_aligned: true, is_atomic }
                }
                detail => predicate.map_or(detail, FormDetail::Predicate),
            };
            if !machine.takes(&InstForm { opcode, types, detail })
                || predicate.is_some_and(|it| !machine.lowering.has_predicate(it, types[1]))
            {
                return Err(Rejection::Illegal(opcode));
            }
        }
        Ok(())
    }

    /// Whether two registers with one type index are in different banks.
    #[inline(never)]
    fn mixes_banks(&self, standard: &Standard, operands: &[Operand]) -> bool {
        let results = operands.iter().take_while(|operand| operand.is_def()).count();
        let mut banks = [None; 3];
        operands.iter().enumerate().any(|(at, operand)| {
            let index = standard.operand(results, at).and_then(|spec| spec.type_index());
            let bank = operand.reg().and_then(|reg| self.bank(reg));
            index.zip(bank).is_some_and(|(index, bank)| *banks[index].get_or_insert(bank) != bank)
        })
    }

    /// Whether the legalizer cannot take this form, though it can take the root. Where it can take
    /// neither, nothing is lost, and the next rewrite may be rid of both.
    #[inline(never)]
    fn is_setback(&self, opcode: Opcode, types: &[Type]) -> bool {
        let (root, lowering) = (self.root(), self.lowering());
        let of_root = || {
            Standard::of(self.opcode(root))?
                .check(self.function(), root, self.operand_slice(root))
                .ok()
        };
        !lowering.can_legalize(opcode, types)
            && of_root().is_none_or(|old| lowering.can_legalize(self.opcode(root), in_use(&old)))
    }
}
