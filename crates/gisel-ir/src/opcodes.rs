//! LLVM's target-independent opcodes.
//!
//! Stored tables hold their numbers, which count from the top: add new ones at the end only.

use crate::{Opcode, Properties};

/// The operands of a standard opcode, results before the `=`, a character each.
///
/// | character | operand |
/// |---|---|
/// | `0` `1` `2` | a virtual register; equal digits have equal types |
/// | `P` `Q` | as `0` and `1`, and a pointer or a vector of pointers |
/// | `r` | any register |
/// | `i` `k` `f` | an immediate, an integer constant, a float constant |
/// | `c` `b` `n` `m` | a comparison predicate, a block, an intrinsic, a shuffle mask |
/// | `s` `x` | a symbol, anything |
/// | `*` | the operand before, any number of times more |
/// | `.` | any number of operands of any kind |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The characters for the results.
    pub defs: &'static [u8],
    /// The characters for the other operands.
    pub uses: &'static [u8],
}

impl Shape {
    const fn parse(text: &'static str) -> Shape {
        let text = text.as_bytes();
        let mut at = 0;
        while text[at] != b'=' {
            at += 1;
        }
        let (defs, rest) = text.split_at(at);
        Shape { defs, uses: rest.split_at(1).1 }
    }

    /// The character for the operand at `index`, in an instruction that has `defs` results.
    pub fn letter(self, defs: usize, index: usize) -> Option<u8> {
        let (part, at) = if index < defs { (self.defs, index) } else { (self.uses, index - defs) };
        match part {
            [fixed @ .., b'*'] => fixed.get(at).or(fixed.last()).copied(),
            [.., b'.'] => part.get(at).or(part.last()).copied(),
            _ => part.get(at).copied(),
        }
    }

    /// Whether the number of operands can vary.
    pub fn is_variadic(self) -> bool {
        self.defs.iter().chain(self.uses).any(|c| matches!(c, b'*' | b'.'))
    }
}

/// The description of a standard opcode.
#[derive(Clone, Copy, Debug)]
pub struct Standard {
    /// Its name in MIR.
    pub name: &'static str,
    /// What it may do.
    pub properties: Properties,
    /// Its operands.
    pub shape: Shape,
}

const fn describe(name: &'static str, shape: &'static str, properties: Properties) -> Standard {
    let generic = matches!(name.as_bytes(), [b'G', b'_', ..]);
    let properties = if generic { properties.with(Properties::GENERIC) } else { properties };
    Standard { name, properties, shape: Shape::parse(shape) }
}

macro_rules! properties {
    ([$($property:ident)*]) => { Properties::NONE$(.with(Properties::$property))* };
}

macro_rules! standard {
    ($($shape:literal $properties:tt $($name:ident)*;)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "LLVM's names")]
        enum Number { $($($name,)*)* }

        impl Opcode {
            $($(
                #[doc = concat!("LLVM's `", stringify!($name), "`.")]
                pub const $name: Opcode = Opcode(Number::$name as u16);
            )*)*
        }

        impl Standard {
            /// Every standard opcode, by number.
            pub const ALL: &[Standard] =
                &[$($(describe(stringify!($name), $shape, properties!($properties)),)*)*];

            /// The standard opcode of this name.
            pub fn opcode(name: &str) -> Option<Opcode> {
                Self::ALL.iter().position(|standard| standard.name == name).map(|at| Opcode(at as u16))
            }

            /// The description of `opcode`, if it is a standard one.
            #[inline]
            pub fn of(opcode: Opcode) -> Option<&'static Standard> {
                Self::ALL.get(opcode.index())
            }
        }
    };
}

standard! {
    // Moving values.
    "r=r" [] COPY;
    "r=." [] PHI;
    "0=." [] G_PHI;
    "r=" [] IMPLICIT_DEF INIT_UNDEF;
    "r=ri" [] EXTRACT_SUBREG COPY_TO_REGCLASS;
    "r=rri" [] INSERT_SUBREG;
    "r=xri" [] SUBREG_TO_REG;
    "r=." [] REG_SEQUENCE;
    "0=0i" [HINT] G_ASSERT_SEXT G_ASSERT_ZEXT G_ASSERT_ALIGN;
    "0=0" [HINT] G_CONSTANT_FOLD_BARRIER;
    "0=0" [] G_FREEZE;

    // Constants and addresses.
    "0=" [] G_IMPLICIT_DEF;
    "0=k" [] G_CONSTANT G_VSCALE G_STEP_VECTOR;
    "0=f" [] G_FCONSTANT;
    "P=s" [] G_FRAME_INDEX G_GLOBAL_VALUE G_CONSTANT_POOL G_BLOCK_ADDR G_JUMP_TABLE;
    "0=xi1i" [] G_PTRAUTH_GLOBAL_VALUE;
    "P=P1" [] G_PTR_ADD G_PTRMASK;
    "0=Q" [] G_PTRTOINT;
    "P=1" [] G_INTTOPTR;
    "P=Q" [] G_ADDRSPACE_CAST;

    // Integers.
    "0=00" [COMMUTATIVE] G_ADD G_MUL G_AND G_OR G_XOR G_UMULH G_SMULH G_SMIN G_SMAX G_UMIN G_UMAX
        G_UADDSAT G_SADDSAT G_ABDS G_ABDU;
    "0=00" [] G_SUB G_SDIV G_UDIV G_SREM G_UREM G_USUBSAT G_SSUBSAT
        G_UAVGFLOOR G_UAVGCEIL G_SAVGFLOOR G_SAVGCEIL;
    "00=00" [] G_SDIVREM G_UDIVREM;
    "0=01" [] G_SHL G_LSHR G_ASHR G_ROTR G_ROTL G_USHLSAT G_SSHLSAT;
    "0=001" [] G_FSHL G_FSHR;
    "0=011" [] G_SBFX G_UBFX;
    "0=0" [] G_ABS G_BSWAP G_BITREVERSE;
    "0=1" [] G_ANYEXT G_SEXT G_ZEXT G_TRUNC G_BITCAST G_TRUNC_SSAT_S G_TRUNC_SSAT_U G_TRUNC_USAT_U
        G_CTTZ G_CTTZ_ZERO_UNDEF G_CTLZ G_CTLZ_ZERO_UNDEF G_CTPOP;
    "0=0i" [] G_SEXT_INREG;
    "01=00" [COMMUTATIVE] G_UADDO G_SADDO G_UMULO G_SMULO;
    "01=00" [] G_USUBO G_SSUBO;
    "01=001" [] G_UADDE G_SADDE G_USUBE G_SSUBE;
    "0=c11" [] G_ICMP G_FCMP;
    "0=11" [] G_SCMP G_UCMP;
    "0=100" [] G_SELECT;

    // Loads, stores and control.
    "0=Q" [MAY_LOAD] G_LOAD G_SEXTLOAD G_ZEXTLOAD;
    "=0Q" [MAY_STORE] G_STORE;
    "0Q=Q2i" [MAY_LOAD] G_INDEXED_LOAD G_INDEXED_SEXTLOAD G_INDEXED_ZEXTLOAD;
    "P=1P2i" [MAY_STORE] G_INDEXED_STORE;
    "=0b" [TERMINATOR BRANCH] G_BRCOND;
    "=b" [TERMINATOR BRANCH BARRIER] G_BR;
    "=0" [TERMINATOR BRANCH BARRIER] G_BRINDIRECT;
    "=Ps1" [TERMINATOR BRANCH BARRIER] G_BRJT;
    "=" [TERMINATOR] G_INVOKE_REGION_START;
    ".=n." [] G_INTRINSIC;
    ".=n." [MAY_LOAD MAY_STORE SIDE_EFFECTS] G_INTRINSIC_W_SIDE_EFFECTS;
    ".=n." [CONVERGENT] G_INTRINSIC_CONVERGENT;
    ".=n." [MAY_LOAD MAY_STORE SIDE_EFFECTS CONVERGENT] G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS;

    // Parts of values, and vectors.
    "0=1i" [] G_EXTRACT G_EXTRACT_SUBVECTOR;
    "0=01i" [] G_INSERT G_INSERT_SUBVECTOR;
    "0*=1" [] G_UNMERGE_VALUES;
    "0=1*" [] G_MERGE_VALUES G_BUILD_VECTOR G_BUILD_VECTOR_TRUNC G_CONCAT_VECTORS;
    "0=012" [] G_INSERT_VECTOR_ELT;
    "0=12" [] G_EXTRACT_VECTOR_ELT G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL;
    "0=11m" [] G_SHUFFLE_VECTOR;
    "0=010" [] G_VECTOR_COMPRESS;
    "0=1" [] G_SPLAT_VECTOR G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR
        G_VECREDUCE_XOR G_VECREDUCE_SMAX G_VECREDUCE_SMIN G_VECREDUCE_UMAX G_VECREDUCE_UMIN
        G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_FMAX G_VECREDUCE_FMIN
        G_VECREDUCE_FMAXIMUM G_VECREDUCE_FMINIMUM;

    // Floats.
    "0=00" [COMMUTATIVE] G_FADD G_FMUL G_FMINNUM G_FMAXNUM G_FMINNUM_IEEE G_FMAXNUM_IEEE
        G_FMINIMUM G_FMAXIMUM G_FMINIMUMNUM G_FMAXIMUMNUM;
    "0=00" [] G_FSUB G_FDIV G_FREM G_FPOW G_FATAN2;
    "0=000" [] G_FMA G_FMAD;
    "0=0" [] G_FNEG G_FABS G_FSQRT G_FCANONICALIZE G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT
        G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN G_FEXP G_FEXP2 G_FEXP10
        G_FLOG G_FLOG2 G_FLOG10 G_FSIN G_FCOS G_FTAN G_FASIN G_FACOS G_FATAN G_FSINH G_FCOSH G_FTANH;
    "0=01" [] G_FCOPYSIGN G_FPOWI G_FLDEXP;
    "00=0" [] G_FMODF G_FSINCOS;
    "01=0" [] G_FFREXP;
    "0=1" [] G_FPEXT G_FPTRUNC G_FPTOSI G_FPTOUI G_SITOFP G_UITOFP G_FPTOSI_SAT G_FPTOUI_SAT
        G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT;
    "0=1i" [] G_IS_FPCLASS G_INTRINSIC_FPTRUNC_ROUND;
    "0=00" [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION COMMUTATIVE] G_STRICT_FADD G_STRICT_FMUL;
    "0=00" [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION] G_STRICT_FSUB G_STRICT_FDIV G_STRICT_FREM;
    "0=000" [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION] G_STRICT_FMA;
    "0=0" [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION] G_STRICT_FSQRT;
    "0=01" [SIDE_EFFECTS MAY_RAISE_FP_EXCEPTION] G_STRICT_FLDEXP;

    // Fixed point.
    "0=00i" [COMMUTATIVE] G_SMULFIX G_UMULFIX G_SMULFIXSAT G_UMULFIXSAT;
    "0=00i" [] G_SDIVFIX G_UDIVFIX G_SDIVFIXSAT G_UDIVFIXSAT;

    // Atomics, blocks of memory and the stack.
    "0=Q00" [MAY_LOAD MAY_STORE] G_ATOMIC_CMPXCHG;
    "01=200" [MAY_LOAD MAY_STORE] G_ATOMIC_CMPXCHG_WITH_SUCCESS;
    "0=Q0" [MAY_LOAD MAY_STORE] G_ATOMICRMW_XCHG G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_AND
        G_ATOMICRMW_NAND G_ATOMICRMW_OR G_ATOMICRMW_XOR G_ATOMICRMW_MAX G_ATOMICRMW_MIN
        G_ATOMICRMW_UMAX G_ATOMICRMW_UMIN G_ATOMICRMW_FADD G_ATOMICRMW_FSUB G_ATOMICRMW_FMAX
        G_ATOMICRMW_FMIN G_ATOMICRMW_FMAXIMUM G_ATOMICRMW_FMINIMUM G_ATOMICRMW_UINC_WRAP
        G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND G_ATOMICRMW_USUB_SAT;
    "=ii" [SIDE_EFFECTS] G_FENCE;
    "=Piii" [MAY_LOAD MAY_STORE SIDE_EFFECTS] G_PREFETCH;
    "=PQ2i" [MAY_LOAD MAY_STORE] G_MEMCPY G_MEMMOVE;
    "=PQ2" [MAY_LOAD MAY_STORE] G_MEMCPY_INLINE;
    "=P12i" [MAY_STORE] G_MEMSET;
    "=P1i" [MAY_STORE] G_BZERO;
    "=0" [MAY_STORE] G_VASTART;
    "0=1i" [MAY_LOAD MAY_STORE] G_VAARG;
    "P=1i" [SIDE_EFFECTS] G_DYN_STACKALLOC;
    "P=" [SIDE_EFFECTS] G_STACKSAVE;
    "=P" [SIDE_EFFECTS] G_STACKRESTORE;

    // The state of the machine.
    "0=" [SIDE_EFFECTS] G_READCYCLECOUNTER G_READSTEADYCOUNTER G_GET_FPENV G_GET_FPMODE G_GET_ROUNDING;
    "=0" [SIDE_EFFECTS] G_SET_FPENV G_SET_FPMODE G_SET_ROUNDING;
    "=" [SIDE_EFFECTS] G_RESET_FPENV G_RESET_FPMODE G_DEBUGTRAP;
    "=" [SIDE_EFFECTS MAY_STORE] G_TRAP;
    "=i" [SIDE_EFFECTS] G_UBSANTRAP;
    "0=x" [SIDE_EFFECTS CONVERGENT] G_READ_REGISTER;
    "=x0" [SIDE_EFFECTS CONVERGENT] G_WRITE_REGISTER;

    // What passes through selection. Inline assembly is taken to do anything.
    "=." [DEBUG] DBG_VALUE DBG_VALUE_LIST DBG_INSTR_REF DBG_PHI DBG_LABEL;
    ".=." [MARKER] CFI_INSTRUCTION ANNOTATION_LABEL KILL FAKE_USE LOCAL_ESCAPE JUMP_TABLE_DEBUG_INFO
        PSEUDO_PROBE RELOC_NONE;
    ".=." [MARKER SIDE_EFFECTS] EH_LABEL GC_LABEL LIFETIME_START LIFETIME_END;
    "=" [SIDE_EFFECTS] MEMBARRIER;
    "r=" [MAY_LOAD] LOAD_STACK_GUARD;
    "r=r" [] ARITH_FENCE;
    "r=rx" [] COPY_LANEMASK;
    ".=." [CONVERGENT] CONVERGENCECTRL_ENTRY CONVERGENCECTRL_ANCHOR CONVERGENCECTRL_LOOP;
    ".=." [CONVERGENT MARKER] CONVERGENCECTRL_GLUE;
    ".=." [UNKNOWN] INLINEASM INLINEASM_BR BUNDLE PREALLOCATED_SETUP PREALLOCATED_ARG PATCHABLE_OP
        PATCHABLE_FUNCTION_ENTER PATCHABLE_FUNCTION_EXIT ICALL_BRANCH_FUNNEL;
    ".=." [UNKNOWN CALL] STACKMAP PATCHPOINT STATEPOINT FENTRY_CALL PATCHABLE_EVENT_CALL
        PATCHABLE_TYPED_EVENT_CALL;
    ".=." [UNKNOWN TERMINATOR BRANCH] FAULTING_OP;
    ".=." [SIDE_EFFECTS TERMINATOR RETURN] PATCHABLE_RET;
    ".=." [SIDE_EFFECTS RETURN] PATCHABLE_TAIL_CALL;
}
