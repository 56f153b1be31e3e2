// The generic opcodes that LLVM's legalizer and post-legalizer lowering add for this target.

class TargetGeneric<list<DAGOperand> inputs, list<DAGOperand> results = [type0]>
    : Computes<results, inputs> {
  let isPreISelOpcode = true;
}

// The address of a symbol, from that of its page.
def G_ADD_LOW : TargetGeneric<[type1, Imm]>;

foreach name = ["REV16", "REV32", "REV64"] in def G_#name : TargetGeneric<[type0]>;
foreach name = ["DUP", "UADDLP", "SADDLP", "UADDLV", "SADDLV", "FPTRUNC_ODD"] in
  def G_#name : TargetGeneric<[type1]>;
foreach name = ["ZIP1", "ZIP2", "UZP1", "UZP2", "TRN1", "TRN2"] in
  def G_#name : TargetGeneric<[type0, type0]>;
foreach name = ["FCMEQ", "FCMGE", "FCMGT", "UMULL", "SMULL", "PMULL"] in
  def G_#name : TargetGeneric<[type1, type1]>;
foreach name = ["UDOT", "SDOT", "USDOT"] in def G_#name : TargetGeneric<[type0, type1, type1]>;
foreach name = ["VASHR", "VLSHR", "SRSHR_I", "URSHR_I", "SQSHLU_I"] in
  def G_#name : TargetGeneric<[type0, untyped_imm_0]>;
foreach name = ["SLI", "SRI"] in def G_#name : TargetGeneric<[type0, type0, untyped_imm_0]>;
foreach lane = LaneWidths in def G_DUPLANE#lane.Bits : TargetGeneric<[type1, type2]>;

// The bytes of two vectors from an offset, which is a constant register.
def G_EXT : TargetGeneric<[type0, type0, type1]>;
// Each bit from the second input where the first has a 1, else from the third.
def G_BSP : TargetGeneric<[type0, type0, type0]>;

let hasSideEffects = true in {
  def G_AARCH64_PREFETCH : TargetGeneric<[untyped_imm_0, ptype0], []>;
  def G_AARCH64_RANGE_PREFETCH : TargetGeneric<[untyped_imm_0, ptype0, type1], []>;
}
