// Floats, alone and in vectors. conditions.td compares those that are alone.

defvar FloatOperations = [Operation<G_FADD, "ADD", true>, Operation<G_FSUB, "SUB", false>,
                          Operation<G_FMUL, "MUL", true>, Operation<G_FDIV, "DIV", false>];

// The immediate of ROUNDSD has the direction, 4 for that of MXCSR, and 8 to hide an inexact result.
class Rounding<Instruction generic, int mode> {
  Instruction Opcode = generic;
  int Mode = mode;
}
defvar RoundingModes = [Rounding<G_INTRINSIC_ROUNDEVEN, 8>, Rounding<G_FFLOOR, 9>, Rounding<G_FCEIL, 10>,
                        Rounding<G_INTRINSIC_TRUNC, 11>, Rounding<G_FRINT, 4>, Rounding<G_FNEARBYINT, 12>];

// The predicates of CMPPS, by number.
defvar LaneTests = [FCMP_OEQ, FCMP_OLT, FCMP_OLE, FCMP_UNO, FCMP_UNE, FCMP_UGE, FCMP_UGT, FCMP_ORD];

foreach f = Formats in {
  defvar D = (f.Type VECR:$d);
  defvar zero = !if(!eq(f, single), FsFLD0SS, FsFLD0SD);

  def zero_ # f : Rule<(match (G_FCONSTANT D, $c), (GICheck "$c == 0")), (apply (zero $d))>;
  def undefined_ # f : Rule<(match (G_IMPLICIT_DEF D)), (apply (zero $d))>;
  def constant_ # f : Rule<(match (G_FCONSTANT D, $c)), (apply (GIAction<"loadFloat"> $d, $c))>;
  def constant_bits_ # f : Rule<(match (G_FCONSTANT (f.Type GPR:$d), $c)),
                                (apply (Op<"MOV" # f.Bits # "ri">.Code $d, (GIExpr "$c")))>;

  foreach op = FloatOperations in {
    defvar name = !tolower(op.Stem) # "_" # f;
    def name : Rule<(match (op.Opcode D, $a, $b)), (apply (Op<op.Stem # f.Scalar # "rr">.Code $d, $a, $b))>;
    def name # _loaded : Rule<(match !con((op.Opcode D, $a, $loaded), op.Options), Load),
                              (apply (Op<op.Stem # f.Scalar # "rm">.Code $d, $a, $at))>;
  }
  def root_ # f : Rule<(match (G_FSQRT D, $a)), (apply (Op<"SQRT" # f.Scalar # "r">.Code $d, $a))>;

  let Predicates = [HasSSE41] in foreach op = RoundingModes in {
    def round_ # op.Opcode # _ # f : Rule<(match (op.Opcode D, $a)),
                                          (apply (Op<"ROUND" # f.Scalar # "ri">.Code $d, $a, op.Mode))>;
  }

  // A shift of all ones gives the mask of the sign, or that of the rest.
  defvar letter = !if(!eq(f, single), "D", "Q");
  def negate_ # f : Rule<
    (match (G_FNEG D, VECR:$a)),
    (apply (Op<"PSLL" # letter # "ri">.Code $sign, (V_SETALLONES), !sub(f.Bits, 1)), (COPY VR128:$whole, f.Regs:$a),
           (XORPSrr $changed, $whole, $sign), (COPY f.Regs:$d, $changed))>;
  def absolute_ # f : Rule<
    (match (G_FABS D, VECR:$a)),
    (apply (Op<"PSRL" # letter # "ri">.Code $rest, (V_SETALLONES), 1), (COPY VR128:$whole, f.Regs:$a),
           (ANDPSrr $changed, $whole, $rest), (COPY f.Regs:$d, $changed))>;

  foreach w = LongWidths in {
    defvar wide = !if(!eq(w, qword), "64", "");
    defvar name = "_" # f # "_" # w;
    // It starts from a register that is cleared, so that it waits for no earlier instruction.
    def from_integer # name : Rule<
      (match (G_SITOFP D, (w.Type GPR:$a))),
      (apply (Op<"CVTSI" # wide # "2" # f.Scalar # "rr_Int">.Code $whole, (V_SET0), $a), (COPY f.Regs:$d, $whole))>;
    def to_integer # name : Rule<(match (G_FPTOSI (w.Type GPR:$d), (f.Type VECR:$a))),
                                 (apply (Op<"CVTT" # f.Scalar # "2SI" # wide # "rr">.Code $d, $a))>;
    foreach opcode = [G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT] in
      def opcode # name : Rule<(match (opcode (w.Type GPR:$d), (f.Type VECR:$a))),
                               (apply (Op<"CVT" # f.Scalar # "2SI" # wide # "rr">.Code $d, $a))>;
  }
}

def extend_float   : Rule<(match (G_FPEXT (f64 VECR:$d), f32:$a)), (apply (CVTSS2SDrr $d, $a))>;
def truncate_float : Rule<(match (G_FPTRUNC (f32 VECR:$d), f64:$a)), (apply (CVTSD2SSrr $d, $a))>;

foreach f = Formats in foreach type = f.Vectors in {
  defvar V = (type VECR:$d);
  foreach op = FloatOperations in
    def !tolower(op.Stem) # _ # type : Rule<(match (op.Opcode V, $a, $b)),
                                            (apply (Op<op.Stem # f.Packed # "rr">.Code $d, $a, $b))>;
  def root_ # type : Rule<(match (G_FSQRT V, $a)), (apply (Op<"SQRT" # f.Packed # "r">.Code $d, $a))>;
  let Predicates = [HasSSE41] in foreach op = RoundingModes in
    def round_ # op.Opcode # _ # type : Rule<(match (op.Opcode V, $a)),
                                             (apply (Op<"ROUND" # f.Packed # "ri">.Code $d, $a, op.Mode))>;
  foreach number = !range(LaneTests) in
    def compare_ # type # _ # number : Rule<(match (G_FCMP VECR:$d, LaneTests[number], type:$a, $b)),
                                            (apply (Op<"CMP" # f.Packed # "rri">.Code $d, $a, $b, number))>;
}

class Convert<Instruction generic, ValueType to, ValueType from, Instruction opcode>
    : Rule<(match (generic (to VECR:$d), (from VECR:$a))), (apply (opcode $d, $a))>;
def four_singles_from_dwords : Convert<G_SITOFP, v4f32, v4i32, CVTDQ2PSrr>;
def two_singles_from_dwords  : Convert<G_SITOFP, v2f32, v2i32, CVTDQ2PSrr>;
def two_doubles_from_dwords  : Convert<G_SITOFP, v2f64, v2i32, CVTDQ2PDrr>;
def four_singles_to_dwords   : Convert<G_FPTOSI, v4i32, v4f32, CVTTPS2DQrr>;
def two_singles_to_dwords    : Convert<G_FPTOSI, v2i32, v2f32, CVTTPS2DQrr>;
def two_doubles_to_dwords    : Convert<G_FPTOSI, v2i32, v2f64, CVTTPD2DQrr>;
def extend_two_singles       : Convert<G_FPEXT, v2f64, v2f32, CVTPS2PDrr>;
def truncate_two_doubles     : Convert<G_FPTRUNC, v2f32, v2f64, CVTPD2PSrr>;
