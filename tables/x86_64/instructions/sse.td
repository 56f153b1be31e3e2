// Instructions on the SSE registers.

// ---- Moves.

def MOVAPSrr : Computes<"Movaps_xmm_xmmm128", [VR128], [VR128]>;
def MOVUPSrm : Computes<"Movups_xmm_xmmm128", [VR128], [Mem]>;
def MOVUPSmr : Stores<"Movups_xmmm128_xmm", VR128>;

def MOVDI2SSrr    : Computes<"Movd_xmm_rm32", [FR32], [GR32]>;
def MOVSS2DIrr    : Computes<"Movd_rm32_xmm", [GR32], [FR32]>;
def MOV64toSDrr   : Computes<"Movq_xmm_rm64", [FR64], [GR64]>;
def MOVSDto64rr   : Computes<"Movq_rm64_xmm", [GR64], [FR64]>;
def MOVDI2PDIrr   : Computes<"Movd_xmm_rm32", [VR128], [GR32]>;
def MOVPDI2DIrr   : Computes<"Movd_rm32_xmm", [GR32], [VR128]>;
def MOV64toPQIrr  : Computes<"Movq_xmm_rm64", [VR128], [GR64]>;
def MOVPQIto64rr  : Computes<"Movq_rm64_xmm", [GR64], [VR128]>;

// A register with no bit set, or with all. Each is one instruction that names its result twice.
def FsFLD0SS     : Computes<"", [FR32], []>;
def FsFLD0SD     : Computes<"", [FR64], []>;
def V_SET0       : Computes<"", [VR128], []>;
def V_SETALLONES : Computes<"", [VR128], []>;

// Loads from the constant pool. That never changes, so they can be moved like constants.
let mayLoad = false in {
  def MOVSSrm_pool  : Computes<"Movss_xmm_xmmm32", [FR32], [Mem]>;
  def MOVSDrm_pool  : Computes<"Movsd_xmm_xmmm64", [FR64], [Mem]>;
  def MOVAPSrm_pool : Computes<"Movaps_xmm_xmmm128", [VR128], [Mem]>;
}

// ---- Floats.

foreach f = Formats in {
  defvar scalar = !tolower(f.Scalar) # "_xmm" # f.RM;
  defvar packed = !tolower(f.Packed) # "_xmm_xmmm128";

  def MOV # f.Scalar # rm_alt : Computes<"Mov" # scalar, [f.Regs], [Mem]>;
  def MOV # f.Scalar # mr : Stores<"Mov" # !tolower(f.Scalar) # f.RM # "_xmm", f.Regs>;

  foreach stem = ["Add", "Sub", "Mul", "Div"] in {
    defvar commutes = !or(!eq(stem, "Add"), !eq(stem, "Mul"));
    defm !toupper(stem) # f.Scalar : UpdatesWith<stem # scalar, f.Regs, commutes>;
    let isCommutable = commutes in
    def !toupper(stem) # f.Packed # rr : Updates<stem # packed, VR128, [VR128]>;
  }
  foreach stem = ["Min", "Max"] in
    def !toupper(stem) # f.Scalar # rr : Updates<stem # scalar, f.Regs, [f.Regs]>;
  def SQRT # f.Scalar # r : Computes<"Sqrt" # scalar, [f.Regs], [f.Regs]>;
  def SQRT # f.Packed # r : Computes<"Sqrt" # packed, [VR128], [VR128]>;
  def ROUND # f.Scalar # ri : Computes<"Round" # scalar # "_imm8", [f.Regs], [f.Regs, Imm]>;
  def ROUND # f.Packed # ri : Computes<"Round" # packed # "_imm8", [VR128], [VR128, Imm]>;

  def CMP # f.Packed # rri : Updates<"Cmp" # packed # "_imm8", VR128, [VR128, Imm]>;
  let Defs = [EFLAGS] in def UCOMI # f.Scalar # rr : Computes<"Ucomi" # scalar, [], [f.Regs, f.Regs]>;
  def MOVMSK # f.Packed # rr : Computes<"Movmsk" # !tolower(f.Packed) # "_r32_xmm", [GR32], [VR128]>;

  foreach w = LongWidths in {
    defvar wide = !if(!eq(w, qword), "64", "");
    defvar from_integer = "Cvtsi2" # !tolower(f.Scalar) # "_xmm" # w.RM;
    defvar to_integer = !tolower(f.Scalar) # "2si" # w.R # f.RM;
    // It keeps the other lanes of its first input, and so waits for that.
    def CVTSI # wide # "2" # f.Scalar # rr_Int : Updates<from_integer, VR128, [w.Regs]>;
    def CVTT # f.Scalar # "2SI" # wide # rr : Computes<"Cvtt" # to_integer, [w.Regs], [f.Regs]>;
    def CVT # f.Scalar # "2SI" # wide # rr : Computes<"Cvt" # to_integer, [w.Regs], [f.Regs]>;
  }
}
def CVTSS2SDrr  : Computes<"Cvtss2sd_xmm_xmmm32", [FR64], [FR32]>;
def CVTSD2SSrr  : Computes<"Cvtsd2ss_xmm_xmmm64", [FR32], [FR64]>;
foreach stem = ["Cvtdq2ps", "Cvttps2dq", "Cvttpd2dq", "Cvtpd2ps"] in
  def !toupper(stem) # rr : Computes<stem # "_xmm_xmmm128", [VR128], [VR128]>;
foreach stem = ["Cvtdq2pd", "Cvtps2pd"] in
  def !toupper(stem) # rr : Computes<stem # "_xmm_xmmm64", [VR128], [VR128]>;

// ---- Bits, and lanes of integers.

foreach stem = ["Andps", "Orps", "Xorps", "Paddb", "Paddw", "Paddd", "Paddq", "Paddsb", "Paddsw",
                "Paddusb", "Paddusw", "Pmullw", "Pmulld", "Pmulhw", "Pmulhuw", "Pmuludq", "Pavgb",
                "Pavgw", "Pcmpeqb", "Pcmpeqw", "Pcmpeqd", "Pcmpeqq", "Pminub", "Pminuw", "Pminud",
                "Pminsb", "Pminsw", "Pminsd", "Pmaxub", "Pmaxuw", "Pmaxud", "Pmaxsb", "Pmaxsw",
                "Pmaxsd"] in
  let isCommutable = true in def !toupper(stem) # rr : Updates<stem # "_xmm_xmmm128", VR128, [VR128]>;
foreach stem = ["Andnps", "Psubb", "Psubw", "Psubd", "Psubq", "Psubsb", "Psubsw", "Psubusb",
                "Psubusw", "Pcmpgtb", "Pcmpgtw", "Pcmpgtd", "Pcmpgtq", "Punpcklbw", "Punpcklwd",
                "Punpckldq", "Punpcklqdq", "Punpckhbw", "Punpckhwd", "Punpckhdq", "Packsswb",
                "Packssdw"] in
  def !toupper(stem) # rr : Updates<stem # "_xmm_xmmm128", VR128, [VR128]>;

foreach stem = ["Psllw", "Pslld", "Psllq", "Psrlw", "Psrld", "Psrlq", "Psraw", "Psrad"] in
  def !toupper(stem) # ri : Updates<stem # "_xmm_imm8", VR128, [Imm]>;
foreach stem = ["Pshufd", "Pshuflw"] in
  def !toupper(stem) # ri : Computes<stem # "_xmm_xmmm128_imm8", [VR128], [VR128, Imm]>;

def SHUFPSrri  : Updates<"Shufps_xmm_xmmm128_imm8", VR128, [VR128, Imm]>;
def PMOVMSKBrr : Computes<"Pmovmskb_r32_xmm", [GR32], [VR128]>;
def PEXTRWrri  : Computes<"Pextrw_r32_xmm_imm8", [GR32], [VR128, Imm]>;
def PINSRBrri  : Updates<"Pinsrb_xmm_r32m8_imm8", VR128, [GR32, Imm]>;
def PINSRWrri  : Updates<"Pinsrw_xmm_r32m16_imm8", VR128, [GR32, Imm]>;
def PINSRDrri  : Updates<"Pinsrd_xmm_rm32_imm8", VR128, [GR32, Imm]>;
def PINSRQrri  : Updates<"Pinsrq_xmm_rm64_imm8", VR128, [GR64, Imm]>;
