// The steps of `apply` are built in an order in which each value is made before it is read.
// RUN: gisel witness %s --combiner negate --rule negate | gisel combine - --table %s --combiner negate
// RUN: gisel witness %s --combiner double --rule double | gisel combine - --table %s --combiner double
// RUN: gisel compile %s -o %t.gmt --combiner wrong -D CYCLE
// RUN: gisel compile %s -o %t.gmt --combiner wrong -D ITSELF
// RUN: gisel compile %s -o %t.gmt --combiner wrong -D EFFECTS
// RUN: gisel compile %s -o %t.gmt --combiner wrong -D REGISTER
include "prelude/Prelude.td"

def negate : GICombineRule<(defs root:$d), (match (G_SUB i32:$d, 0, $x)),
  (apply (G_ADD $d, $flipped, $one), (G_XOR $flipped, $x, $ones), (G_CONSTANT i32:$one, 1),
         (G_CONSTANT i32:$ones, -1))>;
def double : GICombineRule<(defs root:$d), (match (G_MUL i32:$d, $x, 2)),
  (apply (GIReplaceReg $d, $sum), (G_ADD $sum, $x, $x))>;

#ifdef CYCLE
def wrong : GICombineRule<(defs root:$d), (match (G_ABS i32:$d, $x)),
  (apply (G_ADD $d, $a, $x), (G_XOR $a, $b, $x), (G_SUB $b, $a, $x))>;
#endif
#ifdef ITSELF
def wrong : GICombineRule<(defs root:$d), (match (G_ABS i32:$d, $x)), (apply (G_ADD $d, $d, $x))>;
#endif
#ifdef EFFECTS
def wrong : GICombineRule<(defs root:$d), (match (G_LOAD i32:$d, $p)),
  (apply (G_FREEZE $d, $old), (G_STORE (i32 0), $p), (G_LOAD i32:$old, $p))>;
#endif
#ifdef REGISTER
def wrong : GICombineRule<(defs root:$d), (match (G_SHL $d, $x, $n)),
  (apply (G_SEXT_INREG $d, $x, $n))>;
#endif
