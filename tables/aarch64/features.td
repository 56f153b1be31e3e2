// The extensions that change what is selected.

// Selection takes these two for granted, but the combiner must not bring vectors to code that has
// none.
def FeatureFP : SubtargetFeature<"fp-armv8", "HasFPARMv8">;
def FeatureNEON : SubtargetFeature<"neon", "HasNEON", "true", "", [FeatureFP]>;
def FeatureLSE : SubtargetFeature<"lse", "HasLSE">;
def FeatureRCPC : SubtargetFeature<"rcpc", "HasRCPC">;
def FeatureDotProd : SubtargetFeature<"dotprod", "HasDotProd", "true", "", [FeatureNEON]>;
def FeatureFullFP16 : SubtargetFeature<"fullfp16", "HasFullFP16", "true", "", [FeatureFP]>;
def FeatureCSSC : SubtargetFeature<"cssc", "HasCSSC">;
def FeatureMOPS : SubtargetFeature<"mops", "HasMOPS">;
def FeatureStrictAlign : SubtargetFeature<"strict-align", "RequiresStrictAlign">;
def FeatureTaggedGlobals : SubtargetFeature<"tagged-globals", "HasTaggedGlobals">;
// Code for llc to finish honours these, and the emitter refuses them.
defvar UnemittedFeatures = !foreach(name, !listconcat(
    !foreach(n, !listconcat(!range(1, 8), !range(9, 16), !range(20, 29)), "reserve-x" # n),
    !foreach(n, !range(8, 16), "call-saved-x" # n),
    ["fix-cortex-a53-835769", "harden-sls-blr", "harden-sls-retbr", "tpidr-el1", "tpidr-el2", "tpidr-el3",
     "tpidrro-el0"]),
  SubtargetFeature<name, "Has_" # !subst("-", "_", name)>);
def Emitting : GIEmitting;
// These are attributes of the function.
def FeatureHardening : SubtargetFeature<"speculative_load_hardening", "HardensLoads">;
def FeatureNoImplicitFloat : SubtargetFeature<"noimplicitfloat", "AvoidsFloats">;

def HasLSE : Predicate<"Subtarget->hasLSE()">;
def HasRCPC : Predicate<"Subtarget->hasRCPC()">;
def HasDotProd : Predicate<"Subtarget->hasDotProd()">;
def HasFullFP16 : Predicate<"Subtarget->hasFullFP16()">;
def HasCSSC : Predicate<"Subtarget->hasCSSC()">;
def HasMOPS : Predicate<"Subtarget->hasMOPS()">;
def StrictAlign : Predicate<"Subtarget->requiresStrictAlign()">;
def NoStrictAlign : Predicate<"!Subtarget->requiresStrictAlign()">;
def MayUseVectors : Predicate<"Subtarget->hasNEON() && !Subtarget->avoidsFloats()">;
def IsEmitting : GIIsEmitting;
def NoHardening : Predicate<"!Subtarget->hardensLoads()">;

include "subtargets.td"
