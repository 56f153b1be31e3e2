include "../explain/machine.td"

multiclass Both<SDNode op> {
  def _rr : Pat<(i64 (op GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
  def _ri : Pat<(op GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;
}
defm add : Both<add>;
defm sub : Both<sub>;
def "odd, \"name\"" : Pat<(i64 imm:$c), (LI imm:$c)>;
