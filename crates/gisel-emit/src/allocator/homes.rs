//! Chooses a register or the stack for each group.

use super::groups::{Group, Groups};
use super::liveness::Liveness;
use super::{Mask, Range, bit, file_of, first, masks, prefer, refill};
use crate::linear::Linear;
use crate::weights::Weights;
use regalloc2::{OperandConstraint, OperandKind, OperandPos};

/// What is known of the registers of one file at one point, or anywhere in a range.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Claims {
    /// They are homes, or an instruction overwrites them.
    pub(super) taken: Mask,
    /// An instruction needs them, or values would save a move in them.
    pub(super) wanted: Mask,
}

#[derive(Default)]
pub(super) struct File {
    pub(super) allocatable: Mask,
    /// Those that a call overwrites.
    pub(super) volatile: Mask,
    /// Those that cost no save in the prologue, or are saved there anyway.
    pub(super) cheap: Mask,
    /// By point. They are empty if no value is in this file.
    claims: Vec<Claims>,
    /// How many values are in registers.
    pressure: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Homes {
    pub(super) files: [File; 3],
    /// For each group, its register.
    pub(super) of: Vec<Option<u8>>,
    order: Vec<(f32, u32)>,
    changes: Vec<i32>,
}

impl Range {
    fn points(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl File {
    #[inline]
    pub(super) fn claims(&self, range: Range) -> Claims {
        self.claims[range.points()].iter().fold(Claims::default(), |all, it| Claims {
            taken: all.taken | it.taken,
            wanted: all.wanted | it.wanted,
        })
    }

    /// What is claimed in all of `ranges`, unless they have no room for one more value.
    fn room(&self, ranges: &[Range]) -> Option<Claims> {
        // One register is left for reloads.
        let (most, mut all) = (self.allocatable.count_ones().saturating_sub(1), Claims::default());
        // A long range is taken in pieces, so that one without room is soon given up.
        let pieces = ranges.iter().flat_map(|it| {
            (it.start..it.end)
                .step_by(512)
                .map(|start| Range { start, end: it.end.min(start + 512) })
        });
        for range in pieces {
            let (claims, pressure) = (self.claims(range), &self.pressure[range.points()]);
            (all.taken, all.wanted) = (all.taken | claims.taken, all.wanted | claims.wanted);
            let highest = pressure.iter().fold(0, |most, &it| it.max(most));
            (u32::from(highest) < most && self.allocatable & !all.taken != 0).then_some(())?;
        }
        Some(all)
    }
}

impl Homes {
    pub(super) fn choose(
        &mut self,
        linear: &Linear,
        weights: &Weights,
        liveness: &Liveness,
        groups: &Groups,
    ) {
        let sets = [linear.allocatable, linear.changed_by_calls, linear.unsaved].map(masks);
        for (at, file) in self.files.iter_mut().enumerate() {
            [file.allocatable, file.volatile, file.cheap] = sets.map(|set| set[at]);
            let points = if linear.widest[at].is_some() { 2 * linear.nodes.len() + 1 } else { 0 };
            refill(&mut file.claims, points, Claims::default());
        }
        self.claim_fixed(linear);
        self.count_locals(liveness, groups);

        refill(&mut self.of, groups.all().len(), None);
        self.order.clear();
        let live = (0..).zip(groups.all()).filter(|it| !it.1.ranges.is_empty());
        self.order.extend(live.map(|(at, group)| (priority(group), at)));
        self.order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for &(_, at) in &self.order {
            let group = &groups.all()[at as usize];
            let partner = self.of.get(group.partner as usize).copied().flatten();
            let file = &mut self.files[usize::from(group.file)];
            let Some(home) = home_for(group, file, partner, weights.of(0)) else { continue };
            self.of[at as usize] = Some(home);
            file.cheap |= bit(home);
            for range in &group.ranges {
                file.claims[range.points()].iter_mut().for_each(|it| it.taken |= bit(home));
                file.pressure[range.points()].iter_mut().for_each(|it| *it += 1);
            }
        }
    }

    /// A call claims nothing, since what lives across it may be saved.
    fn claim_fixed(&mut self, linear: &Linear) {
        for (at, node) in linear.nodes.iter().enumerate().filter(|it| !it.1.is_call) {
            for operand in node.operands.of(&linear.operands) {
                let OperandConstraint::FixedReg(reg) = operand.constraint() else { continue };
                let start = 2 * at + usize::from(operand.pos() == OperandPos::Late);
                let end = 2 * at + 1 + usize::from(operand.kind() == OperandKind::Def);
                let claims = self.files[file_of(reg.class())].claims.get_mut(start..end);
                claims.into_iter().flatten().for_each(|it| it.wanted |= 1 << reg.hw_enc());
            }
            for reg in linear.clobbers_of(node).into_iter().flatten() {
                let claims = self.files[file_of(reg.class())].claims.get_mut(2 * at + 1);
                claims.into_iter().for_each(|it| it.taken |= 1 << reg.hw_enc());
            }
        }
    }

    /// Leaves room for the values without groups, and notes what registers all would like.
    fn count_locals(&mut self, liveness: &Liveness, groups: &Groups) {
        /// A longer range would keep others out of a register that it is unlikely to get.
        const MOST_WANTED: u32 = 64;
        for (at, file) in self.files.iter_mut().enumerate().filter(|it| !it.1.claims.is_empty()) {
            refill(&mut self.changes, file.claims.len(), 0);
            for (number, value) in
                (0..).zip(&liveness.values).filter(|it| usize::from(it.1.file) == at)
            {
                let Some(range) = liveness.ranges(number).next() else { continue };
                let group = groups.of(number).map(|group| &groups.all()[group]);
                if group.is_none() {
                    self.changes[range.start as usize] += 1;
                    self.changes[range.end as usize] -= 1;
                }
                if let Some(hint) = value.hint.filter(|_| group.is_none_or(|it| it.saving == 0.0)) {
                    let range = Range { end: range.end.min(range.start + MOST_WANTED), ..range };
                    file.claims[range.points()].iter_mut().for_each(|it| it.wanted |= bit(hint));
                }
            }
            let counts = self.changes.iter().scan(0, |count, change| {
                *count += change;
                Some((*count).min(u8::MAX.into()) as u8)
            });
            file.pressure.clear();
            file.pressure.extend(counts);
        }
    }
}

/// By its gain alone a long group would keep out many short ones, and by its gain for each point a short
/// one would keep out the longest and hottest.
fn priority(group: &Group) -> f32 {
    let points: u32 = group.ranges.iter().map(|range| range.end - range.start).sum();
    group.spilling / (points as f32 + 16.0).sqrt().sqrt()
}

/// `entry` is the weight of the entry block.
fn home_for(group: &Group, file: &File, partner: Option<u8>, entry: f32) -> Option<u8> {
    let claims = file.room(&group.ranges)?;
    let free = file.allocatable & !claims.taken;
    let (volatile, kept) = (free & file.volatile, free & !file.volatile);
    let saving_in_prologue = if kept & file.cheap != 0 { 0.0 } else { entry };
    // Of two that cost the same, the earlier wins.
    let choices = [(volatile, group.saving), (prefer(kept, file.cheap), saving_in_prologue)];
    let choices = choices.into_iter().filter(|it| it.0 != 0 && it.1 < group.spilling);
    let (mut candidates, cost) =
        choices.reduce(|best, it| if it.1 < best.1 { it } else { best })?;
    if cost == 0.0 {
        candidates |= kept & file.cheap & bit(partner);
    }
    first([bit(group.hint), bit(partner), !claims.wanted].into_iter().fold(candidates, prefer))
}
