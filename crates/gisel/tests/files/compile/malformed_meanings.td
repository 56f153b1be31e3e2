// RUN: gisel compile %s -o %t -D UNTYPED
// RUN: gisel compile %s -o %t -D NO_RANGE
// RUN: gisel compile %s -o %t -D NO_RESULT
// RUN: gisel compile %s -o %t -D TWICE
// RUN: gisel compile %s -o %t -D UNKNOWN
// RUN: gisel compile %s -o %t -D WIDTHS
// RUN: gisel compile %s -o %t -D TOO_LARGE
// RUN: gisel compile %s -o %t -D CAST
// RUN: gisel compile %s -o %t -D OPEN
// RUN: gisel compile %s -o %t -D OPCODE
// RUN: gisel compile %s -o %t -D ENDLESS
// RUN: gisel compile %s -o %t -D AGAIN
include "prelude/Prelude.td"

class Means<dag inputs, list<dag> steps> : GIMeaning<"OP", (outs i32:$d), inputs, steps>;
def endless : GIFormula<(ins $x), (endless $x)>;

#ifdef UNTYPED
def : Means<(ins $a), [(COPY $d, $a)]>;
#endif
#ifdef NO_RANGE
def : Means<(ins i32imm:$a), [(COPY $d, $a)]>;
#endif
#ifdef NO_RESULT
def : Means<(ins i32:$a), [(COPY $e, $a)]>;
#endif
#ifdef TWICE
def : Means<(ins i32:$a), [(COPY $d, $a), (COPY $d, 0)]>;
#endif
#ifdef UNKNOWN
def : Means<(ins i32:$a), [(G_ADD $d, $a, $b)]>;
#endif
#ifdef WIDTHS
def : Means<(ins i32:$a, i16:$b), [(G_ADD $d, $a, $b)]>;
#endif
#ifdef TOO_LARGE
def : Means<(ins i8:$a), [(G_ZEXT $d, (G_ADD $a, 256))]>;
#endif
#ifdef CAST
def : Means<(ins i64:$a), [(G_ZEXT $d, $a)]>;
#endif
#ifdef OPEN
def : Means<(ins i32:$a), [(COPY $d, $a), (G_STORE 1, $a)]>;
#endif
#ifdef OPCODE
def : Means<(ins i32:$a), [(G_FREEZE $d, $a)]>;
#endif
#ifdef ENDLESS
def : Means<(ins i32:$a), [(endless $d, $a)]>;
#endif
#ifdef AGAIN
foreach n = [0, 1] in def : Means<(ins), [(COPY $d, n)]>;
#endif
