// Constants, and what only moves a value or changes its type. Nothing here writes the flags.

foreach w = IntWidths in {
  defvar move = Op<"MOV" # w.Bits # "ri">.Code;
  def constant_ # w : Rule<(match (G_CONSTANT (w.Type GPR:$d), $c)), (apply (move $d, $c))>;

  // An undefined value is 0. IMPLICIT_DEF would let each reader see another value, also by way of
  // copies and phis, and a freeze could then not be a copy.
  def undefined_ # w : Rule<(match (G_IMPLICIT_DEF (w.Type GPR:$d))),
                            (apply (!if(!eq(w, qword), MOV32ri64, move) $d, 0))>;
}
def constant_unsigned : Rule<(match (G_CONSTANT (i64 GPR:$d), $c), (GICheck "isUInt<32>($c)")),
                             (apply (MOV32ri64 $d, $c)), 1>;
def constant_signed : Rule<(match (G_CONSTANT (i64 GPR:$d), $c), IsImmediate),
                           (apply (MOV64ri32 $d, $c))>;

foreach opcode = [G_FREEZE, G_BITCAST, G_PTRTOINT, G_INTTOPTR] in
  def same_bits_ # opcode : Rule<(match (opcode $d, $a)), (apply (COPY $d, $a)), -1>;

foreach wide = IntWidths in foreach narrow = IntWidths in if !lt(narrow.Bits, wide.Bits) then {
  defvar name = "_" # narrow # "_" # wide;
  defvar part = Low<narrow>.Part;
  defvar low_of_a = (part wide.Regs:$a);
  defvar n = narrow.Bits;

  def truncate # name : Rule<(match (G_TRUNC (narrow.Type GPR:$d), (wide.Type GPR:$a))),
                             (apply (COPY narrow.Regs:$d, low_of_a))>;
  def any_extend # name : Rule<
    (match (G_ANYEXT (wide.Type GPR:$d), (narrow.Type GPR:$a))),
    (apply (IMPLICIT_DEF wide.Regs:$rest), (INSERT_SUBREG wide.Regs:$d, $rest, narrow.Regs:$a, part))>;

  defvar zero_extend = !if(!eq(n, 32), MOV32rr, Op<"MOVZX32rr" # !if(!eq(n, 8), 8, 16)>.Code);
  def zero_extend # name : Rule<(match (G_ZEXT (wide.Type GPR:$d), (narrow.Type GPR:$a))),
                                ByDword<wide, zero_extend, (ins $a)>.Steps>;
  def mask # name : Rule<(match (G_AND (wide.Type GPR:$d), $a, !sub(!shl(1, n), 1))),
                         ByDword<wide, zero_extend, (ins low_of_a)>.Steps, 3>;

  defvar sign_extend = Op<"MOVSX" # !if(!eq(wide, qword), 64, 32) # "rr" # n>.Code;
  defvar writes = !if(!eq(wide, qword), dword, wide);
  def sign_extend # name : Rule<(match (G_SEXT (wide.Type GPR:$d), (narrow.Type GPR:$a))),
                                ByDword<writes, sign_extend, (ins $a)>.Steps>;
  def sign_extend_within # name : Rule<(match (G_SEXT_INREG (wide.Type GPR:$d), $a, n)),
                                       ByDword<writes, sign_extend, (ins low_of_a)>.Steps>;
}

// The mask clears the upper bits too.
foreach wide = LongWidths in foreach narrow = [byte, word] in
  def extend_masked_ # narrow # _ # wide : Rule<
    (match (G_ZEXT (wide.Type GPR:$d), (G_AND narrow.Type:$x, GIConst:$c):$masked), (GIHasOneUse $masked)),
    !con(AsLong<narrow>.Steps,
         ByDword<wide, AND32ri, (ins $wide, (GIExpr "$c & " # !sub(!shl(1, narrow.Bits), 1)))>.Steps)>;

// The instruction that has computed it has cleared the upper half.
def zero_extend_computed : Rule<
  (match (G_ZEXT (i64 GPR:$d), (i32 GPR:$low)), (GIPredicate<"isWrittenAsDword"> $low)),
  (apply Cleared)>;

// Moves between the banks.
foreach f = Formats in {
  defvar to_sse = !if(!eq(f, single), MOVDI2SSrr, MOV64toSDrr);
  defvar to_general = !if(!eq(f, single), MOVSS2DIrr, MOVSDto64rr);
  foreach opcode = [COPY, G_BITCAST] in {
    def opcode # _to_ # f : Rule<(match (opcode (f.Type VECR:$d), (f.Type GPR:$a))),
                                 (apply (to_sse $d, $a)), 1>;
    def opcode # _from_ # f : Rule<(match (opcode (f.Type GPR:$d), (f.Type VECR:$a))),
                                   (apply (to_general $d, $a)), 1>;
  }
  // A cast within one bank.
  def cast_ # f : Rule<(match (G_BITCAST (f.Type VECR:$d), (f.Type VECR:$a))),
                       (apply (COPY f.Regs:$d, $a)), 1>;
  def cast_ # f.Int : Rule<(match (G_BITCAST (f.Type GPR:$d), (f.Type GPR:$a))),
                           (apply (COPY f.Int.Regs:$d, $a)), 1>;
}
