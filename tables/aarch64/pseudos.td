// What the pseudo-instructions of the rules become after allocation.

foreach width = IntWidths in
foreach stem = ["ADD", "SUB", "AND", "ORR", "EOR", "BIC", "ORN", "EON", "ADDS", "SUBS", "ANDS"] in
  def : GIEmitAs<(Op<stem # width.Letter # "rr">.Code $d, $a, $b),
                 [(Op<stem # width.Letter # "rs">.Code $d, $a, $b, 0)]>;

foreach zero = [FMOVH0, FMOVS0, FMOVD0] in def : GIEmitAs<(zero $d), [(FMOVXDr (FPR64 $d), XZR)]>;

// Each of the three instructions overwrites another of the inputs.
foreach bytes = ["v8i8", "v16i8"] in {
  defvar blend = Op<"BSP" # bytes>.Code;
  defvar select = (Op<"BSL" # bytes>.Code $d, $d, $yes, $no);
  def : GIEmitAs<(blend $d, $d, $yes, $no), [select]>;
  def : GIEmitAs<(blend $d, $mask, $yes, $d), [(Op<"BIT" # bytes>.Code $d, $d, $yes, $mask)]>;
  def : GIEmitAs<(blend $d, $mask, $d, $no), [(Op<"BIF" # bytes>.Code $d, $d, $no, $mask)]>;
  def : GIEmitAs<(blend $d, $mask, $yes, $no), [(Op<"ORR" # bytes>.Code $d, $mask, $mask), select]>;
}

// ---- Constants, from the shortest sequence to the longest.

// MOVZ or MOVN, which fits if `number` has ones in just one of its halfwords.
class WideMoveOf<Instruction move, string number> {
  defvar shift = "(countr_zero(" # number # ") & 48)";
  dag Step = (move $d, (GIExpr number # " >> " # shift), (GIExpr shift));
}
foreach width = IntWidths in {
  defvar constant = (Op<"MOVi" # width.Bits # "imm">.Code $d, $value);
  defvar unsigned = "uint" # width.Bits # "_t";
  defvar mask = LogicalImmediate<width.Bits>;
  def : GIEmitAs<constant, [(Op<"MOVZ" # width.Letter # "i">.Code $d, $value, 0)]>;
  def : GIEmitAs<constant, [WideMoveOf<Op<"MOVZ" # width.Letter # "i">.Code, unsigned # "($value)">.Step]>;
  def : GIEmitAs<constant, [WideMoveOf<Op<"MOVN" # width.Letter # "i">.Code, unsigned # "(~$value)">.Step]>;
  def : GIEmitAs<constant, [mask.Check, (Op<"ORR" # width.Letter # "ri">.Code $d, width.Zero, mask.Field)]>;
}
def : GIEmitAs<(MOVi32imm $d, $value),
               [(MOVZWi $d, (GIExpr "$value & 0xffff"), 0), (MOVKWi $d, $d, (GIExpr "$value >> 16 & 0xffff"), 16)]>;
defvar LowWordOfValue = (MOVi32imm (GPR32 $d), $value);
def : GIEmitAs<(MOVi64imm $d, $value), [(GICheck "isUInt<32>($value)"), LowWordOfValue]>;

// The step that sets the halfword at the bit `shift`.
class Keeping<string shift> {
  dag Step = (MOVKXi $d, $d, (GIExpr "$value >> " # shift # " & 0xffff"), (GIExpr shift));
}
// A mask that is wrong in one halfword, which it takes from the other word.
foreach shift = [0, 16, 32, 48] in {
  defvar mask = LogicalImmediate<64, (match),
    "($value ^ (($value ^ rotr(uint64_t($value), 32)) & 0xffffULL << " # shift # "))">;
  def : GIEmitAs<(MOVi64imm $d, $value),
                 [mask.Check, (ORRXri $d, XZR, mask.Field), Keeping<!cast<string>(shift)>.Step]>;
}

// How many halfwords of `number` are 0.
class ZeroHalfwords<string number> {
  string Count = "(" # !interleave(!foreach(shift, [0, 16, 32, 48],
                                            "(uint16_t(" # number # " >> " # shift # ") == 0)"), " + ") # ")";
}
def zeros : ZeroHalfwords<"$value">;
def ones : ZeroHalfwords<"~$value">;
def : GIEmitAs<(MOVi64imm $d, $value), [
  (GICheck !strconcat("uint32_t($value) == uint32_t($value >> 32) && ", zeros.Count, " + ", ones.Count, " == 0")),
  LowWordOfValue, (ORRXrs $d, $d, $d, 32)]>;
// Else the highest halfword that is not 0, or not all ones if those are more, is left to a MOVK.
foreach is_inverted = [false, true] in {
  defvar shift = "(Log2_64(" # !if(is_inverted, "~", "") # "$value) & 48)";
  def : GIEmitAs<(MOVi64imm $d, $value), [
    (GICheck !strconcat(ones.Count, !if(is_inverted, " > ", " <= "), zeros.Count)),
    (MOVi64imm $d, (GIExpr !if(is_inverted, "$value | ", "$value & ~") # "(0xffffULL << " # shift # ")")),
    Keeping<shift>.Step]>;
}

// ---- Addresses.

foreach address = [MOVaddr, MOVaddrBA, MOVaddrCP, MOVaddrJT] in
  def : GIEmitAs<(address $d, $page, $rest), [(ADRP $d, $page), (ADDXri $d, $d, $rest, 0)]>;
def : GIEmitAs<(LOADgot $d, $entry), [(ADRP $d, $entry), (LDRXui $d, $d, $entry)]>;
def : GIEmitAs<(JumpTableDest32 $d, $distance, $table, $index, ?),
               [(LDRSWroX $distance, $table, $index, 0, 1), (ADDXrs $d, $table, $distance, 0)]>;

// The number is that of TPIDR_EL0.
def : GIEmitAs<(MOVbaseTLS $d), [(MRS $d, 0xDE82)]>;
// In MIR the symbol's flags imply the shift.
def : GIShorten<(ADDXri $d, $thread, (MO_TLS_HI12 $variable), 0), [(ADDXri $d, $thread, $variable, 12)]>;
// A linker may put a cheaper model in the place of these. The relocation is R_AARCH64_TLSDESC_CALL.
def : GIEmitAs<(TLSDESC_CALLSEQ $variable), [
  (ADRP X0, (MO_TLS_DESC $variable)), (LDRXui X1, X0, (MO_TLS_DESC $variable)),
  (ADDXri X0, X0, (MO_TLS_DESC $variable), 0), (GIRelocate 569, $variable), (BLR X1)]>;

// ---- Calls and traps.

def : GIEmitAs<(RET_ReallyLR), [(RET LR)]>;
def : GIEmitAs<(BLRNoIP $callee), [(BLR $callee)]>;
def : GIEmitAs<(TCRETURNdi $callee, 0), [(B $callee)]>;
def : GIEmitAs<(TCRETURNri $callee, 0), [(BR $callee)]>;

def : GIShorten<(BRK $code), [(GICheck "$code >> 8 == 0x55"), (GITrapSite (GIExpr "$code & 255")), (BRK $code)]>;

// ---- Memory.

// The architecture does not say what is stored if the register is also a base that moves.
foreach moved = IntTransfers in foreach when = ["pre", "post"] in {
  defvar store = Op<"STR" # moved.Stem # when>.Code;
  def : GIShorten<(store $base, $base, $base, $step),
                  [(GIMove X16, $base), (store $base, !if(!eq(moved, int64), X16, W16), $base, $step)]>;
}

foreach size = AtomicWidths in {
  defvar L = size.Int.Letter;
  defvar is_narrow = !lt(size.Bits, 32);
  // A narrow load extends with zeros, and the high bits of `$value` may be anything.
  defvar compare = !if(is_narrow, (SUBSWrx WZR, $old, $value, !sub(size.Bits, 8)),
                       (Op<"SUBS" # L # "rs">.Code size.Int.Zero, $old, $value, 0));
  defvar compare_signed = !if(is_narrow,
    [(SBFMWri $new, $old, 0, !sub(size.Bits, 1)), (SUBSWrx WZR, $new, $value, !add(size.Bits, 24))], [compare]);

  def : GIEmitAs<(Op<"CMP_SWAP_" # size.Bits>.Code $old, $failed, $address, $value, $new), [
    (GILabel $again), (Op<"LDAXR" # size.Letter>.Code $old, $address), compare, (Bcc NE, $done),
    (Op<"STLXR" # size.Letter>.Code $failed, $new, $address), (CBNZW $failed, $again), (GILabel $done)]>;

  foreach update = !range(AtomicUpdates) in foreach order = !range(Orders) in {
    defvar name = AtomicUpdates[update];
    defvar select = Op<"CSEL" # L # "r">.Code;
    defvar compute = !cond(
      !eq(name, "XCHG"): [(GIMove $new, $value)],
      !eq(name, "NAND"): [(Op<"AND" # L # "rr">.Code $new, $old, $value),
                          (Op<"ORN" # L # "rr">.Code $new, size.Int.Zero, $new)],
      !eq(name, "MAX"): compare_signed # [(select $new, $old, $value, GT)],
      !eq(name, "MIN"): compare_signed # [(select $new, $old, $value, LT)],
      !eq(name, "UMAX"): [compare, (select $new, $old, $value, HI)],
      !eq(name, "UMIN"): [compare, (select $new, $old, $value, LO)],
      true: [(Op<!cond(!eq(name, "OR"): "ORR", !eq(name, "XOR"): "EOR", !eq(name, "SUB"): "SUB",
                       !eq(name, "AND"): "AND", true: "ADD") # L # "rr">.Code $new, $old, $value)]);
    def : GIEmitAs<(Op<"UPDATE_LOOP_" # size.Bits>.Code $old, $new, $failed, $address, $value, update, order),
      !listconcat(
        [(GILabel $again), (Op<!if(!and(order, 1), "LDAXR", "LDXR") # size.Letter>.Code $old, $address)], compute,
        [(Op<!if(!and(order, 2), "STLXR", "STXR") # size.Letter>.Code $failed, $new, $address),
         (CBNZW $failed, $again)])>;
  }
}
// The load of a pair is atomic only if a store to it succeeds, so a mismatch stores what it has found.
def : GIEmitAs<(CMP_SWAP_128 $low, $high, $failed, $address, $expected_low, $expected_high, $new_low, $new_high), [
  (GILabel $again), (LDAXPX $low, $high, $address),
  (SUBSXrs XZR, $low, $expected_low, 0), (CCMPXr $high, $expected_high, 0, EQ), (Bcc NE, $differs),
  (STLXPX $failed, $new_low, $new_high, $address), (B $stored),
  (GILabel $differs), (STLXPX $failed, $low, $high, $address),
  (GILabel $stored), (CBNZW $failed, $again)]>;
// The rules of the narrower loops read their results in this way, for llc's sake.
foreach width = IntWidths in def : GIShorten<(Op<"ORR" # width.Letter # "rs">.Code width.Zero, $r, $r, 0), []>;

defvar Stages = ["P", "M", "E"];
foreach it = [["Copy", "CPYF"], ["Move", "CPY"]] in
  def : GIEmitAs<(Op<"MOPSMemory" # it[0] # "Pseudo">.Code $to, $from, $length, ?, ?, ?),
                 !foreach(stage, Stages, (Op<it[1] # stage>.Code $to, $from, $length, $to, $from, $length))>;
// The three registers must differ, also where the length is the value.
def : GIEmitAs<(MOPSMemorySetPseudo $to, $length, ?, ?, $value),
               [(GIMove X16, $value)] # !foreach(stage, Stages, (Op<"SET" # stage>.Code $to, $length, $to, $length, X16))>;
