// The encodings of 32 bits. Those of RV64 alone are under `Is64`.

// ---- The base.

def : UType<LUI, OP_LUI>;
def : JType<JAL>;
def : IType<JALR, 0b000, OP_JALR>;

def : BType<BEQ, 0b000>;
def : BType<BNE, 0b001>;
def : BType<BLT, 0b100>;
def : BType<BGE, 0b101>;
def : BType<BLTU, 0b110>;
def : BType<BGEU, 0b111>;

def : IType<LB, 0b000, LOAD>;
def : IType<LH, 0b001, LOAD>;
def : IType<LW, 0b010, LOAD>;
def : IType<LBU, 0b100, LOAD>;
def : IType<LHU, 0b101, LOAD>;
def : SType<SB, 0b000, STORE>;
def : SType<SH, 0b001, STORE>;
def : SType<SW, 0b010, STORE>;

def : IType<ADDI, 0b000, OP_IMM>;
def : IType<SLTI, 0b010, OP_IMM>;
def : IType<SLTIU, 0b011, OP_IMM>;
def : IType<XORI, 0b100, OP_IMM>;
def : IType<ORI, 0b110, OP_IMM>;
def : IType<ANDI, 0b111, OP_IMM>;
def : IShift<SLLI, 0b0000000, 0b001, OP_IMM, XLen>;
def : IShift<SRLI, 0b0000000, 0b101, OP_IMM, XLen>;
def : IShift<SRAI, 0b0100000, 0b101, OP_IMM, XLen>;

// Opcodes that differ only in `funct3`, which counts up from `first`.
multiclass Row<bits<7> funct7, bits<7> opcode, list<Instruction> row, int first = 0> {
  foreach n = !range(row) in def : RType<row[n], funct7, !add(first, n), opcode>;
}
defm : Row<0b0000000, OP, [ADD, SLL, SLT, SLTU, XOR, SRL, OR, AND]>;
def : RType<SUB, 0b0100000, 0b000, OP>;
def : RType<SRA, 0b0100000, 0b101, OP>;

def : GIEncoding<FENCE, (ops Unsigned<4>:$pred, Unsigned<4>:$succ)> {
  bits<4> pred;
  bits<4> succ;
  bits<32> Inst = 0x0000000f;
  let Inst{27-24} = pred;
  let Inst{23-20} = succ;
}
def : Fixed<FENCE_TSO, 0x8330000f>;
def : Fixed<EBREAK, 0x00100073>;
def : Fixed<UNIMP, 0xc0001073>;

if Is64 then {
  def : IType<LD, 0b011, LOAD>;
  def : IType<LWU, 0b110, LOAD>;
  def : SType<SD, 0b011, STORE>;
  def : IType<ADDIW, 0b000, OP_IMM_32>;
  def : IShift<SLLIW, 0b0000000, 0b001, OP_IMM_32, 32>;
  def : IShift<SRLIW, 0b0000000, 0b101, OP_IMM_32, 32>;
  def : IShift<SRAIW, 0b0100000, 0b101, OP_IMM_32, 32>;
  def : RType<ADDW, 0b0000000, 0b000, OP_32>;
  def : RType<SLLW, 0b0000000, 0b001, OP_32>;
  def : RType<SRLW, 0b0000000, 0b101, OP_32>;
  def : RType<SUBW, 0b0100000, 0b000, OP_32>;
  def : RType<SRAW, 0b0100000, 0b101, OP_32>;
}

// ---- Addresses and calls.

defvar WholeRegister = !if(Is64, 0b011, 0b010);
def : AddressPair<PseudoLLA, R_RISCV_PCREL_HI20, 0b000, OP_IMM>;
def : AddressPair<PseudoLGA, R_RISCV_GOT_HI20, WholeRegister, LOAD>;
def : AddressPair<PseudoLA_TLS_IE, R_RISCV_TLS_GOT_HI20, WholeRegister, LOAD>;
def : AddressPair<PseudoLA_TLS_GD, R_RISCV_TLS_GD_HI20, 0b000, OP_IMM>;
def : JumpPair<PseudoCALL, X1, X1>;
def : JumpPair<PseudoTAIL, X0, X6>;
def : JumpPair<PseudoFarBR, X0, Scratch>;

// ---- M.

let Predicates = [HasZmmul] in {
  defm : Row<0b0000001, OP, [MUL, MULH]>;
  def : RType<MULHU, 0b0000001, 0b011, OP>;
  if Is64 then def : RType<MULW, 0b0000001, 0b000, OP_32>;
}
let Predicates = [HasM] in {
  defm : Row<0b0000001, OP, [DIV, DIVU, REM, REMU], 0b100>;
  if Is64 then defm : Row<0b0000001, OP_32, [DIVW, DIVUW, REMW, REMUW], 0b100>;
}

// ---- A, Zabha and Zacas.

class Atomic<string stem, int width, int order, bits<5> funct5, dag inputs = (ops $rs2, $rs1)>
    : RType<Amo<stem, width, [monotonic, release, acquire, acq_rel][order]>.Opcode,
            !add(!shl(funct5, 2), order), !logtwo(!div(width, 8)), OP_AMO, !con((ops $rd), inputs)>;

foreach width = !listconcat([8, 16], Widths) in foreach order = 0...3 in {
  let Predicates = [!if(!lt(width, 32), HasZabha, HasZaamo)] in {
    def : Atomic<"AMOADD", width, order, 0b00000>;
    def : Atomic<"AMOSWAP", width, order, 0b00001>;
    def : Atomic<"AMOXOR", width, order, 0b00100>;
    def : Atomic<"AMOOR", width, order, 0b01000>;
    def : Atomic<"AMOAND", width, order, 0b01100>;
    def : Atomic<"AMOMIN", width, order, 0b10000>;
    def : Atomic<"AMOMAX", width, order, 0b10100>;
    def : Atomic<"AMOMINU", width, order, 0b11000>;
    def : Atomic<"AMOMAXU", width, order, 0b11100>;
  }
  if !lt(width, 32) then let Predicates = [HasZabha, HasZacas] in {
    def : Atomic<"AMOCAS", width, order, 0b00101, (ops $tied, $rs2, $rs1)>;
  } else let Predicates = [HasZalrsc] in {
    def : Atomic<"LR", width, order, 0b00010, (ops $rs1)> { let Inst{24-20} = 0; }
    def : Atomic<"SC", width, order, 0b00011>;
  }
}

// ---- Zba, Zbb, Zbc and Zbs.

let Predicates = [HasZba] in {
  def : RType<SH1ADD, 0b0010000, 0b010, OP>;
  def : RType<SH2ADD, 0b0010000, 0b100, OP>;
  def : RType<SH3ADD, 0b0010000, 0b110, OP>;
  if Is64 then {
    def : RType<ADD_UW, 0b0000100, 0b000, OP_32>;
    def : RType<SH1ADD_UW, 0b0010000, 0b010, OP_32>;
    def : RType<SH2ADD_UW, 0b0010000, 0b100, OP_32>;
    def : RType<SH3ADD_UW, 0b0010000, 0b110, OP_32>;
    def : IShift<SLLI_UW, 0b0000100, 0b001, OP_IMM_32, 64>;
  }
}

let Predicates = [HasZbb] in {
  def : RType<XNOR, 0b0100000, 0b100, OP>;
  defm : Row<0b0100000, OP, [ORN, ANDN], 0b110>;
  defm : Row<0b0000101, OP, [MIN, MINU, MAX, MAXU], 0b100>;
  def : RType<ROL, 0b0110000, 0b001, OP>;
  def : RType<ROR, 0b0110000, 0b101, OP>;
  def : IShift<RORI, 0b0110000, 0b101, OP_IMM, XLen>;
  def : RUnary<CLZ, 0b0110000, 0b00000, 0b001, OP_IMM>;
  def : RUnary<CTZ, 0b0110000, 0b00001, 0b001, OP_IMM>;
  def : RUnary<CPOP, 0b0110000, 0b00010, 0b001, OP_IMM>;
  def : RUnary<SEXT_B, 0b0110000, 0b00100, 0b001, OP_IMM>;
  def : RUnary<SEXT_H, 0b0110000, 0b00101, 0b001, OP_IMM>;
#ifdef RV32
  def : RUnary<ZEXT_H_RV32, 0b0000100, 0b00000, 0b100, OP>;
  def : RUnary<REV8_RV32, 0b0110100, 0b11000, 0b101, OP_IMM>;
#else
  def : RUnary<ZEXT_H_RV64, 0b0000100, 0b00000, 0b100, OP_32>;
  def : RUnary<REV8_RV64, 0b0110101, 0b11000, 0b101, OP_IMM>;
  def : RType<ROLW, 0b0110000, 0b001, OP_32>;
  def : RType<RORW, 0b0110000, 0b101, OP_32>;
  def : IShift<RORIW, 0b0110000, 0b101, OP_IMM_32, 32>;
  def : RUnary<CLZW, 0b0110000, 0b00000, 0b001, OP_IMM_32>;
  def : RUnary<CTZW, 0b0110000, 0b00001, 0b001, OP_IMM_32>;
  def : RUnary<CPOPW, 0b0110000, 0b00010, 0b001, OP_IMM_32>;
#endif
}

// Zbc and Zbkc both have the first two, and the rules ask for either.
def : RType<CLMUL, 0b0000101, 0b001, OP>;
def : RType<CLMULH, 0b0000101, 0b011, OP>;
let Predicates = [HasZbc] in def : RType<CLMULR, 0b0000101, 0b010, OP>;

multiclass SingleBit<Instruction inst, Instruction immediate, bits<7> funct7, bits<3> funct3> {
  def : RType<inst, funct7, funct3, OP>;
  def : IShift<immediate, funct7, funct3, OP_IMM, XLen>;
}
let Predicates = [HasZbs] in {
  defm : SingleBit<BSET, BSETI, 0b0010100, 0b001>;
  defm : SingleBit<BCLR, BCLRI, 0b0100100, 0b001>;
  defm : SingleBit<BINV, BINVI, 0b0110100, 0b001>;
  defm : SingleBit<BEXT, BEXTI, 0b0100100, 0b101>;
}

// ---- F, D, Zfh and Zfa.

class FormatField<Format format> {
  int Value = !cond(!eq(format, single): 0, !eq(format, double): 1, true: 2);
}
// The opcode with this stem in a format, and its `funct7`.
class InFormat<string stem, Format format, int funct5> {
  Instruction Opcode = !cast<Instruction>(stem # "_" # format.Letter);
  int Funct7 = !add(!shl(funct5, 2), FormatField<format>.Value);
}
class FloatBinary<InFormat it, bits<3> funct3> : RType<it.Opcode, it.Funct7, funct3, OP_FP>;
class FloatRounded<InFormat it> : RRounded<it.Opcode, it.Funct7, (ops $rs1, $rs2)>;
class FloatUnary<InFormat it, bits<5> funct5> : RRoundedUnary<it.Opcode, it.Funct7, funct5>;

foreach f = Formats in {
  defvar number = FormatField<f>.Value;
  let Predicates = [f.Needs] in {
    def : FloatRounded<InFormat<"FADD", f, 0b00000>>;
    def : FloatRounded<InFormat<"FSUB", f, 0b00001>>;
    def : FloatRounded<InFormat<"FMUL", f, 0b00010>>;
    def : FloatRounded<InFormat<"FDIV", f, 0b00011>>;
    def : FloatUnary<InFormat<"FSQRT", f, 0b01011>, 0>;
    def : FloatBinary<InFormat<"FSGNJ", f, 0b00100>, 0b000>;
    def : FloatBinary<InFormat<"FSGNJN", f, 0b00100>, 0b001>;
    def : FloatBinary<InFormat<"FSGNJX", f, 0b00100>, 0b010>;
    def : FloatBinary<InFormat<"FMIN", f, 0b00101>, 0b000>;
    def : FloatBinary<InFormat<"FMAX", f, 0b00101>, 0b001>;
    def : FloatBinary<InFormat<"FLE", f, 0b10100>, 0b000>;
    def : FloatBinary<InFormat<"FLT", f, 0b10100>, 0b001>;
    def : FloatBinary<InFormat<"FEQ", f, 0b10100>, 0b010>;
    def : R4Type<InFormat<"FMADD", f, 0>.Opcode, number, 0b1000011>;
    def : R4Type<InFormat<"FMSUB", f, 0>.Opcode, number, 0b1000111>;
    def : R4Type<InFormat<"FNMSUB", f, 0>.Opcode, number, 0b1001011>;
    def : R4Type<InFormat<"FNMADD", f, 0>.Opcode, number, 0b1001111>;
    defvar classify = InFormat<"FCLASS", f, 0b11100>;
    def : RUnary<classify.Opcode, classify.Funct7, 0, 0b001, OP_FP>;
    foreach n = !range(!if(Is64, 4, 2)) in {
      defvar integer = ["W", "WU", "L", "LU"][n];
      def : FloatUnary<InFormat<"FCVT_" # integer, f, 0b11000>, n>;
      def : RRoundedUnary<!cast<Instruction>("FCVT_" # f.Letter # "_" # integer), !add(0b1101000, number), n>;
    }
  }
  foreach from = Formats in if !ne(from, f) then let Predicates = [f.Holds, from.Holds] in
    def : RRoundedUnary<InFormat<"FCVT_" # f.Letter, from, 0>.Opcode, !add(0b0100000, number),
                        FormatField<from>.Value>;
  let Predicates = [f.Needs, HasZfa] in {
    def : FloatBinary<InFormat<"FMINM", f, 0b00101>, 0b010>;
    def : FloatBinary<InFormat<"FMAXM", f, 0b00101>, 0b011>;
    def : FloatUnary<InFormat<"FROUND", f, 0b01000>, 0b00100>;
    def : FloatUnary<InFormat<"FROUNDNX", f, 0b01000>, 0b00101>;
  }
}

// How a format reaches memory and X registers.
class Transfers<Format format, Instruction read, Instruction write, Instruction toFloat, Instruction toInteger> {
  Format Of = format;
  Instruction Load = read;
  Instruction Store = write;
  Instruction ToFloat = toFloat;
  Instruction ToInteger = toInteger;
  bit FitsX = !le(format.Type.Size, XLen);
}
defvar FloatTransfers = [Transfers<half, FLH, FSH, FMV_H_X, FMV_X_H>,
                         Transfers<single, FLW, FSW, FMV_W_X, FMV_X_W>,
                         Transfers<double, FLD, FSD, FMV_D_X, FMV_X_D>];
foreach it = FloatTransfers in let Predicates = [it.Of.Holds] in {
  defvar size = !logtwo(!div(it.Of.Type.Size, 8));
  def : IType<it.Load, size, LOAD_FP>;
  def : SType<it.Store, size, STORE_FP>;
  if it.FitsX then {
    def : RUnary<it.ToInteger, !add(0b1110000, FormatField<it.Of>.Value), 0, 0b000, OP_FP>;
    def : RUnary<it.ToFloat, !add(0b1111000, FormatField<it.Of>.Value), 0, 0b000, OP_FP>;
  }
}
