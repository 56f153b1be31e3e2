// The hooks that LLVM's description of X86 calls, as a library of sub-rules for `TargetHooks`.

include "prelude/Prelude.td"

def X86 : Target;

// A base, a scale, an index, a displacement and a segment. Other address spaces may stand for segments.
defvar is_flat = (GIWhere "addressSpace($at) == 0");
def : GISubRule<"selectAddr", (ins $at), [
  (GICase (match (G_FRAME_INDEX $at, $object)), (apply (GIYield $object, 1, zero_reg, 0, zero_reg))),
  (GICase (match (G_PTR_ADD $at, $base, (G_CONSTANT $c)), (GICheck "isInt<32>($c)"), is_flat),
          (apply (GIYield $base, 1, zero_reg, (GIImm $c), zero_reg))),
  (GICase (match is_flat), (apply (GIYield $at, 1, zero_reg, 0, zero_reg)))]>;

// LLVM's C++ is known by its digest. These are `loadi8`, `loadi16` and `loadi32`. A narrower load may
// be widened where the extra bytes cannot fault.
def : GICodeMeans<0xcd1b4f0ee19b0e9a, (ins $value), [(match (G_LOAD $value, ?))]>;
foreach pair = [[2, 0x6dd95fb5bf6ac489], [4, 0xf6a0bc21ed53cf83]]<list<int>> in
  def : GICodeMeans<pair[1], (ins $value), [
    (match (G_LOAD $value, ?, GIMemFills)),
    (match (G_LOAD $value, ?, (GIMemAlign pair[0]), GIMemSimple))]>;

// `alignedload` and `alignedstore`, of whole vector registers.
def : GICodeMeans<0xf123e7cd91b84d95, (ins $access), !foreach(bytes, [16, 32, 64],
  (match (GIInstruction $access, ?, (GIMemSize !mul(bytes, 8)), (GIMemAlign bytes))))>;

def : SubtargetFeature<"64bit-mode", "Is64Bit">;
def : SubtargetFeature<"sse", "HasSSE">;
def : SubtargetFeature<"sse2", "HasSSE2">;
def : SubtargetFeature<"prfchw", "HasPRFCHW">;
def : SubtargetFeature<"prefetchi", "HasPREFETCHI">;

// `HasPrefetchW`, `HasSSEPrefetch`, `HasCLFLUSH` and `HasMFence`.
def : GIPredicateMeans<0xf5d7ee3ec321ae89, "Subtarget->hasPRFCHW()">;
def : GIPredicateMeans<0xfe35c590e6c26d8f,
                       "Subtarget->hasSSE() || Subtarget->hasPRFCHW() || Subtarget->hasPREFETCHI()">;
foreach digest = [0x46dd118bf0fac7f8, 0xb08f7b61ee58a83b] in
  def : GIPredicateMeans<digest, "Subtarget->hasSSE2() || Subtarget->is64Bit()">;
