// Each rule here is one that its author expects to fire on the .mir file of the same name.
include "machine.td"

def constant : Pat<(i64 imm:$c), (LI imm:$c)>;
def store_any : Pat<(store i64:$value, GPR:$at), (ST GPR:$value, GPR:$at)>;

def immediate_too_wide : Pat<(add GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;
def feature_off : Pat<(i64 (ctpop (i64 GPR:$a))), (R GPR:$a)>, Requires<[HasZbb]>;
def wrong_bank : Pat<(i64 (bswap GPR:$a)), (R GPR:$a)>;
def sub_memory : Pat<(sub (i64 GPR:$a), (load GPR:$at)), (RM GPR:$a, GPR:$at)>;
def wrong_type : Pat<(i64 (sdiv GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)>;
def load_word : Pat<(i64 (load GPR:$at)), (LD GPR:$at)>;
def wrong_memory_width : Pat<(i64 (zextloadi8 GPR:$at)), (LD GPR:$at)>;
def or_shifted : Pat<(or (shl (i64 GPR:$a), (i64 1)), GPR:$b), (RR GPR:$a, GPR:$b)>;
def unsigned_literal : GISelectRule<(match (G_AND $d, $a, 0xffff0000)), (apply (R $d, $a))>;
def wrong_comparison : Pat<(i64 (setlt (i64 GPR:$a), GPR:$b)), (RR GPR:$a, GPR:$b)>;
def repeated_name : Pat<(i64 (udiv GPR:$a, GPR:$a)), (R GPR:$a)>;
def constant_on_the_left : Pat<(srem GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;

def xor_any : Pat<(i64 (xor GPR:$a, GPR:$b)), (RR GPR:$a, GPR:$b)> { let AddedComplexity = 10; }
def outranked : Pat<(xor GPR:$a, simm12:$c), (RI GPR:$a, imm:$c)>;

def cheap : ImmLeaf<i64, [{ return Subtarget->isCheap(Imm); }]>;
def unbound_hook : Pat<(mul GPR:$a, cheap:$c), (RI GPR:$a, imm:$c)>;

def twiddle : SDNode<"twiddle", SDTIntUnaryOp>;
def skipped : Pat<(i64 (twiddle GPR:$a)), (R GPR:$a)>;

def missing_flag : GISelectRule<(match (G_LSHR i64:$d, $a, $b, (MIFlags IsExact))), (apply (RR $d, $a, $b))>;
def second_use : GISelectRule<
  (match (G_SMIN i64:$d, (G_SMAX $a, $b):$inner, $c), (GIHasOneUse $inner)), (apply (RRR $d, $a, $b, $c))>;
def false_condition : GISelectRule<
  (match (G_ASHR i64:$d, (G_SHL $a, GIConst:$left), GIConst:$right), (GICheck "$left == $right")),
  (apply (RI $d, $a, $left))>;
def misaligned : GISelectRule<(match (G_SEXTLOAD i64:$d, $at, (GIMemAlign 4))), (apply (LD $d, $at))>;
def register_for_immediate : Pat<(rotl (i64 GPR:$a), (i64 timm:$c)), (RI GPR:$a, timm:$c)>;
