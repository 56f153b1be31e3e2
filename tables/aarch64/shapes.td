// The widths of scalars and the arrangements of vectors. Instructions and rules loop over these,
// and find an opcode by pasting a stem to one of their suffixes.

class IntWidth<int size, string letter> {
  int Bits = size;
  string Letter = letter;
  ValueType Type = !cast<ValueType>("i" # size);
  RegisterClass Regs = !cast<RegisterClass>("GPR" # size);
  RegisterClass RegsOrSp = !cast<RegisterClass>("GPR" # size # "sp");
  Register Zero = !cast<Register>(letter # "ZR");
}
def w : IntWidth<32, "W">;
def x : IntWidth<64, "X">;
defvar IntWidths = [w, x];

// The low bits of a vector register: a float, or one lane.
class ScalarWidth<int size, string letter> {
  int Bits = size;
  string Letter = letter;
  ValueType Type = !cast<ValueType>("i" # size);
  RegisterClass Regs = !cast<RegisterClass>("FPR" # size);
  SubRegIndex Part = !cast<SubRegIndex>(!tolower(letter) # "sub");
  int Log2Bytes = !logtwo(!div(size, 8));
  int LastLane = !sub(!div(128, size), 1);
  // Where such an integer lives outside the vector registers.
  IntWidth Int = !if(!eq(size, 64), x, w);
  // What arithmetic on such a float needs.
  list<Predicate> FloatNeeds = !if(!eq(size, 16), [HasFullFP16], []);
}
def b : ScalarWidth<8, "B">;
def h : ScalarWidth<16, "H">;
def s : ScalarWidth<32, "S">;
def d : ScalarWidth<64, "D">;
defvar LaneWidths = [b, h, s, d];
defvar FloatWidths = [h, s, d];

class Arrangement<int count, ScalarWidth lane> {
  int Count = count;
  ScalarWidth Lane = lane;
  bit Full = !eq(!mul(count, lane.Bits), 128);
  RegisterClass Regs = !if(Full, FPR128, FPR64);
  // Suffixes, as in ADDv4i32, FADDv4f32, LD1Rv4s and ANDv16i8.
  string Ints = "v" # count # "i" # lane.Bits;
  string Floats = "v" # count # "f" # lane.Bits;
  string Lanes = "v" # count # !tolower(lane.Letter);
  string Bytes = !if(Full, "v16i8", "v8i8");
  ValueType Type = !cast<ValueType>(Ints);
}
def v8b : Arrangement<8, b>;
def v16b : Arrangement<16, b>;
def v4h : Arrangement<4, h>;
def v8h : Arrangement<8, h>;
def v2s : Arrangement<2, s>;
def v4s : Arrangement<4, s>;
def v2d : Arrangement<2, d>;
defvar Arrangements = [v8b, v16b, v4h, v8h, v2s, v4s, v2d];
defvar NarrowLaneArrangements = [v8b, v16b, v4h, v8h, v2s, v4s];
defvar FloatArrangements = [v4h, v8h, v2s, v4s, v2d];

// Lanes that grow to twice their width. `half` and `full` have the narrow lanes.
class Widening<Arrangement half, Arrangement full, Arrangement wide> {
  Arrangement Half = half;
  Arrangement Full = full;
  Arrangement Wide = wide;
  // The suffixes of opcodes that read a half, and that read the high half of a full register.
  string Low = half.Ints # "_" # wide.Ints;
  string High = full.Ints # "_" # wide.Ints;
}
def b_to_h : Widening<v8b, v16b, v8h>;
def h_to_s : Widening<v4h, v8h, v4s>;
def s_to_d : Widening<v2s, v4s, v2d>;
defvar Widenings = [b_to_h, h_to_s, s_to_d];

// A size of atomic access: its letter in opcodes, and the registers that hold the value.
class AtomicWidth<int size, string letter> {
  int Bits = size;
  string Letter = letter;
  IntWidth Int = !if(!eq(size, 64), x, w);
}
defvar AtomicWidths =
  [AtomicWidth<8, "B">, AtomicWidth<16, "H">, AtomicWidth<32, "W">, AtomicWidth<64, "X">];

// An instruction that computes `results`, named $r0 and on, from `inputs`, named $i0 and on.
class Computes<list<DAGOperand> results, list<DAGOperand> inputs> : Instruction {
  let Namespace = "AArch64";
  let OutOperandList = !dag(outs, results, !foreach(n, !range(results), "r" # n));
  let InOperandList = !dag(ins, inputs, !foreach(n, !range(inputs), "i" # n));
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;
}

// One whose result takes the register of its first input.
class Updates<DAGOperand result, list<DAGOperand> others>
    : Computes<[result], !listconcat([result], others)> {
  let Constraints = "$r0 = $i0";
}

// An immediate, a symbol or a block.
def Imm : Operand<i64>;

// The opcode of this name, to head a dag: (Op<"ADD" # width.Letter # "rr">.Code $dst, $a, $b).
class Op<string name> {
  Instruction Code = !cast<Instruction>(name);
}
