// A small machine, and a rule with each kind of fault that a new target is apt to have. With MENDED
// they are all right.
include "prelude/Prelude.td"

def Toy : Target { let GIPointersAreIntegers = true; }
foreach n = 0...7 in def R#n : Register;
def CARRY : Register;
def GPR : RegisterClass<"Toy", [i32], 32, (sequence "R%u", 0, 7)>;
def Ints : RegisterBank<"ints", [GPR]>;

def offset : Operand<i32>, GISigned<12>;

class Inst<dag results, dag inputs, list<dag> steps> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let GIMeans = steps;
  let hasSideEffects = false;
}
class Compute<dag inputs, list<dag> steps> : Inst<(outs GPR:$d), inputs, steps>;
defvar two = (ins GPR:$a, GPR:$b);

def ADDI : Compute<(ins GPR:$a, offset:$b), [(G_ADD $d, $a, $b)]>;
def AND : Compute<two, [(G_AND $d, $a, $b)]>;
def OR : Compute<two, [(G_OR $d, $a, $b)]>;
let Defs = [CARRY] in def ADDS : Compute<two, [(G_UADDO $d, CARRY, $a, $b)]>;
let Uses = [CARRY] in def GETC : Compute<(ins), [(G_ZEXT $d, (i1 CARRY))]>;
let mayLoad = true in {
  def LB : Compute<(ins GPR:$p), [(G_ZEXT $d, (i8 (G_LOAD $p)))]>;
  def LW : Compute<(ins GPR:$p), [(G_LOAD $d, $p)]>;
}
let mayStore = true in
  def SH : Inst<(outs), (ins GPR:$x, GPR:$p, offset:$by),
                [(G_STORE (i16 (G_TRUNC $x)), (G_ADD $p, $by))]>;
def HIGH : Compute<(ins GPR:$a), [(G_LSHR $d, $a, 16)]>;

#ifdef MENDED
defvar mended = true;
#else
defvar mended = false;
#endif

class Rule<dag matched, dag wrong, dag right> : GISelectRule<matched, !if(mended, right, wrong)>;

def overflowing_immediate : GISelectRule<
  (match (G_SUB i32:$d, $a, (G_CONSTANT $c)),
         (GICheck !if(mended, "isInt<12>(-$c)", "isInt<12>($c)"))),
  (apply (ADDI $d, $a, (GIExpr "-$c")))>;

def early_carry : Rule<(match (G_UADDO i32:$d, i32:$carry, $a, $b)),
  (apply (GETC $carry), (ADDS $d, $a, $b)),
  (apply (ADDS $d, $a, $b), (GETC $carry))>;

def dropped_operand : Rule<(match (G_OR i32:$d, (G_AND $a, $b), $c)),
  (apply (AND $d, $a, $b)),
  (apply (AND $both, $a, $b), (OR $d, $both, $c))>;

defvar plain = (GIMemOrdering GINotAtomic);

def swapped_store : Rule<(match (G_STORE i32:$x, i32:$p, (GIMemSize 16), plain)),
  (apply (SH $p, $x, 0)),
  (apply (SH $x, $p, 0))>;

def half_written_twice : Rule<(match (G_STORE i32:$x, i32:$p, (GIMemSize 32), plain)),
  (apply (HIGH $high, $x), (SH $x, $p, 0), (SH $high, $p, 0)),
  (apply (HIGH $high, $x), (SH $x, $p, 0), (SH $high, $p, 2))>;

def wide_load : Rule<(match (G_ZEXTLOAD i32:$d, i32:$p, (GIMemSize 8), plain)),
  (apply (LW $d, $p)),
  (apply (LB $d, $p))>;
