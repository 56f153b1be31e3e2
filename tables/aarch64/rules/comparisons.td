// The ways to get a condition into the flags. A rule that reads the flags takes one of these for
// its first half, so that no flag lives from one rule to another.

// `matched` defines $cond, and `applied` sets the flags. `holds` and `fails` give the condition
// codes for $cond being 1 and 0.
class Comparison<dag matched, dag applied, dag holds, dag fails> {
  dag Match = matched;
  dag Apply = applied;
  dag Holds = holds;
  dag Fails = fails;
  list<Predicate> Needs = [];
  int Bonus = 0;
}

// `codes` has a condition code for each predicate $p, in a hexadecimal digit. Flipping the low
// bit of a code inverts it.
class ComparisonByPredicate<dag matched, dag applied, string codes> : Comparison<matched, applied,
  (GIExpr "(" # codes # " >> (($p & 15) << 2)) & 15"),
  (GIExpr "((" # codes # " >> (($p & 15) << 2)) & 15) ^ 1")>;

// From the right: eq ne hi hs lo ls gt ge lt le.
defvar int_codes = "0xDBAC932810ULL";
class IntComparison<dag matched, dag applied, string codes = int_codes>
    : ComparisonByPredicate<matched, (apply applied), codes>;

// A comparison with 0 that only asks for the sign reads pl and mi, not ge and lt. llc may take the
// flags from the subtraction that made the value, and only the sign is the same if that overflows.
defvar codes_for_constant = !strconcat("($b == 0 ? 0xD45C932810ULL : ", int_codes, ")");

defvar is_equality = (GICheck "$p <= 33");
// ANDS clears the carry flag, where a comparison with zero would set it.
defvar ignores_carry = (GICheck "$p <= 33 || $p >= 38");

foreach width = IntWidths in {
  defvar L = width.Letter;
  defvar T = width.Type;
  defvar mask = Of<"logical_imm", width>.Pattern;
  defvar shifted = Of<"arith_shifted", width>.Pattern;
  defvar extended = Of<"arith_extended", width>.Pattern;
  def cmp_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$a, $b)), (Op<"SUBS" # L # "rr">.Code ?, $a, $b)>;
  def cmp_imm_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$a, (G_CONSTANT arith_imm:$b))),
    (Op<"SUBS" # L # "ri">.Code ?, $a, $b), codes_for_constant>;
  def cmn_imm_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$a, (G_CONSTANT negated_arith_imm:$b))),
    (Op<"ADDS" # L # "ri">.Code ?, $a, $b)>;
  def cmp_shifted_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$a, shifted:$b)), (Op<"SUBS" # L # "rs">.Code ?, $a, $b)>;
  def cmp_extended_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$a, extended:$b)), (Op<"SUBS" # L # "rx">.Code ?, $a, $b)>;
  def cmn_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$a, (G_SUB 0, $b)), is_equality),
    (Op<"ADDS" # L # "rr">.Code ?, $a, $b)>;
  def tst_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$masked, (G_CONSTANT 0)), (G_AND $masked, $a, $b),
           (GIHasOneUse $masked), ignores_carry),
    (Op<"ANDS" # L # "rr">.Code ?, $a, $b)> {
    let Bonus = 8;
  }
  def tst_imm_#width : IntComparison<
    (match (G_ICMP $cond, $p, T:$masked, (G_CONSTANT 0)),
           (G_AND $masked, $a, (G_CONSTANT mask:$b)),
           ignores_carry),
    (Op<"ANDS" # L # "ri">.Code ?, $a, $b)>;
}

// From the right, after `false`: eq gt ge mi ls vc vc vs vs hi pl lt le ne.
class FloatComparison<dag matched, dag applied, ScalarWidth float>
    : ComparisonByPredicate<matched, applied, "0x01DB58667794AC00ULL"> {
  let Needs = float.FloatNeeds;
}

// All but false, one, ueq and true.
defvar has_a_code = (GICheck "(0x7DBE >> $p) & 1");

foreach float = FloatWidths in {
  defvar compare = (Op<"FCMP" # float.Letter # "rr">.Code $a, $b);
  def fcmp_#float : FloatComparison<
    (match (G_FCMP $cond, $p, float.Type:$a, $b), has_a_code), (apply compare), float>;
  def fcmp_zero_#float : FloatComparison<
    (match (G_FCMP $cond, $p, float.Type:$a, (G_FCONSTANT $b)), has_a_code, (GICheck "$b == 0")),
    (apply (Op<"FCMP" # float.Letter # "ri">.Code $a)), float>;
  // No one code means "equal or unordered", so a second step makes equal look like unordered.
  def fcmp_twice_#float : FloatComparison<
    (match (G_FCMP $cond, $p, float.Type:$a, $b), (GICheck "$p == 6 || $p == 9")),
    (apply compare, (Op<"FCCMP" # float.Letter # "rr">.Code $a, $b, 1, 1)), float>;
}

// Comparisons joined by `and` and `or`, as one CMP and a CCMP for each of the others.
foreach join = [G_AND, G_OR] in foreach last = [G_ICMP, G_FCMP] in
  def chain_#join#_#last : Comparison<
    (match (join $cond, (last ?, ?, ?), ?, GICommutable), (GIPredicate<"isCompareChain"> $cond)),
    (apply (GIAction<"emitCompareChain"> $cond)),
    (GIRenderer<"renderChainCondition"> $cond, 1), (GIRenderer<"renderChainCondition"> $cond, 0)>;

// Any other condition is bit 0 of a register.
def bit_set : Comparison<(match), (apply (ANDSWri ?, $cond, 0)), (GIExpr "1"), (GIExpr "0")>;
def masked_bit_set : Comparison<
  (match (G_AND $cond, $a, 1)), (apply (ANDSWri ?, $a, 0)), (GIExpr "1"), (GIExpr "0")>;

// Each list multiplies the rules that read it, so rare readers take only the first.
defvar PlainComparisons = [cmp_w, cmp_x, cmp_imm_w, cmp_imm_x, cmn_imm_w, cmn_imm_x]<Comparison>;
defvar MaskComparisons = [tst_w, tst_x, tst_imm_w, tst_imm_x]<Comparison>;
defvar FoldingComparisons =
  [cmp_shifted_w, cmp_shifted_x, cmp_extended_w, cmp_extended_x, cmn_w, cmn_x]<Comparison>;
defvar FloatComparisons = [fcmp_h, fcmp_s, fcmp_d, fcmp_zero_h, fcmp_zero_s, fcmp_zero_d,
                           fcmp_twice_h, fcmp_twice_s, fcmp_twice_d]<Comparison>;
defvar ChainComparisons =
  [chain_G_AND_G_ICMP, chain_G_OR_G_ICMP, chain_G_AND_G_FCMP, chain_G_OR_G_FCMP]<Comparison>;

// `reader` is the root, which reads $cond, and `result` follows the comparison.
class ReadsFlags<dag reader, Comparison comparison, dag result, int bonus = 0>
    : Rule<
      !con(reader, comparison.Match), !con(comparison.Apply, result),
      !add(bonus, comparison.Bonus)> {
  let Predicates = comparison.Needs;
}

// A condition as a number.
foreach comparison = !listconcat(PlainComparisons, MaskComparisons, FoldingComparisons,
                                 FloatComparisons, ChainComparisons) in
  def set_#comparison : ReadsFlags<
    (match), comparison, (apply (CSINCWr $cond, WZR, WZR, comparison.Fails))>;

def set_false : Rule<(match (G_FCMP i32:$dst, FCMP_FALSE, ?, ?)), (apply (MOVi32imm $dst, 0))>;
def set_true : Rule<(match (G_FCMP i32:$dst, FCMP_TRUE, ?, ?)), (apply (MOVi32imm $dst, 1))>;
