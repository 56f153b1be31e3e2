// Commuted and reassociated forms match, but a constant stays on the right.
// RUN: gisel select %S/variants.mir --table %s
include "toy.td"

def MUL : Binary;
def MADD : Op<(outs W:$d), (ins W:$a, W:$b, W:$c)>;
def ADD3I : Op<(outs W:$d), (ins W:$a, W:$b, i32imm:$c)>;
def ADDI : WithImm;
def : Pat<(add W:$a, W:$b), (ADD $a, $b)>;
def : Pat<(add W:$a, simm8:$b), (ADDI $a, $b)>;
def : Pat<(add (mul W:$a, W:$b), W:$c), (MADD $a, $b, $c)>;
def : Pat<(add (add W:$a, W:$b), simm8:$c), (ADD3I $a, $b, $c)>;
