// Each rule is wrong only where its formulas just hold, and no example is given.
// RUN: gisel check %s --functions 60 -j1
include "prelude/Prelude.td"

def rotate : GIRule<[(GICase
  (match (G_OR $d, (G_SHL $x, GIInts:$a), (G_ASHR $x, GIInts:$b)),
         (GIWhere "width($x) == 32 && $a > 0 && $b > 0 && $a + $b == 32")),
  (apply (G_ROTL $d, $x, $a)))]>;

def narrow_sign : GIRule<[(GICase
  (match (G_SEXT_INREG $d, $x, $n), (GIWhere "signBits($x) >= width($x) - $n && $n < width($x) - 2")),
  (apply (GIReplaceReg $d, $x)))]>;

def right_sign : GIRule<[(GICase
  (match (G_SEXT_INREG $d, $x, $n), (GIWhere "signBits($x) > width($x) - $n")),
  (apply (GIReplaceReg $d, $x)))]>;
