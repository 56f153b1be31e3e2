// What RISC-V's instructions do, on 64 and on 32 bits. This is compiled apart from the rules, and
// applies by name to LLVM's description too. Floats round to nearest unless an operand says otherwise.

include "prelude/Prelude.td"

def X0 : Register;
def : GIAlwaysZero<[X0]>;

def simm12 : GISigned<12>;

// An opcode, and the generic one that it is made of.
class Like<string name, Instruction generic> {
  string Name = name;
  Instruction Generic = generic;
}

def word : GIFormula<(ins $x), (i32 (G_TRUNC $x))>;
def sext32 : GIFormula<(ins $x), (G_SEXT_INREG $x, 32)>;
def zext32 : GIFormula<(ins $x), (G_AND $x, 0xffffffff)>;
def inverted : GIFormula<(ins $x), (G_XOR $x, -1)>;
def is_zero : GIFormula<(ins $x), (G_ICMP ICMP_EQ, $x, 0)>;

// No division traps. `least` is the most negative number.
def overflows : GIFormula<(ins $a, $b, $least),
                          (G_AND (G_ICMP ICMP_EQ, $a, $least), (G_ICMP ICMP_EQ, $b, -1))>;
def quotient : GIFormula<(ins $a, $b, $least),
  (G_SELECT (is_zero $b), -1, (G_SELECT (overflows $a, $b, $least), $a, (G_SDIV $a, $b)))>;
def remainder : GIFormula<(ins $a, $b, $least),
  (G_SELECT (is_zero $b), $a, (G_SELECT (overflows $a, $b, $least), 0, (G_SREM $a, $b)))>;
def unsigned_quotient : GIFormula<(ins $a, $b), (G_SELECT (is_zero $b), -1, (G_UDIV $a, $b))>;
def unsigned_remainder : GIFormula<(ins $a, $b), (G_SELECT (is_zero $b), $a, (G_UREM $a, $b))>;

// An instruction on two registers, and its twin with an immediate.
multiclass OrImmediate<string name, string twin, ValueType X, GIRange range, dag value> {
  def : GIComputes<name, X, (ins X:$a, X:$b), value>;
  def : GIComputes<twin, X, (ins X:$a, range:$b), value>;
}

defvar Orderings = [GIMonotonic, GIAcquire, GIRelease, GISeqCst];

// The tests of the branches, in the order in which a select numbers them.
defvar Tests = [ICMP_EQ, ICMP_NE, ICMP_SLT, ICMP_SGE, ICMP_ULT, ICMP_UGE];
defvar Branches = ["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"];
def passes : GIFormula<(ins $test, $a, $b),
  !foldl((GIChoose $test), Tests, so_far, test, !con(so_far, (GIChoose (G_ICMP test, $a, $b))))>;

foreach X = [i32, i64] in let PointerBits = X.Size in {
  defvar one = (ins X:$a);
  defvar two = (ins X:$a, X:$b);
  defvar last = !sub(X.Size, 1);
  defvar least = !shl(1, last);
  defvar place = GIRange<0, last>;
  defvar amount = (G_AND $b, last);
  defvar on_this_width = "_RV" # X.Size;

  foreach op = [Like<"ADD", G_ADD>, Like<"AND", G_AND>, Like<"OR", G_OR>, Like<"XOR", G_XOR>] in
    defm : OrImmediate<op.Name, op.Name # "I", X, simm12, (op.Generic $a, $b)>;
  foreach op = [Like<"SLL", G_SHL>, Like<"SRL", G_LSHR>, Like<"SRA", G_ASHR>, Like<"ROR", G_ROTR>] in
    defm : OrImmediate<op.Name, op.Name # "I", X, place, (op.Generic $a, amount)>;
  defm : OrImmediate<"SLT", "SLTI", X, simm12, (G_ZEXT (G_ICMP ICMP_SLT, $a, $b))>;
  defm : OrImmediate<"SLTU", "SLTIU", X, simm12, (G_ZEXT (G_ICMP ICMP_ULT, $a, $b))>;
  foreach op = [Like<"SUB", G_SUB>, Like<"MUL", G_MUL>, Like<"MULH", G_SMULH>, Like<"MULHU", G_UMULH>,
                Like<"MIN", G_SMIN>, Like<"MINU", G_UMIN>, Like<"MAX", G_SMAX>, Like<"MAXU", G_UMAX>,
                Like<"CLMUL", G_CLMUL>, Like<"CLMULH", G_CLMULH>, Like<"CLMULR", G_CLMULR>] in
    def : GIComputes<op.Name, X, two, (op.Generic $a, $b)>;
  def : GIComputes<"DIV", X, two, (quotient $a, $b, least)>;
  def : GIComputes<"REM", X, two, (remainder $a, $b, least)>;
  def : GIComputes<"DIVU", X, two, (unsigned_quotient $a, $b)>;
  def : GIComputes<"REMU", X, two, (unsigned_remainder $a, $b)>;
  def : GIComputes<"LUI", X, (ins GIUnsigned<20>:$a), (G_SEXT (i32 (G_SHL $a, 12)))>;

  // Bit manipulation.
  foreach n = 1...3 in def : GIComputes<"SH" # n # "ADD", X, two, (G_ADD (G_SHL $a, n), $b)>;
  foreach op = [Like<"ANDN", G_AND>, Like<"ORN", G_OR>, Like<"XNOR", G_XOR>] in
    def : GIComputes<op.Name, X, two, (op.Generic $a, (inverted $b))>;
  foreach op = [Like<"CLZ", G_CTLZ>, Like<"CTZ", G_CTTZ>, Like<"CPOP", G_CTPOP>,
                Like<"REV8" # on_this_width, G_BSWAP>] in
    def : GIComputes<op.Name, X, one, (op.Generic $a)>;
  def : GIComputes<"ROL", X, two, (G_ROTL $a, amount)>;
  def : GIComputes<"SEXT_B", X, one, (G_SEXT_INREG $a, 8)>;
  def : GIComputes<"SEXT_H", X, one, (G_SEXT_INREG $a, 16)>;
  def : GIComputes<"ZEXT_H" # on_this_width, X, one, (G_AND $a, 0xffff)>;
  defm : OrImmediate<"BSET", "BSETI", X, place, (G_OR $a, (G_SHL 1, amount))>;
  defm : OrImmediate<"BINV", "BINVI", X, place, (G_XOR $a, (G_SHL 1, amount))>;
  defm : OrImmediate<"BCLR", "BCLRI", X, place, (G_AND $a, (inverted (G_SHL 1, amount)))>;
  defm : OrImmediate<"BEXT", "BEXTI", X, place, (G_AND (G_LSHR $a, amount), 1)>;
  defvar half = !div(X.Size, 2);
  def : GIComputes<"PACK", X, two, (G_OR (G_LSHR (G_SHL $a, half), half), (G_SHL $b, half))>;
  def : GIComputes<"PACKH", X, two, (G_OR (G_AND $a, 255), (G_SHL (G_AND $b, 255), 8))>;

  // Symbols.
  foreach name = ["PseudoLLA", "PseudoLGA"] in
    def : GIComputes<name, X, (ins GISymbol<>:$symbol), (COPY $symbol)>;
  def : GIRelocation<"riscv-hi", X, (G_AND (G_LSHR (G_ADD $address, 0x800), 12), 0xfffff)>;
  def : GIRelocation<"riscv-lo", X, (G_SEXT_INREG $address, 12)>;

  // Memory.
  defvar place_in_memory = (ins X:$base, simm12:$offset);
  defvar address = (G_ADD $base, $offset);
  foreach type = [i8, i16, i32, i64] in if !le(type.Size, X.Size) then {
    defvar letter = !substr("BHWD", !logtwo(!div(type.Size, 8)), 1);
    def : GIComputes<"L" # letter, X, place_in_memory, (G_SEXT (type (G_LOAD address)))>;
    if !lt(type.Size, X.Size) then
      def : GIComputes<"L" # letter # "U", X, place_in_memory, (G_ZEXT (type (G_LOAD address)))>;
    def : GIMeaning<"S" # letter, (outs), !con((ins X:$x), place_in_memory),
                    [(G_STORE (type (G_TRUNC $x)), address)]>;
  }

  // Atomics. Before LLVM 22, which has the suffix _AQRL, an AMO's address came first.
  foreach type = [i8, i16, i32, i64] in if !le(type.Size, X.Size) then {
    defvar load = (G_SEXT $old, (type (G_LOAD $at)):$loaded);
    defvar given = (type (G_TRUNC $x));
    defvar size = "_" # !substr("BHWD", !logtwo(!div(type.Size, 8)), 1);
    let Beside = "AMOADD_W_AQRL" in foreach order = 0...3 in
    foreach op = [Like<"SWAP", COPY>, Like<"ADD", G_ADD>, Like<"AND", G_AND>, Like<"OR", G_OR>,
                  Like<"XOR", G_XOR>, Like<"MIN", G_SMIN>, Like<"MINU", G_UMIN>,
                  Like<"MAX", G_SMAX>, Like<"MAXU", G_UMAX>] in
      def : GIMeaning<
        "AMO" # op.Name # size # ["", "_AQ", "_RL", "_AQRL"][order],
        (outs X:$old), (ins X:$x, X:$at),
        [(GIAtomic Orderings[order]), load,
         (G_STORE !if(!eq(op.Generic, COPY), given, (op.Generic $loaded, given)), $at)]>;
    let Beside = "AMOADD_W_AQRL" in if !lt(type.Size, 32) then foreach order = 0...3 in
      def : GIMeaning<"AMOCAS" # size # ["", "_AQ", "_RL", "_AQRL"][order],
                      (outs X:$old), (ins X:$expected, X:$x, X:$at),
                      [(GIAtomic Orderings[order]), load,
                       (GIStoreIf (G_ICMP ICMP_EQ, $loaded, (type (G_TRUNC $expected))), given, $at)]>;
    if !ge(type.Size, 32) then
    def : GIMeaning<"PseudoCmpXchg" # type.Size, (outs X:$old, X:$scratch),
                    (ins X:$at, X:$expected, X:$x, GIRange<2, 7>:$ordering),
                    [(GIRequire (G_ICMP ICMP_NE, $ordering, 3)), (GIAtomic $ordering), load,
                     (GIStoreIf (G_ICMP ICMP_EQ, $old, $expected), given, $at),
                     (G_IMPLICIT_DEF $scratch)]>;
    if !ge(type.Size, 32) then
    def : GIMeaning<"PseudoAtomicLoadNand" # type.Size, (outs X:$old, X:$scratch),
                    (ins X:$at, X:$x, GIRange<2, 7>:$ordering),
                    [(GIRequire (G_ICMP ICMP_NE, $ordering, 3)), (GIAtomic $ordering), load,
                     (G_STORE (G_XOR (G_AND $loaded, given), -1), $at), (G_IMPLICIT_DEF $scratch)]>;
  }

  // Control.
  foreach n = !range(Tests) in
    def : GIMeaning<Branches[n], (outs), (ins X:$a, X:$b, GIBlock:$to),
                    [(G_BRCOND (G_ICMP Tests[n], $a, $b), $to)]>;
  def : GIMeaning<"PseudoBRIND", (outs), place_in_memory, [(G_BRINDIRECT address)]>;
  foreach type = [X, f16, f32, f64] in
    def : GIComputes<"Select_" # !if(type.isFP, "FPR" # type.Size, "GPR") # "_Using_CC_GPR", type,
                     (ins X:$a, X:$b, GIRange<0, 5>:$test, type:$yes, type:$no),
                     (G_SELECT (passes $test, $a, $b), $yes, $no)>;
}
def : GIMeaning<"PseudoBR", (outs), (ins GIBlock:$to), [(G_BR $to)]>;
foreach name = ["UNIMP", "EBREAK"] in def : GIMeaning<name, (outs), (ins), [(G_TRAP)]>;

// RV32 has a double in two halves.
let PointerBits = 32 in {
  def : GIComputes<"BuildPairF64Pseudo", f64, (ins i32:$low, i32:$high),
                   (G_OR (i64 (G_ZEXT $low)), (G_SHL (i64 (G_ZEXT $high)), 32))>;
  def : GIMeaning<"SplitF64Pseudo", (outs i32:$low, i32:$high), (ins f64:$a),
                  [(G_TRUNC $low, $a), (G_TRUNC $high, (G_LSHR $a, 32))]>;
}

// RV64's instructions on words read the low 32 bits of their inputs, and sign-extend their results.
// LLVM has a generic twin of some.
let PointerBits = 64 in {
  defvar two = (ins i64:$a, i64:$b);
  defvar by_amount = (ins (word $a), (G_AND (word $b), 31));
  defm : OrImmediate<"ADDW", "ADDIW", i64, simm12, (sext32 (G_ADD $a, $b))>;
  def : GIComputes<"SUBW", i64, two, (sext32 (G_SUB $a, $b))>;
  def : GIComputes<"MULW", i64, two, (sext32 (G_MUL $a, $b))>;
  def : GIComputes<"REMW", i64, two, (remainder (sext32 $a), (sext32 $b), !shl(1, 63))>;
  def : GIComputes<"CPOPW", i64, (ins i64:$a), (G_CTPOP (zext32 $a))>;
  foreach op = [Like<"SLL", G_SHL>, Like<"SRL", G_LSHR>, Like<"SRA", G_ASHR>, Like<"ROR", G_ROTR>,
                Like<"ROL", G_ROTL>] in {
    defvar value = (G_SEXT !setdagop(by_amount, op.Generic));
    foreach prefix = ["", "G_"] in def : GIComputes<prefix # op.Name # "W", i64, two, value>;
    if !ne(op.Name, "ROL") then
      def : GIComputes<op.Name # "IW", i64, (ins i64:$a, GIUnsigned<5>:$b), value>;
  }
  foreach prefix = ["", "G_"] in {
    def : GIComputes<prefix # "DIVW", i64, two, (G_SEXT (quotient (word $a), (word $b), 0x80000000))>;
    def : GIComputes<prefix # "DIVUW", i64, two, (G_SEXT (unsigned_quotient (word $a), (word $b)))>;
    def : GIComputes<prefix # "REMUW", i64, two, (G_SEXT (unsigned_remainder (word $a), (word $b)))>;
    def : GIComputes<prefix # "CLZW", i64, (ins i64:$a), (G_ZEXT (G_CTLZ (word $a)))>;
    def : GIComputes<prefix # "CTZW", i64, (ins i64:$a), (G_ZEXT (G_CTTZ (word $a)))>;
  }
  def : GIComputes<"PACKW", i64, two, (sext32 (G_OR (G_AND $a, 0xffff), (G_SHL $b, 16)))>;

  // These zero-extend their first input instead.
  def : GIComputes<"ADD_UW", i64, two, (G_ADD (zext32 $a), $b)>;
  def : GIComputes<"SLLI_UW", i64, (ins i64:$a, GIUnsigned<6>:$b), (G_SHL (zext32 $a), $b)>;
  foreach n = 1...3 in
    def : GIComputes<"SH" # n # "ADD_UW", i64, two, (G_ADD (G_SHL (zext32 $a), n), $b)>;
}

// Floats. The rounding modes are to nearest even, to zero, down, up and to nearest away; 7 takes the
// mode from `frm`, which is the first.
def mode : GIUnsigned<3>;
def is_mode : GIFunction<(outs), (ins $mode), [
  (GIRequire (G_OR (G_ICMP ICMP_ULE, $mode, 4), (G_ICMP ICMP_EQ, $mode, 7)))]>;

// Generic arithmetic has only the first mode, so nothing is stated of a result in another.
def to_nearest : GIFunction<(outs $result), (ins $mode, $value), [
  (is_mode $mode),
  (G_SELECT $result, (G_OR (is_zero $mode), (G_ICMP ICMP_EQ, $mode, 7)), $value, (G_IMPLICIT_DEF))]>;
def exactly : GIFunction<(outs $result), (ins $mode, $value), [(is_mode $mode), (COPY $result, $value)]>;

// The conversion that follows cuts off any fraction that is left.
def rounded : GIFunction<(outs $result), (ins $mode, $a), [
  (is_mode $mode), (G_INTRINSIC_ROUNDEVEN $even, $a),
  (GIChoose $result, $mode, $even, $a, (G_FFLOOR $a), (G_FCEIL $a), (G_INTRINSIC_ROUND $a), $even)]>;

// FCLASS has the bits of G_IS_FPCLASS's mask, but with those of the NaNs last.
def class_of : GIFormula<(ins $a), !foldl((COPY 0), !range(10), so_far, n,
  (G_OR so_far, (G_SHL (G_ZEXT (G_IS_FPCLASS $a, !shl(1, !if(!lt(n, 8), !add(n, 2), !sub(n, 8))))), n)))>;

defvar Formats = [f16, f32, f64];
class Letter<ValueType F> {
  string Text = !substr("HSD", !logtwo(!div(F.Size, 16)), 1);
  string InMemory = !substr("HWD", !logtwo(!div(F.Size, 16)), 1);
}

foreach F = Formats in {
  defvar L = Letter<F>.Text;
  defvar two = (ins F:$a, F:$b);
  foreach op = [Like<"FADD", G_FADD>, Like<"FSUB", G_FSUB>, Like<"FMUL", G_FMUL>, Like<"FDIV", G_FDIV>] in
    def : GIComputes<op.Name # "_" # L, F, (ins F:$a, F:$b, mode:$m), (to_nearest $m, (op.Generic $a, $b))>;
  def : GIComputes<"FSQRT_" # L, F, (ins F:$a, mode:$m), (to_nearest $m, (G_FSQRT $a))>;

  defvar three = (ins F:$a, F:$b, F:$c, mode:$m);
  def : GIComputes<"FMADD_" # L, F, three, (to_nearest $m, (G_FMA $a, $b, $c))>;
  def : GIComputes<"FMSUB_" # L, F, three, (to_nearest $m, (G_FMA $a, $b, (G_FNEG $c)))>;
  def : GIComputes<"FNMSUB_" # L, F, three, (to_nearest $m, (G_FMA (G_FNEG $a), $b, $c))>;
  def : GIComputes<"FNMADD_" # L, F, three, (to_nearest $m, (G_FMA (G_FNEG $a), $b, (G_FNEG $c)))>;

  def : GIComputes<"FMIN_" # L, F, two, (G_FMINIMUMNUM $a, $b)>;
  def : GIComputes<"FMAX_" # L, F, two, (G_FMAXIMUMNUM $a, $b)>;
  def : GIComputes<"FMINM_" # L, F, two, (G_FMINIMUM $a, $b)>;
  def : GIComputes<"FMAXM_" # L, F, two, (G_FMAXIMUM $a, $b)>;
  foreach name = ["FROUND_", "FROUNDNX_"] in
    def : GIComputes<name # L, F, (ins F:$a, mode:$m),
                     (G_SELECT (G_ICMP ICMP_EQ, $m, 1), (G_INTRINSIC_TRUNC $a), (rounded $m, $a))>;
  def : GIComputes<"FSGNJ_" # L, F, two, (G_FCOPYSIGN $a, $b)>;
  def : GIComputes<"FSGNJN_" # L, F, two, (G_FCOPYSIGN $a, (G_FNEG $b))>;
  def : GIComputes<"FSGNJX_" # L, F, two, (G_FCOPYSIGN $a, (G_XOR $a, $b))>;

  foreach from = Formats in if !ne(from, F) then
    def : GIComputes<"FCVT_" # L # "_" # Letter<from>.Text, F, (ins from:$a, mode:$m),
                     !if(!lt(from.Size, F.Size), (exactly $m, (G_FPEXT $a)), (to_nearest $m, (G_FPTRUNC $a)))>;

  foreach X = [i32, i64] in let PointerBits = X.Size in {
    def : GIComputes<"FEQ_" # L, X, two, (G_ZEXT (G_FCMP FCMP_OEQ, $a, $b))>;
    def : GIComputes<"FLT_" # L, X, two, (G_ZEXT (G_FCMP FCMP_OLT, $a, $b))>;
    def : GIComputes<"FLE_" # L, X, two, (G_ZEXT (G_FCMP FCMP_OLE, $a, $b))>;
    foreach name = ["FCLASS_" # L, "G_FCLASS"] in def : GIComputes<name, X, (ins F:$a), (class_of $a)>;

    defvar M = Letter<F>.InMemory;
    def : GIComputes<"FL" # M, F, (ins X:$base, simm12:$offset), (G_LOAD (G_ADD $base, $offset))>;
    def : GIMeaning<"FS" # M, (outs), (ins F:$x, X:$base, simm12:$offset),
                    [(G_STORE $x, (G_ADD $base, $offset))]>;
    if !le(F.Size, X.Size) then {
      def : GIComputes<"FMV_" # M # "_X", F, (ins X:$a), (G_TRUNC $a)>;
      def : GIComputes<"FMV_X_" # M, X, (ins F:$a), (G_SEXT $a)>;
    }

    // A conversion to an integer saturates, and takes a NaN for the greatest number.
    foreach type = [i32, i64] in if !le(type.Size, X.Size) then foreach signed = [true, false] in {
      defvar I = !if(!eq(type, i32), "W", "L") # !if(signed, "", "U");
      defvar greatest = !if(signed, GISigned<type.Size>.GIMost, -1);
      defvar integer = (type (!if(signed, G_FPTOSI_SAT, G_FPTOUI_SAT) (rounded $m, $a)));
      defvar twin = !if(!lt(type.Size, X.Size), ["G_FCVT_" # I # "_RV64"], []<string>);
      foreach name = !listconcat(["FCVT_" # I # "_" # L], twin) in
        def : GIComputes<name, X, (ins F:$a, mode:$m),
                         (G_SEXT (G_SELECT (G_FCMP FCMP_UNO, $a, $a), greatest, integer))>;
      defvar is_exact = !lt(type.Size, F.Size);
      def : GIComputes<"FCVT_" # L # "_" # I, F, (ins X:$a, mode:$m),
                       (!if(is_exact, exactly, to_nearest) $m,
                        (!if(signed, G_SITOFP, G_UITOFP) (type (G_TRUNC $a))))>;
    }
  }
}
