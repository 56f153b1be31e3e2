//! The state of decoding.
//!
//! The first fault is kept, and ends the input. Every read after it gives a harmless value, and the
//! caller asks once, at the end. With no result to pass up from each field, the decoder is a third
//! of the size.

use super::{Field, Scope};
use crate::description::Counts;
use crate::error::{Fault, LoadError, Result};
use crate::formula::Body;
use crate::index::{Indexed, Pool};
use alloc::{sync::Arc, vec::Vec};
use core::{mem::ManuallyDrop, ops::Range};
use gisel_ir::{Name, OperandKind, Signature, Type};

/// The state of decoding one section.
#[derive(Default)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    /// The offset in the file of the end of `bytes`.
    end: usize,
    /// How many more items all the lists together may claim. Each takes a byte of its own, so no
    /// file gets more memory than a valid one of its size could.
    unclaimed: usize,
    error: Option<LoadError>,
    /// The whole file, if it is part of the program.
    pub(crate) static_file: Option<&'static [u8]>,
    /// Only for a reader of parts of the tree.
    pub(crate) index: Option<Indexed<'a>>,
    pub(crate) counts: Counts,
    pub(crate) intrinsics: &'a [Name],
    pub(crate) hooks: usize,
    pub(crate) exprs: usize,
    pub(crate) scope: Scope,
    /// The temporaries made so far, while actions are being read.
    pub(crate) temps: Option<u16>,
    /// The types that those actions have made.
    pub(crate) made_types: u16,
    /// With their numbers, which rise.
    pub(crate) formulas: Vec<(usize, Arc<Body>)>,
    pub(super) types: Vec<Type>,
    pub(super) texts: Vec<Arc<str>>,
    pub(crate) signatures: Vec<Arc<Signature>>,
    pub(super) operand_kinds: Vec<Arc<[OperandKind]>>,
}

/// As `collect`, but with no code to drop the items if `read` should panic, which it does not.
#[inline]
pub(crate) fn list_of<T>(count: usize, read: impl FnMut(usize) -> T) -> Vec<T> {
    let mut items = ManuallyDrop::new(Vec::with_capacity(count));
    items.extend((0..count).map(read));
    ManuallyDrop::into_inner(items)
}

impl<'a> Reader<'a> {
    /// Goes on to the section of `bytes`, which lie at `offset` in the file.
    pub(crate) fn enter(&mut self, bytes: &'a [u8], offset: usize) {
        self.require(self.bytes.is_empty(), "a section has bytes left over");
        if self.error.is_none() {
            (self.bytes, self.end, self.unclaimed) = (bytes, offset + bytes.len(), bytes.len());
        }
        self.types.clear();
        self.texts.clear();
        self.formulas.clear();
    }

    /// The bytes of the section that are yet to be read.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes
    }

    /// Goes on at another place in the section, given as its [`rest`](Self::rest).
    pub(crate) fn go_to(&mut self, rest: &'a [u8]) {
        if self.error.is_none() {
            (self.bytes, self.unclaimed) = (rest, rest.len());
        }
    }

    /// Steps over some bytes, and gives their place in the file.
    #[inline]
    pub(crate) fn skip(&mut self, length: usize) -> Range<usize> {
        let start = self.end - self.bytes.len();
        if self.bytes.split_off(..length).is_none() {
            self.cut_short();
        }
        start..self.end - self.bytes.len()
    }

    /// Steps over a [run](Self::run), and gives its place in the file.
    #[inline(never)]
    pub(crate) fn skip_run(&mut self) -> Range<usize> {
        let length = self.length();
        self.skip(length)
    }

    /// The index, if parts of the tree are being read. Without `std` they never are.
    #[inline]
    pub(crate) fn indexed(&self) -> Option<Indexed<'a>> {
        self.index.filter(|_| cfg!(feature = "std"))
    }

    /// Reads a value of `pool` by way of the index, from here or from where it was first written.
    pub(crate) fn read_indexed<T>(
        &mut self,
        (index, pool): (Indexed<'a>, Pool),
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let earlier = self.earlier(index.len(pool));
        let back = self.bytes;
        earlier.inspect(|&number| self.go_to(index.value(pool, number)));
        let value = read(self);
        earlier.inspect(|_| self.go_to(back));
        value
    }

    /// Whether the section is read to its end, or a fault has ended it.
    pub(crate) fn is_at_end(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Nothing that was read may be used unless this succeeds.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.enter(&[], self.end);
        self.error.take().map_or(Ok(()), Err)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn fail(&mut self, fault: Fault) {
        self.error.get_or_insert(LoadError { offset: self.end - self.bytes.len(), fault });
        (self.bytes, self.unclaimed) = (&[], 0);
    }

    #[cold]
    #[inline(never)]
    fn cut_short(&mut self) -> u8 {
        self.fail(Fault::Truncated);
        0
    }

    #[inline]
    pub(crate) fn require(&mut self, holds: bool, otherwise: &'static str) {
        if !holds {
            self.fail(Fault::Malformed(otherwise));
        }
    }

    #[inline]
    pub(crate) fn limit(&mut self, count: usize, what: &'static str, limit: usize) {
        if count > limit {
            self.fail(Fault::OverLimit(what, limit));
        }
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> u8 {
        self.bytes.split_off_first().copied().unwrap_or_else(|| self.cut_short())
    }

    #[inline]
    pub(crate) fn number(&mut self) -> u64 {
        match *self.bytes {
            [small @ ..0x80, ref rest @ ..] => {
                self.bytes = rest;
                small.into()
            }
            _ => self.long_number(),
        }
    }

    /// Steps over the next byte if it is 0, as that of an empty list is.
    #[inline]
    pub(super) fn skip_zero(&mut self) -> bool {
        let [0, rest @ ..] = self.bytes else { return false };
        self.bytes = rest;
        true
    }

    /// A number that often takes two bytes.
    #[inline]
    pub(super) fn wide_number(&mut self) -> u64 {
        match *self.bytes {
            [low @ 0x80..=0xff, high @ ..0x80, ref rest @ ..] => {
                self.bytes = rest;
                u64::from(high) << 7 | u64::from(low & 0x7f)
            }
            _ => self.number(),
        }
    }

    #[inline(never)]
    fn long_number(&mut self) -> u64 {
        let (mut number, mut shift, mut rest) = (0, 0, self.bytes);
        while let Some(&byte) = rest.split_off_first() {
            number |= u64::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 || shift >= 64 {
                self.bytes = rest;
                return if byte < 0x80 { number } else { self.out_of_range("a number") as u64 };
            }
        }
        self.bytes = rest;
        self.cut_short().into()
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn out_of_range(&mut self, what: &'static str) -> usize {
        self.fail(Fault::OutOfRange(what));
        0
    }

    /// A number below `bound`, or 0 after a fault.
    #[inline]
    pub(crate) fn index(&mut self, what: &'static str, bound: usize) -> usize {
        match *self.bytes {
            [small @ ..0x80, ref rest @ ..] if usize::from(small) < bound => {
                self.bytes = rest;
                small.into()
            }
            _ => self.long_index(what, bound),
        }
    }

    #[inline(never)]
    fn long_index(&mut self, what: &'static str, bound: usize) -> usize {
        match self.wide_number() {
            index if index < bound as u64 => index as usize,
            _ => self.out_of_range(what),
        }
    }

    /// The length of a list that has a limit of its own.
    #[inline(never)]
    pub(crate) fn count(&mut self, what: &'static str, limit: usize) -> usize {
        let count = self.long_number();
        self.limit(count.try_into().unwrap_or(usize::MAX), what, limit);
        self.claim(count)
    }

    /// The length of a list.
    #[inline(never)]
    pub(crate) fn length(&mut self) -> usize {
        self.inlined_length()
    }

    #[inline(always)]
    fn inlined_length(&mut self) -> usize {
        match *self.bytes {
            [small @ ..0x80, ref rest @ ..]
                if usize::from(small) <= self.unclaimed.min(rest.len()) =>
            {
                (self.bytes, self.unclaimed) = (rest, self.unclaimed - usize::from(small));
                small.into()
            }
            _ => self.count("items", usize::MAX),
        }
    }

    #[inline]
    fn claim(&mut self, items: u64) -> usize {
        if items > self.unclaimed.min(self.bytes.len()) as u64 {
            return self.cut_short().into();
        }
        self.unclaimed -= items as usize;
        items as usize
    }

    /// `count` is from [`Reader::count`] or [`Reader::length`].
    #[inline(never)]
    pub(crate) fn items<T: Field>(&mut self, count: usize) -> Vec<T> {
        list_of(count, |_| T::read(self))
    }

    /// A length, and so many bytes.
    #[inline]
    pub(crate) fn run(&mut self) -> &'a [u8] {
        let length = self.inlined_length();
        self.bytes.split_off(..length).unwrap_or_default()
    }

    /// The `run` that has just been read, as a part of the [static file](Self::static_file).
    #[inline]
    pub(crate) fn place_in(&self, file: &'static [u8], run: &[u8]) -> &'static [u8] {
        let end = self.end - self.bytes.len();
        &file[end - run.len()..end]
    }

    #[inline(never)]
    pub(super) fn text(&mut self) -> &'a str {
        let run = self.run();
        self.as_text(run)
    }

    #[inline]
    pub(super) fn as_text<'run>(&mut self, run: &'run [u8]) -> &'run str {
        str::from_utf8(run).unwrap_or_else(|_| {
            self.fail(Fault::Malformed("a name is not UTF-8"));
            ""
        })
    }

    /// The counterpart of [`Seen`](super::Seen): an earlier value, or `None` if a new one follows.
    #[inline]
    pub(crate) fn earlier(&mut self, count: usize) -> Option<usize> {
        self.index("a reference to an earlier value", count + 1).checked_sub(1)
    }
}
