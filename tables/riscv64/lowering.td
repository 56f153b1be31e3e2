// RISC-V's own rules for legalization. They are tried before the legalizer's defaults.

include "prelude/Prelude.td"

def RISCV : Target;
include "features.td"
include "registers.td"
include "instructions.td"
include "generic.td"
// Opcodes are numbered by name, so both tables need them all.
include "emit/opcodes.td"

// `$d` is the low half of `wide`, an instruction that leaves its result sign-extended.
class WordForm<dag matched, dag wide> {
  dag Case = (GICase matched, (apply !con(!setdagop((ops i64:$wide), !getdagop(wide)), wide),
                                     (G_ASSERT_SEXT i64:$known, $wide, 32), (G_TRUNC $d, $known)));
}
defvar A = (i64 (G_ANYEXT $a));
defvar B = (i64 (G_ANYEXT $b));

// A constant amount needs no word form: selection finds one in the widened shift.
class ByWord<GIOpcodes generic, GIOpcodes word, string wanted> : GIRule<[
  WordForm<(match (generic i32:$d, $a, i32:$b), (GIWhere wanted)), (word A, B)>.Case,
  WordForm<(match (generic i32:$d, $a, i64:$b), (GIWhere wanted)), (word A, $b)>.Case]>;

def Shift : GIOpcodes<[G_SHL, G_LSHR, G_ASHR]>;
def shift_word : ByWord<Shift, GIOpcodes<[G_SLLW, G_SRLW, G_SRAW], Shift>, "!isConstant($b)">;

def Division : GIOpcodes<[G_SDIV, G_UDIV, G_UREM]>;
def WordDivision : GIOpcodes<[G_DIVW, G_DIVUW, G_REMUW], Division>;
let Predicates = [HasM] in
def divide_word : GIRule<[WordForm<(match (Division i32:$d, $a, $b)), (WordDivision A, B)>.Case]>;

def Rotation : GIOpcodes<[G_ROTL, G_ROTR]>;
def Count : GIOpcodes<[G_CTLZ, G_CTLZ_ZERO_UNDEF, G_CTTZ, G_CTTZ_ZERO_UNDEF]>;
def WordCount : GIOpcodes<[G_CLZW, G_CLZW, G_CTZW, G_CTZW], Count>;
let Predicates = [HasZbb] in {
  def rotate_word : ByWord<Rotation, GIOpcodes<[G_ROLW, G_RORW], Rotation>, "1">;
  def count_word : GIRule<[WordForm<(match (Count i32:$d, i32:$a)), (WordCount A)>.Case]>;
}

def Conversion : GIOpcodes<[G_FPTOSI, G_FPTOUI]>;
def WordConversion : GIOpcodes<[G_FCVT_W_RV64, G_FCVT_WU_RV64], Conversion>;
defvar TowardZero = 1;

foreach format = Formats in let Predicates = [format.Needs] in {
  def word_of_ # format : GIRule<[
    WordForm<(match (Conversion i32:$d, format.Type:$a)), (WordConversion $a, TowardZero)>.Case]>;

  // FCLASS has the two kinds of NaN last, where the test has them first.
  def class_of_ # format : GIRule<[(GICase
    (match (G_IS_FPCLASS $d, format.Type:$a, $test)),
    (apply (G_FCLASS iXLen:$class, $a),
           (G_AND iXLen:$found, $class, (iXLen (GIValue "$test >> 2 & 0xff | ($test & 3) << 8"))),
           (G_ICMP $d, ICMP_NE, $found, (iXLen 0))))]>;
}

defvar WordForms = [shift_word, divide_word, rotate_word, count_word, word_of_half, word_of_single, word_of_double];
def Lowering : GICombiner<"Lowering",
  !listconcat(!if(Is64, WordForms, []), [class_of_half, class_of_single, class_of_double])>;
