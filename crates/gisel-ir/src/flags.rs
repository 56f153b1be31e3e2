//! Sets of flags on instructions, register operands and opcodes.

use core::fmt;

/// Declares a set of flags, each with the name that MIR or TableGen gives it.
macro_rules! flag_set {
    ($(#[$doc:meta])* $set:ident($repr:ty) { $($(#[$($flag_doc:tt)*])* $flag:ident = $bit:literal, $text:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $set($repr);

        bitflags::bitflags! {
            impl $set: $repr {
                $(
                    #[doc = concat!("`", $text, "`.")]
                    $(#[$($flag_doc)*])*
                    const $flag = 1 << $bit;
                )*
            }
        }

        impl $set {
            /// The empty set.
            pub const NONE: $set = $set::empty();
            /// Every flag.
            pub const ALL: $set = $set::all();

            /// The flags of both; `|` for constants.
            #[inline]
            pub const fn with(self, other: $set) -> $set {
                self.union(other)
            }

            /// These flags, less those of `other`.
            #[inline]
            pub const fn without(self, other: $set) -> $set {
                self.difference(other)
            }

            /// The flag that is written so.
            #[inline]
            pub fn named(name: &str) -> Option<$set> {
                match name {
                    $($text => Some($set::$flag),)*
                    _ => None,
                }
            }

            /// The name of each flag that is set, in the order in which MIR writes them.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                const NAMED: &[($set, &str)] = &[$(($set::$flag, $text)),*];
                NAMED.iter().filter(move |(flag, _)| self.contains(*flag)).map(|(_, name)| *name)
            }
        }

        impl fmt::Debug for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("{")?;
                for (at, name) in self.names().enumerate() {
                    write!(f, "{}{name}", if at == 0 { "" } else { " " })?;
                }
                f.write_str("}")
            }
        }
    };
}

flag_set! {
    /// What a calling convention may ask of a value besides its type.
    ArgFlags(u16) {
        SIGN_EXTEND = 0, "signext";
        ZERO_EXTEND = 1, "zeroext";
        /// The value is the address of an object, of which the callee gets a copy.
        BY_VALUE = 2, "byval";
        /// The value is the address to which the callee writes its result.
        STRUCT_RETURN = 3, "sret";
        IN_REGISTER = 4, "inreg";
        /// The value is the static chain of a nested function.
        NEST = 5, "nest";
        POINTER = 6, "pointer";
        /// The value is the first part of one that was split.
        SPLIT = 7, "split";
        /// The value is a member of an aggregate that is passed as one.
        CONSECUTIVE = 8, "consecutive";
        /// The function is variadic.
        VARIADIC = 9, "variadic";
        /// The argument is one of those that the `...` stands for.
        UNNAMED = 10, "unnamed";
        /// The value is unsigned in C, and a convention may extend it by its sign even so.
        UNSIGNED = 11, "unsigned";
        /// Another compiler may have made the other side, so the value is passed in no way that is only ours.
        FOREIGN = 12, "foreign";
    }
}

flag_set! {
    /// The flags of an instruction.
    Flags(u32) {
        FRAME_SETUP = 0, "frame-setup";
        FRAME_DESTROY = 1, "frame-destroy";
        NO_NANS = 2, "nnan";
        NO_INFS = 3, "ninf";
        NO_SIGNED_ZEROS = 4, "nsz";
        ALLOW_RECIPROCAL = 5, "arcp";
        CONTRACT = 6, "contract";
        APPROX_FUNC = 7, "afn";
        REASSOC = 8, "reassoc";
        NO_UNSIGNED_WRAP = 9, "nuw";
        NO_SIGNED_WRAP = 10, "nsw";
        EXACT = 11, "exact";
        NO_FP_EXCEPT = 12, "nofpexcept";
        NO_MERGE = 13, "nomerge";
        UNPREDICTABLE = 14, "unpredictable";
        NO_CONVERGENT = 15, "noconvergent";
        NON_NEG = 16, "nneg";
        DISJOINT = 17, "disjoint";
        NO_UNSIGNED_SIGNED_WRAP = 18, "nusw";
        SAME_SIGN = 19, "samesign";
        IN_BOUNDS = 20, "inbounds";
        LR_SPLIT = 21, "lr-split";
    }
}

impl Flags {
    /// The integer and pointer flags whose breach makes the result poison.
    pub const POISON: Flags = Flags::NO_UNSIGNED_WRAP
        .with(Flags::NO_SIGNED_WRAP)
        .with(Flags::EXACT)
        .with(Flags::NON_NEG)
        .with(Flags::DISJOINT)
        .with(Flags::NO_UNSIGNED_SIGNED_WRAP)
        .with(Flags::SAME_SIGN)
        .with(Flags::IN_BOUNDS);
    /// The fast-math flags.
    pub const FAST_MATH: Flags = Flags::NO_NANS
        .with(Flags::NO_INFS)
        .with(Flags::NO_SIGNED_ZEROS)
        .with(Flags::ALLOW_RECIPROCAL)
        .with(Flags::CONTRACT)
        .with(Flags::APPROX_FUNC)
        .with(Flags::REASSOC);
}

flag_set! {
    /// The flags of a register operand.
    RegFlags(u16) {
        IMPLICIT = 0, "implicit";
        DEF = 1, "def";
        INTERNAL = 2, "internal";
        DEAD = 3, "dead";
        KILL = 4, "killed";
        UNDEF = 5, "undef";
        EARLY_CLOBBER = 6, "early-clobber";
        RENAMABLE = 7, "renamable";
        DEBUG = 8, "debug-use";
    }
}

flag_set! {
    /// What is known of every instruction with some opcode.
    Properties(u32) {
        /// Selection must replace it.
        GENERIC = 0, "generic";
        MAY_LOAD = 1, "mayLoad";
        MAY_STORE = 2, "mayStore";
        SIDE_EFFECTS = 3, "hasSideEffects";
        COMMUTATIVE = 4, "isCommutable";
        TERMINATOR = 5, "isTerminator";
        BRANCH = 6, "isBranch";
        /// Control never reaches the next instruction.
        BARRIER = 7, "isBarrier";
        CALL = 8, "isCall";
        RETURN = 9, "isReturn";
        CONVERGENT = 10, "isConvergent";
        MAY_RAISE_FP_EXCEPTION = 11, "mayRaiseFPException";
        /// The instruction is debug information, whose operands are not uses.
        DEBUG = 12, "debug";
        /// The instruction computes nothing but marks a place, so it stays.
        MARKER = 13, "marker";
        /// The instruction is a copy that carries a fact for optimisation.
        HINT = 14, "hint";
    }
}

impl Properties {
    /// What is assumed of an opcode that the table does not describe.
    pub const UNKNOWN: Properties =
        Properties::MAY_LOAD.with(Properties::MAY_STORE).with(Properties::SIDE_EFFECTS);

    /// Whether an instruction does more than compute its results, loads aside.
    #[inline]
    pub const fn has_effects(self) -> bool {
        self.intersects(
            Properties::MAY_STORE
                .with(Properties::SIDE_EFFECTS)
                .with(Properties::TERMINATOR)
                .with(Properties::CALL)
                .with(Properties::DEBUG)
                .with(Properties::MARKER),
        )
    }

    /// Whether an instruction gives the same results wherever it is placed.
    #[inline]
    pub const fn is_pure(self) -> bool {
        !self.has_effects()
            && !self.intersects(
                Properties::MAY_LOAD
                    .with(Properties::CONVERGENT)
                    .with(Properties::MAY_RAISE_FP_EXCEPTION),
            )
    }
}
