// Comparisons whose result is wanted as 0 or 1.

class Compare<GICmpPredicate test, dag to> : Rule<(G_ICMP (iXLen GPR:$d), test, iXLen:$a, $b), to>;
class CompareWith<GICmpPredicate test, ImmLeaf constant, dag to>
    : Rule<(G_ICMP (iXLen GPR:$d), test, iXLen:$a, constant:$c), to>;

def set_eq : Compare<ICMP_EQ, (SLTIU $d, (XOR $a, $b), 1)>;
def set_ne : Compare<ICMP_NE, (SLTU $d, X0, (XOR $a, $b))>;
def set_eq_immediate : CompareWith<ICMP_EQ, negatable, (SLTIU $d, (ADDI $a, (GIExpr "-$c")), 1)>;
def set_ne_immediate : CompareWith<ICMP_NE, negatable, (SLTU $d, X0, (ADDI $a, (GIExpr "-$c")))>;
let AddedComplexity = 2 in {
  def set_eq_zero : Rule<(G_ICMP (iXLen GPR:$d), ICMP_EQ, iXLen:$a, 0), (SLTIU $d, $a, 1)>;
  def set_ne_zero : Rule<(G_ICMP (iXLen GPR:$d), ICMP_NE, iXLen:$a, 0), (SLTU $d, X0, $a)>;
}

// One more is a simm12. For -1 that would wrap an unsigned bound round to 0.
def incrementable : ImmLeaf<iXLen, [{ return Imm >= -2049 && Imm <= 2046 && Imm != -1; }]>;

multiclass Orders<string sign, Instruction less, Instruction lessThanImmediate> {
  defvar below = !cast<GICmpPredicate>("ICMP_" # sign # "LT");
  defvar atMost = !cast<GICmpPredicate>("ICMP_" # sign # "LE");
  defvar above = !cast<GICmpPredicate>("ICMP_" # sign # "GT");
  defvar atLeast = !cast<GICmpPredicate>("ICMP_" # sign # "GE");
  def lt : Compare<below, (less $d, $a, $b)>;
  def gt : Compare<above, (less $d, (GIOrZero $b, X0), $a)>;
  def ge : Compare<atLeast, (XORI $d, (less $a, $b), 1)>;
  def le : Compare<atMost, (XORI $d, (less $b, $a), 1)>;
  def lt_immediate : CompareWith<below, simm12, (lessThanImmediate $d, $a, $c)>;
  def ge_immediate : CompareWith<atLeast, simm12, (XORI $d, (lessThanImmediate $a, $c), 1)>;
  def le_immediate
      : CompareWith<atMost, incrementable, (lessThanImmediate $d, $a, (GIExpr "$c + 1"))>;
}
defm set_s : Orders<"S", SLT, SLTI>;
defm set_u : Orders<"U", SLTU, SLTIU>;

// Each test of floats is the negation of another: `test` and `opposite` share their instructions.
multiclass FloatTest<Format format, GICmpPredicate test, GICmpPredicate opposite, dag to> {
  defvar type = format.Type;
  let Predicates = [format.Needs] in {
    def set_ # NAME : Rule<(G_FCMP (iXLen GPR:$d), test, (type FPRB:$a), $b),
                           !con(!setdagop((ops $d), !getdagop(to)), to)>;
    def set_not_ # NAME : Rule<(G_FCMP (iXLen GPR:$d), opposite, (type FPRB:$a), $b),
                               (XORI $d, to, 1)>;
    def branch_not_ # NAME : Rule<(G_BRCOND (G_FCMP opposite, (type FPRB:$a), $b):$holds, $to),
                                  (BEQ to, X0, $to), [(GIHasOneUse $holds)]>;
  }
}

foreach format = Formats in {
  defvar equal = !cast<Instruction>("FEQ_" # format.Letter);
  defvar less = !cast<Instruction>("FLT_" # format.Letter);
  defvar atMost = !cast<Instruction>("FLE_" # format.Letter);
  defm oeq_ # format : FloatTest<format, FCMP_OEQ, FCMP_UNE, (equal $a, $b)>;
  defm olt_ # format : FloatTest<format, FCMP_OLT, FCMP_UGE, (less $a, $b)>;
  defm ogt_ # format : FloatTest<format, FCMP_OGT, FCMP_ULE, (less $b, $a)>;
  defm ole_ # format : FloatTest<format, FCMP_OLE, FCMP_UGT, (atMost $a, $b)>;
  defm oge_ # format : FloatTest<format, FCMP_OGE, FCMP_ULT, (atMost $b, $a)>;
  defm one_ # format : FloatTest<format, FCMP_ONE, FCMP_UEQ, (OR (less $a, $b), (less $b, $a))>;
  defm ord_ # format : FloatTest<format, FCMP_ORD, FCMP_UNO, (AND (equal $a, $a), (equal $b, $b))>;
}
def set_never  : Rule<(G_FCMP (iXLen GPR:$d), FCMP_FALSE, ?, ?), (COPY GPR:$d, X0)>;
def set_always : Rule<(G_FCMP (iXLen GPR:$d), FCMP_TRUE, ?, ?), (ADDI $d, X0, 1)>;
