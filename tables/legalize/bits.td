// Rotates, fields, counts and reversals of bits.

def Rotate : GIOpcodes<[G_ROTL, G_ROTR]>;
def OtherRotate : GIOpcodes<[G_ROTR, G_ROTL], Rotate>;
def Funnel : GIOpcodes<[G_FSHL, G_FSHR], Rotate>;
def OtherFunnel : GIOpcodes<[G_FSHR, G_FSHL], Rotate>;
def Forth : GIOpcodes<[G_SHL, G_LSHR], Rotate>;
def Back : GIOpcodes<[G_LSHR, G_SHL], Rotate>;
// A funnel shift moves the bits of `$kept`, and fills up from `$other`.
def FunnelShift : GIVariable<(ins (G_FSHL $dst, $kept, $other, Same:$c),
                                  (G_FSHR $dst, $other, $kept, Same:$c)), Rotate>;

defvar WrapsByMask = (GIWhere "isPowerOf2(width($dst))");
defvar Turn = (Same (GIValue "unsigned($c) % width($dst)"));
defvar RestOfTurn = (Same (GIValue "width($dst) - unsigned($c) % width($dst)"));
defvar Turns = (GIWhere "unsigned($c) % width($dst) != 0");

def expand_rotate : GIRule<[
  (GICase (match (Rotate $dst, $a, GIInts:$c), Turns, (GIWhere "isLegal(OtherRotate, $dst)")),
          (apply (OtherRotate $dst, $a, RestOfTurn))),
  (GICase (match (Rotate $dst, $a, Same:$c), WrapsByMask, (GIWhere "isLegal(OtherRotate, $dst)")),
          (apply (OtherRotate $dst, $a, (Negated $c)))),
  (GICase (match (Rotate $dst, $a, Same:$b), WrapsByMask, (GIWhere "!isConstant($b)")),
          (apply FrozenA, FrozenB,
                 (G_OR $dst, (Forth $x, (G_AND $y, Top)), (Back $x, (G_AND (Negated $y), Top))))),
  (GICase (match (Rotate $dst, $a, $b)), (apply FrozenA, (Funnel $dst, $x, $x, $b)))]>;

// The other input moves by one bit first, so that no shift is by the whole width.
def expand_funnel_shift : GIRule<[
  (GICase (match FunnelShift, (GIWhere "width($dst) == 1 || unsigned($c) % width($dst) == 0")),
          (apply (GIReplaceReg $dst, $kept))),
  (GICase (match (Funnel $dst, $a, $a, $b), (GIWhere "isLegal(Rotate, $dst)")),
          (apply (Rotate $dst, $a, $b))),
  (GICase (match (Funnel $dst, $a, $b, GIInts:$c), Turns, (GIWhere "isLegal(OtherFunnel, $dst)")),
          (apply (OtherFunnel $dst, $a, $b, RestOfTurn))),
  (GICase (match FunnelShift, Turns),
          (apply (G_OR $dst, (Forth $kept, Turn), (Back $other, RestOfTurn)))),
  (GICase (match FunnelShift, WrapsByMask, (GIWhere "width($dst) > 1")),
          (apply (G_AND $turn, (G_FREEZE $c), Top),
                 (G_OR $dst, (Forth $kept, $turn), (Back (Back $other, (Same 1)), (G_XOR $turn, Top))))),
  (GICase (match FunnelShift, (GIWhere "width($dst) > 2")),
          (apply (G_UREM $turn, (G_FREEZE $c), (GIValue "width($dst)")),
                 (G_OR $dst, (Forth $kept, $turn), (Back (Back $other, (Same 1)), (G_SUB Top, $turn)))))]>;

def expand_sign_extension : GIRule<[
  (GICase (match (G_SEXT_INREG $dst, $a, 1), (GIWhere "maxUnsigned($a) <= 1")), (apply (G_SUB $dst, 0, $a))),
  (GICase (match (G_SEXT_INREG $dst, $a, $bits)),
          (apply (G_CONSTANT Same:$spare, (GIValue "width($dst) - $bits")),
                 (G_ASHR $dst, (G_SHL $a, $spare), $spare)))]>;

def Field : GIOpcodes<[G_UBFX, G_SBFX]>;
def FieldShift : GIOpcodes<[G_LSHR, G_ASHR], Field>;

def expand_field : Expansion<
  (match (Field $dst, $a, Same:$low, $bits)),
  (apply (G_SUB $spare, (GIValue "width($dst)"), (G_FREEZE $bits)),
         (FieldShift $dst, (G_SHL $a, (G_SUB $spare, $low)), $spare))>;

// `x | x >> n` and `x + (x >> n)`.
def Smeared : GICombinePatFrag<(outs $out), (ins $x, $n), [(pattern (G_OR $out, $x, (G_LSHR $x, $n)))]>;
def Gathered : GICombinePatFrag<(outs $out), (ins $x, $n), [(pattern (G_ADD $out, $x, (G_LSHR $x, $n)))]>;

// The widths of registers. Each takes one more step than the last.
def HasWidth : GIVariable<(ins "width($dst) == 8", "width($dst) == 16", "width($dst) == 32",
                               "width($dst) == 64")>;

defvar Smeared8 = (Smeared (Smeared (Smeared $x, (Same 1)), (Same 2)), (Same 4));
defvar Smeared16 = (Smeared Smeared8, (Same 8));
defvar Smeared32 = (Smeared Smeared16, (Same 16));
// All ones from the highest one of `$x` down.
def AllSmeared : GIVariable<(ins Smeared8, Smeared16, Smeared32, (Smeared Smeared32, (Same 32))), HasWidth>;

def Count : GIOpcodes<[G_CTLZ, G_CTTZ]>;
def CountOfSome : GIOpcodes<[G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF], Count>;
// The ones below the lowest one of `$x`.
defvar Trailing = (G_AND (Not $x), (G_ADD $x, -1));

def expand_count_of_zeros : GIRule<[
  (GICase (match (CountOfSome $dst, $a)), (apply (Count $dst, $a))),
  (GICase (match (Count $dst, Same:$a), (GIWhere "isLegal(CountOfSome, $dst, $dst)")),
          (apply FrozenA, (G_SELECT $dst, (Bool (G_ICMP ICMP_EQ, $x, 0)), (GIValue "width($dst)"),
                                          (CountOfSome $x)))),
  (GICase (match (G_CTLZ $dst, Same:$a), (GIWhere HasWidth)),
          (apply FrozenA, (G_CTPOP $dst, (Not AllSmeared)))),
  (GICase (match (G_CTTZ $dst, Same:$a), (GIWhere "isLegal(G_CTLZ, $dst, $dst) && isLegal(G_BITREVERSE, $dst)")),
          (apply (G_CTLZ $dst, (G_BITREVERSE $a)))),
  (GICase (match (G_CTTZ $dst, Same:$a), (GIWhere "isLegal(G_CTLZ, $dst, $dst) && !isLegal(G_CTPOP, $dst, $dst)")),
          (apply FrozenA, (G_SUB $dst, (GIValue "width($dst)"), (G_CTLZ Trailing)))),
  (GICase (match (G_CTTZ $dst, Same:$a)), (apply FrozenA, (G_CTPOP $dst, Trailing)))]>;

def expand_count_of_signs : Expansion<
  (match (G_CTLS $dst, Same:$a)),
  (apply FrozenA, (G_ADD $dst, (G_CTLZ (G_XOR $x, (G_ASHR $x, Top))), -1))>;

// The low `n` bits of each run of `2 * n`: 0x55…, 0x33…, 0x0f….
def : GIDefine<"alternate(t, n)", "mask(width(t)) / ((1 << n) + 1)">;

// Each byte of `$bytes` counts the ones in that byte of `$a`.
defvar CountBytes = (apply FrozenA,
  (G_SUB $pairs, $x, (G_AND (G_LSHR $x, (Same 1)), (GIValue "alternate($dst, 1)"))),
  (G_CONSTANT Same:$twos, (GIValue "alternate($dst, 2)")),
  (G_ADD $fours, (G_AND $pairs, $twos), (G_AND (G_LSHR $pairs, (Same 2)), $twos)),
  (G_AND $bytes, (Gathered $fours, (Same 4)), (GIValue "alternate($dst, 4)")));
defvar Gathered16 = (Gathered $bytes, (Same 8));
defvar Gathered32 = (Gathered Gathered16, (Same 16));
def AddBytes : GIVariable<(ins (GIReplaceReg $dst, $bytes), (G_AND $dst, Gathered16, 255),
                               (G_AND $dst, Gathered32, 255),
                               (G_AND $dst, (Gathered Gathered32, (Same 32)), 255)), HasWidth>;

def expand_count_of_ones : GIRule<[
  (GICase (match (G_CTPOP $dst, Same:$a), (GIWhere "(width($dst) == 32 || width($dst) == 64) && isLegal(G_MUL, $dst)")),
          !con(CountBytes, (apply (G_LSHR $dst, (G_MUL $bytes, (GIValue "mask(width($dst)) / 255")),
                                                (Same (GIValue "width($dst) - 8")))))),
  (GICase (match (G_CTPOP $dst, Same:$a), (GIWhere HasWidth)), !con(CountBytes, (apply AddBytes)))]>;

// Exchanges the neighbouring runs of `$n` bits, of which `$low` has the lower ones.
def Exchanged : GICombinePatFrag<(outs $out), (ins $x, $n, $low), [
  (pattern (G_OR $out, (G_SHL (G_AND $x, $low), $n), (G_AND (G_LSHR $x, $n), $low)))]>;
class Exchange<dag value, int run> {
  dag Result = (Exchanged value, (Same run), (GIValue "alternate($dst, " # run # ")"));
}

defvar BytesExchanged = Exchange<(G_FREEZE $a), 8>.Result;

def expand_byte_swap : GIRule<[
  (GICase (match (G_BSWAP $dst, $a), (GIWhere "width($dst) == 16")),
          (apply (G_ROTL $dst, $a, (Same 8)))),
  (GICase (match (G_BSWAP $dst, $a), (GIWhere "width($dst) == 32")),
          (apply (G_ROTL $dst, BytesExchanged, (Same 16)))),
  (GICase (match (G_BSWAP $dst, $a), (GIWhere "width($dst) == 64")),
          (apply (G_ROTL $dst, Exchange<BytesExchanged, 16>.Result, (Same 32))))]>;

defvar BitsOfBytesReversed = Exchange<Exchange<Exchange<(G_FREEZE $a), 1>.Result, 2>.Result, 4>.Result;

def expand_bit_reversal : GIRule<[
  (GICase (match (G_BITREVERSE $dst, $a), (GIWhere "width($dst) == 8")),
          (apply (GIReplaceReg $dst, BitsOfBytesReversed))),
  (GICase (match (G_BITREVERSE $dst, $a), (GIWhere "width($dst) % 16 == 0")),
          (apply (G_BSWAP $dst, BitsOfBytesReversed)))]>;

def bit_operations : GICombineGroup<[
  expand_rotate, expand_funnel_shift, expand_sign_extension, expand_field, expand_count_of_zeros,
  expand_count_of_signs, expand_count_of_ones, expand_byte_swap, expand_bit_reversal]>;
