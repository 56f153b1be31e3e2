class Forward;
class Base<int a, int b = !add(a, 1), string c = NAME # b> {
  defvar twice = !mul(a, 2);
  int A = twice;
  int B = b;
  string C = c;
  // Fields see one another's last values.
  int Sum = !add(A, B);
  list<Forward> Others = [];
  assert !ge(a, 0), "negative in " # NAME;
}
class Forward { int F = 5; }
class Left : Base<1>;
class Mixin { int B = 100; string Own = NAME; }

def Defaults : Left;
def Named : Base<2, c = "given">;
def Mixed : Base<b = 0, a = 3>, Mixin, Forward { let Others = [Mixed]; }
let A = 7 in let B = 8 in def Overridden : Left { let B = 9; }

assert !eq(!strconcat(Defaults.C, Named.C, Mixed.Own), "Defaults2givenMixed"), "defaults and NAME";
assert !eq(!interleave([Defaults.Sum, Mixed.Sum, Overridden.Sum], " "), "4 106 16"), "late binding";
assert !eq(!head(Mixed.Others).F, 5), "a def names itself";

class Recurse<int n> { int Value = !if(!le(n, 1), 1, !mul(n, Recurse<!sub(n, 1)>.Value)); }
assert !eq(Recurse<10>.Value, 3628800), "recursion";

deftype Word = bits<16>;
deftype Words = list<Word>;
def Aliased { Words W = [1, 2]; }

class Look<string name> {
  bit There = !exists<Base>(name);
  int B = !if(There, !cast<Base>(!if(!exists<Base>(name), name, "Named")).B, -1);
}
def Found : Look<"Overridden">;
def Missing : Look<"Aliased">;
assert !eq(!add(Found.B, Missing.B), 8), "exists and cast";
assert !and(!isa<Mixin>(Mixed), !not(!isa<Mixin>(Named)), !isa<int>(0b1)), "isa";

def All { list<Base> Defs = !instances<Base>("ed$"); list<Base> Common = [Defaults, Mixed]; }
assert !eq(!repr(All.Defs), "[Mixed, Named]"), !repr(All.Defs);
