// What formulas.gmt was compiled from, with `--combiner Rules`. library.gmt has its sub-rules alone, and
// was compiled with `-D LIBRARY` and `Options::library`. Between them they use each opcode for formulas.
include "prelude/Prelude.td"

def Stored : Target;
def NOP : Instruction { let OutOperandList = (outs); let InOperandList = (ins); }

def to_shift : GIRule<[(GICase
  (match (G_MUL $d, $x, GIInts:$c), (GIWhere "isPowerOf2(unsigned($c)) && opcode($x) != NOP")),
  (apply (GISpendMove),
         (G_SHL $d, $x, (GIType<"shiftAmountType($x)"> (GIValue "log2(unsigned($c))")),
                (GIKeepFlags $d, NoSWrap, "$c > 0"))))]>;

def halves : GIRule<[(GICase
  (match (G_UNMERGE_VALUES GIVariadic<>:$parts, (G_BUILD_VECTOR GIVariadic<>:$lanes))),
  (apply (GIReplaceReg $parts, $lanes)))]>;

def lane : GIRule<[(GICase
  (match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), $i)),
  (apply (GIReplaceReg $d, (GINth $lanes, "$i"))))]>;

def in_order : GIRule<[(GICase
  (match (G_SHUFFLE_VECTOR $d, $x, $y, $mask),
         (GIWhere [{ $mask == at($mask, 0) + index && !any(!hasValue($mask) || $mask >= lanes($x))
                     && type($d) == type($x) && !same($x, $y) && !hasFeature('optnone') }])),
  (apply (GIReplaceReg $d, $x)))]>;

def count : GIRule<[(GICase
  (match (G_CTPOP $d, $v), (GIPredicate<"isReversed"> $v)),
  (apply (G_CTPOP $d, (GIRenderer<"unreversed"> $v))))]>;

#ifdef LIBRARY
def : GISubRule<"isReversed", (ins $v), [(GICase (match (G_BITREVERSE $v, ?)))]>;
def : GISubRule<"unreversed", (ins $v), [(GICase (match (G_BITREVERSE $v, $x)), (apply (GIYield $x)))]>;
def : GISubRule<"keep", (ins), [(GICase (apply (GIKeepRoot)))]>;
#endif

def Rules : GICombiner<"Rules", [to_shift, halves, lane, in_order, count]>;
