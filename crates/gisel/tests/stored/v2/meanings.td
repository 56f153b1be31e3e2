// The source of meanings.gmt, which has each kind of operand, value and effect of a meaning.
include "prelude/Prelude.td"

def Toy : Target;
def low : SubRegIndex<16>;
foreach name = ["R0", "R1", "CARRY"] in def name : Register;
def R : RegisterClass<"Toy", [i32], 32, (add R0, R1)>;
def Bank : RegisterBank<"Bank", [R]>;
def : GIAlwaysZero<[R0]>;
def : GIClearsAbove<[low]>;
def : GIRelocation<"toy-low", i32, (G_AND $address, 0xffff)>;

def small : Operand<i32>, GISigned<8, 4>;
def ADDS : Instruction {
  let OutOperandList = (outs R:$d);
  let InOperandList = (ins R:$a, small:$c);
  let Defs = [CARRY];
  let GIMeans = [(GIRequire (G_ICMP ICMP_NE, $c, 0)), (G_UADDO $d, CARRY, $a, $c)];
}
def SWAP : Instruction {
  let OutOperandList = (outs R:$old);
  let InOperandList = (ins R:$new, R:$at);
  let Uses = [CARRY];
  let GIMeans = [(GIAtomic GIAcquire), (G_LOAD $old, $at), (GIStoreIf CARRY, $new, $at)];
}
def : GIMeaning<"BZ", (outs), (ins i32:$a, GIBlock:$to), [(G_BRCOND (G_ICMP ICMP_EQ, $a, 0), $to)]>;
let PointerBits = 32, Beside = "ADDS" in
def : GIMeaning<"JAL", (outs i32:$link), (ins GISymbol<>:$to), [(G_IMPLICIT_DEF $link), (G_BRINDIRECT $to)]>;
def : GIMeaning<"HALT", (outs), (ins), [(G_TRAP)]>;
