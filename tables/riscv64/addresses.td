// The addresses of frame objects and symbols.

def frame_object : Rule<(G_FRAME_INDEX (iXLen GPR:$d), $object), (ADDI $d, $object, 0)>;
def frame_object_plus : Rule<(G_PTR_ADD (iXLen GPR:$d), (G_FRAME_INDEX $object), simm12:$c),
                             (ADDI $d, $object, $c)>;

multiclass Address<Instruction opcode> {
  defvar address = (opcode (iXLen GPR:$d), $symbol);
  def _relative : Rule<address, (PseudoLLA $d, $symbol), [(GIPredicate<"isPcRelative"> $symbol)]>;
  let Predicates = [GINotPic] in
  def _absolute : Rule<address, (ADDI $d, (LUI (MO_HI $symbol)), (MO_LO $symbol)),
                       [(GIPredicate<"isAbsolute"> $symbol)]>;
}
defm global     : Address<G_GLOBAL_VALUE>;
defm pool_entry : Address<G_CONSTANT_POOL>;
defm jump_table : Address<G_JUMP_TABLE>;
defm block      : Address<G_BLOCK_ADDR>;

def thread_local_exec : Rule<
  (G_GLOBAL_VALUE (iXLen GPR:$d), $symbol),
  (ADDI $d, (PseudoAddTPRel (LUI (MO_TPREL_HI $symbol)), X4, (MO_TPREL_ADD $symbol)),
        (MO_TPREL_LO $symbol)),
  [(GIPredicate<"isLocalExec"> $symbol)]>;

// The global offset table and the other thread-local models. It refuses the large code model.
def global_indirect : Rule<(G_GLOBAL_VALUE (iXLen GPR:$d), $symbol),
                           (GIAction<"buildIndirectAddress"> $d, $symbol)>;
