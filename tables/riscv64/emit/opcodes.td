// The opcodes that no rule builds, and that expansions do.

def JAL : Op<(outs GPR:$link), (ins label:$to)>;
def JALR : Op<(outs GPR:$link), (ins GPR:$at, literal:$offset)>;

// A jump beyond the reach of JAL, and the branch that a select's number names.
def PseudoFarBR : Op<(outs), (ins label:$to)>;
def PseudoBranchIf : Op<(outs), (ins GPR:$a, GPR:$b, literal:$test, label:$to)>;

let mayLoad = true, mayStore = true in foreach width = !if(Is64, [32, 64], [32]) in {
  defvar suffix = !if(!eq(width, 32), "_W", "_D");
  defm LR # suffix : Ops<["", "_AQ", "_RL", "_AQRL"], (outs GPR:$old), (ins GPR:$at)>;
  defm SC # suffix : Ops<["", "_AQ", "_RL", "_AQRL"], (outs GPR:$failed), (ins GPR:$x, GPR:$at)>;
  // Each stands for the one that an update of this ordering needs.
  def PseudoLR # width : Op<(outs GPR:$old), (ins GPR:$at, literal:$ordering)>;
  def PseudoSC # width : Op<(outs GPR:$failed), (ins GPR:$x, GPR:$at, literal:$ordering)>;
}

include "formats.td"
include "compressed.td"
