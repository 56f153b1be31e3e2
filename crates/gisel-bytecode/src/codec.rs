//! Reading and writing the fields of a table. Reading checks every bound.

use crate::formula::Body;
use crate::index::{NewIndex, Pool};
use crate::ops::{Action, Check, Slot};
use crate::table::Contents;
use alloc::{collections::BTreeMap, string::String, sync::Arc, vec::Vec};
use core::{any::Any, fmt};
use gisel_ir::{Intrinsic, OperandKind, Signature, Type};

mod fields;
mod reader;

pub(crate) use reader::{Reader, list_of};

/// A part of a table.
pub trait Field: Any + Sized + fmt::Debug {
    /// Encodes it.
    fn write(&self, out: &mut Writer);

    /// Decodes it, and fails the reader unless what it refers to exists.
    fn read(input: &mut Reader<'_>) -> Self;

    /// Prints it for a listing.
    fn show(&self, _table: &Contents, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    /// Whether a listing leaves it out.
    fn is_default(&self) -> bool {
        false
    }

    /// Visits each of its own fields, as [`Field::visit`] does.
    fn visit_parts(&mut self, _visit: &mut dyn FnMut(&mut dyn Any)) {}

    /// Visits the whole, and then its fields at any depth.
    fn visit(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
        visit(self);
        self.visit_parts(visit);
    }

    /// Visits each field of one type, at any depth.
    fn for_each<T: Any>(&mut self, mut visit: impl FnMut(&mut T)) {
        self.visit(&mut |part| part.downcast_mut().into_iter().for_each(&mut visit));
    }

    /// Visits each reference to a matched instruction.
    fn for_each_slot(&mut self, visit: &mut dyn FnMut(&mut Slot)) {
        self.for_each(visit);
    }
}

/// Reads the fields of a struct or of a variant, in the order given.
///
/// Reading does not panic. `ManuallyDrop` spares each reader the code that would drop its earlier fields if it did.
macro_rules! read_fields {
    ($input:ident, $($name:ident)::+ { $($field:ident),* }) => {{
        $(let $field = core::mem::ManuallyDrop::new(Field::read($input));)*
        $($name)::+ { $($field: core::mem::ManuallyDrop::into_inner($field)),* }
    }};
}

pub(crate) use read_fields;

/// Sets a field that is still empty. An assignment would bring in the code that drops its type.
#[inline]
pub(crate) fn fill<T>(empty: &mut T, value: T) {
    core::mem::forget(core::mem::replace(empty, value));
}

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
    pub(crate) index: NewIndex,
    pub(crate) intrinsics: BTreeMap<Intrinsic, u64>,
    types: Seen<Type>,
    texts: Seen<Arc<str>>,
    signatures: Seen<Arc<Signature>>,
    operand_kinds: Seen<Arc<[OperandKind]>>,
    pub(crate) formulas: Seen<Arc<Body>>,
    pub(crate) runs: Seen<(Scope, Arc<[Check]>)>,
    pub(crate) templates: Seen<(Scope, Arc<[Action]>)>,
}

/// LEB128.
pub(crate) fn push_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

impl Writer {
    pub(crate) fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    pub(crate) fn number(&mut self, number: u64) {
        push_number(&mut self.bytes, number);
    }

    /// Notes that a new value of `pool` follows.
    pub(crate) fn start_value(&mut self, pool: Pool) {
        self.index.starts[pool as usize].push(self.bytes.len() as u32);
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

impl Field for String {
    fn write(&self, out: &mut Writer) {
        out.text(self);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        input.text().into()
    }
}
