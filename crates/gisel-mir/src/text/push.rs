//! Appends short texts and numbers without a call of `memcpy`, which would take most of the time.

use super::Span;

/// Appends `span` of `text`. If it has at most `N` bytes, that many are copied and the rest cut off.
#[inline(always)]
pub(crate) fn push_span<const N: usize>(out: &mut String, text: &str, span: Span) {
    let range = span.range();
    match text.get(range.start..range.start + N) {
        Some(padded) if range.len() <= N => {
            let end = out.len() + range.len();
            out.push_str(padded);
            out.truncate(end);
        }
        _ => push_long(out, text, span),
    }
}

#[inline(never)]
fn push_long(out: &mut String, text: &str, span: Span) {
    out.push_str(span.of(text));
}

/// `0000`, `0001` and so on to `9999`, and a little more.
const NUMERALS: &str = {
    static DIGITS: [u8; 40_004] = {
        let (mut digits, mut at) = ([0; 40_004], 0);
        while at < digits.len() {
            digits[at] = b'0' + (at / 4 / [1000, 100, 10, 1][at % 4] % 10) as u8;
            at += 1;
        }
        digits
    };
    match str::from_utf8(&DIGITS) {
        Ok(numerals) => numerals,
        Err(_) => panic!("digits are ASCII"),
    }
};

#[inline(always)]
pub(crate) fn push_number(out: &mut String, number: impl itoa::Integer + TryInto<u16>) {
    match number.try_into() {
        Ok(small @ ..10_000) => push_small(out, small.into()),
        _ => push_large(out, number),
    }
}

#[inline(always)]
fn push_small(out: &mut String, number: usize) {
    let zeros = usize::from(number < 1000) + usize::from(number < 100) + usize::from(number < 10);
    push_span::<4>(out, NUMERALS, Span::new(4 * number + zeros, 4 * number + 4));
}

#[inline(never)]
fn push_large(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_as_the_standard_library_writes_them() {
        for number in (-2..2100_i64).chain([9999, 10_000, 65_536, 1 << 40]) {
            let mut out = String::from("%");
            push_number(&mut out, number);
            assert_eq!(out, format!("%{number}"));
        }
    }

    #[test]
    fn a_span_is_copied_whole_whatever_follows_it() {
        let text = "abc\u{20ac}defgh";
        let ends = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        for (start, end) in ends().flat_map(|end| ends().map(move |start| (start.min(end), end))) {
            let mut out = String::new();
            push_span::<4>(&mut out, text, Span::new(start, end));
            assert_eq!(out, text[start..end]);
        }
    }
}
