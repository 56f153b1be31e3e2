//! Finds the expressions that only ask whether a value lies in a range, as most do.

use alloc::vec::Vec;
use gisel_bytecode::{Binary, Expr, Node};

/// The values from `least` to `most` that have none of the bits of `clear`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Range {
    least: i64,
    most: i64,
    clear: i64,
}

/// What is known of a node.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Const(i64),
    /// The first argument.
    Arg,
    /// Its bits under a mask.
    Masked(i64),
    /// A number from 0 to this.
    UpTo(i64),
    /// 1 if it is in the range, else 0.
    Test(Range),
    /// Anything else that has a value whenever the argument has one.
    Total,
    Other,
}

impl Range {
    /// Every value.
    pub const ALL: Range = Range::between(i64::MIN, i64::MAX);

    /// The values from `least` to `most`.
    pub const fn between(least: i64, most: i64) -> Range {
        Range { least, most, clear: 0 }
    }

    /// The values of both.
    pub fn and(self, other: Range) -> Range {
        Range {
            least: self.least.max(other.least),
            most: self.most.min(other.most),
            clear: self.clear | other.clear,
        }
    }

    /// A range that has the values of each.
    pub fn hull(self, other: Range) -> Range {
        Range {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            clear: self.clear & other.clear,
        }
    }

    /// Whether `other` is sure to have all its values.
    pub fn is_within(self, other: Range) -> bool {
        self.and(other) == self
    }

    /// Its value, if it has one alone.
    pub fn only_value(self) -> Option<i64> {
        (self.least == self.most).then_some(self.least)
    }

    /// Its least value, if it has any.
    pub fn witness(self) -> Option<i64> {
        // Adding one below the highest forbidden bit that is set carries past it.
        let mut value = self.least;
        while value & self.clear != 0 {
            let highest = 63 - (value & self.clear).leading_zeros();
            value =
                if highest == 63 { 0 } else { (value | ((1 << highest) - 1)).checked_add(1)? };
        }
        (value <= self.most).then_some(value)
    }

    /// Whether `value` is one of them.
    #[inline]
    pub fn contains(&self, value: i64) -> bool {
        self.least <= value && value <= self.most && value & self.clear == 0
    }

    /// The values of its first argument for which `expr` holds, if they are a range, it reads nothing
    /// else, and it fails where that argument has no value.
    pub fn of(expr: &Expr) -> Option<Range> {
        let mut forms = Vec::with_capacity(expr.nodes.len());
        for &node in &expr.nodes {
            forms.push(form(node, &forms));
        }
        if let Form::Test(range) = forms.pop()? { Some(range) } else { None }
    }
}

fn form(node: Node, earlier: &[Form]) -> Form {
    let get = |node: u8| earlier[usize::from(node)];
    match node {
        Node::Const(value) => Form::Const(value),
        Node::Arg(0) => Form::Arg,
        Node::Unary(_, a) if !matches!(get(a), Form::Other | Form::Const(_)) => Form::Total,
        Node::Binary(Binary::Eq, a, b)
            if a == b && !matches!(get(a), Form::Other | Form::Const(_)) =>
        {
            Form::Test(Range::ALL)
        }
        Node::Binary(op, a, b) => {
            binary(op, get(a), get(b)).unwrap_or_else(|| total(op, get(a), get(b)))
        }
        Node::Select(test, yes, no) => match (get(test), get(yes), get(no)) {
            (Form::Test(a), Form::Test(b), Form::Const(0)) => Form::Test(a.and(b)),
            (Form::Other | Form::Const(_), ..) | (_, Form::Other, _) | (.., Form::Other) => {
                Form::Other
            }
            _ => Form::Total,
        },
        _ => Form::Other,
    }
}

fn binary(op: Binary, a: Form, b: Form) -> Option<Form> {
    use {Binary as B, Form::*};
    let between = |least, most| Some(Test(Range::between(least, most)));
    match (op, a, b) {
        (B::IsInt, Arg, Const(bits @ 1..64)) => between(-1 << (bits - 1), !(-1 << (bits - 1))),
        (B::IsUInt, Arg, Const(bits @ 0..64)) => between(0, !(-1 << bits)),
        (B::Eq, Arg, Const(value)) | (B::Eq, Const(value), Arg) => between(value, value),
        (B::SLe, Arg, Const(most)) => between(i64::MIN, most),
        (B::SLe, Const(least), Arg) => between(least, i64::MAX),
        (B::SLt, Arg, Const(above)) => between(i64::MIN, above.checked_sub(1)?),
        (B::SLt, Const(below), Arg) => between(below.checked_add(1)?, i64::MAX),
        (B::ULe, Arg, Const(most @ 0..)) => between(0, most),
        (B::ULt, Arg, Const(above @ 0..)) => between(0, above - 1),
        (B::And, Arg, Const(mask)) | (B::And, Const(mask), Arg) => Some(Masked(mask)),
        (B::ZeroExtend, Arg, Const(bits @ 0..64)) => Some(Masked(!(-1 << bits))),
        (B::Eq, Masked(clear), Const(0)) => Some(Test(Range { clear, ..Range::ALL })),
        // A remainder by a power of two is 0 just when those low bits are, whatever the sign.
        (B::SRem | B::URem, Arg, Const(divisor @ 1..)) if divisor.count_ones() == 1 => {
            Some(Masked(divisor - 1))
        }
        (B::Shl, Masked(mask @ 0..64), Const(by @ 0..6)) => Some(UpTo(mask << by)),
        (B::Ne, Test(range), Const(0)) => Some(Test(range)),
        (B::And, Test(a), Test(b)) => Some(Form::Test(a.and(b))),
        _ => None,
    }
}

fn total(op: Binary, a: Form, b: Form) -> Form {
    use Binary as B;
    let always = match op {
        B::SDiv | B::UDiv | B::SRem | B::URem => matches!(b, Form::Const(1..)),
        B::Shl | B::LShr | B::AShr | B::SignExtend | B::ZeroExtend | B::IsInt | B::IsUInt => {
            matches!(b, Form::Const(0..64) | Form::Masked(0..64) | Form::UpTo(0..64))
        }
        _ => true,
    };
    let reads_arg = !matches!((a, b), (Form::Const(_), Form::Const(_)));
    if always && reads_arg && a != Form::Other && b != Form::Other {
        Form::Total
    } else {
        Form::Other
    }
}
