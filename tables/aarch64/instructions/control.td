// Branches, calls, the addresses of symbols, and the state of the machine.

let isBranch = true, isTerminator = true in {
  let isBarrier = true in {
    def B : Computes<[], [Imm]>;
    let isIndirectBranch = true in def BR : Computes<[], [GPR64]>;
  }
  let Uses = [NZCV] in def Bcc : Computes<[], [Imm, Imm]>;
  foreach width = IntWidths in foreach test = ["Z", "NZ"] in {
    def CB#test#width.Letter : Computes<[], [width.Regs, Imm]>;
    def TB#test#width.Letter : Computes<[], [width.Regs, Imm, Imm]>;
  }
}

// Calls and returns arrive selected.
let hasSideEffects = true in {
  let Defs = [SP], Uses = [SP] in
  foreach way = ["DOWN", "UP"] in def ADJCALLSTACK#way : Computes<[], [Imm, Imm]>;

  let isCall = true, Defs = [LR], Uses = [SP] in {
    def BL : Computes<[], [Imm]>;
    def BLR : Computes<[], [GPR64]>;
    def BLRNoIP : Computes<[], [GPR64noip]>;
    def BLR_BTI : Computes<[], [Imm]>;
  }
  let isReturn = true, isTerminator = true, isBarrier = true in {
    def RET : Computes<[], [GPR64]>;
    def RET_ReallyLR : Computes<[], []>;
    let isCall = true, Uses = [SP] in {
      def TCRETURNdi : Computes<[], [Imm, Imm]>;
      def TCRETURNri : Computes<[], [tcGPR64, Imm]>;
      foreach regs = ["x16x17", "x17", "notx16"] in
        def TCRETURNri#regs : Computes<[], [!cast<RegisterClass>("tcGPR" # regs), Imm]>;
    }
  }

  foreach name = ["BRK", "DMB", "DSB", "ISB", "HINT", "CLREX"] in def name : Computes<[], [Imm]>;

  // It leaves in X0 the variable's distance from the thread pointer.
  let isCall = true, Defs = [NZCV, LR, X0, X1] in def TLSDESC_CALLSEQ : Computes<[], [Imm]>;
}

def MO_PAGE : GITargetFlags<"aarch64-page">;
def MO_PAGEOFF : GITargetFlags<"aarch64-pageoff, aarch64-nc">;
def MO_GOT : GITargetFlags<"aarch64-got">;
def MO_TLS : GITargetFlags<"aarch64-tls">;
def MO_TLS_HI12 : GITargetFlags<"aarch64-hi12, aarch64-tls">;
def MO_TLS_LO12 : GITargetFlags<"aarch64-pageoff, aarch64-nc, aarch64-tls">;
// Only the expansion of TLSDESC_CALLSEQ has this one.
def MO_TLS_DESC : GITargetFlags<"aarch64-tlsdesc">;

def ADRP : Computes<[GPR64], [Imm]>;
// ADRP and ADD as one, which the register allocator can repeat instead of spilling the result.
foreach kind = ["", "BA", "CP", "JT"] in def MOVaddr#kind : Computes<[GPR64common], [Imm, Imm]>;
def LOADgot : Computes<[GPR64common], [Imm]>;
def MOVbaseTLS : Computes<[GPR64], []>;
let hasSideEffects = true in def MRS : Computes<[GPR64], [Imm]>;

let Constraints = "@earlyclobber $r0, @earlyclobber $r1" in
def JumpTableDest32 : Computes<[GPR64, GPR64sp], [GPR64, GPR64, Imm]>;

// It strips the signature from a return address, and does nothing where there are no signatures.
let Defs = [LR], Uses = [LR] in def XPACLRI : Computes<[], []>;
