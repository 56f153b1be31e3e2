// Comparisons, and what reads them: selects, branches and traps.
//
// The flags never outlive a rule, so each reader compares for itself.

// `value` holds the operand to match, `test` sets the flags from it, and `holds` holds the
// predicate under which it is not 0.
multiclass Condition<dag value, dag test, dag holds, bit traps> {
  def branch_ # NAME : GISelectRule<
    (match !setdagop(!con(value, (ops GIVariadic<2, 0>:$to)), CL_BRIF)),
    (apply test, !setdagop(!con(holds, (ops $to)), BRANCH))>;
  def select_ # NAME : GISelectRule<
    (match !setdagop(!con((ops $d), value, (ops $yes, $no)), G_SELECT)),
    (apply test, !setdagop(!con((ops $d, $no, $yes), holds), Cmovcc_r64_rm64))>;
  if traps then {
    defvar from = !con(value, (ops $code));
    defvar to = !con(holds, (ops $code));
    def trap_if_ # NAME : GISelectRule<(match !setdagop(from, CL_TRAPNZ)),
                                       (apply test, !setdagop(to, TRAP_IF))>;
    def trap_unless_ # NAME : GISelectRule<(match !setdagop(from, CL_TRAPZ)),
                                           (apply test, !setdagop(to, TRAP_UNLESS))>;
  }
}

multiclass Comparison<dag inputs, dag test, bit traps = false> {
  defvar operands = !con((ops $predicate), inputs);
  def set_ # NAME : GISelectRule<(match !setdagop(!con((ops $d), operands), G_ICMP)),
                                 (apply test, (Setcc_rm8 $d, $predicate))>;
  defm NAME : Condition<(ops !setdagop(operands, G_ICMP)), test, (ops $predicate), traps>;
}

foreach w = All in {
  defvar type = w.Type;
  defvar constant = !cast<ImmLeaf>("imm_" # w);
  defvar test = !cast<Instruction>("Test" # w.RMReg);
  defvar loaded = (type (G_LOAD Address:$at));

  defm nonzero_ # w : Condition<(ops type:$a), (test $a, $a), (ops ICMP_NE), true>;
  defm compare_ # w : Comparison<(ops type:$a, $b),
                                 (!cast<Instruction>("Cmp" # w.RegRM) $a, $b), true>;
  defm constant_ # w : Comparison<(ops type:$a, constant:$b),
                                  (!cast<Instruction>("Cmp" # w.RMImm) $a, $b)>;
  defm load_ # w : Comparison<(ops type:$a, loaded),
                              (!cast<Instruction>("Cmp" # w.RegRM # "_mem") $a, $at)>;
  defm load_constant_ # w : Comparison<(ops loaded, constant:$b),
                                       (!cast<Instruction>("Cmp" # w.RMImm # "_mem") $at, $b)>;

  // A test sets every flag as a comparison of its result with 0 would.
  let AddedComplexity = 1 in {
    defm zero_ # w : Comparison<(ops type:$a, 0), (test $a, $a)>;
    defm bits_ # w : Comparison<(ops (G_AND type:$a, $b), 0), (test $a, $b)>;
    defm mask_ # w : Comparison<(ops (G_AND type:$a, constant:$b), 0),
                                (!cast<Instruction>("Test" # w.RMImm) $a, $b)>;
  }
}

def jump   : Rule<(CL_JUMP GIVariadic<1, 0>:$to), (JUMP $to)>;
def switch : Rule<(CL_BR_TABLE $index, GIVariadic<1, 0>:$to), (SWITCH $index, $to)>;
def leave  : GISelectRule<(match (wip_match_opcode CL_RETURN):$root),
                          (apply (GIAction<"buildReturn"> $root))>;
def trap_always : Rule<(CL_TRAP $code), (TRAP $code)>;
