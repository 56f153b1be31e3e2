include "../explain/machine.td"

def : Pat<(i64 (setlt (i64 GPR:$a), GPR:$b)), (RR GPR:$a, GPR:$b)>;
def : Pat<(i64 (mul GPR:$a, GPR:$b)), (RR2 GPR:$a, GPR:$b)>;
