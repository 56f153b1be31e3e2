// The target-independent opcodes. What each may do (load, store, commute and so on) is built into
// gisel, so only their operands are given here.

// An operand of a generic instruction. Those with one type index have one type.
class TypedOperand<string kind> : Operand<untyped> {
  let OperandType = kind;
  bit IsPointer = false;
  bit IsImmediate = false;
}

foreach index = 0...5 in {
  def type#index : TypedOperand<"OPERAND_GENERIC_"#index>;
  let IsPointer = true in def ptype#index : TypedOperand<"OPERAND_GENERIC_"#index>;
}
let IsImmediate = true in def untyped_imm_0 : TypedOperand<"OPERAND_GENERIC_IMM_0">;

class StandardPseudoInstruction : Instruction {
  let Namespace = "TargetOpcode";
}

// An opcode that selection must replace. A target derives its own from this too.
class GenericInstruction : StandardPseudoInstruction {
  let isPreISelOpcode = true;
}

multiclass GIStandardOpcodes<list<string> names, dag results, dag inputs> {
  let OutOperandList = results, InOperandList = inputs in
  foreach name = names in def NAME#name : StandardPseudoInstruction;
}

multiclass GIGenericOpcodes<list<string> names, dag results, dag inputs> {
  let OutOperandList = results, InOperandList = inputs in
  foreach name = names in def NAME#name : GenericInstruction;
}

defm "" : GIStandardOpcodes<["COPY", "ARITH_FENCE"], (outs unknown:$dst), (ins unknown:$src)>;
defm "" : GIStandardOpcodes<["IMPLICIT_DEF", "INIT_UNDEF", "LOAD_STACK_GUARD"],
  (outs unknown:$dst), (ins)>;
defm "" : GIStandardOpcodes<["EXTRACT_SUBREG", "COPY_TO_REGCLASS"],
  (outs unknown:$dst), (ins unknown:$src, untyped_imm_0:$index)>;
defm "" : GIStandardOpcodes<["INSERT_SUBREG", "SUBREG_TO_REG"],
  (outs unknown:$dst), (ins unknown:$whole, unknown:$part, untyped_imm_0:$index)>;
defm "" : GIStandardOpcodes<["PHI", "REG_SEQUENCE"],
  (outs unknown:$dst), (ins unknown:$first, variable_ops)>;
defm "" : GIStandardOpcodes<["MEMBARRIER"], (outs), (ins)>;
defm "" : GIStandardOpcodes<["KILL", "JUMP_TABLE_DEBUG_INFO"], (outs), (ins variable_ops)>;

defm G_ : GIGenericOpcodes<["PHI"], (outs type0:$dst), (ins variable_ops)>;
defm G_ : GIGenericOpcodes<["ASSERT_SEXT", "ASSERT_ZEXT", "ASSERT_ALIGN", "SEXT_INREG"],
  (outs type0:$dst), (ins type0:$a, untyped_imm_0:$b)>;
defm G_ : GIGenericOpcodes<["CONSTANT_FOLD_BARRIER", "FREEZE", "ABS", "BSWAP", "BITREVERSE", "FNEG",
  "FABS", "FSQRT", "FCANONICALIZE", "FCEIL", "FFLOOR", "FRINT", "FNEARBYINT", "INTRINSIC_TRUNC",
  "INTRINSIC_ROUND", "INTRINSIC_ROUNDEVEN", "FEXP", "FEXP2", "FEXP10", "FLOG", "FLOG2", "FLOG10",
  "FSIN", "FCOS", "FTAN", "FASIN", "FACOS", "FATAN", "FSINH", "FCOSH", "FTANH", "STRICT_FSQRT"],
  (outs type0:$dst), (ins type0:$a)>;
defm G_ : GIGenericOpcodes<["IMPLICIT_DEF", "READCYCLECOUNTER", "READSTEADYCOUNTER", "GET_FPENV",
  "GET_FPMODE", "GET_ROUNDING"], (outs type0:$dst), (ins)>;
defm G_ : GIGenericOpcodes<["CONSTANT", "VSCALE", "STEP_VECTOR"],
  (outs type0:$dst), (ins unknown:$a)>;
defm G_ : GIGenericOpcodes<["FCONSTANT"], (outs type0:$dst), (ins unknown:$a)>;
defm G_ : GIGenericOpcodes<["FRAME_INDEX", "GLOBAL_VALUE", "CONSTANT_POOL", "BLOCK_ADDR",
  "JUMP_TABLE"], (outs ptype0:$dst), (ins unknown:$a)>;
defm G_ : GIGenericOpcodes<["PTRAUTH_GLOBAL_VALUE"],
  (outs type0:$dst), (ins unknown:$a, untyped_imm_0:$b, type1:$c, untyped_imm_0:$d)>;
defm G_ : GIGenericOpcodes<["PTR_ADD", "PTRMASK"], (outs ptype0:$dst), (ins ptype0:$a, type1:$b)>;
defm G_ : GIGenericOpcodes<["PTRTOINT", "LOAD", "SEXTLOAD", "ZEXTLOAD"],
  (outs type0:$dst), (ins ptype1:$a)>;
defm G_ : GIGenericOpcodes<["INTTOPTR"], (outs ptype0:$dst), (ins type1:$a)>;
defm G_ : GIGenericOpcodes<["ADDRSPACE_CAST"], (outs ptype0:$dst), (ins ptype1:$a)>;
defm G_ : GIGenericOpcodes<["ADD", "MUL", "AND", "OR", "XOR", "UMULH", "SMULH", "SMIN", "SMAX",
  "UMIN", "UMAX", "UADDSAT", "SADDSAT", "ABDS", "ABDU", "SUB", "SDIV", "UDIV", "SREM", "UREM",
  "USUBSAT", "SSUBSAT", "UAVGFLOOR", "UAVGCEIL", "SAVGFLOOR", "SAVGCEIL", "FADD", "FMUL", "FMINNUM",
  "FMAXNUM", "FMINNUM_IEEE", "FMAXNUM_IEEE", "FMINIMUM", "FMAXIMUM", "FMINIMUMNUM", "FMAXIMUMNUM",
  "FSUB", "FDIV", "FREM", "FPOW", "FATAN2", "STRICT_FADD", "STRICT_FMUL", "STRICT_FSUB",
  "STRICT_FDIV", "STRICT_FREM"], (outs type0:$dst), (ins type0:$a, type0:$b)>;
defm G_ : GIGenericOpcodes<["SDIVREM", "UDIVREM"],
  (outs type0:$dst, type0:$dst2), (ins type0:$a, type0:$b)>;
defm G_ : GIGenericOpcodes<["SHL", "LSHR", "ASHR", "ROTR", "ROTL", "USHLSAT", "SSHLSAT",
  "FCOPYSIGN", "FPOWI", "FLDEXP", "STRICT_FLDEXP"], (outs type0:$dst), (ins type0:$a, type1:$b)>;
defm G_ : GIGenericOpcodes<["FSHL", "FSHR"], (outs type0:$dst), (ins type0:$a, type0:$b, type1:$c)>;
defm G_ : GIGenericOpcodes<["SBFX", "UBFX"], (outs type0:$dst), (ins type0:$a, type1:$b, type1:$c)>;
defm G_ : GIGenericOpcodes<["ANYEXT", "SEXT", "ZEXT", "TRUNC", "BITCAST", "TRUNC_SSAT_S",
  "TRUNC_SSAT_U", "TRUNC_USAT_U", "CTTZ", "CTTZ_ZERO_UNDEF", "CTLZ", "CTLZ_ZERO_UNDEF", "CTPOP",
  "SPLAT_VECTOR", "VECREDUCE_ADD", "VECREDUCE_MUL", "VECREDUCE_AND", "VECREDUCE_OR",
  "VECREDUCE_XOR", "VECREDUCE_SMAX", "VECREDUCE_SMIN", "VECREDUCE_UMAX", "VECREDUCE_UMIN",
  "VECREDUCE_FADD", "VECREDUCE_FMUL", "VECREDUCE_FMAX", "VECREDUCE_FMIN", "VECREDUCE_FMAXIMUM",
  "VECREDUCE_FMINIMUM", "FPEXT", "FPTRUNC", "FPTOSI", "FPTOUI", "SITOFP", "UITOFP", "FPTOSI_SAT",
  "FPTOUI_SAT", "LROUND", "LLROUND", "INTRINSIC_LRINT", "INTRINSIC_LLRINT"],
  (outs type0:$dst), (ins type1:$a)>;
defm G_ : GIGenericOpcodes<["UADDO", "SADDO", "UMULO", "SMULO", "USUBO", "SSUBO"],
  (outs type0:$dst, type1:$dst2), (ins type0:$a, type0:$b)>;
defm G_ : GIGenericOpcodes<["UADDE", "SADDE", "USUBE", "SSUBE"],
  (outs type0:$dst, type1:$dst2), (ins type0:$a, type0:$b, type1:$c)>;
defm G_ : GIGenericOpcodes<["ICMP", "FCMP"],
  (outs type0:$dst), (ins unknown:$a, type1:$b, type1:$c)>;
defm G_ : GIGenericOpcodes<["SCMP", "UCMP"], (outs type0:$dst), (ins type1:$a, type1:$b)>;
defm G_ : GIGenericOpcodes<["SELECT"], (outs type0:$dst), (ins type1:$a, type0:$b, type0:$c)>;
defm G_ : GIGenericOpcodes<["STORE"], (outs), (ins type0:$a, ptype1:$b)>;
defm G_ : GIGenericOpcodes<["INDEXED_LOAD", "INDEXED_SEXTLOAD", "INDEXED_ZEXTLOAD"],
  (outs type0:$dst, ptype1:$dst2), (ins ptype1:$a, type2:$b, untyped_imm_0:$c)>;
defm G_ : GIGenericOpcodes<["INDEXED_STORE"],
  (outs ptype0:$dst), (ins type1:$a, ptype0:$b, type2:$c, untyped_imm_0:$d)>;
defm G_ : GIGenericOpcodes<["BRCOND"], (outs), (ins type0:$a, unknown:$b)>;
defm G_ : GIGenericOpcodes<["BR"], (outs), (ins unknown:$a)>;
defm G_ : GIGenericOpcodes<["BRINDIRECT", "VASTART", "SET_FPENV", "SET_FPMODE", "SET_ROUNDING"],
  (outs), (ins type0:$a)>;
defm G_ : GIGenericOpcodes<["BRJT"], (outs), (ins ptype0:$a, unknown:$b, type1:$c)>;
defm G_ : GIGenericOpcodes<["INVOKE_REGION_START", "RESET_FPENV", "RESET_FPMODE", "DEBUGTRAP",
  "TRAP"], (outs), (ins)>;
defm G_ : GIGenericOpcodes<["INTRINSIC", "INTRINSIC_W_SIDE_EFFECTS", "INTRINSIC_CONVERGENT",
  "INTRINSIC_CONVERGENT_W_SIDE_EFFECTS"], (outs), (ins unknown:$a, variable_ops)>;
defm G_ : GIGenericOpcodes<["EXTRACT", "EXTRACT_SUBVECTOR", "IS_FPCLASS", "INTRINSIC_FPTRUNC_ROUND",
  "VAARG"], (outs type0:$dst), (ins type1:$a, untyped_imm_0:$b)>;
defm G_ : GIGenericOpcodes<["INSERT", "INSERT_SUBVECTOR"],
  (outs type0:$dst), (ins type0:$a, type1:$b, untyped_imm_0:$c)>;
defm G_ : GIGenericOpcodes<["UNMERGE_VALUES"], (outs type0:$dst), (ins type1:$a, variable_ops)>;
defm G_ : GIGenericOpcodes<["MERGE_VALUES", "BUILD_VECTOR", "BUILD_VECTOR_TRUNC", "CONCAT_VECTORS"],
  (outs type0:$dst), (ins type1:$a, variable_ops)>;
defm G_ : GIGenericOpcodes<["INSERT_VECTOR_ELT"],
  (outs type0:$dst), (ins type0:$a, type1:$b, type2:$c)>;
defm G_ : GIGenericOpcodes<["EXTRACT_VECTOR_ELT", "VECREDUCE_SEQ_FADD", "VECREDUCE_SEQ_FMUL"],
  (outs type0:$dst), (ins type1:$a, type2:$b)>;
defm G_ : GIGenericOpcodes<["SHUFFLE_VECTOR"],
  (outs type0:$dst), (ins type1:$a, type1:$b, unknown:$c)>;
defm G_ : GIGenericOpcodes<["VECTOR_COMPRESS"],
  (outs type0:$dst), (ins type0:$a, type1:$b, type0:$c)>;
defm G_ : GIGenericOpcodes<["FMA", "FMAD", "STRICT_FMA"],
  (outs type0:$dst), (ins type0:$a, type0:$b, type0:$c)>;
defm G_ : GIGenericOpcodes<["FMODF", "FSINCOS"], (outs type0:$dst, type0:$dst2), (ins type0:$a)>;
defm G_ : GIGenericOpcodes<["FFREXP"], (outs type0:$dst, type1:$dst2), (ins type0:$a)>;
defm G_ : GIGenericOpcodes<["SMULFIX", "UMULFIX", "SMULFIXSAT", "UMULFIXSAT", "SDIVFIX", "UDIVFIX",
  "SDIVFIXSAT", "UDIVFIXSAT"], (outs type0:$dst), (ins type0:$a, type0:$b, untyped_imm_0:$c)>;
defm G_ : GIGenericOpcodes<["ATOMIC_CMPXCHG"],
  (outs type0:$dst), (ins ptype1:$a, type0:$b, type0:$c)>;
defm G_ : GIGenericOpcodes<["ATOMIC_CMPXCHG_WITH_SUCCESS"],
  (outs type0:$dst, type1:$dst2), (ins type2:$a, type0:$b, type0:$c)>;
defm G_ : GIGenericOpcodes<["ATOMICRMW_XCHG", "ATOMICRMW_ADD", "ATOMICRMW_SUB", "ATOMICRMW_AND",
  "ATOMICRMW_NAND", "ATOMICRMW_OR", "ATOMICRMW_XOR", "ATOMICRMW_MAX", "ATOMICRMW_MIN",
  "ATOMICRMW_UMAX", "ATOMICRMW_UMIN", "ATOMICRMW_FADD", "ATOMICRMW_FSUB", "ATOMICRMW_FMAX",
  "ATOMICRMW_FMIN", "ATOMICRMW_FMAXIMUM", "ATOMICRMW_FMINIMUM", "ATOMICRMW_UINC_WRAP",
  "ATOMICRMW_UDEC_WRAP", "ATOMICRMW_USUB_COND", "ATOMICRMW_USUB_SAT"],
  (outs type0:$dst), (ins ptype1:$a, type0:$b)>;
defm G_ : GIGenericOpcodes<["FENCE"], (outs), (ins untyped_imm_0:$a, untyped_imm_0:$b)>;
defm G_ : GIGenericOpcodes<["PREFETCH"],
  (outs), (ins ptype0:$a, untyped_imm_0:$b, untyped_imm_0:$c, untyped_imm_0:$d)>;
defm G_ : GIGenericOpcodes<["MEMCPY", "MEMMOVE"],
  (outs), (ins ptype0:$a, ptype1:$b, type2:$c, untyped_imm_0:$d)>;
defm G_ : GIGenericOpcodes<["MEMCPY_INLINE"], (outs), (ins ptype0:$a, ptype1:$b, type2:$c)>;
defm G_ : GIGenericOpcodes<["MEMSET"],
  (outs), (ins ptype0:$a, type1:$b, type2:$c, untyped_imm_0:$d)>;
defm G_ : GIGenericOpcodes<["BZERO"], (outs), (ins ptype0:$a, type1:$b, untyped_imm_0:$c)>;
defm G_ : GIGenericOpcodes<["DYN_STACKALLOC"],
  (outs ptype0:$dst), (ins type1:$a, untyped_imm_0:$b)>;
defm G_ : GIGenericOpcodes<["STACKSAVE"], (outs ptype0:$dst), (ins)>;
defm G_ : GIGenericOpcodes<["STACKRESTORE"], (outs), (ins ptype0:$a)>;
defm G_ : GIGenericOpcodes<["UBSANTRAP"], (outs), (ins untyped_imm_0:$a)>;
defm G_ : GIGenericOpcodes<["READ_REGISTER"], (outs type0:$dst), (ins unknown:$a)>;
defm G_ : GIGenericOpcodes<["WRITE_REGISTER"], (outs), (ins unknown:$a, type0:$b)>;
