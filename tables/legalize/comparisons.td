// Comparisons with a predicate that the machine lacks, and selects.

// Whether the machine has the predicate, with the inputs or the result turned round if need be.
def : GIDefine<"canCompare(p, t)", [{
  isLegalCompare(p, t) || isLegalCompare(swapped(p), t) ||
  isLegalCompare(inverse(p), t) || isLegalCompare(swapped(inverse(p)), t)}]>;
def : GIDefine<"otherSign(p)", "isSigned(p) ? p - ICMP_SGT + ICMP_UGT : p - ICMP_UGT + ICMP_SGT">;

def Compare : GIOpcodes<[G_ICMP, G_FCMP]>;
defvar OneBit = (GIWhere "width($dst) == 1");

def turn_comparison : GIRule<[
  (GICase (match (Compare $dst, $p, $a, $b), (GIWhere "!isLegalCompare($p, $a) && isLegalCompare(swapped($p), $a)")),
          (apply (Compare $dst, (GIValue "swapped($p)"), $b, $a))),
  (GICase (match (Compare $dst, $p, $a, $b), OneBit,
                 (GIWhere "!isLegalCompare($p, $a) && canCompare($p, $a)")),
          (apply (G_XOR $dst, (Compare (GIValue "inverse($p)"), $a, $b), -1)))]>;

def IsZero : GIVariable<(ins ICMP_ULT, ICMP_UGE), Equality>;

def expand_integer_comparison : GIRule<[
  (GICase (match (G_ICMP $dst, Equality, $a, $b),
                 (GIWhere "isInteger($a) && (canCompare(ICMP_ULT, $a) || canCompare(ICMP_SLT, $a))")),
          (apply (G_ICMP $dst, IsZero, (G_XOR $a, $b), 1))),
  // To flip the top bits turns one order into the other.
  (GICase (match (G_ICMP $dst, $p, $a, $b),
                 (GIWhere "$p != ICMP_EQ && $p != ICMP_NE && isInteger($a) && canCompare(otherSign($p), $a)")),
          (apply (G_CONSTANT Input:$top, (GIValue "signBit($a)")),
                 (G_ICMP $dst, (GIValue "otherSign($p)"), (G_XOR $a, $top), (G_XOR $b, $top))))]>;

def Order : GIOpcodes<[G_UCMP, G_SCMP]>;
def IsLess : GIVariable<(ins ICMP_ULT, ICMP_SLT), Order>;

def expand_three_way_comparison : Expansion<
  (match (Order $dst, $a, $b)),
  (apply FrozenA, FrozenB, (G_SUB $dst, (G_ZEXT (Bool (G_ICMP IsLess, $y, $x))),
                                        (G_ZEXT (Bool (G_ICMP IsLess, $x, $y)))))>;

def expand_float_comparison : GIRule<[
  (GICase (match (G_FCMP $dst, FCMP_FALSE, $a, $b), OneBit), (apply (G_CONSTANT $dst, 0))),
  (GICase (match (G_FCMP $dst, FCMP_TRUE, $a, $b), OneBit), (apply (G_CONSTANT $dst, -1))),
  (GICase (match (G_FCMP $dst, FCMP_ONE, $a, $b), OneBit),
          (apply FrozenA, FrozenB, (G_OR $dst, (G_FCMP FCMP_OLT, $x, $y), (G_FCMP FCMP_OLT, $y, $x)))),
  (GICase (match (G_FCMP $dst, FCMP_UEQ, $a, $b), OneBit),
          (apply (G_XOR $dst, (G_FCMP FCMP_ONE, $a, $b), -1))),
  // Only a NaN differs from itself.
  (GICase (match (G_FCMP $dst, FCMP_ORD, $a, $b), OneBit, (GIWhere "canCompare(FCMP_OEQ, $a)")),
          (apply FrozenA, FrozenB, (G_AND $dst, (G_FCMP FCMP_OEQ, $x, $x), (G_FCMP FCMP_OEQ, $y, $y)))),
  (GICase (match (G_FCMP $dst, FCMP_UNO, $a, $b), OneBit, (GIWhere "canCompare(FCMP_OEQ, $a)")),
          (apply (G_XOR $dst, (G_FCMP FCMP_ORD, $a, $b), -1)))]>;

// Poison in the arm that is not chosen must not get out, so both are frozen.
def expand_select : GIRule<[
  (GICase (match (G_SELECT $dst, i1:$test, $a, $b), (GIWhere "isVector($dst)")),
          (apply (G_SELECT $dst, (Bool (G_SPLAT_VECTOR (G_FREEZE $test))), $a, $b))),
  (GICase (match (G_SELECT $dst, Bool:$test, $a, 0), (GIWhere "isInteger($dst)")),
          (apply (G_AND $dst, (G_FREEZE $a), (G_SEXT $test)))),
  (GICase (match (G_SELECT $dst, Bool:$test, $a, $b), (GIWhere "isInteger($dst)")),
          (apply FrozenA, FrozenB, (G_XOR $dst, $y, (G_AND (G_XOR $x, $y), (G_SEXT $test)))))]>;

def comparisons : GICombineGroup<[
  turn_comparison, expand_integer_comparison, expand_three_way_comparison, expand_float_comparison,
  expand_select]>;
