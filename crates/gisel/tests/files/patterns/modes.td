// A type that depends on the hardware mode gives a rule for each mode that it fits.
// RUN: gisel compile %s --no-optimize --strip -o %t.gmt
// RUN: gisel disasm %t.gmt
include "toy.td"

def Feature64 : SubtargetFeature<"wide", "Is64Bit">;
def Wide : HwMode<[Predicate<"Subtarget->is64Bit()">]>;
def word : ValueTypeByHwMode<[DefaultMode, Wide], [i32, i64]>;
def R : RegisterClass<"", [word], 64, (add X)>;
def NEG : Op<(outs R:$d), (ins R:$a)>;
def SEXT : Op<(outs R:$d), (ins R:$a)>;
def : Pat<(abs R:$a), (NEG $a)>;
def : Pat<(sext_inreg R:$a, i32), (SEXT $a)>;
