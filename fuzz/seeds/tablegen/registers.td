include "prelude/Prelude.td"
def T : Target;
def Wide : SubtargetFeature<"wide", "Is64Bit">;
def Mode : HwMode<[Predicate<"Subtarget->is64Bit() && !Subtarget->hasOther()">]>;
def word : ValueTypeByHwMode<[DefaultMode, Mode], [i32, i64]>;
def lo : SubRegIndex<16>;
def hi : SubRegIndex<16, 16>;
def hi_lo : ComposedSubRegIndex<hi, lo>;
foreach n = 0...5 in def H#n : Register;
def Half : RegisterClass<"", [i16], 16, (interleave (sequence "H%u", 0, 2), (sequence "H%u", 3, 5))>;
def Pairs : RegisterTuples<[lo, hi], [(trunc Half, 4), (rotl Half, 1)]>;
def Word : RegisterClass<"", [word], 32, (sub Pairs, (decimate Pairs, 3))>;
def Bank : RegisterBank<"int", [Word]>;
def : GIDefaultClass<Bank, 32, Word>;
def : GILegal<[G_ADD], [[i32]]>;
