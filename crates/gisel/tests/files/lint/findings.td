// One finding of each kind, beside rules that look alike and are sound.
// RUN: gisel lint %s
// RUN: gisel lint %s --deny=cycle -o %t
// RUN: gisel lint %s --json --deny=unreachable,unused
include "../explain/machine.td"

let AddedComplexity = 10 in {
  def add_any : Pat<(i64 (add GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
  def sub_wide : Pat<(sub GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;
  def mul_any : Pat<(i64 (mul GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>, Requires<[HasZbb]>;
  def or_narrow : Pat<(or GPR:$a, uimm5:$c), (RI GPR:$a, imm:$c)>;
}
def behind_a_general_rule : Pat<(add GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;
def behind_a_wider_range : Pat<(sub GPR:$a, uimm5:$c), (R GPR:$a)>;
def fires_without_the_feature : Pat<(mul GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;
def fires_outside_the_range : Pat<(or GPR:$a, simm12:$c), (R GPR:$a)>;
def clashing_features : Pat<(i64 (abs GPR:$a)), (R GPR:$a)>, Requires<[HasZbb, NoZbb]>;

def negative : ImmLeaf<i64, [{ return Imm < 0; }]>;
def and_narrow : Pat<(and GPR:$a, uimm5:$c), (R GPR:$a)>;
def and_wide : Pat<(and GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;
def xor_narrow : Pat<(xor GPR:$a, uimm5:$c), (R GPR:$a)>;
def xor_negative : Pat<(xor GPR:$a, negative:$c), (RI GPR:$a, imm:$c)>;

def twiddle : SDNode<"twiddle", SDTIntUnaryOp>;
def : Pat<(i64 (twiddle GPR:$a)), (R GPR:$a)>;
def : Pat<(i32 (twiddle GPR:$a)), (R GPR:$a)>;

def Address : ComplexHook<iPTR, 1, "address">;
def Forgotten : ComplexHook<iPTR, 1, "forgotten">;
def : Pat<(i64 (load (Address GPR:$base))), (LD GPR:$base)>;
