// Terms that cancel, and constants gathered from a chain of operations.

// `(x - y) + y`, `(x + y) - y`, `y - (y - x)` and `(x ^ y) ^ y`.
def cancel_term : IsOperand<[
  (G_ADD $dst, (G_SUB $x, $y), $y, GICommutable),
  (G_SUB $dst, (G_ADD $x, $y, GICommutable), $y),
  (G_SUB $dst, $y, (G_SUB $y, $x)),
  (G_XOR $dst, (G_XOR $x, $y, GICommutable), $y, GICommutable)]>;

// `y - (x + y)` and `(y - x) - y`.
def cancel_to_negation : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_SUB $dst, $y, (G_ADD $x, $y, GICommutable)),
                 (G_SUB $dst, (G_SUB $y, $x), $y)], (ins $x)> $dst, $x)),
  (apply (G_SUB $dst, 0, $x))>;

// `x + (0 - y)`, `(x - z) + (z - y)` and `z + (x - (y + z))`.
def cancel_to_difference : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_ADD $dst, $x, (G_SUB 0, $y), GICommutable),
                 (G_ADD $dst, (G_SUB $x, $z), (G_SUB $z, $y), GICommutable),
                 (G_ADD $dst, $z, (G_SUB $x, (G_ADD $y, $z, GICommutable)), GICommutable)],
                (ins $x, $y)> $dst, $x, $y)),
  (apply (G_SUB $dst, $x, $y))>;

def sub_of_negation : GICombineRule<(defs root:$dst),
  (match (G_SUB $dst, $x, (G_SUB 0, $y))),
  (apply (G_ADD $dst, $x, $y))>;

def sub_to_add : ByShape<"matchCombineSubToAdd", Of<[G_SUB], Constants>.Right>;

// With `sub_to_add` and `gather_constants`, only a constant to subtract from is left to fold.
def fold_offsets : ByShape<"foldOffsets", [
  (G_ADD $dst, (G_SUB GIConst:$a, ?), GIConst:$b),
  (G_SUB $dst, GIConst:$a, (G_ADD ?, GIConst:$b)),
  (G_SUB $dst, GIConst:$a, (G_SUB GIConst:$b, ?))]>;

def gather_constants : ByShape<"gatherConstants", !listflatten(
  !foreach(op, !listconcat([G_ADD, G_MUL], Logic, Extremes),
           !foreach(constant, Constants, (op $dst, (op ?, constant), ?))))>;

def reassoc_comm_binops : ByShape<"matchReassocCommBinOp",
  !foreach(constant, Constants, (G_ADD $dst, (G_ADD ?, constant), ?, GICommutable))>;

def sums : GICombineGroup<[
  cancel_term, cancel_to_negation, cancel_to_difference, sub_of_negation, fold_offsets,
  gather_constants, reassoc_comm_binops, sub_to_add]>;
