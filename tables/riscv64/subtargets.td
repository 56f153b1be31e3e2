// The processors and features of LLVM 22, each under the features of features.td that it has.
// A test compares the lists with llc.

// The values of -mcpu.
defm : GIProcessors<[], [
  "andes-45-series", "generic", "generic-ooo", "generic-rv" # !cast<string>(XLen), "rocket", "sifive-7-series"]>;
#ifdef RV32
defm : GIProcessors<[Zicsr], ["rocket-rv32"]>;
defm : GIProcessors<[Zicsr, ExtC], ["syntacore-scr1-base"]>;
defm : GIProcessors<[ExtM, Zicsr, ExtC], ["sifive-e20", "syntacore-scr1-max", "syntacore-scr3-rv32"]>;
defm : GIProcessors<[ExtM, ExtA, Zicsr, ExtC], ["sifive-e21", "sifive-e31"]>;
defm : GIProcessors<[ExtM, ExtA, ExtF, ExtC], ["sifive-e24", "sifive-e34", "sifive-e76"]>;
defm : GIProcessors<[ExtM, ExtD, ExtC], ["syntacore-scr4-rv32"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtC], [
  "andes-a25", "andes-a45", "andes-n45", "syntacore-scr5-rv32"]>;
defm : GIProcessors<[ExtM, ExtA, Zicsr, Zba, Zbb, Zbs, ExtC, Zcb], ["rp2350-hazard3"]>;
defm : GIOtherFeatures<[ExtM, ExtB, Zicsr, Zcb], ["experimental-rvm23u32"]>;
#else
defm : GIProcessors<[Zicsr], ["rocket-rv64"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtC], [
  "andes-ax25", "andes-ax45", "andes-nx45", "sifive-s54", "sifive-s76", "sifive-u54", "sifive-u74",
  "syntacore-scr4-rv64", "syntacore-scr5-rv64"]>;
defm : GIProcessors<[ExtM, ExtA, Zicsr, ExtC], ["sifive-s21", "sifive-s51", "syntacore-scr3-rv64"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, Zve32x, ExtC], ["andes-ax45mpv"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtB, FastUnaligned, Zfhmin, ExtC], ["sifive-p450"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtB, Zbc, Zbkc, Zve32x, Zfh, Zfa, Zacas, ExtC, Zcb], [
  "xiangshan-kunminghu"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, Zba, Zbb, ExtC], ["mips-p8700", "sifive-p550"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtB, Zve32x, FastUnaligned, Zfhmin, ExtC], [
  "sifive-p470", "sifive-p670"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtB, Zve32x, FastUnaligned, Zfh, Zfa, ExtC, Zcb], [
  "sifive-p870", "tt-ascalon-d8"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtB, Zbc, Zbkc, Zve32x, FastUnaligned, Zfh, ExtC], [
  "spacemit-x60"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, ExtB, Zve32x, LandingPads, Zfh, Zfa, ExtC, Zcb], ["sifive-x390"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, Zba, Zbb, Zbs, Zbc, ExtC], ["veyron-v1"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, Zba, Zbb, Zbs, Zbc, Zbkc, ExtC], ["xiangshan-nanhu"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, Zba, Zbb, Zve32x, Zfh, ExtC], ["sifive-x280"]>;
defm : GIProcessors<[ExtM, ExtA, ExtD, Zba, Zbb, Zbs, Zbc, Zbkc, Zve32x, ExtC], ["syntacore-scr7"]>;
#endif

// The values of -mattr that bring such a feature along.
defm : GIOtherFeatures<[ExtD], ["q"]>;
defm : GIOtherFeatures<[ExtF], ["xandesbfhcvt", "xandesvpackfph", "zfbfmin"]>;
defm : GIOtherFeatures<[Zca], [
  "xqccmp", "xqci", "xqciac", "xqcibi", "xqcibm", "xqcicm", "xqciint", "xqcilb", "xqcili", "xqcilia",
  "xqcilo", "xqcisim", "xqcisync", "xwchc", "zclsd", "zcmop", "zcmp"]>;
defm : GIOtherFeatures<[Zca, Zicsr], ["zcmt"]>;
defm : GIOtherFeatures<[Zcb, Zicsr], ["zce"]>;
defm : GIOtherFeatures<[Zbkc], ["zk", "zkn", "zks"]>;
defm : GIOtherFeatures<[Zicsr], [
  "experimental-zicfiss", "smdbltrp", "ssdbltrp", "zdinx", "zfinx", "zhinx",
  "zhinxmin", "zicntr", "zihpm"]>;
defm : GIOtherFeatures<[Zve32x], [
  "experimental-zvbc32e", "experimental-zvkgs", "experimental-zvqdotq", "xandesvdot",
  "xandesvsinth", "xandesvsintload", "xsfmm16t", "xsfmm32a8i", "xsfmm32t", "xsfmm64t", "xsfmm128t",
  "xsfmmbase", "xsfvcp", "xsfvqmaccdod", "xsfvqmaccqoq", "zvbb", "zvbc", "zve64x", "zvkb", "zvkg",
  "zvkn", "zvknc", "zvkned", "zvkng", "zvknha", "zvknhb", "zvks", "zvksc", "zvksed", "zvksg",
  "zvksh"]>;
defm : GIOtherFeatures<[Zvl32b], [
  "zvl64b", "zvl128b", "zvl256b", "zvl512b", "zvl1024b", "zvl2048b", "zvl4096b", "zvl8192b",
  "zvl16384b", "zvl32768b", "zvl65536b"]>;
defm : GIOtherFeatures<[ExtD, Zve32x], [
  "v", "xsfmm64a64f", "xsfvfexpa64e", "xtheadvdot", "zve64d"]>;
defm : GIOtherFeatures<[ExtF, Zve32x], [
  "experimental-zvfbfa", "experimental-zvfofp8min", "xandesvbfhcvt", "xsfmm32a8f", "xsfmm32a16f",
  "xsfmm32a32f", "xsfvfexp32e", "xsfvfexpa", "xsfvfnrclipxfqf", "xsfvfwmaccqqq", "xsmtvdot",
  "zve32f", "zve64f", "zvfbfmin", "zvfbfwma", "zvfhmin"]>;
defm : GIOtherFeatures<[Zve32x, Zfhmin], ["xsfvfexp16e", "zvfh"]>;
defm : GIOtherFeatures<[ExtM, ExtA, ExtD, ExtC], ["rva20s64", "rva20u64"]>;
defm : GIOtherFeatures<[ExtM, ExtA, ExtD, ExtB, Zfhmin, ExtC], ["rva22s64", "rva22u64"]>;
defm : GIOtherFeatures<[ExtM, ExtA, ExtD, ExtB, Zfa, ExtC, Zcb], ["rvb23s64", "rvb23u64"]>;
defm : GIOtherFeatures<[ExtM, ExtA, ExtD, ExtB, Zve32x, Zfhmin, Zfa, ExtC, Zcb], ["rva23s64", "rva23u64"]>;

// Those that change nothing here. They are listed so that a misspelt name can be told from them.
defm : GIOtherFeatures<[], [
  XLen # "bit", "add-load-fusion", "addi-load-fusion", "andes45", "auipc-addi-fusion",
  "auipc-load-fusion", "bfext-fusion", "conditional-cmv-fusion",
  "disable-latency-sched-heuristic", "disable-misched-load-clustering",
  "disable-misched-store-clustering", "disable-postmisched-load-clustering",
  "disable-postmisched-store-clustering", "dlen-factor-2", "enable-vsetvli-sched-heuristic",
  "exact-asm", "experimental", "experimental-p", "experimental-smpmpmt", "experimental-svukte",
  "experimental-xrivosvisni", "experimental-xrivosvizip", "experimental-xsfmclic",
  "experimental-xsfsclic", "experimental-zibi", "forced-atomics", "h", "i", "ld-add-fusion",
  "log-vrgather", "lui-addi-fusion", "lui-load-fusion", "mips-p8700", "no-default-unroll",
  "no-sink-splat-operands", "no-trailing-seq-cst-fence", "optimized-nf2-segment-load-store",
  "optimized-nf3-segment-load-store", "optimized-nf4-segment-load-store",
  "optimized-nf5-segment-load-store", "optimized-nf6-segment-load-store",
  "optimized-nf7-segment-load-store", "optimized-nf8-segment-load-store",
  "optimized-zero-stride-load", "permissive-zalrsc", "predictable-select-expensive",
  "prefer-vsetvli-over-read-vlenb", "prefer-w-inst", "relax", "rvi20u" # !cast<string>(XLen), "save-restore", "sdext",
  "sdtrig", "sha", "shcounterenw", "shgatpa", "shifted-zextw-fusion", "shlcofideleg",
  "short-forward-branch-ialu", "short-forward-branch-iload", "short-forward-branch-iminmax",
  "short-forward-branch-imul", "shtvala", "shvsatpa", "shvstvala", "shvstvecd",
  "shxadd-load-fusion", "sifive7", "single-element-vec-fp64", "smaia", "smcdeleg", "smcntrpmf",
  "smcsrind", "smctr", "smepmp", "smmpm", "smnpm", "smrnmi", "smstateen", "ssaia", "ssccfg",
  "ssccptr", "sscofpmf", "sscounterenw", "sscsrind", "ssctr", "ssnpm", "sspm", "ssqosid",
  "ssstateen", "ssstrict", "sstc", "sstvala", "sstvecd", "ssu64xl", "supm", "svade", "svadu",
  "svbare", "svinval", "svnapot", "svpbmt", "svvptc", "unaligned-vector-mem",
  "use-postra-scheduler", "ventana-veyron", "vl-dependent-latency", "vxrm-pipeline-flush",
  "xandesperf", "xcvalu", "xcvbi", "xcvbitmanip", "xcvelw", "xcvmac", "xcvmem", "xcvsimd",
  "xmipscbop", "xmipscmov", "xmipsexectl", "xmipslsp", "xqcia",
  "xqcicli", "xqcics", "xqcicsr", "xqciio",
  "xqcilsm", "xqcisls", "xsfcease",
  "xsfvfbfexp16e", "xsifivecdiscarddlone", "xsifivecflushdlone", "xtheadba", "xtheadbb", "xtheadbs",
  "xtheadcmo", "xtheadcondmov", "xtheadfmemidx", "xtheadmac", "xtheadmemidx", "xtheadmempair",
  "xtheadsync", "xventanacondops", "za64rs", "za128rs", "zalasr", "zama16b", "zawrs",
  "zbkb", "zbkx", "zexth-fusion",
  "zextw-fusion", "zic64b", "zicbom", "zicbop", "zicboz", "ziccamoa", "ziccamoc", "ziccif",
  "zicclsm", "ziccrse", "zicond", "zifencei", "zihintntl", "zihintpause", "zilsd",
  "zilsd-4byte-align", "zimop", "zknd", "zkne", "zknh", "zkr", "zksed", "zksh",
  "zkt", "zvkt"]>;
