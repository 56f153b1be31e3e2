//! Integer constants, as LLVM spells them.

use crate::text::push_number;
use std::fmt::Write;

/// The most decimal digits that fit a word, and ten to that power.
const CHUNK_DIGITS: usize = 19;
const CHUNK: u64 = 10_u64.pow(CHUNK_DIGITS as u32);

fn negate(words: &mut [u64], bits: u32) {
    let mut carry = true;
    for word in words.iter_mut() {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
    if let (Some(top), 1..) = (words.last_mut(), bits % 64) {
        *top &= (1 << (bits % 64)) - 1;
    }
}

fn is_negative(words: &[u64], bits: u32) -> bool {
    let top = bits.saturating_sub(1);
    words.get(top as usize / 64).is_some_and(|word| word >> (top % 64) & 1 != 0)
}

/// The words of a decimal integer, if it fits `bits` as a signed or an unsigned number.
pub(crate) fn parse_words(negative: bool, digits: &str, bits: u32) -> Option<Vec<u64>> {
    let length = bits.div_ceil(64) as usize;
    let mut words = Vec::new();
    for chunk in digits.as_bytes().chunks(CHUNK_DIGITS) {
        let scale = 10_u128.pow(chunk.len() as u32);
        let mut carry: u64 = str::from_utf8(chunk).ok()?.parse().ok()?;
        for word in &mut words {
            let product = u128::from(*word) * scale + u128::from(carry);
            (*word, carry) = (product as u64, (product >> 64) as u64);
        }
        words.extend((carry != 0).then_some(carry));
        if words.len() > length {
            return None;
        }
    }
    let zero = words.is_empty();
    words.resize(length, 0);
    if !bits.is_multiple_of(64) && words.last()? >> (bits % 64) != 0 {
        return None;
    }
    if negative {
        negate(&mut words, bits);
    }
    (!negative || zero || is_negative(&words, bits)).then_some(words)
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

pub(crate) fn push_int(out: &mut String, value: i64, bits: u32) {
    out.push('i');
    push_number(out, bits);
    out.push(' ');
    match (bits, value) {
        (1, 0) => out.push_str("false"),
        (1, _) => out.push_str("true"),
        _ => push_number(out, value),
    }
}

pub(crate) fn push_wide_int(out: &mut String, words: &[u64], bits: u32) {
    let mut words = words.to_vec();
    let negative = is_negative(&words, bits);
    if negative {
        negate(&mut words, bits);
    }
    let mut chunks = Vec::new();
    loop {
        words.truncate(words.iter().rposition(|&word| word != 0).map_or(0, |at| at + 1));
        if words.is_empty() {
            break;
        }
        let mut rest = 0;
        for word in words.iter_mut().rev() {
            let both = rest << 64 | u128::from(*word);
            (*word, rest) = ((both / u128::from(CHUNK)) as u64, both % u128::from(CHUNK));
        }
        chunks.push(rest as u64);
    }
    let sign = if negative { "-" } else { "" };
    let _ = write!(out, "i{bits} {sign}{}", chunks.pop().unwrap_or(0));
    for chunk in chunks.iter().rev() {
        let _ = write!(out, "{chunk:0CHUNK_DIGITS$}");
    }
}
