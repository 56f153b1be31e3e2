// Arithmetic that also reports a carry or an overflow.

def settle_carry :
  GIHelperRule<"settleCarry", [G_UADDO, G_SADDO, G_USUBO, G_SSUBO, G_UMULO, G_SMULO]>;

// Two reads of undef need not agree, so their sum could be odd.
class Doubles<Instruction product, Instruction sum> : GICombineRule<(defs root:$dst),
  (match (product $dst, $carry, $x, 2), (GIPredicate<"isNotUndef"> $x)),
  (apply (sum $dst, $carry, $x, $x))>;
def umulo_by_2 : Doubles<G_UMULO, G_UADDO>;
def smulo_by_2 : Doubles<G_SMULO, G_SADDO>;

class NoCarryIn<Instruction chained, Instruction first> : GICombineRule<(defs root:$dst),
  (match (chained $dst, $carry, $x, $y, 0)),
  (apply (first $dst, $carry, $x, $y))>;
def uadde_to_uaddo : NoCarryIn<G_UADDE, G_UADDO>;
def sadde_to_saddo : NoCarryIn<G_SADDE, G_SADDO>;
def usube_to_usubo : NoCarryIn<G_USUBE, G_USUBO>;
def ssube_to_ssubo : NoCarryIn<G_SSUBE, G_SSUBO>;

def addo_of_add : ByShape<"gatherAddends", [
  (G_UADDO $dst, ?, (G_ADD ?, ?, (MIFlags NoUWrap)), ?),
  (G_SADDO $dst, ?, (G_ADD ?, ?, (MIFlags NoSWrap)), ?)]>;

def overflow : GICombineGroup<[
  settle_carry, umulo_by_2, smulo_by_2, uadde_to_uaddo, sadde_to_saddo, usube_to_usubo,
  ssube_to_ssubo, addo_of_add]>;
