// One piece of C++ with a slip, and one that is meant for a hook.
include "prelude/Prelude.td"

def Toy : Target;
def R0 : Register;
def GPR : RegisterClass<"Toy", [i32], 32, (add R0)>;
def Ints : RegisterBank<"ints", [GPR]>;
def ORI : Instruction { let OutOperandList = (outs GPR:$d); let InOperandList = (ins GPR:$a, i32imm:$b); }

def byte : ImmLeaf<i32, [{ return isUint<8>(Imm); }]>;
def encodable : ImmLeaf<i32, [{ return hasEncoding(Imm); }]>;
def : Pat<(or GPR:$a, byte:$b), (ORI $a, $b)>;
def : Pat<(or GPR:$a, encodable:$b), (ORI $a, $b)>;
