// Literals are compared at the width of their type, and pure transforms need no hook.
// RUN: gisel select %S/constants.mir --table %s
include "toy.td"

def NOT : Unary;
def ADDI : WithImm;
def SEXTB : Unary;
def FLIP : Op<(outs X:$d), (ins X:$a)>;
def LIX : Op<(outs X:$d), (ins i64imm:$value)>;
def FLI : Op<(outs D:$d), (ins f64imm:$value)>;
def VZERO : Op<(outs D:$d), (ins)>;
def VNOT : Op<(outs D:$d), (ins D:$a)>;
def negate : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(-N->getSExtValue(), SDLoc(N), MVT::i32);
}]>;
def negated : ImmLeaf<i32, [{ return isInt<8>(-Imm); }], negate>;
def even : PatLeaf<(i32 imm), [{ return N->getZExtValue() % 2 == 0; }]>;
defvar least = !shl(1, 63);

def : Pat<(xor W:$a, 0xffffffff), (NOT $a)>;
def : Pat<(xor X:$a, least), (FLIP $a)>;
def : Pat<(i64 least), (LIX least)>;
def : Pat<(sub W:$a, negated:$b), (ADDI $a, negated:$b)>;
def : Pat<(mul W:$a, even:$b), (ADDI (NOT $a), (negate $b))>;
def : Pat<(abs W:$a), (ADDI $a, (negate (i32 7)))>;
def : Pat<(sext_inreg W:$a, i8), (SEXTB $a)>;
def : Pat<(f64 fpimm:$value), (FLI fpimm:$value)>;
def : Pat<(v2i32 immAllZerosV), (VZERO)>;
def : Pat<(vnot (v2i32 D:$a)), (VNOT $a)>;
