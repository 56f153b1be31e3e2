// The features that rules ask about. Every x86-64 has SSE2.

class Extension<string name, string getter, list<SubtargetFeature> implies = []>
    : SubtargetFeature<name, "Has" # getter, "true", "", implies>;

def SSE2   : Extension<"sse2", "SSE2">;
def SSE41  : Extension<"sse4.1", "SSE41", [SSE2]>;
def SSE42  : Extension<"sse4.2", "SSE42", [SSE41]>;
// No rule uses it, but it changes how wide vectors are passed.
def AVX    : Extension<"avx", "AVX", [SSE42]>;
def Popcnt : Extension<"popcnt", "POPCNT">;
def Lzcnt  : Extension<"lzcnt", "LZCNT">;
def BMI    : Extension<"bmi", "BMI">;
def BMI2   : Extension<"bmi2", "BMI2">;
def CX16   : Extension<"cx16", "CX16">;

// This is an attribute of the function.
def NoImplicitFloat : SubtargetFeature<"noimplicitfloat", "AvoidsFloats">;

foreach name = ["SSE41", "SSE42", "POPCNT", "LZCNT", "BMI", "BMI2", "CX16"] in
  def Has # name : Predicate<"Subtarget->has" # name # "()">;

include "subtargets.td"
