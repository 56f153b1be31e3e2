include "prelude/Prelude.td"
include "machine.td"

def Unmatched : ComplexPattern<i32, 2, "selectAddress">;
def : Pat<(i32 (load (Unmatched GPR:$base, i32imm:$offset))), (LDRri $base, $offset)>;
