// RUN: gisel compile %s -o %t.gmt -D NO_CLASS
// RUN: gisel compile %s -o %t.gmt -D GENERIC
// RUN: gisel compile %s -o %t.gmt -D COUNT
// RUN: gisel compile %s -o %t.gmt -D NUMBER
// RUN: gisel compile %s -o %t.gmt -D CODE
// RUN: gisel compile %s -o %t.gmt -D NO_BANK

include "prelude/Prelude.td"

def Toy : Target;
def R0 : Register<"r0">;
def S0 : Register<"s0">;
def GPR : RegisterClass<"Toy", [i32], 32, (add R0)>;
def Other : RegisterClass<"Toy", [i32], 32, (add S0)>;
def GPRB : RegisterBank<"GPRB", [GPR]>;
let OutOperandList = (outs GPR:$d), InOperandList = (ins GPR:$a, GPR:$b) in def ADD : Instruction;

#ifdef NO_CLASS
def : GISelectRule<(match (G_FREEZE $d, $x)), (apply (COPY $t, $x), (COPY $d, $t))>;
#endif
#ifdef GENERIC
def : GISelectRule<(match (G_FREEZE $d, $x)), (apply (G_FNEG $d, $x))>;
#endif
#ifdef COUNT
def : GISelectRule<(match (G_ADD $d, $x, $y)), (apply (ADD $d, $x))>;
#endif
#ifdef NUMBER
def : GISelectRule<(match (G_ADD $d, $x, $y)), (apply (ADD $d, $x, 1))>;
#endif
#ifdef CODE
def : GISelectRule<(match (G_ADD $d, $x, $y), [{ return true; }]), (apply (ADD $d, $x, $y))>;
#endif
#ifdef NO_BANK
def : GISelectRule<(match (G_ADD Other:$d, $x, $y)), (apply (ADD $d, $x, $y))>;
#endif
