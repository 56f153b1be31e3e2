// RUN: gisel compile %s -o %t.gmt --combiner no_root
// RUN: gisel compile %s -o %t.gmt --combiner root_not_matched
// RUN: gisel compile %s -o %t.gmt --combiner too_few_operands
// RUN: gisel compile %s -o %t.gmt --combiner defined_twice
// RUN: gisel compile %s -o %t.gmt --combiner unreachable
// RUN: gisel compile %s -o %t.gmt --combiner unknown_name
// RUN: gisel compile %s -o %t.gmt --combiner result_lost
// RUN: gisel compile %s -o %t.gmt --combiner second_result_lost
// RUN: gisel compile %s -o %t.gmt --combiner input_redefined
// RUN: gisel compile %s -o %t.gmt --combiner read_too_early
// RUN: gisel compile %s -o %t.gmt --combiner untyped_temporary
// RUN: gisel compile %s -o %t.gmt --combiner untyped_constant
// RUN: gisel compile %s -o %t.gmt --combiner erased_but_used
// RUN: gisel compile %s -o %t.gmt --combiner variadic_not_last
// RUN: gisel compile %s -o %t.gmt --combiner flag_both_ways
// RUN: gisel compile %s -o %t.gmt --combiner wrong_predicate
// RUN: gisel compile %s -o %t.gmt --combiner not_commutable
// RUN: gisel compile %s -o %t.gmt --combiner impure_check
// RUN: gisel compile %s -o %t.gmt --combiner unknown_name_in_code
// RUN: gisel compile %s -o %t.gmt --combiner fragment_arity
// RUN: gisel compile %s -o %t.gmt --combiner too_many_variants
// RUN: gisel compile %s -o %t.gmt --combiner apply_first
// RUN: gisel compile %s -o %t.gmt --combiner missing

include "prelude/Prelude.td"

class Rule<dag matched, dag applied> : GICombineRule<(defs root:$d), matched, applied>;
def either : GICombinePatFrag<(outs root:$d), (ins $x),
  [(pattern (G_FNEG $d, $x)), (pattern (G_FABS $d, $x))]>;

def no_root : GICombineRule<
  (defs), (match (G_FNEG $d, $x)), (apply (GIReplaceReg $d, $x))>;
def root_not_matched : Rule<
  (match (G_FNEG $other, $x)), (apply (GIReplaceReg $d, $x))>;
def too_few_operands : Rule<
  (match (G_ADD $d, $x)), (apply (GIReplaceReg $d, $x))>;
def defined_twice : Rule<
  (match (G_FNEG $d, $t), (G_FABS $t, $x), (G_FSQRT $t, $x)), (apply (GIReplaceReg $d, $x))>;
def unreachable : Rule<
  (match (G_FNEG $d, $x), (G_FABS $t, $y)), (apply (GIReplaceReg $d, $x))>;
def unknown_name : Rule<
  (match (G_FNEG $d, $x)), (apply (G_FABS $d, $y))>;
def result_lost : Rule<
  (match (G_FNEG $d, $x)), (apply (G_FABS $t, $x))>;
def second_result_lost : Rule<
  (match (G_UADDO $d, $carry, $x, 0)), (apply (GIReplaceReg $d, $x))>;
def input_redefined : Rule<
  (match (G_FNEG $d, $x)), (apply (G_FABS $x, $x))>;
def read_too_early : Rule<
  (match (G_FNEG $d, $x)), (apply (G_FABS $d, $d))>;
def untyped_temporary : Rule<
  (match (G_FNEG $d, $x)), (apply (G_TRUNC $t, $x), (G_ZEXT $d, $t))>;
def untyped_constant : Rule<
  (match (G_FNEG $d, $x)), (apply (G_SHL $d, $x, 1))>;
def erased_but_used : Rule<
  (match (G_FNEG $d, $x)), (apply (GIEraseRoot))>;
def variadic_not_last : Rule<
  (match (G_BUILD_VECTOR $d, GIVariadic<>:$rest, $x)), (apply (GIReplaceReg $d, $x))>;
def flag_both_ways : Rule<
  (match (G_ADD $d, $x, $y, (MIFlags NoSWrap, (not NoSWrap)))), (apply (GIReplaceReg $d, $x))>;
def wrong_predicate : Rule<
  (match (G_ICMP $d, FCMP_OEQ, $x, $y)), (apply (GIReplaceReg $d, $x))>;
def not_commutable : Rule<
  (match (G_SHL $d, $x, $y, GICommutable)), (apply (GIReplaceReg $d, $x))>;
def impure_check : Rule<
  (match (G_FNEG $d, $x), (GICheck "MRI.use_empty($x)")), (apply (GIReplaceReg $d, $x))>;
def unknown_name_in_code : Rule<
  (match (G_FNEG $d, $x), [{ return test(${y}); }]), (apply (GIReplaceReg $d, $x))>;
def fragment_arity : Rule<
  (match (either $d)), (apply (GIReplaceReg $d, $x))>;
def too_many_variants : Rule<
  (match (either $d, (either (either (either (either $x)))))), (apply (GIReplaceReg $d, $x))>;
def apply_first : Rule<
  (apply (GIReplaceReg $d, $x)), (match (G_FNEG $d, $x))>;
