// The types that patterns name.

class ValueType<int width, string name = NAME> {
  // Two records with one name here are the same type.
  string LLVMName = name;
  int Size = width;
  int nElem = 1;
  ValueType ElementType = ?;
  bit isInteger = false;
  bit isFP = false;
  bit isVector = false;
  bit isScalable = false;
  // It stands for a family of types in an intrinsic's signature.
  bit isOverloaded = false;
}

let isInteger = true in class VTInt<int width> : ValueType<width, NAME>;
let isFP = true in class VTFP<int width> : ValueType<width, NAME>;
let isOverloaded = true in class VTAny : ValueType<0, NAME>;

class VTVec<int lanes, ValueType lane> : ValueType<!mul(lanes, lane.Size), NAME> {
  let isVector = true;
  let nElem = lanes;
  let ElementType = lane;
  let isInteger = lane.isInteger;
  let isFP = lane.isFP;
}

let isScalable = true in class VTScalableVec<int lanes, ValueType lane> : VTVec<lanes, lane>;

// A pointer as wide as `integer`: `def p0 : PtrValueType<i64, 0>;`.
class PtrValueType<ValueType integer, int space> : ValueType<integer.Size, integer.LLVMName> {
  int AddrSpace = space;
}

foreach width = [1, 8, 16, 32, 64, 128] in def i#width : VTInt<width>;
foreach width = [16, 32, 64, 128] in def f#width : VTFP<width>;
def bf16 : VTFP<16>;

// Vectors of up to 512 bits, such as v4i32. A table may define more, and scalable ones.
foreach lane = [i1, i8, i16, i32, i64, f16, bf16, f32, f64] in
  foreach lanes = [1, 2, 4, 8, 16, 32, 64] in
    if !le(!mul(lanes, lane.Size), 512) then
      def v#lanes#lane : VTVec<lanes, lane>;

// A pointer of whatever width the target has.
def iPTR : ValueType<0>;
// An operand that is no value: a block, a condition.
def OtherVT : ValueType<0, "Other">;
// The contents of a register that has no type, such as a tuple.
def untyped : ValueType<8, "Untyped">;
def isVoid : ValueType<0>;

def Any : VTAny;
def iAny : VTAny;
def fAny : VTAny;
def vAny : VTAny;
def pAny : VTAny;
