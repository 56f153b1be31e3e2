//! Past each limit comes a refusal that names it, on however small a stack.

use std::fmt::Write;

use gisel_tablegen::limits::*;
use gisel_tablegen::{Options, evaluate_file, evaluate_text};

use crate::{error, records};

fn on_small_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, test).unwrap();
    });
}

#[track_caller]
fn refused(text: &str, limit: &str) {
    let error = error(text);
    assert!(error.message().contains(&format!("the limit {limit} is")), "{error}");
    assert!(error.place().is_some(), "{error}");
}

/// `text` of `most` is evaluated, and that of one more is refused.
#[track_caller]
fn refused_past(most: usize, limit: &str, text: impl Fn(usize) -> String) {
    records(&text(most));
    refused(&text(most + 1), limit);
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, n| {
        writeln!(text, "{}", line(n)).unwrap();
        text
    })
}

#[test]
fn source_bytes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_SOURCE_BYTES as u64 + 1).unwrap();
    let error = evaluate_file(file.path(), &Options::new()).unwrap_err();
    assert!(error.message().contains("MAX_SOURCE_BYTES"), "{error}");
}

#[test]
fn includes() {
    let options =
        Options::new().builtin_file("loop.td", "include \"loop.td\"").builtin_file("empty.td", "");
    let message = |text: &str| evaluate_text("t.td", text, &options).unwrap_err().to_string();
    assert!(message("include \"loop.td\"").contains("MAX_INCLUDE_DEPTH"));
    assert!(message(&"include \"empty.td\"\n".repeat(MAX_INCLUDES + 1)).contains("MAX_INCLUDES"));
}

#[test]
fn include_depth() {
    let include = |n| format!("include \"{n}.td\"");
    let options = (1..=MAX_INCLUDE_DEPTH)
        .fold(Options::new().builtin_file("0.td", ""), |all, n| {
            all.builtin_file(&*format!("{n}.td").leak(), &*include(n - 1).leak())
        });
    let chain = |files: usize| evaluate_text("t.td", &include(files - 1), &options).map(drop);
    chain(MAX_INCLUDE_DEPTH).unwrap();
    assert!(chain(MAX_INCLUDE_DEPTH + 1).unwrap_err().to_string().contains("MAX_INCLUDE_DEPTH"));
}

#[test]
fn nesting() {
    on_small_stack(|| {
        for (start, open) in [
            ("defvar x = ", "["),
            ("defvar x = ", "!not("),
            ("defvar x = ", "1 # "),
            ("class C<int n>; defvar x = ", "C<"),
            ("deftype T = ", "list<"),
            ("", "if 1 then "),
            ("", "foreach i = [1] in {"),
        ] {
            refused(&format!("{start}{}", open.repeat(MAX_NESTING + 1)), "MAX_NESTING");
        }
        let waiting = "multiclass M0<bit b> { def X; }".to_owned()
            + &lines(MAX_NESTING + 1, |n| {
                format!("multiclass M{}<bit b> {{ if b then defm Y : M{n}<b>; }}", n + 1)
            });
        refused(&waiting, "MAX_NESTING");
    });
}

#[test]
fn the_deepest_value_can_be_printed() {
    let nest = |depth| {
        format!("def op; def A {{ dag d = !foldl((op), !range({depth}), d2, n, (op d2)); }}")
    };
    on_small_stack(|| {
        refused(&nest(MAX_VALUE_DEPTH), "MAX_VALUE_DEPTH");
        let records = records(&nest(MAX_VALUE_DEPTH - 1));
        let printed = records.def("A").unwrap().dag("d").unwrap().to_string();
        assert_eq!(printed.matches('(').count(), MAX_VALUE_DEPTH);
        records.write_json(std::io::sink()).unwrap();
    });
}

#[test]
fn recursion() {
    on_small_stack(|| {
        refused("class C<int n> { int v = C<!add(n, 1)>.v; } def A : C<0>;", "MAX_RECURSION");
        refused(
            "class C<int n> { list<int> v = !foreach(x, [n], !foldl(0, C<!add(x, 1)>.v, a, b, b)); }
             def A : C<0>;",
            "MAX_RECURSION",
        );
    });
}

#[test]
fn sizes_of_values() {
    // Each round doubles the size.
    refused_past(MAX_VALUE_SIZE.ilog2() as usize - 3, "MAX_VALUE_SIZE", |rounds| {
        format!("def op; defvar d = !foldl((op), !range({rounds}), d, n, (op d, d));")
    });
    refused_past(MAX_EXPRESSION_SIZE.ilog2() as usize - 2, "MAX_EXPRESSION_SIZE", |rounds| {
        format!("class C<int x> {{ int y = !foldl(x, !range({rounds}), a, n, !add(a, a)); }}")
    });
    refused_past(0, "MAX_STRING_BYTES", |more| {
        let (rounds, more) = (MAX_STRING_BYTES.ilog2(), "x".repeat(more));
        format!("defvar s = !foldl(\"x\", !range({rounds}), s, n, s # s) # \"{more}\";")
    });
    refused_past(MAX_LIST_LENGTH, "MAX_LIST_LENGTH", |count| {
        format!("defvar l = !range({count});")
    });
    refused("defvar l = !listsplat(0, 0x7fffffffffffffff);", "MAX_LIST_LENGTH");
    refused("defvar l = [0][0...0x7fffffffffffffff];", "MAX_LIST_LENGTH");
    refused("foreach i = 0...4000000000 in def;", "MAX_LIST_LENGTH");
    refused_past(MAX_BITS, "MAX_BITS", |bits| format!("def A {{ bits<{bits}> b; }}"));
}

#[test]
fn sizes_of_records() {
    refused(
        &format!("def A {{ {} }}", lines(MAX_FIELDS + 1, |n| format!("int f{n};"))),
        "MAX_FIELDS",
    );
    let chain = lines(MAX_SUPERCLASSES + 1, |n| format!("class C{} : C{n};", n + 1));
    refused(&format!("class C0; {chain}"), "MAX_SUPERCLASSES");
}

#[test]
fn record_count() {
    let levels = MAX_RECORDS.ilog2() as usize + 1;
    let doubling = lines(levels, |n| format!("multiclass M{} : M{n}, M{n};", n + 1));
    refused(&format!("multiclass M0 {{ def; }} {doubling} defm : M{levels};"), "MAX_RECORDS");
}

#[test]
fn memory() {
    let doubling = "defvar long = !foldl(\"x\", !range(23), s, n, s # s);";
    refused(
        &format!("{doubling} foreach i = 0...99 in def {{ string s = long # i; }}"),
        "MAX_STORE_BYTES",
    );
}

#[test]
fn steps() {
    refused("defvar l = !range(20000); defvar none = !listremove(l, l);", "MAX_STEPS");
}

#[test]
fn set_depth() {
    let set = |depth: usize| format!("{}R0{}", "(add ".repeat(depth), ")".repeat(depth));
    assert_eq!(crate::sets::members(&set(MAX_SET_DEPTH - 1)), "R0");
    assert!(crate::sets::members(&set(MAX_SET_DEPTH)).contains("MAX_SET_DEPTH"));
}
