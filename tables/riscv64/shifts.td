// Shifts, and the masks and bit fields that are made of them.

multiclass Shift<Instruction generic, Instruction opcode, Instruction immediate,
                 ComplexPattern register, ImmLeaf constant> {
  def _register  : Rule<(generic (iXLen GPR:$d), $a, register:$n), (opcode $d, $a, $n)>;
  def _immediate : Rule<(generic (iXLen GPR:$d), $a, constant:$c), (immediate $d, $a, $c)>;
}

defm shl  : Shift<G_SHL, SLL, SLLI, amount, bit_index>;
defm lshr : Shift<G_LSHR, SRL, SRLI, amount, bit_index>;
defm ashr : Shift<G_ASHR, SRA, SRAI, amount, bit_index>;

def from_1_to_31 : ImmLeaf<iXLen, [{ return Imm >= 1 && Imm <= 31; }]>;
if Is64 then {
  defm shl_word  : Shift<G_SLLW, SLLW, SLLIW, amount32, uimm5>;
  defm lshr_word : Shift<G_SRLW, SRLW, SRLIW, amount32, uimm5>;
  defm ashr_word : Shift<G_SRAW, SRAW, SRAIW, amount32, uimm5>;

  // A shift of 32 bits by a constant arrives widened. SRLIW by 0 would extend the sign.
  def shl_widened  : Word<(G_SHL $a, uimm5:$c), (SLLIW $d, $a, $c)>;
  def lshr_widened : Rule<(G_LSHR (i64 GPR:$d), $wide, from_1_to_31:$c), (SRLIW $d, $a, $c),
                          [(zext32 $wide, $a)]>;
  def ashr_widened : Rule<(G_ASHR (i64 GPR:$d), $wide, uimm5:$c), (SRAIW $d, $a, $c),
                          [(sext32 $wide, $a)]>;
}

// Two shifts are shorter than a mask that is made for one AND. They rank below ANDI only so that
// the common case is tried first.
if Is64 then
def keep_low_word : Rule<(G_AND (iXLen GPR:$d), $a, 0xffffffff), (SRLI $d, (SLLI $a, 32), 32)>;
defvar Zeros = ZerosAbove<"$mask">.Text;
defvar Leading = (GIExpr Zeros);
let AddedComplexity = -3 in
def keep_low_bits : Rule<(G_AND (iXLen GPR:$d), $a, long_mask:$mask),
                         (SRLI $d, (SLLI $a, Leading), Leading), [(GIHasOneUse $mask)]>;

def high_mask : ImmLeaf<iXLen, [{ return !isInt<32>(Imm) && isMask_64(~Imm); }]>;
defvar Trailing = (GIExpr "countr_zero<uint64_t>($mask)");
if Is64 then let AddedComplexity = -3 in
def keep_high_bits : Rule<(G_AND (iXLen GPR:$d), $a, high_mask:$mask),
                          (SLLI $d, (SRLI $a, Trailing), Trailing), [(GIHasOneUse $mask)]>;

// A shift before or after such a mask becomes part of its two shifts.
def extract_field : Rule<
  (G_AND (iXLen GPR:$d), (G_LSHR $a, bit_index:$c):$shifted, long_mask:$mask),
  (SRLI $d, (SLLI $a, (GIExpr Zeros # " - $c")), Leading),
  [(GIHasOneUse $shifted), (GICheck Zeros # " > $c")]>;
if Is64 then def extract_top_of_word : Rule<
  (G_AND (iXLen GPR:$d), (G_LSHR $a, from_1_to_31:$c), GIConst:$mask), (SRLIW $d, $a, $c),
  [(GICheck "$mask == 0xffffffff >> ($c & 31)")]> {
  let AddedComplexity = 4;
}
def lshr_masked : Rule<
  (G_LSHR (iXLen GPR:$d), (G_AND $a, long_mask:$mask):$masked, bit_index:$c),
  (SRLI $d, (SLLI $a, Leading), (GIExpr Zeros # " + $c")),
  [(GIHasOneUse $masked),
   (GICheck Zeros # " + $c < " # !cast<string>(XLen) # " && $mask != 0xffffffff")]>;
def shl_masked : Rule<
  (G_SHL (iXLen GPR:$d), (G_AND $a, long_mask:$mask):$masked, bit_index:$c),
  (SRLI $d, (SLLI $a, Leading), (GIExpr Zeros # " - $c")),
  [(GIHasOneUse $masked), (GICheck Zeros # " > $c")]>;
if Is64 then def shl_zext : Rule<
  (G_SHL (iXLen GPR:$d), (G_ZEXT i32:$a):$wide, uimm5:$c),
  (SRLI $d, (SLLI $a, 32), (GIExpr "32 - $c")), [(GIHasOneUse $wide)]>;
