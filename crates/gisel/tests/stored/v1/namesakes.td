// Opcodes and operators of a table's own, whose names became standard after version 1.
include "prelude/Prelude.td"

def Toy : Target;
foreach n = 0...3 in def R#n : Register;
def GPR : RegisterClass<"Toy", [i64], 64, (sequence "R%u", 0, 3)>;
def Ints : RegisterBank<"ints", [GPR]>;

let hasSideEffects = false, mayLoad = false, mayStore = false in {
  foreach name = ["G_CTLS", "G_CLMUL"] in def name : GenericInstruction {
    let OutOperandList = (outs type0:$d);
    let InOperandList = (ins type0:$a, type0:$b);
  }
  foreach name = ["COUNT", "PRODUCT"] in def name : Instruction {
    let OutOperandList = (outs GPR:$d);
    let InOperandList = (ins GPR:$a, GPR:$b);
  }
}

def ctls : GINode<G_CTLS, SDTIntBinOp>;
def count : Pat<(ctls GPR:$a, GPR:$b), (COUNT $a, $b)>;

def clmul : GINode<G_CLMUL, SDTIntBinOp>;
def product : Pat<(clmul GPR:$a, GPR:$b), (PRODUCT $a, $b)>;
