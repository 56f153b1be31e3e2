// How a half reaches and leaves an F register. Its arithmetic is that of any format.

let Predicates = [HasZfhmin] in {
  defm load_half  : Accesses<(G_LOAD (f16 FPRB:$d)), 16, (FLH $d)>;
  defm store_half : Accesses<(G_STORE (f16 FPRB:$x)), 16, (FSH $x)>;

  // llc cannot make a move of a copy between these banks. The F side may be a physical register,
  // which has no type.
  def copy_to_half   : Rule<(COPY FPRB:$d, (i16 GPRB:$a)), (FMV_H_X $d, $a)>;
  def copy_from_half : Rule<(COPY (i16 GPRB:$d), FPRB:$a), (FMV_X_H $d, $a)>;
  def cast_to_half   : Rule<(G_BITCAST (f16 FPRB:$d), GPRB:$a), (FMV_H_X $d, $a)>;
  def cast_from_half : Rule<(G_BITCAST GPR:$d, (f16 FPRB:$a)), (FMV_X_H $d, $a)>;
}

// A conversion would lose the sign of a NaN, so the sign goes through an X register.
foreach format = NarrowFormats in let Predicates = [HasZfh, format.Needs] in {
  defvar letter = !if(!eq(format, single), "W", "D");
  def copy_sign_of_half_to_ # format : Rule<
    (G_FCOPYSIGN (format.Type FPRB:$d), $a, (f16 FPRB:$b)),
    (!cast<Instruction>("FSGNJ_" # format.Letter) $d, $a,
      (!cast<Instruction>("FMV_" # letter # "_X") (FMV_X_H $b)))>;
  def copy_sign_to_half_of_ # format : Rule<
    (G_FCOPYSIGN (f16 FPRB:$d), $a, (format.Type FPRB:$b)),
    (FSGNJ_H $d, $a, (FMV_H_X (SRLI (!cast<Instruction>("FMV_X_" # letter) $b), !sub(format.Type.Size, 16))))>;
}
