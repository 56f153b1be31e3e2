// The type of a nested instruction's operand is checked, although the outer ones fit.
// RUN: gisel select %S/nested_types.mir --table %s
include "toy.td"

def ZEXT : Op<(outs X:$d), (ins W:$a)>;
def ZEXTH : Op<(outs X:$d), (ins W:$a)>;
def ADDX : Op<(outs X:$d), (ins X:$a, X:$b)>;
def ADDXW : Op<(outs X:$d), (ins X:$a, W:$b)>;
def : Pat<(add X:$a, (zext W:$b)), (ADDXW $a, $b)>;
def : Pat<(add X:$a, X:$b), (ADDX $a, $b)>;
def : Pat<(i64 (zext (i16 (trunc W:$a)))), (ZEXTH $a)>;
