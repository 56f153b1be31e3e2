//! Integer constants, as LLVM spells them.

use crate::text::TextBuffer;
use num_bigint::{BigInt, BigUint};

/// The words of a decimal integer, if it fits `bits` as a signed or an unsigned number.
pub(crate) fn parse_words(negative: bool, digits: &str, bits: u32) -> Option<Vec<u64>> {
    // Parsing takes quadratic time. A digit is worth over three bits, so more digits cannot fit.
    if digits.trim_start_matches('0').len() > bits as usize / 3 + 1 {
        return None;
    }
    let (mut value, limit) = (digits.parse::<BigUint>().ok()?, BigUint::from(1_u8) << bits);
    if negative && value != BigUint::ZERO {
        value = (value <= &limit >> 1).then(|| &limit - &value)?;
    }
    let mut words = (value < limit).then(|| value.to_u64_digits())?;
    words.resize(bits.div_ceil(64) as usize, 0);
    Some(words)
}

/// The value of an integer of `bits` bits, if it is the sign extension of its low word.
pub(crate) fn narrow(words: &[u64], bits: u32) -> Option<i64> {
    let low = *words.first()? as i64;
    if bits <= 64 {
        return Some(low << (64 - bits) >> (64 - bits));
    }
    let fill = (low >> 63) as u64;
    let expected = |at: usize| fill >> ((at as u32 + 1) * 64).saturating_sub(bits).min(63);
    words.iter().enumerate().skip(1).all(|(at, &word)| word == expected(at)).then_some(low)
}

pub(crate) fn push_int(out: &mut TextBuffer<'_>, value: i64, bits: u32) {
    out.push('i');
    out.push_number(bits);
    out.push(' ');
    match (bits, value) {
        (1, 0) => out.push_str("false"),
        (1, _) => out.push_str("true"),
        _ => out.push_number(value),
    }
}

pub(crate) fn push_wide_int(out: &mut TextBuffer<'_>, words: &[u64], bits: u32) {
    let halves = words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
    let mut value = BigInt::from(BigUint::new(halves.collect()));
    if value.bit(bits.saturating_sub(1).into()) {
        value -= BigInt::from(1) << bits;
    }
    out.push_str(&format!("i{bits} {value}"));
}
