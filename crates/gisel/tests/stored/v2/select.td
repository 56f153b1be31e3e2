// What select.gmt was compiled from. It fills each optional section; version 1 has every opcode.
include "prelude/Prelude.td"

def Stored : Target { let GIPointersAreIntegers = true; }
foreach n = 0...2 in def W#n : Register;
def W : RegisterClass<"", [i32], 32, (add W0, W1, W2)>;
def IntBank : RegisterBank<"int", [W]>;

class Op<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let hasSideEffects = false;
}
def LI : Op<(outs W:$d), (ins i32imm:$value)>;
def ADD : Op<(outs W:$d), (ins W:$a, W:$b)>;
def ADDI : Op<(outs W:$d), (ins W:$a, i32imm:$b)>;
def B : Op<(outs), (ins unknown:$to)> { let isTerminator = true; let isBranch = true; }

def constant : Pat<(i32 imm:$value), (LI imm:$value)>;
def sum : Pat<(add W:$a, W:$b), (ADD $a, $b)>;

// The hook yields a register and an immediate. Only the operand kinds tell that ADD cannot take them.
def Address : ComplexHook<i32, 2, "address">;
def suits : GISelectRule<(match (G_CTPOP W:$d, Address:$at)), (apply (ADDI $d, $at))>;
def clashes : GISelectRule<(match (G_CTLZ W:$d, Address:$at)), (apply (ADD $d, $at))>;

// The sources keep why these are hooks.
def misspelt : ImmLeaf<i32, [{ return isUint<8>(Imm); }]>;
def impure : ImmLeaf<i32, [{ return Limits->allow(Imm); }]>;
def sum_misspelt : Pat<(add W:$a, misspelt:$b), (ADDI $a, $b)>;
def sum_impure : Pat<(add W:$a, impure:$b), (ADDI $a, $b)>;
