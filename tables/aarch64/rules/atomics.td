// Ordered accesses, read-modify-writes and fences. On the way to llc, a read-modify-write that LSE does
// not cover has by now become a call, a loop of exclusive accesses or a loop of compare-and-swaps.

// An ordering, and its letters in the opcodes of LSE.
class Order<string letters, dag test> {
  string Letters = letters;
  dag Test = test;
}
defvar Orders = [
  Order<"", (GIMemOrdering GIMonotonic)>, Order<"A", (GIMemOrdering GIAcquire)>,
  Order<"L", (GIMemOrdering GIRelease)>, Order<"AL", (GIMemOrdering GIAcqRel, GISeqCst)>];

// `prepare` is applied to zero and the operand first, for an operation that LSE lacks.
class Modify<string operation, string stem, string prepare = ""> {
  Instruction Opcode = !cast<Instruction>("G_ATOMICRMW_" # operation);
  string Stem = stem;
  string Prepare = prepare;
}
defvar Modifications = [
  Modify<"XCHG", "SWP">, Modify<"ADD", "LDADD">, Modify<"SUB", "LDADD", "SUB">,
  Modify<"AND", "LDCLR", "ORN">, Modify<"OR", "LDSET">, Modify<"XOR", "LDEOR">,
  Modify<"MAX", "LDSMAX">, Modify<"MIN", "LDSMIN">, Modify<"UMAX", "LDUMAX">,
  Modify<"UMIN", "LDUMIN">];

foreach size = AtomicWidths in {
  defvar L = size.Letter;
  defvar memory = (GIMemSize size.Bits);
  defvar narrow = !lt(size.Bits, 64);
  defvar widen = (SUBREG_TO_REG GPR64all:$value, 0, $low, sub_32);
  defvar take_low = (COPY GPR32:$low, (sub_32 GPR64:$value));

  // LDAPR may pass an earlier release, so it is too weak for seq_cst.
  foreach stem = ["LDAR", "LDAPR"] in {
    defvar weak = !eq(stem, "LDAPR");
    defvar order = !if(weak, (GIMemOrdering GIAcquire), (GIMemOrdering GIAcquire, GISeqCst));
    defvar opcode = Op<stem # L>.Code;
    let Predicates = !if(weak, [HasRCPC], []<Predicate>) in
    foreach load = !if(narrow, [G_LOAD, G_ZEXTLOAD], [G_LOAD]) in {
      if !or(!eq(load, G_LOAD), !lt(size.Bits, 32)) then
        def stem#L#"_"#load : Rule<
          (match (load $value, $address, memory, order)), (apply (opcode $value, $address)), weak>;
      if narrow then
        def stem#L#"_"#load#"_x" : Rule<
          (match (load i64:$value, $address, memory, order)),
          (apply (opcode $low, $address), widen), !add(weak, 2)>;
    }
  }

  defvar release = (GIMemOrdering GIRelease, GISeqCst);
  def store_release_#L : Rule<
    (match (G_STORE $value, $address, memory, release)),
    (apply (Op<"STLR" # L>.Code (GIOrZero $value, size.Int.Zero), $address))>;
  if narrow then
    def store_release_#L#_x : Rule<
      (match (G_STORE i64:$value, $address, memory, release)),
      (apply take_low, (Op<"STLR" # L>.Code $low, $address)), 1>;

  // The intrinsics of exclusive access pass every value in 64 bits.
  foreach stem = ["LDXR", "LDAXR"] in
    def exclusive_#stem#L : Rule<
      (match (G_INTRINSIC_W_SIDE_EFFECTS $value, GIIntrinsic<"llvm.aarch64." # !tolower(stem)>,
                                         $address, memory)),
      !if(narrow, (apply (Op<stem # L>.Code $low, $address), widen),
                  (apply (Op<stem # L>.Code $value, $address)))>;
  foreach stem = ["STXR", "STLXR"] in
    def exclusive_#stem#L : Rule<
      (match (G_INTRINSIC_W_SIDE_EFFECTS $failed, GIIntrinsic<"llvm.aarch64." # !tolower(stem)>,
                                         $value, $address, memory)),
      !if(narrow, (apply take_low, (Op<stem # L>.Code $failed, $low, $address)),
                  (apply (Op<stem # L>.Code $failed, $value, $address)))>;

  // The loop reads both its results. llc would put one that nothing else reads in the zero register.
  def compare_and_swap_loop_#L : Rule<
    (match (G_ATOMIC_CMPXCHG size.Int.Type:$old, $address, $expected, $new, memory)),
    (apply (Op<"CMP_SWAP_" # size.Bits>.Code $old, $failed, $address, $expected, $new),
           (ORRWrs WZR, $failed, $failed, 0),
           (Op<"ORR" # size.Int.Letter # "rs">.Code size.Int.Zero, $old, $old, 0))>;

  let Predicates = [IsEmitting] in foreach update = !range(AtomicUpdates) in foreach order = !range(Orders) in
    def update_loop_#update#_#order#L : Rule<
      (match (Op<!strconcat("G_ATOMICRMW_", AtomicUpdates[update])>.Code size.Int.Type:$old, $address, $value, memory,
              Orders[order].Test)),
      (apply (Op<"UPDATE_LOOP_" # size.Bits>.Code $old, ?, ?, $address, $value, update, order)), -1>;

  let Predicates = [HasLSE] in foreach order = Orders in {
    def compare_and_swap_#order.Letters#L : Rule<
      (match (G_ATOMIC_CMPXCHG size.Int.Type:$old, $address, $expected, $new, memory, order.Test)),
      (apply (Op<"CAS" # order.Letters # L>.Code $old, $expected, $new, $address))>;
    foreach modify = Modifications in {
      defvar matched =
        (match (modify.Opcode size.Int.Type:$old, $address, $value, memory, order.Test));
      defvar opcode = Op<modify.Stem # order.Letters # L>.Code;
      defvar name = modify.Opcode # "_" # order.Letters # L;
      if !empty(modify.Prepare) then
        def name : Rule<matched, (apply (opcode $old, $value, $address))>;
      else
        def name : Rule<matched, (apply
          (Op<modify.Prepare # size.Int.Letter # "rr">.Code $prepared, size.Int.Zero, $value),
          (opcode $old, $prepared, $address))>;
    }
  }
}

def compare_and_swap_pair : Rule<
  (match (G_ATOMIC_CMPXCHG (i128 FPR:$old), GPR:$address, FPR:$expected, FPR:$new, (GIMemSize 128))),
  (apply (CMP_SWAP_128 $low, $high, ?, $address, (UMOVvi64 $expected, 0), (UMOVvi64 $expected, 1),
                       (UMOVvi64 $new, 0), (UMOVvi64 $new, 1)),
         (IMPLICIT_DEF FPR128:$unset), (INSvi64gpr $old, (INSvi64gpr $unset, 0, $low), 1, $high))>;

foreach stem = ["LDXP", "LDAXP"] in
  def exclusive_#stem : Rule<
    (match (G_INTRINSIC_W_SIDE_EFFECTS $low, $high, GIIntrinsic<"llvm.aarch64." # !tolower(stem)>,
            $address)),
    (apply (Op<stem # "X">.Code $low, $high, $address))>;
foreach stem = ["STXP", "STLXP"] in
  def exclusive_#stem : Rule<
    (match (G_INTRINSIC_W_SIDE_EFFECTS $failed, GIIntrinsic<"llvm.aarch64." # !tolower(stem)>,
                                       $low, $high, $address)),
    (apply (Op<stem # "X">.Code $failed, $low, $high, $address))>;
def clear_exclusive : Rule<
  (match (G_INTRINSIC_W_SIDE_EFFECTS GIIntrinsic<"llvm.aarch64.clrex">)), (apply (CLREX 15))>;

// The operands are the ordering, where 4 is acquire, and the scope, where 0 is one thread.
def fence : Rule<(match (G_FENCE ?, ?)), (apply (DMB 11))>;
def fence_acquire : Rule<(match (G_FENCE 4, ?)), (apply (DMB 9))>;
def fence_in_thread : Rule<(match (G_FENCE ?, 0)), (apply (MEMBARRIER)), 1>;
