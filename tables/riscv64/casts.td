// Changes of type, and the instructions that only pass a value on.

// Any bits may lie above a narrow value, so these need no instruction.
class Reinterpret<Instruction generic> : Rule<(generic GPR:$d, $a), (COPY GPR:$d, GPR:$a)>;
def truncate           : Reinterpret<G_TRUNC>;
def extend_any         : Reinterpret<G_ANYEXT>;
def pointer_to_integer : Rule<(G_PTRTOINT (iXLen GPR:$d), $a), (COPY GPR:$d, GPR:$a)>;
def integer_to_pointer : Rule<(G_INTTOPTR GPR:$d, iXLen:$a), (COPY GPR:$d, GPR:$a)>;
def freeze_integer     : Reinterpret<G_FREEZE>;
// After LLVM 22 a G_BITCAST stands between an integer and a float of one width, in any banks.
def cast_integer       : Rule<(G_BITCAST GPR:$d, GPRB:$a), (COPY GPR:$d, GPR:$a)>;

// An undefined value is 0. IMPLICIT_DEF would let each reader see another value, also by way of
// copies and phis, and a freeze could then not be a copy.
def undefined_integer : Rule<(G_IMPLICIT_DEF GPR:$d), (COPY GPR:$d, X0)>;

foreach format = Formats in let Predicates = [format.Holds] in {
  defvar type = format.Type;
  defvar F = format.Class;
  def freeze_ # format    : Rule<(G_FREEZE (type FPRB:$d), $a), (COPY F:$d, F:$a)>;
  def undefined_ # format : Rule<(G_IMPLICIT_DEF (type FPRB:$d)), FloatZero<format>.Made>;
  def cast_ # format      : Rule<(G_BITCAST (type FPRB:$d), FPRB:$a), (COPY F:$d, F:$a)>;
}
foreach format = NarrowFormats in let Predicates = [format.Needs] in {
  defvar type = format.Type;
  defvar move = !if(!eq(format, single), FMV_W_X, FMV_D_X);
  defvar back = !if(!eq(format, single), FMV_X_W, FMV_X_D);
  def cast_to_ # format   : Rule<(G_BITCAST (type FPRB:$d), GPRB:$a), (move $d, $a)>;
  def cast_from_ # format : Rule<(G_BITCAST GPR:$d, (type FPRB:$a)), (back $d, $a)>;
}

if !not(Is64) then let Predicates = [HasD] in {
  def join_double : Rule<(G_MERGE_VALUES (f64 FPRB:$d), (i32 GPR:$low), (i32 GPR:$high)),
                         (BuildPairF64Pseudo $d, $low, $high)>;
  def split_double : Rule<(G_UNMERGE_VALUES (i32 GPR:$low), (i32 GPR:$high), (f64 FPRB:$a)),
                          (SplitF64Pseudo $low, $high, $a)>;
}

if Is64 then let AddedComplexity = 2 in {
  def sext_word : Rule<(G_SEXT (iXLen GPR:$d), i32:$a), (ADDIW $d, $a, 0)>;
  def zext_word : Rule<(G_ZEXT (iXLen GPR:$d), i32:$a), (SRLI $d, (SLLI $a, 32), 32)>;
  // Its sign bit is clear, and sign extension is shorter.
  def zext_nonnegative_word : Rule<(G_ZEXT (iXLen GPR:$d), i32:$a, (MIFlags NonNeg)),
                                   (ADDIW $d, $a, 0)>;
}

defvar Spare = (GIExpr XLen # " - width($a)");
def sext_any : Rule<(G_SEXT GPR:$d, $a), (SRAI $d, (SLLI $a, Spare), Spare), [FitsRegister]>;
def zext_any : Rule<(G_ZEXT GPR:$d, $a), (SRLI $d, (SLLI $a, Spare), Spare), [FitsRegister]>;
if Is64 then
def sext_inreg_word : Rule<(G_SEXT_INREG (iXLen GPR:$d), $a, 32), (ADDIW $d, $a, 0)>;
defvar Above = (GIExpr XLen # " - $bits");
def sext_inreg_any : Rule<(G_SEXT_INREG (iXLen GPR:$d), $a, $bits),
                          (SRAI $d, (SLLI $a, Above), Above)>;
