//! Finds a short sequence of instructions that makes a 64-bit constant.
//!
//! The search runs backwards: it asks which instruction could have come last, and from what value.

use arrayvec::ArrayVec;

/// An instruction that reads the value so far, which starts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Lui(i64),
    Addi(i64),
    Addiw(i64),
    Invert,
    Slli(u32),
    Srli(u32),
    SlliUw(u32),
    ZeroExtendWord,
    /// The value plus itself shifted left by 1, 2 or 3.
    ShiftAdd(u32),
    Rori(u32),
    Bseti(u32),
    Bclri(u32),
}

/// The extensions whose instructions may be used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extensions {
    pub(super) zba: bool,
    pub(super) zbb: bool,
    pub(super) zbs: bool,
}

/// LUI and ADDIW give 32 bits, and each SLLI and ADDI at least 12 more.
const LONGEST: usize = 8;

/// How many of the last instructions may be other than those four. More would seldom shorten a
/// sequence, and each multiplies the time.
const FREE_STEPS: usize = 2;

pub(super) type Sequence = ArrayVec<Step, LONGEST>;

/// The first of the shortest sequences that the search knows.
pub(super) fn shortest(value: i64, extensions: Extensions) -> Sequence {
    let mut search = Search { extensions, steps: Sequence::new() };
    let found = (1..=LONGEST).any(|length| search.reach(value, length, FREE_STEPS));
    debug_assert!(found, "every value has a sequence of {LONGEST}");
    search.steps
}

fn low12(value: i64) -> i64 {
    value << 52 >> 52
}

fn as_word(value: i64) -> i64 {
    (value as i32).into()
}

struct Search {
    extensions: Extensions,
    /// Empty until a search succeeds, and then filled as it returns.
    steps: Sequence,
}

impl Search {
    /// Whether `length` instructions make `value`, of which the last `free` may be of any kind.
    fn reach(&mut self, value: i64, length: usize, free: usize) -> bool {
        if let Some(step) = self.single(value) {
            self.steps.push(step);
            return true;
        }
        if length == 1 {
            return false;
        }
        let extensions = self.extensions;
        let mut from = |before: i64, step: Step| {
            let reached = self.reach(before, length - 1, free.saturating_sub(1));
            self.steps.extend(reached.then_some(step));
            reached
        };
        plain_endings(value, &mut from)
            || free > 0
                && (other_endings(value, &mut from)
                    || extension_endings(value, extensions, &mut from))
    }

    fn single(&self, value: i64) -> Option<Step> {
        if value == low12(value) {
            Some(Step::Addi(value))
        } else if value == as_word(value) && low12(value) == 0 {
            Some(Step::Lui(value >> 12 & 0xf_ffff))
        } else {
            (self.extensions.zbs && value.count_ones() == 1)
                .then(|| Step::Bseti(value.trailing_zeros()))
        }
    }
}

// Each of these offers `from` the values and steps that lead to `value`, until it takes one.

fn plain_endings(value: i64, from: &mut impl FnMut(i64, Step) -> bool) -> bool {
    let low = low12(value);
    if low != 0 {
        let rest = value.wrapping_sub(low);
        return if value == as_word(value) {
            from(as_word(rest), Step::Addiw(low))
        } else {
            from(rest, Step::Addi(low))
        };
    }
    let zeros = value.trailing_zeros();
    let upper = value >> (zeros - 12);
    from(value >> zeros, Step::Slli(zeros))
        || upper == as_word(upper) && from(upper, Step::Slli(zeros - 12))
}

fn other_endings(value: i64, from: &mut impl FnMut(i64, Step) -> bool) -> bool {
    let (leading, trailing) = (value.leading_zeros(), value.trailing_zeros());
    let raised = value << leading;
    // Where bit 11 is clear, ADDI can also take 2048 more away, and leave a longer run of ones.
    let borrow = (value & 0x7ff) - 0x800;
    (1..12).contains(&trailing) && from(value >> trailing, Step::Slli(trailing))
        || leading > 0
            && (from(raised | !(-1 << leading), Step::Srli(leading))
                || from(raised, Step::Srli(leading)))
        || value & 0x800 == 0 && from(value.wrapping_sub(borrow), Step::Addi(borrow))
        || from(!value, Step::Invert)
}

fn extension_endings(
    value: i64,
    has: Extensions,
    from: &mut impl FnMut(i64, Step) -> bool,
) -> bool {
    has.zba && zba_endings(value, from)
        || has.zbs && zbs_endings(value, from)
        || has.zbb && rotation(value, from)
}

fn zba_endings(value: i64, from: &mut impl FnMut(i64, Step) -> bool) -> bool {
    // The shift that leaves a word, with its sign bit set, before the zeros.
    let shift = 32_u32.saturating_sub(value.leading_zeros());
    let widen = |shift| if shift == 0 { Step::ZeroExtendWord } else { Step::SlliUw(shift) };
    value.leading_zeros() <= 32
        && shift <= value.trailing_zeros()
        && from(as_word(value >> shift), widen(shift))
        || (1..=3).any(|shift| {
            let factor = (1 << shift) + 1;
            value % factor == 0 && from(value / factor, Step::ShiftAdd(shift))
        })
}

/// Sets or clears the highest bit that keeps `value` from being a sign-extended word.
fn zbs_endings(value: i64, from: &mut impl FnMut(i64, Step) -> bool) -> bool {
    let highest = |bits: i64| bits.cast_unsigned().checked_ilog2().filter(|&bit| bit >= 31);
    highest(value).is_some_and(|bit| from(value ^ 1 << bit, Step::Bseti(bit)))
        || highest(!value).is_some_and(|bit| from(value ^ 1 << bit, Step::Bclri(bit)))
}

/// Only a negative immediate gains by a rotation: shifts serve for the others.
fn rotation(value: i64, from: &mut impl FnMut(i64, Step) -> bool) -> bool {
    value.count_ones() > 52
        && (1..64).any(|by| {
            let before = value.rotate_left(by);
            before == low12(before) && from(before, Step::Rori(by))
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const ALL: Extensions = Extensions { zba: true, zbb: true, zbs: true };

    /// What the machine does, with the ranges that the encodings allow.
    fn execute(x: i64, step: Step, has: Extensions) -> i64 {
        let simm12 = -2048..2048;
        match step {
            Step::Lui(upper) if (0..1 << 20).contains(&upper) => i64::from((upper << 12) as i32),
            Step::Addi(c) if simm12.contains(&c) => x.wrapping_add(c),
            Step::Addiw(c) if simm12.contains(&c) => i64::from((x as i32).wrapping_add(c as i32)),
            Step::Invert => !x,
            Step::Slli(n @ 1..64) => x << n,
            Step::Srli(n @ 1..64) => (x as u64 >> n) as i64,
            Step::SlliUw(n @ 1..64) if has.zba => i64::from(x as u32) << n,
            Step::ZeroExtendWord if has.zba => i64::from(x as u32),
            Step::ShiftAdd(n @ 1..=3) if has.zba => (x << n).wrapping_add(x),
            Step::Rori(n @ 1..64) if has.zbb => x.rotate_right(n),
            Step::Bseti(n @ 0..64) if has.zbs => x | 1 << n,
            Step::Bclri(n @ 0..64) if has.zbs => x & !(1 << n),
            _ => panic!("{step:?} cannot be encoded with {has:?}"),
        }
    }

    fn length(value: i64, has: Extensions) -> usize {
        let steps = shortest(value, has);
        assert_eq!(steps.iter().fold(0, |x, &step| execute(x, step, has)), value, "{steps:?}");
        steps.len()
    }

    #[test]
    fn known_values_get_their_shortest_length() {
        let cases: [(u64, usize, usize); 14] = [
            (0, 1, 1),
            (2048, 2, 1),
            (0x7fff_ffff, 2, 2),
            (0x8000_0000, 2, 1),
            (0xffff_ffff, 2, 2),
            (0xffff_fffe, 3, 2),
            (0xedb8_8320, 3, 3),
            (0x8000_0000_0000_0000, 2, 1),
            (0x7fff_ffff_ffff_ffff, 2, 2),
            (0x43e0_0000_0000_0000, 2, 2),
            (0x4059_0000_0000_0000, 2, 2),
            (0xffff_ff7f_ffff_ffff, 3, 2),
            (0xf0ff_ffff_ffff_ffff, 3, 2),
            (0x1234_5678_9abc_def1, 8, 8),
        ];
        for (value, base, extended) in cases {
            let lengths = (length(value as i64, Extensions::default()), length(value as i64, ALL));
            assert_eq!(lengths, (base, extended), "{value:#x}");
        }
    }

    #[test]
    fn runs_of_ones_and_their_neighbours_are_made_right() {
        for (width, shift) in (0..64).flat_map(|width| (0..64).map(move |shift| (width, shift))) {
            let run = ((u64::MAX >> width) << shift) as i64;
            for value in [run, !run, run.wrapping_add(1), run.wrapping_sub(2049)] {
                assert!(length(value, ALL) <= length(value, Extensions::default()));
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_is_made_right(bits: i64, right in 0..64, left in 0..32, zba: bool, zbb: bool, zbs: bool) {
            for value in [bits, bits >> right << left] {
                length(value, Extensions { zba, zbb, zbs });
            }
            // RV32 counts on this.
            let of_word = shortest(as_word(bits >> right << left), Extensions { zba, zbb, zbs });
            prop_assert!(matches!(of_word[..], [_] | [Step::Lui(_) | Step::Bseti(..31), Step::Addiw(_)]));
        }
    }
}
