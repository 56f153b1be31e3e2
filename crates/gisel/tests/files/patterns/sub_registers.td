// Classes are inferred for the sub-register pseudos, even where only a type is given.
// RUN: gisel select %S/sub_registers.mir --table %s
include "toy.td"

def ADDX : Op<(outs X:$d), (ins X:$a, X:$b)>;
def DI : RegisterClass<"", [i64], 64, (add D)>;
def ISUM : Op<(outs DI:$d), (ins D:$a)>;
def WIDE : Op<(outs XX:$d), (ins XX:$a)>;
def : Pat<(i32 (trunc i64:$a)), (EXTRACT_SUBREG $a, low)>;
def : Pat<(i64 (anyext i32:$a)), (INSERT_SUBREG (i64 (IMPLICIT_DEF)), $a, low)>;
def : Pat<(i64 (zext i32:$a)), (SUBREG_TO_REG (i64 0), $a, low)>;
def : Pat<(sub W:$a, W:$b),
          (EXTRACT_SUBREG (ADDX (INSERT_SUBREG (IMPLICIT_DEF), $a, low),
                                (SUBREG_TO_REG 0, (ADD $b, $b), low)), low)>;
def : Pat<(mulhu X:$a, X:$b), (EXTRACT_SUBREG (WIDE (REG_SEQUENCE XX, $a, half0, $b, half1)), half1)>;
def : Pat<(v2i32 (bitconvert X:$a)), (COPY_TO_REGCLASS $a, D)>;
def : Pat<(f64 (bitconvert (v2i32 D:$a))), (f64 D:$a)>;
// D has no `low`, so the sum is first copied to a class that has.
def : Pat<(i32 (vecreduce_add (v2i32 D:$a))), (EXTRACT_SUBREG (i64 (ISUM $a)), low)>;
