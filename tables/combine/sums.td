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

// The least value is its own negation, so there the sum overflows where the difference did not.
def sub_to_add : Rewrite<
  (match (G_SUB $dst, $x, GIInts:$c)),
  (apply (G_ADD $dst, $x, (GIValue "-$c"), (GIKeepFlags $dst, NoSWrap, "$c != -signBit($c)")))>;

// With `sub_to_add` and `gather_constants`, only a constant to subtract from is left to fold.
def fold_offsets : GIRule<[
  (GICase (match (G_ADD $dst, (G_SUB GIInts:$a, $x):$inner, GIInts:$b), (GIHasOneUse $inner)),
          (apply (G_SUB $dst, (GIValue "$a + $b"), $x))),
  (GICase (match (G_SUB $dst, GIInts:$a, (G_ADD $x, GIInts:$b):$inner), (GIHasOneUse $inner)),
          (apply (G_SUB $dst, (GIValue "$a - $b"), $x))),
  (GICase (match (G_SUB $dst, GIInts:$a, (G_SUB GIInts:$b, $x):$inner), (GIHasOneUse $inner)),
          (apply (G_ADD $dst, $x, (GIValue "$a - $b"))))]>;

def Associative : GIOpcodes<!listconcat([G_ADD, G_MUL], Logic, Extremes)>;
def gather_constants : Rewrite<
  (match (Associative $dst, (Associative $x, GIInts:$a), GIInts:$b)),
  (apply (Associative $dst, $x, (GIValue "folded(Associative, $a, $b)")))>;

// `(x + c) + y` becomes `(x + y) + c`, where the constant can meet others or join an address.
def reassoc_comm_binops : Rewrite<
  (match (G_ADD $dst, (G_ADD $x, GIInts:$c):$inner, $y, GICommutable), (GIHasOneUse $inner),
         (GIWhere "!isConstant($y) && !isConstant($x)")),
  (apply (GISpendMove), (G_ADD $dst, (G_ADD $x, $y), $c))>;

def sums : GICombineGroup<[
  cancel_term, cancel_to_negation, cancel_to_difference, sub_of_negation, fold_offsets,
  gather_constants, reassoc_comm_binops, sub_to_add]>;
