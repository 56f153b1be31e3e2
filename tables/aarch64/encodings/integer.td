// The encodings of instructions/integer.td.

def sum_imm : GIUnsigned<12>, GIEncoded<"", [
  InPage<277, MO_PAGEOFF, 1>,  // R_AARCH64_ADD_ABS_LO12_NC
  GIFixup<549, MO_TLS_HI12>,   // R_AARCH64_TLSLE_ADD_TPREL_HI12
  GIFixup<551, MO_TLS_LO12>,   // R_AARCH64_TLSLE_ADD_TPREL_LO12_NC
  GIFixup<564, MO_TLS_DESC>]>; // R_AARCH64_TLSDESC_ADD_LO12
def sum_shift : GIRange<0, 1, 12>, GIEncoded<"$value % 12 ? -1 : $value / 12">;

class SumImmediate<string name, bits<32> word>
    : WithRdRn<name, (ops $Rd, $Rn, sum_imm:$imm12, sum_shift:$sh), word> {
  bits<12> imm12;
  bits<1> sh;
  let Inst{22} = sh{0};
  let Inst{21-10} = imm12;
}

// The operand is 64 times the kind of shift, plus the amount. There are so many `kinds`.
class ShiftedRegister<string name, IntWidth width, int kinds, bits<32> word> : WithRdRnRm<name,
    (ops $Rd, $Rn, $Rm, Field<0, !add(!mul(!sub(kinds, 1), 64), width.Bits, -1),
                              "($value & 63) < " # width.Bits # " ? $value : -1">:$shift), word> {
  bits<8> shift;
  let Inst{23-22} = shift{7-6};
  let Inst{15-10} = shift{5-0};
}

// The operand is 8 times the kind of extension, plus a shift of up to 4. `suits` tests the low two bits
// of the kind, which are 3 just where Rm has 64 bits.
class ExtendedRegister<string name, string suits, bits<32> word> : WithRdRnRm<name,
    (ops $Rd, $Rn, $Rm,
         Field<0, 60, "($value & 7) <= 4 && ($value >> 3 & 3) " # suits # " ? $value : -1">:$extend), word> {
  bits<6> extend;
  let Inst{15-10} = extend;
}

// The operand is N:immr:imms already. A run of ones may not fill its element.
class MaskImmediate<string name, IntWidth width, bits<32> word> : WithRdRn<name,
    (ops $Rd, $Rn, Field<0, !sub(!mul(width.Bits, 128), 1),
         "popcount(uint32_t(($value >> 6 & 64) | (~$value & 63))) > 1 ? $value : -1">:$mask), word> {
  bits<13> mask;
  let Inst{22-10} = mask;
}

class BitField<string name, dag registers, Field position, bits<32> word>
    : WithRdRn<name, !con(registers, (ops position:$immr, position:$imms)), word> {
  bits<6> immr;
  bits<6> imms;
  let Inst{21-16} = immr;
  let Inst{15-10} = imms;
}

class WideMove<string name, dag registers, IntWidth width, bits<32> word>
    : WithRd<name, !con(registers, (ops $imm16, GIRange<0, !sub(!div(width.Bits, 16), 1), 16>:$shift)), word> {
  bits<16> imm16;
  bits<6> shift;
  let Inst{22-21} = shift{5-4};
  let Inst{20-5} = imm16;
}

foreach width = IntWidths in {
  defvar L = width.Letter;
  defvar sf = SixtyFour<width>.Bit;

  foreach it = [Stem<"ADD", 0>, Stem<"ADDS", 0x20000000>, Stem<"SUB", 0x40000000>,
                Stem<"SUBS", 0x60000000>] in {
    defvar word = !or(it.Word, sf);
    def : SumImmediate<it.Name # L # "ri", !or(word, 0x11000000)>;
    def : ShiftedRegister<it.Name # L # "rs", width, 3, !or(word, 0x0B000000)>;
    if !ne(it.Name, "ADDS") then
      def : ExtendedRegister<it.Name # L # "rx", !if(sf, "< 3", "<= 3"), !or(word, 0x0B200000)>;
  }
  foreach it = [Stem<"AND", 0>, Stem<"ORR", 0x20000000>, Stem<"EOR", 0x40000000>,
                Stem<"ANDS", 0x60000000>] in {
    def : MaskImmediate<it.Name # L # "ri", width, !or(it.Word, sf, 0x12000000)>;
    def : ShiftedRegister<it.Name # L # "rs", width, 4, !or(it.Word, sf, 0x0A000000)>;
  }
  foreach it = [Stem<"BIC", 0x0A200000>, Stem<"ORN", 0x2A200000>, Stem<"EON", 0x4A200000>] in
    def : ShiftedRegister<it.Name # L # "rs", width, 4, !or(it.Word, sf)>;

  foreach it = [Stem<"RBIT", 0x5AC00000>, Stem<"REV16", 0x5AC00400>,
                Stem<"REV", !if(sf, 0x5AC00C00, 0x5AC00800)>, Stem<"CLZ", 0x5AC01000>,
                Stem<"CLS", 0x5AC01400>, Stem<"CTZ", 0x5AC01800>, Stem<"CNT", 0x5AC01C00>,
                Stem<"ABS", 0x5AC02000>] in
    def : OneSource<it.Name # L # "r", !or(it.Word, sf)>;
  foreach it = [Stem<"UDIV", 0x1AC00800>, Stem<"SDIV", 0x1AC00C00>, Stem<"LSLV", 0x1AC02000>,
                Stem<"LSRV", 0x1AC02400>, Stem<"ASRV", 0x1AC02800>, Stem<"RORV", 0x1AC02C00>,
                Stem<"ADCS", 0x3A000000>, Stem<"SBCS", 0x7A000000>] in
    def : TwoSources<it.Name # L # "r", !or(it.Word, sf)>;
  foreach it = [Stem<"MADD", 0x1B000000>, Stem<"MSUB", 0x1B008000>] in
    def : ThreeSources<it.Name # L # "rrr", !or(it.Word, sf)>;

  foreach it = [Stem<"SMAX", 0>, Stem<"UMAX", 1>, Stem<"SMIN", 2>, Stem<"UMIN", 3>] in {
    def : TwoSources<it.Name # L # "rr", !or(0x1AC06000, sf, !shl(it.Word, 10))>;
    defvar limit = !if(!and(it.Word, 1), Field<0, 255>, Field<-128, 127>);
    def : WithRdRn<it.Name # L # "ri", (ops $Rd, $Rn, limit:$imm8), !or(0x11C00000, sf, !shl(it.Word, 18))> {
      bits<8> imm8;
      let Inst{17-10} = imm8;
    }
  }

  // These repeat `sf` in the bit N.
  defvar sf_n = !or(sf, !srl(sf, 9));
  defvar position = Field<0, !sub(width.Bits, 1)>;
  def : BitField<"SBFM" # L # "ri", (ops $Rd, $Rn), position, !or(0x13000000, sf_n)>;
  def : BitField<"BFM" # L # "ri", (ops $Rd, ?, $Rn), position, !or(0x33000000, sf_n)>;
  def : BitField<"UBFM" # L # "ri", (ops $Rd, $Rn), position, !or(0x53000000, sf_n)>;
  def : WithRdRnRm<"EXTR" # L # "rri", (ops $Rd, $Rn, $Rm, position:$imms), !or(0x13800000, sf_n)> {
    bits<6> imms;
    let Inst{15-10} = imms;
  }

  def : WideMove<"MOVN" # L # "i", (ops $Rd), width, !or(0x12800000, sf)>;
  def : WideMove<"MOVZ" # L # "i", (ops $Rd), width, !or(0x52800000, sf)>;
  def : WideMove<"MOVK" # L # "i", (ops $Rd, ?), width, !or(0x72800000, sf)>;

  foreach it = [Stem<"CSEL", 0x1A800000>, Stem<"CSINC", 0x1A800400>, Stem<"CSINV", 0x5A800000>,
                Stem<"CSNEG", 0x5A800400>] in
    def : Selecting<it.Name # L # "r", !or(it.Word, sf)>;
  def : ComparingIf<"CCMP" # L # "r", !or(0x7A400000, sf)>;
  def : ComparingIf<"CCMP" # L # "i", !or(0x7A400800, sf)>;
  def : ComparingIf<"CCMN" # L # "i", !or(0x3A400800, sf)>;
}

def : ExtendedRegister<"ADDXrx64", "== 3", 0x8B200000>;
def : ExtendedRegister<"SUBSXrx64", "== 3", 0xEB200000>;

foreach sign = [Stem<"S", 0>, Stem<"U", 0x00800000>] in {
  def : TwoSources<sign.Name # "MULHrr", !or(0x9B407C00, sign.Word)>;
  def : ThreeSources<sign.Name # "MADDLrrr", !or(0x9B200000, sign.Word)>;
  def : ThreeSources<sign.Name # "MSUBLrrr", !or(0x9B208000, sign.Word)>;
}
