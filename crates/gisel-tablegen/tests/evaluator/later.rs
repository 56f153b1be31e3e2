//! The language after LLVM 22, with which no llvm-tblgen at hand can be compared.

use gisel_tablegen::{Options, evaluate_text};

use crate::{error, records};

/// The values of the fields of the def `A`.
fn fields(text: &str, names: &[&str]) -> String {
    let records = records(text);
    let shown = |name: &&str| records.def("A").unwrap().get(name).unwrap().to_string();
    names.iter().map(shown).collect::<Vec<_>>().join("; ")
}

fn field(text: &str) -> String {
    fields(text, &["v"])
}

#[test]
fn append_and_prepend_join_each_kind_of_value() {
    let text = r#"def ins;
        class B { list<int> l = [5]; string s = "m"; code c = [{x;}]; dag d = (ins 1:$a); string u = ?; }
        def A : B {
          let append l = [6, 7]; let prepend l = [true]; let append l = [];
          let prepend s = "l"; let append s = "n";
          let append c = [{y;}];
          let prepend d = (ins 0); let append d = (ins 2:$b);
          let prepend u = "first";
        }"#;
    assert_eq!(
        fields(text, &["l", "s", "c", "d", "u"]),
        r#"[1, 5, 6, 7]; "lmn"; "x;y;"; (ins 0, 1:$a, 2:$b); "first""#
    );
}

#[test]
fn append_works_wherever_let_does() {
    for (text, expected) in [
        ("class C<int n> : B<[n]> { let append v = [!add(n, 1)]; } def A : C<3>;", "[3, 4]"),
        ("let append v = [2] in let prepend v = [0] in def A : B<[1]>;", "[0, 1, 2]"),
        ("let append v = [2], v = [3], append v = [4] in def A : B<[1]>;", "[3, 4]"),
        ("let append v = [2] in def A : B<[1]> { let append v = [3]; }", "[1, 2, 3]"),
        ("foreach i = [2] in let append v = [i] in def A : B<[1]>;", "[1, 2]"),
        ("let append v = [2] in { def Z : B<[0]>; def A : B<[1]>; }", "[1, 2]"),
        (
            "multiclass M<int n> { let append v = [n] in def NAME : B<[1]>; }
             multiclass N<int n> { let prepend v = [n] in defm NAME : M<2>; }
             let append v = [3] in defm A : N<0>;",
            "[0, 1, 2, 3]",
        ),
    ] {
        let text = format!("class B<list<int> start> {{ list<int> v = start; }} {text}");
        assert_eq!(field(&text), expected, "{text}");
    }
}

#[test]
fn append_and_prepend_are_ordinary_names() {
    let text = r#"class B { string append = "a"; bits<2> prepend = 0; }
        let append = "b", prepend<0> = 1 in
        def A : B { let prepend append = append2; let prepend{1} = 1; }"#;
    let text = format!(r#"defvar append2 = "c"; {text}"#);
    assert_eq!(fields(&text, &["append", "prepend"]), r#""cb"; { 1, 1 }"#);
}

#[test]
fn sort_is_stable_and_waits_for_its_operands() {
    for (value, expected) in [
        ("!sort(x, [10, -3, 9], x)", "[-3, 9, 10]"),
        ("!sort(x, [10, 9, 100], !cast<string>(x))", "[10, 100, 9]"),
        ("!sort(x, [5, 2, 7, 4], !eq(!and(x, 1), 1))", "[2, 4, 5, 7]"),
        ("!sort(x, []<int>, x)", "[]"),
        ("!sort(x, items, !mul(x, sign))", "[3, 2, 1]"),
        ("!sort(x, [1, 3, 2], !mul(x, sign))", "[3, 2, 1]"),
        ("!foreach(x, [9], !head(!sort(x, items, x)))", "[1]"),
        ("!foreach(b, !sort(b, [Box<2>, Box<sign>], b.n), b.n)", "[-1, 2]"),
    ] {
        let text = format!(
            "class Box<int i> {{ int n = i; }}
             class C<list<int> items, int sign> {{ list<int> v = {value}; }} def A : C<[2, 3, 1], -1>;"
        );
        assert_eq!(field(&text), expected, "{value}");
    }
}

#[test]
fn switch_takes_the_first_equal_case() {
    for (declaration, expected) in [
        (r#"string v = !switch(n, 1 : "a", 2 : "b", 2 : "c", "d")"#, r#""b""#),
        (r#"int v = !switch("s" # n, "s1" : 1, 9)"#, "9"),
        ("int v = !switch(Y, X : 1, Y : 2, 3)", "2"),
        ("int v = !switch(n, 7)", "7"),
        ("int v = !switch(2, n : ?, 7)", "?"),
        ("list<int> v = !switch(n, 1 : [], 2 : [n], [])", "[2]"),
        ("bits<2> v = !switch(n, 2 : {0, 1}, {1, 1})", "{ 0, 1 }"),
        ("int v = !switch(n, 2 : 0, !div(1, !sub(n, 2)))", "0"),
    ] {
        let text = format!("def X; def Y; class C<int n> {{ {declaration}; }} def A : C<2>;");
        assert_eq!(field(&text), expected, "{declaration}");
    }
}

#[test]
fn an_arm_that_is_not_taken_cannot_fail() {
    for (value, expected) in [
        ("!cond(!eq(n, 0) : 1, true : !div(6, n))", "1"),
        ("!cond(!eq(n, 0) : 1, !div(6, n) : 2)", "1"),
        ("!cond(n : !div(6, n), true : 1)", "1"),
        ("!cond(!eq(n, 0) : 1, true : Positive<n>.v)", "1"),
        ("Fibonacci<!add(n, 10)>.v", "55"),
    ] {
        let text = format!(
            r#"class Positive<int n> {{ assert n, "zero"; int v = n; }}
            class Fibonacci<int n> {{
              int v = !cond(!lt(n, 2) : n, true : !add(Fibonacci<!sub(n, 1)>.v, Fibonacci<!sub(n, 2)>.v));
            }}
            class C<int n> {{ int v = {value}; }} def A : C<0>;"#
        );
        assert_eq!(field(&text), expected, "{value}");
    }
}

#[test]
fn the_version_decides_whether_later_arms_make_records() {
    let text = "class Box<int i> { int n = i; }
        class C<int n> { int v = !cond(n : 1, true : Box<n>.n); } def A : C<1>;";
    let defs = |version| {
        evaluate_text("t.td", text, &Options::new().llvm_version(version)).unwrap().defs().len()
    };
    assert_eq!([22, 23].map(defs), [2, 1]);
}

#[test]
fn faults_are_named() {
    for (text, expected) in [
        ("def A { int v = 1; let append v = 2; }", "field `v` has type `int`"),
        ("def A { bits<2> v; let prepend v{0} = 1; }", "`let prepend` takes a whole field"),
        (r#"def A { list<int> v = []; let append v = "s"; }"#, "`list<int>` cannot hold"),
        ("def a; def b; def A { dag v = (a); let append v = (b); }", "operator"),
        ("let append v = [1] in def A;", "there is no field `v`"),
        ("def a; defvar v = !sort(x, (a), 1);", "`!sort` needs a list"),
        ("def a; defvar v = !sort(x, [a], x);", "`!sort` needs a number or string"),
        ("defvar v = !switch(1, 1 : 2);", "the default value of `!switch`"),
        (r#"defvar v = !switch(1, "a" : 2, 3);"#, "the key and a case of `!switch` have"),
        (r#"defvar v = !switch(1, 1 : 2, "a");"#, "the cases of `!switch` have"),
        ("defvar v = !switch(1, 1 : ?, ?);", "`!switch` needs a case whose value"),
        ("class C<int n> { int v = !cond(n : 1, true : !div(1, n)); } def A : C<0>;", "by zero"),
    ] {
        let message = error(text).to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}
