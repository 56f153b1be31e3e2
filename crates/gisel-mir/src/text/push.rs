//! Gathers the short texts and numbers of the output.
//!
//! To append one to a `String` takes a call of `memcpy`, or else a check of each end for a character's
//! boundary. Here it takes one copy of a fixed width, and the bytes are checked in bulk.

use super::Span;
use std::fmt;

const ROOM: usize = 2048;

/// Text on its way to the end of a string.
pub(crate) struct TextBuffer<'a> {
    string: &'a mut String,
    /// The first `len` are whole characters.
    bytes: [u8; ROOM],
    len: usize,
}

impl TextBuffer<'_> {
    /// Appends to `string` all that `write` pushes.
    #[inline]
    pub(crate) fn append_to(string: &mut String, write: impl FnOnce(&mut TextBuffer<'_>)) {
        let mut buffer = TextBuffer { string, bytes: [0; ROOM], len: 0 };
        write(&mut buffer);
        buffer.flush();
    }

    /// The string, with all that has been pushed.
    #[cold]
    #[inline(never)]
    pub(crate) fn flush(&mut self) -> &mut String {
        let bytes = &self.bytes[..std::mem::take(&mut self.len)];
        self.string
            .push_str(simdutf8::basic::from_utf8(bytes).expect("spans hold whole characters"));
        self.string
    }

    /// The length that the string will have.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.string.len() + self.len
    }

    /// Appends the first `count` of `bytes`, of which there are at most [`ROOM`].
    #[inline(always)]
    fn push_first(&mut self, count: usize, bytes: &[u8]) {
        let mut at = self.len;
        if at > ROOM - bytes.len() {
            self.flush();
            at = 0;
        }
        self.bytes[at..][..bytes.len()].copy_from_slice(bytes);
        self.len = at + count;
    }

    #[inline(always)]
    pub(crate) fn push_str(&mut self, text: &str) {
        if text.len() > ROOM {
            return self.flush().push_str(text);
        }
        self.push_first(text.len(), text.as_bytes());
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, letter: char) {
        self.push_str(letter.encode_utf8(&mut [0; 4]));
    }

    #[inline]
    pub(crate) fn extend<'t>(&mut self, texts: impl IntoIterator<Item = &'t str>) {
        texts.into_iter().for_each(|text| self.push_str(text));
    }

    /// Appends `span` of `text`, which is quickest if it has at most `N` bytes.
    #[inline(always)]
    pub(crate) fn push_span<const N: usize>(&mut self, text: &str, span: Span) {
        let (start, count) = (span.start as usize, span.end.wrapping_sub(span.start) as usize);
        match text.as_bytes().get(start..start + N) {
            Some(padded) if count <= N => self.push_first(count, padded),
            _ => self.push_long(text, span),
        }
    }

    #[inline(never)]
    fn push_long(&mut self, text: &str, span: Span) {
        self.push_str(span.of(text));
    }

    #[inline(always)]
    pub(crate) fn push_number(&mut self, number: impl itoa::Integer + TryInto<usize>) {
        match number.try_into().ok().and_then(|number| NUMERALS.get(number)) {
            Some(digits) => {
                self.push_first(u32::from_le_bytes(*digits).max(1).ilog2() as usize / 8 + 1, digits)
            }
            None => self.push_large(number),
        }
    }

    #[inline(never)]
    fn push_large(&mut self, number: impl itoa::Integer) {
        self.push_str(itoa::Buffer::new().format(number));
    }
}

impl fmt::Write for TextBuffer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

/// The digits of each small number, with zero bytes after them.
static NUMERALS: [[u8; 4]; 10_000] = {
    let (mut all, mut number) = ([[0; 4]; 10_000], 0);
    while number < all.len() {
        let mut count = 0;
        if number >= 10 {
            (all[number], count) = (all[number / 10], number.ilog10() as usize);
        }
        all[number][count] = b'0' + (number % 10) as u8;
        number += 1;
    }
    all
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_as_the_standard_library_writes_them() {
        let numbers = || (-2..10_002_i64).chain([65_536, 1 << 40]);
        let mut out = String::new();
        TextBuffer::append_to(&mut out, |out| numbers().for_each(|it| out.push_number(it)));
        assert_eq!(out, numbers().map(|it| it.to_string()).collect::<String>());
    }

    #[test]
    fn a_span_is_copied_whole_whatever_is_around_it() {
        let text = "abc\u{20ac}defgh";
        let ends = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        for (start, end) in ends().flat_map(|end| ends().map(move |start| (start.min(end), end))) {
            for before in [0, ROOM - 4, ROOM - 3, ROOM, ROOM + 1].map(|count| "-".repeat(count)) {
                let mut out = String::new();
                TextBuffer::append_to(&mut out, |out| {
                    out.push_str(&before);
                    out.push_span::<4>(text, Span::new(start, end));
                });
                assert_eq!(out, before + &text[start..end]);
            }
        }
    }
}
