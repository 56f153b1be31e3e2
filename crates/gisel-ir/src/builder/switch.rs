//! Switches, as jump tables, bit tests and comparisons.
//!
//! The sorted cases become *clusters*: runs of values with one destination. One pass from the left
//! then gathers dense stretches of those into tables. A balanced tree of comparisons chooses among
//! what is left, and knows at each node the bounds that the value has passed, which saves range checks.
//! Where a node's clusters fit a word and have few destinations, a mask for each decides instead.

use super::{BlockLabel, FunctionBuilder, Instruction, Misuse, Result, SsaValue};
use crate::{Opcode, Predicate, Type};
use alloc::{format, vec::Vec};

/// A table needs this many clusters.
const LEAST_IN_TABLE: usize = 4;
/// No more clusters than this are tested one after another.
const MOST_IN_CHAIN: usize = 3;
/// By the number of destinations less one: how many comparisons bit tests must save.
const LEAST_FOR_BIT_TESTS: [usize; 3] = [3, 5, 6];
/// A narrower value is extended to this width once, and not for each comparison.
const LEAST_BITS: u32 = 32;

/// The values from `low` to `high`, both included.
#[derive(Clone, Copy, PartialEq)]
struct Bounds {
    low: i64,
    high: i64,
}

impl Bounds {
    fn count(self) -> u128 {
        u128::from(self.high.abs_diff(self.low)) + 1
    }

    fn of(clusters: &[Cluster<'_>]) -> Bounds {
        Bounds { low: clusters[0].bounds.low, high: clusters[clusters.len() - 1].bounds.high }
    }
}

#[derive(Clone, Copy)]
struct Cluster<'a> {
    bounds: Bounds,
    action: Action<'a>,
}

#[derive(Clone, Copy)]
enum Action<'a> {
    Jump(BlockLabel),
    /// These clusters, which are all jumps, by a table or by bit tests.
    Dense(&'a [Cluster<'a>]),
}

impl Cluster<'_> {
    fn destination(&self) -> Option<BlockLabel> {
        if let Action::Jump(to) = self.action { Some(to) } else { None }
    }
}

impl FunctionBuilder {
    /// Sets how many of each hundred entries of a jump table must be cases, if [`switch`](Self::switch)
    /// is to make one. It is 10 at first, and above 100 there are no tables. Nor are there any for a
    /// target that [lacks](crate::Target::lacks) `G_BRJT`.
    pub fn set_table_density(&mut self, percent: u8) {
        self.table_density = percent.max(1);
    }

    /// Goes on at the block of the case that equals `value`, an integer of at most 64 bits, or else at
    /// `default`. Without a default, some case must match. A case must fit the value's width as a
    /// signed or an unsigned number.
    pub fn switch(
        &mut self,
        value: SsaValue,
        cases: &[(i64, BlockLabel)],
        default: Option<BlockLabel>,
    ) -> Result<()> {
        let mut cases = self.checked_cases(value, cases, default)?;
        let (value, known) = self.widen(value, &mut cases)?;
        let mut runs: Vec<Cluster<'_>> = Vec::with_capacity(cases.len());
        for (case, to) in cases.into_iter().filter(|case| Some(case.1) != default) {
            match runs.last_mut() {
                Some(last) if last.destination() == Some(to) && last.bounds.high + 1 == case => {
                    last.bounds.high = case;
                }
                _ => runs.push(Cluster {
                    bounds: Bounds { low: case, high: case },
                    action: Action::Jump(to),
                }),
            }
        }
        let density =
            if self.target().lacks(Opcode::G_BRJT) { u8::MAX } else { self.table_density };
        let clusters = gather_dense(&runs, density);
        let word = self.integer_like(value, self.pointer_type().element_bits())?;
        Switch { b: self, value, word, default }.tree(&clusters, known)
    }

    /// The cases as signed numbers, in order.
    fn checked_cases(
        &self,
        value: SsaValue,
        cases: &[(i64, BlockLabel)],
        default: Option<BlockLabel>,
    ) -> Result<Vec<(i64, BlockLabel)>> {
        self.check_open()?;
        let ty = self.type_of(value)?;
        if !ty.is_scalar() || ty.kind().is_float() || ty.bits() > 64 {
            let message = format!("a switch takes an integer of at most 64 bits, not {ty}");
            return Err(self.misuse(Misuse::Operands, message));
        }
        default.into_iter().try_for_each(|block| self.check_destination(block))?;
        let mut signed = Vec::with_capacity(cases.len());
        for &(case, to) in cases {
            self.check_destination(to)?;
            self.check_fits(case, ty.element_bits())?;
            let spare = 64 - ty.element_bits();
            signed.push((case << spare >> spare, to));
        }
        signed.sort_unstable_by_key(|case| case.0);
        match signed.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(self.misuse(Misuse::Range, format!("{} has two cases", pair[0].0))),
            None => Ok(signed),
        }
    }

    /// Extends a narrow value in the way that keeps its cases closest, and gives its bounds.
    fn widen(
        &mut self,
        value: SsaValue,
        cases: &mut [(i64, BlockLabel)],
    ) -> Result<(SsaValue, Bounds)> {
        let bits = self.type_of(value)?.element_bits();
        let signed = Bounds { low: i64::MIN >> (64 - bits), high: i64::MAX >> (64 - bits) };
        if bits >= LEAST_BITS {
            return Ok((value, signed));
        }
        let (wide, mask) = (self.integer_like(value, LEAST_BITS)?, (1 << bits) - 1);
        let spread = |mask: i64| {
            let values = || cases.iter().map(|case| case.0 & mask);
            values().max().unwrap_or(0) - values().min().unwrap_or(0)
        };
        if spread(-1) < spread(mask) {
            return Ok((self.sext(wide, value)?, signed));
        }
        cases.iter_mut().for_each(|case| case.0 &= mask);
        cases.sort_unstable_by_key(|case| case.0);
        Ok((self.zext(wide, value)?, Bounds { low: 0, high: mask }))
    }

    fn integer_like(&self, value: SsaValue, bits: u32) -> Result<Type> {
        Ok(Type::scalar(bits).with_kind(self.type_of(value)?.kind()))
    }
}

/// Replaces each stretch of `runs` that is dense enough for a table by one cluster.
fn gather_dense<'a>(runs: &'a [Cluster<'a>], percent: u8) -> Vec<Cluster<'a>> {
    let is_dense =
        |cases: u128, stretch| cases * 100 >= Bounds::of(stretch).count() * u128::from(percent);
    let (mut clusters, mut rest) = (Vec::new(), runs);
    let is_all_dense =
        !runs.is_empty() && is_dense(runs.iter().map(|it| it.bounds.count()).sum(), runs);
    while !rest.is_empty() {
        let mut cases = 0;
        let stays_dense = |&at: &usize| {
            cases += rest[at].bounds.count();
            is_all_dense || is_dense(cases, &rest[..=at])
        };
        let (stretch, cluster) = match &rest[..(0..rest.len()).take_while(stays_dense).count()] {
            stretch if stretch.len() < LEAST_IN_TABLE => (1, rest[0]),
            stretch => (
                stretch.len(),
                Cluster { bounds: Bounds::of(stretch), action: Action::Dense(stretch) },
            ),
        };
        clusters.push(cluster);
        rest = &rest[stretch..];
    }
    clusters
}

struct Switch<'a> {
    b: &'a mut FunctionBuilder,
    value: SsaValue,
    /// The integer that is as wide as an address.
    word: Type,
    default: Option<BlockLabel>,
}

impl Switch<'_> {
    /// Ends the current block, in which the value is `known` to lie within some bounds.
    fn tree(&mut self, clusters: &[Cluster<'_>], known: Bounds) -> Result<()> {
        if let Some(destinations) = self.suits_bit_tests(clusters) {
            return self.bit_tests(clusters, destinations, known, self.default);
        }
        if clusters.len() <= MOST_IN_CHAIN {
            return self.chain(clusters, known);
        }
        let (below, above) = clusters.split_at(clusters.len() / 2);
        let pivot = above[0].bounds.low;
        let halves = [
            (below, Bounds { high: pivot - 1, ..known }, self.b.continuation()),
            (above, Bounds { low: pivot, ..known }, self.b.continuation()),
        ];
        let is_below = self.compare(Predicate::Slt, self.value, pivot)?;
        self.b.branch(is_below, halves[0].2, halves[1].2)?;
        halves.into_iter().try_for_each(|(clusters, known, block)| {
            self.b.switch_to(block)?;
            self.tree(clusters, known)
        })
    }

    fn chain(&mut self, clusters: &[Cluster<'_>], mut known: Bounds) -> Result<()> {
        let Some((last, others)) = clusters.split_last() else {
            return match self.default {
                Some(default) => self.b.jump(default),
                None => self.b.unreachable(),
            };
        };
        for cluster in others {
            let next = self.b.continuation();
            self.test(cluster, known, Some(next))?;
            self.b.switch_to(next)?;
            if cluster.bounds.low == known.low {
                known.low = cluster.bounds.high + 1;
            }
        }
        self.test(last, known, self.default)
    }

    /// Acts on `cluster` if the value is within it, which it must be if there is no `otherwise`.
    fn test(
        &mut self,
        &Cluster { bounds, action }: &Cluster<'_>,
        known: Bounds,
        otherwise: Option<BlockLabel>,
    ) -> Result<()> {
        let to = match action {
            Action::Jump(to) => to,
            Action::Dense(runs) => {
                return match self.suits_bit_tests(runs) {
                    Some(destinations) => self.bit_tests(runs, destinations, known, otherwise),
                    None => self.table(runs, known, otherwise),
                };
            }
        };
        let Some(otherwise) = otherwise.filter(|_| bounds != known) else { return self.b.jump(to) };
        let Bounds { low, high } = bounds;
        let is_within = if low == high {
            self.compare(Predicate::Eq, self.value, low)?
        } else if low == known.low {
            self.compare(Predicate::Sle, self.value, high)?
        } else if high == known.high {
            self.compare(Predicate::Sge, self.value, low)?
        } else {
            let offset = self.offset_from(low)?;
            self.compare(Predicate::Ule, offset, high.wrapping_sub(low))?
        };
        self.b.branch(is_within, to, otherwise)
    }

    fn table(
        &mut self,
        runs: &[Cluster<'_>],
        known: Bounds,
        otherwise: Option<BlockLabel>,
    ) -> Result<()> {
        let (bounds, mut entries) = (Bounds::of(runs), Vec::new());
        for (run, to) in runs.iter().filter_map(|run| Some((run.bounds, run.destination()?))) {
            entries.resize(run.low.abs_diff(bounds.low) as usize, self.default.unwrap_or(to));
            entries.resize(run.high.abs_diff(bounds.low) as usize + 1, to);
        }
        let index = self.index_within(bounds, known, otherwise)?;
        let table = self.b.jump_table(&entries)?;
        let inputs = [self.b.address(table)?.into(), table.into(), index.into()];
        self.b.emit(Instruction::new(Opcode::G_BRJT, &inputs)).map(|[]| ())
    }

    /// The destinations of `clusters`, if bit tests are the best way to choose among them.
    fn suits_bit_tests(&self, clusters: &[Cluster<'_>]) -> Option<Vec<BlockLabel>> {
        (clusters.len() > 1 && Bounds::of(clusters).count() <= self.word_bits().into())
            .then_some(())?;
        let (mut destinations, mut comparisons) = (Vec::new(), 0);
        for cluster in clusters {
            let to = cluster.destination()?;
            destinations.extend((!destinations.contains(&to)).then_some(to));
            comparisons += cluster.bounds.count().min(2) as usize;
        }
        (comparisons >= *LEAST_FOR_BIT_TESTS.get(destinations.len() - 1)?).then_some(destinations)
    }

    fn bit_tests(
        &mut self,
        runs: &[Cluster<'_>],
        destinations: Vec<BlockLabel>,
        known: Bounds,
        otherwise: Option<BlockLabel>,
    ) -> Result<()> {
        let mut bounds = Bounds::of(runs);
        // To count from zero saves a subtraction, if no other cluster may lie below.
        if otherwise == self.default && bounds.low > 0 && bounds.high < self.word_bits().into() {
            bounds.low = 0;
        }
        let index = self.index_within(bounds, known, otherwise)?;
        let one = self.b.int(self.word, 1)?;
        let bit = self.b.shl(one, index)?;
        let has_gaps = runs.iter().map(|run| run.bounds.count()).sum::<u128>() < bounds.count();
        for (at, &to) in destinations.iter().enumerate() {
            let is_last = at + 1 == destinations.len();
            let next = match self.default.filter(|_| has_gaps) {
                _ if !is_last => self.b.continuation(),
                Some(default) => default,
                None => return self.b.jump(to),
            };
            let bits_of = |run: &Cluster<'_>| {
                (u64::MAX >> (64 - run.bounds.count())) << (run.bounds.low - bounds.low)
            };
            let mask: u64 =
                runs.iter().filter(|it| it.destination() == Some(to)).map(bits_of).sum();
            let mask = self.b.int(self.word, mask as i64)?;
            let masked = self.b.and(bit, mask)?;
            let is_set = self.compare(Predicate::Ne, masked, 0)?;
            self.b.branch(is_set, to, next)?;
            if !is_last {
                self.b.switch_to(next)?;
            }
        }
        Ok(())
    }

    fn word_bits(&self) -> u32 {
        self.word.element_bits().min(64)
    }

    /// Leaves for `otherwise` unless the value is within `bounds`, and gives its place there as a word.
    fn index_within(
        &mut self,
        bounds: Bounds,
        known: Bounds,
        otherwise: Option<BlockLabel>,
    ) -> Result<SsaValue> {
        let offset = self.offset_from(bounds.low)?;
        let may_be_outside = known.low < bounds.low || known.high > bounds.high;
        if let Some(otherwise) = otherwise.filter(|_| may_be_outside) {
            let is_outside = self.compare(Predicate::Ugt, offset, bounds.high - bounds.low)?;
            let within = self.b.continuation();
            self.b.branch(is_outside, otherwise, within)?;
            self.b.switch_to(within)?;
        }
        match self.b.type_of(offset)?.bits().cmp(&self.word.bits()) {
            core::cmp::Ordering::Less => self.b.zext(self.word, offset),
            core::cmp::Ordering::Equal => Ok(offset),
            core::cmp::Ordering::Greater => self.b.trunc(self.word, offset),
        }
    }

    fn offset_from(&mut self, low: i64) -> Result<SsaValue> {
        if low == 0 {
            return Ok(self.value);
        }
        let step = self.b.int(self.b.type_of(self.value)?, low.wrapping_neg())?;
        self.b.add(self.value, step)
    }

    fn compare(&mut self, predicate: Predicate, value: SsaValue, with: i64) -> Result<SsaValue> {
        let with = self.b.int(self.b.type_of(value)?, with)?;
        self.b.compare(predicate, value, with)
    }
}
