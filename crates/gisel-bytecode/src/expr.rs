//! Pure integer expressions: immediate predicates, transforms and feature tests.

use alloc::vec::Vec;
use arrayvec::ArrayVec;
use gisel_ir::{Feature, Name};

/// An earlier node of the same expression.
pub type NodeId = u8;

/// An expression on 64-bit integers. Each node reads earlier ones, and the last is the result.
///
/// A node may have no value, as after a division by zero. That spreads to whatever reads it, the
/// unchosen arm of a [`Node::Select`] aside, and an expression without a value is false.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    /// What the author calls it, such as `simm12`.
    pub name: Name,
    /// At least one, and at most [`Expr::MAX_NODES`].
    pub nodes: Vec<Node>,
}

crate::branching_enum! {
    /// One step of an expression.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Node: u8 {
        /// A number.
        Const(i64),
        /// An argument's value: an immediate or constant sign-extended, or the bits of a float.
        /// For a register it is the constant or splat that defines it.
        Arg(u8),
        /// The width of a constant or of one lane of a register or type; 64 for an immediate.
        Width(u8),
        /// 1 if the subtarget has the feature, else 0.
        Feature(Feature),
        /// No value.
        Undefined,
        /// An operation on one node.
        Unary(Unary, NodeId),
        /// An operation on two.
        Binary(Binary, NodeId, NodeId),
        /// The second if the first is not 0, else the third.
        Select(NodeId, NodeId, NodeId),
    }
}

macro_rules! operators {
    ($(#[$doc:meta])* $kind:ident $args:tt { $($name:ident => $value:expr,)* }) => {
        crate::branching_enum! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $kind: u16 {
                $(#[doc = concat!("`", stringify!($value), "`")] $name,)*
            }
        }

        impl $kind {
            /// Every operator, by its stored number.
            pub const ALL: &[$kind] = &[$($kind::$name),*];
            operators!(@apply $kind $args $($name => $value,)*);
        }
    };
    (@apply $kind:ident ($($arg:ident),*) $($name:ident => $value:expr,)*) => {
        /// The result, if there is one.
        #[inline]
        pub fn apply(self, $($arg: i64),*) -> Option<i64> {
            Some(match self { $($kind::$name => $value,)* })
        }
    };
}

operators! {
    /// Operations on one value.
    Unary(a) {
        Not => !a,
        LeadingZeros => a.leading_zeros().into(),
        TrailingZeros => a.trailing_zeros().into(),
        CountOnes => a.count_ones().into(),
        ReverseBits => a.reverse_bits(),
        SwapBytes => a.swap_bytes(),
    }
}

operators! {
    /// Operations on two values. Comparisons give 0 or 1.
    Binary(a, b) {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SDiv => a.checked_div(b)?,
        UDiv => (a as u64).checked_div(b as u64)? as i64,
        SRem => a.checked_rem(b)?,
        URem => (a as u64).checked_rem(b as u64)? as i64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << shift(b)?,
        LShr => (a as u64 >> shift(b)?) as i64,
        AShr => a >> shift(b)?,
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        SLt => (a < b).into(),
        SLe => (a <= b).into(),
        ULt => ((a as u64) < b as u64).into(),
        ULe => (a as u64 <= b as u64).into(),
        SignExtend => sign_extend(a, b)?,
        ZeroExtend => zero_extend(a, b)?,
        IsInt => (sign_extend(a, b)? == a).into(),
        IsUInt => (zero_extend(a, b.min(64))? == a).into(),
    }
}

fn shift(amount: i64) -> Option<u32> {
    (0..64).contains(&amount).then_some(amount as u32)
}

fn sign_extend(value: i64, bits: i64) -> Option<i64> {
    match bits {
        ..0 => None,
        0 => Some(0),
        1..64 => Some(value << (64 - bits) >> (64 - bits)),
        _ => Some(value),
    }
}

/// A negative value of more than 64 bits has no zero extension that fits.
fn zero_extend(value: i64, bits: i64) -> Option<i64> {
    match bits {
        ..0 => None,
        0..64 => Some(value & !(-1 << bits)),
        64 => Some(value),
        _ => (value >= 0).then_some(value),
    }
}

/// Supplies the arguments and features that [`Expr::evaluate`] reads.
pub trait Inputs {
    /// See [`Node::Arg`].
    fn value(&self, _arg: u8) -> Option<i64> {
        None
    }
    /// See [`Node::Width`].
    fn width(&self, _arg: u8) -> Option<i64> {
        None
    }
    /// See [`Node::Feature`].
    fn has(&self, feature: Feature) -> bool;
}

impl Inputs for gisel_ir::Features {
    fn has(&self, feature: Feature) -> bool {
        self.contains(feature)
    }
}

impl Expr {
    /// The most nodes in one expression.
    pub const MAX_NODES: usize = 256;

    /// How many arguments it needs.
    pub fn arity(&self) -> usize {
        let needed = |node: &Node| match *node {
            Node::Arg(arg) | Node::Width(arg) => arg as usize + 1,
            _ => 0,
        };
        self.nodes.iter().map(needed).max().unwrap_or(0)
    }

    /// The features that it asks about, perhaps more than once.
    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.nodes.iter().filter_map(|it| if let Node::Feature(it) = *it { Some(it) } else { None })
    }

    /// The expression's value, if it has one.
    #[inline(never)]
    pub fn evaluate(&self, inputs: &(impl Inputs + ?Sized)) -> Option<i64> {
        let (mut values, mut last) = (ArrayVec::<_, { Expr::MAX_NODES }>::new(), None);
        for node in &self.nodes {
            last = node.evaluate(&values, inputs);
            values.try_push(last).ok()?;
        }
        last
    }

    /// Whether the expression has a value other than 0.
    pub fn holds(&self, inputs: &(impl Inputs + ?Sized)) -> bool {
        self.evaluate(inputs).is_some_and(|value| value != 0)
    }
}

impl Node {
    #[inline(always)]
    fn evaluate(&self, earlier: &[Option<i64>], inputs: &(impl Inputs + ?Sized)) -> Option<i64> {
        let get = |node: NodeId| *earlier.get(usize::from(node))?;
        match *self {
            Node::Const(value) => Some(value),
            Node::Arg(arg) => inputs.value(arg),
            Node::Width(arg) => inputs.width(arg),
            Node::Feature(feature) => Some(inputs.has(feature).into()),
            Node::Undefined => None,
            Node::Unary(op, a) => op.apply(get(a)?),
            Node::Binary(op, a, b) => op.apply(get(a)?, get(b)?),
            Node::Select(test, yes, no) => get(if get(test)? != 0 { yes } else { no }),
        }
    }
}
