// With a type, a name that is both a bank and a class means the bank.
// RUN: gisel witness %s --rule wide | gisel select - --table %s
// RUN: gisel select %S/bank_named_as_a_class.mir --table %s --partial | gisel select - --table %s --partial
include "prelude/Prelude.td"

def Toy : Target;
def low : SubRegIndex<32>;
def high : SubRegIndex<32, 32>;
foreach n = 0...3 in def R#n : Register;
def Pairs : RegisterTuples<[low, high], [(add R0, R2), (add R1, R3)]>;
def GPR : RegisterClass<"Toy", [i32], 32, (add R0, R1, R2)>;
def All : RegisterClass<"Toy", [i32], 32, (add GPR, R3)>;
def Pair : RegisterClass<"Toy", [i64], 64, (add Pairs)>;
def GPRBank : RegisterBank<"GPR", [All, Pair]>;

class Binary<RegisterClass registers> : Instruction {
  let OutOperandList = (outs registers:$d);
  let InOperandList = (ins registers:$a, registers:$b);
}
def ADD : Binary<GPR>;
def ADDP : Binary<Pair>;
def narrow : Pat<(add GPR:$a, GPR:$b), (ADD $a, $b)>;
def wide : Pat<(add Pair:$a, Pair:$b), (ADDP $a, $b)>;
