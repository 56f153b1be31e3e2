//! What is refused is named, with its line and column.

use super::translate;
use gisel_llvm::ErrorKind::{self, Malformed, Syntax, Unsupported};

#[rustfmt::skip]
const CASES: &[(&str, ErrorKind, &str)] = &[
    ("define x86_fp80 @f() {\n ret x86_fp80 undef\n}", Unsupported, "1:8: a value of the type `x86_fp80`"),
    ("define void @f(<vscale x 2 x i8> %v) {\n ret void\n}", Unsupported, "1:16: a value of a scalable vector"),
    ("define void @f(ptr addrspace(256) %p) {\n ret void\n}", Unsupported, "1:16: a pointer into `addrspace(256)`"),
    ("define void @f() {\n call void asm \"nop\", \"\"()\n ret void\n}", Unsupported, "2:16: assembly that is not empty"),
    ("define void @f() {\n call void asm \"/* a */ nop /* b */\", \"\"()\n ret void\n}", Unsupported, "2:16: assembly that is not empty"),
    ("define void @f() {\n call void asm \"/* *$($)/ nop /* b */\", \"\"()\n ret void\n}", Unsupported, "2:16: assembly that is not empty"),
    ("module asm \"nop\"", Unsupported, "1:1: assembly that is not empty"),
    ("define void @f() {\n call void @llvm.x86.avx.vzeroall()\n ret void\n}", Unsupported, "2:12: the intrinsic `@llvm.x86.avx.vzeroall`"),
    ("define swiftcc void @f() {\n ret void\n}", Unsupported, "1:8: the calling convention `swiftcc`"),
    ("define fastcc void @f() {\n ret void\n}", Unsupported, "1:8: `fastcc` for a function that is not internal"),
    ("define void @f(ptr swiftself %p) {\n ret void\n}", Unsupported, "1:20: the attribute `swiftself`"),
    ("define void @f() #0 {\n ret void\n}\nattributes #0 = { naked }", Unsupported, "4:19: the attribute `naked`"),
    ("define void @f() \"split-stack\" {\n ret void\n}", Unsupported, "1:18: the attribute `split-stack`"),
    ("!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"cf-protection-branch\", i32 1}", Unsupported, "2:16: the module flag `cf-protection-branch`"),
    ("@f = ifunc void (), ptr @g\ndeclare ptr @g()", Unsupported, "1:6: `ifunc`"),
    ("@a = global i64 xor (i64 ptrtoint (ptr @a to i64), i64 1)", Unsupported, "1:17: a constant that a linker cannot work out"),
    ("define void @f(ptr %p) {\n call void %p() [\"kcfi\"(i32 1)]\n ret void\n}", Unsupported, "2:18: the operand bundle \"kcfi\""),
    ("define void @f(ptr byval(i64) %p) {\n musttail call void @f(ptr byval(i64) %p)\n ret void\n}", Unsupported, "2:2: this cannot be a tail call"),
    ("define void @f(...) {\n musttail call void (...) @f(...)\n ret void\n}", Unsupported, "2:30: passing on a function's own `...`"),
    ("BC\u{c0}", Syntax, "1:1: expected the start of a definition"),
    ("!0 = !{}\ndefin void @f()", Syntax, "2:1: expected the start of a definition, not `defin`"),
    ("define void @f() {\n frob\n}", Syntax, "2:2: expected an instruction, not `frob`"),
    ("define void @f() {\n ret void\n", Syntax, "2:10: expected an instruction"),
    ("@a = global i8 0\n@a = global i8 0", Malformed, "2:1: this is defined twice"),
    ("@a = global ptr @b", Malformed, "1:17: `@b` is not declared"),
    ("@a = global [2 x i8] c\"abc\"", Malformed, "1:22: this has 3 bytes, not 2"),
    ("define i8 @f() {\n ret i8 %x\n}", Malformed, "2:9: this is never defined"),
    ("define void @f() {\n br label %x\n}", Malformed, "2:11: this is never defined"),
    ("define i8 @f(i16 %x) {\n ret i8 %x\n}", Malformed, "2:9: this value has another type"),
    ("define i8 @f(i1 %c) {\n br i1 %c, label %a, label %b\na:\n %x = add i8 1, 1\n br label %b\nb:\n ret i8 %x\n}", Malformed, "6:1: this block uses a value whose definition does not dominate"),
    ("define i8 @f(i1 %c) {\n br i1 %c, label %a, label %b\na:\n br label %b\nb:\n %x = phi i8 [1, %a]\n ret i8 %x\n}", Malformed, "5:1: a phi of this block lacks an input"),
];

#[test]
fn each_fault_has_its_kind_place_and_cause() {
    let is_right = |(text, kind, start): &&(&str, ErrorKind, &str)| {
        translate(text)
            .is_err_and(|error| error.kind() == *kind && error.to_string().starts_with(start))
    };
    let wrong = CASES.iter().filter(|case| !is_right(case));
    let wrong = Vec::from_iter(
        wrong.map(|case| (case.2, translate(case.0).err().map(|it| it.to_string()))),
    );
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn bitcode_is_told_how_to_become_text() {
    let error = gisel_llvm::Module::check_start(b"BC\xc0\xde\x35\x14").unwrap_err();
    assert!(error.message().contains("bitcode") && error.help().unwrap().contains("llvm-dis"));
}

#[test]
fn a_module_that_is_cut_or_lacks_a_byte_is_translated_or_refused() {
    let text = super::bodies::SAMPLE;
    let damaged = (0..text.len())
        .step_by(3)
        .flat_map(|at| [text[..at].to_owned(), [&text[..at], &text[at + 1..]].concat()]);
    let refused = damaged.filter_map(|text| translate(&text).err());
    assert!(
        refused.inspect(|error| assert!(error.place().is_some(), "{error}")).count()
            > text.len() / 3
    );
}
