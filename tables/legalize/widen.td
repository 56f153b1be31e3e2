// Operations whose result depends on where a value's bits end. The legalizer widens the others itself.

def Carries : GIOpcodes<[G_UADDO, G_USUBO, G_SADDO, G_SSUBO]>;
def CarriesIn : GIOpcodes<[G_UADDE, G_USUBE, G_SADDE, G_SSUBE], Carries>;
def Sum : GIOpcodes<[G_ADD, G_SUB, G_ADD, G_SUB], Carries>;
def SumExtend : GIOpcodes<[G_ZEXT, G_ZEXT, G_SEXT, G_SEXT], Carries>;

// The exact result has overflowed if it is not the extension of its low bits.
def widen_overflow : GIRule<[
  (GICase (match (Carries $dst, i1:$over, $a, $b), Widens),
          (apply (G_FREEZE Wide:$exact, (Sum (SumExtend $a), (SumExtend $b))),
                 (G_TRUNC $dst, $exact),
                 (G_ICMP $over, ICMP_NE, $exact, (SumExtend (Same (G_TRUNC $exact)))))),
  (GICase (match (CarriesIn $dst, i1:$over, $a, $b, $in), Widens),
          (apply (G_FREEZE Wide:$exact, (Sum (Sum (SumExtend $a), (SumExtend $b)), (G_ZEXT $in))),
                 (G_TRUNC $dst, $exact),
                 (G_ICMP $over, ICMP_NE, $exact, (SumExtend (Same (G_TRUNC $exact))))))]>;

def CheckedProduct : GIOpcodes<[G_UMULO, G_SMULO]>;
def HighProduct : GIOpcodes<[G_UMULH, G_SMULH], CheckedProduct>;
def ProductExtend : GIOpcodes<[G_ZEXT, G_SEXT], CheckedProduct>;
defvar HoldsProduct = (GIWhere "width(widened($dst)) >= 2 * width($dst)");

def widen_checked_product : GIRule<[
  (GICase (match (CheckedProduct $dst, i1:$over, $a, $b), Widens, HoldsProduct),
          (apply (G_FREEZE Wide:$exact, (G_MUL (ProductExtend $a), (ProductExtend $b))),
                 (G_TRUNC $dst, $exact),
                 (G_ICMP $over, ICMP_NE, $exact, (ProductExtend (Same (G_TRUNC $exact)))))),
  // With one factor at the top of the register, the product overflows that just when it should.
  (GICase (match (CheckedProduct $dst, i1:$over, $a, $b), Widens),
          (apply (CheckedProduct Wide:$high, $over, (G_SHL (G_ANYEXT $a), Added), (ProductExtend $b)),
                 (G_TRUNC $dst, (Wide (G_LSHR $high, Added)))))]>;

def widen_high_product : GIRule<[
  (GICase (match (HighProduct $dst, $a, $b), Widens, HoldsProduct),
          (apply (G_MUL Wide:$exact, (ProductExtend $a), (ProductExtend $b)),
                 (G_TRUNC $dst, (G_LSHR $exact, (Wide (GIValue "width($dst)")))))),
  (GICase (match (HighProduct $dst, $a, $b), Widens),
          (apply (G_TRUNC $dst, (Wide (HighProduct (G_SHL (G_ANYEXT $a), Added), (ProductExtend $b))))))]>;

def SignedSaturating : GIOpcodes<[G_SADDSAT, G_SSUBSAT]>;
def SignedSum : GIOpcodes<[G_ADD, G_SUB], SignedSaturating>;

def widen_saturating : GIRule<[
  (GICase (match (G_UADDSAT $dst, $a, $b), Widens),
          (apply (G_UMIN Wide:$kept, (G_ADD (G_ZEXT $a), (G_ZEXT $b)), (GIValue "mask(width($dst))")),
                 (G_TRUNC $dst, $kept))),
  (GICase (match (SignedSaturating $dst, $a, $b), Widens),
          (apply (SignedSum Wide:$exact, (G_SEXT $a), (G_SEXT $b)),
                 (G_TRUNC $dst, (G_SMAX (G_SMIN $exact, (GIValue "signBit($dst) - 1")),
                                        (GIValue "-signBit($dst)")))))]>;

def Leading : GIOpcodes<[G_CTLZ, G_CTLS]>;
def LeadingExtend : GIOpcodes<[G_ZEXT, G_SEXT], Leading>;

def widen_count : GIRule<[
  (GICase (match (Leading $dst, Same:$a), Widens),
          (apply (G_TRUNC $dst, (G_SUB (Leading (Wide (LeadingExtend $a))), Added)))),
  (GICase (match (G_CTLZ_ZERO_UNDEF $dst, Same:$a), Widens),
          (apply (G_TRUNC $dst, (Wide (G_CTLZ_ZERO_UNDEF (Wide (G_SHL (G_ANYEXT $a), Added))))))),
  (GICase (match (G_CTTZ $dst, Same:$a), Widens),
          (apply (G_OR Wide:$stopped, (G_ANYEXT $a), (GIValue "1 << width($dst)")),
                 (G_TRUNC $dst, (Wide (G_CTTZ_ZERO_UNDEF $stopped)))))]>;

def Reversal : GIOpcodes<[G_BSWAP, G_BITREVERSE]>;

def widen_reversal : Expansion<
  (match (Reversal $dst, $a), Widens,
         (GIWhere "isLegal(Reversal, widened($dst)) || !isPowerOf2(width($dst)) || width($dst) < 8")),
  (apply (G_TRUNC $dst, (Wide (G_LSHR (Reversal (G_ANYEXT $a)), Added))))>;

def widening : GICombineGroup<[
  widen_overflow, widen_checked_product, widen_high_product, widen_saturating, widen_count,
  widen_reversal]>;
