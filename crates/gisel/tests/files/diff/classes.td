// A class that loses a register changes the patterns that have it.
// RUN: gisel compile %s -o %t.old.gmt
// RUN: gisel compile %s -D NEW -o %t.new.gmt
// RUN: gisel diff %t.old.gmt %t.new.gmt --deny
include "prelude/Prelude.td"

def Toy : Target;
foreach n = 0...3 in def R # n : Register;
#ifdef NEW
def GPR : RegisterClass<"Toy", [i32], 32, (add R0, R1)>;
#else
def GPR : RegisterClass<"Toy", [i32], 32, (add R0, R1, R2, R3)>;
#endif
def Integers : RegisterBank<"Integers", [GPR]>;
def ADD : Instruction {
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins GPR:$a, GPR:$b);
}
def sum : Pat<(add GPR:$a, GPR:$b), (ADD $a, $b)>;
