// The instructions of 16 bits, each with those of 32 that it stands for. No rule builds one.

let isAllocatable = false in {
  def SP : Integers<(add X2)>;
  def GPRNoX0X2 : Integers<(sub GPR, X0, X2)>;
}

class Nonzero<int width> : GIEncoded<"$value == 0 ? -1 : $value & " # !sub(!shl(1, width), 1)>;
def nonzero6 : Signed<6>, Nonzero<6>;
def short_shift : Unsigned<!logtwo(XLen)>, Nonzero<6>;
def stack_step : Signed<6, 16>, Nonzero<10>;
def stack_offset : Unsigned<8, 4>, Nonzero<10>;
def short_upper : Unsigned<20>,
    GIEncoded<"$value != 0 && isInt<6>(SignExtend64<20>($value)) ? $value & 63 : -1">;

// ---- Formats. A field of three bits takes the low bits of a register from 8 to 15.

class Short<dag results, dag inputs, bits<3> funct3, bits<2> quadrant> : Op<results, inputs> {
  let Predicates = [HasZca];
  bits<16> Inst;
  bits<5> rd;
  bits<5> rs1;
  bits<5> rs2;
  let Inst{15-13} = funct3;
  let Inst{1-0} = quadrant;
}

class ShortFixed<bits<16> word> : Short<(outs), (ins), 0, 0> {
  let Inst = word;
}

class CI<dag results, dag inputs, bits<3> funct3, bits<2> quadrant> : Short<results, inputs, funct3, quadrant> {
  bits<6> imm;
  let Inst{12-2} = {imm{5}, rd, imm{4-0}};
}

let Constraints = "$rd = $tied" in {
  class CIUpdate<Operand immediate, bits<3> funct3, bits<2> quadrant>
      : CI<(outs GPRNoX0:$rd), (ins GPRNoX0:$tied, immediate:$imm), funct3, quadrant>;

  class CBUpdate<Operand immediate, bits<2> funct2>
      : CI<(outs GPRC:$rd), (ins GPRC:$tied, immediate:$imm), 0b100, 0b01> {
    let Inst{11-10} = funct2;
  }

  class CA<bits<3> high, bits<2> funct2> : Short<(outs GPRC:$rd), (ins GPRC:$tied, GPRC:$rs2), 0b100, 0b01> {
    let Inst{12-2} = {high, rd{2-0}, funct2, rs2{2-0}};
  }

  let Predicates = [HasZcb] in
  class CU<bits<3> funct3> : Short<(outs GPRC:$rd), (ins GPRC:$tied), 0b100, 0b01> {
    let Inst{12-2} = {0b111, rd{2-0}, 0b11, funct3};
  }
}

class CR<dag results, dag inputs, bit high> : Short<results, inputs, 0b100, 0b10> {
  let Inst{12-2} = {high, rd, rs2};
}

class CRJump<bit links> : CR<(outs), (ins GPRNoX0:$rs1), links> {
  let Inst{11-7} = rs1;
  let Inst{6-2} = 0;
}

class CB<bits<3> funct3> : Short<(outs), (ins GPRC:$rs1, Signed<8, 2>:$imm), funct3, 0b01> {
  bits<9> imm;
  let Inst{12-2} = {imm{8}, imm{4-3}, rs1{2-0}, imm{7-6}, imm{2-1}, imm{5}};
}

// A load or a store of `$rd`.
class ShortAccess<bit stores, RegisterClass values, RegisterClass bases, Operand offset, bits<3> funct3,
                  bits<2> quadrant>
    : Short<!if(stores, (outs), (outs values:$rd)),
            !con(!if(stores, (ins values:$rd), (ins)), (ins bases:$rs1, offset:$imm)), funct3, quadrant> {
  let mayLoad = !not(stores);
  let mayStore = stores;
  bits<9> imm;
}

class CLS4<bit stores, RegisterClass values, bits<3> funct3>
    : ShortAccess<stores, values, GPRC, Unsigned<5, 4>, funct3, 0b00> {
  let Inst{12-2} = {imm{5-3}, rs1{2-0}, imm{2}, imm{6}, rd{2-0}};
}
class CLS8<bit stores, RegisterClass values, bits<3> funct3>
    : ShortAccess<stores, values, GPRC, Unsigned<5, 8>, funct3, 0b00> {
  let Inst{12-2} = {imm{5-3}, rs1{2-0}, imm{7-6}, rd{2-0}};
}
class CILoad4<RegisterClass values, bits<3> funct3> : ShortAccess<false, values, SP, Unsigned<6, 4>, funct3, 0b10> {
  let Inst{12-2} = {imm{5}, rd, imm{4-2}, imm{7-6}};
}
class CILoad8<RegisterClass values, bits<3> funct3> : ShortAccess<false, values, SP, Unsigned<6, 8>, funct3, 0b10> {
  let Inst{12-2} = {imm{5}, rd, imm{4-3}, imm{8-6}};
}
class CSS4<RegisterClass values, bits<3> funct3> : ShortAccess<true, values, SP, Unsigned<6, 4>, funct3, 0b10> {
  let Inst{12-2} = {imm{5-2}, imm{7-6}, rd};
}
class CSS8<RegisterClass values, bits<3> funct3> : ShortAccess<true, values, SP, Unsigned<6, 8>, funct3, 0b10> {
  let Inst{12-2} = {imm{5-3}, imm{8-6}, rd};
}
let Predicates = [HasZcb] in {
  class CLS1<bit stores> : ShortAccess<stores, GPRC, GPRC, Unsigned<2>, 0b100, 0b00> {
    let Inst{12-2} = {0, stores, 0, rs1{2-0}, imm{0}, imm{1}, rd{2-0}};
  }
  class CLS2<bit stores, bit signed> : ShortAccess<stores, GPRC, GPRC, Unsigned<1, 2>, 0b100, 0b00> {
    let Inst{12-2} = {0, stores, 1, rs1{2-0}, signed, imm{1}, rd{2-0}};
  }
}

// ---- Instructions.

def C_UNIMP : ShortFixed<0x0000>;
def C_EBREAK : ShortFixed<0x9002>;

def C_LI : CI<(outs GPRNoX0:$rd), (ins Signed<6>:$imm), 0b010, 0b01>;
def C_LUI : CI<(outs GPRNoX0X2:$rd), (ins short_upper:$imm), 0b011, 0b01>;
def C_ADDI : CIUpdate<nonzero6, 0b000, 0b01>;
def C_SLLI : CIUpdate<short_shift, 0b000, 0b10>;
def C_SRLI : CBUpdate<short_shift, 0b00>;
def C_SRAI : CBUpdate<short_shift, 0b01>;
def C_ANDI : CBUpdate<Signed<6>, 0b10>;
def C_SUB : CA<0b011, 0b00>;
def C_XOR : CA<0b011, 0b01>;
def C_OR : CA<0b011, 0b10>;
def C_AND : CA<0b011, 0b11>;
def C_MV : CR<(outs GPRNoX0:$rd), (ins GPRNoX0:$rs2), 0>;
let Constraints = "$rd = $tied" in {
  def C_ADD : CR<(outs GPRNoX0:$rd), (ins GPRNoX0:$tied, GPRNoX0:$rs2), 1>;
  def C_ADDI16SP : Short<(outs SP:$rd), (ins SP:$tied, stack_step:$imm), 0b011, 0b01> {
    bits<10> imm;
    let Inst{12-2} = {imm{9}, rd, imm{4}, imm{6}, imm{8-7}, imm{5}};
  }
}
def C_ADDI4SPN : Short<(outs GPRC:$rd), (ins SP:$rs1, stack_offset:$imm), 0b000, 0b00> {
  bits<10> imm;
  let Inst{12-2} = {imm{5-4}, imm{9-6}, imm{2}, imm{3}, rd{2-0}};
}

def C_JR : CRJump<false>;
def C_JALR : CRJump<true>;
def C_BEQZ : CB<0b110>;
def C_BNEZ : CB<0b111>;
def C_J : Short<(outs), (ins Signed<11, 2>:$imm), 0b101, 0b01> {
  bits<12> imm;
  let Inst{12-2} = {imm{11}, imm{4}, imm{9-8}, imm{10}, imm{6}, imm{7}, imm{3-1}, imm{5}};
}

def C_LW : CLS4<false, GPRC, 0b010>;
def C_SW : CLS4<true, GPRC, 0b110>;
def C_LWSP : CILoad4<GPRNoX0, 0b010>;
def C_SWSP : CSS4<GPR, 0b110>;
def C_FLD : CLS8<false, FPR64C, 0b001>;
def C_FSD : CLS8<true, FPR64C, 0b101>;
def C_FLDSP : CILoad8<FPR64, 0b001>;
def C_FSDSP : CSS8<FPR64, 0b101>;

def C_LBU : CLS1<false>;
def C_SB : CLS1<true>;
def C_LHU : CLS2<false, false>;
def C_LH : CLS2<false, true>;
def C_SH : CLS2<true, false>;
def C_ZEXT_B : CU<0b000>;
def C_SEXT_B : CU<0b001>;
def C_ZEXT_H : CU<0b010>;
def C_SEXT_H : CU<0b011>;
def C_NOT : CU<0b101>;
let Predicates = [HasZcb] in def C_MUL : CA<0b111, 0b10>;

// ---- What they stand for. An operand that does not fit leaves the long form.

class ShortenAccess<Instruction long, Instruction short>
    : GIShorten<(long $x, $at, $offset), [(short $x, $at, $offset)]>;
multiclass ShortenAccesses<Instruction long, Instruction short, Instruction onStack> {
  def : ShortenAccess<long, onStack>;
  def : ShortenAccess<long, short>;
}
class ShortenUpdate<Instruction long, Instruction short> : GIShorten<(long $d, $d, $b), [(short $d, $d, $b)]>;
multiclass ShortenCommuted<Instruction long, Instruction short> {
  def : ShortenUpdate<long, short>;
  def : GIShorten<(long $d, $b, $d), [(short $d, $d, $b)]>;
}

let Predicates = [HasZca] in {
  def : GIShorten<(UNIMP), [(C_UNIMP)]>;
  def : GIShorten<(EBREAK), [(C_EBREAK)]>;
  def : GIShorten<(LUI $d, $c), [(C_LUI $d, $c)]>;
  def : GIShorten<(ADDI $d, X0, $c), [(C_LI $d, $c)]>;
  def : GIShorten<(ADDI $d, $a, 0), [(C_MV $d, $a)]>;
  def : ShortenUpdate<ADDI, C_ADDI>;
  def : GIShorten<(ADDI X2, X2, $c), [(C_ADDI16SP X2, X2, $c)]>;
  def : GIShorten<(ADDI $d, X2, $c), [(C_ADDI4SPN $d, X2, $c)]>;
  def : ShortenUpdate<SLLI, C_SLLI>;
  def : ShortenUpdate<SRLI, C_SRLI>;
  def : ShortenUpdate<SRAI, C_SRAI>;
  def : ShortenUpdate<ANDI, C_ANDI>;
  def : ShortenUpdate<SUB, C_SUB>;
  def : GIShorten<(ADD $d, X0, $a), [(C_MV $d, $a)]>;
  def : GIShorten<(ADD $d, $a, X0), [(C_MV $d, $a)]>;
  defm : ShortenCommuted<ADD, C_ADD>;
  defm : ShortenCommuted<AND, C_AND>;
  defm : ShortenCommuted<OR, C_OR>;
  defm : ShortenCommuted<XOR, C_XOR>;

  def : GIShorten<(JAL X0, $to), [(C_J $to)]>;
  def : GIShorten<(JALR X0, $at, 0), [(C_JR $at)]>;
  def : GIShorten<(JALR X1, $at, 0), [(C_JALR $at)]>;
  def : GIShorten<(BEQ $a, X0, $to), [(C_BEQZ $a, $to)]>;
  def : GIShorten<(BEQ X0, $a, $to), [(C_BEQZ $a, $to)]>;
  def : GIShorten<(BNE $a, X0, $to), [(C_BNEZ $a, $to)]>;
  def : GIShorten<(BNE X0, $a, $to), [(C_BNEZ $a, $to)]>;

  defm : ShortenAccesses<LW, C_LW, C_LWSP>;
  defm : ShortenAccesses<SW, C_SW, C_SWSP>;
}

// C has these, but Zca alone leaves their encodings to other extensions.
foreach needs = [HasC, HasZcd] in let Predicates = [needs] in {
  defm : ShortenAccesses<FLD, C_FLD, C_FLDSP>;
  defm : ShortenAccesses<FSD, C_FSD, C_FSDSP>;
}

let Predicates = [HasZcb] in {
  def : ShortenAccess<LBU, C_LBU>;
  def : ShortenAccess<LHU, C_LHU>;
  def : ShortenAccess<LH, C_LH>;
  def : ShortenAccess<SB, C_SB>;
  def : ShortenAccess<SH, C_SH>;
  def : GIShorten<(ANDI $d, $d, 255), [(C_ZEXT_B $d, $d)]>;
  def : GIShorten<(XORI $d, $d, -1), [(C_NOT $d, $d)]>;
  def : GIShorten<(SEXT_B $d, $d), [(C_SEXT_B $d, $d)]>;
  def : GIShorten<(SEXT_H $d, $d), [(C_SEXT_H $d, $d)]>;
  def : GIShorten<(!cast<Instruction>("ZEXT_H_RV" # !cast<string>(XLen)) $d, $d), [(C_ZEXT_H $d, $d)]>;
  defm : ShortenCommuted<MUL, C_MUL>;
}

// ---- Where RV32 and RV64 differ.

#ifdef RV32
def C_FLW : CLS4<false, FPR32C, 0b011>;
def C_FSW : CLS4<true, FPR32C, 0b111>;
def C_FLWSP : CILoad4<FPR32, 0b011>;
def C_FSWSP : CSS4<FPR32, 0b111>;

foreach needs = [HasC, HasZcf] in let Predicates = [needs] in {
  defm : ShortenAccesses<FLW, C_FLW, C_FLWSP>;
  defm : ShortenAccesses<FSW, C_FSW, C_FSWSP>;
}
#else
def C_LD : CLS8<false, GPRC, 0b011>;
def C_SD : CLS8<true, GPRC, 0b111>;
def C_LDSP : CILoad8<GPRNoX0, 0b011>;
def C_SDSP : CSS8<GPR, 0b111>;
def C_ADDIW : CIUpdate<Signed<6>, 0b001, 0b01>;
def C_SUBW : CA<0b111, 0b00>;
def C_ADDW : CA<0b111, 0b01>;
def C_ZEXT_W : CU<0b100>;

let Predicates = [HasZca] in {
  defm : ShortenAccesses<LD, C_LD, C_LDSP>;
  defm : ShortenAccesses<SD, C_SD, C_SDSP>;
  def : GIShorten<(ADDIW $d, X0, $c), [(C_LI $d, $c)]>;
  def : ShortenUpdate<ADDIW, C_ADDIW>;
  def : ShortenUpdate<SUBW, C_SUBW>;
  defm : ShortenCommuted<ADDW, C_ADDW>;
}
let Predicates = [HasZcb] in def : GIShorten<(ADD_UW $d, $d, X0), [(C_ZEXT_W $d, $d)]>;
#endif
