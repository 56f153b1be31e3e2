// Patterns that call the hooks which only LLVM's description of the target names.

include "prelude/Prelude.td"
include "features.td"
include "registers.td"
include "shapes.td"
include "instructions/integer.td"
include "instructions/memory.td"
include "instructions/float.td"

def AArch64 : Target {
  let GIPointersAreIntegers = true;
}

def indexed : ComplexHook<iPTR, 2, "selectAddrModeIndexed<64>", 7>;
def near : ComplexHook<iPTR, 2, "selectAddrModeUnscaled64">;
def : Pat<(i64 (load (indexed GPR64sp:$base, Imm:$offset))), (LDRXui $base, $offset)>;
def : Pat<(i64 (load (near GPR64sp:$base, Imm:$offset))), (LDURXi $base, $offset)>;

def as_mask : RendererHook<"renderLogicalImm32">;
def as_is : RendererHook<"renderTruncImm">;
def as_float : RendererHook<"renderFPImm64", fpimm>;
def : Pat<(and GPR32:$a, (i32 imm:$mask)), (ANDWri $a, (as_mask $mask))>;
def : Pat<(i32 imm:$value), (MOVi32imm (as_is $value))>;
def : Pat<(f64 fpimm:$value), (FMOVDi (as_float $value))>;
def : Pat<(abs GPR32:$a), (ANDWri $a, (as_mask (i32 0x7fff)))>;
