// Loads and stores by width, extension, alignment, address space and ordering. A load is
// folded only where that is safe. Instructions learn from their patterns that they access memory.
// RUN: gisel select %S/memory.mir --table %s
include "toy.td"

class Load : Op<(outs W:$d), (ins X:$at)>;
foreach name = ["LW", "LWU", "LB", "LBU", "LBA", "LWFAR", "LWACQ", "LWATOMIC"] in def name : Load;
foreach name = ["SW", "SB"] in def name : Op<(outs), (ins W:$value, X:$at)>;
def ADDM : Op<(outs W:$d), (ins W:$a, X:$at)>;
def aligned : LoadFrag<load> { let MinAlignment = 4; }
def far : LoadFrag<aligned> { let AddressSpaces = [1]; }
def acquiring : AtomicFrag<(ops node:$at), atomic_load_nonext_32> {
  let IsAtomicOrderingAcquireOrStronger = true;
}
def : Pat<(load X:$at), (LWU $at)>;
def : Pat<(aligned X:$at), (LW $at)>;
def : Pat<(far X:$at), (LWFAR $at)>;
def : Pat<(sextloadi8 X:$at), (LB $at)>;
def : Pat<(zextloadi8 X:$at), (LBU $at)>;
def : Pat<(extloadi8 X:$at), (LBA $at)>;
def : Pat<(atomic_load_nonext_32 X:$at), (LWATOMIC $at)>;
def : Pat<(acquiring X:$at), (LWACQ $at)>;
def : Pat<(store W:$value, X:$at), (SW $value, $at)>;
def : Pat<(truncstorei8 W:$value, X:$at), (SB $value, $at)>;
def : Pat<(add W:$a, W:$b), (ADD $a, $b)>;
def : Pat<(add W:$a, (load X:$at)), (ADDM $a, $at)>;
def : Pat<(sub W:$a, (load X:$at)), (ADD $a, (LW $at))>;
// An `add` that gives an address is a G_PTR_ADD.
def LWO : Op<(outs W:$d), (ins X:$base, i64imm:$offset)>;
def : Pat<(load (add X:$base, imm:$offset)), (LWO $base, $offset)>;
