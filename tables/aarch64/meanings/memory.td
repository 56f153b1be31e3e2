// Loads, stores and atomic instructions.

// The opcodes with `stem` move a `memory` to or from a register of type `R`.
multiclass Transfers<string stem, ValueType memory, ValueType R, Instruction extend = G_ZEXT> {
  defvar bytes = !div(memory.Size, 8);
  defvar scale = (G_SELECT $scaled, !logtwo(bytes), 0);
  defvar indexed = (ins GIUnsigned<1>:$signed, GIUnsigned<1>:$scaled);
  defvar load = (extend $value, (memory (G_LOAD $address)));
  defvar store = (G_STORE (memory (G_TRUNC $value)), $address);
  defvar is_stored = !eq(extend, G_ZEXT);

  foreach offset = [
    Second<"R" # stem # "ui", (ins GIUnsigned<12, bytes>:$offset), (COPY $offset)>,
    Second<"UR" # stem # "i", (ins GISigned<9>:$offset), (COPY $offset)>,
    Second<"R" # stem # "roX", !con((ins i64:$index), indexed), (G_SHL $index, scale)>,
    Second<"R" # stem # "roW", !con((ins i32:$index), indexed),
           (G_SHL (G_SELECT $signed, (G_SEXT $index), (G_ZEXT $index)), scale)>] in {
    defvar place = !con((ins i64:$base), offset.Operands);
    defvar address = (G_ADD $address, $base, offset.Value);
    def : GIMeaning<"LD" # offset.Ending, (outs R:$value), place, [address, load]>;
    if is_stored then
      def : GIMeaning<"ST" # offset.Ending, (outs), !con((ins R:$value), place), [address, store]>;
  }

  foreach when = ["pre", "post"] in {
    defvar steps = [(G_ADD $next, $base, $step),
                    !if(!eq(when, "pre"), (COPY $address, $next), (COPY $address, $base))];
    def : GIMeaning<"LDR" # stem # when, (outs i64:$next, R:$value),
                    (ins i64:$base, GISigned<9>:$step), !listconcat(steps, [load])>;
    if is_stored then
      def : GIMeaning<"STR" # stem # when, (outs i64:$next),
                      (ins R:$value, i64:$base, GISigned<9>:$step), !listconcat(steps, [store])>;
  }
}

// No float has 8 bits, but a vector register may hold as few.
def f8 : VTFP<8>;

defm : Transfers<"BB", i8, i32>;
defm : Transfers<"HH", i16, i32>;
defm : Transfers<"W", i32, i32>;
defm : Transfers<"X", i64, i64>;
defm : Transfers<"SW", i32, i64, G_SEXT>;
foreach memory = [i8, i16] in foreach R = [i32, i64] in
  defm : Transfers<"S" # Letter<memory>.Text # Letter<R>.Text, memory, R, G_SEXT>;
foreach R = [f8, f16, f32, f64, f128] in defm : Transfers<Letter<R>.Text, R, R>;

defvar Orderings = [GIMonotonic, GIAcquire, GIRelease, GISeqCst];
def cleared : GIFormula<(ins $old, $bits), (G_AND $old, (inverted $bits))>;

foreach memory = [i8, i16, i32, i64] in {
  defvar L = Letter<memory>.Text;
  defvar R = !if(!eq(memory, i64), i64, i32);
  defvar load = (G_ZEXT $old, (memory (G_LOAD $at)):$loaded);
  defvar given = (memory (G_TRUNC $x));
  defvar exchange = (GIStoreIf (G_ICMP ICMP_EQ, $loaded, (G_TRUNC $expected)), given, $at);

  // LDAR does not pass an earlier STLR, which makes the two sequentially consistent.
  def : GIMeaning<"LDAR" # L, (outs R:$old), (ins i64:$at), [(GIAtomic GISeqCst), load]>;
  def : GIMeaning<"LDAPR" # L, (outs R:$old), (ins i64:$at), [(GIAtomic GIAcquire), load]>;
  def : GIMeaning<"STLR" # L, (outs), (ins R:$x, i64:$at), [(GIAtomic GISeqCst), (G_STORE given, $at)]>;
  def : GIMeaning<"CMP_SWAP_" # memory.Size, (outs R:$old, i32:$scratch), (ins i64:$at, R:$expected, R:$x),
                  [(GIAtomic GISeqCst), load, exchange, (G_IMPLICIT_DEF $scratch),
                   (flags NZCV, (G_IMPLICIT_DEF))]>;

  foreach order = 0...3 in {
    defvar ending = ["", "A", "L", "AL"][order] # L;
    defvar atomic = (GIAtomic Orderings[order]);
    defvar inputs = (ins R:$x, i64:$at);
    def : GIMeaning<"CAS" # ending, (outs R:$old), !con((ins R:$expected), inputs), [atomic, load, exchange]>;
    def : GIMeaning<"SWP" # ending, (outs R:$old), inputs, [atomic, load, (G_STORE given, $at)]>;
    def : GIMeaning<"LDCLR" # ending, (outs R:$old), inputs,
                    [atomic, load, (G_STORE (cleared $loaded, given), $at)]>;
    foreach op = [Like<"LDADD", G_ADD>, Like<"LDSET", G_OR>, Like<"LDEOR", G_XOR>, Like<"LDSMAX", G_SMAX>,
                  Like<"LDSMIN", G_SMIN>, Like<"LDUMAX", G_UMAX>, Like<"LDUMIN", G_UMIN>] in
      def : GIMeaning<op.Stem # ending, (outs R:$old), inputs,
                      [atomic, load, (G_STORE (op.Generic $loaded, given), $at)]>;
  }
}
