//! What the JIT does not cover is refused by name.

use crate::{jit, jit_on_text};

#[track_caller]
fn refused(text: &str, message: &str) {
    let error = jit_on_text("show", text).unwrap_err();
    assert!(error.contains(message), "{error}");
}

#[track_caller]
fn refused_body(preamble: &str, body: &str, message: &str) {
    let start = "block0(v0: i64, v1: i32):";
    refused(&format!("function %f(i64, i32) {{\n{preamble}\n{start}\n{body}\nreturn\n}}"), message);
}

#[test]
fn other_instructions_even_if_unused() {
    refused_body("", "v2 = cls v0", "%f: the instruction `cls` is not supported, in `v2 = cls");
    refused_body("fn0 = %g()", "call fn0()", "the instruction `call` is not supported");
    refused_body("", "v2 = atomic_load.i8 v0", "the instruction `atomic_load` is not supported");
}

#[test]
fn other_types() {
    refused_body("", "v2 = uextend.i128 v0", "the type `i128` is not supported, in `v2 = uextend");
    refused_body("", "v2 = load.f32 v0", "the type `f32` is not supported");
    refused_body("", "v2 = load.i8x16 v0", "the type `i8x16` is not supported");
    refused("function %f() -> f64 {\nblock0:\ntrap user1\n}", "the type `f64` is not supported");
}

#[test]
fn other_memory() {
    refused_body("", "store big v1, v0", "big-endian memory is not supported");
    refused_body("", "v2 = load.i8 v1", "an address of type `i32` is not supported");
    refused_body("ss0 = explicit_slot 8", "stack_store v0, ss0+1", "outside the stack slot");
    refused_body("ss0 = explicit_slot 2000000", "", "the limit of 1048576 bytes of stack");
}

#[test]
fn special_parameters() {
    let text = "function %f(i64 vmctx) {\nblock0(v0: i64):\nreturn\n}";
    refused(text, "the parameter kind `vmctx` is not supported");
}

#[test]
fn functions_that_are_not_valid() {
    refused_body("", "v2 = iadd v0, v1", "not valid Cranelift IR");
    refused_body("", "v2 = iadd v0", "line 5: expected ','");
    refused("function %f() {\n}", "a function without a body is not supported");
}

#[test]
fn unknown_features() {
    let error = jit(&["generate", "0", "--features", "avx"]).unwrap_err();
    assert!(error.contains("avx"), "{error}");
}
