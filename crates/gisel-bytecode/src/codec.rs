//! Reading and writing the fields of a table. Reading checks every bound.

use crate::error::{Fault, LoadError, Result};
use crate::expr::Expr;
use crate::ops::{Action, Check, Slot};
use crate::table::Contents;
use crate::target::{Counts, Signature};
use crate::{HookDecl, Intrinsic, Type};
use alloc::{collections::BTreeMap, string::String, sync::Arc, vec::Vec};
use core::fmt;

mod fields;

/// A part of a table.
pub trait Field: Sized + fmt::Debug {
    /// Encodes it.
    fn write(&self, out: &mut Writer);

    /// Decodes it, and proves that what it refers to exists.
    fn read(input: &mut Reader<'_>) -> Result<Self>;

    /// Prints it for a listing.
    fn show(&self, _table: &Contents, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    /// Whether a listing leaves it out.
    fn is_default(&self) -> bool {
        false
    }

    /// Visits each reference to a matched instruction.
    fn for_each_slot(&mut self, _visit: &mut dyn FnMut(&mut Slot)) {}
}

/// Declares plain structs that are stored field by field.
macro_rules! record {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $name { $($(#[$field_doc])* pub $field: $ty,)* }
        )*
        crate::sources::fields! { $($name { $($field),* })* }
    };
}
pub(crate) use record;

/// What has been recorded on the way to a point in the tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Scope {
    pub(crate) slots: u16,
    pub(crate) complexes: u16,
}

/// Values that are written in full once, after a 0, and from then on as their number from 1.
pub(crate) struct Seen<T>(BTreeMap<T, u64>);

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Seen(BTreeMap::new())
    }
}

impl<T: Ord> Seen<T> {
    /// The number to write for `value`.
    pub(crate) fn number(&mut self, value: T) -> u64 {
        let next = self.0.len() as u64 + 1;
        match *self.0.entry(value).or_insert(next) {
            number if number == next => 0,
            number => number,
        }
    }
}

/// The state of encoding.
#[derive(Default)]
pub struct Writer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) intrinsics: BTreeMap<Intrinsic, u64>,
    types: Seen<Type>,
    texts: Seen<Arc<str>>,
    signatures: Seen<Arc<Signature>>,
    pub(crate) runs: Seen<(Scope, Arc<[Check]>)>,
    pub(crate) templates: Seen<(Scope, Arc<[Action]>)>,
}

impl Writer {
    pub(crate) fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    /// LEB128.
    pub(crate) fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    pub(crate) fn items<T: Field>(&mut self, items: &[T]) {
        items.iter().for_each(|item| item.write(self));
    }

    pub(crate) fn list<T: Field>(&mut self, items: &[T]) {
        self.number(items.len() as u64);
        self.items(items);
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes.extend_from_slice(text.as_bytes());
    }
}

/// The state of decoding.
#[derive(Default)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    /// The offset in the file of the end of `bytes`.
    end: usize,
    pub(crate) counts: Counts,
    pub(crate) intrinsics: Vec<Intrinsic>,
    pub(crate) hooks: &'a [HookDecl],
    pub(crate) exprs: &'a [Expr],
    pub(crate) scope: Scope,
    /// The temporaries made so far, while actions are being read.
    pub(crate) temps: Option<u16>,
    types: Vec<Type>,
    texts: Vec<Arc<str>>,
    signatures: Vec<Arc<Signature>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8], offset: usize) -> Reader<'a> {
        Reader { bytes, end: offset + bytes.len(), ..Reader::default() }
    }

    #[cold]
    pub(crate) fn fault(&self, fault: Fault) -> LoadError {
        LoadError { offset: self.end - self.bytes.len(), fault }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        match self.bytes {
            [] => Ok(()),
            _ => Err(self.fault(Fault::Malformed("a section has bytes left over"))),
        }
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8> {
        let (&byte, rest) = self.bytes.split_first().ok_or_else(|| self.fault(Fault::Truncated))?;
        self.bytes = rest;
        Ok(byte)
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64> {
        match self.byte()? {
            small @ ..0x80 => Ok(small.into()),
            first => self.long_number(first),
        }
    }

    fn long_number(&mut self, first: u8) -> Result<u64> {
        let mut number = u64::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(self.fault(Fault::OutOfRange("a number")))
    }

    /// A number below `bound`.
    #[inline]
    pub(crate) fn index(&mut self, what: &'static str, bound: usize) -> Result<usize> {
        match self.number()? {
            index if index < bound as u64 => Ok(index as usize),
            _ => Err(self.fault(Fault::OutOfRange(what))),
        }
    }

    pub(crate) fn count(&mut self, what: &'static str, limit: usize) -> Result<usize> {
        match self.number()? {
            count if count <= limit as u64 => Ok(count as usize),
            _ => Err(self.fault(Fault::OverLimit(what, limit))),
        }
    }

    /// The length of a list whose items each take at least a byte.
    #[inline]
    pub(crate) fn length(&mut self) -> Result<usize> {
        match self.number()? {
            length if length <= self.bytes.len() as u64 => Ok(length as usize),
            _ => Err(self.fault(Fault::Truncated)),
        }
    }

    pub(crate) fn items<T: Field>(&mut self, count: usize) -> Result<Vec<T>> {
        let mut items = with_room_for(count);
        for _ in 0..count {
            items.push(T::read(self)?);
        }
        Ok(items)
    }

    fn text(&mut self) -> Result<&'a str> {
        let length = self.length()?;
        let (text, rest) = self.bytes.split_at(length);
        let text = str::from_utf8(text)
            .map_err(|_| self.fault(Fault::Malformed("a name is not UTF-8")))?;
        self.bytes = rest;
        Ok(text)
    }

    /// The counterpart of [`Seen`]: an earlier value, or `None` if a new one follows.
    #[inline]
    pub(crate) fn earlier(&mut self, count: usize) -> Result<Option<usize>> {
        Ok(self.index("a reference to an earlier value", count + 1)?.checked_sub(1))
    }
}

/// A claimed length is believed only as far as that is cheap.
pub(crate) fn with_room_for<T>(count: usize) -> Vec<T> {
    Vec::with_capacity(count.min(4096))
}

impl Field for String {
    fn write(&self, out: &mut Writer) {
        out.text(self);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self> {
        input.text().map(String::from)
    }
}
