// Loads and stores. The hook `address` folds the arithmetic before them.

def slot_address : Rule<(G_FRAME_INDEX $d, $slot), (Lea_r64_m $d, $slot, zero_reg, 1, 0)>;
// Only for unreachable code, where the selector drops nothing that a rule has folded.
def plain_address : Rule<(CL_ADDRESS $d, $base, $offset), (Lea_r64_m $d, $base, zero_reg, 1, $offset)>;

// A load, an operation and a store to the same place.
multiclass InPlace<Instruction generic, string name, Width w> {
  defvar loaded = (w.Type (G_LOAD $from));
  defvar same = (GIPredicate<"isSameAddress"> $from, $to);
  defvar whole = (GIMemSize w.Bits);
  defvar options = !if(!eq(generic, G_SUB), (generic), (generic GICommutable));
  def NAME : GISelectRule<
    (match (G_STORE !con((generic loaded, $a), options), $to, whole), same),
    (apply (!cast<Instruction>(name # w.RMReg # "_mem") (GIRenderer<"parts", 4> $to), $a))>;
  def _constant : GISelectRule<
    (match (G_STORE (generic loaded, !cast<ImmLeaf>("imm_" # w):$a), $to, whole), same),
    (apply (!cast<Instruction>(name # w.RMImm # "_mem") (GIRenderer<"parts", 4> $to), $a))>;
}

foreach w = All in {
  defvar type = w.Type;
  defvar size = (GIMemSize w.Bits);
  defvar zero = !cast<Instruction>(!if(!eq(w, Qword), Mov_r64_rm64, w.ZeroExtend) # "_mem");
  def load_ # w : Pat<(type (load Address:$at)), (zero Address:$at)>;

  if !ne(w, Qword) then {
    defvar sign = !cast<Instruction>(w.SignExtend # "_mem");
    def uload_ # w : Rule<(G_ZEXTLOAD $d, Address:$at, size), (zero $d, $at)>;
    def sload_ # w : Rule<(G_SEXTLOAD $d, Address:$at, size), (sign $d, $at)>;
    def zext_load_ # w : Rule<(G_ZEXT $d, (G_LOAD Address:$at, size)), (zero $d, $at)>;
    def sext_load_ # w : Rule<(G_SEXT $d, (G_LOAD Address:$at, size)), (sign $d, $at)>;
  }

  // A store may be narrower than its value.
  def store_ # w : Rule<(G_STORE $a, Address:$at, size),
                        (!cast<Instruction>("Mov" # w.RMReg # "_mem") $at, $a)>;
  defvar stored = "SignExtend64<" # w.Bits # ">($a)";
  def store_constant_ # w : GISelectRule<
    (match (G_STORE (G_CONSTANT $a), Address:$at, size), (GICheck !strconcat("isInt<32>(", stored, ")"))),
    (apply (!cast<Instruction>("Mov" # w.RMImm # "_mem") $at, (GIExpr stored)))>;

  let AddedComplexity = 20 in {
    defm add_in_place_ # w : InPlace<G_ADD, "Add", w>;
    defm sub_in_place_ # w : InPlace<G_SUB, "Sub", w>;
    defm and_in_place_ # w : InPlace<G_AND, "And", w>;
    defm or_in_place_ # w  : InPlace<G_OR, "Or", w>;
    defm xor_in_place_ # w : InPlace<G_XOR, "Xor", w>;
  }
}
