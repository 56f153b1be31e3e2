// What select.gmt was compiled from. The rules mean nothing: they are here for their opcodes.
include "prelude/Prelude.td"

def Stored : Target { let GIPointersAreIntegers = true; }
def low : SubRegIndex<32>;
foreach n = 0...2 in {
  def W#n : Register;
  def X#n : RegisterWithSubRegs<"", [!cast<Register>("W"#n)]> { let SubRegIndices = [low]; }
}
def D0 : Register;
def FLAGS : Register;
def W : RegisterClass<"", [i32], 32, (add W0, W1, W2)>;
def X : RegisterClass<"", [i64], 64, (add X0, X1, X2)>;
def D : RegisterClass<"", [v2i32], 64, (add D0)>;
def IntBank : RegisterBank<"int", [W, X]>;
def FloatBank : RegisterBank<"float", [D]>;

def Fast : SubtargetFeature<"fast", "HasFast">;
def Faster : SubtargetFeature<"faster", "HasFaster", "true", "", [Fast]>;
def HasFast : Predicate<"Subtarget->hasFast()">;
def : Processor<"big", [Faster]>;
def HI : GITargetFlags<"toy-hi">;
def : GIDefaultClass<IntBank, 32, W>;
def : GILegal<[G_ADD], [[i32]]>;

class Op<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let hasSideEffects = false;
}
def LI : Op<(outs W:$d), (ins i32imm:$value)>;
def ADD : Op<(outs W:$d), (ins W:$a, W:$b)>;
def ADDI : Op<(outs W:$d), (ins W:$a, i32imm:$b)>;
def SUBS : Op<(outs W:$d), (ins W:$a, W:$b)> { let Defs = [FLAGS]; }
def CSET : Op<(outs W:$d), (ins i32imm:$condition)> { let Uses = [FLAGS]; }
def ADR : Op<(outs X:$d), (ins i64imm:$symbol)>;
def ANY : Op<(outs), (ins variable_ops)> { let hasSideEffects = true; }
def LD : Op<(outs W:$d), (ins X:$base, i64imm:$offset)> { let mayLoad = true; }
def ST : Op<(outs), (ins W:$value, X:$base, i64imm:$offset)> { let mayStore = true; }
def VZERO : Op<(outs D:$d), (ins)>;
def B : Op<(outs), (ins unknown:$to)> { let isTerminator = true; let isBranch = true; }

def Address : ComplexHook<iPTR, 2, "address">;
def simm8 : ImmLeaf<i32, [{ return isInt<8>(Imm); }]>;
def twice : RendererHook<"twice">;
class Rule<dag matched, dag applied> : GISelectRule<matched, applied>;

def : Pat<(i32 imm:$value), (LI imm:$value)>;
def : Pat<(add W:$a, W:$b), (ADD $a, $b)>;
def : Pat<(add W:$a, simm8:$b), (ADDI $a, $b)>, Requires<[HasFast]>;
def : Pat<(add W:$a, (load X:$at)), (ADD $a, (LD $at, 0))>;
def : Pat<(mul W:$a, imm:$b), (ADDI $a, (twice $b))>;
def : Pat<(xor W:$a, W:$a), (LI 0)>;
def : Pat<(load (Address X:$base, i64imm:$offset)), (LD $base, $offset)>;
def : Rule<(match (G_STORE W:$value, Address:$at)), (apply (ST $value, $at))>;
def : Pat<(i32 (trunc X:$a)), (EXTRACT_SUBREG $a, low)>;
def : Pat<(i64 (zext W:$a)), (SUBREG_TO_REG (i64 0), $a, low)>;
def : Pat<(and (v2i32 D:$a), immAllZerosV), (VZERO)>;
def : Pat<(br bb:$to), (B bb:$to)>;

foreach n = [0, 1] in {
  def : Rule<(match (G_SUB W:$d, n, $a)), (apply (ADDI $d, $a, n))>;
  def : Rule<(match (G_SEXT_INREG W:$d, $a, !add(n, 7))), (apply (ADDI $d, $a, n))>;
  def : Rule<(match (G_ICMP W:$d, !if(n, ICMP_SLT, ICMP_EQ), $a, $b)),
             (apply (SUBS ?, $a, (GIOrZero $b, W0)), (CSET $d, n))>;
  def : Rule<(match (G_INTRINSIC $d, GIIntrinsic<!if(n, "llvm.frameaddress", "llvm.returnaddress")>,
                                 (GIImm 0))),
             (apply (ADR $d, n))>;
  def : Rule<(match (G_SEXTLOAD W:$d, $at, (GIMemSize !shl(8, n)))), (apply (LD $d, $at, n))>;
  def : Rule<(match (G_CTPOP !if(n, GIScalar<32>, GIScalar<64>):$d, $a)), (apply (ADDI $d, $a, n))>;
  def : Rule<(match (G_CTLZ $d, !if(n, i32, i64):$a)), (apply (LI $d, n))>;
  def : Rule<(match (G_FREEZE !if(n, IntBank, FloatBank):$d, $a)), (apply (ADDI $d, $a, n))>;
}
def : Rule<(match (G_MERGE_VALUES $d, $a, $b)), (apply (ADD $d, $a, $b))>;
def : Rule<(match (G_MERGE_VALUES $d, $a, $b, $c)), (apply (ADD $d, $a, $c))>;
def : Rule<(match (G_BUILD_VECTOR $d, $a, GIVariadic<1, 3>:$rest)), (apply (ANY $rest), (VZERO $d))>;
def : Rule<(match (G_GLOBAL_VALUE GIPointer<64>:$d, $symbol), (GIPredicate<"near"> $symbol, 3, i32)),
           (apply (ADR $d, (HI $symbol)))>;
def : Rule<(match (G_ZEXTLOAD W:$d, $at, GIMemNarrower, (GIMemAlign 2), (GIMemSpace 0, 1), GIMemSimple)),
           (apply (LD $d, $at, 2))>;
def : Rule<(match (G_SHL W:$d, (G_SUB $a, $b, GIThroughCopies):$inner, GIConst:$c, (MIFlags (not IsExact))),
                  (GIHasOneUse $inner), (GISameType $a, $d), (GICheck "$c < width($d)")),
           (apply (ADDI $d, (ADD $a, $b), (GIExpr "1 << $c")))>;
def : Rule<(match (G_UADDO W:$d, $carry, $a, $b), (GIHasNoUse $carry)), (apply (ADD $d, $a, $b))>;
def : Rule<(match (G_FCMP W:$d, FCMP_OLT, $a, $b)),
           (apply (ANY FCMP_OGT, GIIntrinsic<"llvm.trap">, X1), (LI $d, 0))>;
def : Rule<(match (G_FNEG $d, (G_INTRINSIC GIIntrinsic<"llvm.fabs">, (G_LOAD $at, (GIMemSize 32))))),
           (apply (LD $d, $at, 4))>;
def : Rule<(match (G_FCONSTANT GIScalar<64>:$d, $bits), (GICheck "$bits ? ~$bits : 1 / 0")),
           (apply (VZERO $d))>;
def : Rule<(match (G_BRCOND $test, $to)), (apply (GIAction<"branch"> $test, $to))>;
