include "prelude/Prelude.td"
include "machine.td"

def : Pat<(add GPR:$a, GPR:$b), (ADDrr $a, $b)>;
