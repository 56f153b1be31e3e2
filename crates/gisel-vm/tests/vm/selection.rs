//! What the driver and the actions do.

use crate::TOY;
use crate::host::{Lowering, P0, S32, S64, Source};
use gisel_vm::*;

pub(crate) fn source() -> Source {
    Source::new(TOY.target().bank("ints").unwrap())
}

pub(crate) fn hooks<H: SelectHost>() -> HookSet<H> {
    let opcode = |name| TOY.target().opcode(name).unwrap();
    let (add, addi, shli) = (opcode("ADD"), opcode("ADDI"), opcode("SHLI"));
    let gpr = TOY.target().class("gpr").unwrap();
    let mut hooks = HookSet::<H>::new(());
    hooks.add_predicate("power", |_, _, args| {
        args.int(0).is_some_and(|value| value.count_ones() == 1)
    });
    hooks.add_renderer("log2", |_, cx, args, out| {
        let value = args
            .inst(0)
            .and_then(|constant| cx.operand(constant, 1)?.imm())
            .ok_or("no constant")?;
        out.push(i64::from(value.trailing_zeros()));
        Ok(())
    });
    hooks.add_complex("address", move |_, cx, address, out| {
        let parts = |sum| Some((cx.reg(sum, 1)?, cx.constant(cx.reg(sum, 2)?)?));
        let (base, offset) = cx
            .def_with(address.reg()?, Opcode::G_PTR_ADD)
            .and_then(parts)
            .unwrap_or((address.reg()?, 0));
        let (high, low) = (offset & !127, offset & 127);
        let base =
            if high == 0 { base } else { out.compute(addi, gpr, &[base.into(), high.into()]) };
        out.push(base);
        out.push(low);
        Some(())
    });
    hooks.add_action("shift", move |_, builder, args| {
        let (result, value) =
            (args.operand(0).ok_or("no result")?, args.operand(1).ok_or("no value")?);
        match args.reg(2).and_then(|amount| builder.constant(amount)) {
            Some(1) => builder.build(add, &[result, value, value]),
            Some(2) => builder.build(shli, &[result, value]),
            Some(3) => builder.build(shli, &[result, Reg(999).into(), 3.into()]),
            _ => Err("only shifts by 1 are covered".into()),
        }
    });
    hooks
}

fn try_select(source: &Source, features: &str) -> Result<(Vec<String>, SelectStats), SelectError> {
    let features = Features::parse(TOY.target(), features).unwrap();
    let selector = Selector::new(&TOY, &features, hooks()).unwrap();
    let mut host = Lowering::new(source);
    let stats = selector.select(&mut host, &mut Scratch::new())?;
    Ok((host.lines(TOY.target()), stats))
}

fn select(source: &Source) -> Vec<String> {
    try_select(source, "").unwrap().0
}

/// `opcode` of a parameter and a constant.
pub(crate) fn with_constant(opcode: Opcode, value: i64) -> Source {
    let mut f = source();
    let (a, c) = (f.param(S64), f.constant(S64, value));
    let result = f.binary(opcode, a, c);
    f.output(result);
    f
}

#[test]
fn a_constant_that_fits_is_folded_and_removed() {
    assert_eq!(select(&with_constant(Opcode::G_ADD, -128)), ["ADDI v2:gpr v0 -128", "FAKE_USE v2"]);
    assert_eq!(
        select(&with_constant(Opcode::G_ADD, 128)),
        ["LI v1:gpr 128", "ADD v2:gpr v0 v1 implicit-def-dead-$cc", "FAKE_USE v2"]
    );
}

#[test]
fn the_least_integer_survives() {
    assert_eq!(
        select(&with_constant(Opcode::G_SUB, i64::MIN))[0],
        "LI v1:gpr -9223372036854775808"
    );
}

#[test]
fn predicate_and_renderer_hooks_run() {
    assert_eq!(select(&with_constant(Opcode::G_MUL, 32)), ["SHLI v2:gpr v0 5", "FAKE_USE v2"]);
    assert_eq!(select(&with_constant(Opcode::G_MUL, 33))[1], "MUL v2:gpr v0 v1");
}

#[test]
fn a_rule_with_an_unbound_hook_is_off_and_reported() {
    let f = with_constant(Opcode::G_MUL, 32);
    let selector = Selector::new(&TOY, &Features::new(), ()).unwrap();
    let (mut host, mut scratch) = (Lowering::new(&f), Scratch::new());
    selector.select(&mut host, &mut scratch).unwrap();
    assert_eq!(host.lines(TOY.target())[1], "MUL v2:gpr v0 v1");
    let sources = TOY.sources().unwrap().unwrap();
    let passed: Vec<_> = scratch
        .passed_over()
        .iter()
        .map(|&(rule, at)| (&*sources.rule(rule).unwrap().name, at))
        .collect();
    assert_eq!(passed, [("mul_power", Inst(1))]);
    assert_eq!(selector.unbound_hooks().count(), 4);
}

#[test]
fn features_and_what_they_imply_choose_rules() {
    let mut f = source();
    let (a, b) = (f.param(S64), f.param(S64));
    let product = f.binary(Opcode::G_MUL, a, b);
    let sum = f.binary(Opcode::G_ADD, a, product);
    f.output(sum);
    let first = |features| try_select(&f, features).unwrap().0.remove(0);
    assert_eq!(first(""), "MUL v2:gpr v0 v1");
    assert_eq!(first("+dsp"), "MAC v3:gpr v0 v1 v0");
    assert_eq!(first("+dsp,-mac"), "MUL v2:gpr v0 v1");
}

#[test]
fn a_complex_pattern_yields_operands_and_builds_what_it_planned() {
    let lines = |offset| {
        let mut f = source();
        let (base, offset) = (f.param(P0), f.constant(S64, offset));
        let at = f.binary(Opcode::G_PTR_ADD, base, offset);
        let value = f.load(S64, at);
        f.output(value);
        select(&f)
    };
    assert_eq!(lines(8), ["LD v3:gpr v0 8 mem", "FAKE_USE v3"]);
    assert_eq!(lines(264), ["ADDI v4:gpr v0 256", "LD v3:gpr v4 8 mem", "FAKE_USE v3"]);
}

/// Whether a load folds into a subtraction, with `between` built between the two.
fn load_folds(volatile: bool, between: impl FnOnce(&mut Source, Reg, Reg)) -> bool {
    let mut f = source();
    let (a, at) = (f.param(S64), f.param(P0));
    let loaded = f.load(S64, at);
    f.last().access.as_mut().unwrap().volatile = volatile;
    between(&mut f, loaded, at);
    let difference = f.binary(Opcode::G_SUB, a, loaded);
    f.output(difference);
    let lines = select(&f);
    let folded = lines.iter().any(|line| line.starts_with("SUBM") && line.ends_with(" mem"));
    assert_ne!(folded, lines[0].starts_with("LD v2"), "the load must happen once: {lines:?}");
    folded
}

#[test]
fn a_load_folds_only_where_that_is_safe() {
    let other_load = |f: &mut Source, _, at| _ = f.load(S64, at);
    assert!(load_folds(false, |_, _, _| {}));
    assert!(load_folds(false, other_load));
    assert!(load_folds(false, |f, loaded, _| (0..100)
        .for_each(|_| _ = f.effect(Opcode::DBG_VALUE, &[loaded.into()]))));
    assert!(!load_folds(false, |f, _, at| f.store(Reg(0), at)));
    assert!(!load_folds(false, |f, _, _| _ = f.effect(Opcode::INLINEASM, &[])));
    assert!(!load_folds(false, |f, _, _| f.end_block(&[1])));
    assert!(!load_folds(false, |f, loaded, _| _ = f.binary(Opcode::G_MUL, loaded, loaded)));

    assert!(load_folds(true, |f, _, _| _ = f.constant(S64, 1)));
    assert!(!load_folds(true, other_load));
}

#[test]
fn dead_code_goes_but_a_volatile_load_stays() {
    let mut f = source();
    let at = f.param(P0);
    let plain = f.load(S64, at);
    let unselectable = f.binary(Opcode::G_UREM, plain, plain);
    f.effect(Opcode::DBG_VALUE, &[unselectable.into()]);
    f.load(S64, at);
    f.last().access.as_mut().unwrap().volatile = true;
    let (lines, stats) = try_select(&f, "").unwrap();
    assert_eq!(lines, ["DBG_VALUE v2", "LD v3:gpr v0 0 mem"]);
    assert_eq!((stats.instructions_in, stats.instructions_out, stats.rules_fired), (4, 2, 1));
}

#[test]
fn conflicting_classes_are_joined_by_copies() {
    let mut f = source();
    let a = f.param(S64);
    let first = f.binary(Opcode::G_SDIV, a, a);
    let second = f.binary(Opcode::G_SDIV, a, first);
    f.output(second);
    assert_eq!(
        select(&f),
        [
            "COPY v4:odd v0",
            "DIV v3:even v0 v4",
            "COPY v1:odd v3",
            "DIV v2:even v0 v1",
            "FAKE_USE v2"
        ]
    );
}

#[test]
fn copies_and_hints_within_a_class_merge() {
    let mut f = source();
    let a = f.constant(S64, 500);
    let copy = f.value(Opcode::COPY, S64, &[a.into()]);
    let hint = f.value(Opcode::G_ASSERT_ZEXT, S64, &[copy.into(), 16.into()]);
    let low = f.value(Opcode::G_TRUNC, S32, &[hint.into()]);
    f.output(low);
    let (lines, stats) = try_select(&f, "").unwrap();
    assert_eq!(lines, ["LI v0:gpr 500", "COPY v3:word v0.low", "FAKE_USE v3"]);
    assert_eq!(stats.instructions_out, 3);
}

#[test]
fn a_value_used_only_around_a_loop_is_kept() {
    let mut f = source();
    let start = f.param(S64);
    f.end_block(&[1]);
    let phi = f.value(
        Opcode::G_PHI,
        S64,
        &[start.into(), Block(0).into(), Reg(3).into(), Block(2).into()],
    );
    f.output(phi);
    f.end_block(&[2]);
    let one = f.constant(S64, 1);
    f.binary(Opcode::G_ADD, phi, one);
    f.end_block(&[1]);
    assert_eq!(select(&f), ["PHI v1:gpr v0 b0 v3 b2", "FAKE_USE v1", "ADDI v3:gpr v1 1"]);
}

#[test]
fn float_flags_carry_over() {
    let mut f = Source::new(TOY.target().bank("floats").unwrap());
    let a = f.param(S64);
    let sum = f.binary(Opcode::G_FADD, a, a);
    f.last().flags = Flags::NO_NANS;
    f.output(sum);
    assert_eq!(select(&f)[0], "nnan nofpexcept FADD v1:fpr v0 v0");
}

#[test]
fn an_action_builds_or_refuses() {
    let (lines, stats) = try_select(&with_constant(Opcode::G_SHL, 1), "").unwrap();
    assert_eq!(lines, ["ADD v2:gpr v0 v0 implicit-def-$cc", "FAKE_USE v2"]);
    assert_eq!((stats.rules_fired, stats.custom_actions), (1, 1));

    let error =
        |amount| try_select(&with_constant(Opcode::G_SHL, amount), "").unwrap_err().to_string();
    assert_eq!(
        error(2),
        "cannot select this instruction: SHLI takes 3 operands, and the rule gives it 2"
    );
    assert_eq!(
        error(3),
        "cannot select this instruction: a hook gave a register that does not exist"
    );
    assert_eq!(error(4), "cannot select this instruction: only shifts by 1 are covered");
}

#[test]
fn without_a_rule_selection_fails_or_is_partial() {
    let f = with_constant(Opcode::G_UREM, 7);
    let error = try_select(&f, "").unwrap_err();
    assert_eq!((error.inst, error.kind), (Inst(1), SelectErrorKind::NoRule));

    let selector = Selector::new(&TOY, &Features::new(), ()).unwrap().partial(true);
    let mut host = Lowering::new(&f);
    assert_eq!(selector.select(&mut host, &mut Scratch::new()).unwrap().left_generic, 1);
    assert_eq!(host.lines(TOY.target()), ["LI v1:gpr 7", "G_UREM v2:_ v0 v1", "FAKE_USE v2"]);
}

#[test]
fn selection_allocates_nothing_once_its_scratch_has_grown() {
    let mut f = source();
    let (mut value, base) = (f.param(S64), f.param(P0));
    for round in 0..200 {
        let constant = f.constant(S64, round * 2);
        let at = f.binary(Opcode::G_PTR_ADD, base, constant);
        let loaded = f.load(S64, at);
        for (opcode, other) in
            [(Opcode::G_MUL, constant), (Opcode::G_ADD, loaded), (Opcode::G_SDIV, value)]
        {
            value = f.binary(opcode, value, other);
        }
        value = f.value(Opcode::COPY, S64, &[value.into()]);
        f.store(value, at);
    }
    let selector =
        Selector::new(&TOY, &Features::parse(TOY.target(), "+mac").unwrap(), hooks()).unwrap();
    let mut scratch = Scratch::new();
    let mut allocations = || {
        let mut host = Lowering::new(&f);
        allocation_counter::measure(|| {
            assert!(selector.select(&mut host, &mut scratch).unwrap().rules_fired > 800)
        })
        .count_total
    };
    assert_ne!(allocations(), 0, "the counter must see the scratch grow");
    assert_eq!(allocations(), 0);
}
