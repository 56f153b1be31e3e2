//! The table of LLVM's target-independent opcodes.
//!
//! A row reads `family (results) = (inputs) typing [properties] => names;`. The operands are
//! [`OperandSpec`]s, and `..X` stands for any number more of `X`. `FLOAT` before the properties
//! marks an opcode that works on floats in a family that mostly does not. The verifier, the check
//! of a rewrite, the generator of test functions and the prelude's records all come from
//! these rows.
//!
//! Stored tables hold the opcodes' numbers, which count from the top: add new rows at the end only.

mod check;
mod family;
mod kinds;
mod operands;
mod typing;

pub use check::InstFault;
pub use family::Family;
pub use kinds::Domain;
pub use operands::{OperandList, OperandSpec};
pub use typing::Typing;

use crate::{Opcode, Properties};

/// The description of a standard opcode.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Standard {
    /// Its name in MIR.
    pub name: &'static str,
    /// What kind of operation it is.
    pub family: Family,
    /// The operands that it writes, which come first.
    pub results: OperandList,
    /// Its other operands.
    pub inputs: OperandList,
    /// How its types must relate.
    pub typing: Typing,
    /// What it may do.
    pub properties: Properties,
    /// Whether its row says `FLOAT`.
    is_marked_float: bool,
}

impl Standard {
    /// Every standard opcode, by number.
    pub const ALL: &[Standard] = &ROWS;

    /// The standard opcode of this name.
    pub fn opcode(name: &str) -> Option<Opcode> {
        Self::ALL.iter().position(|standard| standard.name == name).map(|at| Opcode(at as u16))
    }

    /// The opcodes that LLVM 23 calls by another name, for the readers and writers of its text.
    pub const RENAMED: [(Opcode, &str); 2] = [
        (Opcode::G_CTLZ_ZERO_UNDEF, "G_CTLZ_ZERO_POISON"),
        (Opcode::G_CTTZ_ZERO_UNDEF, "G_CTTZ_ZERO_POISON"),
    ];

    /// The description of `opcode`, if it is a standard one.
    #[inline]
    pub fn of(opcode: Opcode) -> Option<&'static Standard> {
        Self::ALL.get(opcode.index())
    }

    /// Every standard opcode, with its description.
    pub fn iter() -> impl Iterator<Item = (Opcode, &'static Standard)> + Clone {
        (0..).map(Opcode).zip(Self::ALL)
    }
}

impl Opcode {
    /// Whether it came after the first release, so that a table may have an opcode of its own with
    /// this name. For that table, the name means its own.
    pub fn may_be_own(self) -> bool {
        self > Opcode::PATCHABLE_TAIL_CALL
    }
}

/// The opcodes whose names start with `G_` are the generic ones.
const fn generic_if_named_so(name: &str) -> Properties {
    if matches!(name.as_bytes(), [b'G', b'_', ..]) { Properties::GENERIC } else { Properties::NONE }
}

macro_rules! operands {
    (($($fixed:ident),*)) => { OperandList { fixed: &[$(OperandSpec::$fixed),*], rest: None } };
    (($($fixed:ident,)* ..$rest:ident)) => {
        OperandList { fixed: &[$(OperandSpec::$fixed),*], rest: Some(OperandSpec::$rest) }
    };
}

macro_rules! is_marked_float {
    ([FLOAT $($property:ident)*]) => {
        true
    };
    ($properties:tt) => {
        false
    };
}

macro_rules! properties {
    ([FLOAT $($property:ident)*]) => { properties!([$($property)*]) };
    ([$($property:ident)*]) => { Properties::NONE$(.with(Properties::$property))* };
}

macro_rules! standard {
    ($($family:ident $results:tt = $inputs:tt $typing:ident $properties:tt => $($name:ident)*;)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "LLVM's names")]
        enum Number { $($($name,)*)* }

        impl Opcode {
            $($(
                #[doc = concat!("LLVM's `", stringify!($name), "`.")]
                pub const $name: Opcode = Opcode(Number::$name as u16);
            )*)*
        }

        /// The rows of a constant would be copied into each unit of code that reads them, and every
        /// copy relocated when a process starts.
        static ROWS: [Standard; [$($(Number::$name,)*)*].len()] = [$($(Standard {
            name: stringify!($name),
            family: Family::$family,
            results: operands!($results),
            inputs: operands!($inputs),
            typing: Typing::$typing,
            properties: properties!($properties).with(generic_if_named_so(stringify!($name))),
            is_marked_float: is_marked_float!($properties),
        },)*)*];
    };
}

standard! {
    // Moving values.
    Copy (Register) = (Register) Copy [] => COPY;
    Phi (Register) = (..Any) Phi [] => PHI;
    Phi (Type0) = (..Any) Phi [] => G_PHI;
    Constant (Register) = () Free [] => IMPLICIT_DEF INIT_UNDEF;
    SubRegister (Register) = (Register, Immediate) Free [] => EXTRACT_SUBREG COPY_TO_REGCLASS;
    SubRegister (Register) = (Register, Register, Immediate) Free [] => INSERT_SUBREG;
    SubRegister (Register) = (Any, Register, Immediate) Free [] => SUBREG_TO_REG;
    SubRegister (Register) = (..Any) Free [] => REG_SEQUENCE;
    Hint (Type0) = (Type0, Immediate) LowBits [HINT] => G_ASSERT_SEXT G_ASSERT_ZEXT;
    Hint (Type0) = (Type0, Immediate) Free [HINT] => G_ASSERT_ALIGN;
    Hint (Type0) = (Type0) Free [HINT] => G_CONSTANT_FOLD_BARRIER;
    Copy (Type0) = (Type0) Free [] => G_FREEZE;

    // Constants and addresses.
    Constant (Type0) = () Token [] => G_IMPLICIT_DEF;
    Constant (Type0) = (Integer) Constant [] => G_CONSTANT;
    Constant (Type0) = (Integer) ScalarResult [] => G_VSCALE;
    Constant (Type0) = (Integer) VectorResult [] => G_STEP_VECTOR;
    Constant (Type0) = (Float) Constant [FLOAT] => G_FCONSTANT;
    Address (Pointer0) = (Symbol) FrameObject [] => G_FRAME_INDEX;
    Address (Pointer0) = (Symbol) Free [] => G_GLOBAL_VALUE;
    Address (Pointer0) = (Symbol) PoolEntry [] => G_CONSTANT_POOL;
    Address (Pointer0) = (Symbol) BlockAddress [] => G_BLOCK_ADDR;
    Address (Pointer0) = (Symbol) JumpTable [] => G_JUMP_TABLE;
    Address (Type0) = (Any, Immediate, Type1, Immediate) Free [] => G_PTRAUTH_GLOBAL_VALUE;
    Pointer (Pointer0) = (Pointer0, Type1) PointerOffset [] => G_PTR_ADD G_PTRMASK;
    Cast (Type0) = (Pointer1) PointerToInteger [] => G_PTRTOINT;
    Cast (Pointer0) = (Type1) IntegerToPointer [] => G_INTTOPTR;
    Cast (Pointer0) = (Pointer1) AddressSpaceCast [] => G_ADDRSPACE_CAST;

    // Integers.
    Integer (Type0) = (Type0, Type0) Free [COMMUTATIVE]
        => G_ADD G_MUL G_AND G_OR G_XOR G_UMULH G_SMULH G_SMIN G_SMAX G_UMIN G_UMAX G_UADDSAT
           G_SADDSAT G_ABDS G_ABDU;
    Integer (Type0) = (Type0, Type0) Free []
        => G_SUB G_SDIV G_UDIV G_SREM G_UREM G_USUBSAT G_SSUBSAT G_UAVGFLOOR G_UAVGCEIL G_SAVGFLOOR
           G_SAVGCEIL;
    Integer (Type0, Type0) = (Type0, Type0) Free [] => G_SDIVREM G_UDIVREM;
    Integer (Type0) = (Type0, Type1) SameLanes [] => G_SHL G_LSHR G_ASHR G_ROTR G_ROTL;
    Integer (Type0) = (Type0, Type1) LanesOrScalar [] => G_USHLSAT G_SSHLSAT;
    Integer (Type0) = (Type0, Type0, Type1) LanesOrScalar [] => G_FSHL G_FSHR;
    Integer (Type0) = (Type0, Type1, Type1) LanesOrScalar [] => G_SBFX G_UBFX;
    Integer (Type0) = (Type0) Free [] => G_ABS;
    Integer (Type0) = (Type0) ByteSwap [] => G_BSWAP;
    Integer (Type0) = (Type0) Free [] => G_BITREVERSE;
    Cast (Type0) = (Type1) Extend [] => G_ANYEXT G_SEXT G_ZEXT;
    Cast (Type0) = (Type1) Truncate [] => G_TRUNC;
    Cast (Type0) = (Type1) Bitcast [] => G_BITCAST;
    Cast (Type0) = (Type1) Truncate [] => G_TRUNC_SSAT_S G_TRUNC_SSAT_U G_TRUNC_USAT_U;
    Integer (Type0) = (Type1) SameLanes []
        => G_CTTZ G_CTTZ_ZERO_UNDEF G_CTLZ G_CTLZ_ZERO_UNDEF G_CTPOP;
    Integer (Type0) = (Type0, Immediate) LowBits [] => G_SEXT_INREG;
    Overflow (Type0, Type1) = (Type0, Type0) SameLanes [COMMUTATIVE]
        => G_UADDO G_SADDO G_UMULO G_SMULO;
    Overflow (Type0, Type1) = (Type0, Type0) SameLanes [] => G_USUBO G_SSUBO;
    Overflow (Type0, Type1) = (Type0, Type0, Type1) SameLanes [] => G_UADDE G_SADDE G_USUBE G_SSUBE;
    Compare (Type0) = (Predicate, Type1, Type1) Compare [] => G_ICMP;
    FloatCompare (Type0) = (Predicate, Type1, Type1) Compare [] => G_FCMP;
    Integer (Type0) = (Type1, Type1) ThreeWayCompare [] => G_SCMP G_UCMP;
    Select (Type0) = (Type1, Type0, Type0) LanesOrScalar [] => G_SELECT;

    // Loads, stores and control.
    Load (Type0) = (Pointer1) Access [MAY_LOAD] => G_LOAD;
    Load (Type0) = (Pointer1) NarrowAccess [MAY_LOAD] => G_SEXTLOAD G_ZEXTLOAD;
    Store () = (Type0, Pointer1) Access [MAY_STORE] => G_STORE;
    Indexed (Type0, Pointer1) = (Pointer1, Type2, Immediate) IndexedLoad [MAY_LOAD]
        => G_INDEXED_LOAD G_INDEXED_SEXTLOAD G_INDEXED_ZEXTLOAD;
    Indexed (Pointer0) = (Type1, Pointer0, Type2, Immediate) IndexedStore [MAY_STORE]
        => G_INDEXED_STORE;
    Branch () = (Type0, Block) Condition [TERMINATOR BRANCH] => G_BRCOND;
    Branch () = (Block) Free [TERMINATOR BRANCH BARRIER] => G_BR;
    Branch () = (Type0) Free [TERMINATOR BRANCH BARRIER] => G_BRINDIRECT;
    Branch () = (Pointer0, Symbol, Type1) JumpTable [TERMINATOR BRANCH BARRIER] => G_BRJT;
    Other () = () Free [TERMINATOR] => G_INVOKE_REGION_START;
    Intrinsic (..Any) = (Intrinsic, ..Any) Free [] => G_INTRINSIC;
    Intrinsic (..Any) = (Intrinsic, ..Any) Free [MAY_LOAD MAY_STORE SIDE_EFFECTS]
        => G_INTRINSIC_W_SIDE_EFFECTS;
    Intrinsic (..Any) = (Intrinsic, ..Any) Free [CONVERGENT] => G_INTRINSIC_CONVERGENT;
    Intrinsic (..Any) = (Intrinsic, ..Any) Free [MAY_LOAD MAY_STORE SIDE_EFFECTS CONVERGENT]
        => G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS;

    // Parts of values, and vectors.
    Parts (Type0) = (Type1, Immediate) Extract [] => G_EXTRACT;
    Parts (Type0) = (Type1, Immediate) ExtractSubvector [] => G_EXTRACT_SUBVECTOR;
    Parts (Type0) = (Type0, Type1, Immediate) Insert [] => G_INSERT;
    Parts (Type0) = (Type0, Type1, Immediate) InsertSubvector [] => G_INSERT_SUBVECTOR;
    Parts (Type0, ..Type0) = (Type1) Unmerge [] => G_UNMERGE_VALUES;
    Parts (Type0) = (Type1, ..Type1) Merge [] => G_MERGE_VALUES;
    Parts (Type0) = (Type1, ..Type1) BuildVector [] => G_BUILD_VECTOR;
    Parts (Type0) = (Type1, ..Type1) BuildTruncated [] => G_BUILD_VECTOR_TRUNC;
    Parts (Type0) = (Type1, ..Type1) Concatenate [] => G_CONCAT_VECTORS;
    Parts (Type0) = (Type0, Type1, Type2) InsertElement [] => G_INSERT_VECTOR_ELT;
    Parts (Type0) = (Type1, Type2) ExtractElement [] => G_EXTRACT_VECTOR_ELT;
    Reduction (Type0) = (Type1, Type2) ScalarResult [FLOAT]
        => G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL;
    Parts (Type0) = (Type1, Type1, Mask) Shuffle [] => G_SHUFFLE_VECTOR;
    Parts (Type0) = (Type0, Type1, Type0) SameLanes [] => G_VECTOR_COMPRESS;
    Parts (Type0) = (Type1) Splat [] => G_SPLAT_VECTOR;
    Reduction (Type0) = (Type1) ScalarResult []
        => G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR G_VECREDUCE_XOR
           G_VECREDUCE_SMAX G_VECREDUCE_SMIN G_VECREDUCE_UMAX G_VECREDUCE_UMIN;
    Reduction (Type0) = (Type1) ScalarResult [FLOAT]
        => G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_FMAX G_VECREDUCE_FMIN G_VECREDUCE_FMAXIMUM
           G_VECREDUCE_FMINIMUM;

    // Floats.
    Float (Type0) = (Type0, Type0) Free [COMMUTATIVE]
        => G_FADD G_FMUL G_FMINNUM G_FMAXNUM G_FMINNUM_IEEE G_FMAXNUM_IEEE G_FMINIMUM G_FMAXIMUM
           G_FMINIMUMNUM G_FMAXIMUMNUM;
    Float (Type0) = (Type0, Type0) Free [] => G_FSUB G_FDIV G_FREM G_FPOW G_FATAN2;
    Float (Type0) = (Type0, Type0, Type0) Free [] => G_FMA G_FMAD;
    Float (Type0) = (Type0) Free []
        => G_FNEG G_FABS G_FSQRT G_FCANONICALIZE G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT
           G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN G_FEXP G_FEXP2 G_FEXP10 G_FLOG
           G_FLOG2 G_FLOG10 G_FSIN G_FCOS G_FTAN G_FASIN G_FACOS G_FATAN G_FSINH G_FCOSH G_FTANH;
    Float (Type0) = (Type0, Type1) LanesOrScalar [] => G_FCOPYSIGN G_FPOWI G_FLDEXP;
    Float (Type0, Type0) = (Type0) Free [] => G_FMODF G_FSINCOS;
    Float (Type0, Type1) = (Type0) SameLanes [] => G_FFREXP;
    Float (Type0) = (Type1) Extend [] => G_FPEXT;
    Float (Type0) = (Type1) Truncate [] => G_FPTRUNC;
    FloatToInteger (Type0) = (Type1) SameLanes [] => G_FPTOSI G_FPTOUI;
    IntegerToFloat (Type0) = (Type1) SameLanes [] => G_SITOFP G_UITOFP;
    FloatToInteger (Type0) = (Type1) SameLanes []
        => G_FPTOSI_SAT G_FPTOUI_SAT G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT;
    FloatCompare (Type0) = (Type1, Immediate) SameLanes [] => G_IS_FPCLASS;
    Float (Type0) = (Type1, Immediate) SameLanes [] => G_INTRINSIC_FPTRUNC_ROUND;
    Float (Type0) = (Type0, Type0) Free [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION COMMUTATIVE]
        => G_STRICT_FADD G_STRICT_FMUL;
    Float (Type0) = (Type0, Type0) Free [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION]
        => G_STRICT_FSUB G_STRICT_FDIV G_STRICT_FREM;
    Float (Type0) = (Type0, Type0, Type0) Free [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION]
        => G_STRICT_FMA;
    Float (Type0) = (Type0) Free [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION] => G_STRICT_FSQRT;
    Float (Type0) = (Type0, Type1) LanesOrScalar [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION]
        => G_STRICT_FLDEXP;

    // Fixed point.
    FixedPoint (Type0) = (Type0, Type0, Immediate) Free [COMMUTATIVE]
        => G_SMULFIX G_UMULFIX G_SMULFIXSAT G_UMULFIXSAT;
    FixedPoint (Type0) = (Type0, Type0, Immediate) Free []
        => G_SDIVFIX G_UDIVFIX G_SDIVFIXSAT G_UDIVFIXSAT;

    // Atomics, blocks of memory and the stack.
    Atomic (Type0) = (Pointer1, Type0, Type0) Atomic [MAY_LOAD MAY_STORE] => G_ATOMIC_CMPXCHG;
    Atomic (Type0, Type1) = (Type2, Type0, Type0) AtomicWithSuccess [MAY_LOAD MAY_STORE]
        => G_ATOMIC_CMPXCHG_WITH_SUCCESS;
    Atomic (Type0) = (Pointer1, Type0) Atomic [MAY_LOAD MAY_STORE]
        => G_ATOMICRMW_XCHG G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_AND G_ATOMICRMW_NAND
           G_ATOMICRMW_OR G_ATOMICRMW_XOR G_ATOMICRMW_MAX G_ATOMICRMW_MIN G_ATOMICRMW_UMAX
           G_ATOMICRMW_UMIN;
    Atomic (Type0) = (Pointer1, Type0) Atomic [FLOAT MAY_LOAD MAY_STORE]
        => G_ATOMICRMW_FADD G_ATOMICRMW_FSUB G_ATOMICRMW_FMAX G_ATOMICRMW_FMIN G_ATOMICRMW_FMAXIMUM
           G_ATOMICRMW_FMINIMUM;
    Atomic (Type0) = (Pointer1, Type0) Atomic [MAY_LOAD MAY_STORE]
        => G_ATOMICRMW_UINC_WRAP G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND G_ATOMICRMW_USUB_SAT;
    Other () = (Immediate, Immediate) Free [SIDE_EFFECTS] => G_FENCE;
    Other () = (Pointer0, Immediate, Immediate, Immediate) Free [MAY_LOAD MAY_STORE SIDE_EFFECTS]
        => G_PREFETCH;
    BulkMemory () = (Pointer0, Pointer1, Type2, Immediate) Free [MAY_LOAD MAY_STORE]
        => G_MEMCPY G_MEMMOVE;
    BulkMemory () = (Pointer0, Pointer1, Type2) Free [MAY_LOAD MAY_STORE] => G_MEMCPY_INLINE;
    BulkMemory () = (Pointer0, Type1, Type2, Immediate) Free [MAY_STORE] => G_MEMSET;
    BulkMemory () = (Pointer0, Type1, Immediate) Free [MAY_STORE] => G_BZERO;
    Stack () = (Type0) Free [MAY_STORE] => G_VASTART;
    Stack (Type0) = (Type1, Immediate) Free [MAY_LOAD MAY_STORE] => G_VAARG;
    Stack (Pointer0) = (Type1, Immediate) Free [SIDE_EFFECTS] => G_DYN_STACKALLOC;
    Stack (Pointer0) = () Free [SIDE_EFFECTS] => G_STACKSAVE;
    Stack () = (Pointer0) Free [SIDE_EFFECTS] => G_STACKRESTORE;

    // The state of the machine.
    State (Type0) = () Free [SIDE_EFFECTS]
        => G_READCYCLECOUNTER G_READSTEADYCOUNTER G_GET_FPENV G_GET_FPMODE G_GET_ROUNDING;
    State () = (Type0) Free [SIDE_EFFECTS] => G_SET_FPENV G_SET_FPMODE G_SET_ROUNDING;
    State () = () Free [SIDE_EFFECTS] => G_RESET_FPENV G_RESET_FPMODE G_DEBUGTRAP;
    State () = () Free [SIDE_EFFECTS MAY_STORE] => G_TRAP;
    State () = (Immediate) Free [SIDE_EFFECTS] => G_UBSANTRAP;
    State (Type0) = (Any) Free [SIDE_EFFECTS CONVERGENT] => G_READ_REGISTER;
    State () = (Any, Type0) Free [SIDE_EFFECTS CONVERGENT] => G_WRITE_REGISTER;

    // What passes through selection. Inline assembly is taken to do anything.
    Other () = (..Any) Free [DEBUG] => DBG_VALUE DBG_VALUE_LIST DBG_INSTR_REF DBG_PHI DBG_LABEL;
    Other (..Any) = (..Any) Free [MARKER]
        => CFI_INSTRUCTION ANNOTATION_LABEL KILL FAKE_USE LOCAL_ESCAPE JUMP_TABLE_DEBUG_INFO
           PSEUDO_PROBE RELOC_NONE;
    Other (..Any) = (..Any) Free [MARKER SIDE_EFFECTS]
        => EH_LABEL GC_LABEL LIFETIME_START LIFETIME_END;
    Other () = () Free [SIDE_EFFECTS] => MEMBARRIER;
    Other (Register) = () Free [MAY_LOAD] => LOAD_STACK_GUARD;
    Other (Register) = (Register) Free [] => ARITH_FENCE;
    Other (Register) = (Register, Any) Free [] => COPY_LANEMASK;
    Other (..Any) = (..Any) Free [CONVERGENT]
        => CONVERGENCECTRL_ENTRY CONVERGENCECTRL_ANCHOR CONVERGENCECTRL_LOOP;
    Other (..Any) = (..Any) Free [CONVERGENT MARKER] => CONVERGENCECTRL_GLUE;
    Other (..Any) = (..Any) Free [UNKNOWN]
        => INLINEASM INLINEASM_BR BUNDLE PREALLOCATED_SETUP PREALLOCATED_ARG PATCHABLE_OP
           PATCHABLE_FUNCTION_ENTER PATCHABLE_FUNCTION_EXIT ICALL_BRANCH_FUNNEL;
    Other (..Any) = (..Any) Free [UNKNOWN CALL]
        => STACKMAP PATCHPOINT STATEPOINT FENTRY_CALL PATCHABLE_EVENT_CALL
           PATCHABLE_TYPED_EVENT_CALL;
    Other (..Any) = (..Any) Free [UNKNOWN TERMINATOR BRANCH] => FAULTING_OP;
    Other (..Any) = (..Any) Free [SIDE_EFFECTS TERMINATOR RETURN] => PATCHABLE_RET;
    Other (..Any) = (..Any) Free [SIDE_EFFECTS RETURN] => PATCHABLE_TAIL_CALL;

    // Those that LLVM added after 22.
    Integer (Type0) = (Type1) SameLanes [] => G_CTLS;
    Integer (Type0) = (Type0, Type0) Free [COMMUTATIVE] => G_CLMUL G_CLMULH G_CLMULR;
    Load (Type0) = (Pointer1) NarrowAccess [FLOAT MAY_LOAD] => G_FPEXTLOAD;
    Store () = (Type0, Pointer1) NarrowAccess [FLOAT MAY_STORE] => G_FPTRUNCSTORE;
    BulkMemory () = (Pointer0, Type1, Type2) Free [MAY_STORE] => G_MEMSET_INLINE;
    FloatCompare (Type0) = (Predicate, Type1, Type1) Compare [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION]
        => G_STRICT_FCMP G_STRICT_FCMPS;
    Atomic (Type0) = (Pointer1, Type0) Atomic [FLOAT MAY_LOAD MAY_STORE]
        => G_ATOMICRMW_FMAXIMUMNUM G_ATOMICRMW_FMINIMUMNUM;
    Reduction (Type0) = (Type1) ScalarResult [FLOAT]
        => G_VECREDUCE_FMAXIMUMNUM G_VECREDUCE_FMINIMUMNUM;
}
