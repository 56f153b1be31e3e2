// What joins the lanes of a vector: all of them, or each two neighbours. llc's legalizer makes generic
// opcodes of some intrinsics, and gisel's leaves them, so both are taken.

class Pairwise<Arrangement v, string name, string opcode> : Rule<
  (match (G_INTRINSIC v.Type:$dst, Neon<name>, $a, $b)), (apply (Op<opcode>.Code $dst, $a, $b))>;

// ---- Integers.

foreach v = Arrangements in def ADDP_#v : Pairwise<v, "addp", "ADDP" # v.Ints>;
def G_VECREDUCE_ADD_v2d : Conversion<G_VECREDUCE_ADD, i64, v2i64, "ADDPv2i64p">;

foreach v = NarrowLaneArrangements in {
  foreach stem = ["ADD", "SMIN", "SMAX", "UMIN", "UMAX"] in {
    defvar reduce = Op<"G_VECREDUCE_" # stem>.Code;
    if !gt(v.Count, 2) then
      def reduce#"_"#v : Conversion<reduce, v.Lane.Type, v.Type, stem # "V" # v.Ints # "v">;
    else
      def reduce#"_"#v : Rule<
        (match (reduce i32:$dst, v.Type:$a)),
        (apply (Op<stem # "Pv2i32">.Code $both, $a, $a), (COPY $dst, (ssub $both)))>;
    if !ne(stem, "ADD") then
      def stem#"P_"#v : Pairwise<v, !tolower(stem) # "p", stem # "P" # v.Ints>;
  }

  // These sums have twice the width of a lane.
  foreach sign = ["S", "U"] in {
    defvar doubled = !mul(v.Lane.Bits, 2);
    defvar pairs = Op<sign # "ADDLP" # v.Ints # "_v" # !div(v.Count, 2) # "i" # doubled>.Code;
    def pair_sums_#sign#_#v : Rule<
      (match (Op<"G_" # sign # "ADDLP">.Code $dst, v.Type:$a)), (apply (pairs $dst, $a))>;
    def pair_sums_intrinsic_#sign#_#v : Rule<
      (match (G_INTRINSIC $dst, Neon<!tolower(sign) # "addlp">, v.Type:$a)), (apply (pairs $dst, $a))>;

    // The generic opcode has the sum in the low bits of a vector, and the intrinsic in 32 or 64 bits.
    defvar total = Op<!if(!gt(v.Count, 2), sign # "ADDLV" # v.Ints # "v", !cast<string>(pairs))>.Code;
    defvar part = !cond(!eq(doubled, 16): hsub, !eq(doubled, 32): ssub, true: dsub);
    defvar in_vector = (apply (total $sum, $a), (SUBREG_TO_REG FPR128:$whole, 0, $sum, part));
    def long_sum_#sign#_#v : Rule<
      (match (Op<"G_" # sign # "ADDLV">.Code $whole, v.Type:$a)), in_vector>;
    defvar extend = !if(!eq(sign, "S"), SMOVvi16to32, UMOVvi16);
    def long_sum_intrinsic_#sign#_#v : Rule<
      (match (G_INTRINSIC (!if(!eq(doubled, 64), i64, i32) $dst), Neon<!tolower(sign) # "addlv">, v.Type:$a)),
      !if(!eq(doubled, 16), !con(in_vector, (apply (extend $dst, $whole, 0))), (apply (total $dst, $a)))>;
  }
}

// ---- Floats.

multiclass FloatReduction<Arrangement v, Instruction generic, string stem, dag applied> {
  def generic#"_"#v : Rule<(match (generic v.Lane.Type:$dst, v.Type:$a)), applied>;
  def stem#"V_"#v : Rule<
    (match (G_INTRINSIC v.Lane.Type:$dst, Neon<!tolower(stem) # "v">, v.Type:$a)), applied>;
  def stem#"P_"#v : Pairwise<v, !tolower(stem) # "p", stem # "P" # v.Floats>;
}

foreach v = FloatArrangements in let Predicates = v.Lane.FloatNeeds in {
  defvar pair = "v2i" # v.Lane.Bits # "p";
  foreach op = [Direct<"VECREDUCE_FMIN", "FMINNM">, Direct<"VECREDUCE_FMAX", "FMAXNM">,
                Direct<"VECREDUCE_FMINIMUM", "FMIN">, Direct<"VECREDUCE_FMAXIMUM", "FMAX">] in
    defm "" : FloatReduction<v, op.Opcode, op.Stem,
      (apply (Op<op.Stem # !if(!eq(v.Count, 2), "P" # pair, "V" # v.Ints # "v")>.Code $dst, $a))>;

  // Each FADDP halves the count of lanes that matter, down to two. That is the intrinsic's order.
  defvar halve = Op<"FADDP" # v.Floats>.Code;
  defvar last = Op<"FADDP" # pair>.Code;
  defm "" : FloatReduction<v, G_VECREDUCE_FADD, "FADD", !cond(
    !eq(v.Count, 2): (apply (last $dst, $a)),
    !not(v.Full): (apply (last $dst, (halve $a, $a))),
    !eq(v.Count, 4): (apply (halve $two, $a, $a), (COPY FPR64:$low, (dsub $two)),
                            (last $dst, $low)),
    true: (apply (halve $four, $a, $a), (halve $two, $four, $four), (COPY FPR64:$low, (dsub $two)),
                 (last $dst, $low)))>;
}
