// Patterns inside instructions; default, zero, physical and discarded operands; several results.
// RUN: gisel select %S/operands.mir --table %s
include "toy.td"

def shift : OperandWithDefaultOps<i32, (ops (i32 0))>;
def passthru : OperandWithDefaultOps<i32, (ops (i32 undef_tied_input))> { let MIOperandInfo = (ops W); }
def WOrZero : RegisterOperand<W> { let GIZeroRegister = W3; }

def XOR : Op<(outs W:$d), (ins WOrZero:$b, W:$a, shift:$by), [(set W:$d, (xor W:$a, WOrZero:$b))]>;
def ABS : Op<(outs W:$d), (ins passthru:$old, W:$a), [(set W:$d, (abs W:$a))]>;
def : Pat<(xor W:$a, (shl W:$b, simm8:$by)), (XOR $b, $a, $by)>;

let Defs = [FLAGS] in
def DIVREM : Op<(outs W:$q, W:$r), (ins W:$a, W:$b), [(set W:$q, W:$r, (sdivrem W:$a, W:$b))]>;
def : Pat<(sdiv W:$a, W:$b), (DIVREM $a, $b)>;
// Only the first result of a nested node is meant.
def : Pat<(add (sdivrem W:$a, W:$b), W:$c), (XOR (DIVREM $a, $b), $c)>;
def : Pat<(add W:$a, W:$b), (ADD $a, $b)>;

let Uses = [W2] in def SHL : Op<(outs W:$d), (ins W:$a), [(set W:$d, (shl W:$a, W2))]>;
let Defs = [W0] in def MUL : Op<(outs), (ins W:$a, W:$b)>;
def : Pat<(mul W:$a, W:$b), (MUL $a, $b)>;
