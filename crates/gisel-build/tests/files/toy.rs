//! A program on the modules generated from `toy.td`.
#![deny(warnings, missing_docs, unreachable_pub)]

mod toy {
    include!("toy_select.rs");
}
mod combines {
    include!("toy_combine.rs");
}

use gisel_combine::{Machine, Rewrite};
use gisel_vm::{Builder, Context, Features, Inst, Operand, Operands, Refusal, Type};

struct Mine;

#[rustfmt::skip]
impl<H> toy::Hooks<H> for Mine {
    fn select_address(&self, _: &Context<'_, H>, _: Operand, _: &mut Operands) -> Option<()> { None }
    fn render_inverted(&self, _: &Context<'_, H>, _: Inst, _: &mut Operands) -> Result<(), Refusal> { Ok(()) }
    fn is_fp_cheap(&self, _: &Context<'_, H>, _: Inst, _: Operand, _: i64, _: Type) -> bool { true }
    fn expand_multiply(&self, _: &mut Builder<'_, H>, _: Inst) -> Result<(), Refusal> { Ok(()) }
}

#[rustfmt::skip]
impl combines::Hooks for Mine {
    fn double_to_shift(&self, _: &mut Rewrite<'_>, _: Inst) -> Option<()> { None }
}

fn main() {
    let selector = toy::selector(&Features::new(), Mine);
    assert_eq!((selector.table().hooks().len(), selector.unbound_hooks().count()), (4, 0));

    let target = selector.table().target();
    assert_eq!(target.opcode("LDRri"), Some(toy::opcode::LDRri));
    assert_eq!(target.opcode("BICri"), Some(toy::opcode::BICri));
    assert_eq!(target.class("gpr"), Some(toy::class::GPR));
    assert_eq!(target.bank("int"), Some(toy::bank::INT));
    assert_eq!(target.reg("r1"), Some(toy::reg::R1));
    assert_eq!(target.sub_reg("lo"), Some(toy::sub_reg::LO));
    assert_eq!(target.target_flags("toy-hi"), Some(toy::target_flags::TOY_HI));
    assert_eq!(target.feature("bit-ops"), Some(toy::feature::BIT_OPS));

    let combiner = combines::combiner(Machine::new(target, &Features::new()), Mine).unwrap();
    let unbound: Vec<_> = combiner.unbound_hooks().map(|hook| &*hook.name).collect();
    assert_eq!(unbound, ["fromTheLibrary"]);
}
