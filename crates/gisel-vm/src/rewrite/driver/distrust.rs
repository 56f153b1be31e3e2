//! What no rule may draw on after legalization.
//!
//! Before it, a rule may take any value for undef and for a shift by the width or more. LLVM's
//! legalizer makes both by mistake: it reads an undef twice where both reads must agree, and it
//! shifts too far where it wants what the machine then gives. Its code is right only if they stay.
//!
//! This file turns down a rule whose pattern has matched either. Helpers, which look for themselves,
//! get the same answers from [`Rewrite::is_undef`], [`Rewrite::shifts_within`] and the known bits.

use crate::rewrite::{Rejection, Rewrite, Stage};
use gisel_ir::{Constants, Inst, Ir, Opcode as O, UndefLanes};

impl Rewrite<'_> {
    /// Checks the root and the other instructions that a pattern has `matched`.
    #[inline(always)]
    pub(super) fn review_match(
        &self,
        matched: impl Iterator<Item = Inst>,
    ) -> Result<(), Rejection> {
        let (is_early, has_floats) =
            (self.stage() == Stage::PreLegalize, self.function().has_unusual_floats());
        if is_early && !has_floats {
            return Ok(());
        }
        for inst in matched.chain([self.root()]) {
            if has_floats {
                self.review_floats_of(inst)?;
            }
            if is_early {
                continue;
            }
            // To replace an undef itself gives all its readers one value.
            if self.opcode(inst) == O::G_IMPLICIT_DEF && inst != self.root() {
                return Err(Rejection::DrawsOnUndef);
            } else if self.shifts_too_far(inst) {
                return Err(Rejection::DrawsOnWideShift);
            }
        }
        Ok(())
    }

    /// Whether `inst` shifts some lane by a constant that is its width or more.
    fn shifts_too_far(&self, inst: Inst) -> bool {
        let shifts = [O::G_SHL, O::G_LSHR, O::G_ASHR].contains(&self.opcode(inst));
        let Some([dst, _, amount]) = self.regs(inst).filter(|_| shifts) else { return false };
        let (bits, mut too_far) = (self.ty(dst).element_bits(), false);
        self.all_lanes(amount, UndefLanes::Allow, |lane| {
            too_far = lane.below(bits).is_none();
            !too_far
        });
        too_far
    }
}
