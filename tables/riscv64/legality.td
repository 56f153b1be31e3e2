// The generic instructions that the rules select. Integers have the width of an X register.

def : GILegal<[G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_BRCOND], [[iXLen]]>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR], [[iXLen, iXLen]]>;
def : GILegal<[G_ICMP], [[iXLen, iXLen], [iXLen, p0]]>;
def : GILegal<[G_SELECT], [[iXLen, iXLen], [p0, iXLen]]>;

def : GILegal<[G_CONSTANT, G_CONSTANT_FOLD_BARRIER], [[iXLen], [p0]]>;
def : GILegal<[G_IMPLICIT_DEF, G_PHI, G_FREEZE], [[iXLen], [p0]]>;
def : GILegal<[G_BITCAST], [[iXLen, iXLen]]>;

// A value of the other width may be a float, so it can be loaded, stored and passed on as it is.
defvar Other = !if(Is64, i32, i64);
defvar HoldsOther = !if(Is64, []<Predicate>, [HasD]);
let Predicates = HoldsOther in {
  def : GILegal<[G_IMPLICIT_DEF, G_PHI, G_FREEZE], [[Other]]>;
  def : GILegal<[G_SELECT], [[Other, iXLen]]>;
  def : GILegal<[G_BITCAST], [[Other, Other]]>;
}
if Is64 then {
  let Immediates = [32] in def : GILegal<[G_SEXT_INREG], [[i64]]>;
  def : GILegal<[G_ANYEXT, G_SEXT, G_ZEXT], [[i64, i32]]>;
  def : GILegal<[G_TRUNC], [[i32, i64]]>;
} else let Predicates = [HasD] in {
  def : GILegal<[G_MERGE_VALUES], [[i64, i32]]>;
  def : GILegal<[G_UNMERGE_VALUES], [[i32, i64]]>;
  // An integer is better off in two X registers.
  def : GINarrow<[G_PHI, G_FREEZE, G_SELECT, G_LOAD, G_STORE], [[i64]]>;
}

def : GILegal<[G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR,
               G_BRINDIRECT], [[p0]]>;
def : GILegal<[G_PTR_ADD, G_PTRMASK, G_INTTOPTR, G_BRJT], [[p0, iXLen]]>;
def : GILegal<[G_PTRTOINT], [[iXLen, p0]]>;
def : GILegal<[G_BR, G_FENCE, G_TRAP, G_DEBUGTRAP, G_UBSANTRAP], [[]]>;

foreach unaligned = [false, true] in {
  defvar needs = !if(unaligned, [HasFastUnaligned], []<Predicate>);
  let Unaligned = unaligned, Predicates = needs in {
    foreach width = [8, 16, 32] in if !lt(width, XLen) then
      def : GILegal<[G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD], [[iXLen, p0]], width>;
    def : GILegal<[G_LOAD, G_STORE], [[iXLen, p0], [p0, p0]], XLen>;
    let Predicates = !listconcat(needs, HoldsOther) in
    def : GILegal<[G_LOAD, G_STORE], [[Other, p0]], Other.Size>;
  }
}

defvar Updates = [
  G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_SUB, G_ATOMICRMW_AND, G_ATOMICRMW_OR,
  G_ATOMICRMW_XOR, G_ATOMICRMW_MIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMIN, G_ATOMICRMW_UMAX];
foreach type = !if(Is64, [i32, i64], [i32]) in {
  let Predicates = [HasZaamo] in
  def : GILegal<Updates, [[type, p0]], type.Size>;
  let Predicates = [HasZalrsc] in
  def : GILegal<[G_ATOMIC_CMPXCHG, G_ATOMICRMW_NAND], [[type, p0]], type.Size>;
}
let Predicates = [HasZaamo] in def : GILegal<[G_ATOMICRMW_XCHG], [[p0, p0]], XLen>;
let Predicates = [HasZalrsc] in def : GILegal<[G_ATOMIC_CMPXCHG], [[p0, p0]], XLen>;

foreach width = [8, 16] in {
  let Predicates = [HasZabha] in def : GILegal<Updates, [[iXLen, p0]], width>;
  let Predicates = [HasZabha, HasZacas] in def : GILegal<[G_ATOMIC_CMPXCHG], [[iXLen, p0]], width>;
  let Predicates = [HasZalrsc, IsEmitting] in
  def : GILegal<[G_ATOMIC_CMPXCHG], [[iXLen, p0]], width>;
}

let Predicates = [HasZmmul] in def : GILegal<[G_MUL, G_SMULH, G_UMULH], [[iXLen]]>;
let Predicates = [HasM] in def : GILegal<[G_SDIV, G_UDIV, G_SREM, G_UREM], [[iXLen]]>;

let Predicates = [HasZbb] in {
  let Immediates = [8, 16] in def : GILegal<[G_SEXT_INREG], [[iXLen]]>;
  def : GILegal<[G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_BSWAP], [[iXLen]]>;
  def : GILegal<[G_ROTL, G_ROTR, G_CTLZ, G_CTTZ, G_CTPOP], [[iXLen, iXLen]]>;
}
let Predicates = [HasZbc] in def : GILegal<[G_CLMUL, G_CLMULH, G_CLMULR], [[iXLen]]>;

foreach format = Formats in let Predicates = [format.Needs] in {
  defvar type = format.Type;
  def : GILegal<[G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS,
                 G_FMINNUM, G_FMAXNUM, G_FMINIMUMNUM, G_FMAXIMUMNUM, G_FCANONICALIZE], [[type]]>;
  def : GILegal<[G_FCOPYSIGN], [[type, type]]>;
  def : GILegal<[G_FCMP, G_FPTOSI, G_FPTOUI], [[iXLen, type]]>;
  def : GILegal<[G_SITOFP, G_UITOFP], [[type, iXLen]]>;
  let Predicates = [format.Needs, HasZfa] in
  def : GILegal<[G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND,
                 G_INTRINSIC_ROUNDEVEN, G_FMINIMUM, G_FMAXIMUM], [[type]]>;
}
let Predicates = [HasD] in {
  def : GILegal<[G_FPEXT, G_FCOPYSIGN], [[f64, f32]]>;
  def : GILegal<[G_FPTRUNC, G_FCOPYSIGN], [[f32, f64]]>;
}

// With Zfhmin a half has F registers of its own, and its bits may pass through an X register.
let Predicates = [HasZfhmin] in {
  def : GILegal<[G_LOAD, G_STORE], [[f16, p0]], 16>;
  def : GILegal<[G_BITCAST], [[i16, i16]]>;
  foreach type = !if(Is64, [i32, i64], [i32]) in {
    def : GILegal<[G_ANYEXT], [[type, i16]]>;
    def : GILegal<[G_TRUNC], [[i16, type]]>;
  }
}
foreach format = [single, double] in let Predicates = [HasZfhmin, format.Needs] in {
  def : GILegal<[G_FPEXT], [[format.Type, f16]]>;
  def : GILegal<[G_FPTRUNC], [[f16, format.Type]]>;
}
