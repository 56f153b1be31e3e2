// The machine without its rules: all that the table and the files beside it have in common.

include "prelude/Prelude.td"

def X86 : Target {
  let GIPointersAreIntegers = true;
}

include "features.td"
include "registers.td"
include "shapes.td"
include "instructions/integer.td"
include "instructions/control.td"
include "instructions/sse.td"
