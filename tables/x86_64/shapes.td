// The widths of integers, the formats of floats and the lanes of vectors, over which instructions
// and rules loop, and the classes from which instructions are made.

class IntWidth<int size, Register accumulator> {
  int Bits = size;
  ValueType Type = !cast<ValueType>("i" # size);
  RegisterClass Regs = !cast<RegisterClass>("GR" # size);
  Register Accumulator = accumulator;
  // An immediate has at most 32 bits, and an opcode of 64 bits says so: ADD32ri, but ADD64ri32.
  string I = !if(!eq(size, 64), "i32", "i");
  // Kinds of operand, as the names of encodings spell them.
  string R = "_r" # size;
  string RM = "_rm" # size;
  string Imm = "_imm" # !if(!eq(size, 64), 32, size);
}
def byte  : IntWidth<8, AL>;
def word  : IntWidth<16, AX>;
def dword : IntWidth<32, EAX>;
def qword : IntWidth<64, RAX>;
defvar IntWidths = [byte, word, dword, qword];
defvar LongWidths = [dword, qword];

class Format<IntWidth integer, string letter, list<ValueType> vectors> {
  IntWidth Int = integer;
  int Bits = integer.Bits;
  ValueType Type = !cast<ValueType>("f" # integer.Bits);
  list<ValueType> Vectors = vectors;
  RegisterClass Regs = !cast<RegisterClass>("FR" # integer.Bits);
  // The suffixes of opcodes, as in ADDSD and ADDPD.
  string Scalar = "S" # letter;
  string Packed = "P" # letter;
  string RM = "_xmmm" # integer.Bits;
}
def single : Format<dword, "S", [v4f32, v2f32]>;
def double : Format<qword, "D", [v2f64]>;
defvar Formats = [single, double];

// A vector that is shorter than a register lies in its low bits, with anything above.
class Lanes<IntWidth lane, int count> {
  IntWidth Lane = lane;
  int Count = count;
  int Bits = !mul(count, lane.Bits);
  ValueType Type = !cast<ValueType>("v" # Count # "i" # lane.Bits);
  // The suffixes of opcodes, as in PADDW and PUNPCKLWD.
  string Letter = ["B", "W", "D", "Q"][!logtwo(!div(lane.Bits, 8))];
  string Pairs = ["BW", "WD", "DQ", "QDQ"][!logtwo(!div(lane.Bits, 8))];
}
def bytes  : Lanes<byte, 16>;
def words  : Lanes<word, 8>;
def dwords : Lanes<dword, 4>;
def qwords : Lanes<qword, 2>;
defvar FullLanes = [bytes, words, dwords, qwords];
def bytes8  : Lanes<byte, 8>;
def bytes4  : Lanes<byte, 4>;
def bytes2  : Lanes<byte, 2>;
def words4  : Lanes<word, 4>;
def words2  : Lanes<word, 2>;
def dwords2 : Lanes<dword, 2>;
defvar ShortLanes = [bytes8, bytes4, bytes2, words4, words2, dwords2];
defvar AllLanes = !listconcat(FullLanes, ShortLanes);

// The types of the vectors whose lanes have one of these widths.
class Of<list<IntWidth> widths> {
  list<Lanes> Shapes = !filter(v, AllLanes, !not(!empty(!filter(w, widths, !eq(w, v.Lane)))));
  list<ValueType> Types = !foreach(v, Shapes, v.Type);
}

// A short vector, with those that have twice as many lanes, and lanes twice as wide.
class Doubled<Lanes v> {
  ValueType Longer = !cast<ValueType>("v" # !mul(v.Count, 2) # "i" # v.Lane.Bits);
  ValueType Wider = !cast<ValueType>("v" # v.Count # "i" # !mul(v.Lane.Bits, 2));
}

// An immediate, a symbol or a block.
def Imm : Operand<i64>;

// A base, a scale, an index, a displacement and a segment.
def Mem : Operand<iPTR> {
  let MIOperandInfo = (ops GR64, Imm, GR64_NOSP, Imm, SEGMENT_REG);
}
// The same, for a sum of which only the low 32 bits count.
def Mem32 : Operand<iPTR> {
  let MIOperandInfo = (ops GR32, Imm, GR32, Imm, SEGMENT_REG);
}

// An instruction that computes `results`, named $r0 and on, from `inputs`, named $i0 and on. Its
// `encoding` names an `iced_x86::Code`, and is empty for a pseudo-instruction.
class Computes<string encoding, list<DAGOperand> results, list<DAGOperand> inputs> : Instruction {
  let Namespace = "X86";
  let GIEncodedAs = encoding;
  let OutOperandList = !dag(outs, results, !foreach(n, !range(results), "r" # n));
  let InOperandList = !dag(ins, inputs, !foreach(n, !range(inputs), "i" # n));
  let hasSideEffects = false;
  let mayLoad = !not(!empty(!filter(input, inputs, !eq(input, Mem))));
  let mayStore = false;
}

// One whose result takes the register of its first input.
class Updates<string encoding, DAGOperand result, list<DAGOperand> others = []>
    : Computes<encoding, [result], !listconcat([result], others)> {
  let Constraints = "$r0 = $i0";
}

// One that reads and writes the memory that its first operand names.
class UpdatesMemory<string encoding, list<DAGOperand> others = []>
    : Computes<encoding, [], !listconcat([Mem], others)> {
  let mayStore = true;
}

class Stores<string encoding, DAGOperand value> : UpdatesMemory<encoding, [value]> {
  let mayLoad = false;
}

// The forms of one operation whose last input is in a register and in memory.
multiclass UpdatesWith<string encoding, RegisterClass regs, bit commutes = false> {
  let isCommutable = commutes in def rr : Updates<encoding, regs, [regs]>;
  def rm : Updates<encoding, regs, [Mem]>;
}

// The opcode of this name, to head a dag: (Op<"ADD" # width.Bits # "rr">.Code $d, $a, $b).
class Op<string name> {
  Instruction Code = !cast<Instruction>(name);
}

// The numbers of conditions on EFLAGS. The opposite of each differs from it in bit 0.
defvar COND_O = 0;
defvar COND_B = 2;
defvar COND_AE = 3;
defvar COND_E = 4;
defvar COND_NE = 5;
defvar COND_BE = 6;
defvar COND_A = 7;
defvar COND_S = 8;
defvar COND_NS = 9;
defvar COND_P = 10;
defvar COND_NP = 11;
defvar COND_L = 12;
defvar COND_GE = 13;
defvar COND_LE = 14;
defvar COND_G = 15;
