//! What is folded as a [`Term`] is made. Each rewrite keeps the value for all inputs.

use super::term::{Node, Op, Sort, Term};
use crate::eval::Number;

impl Term {
    /// The simplest term at hand that equals `op` of `args`.
    pub(super) fn make(op: Op, sort: Sort, args: &[Term]) -> Term {
        let simpler = match *args {
            [a] => unary(op, sort, a),
            [a, b] if commutes(op) && rank(a) > rank(b) => return Term::make(op, sort, &[b, a]),
            [a, b] => fold(op, sort, a, b).or_else(|| binary(op, a, b)),
            [test, yes, no] if op == Op::Ite => ite(test, yes, no),
            [a, b, c] if op == Op::Float("fp.fma RNE") => Some(fused(op, [a, b], c)),
            _ => None,
        };
        simpler.unwrap_or_else(|| Term::intern(op, sort, args))
    }

    /// Its arguments, if it has this operator.
    pub(super) fn as_op<const N: usize>(self, op: Op) -> Option<[Term; N]> {
        let node = self.node();
        (node.op == op).then(|| std::array::from_fn(|at| node.args[at].unwrap_or(self)))
    }
}

/// Whether a solver needs a large circuit for `term`.
fn is_costly(term: Term) -> bool {
    match term.node() {
        Node { op: Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem, sort, .. } => {
            sort.bits() >= 16
        }
        // Those that round.
        Node { op: Op::Float(function), .. } => function.contains(' '),
        Node { op, .. } => matches!(op, Op::Convert(..)),
    }
}

/// Assertions that follow from these, and say of each costly operation only that equal arguments give
/// equal results. `None` if there is none.
pub(super) fn abstracted(assertions: &[Term]) -> Option<Vec<Term>> {
    Term::walk(assertions.iter().copied()).into_iter().any(is_costly).then_some(())?;
    let (mut applications, mut laws) = (Vec::<(Term, Term)>::new(), Vec::new());
    let mut looser = Term::rewrite(assertions, |term| {
        let (node, any) =
            (Some(term).filter(|&it| is_costly(it))?.node(), Term::any_bits(term.bits()));
        let result = if let Sort::Float(..) = node.sort { any.decode(node.sort) } else { any };
        for &(other, other_result) in &applications {
            let theirs = Vec::from_iter(other.args());
            let agree =
                |theirs: &[Term]| Term::all(term.args().zip(theirs).map(|(a, &b)| a.equals(b)));
            if (other.node().op, other.sort(), Some(theirs[0].sort()))
                == (node.op, node.sort, node.args[0].map(Term::sort))
            {
                let swapped = if commutes(node.op) {
                    agree(&[theirs[1], theirs[0]])
                } else {
                    Term::truth(false)
                };
                laws.push((agree(&theirs) | swapped).implies(result.equals(other_result)));
            }
        }
        applications.push((term, result));
        Some(result)
    });
    looser.extend(laws);
    Some(looser)
}

fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(op, And | Or | Xor | Equal | Add | Mul | Float("fp.add RNE" | "fp.mul RNE"))
}

/// Orders the arguments of an operator that commutes. A constant goes last.
fn rank(term: Term) -> (bool, Term) {
    (matches!(term.node().op, Op::Constant(_)), term)
}

fn fold(op: Op, sort: Sort, a: Term, b: Term) -> Option<Term> {
    let (y, x, bits) = (b.constant()?, a.constant()?, a.bits());
    let (sx, sy) = (x.signed(bits), y.signed(bits));
    let amount = y.to::<u32>().map_or(bits, |amount| amount.min(bits));
    let value = match op {
        Op::And => x & &y,
        Op::Or => x | &y,
        Op::Xor => x ^ &y,
        Op::Equal => (x == y).into(),
        Op::Ult => (x < y).into(),
        Op::Slt => (sx < sy).into(),
        Op::Add => x + &y,
        Op::Sub => x - &y,
        Op::Mul => x * &y,
        Op::URem | Op::SRem if y.is_zero() => x,
        Op::SDiv if y.is_zero() && sx.is_negative() => Number::ONE,
        Op::UDiv | Op::SDiv if y.is_zero() => Number::ones(bits),
        Op::UDiv => x / &y,
        Op::URem => x % &y,
        Op::SDiv => sx / &sy,
        Op::SRem => sx % &sy,
        Op::Shl => x.shl(amount),
        Op::LShr => x.shr(amount),
        Op::AShr => sx.shr(amount),
        Op::Concat => x.shl(b.bits()) | &y,
        _ => return None,
    };
    Some(Term::of_sort(sort, &value))
}

fn unary(op: Op, sort: Sort, a: Term) -> Option<Term> {
    if let Some(value) = a.constant() {
        let value = match op {
            Op::Not => value ^ &Number::ones(a.bits()),
            Op::Extract(low) => value.shr(low),
            Op::ZeroExtend => value,
            Op::SignExtend => value.signed(a.bits()),
            _ => return None,
        };
        return Some(Term::of_sort(sort, &value));
    }
    let Node { op: inner, args: [first, ..], .. } = a.node();
    match (op, inner) {
        (Op::Not, Op::Not) | (Op::Float("fp.neg"), Op::Float("fp.neg")) => first,
        (Op::ZeroExtend | Op::SignExtend, Op::ZeroExtend) => {
            Some(first?.resize(sort.bits(), false))
        }
        (Op::Float(outer), Op::Float(inner))
            if [outer, inner].iter().all(|it| it.starts_with("fp.roundToIntegral")) =>
        {
            Some(a)
        }
        (Op::SignExtend, Op::SignExtend) => Some(first?.resize(sort.bits(), true)),
        (Op::Extract(low), _) => extract(a, low, sort.bits()),
        (Op::Decode, _) => decode(a, sort),
        _ => None,
    }
}

fn is_widened(term: Term) -> bool {
    matches!(term.node().op, Op::ZeroExtend | Op::SignExtend | Op::Constant(_))
}

fn extract(whole: Term, low: u32, bits: u32) -> Option<Term> {
    if bits == whole.bits() {
        return Some(whole);
    }
    let Node { op, args: [Some(first), second, _], .. } = whole.node() else { return None };
    match (op, second) {
        (Op::Extract(lower), _) => Some(first.extract(lower + low, bits)),
        (Op::ZeroExtend | Op::SignExtend, _) if low == 0 => {
            Some(first.resize(bits, op == Op::SignExtend))
        }
        (Op::Add | Op::Sub | Op::Mul, Some(second))
            if low == 0 && [first, second].into_iter().all(is_widened) =>
        {
            Some(Term::make(op, Sort::Bits(bits), &[first, second].map(|it| it.extract(0, bits))))
        }
        (Op::Concat, Some(part)) if low + bits <= part.bits() => Some(part.extract(low, bits)),
        (Op::Concat, Some(part)) if low >= part.bits() => {
            Some(first.extract(low - part.bits(), bits))
        }
        _ => None,
    }
}

/// Keeps a float in the solver's theory where only its sign was changed as bits.
fn decode(encoding: Term, format: Sort) -> Option<Term> {
    let sign = encoding.like(Number::power(encoding.bits() - 1));
    let Node { op, args: [Some(a), Some(b), c], .. } = encoding.node() else { return None };
    match op {
        Op::Encode if a.sort() == format => Some(a),
        Op::Xor if b == sign => Some(Term::float("fp.neg", &[a.decode(format)])),
        Op::And if b == !sign => Some(Term::float("fp.abs", &[a.decode(format)])),
        Op::Ite => Some(a.ite(b.decode(format), c?.decode(format))),
        _ => None,
    }
}

fn binary(op: Op, a: Term, b: Term) -> Option<Term> {
    let is_one = || b.constant() == Some(Number::ONE);
    let are_opposite = || a.as_op(Op::Not) == Some([b]) || b.as_op(Op::Not) == Some([a]);
    Some(match op {
        Op::And | Op::Or if a == b => a,
        Op::And | Op::Mul if b.is_false() => b,
        Op::And if b.is_true() => a,
        Op::Or if b.is_true() => b,
        Op::And if are_opposite() => a.like(0),
        Op::Or if are_opposite() => a.like(-1),
        Op::Xor if b.is_true() => !a,
        Op::Xor | Op::Sub if a == b => a.like(0),
        Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr if b.is_false() => a,
        Op::Shl | Op::LShr | Op::AShr | Op::URem | Op::SRem if a.is_false() => a,
        Op::UDiv | Op::SDiv if a.is_false() => b.is(0).ite(!a, a),
        Op::Mul | Op::UDiv if is_one() => a,
        Op::Ult | Op::Slt if a == b => Term::truth(false),
        Op::Ult if b.is_false() => Term::truth(false),
        Op::Ult if is_one() => a.is(0),
        Op::URem => {
            let power = b.constant().filter(|it| !it.is_zero())?;
            (power == Number::power(power.length() - 1)).then(|| a & (b - b.like(1)))?
        }
        Op::Equal => return equal(a, b),
        Op::Concat => return adjacent(a, b),
        // Rounding to the nearest is symmetric, so a negation can wait until after it.
        Op::Float(function @ ("fp.mul RNE" | "fp.div RNE")) => {
            let negated = |term: Term| term.as_op(Op::Float("fp.neg")).map(|[inner]| inner);
            let args = negated(a).map(|a| [a, b]).or_else(|| negated(b).map(|b| [a, b]))?;
            Term::float("fp.neg", &[Term::float(function, &args)])
        }
        _ => return None,
    })
}

/// A product is exact within a fused operation, so its factors may swap places and signs.
fn fused(op: Op, factors: [Term; 2], addend: Term) -> Term {
    let inner = factors.map(|it| it.as_op(Op::Float("fp.neg")).map(|[inner]| inner));
    let mut plain = [0, 1].map(|at| inner[at].unwrap_or(factors[at]));
    plain.sort_by_key(|&it| rank(it));
    if inner[0].is_some() != inner[1].is_some() {
        plain[0] = Term::float("fp.neg", &plain[..1]);
    }
    Term::intern(op, addend.sort(), &[plain[0], plain[1], addend])
}

/// Two neighbouring parts of one term.
fn adjacent(high: Term, low: Term) -> Option<Term> {
    let (Op::Extract(upper), Op::Extract(lower)) = (high.node().op, low.node().op) else {
        return None;
    };
    let whole = high.args().next().filter(|&whole| low.args().next() == Some(whole))?;
    (upper == lower + low.bits()).then(|| whole.extract(lower, low.bits() + high.bits()))
}

fn equal(a: Term, b: Term) -> Option<Term> {
    if a == b {
        return Some(Term::truth(true));
    }
    for (encoded, other) in [(a, b), (b, a)] {
        if let Some([float, nan]) = encoded.as_op(Op::Encode) {
            let other_nan = other.as_op(Op::Encode).map_or(other, |[_, nan]| nan);
            let is_same = float.equals(other.decode(float.sort()));
            return Some(is_same & float.is_nan().implies(nan.equals(other_nan)));
        }
    }
    b.constant()?;
    match a.node() {
        Node { sort: Sort::Bool, .. } => Some(if b.is_true() { a } else { !a }),
        Node { op: op @ (Op::ZeroExtend | Op::SignExtend), args: [Some(narrow), ..], .. } => {
            let fits = b.fits(narrow.bits(), op == Op::SignExtend);
            Some(fits & narrow.equals(b.extract(0, narrow.bits())))
        }
        Node { op: Op::Ite, args: [Some(test), Some(yes), Some(no)], .. } => {
            (yes.constant().or(no.constant())).map(|_| test.ite(yes.equals(b), no.equals(b)))
        }
        _ => None,
    }
}

fn ite(test: Term, yes: Term, no: Term) -> Option<Term> {
    Some(match () {
        () if test.is_true() || yes == no => yes,
        () if test.is_false() => no,
        // A negation outside can cancel another.
        () if no.node().op == Op::Float("fp.neg") => {
            let negate = |float| Term::float("fp.neg", &[float]);
            negate(test.ite(negate(yes), negate(no)))
        }
        () if yes.sort() != Sort::Bool => return None,
        () if yes.is_true() => test | no,
        () if yes.is_false() => !test & no,
        () if no.is_true() => !test | yes,
        () if no.is_false() => test & yes,
        () => return None,
    })
}
