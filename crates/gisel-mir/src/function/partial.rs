//! What llc needs of a function that is only partly selected.
//!
//! Such a function keeps its types. llc's verifier refuses a `COPY` that changes one, and its
//! selector takes each `COPY` for generic: it chooses classes and sub-registers afresh, from types
//! and banks alone. A copy that would not survive this becomes the cast that llc turns back into a
//! copy, or else an `ARITH_FENCE`, which moves a value too and which no selector looks into.
//!
//! llc also counts on seeing the constants that a generic instruction reads, such as a lane's number.

use super::Function;
use gisel_ir::{
    Bank, Class, Inst, Ir, NewInst, Opcode, Operand, PhysReg, Properties, Query, Reg, SelectHost,
    SubReg, Type,
};
use gisel_ir::{Position, Register};
use std::mem::take;

/// An operand of an instruction that stays generic, and the constant that it was.
#[derive(Clone, Copy)]
pub(super) struct ConstantInput {
    user: Inst,
    index: usize,
    value: Operand,
}

impl Function {
    /// Selection comes to a user before its inputs, so they are still generic.
    #[cold]
    pub(super) fn note_constant_inputs(&mut self, user: Inst) {
        let properties = self.target().properties(self.opcode(user));
        // Nothing may be put before these.
        if self.opcode(user) == Opcode::G_PHI || properties.contains(Properties::TERMINATOR) {
            return;
        }
        for index in 0..self.num_operands(user) {
            let def = self.reg(user, index).and_then(|reg| self.def(reg));
            let def = def.filter(|&def| def != user && self.opcode(def) == Opcode::G_CONSTANT);
            let input = def.and_then(|def| self.operand(def, 1));
            let input = input.map(|value| ConstantInput { user, index, value });
            self.changes.constant_inputs.extend(input);
        }
    }

    /// Gives each such operand a generic constant of its own, if the old one was selected.
    pub(super) fn restore_constants(&mut self) {
        for ConstantInput { user, index, value } in take(&mut self.changes.constant_inputs) {
            let is_generic = |def| self.opcode(def) == Opcode::G_CONSTANT;
            let old = self.reg(user, index).filter(|&old| !self.def(old).is_some_and(is_generic));
            let Some((old, bank)) = old.and_then(|old| Some((old, self.bank(old)?))) else {
                continue;
            };
            let new = self.ir.add_reg(Register::new(self.exact_ty(old)).in_bank(Some(bank)));
            self.add_before(user, Opcode::G_CONSTANT, [Operand::def(new), value]);
            self.ir.set_operand(user, index, new.into());
            // The new register's type must be written where the old one's was not.
            self.ir.set_opcode(user, self.opcode(user));
        }
    }

    fn add_before(&mut self, next: Inst, opcode: Opcode, operands: [Operand; 2]) -> Inst {
        self.ir.insert_new(&NewInst::new(opcode, &operands), Position::Before(next), next)
    }

    fn copies(&self) -> Vec<Inst> {
        self.insts().filter(|&inst| self.opcode(inst) == Opcode::COPY).collect()
    }

    /// Prepares for a partial selection. It notes each `G_TRUNC`, which llc selects for nothing, so that
    /// one which a rule makes into a copy of a sub-register need not become a fence.
    pub fn expect_reselection(&mut self) {
        let truncations = self.insts().filter(|&inst| self.opcode(inst) == Opcode::G_TRUNC);
        let regs = truncations.filter_map(|inst| self.reg(inst, 0).zip(self.reg(inst, 1)));
        self.changes.truncations = regs.filter(|&(to, _)| self.ty(to).is_scalar()).collect();
        self.changes.truncations.sort();
    }

    /// Makes a function that has just been selected in full safe for
    /// `llc -start-before=instruction-select`, which selects every `COPY` again, `selected` or not.
    /// Call it where another function of the file may be only partly selected.
    pub fn allow_reselection(&mut self) {
        if !self.changes.selected {
            return;
        }
        self.changes.shows_copied_types = true;
        (0..self.num_regs() as u32).for_each(|reg| self.ir.set_ty(Reg(reg), Type::NONE));
        for copy in self.copies() {
            let is_part = matches!(self.operand(copy, 1), Some(Operand::Reg(_, it)) if it.sub != SubReg::NONE);
            let copy = is_part.then(|| self.split_physical_copy(copy)).flatten().unwrap_or(copy);
            let &[result @ Operand::Reg(to, _), source] = self.operand_list(copy) else { continue };
            let ty = self.width(to).map_or(Type::NONE, Type::scalar);
            let bank =
                self.bank(to).filter(|&bank| self.target().default_class(bank, ty).is_some());
            // A physical register may be in classes of several widths.
            let same_width = source.reg().is_none_or(|from| self.width(from) == self.width(to));
            match bank.filter(|_| same_width && !is_part) {
                // Only a type tells llc which of the bank's classes is meant.
                Some(bank) if self.has_several_widths(bank) => self.ir.set_ty(to, ty),
                None if source.reg().is_some() => {
                    self.ir.rewrite(copy, &NewInst::new(Opcode::ARITH_FENCE, &[result, source]));
                }
                _ => {}
            }
        }
    }

    fn has_several_widths(&self, bank: Bank) -> bool {
        let defaults = self.target().description().default_classes.iter();
        let mut widths =
            defaults.filter(|it| it.bank == bank).map(|it| self.target().class_bits(it.class));
        widths.next().is_some_and(|first| widths.any(|other| other != first))
    }

    /// Only a register with a class has parts, or may be an operand of a target's instruction. A rule
    /// may leave the class to the definition, which here may stay generic.
    pub(super) fn classify_inputs(&mut self) {
        let needing_class = |inst: Inst| {
            let opcode = self.opcode(inst);
            let is_selected = opcode >= Opcode::FIRST_TARGET
                && !self.is_original(inst)
                && !self.target().properties(opcode).contains(Properties::GENERIC);
            self.operands(inst).filter_map(move |operand| match operand {
                Operand::Reg(reg, mode) if is_selected || mode.sub != SubReg::NONE => Some(reg),
                _ => None,
            })
        };
        for reg in self.insts().flat_map(needing_class).collect::<Vec<_>>() {
            self.class_or_default(reg).into_iter().for_each(|class| self.set_class(reg, class));
        }
    }

    pub(super) fn shield_copies(&mut self) {
        for copy in self.copies() {
            let inner = self.split_physical_copy(copy).unwrap_or(copy);
            let &[result @ Operand::Reg(to, written), source @ Operand::Reg(from, read)] =
                self.operand_list(inner)
            else {
                continue;
            };
            if self.changes.truncations.binary_search(&(to, from)).is_ok()
                && self.bank(to) == self.bank(from)
            {
                self.ir.rewrite(inner, &NewInst::new(Opcode::G_TRUNC, &[result, from.into()]));
                continue;
            }
            let whole = written.sub == SubReg::NONE && read.sub == SubReg::NONE;
            let opcode = whole.then(|| self.typed_move(to, from)).flatten();
            if opcode != Some(Opcode::COPY) {
                let opcode = opcode.unwrap_or(Opcode::ARITH_FENCE);
                self.ir.rewrite(inner, &NewInst::new(opcode, &[result, source]));
            }
        }
    }

    /// Sends a copy to or from a physical register of another size through a virtual one of that
    /// size, and gives the copy between the two virtual registers. A temporary of that size only
    /// needs a type.
    fn split_physical_copy(&mut self, copy: Inst) -> Option<Inst> {
        let &[result, source] = self.operand_list(copy) else { return None };
        let ((Operand::PhysReg(physical, _), Operand::Reg(reg, mode))
        | (Operand::Reg(reg, mode), Operand::PhysReg(physical, _))) = (result, source)
        else {
            return None;
        };
        let (target, ty) = (self.target(), self.ty(reg));
        let (own, bits) = (target.reg_class(physical)?, self.physical_width(physical)?);
        let fits = ty.is_none() || ty.is_scalable() || ty.bits() == u64::from(bits);
        let class = self.target().default_class(target.class_bank(own)?, Type::scalar(bits))?;
        if self.is_original(copy) {
            return None;
        }
        if fits && mode.sub == SubReg::NONE {
            if ty.is_none() && self.width(reg) == Some(bits) {
                self.ir.set_ty(reg, Type::scalar(bits));
            }
            return None;
        }
        let middle =
            self.ir.add_reg(Register::new(Type::scalar(bits)).in_class(class, &self.names.target));
        let first = self.add_before(copy, Opcode::COPY, [Operand::def(middle), source]);
        self.ir.rewrite(copy, &NewInst::new(Opcode::COPY, &[result, middle.into()]));
        Some(if source.reg().is_some() { first } else { copy })
    }

    /// What llc selects as a plain copy between these registers. A temporary is given the type of
    /// the other side, if it is a register of the same kind.
    fn typed_move(&mut self, to: Reg, from: Reg) -> Option<Opcode> {
        let alike = self.bank(to) == self.bank(from) && self.width(to) == self.width(from);
        match (self.exact_ty(to), self.exact_ty(from)) {
            (Type::NONE, Type::NONE) => return None,
            (Type::NONE, ty) if alike => self.ir.set_ty(to, ty),
            (ty, Type::NONE) if alike => self.ir.set_ty(from, ty),
            (Type::NONE, _) | (_, Type::NONE) => return None,
            (to, from) if !to.matches(from) => return cast(to, from, alike),
            _ => {}
        }
        Some(Opcode::COPY)
    }

    fn physical_width(&self, reg: PhysReg) -> Option<u32> {
        self.target().class_bits(self.target().reg_class(reg)?)
    }

    /// The bits of the physical register that will hold `reg`.
    fn width(&self, reg: Reg) -> Option<u32> {
        self.target().class_bits(self.class_or_default(reg)?)
    }

    fn class_or_default(&self, reg: Reg) -> Option<Class> {
        self.class(reg).or_else(|| self.target().default_class(self.bank(reg)?, self.ty(reg)))
    }
}

/// The cast that needs no instruction, if there is one. The registers are `alike` in bank and width.
fn cast(to: Type, from: Type, alike: bool) -> Option<Opcode> {
    let same_lanes = to.with_element(from.element()) == from;
    let scalars = alike && to.is_scalar() && from.is_scalar();
    match (to.element().is_pointer(), from.element().is_pointer()) {
        _ if scalars && to.bits() < from.bits() => Some(Opcode::G_TRUNC),
        _ if scalars && to.bits() > from.bits() => Some(Opcode::G_ANYEXT),
        _ if to.bits() != from.bits() || to.is_scalable() != from.is_scalable() => None,
        (true, false) if alike && same_lanes => Some(Opcode::G_INTTOPTR),
        (false, true) if alike && same_lanes => Some(Opcode::G_PTRTOINT),
        (false, false) => Some(Opcode::G_BITCAST),
        _ => None,
    }
}
