// These getters of LLVM's AArch64 are feature tests, and need no hook.
// RUN: gisel witness %s -I tests/files --rule add_wide | gisel select - --table %s -I tests/files
// RUN: gisel witness %s -I tests/files --rule add_wide | gisel select - --table %s -I tests/files --features -sve
include "toy.td"

def FeatureSVE : SubtargetFeature<"sve", "HasSVE">;
def HasSVE_or_SME : Predicate<"Subtarget->isSVEorStreamingSVEAvailable()">;

let AddedComplexity = 1 in
def add_wide : Pat<(add GPR:$a, GPR:$b), (FASTADD $a, $b)>, Requires<[HasSVE_or_SME]>;
