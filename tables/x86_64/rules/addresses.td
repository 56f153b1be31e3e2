// The addresses of stack objects and symbols, and arithmetic on pointers.

def stack_object : Rule<(match (G_FRAME_INDEX (i64 GPR:$d), $object)),
                        (apply (LEA64r $d, $object, 1, zero_reg, 0, zero_reg))>;

foreach opcode = [G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR] in {
  defvar direct = (match (opcode (i64 GPR:$d), $symbol), (GIPredicate<"isNear"> $symbol));
  let Predicates = [GIPic] in
  def relative_ # opcode : Rule<direct, (apply (LEA64r $d, RIP, 1, zero_reg, $symbol, zero_reg))>;
  let Predicates = [GINotPic] in
  def absolute_ # opcode : Rule<direct, (apply (MOV32ri64 $d, $symbol))>;
}

// The global offset table, and thread-local storage.
def far_global : Rule<(match (G_GLOBAL_VALUE (i64 GPR:$d), $symbol)),
                      (apply (GIAction<"buildFarAddress"> $d, $symbol))>;

def pointer_sum : Rule<(match (G_PTR_ADD (i64 GPR:$d), GPR:$a, (i64 GPR:$b))),
                       (apply (LEA64r $d, (GIRenderer<"renderPointerSum", 5> $d)))>;
def pointer_mask : Rule<(match (G_PTRMASK (i64 GPR:$d), $a, $b)), (apply (AND64rr $d, $a, $b))>;
def pointer_mask_immediate : Rule<(match (G_PTRMASK (i64 GPR:$d), $a, GIConst:$c), IsImmediate),
                                  (apply (AND64ri32 $d, $a, $c))>;

// The variable's G_GLOBAL_VALUE has done the work.
def thread_local_address : Rule<
  (match (G_INTRINSIC GPR:$d, GIIntrinsic<"llvm.threadlocal.address">, $variable)),
  (apply (COPY GR64:$d, GR64:$variable))>;
def thread_pointer : Rule<(match (G_INTRINSIC GPR:$d, GIIntrinsic<"llvm.thread.pointer">)),
                          (apply (MOV64rm $d, zero_reg, 1, zero_reg, 0, FS))>;
// The C library keeps the stack protector's secret in the thread's control block.
def stack_guard : Rule<(match (G_INTRINSIC_W_SIDE_EFFECTS GPR:$d, GIIntrinsic<"llvm.stackguard">)),
                       (apply (MOV64rm $d, zero_reg, 1, zero_reg, 40, FS))>;
