// Arithmetic and conversions of floats. Their comparisons are in comparisons.td.

// A pattern whose result is the opcode `stem` in a format.
class FloatPat<Format format, dag from, string stem, dag operands>
    : Pat<from, !setdagop(operands, !cast<Instruction>(stem # "_" # format.Letter))>,
      Requires<[format.Needs]>;

foreach format = Formats in {
  defvar F = format.Class;
  defvar two = (ops F:$a, F:$b, AsInFrm);
  def add_ # format      : FloatPat<format, (fadd F:$a, F:$b), "FADD", two>;
  def subtract_ # format : FloatPat<format, (fsub F:$a, F:$b), "FSUB", two>;
  def multiply_ # format : FloatPat<format, (fmul F:$a, F:$b), "FMUL", two>;
  def divide_ # format   : FloatPat<format, (fdiv F:$a, F:$b), "FDIV", two>;
  def root_ # format     : FloatPat<format, (fsqrt F:$a), "FSQRT", (ops F:$a, AsInFrm)>;

  // The opcodes that start with FN negate the product.
  defvar three = (ops F:$a, F:$b, F:$c, AsInFrm);
  def fused_add_ # format : FloatPat<format, (fma F:$a, F:$b, F:$c), "FMADD", three>;
  def fused_subtract_ # format : FloatPat<format, (fma F:$a, F:$b, (fneg F:$c)), "FMSUB", three>;
  def fused_negated_add_ # format
      : FloatPat<format, (fma (fneg F:$a), F:$b, F:$c), "FNMSUB", three>;
  def fused_negated_subtract_ # format
      : FloatPat<format, (fma (fneg F:$a), F:$b, (fneg F:$c)), "FNMADD", three>;

  def minimum_ # format : FloatPat<format, (fminnum F:$a, F:$b), "FMIN", (ops F:$a, F:$b)>;
  def maximum_ # format : FloatPat<format, (fmaxnum F:$a, F:$b), "FMAX", (ops F:$a, F:$b)>;
  def minimum_number_ # format
      : FloatPat<format, (fminimumnum F:$a, F:$b), "FMIN", (ops F:$a, F:$b)>;
  def maximum_number_ # format
      : FloatPat<format, (fmaximumnum F:$a, F:$b), "FMAX", (ops F:$a, F:$b)>;
  def canonical_ # format : FloatPat<format, (fcanonicalize F:$a), "FMIN", (ops F:$a, F:$a)>;

  def negate_ # format    : FloatPat<format, (fneg F:$a), "FSGNJN", (ops F:$a, F:$a)>;
  def magnitude_ # format : FloatPat<format, (fabs F:$a), "FSGNJX", (ops F:$a, F:$a)>;
  def copy_sign_ # format : FloatPat<format, (fcopysign F:$a, F:$b), "FSGNJ", (ops F:$a, F:$b)>;

  defvar toInteger = !if(Is64, "FCVT_L", "FCVT_W");
  defvar chopped = (ops F:$a, TowardZero);
  def signed_of_ # format   : FloatPat<format, (iXLen (fp_to_sint F:$a)), toInteger, chopped>;
  def unsigned_of_ # format : FloatPat<format, (iXLen (fp_to_uint F:$a)), toInteger # "U", chopped>;
}

foreach format = Formats in let Predicates = [format.Needs] in {
  defvar type = format.Type;
  defvar letter = format.Letter;
  def class_of_ # format : Rule<(G_FCLASS (iXLen GPR:$d), (type FPRB:$a)),
                                (!cast<Instruction>("FCLASS_" # letter) $d, $a)>;

  foreach signed = [true, false] in {
    defvar name = !if(signed, "signed", "unsigned");
    defvar U = !if(signed, "", "U");
    defvar toWord = !if(signed, G_FCVT_W_RV64, G_FCVT_WU_RV64);
    defvar toFloat = !if(signed, G_SITOFP, G_UITOFP);
    defvar extended = !if(signed, (sext32 $wide, $a), (zext32 $wide, $a));
    // A double holds any word exactly.
    defvar rounding = !if(!eq(format, double), ToNearest, AsInFrm);

    if Is64 then def name # _word_of_ # format : Rule<
      (toWord (iXLen GPR:$d), (type FPRB:$a), $rounding),
      (!cast<Instruction>("FCVT_W" # U # "_" # letter) $d, $a, $rounding)>;
    def format # _of_ # name : Rule<
      (toFloat (type FPRB:$d), (iXLen GPR:$a)),
      (!cast<Instruction>("FCVT_" # letter # !if(Is64, "_L", "_W") # U)
       $d, $a, !if(Is64, AsInFrm, rounding))>;
    if Is64 then def format # _of_ # name # _word : Rule<
      (toFloat (type FPRB:$d), (iXLen GPR:$wide)),
      (!cast<Instruction>("FCVT_" # letter # "_W" # U) $d, $a, rounding), [extended]>;
  }
}

foreach to = Formats in foreach from = Formats in if !ne(to, from) then {
  defvar widens = !gt(to.Type.Size, from.Type.Size);
  let Predicates = [to.Holds, from.Holds] in
  def to # _of_ # from : Pat<
    (to.Type (!if(widens, fpextend, fpround) from.Class:$a)),
    (!cast<Instruction>("FCVT_" # to.Letter # "_" # from.Letter) from.Class:$a, !if(widens, ToNearest, AsInFrm))>;
}

// Zfa rounds to an integer, and has the minimum and maximum that a NaN wins.
foreach format = Formats in let Predicates = [format.Needs, HasZfa] in {
  defvar dst = (format.Type FPRB:$d);
  defvar round = !cast<Instruction>("FROUND_" # format.Letter);
  def round_even_ # format : Rule<(G_INTRINSIC_ROUNDEVEN dst, $a), (round $d, $a, ToNearest)>;
  def round_off_ # format  : Rule<(G_INTRINSIC_TRUNC dst, $a), (round $d, $a, TowardZero)>;
  def round_down_ # format : Rule<(G_FFLOOR dst, $a), (round $d, $a, Downward)>;
  def round_up_ # format   : Rule<(G_FCEIL dst, $a), (round $d, $a, Upward)>;
  def round_away_ # format : Rule<(G_INTRINSIC_ROUND dst, $a), (round $d, $a, ToNearestAway)>;
  def round_quietly_ # format : Rule<(G_FNEARBYINT dst, $a), (round $d, $a, AsInFrm)>;
  def round_ # format : Rule<(G_FRINT dst, $a),
                             (!cast<Instruction>("FROUNDNX_" # format.Letter) $d, $a, AsInFrm)>;
  def minimum_or_nan_ # format : Rule<(G_FMINIMUM dst, $a, $b),
                                      (!cast<Instruction>("FMINM_" # format.Letter) $d, $a, $b)>;
  def maximum_or_nan_ # format : Rule<(G_FMAXIMUM dst, $a, $b),
                                      (!cast<Instruction>("FMAXM_" # format.Letter) $d, $a, $b)>;
}

// A conversion would lose the sign of a NaN, so the sign goes through an X register.
if Is64 then let Predicates = [HasD] in {
  def copy_sign_to_double : Rule<(G_FCOPYSIGN (f64 FPRB:$d), $a, (f32 FPRB:$b)),
                                 (FSGNJ_D $d, $a, (FMV_D_X (FMV_X_W $b)))>;
  def copy_sign_to_single : Rule<(G_FCOPYSIGN (f32 FPRB:$d), $a, (f64 FPRB:$b)),
                                 (FSGNJ_S $d, $a, (FMV_W_X (SRLI (FMV_X_D $b), 32)))>;
}
else let Predicates = [HasD] in {
  def copy_sign_to_double : Rule<(G_FCOPYSIGN (f64 FPRB:$d), $a, (f32 FPRB:$b)),
                                 (FSGNJ_D $d, $a, (BuildPairF64Pseudo X0, (FMV_X_W $b)))>;
  def copy_sign_to_single : GISelectRule<
    (match (G_FCOPYSIGN (f32 FPRB:$d), $a, (f64 FPRB:$b))),
    (apply (SplitF64Pseudo ?, $high, $b), (FSGNJ_S $d, $a, (FMV_W_X $high)))>;
}
