// Registers, classes and banks, under the names that LLVM's MIR has for them.

def sub_32 : SubRegIndex<32>;
def bsub : SubRegIndex<8>;
def hsub : SubRegIndex<16>;
def ssub : SubRegIndex<32>;
def dsub : SubRegIndex<64>;

// Unwind tables count the vector registers from 64.
class Innermost<int number, int first = 0> : Register, DwarfRegNum<[!add(first, number)]> {
  let HWEncoding = number;
}
class Around<Register part, SubRegIndex index, int first = 0>
    : RegisterWithSubRegs<NAME, [part]>, DwarfRegNum<[!add(first, part.HWEncoding)]> {
  let SubRegIndices = [index];
  let HWEncoding = part.HWEncoding;
}

foreach n = 0...30 in def W#n : Innermost<n>;
foreach n = 0...28 in def X#n : Around<!cast<Register>("W" # n), sub_32>;
def FP : Around<W29, sub_32>;
def LR : Around<W30, sub_32>;

// Register 31 is the stack pointer to some operands and zero to others.
def WSP : Innermost<31>;
def SP : Around<WSP, sub_32>;
let isConstant = true in {
  def WZR : Innermost<31>;
  def XZR : Around<WZR, sub_32>;
}

foreach n = 0...31 in {
  def B#n : Innermost<n, 64>;
  def H#n : Around<!cast<Register>("B" # n), bsub, 64>;
  def S#n : Around<!cast<Register>("H" # n), hsub, 64>;
  def D#n : Around<!cast<Register>("S" # n), ssub, 64>;
  def Q#n : Around<!cast<Register>("D" # n), dsub, 64>;
}

def NZCV : Register;
def FPCR : Register;

class Registers<int size, ValueType type, dag members>
    : RegisterClass<"AArch64", [type], size, members> {
  let Size = size;
}

multiclass GeneralRegisters<int size, ValueType type, dag numbered, Register zero, Register stack> {
  def common : Registers<size, type, numbered>;
  def "" : Registers<size, type, (add numbered, zero)>;
  def sp : Registers<size, type, (add numbered, stack)>;
  def all : Registers<size, type, (add numbered, zero, stack)>;
}
defm GPR32 : GeneralRegisters<32, i32, (sequence "W%u", 0, 30), WZR, WSP>;
defm GPR64 : GeneralRegisters<64, i64, (add (sequence "X%u", 0, 28), FP, LR), XZR, SP>;

// The lowering of calls gives these to the address of an indirect one.
def GPR64noip : Registers<64, i64, (sub GPR64, X16, X17, LR)>;
def tcGPR64 : Registers<64, i64, (sequence "X%u", 0, 18)>;
def tcGPRnotx16 : Registers<64, i64, (sub tcGPR64, X16)>;
def tcGPRnotx16x17 : Registers<64, i64, (sub tcGPR64, X16, X17)>;
def tcGPRx17 : Registers<64, i64, (add X17)>;
def tcGPRx16x17 : Registers<64, i64, (sequence "X%u", 16, 17)>;

def FPR8 : Registers<8, i8, (sequence "B%u", 0, 31)>;
def FPR16 : Registers<16, f16, (sequence "H%u", 0, 31)>;
def FPR32 : Registers<32, f32, (sequence "S%u", 0, 31)>;
def FPR64 : Registers<64, f64, (sequence "D%u", 0, 31)>;
def FPR128 : Registers<128, f128, (sequence "Q%u", 0, 31)>;

// Runs of two to four vector registers, DD to QQQQ, for structured accesses and table look-ups.
foreach size = [64, 128] in {
  defvar letter = !if(!eq(size, 64), "D", "Q");
  defvar members = !cast<RegisterClass>("FPR" # size);
  foreach n = 0...3 in def !tolower(letter)#"sub"#n : SubRegIndex<size, !mul(n, size)>;
  foreach count = 2...4 in {
    defvar name = !interleave(!listsplat(letter, count), "");
    def name#"Runs" : RegisterTuples<
      !foreach(n, !range(count), !cast<SubRegIndex>(!tolower(letter) # "sub" # n)),
      !foreach(n, !range(count), (rotl members, n))>;
    def name : Registers<!mul(size, count), untyped, (add !cast<RegisterTuples>(name # "Runs"))>;
  }
}

// An even register and the next, for a compare-and-swap of 128 bits.
def sube64 : SubRegIndex<64>;
def subo64 : SubRegIndex<64, 64>;
def EvenOddPairs
    : RegisterTuples<[sube64, subo64], [(decimate GPR64, 2), (decimate (shl GPR64, 1), 2)]>;
def XSeqPairsClass : Registers<128, untyped, (add EvenOddPairs)>;

let isAllocatable = false in def CCR : Registers<32, i32, (add NZCV)>;

def GPR : RegisterBank<"GPR", [GPR64all, GPR32all, XSeqPairsClass]>;
def FPR : RegisterBank<"FPR", [FPR128, DD, DDD, DDDD, QQ, QQQ, QQQQ]>;
def CC : RegisterBank<"CC", [CCR]>;

// An 8-bit or 16-bit integer is the low part of a W register, whose other bits may be anything.
def : GIDefaultClass<GPR, 32, GPR32all>;
def : GIDefaultClass<GPR, 64, GPR64all>;
def : GIDefaultClass<GPR, 128, XSeqPairsClass>;
foreach size = [8, 16, 32, 64, 128] in
  def : GIDefaultClass<FPR, size, !cast<RegisterClass>("FPR" # size)>;
