// Constants, arithmetic and changes of width.

def uimm32 : ImmLeaf<i64, [{ return isUInt<32>(Imm); }]>;
foreach w = Narrow # [Dword] in
  def constant_ # w : Rule<(G_CONSTANT w.Type:$d, $c), (Mov_r32_imm32 $d, (GIImm $c))>;
def constant_unsigned : Pat<(i64 uimm32:$c), (Mov_r32_imm32 imm:$c)>;
def constant_signed   : Pat<(i64 imm_Qword:$c), (Mov_rm64_imm32 imm:$c)>;
def constant_long     : Pat<(i64 imm:$c), (Mov_r64_imm64 imm:$c)>;

multiclass Binary<SDNode node, string name, Width w> {
  defvar type = w.Type;
  defvar constant = !cast<ImmLeaf>("imm_" # w);
  def NAME : Pat<(type (node type:$a, type:$b)), (!cast<Instruction>(name # w.RegRM) $a, $b)>;
  def _constant : Pat<(type (node type:$a, constant:$b)),
                      (!cast<Instruction>(name # !if(!eq(node, mul), w.RegRMImm, w.RMImm)) $a, imm:$b)>;
  def _load : Pat<(type (node type:$a, (load Address:$at))),
                  (!cast<Instruction>(name # w.RegRM # "_mem") $a, Address:$at)>;
}

foreach w = All in {
  defm add_ # w : Binary<add, "Add", w>;
  defm sub_ # w : Binary<sub, "Sub", w>;
  defm and_ # w : Binary<and, "And", w>;
  defm or_ # w  : Binary<or, "Or", w>;
  defm xor_ # w : Binary<xor, "Xor", w>;
}
foreach w = Wide in defm mul_ # w : Binary<mul, "Imul", w>;

// The low bits of these depend only on the low bits of their inputs.
foreach w = Narrow in def mul_ # w : Rule<(G_MUL w.Type:$d, $a, $b), (Imul_r32_rm32 $d, $a, $b)>;
def negate : Rule<(CL_NEG $d, $a), (Neg_rm64 $d, $a)>;
def add_scaled : GISelectRule<
  (match (G_ADD $d, $a, (CL_SHL $b, (G_CONSTANT $count)), GICommutable),
         (GICheck "$count >= 1 && $count <= 3")),
  (apply (Lea_r64_m $d, $a, $b, (GIExpr "1 << $count"), 0))>;

// The predicate holds if the second input is the result.
class Extreme<Instruction generic, Width w, GICmpPredicate second> : GISelectRule<
  (match (generic w.Type:$d, $a, $b)),
  (apply (!cast<Instruction>("Cmp" # w.RegRM) $a, $b), (Cmovcc_r64_rm64 $d, $a, $b, second))>;

class Overflow<Instruction generic, Width w, dag compute, dag test>
    : GISelectRule<(match (generic w.Type:$d, $overflows, $a, $b)), (apply compute, test)>;
defvar Carry = (Setcc_rm8 $overflows, ICMP_ULT);
defvar Signed = (Seto_rm8 $overflows);

foreach w = All in {
  def smin_ # w : Extreme<G_SMIN, w, ICMP_SGT>;
  def smax_ # w : Extreme<G_SMAX, w, ICMP_SLT>;
  def umin_ # w : Extreme<G_UMIN, w, ICMP_UGT>;
  def umax_ # w : Extreme<G_UMAX, w, ICMP_ULT>;

  // Negation sets the flags as a comparison of 0 with the input would.
  def abs_ # w : GISelectRule<
    (match (G_ABS w.Type:$d, $a)),
    (apply (!cast<Instruction>("Neg" # w.RM) $negated, $a),
           (Cmovcc_r64_rm64 $d, $negated, $a, ICMP_SLT))>;

  defvar sum = (!cast<Instruction>("Add" # w.RegRM) $d, $a, $b);
  defvar difference = (!cast<Instruction>("Sub" # w.RegRM) $d, $a, $b);
  defvar unsigned = !cast<Instruction>("Mul" # w.RM);
  defvar signed = !cast<Instruction>("Imul" # w.RM);
  def uaddo_ # w : Overflow<G_UADDO, w, sum, Carry>;
  def saddo_ # w : Overflow<G_SADDO, w, sum, Signed>;
  def usubo_ # w : Overflow<G_USUBO, w, difference, Carry>;
  def ssubo_ # w : Overflow<G_SSUBO, w, difference, Signed>;
  def umulo_ # w : Overflow<G_UMULO, w, (unsigned $d, ?, $a, $b), Signed>;
  def smulo_ # w : Overflow<G_SMULO, w, (signed $d, ?, $a, $b), Signed>;

  if !ge(w.Bits, 32) then
    def add_or_trap_ # w : GISelectRule<(match (CL_UADD_OR_TRAP w.Type:$d, $a, $b, $code)),
                                        (apply sum, (TRAP_IF ICMP_ULT, $code))>;
  if !ge(w.Bits, 16) then {
    def umulh_ # w : Rule<(G_UMULH w.Type:$d, $a, $b), (unsigned ?, $d, $a, $b)>;
    def smulh_ # w : Rule<(G_SMULH w.Type:$d, $a, $b), (signed ?, $d, $a, $b)>;
  }
  if !le(w.Bits, 32) then {
    def zext_ # w : Rule<(G_ZEXT $d, w.Type:$a), (w.ZeroExtend $d, $a)>;
    def sext_ # w : Rule<(G_SEXT $d, w.Type:$a), (w.SignExtend $d, $a)>;
  }
}

class HighByte<Instruction generic, Instruction multiply> : GISelectRule<
  (match (generic i8:$d, $a, $b)),
  (apply (multiply $product, ?, $a, $b), (Shr_rm32_imm8 $d, $product, 8))>;
def umulh_Byte : HighByte<G_UMULH, Mul_rm8>;
def smulh_Byte : HighByte<G_SMULH, Imul_rm8>;

def truncate : Rule<(G_TRUNC $d, $a), (COPY GPR:$d, GPR:$a)>;
