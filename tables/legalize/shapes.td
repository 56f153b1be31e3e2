// The types, constants and functions that the expansions share. Each root has the result `$dst`.

// The type of the result, one that is wider, its half, its double, and a truth value for each lane.
def Same : GITypeOf<"$dst">;
def Wide : GIType<"widened($dst)">;
def Half : GIType<"halved($dst)">;
def Double : GIType<"doubled($dst)">;
def Bool : GIType<"withWidth($dst, 1)">;

// The type of the input `$a`, where the result has another.
def Input : GITypeOf<"$a">;

// The number of the highest bit of a lane, and of a half; how many bits widening adds.
defvar Top = (Same (GIValue "width($dst) - 1"));
defvar HalfTop = (Half (GIValue "width($dst) / 2 - 1"));
defvar Added = (Wide (GIValue "width(widened($dst)) - width($dst)"));

defvar Widens = (GIWhere "widens()");
defvar Narrows = (GIWhere "narrows() && isScalar($dst)");

// An expansion with one case.
class Expansion<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;

def Not : GICombinePatFrag<(outs $out), (ins $x), [(pattern (G_XOR $out, $x, -1))]>;
def Negated : GICombinePatFrag<(outs $out), (ins $x), [(pattern (G_SUB $out, 0, $x))]>;
