// Allocation, frames and short forms. The encoder is Rust, in gisel-targets.

def : GIEmitter {
  let Files = [
    // Of those that a call keeps, the ones with shorter encodings are first.
    GIRegisterFile<[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R13, R12]>,
    GIRegisterFile<!foreach(n, !range(16), !cast<Register>("XMM" # n))>];
  let FramePointer = RBP;
  let BasePointer = R14;
  let ReturnAddress = RIP;
  let CallsPush = true;
  let Scratch = R11;
  let Flags = EFLAGS;
  let OffsetOperand = 3;
  let FunctionAlignment = 16;
  let Padding = 0xcc;
  let ELFMachine = 62;
  let ELFAddress = 1;
  let ELFDistance = 2;
  let ELFOffset = 10;
}

// `inst` with the operands `before`, the address `$base + $offset`, and `after`.
class AtOffset<Instruction inst, dag before, dag after = (ops)> {
  dag Step = !setdagop(!con(before, (ops $base, 1, zero_reg, $offset, zero_reg), after), inst);
}

// ---- Requests.

class Moves<RegisterClass regs, Instruction move, Instruction load, Instruction store> {
  RegisterClass Regs = regs;
  Instruction Move = move;
  Instruction Load = load;
  Instruction Store = store;
}
foreach it = [Moves<GR64, MOV64rr, MOV64rm, MOV64mr>, Moves<VR128, MOVAPSrr, MOVUPSrm, MOVUPSmr>] in {
  def : GIEmitAs<(GIMove it.Regs:$to, it.Regs:$from), [(it.Move $to, $from)]>;
  def : GIEmitAs<(GISpill it.Regs:$r, $base, $offset), [AtOffset<it.Store, (ops), (ops $r)>.Step]>;
  def : GIEmitAs<(GIReload it.Regs:$r, $base, $offset), [AtOffset<it.Load, (ops $r)>.Step]>;
}
def : GIEmitAs<(GIMove GR64:$to, VR128:$from), [(MOVSDto64rr $to, $from)]>;
def : GIEmitAs<(GIMove VR128:$to, GR64:$from), [(MOV64toSDrr $to, $from)]>;
def : GIEmitAs<(GIMove $to, VR128:$from), [(MOVSS2DIrr (GR32 $to), $from)]>;
def : GIEmitAs<(GIMove VR128:$to, $from), [(MOVDI2SSrr $to, (GR32 $from))]>;
def : GIEmitAs<(GIMove $to, $from), [(MOV32rr (GR32 $to), (GR32 $from))]>;

def : GIEmitAs<(GIPush $r), [(PUSH64r $r)]>;
def : GIEmitAs<(GIPop $r), [(POP64r $r)]>;

def : GIEmitAs<(GIAddOffset $to, $base, 0), [(MOV64rr $to, $base)]>;
def : GIEmitAs<(GIAddOffset RSP, RSP, -8), [(PUSH64r RAX)]>;
def : GIEmitAs<(GIAddOffset $to, $to, $offset), [(ADD64ri32 $to, $to, $offset)]>;
def : GIEmitAs<(GIAddOffset $to, $base, $offset), [AtOffset<LEA64r, (ops $to)>.Step]>;
def : GIEmitAs<(GIAlignDown $r, $bytes), [(AND64ri32 $r, $r, (GIExpr "-$bytes"))]>;

defvar TouchStack = (TEST64mr RSP, 1, zero_reg, 0, zero_reg, RSP);
def : GIEmitAs<(GISetStack $to), [
  (GILabel $next), TouchStack, (SUB64ri32 RSP, RSP, 4096), (CMP64rr RSP, $to), (JCC_1 $next, COND_A),
  (MOV64rr RSP, $to), TouchStack]>;

def : GIEmitAs<(GIJump $to), [(JMP_1 $to)]>;
def : GIEmitAs<(GIFarJump $symbol), [(FAR_JUMP RIP, 1, zero_reg, (MO_GOTPCREL $symbol), zero_reg)]>;
def : GIOpposite<(JCC_1 $to, $condition), (JCC_1 $to, (GIExpr "$condition ^ 1"))>;

// ---- Branches that a byte does not reach.

def : GIEmitAs<(JMP_1 $to), [(JMP_4 $to)]>;
def : GIEmitAs<(JCC_1 $to, $condition), [(JCC_4 $to, $condition)]>;

// ---- Shorter forms. The encoder itself knows those with shorter immediates.

defvar Clear = (XOR32rr (GR32 $d), (GR32 $d), (GR32 $d));
foreach move = [MOV8ri, MOV16ri, MOV32ri, MOV32ri64, MOV64ri32, MOV64ri] in
  def : GIShorten<(move $d, 0), [Clear]>;

foreach w = IntWidths in {
  defvar add = Op<"ADD" # w.Bits # "r" # w.I>.Code;
  // INC and DEC leave the carry as it was.
  let ChangesFlags = true in {
    def : GIShorten<(add $d, $a, 1), [(Op<"INC" # w.Bits # "r">.Code $d, $a)]>;
    def : GIShorten<(add $d, $a, -1), [(Op<"DEC" # w.Bits # "r">.Code $d, $a)]>;
  }
  def : GIShorten<(Op<"CMP" # w.Bits # "r" # w.I>.Code $a, 0), [(Op<"TEST" # w.Bits # "rr">.Code $a, $a)]>;
}

// A sum that would need a copy first is an address, and an address that needs none is a sum.
foreach w = LongWidths in {
  defvar lea = !if(!eq(w, qword), LEA64r, LEA64_32r);
  defvar sum = Op<"ADD" # w.Bits # "rr">.Code;
  def : GIShorten<(lea $d, $d, 1, w.Regs:$b, 0, zero_reg), [(sum $d, $d, $b)]>;
  def : GIShorten<(lea $d, w.Regs:$a, 1, $d, 0, zero_reg), [(sum $d, $d, $a)]>;
  def : GIUntie<(Op<"INC" # w.Bits # "r">.Code $d, $a), [(lea $d, $a, 1, zero_reg, 1, zero_reg)]>;
  def : GIUntie<(Op<"DEC" # w.Bits # "r">.Code $d, $a), [(lea $d, $a, 1, zero_reg, -1, zero_reg)]>;
  def : GIUntie<(sum $d, $a, $b), [(lea $d, $a, 1, $b, 0, zero_reg)]>;
  def : GIUntie<(Op<"ADD" # w.Bits # "r" # w.I>.Code $d, $base, $offset), [AtOffset<lea, (ops $d)>.Step]>;
  def : GIUntie<(Op<"SHL" # w.Bits # "ri">.Code $d, $a, 1), [(lea $d, $a, 1, $a, 0, zero_reg)]>;
}

include "pseudos.td"
