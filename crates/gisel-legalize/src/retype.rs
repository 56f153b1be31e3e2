//! The steps that keep an opcode and change its types: widening, splitting and padding.

use crate::Step;
use crate::emit::Regs;
use crate::roles::{self, Extension, Role};
use crate::sweep::Run;
use alloc::vec::Vec;
use gisel_vm::ir::{
    Booleans, Constants, Family, Flags, InstForm, Ir, List, Memory, Opcode as O, Operand, Query,
    Reg, Standard, Type,
};

impl Run<'_, '_> {
    /// The registers among the root's operands, each with its place and its type index.
    #[inline]
    fn typed_operand(&self, at: usize) -> Option<(Reg, bool, usize)> {
        let (operand, standard) =
            (self.f.operand(self.root, at)?, Standard::of(self.f.opcode(self.root))?);
        let index = match standard.family {
            Family::Phi => 0,
            _ => standard.operand(standard.results.fixed.len(), at)?.type_index()?,
        };
        Some((operand.reg()?, operand.is_def(), index))
    }

    /// Changes the root where it stands. The operands for which `to` gives a type get that: the inputs
    /// through `convert`, and the results go back through `restore`, which defines its first register.
    #[inline]
    fn change_types(
        &mut self,
        to: impl Fn(usize, Type) -> Option<Type>,
        convert: impl Fn(&mut Self, Reg, Type) -> Reg,
        restore: impl Fn(&mut Self, Reg, Reg),
    ) {
        let mut results = List::<(Reg, Reg), 2>::new();
        for at in 0..self.f.num_operands(self.root) {
            let Some((old, is_result, index)) = self.typed_operand(at) else { continue };
            let Some(ty) = to(index, self.f.ty(old)) else { continue };
            if is_result {
                let new = self.new_reg(ty);
                results.push((old, new));
                self.f.set_operand(self.root, at, Operand::def(new));
            } else {
                let new = self.at_input(at, |run| convert(run, old, ty));
                self.f.set_operand(self.root, at, new.into());
            }
        }
        let before = self.site;
        self.site = self.after_root();
        results.into_iter().for_each(|(old, new)| restore(self, old, new));
        self.site = before;
    }

    /// Gives the operands of one type index the type `to`.
    #[inline]
    pub(crate) fn retype(
        &mut self,
        form: &InstForm,
        index: u8,
        role: Role,
        to: Type,
    ) -> Option<Step> {
        let (from, root) = (form.types[usize::from(index)], self.root);
        let of_index = |at, _| (at == usize::from(index)).then_some(to);
        let restore_by =
            |opcode| move |run: &mut Self, old, new| _ = run.emit(opcode, &[old], [new]);
        if form.opcode == O::G_CONSTANT {
            // A truth value is most often compared or combined with what the target's comparisons give.
            let value = self.f.int_operand(self.f.operand(root, 1)?)?;
            let is_zero_extended =
                value.bits() == 1 && self.boolean_extension(from) == Extension::Zero;
            let extend =
                if is_zero_extended { gisel_vm::ir::Int::zext } else { gisel_vm::ir::Int::sext };
            let value = self.f.intern_int(&extend(&value, to.element_bits()));
            self.f.set_operand(root, 1, value);
        }
        let extension = match role {
            _ if from.address_space().is_some() => {
                let convert = |run: &mut Self, old, ty| run.build(O::G_PTRTOINT, ty, [old]);
                self.change_types(of_index, convert, restore_by(O::G_INTTOPTR));
                return Some(Step::Retype { index, to });
            }
            Role::Float if !roles::reads_float_bits(form.opcode) => {
                let convert = |run: &mut Self, old, ty| run.build(O::G_FPEXT, ty, [old]);
                self.change_types(of_index, convert, restore_by(O::G_FPTRUNC));
                return Some(Step::Retype { index, to });
            }
            Role::Widens(extension) | Role::Number(extension) => extension,
            Role::Ordered => self.order_extension(from, to),
            Role::Boolean if index == 0 && self.widen_for_users(form, to) => {
                return Some(Step::Retype { index, to });
            }
            Role::Boolean => self.boolean_extension(from),
            Role::Integer | Role::Float | Role::Fixed => return None,
        };
        if role.rank() < 2 {
            self.f.set_flags(root, self.f.flags(root).without(Flags::POISON.without(Flags::EXACT)));
        }
        let is_wider = to.element_bits() > from.element_bits();
        let wraps = matches!(form.opcode, O::G_ROTL | O::G_ROTR | O::G_FSHL | O::G_FSHR);
        let modulus =
            Some(form.types[0].element_bits()).filter(|it| wraps && !it.is_power_of_two());
        let convert = |run: &mut Self, mut old, ty: Type| {
            if let Some(modulus) = modulus.filter(|_| !is_wider) {
                old = run.with_int(O::G_UREM, old, modulus.into());
            }
            if ty.is_vector() == from.is_vector() {
                return run.resize(old, ty, extension);
            }
            let lane = run.resize(old, ty.element(), extension);
            let lane = run.frozen(lane);
            run.splat(ty, lane)
        };
        self.change_types(
            of_index,
            convert,
            restore_by(if is_wider { O::G_TRUNC } else { extension.cast() }),
        );
        Some(Step::Retype { index, to })
    }

    /// Gives the result of a comparison the type `to` where it stands, if only branches read it and they
    /// take that type. This is the commonest step of all, and needs no casts.
    fn widen_for_users(&mut self, form: &InstForm, to: Type) -> bool {
        let f = &*self.f;
        let Some(result) = f.reg(self.root, 0) else { return false };
        let mut uses = core::iter::successors(f.first_use(result), |&it| f.next_use(result, it));
        let applies = matches!(form.opcode, O::G_ICMP | O::G_FCMP)
            && form.types[0] == Type::scalar(1)
            && uses.all(|it| f.opcode(it.inst) == O::G_BRCOND)
            && !self.is_constrained(result)
            && self.legalizer.lowering().booleans(false) != Booleans::Undefined
            && self.takes(&InstForm::new(O::G_BRCOND, &[to]));
        if applies {
            self.f.set_ty(result, to);
            self.work.analysis.forget(result);
        }
        applies
    }

    /// What makes the target's form of a truth value from one bit.
    pub(crate) fn boolean_extension(&self, ty: Type) -> Extension {
        match (self.legalizer.lowering().booleans(ty.is_vector()), ty.is_vector()) {
            (Booleans::ZeroOrAllOnes, _) | (Booleans::Undefined, true) => Extension::Sign,
            _ => Extension::Zero,
        }
    }

    /// The cheaper of the extensions that keep the order in which the root compares.
    #[inline]
    fn order_extension(&self, from: Type, to: Type) -> Extension {
        let (f, root) = (&*self.f, self.root);
        let is_signed =
            f.operand(root, 1).and_then(Operand::predicate).is_some_and(|it| it.is_signed());
        let has_signs = |reg: Reg| {
            let wide = f.def_with(reg, O::G_TRUNC).and_then(|it| f.def(f.reg(it, 1)?));
            wide.is_some_and(|it| {
                matches!(f.opcode(it), O::G_SEXTLOAD | O::G_ASSERT_SEXT | O::G_CONSTANT)
            })
        };
        // The target's compare-and-exchange is made for one extension.
        let is_free = || {
            f.opcode(root) != O::G_ATOMIC_CMPXCHG
                && f.operands(root).filter_map(Operand::read_reg).all(has_signs)
        };
        match is_signed || self.legalizer.lowering().prefers_sext(from, to) || is_free() {
            true => Extension::Sign,
            false => Extension::Zero,
        }
    }

    /// Does the root `count` times, on pieces of the operands for which `piece` gives a type.
    pub(crate) fn in_pieces(&mut self, count: usize, piece: impl Fn(usize, Type) -> Option<Type>) {
        let (root, mut columns) = (self.root, Vec::<Option<Regs>>::new());
        for at in 0..self.f.num_operands(root) {
            let column = self.typed_operand(at).map(|(reg, is_result, index)| {
                match piece(index, self.f.ty(reg)) {
                    Some(ty) if is_result => (0..count).map(|_| self.new_reg(ty)).collect(),
                    Some(ty) => self.at_input(at, |run| run.unmerge(reg, ty)),
                    None => Regs::from_elem(self.frozen(reg), count),
                }
            });
            columns.push(column);
        }
        let results = self.f.results(root).count();
        for row in 0..count {
            let operand = |(at, column): (usize, &Option<Regs>)| match column {
                Some(pieces) if at < results => Operand::def(pieces[row]),
                Some(pieces) => pieces[row].into(),
                None => self.f.operand_list(root)[at],
            };
            let operands: List<Operand, 4> = columns.iter().enumerate().map(operand).collect();
            let inst = self.emit(self.f.opcode(root), &[], operands);
            self.f.set_flags(inst, self.f.flags(root));
            let _ = self.f.add_memory(inst, Memory::Of(root));
        }
        self.site = self.after_root();
        self.f.unlink(root);
        for (at, pieces) in columns.iter().take(results).enumerate() {
            if let Some((result, pieces)) = self.f.reg(root, at).zip(pieces.as_ref()) {
                self.join_into(result, pieces);
            }
        }
    }

    pub(crate) fn split(&mut self, form: &InstForm, lanes: u32) -> Option<Step> {
        let whole = form.types().iter().find(|ty| ty.is_vector() && !ty.is_scalable())?;
        match form.opcode.family() {
            Family::Load | Family::Store => self.split_access(lanes)?,
            _ if !roles::is_by_lane(form.opcode) => return self.expand_lanes(form),
            _ => {
                let piece = |_, ty: Type| ty.is_vector().then(|| Type::vector(lanes, ty));
                self.in_pieces((whole.lanes() / lanes) as usize, piece);
            }
        }
        Some(Step::Split { lanes })
    }

    pub(crate) fn pad(&mut self, form: &InstForm, lanes: u32) -> Option<Step> {
        roles::is_by_lane(form.opcode).then_some(())?;
        let convert = |run: &mut Self, old, ty: Type| {
            let mut all = run.unmerge(old, ty.element());
            all.resize(lanes as usize, run.undef(ty.element()));
            run.join(ty, &all)
        };
        let restore = |run: &mut Self, old, new| {
            let ty = run.f.ty(old);
            let all = run.unmerge(new, ty.element());
            run.join_into(old, &all[..ty.lanes() as usize]);
        };
        self.change_types(
            |_, ty| ty.is_vector().then(|| Type::vector(lanes, ty)),
            convert,
            restore,
        );
        Some(Step::Pad { lanes })
    }
}
