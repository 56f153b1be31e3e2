// Atomic updates and fences. A locked instruction is sequentially consistent.

foreach w = IntWidths in {
  defvar D = (w.Type GPR:$d);
  defvar exchange = At<"XCHG", w, "rm">.Code;
  defvar add = Op<"LXADD" # w.Bits>.Code;

  def store_in_order_ # w : Rule<
    (match (G_STORE (w.Type GPR:$x), address:$at, GIMemFills, (GIMemOrdering GISeqCst))),
    (apply (exchange ?, $x, $at))>;
  def exchange_ # w : Rule<(match (G_ATOMICRMW_XCHG D, address:$at, GPR:$x, GIMemFills)),
                           (apply (exchange $d, $x, $at))>;
  def fetch_add_ # w : Rule<(match (G_ATOMICRMW_ADD D, address:$at, GPR:$x, GIMemFills)),
                            (apply (add $d, $x, $at))>;
  def fetch_sub_ # w : Rule<(match (G_ATOMICRMW_SUB D, address:$at, GPR:$x, GIMemFills)),
                            (apply (add $d, (At<"NEG", w, "r">.Code $x), $at))>;
  foreach op = [Direct<G_ATOMICRMW_ADD, "LOCK_ADD">, Direct<G_ATOMICRMW_SUB, "LOCK_SUB">] in
    def !tolower(op.Stem) # _ # w : Rule<
      (match (op.Opcode D, address:$at, GPR:$x, GIMemFills), (GIHasNoUse $d)),
      (apply (At<op.Stem, w, "mr">.Code $at, $x))>;
  def compare_exchange_ # w : Rule<
    (match (G_ATOMIC_CMPXCHG D, address:$at, GPR:$expected, GPR:$x, GIMemFills)),
    (apply (COPY w.Accumulator, w.Regs:$expected), (Op<"LCMPXCHG" # w.Bits>.Code $at, $x),
           (COPY w.Regs:$d, w.Accumulator))>;
}

// The shuffle that brings the upper half of a register down.
defvar UpperHalf = 0xee;

let Predicates = [HasCX16] in
def compare_exchange_pair : Rule<
  (match (G_ATOMIC_CMPXCHG (i128 VECR:$d), GPR:$at, VECR:$expected, VECR:$x, GIMemFills, (GIMemAlign 16))),
  (apply (MOVPQIto64rr $expected0, $expected), (MOVPQIto64rr $expected1, (PSHUFDri $expected, UpperHalf)),
         (MOVPQIto64rr $x0, $x), (MOVPQIto64rr $x1, (PSHUFDri $x, UpperHalf)),
         (COPY RAX, $expected0), (COPY RDX, $expected1), (COPY RBX, $x0), (COPY RCX, $x1),
         (LCMPXCHG16B $at, 1, zero_reg, 0, zero_reg), (COPY GR64:$found0, RAX), (COPY GR64:$found1, RDX),
         (PUNPCKLQDQrr $d, (MOV64toPQIrr $found0), (MOV64toPQIrr $found1)))>;

// Only a later load can pass a store, so only a sequentially consistent fence (ordering 7) between
// threads (any scope but 0) needs an instruction.
def fence : Rule<(match (G_FENCE 7, $scope), (GICheck "$scope != 0")), (apply (MFENCE))>;
def compiler_fence : Rule<(match (G_FENCE ?, ?)), (apply (MEMBARRIER))>;
