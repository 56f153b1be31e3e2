// Branches.

def jump : Rule<(match (G_BR $to)), (apply (B $to))>;

// Unless the function asks that they be signed or hardened.
defvar plain_jumps = (GIPredicate<"hasPlainJumps">);
def jump_indirect : Rule<(match (G_BRINDIRECT $to), plain_jumps), (apply (BR $to))>;
def jump_by_table : Rule<
  (match (G_BRJT $base, $table, $index), plain_jumps),
  (apply (JumpTableDest32 $to, ?, $base, $index, $table), (BR $to))>;

foreach comparison =
  !listconcat(PlainComparisons, FoldingComparisons, FloatComparisons, ChainComparisons, [bit_set]) in
  def branch_#comparison : ReadsFlags<
    (match (G_BRCOND $cond, $to)), comparison, (apply (Bcc comparison.Holds, $to))>;

// A branch that needs no flags. The pass that hardens loads can follow only those that do.
class Flagless<dag matched, dag applied, int bonus = 20> : Rule<matched, applied, bonus> {
  let Predicates = [NoHardening];
}

def branch_bit : Flagless<(match (G_BRCOND $cond, $to)), (apply (TBNZW $cond, 0, $to)), 1>;
def branch_masked_bit : Flagless<
  (match (G_BRCOND (G_AND $a, 1), $to)), (apply (TBNZW $a, 0, $to)), 0>;
def branch_inverted_bit : Flagless<
  (match (G_BRCOND (G_XOR $a, 1), $to)), (apply (TBZW $a, 0, $to)), 0>;

// A bit in the low word is the last resort, as the others may see further.
def inverted_bit_x : GIComplexRule<2, 3, TestedBit<BitInversions, x>.Cases>;
def inverted_bit_w : GIComplexRule<2, 3, TestedBit<BitInversions, w>.Cases>;
def tested_bit_x : GIComplexRule<2, 2, TestedBit<BitCopies, x>.Cases>;
def tested_bit_w : GIComplexRule<2, 1, TestedBit<BitCopies, w>.Cases>;

def branch_masked_inverted_bit : Flagless<
  (match (G_BRCOND (G_AND (G_XOR $a, (G_CONSTANT $flips)), 1), $to), (GICheck "$flips & 1")),
  (apply (TBZW $a, 0, $to)), 0>;

foreach test = ["Z", "NZ"] in foreach width = IntWidths in {
  defvar predicate = !if(!eq(test, "Z"), ICMP_EQ, ICMP_NE);
  def branch_#test#_#width : Flagless<
    (match (G_BRCOND (G_ICMP predicate, width.Type:$a, (G_CONSTANT 0)), $to)),
    (apply (Op<"CB" # test # width.Letter>.Code $a, $to))>;
  foreach kind = ["tested", "inverted"] in {
    defvar found = Of<kind # "_bit", width>.Pattern;
    defvar when = !if(!eq(!eq(kind, "tested"), !eq(test, "Z")), "Z", "NZ");
    def branch_#kind#_bit_#test#_#width : Flagless<
      (match (G_BRCOND (G_ICMP predicate, found:$bit, (G_CONSTANT 0)), $to), (G_AND $bit, ?, ?)),
      (apply (Op<"TB" # when # width.Letter>.Code $bit, $to))>;
  }
}

// The comparisons that only ask for the sign.
class SignTest<GICmpPredicate predicate, int bound, string test> {
  GICmpPredicate Predicate = predicate;
  int Bound = bound;
  string Test = test;
}
foreach sign = [SignTest<ICMP_SLT, 0, "NZ">, SignTest<ICMP_SLE, -1, "NZ">,
                SignTest<ICMP_SGE, 0, "Z">, SignTest<ICMP_SGT, -1, "Z">] in
foreach width = IntWidths in
  def branch_sign_#sign.Predicate#_#width : Flagless<
    (match (G_BRCOND (G_ICMP sign.Predicate, width.Type:$a, (G_CONSTANT sign.Bound)), $to)),
    (apply (Op<"TB" # sign.Test # width.Letter>.Code $a, !sub(width.Bits, 1), $to))>;
