// What AArch64's scalar instructions do. This is compiled apart from the rules, and applies by name
// to LLVM's description too. FPCR is taken to be as Linux starts it.

include "prelude/Prelude.td"

def sub_32 : SubRegIndex<32>;
def bsub : SubRegIndex<8>;
def hsub : SubRegIndex<16>;
def ssub : SubRegIndex<32>;
def dsub : SubRegIndex<64>;
def sube64 : SubRegIndex<64>;
def subo64 : SubRegIndex<64, 64>;
def : GIClearsAbove<[sub_32, bsub, hsub, ssub, dsub]>;

foreach name = ["WZR", "XZR", "NZCV"] in def name : Register;
def : GIAlwaysZero<[WZR, XZR]>;

// A stem of opcodes, and the generic opcode that they are made of.
class Like<string stem, Instruction generic> {
  string Stem = stem;
  Instruction Generic = generic;
}

// The letter that opcodes have for a register of this type.
class Letter<ValueType type> {
  string Text = !substr(!if(type.isFP, "BHSDQ", "BHWX"), !logtwo(!div(type.Size, 8)), 1);
}

def bit_of : GIFormula<(ins $x, $at), (i1 (G_TRUNC (G_LSHR $x, $at)))>;
def inverted : GIFormula<(ins $x), (G_XOR $x, -1)>;
def is_zero : GIFormula<(ins $x), (G_ICMP ICMP_EQ, $x, 0)>;

// The flags, and the condition codes that test them. The low bit of a code inverts it, but for 15.
def flags : GIScalar<4>;
def condition : GIUnsigned<4>;
def holds : GIFunction<(outs $holds), (ins flags:$code), [
  (bit_of $n, (flags NZCV), 3), (bit_of $z, (flags NZCV), 2),
  (bit_of $c, (flags NZCV), 1), (bit_of $v, (flags NZCV), 0),
  (G_ICMP $ge, ICMP_EQ, $n, $v),
  (GIChoose $plain, (G_LSHR $code, 1),
            $z, $c, $n, $v, (G_AND $c, (inverted $z)), $ge, (G_AND $ge, (inverted $z)), 1),
  (G_XOR $holds, $plain, (G_AND (bit_of $code, 0), (G_ICMP ICMP_NE, $code, 15)))]>;

include "meanings/integer.td"
include "meanings/memory.td"
include "meanings/float.td"

// Branches.
def : GIMeaning<"B", (outs), (ins GIBlock:$to), [(G_BR $to)]>;
def : GIMeaning<"BR", (outs), (ins i64:$to), [(G_BRINDIRECT $to)]>;
def : GIMeaning<"Bcc", (outs), (ins condition:$if, GIBlock:$to), [(G_BRCOND (holds $if), $to)]>;
def : GIMeaning<"BRK", (outs), (ins GIUnsigned<16>:$why), [(G_TRAP)]>;
foreach R = [i32, i64] in foreach test = ["Z", "NZ"] in {
  defvar ending = test # Letter<R>.Text;
  defvar predicate = !if(!eq(test, "Z"), ICMP_EQ, ICMP_NE);
  def : GIMeaning<"CB" # ending, (outs), (ins R:$a, GIBlock:$to),
                  [(G_BRCOND (G_ICMP predicate, $a, 0), $to)]>;
  // The opcode holds the highest bit of the place.
  def : GIMeaning<"TB" # ending, (outs),
                  (ins R:$a, GIRange<!sub(R.Size, 32), !sub(R.Size, 1)>:$at, GIBlock:$to),
                  [(G_BRCOND (G_ICMP predicate, (bit_of $a, $at), 0), $to)]>;
}

// Symbols. An entry of the global offset table holds the symbol's address.
def : GIRelocation<"aarch64-page", i64, (G_AND $address, -4096)>;
def : GIRelocation<"aarch64-pageoff, aarch64-nc", i64, (G_AND $address, 4095)>;
def : GIRelocation<"aarch64-got", i64, (COPY $address)>;
def in_page : GISymbol<0, 4095>;
foreach name = ["ADRP", "LOADgot"] in def : GIComputes<name, i64, (ins GISymbol<>:$a), (COPY $a)>;
foreach kind = ["", "BA", "CP", "JT"] in
  def : GIComputes<"MOVaddr" # kind, i64, (ins GISymbol<>:$page, in_page:$rest), (G_ADD $page, $rest)>;
def : GIComputes<"G_ADD_LOW", i64, (ins i64:$page, in_page:$rest), (G_ADD $page, $rest)>;
def : GIMeaning<"JumpTableDest32", (outs i64:$to, i64:$scratch), (ins i64:$table, i64:$index, GISymbol<>:$name),
                [(G_ADD $to, $table, (G_SEXT (i32 (G_LOAD (G_ADD $table, (G_SHL $index, 2)))))),
                 (G_IMPLICIT_DEF $scratch)]>;
