//! Each fault gets its place and its cause.

use crate::error;

/// Pairs of lines: a text, and its error without the file and line.
const CASES: &str = r#"
def A { int x = 1 }
19: expected `;`, found `}`
def A {};
9: no `;` may follow a body; remove it
def A { string s = "open; }
20: this string has no closing quote on its line
def A { string s = "\q"; }
21: unknown escape; use \\, \', \", \t or \n
def A { code c = [{ {} }; }
18: this code fragment has no `}]` (write `} }]`, not `}}]`)
def A; /* /* */
8: this comment has no `*/`
def é;
5: unexpected character `é`
defvar x = 99999999999999999999;
12: this number does not fit in 64 bits
defvar x = !plus(1, 2);
12: there is no operator `!plus`
#ifdef X
1: this conditional has no `#endif` in its file
#endif
1: `#endif` without `#ifdef` or `#ifndef`
#define X 1
1: only comments may follow `#define` on its line
include "nowhere.td"
9: cannot find `nowhere.td`; add its directory with -I
let x = 1 in { def A { int y; } }
5: there is no field `x`
foreach i = [1] in { def A;
20: this `{` has no `}`
def A : B;
9: there is no class `B`
multiclass M { def X; } def A : M;
33: there is no class `M`; it is a multiclass, which needs `defm`
class C; defm A : C;
19: there is no multiclass `C`; it is a class, which needs `def`
class C; defvar x = C;
21: `C` is not defined; for a def of that class write `C<>`
class C { int x; } class C;
26: class `C` already exists
class C : C;
11: class `C` cannot derive from itself
class C; def A : C, C;
21: this record already derives from `C`
def A; def A;
12: def `A` already exists
def A; defvar A = 1;
15: a def or global variable `A` already exists
multiclass M { class C; }
16: a multiclass cannot hold a `class`
class C<int a>; def A : C;
25: `C` needs a value for its parameter `a`
class C<int a>; def A : C<1, 2>;
30: `C` takes no more than 1 arguments
class C<int a>; def A : C<"s">;
27: parameter `a` of type `int` cannot take `"s"` of type `string`
class C<int a, int b = 0>; def A : C<1, a = 2>;
41: `C` is given `a` twice
class C<int a>; def A : C<z = 2>;
27: `C` has no parameter `z`
def A { int x = "s"; }
13: field `x` of type `int` cannot hold `"s"` of type `string`
def A { bits<2> x = 4; }
5: in field `x`, `4` does not fit the type `bits<2>`
def A { bits<2> x; let x{2} = 1; }
24: field `x` has no bit 2
def A { bits<2> x; let x{0, 0} = 0; }
24: field `x` has bit 0 set twice
def A { int x = 1; let x = x; }
24: cannot assign to itself the field `x`
def A { int x; int y = !add(x, 1); }
5: field `y` cannot be resolved further than `!add(x, 1)`
def A { int x = [1][1]; }
5: field `x` cannot be resolved further than `[1][1]`
def A; defvar x = A.y;
21: `A` of type `{}` has no field `y`
def A { int y = 1; } defvar x = "n" # A.y;
41: `"A"` of type `string` has no field `y`; after `#` a def's name is only text
defvar x = [];
12: the type of this list is not known; state it, as in `[]<int>`
defvar x = [1, "s"];
12: the elements of a list have the different types `int` and `string`
defvar x = !add(1, "s");
20: `!add` needs a number here, not `"s"` of type `string`
defvar x = !sub(1, 2, 3);
12: `!sub` takes 2 operands, not 3
defvar x = !shl(1, 64);
12: `!shl` by 64, which is not in 0...63
defvar x = !substr("ab", 3);
12: `!substr` starts at 3, outside 0...2
defvar x = !subst("", "a", "b");
12: `!subst` cannot replace the empty string
defvar x = !range(0, 4, 0);
12: the step of `!range` is 0
defvar x = !cond(0: 1);
12: no condition of a `!cond` is true
def a; def b; defvar x = !con((a), (b));
26: `!con` of different operators: `(a)` and `(b)`
def a; defvar x = !getdagarg<int>((a 1), "n");
19: `!getdagarg` finds no argument "n" among the dag's 1
class C<int n> { int x = !div(1, n); } def A : C<0>;
48: division by zero (in field `x`)
class C; def A { C c = !cast<C>("B"); }
14: `!cast` finds no def `B` (in field `c`)
class C; def B; defvar x = !cast<C>("B");
28: `!cast` finds `B`, which is not of class `C`
class C; defset list<C> S = { def A; }
35: `A` is in a defset of `C`, but is not one
class C<int n> { assert n, "n is " # n; } def A : C<0>;
18: assertion failed: n is 0
if ? then def A;
1: the condition `?` of type `?` is not a known number
"#;

#[test]
fn messages() {
    let lines: Vec<_> = CASES.trim().lines().collect();
    let wrong = lines.chunks(2).filter_map(|case| {
        let found = error(case[0]).to_string();
        (found != format!("t.td:1:{}", case[1])).then(|| format!("{}\n{found}\n", case[0]))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_rendering_shows_instantiations_and_dumps() {
    let text = "\
class C<int n> { assert n, \"zero\"; }
multiclass Inner<int n> { def X : C<n>; }
multiclass Outer { defm Y : Inner<0>; }
dump \"so far\";
defm Z : Outer;";
    let expected = "\
error: assertion failed: zero
 --> t.td:1:18
  |
1 | class C<int n> { assert n, \"zero\"; }
  |                  ^^^^^^
  |
note: in this record
 --> t.td:2:31
  |
2 | multiclass Inner<int n> { def X : C<n>; }
  |                               ^
note: instantiated from here
 --> t.td:3:29
  |
3 | multiclass Outer { defm Y : Inner<0>; }
  |                             ^^^^^
note: instantiated from here
 --> t.td:5:10
  |
5 | defm Z : Outer;
  |          ^^^^^
note: dumped: so far
 --> t.td:4:1
  |
4 | dump \"so far\";
  | ^^^^";
    assert_eq!(error(text).render(false), expected);
    assert!(error(text).render(true).contains('\x1b'));
}
