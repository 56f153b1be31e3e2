// The formats of 32 bits, and the numbers and symbols that their fields hold.

// ---- Operands.

// What LUI or AUIPC holds of a number, given that the next instruction adds 12 bits with a sign.
class Upper<string value> {
  string Text = "(" # value # " + 0x800) >> 12";
}

// An address of 32 bits wraps round, so on RV32 everything is within reach.
defvar Absolute = !if(Is64, "$symbol", "SignExtend64<32>($symbol)");
defvar Relative = !if(Is64, "$symbol - $place", "SignExtend64<32>($symbol - $place)");
class Reaches<string value> {
  string Text = !if(Is64, "isInt<32>(" # value # " + 0x800)", "isInt<32>(" # value # ")");
}

def R_RISCV_HI20 : GIFixup<26, MO_HI, Reaches<Absolute>.Text # " ? " # Upper<Absolute>.Text # " & 0xfffff : -1">;
def R_RISCV_LO12_I : GIFixup<27, MO_LO, "SignExtend64<12>($symbol)">;
def R_RISCV_LO12_S : GIFixup<28, MO_LO, "SignExtend64<12>($symbol)">;
def R_RISCV_TPREL_HI20 : GIFixup<29, MO_TPREL_HI>;
def R_RISCV_TPREL_LO12_I : GIFixup<30, MO_TPREL_LO>;
def R_RISCV_TPREL_LO12_S : GIFixup<31, MO_TPREL_LO>;
let IsCall = true in class R_RISCV_CALL_PLT<GITargetFlags flags> : GIFixup<19, flags, Relative>;
// The instruction after AUIPC has R_RISCV_PCREL_LO12_I.
let PairedELFType = 24 in {
  let ThroughGOT = true in def R_RISCV_GOT_HI20 : GIFixup<20, ?, Relative>;
  def R_RISCV_TLS_GOT_HI20 : GIFixup<21, ?>;
  def R_RISCV_TLS_GD_HI20 : GIFixup<22, ?>;
  def R_RISCV_PCREL_HI20 : GIFixup<23, ?, Relative>;
}

class Signed<int width, int scale = 1> : Operand<iXLen>, GISigned<width, scale>;
class Unsigned<int width, int scale = 1> : Operand<iXLen>, GIUnsigned<width, scale>;

def i_immediate : Signed<12>, GIEncoded<"", [R_RISCV_LO12_I, R_RISCV_TPREL_LO12_I]>;
def s_immediate : Signed<12>, GIEncoded<"", [R_RISCV_LO12_S, R_RISCV_TPREL_LO12_S]>;
def u_immediate : Unsigned<20>, GIEncoded<"", [R_RISCV_HI20, R_RISCV_TPREL_HI20]>;
def rounding_mode : Unsigned<3>, GIEncoded<"$value == 5 || $value == 6 ? -1 : $value">;

// A distance that AUIPC and the next instruction share.
class Far<list<GIFixup> fixups> : Operand<iXLen>, GIEncoded<
  Reaches<"$value">.Text # " ? (($value + 0x800) & 0xfffff000) | ($value & 0xfff) : -1", fixups>;

// ---- Formats.

defvar LOAD = 0b0000011;
defvar LOAD_FP = 0b0000111;
defvar OP_IMM = 0b0010011;
defvar OP_AUIPC = 0b0010111;
defvar OP_IMM_32 = 0b0011011;
defvar STORE = 0b0100011;
defvar STORE_FP = 0b0100111;
defvar OP_AMO = 0b0101111;
defvar OP = 0b0110011;
defvar OP_LUI = 0b0110111;
defvar OP_32 = 0b0111011;
defvar OP_FP = 0b1010011;
defvar BRANCH = 0b1100011;
defvar OP_JALR = 0b1100111;
defvar OP_JAL = 0b1101111;

class Fixed<Instruction inst, bits<32> word> : GIEncoding<inst, (ops)> {
  bits<32> Inst = word;
}

// Each format takes the fields that it has of these.
class Encoding32<Instruction inst, dag operands, bits<7> opcode> : GIEncoding<inst, operands> {
  bits<32> Inst;
  bits<5> rd;
  bits<5> rs1;
  bits<5> rs2;
  let Inst{6-0} = opcode;
}

class RType<Instruction inst, bits<7> funct7, bits<3> funct3, bits<7> opcode,
            dag operands = (ops $rd, $rs1, $rs2)> : Encoding32<inst, operands, opcode> {
  let Inst{31-25} = funct7;
  let Inst{24-20} = rs2;
  let Inst{19-15} = rs1;
  let Inst{14-12} = funct3;
  let Inst{11-7} = rd;
}

// The field of the second input holds more of the opcode.
class RUnary<Instruction inst, bits<7> funct7, bits<5> funct5, bits<3> funct3, bits<7> opcode>
    : RType<inst, funct7, funct3, opcode, (ops $rd, $rs1)> {
  let Inst{24-20} = funct5;
}

class RRounded<Instruction inst, bits<7> funct7, dag inputs, bits<7> opcode = OP_FP>
    : RType<inst, funct7, 0, opcode, !con((ops $rd), inputs, (ops rounding_mode:$rm))> {
  bits<3> rm;
  let Inst{14-12} = rm;
}

class RRoundedUnary<Instruction inst, bits<7> funct7, bits<5> funct5> : RRounded<inst, funct7, (ops $rs1)> {
  let Inst{24-20} = funct5;
}

class R4Type<Instruction inst, bits<2> format, bits<7> opcode>
    : RRounded<inst, 0, (ops $rs1, $rs2, $rs3), opcode> {
  bits<5> rs3;
  let Inst{31-27} = rs3;
  let Inst{26-25} = format;
}

class IType<Instruction inst, bits<3> funct3, bits<7> opcode>
    : RType<inst, 0, funct3, opcode, (ops $rd, $rs1, i_immediate:$imm)> {
  bits<12> imm;
  let Inst{31-20} = imm;
}

// `width` is that of what is shifted.
class IShift<Instruction inst, bits<7> funct7, bits<3> funct3, bits<7> opcode, int width>
    : RType<inst, funct7, funct3, opcode, (ops $rd, $rs1, Unsigned<!logtwo(width)>:$shamt)> {
  bits<6> shamt;
  let Inst{25-20} = shamt;
}

class SType<Instruction inst, bits<3> funct3, bits<7> opcode>
    : RType<inst, 0, funct3, opcode, (ops $rs2, $rs1, s_immediate:$imm)> {
  bits<12> imm;
  let Inst{31-25} = imm{11-5};
  let Inst{11-7} = imm{4-0};
}

class BType<Instruction inst, bits<3> funct3>
    : RType<inst, 0, funct3, BRANCH, (ops $rs1, $rs2, Signed<12, 2>:$imm)> {
  bits<13> imm;
  let Inst{31-25} = {imm{12}, imm{10-5}};
  let Inst{11-7} = {imm{4-1}, imm{11}};
}

class UType<Instruction inst, bits<7> opcode> : Encoding32<inst, (ops $rd, u_immediate:$imm), opcode> {
  bits<20> imm;
  let Inst{31-12} = imm;
  let Inst{11-7} = rd;
}

class JType<Instruction inst> : Encoding32<inst, (ops $rd, Signed<20, 2>:$imm), OP_JAL> {
  bits<21> imm;
  let Inst{31-12} = {imm{20}, imm{10-1}, imm{11}, imm{19-12}};
  let Inst{11-7} = rd;
}

// AUIPC and an instruction of the I type that reads its result, which one relocation must serve.
class AuipcPair<Instruction inst, dag operands, bits<3> funct3, bits<7> opcode>
    : GIEncoding<inst, operands> {
  bits<32> to;
  bits<64> Inst;
  let Inst{63-52} = to{11-0};
  let Inst{46-44} = funct3;
  let Inst{38-32} = opcode;
  let Inst{31-12} = to{31-12};
  let Inst{6-0} = OP_AUIPC;
}

class AddressPair<Instruction inst, GIFixup fixup, bits<3> funct3, bits<7> opcode>
    : AuipcPair<inst, (ops GPRNoX0:$rd, Far<[fixup]>:$to), funct3, opcode> {
  bits<5> rd;
  let Inst{51-47} = rd;
  let Inst{43-39} = rd;
  let Inst{11-7} = rd;
}

class JumpPair<Instruction inst, Register link, Register through>
    : AuipcPair<inst, (ops Far<[R_RISCV_CALL_PLT<MO_CALL>, R_RISCV_CALL_PLT<?>]>:$to), 0, OP_JALR> {
  let Inst{51-47} = through.HWEncoding{4-0};
  let Inst{43-39} = link.HWEncoding{4-0};
  let Inst{11-7} = through.HWEncoding{4-0};
}
