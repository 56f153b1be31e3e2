// RUN: gisel compile %s -I tests/files -D FAST --no-optimize -o %t.gmt --report -
// RUN: gisel compile %s -I tests/files --no-optimize -o %t.gmt --list-skipped --strip
// RUN: gisel disasm %t.gmt
include "toy.td"

def Unmapped : SDNode<"ToyISD::UNMAPPED", SDTIntBinOp>;
def unmapped : Pat<(Unmapped GPR:$a, GPR:$b), (ADD GPR:$a, GPR:$b)>;
