// The rules of x86-64 for legalization. They are tried before the legalizer's defaults.

include "machine.td"

class Rewrite<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;

// SSE2 shifts all lanes by one amount. It cannot shift bytes, nor bring in the sign of 64 bits.
def Shift : GIOpcodes<[G_SHL, G_LSHR, G_ASHR]>;
def ShiftLanes : GIOpcodes<[G_VSHLI, G_VSRLI, G_VSRAI], Shift>;
defvar IsUniform = (GIWhere [{
  isVector($d) && !isScalable($d) && size($d) == 128 && $by == at($by, 0) && $by >= 0 && $by < width($d) }]);
defvar Amount = (GIValue "at($by, 0)");
defvar InWords = (v8i16 (G_BITCAST $a));
def shift_lanes : GIRule<[
  (GICase (match (Shift $d, $a, GIInts:$by), IsUniform,
                 (GIWhere "width($d) == 16 || width($d) == 32 || width($d) == 64 && Shift != G_ASHR")),
          (apply (ShiftLanes $d, $a, Amount))),
  (GICase (match (G_SHL v16i8:$d, $a, GIInts:$by), IsUniform),
          (apply (G_AND $d, (G_BITCAST (v8i16 (G_VSHLI InWords, Amount))), (GIValue "255 << $by")))),
  (GICase (match (G_LSHR v16i8:$d, $a, GIInts:$by), IsUniform),
          (apply (G_AND $d, (G_BITCAST (v8i16 (G_VSRLI InWords, Amount))), (GIValue "255 >> $by")))),
  // The sign has moved down with the rest, and a subtraction spreads it.
  (GICase (match (G_ASHR $d, $a, GIInts:$by), IsUniform, (GIWhere "width($d) == 8 || width($d) == 64"),
                 (GILet $sign, "1 << (width($d) - 1 - $by)")),
          (apply (G_SUB $d, (G_XOR (G_LSHR $a, $by), $sign), $sign)))]>;

// CMPXCHG16B is the only atomic access of 128 bits.
defvar IsAtomic = (GIMemOrdering GIUnordered, GIMonotonic, GIAcquire, GIRelease, GISeqCst);
let Predicates = [HasCX16] in
def access_pair : GIRule<[
  (GICase (match (G_LOAD i128:$d, $at, GIMemFills, (GIMemAlign 16), IsAtomic)),
          (apply (G_ATOMIC_CMPXCHG $d, $at, (i128 0), (i128 0)))),
  (GICase (match (G_STORE i128:$x, $at, GIMemFills, (GIMemAlign 16), IsAtomic)),
          (apply (G_ATOMICRMW_XCHG i128:$old, $at, $x)))]>;

def Lowering : GICombiner<"Lowering", [shift_lanes, access_pair]>;
