// The processors and features of LLVM 22, each under the features of features.td that it has.
// A test compares the lists with llc.

// The values of -mcpu.
defm : GIProcessors<[FeatureNEON], [
  "apple-a7", "apple-a8", "apple-a9", "apple-a10", "cortex-a34", "cortex-a35", "cortex-a53",
  "cortex-a57", "cortex-a72", "cortex-a73", "cyclone", "exynos-m3", "falkor", "generic", "kryo",
  "thunderx", "thunderxt81", "thunderxt83", "thunderxt88"]>;
defm : GIProcessors<[FeatureNEON, FeatureLSE], ["thunderx2t99"]>;
defm : GIProcessors<[FeatureLSE, FeatureDotProd, FeatureFullFP16], [
  "exynos-m4", "exynos-m5", "tsv110"]>;
defm : GIProcessors<[FeatureLSE, FeatureRCPC, FeatureDotProd], ["saphira"]>;
defm : GIProcessors<[FeatureNEON, FeatureLSE, FeatureFullFP16], ["a64fx", "apple-a11", "carmel"]>;
defm : GIProcessors<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureFullFP16], [
  "ampere1", "ampere1a", "apple-a13", "apple-a14", "apple-a15", "apple-a16", "apple-a17",
  "apple-a18", "apple-m1", "apple-m2", "apple-m3", "apple-m4", "apple-s6", "apple-s7", "apple-s8",
  "apple-s9", "apple-s10", "cobalt-100", "cortex-a55", "cortex-a65", "cortex-a65ae", "cortex-a75",
  "cortex-a76", "cortex-a76ae", "cortex-a77", "cortex-a78", "cortex-a78ae", "cortex-a78c",
  "cortex-a320", "cortex-a510", "cortex-a520", "cortex-a520ae", "cortex-a710", "cortex-a715",
  "cortex-a720", "cortex-a720ae", "cortex-a725", "cortex-r82", "cortex-r82ae", "cortex-x1",
  "cortex-x1c", "cortex-x2", "cortex-x3", "cortex-x4", "cortex-x925", "gb10", "grace",
  "neoverse-512tvb", "neoverse-e1", "neoverse-n1", "neoverse-n2", "neoverse-n3", "neoverse-v1",
  "neoverse-v2", "neoverse-v3", "neoverse-v3ae", "olympus", "oryon-1"]>;
defm : GIProcessors<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureFullFP16, FeatureCSSC], [
  "ampere1b", "ampere1c", "apple-a19", "apple-latest", "apple-m5"]>;
defm : GIProcessors<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureFullFP16, FeatureMOPS], [
  "c1-nano", "c1-premium", "c1-pro", "c1-ultra", "fujitsu-monaka"]>;
defm : GIProcessors<[FeatureNEON, FeatureLSE, FeatureRCPC, FeatureFullFP16], [
  "apple-a12", "apple-s4", "apple-s5"]>;
defm : GIProcessors<[FeatureNEON, FeatureLSE, FeatureRCPC, FeatureStrictAlign], ["thunderx3t110"]>;

// The values of -mattr that bring such a feature along.
defm : GIOtherFeatures<[FeatureFP], ["fprcvt", "fptoint", "jsconv", "lsfe"]>;
defm : GIOtherFeatures<[FeatureFullFP16], [
  "f32mm", "f64mm", "sve", "sve2", "sve2-bitperm", "sve2p1", "sve2p2", "sve2p3", "sve-b16mm",
  "sve-f16f32mm"]>;
defm : GIOtherFeatures<[FeatureLSE], ["d128", "lse128"]>;
defm : GIOtherFeatures<[FeatureNEON], [
  "aes", "bf16", "complxnum", "crypto", "f8f16mm", "f8f32mm", "faminmax", "fp8", "fp8dot2",
  "fp8dot4", "fp8fma", "i8mm", "lut", "rdm", "sha2", "sha3", "sm4", "sve-aes", "sve-sha3",
  "sve-sm4"]>;
defm : GIOtherFeatures<[FeatureRCPC], ["rcpc3", "rcpc-immo"]>;
defm : GIOtherFeatures<[FeatureStrictAlign], ["thunderx3t110"]>;
defm : GIOtherFeatures<[FeatureLSE, FeatureRCPC], ["v8r"]>;
defm : GIOtherFeatures<[FeatureNEON, FeatureFullFP16], [
  "f16f32dot", "f16f32mm", "f16mm", "fp16fml", "sme", "sme2", "sme2p1", "sme2p2", "sme2p3",
  "sme-b16b16", "sme-f8f16", "sme-f8f32", "sme-f16f16", "sme-f64f64", "sme-fa64", "sme-i16i64",
  "sme-lutv2", "sme-mop4", "sme-tmop", "ssve-aes", "ssve-bitperm", "ssve-fexpa", "ssve-fp8dot2",
  "ssve-fp8dot4", "ssve-fp8fma", "sve2-aes", "sve2-sha3", "sve2-sm4"]>;
defm : GIOtherFeatures<[FeatureNEON, FeatureLSE], ["v8.1a", "v8.2a"]>;
defm : GIOtherFeatures<[FeatureLSE, FeatureRCPC, FeatureDotProd], [
  "v8.4a", "v8.5a", "v8.6a", "v8.7a", "v9.1a", "v9.2a", "v9a"]>;
defm : GIOtherFeatures<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureMOPS], ["v8.8a", "v9.3a"]>;
defm : GIOtherFeatures<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureCSSC, FeatureMOPS], [
  "v8.9a", "v9.4a", "v9.5a", "v9.6a"]>;
defm : GIOtherFeatures<[FeatureNEON, FeatureLSE, FeatureRCPC], ["v8.3a"]>;
defm : GIOtherFeatures<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureFullFP16], ["oryon-1"]>;
defm : GIOtherFeatures<[FeatureLSE, FeatureRCPC, FeatureDotProd, FeatureFullFP16, FeatureCSSC, FeatureMOPS], [
  "v9.7a"]>;
defm : GIOtherFeatures<[FeatureMOPS], ["mops-go"]>;

// Those that change nothing here. They are listed so that a misspelt name can be told from them.
defm : GIOtherFeatures<[], [
  "CONTEXTIDREL2", "a35", "a53", "a55", "a57", "a64fx", "a65", "a72", "a73", "a75", "a76", "a77",
  "a78", "a78ae", "a78c", "a320", "a510", "a520", "a520ae", "a710", "a715", "a720", "a720ae",
  "addr-lsl-slow-14", "aggressive-fma", "aggressive-interleaving", "all",
  "alternate-sextload-cvt-f32-pattern", "altnzcv", "alu-lsl-fast", "am", "ampere1", "ampere1a",
  "ampere1b", "ampere1c", "amvs", "apple-a7", "apple-a10", "apple-a11", "apple-a12", "apple-a13",
  "apple-a14", "apple-a15", "apple-a16", "apple-a17", "apple-m4", "apple-m5", "arith-bcc-fusion",
  "arith-cbz-fusion", "ascend-store-address", "avoid-ldapur", "balance-fp-ops", "brbe", "bti",
  "btie", "c1-nano", "c1-premium", "c1-pro", "c1-ultra", "call-saved-x18", "carmel", "ccdp",
  "ccidx", "ccpp", "chk", "clrbhb", "cmh", "cmp-bcc-fusion", "cmpbr", "cortex-a725", "cortex-r82",
  "cortex-r82ae", "cortex-x1", "cortex-x2", "cortex-x3", "cortex-x4", "cortex-x925", "cpa", "crc",
  "disable-fast-inc-vl", "disable-latency-sched-heuristic", "disable-ldp",
  "disable-maximize-scalable-bandwidth", "disable-stp", "disable-unpredicated-ld-st-lower", "dit",
  "ecv", "el2vmsa", "el3", "enable-select-opt", "ete", "execute-only", "exynos-cheap-as-move",
  "exynosm3", "exynosm4", "falkor", "fgt", "flagm", "fmv", "force-32bit-jump-tables", "fpac",
  "fujitsu-monaka", "fuse-address", "fuse-addsub-2reg-const1", "fuse-adrp-add", "fuse-aes",
  "fuse-arith-logic", "fuse-crypto-eor", "fuse-csel", "fuse-cset", "fuse-literals", "gcie", "gcs",
  "harden-sls-nocomdat", "hbc", "hcx", "ite", "kryo", "ldp-aligned-only", "lor", "ls64", "lscp",
  "lse2", "lsui", "max-interleave-factor-4", "mec", "mpam", "mpamv2", "mte", "mtetc",
  "neoverse512tvb", "neoversee1", "neoversen1", "neoversen2", "neoversen3", "neoversev1",
  "neoversev2", "neoversev3", "neoversev3AE", "nmi", "no-bti-at-return-twice", "no-neg-immediates",
  "no-sve-fp-ld1r", "no-zcz-fpr64", "nv", "occmo", "olympus", "outline-atomics", "pan", "pan-rwv",
  "pauth", "pauth-lr", "pcdphint", "perfmon", "poe2", "pops", "predictable-select-expensive",
  "predres", "prfm-slc-target", "rand", "ras", "rasv2", "reserve-lr-for-ra", "reserve-x18", "rme",
  "saphira", "sb", "sel2", "slow-misaligned-128store", "slow-paired-128", "slow-strqro-store",
  "spe", "spe-eef", "specres2", "specrestrict", "ssbs", "store-pair-suppress", "stp-aligned-only",
  "sve-aes2", "sve-b16b16", "sve-bfscale", "sve-bitperm", "tev", "the", "thunderx", "thunderx2t99",
  "thunderxt81", "thunderxt83", "thunderxt88", "tlb-rmi", "tlbid", "tlbiw", "tracev8.4", "trbe",
  "tsv110", "uaops", "use-experimental-zeroing-pseudos", "use-fixed-over-scalable-if-equal-cost",
  "use-postra-scheduler", "use-reciprocal-square-root", "use-wzr-to-vec-move", "v8a", "vh", "wfxt",
  "xs", "zcm-fpr32", "zcm-fpr64", "zcm-fpr128", "zcm-gpr32", "zcm-gpr64", "zcz-fp-workaround",
  "zcz-fpr128", "zcz-gpr32", "zcz-gpr64"]>;
