//! The result types that follow from an instruction's inputs.

use super::{FunctionBuilder, Input, Instruction, Misuse, Result};
use crate::{Family, Opcode, Operand, OperandSpec, Standard, Type, Typing};
use alloc::format;

/// A vector that scales if `like` does, and has its element.
fn vector(lanes: usize, like: Type) -> Option<Type> {
    let lanes = u32::try_from(lanes).ok().filter(|it| (1..=Type::MAX_LANES).contains(it))?;
    Some(if like.is_scalable() {
        Type::scalable_vector(lanes, like)
    } else {
        Type::vector(lanes, like)
    })
}

impl FunctionBuilder {
    /// The type of result `at` of `count`.
    #[inline(always)]
    pub(super) fn result_type(
        &self,
        new: &Instruction<'_>,
        at: usize,
        count: usize,
    ) -> Result<Type> {
        let implied = Standard::of(new.opcode).and_then(|standard| {
            self.shared_type(standard, new, at).or_else(|| self.usual_type(standard, new, count))
        });
        implied.map_or_else(|| self.unknown_type(new, at, count), Ok)
    }

    /// Where the operands are wrong anyway, any type will do for the check to say so.
    #[cold]
    fn unknown_type(&self, new: &Instruction<'_>, at: usize, count: usize) -> Result<Type> {
        let is_miscounted =
            |it: &Standard| !it.results.allows(count) || !it.inputs.allows(new.inputs.len());
        if Standard::of(new.opcode).is_some_and(is_miscounted) {
            return Ok(self.pointer_type());
        }
        let message = format!("the type of result {at} does not follow from the inputs");
        Err(self.misuse(Misuse::ResultType, message))
    }

    #[inline]
    pub(super) fn input_type(&self, input: &Input<'_>) -> Option<Type> {
        if let Input::Value(value) = *input { Some(self.register(value).exact_ty()) } else { None }
    }

    /// The type of an input with the same type index.
    #[inline(always)]
    fn shared_type(&self, standard: &Standard, new: &Instruction<'_>, at: usize) -> Option<Type> {
        let index = standard.results.get(at)?.type_index()?;
        let shares = |spec: &OperandSpec| spec.type_index() == Some(index);
        self.input_type(new.inputs.get(standard.inputs.fixed.iter().position(shares)?)?)
    }

    /// An integer has its kind only in a function whose other types have theirs.
    fn integer(&self, bits: u64) -> Option<Type> {
        let bits = u32::try_from(bits).ok().filter(|it| (1..=Type::MAX_BITS).contains(it))?;
        Some(if self.function.has_kinds() { Type::integer(bits) } else { Type::scalar(bits) })
    }

    /// The only type that the typing rule allows, or else the one that LLVM IR would give.
    fn usual_type(&self, standard: &Standard, new: &Instruction<'_>, count: usize) -> Option<Type> {
        let first = || new.inputs.iter().find_map(|input| self.input_type(input));
        let inputs = new.inputs.len();
        match (standard.typing, standard.family, new.inputs) {
            (Typing::AtomicWithSuccess, ..) => self.integer(1),
            (_, family, _) if family.gives_boolean() => {
                Some(first()?.with_element(self.integer(1)?))
            }
            (Typing::Copy, ..) | (Typing::SameLanes, Family::Integer, _) => first(),
            (Typing::ExtractElement, ..) | (_, Family::Reduction, _) => Some(first()?.element()),
            (Typing::Merge, ..) => self.integer(first()?.bits().checked_mul(inputs as u64)?),
            (Typing::BuildVector, ..) => vector(inputs, first()?),
            (Typing::Concatenate, ..) => {
                vector(inputs.checked_mul(first()?.lanes() as usize)?, first()?)
            }
            (Typing::Shuffle, _, [.., Input::Mask(lanes)]) => vector(lanes.len(), first()?),
            (Typing::Unmerge, ..) => match first()? {
                whole if whole.is_vector() => vector(whole.lanes() as usize / count, whole),
                whole => self.integer(whole.bits() / count as u64),
            },
            (Typing::Constant, _, [Input::Plain(Operand::Int { bits, .. })]) => {
                self.integer((*bits).into())
            }
            (Typing::Constant, _, [Input::Plain(Operand::Float { format, .. })]) => {
                let ty = Type::float(*format);
                Some(if self.function.has_kinds() { ty } else { ty.plain() })
            }
            _ if new.opcode == Opcode::G_LOAD => Some(new.accesses.first()?.ty),
            (_, Family::Address | Family::Stack, _) => {
                standard.results.get(0)?.is_pointer().then(|| self.pointer_type())
            }
            _ => None,
        }
    }
}
