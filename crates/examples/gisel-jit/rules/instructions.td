// The machine's instructions.
//
// Each is named as the assembler's `Code` for it, which is all that the encoder needs. `cc` stands
// for the condition in a predicate operand, and `_mem` ends the form whose `rm` is in memory.
// Those in capitals are expanded by the encoder.

// A base, an index, its scale and a displacement. The base may be a stack slot.
def mem : Operand<iPTR> { let MIOperandInfo = (ops unknown, unknown, i8imm, i32imm); }
def Address : ComplexHook<iPTR, 4, "address">;

def InRAX : GIFixedOperand<GPR, RAX>;
def InRCX : GIFixedOperand<GPR, RCX>;
def InRDX : GIFixedOperand<GPR, RDX>;

class Machine<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let mayLoad = false;
  let mayStore = false;
  let hasSideEffects = false;
}
class Compute<dag inputs> : Machine<(outs GPR:$d), inputs>;
class Load : Compute<(ins mem:$at)> { let mayLoad = true; }
class Store<DAGOperand value> : Machine<(outs), (ins mem:$at, value:$a)> { let mayStore = true; }
class Compare<dag inputs> : Machine<(outs), inputs>;
// It writes over its first input.
class Update<dag others> : Compute<!con((ins GPR:$a), others)> { let Constraints = "$d = $a"; }

// The ends of names at one width.
class Forms<int width> {
  defvar immediate = "imm" # !if(!eq(width, 64), 32, width);
  string RM = "_rm" # width;
  string RegRM = "_r" # width # RM;
  string RMReg = RM # "_r" # width;
  string RMImm = RM # "_" # immediate;
  string RegRMImm = RegRM # "_" # immediate;
}

foreach width = Widths in {
  defvar form = Forms<width>;
  defvar immediate = !cast<Operand>("i" # width # "imm");

  foreach name = ["Add", "Sub", "And", "Or", "Xor"] in {
    def name # form.RegRM : Update<(ins GPR:$b)>;
    def name # form.RMImm : Update<(ins immediate:$b)>;
    let mayLoad = true in {
      def name # form.RegRM # "_mem" : Update<(ins mem:$at)>;
      def name # form.RMReg # "_mem" : Store<GPR>;
      def name # form.RMImm # "_mem" : Store<immediate>;
    }
  }
  foreach name = ["Neg", "Not"] in def name # form.RM : Update<(ins)>;
  foreach name = ["Shl", "Shr", "Sar", "Rol", "Ror"] in {
    def name # form.RM # "_CL"   : Update<(ins InRCX:$count)>;
    def name # form.RM # "_imm8" : Update<(ins i8imm:$count)>;
  }
  // At 8 bits the whole product is in the low result.
  foreach name = ["Mul", "Imul"] in
    def name # form.RM : Machine<(outs InRAX:$low, InRDX:$high), (ins InRAX:$a, GPR:$b)>;

  def Cmp # form.RegRM  : Compare<(ins GPR:$a, GPR:$b)>;
  def Cmp # form.RMImm  : Compare<(ins GPR:$a, immediate:$b)>;
  def Test # form.RMReg : Compare<(ins GPR:$a, GPR:$b)>;
  def Test # form.RMImm : Compare<(ins GPR:$a, immediate:$b)>;
  let mayLoad = true in {
    def Cmp # form.RegRM # "_mem" : Compare<(ins GPR:$a, mem:$at)>;
    def Cmp # form.RMImm # "_mem" : Compare<(ins mem:$at, immediate:$b)>;
  }
  def Mov # form.RMReg # "_mem" : Store<GPR>;
  def Mov # form.RMImm # "_mem" : Store<immediate>;

  if !ge(width, 32) then {
    def Imul # form.RegRM    : Update<(ins GPR:$b)>;
    def Imul # form.RegRMImm : Compute<(ins GPR:$a, immediate:$b)>;
    let mayLoad = true in def Imul # form.RegRM # "_mem" : Update<(ins mem:$at)>;
    foreach name = ["Div", "Idiv"] in
      def name # form.RM : Machine<(outs InRAX:$quotient, InRDX:$remainder),
                                   (ins InRAX:$low, InRDX:$high, GPR:$b)>;
    foreach name = ["Bsr", "Bsf", "Lzcnt", "Tzcnt", "Popcnt"] in
      def name # form.RegRM : Compute<(ins GPR:$a)>;
    def Bswap_r # width : Update<(ins)>;
  }
}

foreach name = ["Movzx_r32_rm8", "Movzx_r32_rm16", "Mov_r32_rm32", "Mov_r64_rm64",
                "Movsx_r64_rm8", "Movsx_r64_rm16", "Movsxd_r64_rm32"] in {
  def "" # name : Compute<(ins GPR:$a)>;
  def name # "_mem" : Load;
}
foreach name = ["Mov_r32_imm32", "Mov_rm64_imm32", "Mov_r64_imm64"] in
  def "" # name : Compute<(ins i64imm:$value)>;
def Lea_r64_m : Compute<(ins mem:$at)>;
foreach name = ["Cdq", "Cqo"] in def "" # name : Machine<(outs InRDX:$high), (ins InRAX:$low)>;

// These read the flags, as BRANCH does.
def Sbb_r64_rm64 : Update<(ins GPR:$b)>;
def Seto_rm8 : Compute<(ins)>;
def Setcc_rm8 : Compute<(ins unknown:$condition)>;
def Cmovcc_r64_rm64 : Update<(ins GPR:$b, unknown:$condition)>;
let hasSideEffects = true in foreach name = ["TRAP_IF", "TRAP_UNLESS"] in
  def "" # name : Machine<(outs), (ins unknown:$condition, i8imm:$code)>;

let isTerminator = true in {
  let isBranch = true in {
    def JUMP : Machine<(outs), (ins variable_ops)>;
    def BRANCH : Machine<(outs), (ins unknown:$condition, variable_ops)>;
    // The default comes first.
    let Defs = [RAX, RCX] in def SWITCH : Machine<(outs), (ins GPR:$index, variable_ops)>;
  }
  let isReturn = true in {
    def RETURN : Machine<(outs), (ins)>;
    def TRAP : Machine<(outs), (ins i8imm:$code)>;
  }
}

// What the rules need at one width.
class Width<int width, Instruction zero, Instruction sign> : Forms<width> {
  int Bits = width;
  ValueType Type = !cast<ValueType>("i" # width);
  // Both fill 64 bits.
  Instruction ZeroExtend = zero;
  Instruction SignExtend = sign;
}
def Byte  : Width<8, Movzx_r32_rm8, Movsx_r64_rm8>;
def Word  : Width<16, Movzx_r32_rm16, Movsx_r64_rm16>;
def Dword : Width<32, Mov_r32_rm32, Movsxd_r64_rm32>;
def Qword : Width<64, COPY, COPY>;
defvar Narrow = [Byte, Word];
defvar Wide = [Dword, Qword];
defvar All = Narrow # Wide;

// imm_Byte and so on: a constant that an instruction of that width can hold.
foreach w = All in def imm_ # w : ImmLeaf<w.Type, [{ return isInt<32>(Imm); }]>;

class Rule<dag from, dag to> : GISelectRule<(match from), (apply to)>;
