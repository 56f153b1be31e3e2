// Changes of type, and the instructions that only pass a value on.

// Any bits may lie above a narrow value, so these need no instruction.
class Reinterpret<Instruction generic> : Rule<(generic GPR:$d, $a), (COPY GPR:$d, GPR:$a)>;
def truncate           : Reinterpret<G_TRUNC>;
def extend_any         : Reinterpret<G_ANYEXT>;
def pointer_to_integer : Rule<(G_PTRTOINT (i64 GPR:$d), $a), (COPY GPR:$d, GPR:$a)>;
def integer_to_pointer : Rule<(G_INTTOPTR GPR:$d, i64:$a), (COPY GPR:$d, GPR:$a)>;
def freeze_integer     : Reinterpret<G_FREEZE>;
// After LLVM 22 a G_BITCAST stands between an integer and a float of one width, in any banks.
def cast_integer       : Rule<(G_BITCAST GPR:$d, GPRB:$a), (COPY GPR:$d, GPR:$a)>;

// An undefined value is 0. IMPLICIT_DEF would let each reader see another value, also by way of
// copies and phis, and a freeze could then not be a copy.
def undefined_integer : Rule<(G_IMPLICIT_DEF GPR:$d), (COPY GPR:$d, X0)>;

foreach format = Formats in let Predicates = [format.Needs] in {
  defvar type = format.Type;
  defvar F = format.Class;
  defvar move = !if(!eq(format, single), FMV_W_X, FMV_D_X);
  def freeze_ # format    : Rule<(G_FREEZE (type FPRB:$d), $a), (COPY F:$d, F:$a)>;
  def undefined_ # format : Rule<(G_IMPLICIT_DEF (type FPRB:$d)), (move $d, X0)>;
  defvar back = !if(!eq(format, single), FMV_X_W, FMV_X_D);
  def cast_ # format      : Rule<(G_BITCAST (type FPRB:$d), FPRB:$a), (COPY F:$d, F:$a)>;
  def cast_to_ # format   : Rule<(G_BITCAST (type FPRB:$d), GPRB:$a), (move $d, $a)>;
  def cast_from_ # format : Rule<(G_BITCAST GPR:$d, (type FPRB:$a)), (back $d, $a)>;
}

let AddedComplexity = 2 in {
  def sext_word : Rule<(G_SEXT (i64 GPR:$d), i32:$a), (ADDIW $d, $a, 0)>;
  def zext_word : Rule<(G_ZEXT (i64 GPR:$d), i32:$a), (SRLI $d, (SLLI $a, 32), 32)>;
  // Its sign bit is clear, and sign extension is shorter.
  def zext_nonnegative_word : Rule<(G_ZEXT (i64 GPR:$d), i32:$a, (MIFlags NonNeg)),
                                   (ADDIW $d, $a, 0)>;
}

defvar Spare = (GIExpr "64 - width($a)");
defvar FitsRegister = (GICheck "width($d) <= 64");
def sext_any : Rule<(G_SEXT GPR:$d, $a), (SRAI $d, (SLLI $a, Spare), Spare), [FitsRegister]>;
def zext_any : Rule<(G_ZEXT GPR:$d, $a), (SRLI $d, (SLLI $a, Spare), Spare), [FitsRegister]>;
def sext_inreg_word : Rule<(G_SEXT_INREG (i64 GPR:$d), $a, 32), (ADDIW $d, $a, 0)>;
def sext_inreg_any : Rule<(G_SEXT_INREG (i64 GPR:$d), $a, $bits),
                          (SRAI $d, (SLLI $a, (GIExpr "64 - $bits")), (GIExpr "64 - $bits"))>;
