// Floating-point instructions, scalar and vector.

// One that obeys the control register and may raise an exception.
class Rounds<list<DAGOperand> results, list<DAGOperand> inputs> : Computes<results, inputs> {
  let Uses = [FPCR];
  let mayRaiseFPException = true;
}

defvar FloatUnaryStems =
  ["FSQRT", "FRINTA", "FRINTI", "FRINTM", "FRINTN", "FRINTP", "FRINTX", "FRINTZ"];
defvar FloatBinaryStems = ["FADD", "FSUB", "FMUL", "FDIV", "FMIN", "FMAX", "FMINNM", "FMAXNM"];
defvar FloatPairStems = ["FADDP", "FMINP", "FMAXP", "FMINNMP", "FMAXNMP"];

// Moves. The letters name the source and then the result.
def FMOVDr : Computes<[FPR64], [FPR64]>;
def FMOVSWr : Computes<[GPR32], [FPR32]>;
def FMOVWSr : Computes<[FPR32], [GPR32]>;
def FMOVDXr : Computes<[GPR64], [FPR64]>;
def FMOVXDr : Computes<[FPR64], [GPR64]>;

foreach float = FloatWidths in {
  defvar L = float.Letter;
  defvar R = float.Regs;

  def FMOV#L#"0" : Computes<[R], []>;
  def FMOV#L#i : Computes<[R], [Imm]>;
  foreach stem = ["FABS", "FNEG"] in def stem#L#"r" : Computes<[R], [R]>;
  foreach stem = FloatUnaryStems in def stem#L#"r" : Rounds<[R], [R]>;
  foreach stem = !listconcat(FloatBinaryStems, ["FNMUL"]) in def stem#L#"rr" : Rounds<[R], [R, R]>;
  foreach stem = ["FMADD", "FMSUB", "FNMADD", "FNMSUB"] in
    def stem#L#"rrr" : Rounds<[R], [R, R, R]>;
  def FABD#float.Bits : Rounds<[R], [R, R]>;

  let Defs = [NZCV] in {
    def FCMP#L#rr : Rounds<[], [R, R]>;
    def FCMP#L#ri : Rounds<[], [R]>;
    let Uses = [NZCV] in def FCCMP#L#rr : Rounds<[], [R, R, Imm, Imm]>;
  }
  let Uses = [NZCV] in def FCSEL#L#rrr : Computes<[R], [R, R, Imm]>;

  foreach from = FloatWidths in
    if !ne(from.Bits, float.Bits) then def FCVT#L#from.Letter#r : Rounds<[R], [from.Regs]>;
  foreach sign = ["S", "U"] in {
    foreach width = IntWidths in {
      def sign#"CVTFU"#width.Letter#L#"ri" : Rounds<[R], [width.Regs]>;
      foreach way = ["Z", "A", "M", "P"] in
        def FCVT#way#sign#U#width.Letter#L#"r" : Rounds<[width.Regs], [R]>;
    }
    // The integer is in a vector register too.
    if !ge(float.Bits, 32) then
      foreach stem = [sign # "CVTF", "FCVTZ" # sign] in
        def stem#"v1i"#float.Bits : Rounds<[R], [R]>;
  }

  // They join the two lanes of a vector.
  foreach stem = FloatPairStems in
    def stem#"v2i"#float.Bits#"p" : Rounds<[R], [!if(!eq(float.Bits, 64), FPR128, FPR64)]>;
}

foreach v = FloatArrangements in {
  defvar R = v.Regs;
  def FMOV#v.Floats#_ns : Computes<[R], [Imm]>;
  foreach stem = ["FABS", "FNEG"] in def stem#v.Floats : Computes<[R], [R]>;
  foreach stem = !listconcat(FloatUnaryStems, ["SCVTF", "UCVTF", "FCVTZS", "FCVTZU"]) in
    def stem#v.Floats : Rounds<[R], [R]>;
  foreach stem = !listconcat(FloatBinaryStems, FloatPairStems, ["FABD", "FCMEQ", "FCMGE", "FCMGT"]) in
    def stem#v.Floats : Rounds<[R], [R, R]>;
  foreach test = ["EQ", "GE", "GT", "LE", "LT"] in def FCM#test#v.Ints#rz : Rounds<[R], [R]>;
  let Constraints = "$r0 = $i0" in
  foreach stem = ["FMLA", "FMLS"] in def stem#v.Floats : Rounds<[R], [R, R, R]>;
  if !gt(v.Count, 2) then
    foreach stem = ["FMINV", "FMAXV", "FMINNMV", "FMAXNMV"] in
      def stem#v.Ints#"v" : Rounds<[v.Lane.Regs], [R]>;
}

foreach step = [h_to_s, s_to_d] in {
  def FCVTL#step.Half.Ints : Rounds<[FPR128], [FPR64]>;
  def FCVTL#step.Full.Ints : Rounds<[FPR128], [FPR128]>;
  def FCVTN#step.Half.Ints : Rounds<[FPR64], [FPR128]>;
}
// They round to odd, so that a second narrowing rounds as one would have.
def FCVTXNv2f32 : Rounds<[FPR64], [FPR128]>;
def FCVTXNv1i64 : Rounds<[FPR32], [FPR64]>;
