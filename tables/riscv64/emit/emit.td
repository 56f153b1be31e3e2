// From selected instructions to bytes: the registers to allocate, and what a frame is made of.

// It serves large offsets, far jumps and stack probes. No indirect jump that rules build may go through it.
defvar Scratch = X5;

include "opcodes.td"
include "encodings.td"
include "pseudos.td"

def : GIEmitter {
  // Those that compressed instructions can name come first, and among them the ones that fewest calls take.
  let Files = [
    GIRegisterFile<Numbered<"X", !listconcat(!range(10, 18), [6, 7], !range(28, 32), Kept)>.Regs>,
    GIRegisterFile<Numbered<"F", !listconcat(!range(10, 18), !range(8), !range(28, 32), Kept), "_D">.Regs>];
  let FramePointer = X8;
  let BasePointer = X9;
  let FramePointerAtEntry = true;
  let ReturnAddress = X1;
  let Scratch = X5;
  let ELFMachine = 243;
  let ELFAddress = !if(Is64, 2, 1);
  let ELFDistance = 57;
  let ELFOffset = 1;
  // No code here writes X3 or X4.
  let Refused = !listconcat([ExtE, LandingPads], !foreach(n, !listconcat([1, 2], !range(5, 32)),
                                                          !cast<SubtargetFeature>("ReserveX" # n)));
  let IsExtensible = true;
}

let Predicates = [HasZca] in def : GIELFFlags<0x1>;
let Predicates = [HasZtso] in def : GIELFFlags<0x10>;

// ---- Moves and spills.

def : GIEmitAs<(GIMove GPR:$to, GPR:$from), [(ADDI $to, $from, 0)]>;
def : GIEmitAs<(GISpill GPR:$r, $base, $offset), [(StoreXLen $r, $base, $offset)]>;
def : GIEmitAs<(GIReload GPR:$r, $base, $offset), [(LoadXLen $r, $base, $offset)]>;

def : GIEmitAs<(GIMove FPR64:$to, FPR64:$from), [(FSGNJ_D $to, $from, $from)]>;
// A half is kept as a single that is a NaN, and this leaves all bits of one as they are.
def : GIEmitAs<(GIMove $to, $from), [(FSGNJ_S (FPR32 $to), (FPR32 $from), (FPR32 $from))]>;
foreach it = FloatTransfers in {
  defvar F = it.Of.Class;
  def : GIEmitAs<(GISpill F:$r, $base, $offset), [(it.Store $r, $base, $offset)]>;
  def : GIEmitAs<(GIReload F:$r, $base, $offset), [(it.Load $r, $base, $offset)]>;
  if it.FitsX then {
    def : GIEmitAs<(GIMove F:$to, GPR:$from), [(it.ToFloat $to, $from)]>;
    def : GIEmitAs<(GIMove GPR:$to, F:$from), [(it.ToInteger $to, $from)]>;
  }
}

// ---- Offsets that 12 bits do not hold.

def : GIEmitAs<(GIAddOffset $to, $base, $offset), [(ADDI $to, $base, $offset)]>;

// The first step leaves a stack pointer aligned.
def : GIEmitAs<(ADDI $d, $base, $offset), [
  (GICheck "$offset >= -4096 && $offset <= 4079"),
  (ADDI $d, $base, (GIExpr "$offset < 0 ? -2048 : 2032")),
  (ADDI $d, $d, (GIExpr "$offset < 0 ? $offset + 2048 : $offset - 2032"))]>;

foreach inst = !listconcat([ADDI, LB, LBU, LH, LHU, LW, SB, SH, SW, FLH, FLW, FLD, FSH, FSW, FSD],
                           !if(Is64, [LWU, LD, SD], [])) in
  def : GIEmitAs<(inst $x, $base, $offset), [
    (GICheck "!isInt<12>($offset) && " # Reaches<"$offset">.Text),
    (LUI Scratch, (GIExpr Upper<"$offset">.Text # " & 0xfffff")),
    (ADD Scratch, Scratch, $base),
    (inst $x, Scratch, (GIExpr "SignExtend64<12>($offset)"))]>;

// ---- The stack.

def : GIEmitAs<(GIAlignDown $r, $bytes), [(ANDI $r, $r, (GIExpr "-$bytes"))]>;
defvar AlignBits = (GIExpr "countr_zero<uint64_t>($bytes)");
def : GIEmitAs<(GIAlignDown $r, $bytes), [(SRLI $r, $r, AlignBits), (SLLI $r, $r, AlignBits)]>;

// It goes by half a page, as the only register that could hold a whole one may be `$to`.
defvar TouchStack = (LB X0, X2, 0);
def : GIEmitAs<(GISetStack $to), [
  (GILabel $next), TouchStack, (ADDI X2, X2, -2048), (BLTU $to, X2, $next), (ADDI X2, $to, 0), TouchStack]>;

// ---- Jumps and branches, each in forms that reach ever further.

def : GIEmitAs<(GIJump $to), [(JAL X0, $to)]>;
def : GIEmitAs<(GIJump $to), [(PseudoFarBR $to)]>;
def : GIEmitAs<(GIFarJump $symbol), [(PseudoLGA X6, $symbol), (JALR X0, X6, 0)]>;

foreach n = !range(Tests) in {
  defvar opposite = Tests[!xor(n, 1)].Branch;
  def : GIOpposite<(Tests[n].Branch $a, $b, $to), (opposite $a, $b, $to)>;
  def : GIEmitAs<(Tests[n].Branch $a, $b, $to), [(opposite $a, $b, $stay), (GIJump $to), (GILabel $stay)]>;
}
