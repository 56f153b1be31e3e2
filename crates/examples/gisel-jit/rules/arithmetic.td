// Constants, arithmetic and changes of width.

foreach w = All in
  def constant_ # w : Rule<(G_CONSTANT w.Type:$d, $c), (At<"MOV", w, "ri">.Code $d, (GIImm $c))>;
class ShortConstant<string fits, Instruction move>
    : GISelectRule<(match (G_CONSTANT i64:$d, $c), (GICheck fits)), (apply (move $d, (GIImm $c)))>;
def constant_unsigned : ShortConstant<"isUInt<32>($c)", MOV32ri64>;
def constant_negative : ShortConstant<"$c < 0 && isInt<32>($c)", MOV64ri32>;

multiclass Binary<Instruction generic, string stem, Width w> {
  defvar constant = !cast<ImmLeaf>("imm_" # w);
  defvar options = !if(!eq(generic, G_SUB), (generic), (generic GICommutable));
  def NAME : Rule<(generic w.Type:$d, $a, $b), (At<stem, w, "rr">.Code $d, $a, $b)>;
  def _constant : Rule<(generic w.Type:$d, $a, constant:$b),
                       (At<stem, w, !if(!eq(generic, G_MUL), "r", "") # w.RI>.Code $d, $a, $b)>;
  def _load : Rule<!con((generic w.Type:$d, $a, (G_LOAD Address:$at)), options),
                   (At<stem, w, "rm">.Code $d, $a, $at)>;
}

foreach w = All in {
  defm add_ # w : Binary<G_ADD, "ADD", w>;
  defm sub_ # w : Binary<G_SUB, "SUB", w>;
  defm and_ # w : Binary<G_AND, "AND", w>;
  defm or_ # w  : Binary<G_OR, "OR", w>;
  defm xor_ # w : Binary<G_XOR, "XOR", w>;
}
foreach w = Wide in defm mul_ # w : Binary<G_MUL, "IMUL", w>;

// The low bits of these depend only on the low bits of their inputs.
foreach w = Narrow in def mul_ # w : GISelectRule<(match (G_MUL w.Type:$d, $a, $b)),
                                                   (apply WideA, WideB, (IMUL64rr $r, $x, $y), LowOfR)>;
def negate : Rule<(CL_NEG $d, $a), (NEG64r $d, $a)>;
def add_scaled : GISelectRule<
  (match (G_ADD $d, $a, (CL_SHL $b, (G_CONSTANT $count)), GICommutable),
         (GICheck "$count >= 1 && $count <= 3")),
  (apply (LEA64r $d, $a, (GIExpr "1 << $count"), $b, 0, zero_reg))>;

// The condition holds if the second input is the result.
class Extreme<Instruction generic, Width w, int second> : GISelectRule<
  (match (generic w.Type:$d, $a, $b)),
  (apply (At<"CMP", w, "rr">.Code $a, $b), WideA, WideB, (CMOV64rr $r, $x, $y, second), LowOfR)>;

class Overflow<Instruction generic, Width w, dag compute, int condition> : GISelectRule<
  (match (generic w.Type:$d, $overflows, $a, $b)), !con(compute, (apply (SETCCr $overflows, condition)))>;

foreach w = All in {
  def smin_ # w : Extreme<G_SMIN, w, COND_G>;
  def smax_ # w : Extreme<G_SMAX, w, COND_L>;
  def umin_ # w : Extreme<G_UMIN, w, COND_A>;
  def umax_ # w : Extreme<G_UMAX, w, COND_B>;

  // Negation sets the flags as a comparison of 0 with the input would.
  def abs_ # w : GISelectRule<
    (match (G_ABS w.Type:$d, $a)),
    (apply (At<"NEG", w, "r">.Code $negated, $a), WideA, (COPY GR64:$y, $negated),
           (CMOV64rr $r, $y, $x, COND_L), LowOfR)>;

  defvar sum = (apply (At<"ADD", w, "rr">.Code $d, $a, $b));
  defvar difference = (apply (At<"SUB", w, "rr">.Code $d, $a, $b));
  def uaddo_ # w : Overflow<G_UADDO, w, sum, COND_B>;
  def saddo_ # w : Overflow<G_SADDO, w, sum, COND_O>;
  def usubo_ # w : Overflow<G_USUBO, w, difference, COND_B>;
  def ssubo_ # w : Overflow<G_SSUBO, w, difference, COND_O>;

  if !ge(w.Bits, 32) then
    def add_or_trap_ # w : GISelectRule<(match (CL_UADD_OR_TRAP w.Type:$d, $a, $b, $code)),
                                        !con(sum, (apply (EXIT_IF COND_B, $code)))>;
  if !le(w.Bits, 32) then {
    def zext64_ # w : Rule<(G_ZEXT i64:$d, w.Type:$a), (Op<"ZEXT64rr" # w.Bits>.Code $d, $a)>;
    if !lt(w.Bits, 32) then def zext_ # w : Rule<(G_ZEXT $d, w.Type:$a), (w.ZeroExtend $d, $a)>;
    def sext_ # w : Rule<(G_SEXT $d, w.Type:$a), (w.SignExtend $d, $a)>;
  }
}

// A wide product is in a pair of registers.
multiclass WideProduct<Instruction high, Instruction checked, Width w, string stem> {
  defvar multiply = (apply (COPY RAX, $a), (At<stem, w, "r">.Code $b));
  def _high : GISelectRule<(match (high w.Type:$d, $a, $b)), !con(multiply, (apply (COPY $d, RDX)))>;
  def _checked : Overflow<checked, w, !con(multiply, (apply (COPY $d, RAX))), COND_O>;
}
foreach w = Wide in {
  defm umul_ # w : WideProduct<G_UMULH, G_UMULO, w, "MUL">;
  defm smul_ # w : WideProduct<G_SMULH, G_SMULO, w, "IMUL">;
}

// A narrow one fits 32 bits. It has overflowed unless it is the extension of its low half.
multiclass NarrowProduct<Instruction high, Instruction checked, Width w, Instruction extend> {
  defvar multiply = (apply (IMUL32rr $product, (extend $a), (extend $b)));
  def _high : GISelectRule<(match (high w.Type:$d, $a, $b)),
                           !con(multiply, (apply (SHR32ri $r, $product, w.Bits), LowOfR))>;
  def _checked : Overflow<checked, w,
    !con(multiply, (apply (COPY w.Regs:$r, $product), LowOfR, (CMP32rr (extend $r), $product))), COND_NE>;
}
foreach w = Narrow in {
  defm umul_ # w : NarrowProduct<G_UMULH, G_UMULO, w, w.ZeroExtend>;
  defm smul_ # w : NarrowProduct<G_SMULH, G_SMULO, w, Op<"MOVSX32rr" # w.Bits>.Code>;
}

def truncate : Rule<(G_TRUNC $d, $a), (COPY $d, $a)>;
