// The hooks that LLVM's description of 32-bit Arm calls, as a library of sub-rules for `TargetHooks`.
// Its C++ is known by its digest.

include "prelude/Prelude.td"
include "../common/encodings.td"

def ARM : Target;

// A test of `word`, which is the low 32 bits of a formula of the constant.
class WordTest<int digest, string word, string test> : GICodeMeans<digest, (ins $value),
  [(match (GICheck "uint32_t word = " # word # "; return " # test # ";"))]>;

// `mod_imm` and `mod_imm_not`: a byte, rotated by an even number of places.
defvar is_rotated_byte =
  !interleave(!foreach(by, !range(0, 32, 2), "rotl(word, " # by # ") < 256"), " || ");
def : WordTest<0x6dc03877cae3f148, "$value", is_rotated_byte>;
def : WordTest<0x4bf3062e06274ca5, "~$value", is_rotated_byte>;

// `t2_so_imm` and `t2_so_imm_neg`: a byte at any place, in every other byte, or in all four.
defvar is_thumb_byte = [{(word >> (countr_zero(word) & 31) < 256 || word == (word & 0xff) * 0x10001u ||
  word == (word & 0xff00) * 0x10001u || word == (word & 0xff) * 0x1010101u)}];
def : WordTest<0x390deed1e77942e6, "$value", is_thumb_byte>;
def : WordTest<0x056369da52ca16cb, "-$value", is_thumb_byte # " && word != 0">;

// `bf_inv_mask_imm`: ones but for one run of zeros.
def : WordTest<0x4772f3f6dd8d1057, "~$value", "isShiftedMask_32(word)">;

// `vfp_f32imm` and `vfp_f64imm`.
foreach pair = [[32, 0xdd741c95d88c7e25], [64, 0x2c04fae12cabea0e]]<list<int>> in {
  defvar encoding = FloatImmediate<pair[0], (match (G_FCONSTANT $constant, $value))>;
  def : GICodeMeans<pair[1], (ins $constant), [encoding.Fits]>;
  def : GISubRule<"renderVFPF" # pair[0] # "Imm", (ins $constant), encoding.Cases>;
}

def : SubtargetFeature<"thumb-mode", "IsThumb">;
def : SubtargetFeature<"thumb2", "HasThumb2">;
def : SubtargetFeature<"neon", "HasNEON">;
def : SubtargetFeature<"neonfp", "HasNEONForFP">;
def : SubtargetFeature<"slowfpvmlx", "SlowFPVMLx">;
def : SubtargetFeature<"prefer-vmovsr", "PreferVMOVSR">;

// `IsThumb1Only`.
def : GIPredicateMeans<0x15492747ab3e0796, "Subtarget->isThumb() && !Subtarget->hasThumb2()">;

// `UseNEONForFP` and `UseVMOVSR`, each with its opposite.
defvar neon_for_floats = "(Subtarget->hasNEON() && Subtarget->hasNEONForFP())";
defvar single_moves = !strconcat("(Subtarget->preferVMOVSR() || !", neon_for_floats, ")");
def : GIPredicateMeans<0xca7b0976a491de7b, neon_for_floats>;
def : GIPredicateMeans<0x084f98dd569f7837, !strconcat("!", neon_for_floats)>;
def : GIPredicateMeans<0x16ec3452713822bb, single_moves>;
def : GIPredicateMeans<0xff68db7ddd173ed7, !strconcat("!", single_moves)>;

// These follow options of llc that MIR does not record, and are as it has them by default:
// `UseMulOps`, `NoHonorSignDependentRounding`, `UseFusedMAC` and `UseFPVMLx`.
def : GIPredicateMeans<0x9382c543acb6e5e0, "true">;
def : GIPredicateMeans<0x2a3aba90e26e249c, "true">;
def : GIPredicateMeans<0xd1a80f204e862331, "false">;
def : GIPredicateMeans<0xbd349884c75efa49,
                       "!Subtarget->slowFPVMLx() || MF->getFunction().hasMinSize()">;
