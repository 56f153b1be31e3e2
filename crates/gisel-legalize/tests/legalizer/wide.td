// A 64-bit machine with floats, vectors and atomics, and with many gaps among them. It has no rules.

include "prelude/Prelude.td"

def Wide : Target;
def p0 : PtrValueType<i64, 0>;

def FeatureBits : SubtargetFeature<"bits", "HasBits", "true", "Counts, rotates and carries">;
def HasBits : Predicate<"Subtarget->hasBits()">;

foreach n = 0...7 in def R#n : Register;
def SP : Register;
def GPR : RegisterClass<"Wide", [i64], 64, (add (sequence "R%u", 0, 7), SP)>;

class Inst<dag inputs> : Instruction {
  let OutOperandList = (outs);
  let InOperandList = inputs;
}
let isCall = true in {
  def CALL : Inst<(ins unknown:$callee)>;
  def CALLR : Inst<(ins GPR:$callee)>;
}
let isReturn = true, isTerminator = true, isBarrier = true in def RET : Inst<(ins)>;

def AsWords : CallingConv<[CCBitConvertToType<iAny>, GISplitToType<i64>, CCPromoteToType<i64>]>;
def InRegisters : CallingConv<[CCDelegateTo<AsWords>, CCAssignToReg<[R0, R1, R2, R3, R4, R5, R6, R7]>]>;
def : GIConvention<"wide", InRegisters, InRegisters> {
  let StackPointer = SP;
  let Call = CALL;
  let IndirectCall = CALLR;
  let CalleeClass = GPR;
  let Return = RET;
}

// Each of `types`, at `count` type indices.
class LegalFor<list<Instruction> opcodes, list<ValueType> types, int count = 1>
    : GILegal<opcodes, !foreach(type, types, !listsplat(type, count))>;

defvar Words = [i32, i64]<ValueType>;
defvar Vectors = [v16i8, v8i16, v4i32, v2i64, v4i16]<ValueType>;
defvar Both = !listconcat(Words, Vectors);

def : LegalFor<[G_CONSTANT], [i8, i16, i32, i64, p0]>;
def : LegalFor<[G_IMPLICIT_DEF, G_FREEZE, G_PHI], !listconcat(Both, [p0])>;
def : LegalFor<[G_ADD, G_SUB, G_AND, G_OR, G_XOR], Both>;
def : LegalFor<[G_SHL, G_LSHR, G_ASHR], Vectors, 2>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR], [[i32, i64], [i64, i64]]>;
def : LegalFor<[G_MUL], [i32, i64, v8i16, v4i32]>;
def : LegalFor<[G_SDIV, G_UDIV], Words>;
def : GILegal<[G_SEXT_INREG], [[i64]]> { let Immediates = [32]; }
def : LegalFor<[G_UMIN, G_SMAX], [v4i32]>;

let Predicates = [HasBits] in {
  def : LegalFor<[G_UMULH, G_SMULH, G_BSWAP, G_BITREVERSE, G_UMIN, G_UMAX, G_SMIN, G_SMAX], [i64]>;
  def : LegalFor<[G_ROTR, G_CTLZ, G_FSHR], Words, 2>;
  def : GILegal<[G_UADDO, G_USUBO, G_SADDO, G_SSUBO, G_UADDE, G_USUBE], [[i32, i32], [i64, i32]]>;
}

let Conditions = [ICMP_EQ, ICMP_SGT] in {
  def : GILegal<[G_ICMP], [[i32, i32], [i32, i64]]>;
  def : LegalFor<[G_ICMP], Vectors, 2>;
}
def : GILegal<[G_SELECT], [[i32, i32], [i64, i32], [p0, i32]]>;
def : GILegal<[G_BRCOND], [[i32]]>;
def : GILegal<[G_BR], [[]]>;

foreach wide = [i16, i32, i64] in foreach narrow = [i8, i16, i32] in if !lt(narrow.Size, wide.Size) then {
  def : GILegal<[G_ANYEXT], [[wide, narrow]]>;
  def : GILegal<[G_TRUNC], [[narrow, wide]]>;
}
def : GILegal<[G_ZEXT], [[i64, i32]]>;
def : GILegal<[G_ANYEXT, G_ZEXT, G_SEXT], [[v4i32, v4i16]]>;
def : GILegal<[G_TRUNC], [[v4i16, v4i32]]>;
def : GILegal<[G_BITCAST], [[v4i32, v2i64], [v2i64, v4i32], [i64, v4i16]]>;
def : GILegal<[G_CONCAT_VECTORS], [[v8i16, v4i16]]>;
def : GILegal<[G_UNMERGE_VALUES], [[v4i16, v8i16]]>;
let ConstantLane = true in foreach vector = Vectors in {
  def : GILegal<[G_EXTRACT_VECTOR_ELT], [[vector.ElementType, vector, i64]]>;
  def : GILegal<[G_INSERT_VECTOR_ELT], [[vector, vector.ElementType, i64]]>;
}

def : GILegal<[G_FRAME_INDEX], [[p0]]>;
def : GILegal<[G_PTR_ADD, G_INTTOPTR], [[p0, i64]]>;
def : GILegal<[G_PTRTOINT], [[i64, p0]]>;
foreach type = !listconcat(Both, [p0]) in def : GILegal<[G_LOAD, G_STORE], [[type, p0]], type.Size>;
foreach width = [8, 16] in let Unaligned = true in
  def : GILegal<[G_LOAD, G_STORE, G_ZEXTLOAD], [[i32, p0]], width>;
foreach type = Words in
  def : GILegal<[G_ATOMIC_CMPXCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_XCHG], [[type, p0]], type.Size>;
def : GILegal<[G_ATOMIC_CMPXCHG], [[i32, p0]], 8>;

def : LegalFor<[G_FADD, G_FSUB, G_FMUL, G_FDIV], [f32, f64, v4f32]>;
def : GILegal<[G_FCMP], [[i32, f32], [i32, f64], [v4i32, v4f32]]> {
  let Conditions = [FCMP_OEQ, FCMP_OLT, FCMP_OLE];
}
def : GILegal<[G_FPEXT], [[f64, f32]]>;
def : GILegal<[G_FPTRUNC], [[f32, f64]]>;
def : GILegal<[G_FPTOSI], [[i64, f32], [i64, f64], [v4i32, v4f32]]>;
def : GILegal<[G_SITOFP], [[f32, i64], [f64, i64]]>;
