// The encodings of instructions/vector.td.

// The bit U tells the unsigned instruction from the signed one.
defvar Signs = [Stem<"S", 0>, Stem<"U", 0x20000000>];
defvar Q = 0x40000000;
// These bits turn an instruction on vectors into the one on a scalar.
defvar Scalar = 0x50000000;

// The bit Q and the field `size`.
class Shape<Arrangement v> {
  int Q = !shl(v.Full, 30);
  int Bits = !or(Q, !shl(v.Lane.Log2Bytes, 22));
}

// The highest one in immh:immb gives the width of a lane, and the bits below it give the amount.
class LaneShifting<string name, dag registers, Field amount, bits<32> word>
    : WithRdRn<name, !con(registers, (ops amount:$imm7)), word> {
  bits<7> imm7;
  let Inst{22-16} = imm7;
}
class Leftward<ScalarWidth lane> : Field<0, !sub(lane.Bits, 1), lane.Bits # " + $value">;
class Rightward<ScalarWidth lane> : Field<1, lane.Bits, !mul(lane.Bits, 2) # " - $value">;

// The lowest one in imm5 gives the width of a lane, and the bits above it give its number.
class LaneNumber<ScalarWidth lane> : Field<0, lane.LastLane, "(2 * $value + 1) << " # lane.Log2Bytes>;
class LaneMove<string name, dag operands, bits<32> word> : WithRdRn<name, operands, word> {
  bits<5> imm5;
  let Inst{20-16} = imm5;
}
class FromLane<string name, ScalarWidth lane, bits<32> word>
    : LaneMove<name, (ops $Rd, $Rn, LaneNumber<lane>:$imm5), word>;

foreach v = Arrangements in {
  defvar shape = Shape<v>.Bits;
  defvar q = Shape<v>.Q;
  foreach it = [Stem<"ABS", 0x0E20B800>, Stem<"NEG", 0x2E20B800>] in
    def : OneSource<it.Name # v.Ints, !or(it.Word, shape)>;
  foreach it = [Stem<"CMGT", 0x0E208800>, Stem<"CMEQ", 0x0E209800>, Stem<"CMLT", 0x0E20A800>,
                Stem<"CMGE", 0x2E208800>, Stem<"CMLE", 0x2E209800>] in
    def : OneSource<it.Name # v.Ints # "rz", !or(it.Word, shape)>;
  foreach it = [Stem<"ADD", 0x0E208400>, Stem<"SUB", 0x2E208400>, Stem<"ADDP", 0x0E20BC00>,
                Stem<"CMGT", 0x0E203400>, Stem<"CMGE", 0x0E203C00>, Stem<"CMHI", 0x2E203400>,
                Stem<"CMHS", 0x2E203C00>, Stem<"CMEQ", 0x2E208C00>,
                Stem<"UZP1", 0x0E001800>, Stem<"TRN1", 0x0E002800>, Stem<"ZIP1", 0x0E003800>,
                Stem<"UZP2", 0x0E005800>, Stem<"TRN2", 0x0E006800>, Stem<"ZIP2", 0x0E007800>] in
    def : TwoSources<it.Name # v.Ints, !or(it.Word, shape)>;

  defvar shift = v.Ints # "_shift";
  foreach sign = Signs in {
    foreach it = [Stem<"QADD", 0x0E200C00>, Stem<"QSUB", 0x0E202C00>, Stem<"SHL", 0x0E204400>] in
      def : TwoSources<sign.Name # it.Name # v.Ints, !or(it.Word, sign.Word, shape)>;
    def : LaneShifting<sign.Name # "SHR" # shift, (ops $Rd, $Rn), Rightward<v.Lane>, !or(0x0F000400, sign.Word, q)>;
    def : LaneShifting<sign.Name # "SRA" # shift, (ops $Rd, ?, $Rn), Rightward<v.Lane>, !or(0x0F001400, sign.Word, q)>;
  }
  def : LaneShifting<"SHL" # shift, (ops $Rd, $Rn), Leftward<v.Lane>, !or(0x0F005400, q)>;
  def : LaneShifting<"SLI" # shift, (ops $Rd, ?, $Rn), Leftward<v.Lane>, !or(0x2F005400, q)>;
  def : LaneShifting<"SRI" # shift, (ops $Rd, ?, $Rn), Rightward<v.Lane>, !or(0x2F004400, q)>;

  def : OneSource<"DUP" # v.Ints # "gpr", !or(0x0E000C00, q, !shl(0x10000, v.Lane.Log2Bytes))>;
  def : FromLane<"DUP" # v.Ints # "lane", v.Lane, !or(0x0E000400, q)>;
}
def : LaneShifting<"SLId", (ops $Rd, ?, $Rn), Leftward<d>, !or(0x2F005400, Scalar)>;
def : LaneShifting<"SRId", (ops $Rd, ?, $Rn), Rightward<d>, !or(0x2F004400, Scalar)>;
def : OneSource<"ADDPv2i64p", 0x5EF1B800>;

foreach v = NarrowLaneArrangements in {
  defvar shape = Shape<v>.Bits;
  foreach it = [Stem<"CLS", 0x0E204800>, Stem<"CLZ", 0x2E204800>, Stem<"REV64", 0x0E200800>] in
    def : OneSource<it.Name # v.Ints, !or(it.Word, shape)>;
  if !lt(v.Lane.Bits, 32) then def : OneSource<"REV32" # v.Ints, !or(0x2E200800, shape)>;
  def : TwoSources<"MUL" # v.Ints, !or(0x0E209C00, shape)>;
  def : Accumulating<"MLA" # v.Ints, !or(0x0E209400, shape)>;
  def : Accumulating<"MLS" # v.Ints, !or(0x2E209400, shape)>;
  if !gt(v.Count, 2) then def : OneSource<"ADDV" # v.Ints # "v", !or(0x0E31B800, shape)>;

  foreach sign = Signs in {
    defvar word = !or(sign.Word, shape);
    foreach it = [Stem<"HADD", 0x0E200400>, Stem<"RHADD", 0x0E201400>, Stem<"MAX", 0x0E206400>,
                  Stem<"MIN", 0x0E206C00>, Stem<"ABD", 0x0E207400>, Stem<"MAXP", 0x0E20A400>,
                  Stem<"MINP", 0x0E20AC00>] in
      def : TwoSources<sign.Name # it.Name # v.Ints, !or(it.Word, word)>;
    def : OneSource<sign.Name # "ADDLP" # v.Ints # "_v" # !div(v.Count, 2) # "i" # !mul(v.Lane.Bits, 2),
                    !or(0x0E202800, word)>;
    if !gt(v.Count, 2) then
      foreach it = [Stem<"ADDLV", 0x0E303800>, Stem<"MAXV", 0x0E30A800>, Stem<"MINV", 0x0E31A800>] in
        def : OneSource<sign.Name # it.Name # v.Ints # "v", !or(it.Word, word)>;
  }
}

foreach v = [v8b, v16b] in {
  defvar q = Shape<v>.Q;
  foreach it = [Stem<"REV16", 0x0E201800>, Stem<"CNT", 0x0E205800>, Stem<"NOT", 0x2E205800>,
                Stem<"RBIT", 0x2E605800>] in
    def : OneSource<it.Name # v.Ints, !or(it.Word, q)>;
  foreach it = [Stem<"AND", 0x0E201C00>, Stem<"BIC", 0x0E601C00>, Stem<"ORR", 0x0EA01C00>,
                Stem<"ORN", 0x0EE01C00>, Stem<"EOR", 0x2E201C00>, Stem<"PMUL", 0x2E209C00>] in
    def : TwoSources<it.Name # v.Ints, !or(it.Word, q)>;
  foreach it = [Stem<"BSL", 0x2E601C00>, Stem<"BIT", 0x2EA01C00>, Stem<"BIF", 0x2EE01C00>,
                Stem<"SDOT", 0x0E809400>, Stem<"UDOT", 0x2E809400>] in
    def : Accumulating<it.Name # v.Ints, !or(it.Word, q)>;
  foreach it = [Stem<"One", 0x0E000000>, Stem<"Two", 0x0E002000>, Stem<"Three", 0x0E004000>,
                Stem<"Four", 0x0E006000>] in
    def : TwoSources<"TBL" # v.Ints # it.Name, !or(it.Word, q)>;
  def : WithRdRnRm<"EXT" # v.Ints, (ops $Rd, $Rn, $Rm, Field<0, !sub(v.Count, 1)>:$imm4), !or(0x2E000000, q)> {
    bits<4> imm4;
    let Inst{14-11} = imm4;
  }
}

// Here `size` is that of the narrow lanes, and Q asks for the high half.
foreach step = Widenings in {
  defvar lane = step.Half.Lane;
  foreach sign = Signs in foreach v = [step.Half, step.Full] in {
    defvar suffix = v.Ints # "_" # step.Wide.Ints;
    defvar word = !or(sign.Word, Shape<v>.Bits);
    foreach it = [Stem<"ADDL", 0x0E200000>, Stem<"ADDW", 0x0E201000>, Stem<"SUBL", 0x0E202000>,
                  Stem<"SUBW", 0x0E203000>, Stem<"MULL", 0x0E20C000>] in
      def : TwoSources<sign.Name # it.Name # suffix, !or(it.Word, word)>;
    foreach it = [Stem<"MLAL", 0x0E208000>, Stem<"MLSL", 0x0E20A000>] in
      def : Accumulating<sign.Name # it.Name # suffix, !or(it.Word, word)>;
    def : LaneShifting<sign.Name # "SHLL" # v.Ints # "_shift", (ops $Rd, $Rn), Leftward<lane>,
                       !or(0x0F00A400, sign.Word, Shape<v>.Q)>;
  }
  foreach it = [Stem<"XTN", 0x0E212800>, Stem<"SQXTN", 0x0E214800>, Stem<"SQXTUN", 0x2E212800>,
                Stem<"UQXTN", 0x2E214800>] in
    def : OneSource<it.Name # step.Half.Ints, !or(it.Word, Shape<step.Half>.Bits)>;
  def : LaneShifting<"SHRN" # step.Half.Ints # "_shift", (ops $Rd, $Rn), Rightward<lane>, 0x0F008400>;
  def : LaneShifting<"SHRN" # step.Full.Ints # "_shift", (ops $Rd, ?, $Rn), Rightward<lane>, !or(0x0F008400, Q)>;
}

foreach lane = LaneWidths in {
  def : FromLane<"DUPi" # lane.Bits, lane, !or(0x0E000400, Scalar)>;
  def : FromLane<"UMOVvi" # lane.Bits, lane, !or(0x0E003C00, !if(!eq(lane, d), Q, 0))>;
  foreach width = IntWidths in if !lt(lane.Bits, width.Bits) then
    def : FromLane<"SMOVvi" # lane.Bits # "to" # width.Bits, lane, !or(0x0E002C00, !if(!eq(width, x), Q, 0))>;
  defvar inserted = (ops $Rd, ?, LaneNumber<lane>:$imm5, $Rn);
  def : LaneMove<"INSvi" # lane.Bits # "gpr", inserted, 0x4E001C00>;
  def : LaneMove<"INSvi" # lane.Bits # "lane",
                 !con(inserted, (ops Field<0, lane.LastLane, "$value << " # lane.Log2Bytes>:$imm4)), 0x6E000400> {
    bits<4> imm4;
    let Inst{14-11} = imm4;
  }
}

// ---- Constants.

class Filling<string name, bits<32> word, dag more = (ops)> : WithRd<name, !con((ops $Rd, $imm8), more), word> {
  bits<8> imm8;
  let Inst{18-16} = imm8{7-5};
  let Inst{9-5} = imm8{4-0};
}
def : Filling<"MOVID", 0x2F00E400>;
def : Filling<"MOVIv2d_ns", 0x6F00E400>;
foreach v = [v8b, v16b] in def : Filling<"MOVI" # v.Lanes # "_ns", !or(0x0F00E400, Shape<v>.Q)>;

// A shift that brings in ones is 256 plus its amount, which is 8 or 16.
def shift_of_ones : GIRange<33, 34, 8>, GIEncoded<"$value % 8 ? -1 : $value == 272">;
foreach it = [Stem<"MOVI", 0x0F000400>, Stem<"MVNI", 0x2F000400>] in {
  foreach v = [v4h, v8h, v2s, v4s] in
    def : Filling<it.Name # v.Ints, !or(it.Word, Shape<v>.Q, !if(!eq(v.Lane, h), 0x8000, 0)),
                  (ops GIRange<0, !sub(!div(v.Lane.Bits, 8), 1), 8>:$shift)> {
      bits<5> shift;
      let Inst{14-13} = shift{4-3};
    }
  foreach v = [v2s, v4s] in
    def : Filling<it.Name # v.Lanes # "_msl", !or(it.Word, Shape<v>.Q, 0xC000), (ops shift_of_ones:$shift)> {
      bits<1> shift;
      let Inst{12} = shift{0};
    }
}
