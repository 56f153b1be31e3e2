//! Decides what to do with a form: what the target's records say, or else what follows from its legal forms.

use crate::Legalizer;
use crate::roles::{self, Role};
use alloc::vec::Vec;
use gisel_vm::ir::{
    Family, FormDetail, Function, Inst, InstForm, Ir, Legal, LegalizeAction, List, Opcode as O,
    OperandSpec, Properties, Standard, Type,
};
use gisel_vm::rewrite::{Machine, Rewriter};
use hashbrown::HashTable;

/// What the sweep does with an opcode before it looks at the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Treatment {
    /// It stays as it is.
    Skip,
    Debug,
    /// It may cancel with what defines its input.
    Fold,
    Plain,
}

/// Where the form of an instruction with one opcode is found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) treatment: Treatment,
    /// An operand for each type index. One past the end stands for the last operand.
    places: [Option<u8>; 3],
    has_detail: bool,
}

impl Shape {
    pub(crate) const SKIP: Shape =
        Shape { treatment: Treatment::Skip, places: [None; 3], has_detail: false };

    /// Those of the standard opcodes, and of the target's opcodes if it has rules of its own.
    pub(crate) fn all(machine: &Machine, own: Option<&Rewriter>) -> Vec<Shape> {
        let is_custom = |opcode| {
            let mut actions = machine.target().description().form_actions.iter();
            own.is_some() && actions.any(|it| it.opcode == opcode)
        };
        let mut shapes = Vec::from_iter(Standard::iter().map(|(opcode, it)| {
            let is_passed = it.family == Family::Intrinsic || opcode == O::G_INVOKE_REGION_START;
            let treatment = match opcode {
                O::COPY | O::G_FREEZE | O::G_CONSTANT | O::G_BITCAST => Treatment::Fold,
                _ if crate::artifacts::is_artifact(opcode) => Treatment::Fold,
                _ if opcode.is_debug() => Treatment::Debug,
                _ if is_passed && !is_custom(opcode) => Treatment::Skip,
                _ if it.properties.contains(Properties::GENERIC) => Treatment::Plain,
                _ => Treatment::Skip,
            };
            let place = |index| {
                let is_it = |spec: OperandSpec| spec.type_index() == Some(index);
                let leading = it.leading_operands().position(is_it).map(|at| at as u8);
                leading.or(it.inputs.fixed.iter().copied().any(is_it).then_some(u8::MAX))
            };
            let (first, last) = (it.inputs.fixed.first(), it.inputs.fixed.last());
            let has_detail = it.properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE)
                || first == Some(&OperandSpec::Predicate)
                || last == Some(&OperandSpec::Immediate)
                || matches!(opcode, O::G_INSERT_VECTOR_ELT | O::G_EXTRACT_VECTOR_ELT);
            Shape { treatment, places: [0, 1, 2].map(place), has_detail }
        }));
        for opcode in machine.target().opcodes().filter(|&it| is_custom(it)) {
            shapes.resize(opcode.index(), Shape::SKIP);
            shapes.push(Shape { treatment: Treatment::Plain, ..Shape::SKIP });
        }
        shapes
    }

    /// The same as [`InstForm::of`], with no search.
    #[inline(always)]
    pub(crate) fn form(&self, function: &Function, inst: Inst) -> InstForm {
        let operands = function.operand_list(inst);
        let ty = |place: Option<u8>| {
            let operand = operands.get(usize::from(place?)).or(operands.last())?;
            Some(function.ty(operand.reg()?))
        };
        let [a, b, c] = self.places;
        let types =
            [ty(a).unwrap_or_default(), ty(b).unwrap_or_default(), ty(c).unwrap_or_default()];
        let detail =
            if self.has_detail { FormDetail::of(function, inst) } else { FormDetail::None };
        InstForm { opcode: function.opcode(inst), types, detail }
    }
}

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

/// The plans that have been made, each with its legalizer and its form.
#[derive(Default)]
pub(crate) struct Plans(HashTable<(usize, InstForm, Plan)>);

#[inline(always)]
fn hash(form: &InstForm) -> u64 {
    let detail = match form.detail {
        FormDetail::None | FormDetail::Lane { .. } => 0,
        FormDetail::Predicate(predicate) => predicate as u64,
        FormDetail::Immediate(value) => value as u64,
        FormDetail::Access { bits, .. } => bits.into(),
    };
    let [a, b, c] = form.types.map(|ty| ty.bits());
    let word = a ^ b << 12 ^ c << 24 ^ u64::from(form.opcode.0) << 32 ^ detail << 44;
    let mixed = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    (mixed >> 64) as u64 ^ mixed as u64
}

impl Plans {
    #[inline(always)]
    pub(crate) fn of(&mut self, legalizer: &Legalizer, form: &InstForm) -> Plan {
        match self.0.find(hash(form), |it| it.0 == legalizer.id && it.1 == *form) {
            Some(entry) => entry.2,
            None => self.add(legalizer, form),
        }
    }

    #[cold]
    fn add(&mut self, legalizer: &Legalizer, form: &InstForm) -> Plan {
        const MOST: usize = 1 << 14;
        if self.0.len() == MOST {
            self.0.clear();
        }
        let plan = legalizer.plan(form);
        self.0.insert_unique(hash(form), (legalizer.id, *form, plan), |it| hash(&it.1));
        plan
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

    fn plan(&self, form: &InstForm) -> Plan {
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
