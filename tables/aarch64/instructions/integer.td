// Integer instructions.

foreach width = IntWidths in {
  defvar L = width.Letter;
  defvar R = width.Regs;
  defvar Rsp = width.RegsOrSp;

  // The last operand is a register (rr), a shifted one (rs), an extended one (rx) or a number (ri).
  foreach stem = ["ADD", "SUB", "AND", "ORR", "EOR", "BIC", "ORN", "EON"] in {
    def stem#L#"rr" : Computes<[R], [R, R]>;
    def stem#L#"rs" : Computes<[R], [R, R, Imm]>;
  }
  foreach stem = ["ADD", "SUB"] in {
    def stem#L#"ri" : Computes<[Rsp], [Rsp, Imm, Imm]>;
    def stem#L#"rx" : Computes<[Rsp], [Rsp, GPR32, Imm]>;
  }
  foreach stem = ["AND", "ORR", "EOR"] in def stem#L#"ri" : Computes<[Rsp], [R, Imm]>;

  foreach stem = ["LSLV", "LSRV", "ASRV", "RORV", "SDIV", "UDIV"] in
    def stem#L#"r" : Computes<[R], [R, R]>;
  foreach stem = ["CLS", "CLZ", "RBIT", "REV", "REV16"] in def stem#L#"r" : Computes<[R], [R]>;
  foreach stem = ["MADD", "MSUB"] in def stem#L#"rrr" : Computes<[R], [R, R, R]>;
  foreach stem = ["UBFM", "SBFM"] in def stem#L#"ri" : Computes<[R], [R, Imm, Imm]>;
  def BFM#L#ri : Updates<R, [R, Imm, Imm]>;
  def EXTR#L#rri : Computes<[R], [R, R, Imm]>;

  // CSSC.
  foreach stem = ["ABS", "CNT", "CTZ"] in def stem#L#"r" : Computes<[R], [R]>;
  foreach stem = ["SMIN", "SMAX", "UMIN", "UMAX"] in {
    def stem#L#"rr" : Computes<[R], [R, R]>;
    def stem#L#"ri" : Computes<[R], [R, Imm]>;
  }

  // It becomes the shortest sequence of MOVZ, MOVN, MOVK and ORR after register allocation.
  def MOVi#width.Bits#imm : Computes<[R], [Imm]>;
  // Sixteen bits and their shift.
  foreach stem = ["MOVZ", "MOVN"] in def stem#L#"i" : Computes<[R], [Imm, Imm]>;
  def MOVK#L#i : Updates<R, [Imm, Imm]>;

  let Defs = [NZCV] in {
    foreach stem = ["ADDS", "SUBS", "ANDS"] in {
      def stem#L#"rr" : Computes<[R], [R, R]>;
      def stem#L#"rs" : Computes<[R], [R, R, Imm]>;
    }
    foreach stem = ["ADDS", "SUBS"] in def stem#L#"ri" : Computes<[R], [Rsp, Imm, Imm]>;
    def SUBS#L#rx : Computes<[R], [Rsp, GPR32, Imm]>;
    def ANDS#L#ri : Computes<[R], [R, Imm]>;
  }
  let Uses = [NZCV] in
  foreach stem = ["CSEL", "CSINC", "CSINV", "CSNEG"] in def stem#L#"r" : Computes<[R], [R, R, Imm]>;

  let Defs = [NZCV], Uses = [NZCV] in {
    foreach stem = ["ADCS", "SBCS"] in def stem#L#"r" : Computes<[R], [R, R]>;
    // They compare if the last operand's condition holds, and else set the flags to the third.
    def CCMP#L#r : Computes<[], [R, R, Imm, Imm]>;
    foreach stem = ["CCMP", "CCMN"] in def stem#L#"i" : Computes<[], [R, Imm, Imm, Imm]>;
  }
}

// Only these take the stack pointer together with another 64-bit register.
def ADDXrx64 : Computes<[GPR64sp], [GPR64sp, GPR64, Imm]>;
let Defs = [NZCV] in def SUBSXrx64 : Computes<[GPR64], [GPR64sp, GPR64, Imm]>;

foreach sign = ["S", "U"] in {
  def sign#"MULHrr" : Computes<[GPR64], [GPR64, GPR64]>;
  foreach stem = ["MADDL", "MSUBL"] in
    def sign#stem#"rrr" : Computes<[GPR64], [GPR32, GPR32, GPR64]>;
}
