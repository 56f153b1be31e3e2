// What proofs take the hooks that find addresses to do. Those are Rust, and fold more than this does.
// A rule is proved with the simplest address and with one that has every part.

include "machine.td"

defvar Indexed = (match (G_PTR_ADD $at, (G_PTR_ADD $base, (G_SHL i64:$index, 3)), (G_CONSTANT $offset)),
                        (GICheck "isInt<32>($offset)"));
defvar Everything = (GICase Indexed, (apply (GIYield $base, 8, $index, (GIImm $offset), zero_reg)));

def : GISubRule<"matchAddress", (ins $at), [
  Everything, (GICase (apply (GIYield $at, 1, zero_reg, 0, zero_reg)))]>;
