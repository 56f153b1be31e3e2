// The bundled combine rules. docs/combiner.md describes them.

include "prelude/Prelude.td"

include "shapes.td"
include "building.td"

include "basics.td"
include "division.td"
include "folding.td"
include "extends.td"
include "logic.td"
include "overflow.td"
include "redundancy.td"
include "selects.td"
include "shifts.td"
include "fields.td"
include "sums.td"
include "undef.td"
include "floats.td"
include "fusion.td"
include "pointers.td"
include "memory.td"
include "merges.td"
include "vectors.td"

// Of the rules that apply to an instruction, the first here fires. So those that remove it come
// before those that only reshape it.
def Combiner : GICombiner<"Combiner", [
  basics,
  undefined,
  folding,
  redundancy,
  pointers,
  loads,
  sums,
  extends,
  logic,
  selects,
  shifts,
  fields,
  division,
  overflow,
  merges,
  lanes,
  floats,
  fusion,
  opt_brcond_by_inverting_cond,
]>;
