// Address arithmetic, and casts between pointers and integers. No flag survives: that a sum stays in
// bounds says nothing of its parts in another order.

// An offset that is as wide as its pointer wraps as addresses do.
def : GIDefine<"wrapsAlike(pointer, offset)", "width(pointer) == width(offset)">;
// In other address spaces the bits of a pointer need not be an address.
def : GIDefine<"isIntegral(pointer, offset)", "addressSpace(pointer) == 0 && wrapsAlike(pointer, offset)">;

// `(p + c1) + c2` becomes `p + (c1 + c2)`, unless an access folds `c2` and would not fold the sum.
def ptr_add_immed_chain : Rewrite<
  (match (G_PTR_ADD $dst, (G_PTR_ADD $base, GIInts:$first), GIInts:$second), (GISameType $first, $second),
         (GILet $total, "sext($first + $second, width($dst))"), (GIWhere [{
           wrapsAlike($dst, $second) && (width($dst) > 64 || !losesOffset($dst, $second, $total)) }])),
  (apply (GISpendMove), (G_PTR_ADD $dst, $base, GITypeOf<"$second">:$total))>;

def OffsetWithin : GIVariable<(ins (G_PTR_ADD $dst, $base, (G_ADD $x, GIInts:$c):$inner),
                                   (G_PTR_ADD $dst, (G_PTR_ADD $base, GIInts:$c):$inner, $x))>;

// The constant goes last, where an access can fold it. One that adds two registers for nothing must
// not lose that for a constant that it cannot fold.
def reassoc_ptradd : Rewrite<
  (match OffsetWithin, (GIHasOneUse $inner), (GISameType $x, $c), (GIWhere [{
           wrapsAlike($dst, $c) && !isConstant($x) && (width($dst) > 64 || !losesIndex($dst, $c)) }])),
  (apply (GISpendMove), (G_PTR_ADD $dst, (G_PTR_ADD $base, $x), $c))>;

def const_ptradd_to_i2p : Rewrite<
  (match (G_PTR_ADD $dst, GIInts:$base, GIInts:$offset),
         (GIWhere "isIntegral($dst, $offset) && !isVector($dst)")),
  (apply (G_CONSTANT $dst, (GIValue "$base + $offset")))>;

def ptr_add_with_zero : Rewrite<
  (match (G_PTR_ADD $dst, 0, $offset), (GIWhere "isIntegral($dst, $offset)")),
  (apply (G_INTTOPTR $dst, $offset))>;

def p2i_to_i2p : Rewrite<
  (match (G_INTTOPTR $dst, (G_PTRTOINT $p):$bits), (GISameType $dst, $p),
         (GIWhere "width($bits) >= width($p)")),
  (apply (GIReplaceReg $dst, $p))>;

// The pointer between must cut off nothing that is kept.
def i2p_to_p2i : Rewrite<
  (match (G_PTRTOINT $dst, (G_INTTOPTR $x):$p), (GIWhere "min(width($dst), width($x)) <= width($p)")),
  (apply (Resized<Zext> $dst, $x))>;

def add_p2i_to_ptradd : Rewrite<
  (match (G_ADD $dst, (G_PTRTOINT $p), $x, GICommutable), (GIWhere "isIntegral($p, $x)")),
  (apply (G_PTRTOINT $dst, (G_PTR_ADD $p, $x)))>;

def pointers : GICombineGroup<[
  const_ptradd_to_i2p, ptr_add_with_zero, ptr_add_immed_chain, reassoc_ptradd, p2i_to_i2p,
  i2p_to_p2i, add_p2i_to_ptradd]>;
