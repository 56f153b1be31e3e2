// Instructions on the general registers.

// ---- Moves, which keep the flags.

foreach w = IntWidths in {
  def MOV # w.Bits # rr : Computes<"Mov" # w.RM # w.R, [w.Regs], [w.Regs]>;
  def MOV # w.Bits # rm : Computes<"Mov" # w.R # w.RM, [w.Regs], [Mem]>;
  def MOV # w.Bits # mr : Stores<"Mov" # w.RM # w.R, w.Regs>;
  def MOV # w.Bits # ri : Computes<"Mov" # w.R # "_imm" # w.Bits, [w.Regs], [Imm]>;
  def MOV # w.Bits # m # w.I : Stores<"Mov" # w.RM # w.Imm, Imm>;
}
def MOV64ri32 : Computes<"Mov_rm64_imm32", [GR64], [Imm]>;
// MOV32ri, with the zeros that it puts in the upper half. It is encoded with the register's low half.
def MOV32ri64 : Computes<"Mov_r32_imm32", [GR64], [Imm]>;

foreach to = LongWidths in foreach from = [byte, word] in
foreach stem = ["Movsx", "Movzx"] in {
  defvar name = !toupper(stem) # to.Bits;
  def name # rr # from.Bits : Computes<stem # to.R # from.RM, [to.Regs], [from.Regs]>;
  def name # rm # from.Bits : Computes<stem # to.R # from.RM, [to.Regs], [Mem]>;
}
def MOVSX64rr32 : Computes<"Movsxd_r64_rm32", [GR64], [GR32]>;
def MOVSX64rm32 : Computes<"Movsxd_r64_rm32", [GR64], [Mem]>;

let mayLoad = false in def LEA64r : Computes<"Lea_r64_m", [GR64], [Mem]>;
// It is encoded with the whole registers of its base and its index.
def LEA64_32r : Computes<"Lea_r32_m", [GR32], [Mem32]>;

let Defs = [RSP], Uses = [RSP] in {
  let mayStore = true in def PUSH64r : Computes<"Push_r64", [], [GR64]>;
  let mayLoad = true in def POP64r : Computes<"Pop_r64", [GR64], []>;
}

// ---- Arithmetic and logic.

multiclass Arithmetic<string stem, bit commutes> {
  foreach w = IntWidths in {
    let isCommutable = commutes in
    def NAME # w.Bits # rr : Updates<stem # w.RM # w.R, w.Regs, [w.Regs]>;
    def NAME # w.Bits # rm : Updates<stem # w.R # w.RM, w.Regs, [Mem]>;
    def NAME # w.Bits # r # w.I : Updates<stem # w.RM # w.Imm, w.Regs, [Imm]>;
    def NAME # w.Bits # mr : UpdatesMemory<stem # w.RM # w.R, [w.Regs]>;
    def NAME # w.Bits # m # w.I : UpdatesMemory<stem # w.RM # w.Imm, [Imm]>;
  }
}
multiclass Unary<string stem> {
  foreach w = IntWidths in {
    def NAME # w.Bits # r : Updates<stem # w.RM, w.Regs>;
    def NAME # w.Bits # m : UpdatesMemory<stem # w.RM>;
  }
}
multiclass Shift<string stem> {
  foreach w = IntWidths in {
    def NAME # w.Bits # ri : Updates<stem # w.RM # "_imm8", w.Regs, [Imm]>;
    let Uses = [CL] in def NAME # w.Bits # rCL : Updates<stem # w.RM # "_CL", w.Regs>;
  }
}
multiclass Comparison<string stem> {
  foreach w = IntWidths in {
    def NAME # w.Bits # rr : Computes<stem # w.RM # w.R, [], [w.Regs, w.Regs]>;
    def NAME # w.Bits # r # w.I : Computes<stem # w.RM # w.Imm, [], [w.Regs, Imm]>;
    def NAME # w.Bits # mr : Computes<stem # w.RM # w.R, [], [Mem, w.Regs]>;
    def NAME # w.Bits # m # w.I : Computes<stem # w.RM # w.Imm, [], [Mem, Imm]>;
  }
}

defm NOT : Unary<"Not">;
foreach w = LongWidths in def BSWAP # w.Bits # r : Updates<"Bswap" # w.R, w.Regs>;

let Defs = [EFLAGS] in {
  defm ADD : Arithmetic<"Add", true>;
  defm SUB : Arithmetic<"Sub", false>;
  defm AND : Arithmetic<"And", true>;
  defm OR  : Arithmetic<"Or", true>;
  defm XOR : Arithmetic<"Xor", true>;
  defm NEG : Unary<"Neg">;
  defm INC : Unary<"Inc">;
  defm DEC : Unary<"Dec">;
  defm SHL : Shift<"Shl">;
  defm SHR : Shift<"Shr">;
  defm SAR : Shift<"Sar">;
  defm ROL : Shift<"Rol">;
  defm ROR : Shift<"Ror">;
  defm CMP : Comparison<"Cmp">;
  defm TEST : Comparison<"Test">;
  foreach w = IntWidths in def CMP # w.Bits # rm : Computes<"Cmp" # w.R # w.RM, [], [w.Regs, Mem]>;

  foreach w = LongWidths in {
    let Uses = [EFLAGS] in foreach stem = ["Adc", "Sbb"] in {
      def !toupper(stem) # w.Bits # rr : Updates<stem # w.RM # w.R, w.Regs, [w.Regs]>;
      def !toupper(stem) # w.Bits # r # w.I : Updates<stem # w.RM # w.Imm, w.Regs, [Imm]>;
    }

    defm IMUL # w.Bits : UpdatesWith<"Imul" # w.R # w.RM, w.Regs, true>;
    def IMUL # w.Bits # rr # w.I : Computes<"Imul" # w.R # w.RM # w.Imm, [w.Regs], [w.Regs, Imm]>;
    def IMUL # w.Bits # rm # w.I : Computes<"Imul" # w.R # w.RM # w.Imm, [w.Regs], [Mem, Imm]>;

    foreach stem = ["Shld", "Shrd"] in {
      defvar name = !toupper(stem) # w.Bits;
      def name # rri8 : Updates<stem # w.RM # w.R # "_imm8", w.Regs, [w.Regs, Imm]>;
      let Uses = [CL] in def name # rrCL : Updates<stem # w.RM # w.R # "_CL", w.Regs, [w.Regs]>;
    }

    def BT # w.Bits # rr : Computes<"Bt" # w.RM # w.R, [], [w.Regs, w.Regs]>;
    def BT # w.Bits # ri8 : Computes<"Bt" # w.RM # "_imm8", [], [w.Regs, Imm]>;
    foreach stem = ["Bts", "Btr", "Btc"] in
      def !toupper(stem) # w.Bits # ri8 : Updates<stem # w.RM # "_imm8", w.Regs, [Imm]>;

    // For an input of 0, these two leave their result as it was.
    foreach stem = ["Bsf", "Bsr"] in
      def !toupper(stem) # w.Bits # rr : Updates<stem # w.R # w.RM, w.Regs, [w.Regs]>;
    foreach stem = ["Popcnt", "Lzcnt", "Tzcnt"] in
      def !toupper(stem) # w.Bits # rr : Computes<stem # w.R # w.RM, [w.Regs], [w.Regs]>;

    def ANDN # w.Bits # rr : Computes<"VEX_Andn" # w.R # w.R # w.RM, [w.Regs], [w.Regs, w.Regs]>;
    foreach stem = ["Blsi", "Blsr", "Blsmsk"] in
      def !toupper(stem) # w.Bits # rr : Computes<"VEX_" # stem # w.R # w.RM, [w.Regs], [w.Regs]>;
  }
}

foreach w = LongWidths in foreach stem = ["Shlx", "Shrx", "Sarx"] in
  def !toupper(stem) # w.Bits # rr
      : Computes<"VEX_" # stem # w.R # w.RM # w.R, [w.Regs], [w.Regs, w.Regs]>;

// A product or a dividend of twice the width is in a pair of registers.
multiclass OnPair<IntWidth w, Register high> {
  let Defs = [w.Accumulator, high, EFLAGS] in {
    let Uses = [w.Accumulator] in foreach stem = ["Mul", "Imul"] in
      def !toupper(stem) # NAME # r : Computes<stem # w.RM, [], [w.Regs]>;
    let Uses = [w.Accumulator, high], hasSideEffects = true in foreach stem = ["Div", "Idiv"] in
      def !toupper(stem) # NAME # r : Computes<stem # w.RM, [], [w.Regs]>;
  }
}
defm "32" : OnPair<dword, EDX>;
defm "64" : OnPair<qword, RDX>;
let Uses = [EAX], Defs = [EAX, EDX] in def CDQ : Computes<"Cdq", [], []>;
let Uses = [RAX], Defs = [RAX, RDX] in def CQO : Computes<"Cqo", [], []>;

// ---- Readers of the flags. The last operand of each is a condition.

let Uses = [EFLAGS] in {
  def SETCCr : Computes<"Seto_rm8", [GR8], [Imm]>;
  // The second input is the result where the condition holds.
  foreach w = LongWidths in
    def CMOV # w.Bits # rr : Updates<"Cmovo" # w.R # w.RM, w.Regs, [w.Regs, Imm]>;
  // The same by a branch.
  foreach regs = [FR32, FR64, VR128] in def CMOV_ # regs : Updates<"", regs, [regs, Imm]>;
}

// ---- Atomic updates.

let mayStore = true in foreach w = IntWidths in {
  // Memory is the first operand of their encodings.
  def XCHG # w.Bits # rm : Updates<"Xchg" # w.RM # w.R, w.Regs, [Mem]>;
  let Defs = [EFLAGS] in {
    def LXADD # w.Bits : Updates<"lock Xadd" # w.RM # w.R, w.Regs, [Mem]>;
    foreach stem = ["Add", "Sub"] in
      def LOCK_ # !toupper(stem) # w.Bits # mr
          : UpdatesMemory<"lock " # stem # w.RM # w.R, [w.Regs]>;
  }
  let Uses = [w.Accumulator], Defs = [w.Accumulator, EFLAGS] in
  def LCMPXCHG # w.Bits : UpdatesMemory<"lock Cmpxchg" # w.RM # w.R, [w.Regs]>;
}
let Uses = [RAX, RBX, RCX, RDX], Defs = [RAX, RDX, EFLAGS] in
def LCMPXCHG16B : UpdatesMemory<"lock Cmpxchg16b_m128">;

// A load from the global offset table. That never changes, so the load can be moved like a constant.
let mayLoad = false in def MOV64rm_got : Computes<"Mov_r64_rm64", [GR64], [Mem]>;
