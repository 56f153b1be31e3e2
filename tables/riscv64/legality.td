// What LLVM's legalizer leaves as it is, and so what a combine may make after it.

def : GILegal<[G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_BRCOND], [[i64]]>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR], [[i64, i64]]>;
def : GILegal<[G_ICMP], [[i64, i64], [i64, p0]]>;
def : GILegal<[G_SELECT], [[i32, i64], [i64, i64], [p0, i64]]>;

def : GILegal<[G_CONSTANT], [[i64], [p0]]>;
def : GILegal<[G_IMPLICIT_DEF, G_CONSTANT_FOLD_BARRIER, G_PHI], [[i32], [i64], [p0]]>;
def : GILegal<[G_FREEZE], [[i16], [i32], [i64], [p0]]>;

// G_SEXT_INREG is left out: whether it is legal depends on its immediate.
def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[i32, i16], [i64, i16], [i64, i32]]>;
def : GILegal<[G_TRUNC], [[i16, i32], [i16, i64], [i32, i64]]>;

def : GILegal<[G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BRINDIRECT], [[p0]]>;
def : GILegal<[G_PTR_ADD, G_PTRMASK, G_INTTOPTR], [[p0, i64]]>;
def : GILegal<[G_PTRTOINT], [[i64, p0]]>;

foreach width = [8, 16] in
  def : GILegal<[G_LOAD, G_STORE], [[i16, p0], [i32, p0], [i64, p0]], width>;
def : GILegal<[G_LOAD, G_STORE], [[i32, p0], [i64, p0]], 32>;
def : GILegal<[G_LOAD, G_STORE], [[i64, p0], [p0, p0]], 64>;
foreach width = [8, 16, 32] in
  def : GILegal<[G_SEXTLOAD, G_ZEXTLOAD], [[i64, p0]], width>;

let Predicates = [HasZmmul] in def : GILegal<[G_MUL, G_SMULH, G_UMULH], [[i64]]>;
let Predicates = [HasM] in def : GILegal<[G_SDIV, G_UDIV, G_SREM, G_UREM], [[i64]]>;

let Predicates = [HasZbb] in {
  def : GILegal<[G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_BSWAP], [[i64]]>;
  def : GILegal<[G_ROTL, G_ROTR, G_CTLZ, G_CTTZ, G_CTPOP], [[i64, i64]]>;
}

foreach format = Formats in let Predicates = [format.Needs] in {
  defvar type = format.Type;
  def : GILegal<[G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS,
                 G_FMINNUM, G_FMAXNUM, G_FMINIMUMNUM, G_FMAXIMUMNUM, G_FCANONICALIZE], [[type]]>;
  def : GILegal<[G_FCOPYSIGN], [[type, type]]>;
  def : GILegal<[G_FCMP, G_FPTOSI, G_FPTOUI], [[i64, type]]>;
  def : GILegal<[G_SITOFP, G_UITOFP], [[type, i64]]>;
}
let Predicates = [HasD] in {
  def : GILegal<[G_FPEXT, G_FCOPYSIGN], [[f64, f32]]>;
  def : GILegal<[G_FPTRUNC, G_FCOPYSIGN], [[f32, f64]]>;
}
