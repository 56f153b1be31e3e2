//! Chooses the types that a pattern leaves open, by proposing some until the opcode table agrees.

use super::pattern::{Demand, PatternInst};
use super::{Generator, Style, literals};
use crate::chance::Chance;
use crate::eval::{Number, is_float_width};
use fastrand::Rng;
use gisel_ir::{Family, Function, Ir, Legal, Opcode, OperandSpec, Standard, Type, Typing};
use std::mem;

/// How many times types are proposed for one instruction.
const PROPOSALS: u32 = 240;

/// The widths from which one function takes its integers.
pub(super) fn widths(style: Style, pointer_bits: u32, rng: &mut Rng) -> &'static [u32] {
    // Most are small enough to try every input.
    #[rustfmt::skip]
    const VARIED: &[&[u32]] = &[
        &[1, 2, 3], &[1, 2, 4], &[2, 3, 4], &[2, 4, 8], &[3, 4, 6], &[4, 8, 16], &[8, 16, 32],
        &[8, 32, 64], &[16, 32, 64], &[32, 64, 128], &[7, 33, 65], &[64, 128, 256],
        &[1, 4, 8], &[1, 2, 16],
    ];
    const USUAL: &[u32] = &[64, 32, 64, 32, 32, 64, 16, 8, 128, 1];
    match style {
        Style::Varied => rng.pick(VARIED),
        _ => &USUAL[usize::from(pointer_bits != 64)..],
    }
}

/// What the registers with one type index hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Integer,
    Float,
    Boolean,
    /// An offset, or the number of a lane.
    Index,
    /// How far to shift or rotate.
    Amount,
    /// Whole bytes, as in memory.
    Bytes,
}

impl Role {
    pub(crate) fn of(opcode: Opcode, index: Option<usize>) -> Role {
        let (Some(standard), Some(index)) = (Standard::of(opcode), index) else {
            return Role::Integer;
        };
        match (standard.family, standard.typing, index) {
            (Family::Float, Typing::Extend | Typing::Truncate, _)
            | (Family::Float | Family::IntegerToFloat, _, 0)
            | (Family::FloatCompare | Family::FloatToInteger, _, 1) => Role::Float,
            _ if matches!(opcode, Opcode::G_FCONSTANT | Opcode::G_FCOPYSIGN) => Role::Float,
            (Family::Compare | Family::FloatCompare, _, 0)
            | (Family::Select | Family::Overflow, _, 1) => Role::Boolean,
            (_, Typing::PointerOffset | Typing::IntegerToPointer, _) | (_, _, 2) => Role::Index,
            (Family::Integer, _, 1) if standard.inputs.fixed[0].type_index() == Some(0) => {
                Role::Amount
            }
            (Family::Load | Family::Store | Family::Indexed | Family::Atomic, _, _)
            | (_, Typing::ByteSwap, _) => Role::Bytes,
            _ => Role::Integer,
        }
    }
}

impl Generator<'_> {
    /// Gives every register of `inst` a type.
    pub(super) fn choose_types(
        &mut self,
        inst: &PatternInst,
        demands: &mut [Demand],
    ) -> Option<()> {
        let (mut open, mut known) = (Vec::new(), Vec::new());
        self.take_legal_form(inst, demands);
        for (at, &id) in inst.operands.iter().enumerate() {
            let demand = &mut demands[id];
            if demand.spec == OperandSpec::Any {
                let is_register = demand.is_hooked && !self.one_in(4);
                demand.spec =
                    if is_register { OperandSpec::Register } else { OperandSpec::Immediate };
            }
            let (is_register, id) = (demand.spec == OperandSpec::Register, demand.typed_as);
            let demand = &mut demands[id];
            if mem::take(&mut demand.is_loose) && demand.is_pointer && !demand.ty.is_none() {
                let pointer = Type::pointer(demand.address_space, demand.ty.element_bits());
                demand.ty = demand.ty.with_element(pointer);
            }
            if !demand.ty.is_none() {
                known.push(demand.ty);
            } else if is_register && open.iter().all(|&(other, _)| other != id) {
                open.push((id, Role::of(inst.opcode, inst.type_index(at))));
            }
        }
        // A witness has the types that its rule gives, and the verifier says what is wrong with them.
        let is_witness = self.depth == 0 && !self.is_varied();
        if open.is_empty() {
            return (is_witness || self.suits(inst, inst.types(demands), false)).then_some(());
        }
        let (style, given) = (self.style, known.len());
        let found = (0..PROPOSALS).any(|proposal| {
            known.truncate(given);
            for &(id, role) in &open {
                // The first type stays the plainest while there is hope for it.
                if style == Style::Plainest {
                    let stays = proposal == 0 || known.is_empty() && proposal < PROPOSALS / 3;
                    self.style = if stays { style } else { Style::Usual };
                }
                let like = (!known.is_empty()).then(|| self.pick(&known));
                demands[id].ty = self.propose(&demands[id], role, like, inst);
                known.push(demands[id].ty);
            }
            self.suits(inst, inst.types(demands), is_witness && proposal >= PROPOSALS / 2)
        });
        self.style = style;
        found.then_some(())
    }

    pub(super) fn legal_forms(&self, opcode: Opcode) -> impl Iterator<Item = &Legal> {
        let first = self.legal.partition_point(|form| form.opcode < opcode);
        self.legal[first..].iter().take_while(move |form| form.opcode == opcode)
    }

    /// Gives `inst` types at which the table calls it legal, if there are any that fit.
    fn take_legal_form(&mut self, inst: &PatternInst, demands: &mut [Demand]) {
        let typed = |form: &Legal, at: usize| form.types.get(inst.type_index(at)?).copied();
        let fits = |form: &&Legal| {
            let agrees = |(at, &id): (usize, &usize)| {
                let Demand { ty: own, is_loose, is_pointer, .. } = demands[demands[id].typed_as];
                typed(form, at).is_none_or(|ty| {
                    let is_alike = own.is_none() || is_loose && own.shape_key() == ty.shape_key();
                    own == ty || is_alike && (!is_pointer || ty.address_space().is_some())
                })
            };
            let bits = inst.memory.as_ref().and_then(|memory| memory.bits);
            inst.operands.iter().enumerate().all(agrees)
                && bits.is_none_or(|bits| [0, bits].contains(&form.memory_bits))
        };
        let forms: Vec<Legal> = self.legal_forms(inst.opcode).filter(fits).cloned().collect();
        // Now and then go without, for a rule that takes more than the table calls legal.
        if forms.is_empty() || self.one_in(8) {
            return;
        }
        let form = self.pick(&Vec::from_iter(&forms));
        for (at, &id) in inst.operands.iter().enumerate() {
            if let Some(ty) = typed(form, at) {
                let demand = &mut demands[demands[id].typed_as];
                (demand.ty, demand.is_loose) = (ty, false);
            }
        }
    }

    /// A type for a register, mostly one that is related to `like`, the type of another operand.
    fn propose(
        &mut self,
        demand: &Demand,
        role: Role,
        like: Option<Type>,
        inst: &PatternInst,
    ) -> Type {
        let hints = &self.rule.hints;
        if !hints.types.is_empty() && !demand.is_pointer && self.rng.one_in(3) {
            return self.rng.pick(&hints.types);
        }
        let mut hinted =
            || (!hints.sizes.is_empty() && self.one_in(4)).then(|| self.rng.pick(&hints.sizes));
        let (hinted_bits, hinted_lanes) = (hinted(), hinted().filter(|&lanes| lanes <= 32));
        let like = like.filter(|ty| !ty.is_pointer());
        let is_index = role == Role::Index
            || role == Role::Amount && !self.is_varied() && like.is_none_or(|ty| !ty.is_vector());
        let element = match role {
            _ if demand.is_pointer || like.is_none() && self.one_in(32) => {
                Type::pointer(demand.address_space, self.pointer_bits)
            }
            _ if is_index && !self.one_in(8) => return Type::scalar(self.pointer_bits),
            Role::Boolean if !self.one_in(4) => Type::scalar(1),
            Role::Float => Type::scalar(self.pick(&[32, 64, 16])),
            Role::Bytes => Type::scalar(self.pick(&[32, 64, 16, 8])),
            _ => Type::scalar(hinted_bits.unwrap_or_else(|| self.pick(self.widths))),
        };
        let base = like.unwrap_or(element);
        let (bits, lanes, whole) = (base.element_bits(), base.lanes(), base.bits().max(1) as u32);
        let pieces = match self.style {
            _ if inst.is_counted && inst.operands.len() > 3 && self.rng.bool() => {
                inst.operands.len() as u32 - 1
            }
            Style::Varied => self.pick(&[2, 2, 2, 3, 4, 4]),
            _ => self.pick(&[128 / whole, 64 / whole, 2]).max(2),
        };
        let pieces = hinted_lanes.unwrap_or(pieces);
        let vector = |lanes| match base.is_scalable() {
            true => Type::scalable_vector(lanes, base),
            false => Type::vector(lanes, base),
        };
        let Some(like) = like else {
            return match self.one_in(if hints.reads_lanes { 2 } else { 5 }) {
                true if self.one_in(6) => {
                    Type::scalable_vector(pieces.next_power_of_two(), element)
                }
                true => vector(pieces),
                false => element,
            };
        };
        // A boolean has the lanes of what it is about, but says nothing of their width.
        let takes_lanes =
            if role == Role::Boolean || bits == 1 { !self.one_in(4) } else { self.one_in(3) };
        if demand.is_pointer || takes_lanes {
            return if self.one_in(4) { element } else { like.with_element(element) };
        } else if !self.one_in(3) {
            return like;
        }
        self.pick(&[
            like.element(),
            like.with_element(Type::scalar(bits * 2)),
            like.with_element(Type::scalar(bits / 2)),
            vector(lanes * pieces),
            vector((lanes / pieces).max(1)),
            Type::scalar(whole),
            Type::scalar(whole * pieces),
            Type::scalar(whole / pieces),
            Type::vector(2, Type::scalar(whole / 2)),
            Type::scalable_vector(pieces.next_power_of_two(), like),
        ])
    }

    /// Whether `inst` may have these types. Unless `is_lenient`, they must also be ones that a front
    /// end would give it.
    fn suits(&self, inst: &PatternInst, types: [Type; 3], is_lenient: bool) -> bool {
        let Some(standard) = Standard::of(inst.opcode) else { return true };
        let ([first, second, _], given) = (types, inst.operands.len().saturating_sub(1));
        let has_pieces = |count| if inst.is_counted { count == given } else { count >= given };
        let is_round = |ty: &Type| ty.is_none() || ty.bits().is_power_of_two();
        let is_usual = match standard.typing {
            Typing::Splat => first.element() == second,
            Typing::Shuffle => !first.is_scalable(),
            Typing::Unmerge => !first.is_vector() || first.element() == second.element(),
            Typing::LowBits => first.element_bits() > 1,
            Typing::Access => first.bits() % 8 == 0,
            Typing::NarrowAccess => first.bits() % 8 == 0 && first.element_bits() > 8,
            _ if standard.family == Family::Reduction => types.iter().any(|ty| ty.is_vector()),
            _ => true,
        };
        standard.accepts_types(types)
            && (standard.typing != Typing::Splat || first.is_scalable())
            && standard.typing.pieces(types).is_none_or(has_pieces)
            && (is_lenient
                || is_usual
                    && has_sensible_types(inst.opcode, standard, types)
                    && (self.is_varied() || types.iter().all(is_round)))
    }
}

/// Whether the instructions of `function` keep those of LLVM's rules that the verifier leaves alone,
/// such as that a float has the width of some format, and no copy is too long to expand.
pub fn is_sensible(function: &Function) -> bool {
    function.insts().all(|inst| {
        let opcode = function.opcode(inst);
        let Some(standard) = Standard::of(opcode) else { return true };
        let types = standard.check(function, inst, function.operand_list(inst));
        let Ok(types @ [value, ..]) = types else { return true };
        let has_whole_lanes =
            |ty: Type| ty == value || ty.bits().is_multiple_of(8) && ty.lanes() == value.lanes();
        let is_short = |length: &Number| length.to::<u8>().is_some();
        has_sensible_types(opcode, standard, types)
            && (opcode != Opcode::G_MEMCPY_INLINE
                || literals::integers(function).iter().all(is_short))
            && (!matches!(standard.family, Family::Load | Family::Store)
                || function.accesses(inst).iter().all(|access| has_whole_lanes(access.facts.ty)))
    })
}

pub(crate) fn has_sensible_types(opcode: Opcode, standard: &Standard, types: [Type; 3]) -> bool {
    let ([first, second, third], mut present) = (types, types.iter().filter(|ty| !ty.is_none()));
    let are_numbers = types.iter().all(|ty| ty.address_space().is_none());
    let are_alike = present.all(|ty| first.with_element(*ty) == *ty);
    let is_index = third.is_scalar() && third.element_bits() >= 8;
    let has_format = |index: usize| {
        let is_float = !types[index].is_none() && Role::of(opcode, Some(index)) == Role::Float;
        !is_float || is_float_width(types[index].element_bits())
    };
    match (standard.family, standard.typing) {
        _ if !has_format(0) || !has_format(1) => false,
        (_, Typing::ExtractElement) => first == second.element() && is_index,
        (_, Typing::InsertElement) => first.element() == second && is_index,
        (_, Typing::PointerOffset) => first.element_bits() == second.element_bits(),
        (_, Typing::Bitcast) => are_numbers,
        // A count of bits must fit its result.
        (Family::Integer, Typing::SameLanes) if standard.inputs.fixed.len() == 1 => {
            are_numbers && Number::from(second.element_bits()).fits(first.element_bits(), false)
        }
        (family, _)
            if family.has_floats() || matches!(family, Family::Integer | Family::Overflow) =>
        {
            are_numbers && are_alike
        }
        _ => true,
    }
}
