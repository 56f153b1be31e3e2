// Integer instructions.

def flag : GIFormula<(ins $bit, $at), (G_SHL (flags (G_ZEXT $bit)), $at)>;
def flags_of : GIFormula<(ins $value, $carry, $overflow),
  (G_OR (G_OR (flag (G_ICMP ICMP_SLT, $value, 0), 3), (flag (is_zero $value), 2)),
        (G_OR (flag $carry, 1), (flag $overflow, 0)))>;

// Each gives its value and the flags. A subtraction borrows when the carry flag is clear.
class SetsFlags<list<dag> steps> : GIFunction<(outs $value, $flags), (ins $a, $b), steps>;
def adds : SetsFlags<[(G_UADDO $value, $c, $a, $b), (G_SADDO ?, $v, $a, $b),
                      (flags_of $flags, $value, $c, $v)]>;
def subs : SetsFlags<[(G_USUBO $value, $borrow, $a, $b), (G_SSUBO ?, $v, $a, $b),
                      (flags_of $flags, $value, (inverted $borrow), $v)]>;
def ands : SetsFlags<[(G_AND $value, $a, $b), (flags_of $flags, $value, (i1 0), (i1 0))]>;
def adcs : SetsFlags<[(bit_of $in, (flags NZCV), 1), (G_UADDE $value, $c, $a, $b, $in),
                      (G_SADDE ?, $v, $a, $b, $in), (flags_of $flags, $value, $c, $v)]>;
def sbcs : SetsFlags<[(inverted $in, (bit_of (flags NZCV), 1)), (G_USUBE $value, $borrow, $a, $b, $in),
                      (G_SSUBE ?, $v, $a, $b, $in), (flags_of $flags, $value, (inverted $borrow), $v)]>;

// The forms of a second operand. Twelve bits, shifted by 0 or 12.
def shifted_number : GIFunction<(outs $value), (ins $number, i8:$by), [
  (GIRequire (G_OR (is_zero $by), (G_ICMP ICMP_EQ, $by, 12))), (G_SHL $value, $number, $by)]>;

// `how` has the kind of shift above six bits of amount.
def shifted : GIFunction<(outs $value), (ins $b, i8:$how, $width), [
  (G_AND $by, $how, 63), (GIRequire (G_ICMP ICMP_ULT, $by, $width)),
  (GIChoose $value, (G_LSHR $how, 6),
            (G_SHL $b, $by), (G_LSHR $b, $by), (G_ASHR $b, $by), (G_ROTR $b, $by))]>;

// `how` has a bit for the sign, two for the size, and three for a shift. The extensions from 64 bits
// belong to another opcode.
def extended : GIFunction<(outs $value), (ins $b, i8:$how), [
  (G_AND $by, $how, 7), (G_AND $size, (G_LSHR $how, 3), 3),
  (GIRequire (G_AND (G_ICMP ICMP_ULE, $by, 4), (G_ICMP ICMP_NE, $size, 3))),
  (G_TRUNC i8:$byte, $b), (G_TRUNC i16:$half, $b),
  (G_SHL $value, (G_SELECT (bit_of $how, 5),
                           (GIChoose $size, (G_SEXT $byte), (G_SEXT $half), (G_SEXT $b)),
                           (GIChoose $size, (G_ZEXT $byte), (G_ZEXT $half), (G_ZEXT $b))), $by)]>;

// The field N:immr:imms is a run of ones that repeats every 2 to 64 bits, rotated. The highest bit of
// N:~imms is the period, and the bits of imms below it count the ones, less one.
def repeated : GIFormula<(ins $x, $period, $bits),
  (G_SELECT (G_ICMP ICMP_ULE, $period, $bits), (G_OR $x, (G_SHL $x, $bits)), $x)>;
def bit_mask : GIFunction<(outs $value), (ins i16:$field), [
  (G_OR $mark, (G_AND (G_LSHR $field, 6), 64), (G_AND (inverted $field), 63)),
  (G_LSHR $period, 0x8000, (G_CTLZ (G_OR $mark, 1))),
  (G_ADD $ones, (G_AND $field, (G_SUB $period, 1)), 1),
  (GIRequire (G_ICMP ICMP_ULT, $ones, $period)),
  (G_SUB $run, (G_SHL (i64 1), $ones), 1),
  (G_TRUNC $value, (G_ROTR !foldl((COPY $run), [2, 4, 8, 16, 32], so_far, n, (repeated so_far, $period, n)),
                           (G_AND (G_LSHR $field, 6), 63)))]>;

// The operands after the first input, and the value that they stand for.
class Second<string ending, dag operands, dag value> {
  string Ending = ending;
  dag Operands = operands;
  dag Value = value;
}

// Bits r to s go down to bit 0 if r <= s, and else bits 0 to s go up to bit width - r.
class Field<Instruction shift, int last> : GIFormula<(ins $x, $r, $s),
  (shift (G_SHL $x, (G_SUB last, $s)), (G_AND (G_SUB (G_SUB $r, $s), 1), last))>;

foreach R = [i32, i64] in {
  defvar L = Letter<R>.Text;
  defvar last = !sub(R.Size, 1);
  defvar place = GIRange<0, last>;
  defvar one = (ins R:$a);
  defvar two = (ins R:$a, R:$b);
  defvar plain = Second<"rr", (ins R:$b), (COPY $b)>;
  defvar rotated = Second<"rs", (ins R:$b, GIUnsigned<8>:$how), (shifted $b, $how, R.Size)>;

  foreach second = [
    plain, Second<"ri", (ins GIUnsigned<12>:$b, GIRange<0, 12>:$by), (shifted_number $b, $by)>,
    Second<"rs", (ins R:$b, GIRange<0, 191>:$how), (shifted $b, $how, R.Size)>,
    Second<"rx", (ins i32:$b, GIUnsigned<6>:$how), (extended $b, $how)>] in {
    defvar inputs = !con(one, second.Operands);
    def : GIComputes<"ADD" # L # second.Ending, R, inputs, (G_ADD $a, second.Value)>;
    def : GIComputes<"SUB" # L # second.Ending, R, inputs, (G_SUB $a, second.Value)>;
    def : GIComputes<"ADDS" # L # second.Ending, R, inputs, (adds NZCV, $a, second.Value)>;
    def : GIComputes<"SUBS" # L # second.Ending, R, inputs, (subs NZCV, $a, second.Value)>;
  }
  def : GIComputes<"ADCS" # L # "r", R, two, (adcs NZCV, $a, $b)>;
  def : GIComputes<"SBCS" # L # "r", R, two, (sbcs NZCV, $a, $b)>;

  foreach second = [
    plain, rotated, Second<"ri", (ins GIUnsigned<!add(11, !div(R.Size, 32))>:$b), (bit_mask $b)>] in {
    defvar inputs = !con(one, second.Operands);
    foreach op = [Like<"AND", G_AND>, Like<"ORR", G_OR>, Like<"EOR", G_XOR>] in
      def : GIComputes<op.Stem # L # second.Ending, R, inputs, (op.Generic $a, second.Value)>;
    def : GIComputes<"ANDS" # L # second.Ending, R, inputs, (ands NZCV, $a, second.Value)>;
  }
  foreach second = [plain, rotated] in
  foreach op = [Like<"BIC", G_AND>, Like<"ORN", G_OR>, Like<"EON", G_XOR>] in
    def : GIComputes<op.Stem # L # second.Ending, R, !con(one, second.Operands),
                     (op.Generic $a, (inverted second.Value))>;

  def : GIComputes<"MOVi" # R.Size # "imm", R,
                   (ins !if(!eq(R, i32), GIRange<!shl(-1, 31), 0xffffffff>, GISigned<64>):$a), (COPY $a)>;
  def : GIComputes<"MADD" # L # "rrr", R, (ins R:$a, R:$b, R:$c), (G_ADD $c, (G_MUL $a, $b))>;
  def : GIComputes<"MSUB" # L # "rrr", R, (ins R:$a, R:$b, R:$c), (G_SUB $c, (G_MUL $a, $b))>;
  def : GIComputes<"UDIV" # L # "r", R, two, (G_SELECT (is_zero $b), 0, (G_UDIV $a, $b))>;
  defvar overflows = (G_AND (G_ICMP ICMP_EQ, $a, !shl(1, last)), (G_ICMP ICMP_EQ, $b, -1));
  def : GIComputes<"SDIV" # L # "r", R, two,
                   (G_SELECT (is_zero $b), 0, (G_SELECT overflows, $a, (G_SDIV $a, $b)))>;

  foreach op = [Like<"LSLV", G_SHL>, Like<"LSRV", G_LSHR>, Like<"ASRV", G_ASHR>, Like<"RORV", G_ROTR>] in
    def : GIComputes<op.Stem # L # "r", R, two, (op.Generic $a, (G_AND $b, last))>;
  foreach op = [Like<"CLS", G_CTLS>, Like<"CLZ", G_CTLZ>, Like<"RBIT", G_BITREVERSE>, Like<"REV", G_BSWAP>] in
    def : GIComputes<op.Stem # L # "r", R, one, (op.Generic $a)>;
  foreach op = [Like<"ABS", G_ABS>, Like<"CNT", G_CTPOP>, Like<"CTZ", G_CTTZ>] in
    def : GIComputes<op.Stem # L # "r", R, one, (op.Generic $a)>;
  foreach op = [Like<"SMIN", G_SMIN>, Like<"SMAX", G_SMAX>, Like<"UMIN", G_UMIN>, Like<"UMAX", G_UMAX>] in {
    defvar byte = !if(!eq(!substr(op.Stem, 0, 1), "S"), GISigned<8>, GIUnsigned<8>);
    def : GIComputes<op.Stem # L # "rr", R, two, (op.Generic $a, $b)>;
    def : GIComputes<op.Stem # L # "ri", R, (ins R:$a, byte:$b), (op.Generic $a, $b)>;
  }
  defvar low_bytes = !srl(0x00ff00ff00ff00ff, !sub(64, R.Size));
  def : GIComputes<"REV16" # L # "r", R, one,
                   (G_OR (G_SHL (G_AND $a, low_bytes), 8), (G_AND (G_LSHR $a, 8), low_bytes))>;
  def : GIComputes<"EXTR" # L # "rri", R, (ins R:$a, R:$b, place:$by), (G_FSHR $a, $b, $by)>;

  defvar ends = (ins R:$a, place:$r, place:$s);
  defvar unsigned_field = Field<G_LSHR, last>;
  def : GIComputes<"UBFM" # L # "ri", R, ends, (unsigned_field $a, $r, $s)>;
  def : GIComputes<"SBFM" # L # "ri", R, ends, (Field<G_ASHR, last> $a, $r, $s)>;
  def : GIComputes<"BFM" # L # "ri", R, !con((ins R:$old), ends),
                   (G_OR (G_AND $old, (inverted (unsigned_field -1, $r, $s))), (unsigned_field $a, $r, $s))>;

  defvar choice = (ins R:$a, R:$b, condition:$if);
  def : GIComputes<"CSEL" # L # "r", R, choice, (G_SELECT (holds $if), $a, $b)>;
  def : GIComputes<"CSINC" # L # "r", R, choice, (G_SELECT (holds $if), $a, (G_ADD $b, 1))>;
  def : GIComputes<"CSINV" # L # "r", R, choice, (G_SELECT (holds $if), $a, (inverted $b))>;
  def : GIComputes<"CSNEG" # L # "r", R, choice, (G_SELECT (holds $if), $a, (G_SUB 0, $b))>;
  foreach stem = ["CCMP", "CCMN"] in foreach ending = ["r", "i"] in
    def : GIMeaning<stem # L # ending, (outs),
                    !con(one, !if(!eq(ending, "r"), (ins R:$b), (ins GIUnsigned<5>:$b)),
                         (ins GIUnsigned<4>:$else, condition:$if)),
                    [(!if(!eq(stem, "CCMP"), subs, adds) ?, $compared, $a, $b),
                     (G_SELECT NZCV, (holds $if), $compared, $else)]>;
}
def : GIComputes<"REV32Xr", i64, (ins i64:$a), (G_ROTR (G_BSWAP $a), 32)>;

def : GIComputes<"SMULHrr", i64, (ins i64:$a, i64:$b), (G_SMULH $a, $b)>;
def : GIComputes<"UMULHrr", i64, (ins i64:$a, i64:$b), (G_UMULH $a, $b)>;
foreach sign = [Like<"S", G_SEXT>, Like<"U", G_ZEXT>] in
foreach op = [Like<"MADDL", G_ADD>, Like<"MSUBL", G_SUB>] in
  def : GIComputes<sign.Stem # op.Stem # "rrr", i64, (ins i32:$a, i32:$b, i64:$c),
                   (op.Generic $c, (G_MUL (sign.Generic $a), (sign.Generic $b)))>;
