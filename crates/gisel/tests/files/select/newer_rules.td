// RUN: gisel select tests/files/select/newer_rules.input --table %s
// Rules as they are written after LLVM 22, for a target whose addresses have 32 bits.
include "prelude/Prelude.td"
def Narrow : Target { let GIPointersAreIntegers = true; }
def low : SubRegIndex<32>;
def high : SubRegIndex<32, 32>;
foreach n = 0...3 in def R#n : Register;
def Word : RegisterClass<"", [i32], 32, (sequence "R%u", 0, 3)>;
def Pairs : RegisterTuples<[low, high], [(add R0, R2), (add R1, R3)]>;
def Pair : RegisterClass<"", [i64], 64, (add Pairs)>;
def Ints : RegisterBank<"Ints", [Word, Pair]>;
class Op : Instruction { let OutOperandList = (outs Word:$d); let InOperandList = (ins Word:$a); }
def LOAD : Op;
def LEADING : Op;
def TRAILING : Op;
def : Pat<(i32 (load Word:$a)), (LOAD $a)>;
def : Pat<(i32 (ctlz_zero_poison Word:$a)), (LEADING $a)>;
def trailing : GISelectRule<(match (G_CTTZ_ZERO_POISON i32:$d, $a)), (apply (TRAILING $d, $a))>;
def : Pat<(i64 (anyext Word:$a)), (SUBREG_TO_REG Word:$a, low)>;
def widen : GISelectRule<(match (G_ZEXT i64:$d, $a)), (apply (SUBREG_TO_REG Pair:$d, Word:$a, low))>;
