//! Gives a plan the kinds that its function's types have.
//!
//! Rules and helpers go by width: they see `s32` where the function has `i32` or `f32`, and they make
//! registers of `s32`. What is right for those is right for integers and for the usual floats, so
//! only the types remain to be settled. A new register takes its kind from the first of these:
//!
//! 1. its opcode, as the result of `G_ADD` is an integer;
//! 2. an input that must have its kind, as for `G_SELECT`, or whose lane it is;
//! 3. the register that it replaces;
//! 4. what the plan does with it.
//!
//! It is an integer if none says. A replacement of another kind then goes through a `G_BITCAST`, and
//! any other clash turns the plan down. So does all that touches arithmetic on a `bf16` or a
//! `ppcf128`, which the rule has taken for another float.

use crate::rewrite::plan::Change;
use crate::rewrite::{Rejection, Rewrite};
use alloc::vec::Vec;
use gisel_ir::{Domain, Inst, Ir, Kind, Opcode, Operand, Position, Reg, Standard, Type, Typing};

impl Rewrite<'_> {
    /// Turns down a match of an instruction that computes with an unusual float, or reads the result.
    #[cold]
    pub(super) fn review_floats_of(&self, inst: Inst) -> Result<(), Rejection> {
        let function = self.function();
        let inputs = self.kinds_in(inst).filter(|&(_, _, domain)| domain != Domain::Bits);
        let mut involved = inputs.filter_map(|(_, reg, _)| function.def(reg)).chain([inst]);
        involved
            .find_map(|inst| function.unusual_float(inst))
            .map_or(Ok(()), |ty| Err(Rejection::UnusualFloat(ty)))
    }

    /// Completes the plan with kinds and casts, and checks them.
    #[inline(never)]
    pub(super) fn settle_kinds(&mut self) -> Result<(), Rejection> {
        self.infer_kinds();
        for at in 0..self.plan.replaced.len() {
            self.bridge_kinds(at)?;
        }
        for inst in self.plan.new_insts() {
            if let Some(ty) = self.function().unusual_float(inst) {
                return Err(Rejection::UnusualFloat(ty));
            }
            // It goes on reading a register that is replaced, if that keeps its definition.
            self.review_kinds(inst, |reg| reg)?;
            self.review_kinds(inst, |reg| self.replacement(reg))?;
        }
        for &(inst, change) in &self.plan.changed {
            if matches!(change, Change::Operand(..)) {
                self.review_kinds(inst, |reg| self.replacement(reg))?;
            }
        }
        for &(old, _) in self.plan.replaced.iter().filter(|it| self.kind(it.0) != self.kind(it.1)) {
            let mut users: Vec<_> = self.function().users(old).collect();
            users.dedup();
            for user in users.into_iter().filter(|&user| !self.tracked.is_erased(user)) {
                self.review_kinds(user, |reg| self.replacement(reg))?;
            }
        }
        Ok(())
    }

    fn kind(&self, reg: Reg) -> Kind {
        self.function().exact_ty(reg).kind()
    }

    fn replacement(&self, reg: Reg) -> Reg {
        let pair = || self.plan.replaced.iter().find(|pair| pair.0 == reg);
        self.tracked.is_replaced(reg).then(pair).flatten().map_or(reg, |pair| pair.1)
    }

    /// The index of each register operand of `inst`, the register, and what the opcode takes it for.
    fn kinds_in(&self, inst: Inst) -> impl Iterator<Item = (usize, Reg, Domain)> {
        let function = self.function();
        let (opcode, results) = (function.opcode(inst), function.results(inst).count());
        let describe =
            move |(at, it): (usize, Operand)| Some((at, it.reg()?, opcode.domain(results, at)));
        function.operands(inst).enumerate().filter_map(describe)
    }

    fn infer_kinds(&mut self) {
        let first = self.plan.start.next_reg().index();
        let stated = |reg| Some(self.kind(Reg(reg as u32))).filter(|&kind| kind != Kind::Any);
        let mut new = NewKinds { first, kinds: (first..self.num_regs()).map(stated).collect() };
        // The users of a register without a kind may be of any, so its replacement has none either.
        for &(_, reg) in self.plan.replaced.iter().filter(|it| self.kind(it.0) == Kind::Any) {
            new.offer(reg, Kind::Any);
        }
        self.plan.new_insts().for_each(|inst| self.spread_kinds(inst, true, &mut new));
        self.plan.replaced.iter().for_each(|&(old, reg)| new.offer(reg, self.kind(old)));
        for &(inst, change) in &self.plan.changed {
            if let Change::Operand(index, Operand::Reg(reg, _)) = change
                && let Some(old) = self.function().operand(inst, index).and_then(Operand::reg)
            {
                new.offer(reg, self.kind(old));
            }
        }
        self.plan.new_insts().rev().for_each(|inst| self.spread_kinds(inst, false, &mut new));
        for (reg, kind) in (first as u32..).map(Reg).zip(new.kinds) {
            let ty = self.ty(reg).with_kind(kind.unwrap_or(Kind::Integer));
            self.tracked.function.set_ty(reg, ty);
        }
    }

    /// Offers kinds to the results of `inst`, or else to all its registers.
    fn spread_kinds(&self, inst: Inst, only_results: bool, new: &mut NewKinds) {
        let function = self.function();
        let Some(standard) = Standard::of(function.opcode(inst)) else { return };
        let results = function.results(inst).count();
        // LLVM lets a lane differ in kind from its vector, but makes no such instruction.
        let group = |at: usize, reg| {
            let whole = function.operand_list(inst).get(results).and_then(|it| it.reg());
            let is_lanes = |whole: Reg| self.ty(whole).element() == self.ty(reg).element();
            match standard.typing {
                Typing::Concatenate | Typing::Splat => Some(0),
                Typing::InsertElement if at < 3 => Some(0),
                Typing::ExtractElement if at < 2 => Some(0),
                Typing::Unmerge if whole.is_some_and(is_lanes) => Some(0),
                _ => standard.kind_group(results, at),
            }
        };
        let mut known = [None; 3];
        for (at, reg, _) in self.kinds_in(inst) {
            let kind = if self.plan.is_new_reg(reg) { new.get(reg) } else { Some(self.kind(reg)) };
            if let Some(group) = group(at, reg) {
                known[group] = known[group].or(kind.filter(|&kind| kind != Kind::Any));
            }
        }
        for (at, reg, domain) in self.kinds_in(inst).filter(|it| it.0 < results || !only_results) {
            let kind = match (domain, function.operand(inst, 1)) {
                (Domain::Integer, _) => Some(Kind::Integer),
                (
                    Domain::Float,
                    Some(Operand::Float { format, .. } | Operand::WideFloat { format, .. }),
                ) => Some(Kind::of(format)),
                (Domain::Float, _) => Some(Kind::Float),
                _ => group(at, reg).and_then(|group| known[group]),
            };
            kind.into_iter().for_each(|kind| new.offer(reg, kind));
        }
    }

    /// Puts a cast between a register and a replacement of another kind.
    fn bridge_kinds(&mut self, at: usize) -> Result<(), Rejection> {
        let (old, new) = self.plan.replaced[at];
        let [wanted, found] = [old, new].map(|reg| self.function().exact_ty(reg));
        // `review_references` tells of two widths.
        if wanted == found || wanted.plain() != found.plain() {
            return Ok(());
        }
        if let Some(ty) = [wanted, found].into_iter().find(|ty| ty.kind().is_unusual_float()) {
            return Err(Rejection::UnusualFloat(ty.element()));
        }
        if wanted.matches(found) {
            return Ok(());
        }
        // The same rule would take the new cast for this one, and so on without end.
        let def = self.def(old).unwrap_or(self.root());
        let is_cast = self.opcode(def) == Opcode::G_BITCAST;
        if is_cast && (self.plan.is_new_reg(new) || self.operand(def, 1) == Some(new.into())) {
            return Err(Rejection::NoChange);
        }
        self.place(Position::After(def));
        self.plan.replaced[at].1 = self.build(Opcode::G_BITCAST, wanted, [new]);
        Ok(())
    }

    /// Checks `inst` as the plan leaves it, where it reads `read(reg)` for each of its inputs.
    fn review_kinds(&self, inst: Inst, read: impl Fn(Reg) -> Reg) -> Result<(), Rejection> {
        let function = self.function();
        let (opcode, before) = (function.opcode(inst), function.operand_list(inst));
        let Some(standard) = Standard::of(opcode) else { return Ok(()) };
        let ty = |at: usize| match self.planned(inst, at) {
            Some(Operand::Reg(reg, mode)) => {
                function.exact_ty(if mode.is_def() { reg } else { read(reg) })
            }
            _ => Type::NONE,
        };
        // LLVM's own code has floats in integer instructions at times. Those may stay.
        let suits = |(at, reg, domain): (usize, Reg, Domain)| {
            domain.accepts(ty(at).kind())
                || (!self.plan.is_new(inst) && ty(at).kind() == self.kind(reg))
        };
        let is_idle_cast = opcode == Opcode::G_BITCAST && ty(0) == ty(1);
        let is_mixed_split = opcode == Opcode::G_UNMERGE_VALUES
            && ty(0).is_vector()
            && !ty(0).kind().matches(ty(before.len() - 1).kind());
        let conflict = standard.kind_conflict(before, |at| ty(at).kind());
        if is_idle_cast || is_mixed_split || conflict.is_some() || !self.kinds_in(inst).all(suits) {
            return Err(Rejection::Kinds(opcode));
        }
        Ok(())
    }
}

/// The kind of each register that a plan makes, once it is known.
struct NewKinds {
    /// The number of the first.
    first: usize,
    kinds: Vec<Option<Kind>>,
}

impl NewKinds {
    fn get(&self, reg: Reg) -> Option<Kind> {
        *self.kinds.get(reg.index().checked_sub(self.first)?)?
    }

    /// The first offer for a new register counts. Any other register keeps its kind.
    fn offer(&mut self, reg: Reg, kind: Kind) {
        if let Some(known) = self.kinds.get_mut(reg.index().wrapping_sub(self.first)) {
            known.get_or_insert(kind);
        }
    }
}
