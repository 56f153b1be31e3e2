//! Comparison predicates and atomic orderings.

macro_rules! predicates {
    ($($name:ident = $number:literal, $text:literal;)*) => {
        /// The predicate of `G_ICMP` or `G_FCMP`, numbered as in LLVM.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Predicate {
            $(#[doc = concat!("`", $text, "`.")] $name = $number,)*
        }

        impl Predicate {
            /// Every predicate, the floating-point ones first.
            pub const ALL: &[Predicate] = &[$(Predicate::$name),*];

            /// The predicate with LLVM's number.
            pub const fn from_number(number: i64) -> Option<Predicate> {
                match number {
                    $($number => Some(Predicate::$name),)*
                    _ => None,
                }
            }

            /// The operand as MIR writes it, such as `intpred(eq)`.
            pub const fn text(self) -> &'static str {
                match self {
                    $(Predicate::$name => $text,)*
                }
            }
        }
    };
}

predicates! {
    FFalse = 0, "floatpred(false)";
    FOeq = 1, "floatpred(oeq)";
    FOgt = 2, "floatpred(ogt)";
    FOge = 3, "floatpred(oge)";
    FOlt = 4, "floatpred(olt)";
    FOle = 5, "floatpred(ole)";
    FOne = 6, "floatpred(one)";
    FOrd = 7, "floatpred(ord)";
    FUno = 8, "floatpred(uno)";
    FUeq = 9, "floatpred(ueq)";
    FUgt = 10, "floatpred(ugt)";
    FUge = 11, "floatpred(uge)";
    FUlt = 12, "floatpred(ult)";
    FUle = 13, "floatpred(ule)";
    FUne = 14, "floatpred(une)";
    FTrue = 15, "floatpred(true)";
    Eq = 32, "intpred(eq)";
    Ne = 33, "intpred(ne)";
    Ugt = 34, "intpred(ugt)";
    Uge = 35, "intpred(uge)";
    Ult = 36, "intpred(ult)";
    Ule = 37, "intpred(ule)";
    Sgt = 38, "intpred(sgt)";
    Sge = 39, "intpred(sge)";
    Slt = 40, "intpred(slt)";
    Sle = 41, "intpred(sle)";
}

impl Predicate {
    /// Whether it compares integers.
    pub const fn is_int(self) -> bool {
        self as u8 >= Predicate::Eq as u8
    }

    /// Whether it orders signed integers.
    pub const fn is_signed(self) -> bool {
        self as u8 >= Predicate::Sgt as u8
    }

    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> Predicate {
        use Predicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ugt => Ule,
            Uge => Ult,
            Ult => Uge,
            Ule => Ugt,
            Sgt => Sle,
            Sge => Slt,
            Slt => Sge,
            Sle => Sgt,
            // A float predicate has a bit for each outcome: equal, greater, less, unordered.
            float => Predicate::ALL[float as usize ^ 15],
        }
    }

    /// The predicate that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Predicate {
        use Predicate::*;
        match self {
            Eq | Ne => self,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            Sgt => Slt,
            Sge => Sle,
            Slt => Sgt,
            Sle => Sge,
            float => {
                let bits = float as usize;
                Predicate::ALL[bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1]
            }
        }
    }
}

/// The ordering of a memory access, numbered as in LLVM and in the operand of `G_FENCE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum AtomicOrdering {
    /// An ordinary access.
    #[default]
    NotAtomic = 0,
    /// `unordered`.
    Unordered = 1,
    /// `monotonic`.
    Monotonic = 2,
    /// `acquire`.
    Acquire = 4,
    /// `release`.
    Release = 5,
    /// `acq_rel`.
    AcquireRelease = 6,
    /// `seq_cst`.
    SequentiallyConsistent = 7,
}

impl AtomicOrdering {
    /// Every ordering.
    pub const ALL: &[AtomicOrdering] = {
        use AtomicOrdering::*;
        &[NotAtomic, Unordered, Monotonic, Acquire, Release, AcquireRelease, SequentiallyConsistent]
    };

    /// The word that MIR writes; `not_atomic` where it writes none.
    pub const fn text(self) -> &'static str {
        match self {
            AtomicOrdering::NotAtomic => "not_atomic",
            AtomicOrdering::Unordered => "unordered",
            AtomicOrdering::Monotonic => "monotonic",
            AtomicOrdering::Acquire => "acquire",
            AtomicOrdering::Release => "release",
            AtomicOrdering::AcquireRelease => "acq_rel",
            AtomicOrdering::SequentiallyConsistent => "seq_cst",
        }
    }

    /// That of a compare-and-exchange that fails, which stores nothing and so releases nothing.
    pub fn on_failure(self) -> AtomicOrdering {
        match self {
            AtomicOrdering::Release => AtomicOrdering::Monotonic,
            AtomicOrdering::AcquireRelease => AtomicOrdering::Acquire,
            same => same,
        }
    }

    /// The weakest ordering that is as strong as both, as for the two of a compare-and-exchange.
    pub fn merged(self, other: AtomicOrdering) -> AtomicOrdering {
        use AtomicOrdering::*;
        match (self, other) {
            (Acquire, Release) | (Release, Acquire) => AcquireRelease,
            _ if self as u8 >= other as u8 => self,
            _ => other,
        }
    }
}
