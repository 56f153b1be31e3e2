// Each pattern that cannot be imported says why, and what to change.
// RUN: gisel compile %s -o %t.gmt --list-skipped
include "toy.td"

def magic : SDNode<"magic", SDTIntUnaryOp>;
def address : ComplexPattern<i32, 1, "SelectAddress">;
def part : ComplexHook<i32, 1, "selectPart">;
def encode : SDNodeXForm<imm, [{ return encode(N); }]>;
def once : PatFrag<(ops node:$a), (abs node:$a), [{ return N->hasOneUse(); }]>;
def H : RegisterClass<"", [bf16], 16, (add D)>;
def HNEG : Op<(outs H:$d), (ins H:$a)>;
def FEQ : Op<(outs W:$d), (ins D:$a, D:$b)>;
def NOP : Op<(outs), (ins W:$a)>;

def no_equivalent : Pat<(magic W:$a), (ADD $a, $a)>;
def no_matcher : Pat<(abs address:$a), (ADD $a, $a)>;
def no_renderer : Pat<(abs imm:$a), (LI (encode $a))>;
def dag_code : Pat<(once W:$a), (ADD $a, $a)>;
def bfloat : Pat<(fneg H:$a), (HNEG $a)>;
def no_ordering : Pat<(seteq (f64 D:$a), D:$b), (FEQ $a, $b)>;
def leaf_root : Pat<(i32 W:$a), (ADD $a, $a)>;
def shared_part : Pat<(sub W:$a, (part W:$a)), (ADD $a, $a)>;
def no_result : Pat<(abs W:$a), (NOP $a)>;
def no_part : Pat<(abs W:$a), (EXTRACT_SUBREG $a, low)>;
let GISelShouldIgnore = true in def ignored : Pat<(abs W:$a), (ADD $a, $a)>;
// This is how a multiclass leaves a pattern out, so it is not reported.
def null : Pat<(null_frag W:$a), (ADD $a, $a)>;
