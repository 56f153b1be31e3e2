// Subtarget features, conditions on them, and hardware modes.

// `name` is as in -mattr. `getter` names its getter in conditions: "HasZbb" gives
// `Subtarget->hasZbb()`.
class SubtargetFeature<string name, string getter, string value = "true", string about = "",
                       list<SubtargetFeature> implies = []> {
  string Name = name;
  string FieldName = getter;
  string Value = value;
  string Desc = about;
  list<SubtargetFeature> Implies = implies;
}

// A value of `target-cpu`.
class Processor<string name, list<SubtargetFeature> features> {
  string Name = name;
  list<SubtargetFeature> Features = features;
}

// Processors that have the same features: `defm : GIProcessors<[FeatureMul], ["m1", "m2"]>;`.
multiclass GIProcessors<list<SubtargetFeature> features, list<string> names> {
  foreach name = names in def NAME # "_" # name : Processor<name, features>;
}

// Features that no condition asks about, each of which turns on `implies`.
multiclass GIOtherFeatures<list<SubtargetFeature> implies, list<string> names> {
  foreach name = names in def NAME # "_" # name : SubtargetFeature<name, name, "true", "", implies>;
}

// A condition in C++, such as "Subtarget->hasZbb() && !Subtarget->is64Bit()". One that reads
// features alone is settled when the table is linked. Any other is a hook named after the def.
class Predicate<string condition> {
  string CondString = condition;
}

class Requires<list<Predicate> all> {
  list<Predicate> Predicates = all;
}

// What is known of the function: the features `optsize`, `minsize`, `optnone`, `pic` and
// `big-endian`.
def GIOptSize : Predicate<"MF->getFunction().hasOptSize()">;
def GINotOptSize : Predicate<"!MF->getFunction().hasOptSize()">;
def GIMinSize : Predicate<"MF->getFunction().hasMinSize()">;
def GINotMinSize : Predicate<"!MF->getFunction().hasMinSize()">;
def GIOptNone : Predicate<"MF->getFunction().hasOptNone()">;
def GINotOptNone : Predicate<"!MF->getFunction().hasOptNone()">;
def GIPic : Predicate<"TM.isPositionIndependent()">;
def GINotPic : Predicate<"!TM.isPositionIndependent()">;

// A variant of the target with other widths. The default applies when no other does.
class HwMode<list<Predicate> all> : Requires<all>;
def DefaultMode : HwMode<[]>;

// A choice by mode. Each sub-class has a list `Objects`, as long as `Modes`.
class HwModeSelect<list<HwMode> modes> {
  list<HwMode> Modes = modes;
}

class ValueTypeByHwMode<list<HwMode> modes, list<ValueType> types>
    : HwModeSelect<modes>, ValueType<0, NAME> {
  list<ValueType> Objects = types;
}

class PtrValueTypeByHwMode<ValueTypeByHwMode integer, int space>
    : HwModeSelect<integer.Modes>, PtrValueType<integer, space> {
  list<ValueType> Objects = integer.Objects;
}
