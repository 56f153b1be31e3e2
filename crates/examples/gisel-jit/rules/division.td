// Division. The rules test for whatever would make the machine fault, and trap instead.

// It divides $x by $y, which are $a and $b at 32 bits or more. `guard` comes before the division,
// and is left out for a constant divisor that is safe.
multiclass Division<Instruction generic, Width w, Instruction extend, dag guard, dag divide,
                    dag guarded = divide> {
  defvar widen = !if(!lt(w.Bits, 32), extend, COPY);
  defvar inputs = (apply (widen GPR:$x, GPR:$a), (widen GPR:$y, GPR:$b));
  defvar nonzero = (apply (!cast<Instruction>("Test" # w.RMReg) $b, $b),
                          (TRAP_IF ICMP_EQ, (GIRenderer<"divisionByZero">)));
  def NAME : GISelectRule<(match (generic w.Type:$d, $a, $b)),
                          !con(inputs, nonzero, guard, (apply guarded))>;
  def _constant : GISelectRule<
    (match (generic w.Type:$d, $a, GIConst:$b), (GICheck "$b != 0 && $b != -1")),
    !con(inputs, (apply divide))>;
}

foreach w = All in {
  defvar at = !if(!eq(w, Qword), Qword, Dword);
  defvar unsigned = !cast<Instruction>("Div" # at.RM);
  defvar signed = !cast<Instruction>("Idiv" # at.RM);
  defvar zero = (Mov_r32_imm32 0);
  defvar sign = (!if(!eq(w, Qword), Cqo, Cdq) $x);

  defm udiv_ # w : Division<CL_UDIV, w, w.ZeroExtend, (apply), (unsigned $d, ?, $x, zero, $y)>;
  defm urem_ # w : Division<CL_UREM, w, w.ZeroExtend, (apply), (unsigned ?, $d, $x, zero, $y)>;

  // Both of these are 0 only for the least value divided by -1.
  defvar notLeast = (Xor_rm64_imm32 (!cast<Instruction>("Rol" # w.RM # "_imm8") $a, 1), 1);
  defvar notMinusOne = (Not_rm64 $b);
  defm sdiv_ # w : Division<CL_SDIV, w, w.SignExtend,
    (apply (!cast<Instruction>("Or" # w.RegRM) ?, notLeast, notMinusOne),
           (TRAP_IF ICMP_EQ, (GIRenderer<"integerOverflow">))),
    (signed $d, ?, $x, sign, $y)>;

  // 1 leaves the same remainder as -1, and cannot overflow.
  defm srem_ # w : Division<CL_SREM, w, w.SignExtend,
    (apply (!cast<Instruction>("Cmp" # w.RMImm) $b, -1),
           (Cmovcc_r64_rm64 $safe, $y, (Mov_r32_imm32 1), ICMP_EQ)),
    (signed ?, $d, $x, sign, $y), (signed ?, $d, $x, sign, $safe)>;
}
