// The base has no class of its own, as X86's has none.
// RUN: gisel select %S/partial_with_an_open_operand.input --table %s --partial
include "prelude/Prelude.td"
def Toy : Target;
def R0 : Register<"r0">;
def GPR : RegisterClass<"Toy", [i64], 64, (add R0)>;
def GPRBank : RegisterBank<"gprb", [GPR]>;
def LOAD : Instruction {
  let OutOperandList = (outs GPR:$value);
  let InOperandList = (ins unknown:$base);
  let mayLoad = true;
}
def load_word : GISelectRule<(match (G_LOAD $value, $base)), (apply (LOAD $value, $base))>;
