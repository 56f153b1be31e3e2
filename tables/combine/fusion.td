// Fused multiply-add. It rounds once where the two instructions round twice, so both must have
// `contract`, and the target must say that it pays.

def : GIDefine<"fusesAs(op, t)",
  "isLegalized() && hasFmad(t) ? op == G_FMAD : op == G_FMA && isFmaFaster(t)">;

// `$u * $v`, through a negation and an extension in either order.
defvar Multiplied = (G_FMUL:$mul $u, $v, (MIFlags FmContract));
def Product : GIVariable<(ins Multiplied, (G_FNEG Multiplied), (G_FPEXT Multiplied),
                              (G_FNEG (G_FPEXT:$link Multiplied)), (G_FPEXT (G_FNEG:$link Multiplied)))>;
def Negates : GIVariable<(ins 0, 1, 0, 1, 1), Product>;
def Widens : GIVariable<(ins 0, 0, 1, 1, 1), Product>;
def Link : GIVariable<(ins "$mul", "$mul", "$mul", "$link", "$link"), Product>;

// Other users of a step with `nsz` might see a zero of the other sign than the sum does.
def : GIDefine<"mayFuse(product, sum)", [{
  (!Negates || keepsSigns(product) && keepsSigns($mul)) && (!Widens || foldsFpext($mul, sum))
  && (uses(product) == 1 && uses(Link) == 1 && uses($mul) == 1
      || fusesAggressively(sum)
         && (has(sum, FmNsz) || !((flags(product) | flags(Link) | flags($mul)) & FmNsz))) }]>;

def WidenedIf : If<(G_FPEXT $out, $x)>;

// The sum may overflow where the pair did not, so it promises nothing of that.
defvar OfBoth = !con((GIKeepFlags $dst, $mul, FmNoNans), Relaxations);

def SumOrDifference : GIVariable<(ins
  (G_FADD $dst, Product:$product, $z, (MIFlags FmContract)),
  (G_FSUB $dst, Product:$product, $z, (MIFlags FmContract)),
  (G_FADD $dst, $z, Product:$product, (MIFlags FmContract)),
  (G_FSUB $dst, $z, Product:$product, (MIFlags FmContract)))>;
def SubtractsZ : GIVariable<(ins 0, 1, 0, 0), SumOrDifference>;
def SubtractsProduct : GIVariable<(ins 0, 0, 0, 1), SumOrDifference>;

// Of two products, the one with fewer uses is fused.
def fuse_multiply_add : Rewrite<
  (match SumOrDifference, (GIWhere [{
           fusesAs(Fused, $dst) && (!(SubtractsZ || SubtractsProduct) || keepsSigns($dst))
           && mayFuse($product, $dst)
           && !(opcode($z) == G_FMUL && has($z, FmContract) && uses($z) < uses($mul)) }])),
  (apply (Fused $dst, (FNegatedIf (GIValue "Negates != SubtractsProduct"), (WidenedIf Widens, $u)),
                      (WidenedIf Widens, $v), (FNegatedIf SubtractsZ, $z), OfBoth))>;

defvar Nested = (Fused:$first $x, $y, Product:$product, (MIFlags FmContract, FmReassoc));
def FirstSum : GIVariable<(ins Nested, (G_FPEXT Nested))>;
def WidensSum : GIVariable<(ins 0, 1), FirstSum>;

// `fma(x, y, u * v) + z` becomes `fma(x, y, fma(u, v, z))`, which also reassociates. Only a target
// that fuses aggressively does so through an extension.
def fuse_nested_multiply_add : Rewrite<
  (match (G_FADD $dst, FirstSum:$sum, $z, (MIFlags FmContract, FmReassoc), GICommutable),
         (GIHasOneUse $sum), (GILet $widens, "Widens || WidensSum"), (GIWhere [{
           fusesAs(Fused, $dst) && uses($first) == 1 && mayFuse($product, $dst)
           && (!$widens || fusesAggressively($dst)) && (!WidensSum || foldsFpext($first, $dst)) }])),
  (apply (Fused $rest, (FNegatedIf Negates, (WidenedIf $widens, $u)), (WidenedIf $widens, $v), $z,
                !con((GIKeepFlags $dst, $first, $mul), Relaxations)),
         (Fused $dst, (WidenedIf WidensSum, $x), (WidenedIf WidensSum, $y), $rest,
                !con((GIKeepFlags $dst, $first), Relaxations)))>;

def fusion : GICombineGroup<[fuse_multiply_add, fuse_nested_multiply_add]>;
