// Arithmetic that also reports a carry or an overflow.

def settle_carry :
  GIHelperRule<"settleCarry", [G_UADDO, G_SADDO, G_USUBO, G_SSUBO, G_UMULO, G_SMULO]>;

def carry_alone : GIHelperRule<"compareForCarry", [G_UADDO, G_SADDO, G_USUBO, G_SSUBO]>;

def umulo_by_2 : ByShape<"matchMulOBy2", [(G_UMULO $dst, ?, ?, 2)]>;
def smulo_by_2 : ByShape<"matchMulOBy2", [(G_SMULO $dst, ?, ?, 2)]>;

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
  ssube_to_ssubo, addo_of_add, carry_alone]>;
