// What the rules of several files share.
//
// An s16 or s32 in an X register has any bits above its own. Rules test the type and the bank of
// the result alone where the inputs must agree with it; an input of another bank is copied.

// One instruction, as a tree, to another.
class Rule<dag from, dag to, list<dag> conditions = []>
    : GISelectRule<!con((match from), !dag(match, conditions, ?)), (apply to)>;

def simm12 : ImmLeaf<i64, [{ return isInt<12>(Imm); }]>;
def uimm5  : ImmLeaf<i64, [{ return isUInt<5>(Imm); }]>;
def uimm6  : ImmLeaf<i64, [{ return isUInt<6>(Imm); }]>;

// Its negation is a simm12.
def negatable : ImmLeaf<i64, [{ return Imm >= -2047 && Imm <= 2048; }]>;

// Masks that ANDI cannot hold: one bit, and all the bits below some point.
def high_bit  : ImmLeaf<i64, [{ return isPowerOf2_64(Imm) && !isInt<12>(Imm); }]>;
def long_mask : ImmLeaf<i64, [{ return Imm > 2047 && isMask_64(Imm); }]>;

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

// Rounding modes.
defvar ToNearest = 0;
defvar TowardZero = 1;
defvar AsInFrm = 7;
