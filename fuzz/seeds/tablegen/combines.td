include "prelude/Prelude.td"
def sum : GICombinePatFrag<(outs root:$d), (ins $a), [(pattern (G_ADD $d, $a, 0)), (pattern (G_OR $d, $a, 0))]>;
def identity : GICombineRule<(defs root:$d), (match (sum $d, $a)), (apply (GIReplaceReg $d, $a))>;
def shifts : GICombineRule<(defs root:$d),
  (match (G_SHL $d, (G_SUB $x, GIConst:$a), GIConst:$b):$shift, (GICheck "$a + $b < width($x)")),
  (apply (G_SHL $d, $x, (GITypeOf<"$b"> (GIExpr "$a + $b")), (MIFlags $shift, (not NoSWrap))))>;
def in_cxx : GICombineRule<(defs root:$root),
  (match (wip_match_opcode G_MUL, G_XOR):$root, [{ return Helper.matchOperandIsUndef(*${root}, 2); }]),
  (apply [{ Helper.replaceInstWithUndef(*${root}); }])>;
