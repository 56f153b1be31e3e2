// Vectors whose lanes change their width.

foreach step = Widenings in {
  defvar Wide = step.Wide.Type;
  defvar Half = step.Half.Type;

  foreach extend = [G_SEXT, G_ZEXT, G_ANYEXT] in {
    defvar stem = !if(!eq(extend, G_SEXT), "SSHLL", "USHLL");
    def extend#"_"#step : Rule<
      (match (extend Wide:$dst, Half:$a)),
      (apply (Op<stem # step.Half.Ints # "_shift">.Code $dst, $a, 0))>;
    def extend#"_high_"#step : Rule<
      (match (extend Wide:$dst, (Half high_half:$a))),
      (apply (Op<stem # step.Full.Ints # "_shift">.Code $dst, $a, 0))>;
  }

  foreach sign = ["S", "U"] in {
    defvar extend = !if(!eq(sign, "S"), G_SEXT, G_ZEXT);
    defvar multiply = Op<"G_" # sign # "MULL">.Code;
    defvar name = "_" # sign # "_" # step;

    def long_product#name : Binary<multiply, Wide, sign # "MULL" # step.Low>;
    def long_product_high#name : Rule<
      (match (multiply Wide:$dst, high_half:$a, high_half:$b)),
      (apply (Op<sign # "MULL" # step.High>.Code $dst, $a, $b))>;
    // The high halves of the long products are the odd lanes.
    def high_product#name : Rule<
      (match (Op<"G_" # sign # "MULH">.Code step.Full.Type:$dst, $a, $b)),
      (apply (COPY FPR64:$low_a, (dsub FPR128:$a)), (COPY FPR64:$low_b, (dsub FPR128:$b)),
             (Op<"UZP2" # step.Full.Ints>.Code $dst,
               (Op<sign # "MULL" # step.Low>.Code $low_a, $low_b),
               (Op<sign # "MULL" # step.High>.Code $a, $b)))>;

    foreach sum = [plus, minus] in {
      defvar stem = sign # sum.Stem;
      def sum#"_long"#name : Rule<
        (match (sum.Opcode Wide:$dst, (extend Half:$a), (extend Half:$b))),
        (apply (Op<stem # "L" # step.Low>.Code $dst, $a, $b))>;
      def sum#"_long_high"#name : Rule<
        (match (sum.Opcode Wide:$dst, (extend (Half high_half:$a)), (extend (Half high_half:$b)))),
        (apply (Op<stem # "L" # step.High>.Code $dst, $a, $b))>;
      defvar accumulate = sign # !if(!eq(sum, plus), "MLAL", "MLSL");
      foreach high = [false, true] in {
        defvar suffix = !if(high, step.High, step.Low);
        defvar left = !if(high, (Half high_half:$b), (Half $b));
        defvar right = !if(high, (Half high_half:$c), (Half $c));
        def sum#"_wide_"#sign#"_"#suffix : Rule<
          (match !con((sum.Opcode Wide:$dst, $a, (extend left)), sum.Options)),
          (apply (Op<stem # "W" # suffix>.Code $dst, $a, $b))>;
        def sum#"_long_product_"#sign#"_"#suffix : Rule<
          (match !con((sum.Opcode Wide:$dst, $a, (multiply left, right):$product), sum.Options),
                 (GIHasOneUse $product)),
          (apply (Op<accumulate # suffix>.Code $dst, $a, $b, $c))>;
      }
    }
  }

  foreach op = [Direct<"TRUNC", "XTN">, Direct<"TRUNC_SSAT_S", "SQXTN">,
                Direct<"TRUNC_SSAT_U", "SQXTUN">, Direct<"TRUNC_USAT_U", "UQXTN">] in
    def op.Opcode#"_"#step : Conversion<op.Opcode, Half, Wide, op.Stem # step.Half.Ints>;
  // Up to half the width, the bits that a shift brings in do not reach the narrow lane.
  foreach shift = [G_VLSHR, G_VASHR] in {
    defvar narrow = Op<"SHRN" # step.Half.Ints # "_shift">.Code;
    defvar in_reach = (GICheck "$by <= " # step.Half.Lane.Bits);
    def shift#"_narrowed_"#step : Rule<
      (match (G_TRUNC Half:$dst, (shift Wide:$a, $by)), in_reach), (apply (narrow $dst, $a, $by))>;
    def shift#"_narrowed_both_"#step : Rule<
      (match (G_CONCAT_VECTORS step.Full.Type:$dst, (G_TRUNC (shift Wide:$a, $by)),
                               (G_TRUNC (shift Wide:$b, $by))), in_reach),
      (apply (narrow $low, $a, $by), (SUBREG_TO_REG FPR128:$started, 0, $low, dsub),
             (Op<"SHRN" # step.Full.Ints # "_shift">.Code $dst, $started, $b, $by))>;
  }
  def narrow_both_#step : Rule<
    (match (G_CONCAT_VECTORS step.Full.Type:$dst, (G_TRUNC Wide:$low), (G_TRUNC Wide:$high))),
    (apply (Op<"UZP1" # step.Full.Ints>.Code $dst, $low, $high))>;
}
