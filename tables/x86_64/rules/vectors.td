// Arithmetic on vectors of integers.

class ByLane<Instruction generic, Lanes v, string stem, string letter = v.Letter> : Rule<
  (match (generic (v.Type VECR:$d), $a, $b)), (apply (Op<stem # letter # "rr">.Code $d, $a, $b))>;
class CompareLanes<GICmpPredicate predicate, Lanes v, dag steps, int bonus = 0>
    : Rule<(match (G_ICMP VECR:$d, predicate, (v.Type VECR:$a), VECR:$b)), steps, bonus>;

foreach v = AllLanes in {
  defvar V = (v.Type VECR:$d);
  def undefined_ # v : Rule<(match (G_IMPLICIT_DEF V)), (apply (V_SET0 $d))>;
  def add_ # v : ByLane<G_ADD, v, "PADD">;
  def sub_ # v : ByLane<G_SUB, v, "PSUB">;
  def and_ # v : ByLane<G_AND, v, "ANDPS", "">;
  def or_ # v  : ByLane<G_OR, v, "ORPS", "">;
  def xor_ # v : ByLane<G_XOR, v, "XORPS", "">;
  def and_not_ # v : Rule<(match (G_AND V, (G_XOR $a, -1), $b, GICommutable)), (apply (ANDNPSrr $d, $a, $b))>;

  let Predicates = !if(!eq(v, qwords), [HasSSE41], []<Predicate>) in
  def equal_ # v : CompareLanes<ICMP_EQ, v, (apply (Op<"PCMPEQ" # v.Letter # "rr">.Code $d, $a, $b))>;
  let Predicates = !if(!eq(v, qwords), [HasSSE42], []<Predicate>) in
  def greater_ # v : CompareLanes<ICMP_SGT, v, (apply (Op<"PCMPGT" # v.Letter # "rr">.Code $d, $a, $b))>;

  if !ne(v, qwords) then foreach op = [Direct<G_SMIN, "PMINS">, Direct<G_SMAX, "PMAXS">,
                                       Direct<G_UMIN, "PMINU">, Direct<G_UMAX, "PMAXU">] in {
    defvar is_old = !eq(v.Lane, !if(!eq(!substr(op.Stem, 4), "S"), word, byte));
    let Predicates = !if(is_old, []<Predicate>, [HasSSE41]) in
    def !tolower(op.Stem) # _ # v : ByLane<op.Opcode, v, op.Stem>;
  }
  if !le(v.Lane.Bits, 16) then
    foreach op = [Direct<G_SADDSAT, "PADDS">, Direct<G_UADDSAT, "PADDUS">, Direct<G_SSUBSAT, "PSUBS">,
                  Direct<G_USUBSAT, "PSUBUS">, Direct<G_UAVGCEIL, "PAVG">] in
      def !tolower(op.Stem) # _ # v : ByLane<op.Opcode, v, op.Stem>;

  foreach op = [Direct<G_VSHLI, "PSLL">, Direct<G_VSRLI, "PSRL">, Direct<G_VSRAI, "PSRA">] in
    if !exists<Instruction>(op.Stem # v.Letter # "ri") then
      def !tolower(op.Stem) # _ # v : Rule<(match (op.Opcode V, VECR:$a, $by)),
                                           (apply (Op<op.Stem # v.Letter # "ri">.Code $d, $a, $by))>;
}
def add_to_pointers : ByLane<G_PTR_ADD, qwords, "PADD">;

foreach v = Of<[word]>.Shapes in {
  def multiply_ # v      : ByLane<G_MUL, v, "PMULL">;
  def high_signed_ # v   : ByLane<G_SMULH, v, "PMULH">;
  def high_unsigned_ # v : ByLane<G_UMULH, v, "PMULHU">;
}

// The shuffles that bring the even dwords together, bring the odd ones together, give those twice each,
// and exchange the two.
defvar Evens = 0x08;
defvar OddsTogether = 0x0d;
defvar Odds = 0xf5;
defvar Neighbours = 0xb1;

// PMULUDQ multiplies the even lanes.
foreach v = Of<[dword]>.Shapes in {
  let Predicates = [HasSSE41] in def multiply_ # v : ByLane<G_MUL, v, "PMULL">;
  def multiply_in_pairs_ # v : Rule<
    (match (G_MUL (v.Type VECR:$d), $a, $b)),
    (apply (PMULUDQrr $even, $a, $b), (PMULUDQrr $odd, (PSHUFDri $a, Odds), (PSHUFDri $b, Odds)),
           (PUNPCKLDQrr $d, (PSHUFDri $even, Evens), (PSHUFDri $odd, Evens))), -1>;
  def high_unsigned_ # v : Rule<
    (match (G_UMULH (v.Type VECR:$d), $a, $b)),
    (apply (PMULUDQrr $even, $a, $b), (PMULUDQrr $odd, (PSHUFDri $a, Odds), (PSHUFDri $b, Odds)),
           (PUNPCKLDQrr $d, (PSHUFDri $even, OddsTogether), (PSHUFDri $odd, OddsTogether)))>;
}
def multiply_qwords : Rule<
  (match (G_MUL (v2i64 VECR:$d), $a, $b)),
  (apply (PADDQrr $crossed, (PMULUDQrr (PSHUFDri $a, Odds), $b), (PMULUDQrr (PSHUFDri $b, Odds), $a)),
         (PADDQrr $d, (PMULUDQrr $a, $b), (PSLLQri $crossed, 32)))>;

def equal_qwords_by_halves : CompareLanes<ICMP_EQ, qwords,
  (apply (PCMPEQDrr $halves, $a, $b), (ANDPSrr $d, (PSHUFDri $halves, Neighbours), $halves)), -1>;
// Between equal upper halves, the borrow from the lower ones decides.
def greater_qwords_by_halves : CompareLanes<ICMP_SGT, qwords,
  (apply (ORPSrr $upper, (ANDPSrr (PCMPEQDrr $a, $b), (PSUBQrr $b, $a)), (PCMPGTDrr $a, $b)),
         (PSHUFDri $d, $upper, Odds)), -1>;
