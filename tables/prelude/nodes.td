// The operators of selection patterns, each with the generic instruction that it matches.

def SDTNone       : SDTypeProfile<0, 0, []>;
def SDTUNDEF      : SDTypeProfile<1, 0, []>;
def SDTPtrLeaf    : SDTypeProfile<1, 0, [SDTCisPtrTy<0>]>;
def SDTUnaryOp    : SDTypeProfile<1, 1, []>;
def SDTIntUnaryOp : SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisSameAs<1, 0>]>;
def SDTFPUnaryOp  : SDTypeProfile<1, 1, [SDTCisFP<0>, SDTCisSameAs<1, 0>]>;
def SDTIntBinOp   : SDTypeProfile<1, 2, [SDTCisInt<0>, SDTCisSameAs<1, 0>, SDTCisSameAs<2, 0>]>;
def SDTFPBinOp    : SDTypeProfile<1, 2, [SDTCisFP<0>, SDTCisSameAs<1, 0>, SDTCisSameAs<2, 0>]>;
def SDTIntShiftOp : SDTypeProfile<1, 2, [SDTCisInt<0>, SDTCisSameAs<1, 0>, SDTCisInt<2>]>;

// From one kind of value to another, lane by lane.
class SDTConvert<list<SDTypeConstraint> constraints>
    : SDTypeProfile<1, 1, constraints # [SDTCisSameNumEltsAs<0, 1>]>;

// All of `operands` have the type of the one result, and `others` more follow.
class SDTUniform<int operands, list<SDTypeConstraint> constraints, int others = 0>
    : SDTypeProfile<1, !add(operands, others),
                    constraints # !foreach(n, !range(operands), SDTCisSameAs<!add(n, 1), 0>)>;

def SDTIntExtendOp   : SDTConvert<[SDTCisInt<0>, SDTCisInt<1>, SDTCisOpSmallerThanOp<1, 0>]>;
def SDTIntTruncOp    : SDTConvert<[SDTCisInt<0>, SDTCisInt<1>, SDTCisOpSmallerThanOp<0, 1>]>;
def SDTFPExtendOp    : SDTConvert<[SDTCisFP<0>, SDTCisFP<1>, SDTCisOpSmallerThanOp<1, 0>]>;
def SDTFPRoundOp     : SDTConvert<[SDTCisFP<0>, SDTCisFP<1>, SDTCisOpSmallerThanOp<0, 1>]>;
def SDTIntToFPOp     : SDTConvert<[SDTCisFP<0>, SDTCisInt<1>]>;
def SDTFPToIntOp     : SDTConvert<[SDTCisInt<0>, SDTCisFP<1>]>;
def SDTIntBitCountOp : SDTConvert<[SDTCisInt<0>, SDTCisInt<1>]>;
def SDTFPTernaryOp   : SDTUniform<3, [SDTCisFP<0>]>;
def SDTIntShiftDOp   : SDTUniform<2, [SDTCisInt<0>, SDTCisInt<3>], 1>;
def SDTBitField      : SDTUniform<1, [SDTCisInt<0>, SDTCisInt<2>, SDTCisSameAs<3, 2>], 2>;
def SDTExtInreg      : SDTUniform<1, [SDTCisInt<0>, SDTCisVT<2, OtherVT>, SDTCisVTSmallerThanOp<2, 1>], 1>;
def SDTPtrAddOp      : SDTUniform<1, [SDTCisPtrTy<0>, SDTCisInt<2>], 1>;
def SDTVecReduce     : SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisVec<1>, SDTCisInt<1>]>;
def SDTFPVecReduce   : SDTypeProfile<1, 1, [SDTCisFP<0>, SDTCisEltOfVec<0, 1>]>;
def SDTSelect        : SDTypeProfile<1, 3, [SDTCisInt<1>, SDTCisSameAs<2, 0>, SDTCisSameAs<3, 0>]>;
def SDTSetCC         : SDTypeProfile<1, 3, [SDTCisInt<0>, SDTCisSameAs<1, 2>, SDTCisVT<3, OtherVT>]>;
def SDTLoad          : SDTypeProfile<1, 1, [SDTCisPtrTy<1>]>;
def SDTStore         : SDTypeProfile<0, 2, [SDTCisPtrTy<1>]>;
def SDTAtomic2       : SDTypeProfile<1, 2, [SDTCisPtrTy<1>, SDTCisSameAs<2, 0>]>;
def SDTAtomic3       : SDTypeProfile<1, 3, [SDTCisPtrTy<1>, SDTCisSameAs<2, 0>, SDTCisSameAs<3, 0>]>;
def SDTOverflowOp    : SDTypeProfile<2, 2, [SDTCisInt<0>, SDTCisInt<1>, SDTCisSameAs<2, 0>, SDTCisSameAs<3, 0>]>;
def SDTIntBinHiLoOp  : SDTypeProfile<2, 2, [SDTCisInt<0>, SDTCisSameAs<1, 0>, SDTCisSameAs<2, 0>, SDTCisSameAs<3, 0>]>;

// Addresses. In a result, the name of one of the first five is its symbol.
def frameindex   : GINode<G_FRAME_INDEX, SDTPtrLeaf>;
def globaladdr   : GINode<G_GLOBAL_VALUE, SDTPtrLeaf>;
def constpool    : GINode<G_CONSTANT_POOL, SDTPtrLeaf>;
def blockaddress : GINode<G_BLOCK_ADDR, SDTPtrLeaf>;
def jumptable    : GINode<G_JUMP_TABLE, SDTPtrLeaf>;
def ptradd       : GINode<G_PTR_ADD, SDTPtrAddOp>;
def ptrmask      : GINode<G_PTRMASK, SDTPtrAddOp>;
def ptrtoint     : GINode<G_PTRTOINT, SDTIntBitCountOp>;
def inttoptr     : GINode<G_INTTOPTR, SDTIntBitCountOp>;

// Any value.
def undef      : GINode<G_IMPLICIT_DEF, SDTUNDEF>;
def freeze     : GINode<G_FREEZE, SDTUniform<1, []>>;
def bitconvert : GINode<G_BITCAST, SDTUnaryOp>;
def select     : GINode<G_SELECT, SDTSelect>;
def vselect    : GINode<G_SELECT, SDTSelect>;

// Integers.
def add             : GINode<G_ADD, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def mul             : GINode<G_MUL, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def and             : GINode<G_AND, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def or              : GINode<G_OR, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def xor             : GINode<G_XOR, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def smin            : GINode<G_SMIN, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def smax            : GINode<G_SMAX, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def umin            : GINode<G_UMIN, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def umax            : GINode<G_UMAX, SDTIntBinOp, [SDNPCommutative, SDNPAssociative]>;
def mulhs           : GINode<G_SMULH, SDTIntBinOp, [SDNPCommutative]>;
def mulhu           : GINode<G_UMULH, SDTIntBinOp, [SDNPCommutative]>;
def saddsat         : GINode<G_SADDSAT, SDTIntBinOp, [SDNPCommutative]>;
def uaddsat         : GINode<G_UADDSAT, SDTIntBinOp, [SDNPCommutative]>;
def abds            : GINode<G_ABDS, SDTIntBinOp, [SDNPCommutative]>;
def abdu            : GINode<G_ABDU, SDTIntBinOp, [SDNPCommutative]>;
def avgfloors       : GINode<G_SAVGFLOOR, SDTIntBinOp, [SDNPCommutative]>;
def avgflooru       : GINode<G_UAVGFLOOR, SDTIntBinOp, [SDNPCommutative]>;
def avgceils        : GINode<G_SAVGCEIL, SDTIntBinOp, [SDNPCommutative]>;
def avgceilu        : GINode<G_UAVGCEIL, SDTIntBinOp, [SDNPCommutative]>;
def sub             : GINode<G_SUB, SDTIntBinOp>;
def sdiv            : GINode<G_SDIV, SDTIntBinOp>;
def udiv            : GINode<G_UDIV, SDTIntBinOp>;
def srem            : GINode<G_SREM, SDTIntBinOp>;
def urem            : GINode<G_UREM, SDTIntBinOp>;
def ssubsat         : GINode<G_SSUBSAT, SDTIntBinOp>;
def usubsat         : GINode<G_USUBSAT, SDTIntBinOp>;
def sdivrem         : GINode<G_SDIVREM, SDTIntBinHiLoOp>;
def udivrem         : GINode<G_UDIVREM, SDTIntBinHiLoOp>;
def uaddo           : GINode<G_UADDO, SDTOverflowOp, [SDNPCommutative]>;
def saddo           : GINode<G_SADDO, SDTOverflowOp, [SDNPCommutative]>;
def umulo           : GINode<G_UMULO, SDTOverflowOp, [SDNPCommutative]>;
def smulo           : GINode<G_SMULO, SDTOverflowOp, [SDNPCommutative]>;
def usubo           : GINode<G_USUBO, SDTOverflowOp>;
def ssubo           : GINode<G_SSUBO, SDTOverflowOp>;
def shl             : GINode<G_SHL, SDTIntShiftOp>;
def srl             : GINode<G_LSHR, SDTIntShiftOp>;
def sra             : GINode<G_ASHR, SDTIntShiftOp>;
def rotl            : GINode<G_ROTL, SDTIntShiftOp>;
def rotr            : GINode<G_ROTR, SDTIntShiftOp>;
def sshlsat         : GINode<G_SSHLSAT, SDTIntShiftOp>;
def ushlsat         : GINode<G_USHLSAT, SDTIntShiftOp>;
def fshl            : GINode<G_FSHL, SDTIntShiftDOp>;
def fshr            : GINode<G_FSHR, SDTIntShiftDOp>;
def sbfx            : GINode<G_SBFX, SDTBitField>;
def ubfx            : GINode<G_UBFX, SDTBitField>;
def abs             : GINode<G_ABS, SDTIntUnaryOp>;
def bswap           : GINode<G_BSWAP, SDTIntUnaryOp>;
def bitreverse      : GINode<G_BITREVERSE, SDTIntUnaryOp>;
def ctlz            : GINode<G_CTLZ, SDTIntBitCountOp>;
def cttz            : GINode<G_CTTZ, SDTIntBitCountOp>;
def ctlz_zero_undef : GINode<G_CTLZ_ZERO_UNDEF, SDTIntBitCountOp>;
def cttz_zero_undef : GINode<G_CTTZ_ZERO_UNDEF, SDTIntBitCountOp>;
// The names that these have after LLVM 22.
defvar G_CTLZ_ZERO_POISON = G_CTLZ_ZERO_UNDEF;
defvar G_CTTZ_ZERO_POISON = G_CTTZ_ZERO_UNDEF;
defvar ctlz_zero_poison = ctlz_zero_undef;
defvar cttz_zero_poison = cttz_zero_undef;
def ctpop           : GINode<G_CTPOP, SDTIntBitCountOp>;
def ctls            : GINode<G_CTLS, SDTIntBitCountOp>, GIReplaceable;
def clmul           : GINode<G_CLMUL, SDTIntBinOp, [SDNPCommutative]>, GIReplaceable;
def clmulh          : GINode<G_CLMULH, SDTIntBinOp, [SDNPCommutative]>, GIReplaceable;
def clmulr          : GINode<G_CLMULR, SDTIntBinOp, [SDNPCommutative]>, GIReplaceable;
def anyext          : GINode<G_ANYEXT, SDTIntExtendOp>;
def sext            : GINode<G_SEXT, SDTIntExtendOp>;
def zext            : GINode<G_ZEXT, SDTIntExtendOp>;
def sext_inreg      : GINode<G_SEXT_INREG, SDTExtInreg>;
def trunc           : GINode<G_TRUNC, SDTIntTruncOp>;
def truncssat_s     : GINode<G_TRUNC_SSAT_S, SDTIntTruncOp>;
def truncssat_u     : GINode<G_TRUNC_SSAT_U, SDTIntTruncOp>;
def truncusat_u     : GINode<G_TRUNC_USAT_U, SDTIntTruncOp>;

// Floats.
def fadd              : GINode<G_FADD, SDTFPBinOp, [SDNPCommutative]>;
def fmul              : GINode<G_FMUL, SDTFPBinOp, [SDNPCommutative]>;
def fminnum           : GINode<G_FMINNUM, SDTFPBinOp, [SDNPCommutative]>;
def fmaxnum           : GINode<G_FMAXNUM, SDTFPBinOp, [SDNPCommutative]>;
def fminnum_ieee      : GINode<G_FMINNUM_IEEE, SDTFPBinOp, [SDNPCommutative]>;
def fmaxnum_ieee      : GINode<G_FMAXNUM_IEEE, SDTFPBinOp, [SDNPCommutative]>;
def fminimum          : GINode<G_FMINIMUM, SDTFPBinOp, [SDNPCommutative]>;
def fmaximum          : GINode<G_FMAXIMUM, SDTFPBinOp, [SDNPCommutative]>;
def fminimumnum       : GINode<G_FMINIMUMNUM, SDTFPBinOp, [SDNPCommutative]>;
def fmaximumnum       : GINode<G_FMAXIMUMNUM, SDTFPBinOp, [SDNPCommutative]>;
def fsub              : GINode<G_FSUB, SDTFPBinOp>;
def fdiv              : GINode<G_FDIV, SDTFPBinOp>;
def frem              : GINode<G_FREM, SDTFPBinOp>;
def fpow              : GINode<G_FPOW, SDTFPBinOp>;
def fma               : GINode<G_FMA, SDTFPTernaryOp, [SDNPCommutative]>;
def fmad              : GINode<G_FMAD, SDTFPTernaryOp, [SDNPCommutative]>;
def fcopysign         : GINode<G_FCOPYSIGN, SDTUniform<1, [SDTCisFP<0>, SDTCisFP<2>], 1>>;
def fneg              : GINode<G_FNEG, SDTFPUnaryOp>;
def fabs              : GINode<G_FABS, SDTFPUnaryOp>;
def fsqrt             : GINode<G_FSQRT, SDTFPUnaryOp>;
def fcanonicalize     : GINode<G_FCANONICALIZE, SDTFPUnaryOp>;
def fceil             : GINode<G_FCEIL, SDTFPUnaryOp>;
def ffloor            : GINode<G_FFLOOR, SDTFPUnaryOp>;
def frint             : GINode<G_FRINT, SDTFPUnaryOp>;
def fnearbyint        : GINode<G_FNEARBYINT, SDTFPUnaryOp>;
def ftrunc            : GINode<G_INTRINSIC_TRUNC, SDTFPUnaryOp>;
def fround            : GINode<G_INTRINSIC_ROUND, SDTFPUnaryOp>;
def froundeven        : GINode<G_INTRINSIC_ROUNDEVEN, SDTFPUnaryOp>;
def fpextend          : GINode<G_FPEXT, SDTFPExtendOp>;
def fpround           : GINode<G_FPTRUNC, SDTFPRoundOp>;
def sint_to_fp        : GINode<G_SITOFP, SDTIntToFPOp>;
def uint_to_fp        : GINode<G_UITOFP, SDTIntToFPOp>;
def fp_to_sint        : GINode<G_FPTOSI, SDTFPToIntOp>;
def fp_to_uint        : GINode<G_FPTOUI, SDTFPToIntOp>;
def fp_to_sint_sat_gi : GINode<G_FPTOSI_SAT, SDTFPToIntOp>;
def fp_to_uint_sat_gi : GINode<G_FPTOUI_SAT, SDTFPToIntOp>;
def lround            : GINode<G_LROUND, SDTFPToIntOp>;
def llround           : GINode<G_LLROUND, SDTFPToIntOp>;
def lrint             : GINode<G_INTRINSIC_LRINT, SDTFPToIntOp>;
def llrint            : GINode<G_INTRINSIC_LLRINT, SDTFPToIntOp>;
def is_fpclass        : GINode<G_IS_FPCLASS, SDTypeProfile<1, 2, [SDTCisInt<0>, SDTCisFP<1>, SDTCisVT<2, i32>]>>;

// Floats that may trap.
def strict_fadd  : GINode<G_STRICT_FADD, SDTFPBinOp, [SDNPHasChain, SDNPCommutative]>;
def strict_fmul  : GINode<G_STRICT_FMUL, SDTFPBinOp, [SDNPHasChain, SDNPCommutative]>;
def strict_fsub  : GINode<G_STRICT_FSUB, SDTFPBinOp, [SDNPHasChain]>;
def strict_fdiv  : GINode<G_STRICT_FDIV, SDTFPBinOp, [SDNPHasChain]>;
def strict_fma   : GINode<G_STRICT_FMA, SDTFPTernaryOp, [SDNPHasChain, SDNPCommutative]>;
def strict_fsqrt : GINode<G_STRICT_FSQRT, SDTFPUnaryOp, [SDNPHasChain]>;

// Vectors. `vector_extract` and `vector_insert` allow a scalar wider than the lane.
def build_vector       : GINode<G_BUILD_VECTOR, SDTypeProfile<1, -1, [SDTCisVec<0>]>>;
def splat_vector       : GINode<G_SPLAT_VECTOR, SDTypeProfile<1, 1, [SDTCisVec<0>]>>;
def concat_vectors     : GINode<G_CONCAT_VECTORS, SDTypeProfile<1, 2, [SDTCisSubVecOfVec<1, 0>, SDTCisSameAs<2, 1>]>>;
def extract_subvector  : GINode<G_EXTRACT_SUBVECTOR, SDTypeProfile<1, 2, [SDTCisSubVecOfVec<0, 1>, SDTCisVT<2, i64>]>>;
def extractelt         : GINode<G_EXTRACT_VECTOR_ELT, SDTypeProfile<1, 2, [SDTCisEltOfVec<0, 1>, SDTCisVT<2, i64>]>>;
def vector_extract     : GINode<G_EXTRACT_VECTOR_ELT, SDTypeProfile<1, 2, [SDTCisVec<1>, SDTCisVT<2, i64>]>>;
def insertelt          : GINode<G_INSERT_VECTOR_ELT, SDTUniform<1, [SDTCisEltOfVec<2, 0>, SDTCisVT<3, i64>], 2>>;
def vector_insert      : GINode<G_INSERT_VECTOR_ELT, SDTUniform<1, [SDTCisVec<0>, SDTCisVT<3, i64>], 2>>;
def vecreduce_add      : GINode<G_VECREDUCE_ADD, SDTVecReduce>;
def vecreduce_mul      : GINode<G_VECREDUCE_MUL, SDTVecReduce>;
def vecreduce_and      : GINode<G_VECREDUCE_AND, SDTVecReduce>;
def vecreduce_or       : GINode<G_VECREDUCE_OR, SDTVecReduce>;
def vecreduce_xor      : GINode<G_VECREDUCE_XOR, SDTVecReduce>;
def vecreduce_smin     : GINode<G_VECREDUCE_SMIN, SDTVecReduce>;
def vecreduce_smax     : GINode<G_VECREDUCE_SMAX, SDTVecReduce>;
def vecreduce_umin     : GINode<G_VECREDUCE_UMIN, SDTVecReduce>;
def vecreduce_umax     : GINode<G_VECREDUCE_UMAX, SDTVecReduce>;
def vecreduce_fadd     : GINode<G_VECREDUCE_FADD, SDTFPVecReduce>;
def vecreduce_fmul     : GINode<G_VECREDUCE_FMUL, SDTFPVecReduce>;
def vecreduce_fmin     : GINode<G_VECREDUCE_FMIN, SDTFPVecReduce>;
def vecreduce_fmax     : GINode<G_VECREDUCE_FMAX, SDTFPVecReduce>;
def vecreduce_fminimum : GINode<G_VECREDUCE_FMINIMUM, SDTFPVecReduce>;
def vecreduce_fmaximum : GINode<G_VECREDUCE_FMAXIMUM, SDTFPVecReduce>;

// Control and the state of the machine.
def br                : GINode<G_BR, SDTypeProfile<0, 1, [SDTCisVT<0, OtherVT>]>, [SDNPHasChain]>;
def brcond            : GINode<G_BRCOND, SDTypeProfile<0, 2, [SDTCisInt<0>, SDTCisVT<1, OtherVT>]>, [SDNPHasChain]>;
def brind             : GINode<G_BRINDIRECT, SDTypeProfile<0, 1, [SDTCisPtrTy<0>]>, [SDNPHasChain]>;
def trap              : GINode<G_TRAP, SDTNone, [SDNPHasChain]>;
def debugtrap         : GINode<G_DEBUGTRAP, SDTNone, [SDNPHasChain]>;
def ubsantrap         : GINode<G_UBSANTRAP, SDTypeProfile<0, 1, [SDTCisVT<0, i32>]>, [SDNPHasChain]>;
def readcyclecounter  : GINode<G_READCYCLECOUNTER, SDTIntLeaf, [SDNPHasChain]>;
def readsteadycounter : GINode<G_READSTEADYCOUNTER, SDTIntLeaf, [SDNPHasChain]>;
def atomic_fence      : GINode<G_FENCE, SDTypeProfile<0, 2, [SDTCisVT<0, i64>, SDTCisVT<1, i64>]>, [SDNPHasChain]>;
def prefetch          : GINode<G_PREFETCH, SDTypeProfile<0, 4, [SDTCisPtrTy<0>, SDTCisVT<1, i32>, SDTCisVT<2, i32>, SDTCisVT<3, i32>]>, [SDNPHasChain]>;

// Atomic updates.
def atomic_cmp_swap  : GINode<G_ATOMIC_CMPXCHG, SDTAtomic3, [SDNPHasChain]>;
def atomic_swap      : GINode<G_ATOMICRMW_XCHG, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_add  : GINode<G_ATOMICRMW_ADD, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_sub  : GINode<G_ATOMICRMW_SUB, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_and  : GINode<G_ATOMICRMW_AND, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_nand : GINode<G_ATOMICRMW_NAND, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_or   : GINode<G_ATOMICRMW_OR, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_xor  : GINode<G_ATOMICRMW_XOR, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_min  : GINode<G_ATOMICRMW_MIN, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_max  : GINode<G_ATOMICRMW_MAX, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_umin : GINode<G_ATOMICRMW_UMIN, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_umax : GINode<G_ATOMICRMW_UMAX, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_fadd : GINode<G_ATOMICRMW_FADD, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_fsub : GINode<G_ATOMICRMW_FSUB, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_fmin : GINode<G_ATOMICRMW_FMIN, SDTAtomic2, [SDNPHasChain]>;
def atomic_load_fmax : GINode<G_ATOMICRMW_FMAX, SDTAtomic2, [SDNPHasChain]>;

// Loads and stores of any width; fragments.td narrows them.
let IfSignExtend = G_SEXTLOAD, IfZeroExtend = G_ZEXTLOAD in {
  def ld          : GINode<G_LOAD, SDTLoad, [SDNPHasChain]> { let CheckMMOIsNonAtomic = true; }
  def atomic_load : GINode<G_LOAD, SDTLoad, [SDNPHasChain]> { let CheckMMOIsAtomic = true; }
}
def st           : GINode<G_STORE, SDTStore, [SDNPHasChain]> { let CheckMMOIsNonAtomic = true; }
def atomic_store : GINode<G_STORE, SDTStore, [SDNPHasChain]> { let CheckMMOIsAtomic = true; }

// `(setcc a, b, SETLT)`. The type of `a` chooses between the two opcodes.
def setcc : GINode<G_ICMP, SDTSetCC> { let IfFloatingPoint = G_FCMP; }

def SETEQ : CondCode<"", "ICMP_EQ">;
def SETNE : CondCode<"", "ICMP_NE">;
foreach order = ["GT", "GE", "LT", "LE"] in {
  def SET # order  : CondCode<"", "ICMP_S" # order>;
  def SETU # order : CondCode<"FCMP_U" # order, "ICMP_U" # order>;
}
foreach test = ["OEQ", "ONE", "OGT", "OGE", "OLT", "OLE", "UEQ", "UNE"] in
  def SET # test : CondCode<"FCMP_" # test>;
def SETO  : CondCode<"FCMP_ORD">;
def SETUO : CondCode<"FCMP_UNO">;
