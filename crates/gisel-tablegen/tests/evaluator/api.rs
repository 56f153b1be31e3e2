//! What callers see of the records.

use std::sync::{Arc, Mutex};

use gisel_tablegen::{DagArg, Options, Record, Records, Value, evaluate_text};

use crate::records;

fn names<'a>(records: impl IntoIterator<Item = Record<'a>>) -> String {
    records.into_iter().map(Record::name).collect::<Vec<_>>().join(" ")
}

#[test]
fn defs_come_in_definition_order_or_by_name() {
    let records = records(
        "class C; class D : C; class Box<int n> { int N = n; }
         multiclass M { def \"10\" : D; def \"9\" : C; }
         def Z : C { Box b = Box<1>; }
         defm R : M; def R1x : C; def RA : C;",
    );
    assert_eq!(names(records.defs()), "Z anonymous_0 R10 R9 R1x RA");
    assert!(records.defs().zip(0..).all(|(def, id)| def.id() == id));
    assert_eq!(names(records.derived_from("C")), "R1x R9 R10 RA Z");
    assert_eq!(names(records.derived_from("Unknown")), "");
    let def = records.def("R10").unwrap();
    assert_eq!(names(def.superclasses()), "C D");
    assert!(def.is_a("C") && !def.is_a("Box") && !def.is_anonymous());
    assert!(records.def("anonymous_0").unwrap().is_anonymous());
}

#[test]
fn the_alternate_form_shows_an_anonymous_def_as_it_is_written() {
    let records = records(
        "class Box<int n, string s = \"\">; def op;
         def Z { dag d = (Box<1> op, Box<2, s = \"x\">:$b); }",
    );
    let dag = records.def("Z").unwrap().dag("d").unwrap();
    assert_eq!(format!("{dag}"), "(anonymous_0 op, anonymous_1:$b)");
    assert_eq!(format!("{dag:#}"), "(Box<1> op, Box<2, s = \"x\">:$b)");
}

#[test]
fn getters_give_values_or_a_placed_error() {
    let records = records(
        "class C; def c : C;
         multiclass M { def A {
           bits<3> b = 5; bit yes = 1; code s = [{x}]; C some = c; C none;
           list<C> defs = [c]; list<int> ints = [1, 2]; list<string> strings = [\"a\"];
           dag d = (c:$op 1:$one, $bare); bits<1> r; bits<2> inst = {r, 0};
         } }
         defm X : M;",
    );
    let (a, c) = (records.def("XA").unwrap(), records.def("c").unwrap());
    assert_eq!((a.int("b"), a.bit("yes"), a.string("s")), (Ok(5), Ok(true), Ok("x")));
    assert_eq!((a.def("some"), a.optional_def("none")), (Ok(c), Ok(None)));
    assert_eq!((a.defs("defs"), a.ints("ints")), (Ok(vec![c]), Ok(vec![1, 2])));
    assert_eq!(a.strings("strings"), Ok(vec!["a"]));
    assert_eq!(a.value("inst").unwrap().to_string(), "{ r{0}, 0 }");

    let dag = a.dag("d").unwrap();
    assert_eq!((dag.operator_def(), dag.operator_name(), dag.len()), (Some(c), Some("op"), 2));
    assert_eq!(dag.arg(1), Some(DagArg { value: Value::Unset, name: Some("bare") }));

    let message = "t.td:2:29: field `b` of `XA` should be a bit, but is `{ 1, 0, 1 }`";
    assert_eq!(a.bit("b").unwrap_err().to_string(), message);
    assert_eq!(a.int("z").unwrap_err().to_string(), "t.td:2:29: `XA` has no field `z`");
    assert_eq!(a.instantiations()[0].to_string(), "t.td:7:19");
    assert!(a.error("mine").render(false).contains("defm X : M;"));
}

#[test]
fn json_keeps_names_as_text() {
    let mut json = Vec::new();
    records(r#"class C; def "a\"\\\n" : C { field int x = -1; }"#).write_json(&mut json).unwrap();
    let expected = concat!(
        r#"{"!instanceof":{"C":["a\"\\\n"]},"!tablegen_json_version":1,"a\"\\\n":{"!anonymous":false,"#,
        r#""!fields":["x"],"!locs":["t.td:1"],"!name":"a\"\\\n","!superclasses":["C"],"x":-1}}"#,
    );
    assert_eq!(str::from_utf8(&json).unwrap().trim_end(), expected);
}

#[test]
fn dumps_are_handed_back() {
    let records = records(
        "class C<int n> { dump \"n=\" # n; }\nforeach i = [1, 2] in def : C<i>;\ndef A;\ndump A;",
    );
    let dumps: Vec<_> = records.dumps().map(|dump| (dump.location.line(), dump.message)).collect();
    assert_eq!(dumps, [(1, "n=1"), (1, "n=2"), (4, "A {\n}\n")]);
}

#[test]
fn older_versions_can_be_followed() {
    let text = "def op; def other; class Box<int n> { int N = n; }
        class C<int n> { int Lazy = !and(n, Box<n>.N); }
        def A : C<0> {
          dag Joined = !con((op:$n 1), (op 2));
          dag Mapped = !foreach(x, (op:$n op), !subst(op, other, x));
        }";
    for (version, expected) in [
        (19, "4 (op 1, 2) (other other)"),
        (20, "3 (op 1, 2) (other other)"),
        (21, "3 (op 1, 2) (other:$n other)"),
        (22, "3 (op:$n 1, 2) (other:$n other)"),
    ] {
        let records = evaluate_text("t.td", text, &Options::new().llvm_version(version)).unwrap();
        let [joined, mapped] =
            ["Joined", "Mapped"].map(|field| records.def("A").unwrap().dag(field).unwrap());
        assert_eq!(format!("{} {joined} {mapped}", records.defs().len()), expected);
    }
}

#[test]
fn progress_is_reported() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let options = Options::new()
        .on_progress(move |at| log.lock().unwrap().push(format!("{} {}", at.file, at.defs)));
    evaluate_text("t.td", "foreach i = 1...2500 in def;", &options).unwrap();
    assert_eq!(*seen.lock().unwrap(), ["t.td 1024", "t.td 2048"]);
}

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<Records>();
};
