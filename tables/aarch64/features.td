// The extensions that change what is selected.

def FeatureLSE : SubtargetFeature<"lse", "HasLSE">;
def FeatureRCPC : SubtargetFeature<"rcpc", "HasRCPC">;
def FeatureDotProd : SubtargetFeature<"dotprod", "HasDotProd">;
def FeatureFullFP16 : SubtargetFeature<"fullfp16", "HasFullFP16">;
def FeatureStrictAlign : SubtargetFeature<"strict-align", "RequiresStrictAlign">;
// Selection takes it for granted, but the combiner must not bring vectors to code that has none.
def FeatureNEON : SubtargetFeature<"neon", "HasNEON">;
// These are attributes of the function.
def FeatureHardening : SubtargetFeature<"speculative_load_hardening", "HardensLoads">;
def FeatureNoImplicitFloat : SubtargetFeature<"noimplicitfloat", "AvoidsFloats">;

def HasLSE : Predicate<"Subtarget->hasLSE()">;
def HasRCPC : Predicate<"Subtarget->hasRCPC()">;
def HasDotProd : Predicate<"Subtarget->hasDotProd()">;
def HasFullFP16 : Predicate<"Subtarget->hasFullFP16()">;
def StrictAlign : Predicate<"Subtarget->requiresStrictAlign()">;
def NoStrictAlign : Predicate<"!Subtarget->requiresStrictAlign()">;
def NoHardening : Predicate<"!Subtarget->hardensLoads()">;

// Other names that turn those on.
class Implying<string name, list<SubtargetFeature> implied>
    : SubtargetFeature<name, NAME, "true", "", implied>;

def V8_1a : Implying<"v8.1a", [FeatureLSE]>;
def V8_2a : Implying<"v8.2a", [V8_1a]>;
def V8_3a : Implying<"v8.3a", [V8_2a, FeatureRCPC]>;
def V8_4a : Implying<"v8.4a", [V8_3a, FeatureDotProd]>;
foreach minor = 5...9 in def V8_#minor#a : Implying<"v8." # minor # "a", [V8_4a]>;
def V9a : Implying<"v9a", [V8_4a]>;
foreach minor = 1...7 in def V9_#minor#a : Implying<"v9." # minor # "a", [V9a]>;
def FP16FML : Implying<"fp16fml", [FeatureFullFP16]>;
def SVE : Implying<"sve", [FeatureFullFP16]>;
def SVE2 : Implying<"sve2", [SVE]>;

def Generic : Processor<"generic", []>;
