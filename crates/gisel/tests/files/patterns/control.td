// Comparisons, blocks, intrinsics, and looking through copies.
// RUN: gisel select %S/control.mir --table %s
include "toy.td"

def BLT : Op<(outs), (ins W:$a, W:$b, Operand<OtherVT>:$to)> { let isTerminator = true; }
def FLT : Op<(outs W:$d), (ins D:$a, D:$b)>;
def SLTU : Binary;
def MIX : WithImm;
def MIX0 : Unary;
def HINT : Op<(outs), (ins X:$at)> { let hasSideEffects = true; }
def NOT : Unary;
def int_toy_mix : Intrinsic<[llvm_anyint_ty], [LLVMMatchType<0>, llvm_i32_ty],
                            [IntrNoMem, ImmArg<ArgIndex<1>>]>;
def int_toy_hint : Intrinsic<[], [llvm_ptr_ty]>;

def : Pat<(brcond (i32 (setlt W:$a, W:$b)), bb:$to), (BLT $a, $b, bb:$to)>;
def : Pat<(setult (f64 D:$a), D:$b), (FLT $a, $b)>;
def : Pat<(setult W:$a, W:$b), (SLTU $a, $b)>;
def : Pat<(int_toy_mix W:$a, timm:$how), (MIX $a, $how)>;
def : Pat<(int_toy_mix W:$a, 0), (MIX0 $a)>;
def : Pat<(int_toy_hint X:$at), (HINT $at)>;
let GIIgnoreCopies = true in def : Pat<(abs (ineg W:$a)), (NOT $a)>, GISelFlags;
