// The encodings of instructions/memory.td.

def got_entry : InPage<312, MO_GOT, 8> { let ThroughGOT = true; } // R_AARCH64_LD64_GOT_LO12_NC
defvar TableEntries = [
  got_entry,
  GIFixup<542, MO_TLS>,       // R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC
  GIFixup<563, MO_TLS_DESC>]; // R_AARCH64_TLSDESC_LD64_LO12

// The relocations are R_AARCH64_LDST8_ABS_LO12_NC and its kin.
class ScaledOffset<int bytes> : GIUnsigned<12>, GIEncoded<"", !listconcat(
  [InPage<[278, 284, 285, 286, 299][!logtwo(bytes)], MO_PAGEOFF, bytes>]<GIFixup>,
  !if(!eq(bytes, 8), TableEntries, []))>;

class ScaledAccess<string name, int bytes, bits<32> word>
    : WithRdRn<name, (ops $Rd, $Rn, ScaledOffset<bytes>:$imm12), word> {
  bits<12> imm12;
  let Inst{21-10} = imm12;
}
class UnscaledAccess<string name, dag registers, bits<32> word>
    : WithRdRn<name, !con(registers, (ops GISigned<9>:$imm9)), word> {
  bits<9> imm9;
  let Inst{20-12} = imm9;
}
class IndexedAccess<string name, bits<32> word>
    : WithRdRnRm<name, (ops $Rd, $Rn, $Rm, $is_signed, $is_scaled), word> {
  bits<1> is_signed;
  bits<1> is_scaled;
  let Inst{15} = is_signed{0};
  let Inst{12} = is_scaled{0};
}

foreach moved = !listconcat(IntTransfers, SignedTransfers, SimdTransfers) in {
  defvar bytes = !div(moved.Bits, 8);
  defvar is_simd = !and(!ne(moved.Regs, GPR32), !ne(moved.Regs, GPR64));
  // Sixteen bytes have the size of one, and the bit that otherwise asks for the sign.
  defvar kind = !or(!shl(!and(!logtwo(bytes), 3), 30), !shl(is_simd, 26),
                    !shl(!or(!eq(bytes, 16), !not(moved.Stored)), 23));
  defvar load = Stem<"LD", !if(!or(moved.Stored, !eq(moved.Regs, GPR32)), 0x00400000, 0)>;
  foreach way = !if(moved.Stored, [load, Stem<"ST", 0>], [load]) in {
    defvar name = way.Name # "R" # moved.Stem;
    defvar word = !or(kind, way.Word);
    def : ScaledAccess<name # "ui", bytes, !or(word, 0x39000000)>;
    def : UnscaledAccess<way.Name # "UR" # moved.Stem # "i", (ops $Rd, $Rn), !or(word, 0x38000000)>;
    def : UnscaledAccess<name # "post", (ops ?, $Rd, $Rn), !or(word, 0x38000400)>;
    def : UnscaledAccess<name # "pre", (ops ?, $Rd, $Rn), !or(word, 0x38000C00)>;
    def : IndexedAccess<name # "roW", !or(word, 0x38204800)>;
    def : IndexedAccess<name # "roX", !or(word, 0x38206800)>;
  }
}
def : ScaledAccess<"PRFMui", 8, 0xF9800000>;

class TwoRegisters<string name, dag operands, bits<32> word> : WithRdRn<name, operands, word> {
  bits<5> Rt2;
  let Inst{14-10} = Rt2;
}
foreach it = [Stem<"W", 0x29000000>, Stem<"X", 0xA9000000>, Stem<"S", 0x2D000000>,
              Stem<"D", 0x6D000000>, Stem<"Q", 0xAD000000>] in
foreach way = [Stem<"LDP", 0x00400000>, Stem<"STP", 0>] in
  def : TwoRegisters<way.Name # it.Name # "i", (ops $Rd, $Rt2, $Rn, GISigned<7>:$imm7), !or(it.Word, way.Word)> {
    bits<7> imm7;
    let Inst{21-15} = imm7;
  }

// ---- Structures and lanes.

foreach v = Arrangements in {
  defvar shape = !or(!shl(v.Full, 30), !shl(v.Lane.Log2Bytes, 10));
  def : OneSource<"LD1R" # v.Lanes, !or(0x0D40C000, shape)>;
  foreach it = [Stem<"2Two", 0x0C008000>, Stem<"3Three", 0x0C004000>, Stem<"4Four", 0x0C000000>] in {
    def : OneSource<"LD" # it.Name # v.Lanes, !or(it.Word, shape, 0x00400000)>;
    def : OneSource<"ST" # it.Name # v.Lanes, !or(it.Word, shape)>;
  }
}

// Q:S:size is the lane's first byte. A doubleword has the opcode of a word, and a 1 in the lowest of those bits.
class LaneAccess<string name, dag registers, ScalarWidth lane, bits<32> word> : WithRdRn<name,
    !con(registers, (ops Field<0, lane.LastLane, "$value << " # lane.Log2Bytes # !if(!eq(lane, d), " | 1", "")>:$place,
                         $Rn)),
    !or(word, [0, 0x4000, 0x8000, 0x8000][lane.Log2Bytes])> {
  bits<4> place;
  let Inst{30} = place{3};
  let Inst{12-10} = place{2-0};
}
foreach lane = LaneWidths in {
  def : LaneAccess<"LD1i" # lane.Bits, (ops $Rd, ?), lane, 0x0D400000>;
  def : LaneAccess<"ST1i" # lane.Bits, (ops $Rd), lane, 0x0D000000>;
}

// ---- Atomics. Rm is what the manual calls Rs.

foreach size = AtomicWidths in {
  defvar sized = !shl(!logtwo(!div(size.Bits, 8)), 30);
  foreach it = [Stem<"LDAR", 0x08DFFC00>, Stem<"LDAPR", 0x38BFC000>, Stem<"STLR", 0x089FFC00>,
                Stem<"LDXR", 0x085F7C00>, Stem<"LDAXR", 0x085FFC00>] in
    def : OneSource<it.Name # size.Letter, !or(it.Word, sized)>;
  foreach it = [Stem<"STXR", 0x08007C00>, Stem<"STLXR", 0x0800FC00>] in
    def : WithRdRnRm<it.Name # size.Letter, (ops $Rm, $Rd, $Rn), !or(it.Word, sized)>;

  foreach acquires = [0, 1] in foreach releases = [0, 1] in {
    defvar suffix = !if(acquires, "A", "") # !if(releases, "L", "") # size.Letter;
    def : WithRdRnRm<"CAS" # suffix, (ops $Rm, ?, $Rd, $Rn),
                     !or(0x08A07C00, sized, !shl(acquires, 22), !shl(releases, 15))>;
    foreach it = [Stem<"LDADD", 0x38200000>, Stem<"LDCLR", 0x38201000>, Stem<"LDEOR", 0x38202000>,
                  Stem<"LDSET", 0x38203000>, Stem<"LDSMAX", 0x38204000>, Stem<"LDSMIN", 0x38205000>,
                  Stem<"LDUMAX", 0x38206000>, Stem<"LDUMIN", 0x38207000>, Stem<"SWP", 0x38208000>] in
      def : WithRdRnRm<it.Name # suffix, (ops $Rd, $Rm, $Rn),
                       !or(it.Word, sized, !shl(acquires, 23), !shl(releases, 22))>;
  }
}

foreach it = [Stem<"LDXPX", 0xC87F0000>, Stem<"LDAXPX", 0xC87F8000>] in
  def : TwoRegisters<it.Name, (ops $Rd, $Rt2, $Rn), it.Word>;
foreach it = [Stem<"STXPX", 0xC8200000>, Stem<"STLXPX", 0xC8208000>] in
  def : WithRdRnRmRa<it.Name, (ops $Rm, $Rd, $Ra, $Rn), it.Word>;

// ---- MOPS.

foreach stage = [Stem<"P", 0>, Stem<"M", 1>, Stem<"E", 2>] in {
  foreach it = [Stem<"CPYF", 0x19000400>, Stem<"CPY", 0x1D000400>] in
    def : WithRdRnRm<it.Name # stage.Name, (ops $Rd, $Rm, $Rn, ?, ?, ?), !or(it.Word, !shl(stage.Word, 22))>;
  def : WithRdRnRm<"SET" # stage.Name, (ops $Rd, $Rn, ?, ?, $Rm), !or(0x19C00400, !shl(stage.Word, 14))>;
}
