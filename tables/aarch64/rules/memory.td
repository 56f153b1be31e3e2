// Loads and stores that need no barrier.

// The forms of the address of an access of `size` bits, in the order in which they are tried.
// `offset` takes most addresses, and the last takes whatever the others leave.
class AddressMode<AddressForm form, int complexity, list<dag> cases>
    : GIComplexRule<!size(form.Operands), complexity, cases> {
  AddressForm Form = form;
}

// The page of a global that is still whole, and the rest of its address. Several offsets into
// one global are shorter from its address, which they share.
class InGlobal<int bytes> {
  dag Start = (GICase
    (match (G_GLOBAL_VALUE $value, $symbol), (GIPredicate<"isNearSymbol"> $symbol, 0, bytes)),
    (apply (GIYield (GPR64common (ADRP (MO_PAGE $symbol))), (MO_PAGEOFF $symbol))));
  // It needs Rust, so it has a mode of its own, and the rules of the others can be proved.
  dag Within = (GICase
    (match (G_PTR_ADD $value, (G_GLOBAL_VALUE $symbol):$base, (G_CONSTANT $c)), (GIHasOneUse $base),
           (GIPredicate<"isNearSymbol"> $symbol, $c, bytes)),
    (apply (GIYield (GPR64common (ADRP (GIRenderer<"renderPage"> $symbol, $c))),
                    (GIRenderer<"renderInPage"> $symbol, $c))));
}

foreach size = [8, 16, 32, 64, 128] in {
  defvar of = Addresses<size>;
  defvar in_global = InGlobal<!div(size, 8)>;
  def in_global_#size : AddressMode<scaled, 6, [in_global.Within]>;
  def offset_#size : AddressMode<scaled, 5, [in_global.Start] # of.Scaled>;
  def near_#size : AddressMode<unscaled, 4, of.Unscaled>;
  def word_index_#size : AddressMode<w_indexed, 3, of.WordIndexed>;
  def index_#size : AddressMode<x_indexed, 2, of.Indexed>;
  def other_#size : AddressMode<scaled, 1, [of.Far, of.Whole]>;

  // For rules that take one form alone.
  def any_#size : AddressMode<scaled, 1, of.Scaled # [of.Far, of.Whole]>;
  def direct_#size : AddressMode<scaled, 5, of.Scaled # [of.WholeUnlessSum]>;
}
defvar AllModes = ["in_global", "offset", "near", "word_index", "index", "other"];

defvar relaxed = (GIMemOrdering GINotAtomic, GIUnordered, GIMonotonic);

// `value` describes the register $value. Where that is wider than those of the instruction, the
// instruction moves its `part`.
class Access<Transfer moved, dag value, list<SubRegIndex> part = [],
             int bonus = !mul(!size(part), 10)> {
  Transfer Moved = moved;
  dag Value = value;
  list<SubRegIndex> Part = part;
  // One that asks for the type outranks one of the same size that does not.
  int Bonus = bonus;
}

// The legalizer splits no access that is out of line, so none is safe where that traps.
class AnyAlignment<dag matched, dag applied, int bonus> : Rule<matched, applied, bonus> {
  let Predicates = [NoStrictAlign];
}

// A load into $narrow, or straight into $value.
multiclass Load<string kind, Access access, list<string> modes = AllModes> {
  defvar whole = !empty(access.Part);
  defvar size = (GIMemSize access.Moved.Bits);
  defvar widen = !if(whole, (apply),
    !dag(apply, !foreach(part, access.Part, (SUBREG_TO_REG $value, 0, $narrow, part)), ?));

  foreach mode = modes in {
    defvar address = !cast<AddressMode>(mode # "_" # access.Moved.Bits);
    defvar opcode = Op<"LD" # address.Form.Before # access.Moved.Stem # address.Form.After>.Code;
    def _#mode : AnyAlignment<
      (match (Op<"G_" # kind>.Code access.Value, address:$address, size, relaxed)),
      !con((apply !if(whole, (opcode $value, $address), (opcode $narrow, $address))), widen),
      access.Bonus>;
  }
  foreach before = [0, 1] in {
    defvar when = !if(before, "pre", "post");
    defvar opcode = Op<"LDR" # access.Moved.Stem # when>.Code;
    def _#when : AnyAlignment<
      (match (Op<"G_INDEXED_" # kind>.Code access.Value, $next, $base, GIConst:$step, before, size,
              relaxed),
             (GICheck "isInt<9>($step)")),
      !con((apply !if(whole, (opcode $next, $value, $base, $step),
                      (opcode $next, $narrow, $base, $step))),
           widen),
      access.Bonus>;
  }
}

multiclass Store<Access access, list<string> modes = AllModes> {
  defvar whole = !empty(access.Part);
  defvar size = (GIMemSize access.Moved.Bits);
  defvar regs = access.Moved.Regs;
  defvar narrow = !dag(apply, !foreach(part, access.Part, (COPY regs:$narrow, (part $value))), ?);
  defvar stored = !cond(
    !not(whole): (regs $narrow),
    !eq(regs, GPR32): (GIOrZero $value, WZR),
    !eq(regs, GPR64): (GIOrZero $value, XZR),
    true: (regs $value));

  foreach mode = modes in {
    defvar address = !cast<AddressMode>(mode # "_" # access.Moved.Bits);
    defvar opcode = Op<"ST" # address.Form.Before # access.Moved.Stem # address.Form.After>.Code;
    def _#mode : AnyAlignment<
      (match (G_STORE access.Value, address:$address, size, relaxed)),
      !con(narrow, (apply (opcode stored, $address))), access.Bonus>;
  }
  foreach before = [0, 1] in {
    defvar when = !if(before, "pre", "post");
    def _#when : AnyAlignment<
      (match (G_INDEXED_STORE $next, access.Value, $base, GIConst:$step, before, size, relaxed),
             (GICheck "isInt<9>($step)")),
      !con(narrow, (apply (Op<"STR" # access.Moved.Stem # when>.Code $next, stored, $base, $step))),
      access.Bonus>;
  }
}

defvar in_gpr = (GPR $value);
defvar in_x = (i64 GPR:$value);

foreach moved = IntTransfers in {
  defm load_#moved : Load<"LOAD", Access<moved, in_gpr>>;
  defm store_#moved : Store<Access<moved, in_gpr>>;
  if !lt(moved.Bits, 32) then defm load_zero_#moved : Load<"ZEXTLOAD", Access<moved, in_gpr>>;
  if !lt(moved.Bits, 64) then {
    defvar low = Access<moved, in_x, [sub_32]>;
    defm load_zero_x_#moved : Load<"ZEXTLOAD", low>;
    defm load_x_#moved : Load<"LOAD", low, !if(!eq(moved.Bits, 32), AllModes, ["any"])>;
    defm store_x_#moved : Store<low>;
  }
}

foreach moved = [signed8_w, signed16_w] in
  defm load_#moved : Load<"SEXTLOAD", Access<moved, in_gpr>>;
foreach moved = [signed8_x, signed16_x, signed32_x] in
  defm load_#moved : Load<"SEXTLOAD", Access<moved, in_x, [], 10>>;

foreach moved = SimdTransfers in {
  defm load_#moved : Load<"LOAD", Access<moved, (FPR $value)>>;
  defm store_#moved : Store<Access<moved, (FPR $value)>>;
}

// An integer that is wider than its memory may be in a vector register too.
foreach lane = [b, h, s] in foreach wider = [h, s, d] in if !lt(lane.Bits, wider.Bits) then {
  defvar low = Access<!cast<Transfer>("simd" # lane.Bits), (wider.Type FPR:$value), [lane.Part]>;
  defm load_#lane#_in_#wider : Load<"LOAD", low, ["any"]>;
  defm store_#lane#_of_#wider : Store<low, ["any"]>;
}

// A value need not cross to the general registers to be stored.
foreach lane = [s, d] in
  def store_uncopied_#lane : AnyAlignment<
    (match (G_STORE (COPY (lane.Type FPR:$value)),
            !cast<AddressMode>("direct_" # lane.Bits):$address,
                    (GIMemSize lane.Bits), relaxed)),
    (apply (Op<"STR" # lane.Letter # "ui">.Code $value, $address)), 0>;

def prefetch_hint : Rule<
  (match (G_AARCH64_PREFETCH $kind, any_64:$address)), (apply (PRFMui $kind, $address))>;
def prefetch_intrinsic : Rule<
  (match (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.aarch64.prefetch">, any_64:$address, $writes, $level,
                                     $streams, $is_data)),
  (apply (PRFMui (GIExpr "($writes << 4 | ($is_data == 0) << 3 | $level << 1 | $streams) & 31"), $address))>;

// The step that puts $m0 and on in the consecutive registers $run.
class Gather<int count, bit full> {
  defvar run = Run<count, full>;
  dag Step = !foldl((REG_SEQUENCE run.Regs:$run), !range(count), so_far, n,
    !con(so_far, !dag(REG_SEQUENCE, [!if(full, FPR128, FPR64)], ["m" # n]),
         (REG_SEQUENCE run.Parts[n])));
}

// Structures: the members go to registers $m0 and on.
foreach structure = Structures in foreach v = Arrangements in {
  defvar count = structure.Count;
  defvar run = Run<count, v.Full>;
  defvar names = !foreach(n, !range(count), "m" # n);
  defvar members = !dag(G_INTRINSIC_W_SIDE_EFFECTS, !listsplat(v.Type, count), names);
  defvar suffix = count # structure.Word # v.Lanes;

  def load_#count#_#v : Rule<
    (match !con(members,
      (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.aarch64.neon.ld" # count>, $address))),
    !con((apply (Op<"LD" # suffix>.Code $run, $address)),
         !dag(apply, !foreach(n, !range(count),
           !con(!dag(COPY, [v.Regs], [names[n]]), (COPY (run.Parts[n] $run)))), ?))>;
  def store_#count#_#v : Rule<
    (match !con((G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.aarch64.neon.st" # count>), members,
                (G_INTRINSIC_W_SIDE_EFFECTS $address))),
    (apply Gather<count, v.Full>.Step, (Op<"ST" # suffix>.Code $run, $address))>;
}

// MOPS copies and fills any number of bytes. Only the low byte of the value to fill with counts.
let Predicates = [HasMOPS] in {
  def copy_bytes : Rule<
    (match (G_MEMCPY $to, $from, i64:$length, ?)), (apply (MOPSMemoryCopyPseudo ?, ?, ?, $to, $from, $length))>;
  def copy_bytes_inline : Rule<
    (match (G_MEMCPY_INLINE $to, $from, i64:$length)),
    (apply (MOPSMemoryCopyPseudo ?, ?, ?, $to, $from, $length))>;
  def move_bytes : Rule<
    (match (G_MEMMOVE $to, $from, i64:$length, ?)), (apply (MOPSMemoryMovePseudo ?, ?, ?, $to, $from, $length))>;
  def fill_bytes : Rule<
    (match (G_MEMSET $to, i64:$value, i64:$length, ?)),
    (apply (MOPSMemorySetPseudo ?, ?, $to, $length, (GIOrZero $value, XZR)))>;
  def fill_bytes_with_byte : Rule<
    (match (G_MEMSET $to, (i8 GPR:$value), i64:$length, ?)),
    (apply (IMPLICIT_DEF GPR64all:$rest), (INSERT_SUBREG GPR64:$wide, $rest, GPR32all:$value, sub_32),
           (MOPSMemorySetPseudo ?, ?, $to, $length, $wide))>;
}
