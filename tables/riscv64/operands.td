// What the rules of several files share.
//
// An s16 or s32 in an X register has any bits above its own. Rules test the type and the bank of
// the result alone where the inputs must agree with it; an input of another bank is copied.

// One instruction, as a tree, to another.
class Rule<dag from, dag to, list<dag> conditions = []>
    : GISelectRule<!con((match from), !dag(match, conditions, ?)), (apply to)>;

def simm12 : ImmLeaf<iXLen, [{ return isInt<12>(Imm); }]>;
def uimm5  : ImmLeaf<iXLen, [{ return isUInt<5>(Imm); }]>;
def uimm6  : ImmLeaf<iXLen, [{ return isUInt<6>(Imm); }]>;
defvar bit_index = !if(Is64, uimm6, uimm5);

// Its negation is a simm12.
def negatable : ImmLeaf<iXLen, [{ return Imm >= -2047 && Imm <= 2048; }]>;

// Masks that ANDI cannot hold: one bit, and all the bits below some point.
def high_bit  : ImmLeaf<iXLen, [{ return isPowerOf2_64(Imm) && !isInt<12>(Imm); }]>;
def long_mask : ImmLeaf<iXLen, [{ return Imm > 2047 && isMask_64(Imm); }]>;

// `$wide` is the low 32 bits of `$word`, extended.
def zext32 : GICombinePatFrag<(outs root:$wide), (ins $word), [
  (pattern (G_AND $wide, $word, 0xffffffff)),
  (pattern (G_ZEXT $wide, i32:$word))]>;
def sext32 : GICombinePatFrag<(outs root:$wide), (ins $word), [
  (pattern (G_SEXT_INREG $wide, $word, 32)),
  (pattern (G_SEXT $wide, i32:$word))]>;

include "amounts.td"
def amount64 : GIComplexRule<1, 0, ShiftAmount<6>.Cases>;
def amount32 : GIComplexRule<1, 0, ShiftAmount<5>.Cases>;
defvar amount = !if(Is64, amount64, amount32);

// The zeros above a constant that is not negative, in an X register.
class ZerosAbove<string constant> {
  string Text = !if(Is64, "countl_zero<uint64_t>(", "countl_zero<uint32_t>(") # constant # ")";
}

defvar FitsRegister = (GICheck "width($d) <= " # !cast<string>(XLen));

// Rounding modes.
defvar ToNearest = 0;
defvar TowardZero = 1;
defvar Downward = 2;
defvar Upward = 3;
defvar ToNearestAway = 4;
defvar AsInFrm = 7;
