//! Looks at many bytes of text at once, as one number whose lowest byte is the first.
//!
//! A loop over the bytes of a token ends at a place that no processor can foresee, and a call of
//! `memchr` or `memcmp` costs more than a short token does.

/// Eight bytes.
#[derive(Clone, Copy)]
pub(crate) struct Chunk(pub(crate) u64);

/// Some bytes of a [`Chunk`], by their top bits. Only the first is exact.
pub(crate) type Marks = u64;

const ONES: u64 = u64::MAX / 0xff;

impl Chunk {
    pub(crate) const LEN: usize = 8;

    #[inline(always)]
    pub(crate) fn first(bytes: &[u8]) -> Option<Chunk> {
        Some(Chunk(u64::from_le_bytes(*bytes.first_chunk()?)))
    }

    /// The bytes that are less than an ASCII one.
    #[inline(always)]
    pub(crate) fn below(self, byte: u8) -> Marks {
        self.0.wrapping_sub(ONES * u64::from(byte)) & !self.0 & (ONES << 7)
    }

    #[inline(always)]
    pub(crate) fn equal(self, byte: u8) -> Marks {
        Chunk(self.0 ^ (ONES * u64::from(byte))).below(1)
    }
}

/// How many bytes come before the first that is marked.
#[inline(always)]
pub(crate) fn before(marks: Marks) -> usize {
    marks.trailing_zeros() as usize / 8
}

/// The value and the count of the digits at the start of `bytes`, if there are from one to seven.
#[inline(always)]
pub(crate) fn short_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let digits = Chunk::first(bytes)?.0 ^ (ONES * u64::from(b'0'));
    let others = (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES << 7);
    let count = others.trailing_zeros() / 8;
    if !(1..8).contains(&count) {
        return None;
    }
    // With zeros in front, neighbours are joined into pairs, fours and the eight.
    let digits = digits << (64 - 8 * count);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_mark_is_right_beside_any_byte() {
        for (at, other) in (0..Chunk::LEN).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            let mut bytes = [other; Chunk::LEN];
            bytes[at] = b' ';
            let chunk = Chunk::first(&bytes).unwrap();
            assert_eq!(before(chunk.equal(b' ')), if other == b' ' { 0 } else { at });
            assert_eq!(before(chunk.below(b'!')), if other < b'!' { 0 } else { at });
        }
    }

    #[test]
    fn a_number_ends_at_any_byte_but_a_digit() {
        for end in (0..=255_u8).filter(|byte| !byte.is_ascii_digit()) {
            for text in ["", "0", "9", "07", "409", "99999", "1234567", "9999999", "12345678"] {
                let bytes = [text.as_bytes(), &[end], b"12345678"].concat();
                let value = text.parse().ok().filter(|_| text.len() < 8);
                assert_eq!(short_number(&bytes), value.map(|value| (value, text.len())));
            }
        }
    }
}
