//! The sets of integers that one comparison with a constant can test for.

use crate::Int;
use gisel_vm::Predicate;

/// `first` and the next `span` values, wrapping round. It is never empty, and never everything.
#[derive(Clone)]
pub(super) struct Range {
    first: Int,
    span: Int,
}

/// The values of two ranges together.
pub(super) enum Union {
    Everything,
    One(Range),
    /// Those that are in the range once this bit is cleared.
    IgnoringBit(Range, Int),
}

fn one(like: &Int) -> Int {
    Int::from_u64(like.bits(), 1)
}

impl Range {
    /// The values `x` for which `x predicate bound` holds, unless they are all or none.
    pub(super) fn passing(predicate: Predicate, bound: &Int) -> Option<Range> {
        use Predicate as P;
        let bits = bound.bits();
        let least = if predicate.is_signed() { Int::signed_min(bits) } else { Int::zero(bits) };
        let (first, span) = match predicate {
            P::Eq => (bound.clone(), Int::zero(bits)),
            P::Ule | P::Sle => (least.clone(), bound - &least),
            P::Uge | P::Sge => (bound.clone(), &(&least - &one(bound)) - bound),
            P::Ne | P::Ult | P::Slt | P::Ugt | P::Sgt => {
                return Some(Range::passing(predicate.inverse(), bound)?.complement());
            }
            _ => return None,
        };
        (!span.is_all_ones()).then_some(Range { first, span })
    }

    fn last(&self) -> Int {
        &self.first + &self.span
    }

    pub(super) fn complement(&self) -> Range {
        let one = one(&self.first);
        Range { first: &self.last() + &one, span: &!&self.span - &one }
    }

    /// The values that are in it once `offset` is added.
    pub(super) fn moved_down(&self, offset: &Int) -> Range {
        Range { first: &self.first - offset, span: self.span.clone() }
    }

    /// `None` where one comparison cannot test for it.
    pub(super) fn union(&self, other: &Range) -> Option<Union> {
        let joined = self.continued_by(other).or_else(|| other.continued_by(self));
        joined.or_else(|| self.twinned_by(other)).or_else(|| other.twinned_by(self))
    }

    /// The union, if `other` starts within this one or right after it.
    fn continued_by(&self, other: &Range) -> Option<Union> {
        let start = &other.first - &self.first;
        if start.cmp_unsigned(&(&self.span + &one(&start))).is_gt() {
            return None;
        }
        Some(match start.exactly(&other.span, false, |a, b| a + b) {
            (end, wraps) if wraps || end.is_all_ones() => Union::Everything,
            (end, _) => {
                let span = core::cmp::max_by(end, self.span.clone(), Int::cmp_unsigned);
                Union::One(Range { first: self.first.clone(), span })
            }
        })
    }

    /// The union, if `other` is this one with a bit set that is clear throughout this one.
    fn twinned_by(&self, other: &Range) -> Option<Union> {
        let bit = &other.first - &self.first;
        let at = bit.exact_log2().filter(|_| self.span == other.span)?;
        let clear = !self.first.bit(at) && !self.last().bit(at) && self.span.active_bits() <= at;
        clear.then(|| Union::IgnoringBit(self.clone(), bit))
    }

    /// An offset, predicate and bound such that `x + offset predicate bound` tests for it.
    pub(super) fn test(&self) -> (Int, Predicate, Int) {
        let (first, last, one) = (&self.first, self.last(), one(&self.first));
        let (before, after) = (first - &one, &last + &one);
        let (predicate, bound) = match () {
            () if self.span.is_zero() => (Predicate::Eq, last),
            () if before == after => (Predicate::Ne, after),
            () if first.is_zero() => (Predicate::Ult, after),
            () if first.is_signed_min() => (Predicate::Slt, after),
            () if last.is_all_ones() => (Predicate::Ugt, before),
            () if last.is_signed_max() => (Predicate::Sgt, before),
            () => return (-first, Predicate::Ult, &self.span + &one),
        };
        (Int::zero(first.bits()), predicate, bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    fn holds(range: &Range, x: &Int) -> bool {
        let (offset, predicate, bound) = range.test();
        (x + &offset).compare(predicate, &bound).unwrap()
    }

    #[test]
    fn unions_hold_exactly_the_values_of_their_parts() {
        for bits in 1..=4 {
            let values: Vec<_> = (0..1 << bits).map(|x| Int::from_u64(bits, x)).collect();
            let spans = &values[..values.len() - 1];
            let range =
                |first: &Int, span: &Int| Range { first: first.clone(), span: span.clone() };
            let ranges: Vec<_> =
                values.iter().flat_map(|first| spans.iter().map(|it| range(first, it))).collect();
            let has = |range: &Range, x: &Int| (x - &range.first).cmp_unsigned(&range.span).is_le();
            for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
                let Some(union) = a.union(b) else { continue };
                for x in &values {
                    let found = match &union {
                        Union::Everything => true,
                        Union::One(range) => !holds(&range.complement(), x),
                        Union::IgnoringBit(range, bit) => holds(range, &(x & &!bit)),
                    };
                    assert_eq!(found, has(a, x) || has(b, x));
                }
            }
        }
    }

    #[test]
    fn a_range_holds_what_passes_its_comparison() {
        let values = || (0..8).map(|x| Int::from_u64(3, x));
        for &predicate in Predicate::ALL.iter().filter(|it| it.is_int()) {
            for bound in values() {
                let passes = |x: &Int| x.compare(predicate, &bound).unwrap();
                match Range::passing(predicate, &bound) {
                    Some(range) => assert!(values().all(|x| holds(&range, &x) == passes(&x))),
                    None => assert!(values().all(|x| passes(&x) == passes(&bound))),
                }
            }
        }
    }
}
