// The generic instructions that the rules select.

def p0 : PtrValueType<i64, 0>;
def v2p0 : PtrValueType<v2i64, 0>;

// Each of `types`, at `count` type indices.
class LegalFor<list<Instruction> opcodes, list<ValueType> types, int count = 1>
    : GILegal<opcodes, !foreach(type, types, !listsplat(type, count))>;

defvar Words = [i32, i64]<ValueType>;
defvar Vectors = !foreach(v, Arrangements, v.Type);
defvar NarrowLaneVectors = !foreach(v, NarrowLaneArrangements, v.Type);
defvar Scalars = [i8, i16, i32, i64, p0]<ValueType>;
defvar AllVectors = !listconcat(Vectors, [v2p0]);

def : LegalFor<[G_CONSTANT], Scalars>;
def : LegalFor<[G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT_FOLD_BARRIER], Scalars # AllVectors>;
def : LegalFor<[G_PHI], !listconcat(!tail(Scalars), AllVectors)>;

// ---- Integers.

def : LegalFor<[G_ADD, G_SUB, G_AND, G_OR, G_XOR], !listconcat(Words, Vectors)>;
def : LegalFor<[G_MUL], !listconcat(Words, NarrowLaneVectors)>;
def : GICustom<[G_MUL], [[i64]]>;
def : LegalFor<[G_SDIV, G_UDIV, G_SEXT_INREG], Words>;
def : LegalFor<[G_SMULH, G_UMULH], [i64, v16i8, v8i16, v4i32]>;
def : LegalFor<[G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABDS, G_ABDU], NarrowLaneVectors>;
def : LegalFor<[G_ABS, G_SADDSAT, G_UADDSAT, G_SSUBSAT, G_USUBSAT], Vectors>;
def : LegalFor<[G_BSWAP], [i32, i64, v4i16, v8i16, v2i32, v4i32, v2i64]>;
def : LegalFor<[G_BITREVERSE], [i32, i64, v8i8, v16i8]>;
def : LegalFor<[G_CTLZ], !listconcat(Words, NarrowLaneVectors), 2>;
def : LegalFor<[G_CTPOP], [v8i8, v16i8], 2>;
def : LegalFor<[G_SHL, G_LSHR, G_ASHR], !listconcat(Words, Vectors), 2>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR, G_ROTR], [[i32, i64]]>;
def : GILegal<[G_ROTR], [[i64, i64]]>;
def : GILegal<[G_UADDO, G_SADDO, G_USUBO, G_SSUBO, G_UADDE, G_SADDE, G_USUBE, G_SSUBE],
              [[i32, i32], [i64, i32]]>;
let Predicates = [HasCSSC] in {
  def : LegalFor<[G_ABS, G_SMIN, G_SMAX, G_UMIN, G_UMAX], Words>;
  def : LegalFor<[G_CTPOP, G_CTTZ], Words, 2>;
}

def : GILegal<[G_ICMP], [[i32, i32], [i32, i64], [i32, p0], [v2i64, v2p0]]>;
def : LegalFor<[G_ICMP], Vectors, 2>;
def : GILegal<[G_SELECT], [[i32, i32], [i64, i32], [p0, i32]]>;

foreach wide = [i16, i32, i64] in foreach narrow = [i8, i16, i32] in
  if !lt(narrow.Size, wide.Size) then {
    def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[wide, narrow]]>;
    def : GILegal<[G_TRUNC], [[narrow, wide]]>;
  }
foreach step = Widenings in {
  def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[step.Wide.Type, step.Half.Type]]>;
  def : GILegal<[G_TRUNC, G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U],
                [[step.Half.Type, step.Wide.Type]]>;
}

// ---- Addresses and control.

def : LegalFor<[G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR,
                G_BRINDIRECT, G_VASTART], [p0]>;
def : GILegal<[G_PTR_ADD, G_INTTOPTR], [[p0, i64], [v2p0, v2i64]]>;
def : GILegal<[G_PTRMASK, G_BRJT], [[p0, i64]]>;
def : GILegal<[G_PTRTOINT], [[i64, p0], [v2i64, v2p0]]>;
def : LegalFor<[G_BRCOND], [i32]>;
def : GILegal<[G_BR, G_FENCE, G_TRAP, G_DEBUGTRAP, G_UBSANTRAP], [[]]>;

// ---- Memory. Every type fills its memory, and a general register may be wider than that.

let Unaligned = true in {
  foreach type = !listconcat(Scalars, AllVectors, [i128]) in {
    def : GILegal<[G_LOAD, G_STORE], [[type, p0]], type.Size>;
    def : GILegal<[G_INDEXED_LOAD], [[type, p0, i64]], type.Size>;
    def : GILegal<[G_INDEXED_STORE], [[p0, type, i64]], type.Size>;
  }
  foreach size = [8, 16] in {
    def : GILegal<[G_LOAD, G_STORE], [[i32, p0]], size>;
    def : GILegal<[G_SEXTLOAD, G_ZEXTLOAD], [[i32, p0], [i64, p0]], size>;
    def : GILegal<[G_STORE], [[i64, p0]], size>;
    def : GILegal<[G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD], [[i32, p0, i64], [i64, p0, i64]], size>;
    def : GILegal<[G_INDEXED_STORE], [[p0, i32, i64]], size>;
  }
  def : GILegal<[G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD], [[i64, p0]], 32>;
  def : GILegal<[G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD], [[i64, p0, i64]], 32>;
}

let Predicates = [HasMOPS] in {
  def : GILegal<[G_MEMCPY, G_MEMMOVE], [[p0, p0, i64]]>;
  def : GILegal<[G_MEMSET], [[p0, i8, i64], [p0, i64, i64]]>;
}

foreach size = AtomicWidths in {
  defvar types = !if(!eq(size.Bits, 64), [[i64, p0], [p0, p0]], [[i32, p0]]<list<ValueType>>);
  def : GILegal<[G_ATOMIC_CMPXCHG], types, size.Bits>;
  let Predicates = [IsEmitting] in def : GILegal<[G_ATOMICRMW_NAND], [[size.Int.Type, p0]], size.Bits>;
  foreach way = [HasLSE, IsEmitting]<Predicate> in let Predicates = [way] in {
    def : GILegal<[G_ATOMICRMW_XCHG], types, size.Bits>;
    def : GILegal<[G_ATOMICRMW_ADD, G_ATOMICRMW_SUB, G_ATOMICRMW_AND, G_ATOMICRMW_OR,
                   G_ATOMICRMW_XOR, G_ATOMICRMW_MIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMIN,
                   G_ATOMICRMW_UMAX], [[size.Int.Type, p0]], size.Bits>;
  }
}
def : GILegal<[G_ATOMIC_CMPXCHG], [[i128, p0]], 128>;

// ---- Parts and lanes.

def : GILegal<[G_MERGE_VALUES], [[i128, i64]]>;
def : GILegal<[G_UNMERGE_VALUES], [[i64, i128]]>;
def : LegalFor<[G_BITCAST], [i16, i32], 2>;
defvar Bits = !listconcat([i64, i128]<ValueType>, Vectors);
foreach to = Bits in foreach from = Bits in if !eq(to.Size, from.Size) then
  def : GILegal<[G_BITCAST], [[to, from]]>;

multiclass Lanes<ValueType vector, ValueType lane> {
  def : GILegal<[G_BUILD_VECTOR], [[vector, lane]]>;
  def : GILegal<[G_UNMERGE_VALUES], [[lane, vector]]>;
  def : GILegal<[G_SHUFFLE_VECTOR], [[vector, vector]]>;
  def : GICustom<[G_BUILD_VECTOR, G_SHUFFLE_VECTOR], [[vector]]>;
  let ConstantLane = true in {
    def : GILegal<[G_INSERT_VECTOR_ELT], [[vector, lane, i64]]>;
    def : GILegal<[G_EXTRACT_VECTOR_ELT], [[lane, vector, i64]]>;
  }
}
defm : Lanes<v2p0, p0>;
foreach v = Arrangements in {
  defm : Lanes<v.Type, v.Lane.Type>;
  def : GILegal<[G_VECREDUCE_ADD], [[v.Lane.Type, v.Type]]>;
  def : GICustom<[G_LSHR, G_ASHR, G_MUL], [[v.Type]]>;
}
foreach v = NarrowLaneArrangements in
  def : GILegal<[G_VECREDUCE_SMIN, G_VECREDUCE_SMAX, G_VECREDUCE_UMIN, G_VECREDUCE_UMAX],
                [[v.Lane.Type, v.Type]]>;
foreach step = Widenings in {
  def : GILegal<[G_CONCAT_VECTORS], [[step.Full.Type, step.Half.Type]]>;
  def : GILegal<[G_UNMERGE_VALUES], [[step.Half.Type, step.Full.Type]]>;
}

// ---- Floats.

defvar FloatArithmetic = [
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS, G_FMINNUM, G_FMAXNUM, G_FMINIMUM,
  G_FMAXIMUM, G_FCANONICALIZE, G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC,
  G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN];
defvar ToInteger = [G_FPTOSI, G_FPTOUI, G_FPTOSI_SAT, G_FPTOUI_SAT];

def : LegalFor<[G_FCONSTANT], [f16, f32, f64, f128]>;
foreach float = FloatWidths in let Predicates = float.FloatNeeds in {
  defvar T = float.Type;
  def : LegalFor<FloatArithmetic, [T]>;
  def : GILegal<[G_FCMP], [[i32, T]]>;
  def : GILegal<ToInteger, [[i32, T], [i64, T]]>;
  def : GILegal<[G_LROUND, G_LLROUND, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT], [[i64, T]]>;
  def : GILegal<[G_SITOFP, G_UITOFP], [[T, i32], [T, i64]]>;
}
foreach v = FloatArrangements in let Predicates = v.Lane.FloatNeeds in {
  def : LegalFor<FloatArithmetic, [v.Type]>;
  def : LegalFor<ToInteger # [G_SITOFP, G_UITOFP], [v.Type], 2>;
  let Conditions = [FCMP_OEQ, FCMP_OGE, FCMP_OGT] in def : LegalFor<[G_FCMP], [v.Type], 2>;
  def : GILegal<[G_VECREDUCE_FADD, G_VECREDUCE_FMIN, G_VECREDUCE_FMAX, G_VECREDUCE_FMINIMUM,
                 G_VECREDUCE_FMAXIMUM], [[v.Lane.Type, v.Type]]>;
}
def : GILegal<[G_FPEXT], [[f32, f16], [f64, f16], [f64, f32], [v4f32, v4f16], [v2f64, v2f32]]>;
def : GILegal<[G_FPTRUNC], [[f16, f32], [f16, f64], [f32, f64], [v4f16, v4f32], [v2f32, v2f64]]>;
