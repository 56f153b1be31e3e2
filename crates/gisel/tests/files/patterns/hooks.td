// What is not a pure expression is a hook, with the arguments that docs/patterns.md gives.
// RUN: gisel compile %s --no-optimize --strip -o %t.gmt
// RUN: gisel disasm %t.gmt
include "toy.td"

def pair : Operand<i32> { let MIOperandInfo = (ops i32imm, i32imm); }
def memory : Operand<iPTR> { let MIOperandInfo = (ops X, i32imm); }
def LW : Op<(outs W:$d), (ins memory:$at)>;
def SWX : Op<(outs), (ins W:$value, pair:$extend, X:$base)>;
def ANDI : WithImm;
def CSET : Op<(outs W:$d), (ins W:$a, W:$b, i32imm:$cc)>;

def address : ComplexHook<iPTR, 2, "selectAddress">;
def indexed : ComplexPattern<iPTR, 3, "SelectIndexed">;
def : GIComplexOperandMatcher<s64, "selectIndexed">, GIComplexPatternEquiv<indexed>;
def mask : ImmHook<i32, RendererHook<"renderMask">>;
def known : LeafHook<(i32 W:$x)>;
def cheap_sub : PredicateHook<(ops node:$a, node:$b), (sub node:$b, (abs node:$a))>;
def coded : PatFrag<(ops node:$a), (bswap node:$a)> {
  let GISelPredicateCode = [{ return isCheap(MI); }];
}

def : Pat<(load address:$at), (LW $at)>;
def : Pat<(store W:$value, (indexed X:$base, pair:$extend)), (SWX $value, $extend, $base)>;
def : Pat<(and known:$a, mask:$b), (ANDI $a, mask:$b)>;
def : Pat<(cheap_sub W:$a, W:$b), (ADD $a, $b)>;
def : Pat<(coded W:$a), (ADD $a, $a)>;
def : Pat<(setcc W:$a, W:$b, cond:$cc), (CSET $a, $b, (RendererHook<"renderCode", cond> $cc))>;
