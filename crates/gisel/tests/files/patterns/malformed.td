// A wrong pattern is an error at the operand.
// RUN: gisel compile %s -o %t.gmt -D CONTRADICTION
// RUN: gisel compile %s -o %t.gmt -D RESULT_TYPE
// RUN: gisel compile %s -o %t.gmt -D NOT_SMALLER
// RUN: gisel compile %s -o %t.gmt -D AMBIGUOUS
// RUN: gisel compile %s -o %t.gmt -D NODE_COUNT
// RUN: gisel compile %s -o %t.gmt -D FRAGMENT_COUNT
// RUN: gisel compile %s -o %t.gmt -D RESULT_COUNT
// RUN: gisel compile %s -o %t.gmt -D UNKNOWN_NAME
// RUN: gisel compile %s -o %t.gmt -D NODE_IN_RESULT
// RUN: gisel compile %s -o %t.gmt -D INSTRUCTION_IN_SOURCE
// RUN: gisel compile %s -o %t.gmt -D STRANGER
// RUN: gisel compile %s -o %t.gmt -D MISSING_OPERAND
// RUN: gisel compile %s -o %t.gmt -D ENDLESS
// RUN: gisel compile %s -o %t.gmt -D TOO_MANY
include "toy.td"

#ifdef CONTRADICTION
def : Pat<(add W:$a, X:$b), (ADD $a, $b)>;
#endif
#ifdef RESULT_TYPE
def : Pat<(add X:$a, X:$b), (ADD $a, $b)>;
#endif
#ifdef NOT_SMALLER
def : Pat<(i32 (zext X:$a)), (LI 0)>;
#endif
#ifdef AMBIGUOUS
def : Pat<(i32 (bitconvert D:$a)), (COPY_TO_REGCLASS $a, W)>;
#endif
#ifdef NODE_COUNT
def : Pat<(add W:$a), (ADD $a, $a)>;
#endif
#ifdef FRAGMENT_COUNT
def : Pat<(not W:$a, W:$b), (ADD $a, $b)>;
#endif
#ifdef RESULT_COUNT
def : Pat<(add W:$a, W:$b), (ADD $a)>;
#endif
#ifdef UNKNOWN_NAME
def : Pat<(add W:$a, W:$b), (ADD $a, $c)>;
#endif
#ifdef NODE_IN_RESULT
def : Pat<(abs W:$a), (add $a, $a)>;
#endif
#ifdef INSTRUCTION_IN_SOURCE
def : Pat<(abs (ADD W:$a, W:$b)), (ADD $a, $b)>;
#endif
#ifdef STRANGER
def stray : PatFrag<(ops node:$a), (add node:$a, node:$b)>;
def : Pat<(stray W:$a), (ADD $a, $a)>;
#endif
#ifdef MISSING_OPERAND
def SUB : Op<(outs W:$d), (ins W:$a, W:$b), [(set W:$d, (ineg W:$a))]>;
#endif
#ifdef ENDLESS
def endless : PatFrag<(ops node:$a), (!cast<PatFrag>("endless") node:$a)>;
def : Pat<(endless W:$a), (ADD $a, $a)>;
#endif
#ifdef TOO_MANY
def : Pat<!foldl((zanyext W:$a), !range(20), inner, n, (zanyext inner)), (ADD $a, $a)>;
#endif
