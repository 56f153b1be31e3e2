// RUN: gisel lint %s --combiner Mine --deny=cycle
include "prelude/Prelude.td"

def double_by_adding : GICombineRule<(defs root:$dst),
  (match (G_MUL $dst, $x, 2)), (apply (G_ADD $dst, $x, $x))>;
def double_by_multiplying : GICombineRule<(defs root:$dst),
  (match (G_ADD $dst, $x, $x)), (apply (G_MUL $dst, $x, 2))>;

def turn_round : GICombineRule<(defs root:$dst),
  (match (G_XOR $dst, $x, $y)), (apply (G_XOR $dst, $y, $x))>;

def harmless : GICombineRule<(defs root:$dst),
  (match (G_OR $dst, $x, $x)), (apply (GIReplaceReg $dst, $x))>;

def Mine : GICombiner<"Mine", [double_by_adding, double_by_multiplying, turn_round, harmless]>;
