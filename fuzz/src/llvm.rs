//! Any text gives an error that can be shown, or well-formed functions that make no later stage panic.

use crate::text;
use fastrand::Rng;
use gisel::llvm::{Module, Translator};
use gisel::{BundledTarget, CompileOptions};
use std::sync::LazyLock;

const NAMES: &str = "i1 i8 i16 i32 i64 i128 i65 half float double fp128 ptr void label add sub mul udiv \
    srem shl ashr and or xor fadd fneg trunc zext sext bitcast ptrtoint inttoptr sitofp fptoui icmp fcmp \
    eq slt oeq select phi freeze load store alloca getelementptr extractvalue insertvalue extractelement \
    insertelement shufflevector atomicrmw cmpxchg fence call tail invoke ret br switch unreachable \
    volatile atomic seq_cst nsw inbounds undef poison null zeroinitializer true false private internal \
    weak common external thread_local global constant alias signext zeroext";

#[rustfmt::skip]
const PHRASES: &[&str] = &[
    "%0", "%1", "@g", "i32 0", "ptr null", "<2 x _ >", "<1 x _ >", "[2 x _ ]", "[0 x _ ]", "{ _ }", "{}",
    "<{ i8, _ }>", "splat ( _ )", "ptrtoint (ptr _ to i64)", "getelementptr (i8, ptr _ , i64 1)",
    "byval(i64) _ ", "sret(i64) _ ", " _ , align 1", " _ , ...", "c\"a\\00\"", "\" _ \"",
];

/// Takes one input.
pub fn run(input: &[u8]) {
    let target = BundledTarget::X86_64;
    let Ok(module) = Module::new(String::from_utf8_lossy(input).into()) else { return };
    if let Ok(translator) = Translator::new(&module, target.table().unwrap().target().clone()) {
        let mut worker = translator.worker();
        let functions = translator.bodies().iter().filter_map(|&body| worker.translate(body).ok());
        functions.for_each(|function| function.verify().unwrap());
    }
    if let Err(error) = gisel::compile_module(module, target, &CompileOptions::default()) {
        assert!(!error.to_string().is_empty());
    }
}

/// Changes one.
pub fn mutate(input: &[u8], rng: &mut Rng) -> Option<String> {
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| text::vocabulary([NAMES]));
    text::mutate(input, &WORDS, PHRASES, rng)
}
