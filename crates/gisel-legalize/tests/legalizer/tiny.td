// A 32-bit machine that can only add, subtract, do logic, shift, compare, branch, load and store.

include "prelude/Prelude.td"

def Tiny : Target { let GIPointersAreIntegers = true; }
def p0 : PtrValueType<i32, 0>;

foreach n = 0...14 in def R#n : Register;
def SP : Register;
def GPR : RegisterClass<"Tiny", [i32], 32, (add (sequence "R%u", 0, 14), SP)>;
def GPRBank : RegisterBank<"GPR", [GPR]>;

// Instructions.

class Inst<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
}
class Op<dag inputs> : Inst<(outs GPR:$d), inputs>;

def MOVI : Op<(ins i32imm:$value)>;
def SLOT : Op<(ins i32imm:$object)>;
foreach name = ["ADD", "SUB", "AND", "OR", "XOR", "SHL", "SHR", "SAR", "SLTU"] in
  def !strconcat(name, "") : Op<(ins GPR:$a, GPR:$b)>;
foreach width = [8, 32] in {
  let mayLoad = true in def LOAD#width : Op<(ins GPR:$address)>;
  let mayStore = true in def STORE#width : Inst<(outs), (ins GPR:$value, GPR:$address)>;
}
let isTerminator = true, isBranch = true in {
  def BNZ : Inst<(outs), (ins GPR:$test, unknown:$to)>;
  let isBarrier = true in def JUMP : Inst<(outs), (ins unknown:$to)>;
}
let isCall = true in {
  def CALL : Inst<(outs), (ins unknown:$callee)>;
  def CALLR : Inst<(outs), (ins GPR:$callee)>;
}
let isReturn = true, isTerminator = true, isBarrier = true in def RET : Inst<(outs), (ins)>;

// What is legal. All else follows from this.

def : GILegal<[G_CONSTANT, G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_FREEZE, G_IMPLICIT_DEF, G_PHI, G_BRCOND],
              [[i32]]>;
def : GILegal<[G_SHL, G_LSHR, G_ASHR], [[i32, i32]]>;
def : GILegal<[G_ICMP], [[i32, i32]]> { let Conditions = [ICMP_ULT]; }
foreach width = [8, 32] in def : GILegal<[G_LOAD, G_STORE], [[i32, p0]], width>;
def : GILegal<[G_PTRTOINT], [[i32, p0]]>;
def : GILegal<[G_INTTOPTR], [[p0, i32]]>;
def : GILegal<[G_FRAME_INDEX], [[p0]]>;
def : GILegal<[G_BR], [[]]>;

// How it is selected.

class Rule<dag from, dag to> : GISelectRule<(match from), (apply to)>;

def Generic : GIOpcodes<[G_ADD, G_SUB, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR]>;
def Own : GIOpcodes<[ADD, SUB, AND, OR, XOR, SHL, SHR, SAR], Generic>;
def Unchanged : GIOpcodes<[G_FREEZE, G_PTRTOINT, G_INTTOPTR]>;

def : Pat<(i32 imm:$value), (MOVI imm:$value)>;
def : Rule<(Generic i32:$d, $a, $b), (Own $d, $a, $b)>;
def : Rule<(Unchanged i32:$d, $a), (COPY GPR:$d, GPR:$a)>;
def : Rule<(G_IMPLICIT_DEF i32:$d), (MOVI $d, 0)>;
def : Rule<(G_ICMP i32:$d, ICMP_ULT, $a, $b), (SLTU $d, $a, $b)>;
def : Rule<(G_FRAME_INDEX $d, $object), (SLOT $d, $object)>;
def : Rule<(G_BRCOND $test, $to), (BNZ $test, $to)>;
def : Rule<(G_BR $to), (JUMP $to)>;
foreach width = [8, 32] in {
  def : Rule<(G_LOAD i32:$d, $address, (GIMemSize width)), (!cast<Instruction>("LOAD" # width) $d, $address)>;
  def : Rule<(G_STORE i32:$value, $address, (GIMemSize width)),
             (!cast<Instruction>("STORE" # width) $value, $address)>;
}

// Calls, for products and quotients.

def AsWords : CallingConv<[CCBitConvertToType<iAny>, GISplitToType<i32>, CCPromoteToType<i32>]>;
def : GIConvention<"tiny",
    CallingConv<[CCDelegateTo<AsWords>, CCAssignToReg<[R0, R1, R2, R3, R4, R5]>, CCAssignToStack<4, 4>]>,
    CallingConv<[CCDelegateTo<AsWords>, CCAssignToReg<[R0, R1, R2, R3]>]>> {
  let StackPointer = SP;
  let Call = CALL;
  let IndirectCall = CALLR;
  let CalleeClass = GPR;
  let Return = RET;
}
