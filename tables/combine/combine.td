// The bundled combine rules. docs/combiner.md describes them.

include "prelude/Prelude.td"

include "basics.td"

// Of the rules that apply to an instruction, the first here fires. So those that remove it come
// before those that only reshape it.
def Combiner : GICombiner<"Combiner", [
  basics,
]>;
