//! The constants that turn a division into a multiplication.
//!
//! With `m = floor(2^p / d) + 1`, the product `x * m / 2^p` exceeds `x / d` by `x * e / (d * 2^p)`,
//! where `e = m * d - 2^p`. Rounding down hides that while it is below `1 / d` for the greatest `x`
//! that leaves the remainder `d - 1`. So the least `p` with `x * e < 2^p` for that `x` will do.

use crate::Int;

/// `m` and `p - width` for dividends up to `most`. `m` is wider than the divisor, which is not 0.
fn search(divisor: &Int, most: &Int) -> Option<(Int, u32)> {
    if divisor.bits() <= 64 { search_in_words(divisor, most) } else { search_wide(divisor, most) }
}

/// The usual widths need no allocation.
fn search_in_words(divisor: &Int, most: &Int) -> Option<(Int, u32)> {
    let (bits, divisor) = (divisor.bits(), u128::from(divisor.to_u64()?));
    let count = u128::from(most.to_u64()?) + 1;
    let worst = (count - count.checked_rem(divisor)?).checked_sub(1)?;
    let (mut quotient, mut rest) = ((1 << bits) / divisor, (1 << bits) % divisor);
    for shift in 0..=bits {
        if u128::BITS - (worst * (divisor - rest)).leading_zeros() <= bits + shift {
            let factor = [(quotient + 1) as u64, ((quotient + 1) >> 64) as u64];
            return Some((Int::from_words(2 * bits + 2, &factor), shift));
        }
        let carry = u128::from(2 * rest >= divisor);
        (quotient, rest) = (2 * quotient + carry, 2 * rest - carry * divisor);
    }
    None
}

fn search_wide(divisor: &Int, most: &Int) -> Option<(Int, u32)> {
    let bits = divisor.bits();
    let wide = 2 * bits + 2;
    let (one, divisor) = (Int::from_u64(wide, 1), divisor.zext(wide));
    let count = &most.zext(wide) + &one;
    let worst = &(&count - &count.udivrem(&divisor)?.1) - &one;
    let (mut quotient, mut rest) = Int::power_of_two(wide, bits).udivrem(&divisor)?;
    for shift in 0..=bits {
        if (&worst * &(&divisor - &rest)).active_bits() <= bits + shift {
            return Some((&quotient + &one, shift));
        }
        (quotient, rest) = (quotient.shl(1), rest.shl(1));
        if rest.cmp_unsigned(&divisor).is_ge() {
            (quotient, rest) = (&quotient + &one, &rest - &divisor);
        }
    }
    None
}

/// `x / d` is `q >> after`, where `q` is the high half of `(x >> before) * factor`.
#[derive(PartialEq)]
pub(super) struct Unsigned {
    pub(super) before: u32,
    pub(super) factor: Int,
    /// The factor has one more bit on top, so `q` is first replaced by `(x + q) / 2`.
    pub(super) carries: bool,
    pub(super) after: u32,
}

impl Unsigned {
    /// For dividends whose top `zeros` bits are 0. The factor for 1 is 0: that needs no division.
    pub(super) fn new(divisor: &Int, zeros: u32) -> Option<Unsigned> {
        let bits = divisor.bits();
        let plain = |factor| Unsigned { before: 0, factor, carries: false, after: 0 };
        let most = Int::low_mask(bits, bits.checked_sub(zeros)?);
        if let Some(power) = divisor.exact_log2() {
            return Some(plain(Int::power_of_two(bits, bits - power)));
        } else if divisor.cmp_unsigned(&most).is_gt() {
            return Some(plain(Int::zero(bits)));
        }
        let (factor, after) = search(divisor, &most)?;
        Some(match (factor.active_bits() > bits, divisor.trailing_zeros()) {
            (false, _) => Unsigned { after, ..plain(factor.zext(bits)) },
            (true, 0) => Unsigned { carries: true, after: after - 1, ..plain(factor.zext(bits)) },
            // A narrower dividend needs a narrower factor.
            (true, before) => {
                Unsigned { before, ..Unsigned::new(&divisor.lshr(before), zeros + before)? }
            }
        })
    }
}

/// `x / d` is `(q + x * again) >> after`, plus 1 if that is negative and it `rounds`, where `q` is
/// the high half of `x * factor`.
#[derive(PartialEq)]
pub(super) struct Signed {
    pub(super) factor: Int,
    /// 0, 1 or -1.
    pub(super) again: i64,
    pub(super) after: u32,
    pub(super) rounds: bool,
}

impl Signed {
    /// The divisor has three bits at least.
    pub(super) fn new(divisor: &Int) -> Option<Signed> {
        let (bits, negative) = (divisor.bits(), divisor.is_negative());
        let sign = if negative { -1 } else { 1 };
        if divisor.abs().is_one() {
            return Some(Signed { factor: Int::zero(bits), again: sign, after: 0, rounds: false });
        }
        // The magnitude of the greatest dividend that gives a quotient which is not negative.
        let most = if negative { Int::signed_min(bits) } else { Int::signed_max(bits) };
        let (magnitude, after) = search(&divisor.abs(), &most)?;
        let factor = if negative { -&magnitude } else { magnitude }.zext(bits);
        let again = if factor.is_negative() == negative { 0 } else { sign };
        Some(Signed { factor, again, after, rounds: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_searches_agree() {
        let spread = (1..200).map(|at: u64| at.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (at % 64));
        for divisor in spread.chain(1..20).chain([u64::MAX, 1 << 63]) {
            for (bits, zeros) in [(8, 0), (31, 3), (32, 0), (63, 0), (64, 0), (64, 1), (64, 20)] {
                let (divisor, most) =
                    (Int::from_u64(bits, divisor), Int::low_mask(bits, bits - zeros));
                if !divisor.is_zero() && divisor.cmp_unsigned(&most).is_le() {
                    assert_eq!(search_in_words(&divisor, &most), search_wide(&divisor, &most));
                }
            }
        }
    }

    #[test]
    fn unsigned_factors_divide_every_small_number() {
        for (bits, zeros) in (2..=8).flat_map(|bits| (0..bits).map(move |zeros| (bits, zeros))) {
            for divisor in 2..1 << bits {
                let it = Unsigned::new(&Int::from_u64(bits, divisor), zeros).unwrap();
                let factor = it.factor.to_u64().unwrap();
                for x in 0..1 << (bits - zeros) {
                    let high = ((x >> it.before) * factor) >> bits;
                    let high = if it.carries { (x + high) / 2 } else { high };
                    assert_eq!(high >> it.after, x / divisor, "{x} / {divisor} in {bits} bits");
                }
            }
        }
    }

    #[test]
    fn signed_factors_divide_every_small_number() {
        for bits in 3..=8 {
            let values = -(1_i64 << (bits - 1))..1 << (bits - 1);
            for divisor in values.clone().filter(|&divisor| divisor != 0) {
                let it = Signed::new(&Int::from_i64(bits, divisor)).unwrap();
                let factor = it.factor.to_i64().unwrap();
                for x in values.clone().filter(|&x| values.contains(&(x / divisor))) {
                    let sum = ((x * factor) >> bits) + x * it.again;
                    assert!(values.contains(&sum), "{x} / {divisor} in {bits} bits wraps");
                    let quotient = (sum >> it.after) + i64::from(it.rounds && sum < 0);
                    assert_eq!(quotient, x / divisor, "{x} / {divisor} in {bits} bits");
                }
            }
        }
    }
}
