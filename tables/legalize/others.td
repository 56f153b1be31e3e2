// Pointers, parts of values, atomics and hints.

def Address : GIType<"withWidth($dst, width($dst))">;
def OnPointer : GIOpcodes<[G_PTR_ADD, G_PTRMASK]>;
def OnAddress : GIOpcodes<[G_ADD, G_AND], OnPointer>;

def expand_pointer_arithmetic : GIRule<[
  (GICase (match (OnPointer $dst, $a, Address:$b)),
          (apply (G_INTTOPTR $dst, (OnAddress (G_PTRTOINT $a), $b)))),
  (GICase (match (G_PTR_ADD $dst, $a, $b), (GIWhere "width($b) < width($a)")),
          (apply (G_PTR_ADD $dst, $a, (Address (G_SEXT $b))))),
  (GICase (match (G_PTR_ADD $dst, $a, $b), (GIWhere "width($b) > width($a)")),
          (apply (G_PTR_ADD $dst, $a, (Address (G_TRUNC $b)))))]>;

defvar OfScalars = (GIWhere "isScalar($dst) && isScalar($a)");

def expand_extract : Expansion<
  (match (G_EXTRACT $dst, $a, $low), OfScalars),
  (apply (G_TRUNC $dst, (G_LSHR $a, (Input (GIValue "$low")))))>;

def expand_insert : Expansion<
  (match (G_INSERT $dst, $whole, $a, $low), OfScalars),
  (apply (G_OR $dst, (G_AND $whole, (GIValue "mask(width($dst)) ^ mask(width($a)) << $low")),
                     (G_SHL (G_ZEXT $a), (Same (GIValue "$low")))))>;

def expand_compare_exchange : Expansion<
  (match (G_ATOMIC_CMPXCHG_WITH_SUCCESS $dst, $stored, $address, $a, $new)),
  (apply FrozenA, (G_ATOMIC_CMPXCHG $found, $address, $x, $new), (GIReplaceReg $dst, $found),
         (G_ICMP $stored, ICMP_EQ, $found, $x))>;

def expand_atomic_subtraction : Expansion<
  (match (G_ATOMICRMW_SUB $dst, $address, $a),
         (GIWhere "isLegal(G_ATOMICRMW_ADD, $dst) || isLegal(G_ATOMICRMW_ADD, doubled($dst))")),
  (apply (G_ATOMICRMW_ADD $dst, $address, (Negated $a)))>;

def expand_zeroing : Expansion<
  (match (G_BZERO $address, $length, $tail)), (apply (G_MEMSET $address, (i8 0), $length, $tail))>;

def drop_prefetch : Expansion<(match (G_PREFETCH $address, $writes, $locality, $data)), (apply (GIEraseRoot))>;

def expand_trap : GIRule<[
  (GICase (match (G_UBSANTRAP $kind)), (apply (G_TRAP))),
  (GICase (match (G_DEBUGTRAP)), (apply (G_TRAP)))]>;

def others : GICombineGroup<[
  expand_pointer_arithmetic, expand_extract, expand_insert, expand_compare_exchange,
  expand_atomic_subtraction, expand_zeroing, drop_prefetch, expand_trap]>;
