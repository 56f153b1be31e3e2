// What the C++ of predicates and transforms sees in LLVM, cut down to what is pure.
// The program reads numbers, and prints a line of results for each piece of code.

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <vector>
using namespace llvm;

struct MVT {
  enum Simple { i1 = 1, i8 = 8, i16 = 16, i32 = 32, i64 = 64 };
  MVT(unsigned Bits) : Bits(Bits) {}
  uint64_t getSizeInBits() const { return Bits; }
  unsigned Bits;
};
using EVT = MVT;

struct SubtargetInfo {
  bool Wide;
  bool is64Bit() const { return Wide; }
  unsigned getXLen() const { return Wide ? 64 : 32; }
  MVT getXLenVT() const { return getXLen(); }
} Current, *Subtarget = &Current;

struct IntNode {
  APInt Value;
  const APInt &getAPIntValue() const { return Value; }
  uint64_t getZExtValue() const { return Value.getZExtValue(); }
  int64_t getSExtValue() const { return Value.getSExtValue(); }
  MVT getValueType(unsigned) const { return Value.getBitWidth(); }
};

struct FloatNode {
  APFloat Value;
  const APFloat &getValueAPF() const { return Value; }
};

struct SDLoc {
  SDLoc(const void *) {}
};

struct Dag {
  int64_t getTargetConstant(uint64_t V, SDLoc, MVT VT) { return SignExtend64(V, VT.Bits); }
  int64_t getTargetConstant(const APInt &V, SDLoc, MVT) { return V.getSExtValue(); }
  int64_t getSignedTargetConstant(int64_t V, SDLoc, MVT VT) { return SignExtend64(V, VT.Bits); }
} Graph, *CurDAG = &Graph;

APInt toInt(int64_t V, unsigned Bits) { return APInt(64, V).sextOrTrunc(Bits); }

APFloat toFloat(int64_t V, unsigned Bits) {
  auto &Format = Bits == 16 ? APFloat::IEEEhalf()
               : Bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
  return APFloat(Format, toInt(V, Bits));
}

using Code = int64_t(int64_t Value, unsigned Bits);
std::vector<int64_t> Values;

void show(Code *Run, unsigned Bits, bool Wide) {
  Current.Wide = Wide;
  for (int64_t Value : Values)
    printf("%" PRIx64 " ", Run(SignExtend64(Value, Bits), Bits));
  puts("");
}

void showAll();

int main(int, char **Arguments) {
  FILE *File = fopen(Arguments[1], "r");
  for (int64_t Value; fscanf(File, "%" SCNd64, &Value) == 1;)
    Values.push_back(Value);
  showAll();
}
