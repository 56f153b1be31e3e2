// Making vectors, taking them apart and permuting them.

// The instructions that name a lane take a full register, so a half vector $v goes by way of one.
class InFull<Arrangement v> {
  // From $v to $full.
  dag Enter = !if(v.Full, (apply (COPY FPR128:$full, $v)),
    (apply (IMPLICIT_DEF FPR128:$rest), (INSERT_SUBREG FPR128:$full, $rest, FPR64:$v, dsub)));
  // From $changed to $dst.
  dag Leave = !if(v.Full, (apply (COPY $dst, $changed)), (apply (COPY $dst, (dsub $changed))));
  // An index past the end gives poison, so any lane will do.
  dag Lane = (GIExpr "$index & " # !sub(v.Count, 1));
}

// From $scalar to lane 0 of $vector.
class InLaneZero<ScalarWidth lane> {
  dag Steps = (apply (IMPLICIT_DEF FPR128:$unset),
                     (INSERT_SUBREG FPR128:$vector, $unset, lane.Regs:$scalar, lane.Part));
}

foreach v = Arrangements in {
  defvar T = v.Type;
  defvar lane = v.Lane;
  defvar full = InFull<v>;
  defvar lane_load = (G_LOAD $loaded, $address, (GIMemSize lane.Bits), (GIMemOrdering GINotAtomic));
  defvar extracted = (G_EXTRACT_VECTOR_ELT T:$v, GIConst:$index, GIThroughCopies);

  foreach stem = ["ZIP1", "ZIP2", "UZP1", "UZP2", "TRN1", "TRN2"] in
    def G_#stem#_#v : Binary<Op<"G_" # stem>.Code, T, stem # v.Ints>;
  foreach part = [16, 32, 64] in if !gt(part, lane.Bits) then
    def G_REV#part#_#v : Unary<Op<"G_REV" # part>.Code, T, "REV" # part # v.Ints>;
  def G_EXT_#v : Rule<
    (match (G_EXT T:$dst, $a, $b, GIConst:$bytes)),
    (apply (Op<"EXT" # v.Bytes>.Code $dst, $a, $b, $bytes))>;

  defvar repeat_lane = Op<"DUP" # v.Ints # "lane">.Code;
  def repeat_general_#v : Rule<
    (match (G_DUP T:$dst, GPR:$scalar)), (apply (Op<"DUP" # v.Ints # "gpr">.Code $dst, $scalar))>;
  def repeat_scalar_#v : Rule<
    (match (G_DUP T:$dst, (lane.Type FPR:$scalar))),
    !con(InLaneZero<lane>.Steps, (apply (repeat_lane $dst, $vector, 0)))>;
  def repeat_loaded_#v : Rule<
    (match (G_DUP T:$dst, $loaded), lane_load), (apply (Op<"LD1R" # v.Lanes>.Code $dst, $address))>;
  def repeat_lane_#v : Rule<
    (match (Op<"G_DUPLANE" # lane.Bits>.Code T:$dst, $v, GIConst:$index)),
    (apply (repeat_lane $dst, $v, $index))>;

  def first_lane_#v : Rule<
    (match (G_EXTRACT_VECTOR_ELT (lane.Type FPR:$dst), T:$v, 0)),
    (apply (COPY lane.Regs:$dst, (lane.Part v.Regs:$v))), 1>;
  def lane_#v : Rule<
    (match (G_EXTRACT_VECTOR_ELT (lane.Type FPR:$dst), T:$v, GIConst:$index)),
    !con(full.Enter, (apply (Op<"DUPi" # lane.Bits>.Code $dst, $full, full.Lane)))>;

  defvar to_general =
    !con(full.Enter, (apply (Op<"UMOVvi" # lane.Bits>.Code $dst, $full, full.Lane)));
  def lane_to_general_#v : Rule<
    (match (G_EXTRACT_VECTOR_ELT GPR:$dst, T:$v, GIConst:$index)), to_general>;
  if !lt(lane.Bits, 32) then {
    def lane_copied_#v : Rule<(match (COPY (lane.Type GPR:$dst), extracted)), to_general>;
    def lane_zero_extended_#v : Rule<(match (G_ZEXT i32:$dst, extracted)), to_general>;
  }
  foreach width = IntWidths in if !lt(lane.Bits, width.Bits) then
    def lane_sign_extended_#width#_#v : Rule<
      (match (G_SEXT width.Type:$dst, extracted)),
      !con(full.Enter,
           (apply (Op<"SMOVvi" # lane.Bits # "to" # width.Bits>.Code $dst, $full, full.Lane)))>;
  def lane_stored_#v : Rule<
    (match (G_STORE (G_EXTRACT_VECTOR_ELT T:$v, GIConst:$index):$lane, $address,
                    (GIMemSize lane.Bits), (GIMemOrdering GINotAtomic)),
           (GIHasOneUse $lane), (GICheck "$index != 0")),
    !con(full.Enter, (apply (Op<"ST1i" # lane.Bits>.Code $full, full.Lane, $address))), 10>;

  defvar insert = "INSvi" # lane.Bits;
  def set_lane_general_#v : Rule<
    (match (G_INSERT_VECTOR_ELT T:$dst, $v, GPR:$scalar, GIConst:$index)),
    !con(full.Enter, (apply (Op<insert # "gpr">.Code $changed, $full, full.Lane, $scalar)),
         full.Leave)>;
  def set_lane_#v : Rule<
    (match (G_INSERT_VECTOR_ELT T:$dst, $v, (lane.Type FPR:$scalar), GIConst:$index)),
    !con(full.Enter, InLaneZero<lane>.Steps,
         (apply (Op<insert # "lane">.Code $changed, $full, full.Lane, $vector, 0)), full.Leave)>;
  defvar source = !if(v.Full, (apply (COPY FPR128:$other, $from)),
    (apply (IMPLICIT_DEF FPR128:$unset), (INSERT_SUBREG FPR128:$other, $unset, FPR64:$from, dsub)));
  def move_lane_#v : Rule<
    (match (G_INSERT_VECTOR_ELT T:$dst, $v, (G_EXTRACT_VECTOR_ELT T:$from, GIConst:$at),
            GIConst:$index)),
    !con(full.Enter, source,
         (apply (Op<insert # "lane">.Code $changed, $full, full.Lane, $other,
                                          (GIExpr "$at & " # !sub(v.Count, 1)))), full.Leave)>;
  def set_lane_loaded_#v : Rule<
    (match (G_INSERT_VECTOR_ELT T:$dst, $v, $loaded, GIConst:$index), lane_load),
    !con(full.Enter, (apply (Op<"LD1i" # lane.Bits>.Code $changed, $full, full.Lane, $address)),
         full.Leave)>;
  def set_only_lane_#v : Rule<
    (match (G_INSERT_VECTOR_ELT T:$dst, (G_IMPLICIT_DEF), (lane.Type FPR:$scalar), 0)),
    (apply (IMPLICIT_DEF v.Regs:$unset),
           (INSERT_SUBREG v.Regs:$dst, $unset, lane.Regs:$scalar, lane.Part)),
    4>;
  if !ge(lane.Bits, 32) then
    def set_only_lane_general_#v : Rule<
      (match (G_INSERT_VECTOR_ELT T:$dst, (G_IMPLICIT_DEF), (lane.Type GPR:$general), 0)),
      (apply (COPY lane.Regs:$scalar, $general), (IMPLICIT_DEF v.Regs:$unset),
             (INSERT_SUBREG v.Regs:$dst, $unset, $scalar, lane.Part)), 4>;
}

foreach step = Widenings in {
  defvar half = step.Half;
  def join_halves_#half : Rule<
    (match (G_CONCAT_VECTORS step.Full.Type:$dst, half.Type:$v, $scalar)),
    !con(InFull<half>.Enter, InLaneZero<d>.Steps,
         (apply (INSvi64lane $dst, $full, 1, $vector, 0)))>;
  def pad_half_#half : Rule<
    (match (G_CONCAT_VECTORS step.Full.Type:$dst, half.Type:$v, (G_IMPLICIT_DEF))),
    !con(InFull<half>.Enter, (apply (COPY $dst, $full)))>;
  def low_half_#half : Rule<
    (match (G_EXTRACT_SUBVECTOR half.Type:$dst, step.Full.Type:$v, 0)),
    (apply (COPY FPR64:$dst, (dsub FPR128:$v)))>;
  def high_half_#half : Rule<
    (match (G_EXTRACT_SUBVECTOR half.Type:$dst, step.Full.Type:$v, half.Count)),
    (apply (DUPi64 $dst, $v, 1))>;
}

foreach v = [v8b, v16b] in {
  def look_up_1_#v : Rule<
    (match (G_INTRINSIC v.Type:$dst, GIIntrinsic<"llvm.aarch64.neon.tbl1">, $table, $indices)),
    (apply (Op<"TBL" # v.Ints # "One">.Code $dst, $table, $indices))>;
  foreach table = Structures in
    def look_up_#table.Count#_#v : Rule<
      (match !con((G_INTRINSIC v.Type:$dst, GIIntrinsic<"llvm.aarch64.neon.tbl" # table.Count>),
                  !dag(G_INTRINSIC, ?, !foreach(n, !range(table.Count), "m" # n)),
                  (G_INTRINSIC $indices))),
      (apply Gather<table.Count, true>.Step,
             (Op<"TBL" # v.Ints # table.Word>.Code $dst, $run, $indices))>;
}

// What has any number of operands, or needs the constant pool, is left to an action.
class ByAction<Instruction opcode, string action>
    : Rule<(match (wip_match_opcode opcode):$root), (apply (GIAction<action> $root))>;

foreach opcode = [G_BUILD_VECTOR, G_DUP] in
  def constant_#opcode : Rule<
    (match (wip_match_opcode opcode):$root, (GIPredicate<"isConstantVector"> $root)),
    (apply (GIAction<"emitConstantVector"> $root)), 10>;
foreach opcode = [G_BUILD_VECTOR, G_CONCAT_VECTORS, G_MERGE_VALUES] in
  def join_#opcode : ByAction<opcode, "emitJoin"> { let AddedComplexity = -1; }
def split : ByAction<G_UNMERGE_VALUES, "emitSplit">;
def shuffle : ByAction<G_SHUFFLE_VECTOR, "emitShuffle">;

// The legalizer leaves two halves in an S register, which no arrangement describes.
def lane_of_two_halves : Rule<
  (match (G_EXTRACT_VECTOR_ELT (i16 FPR:$dst), (v2i16 FPR:$v), GIConst:$index)),
  (apply (IMPLICIT_DEF FPR128:$unset), (INSERT_SUBREG FPR128:$full, $unset, FPR32:$v, ssub),
         (DUPi16 $dst, $full, (GIExpr "$index & 1")))>;
