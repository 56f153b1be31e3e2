// The hooks that LLVM's description of AArch64 and stored tables call, as a library of sub-rules.
// `TargetHooks` inlines it into such a table. A case serves any table that has the names it uses.

include "prelude/Prelude.td"

include "features.td"
include "registers.td"
include "shapes.td"
include "instructions/generic.td"
include "instructions/integer.td"

include "../common/leading_zeros.td"
include "operands/immediates.td"
include "operands/registers.td"
include "operands/tested_bits.td"
include "operands/addresses.td"
include "operands/vectors.td"

def AArch64 : Target {
  let GIPointersAreIntegers = true;
}

// Where several have one name, their cases follow one another.
class Hook<string name, list<dag> cases> : GISubRule<name, (ins $value), cases>;

foreach size = [8, 16, 32, 64, 128] in {
  defvar of = Addresses<size>;
  defvar suffix = "<" # size # ">";
  def : Hook<"selectAddrModeScaled" # suffix, of.Scaled # [of.WholeUnlessSum]>;
  def : Hook<"selectAddrModeAny" # suffix, of.Scaled # [of.Far, of.Whole]>;
  def : Hook<"selectAddrModeUnscaled" # size, of.Unscaled>;
  def : Hook<"selectAddrModeWRO" # suffix, of.WordIndexed>;
  def : Hook<"selectAddrModeXRO" # suffix, of.Indexed>;
  // This leaves what only the unscaled form takes, as LLVM's tables try that one last.
  def : Hook<"selectAddrModeIndexed" # suffix, of.Scaled # [of.Far, of.WholeUnlessSum,
    (GICase (match (G_PTR_ADD $value, ?, $offset),
                   (GIWhere "!(isConstant($offset) && isInt($offset, 9))")),
            (apply (GIYield $value, 0)))]>;
}

def : Hook<"selectArithImmed", ArithmeticImmediate>;
def : Hook<"selectNegArithImmed", NegatedImmediate>;
def : Hook<"selectLaneShift", LaneShift>;
def : Hook<"selectExtractHigh", HighHalf>;
def : Hook<"isZeroVector", ZeroVector>;
def : Hook<"renderTruncImm", [(GICase (apply (GIYield (GIImm $value))))]>;

class OfWidth<int size> {
  dag Guard = (match (GICheck "width($value) == " # size));
}

foreach width = IntWidths in {
  defvar size = width.Bits;
  def : Hook<"selectLogicalImmed", LogicalImmediate<size, OfWidth<size>.Guard>.Cases>;
  def : Hook<"renderLogicalImm" # size, LogicalImmediate<size>.Cases>;
  def : Hook<"selectArithShiftedRegister", Shifted<width, false>.Cases>;
  def : Hook<"selectLogicalShiftedRegister", Shifted<width, true>.Cases>;
  def : Hook<"selectArithExtendedRegister", Extended<width>.Cases>;
  def : Hook<"selectTestedBit<" # size # ">", TestedBit<BitCopies, width>.Cases>;
  def : Hook<"selectInvertedBit<" # size # ">", TestedBit<BitInversions, width>.Cases>;
  def : Hook<"selectIncremented", Changed<width>.Incremented>;
  def : Hook<"selectInverted", Changed<width>.Inverted>;
  def : Hook<"selectNegated", Changed<width>.Negated>;
}

foreach size = [16, 32, 64] in {
  def : Hook<"selectFloatImmed", FloatImmediate<size, OfWidth<size>.Guard>.Cases>;
  def : GISubRule<"renderFPImm" # size, (ins $constant),
                  FloatImmediate<size, (match (G_FCONSTANT $constant, $value))>.Cases>;
}
def : GISubRule<"renderFPImm32SIMDModImmType4", (ins $constant), [
  (GICase (match (G_FCONSTANT $constant, $value)), (apply (GIYield (GIExpr "$value >> 24"))))]>;

// LLVM's C++ is known by its digest. These are `logical_imm32` and `logical_imm64`, `fpimm16` to
// `fpimm64`, and the floats that have bits in their top byte alone.
class Leaf<int digest, list<dag> matches> : GICodeMeans<digest, (ins $value), matches>;
def : Leaf<0x26f0157f61e9edc6, [LogicalImmediate<32>.Fits]>;
def : Leaf<0xe94f36d76086db57, [LogicalImmediate<64>.Fits]>;
def : Leaf<0x4855d953c05a60f7, [FloatImmediate<16>.Fits]>;
def : Leaf<0xefaa4f30e57a10b9, [FloatImmediate<32>.Fits]>;
def : Leaf<0xdc2d3e5c5d11c05c, [FloatImmediate<64>.Fits]>;
def : Leaf<0xd585e8058e026a4b, [(match (GICheck "$value != 0 && ($value & 0xffffff) == 0"))]>;

// `top16Zero`, `top32Zero` and `add_and_or_is_add`.
def : Leaf<0x278bafec5f4ef048, FitsUnsigned<16>.Matches>;
def : Leaf<0xe3225c7c6a28a435, FitsUnsigned<32>.Matches>;
def : Leaf<0x7f08282c34f4d232,
           [(match (G_ADD $value, ?, ?)), (match (G_OR $value, ?, ?, (MIFlags Disjoint)))]>;

// The sizes of exclusive loads and stores.
foreach pair = [[8, 0xb66de367184c24e3], [16, 0x7c8d553ca9f7497c], [32, 0x3ed831e1f73228e6],
                [64, 0x4be069341b8e1af2]]<list<int>> in
  def : Leaf<pair[1], [(match (GIInstruction $value, ?, ?, (GIMemSize pair[0]))),
                       (match (GIInstruction $value, ?, ?, ?, (GIMemSize pair[0])))]>;

// SME's instructions need streaming mode, and LLVM gives GlobalISel no function that runs in it.
foreach digest = [0xb615cb3d74b808bd, 0x2f80d026c04bd08d, 0xf4862b7d9757aa17, 0xc01c528bc73b7ef3,
                  0x1d8984fc8d77a3ab, 0xb2216ace946feb5d, 0x6ff6eb4970162236, 0xdb7dab504a804ed6,
                  0xd4d6708179d5d158] in
  def : GIPredicateMeans<digest, "false">;

// `UseScalarIncVL`.
def : SubtargetFeature<"sve2", "HasSVE2">;
def : SubtargetFeature<"sme", "HasSME">;
def : GIPredicateMeans<0xebabf9c8d0559ce8, "Subtarget->hasSVE2() || Subtarget->hasSME()">;
