// Intrinsics that LLVM's translator leaves for the target.

// The variable's G_GLOBAL_VALUE has done the work.
def thread_local_address : Rule<
  (G_INTRINSIC GPR:$d, GIIntrinsic<"llvm.threadlocal.address">, $variable),
  (COPY GPR:$d, GPR:$variable)>;
def thread_pointer : Rule<
  (G_INTRINSIC GPR:$d, GIIntrinsic<"llvm.thread.pointer">), (COPY GPR:$d, X4)>;

def frame_address : Rule<
  (G_INTRINSIC GPR:$d, GIIntrinsic<"llvm.frameaddress">, $depth),
  (GIAction<"buildFrameAddress"> $d, $depth)>;
def return_address : Rule<
  (G_INTRINSIC GPR:$d, GIIntrinsic<"llvm.returnaddress">, $depth),
  (GIAction<"buildReturnAddress"> $d, $depth)>;

// A `va_list` is one pointer.
def copy_variadic_list : Rule<
  (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.va_copy">, $to, $from),
  (StoreXLen (LoadXLen $from, 0), $to, 0)>;

// A fence that orders nothing, which Zihintpause takes for a hint.
def pause : Rule<(G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.riscv.pause">), (FENCE Writes, 0)>;
