//! How the solver's time is shared among the types of a rule.
//!
//! A rule that is too hard at one width is so at the greater ones too. But a counterexample is
//! mostly found much sooner than a proof, so those still get a little time.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

/// The narrowest types get this many times the limit, as a rule that fails there is not proved.
pub(super) const NARROW_PATIENCE: u32 = 30;
/// All the typings of any other width get this many times the limit together.
const WIDTH_PATIENCE: u32 = 4;
/// From a width that is too hard on, they get this part of the limit together.
const HASTE: u32 = 8;

/// The least width at which some variant of a rule has run out of time; 0 if that was its narrowest.
#[derive(Debug)]
pub(super) struct TooHard(AtomicU32, AtomicBool);

impl Default for TooHard {
    fn default() -> TooHard {
        TooHard(u32::MAX.into(), false.into())
    }
}

impl TooHard {
    /// Gives the other variants no time, as the rule cannot be proved and each would be costly.
    pub(super) fn give_up(&self) {
        self.1.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_given_up(&self) -> bool {
        self.1.load(Ordering::Relaxed)
    }
}

/// The time of one shape of one variant. Its typings come by rising width.
pub(super) struct Budget<'a> {
    limit: Duration,
    too_hard: &'a TooHard,
    /// The width of the first typing at which it has matched.
    narrowest: Option<u32>,
    /// The present width, the time that has gone on it, and whether that has run out.
    width: u32,
    spent: Duration,
    has_run_out: bool,
}

impl<'a> Budget<'a> {
    pub(super) fn new(limit: Duration, too_hard: &'a TooHard) -> Budget<'a> {
        Budget {
            limit,
            too_hard,
            narrowest: None,
            width: 0,
            spent: Duration::ZERO,
            has_run_out: false,
        }
    }

    /// The time for the next typing, whose widest lane has `width` bits.
    pub(super) fn allow(&mut self, width: u32) -> Duration {
        if width != self.width {
            (self.width, self.spent, self.has_run_out) = (width, Duration::ZERO, false);
        }
        let too_hard = self.too_hard.0.load(Ordering::Relaxed);
        match () {
            () if self.has_run_out => Duration::ZERO,
            () if self.is_narrowest() && too_hard > 0 => self.limit * NARROW_PATIENCE,
            () if width >= too_hard => (self.limit / HASTE).saturating_sub(self.spent),
            () => (self.limit * WIDTH_PATIENCE).saturating_sub(self.spent).min(self.limit),
        }
    }

    pub(super) fn is_narrowest(&self) -> bool {
        self.narrowest.is_none_or(|narrowest| narrowest == self.width)
    }

    /// Notes a typing at which the rule matches.
    pub(super) fn charge(&mut self, time: Duration, has_run_out: bool) {
        self.narrowest.get_or_insert(self.width);
        self.spent += time;
        if has_run_out {
            self.has_run_out = true;
            self.too_hard
                .0
                .fetch_min(if self.is_narrowest() { 0 } else { self.width }, Ordering::Relaxed);
        }
    }
}
