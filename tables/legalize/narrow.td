// Operations on the halves of an integer. A half that is still too wide is narrowed again.

// To read both halves is to read the value twice.
defvar HighOfA = (G_UNMERGE_VALUES Half:$a0, $a1, $a);
defvar HalvesOfA = (G_UNMERGE_VALUES Half:$a0, $a1, (Same (G_FREEZE $a)));
defvar HalvesOfB = (G_UNMERGE_VALUES Half:$b0, $b1, (Same (G_FREEZE $b)));
defvar Joined = (G_MERGE_VALUES $dst, Half:$low, $high);

def Plain : GIOpcodes<[G_ADD, G_SUB]>;
def PlainLow : GIOpcodes<[G_UADDO, G_USUBO], Plain>;
def PlainHigh : GIOpcodes<[G_UADDE, G_USUBE], Plain>;

def narrow_sum : Expansion<
  (match (Plain $dst, $a, $b), Narrows),
  (apply HalvesOfA, HalvesOfB,
         (PlainLow $low, i1:$carry, $a0, $b0), (PlainHigh $high, ?, $a1, $b1, $carry), Joined)>;

def LowCarry : GIOpcodes<[G_UADDO, G_USUBO, G_UADDO, G_USUBO], Carries>;
def LowCarryIn : GIOpcodes<[G_UADDE, G_USUBE, G_UADDE, G_USUBE], Carries>;

def narrow_overflow : GIRule<[
  (GICase (match (Carries $dst, i1:$over, $a, $b), Narrows),
          (apply HalvesOfA, HalvesOfB,
                 (LowCarry $low, i1:$carry, $a0, $b0), (CarriesIn $high, $over, $a1, $b1, $carry), Joined)),
  (GICase (match (CarriesIn $dst, i1:$over, $a, $b, $in), Narrows),
          (apply HalvesOfA, HalvesOfB,
                 (LowCarryIn $low, $carry, $a0, $b0, (G_FREEZE $in)),
                 (CarriesIn $high, $over, $a1, $b1, $carry), Joined))]>;

// The factors are most often extensions of their low halves.
def narrow_product : GIRule<[
  (GICase (match (G_MUL $dst, $a, $b), Narrows,
                 (GIWhere "2 * min(leadingZeros($a), leadingZeros($b)) >= width($dst)")),
          (apply (G_FREEZE Half:$a0, (G_TRUNC $a)), (G_FREEZE Half:$b0, (G_TRUNC $b)),
                 (G_MUL $low, $a0, $b0), (G_UMULH $high, $a0, $b0), Joined)),
  (GICase (match (G_MUL $dst, $a, $b), Narrows,
                 (GIWhere "2 * min(signBits($a), signBits($b)) > width($dst)")),
          (apply (G_FREEZE Half:$a0, (G_TRUNC $a)), (G_FREEZE Half:$b0, (G_TRUNC $b)),
                 (G_MUL $low, $a0, $b0), (G_SMULH $high, $a0, $b0), Joined)),
  (GICase (match (G_MUL $dst, $a, $b), Narrows),
          (apply HalvesOfA, HalvesOfB, (G_MUL $low, $a0, $b0),
                 (G_ADD $high, (G_ADD (G_UMULH $a0, $b0), (G_MUL $a0, $b1)), (G_MUL $a1, $b0)), Joined))]>;

def Shift : GIOpcodes<[G_SHL, G_LSHR, G_ASHR]>;
def RightShift : GIOpcodes<[G_LSHR, G_ASHR]>;
// What a right shift brings in from above the frozen `$a1`.
def Filler : GIVariable<(ins (G_CONSTANT Half:$fill, 0), (G_ASHR $fill, $a1, HalfTop)), RightShift>;

defvar Within = (Half (GIValue "unsigned($c)"));
defvar Beyond = (Half (GIValue "min(unsigned($c), width($dst) - 1) - width($dst) / 2"));
defvar IsWithin = (GIWhere "unsigned($c) > 0 && unsigned($c) < width($dst) / 2");
defvar IsBeyond = (GIWhere "unsigned($c) > width($dst) / 2");
defvar IsHalf = (GIWhere "unsigned($c) == width($dst) / 2");

def narrow_constant_shift : GIRule<[
  (GICase (match (Shift $dst, $a, 0), Narrows), (apply (GIReplaceReg $dst, $a))),
  (GICase (match (G_SHL $dst, $a, GIInts:$c), Narrows, IsWithin),
          (apply HalvesOfA, (G_SHL $low, $a0, Within), (G_FSHL $high, $a1, $a0, Within), Joined)),
  (GICase (match (G_SHL $dst, $a, GIInts:$c), Narrows, IsHalf),
          (apply (G_MERGE_VALUES $dst, (Half 0), (G_TRUNC $a)))),
  (GICase (match (G_SHL $dst, $a, GIInts:$c), Narrows, IsBeyond),
          (apply (G_MERGE_VALUES $dst, (Half 0), (G_SHL (G_TRUNC $a), Beyond)))),
  (GICase (match (RightShift $dst, $a, GIInts:$c), Narrows, IsWithin),
          (apply HalvesOfA, (G_FSHR $low, $a1, $a0, Within), (RightShift $high, $a1, Within), Joined)),
  (GICase (match (G_LSHR $dst, $a, GIInts:$c), Narrows, IsHalf),
          (apply HighOfA, (G_ZEXT $dst, $a1))),
  (GICase (match (G_ASHR $dst, $a, GIInts:$c), Narrows, IsHalf),
          (apply HighOfA, (G_SEXT $dst, $a1))),
  (GICase (match (G_LSHR $dst, $a, GIInts:$c), Narrows, IsBeyond),
          (apply HighOfA, (G_ZEXT $dst, (G_LSHR $a1, Beyond)))),
  (GICase (match (G_ASHR $dst, $a, GIInts:$c), Narrows, IsBeyond),
          (apply HighOfA, (G_SEXT $dst, (G_ASHR $a1, Beyond))))]>;

// The low bits of the amount shift each half, and the next bit says whether the halves move.
defvar SplitsAmount = (GIWhere "isPowerOf2(width($dst)) && width($dst) >= 8");
defvar Amount = (G_FREEZE Half:$amount, (G_TRUNC $b));
defvar Moves = (G_ICMP i1:$moves, ICMP_NE, (G_AND $amount, (GIValue "width($dst) / 2")), 0);

def narrow_shift : GIRule<[
  (GICase (match (G_SHL $dst, $a, Same:$b), Narrows, SplitsAmount),
          (apply HalvesOfA, Amount, Moves, (G_SHL $near, $a0, (G_AND $amount, HalfTop)),
                 (G_SELECT $low, $moves, 0, $near),
                 (G_SELECT $high, $moves, $near, (G_FSHL $a1, $a0, $amount)), Joined)),
  (GICase (match (RightShift $dst, $a, Same:$b), Narrows, SplitsAmount),
          (apply HalvesOfA, Amount, Moves, Filler,
                 (RightShift $near, $a1, (G_AND $amount, HalfTop)),
                 (G_SELECT $low, $moves, $near, (G_FSHR $a1, $a0, $amount)),
                 (G_SELECT $high, $moves, $fill, $near), Joined))]>;

def narrow_sign_extension : GIRule<[
  (GICase (match (G_SEXT_INREG $dst, $a, $bits), Narrows, (GIWhere "$bits > width($dst) / 2")),
          (apply HalvesOfA, (G_MERGE_VALUES $dst, $a0,
                                            (G_SEXT_INREG $a1, (GIValue "$bits - width($dst) / 2"))))),
  (GICase (match (G_SEXT_INREG $dst, $a, $bits), Narrows),
          (apply (G_SEXT $dst, (GIType<"scalar($bits)"> (G_TRUNC $a)))))]>;

def InputHalf : GIType<"halved($a)">;
def Equality : GIVariable<(ins ICMP_EQ, ICMP_NE)>;
defvar HalvesOfBoth = (GIWhere "narrows() && isScalar($a)");
defvar ComparedA = (G_UNMERGE_VALUES InputHalf:$a0, $a1, (Input (G_FREEZE $a)));
defvar ComparedB = (G_UNMERGE_VALUES InputHalf:$b0, $b1, (Input (G_FREEZE $b)));

def narrow_comparison : GIRule<[
  (GICase (match (G_ICMP i1:$dst, Equality, $a, 0), HalvesOfBoth),
          (apply ComparedA, (G_ICMP $dst, Equality, (G_OR $a0, $a1), 0))),
  (GICase (match (G_ICMP i1:$dst, Equality, $a, $b), HalvesOfBoth),
          (apply ComparedA, ComparedB,
                 (G_ICMP $dst, Equality, (G_OR (G_XOR $a0, $b0), (G_XOR $a1, $b1)), 0))),
  // A test of the sign.
  (GICase (match (G_ICMP i1:$dst, $p, $a, GIInts:$c), HalvesOfBoth,
                 (GIWhere [{$c == 0 ? $p == ICMP_SLT || $p == ICMP_SGE
                                    : $c == -1 && ($p == ICMP_SGT || $p == ICMP_SLE)}])),
          (apply ComparedA, (G_ICMP $dst, $p, $a1, (GIValue "$c")))),
  // The low halves decide between equal high ones, and have no sign.
  (GICase (match (G_ICMP i1:$dst, $p, $a, $b), HalvesOfBoth, (GIWhere "$p != ICMP_EQ && $p != ICMP_NE")),
          (apply ComparedA, ComparedB,
                 (G_SELECT $dst, (i1 (G_ICMP ICMP_EQ, $a1, $b1)),
                                 (G_ICMP (GIValue "isSigned($p) ? $p - ICMP_SGT + ICMP_UGT : $p"), $a0, $b0),
                                 (G_ICMP $p, $a1, $b1))))]>;

def CountsZeros : GIOpcodes<[G_CTLZ, G_CTLZ_ZERO_UNDEF, G_CTTZ, G_CTTZ_ZERO_UNDEF]>;
def CountsSome : GIOpcodes<[G_CTLZ_ZERO_UNDEF, G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF],
                           CountsZeros>;
// The half where the count starts is `$near`.
defvar HighFirst = (G_UNMERGE_VALUES Half:$far, $near, (Same (G_FREEZE $a)));
defvar LowFirst = (G_UNMERGE_VALUES Half:$near, $far, (Same (G_FREEZE $a)));
def NearAndFar : GIVariable<(ins HighFirst, HighFirst, LowFirst, LowFirst), CountsZeros>;
defvar HalfHoldsCount = (GIWhere "narrows() && isScalar($dst) && width($dst) >= 8");

def narrow_count : GIRule<[
  (GICase (match (CountsZeros $dst, Same:$a), HalfHoldsCount),
          (apply NearAndFar,
                 (G_SELECT Half:$count, (i1 (G_ICMP ICMP_EQ, $near, 0)),
                           (G_ADD (CountsZeros $far), (GIValue "width($dst) / 2")), (CountsSome $near)),
                 (G_ZEXT $dst, $count))),
  (GICase (match (G_CTPOP $dst, Same:$a), HalfHoldsCount),
          (apply HalvesOfA, (G_ZEXT $dst, (Half (G_ADD (G_CTPOP $a0), (G_CTPOP $a1))))))]>;

def narrow_reversal : Expansion<
  (match (Reversal $dst, $a), Narrows),
  (apply HalvesOfA, (G_MERGE_VALUES $dst, (Reversal $a1), (Reversal $a0)))>;

def narrowing : GICombineGroup<[
  narrow_sum, narrow_overflow, narrow_product, narrow_constant_shift, narrow_shift,
  narrow_sign_extension, narrow_comparison, narrow_count, narrow_reversal]>;
