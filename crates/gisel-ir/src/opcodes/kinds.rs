//! What an opcode makes of the [kinds](Kind) of its types.
//!
//! The typing rules go by width, as LLVM 22's do. Kinds add one rule that the verifier enforces:
//! operands that must have one type must not be of two kinds. LLVM lets `G_AND` read an `f32`, but
//! has no pattern to select it, so a rewrite also keeps to the kinds that an opcode is meant for.

use crate::{Family, Kind, Opcode, Operand, Standard, Typing};

/// What an opcode takes the bits of one of its types for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// It only moves them.
    Bits,
    /// Integers.
    Integer,
    /// Floats.
    Float,
    /// That depends on the intrinsic, or on the target.
    Unknown,
}

impl Domain {
    /// Whether the opcode is meant for values of this kind.
    pub fn accepts(self, kind: Kind) -> bool {
        match self {
            Domain::Bits | Domain::Unknown => true,
            Domain::Integer => !kind.is_float(),
            Domain::Float => kind != Kind::Integer,
        }
    }
}

impl Opcode {
    /// What a generic opcode takes the operand at `at` for, in an instruction with so many `results`.
    pub fn domain(self, results: usize, at: usize) -> Domain {
        use {Domain::*, Opcode as O};
        let Some(standard) = Standard::of(self) else { return Unknown };
        let index = standard.operand(results, at).and_then(|spec| spec.type_index());
        let by_index = |first, others| if index == Some(0) { first } else { others };
        match self {
            O::G_BITCAST => Bits,
            O::G_CONSTANT | O::G_VSCALE | O::G_STEP_VECTOR | O::G_SEXTLOAD | O::G_ZEXTLOAD => {
                Integer
            }
            O::G_FPOWI | O::G_FLDEXP | O::G_STRICT_FLDEXP | O::G_FFREXP => by_index(Float, Integer),
            O::G_VECTOR_COMPRESS => by_index(Bits, Integer),
            O::G_INSERT_VECTOR_ELT | O::G_EXTRACT_VECTOR_ELT if index == Some(2) => Integer,
            _ if standard.is_marked_float => Float,
            _ => match standard.family {
                Family::Float => Float,
                Family::FloatCompare | Family::FloatToInteger => by_index(Integer, Float),
                Family::IntegerToFloat => by_index(Float, Integer),
                Family::Select => by_index(Bits, Integer),
                Family::Intrinsic => Unknown,
                Family::Pointer
                | Family::Cast
                | Family::Integer
                | Family::Overflow
                | Family::FixedPoint
                | Family::Compare
                | Family::Reduction
                | Family::Branch => Integer,
                _ => Bits,
            },
        }
    }
}

impl Standard {
    /// A number below 3 that the operand at `at` shares with all that must be of its kind.
    pub fn kind_group(&self, results: usize, at: usize) -> Option<usize> {
        use Typing::*;
        let index = self.operand(results, at)?.type_index();
        match self.typing {
            Copy | Phi => Some(0),
            BuildVector | Shuffle | ExtractSubvector | InsertSubvector => index.map(|_| 0),
            _ => index,
        }
    }

    /// Two operands that must be of one kind and are not. `kind` gives that of the register operand
    /// with an index.
    pub fn kind_conflict(
        &self,
        operands: &[Operand],
        kind: impl Fn(usize) -> Kind,
    ) -> Option<[usize; 2]> {
        let results = operands.iter().take_while(|operand| operand.is_def()).count();
        let mut first = [None; 3];
        let with_kind = |&at: &usize| operands[at].reg().is_some() && kind(at) != Kind::Any;
        (0..operands.len()).filter(with_kind).find_map(|at| {
            let other = *first[self.kind_group(results, at)?].get_or_insert(at);
            (kind(other) != kind(at)).then_some([other, at])
        })
    }
}
