// A hook of each kind, and a name in each module of constants.
include "prelude/Prelude.td"
include "machine.td"

def Address : ComplexHook<i32, 2, "selectAddress">;
def Inverted : RendererHook<"renderInverted">;

def : Pat<(i32 (load (Address GPR:$base, i32imm:$offset))), (LDRri $base, $offset)>;
def : Pat<(and GPR:$a, imm:$b), (BICri $a, (Inverted imm:$b))>, Requires<[HasBits]>;

def multiply : GISelectRule<
  (match (G_MUL $dst, $a, $b):$root, (GIPredicate<"isFPCheap"> $root, $a, 3, i32)),
  (apply (GIAction<"expandMultiply"> $root))>;

def doubling : GIHelperRule<"doubleToShift", [G_MUL]>;
def copying : GIHelperRule<"fromTheLibrary", [COPY]>;
def Combines : GICombiner<"Combines", [doubling, copying]>;
