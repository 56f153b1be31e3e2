// Comparisons, and the branches and selects that read them. The flags live only within a rule, so
// each reader of a truth value makes its comparison again.

// The condition under which `a p b` holds, after CMP and after UCOMISD.
def : GIDefine<"integerCondition(p)", [{
  p == ICMP_EQ ? 4 : p == ICMP_NE ? 5 : p == ICMP_ULT ? 2 : p == ICMP_UGE ? 3 : p == ICMP_ULE ? 6 :
  p == ICMP_UGT ? 7 : p == ICMP_SLT ? 12 : p == ICMP_SGE ? 13 : p == ICMP_SLE ? 14 : 15 }]>;
def : GIDefine<"floatCondition(p)", [{
  p == FCMP_OGT ? 7 : p == FCMP_OGE ? 3 : p == FCMP_ULT ? 2 : p == FCMP_ULE ? 6 : p == FCMP_ONE ? 5 :
  p == FCMP_UEQ ? 4 : p == FCMP_UNO ? 10 : p == FCMP_ORD ? 11 : noValue() }]>;

defvar Holds = (GIValue "integerCondition($p)");
defvar IsEquality = (GIWhere "$p == ICMP_EQ || $p == ICMP_NE");
// BT puts the bit in the carry flag.
defvar BitHolds = (GIValue "$p == ICMP_NE ? 2 : 3");

// The readers of `$test`, which `matched` defines, and which holds under `condition` after `steps`.
multiclass Branch<dag matched, dag steps, dag condition, int bonus = 0> {
  def branch_ # NAME : Rule<!con((match (G_BRCOND (i8 GPR:$test), $to)), matched),
                            !con(steps, (apply (JCC_1 $to, condition))), bonus>;
}
multiclass Readers<dag matched, dag steps, dag condition, int bonus = 0>
    : Branch<matched, steps, condition, bonus> {
  foreach w = LongWidths in
    def select_ # w # _ # NAME : Rule<
      !con((match (G_SELECT (w.Type GPR:$d), (i8 GPR:$test), $yes, $no)), matched),
      !con(steps, (apply (At<"CMOV", w, "rr">.Code $d, $no, $yes, condition))), bonus>;
}
multiclass SseSelects<dag matched, dag steps, dag condition, int bonus = 0> {
  foreach f = Formats in
    def select_ # f # _ # NAME : Rule<
      !con((match (G_SELECT (f.Type VECR:$d), (i8 GPR:$test), $yes, $no)), matched),
      !con(steps, (apply (Op<"CMOV_" # f.Regs>.Code $d, $no, $yes, condition))), bonus>;
}
// The same, and the comparison itself.
multiclass Test<dag matched, dag steps, dag condition, int bonus = 0>
    : Readers<matched, steps, condition, bonus> {
  def set_ # NAME : Rule<matched, !con(steps, (apply (SETCCr $test, condition))), bonus>;
}

// ---- Truth values that are in a register.

defvar IsSet = (GIValue !cast<string>(COND_NE));
defvar TestByte = (apply (TEST8rr $test, $test));
defm byte_set : Readers<(match), TestByte, IsSet>, SseSelects<(match), TestByte, IsSet>;
foreach v = AllLanes in
  def select_ # v : Rule<(match (G_SELECT (v.Type VECR:$d), (i8 GPR:$test), $yes, $no)),
                         !con(TestByte, (apply (CMOV_VR128 $d, $no, $yes, COND_NE)))>;
defm low_bit : Readers<(match (G_AND $test, $a, 1)), (apply (TEST8ri $a, 1)), IsSet>;
defm both_set : Branch<(match (G_AND $test, $a, $b)), (apply (TEST8rr $a, $b)), IsSet>;

// ---- Comparisons of integers.

defvar Truth = (i8 GPR:$test);

foreach w = IntWidths in {
  defvar A = (w.Type GPR:$a);
  defvar compared = (match (G_ICMP Truth, $p, A, $b));
  defvar compare = (apply (At<"CMP", w, "rr">.Code $a, $b));
  defvar self = (apply (At<"TEST", w, "rr">.Code $a, $a));

  defm compare_ # w : Test<compared, compare, Holds>;
  defm compare_immediate_ # w : Test<(match (G_ICMP Truth, $p, A, GIConst:$c), IsImmediate),
                                     (apply (At<"CMP", w, "ri">.Code $a, $c)), Holds>;
  defm compare_zero_ # w : Test<(match (G_ICMP Truth, $p, A, 0)), self, Holds, 2>;
  // LLVM writes `>= 0` and `<= 0` as these.
  defm nonnegative_ # w : Test<(match (G_ICMP Truth, ICMP_SGT, A, -1)), self, (GIValue !cast<string>(COND_NS)), 2>;
  defm nonpositive_ # w : Test<(match (G_ICMP Truth, ICMP_SLT, A, 1)), self, (GIValue !cast<string>(COND_LE)), 2>;

  defm compare_loaded_ # w : Test<(match (G_ICMP Truth, $p, A, $loaded), Load),
                                  (apply (At<"CMP", w, "rm">.Code $a, $at)), Holds, -4>;
  defm compare_memory_ # w : Test<(match (G_ICMP Truth, $p, $loaded, A), Load),
                                  (apply (At<"CMP", w, "mr">.Code $at, $a)), Holds, -4>;
  defm compare_memory_immediate_ # w : Test<
    (match (G_ICMP Truth, $p, w.Type:$loaded, GIConst:$c), IsImmediate, Load),
    (apply (At<"CMP", w, "mi">.Code $at, $c)), Holds>;

  // Bits are compared with 0 without being computed.
  defvar of_bits = (match (G_ICMP Truth, $p, w.Type:$bits, 0), IsEquality, (GIHasOneUse $bits));
  defvar masked = !con(of_bits, (match (G_AND $bits, $a, GIConst:$c)));
  defvar masked_load = !con(of_bits, (match (G_AND $bits, $loaded, GIConst:$c)));
  defm test_ # w : Test<!con(of_bits, (match (G_AND $bits, $a, $b))),
                        (apply (At<"TEST", w, "rr">.Code $a, $b)), Holds>;
  defm test_immediate_ # w : Test<!con(masked, (match IsImmediate)),
                                  (apply (At<"TEST", w, "ri">.Code $a, $c)), Holds>;
  defm test_memory_ # w : Test<!con(masked_load, (match IsImmediate, Load)),
                               (apply (At<"TEST", w, "mi">.Code $at, $c)), Holds>;
  if !ne(w, byte) then {
    defvar in_byte = (match (GICheck "isUInt<8>($c)"));
    defvar as_byte = (GIExpr "(int8_t)$c");
    defm test_low_byte_ # w : Test<!con(masked, in_byte), (apply (TEST8ri (sub_8bit w.Regs:$a), as_byte)), Holds, 1>;
    defm test_first_byte_ # w : Test<
      !con(masked_load, in_byte, (match (G_LOAD $loaded, address:$at, GIMemFills, GIMemSimple))),
      (apply (TEST8mi $at, as_byte)), Holds, 1>;
  }
  if !eq(w, qword) then
    defm test_high_bit : Test<!con(masked, (match IsHighBit)), (apply (BT64ri8 $a, ItsNumber)), BitHolds>;
  if !ge(w.Bits, 32) then {
    defvar test_bit = (apply (IMPLICIT_DEF w.Regs:$rest), (INSERT_SUBREG w.Regs:$wide, $rest, GR8:$by, sub_8bit),
                             (At<"BT", w, "rr">.Code $a, $wide));
    defm test_raised_bit_ # w : Test<!con(of_bits, (match (G_AND $bits, $a, (G_SHL 1, i8:$by), GICommutable))),
                                     test_bit, BitHolds>;
    defm test_lowered_bit_ # w : Test<
      !con(of_bits, (match (G_AND $bits, (G_LSHR $a, i8:$by), 1), (GIWhere "!isConstant($by)"))),
      test_bit, BitHolds>;
    defm compare_ # w : SseSelects<compared, compare, Holds>;

    foreach op = CheckedSums in
      defm op # _overflows_ # w : Readers<(match (op.Opcode ?, $test, w.Type:$x, $y)),
                                          (apply Again<op, w>.Step), (GIValue "" # op.Overflows)>;
  }
}

// ---- Comparisons of floats.

foreach f = Formats in {
  defvar A = (f.Type VECR:$a);
  defvar compare = Op<"UCOMI" # f.Scalar # "rr">.Code;
  foreach turned = [false, true] in {
    defvar condition = !if(turned, "floatCondition(swapped($p))", "floatCondition($p)");
    defvar matched = (match (G_FCMP Truth, $p, A, VECR:$b), (GIWhere "hasValue(" # condition # ")"));
    defvar steps = !if(turned, (apply (compare $b, $a)), (apply (compare $a, $b)));
    defm compare_ # f # !if(turned, "_turned", "")
        : Test<matched, steps, (GIValue condition)>, SseSelects<matched, steps, (GIValue condition)>;
  }

  // A NaN sets the zero flag too, so equality takes two conditions.
  def set_equal_ # f : Rule<
    (match (G_FCMP Truth, FCMP_OEQ, A, VECR:$b)),
    (apply (compare $a, $b), (SETCCr $zero, COND_E), (SETCCr $ordered, COND_NP), (AND8rr $test, $zero, $ordered))>;
  def set_unequal_ # f : Rule<
    (match (G_FCMP Truth, FCMP_UNE, A, VECR:$b)),
    (apply (compare $a, $b), (SETCCr $differs, COND_NE), (SETCCr $nan, COND_P), (OR8rr $test, $differs, $nan))>;
  def branch_unequal_ # f : Rule<
    (match (G_BRCOND (i8 GPR:$test), $to), (G_FCMP $test, FCMP_UNE, A, VECR:$b)),
    (apply (compare $a, $b), (JCC_1 $to, COND_NE), (JCC_1 $to, COND_P))>;

  // These give their second input unless the first wins.
  foreach stem = ["MIN", "MAX"] in
    def !tolower(stem) # _ # f : Rule<
      (match (G_SELECT (f.Type VECR:$d), $wins, $a, $b),
             (G_FCMP $wins, !if(!eq(stem, "MIN"), FCMP_OLT, FCMP_OGT), $a, $b, GICommutable)),
      (apply (Op<stem # f.Scalar # "rr">.Code $d, $a, $b)), 3>;
}

// ---- Jumps.

def jump : Rule<(match (G_BR $to)), (apply (JMP_1 $to))>;
def jump_indirect : Rule<(match (G_BRINDIRECT (i64 GPR:$to))), (apply (JMP64r $to))>;
def jump_by_memory : Rule<(match (G_BRINDIRECT i64:$loaded), Load), (apply (JMP64m $at))>;
// An entry is a distance from the table.
def jump_by_table : Rule<
  (match (G_BRJT GPR:$table, ?, (i64 GPR:$index))),
  (apply (MOVSX64rm32 $distance, $table, 4, $index, 0, zero_reg), (JMP64r (ADD64rr $distance, $table)))>;
