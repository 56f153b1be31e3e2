// What LLVM's legalizer leaves as it is, and so what a combine may make after it.

def p0 : PtrValueType<i64, 0>;

// Each of `types`, at `count` type indices.
class LegalFor<list<Instruction> opcodes, list<ValueType> types, int count = 1>
    : GILegal<opcodes, !foreach(type, types, !listsplat(type, count))>;

defvar Words = [i32, i64]<ValueType>;
defvar Vectors = !foreach(v, Arrangements, v.Type);
defvar NarrowLaneVectors = !foreach(v, NarrowLaneArrangements, v.Type);
defvar Scalars = [i8, i16, i32, i64, p0]<ValueType>;

def : LegalFor<[G_CONSTANT], Scalars>;
def : LegalFor<[G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT_FOLD_BARRIER], !listconcat(Scalars, Vectors)>;
def : LegalFor<[G_PHI], !listconcat(!tail(Scalars), Vectors)>;

def : LegalFor<[G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_SEXT_INREG], !listconcat(Words, Vectors)>;
def : LegalFor<[G_MUL], !listconcat(Words, NarrowLaneVectors)>;
def : LegalFor<[G_SDIV, G_UDIV], Words>;
def : LegalFor<[G_SMULH, G_UMULH], [i64, v16i8, v8i16, v4i32]>;
def : LegalFor<[G_SMIN, G_SMAX, G_UMIN, G_UMAX], NarrowLaneVectors>;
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

def : GILegal<[G_ICMP], [[i32, i32], [i32, i64], [i32, p0]]>;
def : LegalFor<[G_ICMP], Vectors, 2>;
def : GILegal<[G_SELECT], [[i32, i32], [i64, i32], [p0, i32]]>;
def : LegalFor<[G_BRCOND], [i32]>;

foreach wide = [i16, i32, i64] in foreach narrow = [i8, i16, i32] in
  if !lt(narrow.Size, wide.Size) then {
    def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[wide, narrow]]>;
    def : GILegal<[G_TRUNC], [[narrow, wide]]>;
  }
foreach step = Widenings in {
  def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[step.Wide.Type, step.Half.Type]]>;
  def : GILegal<[G_TRUNC], [[step.Half.Type, step.Wide.Type]]>;
  def : GILegal<[G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U],
                [[step.Half.Type, step.Wide.Type]]>;
}

def : LegalFor<[G_FRAME_INDEX, G_BRINDIRECT], [p0]>;
def : GILegal<[G_PTR_ADD, G_PTRMASK, G_INTTOPTR], [[p0, i64]]>;
def : GILegal<[G_PTRTOINT], [[i64, p0]]>;

// Every type fills its memory, and a general register may be wider than that.
foreach type = !listconcat(Scalars, Vectors, [i128]) in
  def : GILegal<[G_LOAD, G_STORE], [[type, p0]], type.Size>;
foreach size = [8, 16] in {
  def : GILegal<[G_LOAD, G_STORE], [[i32, p0]], size>;
  def : GILegal<[G_SEXTLOAD, G_ZEXTLOAD], [[i32, p0], [i64, p0]], size>;
  def : GILegal<[G_STORE], [[i64, p0]], size>;
}
def : GILegal<[G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD], [[i64, p0]], 32>;

foreach type = !listconcat(Scalars, Vectors, [i128]) in {
  def : GILegal<[G_INDEXED_LOAD], [[type, p0, i64]], type.Size>;
  def : GILegal<[G_INDEXED_STORE], [[p0, type, i64]], type.Size>;
}
foreach size = [8, 16] in {
  def : GILegal<[G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD], [[i32, p0, i64], [i64, p0, i64]], size>;
  def : GILegal<[G_INDEXED_STORE], [[p0, i32, i64]], size>;
}
def : GILegal<[G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD], [[i64, p0, i64]], 32>;

defvar Floats = [f32, f64, v2f32, v4f32, v2f64]<ValueType>;
defvar FloatArithmetic = [G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS,
                          G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM];
def : LegalFor<FloatArithmetic, Floats>;
let Predicates = [HasFullFP16] in def : LegalFor<FloatArithmetic, [f16, v4f16, v8f16]>;
def : LegalFor<[G_FCONSTANT], [f32, f64]>;
def : GILegal<[G_FCMP], [[i32, f32], [i32, f64]]>;
def : GILegal<[G_FPEXT], [[f32, f16], [f64, f16], [f64, f32], [v4f32, v4f16], [v2f64, v2f32]]>;
def : GILegal<[G_FPTRUNC], [[f16, f32], [f16, f64], [f32, f64], [v4f16, v4f32], [v2f32, v2f64]]>;
def : GILegal<[G_SITOFP, G_UITOFP, G_FPTOSI, G_FPTOUI], [[i32, i64], [i64, i32]]>;
def : LegalFor<[G_SITOFP, G_UITOFP, G_FPTOSI, G_FPTOUI], Floats, 2>;
