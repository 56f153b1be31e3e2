// Conditional selection.

foreach width = IntWidths in {
  def incremented_#width : GIComplexRule<1, 3, Changed<width>.Incremented>;
  def inverted_#width : GIComplexRule<1, 2, Changed<width>.Inverted>;
  def negated_#width : GIComplexRule<1, 1, Changed<width>.Negated>;
}

class ChangedArm<string arm, string stem> {
  string Arm = arm;
  string Stem = stem;
}

defvar BitComparisons = [bit_set, masked_bit_set]<Comparison>;

foreach width = IntWidths in {
  defvar yes = (GIOrZero $yes, width.Zero);
  defvar no = (GIOrZero $no, width.Zero);

  foreach comparison = !listconcat(PlainComparisons, MaskComparisons, FoldingComparisons,
                                   FloatComparisons, ChainComparisons, BitComparisons) in
    def select_#width#_#comparison : ReadsFlags<
      (match (G_SELECT (width.Type GPR:$dst), $cond, $yes, $no)), comparison,
      (apply (Op<"CSEL" # width.Letter # "r">.Code $dst, yes, no, comparison.Holds))>;

  foreach comparison = !listconcat(PlainComparisons, [tst_imm_w, bit_set]) in
  foreach change = [ChangedArm<"incremented", "CSINC">, ChangedArm<"inverted", "CSINV">,
                    ChangedArm<"negated", "CSNEG">] in {
    defvar opcode = Op<change.Stem # width.Letter # "r">.Code;
    defvar arm = Of<change.Arm, width>.Pattern;
    def select_#width#_#comparison#_else_#change.Arm : ReadsFlags<
      (match (G_SELECT (width.Type GPR:$dst), $cond, $yes, arm:$changed)), comparison,
      (apply (opcode $dst, yes, $changed, comparison.Holds))>;
    def select_#width#_#comparison#_then_#change.Arm : ReadsFlags<
      (match (G_SELECT (width.Type GPR:$dst), $cond, arm:$changed, $no)), comparison,
      (apply (opcode $dst, no, $changed, comparison.Fails))>;
  }
}

foreach float = [s, d] in
foreach comparison = !listconcat(PlainComparisons, FloatComparisons, [bit_set]) in
  def select_#float#_#comparison : ReadsFlags<
    (match (G_SELECT (float.Type FPR:$dst), $cond, $yes, $no)), comparison,
    (apply (Op<"FCSEL" # float.Letter # "rrr">.Code $dst, $yes, $no, comparison.Holds))>;

// Counting: a number plus a condition.
foreach comparison = PlainComparisons in {
  def count_w_#comparison : ReadsFlags<
    (match (G_ADD i32:$dst, $count, $cond, GICommutable), (GIHasOneUse $cond)), comparison,
    (apply (CSINCWr $dst, $count, $count, comparison.Fails)), 4>;
  def count_x_#comparison : ReadsFlags<
    (match (G_ADD i64:$dst, $count, (G_ZEXT $cond), GICommutable), (GIHasOneUse $cond)), comparison,
    (apply (CSINCXr $dst, $count, $count, comparison.Fails)), 4>;
}
