//! Whether an instruction suits its opcode. The verifier asks it of what a rule matches, and the
//! driver of what the rule builds, so a proof may assume both.

use super::execution::Literal;
use super::program::{Instruction, Operand, Program};
use super::term::Term;
use gisel_ir::{Family, OperandSpec, Predicate, Standard, Type, Typing};

fn is_of_kind(operand: &Operand, spec: OperandSpec) -> bool {
    use {Literal as L, OperandSpec as S};
    match operand {
        Operand::Reg(_) => spec == S::Register || spec == S::Any || spec.type_index().is_some(),
        Operand::Literal(literal) => matches!(
            (literal, spec),
            (_, S::Any)
                | (L::Immediate(_), S::Immediate)
                | (L::Integer(_), S::Integer)
                | (L::Float(_), S::Float)
                | (L::Predicate(_), S::Predicate)
                | (L::Mask(_), S::Mask)
                | (L::Name(_), S::Block | S::Symbol | S::Intrinsic)
        ),
    }
}

/// Whether the signed `term` is from `least` to `most`.
fn is_within(term: Term, least: i64, most: i64) -> Term {
    term.like(least).at_most(term, true) & term.at_most(term.like(most), true)
}

impl Program {
    /// The types of `inst` by type index, if its operands are of the right kinds, and their types agree.
    fn types_of(&self, inst: &Instruction, standard: &Standard) -> Option<[Type; 3]> {
        let counts = standard.results.allows(inst.results.len())
            && standard.inputs.allows(inst.inputs.len());
        let results =
            inst.results.iter().map(|&reg| Operand::Reg(reg)).zip(standard.results.iter());
        let mut types = [Type::NONE; 3];
        for (operand, spec) in
            results.chain(inst.inputs.iter().cloned().zip(standard.inputs.iter()))
        {
            is_of_kind(&operand, spec).then_some(())?;
            if let Some((index, reg)) = spec.type_index().zip(operand.reg()) {
                (types[index].is_none() || types[index] == self.ty(reg)).then_some(())?;
                types[index] = self.ty(reg);
            }
        }
        let count = inst.results.len() + inst.inputs.len();
        // With kinds, a cast may be between two types of one width.
        let is_cast_of_kind = standard.typing == Typing::Bitcast && types[0] == types[1];
        let has_pieces = standard.typing.pieces(types).is_none_or(|pieces| pieces + 1 == count);
        (counts && (is_cast_of_kind || standard.accepts_types(types)) && has_pieces)
            .then_some(types)
    }

    pub(super) fn is_well_formed(&self, inst: &Instruction) -> Term {
        let Some(standard) = Standard::of(inst.opcode) else { return Term::truth(true) };
        let Some(types @ [first, second, _]) = self.types_of(inst, standard) else {
            return Term::truth(false);
        };
        let literals = inst.inputs.iter().find_map(|operand| match operand {
            Operand::Literal(literal) => Some(literal.terms()),
            Operand::Reg(_) => None,
        });
        let (literals, bits) = (literals.unwrap_or_default(), i64::from(first.element_bits()));
        let has_pointers = types.iter().any(|ty| ty.address_space().is_some());
        match standard.typing {
            _ if inst.is_new && standard.family == Family::Integer && has_pointers => {
                Term::truth(false)
            }
            Typing::Copy => Term::truth(
                inst.inputs[0].reg().map(|reg| self.ty(reg)) == Some(self.ty(inst.results[0])),
            ),
            Typing::Constant => Term::truth(literals[0].bits() == first.element_bits()),
            Typing::LowBits => is_within(literals[0], 1, bits - 1),
            Typing::Compare => {
                let suits = |it: &&Predicate| it.is_int() == (standard.family == Family::Compare);
                Term::any(Predicate::ALL.iter().filter(suits).map(|&it| literals[0].is(it as u8)))
            }
            Typing::Access => Term::truth(
                inst.access.is_some_and(|it| it.ty.bits() <= first.bits().next_multiple_of(8)),
            ),
            Typing::NarrowAccess => {
                Term::truth(inst.access.is_some_and(|it| it.ty.bits() < first.bits()))
            }
            Typing::Extract | Typing::Insert => {
                is_within(literals[0], 0, first.bits().abs_diff(second.bits()) as i64)
            }
            Typing::ExtractSubvector | Typing::InsertSubvector => {
                let is_insert = standard.typing == Typing::InsertSubvector;
                let [whole, part] =
                    if is_insert { [first, second] } else { [second, first] }.map(Type::lanes);
                Term::any((0..whole / part).map(|at| literals[0].is(at * part)))
            }
            Typing::Shuffle => {
                let is_inside = |&lane: &Term| lane.less(lane.like(2 * second.lanes()), true);
                Term::truth(literals.len() == first.lanes() as usize)
                    & Term::all(literals.iter().map(is_inside))
            }
            // The verifier does not look at a scale, but only these have a meaning.
            _ if standard.family == Family::FixedPoint && !inst.is_new => {
                is_within(literals[0], 0, bits)
            }
            _ => Term::truth(true),
        }
    }
}
