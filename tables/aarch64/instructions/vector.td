// Integer vector instructions, and those that move lanes.

foreach v = Arrangements in {
  defvar R = v.Regs;
  foreach stem = ["ABS", "NEG"] in def stem#v.Ints : Computes<[R], [R]>;
  foreach stem = ["ADD", "SUB", "ADDP", "SQADD", "UQADD", "SQSUB", "UQSUB", "SSHL", "USHL", "CMEQ",
                  "CMGE", "CMGT", "CMHI", "CMHS", "ZIP1", "ZIP2", "UZP1", "UZP2", "TRN1", "TRN2"] in
    def stem#v.Ints : Computes<[R], [R, R]>;
  foreach test = ["EQ", "GE", "GT", "LE", "LT"] in def CM#test#v.Ints#rz : Computes<[R], [R]>;
  foreach stem = ["SHL", "SSHR", "USHR"] in def stem#v.Ints#"_shift" : Computes<[R], [R, Imm]>;
  foreach stem = ["SSRA", "USRA", "SLI", "SRI"] in def stem#v.Ints#"_shift" : Updates<R, [R, Imm]>;
  def DUP#v.Ints#gpr : Computes<[R], [v.Lane.Int.Regs]>;
  def DUP#v.Ints#"lane" : Computes<[R], [FPR128, Imm]>;
}

foreach v = NarrowLaneArrangements in {
  defvar R = v.Regs;
  foreach stem = ["CLS", "CLZ"] in def stem#v.Ints : Computes<[R], [R]>;
  def MUL#v.Ints : Computes<[R], [R, R]>;
  if !eq(v.Lane.Bits, 8) then def PMUL#v.Ints : Computes<[R], [R, R]>;
  foreach stem = ["MLA", "MLS"] in def stem#v.Ints : Updates<R, [R, R]>;
  foreach sign = ["S", "U"] in
    foreach stem = ["MIN", "MAX", "MINP", "MAXP", "ABD", "HADD", "RHADD"] in
      def sign#stem#v.Ints : Computes<[R], [R, R]>;
  // They reverse the lanes in each part of so many bits.
  foreach part = [16, 32, 64] in
    if !gt(part, v.Lane.Bits) then def REV#part#v.Ints : Computes<[R], [R]>;

  if !gt(v.Count, 2) then {
    foreach stem = ["ADDV", "SMINV", "SMAXV", "UMINV", "UMAXV"] in
      def stem#v.Ints#"v" : Computes<[v.Lane.Regs], [R]>;
    foreach stem = ["SADDLV", "UADDLV"] in
      def stem#v.Ints#"v" : Computes<[!cast<RegisterClass>("FPR" # !mul(v.Lane.Bits, 2))], [R]>;
  }
  foreach stem = ["SADDLP", "UADDLP"] in
    def stem#v.Ints#"_v"#!div(v.Count, 2)#"i"#!mul(v.Lane.Bits, 2) : Computes<[R], [R]>;
}
foreach stem = ["SLI", "SRI"] in def stem#"d" : Updates<FPR64, [FPR64, Imm]>;
def ADDPv2i64p : Computes<[FPR64], [FPR128]>;

foreach v = [v8b, v16b] in {
  defvar R = v.Regs;
  foreach stem = ["NOT", "CNT", "RBIT"] in def stem#v.Ints : Computes<[R], [R]>;
  foreach stem = ["AND", "ORR", "EOR", "BIC", "ORN"] in def stem#v.Ints : Computes<[R], [R, R]>;
  foreach stem = ["SDOT", "UDOT", "BSL", "BIT", "BIF"] in def stem#v.Ints : Updates<R, [R, R]>;
  def BSP#v.Ints : Computes<[R], [R, R, R]>;
  def EXT#v.Ints : Computes<[R], [R, R, Imm]>;
  def TBL#v.Ints#One : Computes<[R], [FPR128, R]>;
  foreach table = Structures in
    def TBL#v.Ints#table.Word : Computes<[R], [Run<table.Count, true>.Regs, R]>;
}

foreach step = Widenings in {
  foreach sign = ["S", "U"] in {
    def sign#"SHLL"#step.Half.Ints#"_shift" : Computes<[FPR128], [FPR64, Imm]>;
    def sign#"SHLL"#step.Full.Ints#"_shift" : Computes<[FPR128], [FPR128, Imm]>;
    foreach stem = ["ADDL", "SUBL", "MULL"] in {
      def sign#stem#step.Low : Computes<[FPR128], [FPR64, FPR64]>;
      def sign#stem#step.High : Computes<[FPR128], [FPR128, FPR128]>;
    }
    foreach stem = ["ADDW", "SUBW"] in {
      def sign#stem#step.Low : Computes<[FPR128], [FPR128, FPR64]>;
      def sign#stem#step.High : Computes<[FPR128], [FPR128, FPR128]>;
    }
    foreach stem = ["MLAL", "MLSL"] in {
      def sign#stem#step.Low : Updates<FPR128, [FPR64, FPR64]>;
      def sign#stem#step.High : Updates<FPR128, [FPR128, FPR128]>;
    }
  }
  foreach stem = ["XTN", "SQXTN", "UQXTN", "SQXTUN"] in
    def stem#step.Half.Ints : Computes<[FPR64], [FPR128]>;
  def SHRN#step.Half.Ints#_shift : Computes<[FPR64], [FPR128, Imm]>;
  def SHRN#step.Full.Ints#_shift : Updates<FPR128, [FPR128, Imm]>;
}

foreach lane = LaneWidths in {
  def DUPi#lane.Bits : Computes<[lane.Regs], [FPR128, Imm]>;
  def UMOVvi#lane.Bits : Computes<[lane.Int.Regs], [FPR128, Imm]>;
  foreach width = IntWidths in
    if !lt(lane.Bits, width.Bits) then
      def SMOVvi#lane.Bits#to#width.Bits : Computes<[width.Regs], [FPR128, Imm]>;
  def INSvi#lane.Bits#gpr : Updates<FPR128, [Imm, lane.Int.Regs]>;
  def INSvi#lane.Bits#"lane" : Updates<FPR128, [Imm, FPR128, Imm]>;
}

// Constants. In the first two, each bit of the operand gives a byte of ones or of zeros.
def MOVID : Computes<[FPR64], [Imm]>;
def MOVIv2d_ns : Computes<[FPR128], [Imm]>;
foreach v = [v8b, v16b] in def MOVI#v.Lanes#_ns : Computes<[v.Regs], [Imm]>;
foreach stem = ["MOVI", "MVNI"] in {
  // A byte and its shift, which brings in zeros, or in the `msl` form ones.
  foreach v = [v4h, v8h, v2s, v4s] in def stem#v.Ints : Computes<[v.Regs], [Imm, Imm]>;
  foreach v = [v2s, v4s] in def stem#v.Lanes#"_msl" : Computes<[v.Regs], [Imm, Imm]>;
}
