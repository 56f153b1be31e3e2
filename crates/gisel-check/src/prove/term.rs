//! The formulas that go to the solver: truth values, bit vectors and floats.
//!
//! A [`Term`] is a handle into its thread's arena, in which equal terms are stored once. So `==`
//! compares structure, and a handle is as cheap to pass as a number. Each constructor folds
//! constants and drops what changes nothing, which settles many questions without a solver.

use crate::eval::Number;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{cell::RefCell, marker::PhantomData, ops};

/// A formula. It means nothing on another thread, or after its [`scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32, PhantomData<*const ()>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Bool,
    Bits(u32),
    /// The bits of the exponent, and of the significand with its hidden bit.
    Float(u32, u32),
}

/// The operators. Those on bit vectors mean what SMT-LIB says, also for a divisor of zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    /// An index into the arena's constants.
    Constant(u32),
    Variable(u32),
    /// An element of the array with this number, which maps addresses to 8 bits and a ninth for poison.
    Byte(u32),
    Not,
    And,
    Or,
    Xor,
    Ite,
    Equal,
    Ult,
    Slt,
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    Concat,
    /// The bits from this one up.
    Extract(u32),
    ZeroExtend,
    SignExtend,
    /// The float that a bit vector encodes.
    Decode,
    /// The encoding of a float, or the second argument if the float is a NaN.
    Encode,
    /// A function of the solver's theory of floats, with its rounding mode if it takes one.
    Float(&'static str),
    /// A conversion of that theory, which is indexed by the sort of its result, and its rounding mode.
    Convert(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) op: Op,
    pub(super) sort: Sort,
    pub(super) args: [Option<Term>; 3],
}

#[derive(Default)]
struct Arena {
    nodes: Vec<Node>,
    terms: FxHashMap<Node, Term>,
    constants: Vec<Number>,
    constant_ids: FxHashMap<Number, u32>,
}

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::default();
}

/// Runs `work` with an empty arena, and then frees the terms that it made.
pub(super) fn scope<R>(work: impl FnOnce() -> R) -> R {
    let outer = ARENA.take();
    let result = work();
    ARENA.set(outer);
    result
}

impl Sort {
    pub(super) fn bits(self) -> u32 {
        match self {
            Sort::Bool => 1,
            Sort::Bits(bits) => bits,
            Sort::Float(exponent, significand) => exponent + significand,
        }
    }
}

/// Making terms, and looking at them.
impl Term {
    /// The term as it stands, with nothing folded.
    pub(super) fn intern(op: Op, sort: Sort, args: &[Term]) -> Term {
        let node = Node { op, sort, args: [0, 1, 2].map(|at| args.get(at).copied()) };
        ARENA.with_borrow_mut(|Arena { nodes, terms, .. }| {
            *terms.entry(node).or_insert_with(|| {
                nodes.push(node);
                Term(nodes.len() as u32 - 1, PhantomData)
            })
        })
    }

    /// The low bits of `value`.
    pub(super) fn of_sort(sort: Sort, value: &Number) -> Term {
        let id = ARENA.with_borrow_mut(|Arena { constants, constant_ids, .. }| {
            *constant_ids.entry(value.wrap(sort.bits())).or_insert_with_key(|value| {
                constants.push(value.clone());
                constants.len() as u32 - 1
            })
        });
        Term::intern(Op::Constant(id), sort, &[])
    }

    pub(super) fn int(bits: u32, value: impl Into<Number>) -> Term {
        Term::of_sort(Sort::Bits(bits), &value.into())
    }

    pub(super) fn truth(holds: bool) -> Term {
        Term::of_sort(Sort::Bool, &holds.into())
    }

    /// A constant of this term's sort.
    pub(super) fn like(self, value: impl Into<Number>) -> Term {
        Term::of_sort(self.sort(), &value.into())
    }

    /// A variable that differs from all others.
    pub(super) fn variable(sort: Sort) -> Term {
        Term::intern(Op::Variable(ARENA.with_borrow(|arena| arena.nodes.len() as u32)), sort, &[])
    }

    pub(super) fn any_bits(bits: u32) -> Term {
        Term::variable(Sort::Bits(bits))
    }

    pub(super) fn any_truth() -> Term {
        Term::variable(Sort::Bool)
    }

    pub(super) fn node(self) -> Node {
        ARENA.with_borrow(|arena| arena.nodes[self.0 as usize])
    }

    pub(super) fn sort(self) -> Sort {
        self.node().sort
    }

    pub(super) fn bits(self) -> u32 {
        self.sort().bits()
    }

    pub(super) fn args(self) -> impl Iterator<Item = Term> {
        self.node().args.into_iter().flatten()
    }

    /// Its value, unsigned, if it is a constant.
    pub(super) fn constant(self) -> Option<Number> {
        ARENA.with_borrow(|arena| match arena.nodes[self.0 as usize].op {
            Op::Constant(id) => Some(arena.constants[id as usize].clone()),
            _ => None,
        })
    }

    pub(super) fn is_variable(self) -> bool {
        matches!(self.node().op, Op::Variable(_))
    }

    /// Whether it is the constant false, or 0.
    pub(super) fn is_false(self) -> bool {
        self.constant().is_some_and(|value| value.is_zero())
    }

    /// Whether it is the constant true, or all ones.
    pub(super) fn is_true(self) -> bool {
        self.constant().is_some_and(|value| value == Number::ones(self.bits()))
    }

    /// All the terms within `roots`, each after its arguments.
    pub(super) fn walk(roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
        for root in roots {
            let mut stack = vec![(root, false)];
            while let Some((term, is_expanded)) = stack.pop() {
                if is_expanded {
                    order.push(term);
                } else if seen.insert(term) {
                    stack.push((term, true));
                    stack.extend(term.node().args.iter().rev().flatten().map(|&arg| (arg, false)));
                }
            }
        }
        order
    }

    /// Builds `roots` anew from the leaves up. `replace` sees each term, with its arguments already
    /// replaced, and may give another.
    pub(super) fn rewrite(
        roots: &[Term],
        mut replace: impl FnMut(Term) -> Option<Term>,
    ) -> Vec<Term> {
        let mut new = FxHashMap::default();
        for term in Term::walk(roots.iter().copied()) {
            let Node { op, sort, args } = term.node();
            let changed = args.map(|arg| arg.map(|arg| new[&arg]));
            let built = match changed == args {
                true => term,
                false => Term::make(op, sort, &Vec::from_iter(changed.into_iter().flatten())),
            };
            new.insert(term, replace(built).unwrap_or(built));
        }
        roots.iter().map(|root| new[root]).collect()
    }
}

macro_rules! binary {
    ($($(#[$doc:meta])* $method:ident $op:ident;)*) => {
        impl Term {$(
            $(#[$doc])*
            pub(super) fn $method(self, other: Term) -> Term {
                Term::make(Op::$op, self.sort(), &[self, other])
            }
        )*}
    };
}

binary! {
    udiv UDiv;
    sdiv SDiv;
    urem URem;
    srem SRem;
    shl Shl;
    lshr LShr;
    ashr AShr;
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl ops::$trait for Term {
            type Output = Term;
            fn $method(self, other: Term) -> Term {
                Term::make(Op::$op, self.sort(), &[self, other])
            }
        }
    )*};
}

operators! {
    Add add Add;
    Sub sub Sub;
    Mul mul Mul;
    BitAnd bitand And;
    BitOr bitor Or;
    BitXor bitxor Xor;
}

impl ops::Not for Term {
    type Output = Term;
    fn not(self) -> Term {
        Term::make(Op::Not, self.sort(), &[self])
    }
}

impl ops::Neg for Term {
    type Output = Term;
    fn neg(self) -> Term {
        self.like(0) - self
    }
}

/// Truth values and comparisons.
impl Term {
    pub(super) fn all(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::truth(true), |all, term| all & term)
    }

    pub(super) fn any(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::truth(false), |any, term| any | term)
    }

    pub(super) fn implies(self, other: Term) -> Term {
        !self | other
    }

    pub(super) fn ite(self, yes: Term, no: Term) -> Term {
        Term::make(Op::Ite, yes.sort(), &[self, yes, no])
    }

    /// For floats, it is identity: the zeros differ, and NaN equals NaN.
    pub(super) fn equals(self, other: Term) -> Term {
        Term::make(Op::Equal, Sort::Bool, &[self, other])
    }

    /// Whether it has the low bits of `value`.
    pub(super) fn is(self, value: impl Into<Number>) -> Term {
        self.equals(self.like(value))
    }

    pub(super) fn less(self, other: Term, signed: bool) -> Term {
        Term::make(if signed { Op::Slt } else { Op::Ult }, Sort::Bool, &[self, other])
    }

    pub(super) fn at_most(self, other: Term, signed: bool) -> Term {
        !other.less(self, signed)
    }

    /// Whether it is less than `bound`, as an unsigned number. `bound` need not fit its width.
    pub(super) fn below(self, bound: u32) -> Term {
        match Number::from(bound).fits(self.bits(), false) {
            true => self.less(self.like(bound), false),
            false => Term::truth(true),
        }
    }

    /// Whether its value would fit `bits` bits.
    pub(super) fn fits(self, bits: u32, signed: bool) -> Term {
        self.resize(bits, signed).resize(self.bits(), signed).equals(self)
    }

    pub(super) fn bit(self, at: u32) -> Term {
        self.extract(at, 1).is(1)
    }

    pub(super) fn is_negative(self) -> Term {
        self.bit(self.bits() - 1)
    }

    /// The element of `options` that it numbers, or the last if there is none.
    pub(super) fn choose(self, options: &[Term]) -> Term {
        let Some((&last, others)) = options.split_last() else { return self };
        let is_at =
            |at: usize| Term::truth(Number::from(at).fits(self.bits(), false)) & self.is(at);
        others.iter().enumerate().rfold(last, |rest, (at, &option)| is_at(at).ite(option, rest))
    }
}

/// Changes of width.
impl Term {
    /// 1 for true, 0 for false.
    pub(super) fn as_int(self, bits: u32) -> Term {
        self.ite(Term::int(bits, 1), Term::int(bits, 0))
    }

    pub(super) fn extract(self, low: u32, bits: u32) -> Term {
        Term::make(Op::Extract(low), Sort::Bits(bits), &[self])
    }

    /// These bits above those of `low`.
    pub(super) fn above(self, low: Term) -> Term {
        Term::make(Op::Concat, Sort::Bits(self.bits() + low.bits()), &[self, low])
    }

    /// One or more `parts` side by side, the least significant first.
    pub(super) fn join(parts: impl IntoIterator<Item = Term>) -> Term {
        parts.into_iter().reduce(|low, high| high.above(low)).expect("there is a part")
    }

    /// Truncated, or extended with zeros or with its sign.
    pub(super) fn resize(self, bits: u32, signed: bool) -> Term {
        match bits <= self.bits() {
            true => self.extract(0, bits),
            false if signed => Term::make(Op::SignExtend, Sort::Bits(bits), &[self]),
            false => Term::make(Op::ZeroExtend, Sort::Bits(bits), &[self]),
        }
    }
}

/// Functions on bit vectors that SMT-LIB lacks.
impl Term {
    pub(super) fn min(self, other: Term, signed: bool) -> Term {
        self.less(other, signed).ite(self, other)
    }

    pub(super) fn max(self, other: Term, signed: bool) -> Term {
        self.less(other, signed).ite(other, self)
    }

    pub(super) fn abs(self) -> Term {
        self.is_negative().ite(-self, self)
    }

    /// The counts have the width of the term, which always has room for them.
    pub(super) fn leading_zeros(self) -> Term {
        self.reverse(1).trailing_zeros()
    }

    pub(super) fn trailing_zeros(self) -> Term {
        let (bits, count) = (self.bits(), |at: u32| Term::int(self.bits().ilog2() + 1, at));
        (0..bits)
            .rfold(count(bits), |rest, at| self.bit(at).ite(count(at), rest))
            .resize(bits, false)
    }

    pub(super) fn count_ones(self) -> Term {
        let width = self.bits().ilog2() + 1;
        let each = (0..self.bits()).map(|at| self.extract(at, 1).resize(width, false));
        each.fold(Term::int(width, 0), |sum, bit| sum + bit).resize(self.bits(), false)
    }

    /// Reverses the order of its groups of `unit` bits.
    pub(super) fn reverse(self, unit: u32) -> Term {
        Term::join((0..self.bits() / unit).rev().map(|at| self.extract(at * unit, unit)))
    }

    /// Its low `count` bits, extended to its width. `count` has that width too, and is no greater.
    pub(super) fn extend_low(self, count: Term, signed: bool) -> Term {
        if let Some(count @ 1..) = count.constant().and_then(|count| count.to::<u32>()) {
            return self.resize(count.min(self.bits()), signed).resize(self.bits(), signed);
        }
        // Solvers do far better with masks than with a shift there and back.
        let high = self.like(-1).shl(count);
        let sign = !high & !(!high).lshr(self.like(1));
        (Term::truth(signed) & !(self & sign).is(0)).ite(self | high, self & !high)
    }
}

/// Floats.
impl Term {
    pub(super) fn decode(self, format: Sort) -> Term {
        Term::make(Op::Decode, format, &[self])
    }

    /// The bits of a float. The solver has one NaN, so `nan` must give the bits for it.
    pub(super) fn encode(self, nan: Term) -> Term {
        Term::make(Op::Encode, nan.sort(), &[self, nan])
    }

    /// A function whose result is a float like its first argument.
    pub(super) fn float(function: &'static str, args: &[Term]) -> Term {
        Term::make(Op::Float(function), args[0].sort(), args)
    }

    pub(super) fn float_test(function: &'static str, args: &[Term]) -> Term {
        Term::make(Op::Float(function), Sort::Bool, args)
    }

    pub(super) fn is_nan(self) -> Term {
        Term::float_test("fp.isNaN", &[self])
    }

    pub(super) fn convert(self, function: &'static str, rounding: &'static str, to: Sort) -> Term {
        Term::make(Op::Convert(function, rounding), to, &[self])
    }
}
