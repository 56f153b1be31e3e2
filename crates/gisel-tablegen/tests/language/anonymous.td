class Box<int n> { int N = n; }
class Pair<Box a, Box b> { Box A = a; Box B = b; string Name = NAME; }
class Uses<int n> { dag D = (Box<n> Box<!add(n, 1)>); }

def : Box<0>;                  // 0
def : Pair<Box<1>, Box<1>>;    // 1, and one shared 2
def U : Uses<3>;               // 3 for the argument, then 4 for the operator

multiclass Two<int n> {
  def : Pair<Box<n>, Box<1>>;  // 5
  def _named : Box<n>;
}
defm A : Two<7>;               // 6, and the first copy keeps 5
defm : Two<8>;                 // 7 for the name, 8, and 9 for the second copy
foreach i = [1, 2] in
  def : Box<i>;                // 10, 11

assert !eq(!repr(U.D), "(anonymous_4 anonymous_3)"), !repr(U.D);
assert !eq(anonymous_1.A, anonymous_1.B), "equal instances are one record";
assert !eq(anonymous_9.Name, "anonymous_9"), "NAME follows renumbering";
assert !eq(!add(anonymous_7_named.N, anonymous_9.A.N, anonymous_11.N), 18), "numbers";
