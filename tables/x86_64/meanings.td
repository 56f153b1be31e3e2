// What the scalar instructions of x86-64 do. This is compiled apart from the rules. MXCSR is taken to
// be as Linux starts it. Flags are stated only for the instructions after which a rule reads them.

include "prelude/Prelude.td"

def sub_8bit  : SubRegIndex<8>;
def sub_16bit : SubRegIndex<16>;
def sub_32bit : SubRegIndex<32>;
def : GIClearsAbove<[sub_32bit]>;

// A part of an address that is left out adds nothing. Nor does RIP, as a symbol stands for its address.
foreach name = ["NOREG", "RIP", "EFLAGS", "CL", "AL", "AX", "EAX", "RAX", "EDX", "RDX"] in
  def name : Register;
def : GIAlwaysZero<[NOREG, RIP]>;

// A stem of opcodes, and what they are made of.
class Like<string stem, Instruction generic> {
  string Stem = stem;
  Instruction Generic = generic;
}

def bit_of : GIFormula<(ins $x, $at), (i1 (G_TRUNC (G_LSHR $x, $at)))>;
def inverted : GIFormula<(ins $x), (G_XOR $x, -1)>;
def is_zero : GIFormula<(ins $x), (G_ICMP ICMP_EQ, $x, 0)>;

// ---- Addresses.

def sum_of : GIFunction<(outs $sum), (ins $base, i8:$scale, $index, $offset), [
  (GIRequire (is_zero (G_AND $scale, (G_SUB $scale, 1)))),
  (G_ADD $sum, (G_ADD $base, (G_SHL $index, (G_CTTZ $scale))), $offset)]>;
class Parts<ValueType type> {
  dag Operands = (ins type:$base, GIRange<1, 8>:$scale, type:$index, GISigned<32>:$offset, i64:$segment);
}
defvar Memory = Parts<i64>.Operands;
defvar Address = (i64 (G_ADD (sum_of $base, $scale, $index, $offset), $segment));

// Only a later load can pass a store, and a sequentially consistent store is made to stop that too.
class Loads<string opcode, ValueType type, dag value>
    : GIMeaning<opcode, (outs type:$result), Memory, [(GIAtomic GISeqCst), (COPY $result, value)]>;
class Stores<string opcode, dag inputs, dag value>
    : GIMeaning<opcode, (outs), inputs, [(GIAtomic GIRelease), (G_STORE value, Address)]>;

def : GIComputes<"LEA64r", i64, Memory, (sum_of $base, $scale, $index, $offset)>;
def : GIComputes<"LEA64_32r", i32, Parts<i32>.Operands, (sum_of $base, $scale, $index, $offset)>;

// ---- The flags and the conditions on them. From bit 0 they are carry, overflow, parity, zero and
// sign. That is not their order in the machine, but lets an instruction state only the first few.

def flags : GIScalar<5>;
def flag : GIFormula<(ins $bit, $at), (G_SHL (flags (G_ZEXT $bit)), $at)>;
def packed : GIFormula<(ins $carry, $parity, $zero, $sign, $overflow),
  (G_OR (G_OR (G_OR (flag $carry, 0), (flag $parity, 2)), (G_OR (flag $zero, 3), (flag $sign, 4))),
        (flag $overflow, 1))>;
def flags_of : GIFormula<(ins $value, $carry, $overflow),
  (packed $carry, (inverted (bit_of (G_CTPOP (i8 (G_TRUNC $value))), 0)), (is_zero $value),
          (G_ICMP ICMP_SLT, $value, 0), $overflow)>;

def condition : GIUnsigned<4>;
def holds : GIFunction<(outs $holds), (ins flags:$code), [
  (bit_of $c, (flags EFLAGS), 0), (bit_of $p, (flags EFLAGS), 2), (bit_of $z, (flags EFLAGS), 3),
  (bit_of $s, (flags EFLAGS), 4), (bit_of $o, (flags EFLAGS), 1), (G_XOR $less, $s, $o),
  (GIChoose $plain, (G_LSHR $code, 1), $o, $c, $z, (G_OR $c, $z), $s, $p, $less, (G_OR $less, $z)),
  (G_XOR $holds, $plain, (bit_of $code, 0))]>;

def : GIMeaning<"JCC_1", (outs), (ins GIBlock:$to, condition:$if), [(G_BRCOND (holds $if), $to)]>;
def : GIMeaning<"JMP_1", (outs), (ins GIBlock:$to), [(G_BR $to)]>;
def : GIMeaning<"JMP64r", (outs), (ins i64:$to), [(G_BRINDIRECT $to)]>;
def : GIMeaning<"JMP64m", (outs), Memory, [(G_BRINDIRECT (i64 (G_LOAD Address)))]>;
foreach name = ["TRAP", "INT3"] in def : GIMeaning<name, (outs), (ins), [(G_TRAP)]>;
def : GIMeaning<"CODED_TRAP", (outs), (ins GISigned<64>:$code), [(G_TRAP)]>;
def : GIComputes<"SETCCr", i8, (ins condition:$if), (G_ZEXT (holds $if))>;

// ---- Integers.

// Each gives its value and the flags.
class SetsFlags<string stem, list<dag> steps> : GIFunction<(outs $value, $flags), (ins $a, $b), steps> {
  string Stem = stem;
}
class Carrying<string stem, Instruction unsigned, Instruction signed, dag more = (ins)> : SetsFlags<stem, [
  !con((unsigned $value, $c, $a, $b), !setdagop(more, unsigned)),
  !con((signed ?, $o, $a, $b), !setdagop(more, signed)), (flags_of $flags, $value, $c, $o)]>;
class Logic<string stem, Instruction generic>
    : SetsFlags<stem, [(generic $value, $a, $b), (flags_of $flags, $value, (i1 0), (i1 0))]>;
defvar CarryIn = (ins (bit_of (flags EFLAGS), 0));
def adds : Carrying<"ADD", G_UADDO, G_SADDO>;
def subs : Carrying<"SUB", G_USUBO, G_SSUBO>;
def adcs : Carrying<"ADC", G_UADDE, G_SADDE, CarryIn>;
def sbbs : Carrying<"SBB", G_USUBE, G_SSUBE, CarryIn>;
def ands : Logic<"AND", G_AND>;
def ors  : Logic<"OR", G_OR>;
def xors : Logic<"XOR", G_XOR>;

defvar Shifts = [Like<"SHL", G_SHL>, Like<"SHR", G_LSHR>, Like<"SAR", G_ASHR>];
defvar Rotates = [Like<"ROL", G_ROTL>, Like<"ROR", G_ROTR>];

foreach T = [i8, i16, i32, i64] in {
  defvar n = T.Size;
  defvar last = !sub(n, 1);
  defvar i = !if(!eq(T, i64), "i32", "i");
  defvar number = GISigned<!if(!eq(T, i64), 32, n)>;
  defvar accumulator = [AL, AX, EAX, RAX][!logtwo(!div(n, 8))];
  defvar one = (ins T:$a);
  defvar two = (ins T:$a, T:$b);
  defvar with_number = (ins T:$a, number:$b);
  defvar with_memory = !con(one, Memory);
  defvar into_memory = !con(Memory, (ins T:$b));
  defvar number_into_memory = !con(Memory, (ins number:$b));
  defvar loaded = (T (G_LOAD Address));

  def : GIComputes<"MOV" # n # "rr", T, one, (COPY $a)>;
  def : Loads<"MOV" # n # "rm", T, loaded>;
  defvar most = !if(!eq(T, i64), !srl(-1, 1), !sub(!shl(1, n), 1));
  def : GIComputes<"MOV" # n # "ri", T, (ins GIRange<!shl(-1, last), most>:$a), (COPY $a)>;
  def : Stores<"MOV" # n # "mr", into_memory, (T $b)>;
  def : Stores<"MOV" # n # "m" # i, number_into_memory, (T $b)>;

  foreach op = [adds, subs, ands, ors, xors] in {
    defvar name = op.Stem # n;
    defvar update = (G_STORE (op EFLAGS, loaded, $b), Address);
    def : GIComputes<name # "rr", T, two, (op EFLAGS, $a, $b)>;
    def : GIComputes<name # "r" # i, T, with_number, (op EFLAGS, $a, $b)>;
    def : GIComputes<name # "rm", T, with_memory, (op EFLAGS, $a, loaded)>;
    def : GIMeaning<name # "mr", (outs), into_memory, [update]>;
    def : GIMeaning<name # "m" # i, (outs), number_into_memory, [update]>;
    if !or(!eq(op, adds), !eq(op, subs)) then
      def : GIMeaning<"LOCK_" # name # "mr", (outs), into_memory, [(GIAtomic GISeqCst), update]>;
  }
  foreach op = [subs, ands] in {
    defvar name = !if(!eq(op, subs), "CMP", "TEST") # n;
    def : GIMeaning<name # "rr", (outs), two, [(op ?, EFLAGS, $a, $b)]>;
    def : GIMeaning<name # "r" # i, (outs), with_number, [(op ?, EFLAGS, $a, $b)]>;
    def : GIMeaning<name # "mr", (outs), into_memory, [(op ?, EFLAGS, loaded, $b)]>;
    def : GIMeaning<name # "m" # i, (outs), number_into_memory, [(op ?, EFLAGS, loaded, $b)]>;
  }
  def : GIMeaning<"CMP" # n # "rm", (outs), with_memory, [(subs ?, EFLAGS, $a, loaded)]>;

  def : GIComputes<"NEG" # n # "r", T, one, (subs EFLAGS, (T 0), $a)>;
  def : GIComputes<"NOT" # n # "r", T, one, (inverted $a)>;
  def : GIMeaning<"NEG" # n # "m", (outs), Memory, [(G_STORE (G_SUB 0, loaded), Address)]>;
  def : GIMeaning<"NOT" # n # "m", (outs), Memory, [(G_STORE (inverted loaded), Address)]>;
  foreach op = [Like<"INC", G_ADD>, Like<"DEC", G_SUB>] in {
    def : GIComputes<op.Stem # n # "r", T, one, (op.Generic $a, 1)>;
    def : GIMeaning<op.Stem # n # "m", (outs), Memory, [(G_STORE (op.Generic loaded, 1), Address)]>;
  }

  // A count has five bits, or six. One that passes a narrow operand's width is not stated.
  defvar count = (G_AND (i8 CL), !if(!eq(T, i64), 63, 31));
  defvar place = GIRange<0, last>;
  foreach op = !listconcat(Shifts, Rotates) in {
    def : GIComputes<op.Stem # n # "ri", T, (ins T:$a, place:$by), (op.Generic $a, $by)>;
    def : GIComputes<op.Stem # n # "rCL", T, one, (op.Generic $a, count)>;
  }

  foreach op = [Like<"XCHG" # n # "rm", COPY>, Like<"LXADD" # n, G_ADD>] in
    def : GIMeaning<op.Stem, (outs T:$old), with_memory, [
      (GIAtomic GISeqCst), (G_LOAD $old, Address),
      (G_STORE !if(!eq(op.Generic, COPY), (COPY $a), (G_ADD $old, $a)), Address)]>;
  def : GIMeaning<"LCMPXCHG" # n, (outs), into_memory, [
    (GIAtomic GISeqCst), (COPY $old, loaded),
    (GIStoreIf (G_ICMP ICMP_EQ, $old, (T accumulator)), $b, Address), (COPY accumulator, $old)]>;

  if !ge(n, 32) then {
    defvar high = !if(!eq(T, i64), RDX, EDX);
    defvar low = (T accumulator);
    defvar amount = (G_AND $b, last);

    foreach from = [i8, i16, i32] in if !lt(from.Size, n) then
    foreach op = [Like<"MOVSX", G_SEXT>, Like<"MOVZX", G_ZEXT>] in
    if !or(!ne(from, i32), !eq(op.Generic, G_SEXT)) then {
      def : GIComputes<op.Stem # n # "rr" # from.Size, T, (ins from:$a), (op.Generic $a)>;
      def : Loads<op.Stem # n # "rm" # from.Size, T, (op.Generic (from (G_LOAD Address)))>;
    }
    def : GIComputes<"CMOV" # n # "rr", T, (ins T:$a, T:$b, condition:$if), (G_SELECT (holds $if), $b, $a)>;

    foreach op = [adcs, sbbs] in {
      def : GIComputes<op.Stem # n # "rr", T, two, (op EFLAGS, $a, $b)>;
      def : GIComputes<op.Stem # n # "r" # i, T, with_number, (op EFLAGS, $a, $b)>;
    }

    defvar overflowed = (COPY EFLAGS, (GIScalar<2> (G_SEXT $o)));
    def : GIMeaning<"IMUL" # n # "rr", (outs T:$d), two, [(G_SMULO $d, i1:$o, $a, $b), overflowed]>;
    def : GIComputes<"IMUL" # n # "rm", T, with_memory, (G_MUL $a, loaded)>;
    def : GIComputes<"IMUL" # n # "rr" # i, T, with_number, (G_MUL $a, $b)>;
    def : GIComputes<"IMUL" # n # "rm" # i, T, number_into_memory, (G_MUL loaded, $b)>;
    def : GIMeaning<"MUL" # n # "r", (outs), one,
                    [(G_UMULO accumulator, i1:$o, low, $a), (G_UMULH high, low, $a), overflowed]>;
    def : GIMeaning<"IMUL" # n # "r", (outs), one,
                    [(G_MUL accumulator, low, $a), (G_SMULH high, low, $a)]>;

    // Only a dividend that is the extension of its low half is stated.
    def : GIMeaning<!if(!eq(T, i64), "CQO", "CDQ"), (outs), (ins),
                    [(COPY accumulator, low), (G_ASHR high, low, last)]>;
    foreach signed = [false, true] in
      def : GIMeaning<!if(signed, "IDIV", "DIV") # n # "r", (outs), one, [
        (G_ICMP $fits, ICMP_EQ, (T high), !if(signed, (G_ASHR low, last), (T 0))),
        (G_SELECT accumulator, $fits, (!if(signed, G_SDIV, G_UDIV) low, $a), (T (G_IMPLICIT_DEF))),
        (G_SELECT high, $fits, (!if(signed, G_SREM, G_UREM) low, $a), (T (G_IMPLICIT_DEF)))]>;

    defvar three = (ins T:$a, T:$b, place:$by);
    def : GIComputes<"SHLD" # n # "rri8", T, three, (G_FSHL $a, $b, $by)>;
    def : GIComputes<"SHRD" # n # "rri8", T, three, (G_FSHR $b, $a, $by)>;
    def : GIComputes<"SHLD" # n # "rrCL", T, two, (G_FSHL $a, $b, count)>;
    def : GIComputes<"SHRD" # n # "rrCL", T, two, (G_FSHR $b, $a, count)>;
    foreach op = Shifts in def : GIComputes<op.Stem # "X" # n # "rr", T, two, (op.Generic $a, amount)>;

    defvar at_place = (ins T:$a, place:$b);
    defvar tested = (bit_of EFLAGS, $a, amount);
    def : GIMeaning<"BT" # n # "rr", (outs), two, [tested]>;
    def : GIMeaning<"BT" # n # "ri8", (outs), at_place, [tested]>;
    def : GIComputes<"BTS" # n # "ri8", T, at_place, (G_OR $a, (G_SHL 1, $b))>;
    def : GIComputes<"BTC" # n # "ri8", T, at_place, (G_XOR $a, (G_SHL 1, $b))>;
    def : GIComputes<"BTR" # n # "ri8", T, at_place, (G_AND $a, (inverted (G_SHL 1, $b)))>;

    def : GIComputes<"BSWAP" # n # "r", T, one, (G_BSWAP $a)>;
    def : GIComputes<"BSF" # n # "rr", T, two, (G_SELECT (is_zero $b), $a, (G_CTTZ $b))>;
    def : GIComputes<"BSR" # n # "rr", T, two, (G_SELECT (is_zero $b), $a, (G_SUB last, (G_CTLZ $b)))>;
    foreach op = [Like<"POPCNT", G_CTPOP>, Like<"LZCNT", G_CTLZ>, Like<"TZCNT", G_CTTZ>] in
      def : GIComputes<op.Stem # n # "rr", T, one, (op.Generic $a)>;
    def : GIComputes<"ANDN" # n # "rr", T, two, (G_AND (inverted $a), $b)>;
    def : GIComputes<"BLSI" # n # "rr", T, one, (G_AND $a, (G_SUB 0, $a))>;
    def : GIComputes<"BLSR" # n # "rr", T, one, (G_AND $a, (G_SUB $a, 1))>;
    def : GIComputes<"BLSMSK" # n # "rr", T, one, (G_XOR $a, (G_SUB $a, 1))>;
  }
}
def : GIComputes<"MOV64ri32", i64, (ins GISigned<32>:$a), (COPY $a)>;
def : GIComputes<"MOV32ri64", i64, (ins GIUnsigned<32>:$a), (COPY $a)>;

// ---- Floats.

def compared : GIFormula<(ins $a, $b),
  (packed (G_FCMP FCMP_ULT, $a, $b), (G_FCMP FCMP_UNO, $a, $b), (G_FCMP FCMP_UEQ, $a, $b), (i1 0), (i1 0))>;

foreach F = [f32, f64] in {
  defvar S = !if(!eq(F, f32), "SS", "SD");
  defvar one = (ins F:$a);
  defvar two = (ins F:$a, F:$b);
  defvar loaded = (F (G_LOAD Address));

  def : GIComputes<"FsFLD0" # S, F, (ins), (COPY 0)>;
  def : Loads<"MOV" # S # "rm_alt", F, loaded>;
  def : Stores<"MOV" # S # "mr", !con(Memory, one), (F $a)>;
  def : GIComputes<"CMOV_FR" # F.Size, F, (ins F:$a, F:$b, condition:$if), (G_SELECT (holds $if), $b, $a)>;

  foreach op = [Like<"ADD", G_FADD>, Like<"SUB", G_FSUB>, Like<"MUL", G_FMUL>, Like<"DIV", G_FDIV>] in {
    def : GIComputes<op.Stem # S # "rr", F, two, (op.Generic $a, $b)>;
    def : GIComputes<op.Stem # S # "rm", F, !con(one, Memory), (op.Generic $a, loaded)>;
  }
  def : GIComputes<"MIN" # S # "rr", F, two, (G_SELECT (G_FCMP FCMP_OLT, $a, $b), $a, $b)>;
  def : GIComputes<"MAX" # S # "rr", F, two, (G_SELECT (G_FCMP FCMP_OGT, $a, $b), $a, $b)>;
  def : GIComputes<"SQRT" # S # "r", F, one, (G_FSQRT $a)>;
  def : GIComputes<"ROUND" # S # "ri", F, (ins F:$a, GIUnsigned<4>:$how),
    (GIChoose (G_AND (i8 $how), 7), (G_INTRINSIC_ROUNDEVEN $a), (G_FFLOOR $a), (G_FCEIL $a),
              (G_INTRINSIC_TRUNC $a), (G_FRINT $a))>;
  def : GIMeaning<"UCOMI" # S # "rr", (outs), two, [(compared EFLAGS, $a, $b)]>;

  // What is out of an integer's range is not stated.
  foreach T = [i32, i64] in {
    defvar wide = !if(!eq(T, i64), "64", "");
    def : GIComputes<"CVTT" # S # "2SI" # wide # "rr", T, one, (G_FPTOSI $a)>;
    def : GIComputes<"CVT" # S # "2SI" # wide # "rr", T, one, (G_FPTOSI (G_FRINT $a))>;
    def : GIComputes<"CVTSI" # wide # "2" # S # "rr_Int", f128, (ins f128:$rest, T:$a),
                     (G_OR (G_AND $rest, (G_SHL -1, F.Size)), (G_ZEXT (F (G_SITOFP $a))))>;
  }
}
def : GIComputes<"CVTSS2SDrr", f64, (ins f32:$a), (G_FPEXT $a)>;
def : GIComputes<"CVTSD2SSrr", f32, (ins f64:$a), (G_FPTRUNC $a)>;

// ---- Whole SSE registers, as far as the rules for scalars use them.

def : GIComputes<"MOVDI2SSrr", f32, (ins i32:$a), (COPY $a)>;
def : GIComputes<"MOVSS2DIrr", i32, (ins f32:$a), (COPY $a)>;
def : GIComputes<"MOV64toSDrr", f64, (ins i64:$a), (COPY $a)>;
def : GIComputes<"MOVSDto64rr", i64, (ins f64:$a), (COPY $a)>;
def : GIComputes<"MOV64toPQIrr", f128, (ins i64:$a), (G_ZEXT $a)>;
def : GIComputes<"MOVPQIto64rr", i64, (ins f128:$a), (G_TRUNC $a)>;
def : GIComputes<"V_SET0", f128, (ins), (COPY 0)>;
def : GIComputes<"V_SETALLONES", f128, (ins), (COPY -1)>;

defvar Wholes = (ins f128:$a, f128:$b);
def : GIComputes<"ANDPSrr", f128, Wholes, (G_AND $a, $b)>;
def : GIComputes<"XORPSrr", f128, Wholes, (G_XOR $a, $b)>;
def : GIComputes<"PUNPCKLQDQrr", f128, Wholes, (G_OR (G_ZEXT (i64 (G_TRUNC $a))), (G_SHL $b, 64))>;

// The register whose lanes are `lanes`, from the lowest.
class Joined<ValueType type, list<dag> lanes> {
  dag Value = !foldl((f128 0), !range(lanes), all, at,
                     (G_OR all, (G_SHL (f128 (G_ZEXT (type lanes[at]))), !mul(at, type.Size))));
}
def : GIComputes<"PSHUFDri", f128, (ins f128:$a, GIUnsigned<8>:$picks), Joined<i32,
  !foreach(at, [0, 2, 4, 6], (G_TRUNC (G_LSHR $a, (G_SHL (G_AND (G_LSHR (i8 $picks), at), 3), 5))))>.Value>;
foreach T = [i32, i64] in foreach op = [Like<"PSLL", G_SHL>, Like<"PSRL", G_LSHR>] in
  def : GIComputes<op.Stem # !if(!eq(T, i32), "D", "Q") # "ri", f128,
    (ins f128:$a, GIRange<0, !sub(T.Size, 1)>:$by),
    Joined<T, !foreach(at, !range(0, 128, T.Size), (op.Generic (T (G_TRUNC (G_LSHR $a, at))), $by))>.Value>;
