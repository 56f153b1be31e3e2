//! The largest input that a limit allows is read, and the next is refused by the limit's name.

use crate::{rewrite, with_block};
use gisel_mir::{ErrorKind, limits};
use std::io::{self, Read};

#[test]
fn document_bytes() {
    let start = "name: f\n#";
    let rest = io::repeat(b'#').take((limits::MAX_DOCUMENT_BYTES + 1 - start.len()) as u64);
    let error = rewrite(start.as_bytes().chain(rest)).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().contains("MAX_DOCUMENT_BYTES"));
}

#[test]
fn each_limit_is_named_just_past_it() {
    let foreign = |count: usize| (0..count).map(|at| format!("OP{at}\n")).collect::<String>();
    let accesses = |count| format!("OP :: {}", vec!["(load (s8))"; count].join(", "));
    let nested =
        |depth| format!("{{ name: f, notes: {}{} }}", "[".repeat(depth), "]".repeat(depth));
    let typed = |ty: String| with_block(&format!("%0:_({ty}) = G_IMPLICIT_DEF"));
    type FileOfSize<'a> = &'a dyn Fn(usize) -> String;
    let limits: [(&str, usize, FileOfSize<'_>); 9] = [
        ("MAX_FOREIGN_NAMES", limits::MAX_FOREIGN_NAMES, &|count| with_block(&foreign(count))),
        ("MAX_MEMORY_OPERANDS", gisel_ir::Function::MAX_ACCESSES, &|count| {
            with_block(&accesses(count))
        }),
        ("MAX_WIDE_CONSTANT_BYTES", limits::MAX_WIDE_CONSTANT_BYTES / 65536, &|count| {
            with_block(&"OP i524288 99999999999999999999\n".repeat(count))
        }),
        ("MAX_NESTING", limits::MAX_NESTING + 1, &nested),
        ("MAX_NUMBER", limits::MAX_NUMBER as usize, &|number| {
            with_block(&format!("%{number}:_(s8) = G_IMPLICIT_DEF"))
        }),
        (
            "MAX_BLOCK_NUMBER",
            limits::MAX_BLOCK_NUMBER + with_block("bb.00000:").len() / 4,
            &|number| with_block(&format!("bb.{number}:")),
        ),
        ("Type::MAX_BITS", (1 << 20) - 1, &|bits| typed(format!("s{bits}"))),
        ("Type::MAX_LANES", 0xffff, &|lanes| typed(format!("<{lanes} x s1>"))),
        ("Type::MAX_ADDRESS_SPACE", (1 << 24) - 1, &|space| typed(format!("p{space}"))),
    ];
    for (name, limit, text) in limits {
        rewrite(text(limit).as_bytes()).unwrap_or_else(|error| panic!("{name}: {error}"));
        let error = rewrite(text(limit + 1).as_bytes()).expect_err(name);
        assert!(
            error.kind() == ErrorKind::Limit && error.message().contains(name),
            "{name}: {error}"
        );
    }
}
