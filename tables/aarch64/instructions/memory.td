// Loads, stores and atomic instructions.

let mayLoad = true in
class Loads<list<DAGOperand> results, list<DAGOperand> inputs> : Computes<results, inputs>;
let mayStore = true in
class Stores<list<DAGOperand> results, list<DAGOperand> inputs> : Computes<results, inputs>;
let mayLoad = true, mayStore = true in
class Exchanges<list<DAGOperand> results, list<DAGOperand> inputs> : Computes<results, inputs>;

// What one load or store moves. `stem` names its opcodes, as in LDRBBui and STURBBi.
class Transfer<string stem, int size, RegisterClass regs, bit stored = true> {
  string Stem = stem;
  int Bits = size;
  RegisterClass Regs = regs;
  bit Stored = stored;
}
def int8 : Transfer<"BB", 8, GPR32>;
def int16 : Transfer<"HH", 16, GPR32>;
def int32 : Transfer<"W", 32, GPR32>;
def int64 : Transfer<"X", 64, GPR64>;
def signed8_w : Transfer<"SBW", 8, GPR32, false>;
def signed8_x : Transfer<"SBX", 8, GPR64, false>;
def signed16_w : Transfer<"SHW", 16, GPR32, false>;
def signed16_x : Transfer<"SHX", 16, GPR64, false>;
def signed32_x : Transfer<"SW", 32, GPR64, false>;
def simd8 : Transfer<"B", 8, FPR8>;
def simd16 : Transfer<"H", 16, FPR16>;
def simd32 : Transfer<"S", 32, FPR32>;
def simd64 : Transfer<"D", 64, FPR64>;
def simd128 : Transfer<"Q", 128, FPR128>;
defvar IntTransfers = [int8, int16, int32, int64];
defvar SignedTransfers = [signed8_w, signed8_x, signed16_w, signed16_x, signed32_x];
defvar SimdTransfers = [simd8, simd16, simd32, simd64, simd128];

// A way to write an address: the opcode's letters before and after the stem, and its operands.
class AddressForm<string before, string after, list<DAGOperand> operands> {
  string Before = before;
  string After = after;
  list<DAGOperand> Operands = !listconcat([GPR64sp], operands);
}
def scaled : AddressForm<"R", "ui", [Imm]>;
def unscaled : AddressForm<"UR", "i", [Imm]>;
// The two numbers say whether the index is signed, and whether it is scaled.
def x_indexed : AddressForm<"R", "roX", [GPR64, Imm, Imm]>;
def w_indexed : AddressForm<"R", "roW", [GPR32, Imm, Imm]>;

foreach moved = !listconcat(IntTransfers, SignedTransfers, SimdTransfers) in {
  foreach form = [scaled, unscaled, x_indexed, w_indexed] in {
    defvar name = form.Before # moved.Stem # form.After;
    let GIOffsetScale = !if(!eq(form, scaled), !div(moved.Bits, 8), 1) in {
      def LD#name : Loads<[moved.Regs], form.Operands>;
      if moved.Stored then def ST#name : Stores<[], !listconcat([moved.Regs], form.Operands)>;
    }
  }
  // The first result is the base, moved on before or after the access.
  foreach when = ["pre", "post"] in {
    let Constraints = "$r0 = $i0, @earlyclobber $r0" in
    def LDR#moved.Stem#when : Loads<[GPR64sp, moved.Regs], [GPR64sp, Imm]>;
    if moved.Stored then
      let Constraints = "$r0 = $i1, @earlyclobber $r0" in
      def STR#moved.Stem#when : Stores<[GPR64sp], [moved.Regs, GPR64sp, Imm]>;
  }
}

// Two registers at neighbouring addresses. The offset is scaled.
foreach moved = [int32, int64, simd32, simd64, simd128] in {
  def LDP#moved.Stem#i : Loads<[moved.Regs, moved.Regs], [GPR64sp, Imm]>;
  def STP#moved.Stem#i : Stores<[], [moved.Regs, moved.Regs, GPR64sp, Imm]>;
}

let hasSideEffects = true, GIOffsetScale = 8 in def PRFMui : Computes<[], [Imm, GPR64sp, Imm]>;

// Structures of two to four members, each member in a register of its own.
class Structure<int count, string word> {
  int Count = count;
  string Word = word;
}
defvar Structures = [Structure<2, "Two">, Structure<3, "Three">, Structure<4, "Four">];

class Run<int count, bit full> {
  RegisterClass Regs =
    !cast<RegisterClass>(!interleave(!listsplat(!if(full, "Q", "D"), count), ""));
  list<SubRegIndex> Parts =
    !foreach(n, !range(count), !cast<SubRegIndex>(!if(full, "qsub", "dsub") # n));
}

foreach v = Arrangements in {
  def LD1R#v.Lanes : Loads<[v.Regs], [GPR64sp]>;
  foreach structure = Structures in {
    defvar name = structure.Count # structure.Word # v.Lanes;
    def LD#name : Loads<[Run<structure.Count, v.Full>.Regs], [GPR64sp]>;
    def ST#name : Stores<[], [Run<structure.Count, v.Full>.Regs, GPR64sp]>;
  }
}
foreach lane = LaneWidths in {
  let Constraints = "$r0 = $i0" in def LD1i#lane.Bits : Loads<[FPR128], [FPR128, Imm, GPR64sp]>;
  def ST1i#lane.Bits : Stores<[], [FPR128, Imm, GPR64sp]>;
}

defvar AtomicUpdates = ["XCHG", "ADD", "SUB", "AND", "NAND", "OR", "XOR", "MAX", "MIN", "UMAX", "UMIN"];

foreach size = AtomicWidths in {
  defvar R = size.Int.Regs;
  foreach stem = ["LDAR", "LDAPR"] in def stem#size.Letter : Loads<[R], [GPR64sp]>;
  def STLR#size.Letter : Stores<[], [R, GPR64sp]>;

  let hasSideEffects = true in {
    foreach stem = ["LDXR", "LDAXR"] in def stem#size.Letter : Exchanges<[R], [GPR64sp]>;
    let Constraints = "@earlyclobber $r0" in
    foreach stem = ["STXR", "STLXR"] in def stem#size.Letter : Exchanges<[GPR32], [R, GPR64sp]>;
  }

  // A loop of those, made after register allocation so that no spill can come between them.
  // It compares. LLVM does not list the flags, and so would keep a comparison's across the loop.
  let Constraints = "@earlyclobber $r0, @earlyclobber $r1", Defs = [NZCV] in
  def CMP_SWAP_#size.Bits : Exchanges<[R, GPR32], [GPR64, R, R]>;

  // The same for a read-modify-write, which LLVM lacks. It gives the old value, and needs registers for
  // the new one and the status. The numbers are places in `AtomicUpdates` and in `Orders`.
  let Constraints = "@earlyclobber $r0, @earlyclobber $r1, @earlyclobber $r2", Defs = [NZCV] in
  def UPDATE_LOOP_#size.Bits : Exchanges<[R, R, GPR32], [GPR64, R, Imm, Imm]>;

  foreach order = ["", "A", "L", "AL"] in {
    let Constraints = "$r0 = $i0" in def CAS#order#size.Letter : Exchanges<[R], [R, R, GPR64sp]>;
    foreach stem =
      ["SWP", "LDADD", "LDCLR", "LDSET", "LDEOR", "LDSMAX", "LDSMIN", "LDUMAX", "LDUMIN"] in
      def stem#order#size.Letter : Exchanges<[R], [R, GPR64sp]>;
  }
}

// The same loop for two registers, the low one first.
let Constraints = "@earlyclobber $r0, @earlyclobber $r1, @earlyclobber $r2", Defs = [NZCV] in
def CMP_SWAP_128 : Exchanges<[GPR64common, GPR64common, GPR32common], [GPR64, GPR64, GPR64, GPR64, GPR64]>;

let hasSideEffects = true in {
  foreach name = ["LDXPX", "LDAXPX"] in def name : Exchanges<[GPR64, GPR64], [GPR64sp]>;
  let Constraints = "@earlyclobber $r0" in
  foreach name = ["STXPX", "STLXPX"] in def name : Exchanges<[GPR32], [GPR64, GPR64, GPR64sp]>;
}

// MOPS. Each becomes three instructions, which advance the addresses and count the length down.
let Defs = [NZCV], mayStore = true in {
  let mayLoad = true, Constraints = "$r0 = $i0, $r1 = $i1, $r2 = $i2" in
  foreach name = ["MOPSMemoryCopyPseudo", "CPYFP", "CPYFM", "CPYFE",
                  "MOPSMemoryMovePseudo", "CPYP", "CPYM", "CPYE"] in
    def name : Computes<[GPR64common, GPR64common, GPR64], [GPR64common, GPR64common, GPR64]>;
  let Constraints = "$r0 = $i0, $r1 = $i1, @earlyclobber $r1" in
  foreach name = ["MOPSMemorySetPseudo", "SETP", "SETM", "SETE"] in
    def name : Computes<[GPR64common, GPR64], [GPR64common, GPR64, GPR64]>;
}
