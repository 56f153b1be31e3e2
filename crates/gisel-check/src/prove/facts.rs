//! What a rule asks an analysis about a register.
//!
//! Each answer is a variable, with a promise about the values of the register. An analysis may
//! always know less, so a proof holds for any answer that keeps its promise.

use super::execution::Value;
use super::float::{format, is_signalling};

use super::term::Term;
use gisel_ir::Type;
use std::collections::BTreeMap;

/// A question, and the terms of its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Property {
    /// Whether every lane is one constant that fits 64 signed bits, and its low bits.
    Word,
    /// For each lane, whether it is an integer constant, and its bits.
    Integer,
    /// The same for a float constant.
    Float,
    /// Whether no bit is undef or poison, and the bits of each lane.
    IsDefined,
    /// Whether it is a `G_IMPLICIT_DEF`.
    IsUndef,
    KnownZeros,
    KnownOnes,
    /// How many top bits are equal, less one.
    ExtraSignBits,
    IsNonZero,
    IsPowerOfTwo,
    IsNeverNan,
    IsNeverSignalling,
    /// These three promise nothing of the value. Each has 32 bits.
    Uses,
    Opcode,
    Flags,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Facts(BTreeMap<Property, Vec<Term>>);

impl Facts {
    /// The answer about a register of type `ty`, which is the same each time.
    pub(super) fn ask(&mut self, property: Property, ty: Type) -> &[Term] {
        let (bits, lanes) = (ty.element_bits(), 0..ty.lanes());
        self.0.entry(property).or_insert_with(|| match property {
            Property::Word => vec![Term::any_truth(), Term::any_bits(bits.min(64))],
            Property::Integer | Property::Float => {
                lanes.flat_map(|_| [Term::any_truth(), Term::any_bits(bits)]).collect()
            }
            Property::IsDefined => {
                [Term::any_truth()].into_iter().chain(lanes.map(|_| Term::any_bits(bits))).collect()
            }
            Property::KnownZeros | Property::KnownOnes => vec![Term::any_bits(bits)],
            Property::ExtraSignBits => {
                let count = Term::any_bits(bits.ilog2() + 1);
                vec![count.min(count.like(bits - 1), false)]
            }
            Property::Uses | Property::Opcode | Property::Flags => vec![Term::any_bits(32)],
            _ => vec![Term::any_truth()],
        })
    }

    /// The answer, if it has been asked for.
    pub(super) fn get(&self, property: Property) -> Option<&[Term]> {
        self.0.get(&property).map(Vec::as_slice)
    }

    /// Whether nothing has been asked about the value.
    pub(super) fn is_empty(&self) -> bool {
        self.0.keys().all(|&property| property >= Property::Uses)
    }

    /// Whether `assumed` plainly says that every use sees one value.
    pub(super) fn is_settled(&self, assumed: &[Term]) -> bool {
        let is_assumed = |term: &Term| assumed.contains(term);
        self.0.iter().any(|(property, answer)| match property {
            Property::Word | Property::IsDefined => is_assumed(&answer[0]),
            Property::Integer | Property::Float => answer.iter().step_by(2).all(is_assumed),
            _ => false,
        })
    }

    /// What holds of `value`, which one use has seen. Unless `is_real`, its NaNs may be other ones
    /// than the function would see.
    pub(super) fn promises(&self, value: &Value, is_real: bool) -> Vec<Term> {
        let (mut promises, format) = (Vec::new(), format(value.ty).ok());
        for (property, answer) in &self.0 {
            for (at, lane) in value.lanes.iter().enumerate() {
                let (x, first) = (lane.bits, answer[0]);
                let is_just = |bits: Term| !lane.poison & x.equals(bits);
                let holds = match property {
                    Property::Word => first.implies(is_just(answer[1].resize(x.bits(), true))),
                    Property::Integer | Property::Float => {
                        answer[2 * at].implies(is_just(answer[2 * at + 1]))
                    }
                    Property::IsDefined if is_real => first.implies(is_just(answer[1 + at])),
                    Property::IsDefined | Property::IsUndef => first.implies(!lane.poison),
                    Property::KnownZeros => lane.poison | (x & first).is(0),
                    Property::KnownOnes => lane.poison | (!x & first).is(0),
                    Property::ExtraSignBits => {
                        let top = !x.like(-1).lshr(first.resize(x.bits(), false)).lshr(x.like(1));
                        lane.poison | (x & top).is(0) | (!x & top).is(0)
                    }
                    Property::IsNonZero => lane.poison | first.implies(!x.is(0)),
                    Property::IsPowerOfTwo => {
                        lane.poison | first.implies(!x.is(0) & (x & (x - x.like(1))).is(0))
                    }
                    Property::IsNeverNan => {
                        lane.poison
                            | first.implies(!format.map_or(!first, |it| x.decode(it).is_nan()))
                    }
                    Property::IsNeverSignalling if is_real => {
                        lane.poison
                            | first.implies(!format.map_or(!first, |it| is_signalling(x, it)))
                    }
                    _ => continue,
                };
                promises.push(holds);
            }
        }
        promises
    }
}
