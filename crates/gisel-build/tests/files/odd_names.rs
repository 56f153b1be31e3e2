//! A program on the modules generated from `odd_names.td`.
#![deny(warnings, missing_docs)]

/// Selection.
pub mod odd {
    include!("odd_names_select.rs");
}
/// Combines.
pub mod combines {
    include!("odd_names_combine.rs");
}

use gisel_vm::{Args, Context, Features, Operand};
use odd::{feature, opcode};

#[derive(Clone)]
struct Mine;

#[rustfmt::skip]
impl<H> odd::Hooks<H> for Mine {
    fn match_(&self, _: &Context<'_, H>, _: Operand) -> bool { true }
    fn is_big(&self, _: &Context<'_, H>, _: Operand) -> bool { true }
    fn is_big_2(&self, _: &Context<'_, H>, _: Operand) -> bool { true }
    fn clone(&self, _: &Context<'_, H>, _: Operand) -> bool { true }
    fn _____0_____cargo__error_hook(&self, _: &Context<'_, H>, _: Operand) -> bool { true }
    fn overloaded(&self, _: &Context<'_, H>, _: &Args) -> bool { true }
}

#[rustfmt::skip]
impl combines::Hooks for Mine {
    fn fn_(&self, _: &mut gisel_combine::Rewrite<'_>, _: gisel_vm::Inst) -> Option<()> { None }
}

fn main() {
    let selector = odd::selector(&Features::new(), Mine);
    assert_eq!((selector.table().hooks().len(), selector.unbound_hooks().count()), (7, 0));

    let target = selector.table().target();
    for (opcode, name) in [
        (opcode::type_, "type_"),
        (opcode::type__2, "type"),
        (opcode::Self_, "Self"),
        (opcode::__, "_"),
        (opcode::None, "None"),
        (opcode::_8bit, "8bit"),
        (opcode::a_b, "a_b"),
        (opcode::a_b_2, "a_b_2"),
        (opcode::a_b_3, "a-b"),
        (opcode::a_b_4, "a.b"),
        (opcode::____compile_error___opcode______, "\"); compile_error!(\"opcode\"); //"),
    ] {
        assert_eq!(target.opcode_name(opcode), Some(name));
    }
    assert_eq!(target.feature_name(feature::V8_1A), Some("v8-1a"));
    assert_eq!(target.feature_name(feature::V8_1A_2), Some("v8.1a"));
    assert_eq!(target.feature_name(feature::____), Some("\\\"{}"));

    let machine = gisel_combine::Machine::new(target, &Features::new());
    assert_eq!(combines::combiner(machine, Mine).unwrap().unbound_hooks().count(), 0);
}
