// Shifts, rotates, and counts of bits.

// The amount of a shift that reads only its low `count` bits, without a mask that keeps those.
class Amount<int count> {
  defvar keeps_low = (GICheck "(~$mask & " # !sub(!shl(1, count), 1) # ") == 0");
  list<dag> Cases = !listconcat(
    !foreach(w, LongWidths,
             (GICase (match (G_TRUNC $value, (G_AND w.Type:$x, GIConst:$mask)), keeps_low),
                     (apply (COPY GR8:$part, (sub_8bit w.Regs:$x)), (GIYield $part)))),
    [(GICase (match (G_AND $value, $x, GIConst:$mask), keeps_low), (apply (GIYield $x))),
     (GICase (apply (GIYield $value)))]);
}
def amount32 : GIComplexRule<1, 0, Amount<5>.Cases>;
def amount64 : GIComplexRule<1, 0, Amount<6>.Cases>;

defvar Shifts = [Direct<G_SHL, "SHL">, Direct<G_LSHR, "SHR">, Direct<G_ASHR, "SAR">];
defvar Rotates = [Direct<G_ROTL, "ROL">, Direct<G_ROTR, "ROR">];

foreach w = IntWidths in {
  defvar D = (w.Type GPR:$d);
  defvar amount = !if(!eq(w, qword), (i8 amount64:$by), (i8 amount32:$by));
  defvar reduced = (GIExpr "$c & " # !sub(w.Bits, 1));

  foreach op = !listconcat(Shifts, Rotates) in {
    defvar name = !tolower(op.Stem) # "_" # w;
    def name # _immediate : Rule<(match (op.Opcode D, $a, GIConst:$c)),
                                 (apply (Op<op.Stem # w.Bits # "ri">.Code $d, $a, reduced)), 2>;
    def name : Rule<(match (op.Opcode D, $a, amount)),
                    (apply (COPY CL, GR8:$by), (At<op.Stem, w, "rCL">.Code $d, $a)), -2>;
  }

  if !ge(w.Bits, 32) then {
    let Predicates = [HasBMI2] in foreach op = Shifts in
      def !tolower(op.Stem) # x_ # w : Rule<
        (match (op.Opcode D, $a, amount)),
        (apply (IMPLICIT_DEF w.Regs:$rest), (INSERT_SUBREG w.Regs:$wide, $rest, GR8:$by, sub_8bit),
               (At<op.Stem # "X", w, "rr">.Code $d, $a, $wide)), -1>;

    // `$a` is the half that stays, and `$b` the one whose bits come in.
    foreach left = [true, false] in {
      defvar stem = !if(left, "SHLD", "SHRD");
      defvar halves = !if(left, (G_FSHL D, $a, $b), (G_FSHR D, $b, $a));
      defvar opcode = !if(left, G_FSHL, G_FSHR);
      def !tolower(stem) # _immediate_ # w : Rule<(match !con(halves, (opcode GIConst:$c))),
                                                  (apply (At<stem, w, "rri8">.Code $d, $a, $b, reduced))>;
      def !tolower(stem) # _ # w : Rule<
        (match !con(halves, (opcode (i8 GPR:$by)))),
        (apply (COPY CL, GR8:$by), (At<stem, w, "rrCL">.Code $d, $a, $b))>;
    }
  }
}

// A field that is moved down to bit 0 and up again needs only one shift.
defvar Field = (match (G_AND $field, (G_LSHR i32:$a, GIConst:$down), GIConst:$mask), (GIHasOneUse $field),
                      (GICheck "$up > 0 && $up < $down && $down < 32 && $mask > 0 && isUInt<31>($mask << $up)"));
defvar Placed = (ins (SHR32ri $a, (GIExpr "$down - $up")), (GIExpr "$mask << $up"));
def move_field : Rule<!con((match (G_SHL (i32 GPR:$d), $field, GIConst:$up)), Field),
                      ByDword<dword, AND32ri, Placed>.Steps>;
def move_extended_field : Rule<
  !con((match (G_SHL (i64 GPR:$d), (G_ZEXT $field):$wide, GIConst:$up), (GIHasOneUse $wide)), Field),
  ByDword<qword, AND32ri, Placed>.Steps>;

def swap_bytes_word : Rule<(match (G_BSWAP (i16 GPR:$d), $a)), (apply (ROL16ri $d, $a, 8))>;

// One bit that no immediate holds.
defvar IsHighBit = (GICheck "isPowerOf2_64($c) && !isInt<32>($c)");
defvar ItsNumber = (GIExpr "countr_zero<uint64_t>($c)");
def set_bit  : Rule<(match (G_OR (i64 GPR:$d), $a, GIConst:$c), IsHighBit), (apply (BTS64ri8 $d, $a, ItsNumber))>;
def flip_bit : Rule<(match (G_XOR (i64 GPR:$d), $a, GIConst:$c), IsHighBit), (apply (BTC64ri8 $d, $a, ItsNumber))>;
def clear_bit : Rule<
  (match (G_AND (i64 GPR:$d), $a, GIConst:$c), (GICheck "isPowerOf2_64(~$c) && !isInt<32>($c)")),
  (apply (BTR64ri8 $d, $a, (GIExpr "countr_one<uint64_t>($c)")))>;

foreach w = LongWidths in {
  defvar D = (w.Type GPR:$d);
  defvar constant = !if(!eq(w, qword), MOV32ri64, MOV32ri);
  defvar top = !sub(w.Bits, 1);
  defvar forward = At<"BSF", w, "rr">.Code;
  defvar backward = At<"BSR", w, "rr">.Code;
  defvar flip = At<"XOR", w, "ri">.Code;

  def swap_bytes_ # w : Rule<(match (G_BSWAP D, $a)), (apply (At<"BSWAP", w, "r">.Code $d, $a))>;

  def trailing_zeros_ # w : Rule<(match (G_CTTZ D, w.Type:$a)), (apply (forward $d, (constant w.Bits), $a))>;
  def leading_zeros_ # w : Rule<
    (match (G_CTLZ D, w.Type:$a)), (apply (flip $d, (backward (constant !add(w.Bits, top)), $a), top))>;
  def lowest_bit_ # w : Rule<(match (G_CTTZ_ZERO_UNDEF D, w.Type:$a)), (apply (forward $d, $a, $a))>;
  def highest_bit_ # w : Rule<(match (G_CTLZ_ZERO_UNDEF D, w.Type:$a)),
                              (apply (flip $d, (backward $a, $a), top))>;

  foreach op = [Direct<G_CTPOP, "POPCNT">, Direct<G_CTLZ, "LZCNT">, Direct<G_CTLZ_ZERO_UNDEF, "LZCNT">,
                Direct<G_CTTZ, "TZCNT">, Direct<G_CTTZ_ZERO_UNDEF, "TZCNT">] in
    let Predicates = [!cond(!eq(op.Stem, "POPCNT"): HasPOPCNT, !eq(op.Stem, "LZCNT"): HasLZCNT, true: HasBMI)] in
    def count_ # op.Opcode # _ # w : Rule<(match (op.Opcode D, w.Type:$a)),
                                          (apply (At<op.Stem, w, "rr">.Code $d, $a)), 1>;

  let Predicates = [HasBMI] in {
    def and_not_ # w : Rule<(match (G_AND D, (G_XOR $a, -1), $b, GICommutable), (GIWhere "!isConstant($b)")),
                            (apply (At<"ANDN", w, "rr">.Code $d, $a, $b))>;
    def clear_lowest_ # w : Rule<(match (G_AND D, (G_ADD $a, -1), $a, GICommutable)),
                                 (apply (At<"BLSR", w, "rr">.Code $d, $a))>;
    def keep_lowest_ # w : Rule<(match (G_AND D, (G_SUB 0, $a), $a, GICommutable)),
                                (apply (At<"BLSI", w, "rr">.Code $d, $a))>;
    def up_to_lowest_ # w : Rule<(match (G_XOR D, (G_ADD $a, -1), $a, GICommutable)),
                                 (apply (At<"BLSMSK", w, "rr">.Code $d, $a))>;
  }
}
