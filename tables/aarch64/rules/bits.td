// Shifts, extensions and bit fields. UBFM and SBFM do most of them: given r and s, they take bits
// r to s down to bit 0 if r <= s, and else take bits 0 to s up to bit width - r.

class Shift<Instruction opcode, string stem> {
  Instruction Opcode = opcode;
  string Stem = stem;
}

foreach width = IntWidths in {
  defvar L = width.Letter;
  defvar top = !sub(width.Bits, 1);
  defvar in_range = (GICheck "(uint64_t)$by <= " # top);
  defvar leftward = (GIExpr "-$by & " # top);
  defvar ubfm = Op<"UBFM" # L # "ri">.Code;
  defvar sbfm = Op<"SBFM" # L # "ri">.Code;
  defvar extr = Op<"EXTR" # L # "rri">.Code;

  def shift_left_imm_#width : Rule<
    (match (G_SHL width.Type:$dst, $a, (G_CONSTANT $by)), in_range),
    (apply (ubfm $dst, $a, leftward, (GIExpr top # " - $by")))>;
  def shift_right_imm_#width : Rule<
    (match (G_LSHR width.Type:$dst, $a, (G_CONSTANT $by)), in_range),
    (apply (ubfm $dst, $a, $by, top))>;
  def shift_signed_imm_#width : Rule<
    (match (G_ASHR width.Type:$dst, $a, (G_CONSTANT $by)), in_range),
    (apply (sbfm $dst, $a, $by, top))>;
  def rotate_imm_#width : Rule<
    (match (G_ROTR width.Type:$dst, $a, (G_CONSTANT $by))),
    (apply (extr $dst, $a, $a, (GIExpr "$by & " # top)))>;
  def funnel_#width : Rule<
    (match (G_FSHR width.Type:$dst, $high, $low, GIConst:$by), (GICheck "width($by) >= 8")),
    (apply (extr $dst, $high, $low, (GIExpr "$by & " # top)))>;

  // A shift by a register reads only as many bits of it as it needs.
  foreach shift = [Shift<G_SHL, "LSLV">, Shift<G_LSHR, "LSRV">, Shift<G_ASHR, "ASRV">,
                   Shift<G_ROTR, "RORV">] in {
    defvar by_register = (apply (Op<shift.Stem # L # "r">.Code $dst, $a, $by));
    defvar name = !tolower(shift.Stem) # "_" # width;
    def name : Rule<(match (shift.Opcode width.Type:$dst, $a, width.Type:$by)), by_register>;
    def name#"_masked" : Rule<
      (match (shift.Opcode width.Type:$dst, $a, (G_AND width.Type:$by, top))), by_register>;
    if !eq(width.Bits, 32) then
      def name#"_by_x" : Rule<
        (match (shift.Opcode i32:$dst, $a, i64:$wide)),
        !con((apply (COPY GPR32:$by, (sub_32 GPR64:$wide))), by_register)>;
    else
      def name#"_by_w" : Rule<
        (match (shift.Opcode i64:$dst, $a, (G_ZEXT i32:$narrow))),
        !con((apply (SUBREG_TO_REG GPR64:$by, 0, GPR32:$narrow, sub_32)), by_register)>;
  }

  foreach sign = ["U", "S"] in
    def field_#sign#_#width : Rule<
      (match (Op<"G_" # sign # "BFX">.Code width.Type:$dst, $a, GIConst:$from, GIConst:$count),
             (GICheck "$from >= 0 && $count > 0 && $count <= " # width.Bits # " - $from")),
      (apply (Op<sign # "BFM" # L # "ri">.Code $dst, $a, $from, (GIExpr "$from + $count - 1")))>;
  // The legalizer writes a field as two shifts, and a funnel shift as two and an `or`.
  foreach shift = [Shift<G_LSHR, "UBFM">, Shift<G_ASHR, "SBFM">] in
    def shift_both_ways_#shift.Stem#_#width : Rule<
      (match (shift.Opcode width.Type:$dst, (G_SHL $a, (G_CONSTANT $up)), (G_CONSTANT $by)), in_range,
             (GICheck "(uint64_t)$up <= " # top)),
      (apply (Op<shift.Stem # L # "ri">.Code $dst, $a, (GIExpr "($by - $up) & " # top),
                                             (GIExpr top # " - $up")))>;
  def shift_and_mask_#width : Rule<
    (match (G_AND width.Type:$dst, (G_LSHR $a, (G_CONSTANT $by)), (G_CONSTANT $mask)), in_range,
           (GICheck "$mask > 0 && isMask_64($mask) && llvm::popcount((uint64_t)$mask) + $by <= "
                    # width.Bits)),
    (apply (ubfm $dst, $a, $by, (GIExpr "llvm::popcount((uint64_t)$mask) + $by - 1"))), 12>;
  def funnel_spelled_out_#width : Rule<
    (match (G_OR width.Type:$dst, (G_SHL $high, (G_CONSTANT $up)), (G_LSHR $low, (G_CONSTANT $by)),
                 GICommutable), in_range, (GICheck "$by > 0 && $up == " # width.Bits # " - $by")),
    (apply (extr $dst, $high, $low, $by)), 8>;
  def extend_in_place_#width : Rule<
    (match (G_SEXT_INREG width.Type:$dst, $a, $bits)),
    (apply (sbfm $dst, $a, 0, (GIExpr "$bits - 1")))>;

  // Low bits, moved up.
  def place_field_#width : Rule<
    (match (G_SHL width.Type:$dst, (G_AND $a, (G_CONSTANT $mask)), (G_CONSTANT $by)),
           (GICheck "$by > 0 && $by <= " # top # " && $mask > 0 && isMask_64($mask) && "
                    "llvm::popcount((uint64_t)$mask) + $by <= " # width.Bits)),
    (apply (ubfm $dst, $a, leftward, (GIExpr "llvm::popcount((uint64_t)$mask) - 1")))>;
  def insert_high_#width : Rule<
    (match (G_OR width.Type:$dst, (G_SHL $high, (G_CONSTANT $by)):$shifted,
                 (G_AND $low, (G_CONSTANT $mask)):$kept, GICommutable),
           (GIHasOneUse $shifted), (GIHasOneUse $kept),
           (GICheck "$by > 0 && $by <= " # top # " && (uint64_t)$mask == (1ULL << $by) - 1")),
    (apply (Op<"BFM" # L # "ri">.Code $dst, $low, $high, leftward, (GIExpr top # " - $by")))>;

  def leading_zeros_#width : Rule<
    (match (G_CTLZ width.Type:$dst, width.Type:$a)), (apply (Op<"CLZ" # L # "r">.Code $dst, $a))>;
  def leading_signs_#width : Rule<
    (match (G_CTLS width.Type:$dst, width.Type:$a)), (apply (Op<"CLS" # L # "r">.Code $dst, $a))>;
  def reverse_bits_#width : Rule<
    (match (G_BITREVERSE width.Type:$dst, $a)), (apply (Op<"RBIT" # L # "r">.Code $dst, $a))>;
  def reverse_bytes_#width : Rule<
    (match (G_BSWAP width.Type:$dst, $a)), (apply (Op<"REV" # L # "r">.Code $dst, $a))>;
}

def reverse_halfword_bytes : Rule<
  (match (G_ROTR i32:$dst, (G_BSWAP $a), 16)), (apply (REV16Wr $dst, $a))>;

// The later passes drop this ORR where the source's instruction has cleared the high half.
def zero_extend_word : Rule<
  (match (G_ZEXT i64:$dst, i32:$a)),
  (apply (ORRWrs $low, WZR, $a, 0), (SUBREG_TO_REG GPR64all:$dst, 0, $low, sub_32)), 1>;

// For an instruction that reads only the low bits of $wide.
defvar as_x = (apply (SUBREG_TO_REG GPR64:$wide, 0, GPR32:$a, sub_32));
defvar last_bit = (GIExpr "width($a) - 1");

foreach sign = ["U", "S"] in {
  defvar extend = !if(!eq(sign, "S"), G_SEXT, G_ZEXT);
  defvar shift_right = !if(!eq(sign, "S"), G_ASHR, G_LSHR);
  defvar bfm_x = Op<sign # "BFMXri">.Code;
  foreach type = [i16, i32] in
    def extend_#sign#_#type : Rule<
      (match (extend type:$dst, $a)), (apply (Op<sign # "BFMWri">.Code $dst, $a, 0, last_bit))>;
  def extend_#sign#_i64 : Rule<
    (match (extend i64:$dst, $a)), !con(as_x, (apply (bfm_x $dst, $wide, 0, last_bit)))>;
  def extend_and_shift_left_#sign : Rule<
    (match (G_SHL i64:$dst, (extend $a), (G_CONSTANT $by)),
           (GICheck "$by > 0 && $by <= 64 - width($a)")),
    !con(as_x, (apply (bfm_x $dst, $wide, (GIExpr "64 - $by"), last_bit)))>;
  def extend_and_shift_right_#sign : Rule<
    (match (shift_right i64:$dst, (extend $a), (G_CONSTANT $by)),
           (GICheck "$by >= 0 && $by < width($a)")),
    !con(as_x, (apply (bfm_x $dst, $wide, $by, last_bit)))>;
}
def shift_signed_and_extend : Rule<
  (match (G_SEXT i64:$dst, (G_ASHR i32:$a, (G_CONSTANT $by))), (GICheck "(uint64_t)$by < 32")),
  !con(as_x, (apply (SBFMXri $dst, $wide, $by, 31)))>;
