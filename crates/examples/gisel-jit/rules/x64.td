// x86-64, selected from Cranelift IR.
//
// There is one register class and no sub-registers: any bits may lie above a narrow value.
// The flags are not declared: they never outlive a rule, and nothing later reorders instructions.

include "prelude/Prelude.td"

def X64 : Target { let GIPointersAreIntegers = true; }

foreach name = ["RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI"] in
  def ""#name : Register;
foreach n = 8...15 in def R#n : Register;

// RBP points at the arguments and results.
def GPR : RegisterClass<"X64", [i64, i32, i16, i8], 64,
                        (add RAX, RCX, RDX, RSI, RDI, RBX, (sequence "R%u", 8, 15))>;
def Ints : RegisterBank<"Ints", [GPR]>;

def FeatureLzcnt  : SubtargetFeature<"lzcnt", "HasLzcnt">;
def FeatureBmi1   : SubtargetFeature<"bmi1", "HasBmi1">;
def FeaturePopcnt : SubtargetFeature<"popcnt", "HasPopcnt">;
def HasLzcnt  : Predicate<"Subtarget->hasLzcnt()">;
def HasBmi1   : Predicate<"Subtarget->hasBmi1()">;
def HasPopcnt : Predicate<"Subtarget->hasPopcnt()">;

defvar Widths = [8, 16, 32, 64];

include "clif.td"
include "instructions.td"
include "arithmetic.td"
include "bits.td"
include "division.td"
include "conditions.td"
include "memory.td"
