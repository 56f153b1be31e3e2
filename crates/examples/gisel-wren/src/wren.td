// Wren, a 32-bit machine with two-address instructions, flags, and no multiplier.

include "prelude/Prelude.td"

def Wren : Target {
  let GIPointersAreIntegers = true;
  let GITrueValue = 1;
}
def p0 : PtrValueType<i32, 0>;

// ---- Registers. Z reads as 0, and T is left to the emitter.

class Numbered<int number> : Register { let HWEncoding = number; }
def Z : Numbered<0>;
foreach n = 1...13 in def R # n : Numbered<n>;
def T : Numbered<14>;
def SP : Numbered<15>;
def PC : Register;
def FLAGS : Register;

def GPR : RegisterClass<"Wren", [i32], 32, (add (sequence "R%u", 1, 13), Z, T, SP)>;
def GPRBank : RegisterBank<"GPR", [GPR]>;

// ---- Instructions. Each has a register `a`, and the value `b + imm`.

def NoImm : Operand<i32>;
def Imm16 : Operand<i32>, GISigned<16>;
// A symbol stands for its address, and a block for its distance.
def Imm32 : Operand<i32>, GIEncoded<"$value & 0xffffffff", [GIFixup<1, ?, "$symbol">]>;

// The top bits of the first byte count the pairs of bytes in `imm`.
class Form<bits<6> opcode, bits<2> pairs, dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;
  bits<4> a;
  bits<4> b;
  bits<16> Head = { b, a, pairs, opcode };
}
class Short<bits<6> opcode, dag results, dag inputs> : Form<opcode, 0, results, inputs> {
  bits<16> Inst = Head;
}
class Medium<bits<6> opcode, dag results, dag inputs> : Form<opcode, 1, results, inputs> {
  bits<16> imm;
  bits<32> Inst = { imm, Head };
}
class Long<bits<6> opcode, dag results, dag inputs> : Form<opcode, 2, results, inputs> {
  bits<32> imm;
  bits<48> Inst = { imm, Head };
}

// Most instructions have all three forms. Rules select the longest.
class Longest<bits<6> opcode, dag results, dag inputs> : Long<opcode, results, inputs>;
multiclass Forms<bits<6> opcode, dag results, dag inputs> {
  def NAME : Longest<opcode, results, !con(inputs, (ins Imm32:$imm))>;
  def _16 : Medium<opcode, results, !con(inputs, (ins Imm16:$imm))>;
  def _0 : Short<opcode, results, !con(inputs, (ins NoImm:$imm))>;
}
multiclass Writes<bits<6> opcode> : Forms<opcode, (outs GPR:$a), (ins GPR:$b)>;
multiclass Reads<bits<6> opcode> : Forms<opcode, (outs), (ins GPR:$a, GPR:$b)>;

defm MOV : Writes<0>;
defvar Operations = ["ADD", "SUB", "AND", "OR", "XOR", "SHL", "SHR", "SAR"];
let Constraints = "$a = $old" in foreach n = !range(Operations) in {
  defvar name = Operations[n];
  defm name : Forms<!add(1, n), (outs GPR:$a), (ins GPR:$old, GPR:$b)>;
}
foreach n = 0...2 in {
  let mayLoad = true in defm LOAD # !shl(8, n) : Writes<!add(9, n)>;
  let mayStore = true in defm STORE # !shl(8, n) : Reads<!add(12, n)>;
}

// Only CMP writes the flags. A condition is a set of outcomes: 1 for less, 2 for equal and 4 for greater,
// with 8 to go by the sign.
def Condition : Operand<i32>, GIUnsigned<4>;
let Defs = [FLAGS] in defm CMP : Reads<15>;
let Uses = [FLAGS] in def SET : Short<16, (outs GPR:$a), (ins Condition:$b)>;

let isTerminator = true, isBranch = true in {
  let Uses = [FLAGS], b = 0 in defm BRANCH : Forms<17, (outs), (ins Condition:$a)>;
  let isBarrier = true in {
    let a = 7, b = 0 in defm JUMP : Forms<17, (outs), (ins)>;
    let a = 0 in def JUMP_TO : Short<18, (outs), (ins GPR:$b)>;
  }
}

// A call pushes the return address.
let hasSideEffects = true, a = 0 in {
  let isCall = true in {
    let b = 0 in def CALL : Long<19, (outs), (ins Imm32:$imm)>;
    def CALL_TO : Short<19, (outs), (ins GPR:$b)>;
  }
  let b = 0, isReturn = true, isTerminator = true, isBarrier = true in def RET : Short<20, (outs), (ins)>;
  let b = 0 in def STOP : Medium<21, (outs), (ins Imm16:$imm)>;
}

// ---- What is legal. The legalizer says all else in these.

def : GILegal<[G_CONSTANT, G_IMPLICIT_DEF, G_FREEZE, G_PHI, G_BRCOND], [[i32], [p0]]>;
def : GILegal<[G_ADD, G_SUB, G_AND, G_OR, G_XOR], [[i32]]>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR, G_ICMP], [[i32, i32]]>;
foreach width = [8, 16, 32] in def : GILegal<[G_LOAD, G_STORE], [[i32, p0]], width>;
foreach width = [8, 16] in def : GILegal<[G_ZEXTLOAD], [[i32, p0]], width>;
def : GILegal<[G_PTR_ADD, G_INTTOPTR, G_BRJT], [[p0, i32]]>;
def : GILegal<[G_PTRTOINT], [[i32, p0]]>;
def : GILegal<[G_FRAME_INDEX, G_GLOBAL_VALUE, G_JUMP_TABLE], [[p0]]>;
def : GILegal<[G_BR, G_TRAP, G_UBSANTRAP], [[]]>;

// ---- How it is selected.

class Rule<dag from, dag to> : GISelectRule<(match from), (apply to)>;

def Generic : GIOpcodes<[G_ADD, G_PTR_ADD, G_SUB, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR]>;
def Own : GIOpcodes<[ADD, ADD, SUB, AND, OR, XOR, SHL, SHR, SAR], Generic>;
def : Rule<(Generic $d, $a, $b), (Own $d, $a, $b, 0)>;
def : Rule<(Generic $d, $a, GIConst:$c), (Own $d, $a, Z, $c)>;

def Unchanged : GIOpcodes<[G_FREEZE, G_PTRTOINT, G_INTTOPTR]>;
def Fixed : GIOpcodes<[G_CONSTANT, G_GLOBAL_VALUE, G_JUMP_TABLE]>;
def : Rule<(Unchanged $d, $a), (COPY GPR:$d, GPR:$a)>;
def : Rule<(Fixed $d, $value), (MOV $d, Z, $value)>;
def : Rule<(G_IMPLICIT_DEF $d), (MOV $d, Z, 0)>;
def : Rule<(G_FRAME_INDEX $d, $object), (MOV $d, $object, 0)>;

// `address` is matched, and `parts` are its base and its offset.
multiclass Accesses<dag address, dag parts> {
  foreach width = [8, 16, 32] in {
    defvar at = !con(address, (ops (GIMemSize width)));
    foreach load = !if(!eq(width, 32), [G_LOAD], [G_LOAD, G_ZEXTLOAD]) in
      def : Rule<!setdagop(!con((ops $a), at), load), !setdagop(!con((ops $a), parts), !cast<Instruction>("LOAD" # width))>;
    def : Rule<!setdagop(!con((ops $a), at), G_STORE), !setdagop(!con((ops $a), parts), !cast<Instruction>("STORE" # width))>;
  }
}
defm : Accesses<(ops $p), (ops $p, 0)>;
defm : Accesses<(ops (G_PTR_ADD $p, GIConst:$c)), (ops $p, $c)>;
defm : Accesses<(ops (G_FRAME_INDEX $object)), (ops $object, 0)>;

def : GIDefine<"outcomes(p)", [{
  p == ICMP_EQ ? 2 : p == ICMP_NE ? 5 : p == ICMP_ULT ? 1 : p == ICMP_ULE ? 3 : p == ICMP_UGT ? 4 :
  p == ICMP_UGE ? 6 : p == ICMP_SLT ? 9 : p == ICMP_SLE ? 11 : p == ICMP_SGT ? 12 : 14 }]>;
multiclass Compares<dag test, dag compare> {
  def : GISelectRule<(match test), (apply compare, (SET $holds, (GIValue "outcomes($p)")))>;
  def : GISelectRule<(match (G_BRCOND $holds, $to), test), (apply compare, (BRANCH (GIValue "outcomes($p)"), $to))>;
}
defm : Compares<(G_ICMP $holds, $p, $a, $b), (CMP $a, $b, 0)>;
defm : Compares<(G_ICMP $holds, $p, $a, GIConst:$c), (CMP $a, Z, $c)>;
def : GISelectRule<(match (G_BRCOND $holds, $to)), (apply (CMP $holds, Z, 0), (BRANCH 5, $to))>;
def : Rule<(G_BR $to), (JUMP $to)>;
// An entry of a jump table is a distance from the table.
def : Rule<(G_BRJT $table, ?, $index), (JUMP_TO (ADD (LOAD32 (ADD (SHL $index, Z, 2), $table, 0), 0), $table, 0))>;
def : Rule<(G_TRAP), (STOP -1)>;
def : Rule<(G_UBSANTRAP $code), (STOP $code)>;

// ---- Calls. Every value goes as words.

// These two stand around a call, and tell the emitter how much stack its arguments take.
foreach name = ["CALL_START", "CALL_END"] in
  def "" # name : Instruction { let InOperandList = (ins i32imm:$bytes, i32imm:$zero); }

def AsWords : CallingConv<[CCBitConvertToType<iAny>, GISplitToType<i32>, CCPromoteToType<i32>]>;
def Results : CallingConv<[CCDelegateTo<AsWords>, CCAssignToReg<[R1, R2, R3, R4]>]>;
def Arguments : CallingConv<[CCIfByVal<CCPassByVal<4, 4>>, CCDelegateTo<Results>, CCAssignToStack<4, 4>]>;
def : GIConvention<"wren", Arguments, Results> {
  let StackPointer = SP;
  let StackAlignment = 4;
  let Call = CALL;
  let IndirectCall = CALL_TO;
  let CalleeClass = GPR;
  let Return = RET;
  let CallFrameSetup = CALL_START;
  let CallFrameDestroy = CALL_END;
  let CalleeSaved = [R8, R9, R10, R11, R12, R13];
}

// ---- Allocation and frames.

def : GIEmitter {
  let Files = [GIRegisterFile<!foreach(n, !range(1, 14), !cast<Register>("R" # n))>];
  let FramePointer = R13;
  let BasePointer = R12;
  let ReturnAddress = PC;
  let CallsPush = true;
  let Scratch = T;
  let Flags = FLAGS;
  let FunctionAlignment = 2;
  // Wren's own numbers, for an object file.
  let ELFMachine = 0x5752;
  let ELFAddress = 2;
  let ELFDistance = 3;
}

def : GIEmitAs<(GIMove $to, $from), [(MOV $to, $from, 0)]>;
def : GIEmitAs<(GISpill $r, $base, $offset), [(STORE32 $r, $base, $offset)]>;
def : GIEmitAs<(GIReload $r, $base, $offset), [(LOAD32 $r, $base, $offset)]>;
def : GIEmitAs<(GIAddOffset $to, $base, $offset), [(MOV $to, $base, $offset)]>;
def : GIEmitAs<(GIAlignDown $r, $bytes), [(AND $r, $r, Z, (GIExpr "-$bytes"))]>;
def : GIEmitAs<(GISetStack $to), [(MOV SP, $to, 0)]>;
def : GIEmitAs<(GIJump $to), [(JUMP $to)]>;
def : GIOpposite<(BRANCH $condition, $to), (BRANCH (GIExpr "$condition ^ 7"), $to)>;

// The emitter takes the first form that `imm` fits.
foreach inst = !instances<Longest>() in foreach size = ["_0", "_16"] in {
  defvar operands = !con(!setdagop(inst.OutOperandList, ins), inst.InOperandList);
  defvar names = !dag(ins, ?, !foreach(n, !range(!size(operands)), !getdagname(operands, n)));
  def : GIShorten<!setdagop(names, inst), [!setdagop(names, !cast<Instruction>(!cast<string>(inst) # size))]>;
}
