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
def NoHardening : Predicate<"!Subtarget->hardensLoads()">;

include "subtargets.td"
