// Integer arithmetic and logic, and their updates of memory in place.

class Operation<Instruction generic, string stem, bit commutes> : Direct<generic, stem> {
  dag Options = !if(commutes, (generic GICommutable), (generic));
}
defvar Operations = [Operation<G_ADD, "ADD", true>, Operation<G_SUB, "SUB", false>,
                     Operation<G_AND, "AND", true>, Operation<G_OR, "OR", true>,
                     Operation<G_XOR, "XOR", true>];

// `$new`, which `computation` makes of `$old`, is stored where `$old` came from.
class InPlace<IntWidth w, dag computation> {
  dag Match = !con((match (G_STORE w.Type:$new, address:$at, GIMemFills, Plain)), computation,
                   (match (G_LOAD $old, $at, GIMemFills, Plain)));
}

foreach w = IntWidths in {
  defvar D = (w.Type GPR:$d);
  foreach op = Operations in {
    defvar name = !tolower(op.Stem) # "_" # w;
    def name : Rule<(match (op.Opcode D, $a, $b)), (apply (At<op.Stem, w, "rr">.Code $d, $a, $b))>;
    def name # _immediate : Rule<(match (op.Opcode D, $a, GIConst:$c), IsImmediate),
                                 (apply (At<op.Stem, w, "ri">.Code $d, $a, $c))>;
    // A load and an immediate are shorter than a constant and a folded load.
    def name # _loaded : Rule<(match !con((op.Opcode D, $a, $loaded), op.Options), Load),
                              (apply (At<op.Stem, w, "rm">.Code $d, $a, $at)), -4>;
    def name # _in_place : Rule<InPlace<w, (match !con((op.Opcode $new, $old, GPR:$b), op.Options))>.Match,
                                (apply (At<op.Stem, w, "mr">.Code $at, $b))>;
    def name # _immediate_in_place : Rule<
      InPlace<w, (match (op.Opcode $new, $old, GIConst:$c), IsImmediate)>.Match,
      (apply (At<op.Stem, w, "mi">.Code $at, $c))>;
  }

  def negate_ # w : Rule<(match (G_SUB D, 0, $a)), (apply (At<"NEG", w, "r">.Code $d, $a)), 3>;
  def invert_ # w : Rule<(match (G_XOR D, $a, -1)), (apply (At<"NOT", w, "r">.Code $d, $a)), 3>;
  def negate_in_place_ # w : Rule<InPlace<w, (match (G_SUB $new, 0, $old))>.Match,
                                  (apply (At<"NEG", w, "m">.Code $at)), 3>;
  def invert_in_place_ # w : Rule<InPlace<w, (match (G_XOR $new, $old, -1))>.Match,
                                  (apply (At<"NOT", w, "m">.Code $at)), 3>;
  foreach step = [1, -1] in {
    defvar stem = !if(!eq(step, 1), "INC", "DEC");
    def !tolower(stem) # _in_place_ # w : Rule<InPlace<w, (match (G_ADD $new, $old, step))>.Match,
                                               (apply (At<stem, w, "m">.Code $at)), 3>;
    def !tolower(stem) # _ # w : Rule<(match (G_ADD D, $a, step)), (apply (At<stem, w, "r">.Code $d, $a)), 3>;
  }
}

// The upper half of the result is 0, and an instruction of 32 bits leaves it so.
def and_unsigned : Rule<
  (match (G_AND (i64 GPR:$d), $a, GIConst:$c), (GICheck "isUInt<32>($c)")),
  (apply (AND32ri $low, (sub_32bit GR64:$a), (GIExpr "(int32_t)$c")), Cleared), 1>;

// ---- Sums that LEA computes, which leaves its inputs and the flags as they are.

defvar Scaled = (match (G_SHL $scaled, $i, GIConst:$by), (GICheck "$by >= 1 && $by <= 3"));
defvar Scale = (GIExpr "1 << $by");

foreach w = LongWidths in {
  defvar D = (w.Type GPR:$d);
  defvar lea = !if(!eq(w, qword), LEA64r, LEA64_32r);
  defvar offset = (match (G_ADD D, $inner, GIConst:$c), IsImmediate, (GIHasOneUse $inner));

  // ADD would first copy an input that has other users.
  def add_to_kept_ # w : Rule<
    (match (G_ADD D, $a, GIConst:$c), IsImmediate, (GIWhere "uses($a) > 1")),
    (apply (lea $d, $a, 1, zero_reg, $c, zero_reg)), 3>;
  def add_scaled_ # w : Rule<!con((match (G_ADD D, $a, $scaled, GICommutable)), Scaled),
                             (apply (lea $d, $a, Scale, $i, 0, zero_reg)), -4>;
  def add_three_ # w : Rule<!con(offset, (match (G_ADD $inner, $a, $i))),
                            (apply (lea $d, $a, 1, $i, $c, zero_reg)), 3>;
  def add_scaled_and_offset_ # w : Rule<
    !con(offset, (match (G_ADD $inner, $a, $scaled, GICommutable)), Scaled),
    (apply (lea $d, $a, Scale, $i, $c, zero_reg)), 3>;
  def double_ # w : Rule<(match (G_SHL D, $a, 1)), (apply (lea $d, $a, 1, $a, 0, zero_reg)), 3>;

  // ---- Products and quotients.

  def multiply_ # w : Rule<(match (G_MUL D, $a, $b)), (apply (At<"IMUL", w, "rr">.Code $d, $a, $b))>;
  def multiply_loaded_ # w : Rule<(match (G_MUL D, $a, $loaded, GICommutable), Load),
                                  (apply (At<"IMUL", w, "rm">.Code $d, $a, $at)), -4>;
  def multiply_immediate_ # w : Rule<(match (G_MUL D, $a, GIConst:$c), IsImmediate),
                                     (apply (At<"IMUL", w, "rri">.Code $d, $a, $c))>;
  def multiply_loaded_immediate_ # w : Rule<(match (G_MUL D, $loaded, GIConst:$c), IsImmediate, Load),
                                            (apply (At<"IMUL", w, "rmi">.Code $d, $at, $c))>;
  def multiply_by_sum_ # w : Rule<
    (match (G_MUL D, $a, GIConst:$c), (GICheck "$c == 3 || $c == 5 || $c == 9")),
    (apply (lea $d, $a, (GIExpr "$c - 1"), $a, 0, zero_reg)), 8>;

  defvar low = w.Accumulator;
  defvar high = !if(!eq(w, qword), RDX, EDX);
  defvar quotient = (apply (COPY w.Regs:$d, low));
  foreach signed = [false, true] in {
    defvar name = !if(signed, "signed_", "unsigned_") # w;
    defvar divide = !con((apply (COPY low, w.Regs:$a)), !if(signed,
      (apply (!if(!eq(w, qword), CQO, CDQ)), (At<"IDIV", w, "r">.Code $b)),
      (apply (!if(!eq(w, qword), MOV32ri64, MOV32ri) $zero, 0), (COPY high, $zero),
             (At<"DIV", w, "r">.Code $b))));
    def divide_ # name : Rule<(match (!if(signed, G_SDIV, G_UDIV) D, $a, $b)), !con(divide, quotient)>;
    def remainder_ # name : Rule<(match (!if(signed, G_SREM, G_UREM) D, $a, $b)),
                                 !con(divide, (apply (COPY w.Regs:$d, high)))>;
    def divide_with_remainder_ # name : Rule<
      (match (!if(signed, G_SDIVREM, G_UDIVREM) D, GPR:$rest, $a, $b)),
      !con(divide, quotient, (apply (COPY w.Regs:$rest, high)))>;
  }

  def absolute_ # w : Rule<
    (match (G_ABS D, $a)),
    (apply (At<"NEG", w, "r">.Code $negated, $a), (At<"CMOV", w, "rr">.Code $d, $negated, $a, COND_S))>;

  def multiply_checked_signed_ # w : Rule<
    (match (G_SMULO D, (i8 GPR:$over), $a, $b)),
    (apply (At<"IMUL", w, "rr">.Code $d, $a, $b), (SETCCr $over, COND_O))>;
  def multiply_checked_unsigned_ # w : Rule<
    (match (G_UMULO D, (i8 GPR:$over), $a, $b)),
    (apply (COPY low, w.Regs:$a), (At<"MUL", w, "r">.Code $b), (COPY w.Regs:$d, low),
           (SETCCr $over, COND_O))>;
}

foreach op = [Direct<G_UMULH, "MUL64r">, Direct<G_SMULH, "IMUL64r">] in
  def high_product_ # op.Stem : Rule<(match (op.Opcode (i64 GPR:$d), $a, $b)),
                                     (apply (COPY RAX, GR64:$a), (Op<op.Stem>.Code $b), (COPY GR64:$d, RDX))>;

// ---- Overflow and carries. A carry between two instructions is a byte.

class Checked<Instruction generic, Instruction chained, string stem, string with_carry, int condition>
    : Direct<generic, stem> {
  Instruction Chained = chained;
  string WithCarry = with_carry;
  int Overflows = condition;
}
def unsigned_sum        : Checked<G_UADDO, G_UADDE, "ADD", "ADC", COND_B>;
def signed_sum          : Checked<G_SADDO, G_SADDE, "ADD", "ADC", COND_O>;
def unsigned_difference : Checked<G_USUBO, G_USUBE, "SUB", "SBB", COND_B>;
def signed_difference   : Checked<G_SSUBO, G_SSUBE, "SUB", "SBB", COND_O>;
defvar CheckedSums = [unsigned_sum, signed_sum, unsigned_difference, signed_difference];

// Sets the flags as the operation on `$x` and `$y` does, whose result another instruction has.
class Again<Checked op, IntWidth w> {
  dag Step = !if(!eq(op.Stem, "SUB"), (At<"CMP", w, "rr">.Code $x, $y),
                 (At<"ADD", w, "rr">.Code ?, $x, $y));
}

defvar LoadCarry = (apply (IMPLICIT_DEF GR32:$rest), (INSERT_SUBREG GR32:$wide, $rest, GR8:$carry, sub_8bit),
                          (BT32ri8 $wide, 0));

foreach op = CheckedSums in foreach used = [true, false] in {
  defvar suffix = !if(used, "", "_unchecked");
  defvar if_unused = !if(used, (match), (match (GIHasNoUse $over)));
  defvar report = !if(used, (apply (SETCCr $over, op.Overflows)), (apply));
  foreach w = IntWidths in
    def op # _ # w # suffix : Rule<
      !con((match (op.Opcode (w.Type GPR:$d), (i8 GPR:$over), $a, $b)), if_unused),
      !con((apply (At<op.Stem, w, "rr">.Code $d, $a, $b)), report)>;

  foreach w = LongWidths in {
    defvar matched = !con((match (op.Chained (w.Type GPR:$d), (i8 GPR:$over), $a, $b, GPR:$carry)), if_unused);
    defvar finish = !con((apply (At<op.WithCarry, w, "rr">.Code $d, $a, $b)), report);
    def op # _with_carry_ # w # suffix : Rule<matched, !con(LoadCarry, finish)>;
    defvar before = !if(!eq(op.Stem, "ADD"), unsigned_sum, unsigned_difference);
    defvar continued = !con(matched, (match (before.Opcode ?, $carry, w.Type:$x, $y)));
    def op # _continued_ # w # suffix : Rule<continued, !con((apply Again<before, w>.Step), finish)>;
    def op # _continued_immediate_ # w # suffix : Rule<
      !con(continued, (match (G_CONSTANT $b, $c), IsImmediate)),
      !con((apply Again<before, w>.Step, (At<op.WithCarry, w, "ri">.Code $d, $a, $c)), report)>;
  }
}
