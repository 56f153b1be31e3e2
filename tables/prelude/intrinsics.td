// Intrinsics. A table declares those that it selects:
//
//   def int_riscv_orc_b : Intrinsic<[llvm_anyint_ty], [LLVMMatchType<0>], [IntrNoMem]>;
//
// That one is `llvm.riscv.orc.b` in MIR. Give the name outright where it has an underscore.

class SDNodeProperty;
def SDNPCommutative : SDNodeProperty;
def SDNPAssociative : SDNodeProperty;
def SDNPHasChain : SDNodeProperty;
def SDNPMayLoad : SDNodeProperty;
def SDNPMayStore : SDNodeProperty;
def SDNPSideEffect : SDNodeProperty;
def SDNPMemOperand : SDNodeProperty;

// Whatever can head a dag in a pattern.
class SDPatternOperator {
  list<SDNodeProperty> Properties = [];
}

class LLVMType<ValueType type> {
  ValueType VT = type;
}

// The same type as the intrinsic's overloaded type of this number.
class LLVMMatchType<int number> : LLVMType<OtherVT> {
  int Number = number;
}

foreach type = [i1, i8, i16, i32, i64, i128, v8i8, v16i8, v4i16, v8i16, v2i32, v4i32, v1i64, v2i64,
                v4f16, v8f16, v2f32, v4f32, v2f64] in
  def llvm_#type#_ty : LLVMType<type>;
def llvm_half_ty : LLVMType<f16>;
def llvm_float_ty : LLVMType<f32>;
def llvm_double_ty : LLVMType<f64>;
def llvm_ptr_ty : LLVMType<iPTR>;
def llvm_any_ty : LLVMType<Any>;
def llvm_anyint_ty : LLVMType<iAny>;
def llvm_anyfloat_ty : LLVMType<fAny>;
def llvm_anyvector_ty : LLVMType<vAny>;
def llvm_anyptr_ty : LLVMType<pAny>;

// With none of the first three, an intrinsic may read and write memory.
class IntrinsicProperty;
def IntrNoMem : IntrinsicProperty;
def IntrReadMem : IntrinsicProperty;
def IntrWriteMem : IntrinsicProperty;
def IntrArgMemOnly : IntrinsicProperty;
def IntrHasSideEffects : IntrinsicProperty;
def IntrConvergent : IntrinsicProperty;
// Its first two arguments can change places.
def Commutative : IntrinsicProperty;

// An argument, from 0. The result has place 0, so the arguments' places count from 1.
class ArgIndex<int number> {
  int Value = !add(number, 1);
}

// The argument is an immediate in MIR, and `timm` in patterns.
class ImmArg<ArgIndex argument> : IntrinsicProperty {
  int ArgNo = argument.Value;
}

class Intrinsic<list<LLVMType> results, list<LLVMType> arguments = [],
                list<IntrinsicProperty> properties = [], string name = ""> : SDPatternOperator {
  list<LLVMType> RetTypes = results;
  list<LLVMType> ParamTypes = arguments;
  list<IntrinsicProperty> IntrProperties = properties;
  string LLVMName = name;
  string TargetPrefix = "";
}

class DefaultAttrsIntrinsic<list<LLVMType> results, list<LLVMType> arguments = [],
                            list<IntrinsicProperty> properties = [], string name = "">
    : Intrinsic<results, arguments, properties, name>;
