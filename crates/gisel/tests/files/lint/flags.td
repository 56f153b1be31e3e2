// Rules that read a flag which they have not set, beside sound ones and reads of ambient registers.
// RUN: gisel lint %s --deny=unset
include "prelude/Prelude.td"

def Toy : Target { let GIPointersAreIntegers = true; }
foreach name = ["R0", "SP", "STATUS", "CARRY", "ROUNDING", "THREAD"] in def "" # name : Register;
def GPR : RegisterClass<"Toy", [i32, f32], 32, (add R0, SP)>;
def Ints : RegisterBank<"ints", [GPR]>;

class Op<list<Register> uses, list<Register> defs = []> : Instruction {
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins GPR:$a, GPR:$b);
  let Uses = uses;
  let Defs = defs;
}
def SUBS : Op<[], [STATUS]>;
def PICK : Op<[STATUS]>;
def SBC : Op<[CARRY]>;
def FADD : Op<[ROUNDING]>;
def FDIV : Op<[ROUNDING]>;
def SPILL : Op<[SP]>;
def LOCAL : Op<[THREAD]>;

class Rule<Instruction generic, dag result>
    : GISelectRule<(match (generic i32:$d, GPR:$a, GPR:$b)), result>;

def never_set : Pat<(i32 (sub GPR:$a, GPR:$b)), (SBC $a, $b)>;
def set_by_other_rules : Pat<(i32 (add GPR:$a, GPR:$b)), (PICK $a, $b)>;
def set_too_late : Rule<G_SMIN, (apply (PICK $t, $a, $b), (SUBS $d, $t, $b))>;
def in_float_code : Pat<(f32 (fmul GPR:$a, GPR:$b)), (PICK $a, $b)>;

def set_first : Rule<G_SMAX, (apply (SUBS $t, $a, $b), (PICK $d, $a, $t))>;
def rounds : Pat<(f32 (fadd GPR:$a, GPR:$b)), (FADD $a, $b)>;
def divides_in_the_float_unit : Pat<(i32 (sdiv GPR:$a, GPR:$b)), (FDIV $a, $b)>;
def uses_the_stack : Pat<(i32 (mul GPR:$a, GPR:$b)), (SPILL $a, $b)>;
def loads : GISelectRule<(match (G_LOAD i32:$d, GPR:$a)), (apply (LOCAL $d, $a, $a))>;
