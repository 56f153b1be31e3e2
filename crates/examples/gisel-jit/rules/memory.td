// Loads and stores. The hook `address` folds the arithmetic before them.

def slot_address : Rule<(G_FRAME_INDEX $d, $slot), (LEA64r $d, $slot, 1, zero_reg, 0, zero_reg)>;
// Only for unreachable code, where the selector drops nothing that a rule has folded.
def plain_address : Rule<(CL_ADDRESS $d, $base, $offset), (LEA64r $d, $base, 1, zero_reg, $offset, zero_reg)>;

// A load, an operation and a store to the same place.
multiclass InPlace<Instruction generic, string stem, Width w> {
  defvar loaded = (w.Type (G_LOAD $from));
  defvar same = (GIPredicate<"isSameAddress"> $from, $to);
  defvar whole = (GIMemSize w.Bits);
  defvar options = !if(!eq(generic, G_SUB), (generic), (generic GICommutable));
  def NAME : GISelectRule<
    (match (G_STORE !con((generic loaded, $a), options), $to, whole), same),
    (apply (At<stem, w, "mr">.Code (GIRenderer<"parts", 5> $to), $a))>;
  def _constant : GISelectRule<
    (match (G_STORE (generic loaded, !cast<ImmLeaf>("imm_" # w):$a), $to, whole), same),
    (apply (At<stem, w, w.MI>.Code (GIRenderer<"parts", 5> $to), $a))>;
}

foreach w = All in {
  defvar size = (GIMemSize w.Bits);
  def load_ # w : GISelectRule<(match (G_LOAD w.Type:$d, Address:$at)),
                                !if(!ge(w.Bits, 32), (apply (w.Load $d, $at)), (apply (w.Load $r, $at), LowOfR))>;

  if !ne(w, Qword) then {
    defvar load64 = Op<"ZEXT64rm" # w.Bits>.Code;
    def uload64_ # w : Rule<(G_ZEXTLOAD i64:$d, Address:$at, size), (load64 $d, $at)>;
    def zext64_load_ # w : Rule<(G_ZEXT i64:$d, (G_LOAD Address:$at, size)), (load64 $d, $at)>;
    def sload_ # w : Rule<(G_SEXTLOAD $d, Address:$at, size), (w.SignedLoad $d, $at)>;
    def sext_load_ # w : Rule<(G_SEXT $d, (G_LOAD Address:$at, size)), (w.SignedLoad $d, $at)>;
  }
  if !lt(w.Bits, 32) then {
    def uload_ # w : Rule<(G_ZEXTLOAD $d, Address:$at, size), (w.Load $d, $at)>;
    def zext_load_ # w : Rule<(G_ZEXT $d, (G_LOAD Address:$at, size)), (w.Load $d, $at)>;
  }

  // A store may be narrower than its value.
  def store_ # w : Rule<(G_STORE $a, Address:$at, size), (At<"MOV", w, "mr">.Code $at, $a)>;
  defvar stored = "SignExtend64<" # w.Bits # ">($a)";
  def store_constant_ # w : GISelectRule<
    (match (G_STORE (G_CONSTANT $a), Address:$at, size), (GICheck !strconcat("isInt<32>(", stored, ")"))),
    (apply (At<"MOV", w, w.MI>.Code $at, (GIExpr stored)))>;

  let AddedComplexity = 20 in {
    defm add_in_place_ # w : InPlace<G_ADD, "ADD", w>;
    defm sub_in_place_ # w : InPlace<G_SUB, "SUB", w>;
    defm and_in_place_ # w : InPlace<G_AND, "AND", w>;
    defm or_in_place_ # w  : InPlace<G_OR, "OR", w>;
    defm xor_in_place_ # w : InPlace<G_XOR, "XOR", w>;
  }
}
