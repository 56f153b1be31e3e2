// Faults that the meanings alone do not show. With MENDED there are none.
include "faults.td"

def carry_bit : SubRegIndex<1>;
def FLAGS : Register { let SubRegs = [CARRY]; let SubRegIndices = [carry_bit]; }
def divisor : Operand<i32>, GIRange<1, 255>;
defvar carry = !if(mended, [CARRY], []<Register>);

def DIVI : Compute<(ins GPR:$a, divisor:$b), [(G_UDIV $d, $a, $b)]>;
let Defs = !if(mended, []<Register>, [FLAGS]) in def MOV : Compute<(ins GPR:$a), [(COPY $d, $a)]>;
let Defs = !if(mended, []<Register>, [CARRY]) in
  def MOVC : Compute<(ins GPR:$a), [(COPY $d, $a)]>;
let Defs = carry in def SUBS : Compute<two, [(G_USUBO $d, CARRY, $a, $b)]>;
let Uses = carry in def PEEKC : Compute<(ins), [(G_ZEXT $d, (i1 CARRY))]>;
let mayLoad = mended in def LH : Compute<(ins GPR:$p), [(G_SEXT $d, (i16 (G_LOAD $p)))]>;
let mayStore = mended in
  def SB : Inst<(outs), (ins GPR:$x, GPR:$p), [(G_STORE (i8 (G_TRUNC $x)), $p)]>;

def divisor_of_zero : GISelectRule<
  (match (G_UDIV i32:$d, $a, (G_CONSTANT $c)),
         (GICheck !if(mended, "isUInt<8>($c) && $c != 0", "isUInt<8>($c)"))),
  (apply (DIVI $d, $a, (GIExpr "$c")))>;

def carry_in_flags : GISelectRule<(match (G_UADDO i32:$d, i8:$carry, $a, $b)),
  (apply (ADDS $sum, $a, $b), (MOV $d, $sum), (GETC $carry))>;

def lost_carry : GISelectRule<(match (G_UADDO i32:$d, i1:$carry, $a, $b)),
  (apply (ADDS $sum, $a, $b), (MOVC $d, $sum), (GETC $carry))>;

def no_defs : GISelectRule<(match (G_USUBO i32:$d, i32:$borrow, $a, $b)),
  (apply (SUBS $d, $a, $b), (GETC $borrow))>;

def no_uses : GISelectRule<(match (G_UADDO i32:$d, i16:$carry, $a, $b)),
  (apply (ADDS $d, $a, $b), (PEEKC $carry), (GETC $spare))>;

def no_load : GISelectRule<(match (G_SEXTLOAD i32:$d, i32:$p, (GIMemSize 16), plain)),
  (apply (LH $d, $p))>;

def no_store : GISelectRule<(match (G_STORE i32:$x, i32:$p, (GIMemSize 8), plain)),
  (apply (SB $x, $p))>;
