// The instructions of Cranelift that no standard generic opcode means.

class Clif<dag results, dag inputs> : GenericInstruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let mayLoad = false;
  let mayStore = false;
  let hasSideEffects = false;
}

def CL_NOP : Clif<(outs), (ins)>;
foreach name = ["NEG", "NOT"] in def CL_#name : Clif<(outs type0:$d), (ins type0:$a)>;
foreach name = ["AND_NOT", "OR_NOT", "XOR_NOT"] in
  def CL_#name : Clif<(outs type0:$d), (ins type0:$a, type0:$b)>;
def CL_BITSELECT : Clif<(outs type0:$d), (ins type0:$mask, type0:$a, type0:$b)>;
def CL_BMASK : Clif<(outs type0:$d), (ins type1:$a)>;

// The count is taken modulo the width, where that of G_SHL must be below it.
foreach name = ["SHL", "USHR", "SSHR"] in
  def CL_#name : Clif<(outs type0:$d), (ins type0:$a, type1:$b)>;

// The address of a load or store: an integer, and the offset that the instruction holds.
def CL_ADDRESS : Clif<(outs ptype0:$d), (ins type1:$base, untyped_imm_0:$offset)>;

// These may trap, so they are never dropped, and nothing is folded across them.
let hasSideEffects = true in {
  foreach name = ["UDIV", "SDIV", "UREM", "SREM"] in
    def CL_#name : Clif<(outs type0:$d), (ins type0:$a, type0:$b)>;
  def CL_UADD_OR_TRAP : Clif<(outs type0:$d), (ins type0:$a, type0:$b, untyped_imm_0:$code)>;
  foreach name = ["TRAPZ", "TRAPNZ"] in
    def CL_#name : Clif<(outs), (ins type0:$a, untyped_imm_0:$code)>;
}

// A branch ends in its destinations: each is a block, and then the arguments for it.
let isTerminator = true in {
  def CL_BRIF     : Clif<(outs), (ins type0:$condition, variable_ops)>;
  def CL_BR_TABLE : Clif<(outs), (ins type0:$index, variable_ops)>;
  def CL_TRAP     : Clif<(outs), (ins untyped_imm_0:$code)>;
}
