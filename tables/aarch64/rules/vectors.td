// Integer vectors: what works lane by lane.

def lane_shift : GIComplexRule<1, 1, LaneShift>;

// A comparison that has an instruction, and the name of its form against zero.
class LaneOrder<GICmpPredicate predicate, string stem> {
  GICmpPredicate Predicate = predicate;
  string Stem = stem;
}

foreach v = Arrangements in {
  defvar T = v.Type;
  foreach op = [Direct<"ADD", "ADD">, Direct<"SUB", "SUB">, Direct<"SHL", "USHL">,
                Direct<"SADDSAT", "SQADD">, Direct<"UADDSAT", "UQADD">,
                Direct<"SSUBSAT", "SQSUB">, Direct<"USUBSAT", "UQSUB">] in
    def op.Opcode#"_"#v : Binary<op.Opcode, T, op.Stem # v.Ints>;
  def G_ABS_#v : Unary<G_ABS, T, "ABS" # v.Ints>;
  def negate_#v : Rule<(match (G_SUB T:$dst, 0, $a)), (apply (Op<"NEG" # v.Ints>.Code $dst, $a))>;

  foreach logic = Logics in {
    def logic.Opcode#"_"#v : Binary<logic.Opcode, T, logic.Stem # v.Bytes>;
    if !ne(logic.Stem, "EOR") then
      def logic.Opcode#"_inverted_"#v : Rule<
        (match (logic.Opcode T:$dst, $a, (G_XOR $b, -1), GICommutable)),
        (apply (Op<logic.Inverting # v.Bytes>.Code $dst, $a, $b))>;
  }
  def invert_#v : Rule<(match (G_XOR T:$dst, $a, -1)), (apply (Op<"NOT" # v.Bytes>.Code $dst, $a))>;
  def blend_#v : Rule<
    (match (G_BSP T:$dst, $mask, $a, $b)), (apply (Op<"BSP" # v.Bytes>.Code $dst, $mask, $a, $b))>;
  // A select of lanes, as the legalizer spells it.
  def blend_spelled_out_#v : Rule<
    (match (G_OR T:$dst, (G_AND $a, $mask), (G_AND $b, (G_XOR $mask, -1)))),
    (apply (Op<"BSP" # v.Bytes>.Code $dst, $mask, $a, $b))>;

  def shift_left_imm_#v : Rule<
    (match (G_SHL T:$dst, $a, lane_shift:$by)),
    (apply (Op<"SHL" # v.Ints # "_shift">.Code $dst, $a, $by))>;
  foreach sign = ["S", "U"] in {
    defvar kind = !if(!eq(sign, "S"), "ASHR", "LSHR");
    defvar by_imm = Op<"G_V" # kind>.Code;
    // A negative amount shifts to the right.
    def G_#kind#_#v : Rule<
      (match (Op<"G_" # kind>.Code T:$dst, $a, $by)),
      (apply (Op<sign # "SHL" # v.Ints>.Code $dst, $a, (Op<"NEG" # v.Ints>.Code $by)))>;
    def by_imm#"_"#v : Binary<by_imm, T, sign # "SHR" # v.Ints # "_shift">;
    def by_imm#"_added_"#v : Rule<
      (match (G_ADD T:$dst, $a, (by_imm $b, $by):$shifted, GICommutable), (GIHasOneUse $shifted)),
      (apply (Op<sign # "SRA" # v.Ints # "_shift">.Code $dst, $a, $b, $by))>;
  }

  defvar equal = Op<"CMEQ" # v.Ints>.Code;
  def lanes_ICMP_EQ_#v : Rule<
    (match (G_ICMP T:$dst, ICMP_EQ, T:$a, $b)), (apply (equal $dst, $a, $b))>;
  def lanes_ICMP_NE_#v : Rule<
    (match (G_ICMP T:$dst, ICMP_NE, T:$a, $b)),
    (apply (Op<"NOT" # v.Bytes>.Code $dst, (equal $a, $b)))>;
  foreach order = [LaneOrder<ICMP_SGT, "CMGT">, LaneOrder<ICMP_SGE, "CMGE">,
                   LaneOrder<ICMP_UGT, "CMHI">, LaneOrder<ICMP_UGE, "CMHS">] in
    def lanes_#order.Predicate#_#v : Rule<
      (match (G_ICMP T:$dst, order.Predicate, T:$a, $b, GICommutable)),
      (apply (Op<order.Stem # v.Ints>.Code $dst, $a, $b))>;
  foreach order =
    [LaneOrder<ICMP_EQ, "CMEQ">, LaneOrder<ICMP_SGT, "CMGT">, LaneOrder<ICMP_SGE, "CMGE">,
     LaneOrder<ICMP_SLT, "CMLT">, LaneOrder<ICMP_SLE, "CMLE">] in
    def lanes_#order.Predicate#_zero_#v : Rule<
      (match (G_ICMP T:$dst, order.Predicate, T:$a, 0)),
      (apply (Op<order.Stem # v.Ints # "rz">.Code $dst, $a))>;

  if !gt(v.Lane.Bits, 8) then def G_BSWAP_#v : Unary<G_BSWAP, T, "REV" # v.Lane.Bits # v.Bytes>;
}

foreach v = NarrowLaneArrangements in {
  defvar T = v.Type;
  def G_CTLZ_#v : Conversion<G_CTLZ, T, T, "CLZ" # v.Ints>;
  def G_CTLS_#v : Conversion<G_CTLS, T, T, "CLS" # v.Ints>;
  def G_MUL_#v : Binary<G_MUL, T, "MUL" # v.Ints>;
  if !eq(v.Lane.Bits, 8) then def G_CLMUL_#v : Binary<G_CLMUL, T, "PMUL" # v.Ints>;
  foreach sum = [plus, minus] in
    def sum#"_product_"#v : Rule<
      (match !con((sum.Opcode T:$dst, $a, (G_MUL $b, $c):$product), sum.Options),
             (GIHasOneUse $product)),
      (apply (Op<!if(!eq(sum, plus), "MLA", "MLS") # v.Ints>.Code $dst, $a, $b, $c))>;
  foreach sign = ["S", "U"] in
  foreach op = [Direct<sign # "MIN", "MIN">, Direct<sign # "MAX", "MAX">,
                Direct<"ABD" # sign, "ABD">,
                Direct<sign # "AVGFLOOR", "HADD">, Direct<sign # "AVGCEIL", "RHADD">] in
    def op.Opcode#"_"#v : Binary<op.Opcode, T, sign # op.Stem # v.Ints>;
}
def G_PTR_ADD_v2d : Binary<G_PTR_ADD, v2i64, "ADDv2i64">;

// The second input, shifted, replaces the bits of the first that it reaches. llc's legalizer makes the
// generic opcode of the intrinsic.
multiclass ShiftInsert<string stem, ValueType type, string suffix> {
  defvar applied = (apply (Op<stem # suffix>.Code $dst, $a, $b, $by));
  def NAME : Rule<(match (Op<"G_" # stem>.Code type:$dst, $a, $b, $by)), applied>;
  defvar least = !if(!eq(stem, "SLI"), 0, 1);
  def _intrinsic : Rule<
    (match (G_INTRINSIC type:$dst, Neon<"v" # !tolower(stem)>, $a, $b, GIConst:$by),
           (GICheck "$by >= " # least # " && $by < width($dst) + " # least)), applied>;
}
foreach stem = ["SLI", "SRI"] in {
  foreach v = Arrangements in defm G_#stem#_#v : ShiftInsert<stem, v.Type, v.Ints # "_shift">;
  defm G_#stem#_d : ShiftInsert<stem, i64, "d">;
}

foreach v = [v8b, v16b] in {
  def G_CTPOP_#v : Conversion<G_CTPOP, v.Type, v.Type, "CNT" # v.Ints>;
  def G_BITREVERSE_#v : Unary<G_BITREVERSE, v.Type, "RBIT" # v.Ints>;
}

// Each lane gains the products of four pairs of bytes.
let Predicates = [HasDotProd] in foreach v = [v2s, v4s] in foreach stem = ["SDOT", "UDOT"] in
  def G_#stem#_#v : Rule<
    (match (Op<"G_" # stem>.Code v.Type:$dst, $sum, $a, $b)),
    (apply (Op<stem # v.Bytes>.Code $dst, $sum, $a, $b))>;
