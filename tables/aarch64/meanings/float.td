// Scalar floating-point instructions.

def compared : GIFormula<(ins $a, $b),
  (G_SELECT (G_FCMP FCMP_UNO, $a, $b), (flags 0b0011),
            (G_SELECT (G_FCMP FCMP_OEQ, $a, $b), 0b0110, (G_SELECT (G_FCMP FCMP_OLT, $a, $b), 0b1000, 0b0010)))>;

defvar Floats = [f16, f32, f64];

// The ways to round to a whole number, by their letters. A conversion to an integer saturates.
defvar Roundings = [Like<"A", G_INTRINSIC_ROUND>, Like<"M", G_FFLOOR>, Like<"N", G_INTRINSIC_ROUNDEVEN>,
                    Like<"P", G_FCEIL>];
defvar ToIntegers = [Like<"S", G_FPTOSI_SAT>, Like<"U", G_FPTOUI_SAT>];
defvar FromIntegers = [Like<"SCVTF", G_SITOFP>, Like<"UCVTF", G_UITOFP>];

foreach F = Floats in {
  defvar L = Letter<F>.Text;
  defvar one = (ins F:$a);
  defvar two = (ins F:$a, F:$b);
  defvar three = (ins F:$a, F:$b, F:$c);

  // The immediate has a sign, three bits for an exponent from -3 to 4, and four bits of fraction.
  defvar fraction = !cond(!eq(F, f16): 10, !eq(F, f32): 23, true: 52);
  defvar eighth = !sub(!shl(1, !sub(!sub(F.Size, fraction), 2)), 4);
  def : GIComputes<"FMOV" # L # "i", F, (ins GIUnsigned<8>:$x),
    (G_OR (G_SHL (G_LSHR $x, 7), !sub(F.Size, 1)),
          (G_SHL (G_ADD (G_XOR (G_AND $x, 127), 64), !shl(eighth, 4)), !sub(fraction, 4)))>;
  def : GIComputes<"FMOV" # L # "0", F, (ins), (COPY 0)>;

  foreach op = [Like<"FMOV", COPY>, Like<"FABS", G_FABS>, Like<"FNEG", G_FNEG>, Like<"FSQRT", G_FSQRT>,
                Like<"FRINTI", G_FNEARBYINT>, Like<"FRINTX", G_FRINT>, Like<"FRINTZ", G_INTRINSIC_TRUNC>] in
    def : GIComputes<op.Stem # L # "r", F, one, (op.Generic $a)>;
  foreach way = Roundings in def : GIComputes<"FRINT" # way.Stem # L # "r", F, one, (way.Generic $a)>;
  foreach op = [Like<"FADD", G_FADD>, Like<"FSUB", G_FSUB>, Like<"FMUL", G_FMUL>, Like<"FDIV", G_FDIV>,
                Like<"FMIN", G_FMINIMUM>, Like<"FMAX", G_FMAXIMUM>,
                Like<"FMINNM", G_FMINNUM_IEEE>, Like<"FMAXNM", G_FMAXNUM_IEEE>] in
    def : GIComputes<op.Stem # L # "rr", F, two, (op.Generic $a, $b)>;
  def : GIComputes<"FNMUL" # L # "rr", F, two, (G_FNEG (G_FMUL $a, $b))>;
  def : GIComputes<"FABD" # F.Size, F, two, (G_FABS (G_FSUB $a, $b))>;
  def : GIComputes<"FMADD" # L # "rrr", F, three, (G_FMA $a, $b, $c)>;
  def : GIComputes<"FMSUB" # L # "rrr", F, three, (G_FMA (G_FNEG $a), $b, $c)>;
  def : GIComputes<"FNMSUB" # L # "rrr", F, three, (G_FMA $a, $b, (G_FNEG $c))>;
  def : GIComputes<"FNMADD" # L # "rrr", F, three, (G_FMA (G_FNEG $a), $b, (G_FNEG $c))>;

  def : GIMeaning<"FCMP" # L # "rr", (outs), two, [(compared NZCV, $a, $b)]>;
  def : GIMeaning<"FCMP" # L # "ri", (outs), one, [(compared NZCV, $a, 0)]>;
  def : GIMeaning<"FCCMP" # L # "rr", (outs), (ins F:$a, F:$b, GIUnsigned<4>:$else, condition:$if),
                  [(G_SELECT NZCV, (holds $if), (compared $a, $b), $else)]>;
  def : GIComputes<"FCSEL" # L # "rrr", F, (ins F:$a, F:$b, condition:$if), (G_SELECT (holds $if), $a, $b)>;

  foreach from = Floats in if !ne(from, F) then
    def : GIComputes<"FCVT" # L # Letter<from>.Text # "r", F, (ins from:$a),
                     (!if(!lt(from.Size, F.Size), G_FPEXT, G_FPTRUNC) $a)>;
  foreach R = [i32, i64] in {
    defvar letters = "U" # Letter<R>.Text # L;
    foreach op = FromIntegers in def : GIComputes<op.Stem # letters # "ri", F, (ins R:$a), (op.Generic $a)>;
    foreach sign = ToIntegers in foreach way = !listconcat(Roundings, [Like<"Z", COPY>]) in
      def : GIComputes<"FCVT" # way.Stem # sign.Stem # letters # "r", R, one, (sign.Generic (way.Generic $a))>;
  }

  // The integer is in a vector register too.
  if !ne(F, f16) then {
    foreach op = FromIntegers in def : GIComputes<op.Stem # "v1i" # F.Size, F, one, (op.Generic $a)>;
    foreach sign = ToIntegers in
      def : GIComputes<"FCVTZ" # sign.Stem # "v1i" # F.Size, F, one, (sign.Generic $a)>;
  }
}

// One lane of a vector, which is also how a half of a 128-bit scalar is read.
foreach F = [f8, f16, f32, f64] in
  def : GIComputes<"DUPi" # F.Size, F, (ins f128:$a, GIRange<0, !sub(!div(128, F.Size), 1)>:$lane),
                   (G_TRUNC (G_LSHR $a, (G_SHL $lane, !logtwo(F.Size))))>;
