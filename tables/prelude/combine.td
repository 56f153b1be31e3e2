// Combine rules, under LLVM's names. docs/rules.md describes them.

def defs;
def match;
def apply;
def combine;
def pattern;
def empty_action;
def wip_match_opcode;

class GIDefKind;
def root : GIDefKind;

// A value that C++ in `match` hands to C++ in `apply`.
class GIDefMatchData<string type> {
  string Type = type;
}

class GICombine {
  list<GICombine> Rules = ?;
}

class GICombineGroup<list<GICombine> members> : GICombine {
  let Rules = members;
}

// The rules of one table, in the order in which they are tried.
class GICombiner<string name, list<GICombine> members> : GICombineGroup<members> {
  string Classname = name;
  string CombineAllMethodName = "";
}

class GICombineRule<dag declared, dag first, dag second = (empty_action)> : GICombine {
  dag Defs = declared;
  dag Action0 = first;
  dag Action1 = second;
  list<Predicate> Predicates = [];
  // The most combinations of fragment alternatives; -1 for no bound of its own.
  int MaxPermutations = 16;
}

// Kinds of fragment parameter: any operand, and a literal.
def gi_mo;
def gi_imm;

class GICombinePatFrag<dag results, dag inputs, list<dag> alternatives> {
  dag OutOperands = results;
  dag InOperands = inputs;
  list<dag> Alternatives = alternatives;
}

class GISpecialType;

// The type of a matched register: GITypeOf<"$x">.
class GITypeOf<string operand> : GISpecialType {
  string OpName = operand;
}

// The remaining operands. A `most` of 0 sets no bound.
class GIVariadic<int least = 1, int most = 0> : GISpecialType {
  int MinArgs = least;
  int MaxArgs = most;
}

class GIBuiltinInst;
def GIReplaceReg : GIBuiltinInst;
def GIEraseRoot : GIBuiltinInst;

def MIFlags;

class MIFlagEnum<string name> {
  string EnumName = "MachineInstr::" # name;
}

foreach flag = ["FmNoNans", "FmNoInfs", "FmNsz", "FmArcp", "FmContract", "FmAfn", "FmReassoc",
                "IsExact", "NoSWrap", "NoUWrap", "NonNeg", "InBounds"] in
  def !strconcat(flag, "") : MIFlagEnum<flag>;
