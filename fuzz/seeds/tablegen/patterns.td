include "toy.td"
def ADDI : WithImm;
def LW : Op<(outs W:$d), (ins X:$base, i64imm:$offset)>;
def Address : ComplexHook<iPTR, 2, "address">;
def negate : SDNodeXForm<imm, [{ return CurDAG->getTargetConstant(-N->getSExtValue(), SDLoc(N), MVT::i32); }]>;
def either : PatFrags<(ops node:$a, node:$b), [(add node:$a, node:$b), (or node:$a, node:$b)]>;
def : Pat<(either W:$a, simm8:$b), (ADDI $a, $b)>;
def : Pat<(sub W:$a, imm:$b), (ADDI $a, (negate $b))>;
def : Pat<(load (Address X:$base, i64imm:$offset)), (LW $base, $offset)>;
def : GISelectRule<(match (G_SHL W:$d, (G_SUB $a, $b), GIConst:$c), (GICheck "$c < width($d)")),
                   (apply (ADDI $d, (ADD $a, $b), (GIExpr "1 << $c")))>;
