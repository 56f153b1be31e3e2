// The generic instructions that the rules select. A truth value and a shift amount are bytes.

def v2p0 : PtrValueType<v2i64, 0>;

// Each of `types`, at `count` type indices, and then `rest`.
class LegalFor<list<Instruction> opcodes, list<ValueType> types, int count = 1,
               list<ValueType> rest = []>
    : GILegal<opcodes, !foreach(type, types, !listconcat(!listsplat(type, count), rest))>;
class LegalWithByte<list<Instruction> opcodes, list<ValueType> types>
    : LegalFor<opcodes, types, 1, [i8]>;

defvar Longs = [i32, i64]<ValueType>;
defvar Integers = [i8, i16, i32, i64]<ValueType>;
defvar Scalars = [i8, i16, i32, i64, p0]<ValueType>;
defvar Vectors = !foreach(v, AllLanes, v.Type);
defvar AllVectors = !listconcat(Vectors, [v2p0]);
defvar Values = !listconcat(Scalars, AllVectors);

def : LegalFor<[G_CONSTANT], Scalars>;
def : LegalFor<[G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT_FOLD_BARRIER, G_PHI], Values>;
def : LegalWithByte<[G_SELECT], !listconcat(Longs, [p0], AllVectors)>;

// ---- Integers.

def : LegalFor<[G_ADD, G_SUB, G_AND, G_OR, G_XOR], !listconcat(Integers, Vectors)>;
def : LegalFor<[G_MUL, G_SDIV, G_UDIV, G_SREM, G_UREM, G_SDIVREM, G_UDIVREM, G_ABS], Longs>;
def : LegalFor<[G_SMULH, G_UMULH], [i64]>;
def : LegalWithByte<[G_UADDO, G_SADDO, G_USUBO, G_SSUBO], Integers>;
def : LegalWithByte<[G_UADDE, G_SADDE, G_USUBE, G_SSUBE, G_UMULO, G_SMULO], Longs>;

def : LegalWithByte<[G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR], Integers>;
def : LegalWithByte<[G_FSHL, G_FSHR], Longs>;
def : LegalFor<[G_BSWAP], [i16, i32, i64]>;
def : LegalFor<[G_CTLZ, G_CTTZ, G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF], Longs, 2>;
let Predicates = [HasPOPCNT] in def : LegalFor<[G_CTPOP], Longs, 2>;

def : GILegal<[G_ICMP], !foreach(type, Scalars, [i8, type]<ValueType>)>;

foreach wide = Integers in foreach narrow = Integers in if !lt(narrow.Size, wide.Size) then {
  def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[wide, narrow]]>;
  def : GILegal<[G_TRUNC], [[narrow, wide]]>;
  let Immediates = [narrow.Size] in def : GILegal<[G_SEXT_INREG], [[wide]]>;
}

// ---- Addresses and control.

def : LegalFor<[G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR,
                G_BRINDIRECT, G_PREFETCH], [p0]>;
def : GILegal<[G_PTR_ADD, G_INTTOPTR], [[p0, i64], [v2p0, v2i64]]>;
def : GILegal<[G_PTRMASK, G_BRJT], [[p0, i64]]>;
def : GILegal<[G_PTRTOINT], [[i64, p0], [v2i64, v2p0]]>;
def : LegalFor<[G_BRCOND], [i8]>;
def : LegalFor<[G_READCYCLECOUNTER], [i64]>;
def : GILegal<[G_BR, G_FENCE, G_TRAP, G_DEBUGTRAP, G_UBSANTRAP], [[]]>;

// ---- Memory.

let Unaligned = true in {
  foreach type = Values in def : GILegal<[G_LOAD, G_STORE], [[type, p0]], type.Size>;
  foreach wide = Longs in foreach narrow = Integers in if !lt(narrow.Size, wide.Size) then
    def : GILegal<[G_SEXTLOAD, G_ZEXTLOAD], [[wide, p0]], narrow.Size>;
}

foreach type = Scalars in def : GILegal<[G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG], [[type, p0]], type.Size>;
foreach type = Integers in def : GILegal<[G_ATOMICRMW_ADD, G_ATOMICRMW_SUB], [[type, p0]], type.Size>;
let Predicates = [HasCX16] in def : GILegal<[G_ATOMIC_CMPXCHG], [[i128, p0]], 128>;

// ---- Floats.

defvar Roundings = [G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUNDEVEN];

foreach f = Formats in {
  def : LegalFor<[G_FCONSTANT], [f.Type]>;
  def : LegalFor<[G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT], !listconcat([f.Type], f.Vectors)>;
  def : LegalFor<[G_FNEG, G_FABS], [f.Type]>;
  let Predicates = [HasSSE41] in def : LegalFor<Roundings, !listconcat([f.Type], f.Vectors)>;
  let Conditions = [FCMP_OEQ, FCMP_OGT, FCMP_OGE, FCMP_OLT, FCMP_OLE, FCMP_ONE, FCMP_ORD, FCMP_UNO,
                    FCMP_UEQ, FCMP_UGT, FCMP_UGE, FCMP_ULT, FCMP_ULE, FCMP_UNE] in
  def : GILegal<[G_FCMP], [[i8, f.Type]]>;
  let Conditions = [FCMP_OEQ, FCMP_OLT, FCMP_OLE, FCMP_UNO, FCMP_UNE, FCMP_UGE, FCMP_UGT, FCMP_ORD] in
  def : LegalFor<[G_FCMP], f.Vectors, 2>;
  def : LegalFor<[G_FPTOSI, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT], Longs, 1, [f.Type]>;
  def : GILegal<[G_SITOFP], [[f.Type, i32], [f.Type, i64]]>;
}
def : GILegal<[G_FPEXT], [[f64, f32]]>;
def : GILegal<[G_FPTRUNC], [[f32, f64]]>;
def : LegalFor<[G_SITOFP, G_FPTOSI], [v4i32, v2i32], 2>;
def : GILegal<[G_SITOFP, G_FPEXT], [[v2i64, v2i32]]>;
def : GILegal<[G_FPTOSI, G_FPTRUNC], [[v2i32, v2i64]]>;

// ---- Vectors. A scalar of 128 bits is in an SSE register only on its way to or from a call.

def : GILegal<[G_MERGE_VALUES], [[i128, i64]]>;
def : GILegal<[G_UNMERGE_VALUES], [[i64, i128]]>;
defvar Bits = !listconcat(Integers, [i128], Vectors);
foreach to = Bits in foreach from = Bits in if !eq(to.Size, from.Size) then
  def : GILegal<[G_BITCAST], [[to, from]]>;

foreach v = ShortLanes in {
  def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[Doubled<v>.Wider, v.Type]]>;
  def : GILegal<[G_TRUNC], [[v.Type, Doubled<v>.Wider]]>;
  def : GILegal<[G_CONCAT_VECTORS], [[Doubled<v>.Longer, v.Type]]>;
  def : GILegal<[G_UNMERGE_VALUES], [[v.Type, Doubled<v>.Longer]]>;
}

multiclass HasLanes<ValueType vector, ValueType lane> {
  def : GILegal<[G_BUILD_VECTOR], [[vector, lane]]>;
  let ConstantLane = true in def : GILegal<[G_EXTRACT_VECTOR_ELT], [[lane, vector, i64]]>;
}
defm : HasLanes<v2p0, p0>;
foreach v = AllLanes in {
  defm : HasLanes<v.Type, v.Lane.Type>;
  let ConstantLane = true, Predicates = !if(!eq(v.Lane, word), []<Predicate>, [HasSSE41]) in
  def : GILegal<[G_INSERT_VECTOR_ELT], [[v.Type, v.Lane.Type, i64]]>;
}
def : LegalFor<[G_SHUFFLE_VECTOR], AllVectors, 2>;

def : LegalFor<[G_MUL], Of<[word, dword, qword]>.Types>;
def : LegalFor<[G_SMULH, G_UMULH, G_SMIN, G_SMAX], Of<[word]>.Types>;
def : LegalFor<[G_UMULH], Of<[dword]>.Types>;
def : GIWiden<[G_MUL, G_SMULH, G_UMULH], !foreach(type, Of<[byte]>.Types, [type]<ValueType>), i16>;
def : LegalFor<[G_UMIN, G_UMAX], Of<[byte]>.Types>;
def : LegalFor<[G_SADDSAT, G_UADDSAT, G_SSUBSAT, G_USUBSAT, G_UAVGCEIL], Of<[byte, word]>.Types>;
let Predicates = [HasSSE41] in
def : LegalFor<[G_SMIN, G_SMAX, G_UMIN, G_UMAX], Of<[byte, word, dword]>.Types>;
let Conditions = [ICMP_EQ, ICMP_SGT] in def : LegalFor<[G_ICMP], Vectors, 2>;

// See lowering.td.
def : GICustom<[G_MUL], [[i64]]>;
