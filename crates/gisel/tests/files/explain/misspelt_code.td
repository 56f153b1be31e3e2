// Each command says why C++ became a hook, from the source and from a stored table.
// RUN: gisel compile %s -o %t.gmt --list-skipped
// RUN: gisel lint %t.gmt
// RUN: gisel explain %S/misspelt_code.mir --table %t.gmt
// RUN: gisel select %S/misspelt_code.mir --table %t.gmt
// RUN: gisel compile %s -D MANY -o %t.gmt
include "../toy.td"

def ORI : Instruction { let OutOperandList = (outs GPR:$d); let InOperandList = (ins GPR:$a, i64imm:$b); }

def byte : ImmLeaf<i64, [{ return isUint<8>(Imm); }]>;
def or_byte : Pat<(or GPR:$a, byte:$b), (ORI $a, $b)>;

def small : PatLeaf<(i64 imm), [{ return N->getZextValue() < 9; }]>;
def xor_small : Pat<(xor GPR:$a, small:$b), (ORI $a, $b)>;

def HasMull : Predicate<"Subtarget->hasMull()">;
def and_rr : Pat<(and GPR:$a, GPR:$b), (MUL $a, $b)>, Requires<[HasMull]>;

def sub_fast : Pat<(sub GPR:$a, GPR:$b), (ADD $a, $b)>, Requires<[IsFast]>;

#ifdef MANY
foreach n = 1...9 in
def : Pat<(add GPR:$a, ImmLeaf<i64, "return encodes(Imm, " # n # ");">:$b), (ORI $a, $b)>;
#endif
