// What the rules have in common.

class Rule<dag from, dag to> : GISelectRule<(match from), (apply to)>;

// $x and $y are $a and $b in whole registers, and $d is the low bits of $r.
defvar WideA = (COPY GR64:$x, $a);
defvar WideB = (COPY GR64:$y, $b);
defvar LowOfR = (COPY $d, $r);

// The five parts of `Mem`. The base may be a stack slot.
def Address : ComplexHook<iPTR, 5, "address">;

// These are encoded at 32 bits, which clears the upper half. So their results need no copy to be 64 bits wide.
foreach w = [byte, word, dword] in {
  defvar encoding = !if(!eq(w, dword), "Mov", "Movzx") # "_r32" # w.RM;
  def ZEXT64rr # w.Bits : Computes<encoding, [GR64], [w.Regs]>;
  def ZEXT64rm # w.Bits : Computes<encoding, [GR64], [Mem]>;
}

// One width of integer, with the instructions that extend it to 64 bits from a register and from memory.
class Width<IntWidth w, Instruction zero, Instruction sign, Instruction load, Instruction signedLoad> {
  int Bits = w.Bits;
  ValueType Type = w.Type;
  RegisterClass Regs = w.Regs;
  string RI = "r" # w.I;
  string MI = "m" # w.I;
  Instruction ZeroExtend = zero;
  Instruction SignExtend = sign;
  Instruction Load = load;
  Instruction SignedLoad = signedLoad;
}
def Byte  : Width<byte, MOVZX32rr8, MOVSX64rr8, MOVZX32rm8, MOVSX64rm8>;
def Word  : Width<word, MOVZX32rr16, MOVSX64rr16, MOVZX32rm16, MOVSX64rm16>;
def Dword : Width<dword, MOV32rr, MOVSX64rr32, MOV32rm, MOVSX64rm32>;
def Qword : Width<qword, MOV64rr, MOV64rr, MOV64rm, MOV64rm>;
defvar Narrow = [Byte, Word];
defvar Wide = [Dword, Qword];
defvar All = Narrow # Wide;

// One form of an instruction: At<"ADD", Dword, "rr">.Code is ADD32rr.
class At<string stem, Width w, string form> : Op<stem # w.Bits # form>;

// imm_Byte and so on: a constant that an instruction of that width can hold.
foreach w = All in def imm_ # w : ImmLeaf<w.Type, [{ return isInt<32>(Imm); }]>;

// A block of Cranelift may leave in its middle, and passes arguments to its successors. The host turns
// these into plain branches, phis and returns once the whole function is selected.
class Exit<list<DAGOperand> inputs, dag rest = (ins)> : Instruction {
  let InOperandList = !con(!dag(ins, inputs, !foreach(n, !range(inputs), "i" # n)), rest);
  let hasSideEffects = true;
  let GIIsNotEmitted = true;
}
// It takes a condition and a code.
let Uses = [EFLAGS] in def EXIT_IF : Exit<[Imm, Imm]>;
let isTerminator = true in {
  def EXIT : Exit<[Imm]>;
  def RETURN : Exit<[], (ins variable_ops)>;
  def JUMP : Exit<[], (ins variable_ops)>;
  let Uses = [EFLAGS] in def BRANCH : Exit<[Imm], (ins variable_ops)>;
  // The default comes first.
  def SWITCH : Exit<[GR32], (ins variable_ops)>;
}
