// The machine without its rules: all that the table and the files beside it have in common.

include "prelude/Prelude.td"

// It is not `X86`, the name by which tables that are made of LLVM's description are known.
def X86_64 : Target {
  let GIPointersAreIntegers = true;
}

include "features.td"
include "registers.td"
include "shapes.td"
include "instructions/integer.td"
include "instructions/control.td"
include "instructions/sse.td"
include "instructions/generic.td"
