// What the pseudo-instructions of the rules become after allocation.

// ---- Control.

def : GIEmitAs<(PseudoBR $to), [(GIJump $to)]>;
def : GIEmitAs<(PseudoBRIND $at, $offset), [(JALR X0, $at, $offset)]>;
def : GIEmitAs<(PseudoRET), [(JALR X0, X1, 0)]>;
foreach kind = ["Indirect", "IndirectNonX7", "IndirectX7"] in {
  def : GIEmitAs<(!cast<Instruction>("PseudoCALL" # kind) $at), [(JALR X1, $at, 0)]>;
  def : GIEmitAs<(!cast<Instruction>("PseudoTAIL" # kind) $at), [(JALR X0, $at, 0)]>;
}
def : GIEmitAs<(PseudoCodedTrap $code), [(GITrapSite $code), (UNIMP)]>;

// Its symbol is only for a linker that shortens the sequence, which ours do not allow.
def : GIEmitAs<(PseudoAddTPRel $d, $high, $thread, ?), [(ADD $d, $high, $thread)]>;

// ---- Selects, which branch over a move.

defvar Tests = [IfEqual, IfNotEqual, IfLess, IfNotLess, IfUnsignedLess, IfUnsignedNotLess];
foreach test = Tests in
  def : GIEmitAs<(PseudoBranchIf $a, $b, test.Number, $to), [(test.Branch $a, $b, $to)]>;

foreach select = [Select_GPR_Using_CC_GPR, Select_FPR16_Using_CC_GPR, Select_FPR32_Using_CC_GPR,
                  Select_FPR64_Using_CC_GPR] in {
  defvar unlessPassed = [(PseudoBranchIf $a, $b, $test, $done), (GIMove $d, $no), (GILabel $done)];
  def : GIEmitAs<(select $d, $a, $b, $test, $d, $no), unlessPassed>;
  def : GIEmitAs<(select $d, $a, $b, $test, $yes, $d),
                 [(PseudoBranchIf $a, $b, (GIExpr "$test ^ 1"), $done), (GIMove $d, $yes), (GILabel $done)]>;
  if !eq(select, Select_GPR_Using_CC_GPR) then {
    // The result may not be written before the test, which reads its register.
    def : GIEmitAs<(select $d, $d, $b, $test, $yes, $no),
                   [(GIMove Scratch, $yes), (select Scratch, $d, $b, $test, Scratch, $no), (GIMove $d, Scratch)]>;
    def : GIEmitAs<(select $d, $a, $d, $test, $yes, $no),
                   [(GIMove Scratch, $yes), (select Scratch, $a, $d, $test, Scratch, $no), (GIMove $d, Scratch)]>;
  }
  def : GIEmitAs<(select $d, $a, $b, $test, $yes, $no), !listconcat([(GIMove $d, $yes)], unlessPassed)>;
}

// ---- A double and its halves meet below the frame, so that the frame needs no place for them.

if !not(Is64) then {
  def : GIEmitAs<(BuildPairF64Pseudo $d, $low, $high),
                 [(ADDI X2, X2, -16), (SW $low, X2, 0), (SW $high, X2, 4), (FLD $d, X2, 0), (ADDI X2, X2, 16)]>;
  def : GIEmitAs<(SplitF64Pseudo $low, $high, $a),
                 [(ADDI X2, X2, -16), (FSD $a, X2, 0), (LW $low, X2, 0), (LW $high, X2, 4), (ADDI X2, X2, 16)]>;
}

// ---- Atomic loops. Nothing may come between LR and SC that touches memory, as a spill would.

foreach width = Widths in {
  foreach ordering = Orderings in {
    defvar first = !cond(!eq(ordering, release): monotonic, !eq(ordering, acq_rel): acquire, true: ordering);
    defvar last = !if(!lt(ordering.Number, release.Number), monotonic, release);
    def : GIEmitAs<(!cast<Instruction>("PseudoLR" # width) $old, $at, ordering.Number),
                   [(Amo<"LR", width, first>.Opcode $old, $at)]>;
    def : GIEmitAs<(!cast<Instruction>("PseudoSC" # width) $failed, $x, $at, ordering.Number),
                   [(Amo<"SC", width, last>.Opcode $failed, $x, $at)]>;
  }
}

// `update` reads `$old` and leaves in `stored` what is to be stored. It may leave the loop for `$done`.
class Loop<dag inst, int width, list<dag> update, dag stored = (ops $new)> : GIEmitAs<inst, !listconcat(
  [(GILabel $again), (!cast<Instruction>("PseudoLR" # width) $old, $at, $ordering)],
  update,
  [!setdagop(!con((ops $new), stored, (ops $at, $ordering)), !cast<Instruction>("PseudoSC" # width)),
   (BNE $new, X0, $again), (GILabel $done)])>;

foreach width = Widths in let Predicates = [HasZalrsc] in {
  def : Loop<(!cast<Instruction>("PseudoCmpXchg" # width) $old, $new, $at, $expected, $x, $ordering), width,
             [(BNE $old, $expected, $done)], (ops $x)>;
  def : Loop<(!cast<Instruction>("PseudoAtomicLoadNand" # width) $old, $new, $at, $x, $ordering), width,
             [(AND $new, $old, $x), (XORI $new, $new, -1)]>;
}

// `$new` keeps its bits under the mask, and takes the others from `$old`.
defvar Merge = [(XOR $new, $new, $old), (AND $new, $new, $mask), (XOR $new, $new, $old)];
defvar Replace = !listconcat([(ADDI $new, $x, 0)], Merge);

class Masked<Instruction inst, list<dag> update>
    : Loop<(inst $old, $new, $at, $x, $mask, $ordering), 32, !listconcat(update, Merge)>;

// `stays` branches to `$store` if the field, which is in `$field`, is to stay as it is.
class MaskedBound<Instruction inst, bit signed, dag stays> : Loop<
  !con((inst $old, $new, $field, $at, $x, $mask), !if(signed, (inst $shift), (inst)), (inst $ordering)), 32,
  !listconcat([(AND $field, $old, $mask), (ADDI $new, $old, 0)],
              !if(signed, [(SLL $field, $field, $shift), (SRA $field, $field, $shift)], []<dag>),
              [stays], Replace, [(GILabel $store)])>;

let Predicates = [HasZalrsc] in {
  def : Masked<PseudoMaskedAtomicSwap32, [(ADDI $new, $x, 0)]>;
  def : Masked<PseudoMaskedAtomicLoadAdd32, [(ADD $new, $old, $x)]>;
  def : Masked<PseudoMaskedAtomicLoadSub32, [(SUB $new, $old, $x)]>;
  def : Masked<PseudoMaskedAtomicLoadNand32, [(AND $new, $old, $x), (XORI $new, $new, -1)]>;
  def : MaskedBound<PseudoMaskedAtomicLoadMax32, true, (BGE $field, $x, $store)>;
  def : MaskedBound<PseudoMaskedAtomicLoadMin32, true, (BGE $x, $field, $store)>;
  def : MaskedBound<PseudoMaskedAtomicLoadUMax32, false, (BGEU $field, $x, $store)>;
  def : MaskedBound<PseudoMaskedAtomicLoadUMin32, false, (BGEU $x, $field, $store)>;
  def : Loop<(PseudoMaskedCmpXchg32 $old, $new, $at, $expected, $x, $mask, $ordering), 32,
             !listconcat([(AND $new, $old, $mask), (BNE $new, $expected, $done)], Replace)>;
}
