// The hooks that LLVM's description of RISC-V and stored tables call, as a library of sub-rules.
// `TargetHooks` inlines it into such a table. A case serves any table that has the names it uses.

include "prelude/Prelude.td"

def RISCV : Target {
  let GIPointersAreIntegers = true;
}

include "features.td"
include "registers.td"
include "instructions.td"
include "amounts.td"
include "../common/leading_zeros.td"

// A shift of RV32 reads five bits, so keeping six is right there too.
let Names = ["shiftAmount64", "selectShiftMaskXLen"] in
def : GISubRule<"", (ins $value), ShiftAmount<6>.Cases>;
let Names = ["shiftAmount32", "selectShiftMask32"] in
def : GISubRule<"", (ins $value), ShiftAmount<5>.Cases>;

// A register or a frame object, and an offset of 12 bits.
defvar is_near = (GICheck "isInt<12>($c)");
def : GISubRule<"selectAddrRegImm", (ins $at), [
  (GICase (match (G_PTR_ADD $at, (G_FRAME_INDEX $object), (G_CONSTANT $c)), is_near),
          (apply (GIYield $object, (GIImm $c)))),
  (GICase (match (G_PTR_ADD $at, $base, (G_CONSTANT $c)), is_near),
          (apply (GIYield $base, (GIImm $c)))),
  (GICase (match (G_FRAME_INDEX $at, $object)), (apply (GIYield $object, 0))),
  (GICase (apply (GIYield $at, 0)))]>;

def : GISubRule<"renderFrameIndex", (ins $at), [
  (GICase (match (G_FRAME_INDEX $at, $object)), (apply (GIYield $object)))]>;
def : GISubRule<"renderImmPlus1", (ins $constant), [
  (GICase (match (G_CONSTANT $constant, $c)), (apply (GIYield (GIExpr "$c + 1"))))]>;

// These yield a register whose low bits, extended, are $value.
class Extended<string name, list<dag> from_x, list<dag> already> : GISubRule<name, (ins $value),
  !listconcat(!foreach(matched, from_x, (GICase matched, (apply (GIYield $x)))),
              !foreach(matched, already, (GICase matched, (apply (GIYield $value)))))>;

foreach count = [8, 16, 32] in
  def : Extended<"selectZExtBits<" # count # ">",
    [(match (G_AND $value, $x, (G_CONSTANT !sub(!shl(1, count), 1)))),
     (match (G_ZEXT $value, GIScalar<count>:$x))],
    FitsUnsigned<count>.Matches>;

def : Extended<"selectSExtBits<32>", [(match (G_SEXT_INREG $value, $x, 32))], !listconcat([
    (match (G_SEXT_INREG $value, ?, $from), (GICheck "$from <= 32")),
    (match (G_ASSERT_SEXT $value, ?, $from), (GICheck "$from <= 32")),
    (match (G_SEXT $value, $x), (GICheck "width($x) <= 32")),
    (match (G_CONSTANT $value, $c), (GICheck "isInt<32>($c)")),
    (match (GIWhere "opcode($value) == G_SEXTLOAD && width(memoryType($value)) <= 32"))],
  !tail(FitsUnsigned<31>.Matches))>;

// A shift and a mask, in either order. The bits `$from` of $x become the bits `$to` of $value.
def moved_bits : GICombinePatFrag<(outs root:$value), (ins $x, $by, $from, $to), [
  (pattern (G_AND i64:$value, (G_SHL $x, (i64 (G_CONSTANT $by))), (G_CONSTANT $mask)),
           (GILet $from, "unsigned($mask) >> $by"), (GILet $to, "$from << $by")),
  (pattern (G_AND i64:$value, (G_LSHR $x, (i64 (G_CONSTANT $by))), (G_CONSTANT $mask)),
           (GILet $from, "zext($mask << $by, 64)"), (GILet $to, "$from >> $by")),
  (pattern (G_SHL i64:$value, (G_AND $x, (G_CONSTANT $mask)), (i64 (G_CONSTANT $by))),
           (GILet $to, "zext($mask << $by, 64)"), (GILet $from, "$to >> $by")),
  (pattern (G_LSHR i64:$value, (G_AND $x, (G_CONSTANT $mask)), (i64 (G_CONSTANT $by))),
           (GILet $to, "unsigned($mask) >> $by"), (GILet $from, "$to << $by"))]>;

class Field<string condition, dag index> {
  dag Case = (GICase
    (match (moved_bits $value, $x, $by, $from, $to), (GICheck "isUInt<6>($by)"),
           (GIWhere condition # " && isMask($from >> ctz($from))")),
    (apply (GIYield index)));
}

foreach scale = [1, 2, 3] in {
  // An index, made by one shift, of which $value is the multiple by `1 << scale`. Bits that the
  // scaling pushes out of the register need no clearing.
  defvar is_scaled = "ctz($to) == " # scale # " && ctz($from) > 0 && ";
  def : GISubRule<"selectSHXADDOp<" # scale # ">", (ins $value), [
    Field<is_scaled # "bitLength($from) == 32", (SRLIW $x, (GIValue "ctz($from)"))>.Case,
    Field<is_scaled # "bitLength($from | $to) == 64", (SRLI $x, (GIValue "ctz($from)"))>.Case]>;

  // The same for an index of which only the low 32 bits count.
  def : GISubRule<"selectSHXADD_UWOp<" # scale # ">", (ins $value), [
    Field<"bitLength($to) == 32 + " # scale # " && ctz($from) == 0 && ctz($to) > " # scale,
          (SLLI $x, (GIValue "ctz($to) - " # scale))>.Case]>;
}

// LLVM's C++ is known by its digest, as most of the records that hold it have no name.
def : GICodeMeans<0xea4a881222a2b6fe, (ins $result), [(match (GIHasOneUse $result))]>;
def : GICodeMeans<0x6d926bf333140361, (ins $sum, $a, $b),
                  [(match (GIWhere "!(isConstant($b) && isInt($b, 12))"))]>;

// Getters of the subtarget that the records do not spell out.
foreach name = ["V", "Zvfh", "Zve64d", "XMipsCmov"] in def : Extension<name>;
def : GIPredicateMeans<0x60a8476fb34c157f, "Subtarget->hasZvfh()">;
def : GIPredicateMeans<0xde939b38f5d7b12c, "Subtarget->hasZve64d()">;
def : GIPredicateMeans<0xaa6082c0f03d0487, "Subtarget->hasV()">;
def : GIPredicateMeans<0x0c6b9b51895843dc, "Subtarget->hasXMipsCmov()">;
