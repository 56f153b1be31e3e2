//! The checker passes each rule of `guards.td`, and finds the fault once its guard is taken away.

mod generator;
mod lanes;

use gisel_check::{Checker, Error, Report, Verdict};
use gisel_combine::{Helpers, Position, Rewrite};
use gisel_compiler::{Options, compile_text};
use gisel_mir::{Function, Reader};
use gisel_vm::{Inst, Ir, Memory, Opcode, Query, Reg, Table};
use std::sync::LazyLock;

fn compile(options: Options) -> Table {
    let compiled = compile_text("guards.td", include_str!("guards.td"), &options.combiner(""));
    compiled.unwrap_or_else(|error| panic!("{}", error.render(false))).table
}

static GUARDED: LazyLock<Table> = LazyLock::new(|| compile(Options::new()));
static UNGUARDED: LazyLock<Table> = LazyLock::new(|| compile(Options::new().define("UNGUARDED")));

/// The result of the root, the plain scalar load that it alone uses, and that load's address.
fn cast_of_load(cx: &Rewrite<'_>) -> Option<(Reg, Inst, Reg)> {
    let [result, value] = cx.regs(cx.root())?;
    let load = cx.def_with(value, Opcode::G_LOAD).filter(|_| cx.has_one_use(value))?;
    let is_bytes = |reg| cx.ty(reg).is_scalar() && cx.ty(reg).bits().is_multiple_of(8);
    (is_bytes(value) && is_bytes(result) && cx.memory(load, 0)?.ty == cx.ty(value)).then_some(())?;
    Some((result, load, cx.reg(load, 1)?))
}

fn reload(
    cx: &mut Rewrite<'_>,
    opcode: Opcode,
    load: Inst,
    address: Reg,
    memory: Memory,
) -> Option<()> {
    let value = cx.build(opcode, cx.ty(cx.reg(cx.root(), 0)?), [address]);
    cx.add_memory(memory);
    cx.replace_root(value)?;
    cx.erase(cx.root())?;
    cx.erase(load)
}

fn narrow(cx: &mut Rewrite<'_>, minds_byte_order: bool, minds_volatile: bool) -> Option<()> {
    let (result, load, address) = cast_of_load(cx)?;
    let is_refused = minds_byte_order && cx.lowering().is_big_endian()
        || minds_volatile && cx.simple_access(load).is_none();
    (!is_refused).then_some(())?;
    cx.place(Position::After(load));
    reload(cx, Opcode::G_LOAD, load, address, Memory::Moved(load, 0, cx.ty(result)))
}

fn helpers(guarded: bool) -> Helpers {
    let mut helpers = Helpers::new();
    helpers.add("storesNothing", move |cx, args| {
        let (value, address) = (args.reg(0)?, args.reg(1)?);
        let reloads = |&load: &Inst| {
            let accesses = [load, cx.root()].map(|inst| cx.simple_access(inst).map(|it| it.ty));
            cx.reg(load, 1) == Some(address)
                && accesses == [Some(cx.ty(value)); 2]
                && cx.ty(value).bits().is_multiple_of(8)
                && cx.ty(value).is_scalar()
        };
        let is_same = cx
            .prev_inst(cx.root())
            .filter(|&it| cx.def_with(value, Opcode::G_LOAD) == Some(it))
            .filter(reloads);
        (is_same.is_some() || !guarded && cx.is_undef(value)).then_some(())
    });
    for (kind, opcode) in [
        ("argument", Opcode::COPY),
        ("load", Opcode::G_LOAD),
        ("phi", Opcode::G_PHI),
        ("sum", Opcode::G_ADD),
    ] {
        helpers.add(format!("double_{kind}"), move |cx, _| {
            let [_, x] = cx.regs(cx.root())?;
            let is_fixed = !guarded && cx.producer(x)?.1 == opcode;
            let x = if is_fixed { x } else { cx.build_frozen(x) };
            cx.replace_root_with(Opcode::G_ADD, [x, x])
        });
    }
    helpers.add("narrowByByteOrder", move |cx, _| narrow(cx, guarded, true));
    helpers.add("narrowIfSimple", move |cx, _| narrow(cx, true, guarded));
    helpers.add("sinkIntoSext", move |cx, _| {
        let (_, load, address) = cast_of_load(cx)?;
        (cx.simple_access(load).is_some() && (!guarded || cx.can_sink(load, cx.root())))
            .then_some(())?;
        reload(cx, Opcode::G_SEXTLOAD, load, address, Memory::Of(load))
    });
    helpers.add("sinkIntoAnyext", move |cx, _| {
        let (result, load, address) = cast_of_load(cx)?;
        let is_safe = cx.simple_access(load).is_some() && cx.can_sink(load, cx.root());
        (is_safe && !cx.lowering().is_big_endian()).then_some(())?;
        let memory = if guarded { Memory::Of(load) } else { Memory::Moved(load, 0, cx.ty(result)) };
        reload(cx, Opcode::G_LOAD, load, address, memory)
    });
    helpers
}

fn check(name: &str, guarded: bool) -> Report {
    let table = if guarded { &*GUARDED } else { &*UNGUARDED };
    let read = |document: Result<_, _>| {
        let mut function = Function::new(table.target().clone());
        function.read(document.unwrap()).unwrap();
        function
    };
    let examples: Vec<_> =
        Reader::new(&include_bytes!("loads.mir")[..]).unwrap().map(read).collect();
    // The search for a fault has the default settings, and ends when it finds one.
    let checker = if guarded { Checker::new().functions(60).inputs(20) } else { Checker::new() };
    checker.rule(table, name, &|| helpers(guarded), &examples).unwrap()
}

macro_rules! guards {
    ($($rule:ident: $verdict:ident, $sign:literal;)*) => {$(
        #[test]
        fn $rule() {
            let right = check(stringify!($rule), true);
            if let Some(counterexample) = &right.counterexample {
                panic!("a false alarm:\n{counterexample}");
            }
            assert!(right.verdict() <= Verdict::$verdict, "{right:?}");
            let wrong = check(stringify!($rule), false).counterexample.expect("no fault is found");
            assert!(wrong.to_string().contains($sign), "{wrong}");
        }
    )*};
}

// How far the right rule is tested, and what the counterexample of the wrong one must show.
guards! {
    divide_what_was_multiplied: Exhausted, "# original: ";
    add_what_is_negated: Exhausted, "poison";
    fuse: Sampled, "G_FMA";
    negate_a_difference: Sampled, "# original: ";
    and_with_undef: Exhausted, "no other choice";
    double: Exhausted, "G_ADD";
    double_argument: Exhausted, "=undef";
    double_load: Exhausted, "G_LOAD";
    double_phi: Exhausted, "G_PHI";
    double_sum: Exhausted, "G_ADD";
    select_to_or: Exhausted, "=poison";
    halve: Exhausted, "G_ASHR";
    compare_extended: Exhausted, "# original: ";
    shift_twice: Exhausted, "poison";
    mask_to_all_ones: Exhausted, "4294967295";
    max_with_the_least: Exhausted, "s1";
    erase_store: Sampled, "poison";
    narrow_by_byte_order: Sampled, "--big-endian";
    narrow_if_simple: Sampled, "load of ";
    sink_into_sext: Sampled, "--memory";
    sink_into_anyext: Sampled, "which the original leaves alone";
}

#[test]
fn a_rule_that_cannot_run_is_an_error() {
    let check = |name| Checker::new().rule(&GUARDED, name, &Helpers::new, &[]).unwrap_err();
    assert_eq!(check("sink_into_sext"), Error::Unbound("sinkIntoSext".into()));
    assert_eq!(check("absent").to_string(), "the table has no rule named `absent`");
}

#[test]
fn a_helper_that_panics_is_a_fault() {
    let helpers = || {
        let mut helpers = Helpers::new();
        helpers.add("sinkIntoSext", |_, _| panic!("on purpose"));
        helpers
    };
    let report = Checker::new().rule(&GUARDED, "sink_into_sext", &helpers, &[]).unwrap();
    assert_eq!(report.counterexample.unwrap().cause, "the combiner panics");
}
