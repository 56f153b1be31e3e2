//! What the legalizer reports.

use alloc::{string::String, vec::Vec};
use core::{fmt, ops};
use gisel_vm::RuleId;
use gisel_vm::ir::calls::CallError;
use gisel_vm::ir::{FormDetail, Inst, InstForm, Standard, Type};
use gisel_vm::rewrite::CombineError;

/// What legalization did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LegalizeStats {
    /// Steps of any kind.
    pub steps: u64,
    /// Those of them that were rules.
    pub rules_fired: u64,
    /// Those that were library calls.
    pub library_calls: u64,
}

impl ops::AddAssign for LegalizeStats {
    fn add_assign(&mut self, other: LegalizeStats) {
        self.steps += other.steps;
        self.rules_fired += other.rules_fired;
        self.library_calls += other.library_calls;
    }
}

/// One of the two tables of a legalizer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleSet {
    /// The expansions that serve every target.
    Library,
    /// The target's own rules.
    Target,
}

/// What the legalizer has done with one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Step {
    /// A cast, a merge, a copy or a freeze has cancelled with what defines its input.
    Fold,
    /// The operands of one type `index` have got the type `to`.
    Retype { index: u8, to: Type },
    /// It works on the halves of an integer.
    Narrow,
    /// It works on pieces of so many `lanes`.
    Split { lanes: u32 },
    /// It works on a longer vector, of so many `lanes`.
    Pad { lanes: u32 },
    /// Code of the legalizer has said the same in other instructions.
    Expand,
    /// It has become a call.
    Call,
    /// A `rule` of a `set` has fired.
    Rule { set: RuleSet, rule: RuleId },
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Step::Fold => f.write_str("fold"),
            Step::Retype { index, to } => write!(f, "change type {index} to {to}"),
            Step::Narrow => f.write_str("narrow"),
            Step::Split { lanes: 1 } => f.write_str("scalarize"),
            Step::Split { lanes } => write!(f, "split in pieces of {lanes} lanes"),
            Step::Pad { lanes } => write!(f, "pad to {lanes} lanes"),
            Step::Expand => f.write_str("expand"),
            Step::Call => f.write_str("call a library"),
            Step::Rule { set: RuleSet::Library, rule } => write!(f, "expansion {}", rule.0),
            Step::Rule { set: RuleSet::Target, rule } => write!(f, "the target's rule {}", rule.0),
        }
    }
}

/// Why a function was not legalized. It is still correct, but only legal in part.
///
/// Each `inst` is the instruction of the input that has led to the error. It may have been removed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum LegalizeError {
    /// There is no way to make `form` legal. `source` is the form of `inst`.
    Stuck { inst: Inst, form: InstForm, source: InstForm },
    /// These `steps`, each with the form that it was taken on, lead to each other without end. Those
    /// that are rules have the names of the rules, where the table has them.
    Loop { inst: Inst, steps: Vec<(InstForm, String)> },
    /// The function has had so many `steps`, which is the limit for its size.
    TooLarge { inst: Inst, steps: u64 },
    /// `form` needs a call of `name`, which cannot be made for this `reason`.
    Call { inst: Inst, form: InstForm, name: String, reason: CallError },
    /// It computes with `ty`, which is a `bf16` or a `ppcf128`.
    UnusualFloat { inst: Inst, ty: Type },
    /// A hook of a rule has broken its contract, or the host has.
    Rule(CombineError),
}

impl LegalizeError {
    /// The instruction of the input that has led to it.
    pub fn inst(&self) -> Option<Inst> {
        use LegalizeError::*;
        match *self {
            Stuck { inst, .. } | Loop { inst, .. } | TooLarge { inst, .. } => Some(inst),
            Call { inst, .. } | UnusualFloat { inst, .. } => Some(inst),
            Rule(_) => None,
        }
    }
}

impl fmt::Display for LegalizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LegalizeError::Stuck { form, source, .. } => {
                write!(f, "cannot legalize `{form}`")?;
                if source.opcode != form.opcode {
                    write!(f, ", which comes from `{source}`")?;
                }
                write!(f, ": the target needs `{}` or a rule of its own", MissingRecord(form))
            }
            LegalizeError::Loop { steps, .. } => {
                f.write_str("legalization goes round in a loop:")?;
                let mut steps = steps.iter().zip([""].into_iter().chain(core::iter::repeat(";")));
                steps.try_for_each(|((form, step), gap)| write!(f, "{gap} `{form}`: {step}"))
            }
            LegalizeError::TooLarge { steps, .. } => {
                write!(f, "legalization has not ended at the limit of {steps} steps")
            }
            LegalizeError::Call { form, name, reason, .. } => {
                write!(f, "`{form}` needs a call of `{name}`, but {reason}")
            }
            LegalizeError::UnusualFloat { ty, .. } => {
                write!(f, "the legalizer does not compute with `{ty}`")
            }
            LegalizeError::Rule(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for LegalizeError {}

/// The record that would make a form legal.
struct MissingRecord<'a>(&'a InstForm);

impl fmt::Display for MissingRecord<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GILegal<[{}], [[", Standard::of(self.0.opcode).map_or("?", |it| it.name))?;
        for (at, ty) in self.0.types().iter().enumerate() {
            f.write_str(if at == 0 { "" } else { ", " })?;
            if ty.is_vector() {
                write!(f, "{}v{}", if ty.is_scalable() { "nx" } else { "" }, ty.lanes())?;
            }
            match ty.address_space() {
                Some(space) => write!(f, "p{space}")?,
                None => write!(f, "i{}", ty.element_bits())?,
            }
        }
        match self.0.detail {
            FormDetail::Access { bits, .. } => write!(f, "]], {bits}>"),
            _ => f.write_str("]]>"),
        }
    }
}
