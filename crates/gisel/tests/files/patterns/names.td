// A name that is used twice keeps the demands of both uses, and may be that of any
// operand of the instruction.
// RUN: gisel select %S/names.mir --table %s
include "toy.td"

def SHL : Binary;
def OR : Binary;
def ROL : WithImm;
def SUB : Binary;
def positive : ImmLeaf<i32, [{ return Imm > 0; }]>;
def : Pat<(shl W:$d, W:$a), (SHL $d, $a)>;
def : Pat<(or W:$b, W:$a), (OR $b, $a)>;
def : Pat<(or (shl W:$x, simm8:$n), positive:$n), (ROL $x, $n)>;
// A nested instruction can be named, and read by the result.
def : Pat<(sub (shl:$shifted W:$a, W:$b), $shifted), (SUB $shifted, $a)>;
