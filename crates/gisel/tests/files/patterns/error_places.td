// An error underlines the operand, wherever that is written.
// RUN: gisel compile %s -o %t.gmt -D LOOP
// RUN: gisel compile %s -o %t.gmt -D SAME_IN_BOTH
// RUN: gisel compile %s -o %t.gmt -D CLASS
// RUN: gisel compile %s -o %t.gmt -D MULTICLASS
// RUN: gisel compile %s -o %t.gmt -D COMPUTED
// RUN: gisel compile %s -o %t.gmt -D CONDITION
// RUN: gisel compile %s -o %t.gmt -D OPTION
include "toy.td"

#ifdef LOOP
foreach op = [G_ADD, G_SUB] in
  def : GISelectRule<(match (op $d, $a, $b)), (apply (!cast<Instruction>("A" # "DD") $d, $a, $c))>;
#endif
#ifdef SAME_IN_BOTH
def ADDI : WithImm;
foreach from = [G_ADD] in foreach to = [ADDI] in
  def : GISelectRule<(match (from $d, $a, $b)), (apply (to $d, $a, $b))>;
#endif
#ifdef CLASS
class Simple<SDNode node, Instruction to> : Pat<(node W:$a, W:$b), (to $a, $typo)>;
def : Simple<add, ADD>;
#endif
#ifdef MULTICLASS
multiclass Both<dag result> { def : Pat<(add W:$a, W:$b), result>; }
defm : Both<(ADD $a, /* a comment, with (brackets; */ $typo)>;
#endif
#ifdef COMPUTED
def : Pat<(add W:$a, W:$b), !con((ADD $a), (ADD $typo))>;
#endif
#ifdef CONDITION
def : GISelectRule<(match (G_ADD $d, $a, $b), (GIHasOneUse $typo)),
                   (apply (ADD $d, $a, $b))>;
#endif
#ifdef OPTION
def : GISelectRule<(match (G_ADD $d, $a, $b, (GIMemOf $d))),
                   (apply (ADD $d, $a, $b))>;
#endif
