//! Built functions, compiled by a `Backend` and run in this process.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(unsafe_code, reason = "it calls generated code")]

mod allocation;
mod frames;
mod loading;

use gisel::Backend;
use gisel::builder::{FunctionBuilder, SsaValue};
use gisel::emit::Executable;
use gisel::ir::calls::Signature;
use gisel::ir::{Function, Global, Type};
use std::sync::LazyLock;

static BACKEND: LazyLock<Backend> = LazyLock::new(|| Backend::host().unwrap().verifying(true));

const WORD: Type = Type::scalar(64);

fn words(parameters: usize) -> Signature {
    Signature::new(vec![WORD.into(); parameters], [WORD.into()])
}

/// A function from one word to another.
fn function(name: &str, body: impl FnOnce(&mut FunctionBuilder, SsaValue) -> SsaValue) -> Function {
    let mut b = BACKEND.builder(name);
    let x = b.parameters(&words(1)).unwrap()[0];
    let result = body(&mut b, x);
    b.ret(&[result]).unwrap();
    b.finish().unwrap()
}

fn call(b: &mut FunctionBuilder, name: &str, arguments: &[SsaValue]) -> SsaValue {
    let callee = b.global(name, Global::function()).unwrap();
    b.call(callee, &words(arguments.len()), arguments).unwrap()[0]
}

/// Loads one function, which may call `host`.
fn load(function: Function, host: *const u8) -> Executable {
    let mut program = BACKEND.program();
    program.define(function).unwrap();
    program.load(|name| (name == "host").then_some(host)).unwrap()
}

fn run(executable: &Executable, name: &str, x: u64) -> u64 {
    let address = executable.address(name).unwrap();
    unsafe { std::mem::transmute::<*const u8, extern "C-unwind" fn(u64) -> u64>(address)(x) }
}
