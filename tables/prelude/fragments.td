// Common pieces of pattern.

def not     : PatFrag<(ops node:$x), (xor node:$x, -1)>;
def vnot    : PatFrag<(ops node:$x), (xor node:$x, immAllOnesV)>;
def ineg    : PatFrag<(ops node:$x), (sub 0, node:$x)>;
def zanyext : PatFrags<(ops node:$x), [(zext node:$x), (anyext node:$x)]>;

def zext_nneg   : PatFrag<(ops node:$x), (zext node:$x)> { let GIFlags = ["nneg"]; }
def or_disjoint : PatFrag<(ops node:$a, node:$b), (or node:$a, node:$b)> {
  let GIFlags = ["disjoint"];
}
foreach op = [fadd, fsub, fmul] in
  def op # _contract : PatFrag<(ops node:$a, node:$b), (op node:$a, node:$b)> {
    let GIFlags = ["contract"];
  }

// any_fadd and kin match the plain and the strict opcode.
foreach op = [fadd, fsub, fmul, fdiv] in
  def any_ # op : PatFrags<(ops node:$a, node:$b),
    [(op node:$a, node:$b), (!cast<SDNode>("strict_" # op) node:$a, node:$b)]>;
def any_fsqrt : PatFrags<(ops node:$x), [(fsqrt node:$x), (strict_fsqrt node:$x)]>;
def any_fma : PatFrags<(ops node:$a, node:$b, node:$c),
  [(fma node:$a, node:$b, node:$c), (strict_fma node:$a, node:$b, node:$c)]>;

// seteq, setult, setoge and so on.
foreach cc = ["eq", "ne", "gt", "ge", "lt", "le", "ugt", "uge", "ult", "ule", "ueq", "une",
              "oeq", "one", "ogt", "oge", "olt", "ole", "o", "uo"] in
  def "set" # cc : PatFrag<(ops node:$a, node:$b),
                           (setcc node:$a, node:$b, !cast<CondCode>("SET" # !toupper(cc)))>;

class LoadFrag<SDPatternOperator base> : PatFrag<(ops node:$at), (base node:$at)> {
  let IsLoad = true;
}
class StoreFrag<SDPatternOperator base>
    : PatFrag<(ops node:$value, node:$at), (base node:$value, node:$at)> {
  let IsStore = true;
}
class AtomicFrag<dag params, SDPatternOperator base> : PatFrag<params, !setdagop(params, base)> {
  let IsAtomic = true;
}

def load       : LoadFrag<ld> { let IsNonExtLoad = true; }
def extload    : LoadFrag<ld> { let IsAnyExtLoad = true; }
def sextload   : LoadFrag<ld> { let IsSignExtLoad = true; }
def zextload   : LoadFrag<ld> { let IsZeroExtLoad = true; }
def store      : StoreFrag<st> { let IsTruncStore = false; }
def truncstore : StoreFrag<st> { let IsTruncStore = true; }

// extloadi8, sextloadi16, truncstorei32 and so on.
foreach vt = [i1, i8, i16, i32] in let MemoryVT = vt in {
  foreach base = [extload, sextload, zextload] in
    def base # vt : LoadFrag<base>;
  def truncstore # vt : StoreFrag<truncstore>;
}

def atomic_load_nonext : AtomicFrag<(ops node:$at), atomic_load> { let IsNonExtLoad = true; }
def atomic_load_aext   : AtomicFrag<(ops node:$at), atomic_load> { let IsAnyExtLoad = true; }
def atomic_load_sext   : AtomicFrag<(ops node:$at), atomic_load> { let IsSignExtLoad = true; }
def atomic_load_zext   : AtomicFrag<(ops node:$at), atomic_load> { let IsZeroExtLoad = true; }

// One fragment for each ordering of `base`: NAME_monotonic, NAME_acquire and so on.
multiclass AtomicOrderings<dag params, SDPatternOperator base> {
  def _monotonic : AtomicFrag<params, base> { let IsAtomicOrderingMonotonic = true; }
  def _acquire   : AtomicFrag<params, base> { let IsAtomicOrderingAcquire = true; }
  def _release   : AtomicFrag<params, base> { let IsAtomicOrderingRelease = true; }
  def _acq_rel   : AtomicFrag<params, base> { let IsAtomicOrderingAcquireRelease = true; }
  def _seq_cst   : AtomicFrag<params, base> { let IsAtomicOrderingSequentiallyConsistent = true; }
}

multiclass AtomicUpdate<dag params, SDPatternOperator base, ValueType vt> {
  def NAME : AtomicFrag<params, base> { let MemoryVT = vt; }
  defm NAME : AtomicOrderings<params, !cast<PatFrag>(NAME)>;
}

foreach vt = [i8, i16, i32, i64] in {
  // atomic_load_zext_8, atomic_store_32 and so on.
  let MemoryVT = vt in {
    foreach base = [atomic_load_nonext, atomic_load_aext, atomic_load_sext, atomic_load_zext] in
      def base # _ # vt.Size : AtomicFrag<(ops node:$at), base>;
    def atomic_store_ # vt.Size : AtomicFrag<(ops node:$value, node:$at), atomic_store>;
  }
  // atomic_load_azext_8 is an any- or zero-extending load; atomic_load_asext_8 likewise.
  foreach ext = ["zext", "sext"] in
    def atomic_load_a # ext # _ # vt.Size : PatFrags<(ops node:$at),
      [(!cast<PatFrag>("atomic_load_aext_" # vt.Size) node:$at),
       (!cast<PatFrag>("atomic_load_" # ext # "_" # vt.Size) node:$at)]>;

  // atomic_swap_i32, atomic_load_add_i64_acquire and so on.
  foreach base = [atomic_swap, atomic_load_add, atomic_load_sub, atomic_load_and, atomic_load_nand,
                  atomic_load_or, atomic_load_xor, atomic_load_min, atomic_load_max,
                  atomic_load_umin, atomic_load_umax] in
    defm base # _ # vt : AtomicUpdate<(ops node:$at, node:$value), base, vt>;
  defm atomic_cmp_swap_ # vt
      : AtomicUpdate<(ops node:$at, node:$old, node:$new), atomic_cmp_swap, vt>;
}
