// Traps, hints, the stack frame, and the intrinsics that standard libraries use.

def stop              : Rule<(match (G_TRAP)), (apply (TRAP))>;
def stop_in_sanitizer : Rule<(match (G_UBSANTRAP $code)), (apply (CODED_TRAP $code))>;
def stop_in_debugger  : Rule<(match (G_DEBUGTRAP)), (apply (INT3))>;

defvar Prefetches = [PREFETCHNTA, PREFETCHT2, PREFETCHT1, PREFETCHT0];
foreach locality = !range(Prefetches) in
  def prefetch_ # locality : Rule<(match (G_PREFETCH address:$at, ?, locality, ?)),
                                  (apply (Prefetches[locality] $at))>;

def count_cycles : Rule<
  (match (G_READCYCLECOUNTER (i64 GPR:$d))),
  (apply (RDTSC), (COPY GR64:$low, RAX), (COPY GR64:$high, RDX), (OR64rr $d, (SHL64ri $high, 32), $low))>;

def pause : Rule<(match (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.x86.sse2.pause">)), (apply (PAUSE))>;
def signs_by_intrinsic : Rule<(match (G_INTRINSIC (i32 GPR:$d), GIIntrinsic<"llvm.x86.sse2.pmovmskb.128">, VECR:$a)),
                          (apply (PMOVMSKBrr $d, $a))>;

// A `va_list` has 24 bytes.
def copy_variadic_list : Rule<
  (match (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.va_copy">, $to, $from)),
  (apply (MOVUPSrm $start, $from, 1, zero_reg, 0, zero_reg), (MOV64rm $end, $from, 1, zero_reg, 16, zero_reg),
         (MOVUPSmr $to, 1, zero_reg, 0, zero_reg, $start), (MOV64mr $to, 1, zero_reg, 16, zero_reg, $end))>;

def frame_address : Rule<(match (G_INTRINSIC $d, GIIntrinsic<"llvm.frameaddress">, $depth)),
                         (apply (GIAction<"buildFrameAddress"> $d, $depth))>;
def return_address : Rule<
  (match (G_INTRINSIC $d, GIIntrinsic<"llvm.returnaddress">, $depth)),
  (apply (GIAction<"buildReturnAddress"> $d, $depth))>;
