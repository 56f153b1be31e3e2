// Floating point, scalar and vector.

defvar FloatUnaries = [
  Direct<"FABS", "FABS">, Direct<"FNEG", "FNEG">, Direct<"FSQRT", "FSQRT">,
  Direct<"FFLOOR", "FRINTM">, Direct<"FCEIL", "FRINTP">, Direct<"FRINT", "FRINTX">,
  Direct<"FNEARBYINT", "FRINTI">, Direct<"INTRINSIC_TRUNC", "FRINTZ">,
  Direct<"INTRINSIC_ROUND", "FRINTA">, Direct<"INTRINSIC_ROUNDEVEN", "FRINTN">];
defvar FloatBinaries = [
  Direct<"FADD", "FADD">, Direct<"FSUB", "FSUB">, Direct<"FMUL", "FMUL">, Direct<"FDIV", "FDIV">,
  Direct<"FMINNUM", "FMINNM">, Direct<"FMAXNUM", "FMAXNM">,
  Direct<"FMINNUM_IEEE", "FMINNM">, Direct<"FMAXNUM_IEEE", "FMAXNM">,
  Direct<"FMINIMUM", "FMIN">, Direct<"FMAXIMUM", "FMAX">];
// The instructions saturate, so they serve both kinds of conversion.
defvar ToIntegers = [
  Direct<"FPTOSI", "FCVTZS">, Direct<"FPTOUI", "FCVTZU">,
  Direct<"FPTOSI_SAT", "FCVTZS">, Direct<"FPTOUI_SAT", "FCVTZU">];
defvar FromIntegers = [Direct<"SITOFP", "SCVTF">, Direct<"UITOFP", "UCVTF">];

class Unary<Instruction generic, ValueType type, string opcode>
    : Rule<(match (generic type:$dst, $a)), (apply (Op<opcode>.Code $dst, $a))>;
class Binary<Instruction generic, ValueType type, string opcode>
    : Rule<(match (generic type:$dst, $a, $b)), (apply (Op<opcode>.Code $dst, $a, $b))>;
class Conversion<Instruction generic, ValueType to, ValueType from, string opcode>
    : Rule<(match (generic to:$dst, from:$a)), (apply (Op<opcode>.Code $dst, $a))>;
class Fused<ScalarWidth float, dag inputs, string stem> : Rule<
  (match !con((G_FMA float.Type:$dst), inputs)),
  (apply (Op<stem # float.Letter # "rrr">.Code $dst, $a, $b, $c))>;

// Constants. A double that takes more than one move comes from the constant pool.
foreach float = FloatWidths in {
  defvar dst = (float.Type FPR:$dst);
  def float_zero_#float : Rule<
    (match (G_FCONSTANT dst, $c), (GICheck "$c == 0")),
    (apply (Op<"FMOV" # float.Letter # "0">.Code $dst)), 3>;
  def encoded_#float : GIComplexRule<1, 3, FloatImmediate<float.Bits>.Cases>;
  let Predicates = float.FloatNeeds in
  def float_imm_#float : Rule<
    (match (G_FCONSTANT dst, !cast<ComplexHook>("encoded_" # float):$c)),
    (apply (Op<"FMOV" # float.Letter # "i">.Code $dst, $c))>;
}
def float_bits_h : Rule<
  (match (G_FCONSTANT (i16 FPR:$dst), $c)),
  (apply (MOVi32imm $bits, (GIExpr "$c")), (COPY FPR32:$wide, $bits), (COPY $dst, (hsub $wide))),
  1>;
def float_bits_s : Rule<
  (match (G_FCONSTANT i32:$dst, $c)),
  (apply (MOVi32imm $bits, (GIExpr "$c")), (COPY $dst, $bits)), 1>;
def float_bits_d : Rule<
  (match (G_FCONSTANT i64:$dst, $c), (GICheck "($c << 16) == 0")),
  (apply (MOVi64imm $bits, (GIExpr "$c")), (COPY $dst, $bits))>;
def float_bits_in_w : Rule<
  (match (G_FCONSTANT (i16 GPR:$dst), $c)), (apply (MOVi32imm $dst, (GIExpr "$c"))), 1>;
def float_bits_in_x : Rule<
  (match (G_FCONSTANT (i64 GPR:$dst), $c)), (apply (MOVi64imm $dst, (GIExpr "$c"))), 2>;
def float_from_pool : Rule<
  (match (G_FCONSTANT FPR:$dst, $c)), (apply (GIAction<"emitPoolLoad"> $dst, $c))>;

foreach float = FloatWidths in let Predicates = float.FloatNeeds in {
  defvar L = float.Letter;
  defvar T = float.Type;
  foreach op = FloatUnaries in def op.Opcode#"_"#float : Unary<op.Opcode, T, op.Stem # L # "r">;
  foreach op = FloatBinaries in def op.Opcode#"_"#float : Binary<op.Opcode, T, op.Stem # L # "rr">;

  def canonicalize_#float : Rule<
    (match (G_FCANONICALIZE T:$dst, $a)), (apply (Op<"FMINNM" # L # "rr">.Code $dst, $a, $a))>;
  def negated_product_#float : Rule<
    (match (G_FNEG T:$dst, (G_FMUL $a, $b))), (apply (Op<"FNMUL" # L # "rr">.Code $dst, $a, $b))>;
  def distance_#float : Rule<
    (match (G_FABS T:$dst, (G_FSUB $a, $b))), (apply (Op<"FABD" # float.Bits>.Code $dst, $a, $b))>;

  def fused_#float : Fused<float, (G_FMA $a, $b, $c), "FMADD">;
  def fused_minus_a_#float : Fused<float, (G_FMA (G_FNEG $a), $b, $c), "FMSUB">;
  def fused_minus_b_#float : Fused<float, (G_FMA $a, (G_FNEG $b), $c), "FMSUB">;
  def fused_minus_c_#float : Fused<float, (G_FMA $a, $b, (G_FNEG $c)), "FNMSUB">;
  def fused_minus_both_#float : Fused<float, (G_FMA (G_FNEG $a), $b, (G_FNEG $c)), "FNMADD">;

  foreach width = IntWidths in {
    defvar letters = "U" # width.Letter # L;
    defvar name = "_" # width # "_" # float;
    foreach op = FromIntegers in
      def op.Opcode#name : Conversion<op.Opcode, T, width.Type, op.Stem # letters # "ri">;
    foreach op = ToIntegers in
      def op.Opcode#name : Conversion<op.Opcode, width.Type, T, op.Stem # letters # "r">;
    foreach op = [G_LROUND, G_LLROUND] in
      def op#name : Conversion<op, width.Type, T, "FCVTAS" # letters # "r">;
    foreach op = [G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT] in
      def op#name : Rule<
        (match (op width.Type:$dst, T:$a)),
        (apply (Op<"FRINTX" # L # "r">.Code $whole, $a),
               (Op<"FCVTZS" # letters # "r">.Code $dst, $whole))>;
    if !ge(float.Bits, 32) then
      foreach op = [Direct<"FFLOOR", "FCVTMS">, Direct<"FCEIL", "FCVTPS">] in
        def op.Opcode#"_to_int"#name : Rule<
          (match (G_FPTOSI (width.Type GPR:$dst), (op.Opcode T:$a))),
          (apply (Op<op.Stem # letters # "r">.Code $dst, $a))>;
  }
}

// The integer stays in a vector register.
foreach float = [s, d] in foreach op = !listconcat(FromIntegers, ToIntegers) in
  def op.Opcode#"_within_"#float : Rule<
    (match (op.Opcode (float.Type FPR:$dst), (float.Type FPR:$a))),
    (apply (Op<op.Stem # "v1i" # float.Bits>.Code $dst, $a)), 1>;

foreach to = FloatWidths in foreach from = FloatWidths in if !ne(to.Bits, from.Bits) then
  def float_#from#_to_#to : Conversion<!if(!gt(to.Bits, from.Bits), G_FPEXT, G_FPTRUNC),
                                       to.Type, from.Type, "FCVT" # to.Letter # from.Letter # "r">;
def round_to_odd : Conversion<G_FPTRUNC_ODD, i32, i64, "FCVTXNv1i64">;

foreach step = [h_to_s, s_to_d] in {
  def widen_floats_#step : Conversion<G_FPEXT, step.Wide.Type, step.Half.Type,
                                      "FCVTL" # step.Half.Ints>;
  def widen_high_floats_#step : Rule<
    (match (G_FPEXT step.Wide.Type:$dst, (step.Half.Type high_half:$a))),
    (apply (Op<"FCVTL" # step.Full.Ints>.Code $dst, $a))>;
  def narrow_floats_#step : Conversion<G_FPTRUNC, step.Half.Type, step.Wide.Type,
                                       "FCVTN" # step.Half.Ints>;
}
def round_lanes_to_odd : Conversion<G_FPTRUNC_ODD, v2i32, v2i64, "FCVTXNv2f32">;

// A comparison of lanes, and the test of `b` against zero that stands for it where `a` is zero.
class LaneTest<string test, string mirrored> {
  string Test = test;
  string Mirrored = mirrored;
}

def : GISubRule<"zero_vector", (ins $value), ZeroVector>;
defvar is_zero_vector = (GIPredicate<"zero_vector"> $zero);

foreach v = FloatArrangements in let Predicates = v.Lane.FloatNeeds in {
  defvar T = v.Type;
  foreach op = FloatUnaries in def op.Opcode#"_"#v : Unary<op.Opcode, T, op.Stem # v.Floats>;
  foreach op = FloatBinaries in def op.Opcode#"_"#v : Binary<op.Opcode, T, op.Stem # v.Floats>;
  foreach op = !listconcat(FromIntegers, ToIntegers) in
    def op.Opcode#"_"#v : Conversion<op.Opcode, T, T, op.Stem # v.Floats>;

  def canonicalize_#v : Rule<
    (match (G_FCANONICALIZE T:$dst, $a)), (apply (Op<"FMINNM" # v.Floats>.Code $dst, $a, $a))>;
  def distance_#v : Rule<
    (match (G_FABS T:$dst, (G_FSUB $a, $b))), (apply (Op<"FABD" # v.Floats>.Code $dst, $a, $b))>;
  def fused_#v : Rule<
    (match (G_FMA T:$dst, $a, $b, $c)), (apply (Op<"FMLA" # v.Floats>.Code $dst, $c, $b, $a))>;
  defvar subtract = (apply (Op<"FMLS" # v.Floats>.Code $dst, $c, $a, $b));
  def fused_minus_a_#v : Rule<(match (G_FMA T:$dst, (G_FNEG $b), $a, $c)), subtract>;
  def fused_minus_b_#v : Rule<(match (G_FMA T:$dst, $a, (G_FNEG $b), $c)), subtract>;

  foreach lanes = [LaneTest<"EQ", "EQ">, LaneTest<"GE", "LE">, LaneTest<"GT", "LT">] in {
    defvar generic = Op<"G_FCM" # lanes.Test>.Code;
    def generic#"_"#v : Binary<generic, T, "FCM" # lanes.Test # v.Floats>;
    def generic#"_ordered_"#v : Rule<
      (match (G_FCMP T:$dst, !cast<GICmpPredicate>("FCMP_O" # lanes.Test), T:$a, $b)),
      (apply (Op<"FCM" # lanes.Test # v.Floats>.Code $dst, $a, $b))>;
    def generic#"_zero_"#v : Rule<
      (match (generic T:$dst, $a, $zero), is_zero_vector),
      (apply (Op<"FCM" # lanes.Test # v.Ints # "rz">.Code $dst, $a))>;
    if !ne(lanes.Test, "EQ") then
      def generic#"_from_zero_"#v : Rule<
        (match (generic T:$dst, $zero, $b), is_zero_vector),
        (apply (Op<"FCM" # lanes.Mirrored # v.Ints # "rz">.Code $dst, $b))>;
  }
}
