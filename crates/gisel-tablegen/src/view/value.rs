//! The values of fields.

use std::fmt;

use super::{Record, Records};
use crate::store::{Kind, RecordId, ValueId};

/// A value. It displays in TableGen's syntax; comparing and hashing never walk its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value<'a> {
    /// `?`, which is also the value of a dag's bare `$name`.
    Unset,
    /// A `bit`.
    Bit(bool),
    /// An `int`.
    Int(i64),
    /// A `bits<n>`, which is also what a literal such as `0b101` is.
    Bits(Bits<'a>),
    /// A `string` or `code`.
    String(&'a str),
    /// A `list`.
    List(List<'a>),
    /// A `dag`.
    Dag(Dag<'a>),
    /// A def.
    Def(Record<'a>),
    /// What is left unresolved, such as an operand's bit in an encoding.
    Expression(Expression<'a>),
}

impl<'a> Value<'a> {
    pub(super) fn new(records: &'a Records, id: ValueId) -> Self {
        let values = &records.store.values;
        match values.kind(id) {
            Kind::Unset => Self::Unset,
            Kind::Bit => Self::Bit(id == ValueId::bit(true)),
            Kind::Int => Self::Int(values.as_int(id).unwrap_or_default()),
            Kind::Bits => Self::Bits(Bits { records, id }),
            Kind::String | Kind::Code => Self::String(values.name(id)),
            Kind::List => Self::List(List { records, id }),
            Kind::Dag => Self::Dag(Dag { records, id }),
            Kind::Def => Self::Def(records.record(RecordId(values.node(id).extra))),
            _ => Self::Expression(Expression { records, id }),
        }
    }

    /// Whether it is `?`.
    pub fn is_unset(self) -> bool {
        matches!(self, Self::Unset)
    }

    /// The value of an `int`, a `bit`, or `bits` that are all known.
    pub fn as_int(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Bit(set) => Some(set.into()),
            Self::Bits(bits) => bits.records.store.values.to_int(bits.id),
            _ => None,
        }
    }

    /// The value of a `bit`, or of an integer that is 0 or 1.
    pub fn as_bit(self) -> Option<bool> {
        self.as_int().filter(|value| matches!(value, 0 | 1)).map(|value| value == 1)
    }

    /// The field and the number of the bit, if it is a bit of a field that has no value, as an
    /// operand's bit in an encoding is.
    pub fn as_field_bit(self) -> Option<(&'a str, u32)> {
        let Self::Expression(Expression { records, mut id }) = self else { return None };
        let (values, mut bit) = (&records.store.values, 0);
        if values.kind(id) == Kind::VarBit {
            (bit, id) = (values.node(id).extra, values.operands(id)[0]);
        }
        (values.kind(id) == Kind::Var).then(|| (values.name(values.operands(id)[0]), bit))
    }

    /// The text of a `string` or `code`.
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The record, if it is a def.
    pub fn as_def(self) -> Option<Record<'a>> {
        if let Self::Def(record) = self { Some(record) } else { None }
    }

    /// The dag, if it is one.
    pub fn as_dag(self) -> Option<Dag<'a>> {
        if let Self::Dag(dag) = self { Some(dag) } else { None }
    }

    /// The list, if it is one.
    pub fn as_list(self) -> Option<List<'a>> {
        if let Self::List(list) = self { Some(list) } else { None }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => f.write_str("?"),
            Self::Bit(set) => u8::from(*set).fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Bits(bits) => bits.fmt(f),
            Self::String(text) => write!(f, "\"{text}\""),
            Self::List(list) => list.fmt(f),
            Self::Dag(dag) => dag.fmt(f),
            Self::Def(record) => record.fmt(f),
            Self::Expression(expression) => expression.fmt(f),
        }
    }
}

macro_rules! compound_views {
    ($($(#[$doc:meta])* $view:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $view<'a> {
            records: &'a Records,
            pub(super) id: ValueId,
        }

        identified_by_id!($view);

        /// With `{:#}`, a def in it that is written `Class<…>` shows so, and not by its anonymous name.
        impl fmt::Display for $view<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.records.store.show(self.id).fmt(f)
            }
        }
    )*};
}

compound_views! {
    /// The bits of a `bits<n>`, lowest first.
    Bits
    /// The elements of a `list`.
    List
    /// An operator and its arguments, each of which may have a name.
    Dag
    /// An expression that could not be resolved.
    Expression
}

macro_rules! sequences {
    ($($view:ident)*) => {$(
        impl<'a> $view<'a> {
            fn ids(self) -> &'a [ValueId] {
                self.records.store.values.operands(self.id)
            }

            /// How many there are.
            pub fn len(self) -> usize {
                self.ids().len()
            }

            /// Whether there are none.
            pub fn is_empty(self) -> bool {
                self.ids().is_empty()
            }

            /// The one at `index`.
            pub fn get(self, index: usize) -> Option<Value<'a>> {
                self.ids().get(index).map(|&id| Value::new(self.records, id))
            }

            /// All of them, in order.
            pub fn iter(
                self,
            ) -> impl ExactSizeIterator<Item = Value<'a>> + DoubleEndedIterator + Clone {
                self.ids().iter().map(move |&id| Value::new(self.records, id))
            }
        }
    )*};
}

sequences!(Bits List);

/// An argument of a dag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DagArg<'a> {
    /// Its value: [`Value::Unset`] for a bare `$name`.
    pub value: Value<'a>,
    /// Its name, without the `$`.
    pub name: Option<&'a str>,
}

impl<'a> Dag<'a> {
    fn pairs(self) -> &'a [ValueId] {
        self.records.store.values.operands(self.id)
    }

    fn pair(self, pair: &[ValueId]) -> DagArg<'a> {
        let name = self.records.store.values.as_str(pair[1]);
        DagArg { value: Value::new(self.records, pair[0]), name }
    }

    /// The operator, which is nearly always a def.
    pub fn operator(self) -> Value<'a> {
        Value::new(self.records, self.pairs()[0])
    }

    /// The operator, if it is a def.
    pub fn operator_def(self) -> Option<Record<'a>> {
        self.operator().as_def()
    }

    /// The `name` of `(operator:$name …)`.
    pub fn operator_name(self) -> Option<&'a str> {
        self.records.store.values.as_str(self.pairs()[1])
    }

    /// The number of arguments.
    pub fn len(self) -> usize {
        self.pairs().len() / 2 - 1
    }

    /// Whether it has no arguments.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The argument at `index`.
    pub fn arg(self, index: usize) -> Option<DagArg<'a>> {
        self.pairs()[2..].chunks_exact(2).nth(index).map(|pair| self.pair(pair))
    }

    /// The arguments, in order.
    pub fn args(self) -> impl ExactSizeIterator<Item = DagArg<'a>> + DoubleEndedIterator + Clone {
        self.pairs()[2..].chunks_exact(2).map(move |pair| self.pair(pair))
    }
}
