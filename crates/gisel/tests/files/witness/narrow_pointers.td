// RUN: gisel witness %s --rule load_word
// RUN: gisel witness %s --rule load_word | gisel select - --table %s
//
// Nothing but the target says how wide an address is, and the witness must say so too.
include "prelude/Prelude.td"

def Small : Target { let GIPointersAreIntegers = true; }
foreach n = 0...3 in def R#n : Register;
def GPR : RegisterClass<"Small", [i32], 32, (sequence "R%u", 0, 3)>;
def Words : RegisterBank<"Words", [GPR]>;
def LW : Instruction { let OutOperandList = (outs GPR:$d); let InOperandList = (ins GPR:$a); }

def load_word : Pat<(i32 (load GPR:$a)), (LW $a)>;
