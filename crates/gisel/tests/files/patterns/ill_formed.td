// What a rule builds must be well formed. The file itself holds rules that only seem not to be.
// RUN: gisel compile %s -o %t.gmt
// RUN: gisel compile %s -o %t.gmt -D REGISTER
// RUN: gisel compile %s -o %t.gmt -D NESTED
// RUN: gisel compile %s -o %t.gmt -D PHYSICAL
// RUN: gisel compile %s -o %t.gmt -D AFTER_HOOK
// RUN: gisel compile %s -o %t.gmt -D LITERAL
// RUN: gisel compile %s -o %t.gmt -D CONSTANT
// RUN: gisel compile %s -o %t.gmt -D OWN_PATTERN
// RUN: gisel compile %s -o %t.gmt -D MIR_REGISTER
// RUN: gisel compile %s -o %t.gmt -D MIR_TEMPORARY
// RUN: gisel compile %s -o %t.gmt -D MIR_IMMEDIATE
// RUN: gisel compile %s -o %t.gmt -D MIR_SYMBOL
// RUN: gisel compile %s -o %t.gmt -D TOO_WIDE
// RUN: gisel compile %s -o %t.gmt -D TOO_WIDE_BY_TYPE_INDEX
// RUN: gisel compile %s -o %t.gmt -D TOO_NARROW
// RUN: gisel compile %s -o %t.gmt -D STATED_CLASS
// RUN: gisel compile %s -o %t.gmt -D TEMPORARY_CLASS
// RUN: gisel compile %s -o %t.gmt -D OTHER_CLASS
// RUN: gisel compile %s -o %t.gmt -D COPY_TOO_NARROW
// RUN: gisel compile %s -o %t.gmt -D PART_TOO_NARROW
// RUN: gisel compile %s -o %t.gmt -D NO_SUCH_PART
// RUN: gisel compile %s -o %t.gmt -D TWICE
// RUN: gisel compile %s -o %t.gmt -D OVERLAP
// RUN: gisel compile %s -o %t.gmt -D INSERTED_TWICE
include "toy.td"

def ADDI : WithImm;
def ADDX : Op<(outs X:$d), (ins X:$a, X:$b)>;
def ANY : Op<(outs W:$d), (ins W:$a, unknown:$b)>;
def LOAD : Op<(outs W:$d), (ins X:$base, i32imm:$offset, i32imm:$hint)>;
def address : ComplexHook<iPTR, 2, "address">;
def memory : Operand<i64> { let MIOperandInfo = (ops X:$base, i32imm:$offset); }
def HINTED : Op<(outs W:$d), (ins memory:$at, i32imm:$hint)>;

// A narrow value in the narrowest class, an operand of any kind, a stack object as a base, and a
// part that is left undefined.
def : GISelectRule<(match (G_XOR i8:$d, $a, $b)), (apply (ADD $d, $a, $b))>;
def : Pat<(or W:$a, W:$b), (ANY $a, $b)>;
def : Pat<(or W:$a, simm8:$b), (ANY $a, imm:$b)>;
def : GISelectRule<(match (G_LOAD i32:$d, (G_FRAME_INDEX $slot))), (apply (LOAD $d, $slot, 0, 0))>;
def : Pat<(i128 (anyext X:$a)), (REG_SEQUENCE XX, $a, half0)>;

#ifdef REGISTER
def : Pat<(add W:$a, W:$b), (ADDI $a, $b)>;
#endif
#ifdef NESTED
def : Pat<(add W:$a, W:$b), (ADDI $a, (ADD $b, $b))>;
#endif
#ifdef PHYSICAL
def : Pat<(abs W:$a), (ADDI $a, W0)>;
#endif
#ifdef AFTER_HOOK
def : Pat<(add (load address:$p), W:$b), (HINTED $p, $b)>;
#endif
#ifdef LITERAL
def : Pat<(abs W:$a), (ADD $a, 1)>;
#endif
#ifdef CONSTANT
def : Pat<(add W:$a, simm8:$b), (ADD $a, imm:$b)>;
#endif
#ifdef OWN_PATTERN
def SUBI : Op<(outs W:$d), (ins W:$a, i32imm:$b), [(set W:$d, (sub W:$a, W:$b))]>;
#endif
#ifdef MIR_REGISTER
def : GISelectRule<(match (G_ADD $d, $a, $b)),
                   (apply (ADDI $d, $a, $b))>;
#endif
#ifdef MIR_TEMPORARY
def : GISelectRule<(match (G_ADD $d, $a, $b)),
                   (apply (ADD $t, $a, $b), (ADDI $d, $a, $t))>;
#endif
#ifdef MIR_IMMEDIATE
def : GISelectRule<(match (G_SEXT_INREG $d, $a, $bits)),
                   (apply (ADD $d, $a, $bits))>;
#endif
#ifdef MIR_SYMBOL
def : GISelectRule<(match (G_GLOBAL_VALUE $d, $symbol)),
                   (apply (COPY X:$d, $symbol))>;
#endif
#ifdef TOO_WIDE
def : GISelectRule<(match (G_AND i64:$d, $a, $b)),
                   (apply (ADD $d, $a, $b))>;
#endif
#ifdef TOO_WIDE_BY_TYPE_INDEX
def : GISelectRule<(match (G_ICMP $d, ICMP_EQ, i64:$a, $b)),
                   (apply (ADDI $d, $b, 0))>;
#endif
#ifdef TOO_NARROW
def : GISelectRule<(match (G_AND i32:$d, $a, $b)),
                   (apply (ADDX $d, $a, $b))>;
#endif
#ifdef STATED_CLASS
def : GISelectRule<(match (G_AND $d, X:$a, X:$b)),
                   (apply (ADD $d, $a, $b))>;
#endif
#ifdef TEMPORARY_CLASS
def : GISelectRule<(match (G_TRUNC i32:$d, i64:$a)),
                   (apply (ADDX $t, $a, $a), (ADD $d, $t, $t))>;
#endif
#ifdef OTHER_CLASS
def : GISelectRule<(match (G_ABS i32:$d, $a)),
                   (apply (ADD $d, $a, D0))>;
#endif
#ifdef COPY_TOO_NARROW
def : Pat<(i64 (zext W:$a)), (COPY_TO_REGCLASS $a, W)>;
#endif
#ifdef PART_TOO_NARROW
def : Pat<(i64 (abs X:$a)), (INSERT_SUBREG (i64 (IMPLICIT_DEF)), X:$a, low)>;
#endif
#ifdef NO_SUCH_PART
def : Pat<(i64 (zext W:$a)), (REG_SEQUENCE X, $a, half0)>;
#endif
#ifdef TWICE
def : Pat<(i128 (zext X:$a)), (REG_SEQUENCE XX, $a, half0, $a, half0)>;
#endif
#ifdef OVERLAP
def : GISelectRule<(match (G_ZEXT i128:$d, i64:$a)),
                   (apply (LI $t, 0), (REG_SEQUENCE XX:$d, $a, half0, $t, low))>;
#endif
#ifdef INSERTED_TWICE
def : Pat<(i128 (zext X:$a)),
          (INSERT_SUBREG (INSERT_SUBREG (i128 (IMPLICIT_DEF)), $a, half0), $a, half0)>;
#endif
