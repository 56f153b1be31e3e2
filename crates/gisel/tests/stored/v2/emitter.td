// A machine that is just enough for an emitter, with each kind of expansion and of step.

include "prelude/Prelude.td"

def Stored : Target {
  let GIPointersAreIntegers = true;
  let GITrueValue = -1;
}
def p0 : PtrValueType<i32, 0>;

foreach n = 0...7 in def R # n : Register, DwarfRegNum<[n]> { let HWEncoding = n; }
def GPR : RegisterClass<"Stored", [i32], 32, (sequence "R%u", 0, 7)>;
def GPRBank : RegisterBank<"GPR", [GPR]>;
def High : GITargetFlags<"high">;

def Small : Operand<i32>, GISigned<4>;
def Half : Operand<i32>, GISigned<16>,
    GIEncoded<"", [GIFixup<1, ?, "$symbol - $place">, GIFixup<2, High, "$symbol >> 16">]>;
def Even : Operand<i32>, GIEncoded<"$value % 2 == 0 ? $value / 2 : -1">;

class Op<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let hasSideEffects = false;
}
class Wide<bits<8> opcode, dag results, dag inputs> : Op<results, inputs> {
  bits<4> a;
  bits<4> b;
  bits<16> imm;
  bits<32> Inst = { imm, b, a, opcode };
}

def ADDI : Wide<1, (outs GPR:$a), (ins GPR:$b, Half:$imm)>;
def LOAD : Wide<2, (outs GPR:$a), (ins GPR:$b, Even:$imm)>;
def STORE : Wide<3, (outs), (ins GPR:$a, GPR:$b, Even:$imm)>;
def MASK : Wide<4, (outs GPR:$a), (ins GPR:$b, Half:$imm)>;
let isBranch = true, isTerminator = true in {
  def BEQ : Wide<5, (outs), (ins GPR:$a, GPR:$b, Half:$imm)>;
  def BNE : Wide<6, (outs), (ins GPR:$a, GPR:$b, Half:$imm)>;
}
let isCall = true, a = 0 in {
  let b = 0 in def CALL : Wide<7, (outs), (ins Half:$imm)>;
  let imm = 0 in def CALLR : Wide<8, (outs), (ins GPR:$b)>;
  let isReturn = true, isTerminator = true, isBarrier = true in {
    let b = 0 in def TAIL : Wide<10, (outs), (ins Half:$imm)>;
    let imm = 0 in def TAILR : Wide<11, (outs), (ins GPR:$b)>;
  }
}
let isReturn = true, isTerminator = true, isBarrier = true in def RET : Op<(outs), (ins)>;
def BUMP : Op<(outs GPR:$d), (ins GPR:$s, Small:$by)> { let Constraints = "$d = $s"; }
def WAIT : Op<(outs), (ins GPR:$r, Half:$symbol)>;

def : GIEncoding<BUMP, (ins $d, $s, $by)> {
  bits<4> d;
  bits<4> by;
  bits<16> Inst = { by, d, 0b00001001 };
}
def : GIShorten<(ADDI $d, $d, $by), [(BUMP $d, $d, $by)]>;
def : GIUntie<(BUMP $d, $s, $by), [(ADDI $d, $s, $by)]>;
def : GIOpposite<(BEQ $a, $b, $to), (BNE $a, $b, $to)>;
def : GIEmitAs<(RET), [(GIBytes 0xc0, 0xde)]>;
def : GIEmitAs<(WAIT GPR:$r, $symbol), [
  (GILabel $again), (GITrapSite 3), (GIRelocate 9, $symbol), (ADDI (GPR $r), R0, (High $symbol)),
  (CALL (GISymbolNamed "yield")), (BNE $r, R0, $again)]>;

def : GIEmitAs<(GIMove $to, $from), [(ADDI $to, $from, 0)]>;
def : GIEmitAs<(GISpill $r, $base, $offset), [(STORE $r, $base, $offset)]>;
def : GIEmitAs<(GIReload $r, $base, $offset), [(GICheck "$offset >= 0"), (LOAD $r, $base, $offset)]>;
def : GIEmitAs<(GIAddOffset $to, $base, $offset), [(ADDI $to, $base, $offset)]>;
def : GIEmitAs<(GIAlignDown $r, $bytes), [(MASK $r, $r, (GIExpr "-$bytes"))]>;
def : GIEmitAs<(GISetStack $to), [(GIMove R7, $to)]>;
def : GIEmitAs<(GIJump $to), [(BEQ R0, R0, $to)]>;

def : GILegal<[G_CONSTANT], [[i32]]>;
def : GISelectRule<(match (G_CONSTANT i32:$d, $c)), (apply (ADDI $d, R0, $c))>;

def Words : CallingConv<[CCAssignToReg<[R1]>]>;
def : GIConvention<"stored", Words, Words> {
  let StackPointer = R7;
  let StackAlignment = 4;
  let Call = CALL;
  let IndirectCall = CALLR;
  let TailCall = TAIL;
  let IndirectTailCall = TAILR;
  let CalleeClass = GPR;
  let Return = RET;
  let CalleeSaved = [R3, R4];
  let ELFFlags = 1;
}

def : GIELFFlags<4>;
def : GIEmitter {
  let Files = [GIRegisterFile<[R1, R2, R3, R4]>];
  let FramePointer = R4;
  let BasePointer = R3;
  let Scratch = R5;
  let ReturnAddress = R6;
  let Padding = 0xff;
  let ELFMachine = 0x1234;
  let ELFAddress = 3;
  let ELFDistance = 4;
}
