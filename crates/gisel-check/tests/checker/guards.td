// Rules that are right, and that each lose one guard when UNGUARDED is defined.

include "prelude/Prelude.td"

#ifdef UNGUARDED
defvar guarded = false;
#else
defvar guarded = true;
#endif

class Rule<dag matched, dag applied> : GICombineRule<(defs root:$d), matched, applied>;
class Guard<string test> { dag it = (GICheck !if(guarded, test, "true")); }

// Flags.

def divide_what_was_multiplied : Rule<
  !if(guarded, (match (G_UDIV $d, (G_MUL $x, $y, (MIFlags NoUWrap)), $y)),
               (match (G_UDIV $d, (G_MUL $x, $y), $y))),
  (apply (GIReplaceReg $d, $x))>;

def add_what_is_negated : Rule<
  (match (G_ADD $d, $x, (G_SUB 0, $y)):$add),
  !if(guarded, (apply (G_SUB $d, $x, $y)), (apply (G_SUB $d, $x, $y, (MIFlags $add))))>;

def fuse : Rule<
  !if(guarded, (match (G_FADD $d, (G_FMUL $x, $y, (MIFlags FmContract)), $z, (MIFlags FmContract))),
               (match (G_FADD $d, (G_FMUL $x, $y), $z, (MIFlags FmContract)))),
  (apply (G_FMA $d, $x, $y, $z))>;

def negate_a_difference : Rule<
  !if(guarded, (match (G_FNEG $d, (G_FSUB $x, $y), (MIFlags FmNsz))),
               (match (G_FNEG $d, (G_FSUB $x, $y)))),
  (apply (G_FSUB $d, $y, $x))>;

// Undef and poison.

def and_with_undef : Rule<
  (match (G_AND $d, $x, (G_IMPLICIT_DEF))),
  !if(guarded, (apply (G_CONSTANT $d, 0)), (apply (G_IMPLICIT_DEF $d)))>;

def double : Rule<
  (match (G_MUL $d, $x, 2)),
  !if(guarded, (apply (G_FREEZE $once, $x), (G_ADD $d, $once, $once)), (apply (G_ADD $d, $x, $x)))>;

// Without its guard, each of these takes only the one kind of value for a fixed one.
foreach kind = ["argument", "load", "phi", "sum"] in
  def double_ # kind : Rule<(match (G_MUL $d, $x, 2)), (apply (GIAction<"double_" # kind>))>;

def select_to_or : Rule<
  (match (G_SELECT i1:$d, i1:$c, -1, $x)),
  !if(guarded, (apply (G_OR $d, $c, (G_FREEZE $x))), (apply (G_OR $d, $c, $x)))>;

// Signedness.

def halve : Rule<
  !if(guarded, (match (G_SDIV $d, $x, 2, (MIFlags IsExact))), (match (G_SDIV $d, $x, 2))),
  (apply (G_ASHR $d, $x, (GITypeOf<"$x"> 1)))>;

def compare_extended : Rule<
  (match (G_ICMP $d, ICMP_SLT, (G_ZEXT $x), (G_ZEXT $y)), (GISameType $x, $y)),
  !if(guarded, (apply (G_ICMP $d, ICMP_ULT, $x, $y)), (apply (G_ICMP $d, ICMP_SLT, $x, $y)))>;

// Width.

def shift_twice : Rule<
  (match (G_SHL $d, (G_SHL $x, GIConst:$a), GIConst:$b), (GISameType $x, $b),
         (GICheck "$a >= 0 && $b >= 0 && $a < 64 && $b < 64"), Guard<"$a + $b < width($x)">.it),
  (apply (G_SHL $d, $x, (GITypeOf<"$b"> (GIExpr "$a + $b"))))>;

def mask_to_all_ones : Rule<
  (match (G_AND $d, $x, GIConst:$mask),
         (GICheck !if(guarded, "$mask == -1", "$mask == -1 || (width($x) > 32 && $mask == 4294967295)"))),
  (apply (GIReplaceReg $d, $x))>;

def max_with_the_least : Rule<
  (match (G_SMAX $d, $x, GIConst:$least),
         (GICheck !if(guarded, "width($x) <= 32 && $least == -(1LL << (width($x) - 1))",
                               "width($x) <= 32 && $least == -(1LL << (width($x) - 1)) || width($x) == 1"))),
  (apply (GIReplaceReg $d, $x))>;

// A store of undef may cover poison, so only one that changes nothing may go.
def erase_store : GICombineRule<(defs root:$store),
  (match (G_STORE $x, $p, GIMemSimple):$store, (GIPredicate<"storesNothing"> $x, $p)),
  (apply (GIEraseRoot))>;

// Memory. The helpers are in main.rs.

def narrow_by_byte_order : GIHelperRule<"narrowByByteOrder", [G_TRUNC]>;
def narrow_if_simple : GIHelperRule<"narrowIfSimple", [G_TRUNC]>;
def sink_into_sext : GIHelperRule<"sinkIntoSext", [G_SEXT]>;
def sink_into_anyext : GIHelperRule<"sinkIntoAnyext", [G_ANYEXT]>;
