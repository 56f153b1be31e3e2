// Arithmetic that also reports a carry or an overflow.

def Checked : GIOpcodes<[G_UADDO, G_SADDO, G_USUBO, G_SSUBO, G_UMULO, G_SMULO]>;
def Unchecked : GIOpcodes<[G_ADD, G_ADD, G_SUB, G_SUB, G_MUL, G_MUL], Checked>;
def Signed : GIVariable<(ins 0, 1, 0, 1, 0, 1), Checked>;
def NoWrap : GIVariable<(ins NoUWrap, NoSWrap, NoUWrap, NoSWrap, NoUWrap, NoSWrap), Checked>;

// Each of these operations has its extremes where its inputs have theirs.
def : GIDefine<"exact(a, b)", "Unchecked == G_ADD ? a + b : Unchecked == G_SUB ? a - b : a * b">;
foreach pick = ["min", "max"] in
  def : GIDefine<pick # "Result(x, y)", !subst("pick", pick, [{
    pick(pick(exact(lowest(x, Signed), lowest(y, Signed)), exact(lowest(x, Signed), highest(y, Signed))),
         pick(exact(highest(x, Signed), lowest(y, Signed)), exact(highest(x, Signed), highest(y, Signed))))
  }])>;
defvar WithLimits = (match (Checked $dst, $carry, $x, $y),
                           (GILet $least, "Signed ? -signBit($x) : 0"),
                           (GILet $most, "mask(width($x) - Signed)"));

// Where the carry is unused or known, plain arithmetic will do.
def settle_carry : GIRule<[
  (GICase (match (Checked $dst, $carry, $x, $y), (GIHasNoUse $carry)),
          (apply (Unchecked $dst, $x, $y))),
  (GICase WithLimits,
          (apply (GIWhere "maxResult($x, $y) <= $most && minResult($x, $y) >= $least"),
                 (Unchecked $dst, $x, $y, (MIFlags NoWrap)), (G_CONSTANT $carry, 0))),
  (GICase WithLimits,
          (apply (GIWhere "minResult($x, $y) > $most || maxResult($x, $y) < $least"),
                 (Unchecked $dst, $x, $y), (G_CONSTANT $carry, (GIValue "trueValue($carry)"))))]>;

def SignedSum : GIOpcodes<[G_SADDO, G_SSUBO]>;
def Wrapped : GIOpcodes<[G_ADD, G_SUB], SignedSum>;
def TakesAway : GIVariable<(ins ICMP_SLT, ICMP_SGT), SignedSum>;
def : GIDefine<"isSplit(op, x)", "isScalar(x) && width(x) > 64 && !isLegal(op)">;

// A wide sum or difference of which only the carry is used becomes comparisons, on a target without
// carries. LLVM's legalizer would make the same, but then cannot remove the unused result. Without a
// signed overflow, the result is below `x` just where `y` takes something away.
def carry_alone : GIRule<[
  (GICase (match (G_UADDO $dst, $carry, $x, $y), (GIHasNoUse $dst), (GIWhere "isSplit(G_UADDO, $x)")),
          (apply (G_ICMP $carry, ICMP_UGT, $x, (G_XOR $y, -1)))),
  (GICase (match (G_USUBO $dst, $carry, $x, $y), (GIHasNoUse $dst), (GIWhere "isSplit(G_USUBO, $x)")),
          (apply (G_ICMP $carry, ICMP_ULT, $x, $y))),
  (GICase (match (SignedSum $dst, $carry, $x, $y), (GIHasNoUse $dst), (GIWhere "isSplit(SignedSum, $x)")),
          (apply (Frozen $a, $x), (Frozen $b, $y),
                 (G_XOR $carry, (G_ICMP ICMP_SLT, (Wrapped $a, $b), $a), (G_ICMP TakesAway, $b, 0))))]>;

// In two signed bits the constant is -2, and does not match.
class Doubles<Instruction product, Instruction sum> : Rewrite<
  (match (product $dst, $carry, $x, 2)),
  (apply (sum $dst, $carry, (Frozen $x):$frozen, $frozen))>;
def umulo_by_2 : Doubles<G_UMULO, G_UADDO>;
def smulo_by_2 : Doubles<G_SMULO, G_SADDO>;

class NoCarryIn<Instruction chained, Instruction first> : GICombineRule<(defs root:$dst),
  (match (chained $dst, $carry, $x, $y, 0)),
  (apply (first $dst, $carry, $x, $y))>;
def uadde_to_uaddo : NoCarryIn<G_UADDE, G_UADDO>;
def sadde_to_saddo : NoCarryIn<G_SADDE, G_SADDO>;
def usube_to_usubo : NoCarryIn<G_USUBE, G_USUBO>;
def ssube_to_ssubo : NoCarryIn<G_SSUBE, G_SSUBO>;

// `addo(x + c1, c2)` becomes `addo(x, c1 + c2)` where neither inner sum can overflow.
def addo_of_add : GIRule<[
  (GICase (match (G_UADDO $dst, $carry, (G_ADD $x, GIInts:$a, (MIFlags NoUWrap)), GIInts:$b),
                 (GIWhere "isUInt(unsigned($a) + unsigned($b), width($x))")),
          (apply (G_UADDO $dst, $carry, $x, (GIValue "$a + $b")))),
  (GICase (match (G_SADDO $dst, $carry, (G_ADD $x, GIInts:$a, (MIFlags NoSWrap)), GIInts:$b),
                 (GIWhere "isInt($a + $b, width($x))")),
          (apply (G_SADDO $dst, $carry, $x, (GIValue "$a + $b"))))]>;

def overflow : GICombineGroup<[
  settle_carry, umulo_by_2, smulo_by_2, uadde_to_uaddo, sadde_to_saddo, usube_to_usubo,
  ssube_to_ssubo, addo_of_add, carry_alone]>;
