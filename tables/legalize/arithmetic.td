// Integer arithmetic, in terms of sums, logic, shifts and comparisons.

defvar FrozenA = (G_FREEZE $x, $a);
defvar FrozenB = (G_FREEZE $y, $b);

def expand_unsigned_overflow : GIRule<[
  (GICase (match (G_UADDO $dst, $over, $a, $b)),
          (apply FrozenA, FrozenB, (G_ADD $sum, $x, $y), (GIReplaceReg $dst, $sum),
                 (G_ICMP $over, ICMP_ULT, $sum, $x))),
  (GICase (match (G_USUBO $dst, $over, $a, $b)),
          (apply FrozenA, FrozenB, (G_SUB $dst, $x, $y), (G_ICMP $over, ICMP_ULT, $x, $y))),
  // With no carry out, each input is read once.
  (GICase (match (PlainHigh $dst, $over, $a, $b, $in), (GIHasNoUse $over), (GIWhere "width($in) == 1")),
          (apply (Plain $dst, (Plain $a, $b), (G_ZEXT $in)))),
  (GICase (match (PlainHigh $dst, $over, $a, $b, $in), (GIWhere "width($in) == 1")),
          (apply FrozenA, FrozenB, (PlainLow $part, $first, $x, $y),
                 (PlainLow $dst, $second, $part, (G_ZEXT (G_FREEZE $in))), (G_OR $over, $first, $second)))]>;

def SignedCarry : GIOpcodes<[G_SADDO, G_SSUBO], SignedSaturating>;
// How the second input compares with 0 when the exact result is less than the first.
def Lessens : GIVariable<(ins ICMP_SLT, ICMP_SGT), SignedSaturating>;

def expand_signed_overflow : GIRule<[
  (GICase (match (SignedCarry $dst, Bool:$over, $a, $b)),
          (apply FrozenA, FrozenB, (SignedSum $sum, $x, $y), (GIReplaceReg $dst, $sum),
                 (G_XOR $over, (G_ICMP ICMP_SLT, $sum, $x), (G_ICMP Lessens, $y, 0)))),
  // The inputs of a sum have one sign and the result the other.
  (GICase (match (G_SADDE $dst, Bool:$over, $a, $b, $in)),
          (apply FrozenA, FrozenB, (G_FREEZE $sum, (G_ADD (G_ADD $x, $y), (G_ZEXT $in))),
                 (GIReplaceReg $dst, $sum),
                 (G_ICMP $over, ICMP_SLT, (G_AND (G_XOR $sum, $x), (G_XOR $sum, $y)), 0))),
  (GICase (match (G_SSUBE $dst, Bool:$over, $a, $b, $in)),
          (apply (G_SADDE $dst, $over, $a, (Not $b), (Not $in))))]>;

def expand_checked_product : GIRule<[
  (GICase (match (G_UMULO $dst, $over, $a, $b)),
          (apply FrozenA, FrozenB, (G_MUL $dst, $x, $y), (G_ICMP $over, ICMP_NE, (G_UMULH $x, $y), 0))),
  (GICase (match (G_SMULO $dst, $over, $a, $b)),
          (apply FrozenA, FrozenB, (G_MUL $low, $x, $y), (GIReplaceReg $dst, $low),
                 (G_ICMP $over, ICMP_NE, (G_SMULH $x, $y), (G_ASHR $low, Top))))]>;

defvar HalfWidth = (Same (GIValue "width($dst) / 2"));
defvar HalfMask = (GIValue "mask(width($dst) / 2)");

def expand_high_product : GIRule<[
  (GICase (match (HighProduct $dst, $a, $b), (GIWhere "isLegal(G_MUL, doubled($dst))")),
          (apply (G_MUL Double:$exact, (ProductExtend $a), (ProductExtend $b)),
                 (G_TRUNC $dst, (G_LSHR $exact, (Double (GIValue "width($dst)")))))),
  // Long multiplication, with half a register for each digit.
  (GICase (match (G_UMULH $dst, $a, $b), (GIWhere "!isVector($dst) && width($dst) % 2 == 0")),
          (apply FrozenA, FrozenB,
                 (G_AND $x0, $x, HalfMask), (G_LSHR $x1, $x, HalfWidth),
                 (G_AND $y0, $y, HalfMask), (G_LSHR $y1, $y, HalfWidth),
                 (G_ADD $first, (G_MUL $x1, $y0), (G_LSHR (G_MUL $x0, $y0), HalfWidth)),
                 (G_ADD $second, (G_MUL $x0, $y1), (G_AND $first, HalfMask)),
                 (G_ADD $dst, (G_ADD (G_MUL $x1, $y1), (G_LSHR $first, HalfWidth)),
                              (G_LSHR $second, HalfWidth)))),
  // A negative factor, read as unsigned, adds the other to the high half.
  (GICase (match (G_SMULH $dst, $a, $b), (GIWhere "!isVector($dst)")),
          (apply FrozenA, FrozenB,
                 (G_SUB $dst, (G_SUB (G_UMULH $x, $y), (G_AND (G_ASHR $x, Top), $y)),
                              (G_AND (G_ASHR $y, Top), $x))))]>;

def Quotient : GIOpcodes<[G_UDIV, G_SDIV]>;
def Remainder : GIOpcodes<[G_UREM, G_SREM], Quotient>;
def Division : GIOpcodes<[G_UDIVREM, G_SDIVREM], Quotient>;

def expand_division : GIRule<[
  (GICase (match (Quotient $dst, $a, $b), (GIWhere "isLegal(Division, $dst)")),
          (apply (Division $dst, ?, $a, $b))),
  (GICase (match (Remainder $dst, $a, $b), (GIWhere "isLegal(Division, $dst)")),
          (apply (Division ?, $dst, $a, $b))),
  (GICase (match (Remainder $dst, $a, $b), (GIWhere "isLegal(Quotient, $dst)")),
          (apply FrozenA, FrozenB, (G_SUB $dst, $x, (G_MUL (Quotient $x, $y), $y)))),
  (GICase (match (Division $dst, $rest, $a, $b)),
          (apply FrozenA, FrozenB, (Quotient $dst, $x, $y), (Remainder $rest, $x, $y)))]>;

def Extreme : GIOpcodes<[G_SMIN, G_SMAX, G_UMIN, G_UMAX]>;
def Wins : GIVariable<(ins ICMP_SLT, ICMP_SGT, ICMP_ULT, ICMP_UGT), Extreme>;

def expand_extreme : Expansion<
  (match (Extreme $dst, $a, $b)),
  (apply FrozenA, FrozenB, (G_SELECT $dst, (Bool (G_ICMP Wins, $x, $y)), $x, $y))>;

def expand_absolute_value : GIRule<[
  (GICase (match (G_ABS $dst, $a), (GIWhere "isLegal(G_SMAX, $dst)")),
          (apply FrozenA, (G_SMAX $dst, $x, (Negated $x)))),
  (GICase (match (G_ABS $dst, $a)),
          (apply FrozenA, (G_ASHR $sign, $x, Top), (G_SUB $dst, (G_XOR $x, $sign), $sign)))]>;

def Distance : GIOpcodes<[G_ABDU, G_ABDS]>;
def IsBelow : GIVariable<(ins ICMP_ULT, ICMP_SLT), Distance>;

def expand_distance : Expansion<
  (match (Distance $dst, $a, $b)),
  (apply FrozenA, FrozenB,
         (G_SELECT $dst, (Bool (G_ICMP IsBelow, $x, $y)), (G_SUB $y, $x), (G_SUB $x, $y)))>;

// A sum is twice the bits that both have plus those that differ, or twice those of either less these.
def Average : GIOpcodes<[G_UAVGFLOOR, G_SAVGFLOOR, G_UAVGCEIL, G_SAVGCEIL]>;
def AverageBase : GIOpcodes<[G_AND, G_AND, G_OR, G_OR], Average>;
def AverageSum : GIOpcodes<[G_ADD, G_ADD, G_SUB, G_SUB], Average>;
def AverageShift : GIOpcodes<[G_LSHR, G_ASHR, G_LSHR, G_ASHR], Average>;

def expand_average : Expansion<
  (match (Average $dst, $a, $b), (GIWhere "width($dst) > 1")),
  (apply FrozenA, FrozenB,
         (AverageSum $dst, (AverageBase $x, $y), (AverageShift (G_XOR $x, $y), (Same 1))))>;

def expand_saturating_sum : GIRule<[
  (GICase (match (G_UADDSAT $dst, $a, $b), (GIWhere "isLegal(G_UMIN, $dst)")),
          (apply FrozenA, (G_ADD $dst, $x, (G_UMIN (Not $x), $b)))),
  (GICase (match (G_UADDSAT $dst, $a, $b)),
          (apply FrozenA, FrozenB, (G_UADDO $sum, Bool:$over, $x, $y), (G_SELECT $dst, $over, -1, $sum))),
  (GICase (match (G_USUBSAT $dst, $a, $b), (GIWhere "isLegal(G_UMAX, $dst)")),
          (apply FrozenB, (G_SUB $dst, (G_UMAX $a, $y), $y))),
  (GICase (match (G_USUBSAT $dst, $a, $b)),
          (apply FrozenA, FrozenB, (G_USUBO $rest, Bool:$over, $x, $y), (G_SELECT $dst, $over, 0, $rest))),
  // A result that has wrapped has the wrong sign.
  (GICase (match (SignedSaturating $dst, $a, $b)),
          (apply FrozenA, FrozenB, (SignedCarry $sum, Bool:$over, $x, $y),
                 (G_SELECT $dst, $over, (G_XOR (G_ASHR $sum, Top), (GIValue "signBit($dst)")), $sum)))]>;

def SaturatingShift : GIOpcodes<[G_USHLSAT, G_SSHLSAT]>;
def ShiftBack : GIOpcodes<[G_LSHR, G_ASHR], SaturatingShift>;
def ShiftLimit : GIVariable<(ins (G_CONSTANT Same:$limit, -1),
                                 (G_XOR $limit, (G_ASHR $x, Top), (GIValue "signBit($dst) - 1"))),
                            SaturatingShift>;

def expand_saturating_shift : Expansion<
  (match (SaturatingShift $dst, $a, Same:$b)),
  (apply FrozenA, FrozenB, ShiftLimit, (G_SHL $moved, $x, $y),
         (G_SELECT $dst, (Bool (G_ICMP ICMP_EQ, (ShiftBack $moved, $y), $x)), $moved, $limit))>;

def expand_saturating_truncation : GIRule<[
  (GICase (match (G_TRUNC_USAT_U $dst, $a)),
          (apply (G_TRUNC $dst, (G_UMIN $a, (GIValue "mask(width($dst))"))))),
  (GICase (match (G_TRUNC_SSAT_U $dst, $a)),
          (apply (G_TRUNC $dst, (G_SMIN (G_SMAX $a, 0), (GIValue "mask(width($dst))"))))),
  (GICase (match (G_TRUNC_SSAT_S $dst, $a)),
          (apply (G_TRUNC $dst, (G_SMIN (G_SMAX $a, (GIValue "-signBit($dst)")),
                                        (GIValue "signBit($dst) - 1")))))]>;

def FixedProduct : GIOpcodes<[G_UMULFIX, G_SMULFIX, G_UMULFIXSAT, G_SMULFIXSAT]>;
def FixedExtend : GIOpcodes<[G_ZEXT, G_SEXT, G_ZEXT, G_SEXT], FixedProduct>;
def FixedShift : GIOpcodes<[G_LSHR, G_ASHR, G_LSHR, G_ASHR], FixedProduct>;
def FixedTruncate : GIOpcodes<[G_TRUNC, G_TRUNC, G_TRUNC_USAT_U, G_TRUNC_SSAT_S], FixedProduct>;

def expand_fixed_product : Expansion<
  (match (FixedProduct $dst, $a, $b, $scale), (GIWhere "$scale >= 0 && $scale <= width($dst)")),
  (apply (G_MUL Double:$exact, (FixedExtend $a), (FixedExtend $b)),
         (FixedTruncate $dst, (FixedShift $exact, (Double (GIValue "$scale")))))>;

def arithmetic : GICombineGroup<[
  expand_unsigned_overflow, expand_signed_overflow, expand_checked_product, expand_high_product,
  expand_division, expand_extreme, expand_absolute_value, expand_distance, expand_average,
  expand_saturating_sum, expand_saturating_shift, expand_saturating_truncation, expand_fixed_product]>;
