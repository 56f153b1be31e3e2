// Integer arithmetic and logic. Scalar integers are in general registers, so these rules do not
// ask for the bank; where it is the other one, constraining the operand adds a copy.

class Sum<Instruction opcode, string stem, string opposite, dag options, list<IntWidth> widths> {
  Instruction Opcode = opcode;
  string Stem = stem;
  string Opposite = opposite;
  dag Options = options;
  list<IntWidth> Widths = widths;
}
def plus : Sum<G_ADD, "ADD", "SUB", (G_ADD GICommutable), IntWidths>;
def minus : Sum<G_SUB, "SUB", "ADD", (G_SUB), IntWidths>;
def offset : Sum<G_PTR_ADD, "ADD", "SUB", (G_PTR_ADD), [x]>;

foreach sum = [plus, minus, offset] in foreach width = sum.Widths in {
  defvar head = (sum.Opcode width.Type:$dst, $a);
  defvar stem = sum.Stem # width.Letter;
  defvar name = sum # "_" # width;
  defvar shifted = Of<"arith_shifted", width>.Pattern;
  defvar extended = Of<"arith_extended", width>.Pattern;

  def name : Rule<(match !con(head, (sum.Opcode $b))), (apply (Op<stem # "rr">.Code $dst, $a, $b))>;
  def name#"_imm" : Rule<
    (match !con(head, (sum.Opcode (G_CONSTANT arith_imm:$b)))),
    (apply (Op<stem # "ri">.Code $dst, $a, $b))>;
  def name#"_negated_imm" : Rule<
    (match !con(head, (sum.Opcode (G_CONSTANT negated_arith_imm:$b)))),
    (apply (Op<sum.Opposite # width.Letter # "ri">.Code $dst, $a, $b))>;
  def name#"_extended" : Rule<
    (match !con(head, (sum.Opcode extended:$b), sum.Options)),
    (apply (Op<stem # "rx">.Code $dst, $a, $b))>;
  def name#"_shifted" : Rule<
    (match !con(head, (sum.Opcode shifted:$b), sum.Options)),
    (apply (Op<stem # "rs">.Code $dst, $a, $b))>;
  def name#"_product" : Rule<
    (match !con(head, (sum.Opcode (G_MUL $b, $c):$product), sum.Options), (GIHasOneUse $product)),
    (apply (Op<"M" # stem # "rrr">.Code $dst, $b, $c, $a)), 3>;
}

def offset_negated : Rule<
  (match (G_PTR_ADD i64:$dst, $a, (G_SUB 0, $b))), (apply (SUBXrr $dst, $a, $b)), 2>;

foreach width = IntWidths in {
  defvar L = width.Letter;
  defvar shifted = Of<"arith_shifted", width>.Pattern;
  def negate_#width : Rule<
    (match (G_SUB width.Type:$dst, 0, $a)),
    (apply (Op<"SUB" # L # "rr">.Code $dst, width.Zero, $a))>;
  def negate_shifted_#width : Rule<
    (match (G_SUB width.Type:$dst, 0, shifted:$a)),
    (apply (Op<"SUB" # L # "rs">.Code $dst, width.Zero, $a))>;
  def multiply_#width : Rule<
    (match (G_MUL width.Type:$dst, $a, $b)),
    (apply (Op<"MADD" # L # "rrr">.Code $dst, $a, $b, width.Zero))>;
  foreach sign = ["S", "U"] in
    def divide_#sign#_#width : Rule<
      (match (Op<"G_" # sign # "DIV">.Code width.Type:$dst, $a, $b)),
      (apply (Op<sign # "DIV" # L # "r">.Code $dst, $a, $b))>;
}

// Products of two 32-bit numbers, of which one may be a constant.
foreach sign = ["S", "U"] in foreach constant = [false, true] in {
  defvar extend = !if(!eq(sign, "S"), G_SEXT, G_ZEXT);
  defvar fits = !if(!eq(sign, "S"), "isInt<32>($c)", "isUInt<32>($c)");
  defvar product = !if(constant,
    (match (G_MUL i64:$product, (extend i32:$a), (G_CONSTANT $c)), (GICheck fits)),
    (match (G_MUL i64:$product, (extend i32:$a), (extend i32:$b))));
  defvar factor = !if(constant, (apply (MOVi32imm $b, $c)), (apply));
  defvar name = "long_product_" # sign # !if(constant, "_imm", "");

  def name : Rule<
    product, !con(factor, (apply (Op<sign # "MADDLrrr">.Code $product, $a, $b, XZR)))>;
  foreach sum = [plus, minus, offset] in
    def name#"_"#sum : Rule<
      !con((match !con((sum.Opcode i64:$dst, $base, $product), sum.Options)), product,
           (match (GIHasOneUse $product))),
      !con(factor, (apply (Op<sign # "M" # sum.Stem # "Lrrr">.Code $dst, $a, $b, $base))), 3>;
}

foreach sign = ["S", "U"] in
  def high_product_#sign : Rule<
    (match (Op<"G_" # sign # "MULH">.Code i64:$dst, $a, $b)),
    (apply (Op<sign # "MULHrr">.Code $dst, $a, $b))>;

// `inverting` is the instruction that inverts its second operand first.
class Logic<Instruction opcode, string stem, string inverting> {
  Instruction Opcode = opcode;
  string Stem = stem;
  string Inverting = inverting;
}
defvar Logics = [Logic<G_AND, "AND", "BIC">, Logic<G_OR, "ORR", "ORN">, Logic<G_XOR, "EOR", "EON">];

foreach width = IntWidths in {
  defvar mask = Of<"logical_imm", width>.Pattern;
  defvar shifted = Of<"logical_shifted", width>.Pattern;
  foreach logic = Logics in {
    defvar stem = logic.Stem # width.Letter;
    defvar inverting = logic.Inverting # width.Letter;
    defvar name = !tolower(logic.Stem) # "_" # width;
    def name : Rule<
      (match (logic.Opcode width.Type:$dst, $a, $b)), (apply (Op<stem # "rr">.Code $dst, $a, $b))>;
    def name#"_imm" : Rule<
      (match (logic.Opcode width.Type:$dst, $a, (G_CONSTANT mask:$b))),
      (apply (Op<stem # "ri">.Code $dst, $a, $b))>;
    def name#"_shifted" : Rule<
      (match (logic.Opcode width.Type:$dst, $a, shifted:$b, GICommutable)),
      (apply (Op<stem # "rs">.Code $dst, $a, $b))>;
    def name#"_inverted" : Rule<
      (match (logic.Opcode width.Type:$dst, $a, (G_XOR $b, -1), GICommutable)),
      (apply (Op<inverting # "rr">.Code $dst, $a, $b)), 1>;
    def name#"_inverted_shifted" : Rule<
      (match (logic.Opcode width.Type:$dst, $a, (G_XOR shifted:$b, -1), GICommutable)),
      (apply (Op<inverting # "rs">.Code $dst, $a, $b))>;
  }
  def invert_#width : Rule<
    (match (G_XOR width.Type:$dst, $a, -1)),
    (apply (Op<"ORN" # width.Letter # "rr">.Code $dst, width.Zero, $a)), 9>;
  def invert_shifted_#width : Rule<
    (match (G_XOR width.Type:$dst, shifted:$a, -1)),
    (apply (Op<"ORN" # width.Letter # "rs">.Code $dst, width.Zero, $a)), 9>;
}

def mask_pointer : Rule<(match (G_PTRMASK i64:$dst, $a, $b)), (apply (ANDXrr $dst, $a, $b))>;
def mask_pointer_imm : Rule<
  (match (G_PTRMASK i64:$dst, $a, (G_CONSTANT logical_imm_x:$b))), (apply (ANDXri $dst, $a, $b))>;

// Overflow and carries. A subtraction borrows when it leaves the carry flag clear. CSINC gives 1
// where its condition fails, so `clear` is the condition for no overflow.
class Overflow<string sign, string operation, string with_carry, int clear> {
  Instruction Plain = !cast<Instruction>("G_" # sign # operation # "O");
  Instruction Chained = !cast<Instruction>("G_" # sign # operation # "E");
  // The instruction for the word below.
  Instruction Below = !cast<Instruction>("G_U" # operation # "O");
  string Stem = operation # "S";
  string WithCarry = with_carry;
  int Clear = clear;
  // Puts bit 0 of $in where the instruction with a carry reads it.
  dag LoadCarry = !con((apply (ANDWri $bit, $in, 0)), !if(!eq(operation, "ADD"),
    (apply (SUBSWri ?, $bit, 1, 0)), (apply (SUBSWrr ?, WZR, $bit))));
}

foreach overflow = [Overflow<"U", "ADD", "ADCS", 3>, Overflow<"S", "ADD", "ADCS", 7>,
                    Overflow<"U", "SUB", "SBCS", 2>, Overflow<"S", "SUB", "SBCS", 7>] in
foreach width = IntWidths in {
  defvar stem = overflow.Stem # width.Letter;
  defvar read_flag = (apply (CSINCWr $out, WZR, WZR, overflow.Clear));
  defvar with_carry = (apply (Op<overflow.WithCarry # width.Letter # "r">.Code $dst, $a, $b));

  def overflow.Plain#"_"#width : Rule<
    (match (overflow.Plain width.Type:$dst, i32:$out, $a, $b)),
    !con((apply (Op<stem # "rr">.Code $dst, $a, $b)), read_flag)>;
  def overflow.Plain#"_"#width#"_imm" : Rule<
    (match (overflow.Plain width.Type:$dst, i32:$out, $a, (G_CONSTANT arith_imm:$b))),
    !con((apply (Op<stem # "ri">.Code $dst, $a, $b)), read_flag)>;
  def overflow.Chained#"_"#width : Rule<
    (match (overflow.Chained width.Type:$dst, i32:$out, $a, $b, $in)),
    !con(overflow.LoadCarry, with_carry, read_flag)>;
  // Doing the word below again is shorter than fetching its carry.
  if !eq(width.Bits, 64) then
    def overflow.Chained#"_pair" : Rule<
      (match (overflow.Chained i64:$dst, i32:$out, $a, $b, $in),
             (overflow.Below i64:$low, $in, $low_a, $low_b)),
      !con((apply (Op<stem # "rr">.Code ?, $low_a, $low_b)), with_carry, read_flag)>;
}

// CSSC has these for the general registers. An immediate has eight bits.
let Predicates = [HasCSSC] in foreach width = IntWidths in {
  defvar dst = (width.Type GPR:$dst);
  foreach op = [Direct<"ABS", "ABS">, Direct<"CTPOP", "CNT">, Direct<"CTTZ", "CTZ">] in
    def op.Opcode#"_"#width : Rule<
      (match (op.Opcode dst, width.Type:$a)), (apply (Op<op.Stem # width.Letter # "r">.Code $dst, $a))>;
  foreach sign = ["S", "U"] in foreach stem = [sign # "MIN", sign # "MAX"] in {
    defvar generic = Op<"G_" # stem>.Code;
    def generic#"_"#width : Rule<
      (match (generic dst, $a, $b)), (apply (Op<stem # width.Letter # "rr">.Code $dst, $a, $b))>;
    def generic#"_imm_"#width : Rule<
      (match (generic dst, $a, GIConst:$c), (GICheck !if(!eq(sign, "S"), "isInt<8>($c)", "isUInt<8>($c)"))),
      (apply (Op<stem # width.Letter # "ri">.Code $dst, $a, $c))>;
  }
}
