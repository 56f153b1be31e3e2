//! Input past a limit is refused, with the limit.

use super::translate;
use gisel_llvm::{ErrorKind, limits::*};

fn assert_refused(text: &str, limit: impl ToString) {
    let error = translate(text).map(drop).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.message().contains(&limit.to_string()),
        "{error}"
    );
}

#[test]
fn nesting() {
    let deep = 100 * MAX_NESTING;
    assert_refused(
        &format!("@g = external global {}i8{}", "{".repeat(deep), "}".repeat(deep)),
        MAX_NESTING,
    );
    assert_refused(
        &format!("@g = global i8 {}1{}", "add (i8 ".repeat(deep), ", i8 1)".repeat(deep)),
        MAX_NESTING,
    );
    assert_refused("%t = type { %t }", MAX_NESTING);
    assert_refused("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", MAX_NESTING);
}

#[test]
fn sizes() {
    assert_refused("@g = global i100000 1", MAX_VALUE_BITS);
    assert_refused("@g = external global [4294967296 x [4294967296 x i8]]", MAX_TYPE_BYTES);
    assert_refused(
        "@g = global {[4000000000 x i8], i8} {[4000000000 x i8] zeroinitializer, i8 1}",
        MAX_DATA_BYTES,
    );
    assert_refused(
        "define void @f(ptr %p) {\n%v = load [2000 x i8], ptr %p\nret void\n}",
        MAX_AGGREGATE_PARTS,
    );
}

#[test]
fn instructions() {
    let loads = "load [1000 x i8], ptr %p\n".repeat(1000);
    assert_refused(
        &format!("define void @f(ptr %p) {{\n{loads}ret void\n}}"),
        "instructions and lanes",
    );
}
