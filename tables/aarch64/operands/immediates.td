// How instructions encode their constants, as the cases of sub-rules. In each, $value is a constant or
// a register that holds one.

include "../../common/encodings.td"

// Twelve bits and their shift, as ADD and SUB take them.
defvar ArithmeticImmediate = [
  (GICase (match (GICheck "isUInt<12>($value)")), (apply (GIYield (GIImm $value), 0))),
  (GICase (match (GICheck "isUInt<24>($value) && $value % 4096 == 0")),
          (apply (GIYield (GIExpr "$value >> 12"), 12)))];

// The same for the opposite instruction. Zero is left out, because adding and subtracting it set the
// carry flag differently.
defvar NegatedImmediate = [
  (GICase (match (GICheck "$value < 0 && $value > -4096")), (apply (GIYield (GIExpr "-$value"), 0))),
  (GICase (match (GICheck "$value < 0 && $value > -0x1000000 && $value % 4096 == 0")),
          (apply (GIYield (GIExpr "-$value >> 12"), 12)))];

// The field `N:immr:imms` of AND, ORR and EOR: a run of ones, rotated within an element of 2 to 64
// bits, and the element repeated. A rotation by `start` brings a whole run to the bottom, and the
// zeros below that run to the top. Together they are as long as the element.
class LogicalRun<int size, string value> {
  string Code = "uint64_t all = " # !if(!eq(size, 32), "uint32_t(" # value # ") * 0x100000001ULL", value) # ";"
    # [{ int start = countr_zero(all & (all + 1)) & 63;
         uint64_t turned = rotr(all, start);
         int ones = countr_one(turned);
         int size = ones + countl_zero(turned); }];
}
class LogicalImmediate<int size, dag guard = (match), string value = "$value"> : Encoding<
  LogicalRun<size, value>.Code # "return all != 0 && ~all != 0 && rotr(all, size & 63) == all;",
  LogicalRun<size, value>.Code
    # "return (size & 64) << 6 | (-start & (size - 1)) << 6 | (-2 * size & 63) | (ones - 1);",
  guard>;
