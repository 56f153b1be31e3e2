// Branches, calls, relocations, and the state of the machine.

let isBranch = true, isTerminator = true in {
  let Uses = [EFLAGS] in def JCC_1 : Computes<"Jo_rel8_64", [], [Imm, Imm]>;
  let isBarrier = true in {
    def JMP_1 : Computes<"Jmp_rel8_64", [], [Imm]>;
    let isIndirectBranch = true in {
      def JMP64r : Computes<"Jmp_rm64", [], [GR64]>;
      def JMP64m : Computes<"Jmp_rm64", [], [Mem]>;
    }
  }
}

// Only the emitter makes these.
let Uses = [EFLAGS] in def JCC_4 : Computes<"Jo_rel32_64", [], [Imm, Imm]>;
def JMP_4 : Computes<"Jmp_rel32_64", [], [Imm]>;
def FAR_JUMP : Computes<"Jmp_rm64", [], [Mem]>;

let hasSideEffects = true in {
  let Defs = [RSP, EFLAGS], Uses = [RSP] in foreach way = ["DOWN", "UP"] in
    def ADJCALLSTACK # way # "64" : Computes<"", [], [Imm, Imm]>;

  let isCall = true, Uses = [RSP] in {
    def CALL64pcrel32 : Computes<"Call_rel32_64", [], [Imm]>;
    def CALL64r : Computes<"Call_rm64", [], [GR64]>;
  }
  let isReturn = true, isTerminator = true, isBarrier = true in {
    def RET64 : Computes<"Retnq", [], []>;
    let isCall = true, Uses = [RSP] in {
      def TAILJMPd64 : Computes<"Jmp_rel32_64", [], [Imm]>;
      def TAILJMPr64 : Computes<"Jmp_rm64", [], [GR64]>;
    }
  }

  // Calls of `__tls_get_addr` in the forms that linkers know. They leave in RAX the address of a
  // thread-local variable, and that of the module's block of them.
  let isCall = true, Uses = [RSP],
      Defs = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, EFLAGS]
             # !foreach(n, !range(16), !cast<Register>("XMM" # n)) in {
    def TLS_addr64 : Computes<"", [], [Mem]>;
    def TLS_base_addr64 : Computes<"", [], [Mem]>;
  }

  def TRAP : Computes<"Ud2", [], []>;
  // A trap, with a number that the host is told.
  def CODED_TRAP : Computes<"", [], [Imm]>;
  def INT3 : Computes<"Int3", [], []>;
  def PAUSE : Computes<"Pause", [], []>;
  let mayLoad = true, mayStore = true in def MFENCE : Computes<"Mfence", [], []>;
  let Defs = [RAX, RDX] in def RDTSC : Computes<"Rdtsc", [], []>;
  foreach level = ["t0", "t1", "t2", "nta"] in
    def PREFETCH # !toupper(level) : Computes<"Prefetch" # level # "_m8", [], [Mem]>;
}

def MO_PLT      : GITargetFlags<"x86-plt">;
def MO_GOTPCREL : GITargetFlags<"x86-gotpcrel">;
def MO_TPOFF    : GITargetFlags<"x86-tpoff">;
def MO_GOTTPOFF : GITargetFlags<"x86-gottpoff">;
def MO_TLSGD    : GITargetFlags<"x86-tlsgd">;
def MO_TLSLD    : GITargetFlags<"x86-tlsld">;
def MO_DTPOFF   : GITargetFlags<"x86-dtpoff">;
