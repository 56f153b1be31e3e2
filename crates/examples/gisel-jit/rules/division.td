// Division. The rules test for whatever would make the machine fault, and trap instead.

// It divides $a by $b at 32 bits or more, and `result` then has what is wanted. `guard` comes before the
// division and defines its divisor $safe from $y. It is left out for a constant divisor that is safe.
multiclass Division<Instruction generic, Width w, bit signed, Register result,
                    dag guard = (apply (COPY GR64:$safe, $y))> {
  defvar at = !if(!eq(w, Qword), Qword, Dword);
  defvar extend = !if(signed, w.SignExtend, w.ZeroExtend);
  defvar inputs = (apply (extend $x, $a), (extend $z, $b), (COPY GR64:$y, $z));
  defvar high = !if(signed, (!if(!eq(w, Qword), CQO, CDQ)), (COPY EDX, (MOV32ri 0)));
  defvar divide = (apply (COPY RAX, $x), high, (At<!if(signed, "IDIV", "DIV"), at, "r">.Code $by), (COPY $d, result));
  defvar nonzero = (apply (At<"TEST", w, "rr">.Code $b, $b), (EXIT_IF COND_E, (GIRenderer<"divisionByZero">)));
  def NAME : GISelectRule<
    (match (generic w.Type:$d, $a, $b)),
    !con(inputs, nonzero, guard, (apply (COPY at.Regs:$by, $safe)), divide)>;
  def _constant : GISelectRule<
    (match (generic w.Type:$d, $a, GIConst:$b), (GICheck "$b != 0 && $b != -1")),
    !con(inputs, (apply (COPY at.Regs:$by, $y)), divide)>;
}

foreach w = All in {
  defm udiv_ # w : Division<CL_UDIV, w, false, RAX>;
  defm urem_ # w : Division<CL_UREM, w, false, RDX>;

  // Both of these are 0 only for the least value divided by -1.
  defvar notLeast = (At<"XOR", w, w.RI>.Code (At<"ROL", w, "ri">.Code $a, 1), 1);
  defvar notMinusOne = (At<"NOT", w, "r">.Code $b);
  defm sdiv_ # w : Division<CL_SDIV, w, true, RAX,
    (apply (At<"OR", w, "rr">.Code ?, notLeast, notMinusOne),
           (EXIT_IF COND_E, (GIRenderer<"integerOverflow">)), (COPY GR64:$safe, $y))>;

  // 1 leaves the same remainder as -1, and cannot overflow.
  defm srem_ # w : Division<CL_SREM, w, true, RDX,
    (apply (At<"CMP", w, w.RI>.Code $b, -1), (CMOV64rr $safe, $y, (MOV32ri64 1), COND_E))>;
}
