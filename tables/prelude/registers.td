// Registers, their classes and their banks. MIR writes the names of these defs in lower case.

// A part of a register: `width` wide, from bit `offset`.
class SubRegIndex<int width, int offset = 0> {
  string Namespace = "";
  int Size = width;
  int Offset = offset;
  // Two indices that, taken one after the other, lead to this part.
  list<SubRegIndex> ComposedOf = [];
  // The parts that together make this one.
  list<SubRegIndex> CoveringSubRegIndices = [];
}

class ComposedSubRegIndex<SubRegIndex outer, SubRegIndex inner>
    : SubRegIndex<inner.Size, !add(outer.Offset, inner.Offset)> {
  let ComposedOf = [outer, inner];
}

class Register<string asm = ""> {
  string Namespace = "";
  string AsmName = asm;
  // Its direct parts, and the index of each.
  list<Register> SubRegs = [];
  list<SubRegIndex> SubRegIndices = [];
  // It has no bits besides those of its parts.
  bit CoveredBySubRegs = false;
  // It fills a gap, and no instruction can name it.
  bit isArtificial = false;
  bit isConstant = false;
  // Its number in an encoding.
  bits<16> HWEncoding = 0;
}

// The first is the number by which unwind tables name the register.
class DwarfRegNum<list<int> numbers> {
  list<int> DwarfNumbers = numbers;
}

class RegisterWithSubRegs<string asm, list<Register> parts> : Register<asm> {
  let SubRegs = parts;
}

// Sets of registers are built with these, and with add, sub, and, shl, trunc, rotl and rotr.
def sequence;
def decimate;
def interleave;

// New registers, the nth made of the nth member of each set, and named as in Q0_Q1.
class RegisterTuples<list<SubRegIndex> indices, list<dag> sets> {
  list<SubRegIndex> SubRegIndices = indices;
  list<dag> SubRegs = sets;
}

class RegInfo<int width, int spillBits, int spillAlignment> {
  int RegSize = width;
  int SpillSize = spillBits;
  int SpillAlignment = spillAlignment;
}

class RegInfoByHwMode<list<HwMode> modes, list<RegInfo> infos> : HwModeSelect<modes> {
  list<RegInfo> Objects = infos;
}

// What an instruction's operand can be.
class DAGOperand;
class RegisterClassLike : DAGOperand;

class RegisterClass<string namespace, list<ValueType> types, int alignment, dag members>
    : RegisterClassLike {
  string Namespace = namespace;
  list<ValueType> RegTypes = types;
  dag MemberList = members;
  // In bits. A size of 0 is that of the first type.
  int Size = 0;
  int Alignment = alignment;
  // Sizes that depend on the mode.
  RegInfoByHwMode RegInfos = ?;
  // Whether a virtual register may have this class.
  bit isAllocatable = true;
}

class RegClassByHwMode<list<HwMode> modes, list<RegisterClass> classes>
    : HwModeSelect<modes>, RegisterClassLike {
  list<RegisterClass> Objects = classes;
}

// It covers the classes listed, their sub-classes, and the classes of their sub-registers.
class RegisterBank<string name, list<RegisterClass> classes> {
  string Name = name;
  list<RegisterClass> RegisterClasses = classes;
}

// The class of a register of this bank, at most `width` wide, that no instruction constrains.
// A bank that has none of these gets the largest class of each width.
class GIDefaultClass<RegisterBank bank, int width, RegisterClass chosen> {
  list<Predicate> Predicates = [];
  RegisterBank Bank = bank;
  int Size = width;
  RegisterClass Class = chosen;
  bit Scalable = false;
}
