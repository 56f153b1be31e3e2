// Atomic updates and fences. Atomic loads and stores are in memory.td.

// An ordering, with LLVM's number for it and the bits that an AMO needs.
class Ordering<GIOrdering ordering, int number, string suffix> {
  GIOrdering Memory = ordering;
  int Number = number;
  string Suffix = suffix;
}
def monotonic : Ordering<GIMonotonic, 2, "">;
def acquire   : Ordering<GIAcquire, 4, "_AQ">;
def release   : Ordering<GIRelease, 5, "_RL">;
def acq_rel   : Ordering<GIAcqRel, 6, "_AQRL">;
def seq_cst   : Ordering<GISeqCst, 7, "_AQRL">;
defvar Orderings = [monotonic, acquire, release, acq_rel, seq_cst];

// A fence names the accesses before and after it that it keeps apart.
defvar Writes = 1;
defvar Reads = 2;
defvar Both = 3;

defvar Widths = !if(Is64, [32, 64], [32]);

class Amo<string stem, int width, Ordering ordering> {
  Instruction Opcode = !cast<Instruction>(
    stem # "_" # !substr("BHWD", !logtwo(!div(width, 8)), 1) # ordering.Suffix);
}

// The strongest ordering serves for the next too.
class OrderedAs<Ordering ordering> {
  dag Condition = !if(!eq(ordering, seq_cst), (GIMemOrdering GIAcqRel, GISeqCst), (GIMemOrdering ordering.Memory));
}

multiclass Update<Instruction generic, string stem, dag given = (GPR $x)> {
  foreach width = !listconcat([8, 16], Widths) in let Predicates = [!if(!lt(width, 32), HasZabha, HasZaamo)] in
    foreach ordering = [monotonic, acquire, release, seq_cst] in {
      defvar opcode = Amo<stem, width, ordering>.Opcode;
      defvar orderings = OrderedAs<ordering>.Condition;
      def NAME # width # _ # ordering
          : Rule<(generic GPR:$d, $at, $x, (GIMemSize width), orderings), (opcode $d, given, $at)>;
    }
}
defm amo_swap : Update<G_ATOMICRMW_XCHG, "AMOSWAP">;
defm amo_add  : Update<G_ATOMICRMW_ADD, "AMOADD">;
defm amo_sub  : Update<G_ATOMICRMW_SUB, "AMOADD", (SUB X0, $x)>;
defm amo_and  : Update<G_ATOMICRMW_AND, "AMOAND">;
defm amo_or   : Update<G_ATOMICRMW_OR, "AMOOR">;
defm amo_xor  : Update<G_ATOMICRMW_XOR, "AMOXOR">;
defm amo_smin : Update<G_ATOMICRMW_MIN, "AMOMIN">;
defm amo_smax : Update<G_ATOMICRMW_MAX, "AMOMAX">;
defm amo_umin : Update<G_ATOMICRMW_UMIN, "AMOMINU">;
defm amo_umax : Update<G_ATOMICRMW_UMAX, "AMOMAXU">;

// An AMOCAS that fails does not release, so a sequentially consistent one needs a fence before it.
let Predicates = [HasZabha, HasZacas] in foreach width = [8, 16] in foreach ordering = Orderings in
  def exchange # width # _ # ordering : GISelectRule<
    (match (G_ATOMIC_CMPXCHG GPR:$d, $at, $expected, $x, (GIMemSize width), (GIMemOrdering ordering.Memory))),
    !con(!if(!eq(ordering, seq_cst), (apply (FENCE Both, Both)), (apply)),
         (apply (Amo<"AMOCAS", width, ordering>.Opcode $d, $expected, $x, $at)))>;

let Predicates = [HasZalrsc] in {
  foreach ordering = Orderings in {
    defvar ordered = (GIMemOrdering ordering.Memory);
    // The loop compares all bits with what LR.W loads, which is sign-extended.
    def exchange32_ # ordering : Rule<
      (G_ATOMIC_CMPXCHG GPR:$d, $at, $expected, $x, (GIMemSize 32), ordered),
      (PseudoCmpXchg32 $d, ?, $at, !if(Is64, (ADDIW $expected, 0), (GPR $expected)), $x, ordering.Number)>;
    if Is64 then def exchange64_ # ordering : Rule<
      (G_ATOMIC_CMPXCHG GPR:$d, $at, $expected, $x, (GIMemSize 64), ordered),
      (PseudoCmpXchg64 $d, ?, $at, $expected, $x, ordering.Number)>;
    foreach width = Widths in
      def nand # width # _ # ordering : Rule<
        (G_ATOMICRMW_NAND GPR:$d, $at, $x, (GIMemSize width), ordered),
        (!cast<Instruction>("PseudoAtomicLoadNand" # width) $d, ?, $at, $x, ordering.Number)>;
  }

  def masked_add : Rule<
    (int_riscv_masked_atomicrmw_add (iXLen GPR:$d), $at, $x, $mask, $ordering),
    (PseudoMaskedAtomicLoadAdd32 $d, ?, $at, $x, $mask, $ordering)>;
  def masked_sub : Rule<
    (int_riscv_masked_atomicrmw_sub (iXLen GPR:$d), $at, $x, $mask, $ordering),
    (PseudoMaskedAtomicLoadSub32 $d, ?, $at, $x, $mask, $ordering)>;
  def masked_swap : Rule<
    (int_riscv_masked_atomicrmw_xchg (iXLen GPR:$d), $at, $x, $mask, $ordering),
    (PseudoMaskedAtomicSwap32 $d, ?, $at, $x, $mask, $ordering)>;
  def masked_nand : Rule<
    (int_riscv_masked_atomicrmw_nand (iXLen GPR:$d), $at, $x, $mask, $ordering),
    (PseudoMaskedAtomicLoadNand32 $d, ?, $at, $x, $mask, $ordering)>;
  foreach name = ["Min", "Max", "UMin", "UMax"] in {
    defvar inputs = !if(!eq(!size(name), 3), (ops $at, $x, $mask, $sign_shift, $ordering),
                        (ops $at, $x, $mask, $ordering));
    defvar intrinsic = !cast<Intrinsic>("int_riscv_masked_atomicrmw_" # !tolower(name));
    defvar pseudo = !cast<Instruction>("PseudoMaskedAtomicLoad" # name # "32");
    def masked_ # !tolower(name) : Rule<!setdagop(!con((ops (iXLen GPR:$d)), inputs), intrinsic),
                                        !setdagop(!con((ops $d, ?, ?), inputs), pseudo)>;
  }
  def masked_exchange : Rule<
    (int_riscv_masked_cmpxchg (iXLen GPR:$d), $at, $expected, $x, $mask, $ordering),
    (PseudoMaskedCmpXchg32 $d, ?, $at, $expected, $x, $mask, $ordering)>;
}

// LLVM turns an update of a byte or a half into those intrinsics before it translates. Our legalizer makes
// a loop on this exchange. A shift of a word reads five bits of `$shift`, which are the field's place in it.
defvar ShiftWordLeft = !if(Is64, SLLW, SLL);
let Predicates = [HasZalrsc, IsEmitting], AddedComplexity = -1 in
foreach width = [8, 16] in foreach ordering = [monotonic, acquire, release, seq_cst] in
  def masked_exchange # width # "_" # ordering : GISelectRule<
    (match (G_ATOMIC_CMPXCHG GPR:$d, $at, $expected, $x, (GIMemSize width), OrderedAs<ordering>.Condition)),
    (apply (ANDI $word, $at, -4), (SLLI $shift, $at, 3),
           (ShiftWordLeft $mask, (SRLI (ADDI X0, -1), !sub(XLen, width)), $shift),
           (PseudoMaskedCmpXchg32 $old, ?, $word, (AND (ShiftWordLeft $expected, $shift), $mask),
                                  (ShiftWordLeft $x, $shift), $mask, ordering.Number),
           (!if(Is64, SRLW, SRL) $d, $old, $shift))>;

def fence_acquire : Rule<(G_FENCE acquire.Number, ?), (FENCE Reads, Both)>;
def fence_release : Rule<(G_FENCE release.Number, ?), (FENCE Both, Writes)>;
def fence_acq_rel : Rule<(G_FENCE acq_rel.Number, ?), (FENCE_TSO)>;
def fence_seq_cst : Rule<(G_FENCE seq_cst.Number, ?), (FENCE Both, Both)>;

// Scope 0 is one thread and its signal handlers, for which only the compiler must keep order.
let AddedComplexity = 1 in
def fence_one_thread : Rule<(G_FENCE ?, 0), (MEMBARRIER)>;

// LLVM's translator has put the fences around an ordered access, and the builder has not.
class OrderedLoad<int width, Instruction opcode, dag before, GIOrdering ordering> : GISelectRule<
  (match (G_LOAD GPR:$d, $at, (GIMemSize width), (GIMemOrdering ordering))),
  !con(before, (apply (opcode $d, $at, 0), (FENCE Reads, Both)))>;
class OrderedStore<int width, Instruction opcode, dag after, GIOrdering ordering> : GISelectRule<
  (match (G_STORE GPR:$x, $at, (GIMemSize width), (GIMemOrdering ordering))),
  !con((apply (FENCE Both, Writes), (opcode $x, $at, 0)), after)>;

multiclass Ordered<int width, Instruction read, Instruction write> {
  def load # width # _acquire  : OrderedLoad<width, read, (apply), GIAcquire>;
  def load # width # _seq_cst  : OrderedLoad<width, read, (apply (FENCE Both, Both)), GISeqCst>;
  def store # width # _release : OrderedStore<width, write, (apply), GIRelease>;
  def store # width # _seq_cst : OrderedStore<width, write, (apply (FENCE Both, Both)), GISeqCst>;
}
defm "" : Ordered<8, LBU, SB>;
defm "" : Ordered<16, LH, SH>;
defm "" : Ordered<32, LW, SW>;
if Is64 then defm "" : Ordered<64, LD, SD>;
