//! The types at which a rule is proved.
//!
//! Registers that must have one type form a *class*, and so does each memory access. A *typing*
//! gives each class a type. A rule with many classes has too many typings to prove them all, so
//! [`Coverage`] picks those that bring something new.

use super::shape::{OperandId, Shape, ShapeInst};
use crate::generate::{Role, has_sensible_types, numbers_in};
use gisel_bytecode::formula::{Arithmetic, Fact, OfTypes, Sort, Term};
use gisel_bytecode::{Check, Formula, Slot, Table};
use gisel_ir::{Family, Opcode, OperandSpec, Type, Typing as Rule};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The widths at which a rule is proved.
pub(super) const WIDTHS: &[u32] = &[1, 7, 8, 16, 32, 64, 128];
/// Those for a rule that admits none of them, beside the numbers in its conditions.
const OTHER_WIDTHS: &[u32] = &[1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256];
/// No vector is wider, unless the rule names it.
const MAX_VECTOR_BITS: u64 = 512;
/// A greater number of lanes in a formula is not tried.
const MAX_NAMED_LANES: u32 = 64;
/// Past this many typings, fewer widths are mixed.
const MAX_TYPINGS: usize = 30_000;

/// The type of each class.
pub(super) type Typing = Vec<Type>;

/// The classes of one shape.
pub(super) struct Classes<'a> {
    shape: &'a Shape,
    checks: &'a [Check],
    /// By operand, for a register.
    of_operand: Vec<Option<usize>>,
    /// By slot, for a load or a store.
    of_access: Vec<Option<usize>>,
    is_boolean: Vec<bool>,
    /// Whether they are a selection rule's.
    pub(super) selects: bool,
}

fn has_access(inst: &ShapeInst) -> bool {
    matches!(inst.standard.family, Family::Load | Family::Store | Family::Indexed | Family::Atomic)
}

/// Types that `formula` may set apart from the usual ones, as it compares a type, a width, a number
/// of lanes or an address space with a constant.
fn types_in(formula: &Formula, pointer_bits: u32) -> Vec<Type> {
    use Arithmetic::{Eq, Le, Lt, Ne};
    let (terms, mut types) = (formula.terms(), Vec::new());
    for term in terms {
        let Term::Arithmetic { function: function @ (Eq | Ne | Lt | Le), inputs } = term else {
            continue;
        };
        let (value, other) = match [0, 1].map(|at| &terms[usize::from(inputs[at])]) {
            [&Term::Const { value }, other] | [other, &Term::Const { value }] => (value, other),
            _ => continue,
        };
        let count = |most| u32::try_from(value).ok().filter(|it| (1..=most).contains(it));
        let is_order = matches!(function, Lt | Le);
        match *other {
            Term::Fact { fact: Fact::Width, .. }
            | Term::OfTypes { function: OfTypes::LaneBits, .. } => {
                types.extend(count(MAX_VECTOR_BITS as u32).filter(|_| !is_order).map(Type::scalar));
            }
            Term::OfTypes { function: OfTypes::Lanes, .. } => {
                let lanes =
                    count(MAX_NAMED_LANES).into_iter().flat_map(|it| it..=it + u32::from(is_order));
                types.extend(lanes.map(|lanes| Type::vector(lanes, Type::scalar(8))));
            }
            Term::OfTypes { function: OfTypes::AddressSpace, .. } => {
                types.extend(count(u16::MAX.into()).map(|it| Type::pointer(it, pointer_bits)));
            }
            Term::Fact { fact, .. } if fact.result() == Sort::Type => {
                types.extend(Type::from_key(value))
            }
            Term::OfTypes { function, .. } if function.result() == Sort::Type => {
                types.extend(Type::from_key(value));
            }
            _ => {}
        }
    }
    types.retain(|ty| !(ty.is_none() || ty.is_scalar() && WIDTHS.contains(&ty.element_bits())));
    types
}

/// The widths for a rule that admits none of [`WIDTHS`].
pub(super) fn other_widths(table: &Table, checks: &[Check]) -> Vec<u32> {
    let numbers = checks.iter().flat_map(|check| match check {
        Check::Expr { test, .. } => numbers_in(&table.exprs()[usize::from(test.0)]).collect(),
        Check::Where { formula } => {
            let number =
                |term: &Term| if let Term::Const { value } = *term { Some(value) } else { None };
            formula.terms().iter().filter_map(number).collect()
        }
        _ => Vec::new(),
    });
    let named = numbers
        .filter_map(|number| u32::try_from(number).ok())
        .filter(|bits| (1..=MAX_VECTOR_BITS as u32).contains(bits));
    Vec::from_iter(BTreeSet::from_iter(named.chain(OTHER_WIDTHS.iter().copied())))
}

/// The greatest width of a lane that is no pointer.
pub(super) fn widest(typing: &[Type]) -> u32 {
    let numbers = typing.iter().filter(|ty| ty.address_space().is_none());
    numbers.map(|ty| ty.element_bits()).max().unwrap_or(0)
}

impl<'a> Classes<'a> {
    pub(super) fn new(shape: &'a Shape, checks: &'a [Check]) -> Classes<'a> {
        let mut leader: Vec<OperandId> = (0..shape.specs.len()).collect();
        let mut unite = |a: OperandId, b: OperandId| {
            let (kept, dropped) = (leader[a], leader[b]);
            leader.iter_mut().filter(|it| **it == dropped).for_each(|it| *it = kept);
        };
        for inst in &shape.insts {
            for at in 0..inst.operands.len() {
                let is_alike = |&other: &usize| {
                    inst.standard.typing == Rule::Copy
                        || inst.type_index(at).is_some()
                            && inst.type_index(at) == inst.type_index(other)
                };
                if let Some(first) = (0..at).find(is_alike) {
                    unite(inst.operands[first], inst.operands[at]);
                }
            }
        }
        let is_register = |id: &OperandId| shape.specs[*id] == OperandSpec::Register;
        for check in checks {
            if let Check::SameType { at, other } | Check::CanReplace { old: at, new: other } =
                *check
                && let [Some(a), Some(b)] = [at, other].map(|it| shape.at(it).filter(is_register))
            {
                unite(a, b);
            }
        }
        let (mut of_operand, mut is_boolean) = (vec![None; leader.len()], Vec::new());
        let mut of_access: Vec<Option<usize>> = Vec::new();
        for (slot, inst) in shape.insts.iter().enumerate() {
            for (at, &id) in inst.operands.iter().enumerate().filter(|it| is_register(it.1)) {
                let class = *of_operand[leader[id]].get_or_insert(is_boolean.len());
                is_boolean.resize(is_boolean.len().max(class + 1), false);
                is_boolean[class] |= Role::of(inst.opcode, inst.type_index(at)) == Role::Boolean;
                of_operand[id] = Some(class);
            }
            let own = || {
                is_boolean.push(false);
                is_boolean.len() - 1
            };
            let twin = of_access.get(shape.first_slot(slot)).copied();
            of_access.push(twin.unwrap_or_else(|| has_access(inst).then(own)));
        }
        Classes { shape, checks, of_operand, of_access, is_boolean, selects: false }
    }

    pub(super) fn shape(&self) -> &'a Shape {
        self.shape
    }

    pub(super) fn count(&self) -> usize {
        self.is_boolean.len()
    }

    /// The class of a register.
    pub(super) fn of_operand(&self, id: OperandId) -> Option<usize> {
        self.of_operand[id]
    }

    pub(super) fn of_access(&self, slot: usize) -> Option<usize> {
        self.of_access[slot]
    }

    /// The typings that suit the opcodes, with one of `candidates` for each class, unless they are too many.
    pub(super) fn typings_among(&self, candidates: &[Vec<Type>]) -> Option<Vec<Typing>> {
        let mut all = Vec::new();
        self.extend(&mut Vec::new(), candidates, MAX_TYPINGS, &mut all).then_some(all)
    }

    /// [`Type::NONE`] for what is no register, or has no type yet.
    pub(super) fn operand_type(&self, typing: &[Type], id: OperandId) -> Type {
        self.of_operand[id].and_then(|class| typing.get(class).copied()).unwrap_or_default()
    }

    pub(super) fn access_type(&self, typing: &[Type], slot: usize) -> Option<Type> {
        typing.get(self.of_access[slot]?).copied()
    }

    /// The typings with lanes of these widths that suit the opcodes, the narrowest and plainest first.
    pub(super) fn typings(&self, widths: &[u32], pointer_bits: u32) -> Vec<Typing> {
        let (mut mixed, mut all) = (widths.to_vec(), Vec::new());
        // Other widths are mostly tried in vain, on a variant that matches nothing.
        let most = if widths == WIDTHS { MAX_TYPINGS } else { MAX_TYPINGS / 30 };
        while !self.extend(&mut Vec::new(), &self.candidates(&mixed, pointer_bits), most, &mut all)
        {
            let Some(&dropped) = mixed.iter().rev().find(|bits| ![1, 8].contains(bits)) else {
                break;
            };
            mixed.retain(|&bits| bits != dropped);
            all.clear();
        }
        for &bits in widths.iter().filter(|bits| !mixed.contains(bits)) {
            let mut more = Vec::new();
            self.extend(
                &mut Vec::new(),
                &self.candidates(&[1, 8, bits], pointer_bits),
                most,
                &mut more,
            );
            all.extend(more.into_iter().filter(|typing| widest(typing) == bits));
        }
        all.sort_by_cached_key(|typing| {
            let is_odd = |&(ty, &is_boolean): &(&Type, &bool)| {
                if is_boolean { ty.element_bits() != 1 } else { ty.element_bits() % 8 != 0 }
            };
            let odd = typing.iter().zip(&self.is_boolean).filter(is_odd).count();
            let pointers = typing.iter().filter(|ty| ty.address_space().is_some()).count();
            (widest(typing).max(8), typing.iter().map(|ty| ty.lanes()).max(), pointers, odd)
        });
        all
    }

    /// The types that each class may have, as far as the checks of that class alone say.
    fn candidates(&self, widths: &[u32], pointer_bits: u32) -> Vec<Vec<Type>> {
        let moves_lanes = |inst: &ShapeInst| {
            matches!(inst.standard.family, Family::Parts | Family::Reduction)
                || inst.opcode == Opcode::G_BITCAST
        };
        let mut elements = Vec::from_iter(widths.iter().map(|&bits| Type::scalar(bits)));
        elements.push(Type::pointer(0, pointer_bits));
        let (mut lanes, mut named) = (vec![1, 2], Vec::new());
        // A rule that has not matched so far may ask for more lanes.
        lanes.extend(
            [3, 4, 8, 16].into_iter().filter(|_| widths.iter().any(|bits| !WIDTHS.contains(bits))),
        );
        for inst in self.shape.insts.iter().filter(|inst| moves_lanes(inst)) {
            lanes.extend([3, 4, inst.operands.len().max(2) as u32 - 1]);
            lanes.extend((inst.opcode != Opcode::G_SHUFFLE_VECTOR).then_some(8));
        }
        for check in self.checks {
            match *check {
                Check::Type { ty, .. } | Check::Shape { ty, .. } => named.push(ty),
                Check::MemorySize { bits, .. } => named.push(Type::scalar(bits)),
                Check::Where { ref formula } => named.extend(types_in(formula, pointer_bits)),
                Check::Pointer { bits: bits @ 1.., .. } => named.push(Type::pointer(0, bits)),
                _ => {}
            }
        }
        elements.extend(named.iter().map(|ty| ty.element()));
        lanes.extend(named.iter().map(|ty| ty.lanes()));
        let vectors =
            lanes.iter().flat_map(|&lanes| elements.iter().map(move |&it| Type::vector(lanes, it)));
        let is_wanted = |ty: &Type| {
            ty.bits() <= MAX_VECTOR_BITS || named.iter().any(|it| it.lanes() == ty.lanes())
        };
        let mut types = Vec::from_iter(vectors.filter(is_wanted));
        types.extend(&named);
        types.sort();
        types.dedup();
        let of_class =
            |class| Vec::from_iter(types.iter().copied().filter(|&ty| self.admits(class, ty)));
        (0..self.is_boolean.len()).map(of_class).collect()
    }

    pub(super) fn admits(&self, class: usize, ty: Type) -> bool {
        let is_in = |at| self.shape.at(at).is_some_and(|id| self.of_operand[id] == Some(class));
        let is_access = |inst: Slot| self.of_access[usize::from(inst.0)] == Some(class);
        self.checks.iter().all(|check| match *check {
            Check::Type { at, ty: wanted } if is_in(at) => ty.key() == wanted.key(),
            Check::Shape { at, ty: wanted } if is_in(at) => ty.shape_key() == wanted.shape_key(),
            Check::MemorySize { inst, bits } if is_access(inst) => ty.bits() == u64::from(bits),
            _ => true,
        })
    }

    /// Adds each typing that starts with `typing`. It fails once there are more than `most`.
    fn extend(
        &self,
        typing: &mut Typing,
        candidates: &[Vec<Type>],
        most: usize,
        all: &mut Vec<Typing>,
    ) -> bool {
        let Some(options) = candidates.get(typing.len()) else {
            all.push(typing.clone());
            return all.len() <= most;
        };
        let is_completed = |&slot: &usize| {
            let classes = self.shape.insts[slot].operands.iter().map(|&id| self.of_operand[id]);
            classes.chain([self.of_access[slot]]).max() == Some(Some(typing.len()))
        };
        let completed = Vec::from_iter((0..self.shape.insts.len()).filter(is_completed));
        options.iter().all(|&ty| {
            typing.push(ty);
            let suits = completed.iter().all(|&slot| self.suits(slot, typing));
            let has_room = !suits || self.extend(typing, candidates, most, all);
            typing.pop();
            has_room
        })
    }

    /// Whether the verifier accepts these types for an instruction, and a front end would give them.
    fn suits(&self, slot: usize, typing: &[Type]) -> bool {
        let (inst, mut types) = (&self.shape.insts[slot], [Type::NONE; 3]);
        for (at, &id) in inst.operands.iter().enumerate() {
            if let Some(index) = inst.type_index(at) {
                types[index] = self.operand_type(typing, id);
            }
        }
        let (standard, count) = (inst.standard, inst.operands.len());
        let is_usual = match standard.typing {
            Rule::Splat => types[0].element() == types[1],
            Rule::Unmerge => !types[0].is_vector() || types[0].element() == types[1].element(),
            Rule::BuildTruncated => types.iter().all(|ty| ty.address_space().is_none()),
            _ if standard.family == Family::Reduction => types
                .iter()
                .all(|ty| ty.is_none() || ty.element() == types[0] && ty.address_space().is_none()),
            _ => true,
        };
        let has_format = |index: usize| {
            let is_float =
                !types[index].is_none() && Role::of(inst.opcode, Some(index)) == Role::Float;
            !is_float
                || types[index].float_format().is_some() && types[index].address_space().is_none()
        };
        let value = types[usize::from(inst.opcode == Opcode::G_INDEXED_STORE)];
        let is_whole_lanes = |access: Type| {
            access == value
                || access == value.with_element(Type::scalar(access.element_bits()))
                    && access.bits().is_multiple_of(8)
                    && access.bits() < value.bits()
        };
        // Between an integer and a float, which have one type here.
        let changes_kind = self.selects && standard.typing == Rule::Bitcast && types[0] == types[1];
        (standard.accepts_types(types) || changes_kind)
            && is_usual
            && has_format(0)
            && has_format(1)
            && standard.typing.pieces(types).is_none_or(|pieces| pieces + 1 == count)
            && has_sensible_types(inst.opcode, standard, types)
            && self.access_type(typing, slot).is_none_or(is_whole_lanes)
    }

    /// What proving the rule at `typing` would add to a [`Coverage`].
    pub(super) fn traits(&self, typing: &[Type]) -> Vec<Trait> {
        let rank = |of: fn(Type) -> u64| {
            Vec::from_iter(
                typing.iter().map(|&ty| typing.iter().filter(|&&it| of(it) < of(ty)).count()),
            )
        };
        let lanes = Vec::from_iter(typing.iter().map(|ty| ty.lanes()));
        let is_scalar = lanes.iter().all(|&lanes| lanes == 1);
        let mut traits = vec![Trait::Order(rank(|ty| ty.element_bits().into()), is_scalar)];
        traits.extend([Trait::Order(rank(Type::bits), is_scalar), Trait::Lanes(lanes)]);
        let numbers = Vec::from_iter((0..typing.len()).filter(|&class| !self.is_boolean[class]));
        if numbers.windows(2).all(|pair| typing[pair[0]] == typing[pair[1]]) {
            traits.extend(numbers.first().map(|&class| Trait::Uniform(typing[class])));
        }
        for (a, ty) in typing.iter().enumerate() {
            traits.push(Trait::One(a, ty.element(), is_scalar));
            if is_scalar && !self.is_boolean[a] {
                let earlier = numbers.iter().take_while(|&&b| b < a);
                traits.extend(earlier.map(|&b| Trait::Pair([(a, *ty), (b, typing[b])])));
            }
        }
        traits
    }
}

/// Something that a typing has. The flags say whether the typing is without vectors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Trait {
    /// A class has lanes of this type.
    One(usize, Type, bool),
    /// Two classes, neither of booleans, have these scalar types.
    Pair([(usize, Type); 2]),
    /// All classes but those of booleans have this type.
    Uniform(Type),
    /// For each class, how many are narrower.
    Order(Vec<usize>, bool),
    /// The lanes of each class.
    Lanes(Vec<u32>),
}

/// The traits of the typings at which a rule has matched so far.
pub(super) type Coverage = FxHashSet<Trait>;
