// The generic instructions that the rules select. Integers have 64 bits. A value of 32 may be a float,
// so it can be loaded, stored and passed on as it is.

defvar Values = [[i32], [i64], [p0]]<list<ValueType>>;

def : GILegal<[G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_BRCOND], [[i64]]>;
let Immediates = [32] in def : GILegal<[G_SEXT_INREG], [[i64]]>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR], [[i64, i64]]>;
def : GILegal<[G_ICMP], [[i64, i64], [i64, p0]]>;
def : GILegal<[G_SELECT], [[i32, i64], [i64, i64], [p0, i64]]>;

def : GILegal<[G_CONSTANT, G_CONSTANT_FOLD_BARRIER], [[i64], [p0]]>;
def : GILegal<[G_IMPLICIT_DEF, G_PHI, G_FREEZE], Values>;

def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[i64, i32]]>;
def : GILegal<[G_TRUNC], [[i32, i64]]>;
def : GILegal<[G_BITCAST], [[i32, i32], [i64, i64]]>;

def : GILegal<[G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR,
               G_BRINDIRECT], [[p0]]>;
def : GILegal<[G_PTR_ADD, G_PTRMASK, G_INTTOPTR, G_BRJT], [[p0, i64]]>;
def : GILegal<[G_PTRTOINT], [[i64, p0]]>;
def : GILegal<[G_BR, G_FENCE, G_TRAP, G_DEBUGTRAP, G_UBSANTRAP], [[]]>;

foreach unaligned = [false, true] in
let Unaligned = unaligned, Predicates = !if(unaligned, [HasFastUnaligned], []<Predicate>) in {
  foreach width = [8, 16, 32] in
    def : GILegal<[G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD], [[i64, p0]], width>;
  def : GILegal<[G_LOAD, G_STORE], [[i32, p0]], 32>;
  def : GILegal<[G_LOAD, G_STORE], [[i64, p0], [p0, p0]], 64>;
}

foreach type = [i32, i64] in {
  let Predicates = [HasZaamo] in
  def : GILegal<[G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_SUB, G_ATOMICRMW_AND,
                 G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_MIN, G_ATOMICRMW_MAX,
                 G_ATOMICRMW_UMIN, G_ATOMICRMW_UMAX], [[type, p0]], type.Size>;
  let Predicates = [HasZalrsc] in
  def : GILegal<[G_ATOMIC_CMPXCHG, G_ATOMICRMW_NAND], [[type, p0]], type.Size>;
}
let Predicates = [HasZaamo] in def : GILegal<[G_ATOMICRMW_XCHG], [[p0, p0]], 64>;
let Predicates = [HasZalrsc] in def : GILegal<[G_ATOMIC_CMPXCHG], [[p0, p0]], 64>;

let Predicates = [HasZmmul] in def : GILegal<[G_MUL, G_SMULH, G_UMULH], [[i64]]>;
let Predicates = [HasM] in def : GILegal<[G_SDIV, G_UDIV, G_SREM, G_UREM], [[i64]]>;

let Predicates = [HasZbb] in {
  let Immediates = [8, 16] in def : GILegal<[G_SEXT_INREG], [[i64]]>;
  def : GILegal<[G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_BSWAP], [[i64]]>;
  def : GILegal<[G_ROTL, G_ROTR, G_CTLZ, G_CTTZ, G_CTPOP], [[i64, i64]]>;
}
let Predicates = [HasZbc] in def : GILegal<[G_CLMUL, G_CLMULH, G_CLMULR], [[i64]]>;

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
