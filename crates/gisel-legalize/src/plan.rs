//! Decides what to do with a form: what the target's records say, or else what follows from its legal forms.

use crate::Legalizer;
use crate::roles::{self, Role};
use alloc::vec::Vec;
use gisel_vm::ir::{
    Family, FormDetail, InstForm, Legal, LegalizeAction, List, Opcode as O, Properties, Standard,
    Type,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Keep,
    /// Gives one type index, which has this role, another type.
    Retype(u8, Role, Type),
    Narrow,
    Split(u32),
    Pad(u32),
    Expand,
    Call,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) action: Action,
    /// Whether the target's own rules come first.
    pub(crate) tries_own_rules: bool,
    /// Whether the form is legal for the sake of floats, and an integer is to be halved.
    pub(crate) narrows_integers: bool,
}

impl Plan {
    /// Whether an instruction stays as it is, whatever its operands are.
    #[inline]
    pub(crate) fn is_final(self) -> bool {
        self.action == Action::Keep && !self.tries_own_rules && !self.narrows_integers
    }
}

/// The type that `legal` has at `index`, or else `ty`, since it takes any.
fn type_in(legal: &Legal, index: usize, ty: Type) -> Type {
    legal.types.get(index).map_or(ty, |it| it.plain())
}

/// The narrowest of `types` whose lanes are as wide as those of `ty`, or wider.
fn next_up(types: impl Iterator<Item = Type>, ty: Type) -> Option<Type> {
    types.filter(|it| it.element_bits() >= ty.element_bits()).min_by_key(|it| it.element_bits())
}

fn integers_like(ty: Type) -> impl Fn(&Type) -> bool + Copy {
    move |it| it.address_space().is_none() && ty.with_element(*it) == *it
}

impl Legalizer {
    /// Whether an instruction of this form may not stay.
    pub fn needs_step(&self, form: &InstForm) -> bool {
        !self.machine().takes(form) && !self.passes(form)
    }

    pub(crate) fn plan(&self, form: &InstForm) -> Plan {
        let (machine, is_legal) = (self.machine(), !self.needs_step(form));
        let is_custom = machine.actions_for(form).any(|it| it.action == LegalizeAction::Custom);
        let has_rules =
            self.rules(crate::RuleSet::Target).is_some_and(|it| it.has_rules_for(form.opcode));
        let action = match machine.actions_for(form).find_map(|it| stated(&it.action, form)) {
            _ if is_legal => Action::Keep,
            Some(action) => action,
            None if form.types().iter().any(|ty| ty.is_vector()) => self.plan_vector(form),
            None => self.plan_scalar(form),
        };
        let narrows_integers = is_legal
            && (roles::passes_on(form.opcode) || matches!(form.opcode, O::G_LOAD | O::G_STORE))
            && machine.actions_for(form).any(|it| stated(&it.action, form) == Some(Action::Narrow));
        Plan { action, tries_own_rules: has_rules && (is_custom || !is_legal), narrows_integers }
    }

    /// Whether `form` needs no record to stay.
    fn passes(&self, form: &InstForm) -> bool {
        let ty = form.types[0];
        match form.opcode {
            O::G_ASSERT_ZEXT | O::G_ASSERT_SEXT | O::G_ASSERT_ALIGN => {
                ty.is_pointer() || self.is_register(ty)
            }
            // A token holds no value.
            O::G_IMPLICIT_DEF => ty.element_bits() == 0,
            O::G_INVOKE_REGION_START => true,
            opcode => Standard::of(opcode).is_none_or(|it| {
                it.family == Family::Intrinsic || !it.properties.contains(Properties::GENERIC)
            }),
        }
    }

    /// The type indices of `form` with their roles, in the order in which they are settled.
    fn indices(form: &InstForm) -> List<(usize, Role), 3> {
        let roles = (0..form.types().len()).map(|index| (index, Role::of(form.opcode, index)));
        let mut indices: List<_, 3> = roles.collect();
        indices.sort_by_key(|it| it.1.rank());
        indices
    }

    /// Goes through the type indices, and mends the first at which no legal form agrees.
    fn plan_scalar(&self, form: &InstForm) -> Action {
        let (machine, any) = (self.machine(), InstForm::new(form.opcode, &[]));
        let is_access = matches!(form.detail, FormDetail::Access { .. });
        let mut forms: Vec<&Legal> =
            machine.forms_for(if is_access { form } else { &any }).collect();
        forms.retain(|legal| legal.types.iter().all(|ty| !ty.is_vector()));
        for (index, role) in Self::indices(form) {
            if role.rank() == 2 {
                forms.retain(|&it| machine.forms_for(form).any(|other| core::ptr::eq(it, other)));
            }
            let ty = form.types[index];
            let offered = forms.iter().map(|legal| type_in(legal, index, ty));
            if offered.clone().all(|it| it != ty) {
                let integers = offered.filter(integers_like(ty));
                match self.mend(form, (index, role), integers) {
                    Some(action) => return action,
                    None => forms.clear(),
                }
            }
            forms.retain(|legal| type_in(legal, index, ty) == ty);
        }
        Action::Expand
    }

    /// The action for a scalar type at `index`, where the legal forms have only the `offered` ones.
    fn mend(
        &self,
        form: &InstForm,
        (index, role): (usize, Role),
        offered: impl Iterator<Item = Type> + Clone,
    ) -> Option<Action> {
        let (ty, opcode) = (form.types[index], form.opcode);
        let (bits, retype) = (ty.element_bits(), |to| Action::Retype(index as u8, role, to));
        let wider = next_up(offered.clone(), ty);
        match role {
            Role::Fixed => None,
            Role::Float if bits != 16 || roles::reads_float_bits(opcode) => Some(Action::Expand),
            Role::Float => Some(match opcode {
                O::G_FPEXT | O::G_FPTRUNC | O::G_FMAD => Action::Expand,
                // A float has too few bits for the sum to be rounded twice with no harm.
                O::G_FMA => retype(Type::scalar(64)),
                _ => retype(Type::scalar(32)),
            }),
            Role::Number(_) | Role::Boolean => {
                wider.or(offered.max_by_key(|it| it.element_bits())).map(retype)
            }
            _ if ty.is_pointer() => Some(retype(Type::scalar(bits))),
            _ if wider.is_some() => wider.map(retype),
            _ if matches!(form.detail, FormDetail::Access { .. })
                || opcode.family().has_floats() =>
            {
                Some(Action::Expand)
            }
            _ => match self.register_for(bits) {
                Some(register) if register == ty && offered.count() == 0 => Some(Action::Expand),
                Some(register) if register != ty => Some(retype(register)),
                _ if self.registers.is_empty() => Some(Action::Expand),
                _ if bits.is_power_of_two() => Some(Action::Narrow),
                _ if bits.next_power_of_two() > Type::MAX_BITS => Some(Action::Expand),
                _ => Some(retype(Type::scalar(bits.next_power_of_two()))),
            },
        }
    }

    /// Brings a vector to a length and an element at which the opcode is legal, or can be expanded.
    fn plan_vector(&self, form: &InstForm) -> Action {
        let (opcode, machine) = (form.opcode, self.machine());
        if !roles::is_by_lane(opcode) || form.types().iter().any(|ty| ty.is_scalable()) {
            return Action::Expand;
        }
        let indices = Self::indices(form);
        let vectors = indices.iter().filter(|it| form.types[it.0].is_vector());
        let is_main = |it: &&(usize, Role)| it.1.rank() < 2 || indices[0].1.rank() == 2;
        let Some(&(index, role)) =
            vectors.filter(is_main).max_by_key(|it| form.types[it.0].element_bits())
        else {
            return Action::Split(1);
        };
        let (ty, lanes) = (form.types[index], form.types[index].lanes());
        if ty.address_space().is_some() && matches!(role, Role::Widens(_) | Role::Ordered) {
            return Action::Retype(
                index as u8,
                role,
                ty.with_element(Type::scalar(ty.element_bits())),
            );
        }

        // The forms that differ only in length, in the element of the main type, and in minor types.
        let is_kin = |legal: &&Legal| {
            indices.iter().all(|&(at, role)| {
                let (own, other) = (form.types[at], type_in(legal, at, form.types[at]));
                let is_free = at == index || role.rank() == 2;
                own.is_vector() == other.is_vector()
                    && !other.is_scalable()
                    && own.address_space() == other.address_space()
                    && (is_free || own.element() == other.element())
            })
        };
        let kin: Vec<&Legal> = machine.forms_for(form).filter(is_kin).collect();
        let mut homes: Vec<Type> = kin.iter().map(|legal| type_in(legal, index, ty)).collect();
        if let Some(legal) = kin.iter().find(|legal| type_in(legal, index, ty) == ty) {
            let differs =
                |it: &&(usize, Role)| type_in(legal, it.0, form.types[it.0]) != form.types[it.0];
            if let Some(&(at, role)) = indices.iter().find(differs) {
                return Action::Retype(at as u8, role, type_in(legal, at, ty));
            }
        }
        let expands = !roles::divides(opcode)
            && (!opcode.family().has_floats()
                || roles::reads_float_bits(opcode)
                || opcode == O::G_FCMP)
            && opcode.family() != Family::Cast;
        if expands && homes.iter().all(|it| it.element() != ty.element()) {
            homes.extend(self.registers.iter().filter(|it| it.is_vector() && !it.is_scalable()));
        }
        if homes.contains(&ty) {
            return Action::Expand;
        }

        let lengths = homes.iter().filter(|it| it.element() == ty.element()).map(|it| it.lanes());
        let widens = matches!(role, Role::Widens(_) | Role::Ordered | Role::Integer);
        let wider = next_up(homes.iter().copied().filter(integers_like(ty)), ty).filter(|_| widens);
        let longer = lengths.clone().filter(|&it| it > lanes).min();
        let shorter = lengths.filter(|&it| lanes % it == 0).max();
        // The lanes that padding adds must not trap.
        let pads = !roles::divides(opcode) && machine.target().properties(opcode).is_pure();
        let widened = next_up(homes.iter().copied(), ty).filter(|_| widens);
        match (wider, longer.filter(|_| pads), shorter) {
            (Some(wider), _, None) => Action::Retype(index as u8, role, wider),
            (_, Some(longer), _) => Action::Pad(longer),
            (_, _, Some(shorter)) => Action::Split(shorter),
            _ => match widened {
                Some(it) if it.element() != ty.element() => {
                    Action::Retype(index as u8, role, ty.with_element(it))
                }
                _ => Action::Split(1),
            },
        }
    }
}

/// The action of a record, if it makes sense for `form`.
fn stated(action: &LegalizeAction, form: &InstForm) -> Option<Action> {
    let vector = form.types().iter().find(|ty| ty.is_vector() && !ty.is_scalable());
    let own = vector.map(|ty| ty.lanes());
    match *action {
        LegalizeAction::Widen { index, to } => {
            let (from, role) =
                (*form.types().get(usize::from(index))?, Role::of(form.opcode, index.into()));
            let widens = from.element_bits() < to.element_bits() && from.address_space().is_none();
            widens.then(|| Action::Retype(index, role, from.with_element(to.plain())))
        }
        LegalizeAction::Narrow => own.is_none().then_some(Action::Narrow),
        LegalizeAction::Split { lanes } => {
            (lanes < own? && own? % lanes == 0).then_some(Action::Split(lanes))
        }
        LegalizeAction::Pad { lanes } => {
            (lanes > own? && !roles::divides(form.opcode)).then_some(Action::Pad(lanes))
        }
        LegalizeAction::Expand => Some(Action::Expand),
        LegalizeAction::Call { .. } => {
            Some(if own.is_some() { Action::Split(1) } else { Action::Call })
        }
        LegalizeAction::Custom => None,
    }
}
