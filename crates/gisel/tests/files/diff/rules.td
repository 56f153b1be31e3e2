// One change of each kind, beside edits that change no bytecode.
// RUN: gisel compile %s -o %t.old.gmt
// RUN: gisel compile %s -D NEW -o %t.new.gmt
// RUN: gisel diff %t.old.gmt %t.new.gmt %S/functions.mir --deny=longer
// RUN: gisel diff %t.new.gmt %t.old.gmt %S/functions.mir --deny=longer,off -o %t
// RUN: gisel diff %t.old.gmt %s %S/functions.mir --deny --json
// RUN: gisel diff %t.old.gmt combine
include "../explain/machine.td"

def : Pat<(i64 imm:$c), (LI imm:$c)>;
def : Pat<(i64 (add GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
def : Pat<(i64 (mul GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;

#ifdef NEW
// Each of these gives the anonymous records after it other numbers.
def : Pat<(i64 (mul GPR:$a, 2)), (RR GPR:$a, GPR:$a)>;
let AddedComplexity = 20 in def : Pat<(i64 (and GPR:$a, GPR:$b)), (RR2 GPR:$a, GPR:$b)>;
def tiny : ImmLeaf<i64, [{ return isUInt<4>(Imm); }]>;
def other_name : Pat<(i64 (abs GPR:$other)), (R GPR:$other)>;
def : Pat<(i64 (sub GPR:$a, GPR:$b)), (RR2 GPR:$a, GPR:$b)>;
def : Pat<(i64 (ctpop (i64 GPR:$a))), (R GPR:$a)>, Requires<[HasZbb]>;
def heavier : Pat<(i64 (sdiv GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)> { let AddedComplexity = 2; }
def twiddle : SDNode<"Small::TWIDDLE", SDTIntUnaryOp>;
def : Pat<(i64 (twiddle GPR:$a)), (R GPR:$a)>;
def second : Pat<(i64 (or GPR:$a, simm12:$c)), (R GPR:$a)>;
def first : Pat<(i64 (or GPR:$a, uimm5:$c)), (RI GPR:$a, imm:$c)>;
#else
def tiny : ImmLeaf<i64, [{ return isUInt<3>(Imm); }]>;
def one_name : Pat<(i64 (abs GPR:$a)), (R GPR:$a)>;
def : Pat<(i64 (sub GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
def : Pat<(i64 (ctpop (i64 GPR:$a))), (R GPR:$a)>;
def heavier : Pat<(i64 (sdiv GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
def dropped : Pat<(i64 (udiv GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
def first : Pat<(i64 (or GPR:$a, uimm5:$c)), (RI GPR:$a, imm:$c)>;
def second : Pat<(i64 (or GPR:$a, simm12:$c)), (R GPR:$a)>;
#endif

multiclass Immediate<SDNode node> {
  def : Pat<(i64 (node GPR:$a, tiny:$c)), (RI GPR:$a, imm:$c)>;
}
defm : Immediate<add>;
def : Pat<(i64 (and GPR:$a, simm12:$c)), (RI GPR:$a, imm:$c)>;
