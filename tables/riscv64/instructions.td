// The opcodes that rules emit, and the calls that arrive already selected. Names and operand order
// are LLVM 22's. Each width has the opcodes of the other too, but no rule that emits them.

// An immediate, or a symbol in its place.
def literal : Operand<iXLen>;
def label : Operand<OtherVT>;

class Op<dag results, dag inputs> : Instruction {
  let Namespace = "RISCV";
  let OutOperandList = results;
  let InOperandList = inputs;
  let mayLoad = false;
  let mayStore = false;
  let hasSideEffects = false;
}

// Opcodes of one shape.
multiclass Ops<list<string> endings, dag results, dag inputs> {
  foreach ending = endings in def NAME # ending : Op<results, inputs>;
}

// Integers.
defm "" : Ops<["ADD", "ADDW", "SUB", "SUBW", "AND", "OR", "XOR", "SLT", "SLTU",
               "SLL", "SLLW", "SRL", "SRLW", "SRA", "SRAW",
               "MUL", "MULW", "MULH", "MULHU", "DIV", "DIVW", "DIVU", "DIVUW",
               "REM", "REMW", "REMU", "REMUW",
               "ADD_UW", "SH1ADD", "SH2ADD", "SH3ADD", "SH1ADD_UW", "SH2ADD_UW", "SH3ADD_UW",
               "ANDN", "ORN", "XNOR", "MIN", "MINU", "MAX", "MAXU", "ROL", "ROLW", "ROR", "RORW",
               "BSET", "BCLR", "BINV", "BEXT", "CLMUL", "CLMULH", "CLMULR"],
              (outs GPR:$d), (ins GPR:$a, GPR:$b)>;
defm "" : Ops<["ADDI", "ADDIW", "ANDI", "ORI", "XORI", "SLTI", "SLTIU",
               "SLLI", "SLLIW", "SRLI", "SRLIW", "SRAI", "SRAIW",
               "SLLI_UW", "RORI", "RORIW", "BSETI", "BCLRI", "BINVI", "BEXTI"],
              (outs GPR:$d), (ins GPR:$a, literal:$b)>;
defm "" : Ops<["CLZ", "CLZW", "CTZ", "CTZW", "CPOP", "CPOPW",
               "SEXT_B", "SEXT_H", "ZEXT_H_RV" # !cast<string>(XLen), "REV8_RV" # !cast<string>(XLen)],
              (outs GPR:$d), (ins GPR:$a)>;

// Addresses.
defm "" : Ops<["LUI", "PseudoLLA", "PseudoLA_TLS_GD"], (outs GPR:$d), (ins literal:$a)>;
let mayLoad = true in
defm "" : Ops<["PseudoLGA", "PseudoLA_TLS_IE"], (outs GPR:$d), (ins literal:$symbol)>;
def PseudoAddTPRel : Op<(outs GPR:$d), (ins GPR:$high, GPR:$thread, literal:$symbol)>;
def MO_HI        : GITargetFlags<"riscv-hi">;
def MO_LO        : GITargetFlags<"riscv-lo">;
def MO_TPREL_HI  : GITargetFlags<"riscv-tprel-hi">;
def MO_TPREL_ADD : GITargetFlags<"riscv-tprel-add">;
def MO_TPREL_LO  : GITargetFlags<"riscv-tprel-lo">;
def MO_CALL      : GITargetFlags<"riscv-call">;

// Memory.
let mayLoad = true in {
  defm L : Ops<["B", "BU", "H", "HU", "W", "WU", "D"],
               (outs GPR:$d), (ins GPR:$at, literal:$offset)>;
  def FLH : Op<(outs FPR16:$d), (ins GPR:$at, literal:$offset)>;
  def FLW : Op<(outs FPR32:$d), (ins GPR:$at, literal:$offset)>;
  def FLD : Op<(outs FPR64:$d), (ins GPR:$at, literal:$offset)>;
}
let mayStore = true in {
  defm S : Ops<["B", "H", "W", "D"], (outs), (ins GPR:$x, GPR:$at, literal:$offset)>;
  def FSH : Op<(outs), (ins FPR16:$x, GPR:$at, literal:$offset)>;
  def FSW : Op<(outs), (ins FPR32:$x, GPR:$at, literal:$offset)>;
  def FSD : Op<(outs), (ins FPR64:$x, GPR:$at, literal:$offset)>;
}

// The accesses of a whole X register.
defvar LoadXLen = !if(Is64, LD, LW);
defvar StoreXLen = !if(Is64, SD, SW);

// Atomics. Each pseudo becomes a loop of LR and SC once registers are allocated.
let mayLoad = true, mayStore = true in {
  foreach name = ["SWAP", "ADD", "AND", "OR", "XOR", "MIN", "MINU", "MAX", "MAXU"] in
    foreach width = ["_B", "_H", "_W", "_D"] in
      defm AMO # name # width
          : Ops<["", "_AQ", "_RL", "_AQRL"], (outs GPR:$old), (ins GPR:$x, GPR:$at)>;
  let Constraints = "$old = $expected" in foreach width = ["_B", "_H"] in
    defm AMOCAS # width
        : Ops<["", "_AQ", "_RL", "_AQRL"], (outs GPR:$old), (ins GPR:$expected, GPR:$x, GPR:$at)>;

  let Constraints = "@earlyclobber $old, @earlyclobber $scratch" in {
    defvar results = (outs GPR:$old, GPR:$scratch);
    defm PseudoCmpXchg : Ops<["32", "64"], results,
                             (ins GPR:$at, GPR:$expected, GPR:$x, literal:$ordering)>;
    defm PseudoAtomicLoadNand : Ops<["32", "64"], results, (ins GPR:$at, GPR:$x, literal:$ordering)>;
    defm PseudoMaskedAtomic : Ops<["Swap32", "LoadAdd32", "LoadSub32", "LoadNand32"], results,
                                  (ins GPR:$at, GPR:$x, GPR:$mask, literal:$ordering)>;
    def PseudoMaskedCmpXchg32
        : Op<results, (ins GPR:$at, GPR:$expected, GPR:$x, GPR:$mask, literal:$ordering)>;
  }
  let Constraints = "@earlyclobber $old, @earlyclobber $scratch, @earlyclobber $other" in {
    defvar results = (outs GPR:$old, GPR:$scratch, GPR:$other);
    defm PseudoMaskedAtomicLoad : Ops<["UMin32", "UMax32"], results,
                                      (ins GPR:$at, GPR:$x, GPR:$mask, literal:$ordering)>;
    defm PseudoMaskedAtomicLoad
        : Ops<["Min32", "Max32"], results,
              (ins GPR:$at, GPR:$x, GPR:$mask, GPR:$sign_shift, literal:$ordering)>;
  }
}
let hasSideEffects = true in {
  def FENCE : Op<(outs), (ins literal:$before, literal:$after)>;
  defm "" : Ops<["FENCE_TSO", "UNIMP", "EBREAK"], (outs), (ins)>;
  // llc lacks it. The host is told the code.
  def PseudoCodedTrap : Op<(outs), (ins literal:$code)>;
}

// Control.
let isTerminator = true, isBranch = true in {
  defm B : Ops<["EQ", "NE", "LT", "GE", "LTU", "GEU"], (outs), (ins GPR:$a, GPR:$b, label:$to)>;
  let isBarrier = true in {
    def PseudoBR : Op<(outs), (ins label:$to)>;
    let isIndirectBranch = true in
    def PseudoBRIND : Op<(outs), (ins GPRJALR:$at, literal:$offset)>;
  }
}
foreach registers = [GPR, FPR16, FPR32, FPR64] in
  def Select_ # registers # _Using_CC_GPR
      : Op<(outs registers:$d), (ins GPR:$a, GPR:$b, literal:$test, registers:$yes, registers:$no)>;

// Calls.
let hasSideEffects = true in {
  let Defs = [X2], Uses = [X2] in
  defm ADJCALLSTACK : Ops<["DOWN", "UP"], (outs), (ins literal:$bytes, literal:$popped)>;
  defvar kinds = ["", "Indirect", "IndirectNonX7", "IndirectX7"];
  let isCall = true, Defs = [X1] in
  defm PseudoCALL : Ops<kinds, (outs), (ins unknown:$to, variable_ops)>;
  let isTerminator = true, isBarrier = true, isReturn = true in {
    def PseudoRET : Op<(outs), (ins)>;
    let isCall = true in defm PseudoTAIL : Ops<kinds, (outs), (ins unknown:$to, variable_ops)>;
  }
}

// Floats.
foreach format = Formats in {
  defvar F = format.Class;
  defvar letter = format.Letter;
  defvar suffix = "_" # letter;
  foreach name = ["FSGNJ", "FSGNJN", "FSGNJX"] in
    def name # suffix : Op<(outs F:$d), (ins F:$a, F:$b)>;
  def FCLASS # suffix : Op<(outs GPR:$d), (ins F:$a)>;

  let mayRaiseFPException = true in {
    foreach name = ["FSQRT", "FROUND", "FROUNDNX"] in
      def name # suffix : Op<(outs F:$d), (ins F:$a, literal:$rounding)>;
    foreach name = ["FADD", "FSUB", "FMUL", "FDIV"] in
      def name # suffix : Op<(outs F:$d), (ins F:$a, F:$b, literal:$rounding)>;
    foreach name = ["FMADD", "FMSUB", "FNMADD", "FNMSUB"] in
      def name # suffix : Op<(outs F:$d), (ins F:$a, F:$b, F:$c, literal:$rounding)>;
    foreach name = ["FMIN", "FMAX", "FMINM", "FMAXM"] in
      def name # suffix : Op<(outs F:$d), (ins F:$a, F:$b)>;
    foreach name = ["FEQ", "FLT", "FLE"] in
      def name # suffix : Op<(outs GPR:$d), (ins F:$a, F:$b)>;
    foreach integer = ["W", "WU", "L", "LU"] in {
      def FCVT_ # integer # suffix : Op<(outs GPR:$d), (ins F:$a, literal:$rounding)>;
      def FCVT_ # letter # _ # integer : Op<(outs F:$d), (ins GPR:$a, literal:$rounding)>;
    }
    foreach from = Formats in if !ne(from, format) then
      def FCVT_ # letter # _ # from.Letter : Op<(outs F:$d), (ins from.Class:$a, literal:$rounding)>;
  }
}
def FMV_H_X : Op<(outs FPR16:$d), (ins GPR:$a)>;
def FMV_W_X : Op<(outs FPR32:$d), (ins GPR:$a)>;
def FMV_D_X : Op<(outs FPR64:$d), (ins GPR:$a)>;
def FMV_X_H : Op<(outs GPR:$d), (ins FPR16:$a)>;
def FMV_X_W : Op<(outs GPR:$d), (ins FPR32:$a)>;
def FMV_X_D : Op<(outs GPR:$d), (ins FPR64:$a)>;
// RV32 moves a double to and from two X registers. These become accesses of the stack.
def BuildPairF64Pseudo : Op<(outs FPR64:$d), (ins GPR:$low, GPR:$high)>;
def SplitF64Pseudo     : Op<(outs GPR:$low, GPR:$high), (ins FPR64:$a)>;
