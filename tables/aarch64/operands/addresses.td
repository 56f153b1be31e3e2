// The addresses of loads and stores, as the cases of sub-rules that match $value. An access of `size`
// bits takes a base register and a scaled offset, a small unscaled one, or an index register.

// Whether an offset can go in an ADD or a SUB, or in an ADD and the access.
def : GIDefine<"fitsSum(c)", "isUInt(c, 12) || isUInt(c, 24) && c % 4096 == 0">;
def : GIDefine<"isCheapOffset(c, bytes)", "fitsSum(abs(c)) || isUInt(c, 24) && c % bytes == 0">;

// A frame object or a register, and the operand `offset` for a constant $c that `fits`.
class BasePlusOffset<string fits, dag offset> {
  list<dag> Cases = [
    (GICase (match (G_PTR_ADD $value, (G_FRAME_INDEX $object), (G_CONSTANT $c)), (GICheck fits)),
            (apply (GIYield $object, offset))),
    (GICase (match (G_PTR_ADD $value, $base, (G_CONSTANT $c)), (GICheck fits)),
            (apply (GIYield $base, offset)))];
}

// A base, the index that `way` extends, whether that is signed, and whether it is scaled.
class WordIndex<dag sum, Extension way, int is_scaled> {
  dag Case = (GICase !con(sum, way.Match),
    (apply !con((GIYield $base), LowWord<way.IsInPlace>.Operand, (GIYield way.Signed, is_scaled))));
}

class Addresses<int size> {
  defvar bytes = !div(size, 8);
  defvar scale = !logtwo(bytes);
  defvar is_aligned = !if(scale, " && $c % " # bytes # " == 0", "");

  // These yield a base and a scaled offset. The linker can scale the low bits of an aligned symbol.
  list<dag> Scaled = !listconcat(
    BasePlusOffset<"isUInt<" # !add(12, scale) # ">($c)" # is_aligned,
                   !if(scale, (GIExpr "$c >> " # scale), (GIImm $c))>.Cases,
    [(GICase (match (G_FRAME_INDEX $value, $object)), (apply (GIYield $object, 0))),
     (GICase !con((match (G_ADD_LOW $value, $page, $symbol)),
                  !if(scale, (match (GIPredicate<"isAlignedSymbol"> $symbol, bytes)), (match))),
             (apply (GIYield $page, $symbol)))]);
  // An ADD takes the multiple of 4096 in the offset.
  dag Far = (GICase
    (match (G_PTR_ADD $value, $base, (G_CONSTANT $c)),
           (GICheck "$c >= 4096 && $c < 0x1000000" # is_aligned)),
    (apply (GIYield (GPR64common (ADDXri $base, (GIExpr "$c >> 12"), 12)),
                    (GIExpr "($c & 0xfff) >> " # scale))));
  dag Whole = (GICase (apply (GIYield $value, 0)));
  dag WholeUnlessSum =
    (GICase (match (GIWhere "opcode($value) != G_PTR_ADD")), (apply (GIYield $value, 0)));

  // A base and an offset of nine signed bits.
  list<dag> Unscaled = BasePlusOffset<"isInt<9>($c)", (GIImm $c)>.Cases;

  defvar scaled_sum = (match (G_PTR_ADD $value, $base, (G_SHL $wide, (G_CONSTANT scale))));
  list<dag> WordIndexed = !listconcat(
    !if(scale, !foreach(way, WordExtensions, WordIndex<scaled_sum, way, 1>.Case), []),
    !foreach(way, WordExtensions, WordIndex<(match (G_PTR_ADD $value, $base, $wide)), way, 0>.Case));

  // A base, a 64-bit index, 0, and whether the index is scaled. A sum that something else needs is
  // made anyway, and can take in a shift of its own.
  defvar scaled_index = (apply (GIYield $base, $wide, 0, 1));
  list<dag> Indexed = !listconcat(
    !if(scale, [(GICase scaled_sum, scaled_index),
                (GICase (match (G_PTR_ADD $value, $base, (G_MUL $wide, (G_CONSTANT bytes)))),
                        scaled_index)], []),
    [(GICase (match (G_PTR_ADD $value, $base, $offset), (GIHasOneUse $value),
                    (GIWhere "!isConstant($offset) || !isCheapOffset($offset, " # bytes # ")")),
             (apply (GIYield $base, $offset, 0, 0)))]);
}
