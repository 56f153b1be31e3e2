class Node;
def op : Node;
def other : Node;
def leaf;

class Edit<dag d> {
  dag Joined = !con(d, (op:$unused 9:$z), (? "s"));
  dag Made = !dag(op, [1, 2], ["a", ?]);
  dag Names = !dag(op, ?, ["a", "b"]);
  Node Operator = !getdagop<Node>(d);
  dag Copy = (!getdagop(d) d);
  string OperatorName = !getdagopname(d);
  dag Renamed = !setdagopname(d, "m");
  dag Moved = !setdagop(d, other);
  int First = !getdagarg<int>(d, 0);
  dag ByName = !getdagarg<dag>(d, "inner");
  string Mistyped = !getdagarg<string>(d, 0);
  string Name = !getdagname(d, 2);
  string NoName = !getdagname(d, 3);
  dag Replaced = !setdagname(!setdagarg(d, "bare", "x"), 3, "last");
  int Size = !size(d);
}
def E : Edit<(op:$n 1:$a, (other leaf, [1, 2]):$inner, $bare, 0b10)>;
def Mapped { dag D = !foreach(x, (op:$top leaf:$a, (op leaf)), !subst(op, other, x)); }

assert !eq(!repr(E.Joined), "(op:$n 1:$a, (other leaf, [1, 2]):$inner, ?:$bare, { 1, 0 }, 9:$z, \"s\")"),
       !repr(E.Joined);
assert !eq(!strconcat(!repr(E.Names), E.Name, E.OperatorName), "(op ?:$a, ?:$b)baren"), "parts";
assert !not(!initialized(E.Mistyped)), "an argument of another type is unset";
assert !eq(!repr(Mapped.D), "(other:$top leaf:$a, (other leaf))"), !repr(Mapped.D);
