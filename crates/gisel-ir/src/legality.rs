//! What a target says about legalization, beyond its [legal forms](crate::Legal).

use crate::{
    AtomicOrdering, Constants, Family, Feature, Inst, Ir, List, Opcode, Operand, Predicate,
    Standard, Type,
};
use alloc::{string::String, vec::Vec};
use core::fmt;

/// What a legal form asks of an instruction besides its types.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FormLimits {
    /// The predicates that a comparison may have; empty for any.
    pub predicates: Vec<Predicate>,
    /// The values that its immediate may have; empty for any.
    pub immediates: Vec<i64>,
    /// Whether a load or store may be less aligned than its size.
    pub unaligned: bool,
    /// Whether a load or store that is wider than a pointer may be atomic.
    pub wide_atomic: bool,
    /// Whether the lane to insert or extract must be a constant.
    pub constant_lane: bool,
}

/// One step towards a legal form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum LegalizeAction {
    /// Computes with lanes of the wider type `to` at one type `index`.
    Widen { index: u8, to: Type },
    /// Works on the halves of an integer.
    Narrow,
    /// Works on pieces of so many `lanes`. With 1, it scalarizes.
    Split { lanes: u32 },
    /// Adds undefined lanes, until there are so many `lanes`.
    Pad { lanes: u32 },
    /// Says the same in other instructions.
    Expand,
    /// Calls the function of this `name`, or if that is empty the usual one.
    Call { name: String },
    /// Tries the target's own rules, though the form may be legal.
    Custom,
}

/// The action that a target asks for on some forms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FormAction {
    /// Their opcode.
    pub opcode: Opcode,
    /// Their first types, by type index.
    pub types: List<Type, 2>,
    /// The features that it needs.
    pub features: Vec<Feature>,
    /// What to do.
    pub action: LegalizeAction,
}

/// All of an instruction that decides whether it is legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstForm {
    /// Its opcode.
    pub opcode: Opcode,
    /// Its types by type index, and [`Type::NONE`] at the indices that it lacks.
    pub types: [Type; 3],
    /// What else counts for its opcode.
    pub detail: FormDetail,
}

/// What counts in an [`InstForm`] besides its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum FormDetail {
    /// Nothing does, or any detail will do.
    None,
    /// The predicate of a comparison.
    Predicate(Predicate),
    /// The last operand, where that is an immediate.
    Immediate(i64),
    /// Whether the lane to insert or extract `is_constant`.
    Lane { is_constant: bool },
    /// An access of so many `bits`, which `is_aligned` to its size or not, and `is_atomic` or not.
    Access { bits: u32, is_aligned: bool, is_atomic: bool },
}

impl InstForm {
    /// The form with these first types, and any detail.
    #[inline]
    pub fn new(opcode: Opcode, first: &[Type]) -> InstForm {
        let types = [0, 1, 2].map(|at| first.get(at).copied().unwrap_or_default());
        InstForm { opcode, types, detail: FormDetail::None }
    }

    /// The form of `inst`, which must be well formed.
    pub fn of(ir: &impl Ir, inst: Inst) -> InstForm {
        let (opcode, mut types) = (ir.opcode(inst), [Type::NONE; 3]);
        let results = ir.operands(inst).take_while(|operand| operand.is_def()).count();
        for (at, operand) in ir.operands(inst).enumerate() {
            let spec = Standard::of(opcode).and_then(|it| it.operand(results, at));
            if let Some((index, reg)) = spec.and_then(|it| it.type_index()).zip(operand.reg()) {
                types[index] = ir.ty(reg);
            }
        }
        InstForm { opcode, types, detail: FormDetail::of(ir, inst) }
    }

    /// The types at the indices that it has.
    #[inline]
    pub fn types(&self) -> &[Type] {
        &self.types[..self.types.iter().take_while(|ty| !ty.is_none()).count()]
    }

    /// Whether it starts with these types, whatever their kinds.
    #[inline]
    pub fn starts_with(&self, types: &[Type]) -> bool {
        types.iter().zip(self.types()).all(|(a, b)| a.key() == b.key())
    }
}

impl FormDetail {
    /// The detail of `inst`.
    #[inline(always)]
    pub fn of(ir: &impl Ir, inst: Inst) -> FormDetail {
        let opcode = ir.opcode(inst);
        let last = || ir.operand(inst, ir.num_operands(inst).checked_sub(1)?);
        let detail = match opcode.family() {
            Family::Load | Family::Store | Family::Atomic | Family::Indexed => {
                ir.memory(inst, 0).map(|access| FormDetail::Access {
                    bits: access.ty.bits().try_into().unwrap_or(u32::MAX),
                    is_aligned: 8 << access.align_log2.min(32) >= access.ty.bits(),
                    is_atomic: access.ordering != AtomicOrdering::NotAtomic,
                })
            }
            _ if matches!(opcode, Opcode::G_INSERT_VECTOR_ELT | Opcode::G_EXTRACT_VECTOR_ELT) => {
                let lane = last().and_then(Operand::reg);
                lane.map(|lane| FormDetail::Lane { is_constant: ir.int(lane).is_some() })
            }
            _ => match (ir.operand(inst, 1), last()) {
                (Some(Operand::Predicate(predicate)), _) => Some(FormDetail::Predicate(predicate)),
                (_, Some(Operand::Imm(value))) => Some(FormDetail::Immediate(value)),
                _ => None,
            },
        };
        detail.unwrap_or(FormDetail::None)
    }
}

/// Prints as `G_LOAD s32, p0 (16 bits, unaligned)`.
impl fmt::Display for InstForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Standard::of(self.opcode).map_or("an instruction", |it| it.name))?;
        for (at, ty) in self.types().iter().enumerate() {
            write!(f, "{} {ty}", if at == 0 { "" } else { "," })?;
        }
        match self.detail {
            FormDetail::None | FormDetail::Lane { is_constant: true } => Ok(()),
            FormDetail::Lane { is_constant: false } => f.write_str(" (a variable lane)"),
            FormDetail::Predicate(predicate) => write!(f, " {}", predicate.text()),
            FormDetail::Immediate(value) => write!(f, " (immediate {value})"),
            FormDetail::Access { bits, is_aligned, is_atomic } => {
                let aligned = if is_aligned { "" } else { ", unaligned" };
                write!(f, " ({bits} bits{aligned}{})", if is_atomic { ", atomic" } else { "" })
            }
        }
    }
}
