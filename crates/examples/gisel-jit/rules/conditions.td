// Comparisons, and what reads them: selects, branches and traps.
//
// The flags never outlive a rule, so each reader compares for itself.

// The machine's condition for each predicate from `eq` to `sle`, whose numbers start at 32. The selector
// remembers the value of a `GIExpr` for each input, so the chain of tests is seldom run.
defvar Conditions = [COND_E, COND_NE, COND_A, COND_AE, COND_B, COND_BE, COND_G, COND_GE, COND_L, COND_LE];
defvar OfPredicate = !foldl("0", !range(Conditions), rest, n,
                            "($predicate == " # !add(32, n) # " ? " # !cast<string>(Conditions[n]) # " : " # rest # ")");

// `value` holds the operand to match, and `test` sets the flags from it. `formula` gives the condition
// under which it is not 0.
multiclass Condition<dag value, dag test, string formula, bit traps> {
  defvar holds = (GIExpr formula);
  def branch_ # NAME : GISelectRule<
    (match !setdagop(!con(value, (ops GIVariadic<2, 0>:$to)), CL_BRIF)),
    (apply test, (BRANCH holds, $to))>;
  def select_ # NAME : GISelectRule<
    (match !setdagop(!con((ops i64:$d), value, (ops $yes, $no)), G_SELECT)),
    (apply test, (CMOV64rr $d, $no, $yes, holds))>;
  def narrow_select_ # NAME : GISelectRule<
    (match !setdagop(!con((ops $d), value, (ops $yes, $no)), G_SELECT)),
    (apply test, (COPY GR64:$x, $no), (COPY GR64:$y, $yes), (CMOV64rr $r, $x, $y, holds), LowOfR)>;
  if traps then {
    defvar from = !con(value, (ops $code));
    def trap_if_ # NAME : GISelectRule<(match !setdagop(from, CL_TRAPNZ)),
                                       (apply test, (EXIT_IF holds, $code))>;
    def trap_unless_ # NAME : GISelectRule<(match !setdagop(from, CL_TRAPZ)),
                                           (apply test, (EXIT_IF (GIExpr !strconcat(formula, " ^ 1")), $code))>;
  }
}

multiclass Compares<dag inputs, dag test, bit traps = false> {
  defvar operands = !con((ops $predicate), inputs);
  def set_ # NAME : GISelectRule<(match !setdagop(!con((ops $d), operands), G_ICMP)),
                                 (apply test, (SETCCr $d, (GIExpr OfPredicate)))>;
  defm NAME : Condition<(ops !setdagop(operands, G_ICMP)), test, OfPredicate, traps>;
}

foreach w = All in {
  defvar type = w.Type;
  defvar constant = !cast<ImmLeaf>("imm_" # w);
  defvar test = At<"TEST", w, "rr">.Code;
  defvar loaded = (type (G_LOAD Address:$at));

  defm nonzero_ # w : Condition<(ops type:$a), (test $a, $a), !cast<string>(COND_NE), true>;
  defm compare_ # w : Compares<(ops type:$a, $b), (At<"CMP", w, "rr">.Code $a, $b), true>;
  defm constant_ # w : Compares<(ops type:$a, constant:$b), (At<"CMP", w, w.RI>.Code $a, $b)>;
  defm load_ # w : Compares<(ops type:$a, loaded), (At<"CMP", w, "rm">.Code $a, $at)>;
  defm load_constant_ # w : Compares<(ops loaded, constant:$b), (At<"CMP", w, w.MI>.Code $at, $b)>;

  // A test sets every flag as a comparison of its result with 0 would.
  let AddedComplexity = 1 in {
    defm zero_ # w : Compares<(ops type:$a, 0), (test $a, $a)>;
    defm bits_ # w : Compares<(ops (G_AND type:$a, $b), 0), (test $a, $b)>;
    defm mask_ # w : Compares<(ops (G_AND type:$a, constant:$b), 0), (At<"TEST", w, w.RI>.Code $a, $b)>;
  }
}

def switch : Rule<(CL_BR_TABLE $index, GIVariadic<1, 0>:$to), (SWITCH $index, $to)>;
def trap_always : Rule<(CL_TRAP $code), (EXIT $code)>;
