// Allocation, frames and branches.

include "encodings/formats.td"
include "encodings/integer.td"
include "encodings/control.td"
include "encodings/memory.td"
include "encodings/vector.td"
include "encodings/float.td"

def : GIEmitter {
  // X16 is the scratch register, and X18 is left to the platform.
  let Files = [
    GIRegisterFile<Numbered<"X", 0, 15>.Regs # [X17] # Numbered<"X", 19, 28>.Regs # [FP]>,
    GIRegisterFile<Numbered<"Q", 0, 31>.Regs>];
  let FramePointer = FP;
  let BasePointer = X19;
  let ReturnAddress = LR;
  let Scratch = X16;
  let Flags = NZCV;
  let ELFMachine = 183;
  let ELFAddress = 257;
  let ELFDistance = 261;
  let ELFOffset = 258;
  let Refused = UnemittedFeatures;
  let IsExtensible = true;
}

// Condition codes, and the operands that take a register whole or a part of it without its sign.
defvar EQ = 0;
defvar NE = 1;
defvar LO = 3;
defvar HI = 8;
defvar LT = 11;
defvar GT = 12;
defvar UXTX = 24;

// ---- Moves. A step whose registers are not in its classes is dropped, so these need few tests.

def : GIEmitAs<(GIMove $to, $from), [(ORRXrs $to, XZR, $from, 0)]>;
def : GIEmitAs<(GIMove $to, $from), [(ADDXri $to, $from, 0, 0)]>;
def : GIEmitAs<(GIMove $to, $from), [(ORRv16i8 $to, $from, $from)]>;
def : GIEmitAs<(GIMove $to, $from), [(FMOVDXr $to, $from)]>;
def : GIEmitAs<(GIMove $to, $from), [(FMOVXDr $to, $from)]>;
def : GIEmitAs<(GIMove $to, $from), [(ORRWrs (GPR32 $to), WZR, (GPR32 $from), 0)]>;
def : GIEmitAs<(GIMove $to, $from), [(FMOVDr (FPR64 $to), (FPR64 $from))]>;
def : GIEmitAs<(GIMove $to, $from), [(FMOVSWr (GPR32 $to), (FPR32 $from))]>;
def : GIEmitAs<(GIMove $to, $from), [(FMOVWSr (FPR32 $to), (GPR32 $from))]>;

// ---- The stack.

// `$offset` in units of what is moved. One that has a remainder fits no field.
class InUnits<Transfer moved> {
  defvar bytes = !div(moved.Bits, 8);
  dag Offset = (GIExpr "$offset % " # bytes # " ? INT32_MIN : $offset / " # bytes);
}

foreach moved = !listconcat([int64], SimdTransfers) in {
  defvar offset = InUnits<moved>.Offset;
  def : GIEmitAs<(GISpill moved.Regs:$r, $base, $offset), [(Op<"STR" # moved.Stem # "ui">.Code $r, $base, offset)]>;
  def : GIEmitAs<(GIReload moved.Regs:$r, $base, $offset), [(Op<"LDR" # moved.Stem # "ui">.Code $r, $base, offset)]>;
}
foreach moved = [int64, simd64] in {
  defvar offset = InUnits<moved>.Offset;
  def : GIEmitAs<(GISpillPair $low, $high, $base, $offset),
                 [(Op<"STP" # moved.Stem # "i">.Code $low, $high, $base, offset)]>;
  def : GIEmitAs<(GIReloadPair $low, $high, $base, $offset),
                 [(Op<"LDP" # moved.Stem # "i">.Code $low, $high, $base, offset)]>;
}

// What lies below the frame pointer has a negative offset.
foreach moved = !listconcat(IntTransfers, SignedTransfers, SimdTransfers) in
foreach way = !if(moved.Stored, ["LD", "ST"], ["LD"]) in
  def : GIEmitAs<(Op<way # "R" # moved.Stem # "ui">.Code $r, $base, $units),
                 [(Op<way # "UR" # moved.Stem # "i">.Code $r, $base, (GIExpr "$units * " # !div(moved.Bits, 8)))]>;

// The address of a stack object is an ADD of any number.
def : GIEmitAs<(GIAddOffset $to, $base, $offset), [(ADDXri $to, $base, $offset, 0)]>;
class Adding<Instruction sum, string amount> {
  list<dag> High = [(GICheck "isUInt<24>(" # amount # ")"), (sum $to, $base, (GIExpr amount # " >> 12"), 12)];
  dag Low = (sum $to, $to, (GIExpr amount # " & 4095"), 0);
}
def : GIEmitAs<(ADDXri $to, $base, $offset, 0), [(SUBXri $to, $base, (GIExpr "-$offset"), 0)]>;
foreach it = [Adding<ADDXri, "$offset">, Adding<SUBXri, "-$offset">] in {
  def : GIEmitAs<(ADDXri $to, $base, $offset, 0), it.High # [(GICheck "$offset % 4096 == 0")]>;
  def : GIEmitAs<(ADDXri $to, $base, $offset, 0), it.High # [it.Low]>;
}
def : GIEmitAs<(ADDXri $to, $base, $offset, 0), [(MOVi64imm X16, $offset), (ADDXrx64 $to, $base, X16, UXTX)]>;

// The mask has ones from the alignment's bit up: N is 1, immr counts them, and imms is one less.
def : GIEmitAs<(GIAlignDown $r, $bytes),
               [(ANDXri $r, $r, (GIExpr "4096 + 65 * (64 - countr_zero(uint64_t($bytes))) - 1"))]>;

defvar TouchStack = (LDRXui XZR, SP, 0);
def : GIEmitAs<(GISetStack $to), [
  (GILabel $next), TouchStack, (SUBXri SP, SP, 1, 12), (SUBSXrx64 XZR, SP, $to, UXTX), (Bcc HI, $next),
  (ADDXri SP, $to, 0, 0), TouchStack]>;

// ---- Branches. One that does not reach becomes its opposite, over a jump.

def : GIEmitAs<(GIJump $to), [(B $to)]>;
def : GIEmitAs<(GIFarJump $symbol), [(LOADgot X16, (MO_GOT $symbol)), (BR X16)]>;

// The dags lack the block, which is the last operand.
multiclass Opposites<dag branch, dag opposite> {
  def : GIOpposite<!con(branch, !setdagop((ops $to), !getdagop(branch))),
                   !con(opposite, !setdagop((ops $to), !getdagop(opposite)))>;
  def : GIEmitAs<!con(branch, !setdagop((ops $to), !getdagop(branch))), [
    !con(opposite, !setdagop((ops $over), !getdagop(opposite))), (B $to), (GILabel $over)]>;
}
defm : Opposites<(Bcc $condition), (Bcc (GIExpr "$condition ^ 1"))>;
foreach width = IntWidths in foreach tests = [["Z", "NZ"], ["NZ", "Z"]] in {
  defvar names = !foreach(test, tests, test # width.Letter);
  defm : Opposites<(Op<"CB" # names[0]>.Code $r), (Op<"CB" # names[1]>.Code $r)>;
  defm : Opposites<(Op<"TB" # names[0]>.Code $r, $bit), (Op<"TB" # names[1]>.Code $r, $bit)>;
}

include "pseudos.td"
