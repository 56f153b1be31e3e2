// Constants, and what only moves a value or changes its type.

foreach width = IntWidths in
  def zero_#width : Rule<
    (match (G_CONSTANT width.Type:$dst, 0)),
    (apply (COPY width.Regs:$dst, width.Zero))>;

foreach type = [i8, i16, i32] in
  def constant_#type : Rule<(match (G_CONSTANT type:$dst, $c)), (apply (MOVi32imm $dst, $c))>;
def constant_i64 : Rule<(match (G_CONSTANT i64:$dst, $c)), (apply (MOVi64imm $dst, $c))>;

// Writing a W register clears the rest, which can save an instruction.
def constant_low_half : Rule<
  (match (G_CONSTANT i64:$dst, $c), (GICheck "($c >> 31) == 1")),
  (apply (MOVi32imm $low, $c), (SUBREG_TO_REG GPR64all:$dst, 0, $low, sub_32))>;

// An undefined value is 0. IMPLICIT_DEF would let each reader see another value, also by way of
// copies and phis, and a freeze could then not be a copy.
def undefined : Rule<(match (G_IMPLICIT_DEF $dst)), (apply (GIAction<"emitZero"> $dst))>;

foreach opcode = [G_FREEZE, G_BITCAST, G_PTRTOINT, G_INTTOPTR] in
  def same_bits_#opcode : Rule<(match (opcode $dst, $src)), (apply (COPY $dst, $src))>;

// Every integer of up to 32 bits is in a W register already. Any rule that states a type comes
// first.
def truncate_w : Rule<(match (G_TRUNC GPR:$dst, GPR:$src)), (apply (COPY $dst, $src)), -1>;
def truncate_x : Rule<
  (match (G_TRUNC GPR:$dst, (i64 GPR:$src))),
  (apply (COPY $dst, (sub_32 GPR64all:$src))), 1>;
def any_extend_w : Rule<(match (G_ANYEXT GPR:$dst, GPR:$src)), (apply (COPY $dst, $src)), -1>;
def any_extend_x : Rule<
  (match (G_ANYEXT (i64 GPR:$dst), GPR:$src)),
  (apply (IMPLICIT_DEF GPR64all:$rest),
         (INSERT_SUBREG GPR64all:$dst, $rest, GPR32all:$src, sub_32)), 1>;

foreach lane = LaneWidths in
  def truncate_q_#lane : Rule<
    (match (G_TRUNC (lane.Type FPR:$dst), (i128 FPR:$src))),
    (apply (COPY lane.Regs:$dst, (lane.Part FPR128:$src)))>;

// No instruction moves fewer than 32 bits between the banks. The vector side may be a physical
// register, which has no type.
foreach lane = [b, h] in {
  defvar to_general = (apply
    (COPY lane.Regs:$narrow, $src), (SUBREG_TO_REG FPR32:$wide, 0, $narrow, lane.Part),
    (COPY $dst, $wide));
  defvar to_vector = (apply (COPY FPR32:$wide, $src), (COPY $dst, (lane.Part $wide)));
  def copy_to_general_#lane : Rule<(match (COPY (lane.Type GPR:$dst), FPR:$src)), to_general>;
  def copy_to_vector_#lane : Rule<(match (COPY FPR:$dst, (lane.Type GPR:$src))), to_vector>;
  // A cast between `i16` and `f16` is such a move.
  if !eq(lane, h) then {
    def cast_to_general : Rule<(match (G_BITCAST (i16 GPR:$dst), FPR:$src)), to_general, 1>;
    def cast_to_vector : Rule<(match (G_BITCAST FPR:$dst, (i16 GPR:$src))), to_vector, 1>;
  }
}

// Fields at a fixed place.
def extract_w : Rule<
  (match (G_EXTRACT (i16 GPR:$dst), (i32 GPR:$src), $at)),
  (apply (UBFMWri $dst, $src, $at, (GIExpr "$at + 15")))>;
def extract_x : Rule<
  (match (G_EXTRACT GPR:$dst, (i64 GPR:$src), $at)),
  (apply (UBFMXri $wide, $src, $at, 63), (COPY $dst, (sub_32 $wide)))>;
foreach half = [0, 1] in {
  defvar part = !if(half, subo64, sube64);
  def extract_pair_#half : Rule<
    (match (G_EXTRACT i64:$dst, (i128 GPR:$src), !mul(half, 64))),
    (apply (COPY $dst, (part XSeqPairsClass:$src)))>;
  def extract_q_#half : Rule<
    (match (G_EXTRACT i64:$dst, (i128 FPR:$src), !mul(half, 64))),
    (apply (DUPi64 $dst, $src, half))>;
}
def insert_w : Rule<
  (match (G_INSERT i32:$dst, $whole, $part, $at)),
  (apply (BFMWri $dst, $whole, $part, (GIExpr "-$at & 31"), (GIExpr "width($part) - 1")))>;
def insert_x : Rule<
  (match (G_INSERT i64:$dst, $whole, $part, $at)),
  (apply (SUBREG_TO_REG GPR64:$wide, 0, GPR32:$part, sub_32),
         (BFMXri $dst, $whole, $wide, (GIExpr "-$at & 63"), (GIExpr "width($part) - 1")))>;
