// Branches, selects and traps.

// A test of two registers, as a branch makes it and as a select numbers it.
class Test<Instruction branch, int number> {
  Instruction Branch = branch;
  int Number = number;
}
def IfEqual           : Test<BEQ, 0>;
def IfNotEqual        : Test<BNE, 1>;
def IfLess            : Test<BLT, 2>;
def IfNotLess         : Test<BGE, 3>;
def IfUnsignedLess    : Test<BLTU, 4>;
def IfUnsignedNotLess : Test<BGEU, 5>;

// `condition` and `inputs` each hold operands: one to match, and the two to test.
class Branch<dag condition, Test test, dag inputs, list<dag> conditions = []>
    : Rule<!con(!setdagop(condition, G_BRCOND), (G_BRCOND $to)),
           !setdagop(!con(inputs, (ops $to)), test.Branch), conditions>;

class Select<dag result, RegisterClass registers, dag condition, Test test, dag inputs>
    : Rule<!setdagop(!con(result, condition, (ops $yes, $no)), G_SELECT),
           !setdagop(!con((ops $d), inputs, (ops test.Number, $yes, $no)),
                     !cast<Instruction>("Select_" # registers # "_Using_CC_GPR"))>;

multiclass Condition<dag condition, Test test, dag inputs> {
  def branch_ # NAME : Branch<condition, test, inputs>;
  def select_ # NAME : Select<(ops GPR:$d), GPR, condition, test, inputs>;
  foreach format = Formats in let Predicates = [format.Holds] in
    def select_ # NAME # _ # format
        : Select<(ops (format.Type FPRB:$d)), format.Class, condition, test, inputs>;
}

multiclass Straight<GICmpPredicate predicate, Test test>
    : Condition<(ops (G_ICMP predicate, iXLen:$a, $b)), test, (ops $a, (GIOrZero $b, X0))>;
multiclass Swapped<GICmpPredicate predicate, Test test>
    : Condition<(ops (G_ICMP predicate, iXLen:$a, $b)), test, (ops (GIOrZero $b, X0), $a)>;

defm nonzero : Condition<(ops iXLen:$a), IfNotEqual, (ops $a, X0)>;
defm eq  : Straight<ICMP_EQ, IfEqual>;
defm ne  : Straight<ICMP_NE, IfNotEqual>;
defm slt : Straight<ICMP_SLT, IfLess>;
defm sge : Straight<ICMP_SGE, IfNotLess>;
defm ult : Straight<ICMP_ULT, IfUnsignedLess>;
defm uge : Straight<ICMP_UGE, IfUnsignedNotLess>;
defm sgt : Swapped<ICMP_SGT, IfLess>;
defm sle : Swapped<ICMP_SLE, IfNotLess>;
defm ugt : Swapped<ICMP_UGT, IfUnsignedLess>;
defm ule : Swapped<ICMP_ULE, IfUnsignedNotLess>;

// LLVM writes `>= 0` and `<= 0` as these.
defm nonnegative : Condition<(ops (G_ICMP ICMP_SGT, iXLen:$a, -1)), IfNotLess, (ops $a, X0)>;
defm nonpositive : Condition<(ops (G_ICMP ICMP_SLT, iXLen:$a, 1)), IfNotLess, (ops X0, $a)>;

// Bits that ANDI cannot pick out are shifted to the top, and tested there.
class BranchOnBits<GICmpPredicate predicate, ImmLeaf mask, Test test>
    : Branch<(ops (G_ICMP predicate, (G_AND iXLen:$a, mask:$mask):$bits, 0):$holds), test,
             (ops (SLLI $a, Leading), X0), [(GIHasOneUse $bits), (GIHasOneUse $holds)]>;
def branch_bit_clear      : BranchOnBits<ICMP_EQ, high_bit, IfNotLess>;
def branch_bit_set        : BranchOnBits<ICMP_NE, high_bit, IfLess>;
def branch_low_bits_clear : BranchOnBits<ICMP_EQ, long_mask, IfEqual>;
def branch_low_bits_set   : BranchOnBits<ICMP_NE, long_mask, IfNotEqual>;

def jump : Rule<(G_BR $to), (PseudoBR $to)>;
let Predicates = [NoLandingPads] in
def jump_indirect : Rule<(G_BRINDIRECT (iXLen GPR:$at)), (PseudoBRIND $at, 0)>;

// An entry of a jump table is a distance from the table, an address of 32 bits, or a whole address.
let Predicates = [NoLandingPads] in
class TableJump<string entries, dag target>
    : Rule<(G_BRJT $table, ?, iXLen:$index), (PseudoBRIND target, 0), [(GIPredicate<entries>)]>;
defvar ShortEntry = (LW (ADD $table, (SLLI $index, 2)), 0);
def jump_by_distance : TableJump<"hasRelativeTables", (ADD $table, ShortEntry)>;
if Is64 then def jump_by_short_address : TableJump<"hasShortTables", ShortEntry>;
def jump_by_address : TableJump<"hasAddressTables",
                                !if(Is64, (LD (ADD $table, (SLLI $index, 3)), 0), ShortEntry)>;

def trap_always    : Rule<(G_TRAP), (UNIMP)>;
def trap_sanitizer : Rule<(G_UBSANTRAP ?), (UNIMP)>;
let Predicates = [IsEmitting], AddedComplexity = 1 in
def trap_coded     : Rule<(G_UBSANTRAP $code), (PseudoCodedTrap $code)>;
def trap_debugger  : Rule<(G_DEBUGTRAP), (EBREAK)>;
