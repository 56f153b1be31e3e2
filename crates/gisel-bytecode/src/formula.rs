//! Formulas: what a rule computes from constants, types, analyses and the target's answers.
//!
//! A formula is a list of [`Term`]s, each of which reads earlier ones; the last is the result. All
//! values are integers without a width, so nothing wraps. A type is its [key](gisel_ir::Type::key),
//! an opcode, a predicate and a set of flags are their numbers, and true is 1.
//!
//! A term may have *no value*, as the constant of a register that is none has. That spreads to
//! whatever reads the term, but for the unchosen arm of a `Select`, and for `HasValue`. A condition
//! without a value is false, and a rule that needs the value does not fire.
//!
//! A formula that reads the lanes of a constant vector, a shuffle mask or a list of operands has a
//! value at each *index*, and its *extent* is how many there are. All that it reads so must have one
//! extent. A scalar is the same at each index. A condition must hold at every index.

mod evaluate;
mod numbers;
mod stored;
mod written;

pub use evaluate::{Extent, FormulaInputs, Goal, Reading, Stop};
pub use numbers::{Number, Wide};

use crate::ops::Arg;
use alloc::{sync::Arc, vec::Vec};
use gisel_ir::{List, Name, Opcode};

/// An earlier term of the same formula.
pub type TermId = u8;

/// The inputs of a function.
pub type TermIds = List<TermId, 4>;

/// A formula with its arguments.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula {
    body: Arc<Body>,
    /// What [`Term::Fact`] asks about.
    pub args: Vec<Arg>,
}

/// The part of a formula that does not depend on where in a rule its arguments are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Body {
    text: Arc<str>,
    terms: Vec<Term>,
    /// For each term, what follows from the terms.
    traits: Vec<TermTraits>,
    /// How many terms have a place in the memo.
    memoized: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct TermTraits {
    /// The arguments whose lanes it reads at the present index, a bit for each.
    reads_lanes: u32,
    /// The arguments that it reads at all, which vary if they are lists.
    reads: u32,
    reads_index: bool,
    /// Where its value is kept, if it is worth keeping.
    memo: Option<u8>,
}

crate::ops::opcodes! {
    /// One step of a formula.
    Term {
        /// A number.
        0 "const" Const { value: i64 };
        /// The number of an opcode.
        1 "opcode" Opcode { opcode: Opcode };
        /// The present index.
        2 "index" Index;
        /// Something about an argument. Some facts take numbers besides.
        3 "fact" Fact { fact: Fact, arg: u8, inputs: TermIds };
        /// Whether two arguments are one register, copies aside, or equal constants of one type.
        4 "same" Same { arg: u8, other: u8 };
        /// An operation on numbers.
        5 "arithmetic" Arithmetic { function: Arithmetic, inputs: TermIds };
        /// An operation on types.
        6 "types" OfTypes { function: OfTypes, inputs: TermIds };
        /// An answer of the target.
        7 "ask" Ask { question: Question, inputs: TermIds };
        /// Whether the feature of this name is on.
        8 "feature" Feature { name: Name };
        /// `yes` if `test` is not 0, else `no`.
        9 "select" Select { test: TermId, yes: TermId, no: TermId };
        /// Whether the term has a value.
        10 "hasValue" HasValue { of: TermId };
        /// Whether the term has a value other than 0 at some index of its own extent.
        11 "any" Any { of: TermId };
        /// The term at another index. It has no value outside the term's extent.
        12 "at" At { of: TermId, index: TermId };
    }
}

/// What a function takes or gives. It only guides the compiler, as all are numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// An integer, or a truth value.
    Int,
    /// A type.
    Type,
    /// Up to three types, as the last inputs.
    Types,
}

impl Sort {
    /// Whether a function that takes `sorts` can be given so many inputs.
    pub fn admit(sorts: &[Sort], count: usize) -> bool {
        match sorts {
            [fixed @ .., Sort::Types] => (fixed.len()..=fixed.len() + 3).contains(&count),
            _ => sorts.len() == count,
        }
    }
}

/// Declares functions, each with its name in a rule, its inputs and its result. Their order is
/// stored in tables, so a new one goes last.
macro_rules! functions {
    ($($(#[$doc:meta])* $kind:ident {
        $($(#[$function_doc:meta])* $name:ident $text:literal ($($input:ident),*) -> $result:ident;)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $kind {
            $($(#[$function_doc])* $name,)*
        }

        impl $kind {
            /// Each one, by its stored number.
            pub const ALL: &[$kind] = &[$($kind::$name),*];

            /// Its name in a rule.
            pub fn name(self) -> &'static str {
                [$($text),*][self as usize]
            }

            /// What it takes.
            pub fn inputs(self) -> &'static [Sort] {
                const INPUTS: &[&[Sort]] = &[$(&[$(Sort::$input),*]),*];
                INPUTS[self as usize]
            }

            /// What it gives.
            pub fn result(self) -> Sort {
                [$(Sort::$result),*][self as usize]
            }
        }
    )*};
}

functions! {
    /// What a formula can ask about an argument. The facts about an instruction are, for a register,
    /// about the instruction that defines it; a combine looks through copies for that.
    Fact {
        /// An immediate, a predicate's number, a lane of a shuffle mask, or a lane of an integer
        /// constant, read as signed.
        Value "value" () -> Int;
        /// The same, with a constant read as unsigned.
        Unsigned "unsigned" () -> Int;
        /// The encoding of a lane of a float constant in the IEEE format of its width.
        FloatBits "floatBits" () -> Int;
        /// The type of a register.
        Type "type" () -> Type;
        /// The bits of one lane of a register or a constant; 64 for an immediate.
        Width "width" () -> Int;
        /// How many operands a list has.
        Count "count" () -> Int;
        /// How many operands read a register, debug values aside.
        Uses "uses" () -> Int;
        /// The opcode of an instruction; -1 for a register that none defines.
        Opcode "opcode" () -> Int;
        /// The flags of an instruction.
        Flags "flags" () -> Int;
        /// The type of an instruction's first memory access.
        MemoryType "memoryType" () -> Type;
        /// Whether a register is a `G_IMPLICIT_DEF` for which a rule may take any value.
        IsUndef "isUndef" () -> Int;
        /// Whether no bit of a register can be undef or poison.
        IsDefined "isDefined" () -> Int;
        /// The bits that are 0 in every lane of a register that is not poison.
        KnownZeros "knownZeros" () -> Int;
        /// The bits that are 1 there.
        KnownOnes "knownOnes" () -> Int;
        /// How many top bits are equal there, at least; 1 or more.
        SignBits "signBits" () -> Int;
        /// Whether each such lane is known not to be 0.
        IsKnownNonZero "isKnownNonZero" () -> Int;
        /// Whether each such lane is known to have exactly one bit set.
        IsKnownPowerOf2 "isKnownPowerOf2" () -> Int;
        /// Whether each such lane is known to be no NaN.
        IsNeverNaN "isNeverNaN" () -> Int;
        /// Whether each such lane is known to be no signalling NaN.
        IsNeverSNaN "isNeverSNaN" () -> Int;
        /// Whether a store is among the first users of a register.
        IsStored "isStored" () -> Int;
        /// Whether an access among the first users of an address can add the first offset to its
        /// base for nothing, and cannot add the second.
        LosesOffset "losesOffset" (Int, Int) -> Int;
        /// Whether one can add a register for nothing, and cannot add this offset.
        LosesIndex "losesIndex" (Int) -> Int;
    }

    /// Operations on integers. Comparisons give 0 or 1.
    ///
    /// One that makes a number longer by a count of bits has no value unless the count is from 0 to
    /// the formula's *limit*: the width of the widest lane among its arguments, or 64 if that is more.
    Arithmetic {
        /// The sum.
        Add "+" (Int, Int) -> Int;
        /// The difference.
        Sub "-" (Int, Int) -> Int;
        /// The product.
        Mul "*" (Int, Int) -> Int;
        /// The quotient, rounded to zero. It has no value for a divisor of 0.
        Div "/" (Int, Int) -> Int;
        /// The remainder of that.
        Rem "%" (Int, Int) -> Int;
        /// The bits that both have. A negative number has ones without end.
        And "&" (Int, Int) -> Int;
        /// The bits that either has.
        Or "|" (Int, Int) -> Int;
        /// The bits that differ.
        Xor "^" (Int, Int) -> Int;
        /// The first times 2 to the power of the second, which must be within the limit.
        Shl "<<" (Int, Int) -> Int;
        /// The first divided by that power, rounded down. The second must not be negative.
        Shr ">>" (Int, Int) -> Int;
        /// Equal.
        Eq "==" (Int, Int) -> Int;
        /// Unequal.
        Ne "!=" (Int, Int) -> Int;
        /// Less.
        Lt "<" (Int, Int) -> Int;
        /// Less or equal.
        Le "<=" (Int, Int) -> Int;
        /// So many low bits, within the limit, read as unsigned.
        ZeroExtend "zext" (Int, Int) -> Int;
        /// So many low bits, at least 1, read as signed.
        SignExtend "sext" (Int, Int) -> Int;
        /// How many bits it takes to write a number that is not negative.
        BitLength "bitLength" (Int) -> Int;
        /// How many zeros end a number other than 0.
        TrailingZeros "ctz" (Int) -> Int;
        /// How many ones a number has that is not negative.
        CountOnes "popcount" (Int) -> Int;
        /// So many low bits, within the limit, in the opposite order and read as unsigned.
        ReverseBits "reverseBits" (Int, Int) -> Int;
        /// The same for whole bytes. The count of bits must be a multiple of 8.
        SwapBytes "swapBytes" (Int, Int) -> Int;
        /// The product without carries of two numbers that are not negative.
        CarrylessMul "clmul" (Int, Int) -> Int;
    }

    /// Operations on types. They have no value for a number that is no type, and where no type would
    /// result.
    OfTypes {
        /// The bits of one lane.
        LaneBits "width" (Type) -> Int;
        /// The number of lanes: 1 for a scalar, and the least for a scalable vector.
        Lanes "lanes" (Type) -> Int;
        /// Whether it is a vector.
        IsVector "isVector" (Type) -> Int;
        /// Whether it is a scalable vector.
        IsScalable "isScalable" (Type) -> Int;
        /// The address space of a pointer or a vector of pointers; -1 for any other type.
        AddressSpace "addressSpace" (Type) -> Int;
        /// The type of one lane.
        Element "element" (Type) -> Type;
        /// The scalar of so many bits.
        Scalar "scalar" (Int) -> Type;
        /// The lanes of the first type, each like a lane of the second.
        WithElement "withElement" (Type, Type) -> Type;
        /// So many lanes of the type. One fixed lane is a scalar.
        WithLanes "withLanes" (Type, Int) -> Type;
    }

    /// What a combine can ask of the target and the function. Most are methods of `Lowering`.
    Question {
        /// Whether the legalizer has run.
        IsLegalized "isLegalized" () -> Int;
        /// Whether the target calls an opcode legal at these types, given by type index.
        IsLegal "isLegal" (Int, Types) -> Int;
        /// Whether its legalizer can take that form.
        CanLegalize "canLegalize" (Int, Types) -> Int;
        /// Whether its legalizer makes about one instruction of an opcode at a type.
        Adapts "adapts" (Int, Type) -> Int;
        /// Whether the most significant byte has the lowest address.
        IsBigEndian "isBigEndian" () -> Int;
        /// What a comparison that holds leaves in a lane of this type: 1 or -1.
        TrueValue "trueValue" (Type) -> Int;
        /// Whether arithmetic on such floats never flushes a denormal number to zero.
        KeepsDenormals "keepsDenormals" (Type) -> Int;
        /// Whether a flush, if there is one, keeps the sign.
        KeepsSigns "keepsSigns" (Type) -> Int;
        /// The type of the amount by which to shift a value of this type.
        ShiftAmountType "shiftAmountType" (Type) -> Type;
        /// The type of a lane's number.
        LaneIndexType "laneIndexType" () -> Type;
        /// Whether truncation from the first type to the second costs nothing.
        IsTruncFree "isTruncFree" (Type, Type) -> Int;
        /// Whether zero extension does.
        IsZextFree "isZextFree" (Type, Type) -> Int;
        /// Whether sign extension is cheaper than that.
        PrefersSext "prefersSext" (Type, Type) -> Int;
        /// Whether an address or a shift can extend its operand for nothing.
        FoldsExtends "foldsExtends" () -> Int;
        /// Whether to turn `(x op c) << k` into `(x << k) op (c << k)`.
        CommutesShifts "commutesShifts" () -> Int;
        /// Whether a select is one instruction, with no branch.
        IsSelectCheap "isSelectCheap" (Type) -> Int;
        /// Whether a division is better than the multiplication that could stand for it.
        IsDivisionCheap "isDivisionCheap" (Type) -> Int;
        /// Whether `G_FMA` is faster than a multiplication and an addition.
        IsFmaFaster "isFmaFaster" (Type) -> Int;
        /// Whether `G_FMAD` exists.
        HasFmad "hasFmad" (Type) -> Int;
        /// Whether to fuse a multiplication even if it has other uses.
        FusesAggressively "fusesAggressively" (Type) -> Int;
        /// Whether a fused multiply-add can extend its factors from the first type for nothing.
        FoldsFpext "foldsFpext" (Type, Type) -> Int;
        /// Whether the target calls a comparison of two values of a type legal with a predicate.
        IsLegalCompare "isLegalCompare" (Int, Type) -> Int;
        /// Whether the legalizer wants the root done in a wider type.
        Widens "widens" () -> Int;
        /// That wider type, with the lanes of this one. It has no value unless it is wider.
        Widened "widened" (Type) -> Type;
        /// Whether the legalizer wants the root done in halves.
        Narrows "narrows" () -> Int;
    }
}

impl Fact {
    /// Whether it has a value for each lane of a vector.
    pub fn is_by_lane(self) -> bool {
        matches!(self, Fact::Value | Fact::Unsigned | Fact::FloatBits)
    }

    /// Whether it takes an analysis of the function, which only a combine has.
    pub fn needs_analysis(self) -> bool {
        self >= Fact::IsUndef
    }
}

impl Term {
    /// The terms that it reads.
    pub fn inputs(&self) -> TermIds {
        match *self {
            Term::Fact { ref inputs, .. }
            | Term::Arithmetic { ref inputs, .. }
            | Term::OfTypes { ref inputs, .. }
            | Term::Ask { ref inputs, .. } => List::from_slice(inputs),
            Term::Select { test, yes, no } => List::from_slice(&[test, yes, no]),
            Term::HasValue { of } | Term::Any { of } => List::from_slice(&[of]),
            Term::At { of, index } => List::from_slice(&[of, index]),
            _ => List::new(),
        }
    }
}

impl Formula {
    /// The most terms in one formula.
    pub const MAX_TERMS: usize = 255;

    /// A formula that its author wrote as `text`. The error says what is wrong with `terms`.
    pub fn new(text: &str, terms: Vec<Term>, args: Vec<Arg>) -> Result<Formula, &'static str> {
        let formula = Formula { body: Body::new(text.into(), terms)?.into(), args };
        formula.check_args().map(|()| formula)
    }

    /// What its author wrote.
    pub fn text(&self) -> &str {
        &self.body.text
    }

    /// The same formula, whatever its author called its parts.
    pub fn without_text(&self) -> Formula {
        let body = Body { text: "".into(), ..Body::clone(&self.body) };
        Formula { body: body.into(), args: self.args.clone() }
    }

    /// At least one. The last is the result.
    pub fn terms(&self) -> &[Term] {
        &self.body.terms
    }

    /// The arguments that give `term` its extent, if they are vectors, masks or lists.
    pub fn varying_args(&self, term: TermId) -> impl Iterator<Item = Arg> {
        let traits = self.body.traits[usize::from(term)];
        let varies = move |&(at, arg): &(u32, &Arg)| {
            let reads = if let Arg::List { .. } = arg { traits.reads } else { traits.reads_lanes };
            reads >> at & 1 != 0
        };
        (0..u32::BITS).zip(&self.args).filter(varies).map(|(_, &arg)| arg)
    }

    /// Whether it reads an analysis, which costs far more than its other terms.
    pub fn needs_analysis(&self) -> bool {
        let is_analysis =
            |it: &Term| matches!(it, Term::Fact { fact, .. } if fact.needs_analysis());
        self.terms().iter().any(is_analysis)
    }

    /// Whether its result reads the index, and nothing that could bound that.
    pub fn is_unbounded(&self) -> bool {
        self.body.traits[usize::from(self.last())].reads_index
            && self.varying_args(self.last()).next().is_none()
    }

    /// The term that is the result.
    pub fn last(&self) -> TermId {
        (self.body.terms.len() - 1) as TermId
    }
}
