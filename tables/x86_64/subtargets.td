// The processors and features of LLVM 22, each under the features of features.td that it has.

// The values of -mcpu.
defm : GIProcessors<[], [
  "generic", "athlon-fx", "athlon64", "athlon64-sse3", "k8", "k8-sse3", "opteron", "opteron-sse3",
  "x86-64"]>;
defm : GIProcessors<[AVX, Popcnt, Lzcnt, BMI, BMI2, CX16], [
  "alderlake", "arrowlake", "arrowlake-s", "bdver4", "broadwell", "cannonlake", "cascadelake",
  "clearwaterforest", "cooperlake", "core-avx2", "diamondrapids", "emeraldrapids", "gracemont",
  "grandridge", "graniterapids", "graniterapids-d", "haswell", "icelake-client", "icelake-server",
  "knl", "knm", "lunarlake", "meteorlake", "novalake", "pantherlake", "raptorlake", "rocketlake",
  "sapphirerapids", "sierraforest", "skx", "skylake", "skylake-avx512", "tigerlake", "wildcatlake",
  "x86-64-v3", "x86-64-v4", "znver1", "znver2", "znver3", "znver4", "znver5"]>;
defm : GIProcessors<[Popcnt, Lzcnt, CX16], [
  "amdfam10", "barcelona", "btver1"]>;
defm : GIProcessors<[CX16], [
  "atom", "bonnell", "core2", "nocona"]>;
defm : GIProcessors<[AVX, Popcnt, Lzcnt, CX16], [
  "bdver1"]>;
defm : GIProcessors<[AVX, Popcnt, Lzcnt, BMI, CX16], [
  "bdver2", "bdver3", "btver2"]>;
defm : GIProcessors<[AVX, Popcnt, CX16], [
  "core-avx-i", "corei7-avx", "ivybridge", "sandybridge"]>;
defm : GIProcessors<[SSE42, Popcnt, CX16], [
  "corei7", "goldmont", "goldmont-plus", "nehalem", "silvermont", "slm", "tremont", "westmere",
  "x86-64-v2"]>;
defm : GIProcessors<[SSE41, CX16], [
  "penryn"]>;

// The values of -mattr that bring such a feature along.
defm : GIOtherFeatures<[AVX], [
  "avx10.1", "avx10.1-512", "avx10.2", "avx10.2-512", "avx2", "avx512bf16", "avx512bitalg",
  "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512fp16", "avx512ifma", "avx512vbmi",
  "avx512vbmi2", "avx512vl", "avx512vnni", "avx512vp2intersect", "avx512vpopcntdq", "avxifma",
  "avxneconvert", "avxvnni", "avxvnniint16", "avxvnniint8", "f16c", "fma", "fma4", "sha512", "sm3",
  "sm4", "vaes", "vpclmulqdq", "xop"]>;

// The rest. They are listed so that a misspelt name can be told from them.
defm : GIOtherFeatures<[], [
  "16bit-mode", "32bit-mode", "64bit", "64bit-mode", "adx", "aes", "allow-light-256-bit",
  "amx-avx512", "amx-bf16", "amx-complex", "amx-fp16", "amx-fp8", "amx-int8", "amx-movrs",
  "amx-tf32", "amx-tile", "branch-hint", "branchfusion", "ccmp", "cf", "cldemote", "clflushopt",
  "clwb", "clzero", "cmov", "cmpccxadd", "crc32", "cx8", "egpr", "enqcmd", "ermsb", "evex512",
  "false-deps-getmant", "false-deps-lzcnt-tzcnt", "false-deps-mulc", "false-deps-mullq",
  "false-deps-perm", "false-deps-popcnt", "false-deps-range", "fast-11bytenop", "fast-15bytenop",
  "fast-7bytenop", "fast-bextr", "fast-dpwssd", "fast-gather", "fast-hops", "fast-imm16",
  "fast-lzcnt", "fast-movbe", "fast-scalar-fsqrt", "fast-scalar-shift-masks", "fast-shld-rotate",
  "fast-variable-crosslane-shuffle", "fast-variable-perlane-shuffle", "fast-vector-fsqrt",
  "fast-vector-shift-masks", "faster-shift-than-shuffle", "fsgsbase", "fsrm", "fxsr", "gfni",
  "harden-sls-ijmp", "harden-sls-ret", "hreset", "idivl-to-divb", "idivq-to-divl",
  "inline-asm-use-gpr32", "invpcid", "kl", "lea-sp", "lea-uses-ag", "lvi-cfi", "lvi-load-hardening",
  "lwp", "macrofusion", "mmx", "movbe", "movdir64b", "movdiri", "movrs", "mwaitx", "ndd", "nf",
  "no-bypass-delay", "no-bypass-delay-blend", "no-bypass-delay-mov", "no-bypass-delay-shuffle",
  "nopl", "pad-short-functions", "pclmul", "pconfig", "pku", "ppx", "prefer-128-bit",
  "prefer-256-bit", "prefer-legacy-setcc", "prefer-mask-registers", "prefer-movmsk-over-vtest",
  "prefer-no-gather", "prefer-no-scatter", "prefetchi", "prfchw", "ptwrite", "push2pop2", "raoint",
  "rdpid", "rdpru", "rdrnd", "rdseed", "retpoline", "retpoline-external-thunk",
  "retpoline-indirect-branches", "retpoline-indirect-calls", "rtm", "sahf", "sbb-dep-breaking",
  "serialize", "seses", "sgx", "sha", "shstk", "slow-3ops-lea", "slow-incdec", "slow-lea",
  "slow-pmaddwd", "slow-pmulld", "slow-pmullq", "slow-shld", "slow-two-mem-ops",
  "slow-unaligned-mem-16", "slow-unaligned-mem-32", "soft-float", "sse", "sse-unaligned-mem",
  "sse3", "sse4a", "ssse3", "tagged-globals", "tbm", "tsxldtrk", "tuning-fast-imm-vector-shift",
  "uintr", "use-glm-div-sqrt-costs", "use-slm-arith-costs", "usermsr", "vzeroupper", "waitpkg",
  "wbnoinvd", "widekl", "x32", "x87", "xsave", "xsavec", "xsaveopt", "xsaves", "zu"]>;
