//! The short cuts of selection: remembered formulas, and templates of many operands.

use gisel_mir::Function;
use gisel_vm::{Features, HookSet, Hooks, Scratch, Selector, Table};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

const MACHINE: &str = r#"
    include "prelude/Prelude.td"
    def Toy : Target;
    def R0 : Register;
    def GPR : RegisterClass<"Toy", [i8, i32], 32, (add R0)>;
    def Integers : RegisterBank<"Int", [GPR]>;
    class Op<dag inputs> : Instruction {
      let OutOperandList = (outs GPR:$d);
      let InOperandList = inputs;
    }
    def SMALL : Op<(ins i32imm:$c)>;
    def LARGE : Op<(ins i32imm:$c)>;
    def LONG : Op<(ins GPR:$a, i32imm:$b, i32imm:$c, i32imm:$e, i32imm:$f, i32imm:$g, i32imm:$h, GPR:$i)> {
      let Defs = [R0];
      let mayLoad = true;
    }
"#;

fn compiled(rules: &str) -> Table {
    let text = [MACHINE, rules].concat();
    let compiled = gisel_compiler::compile_text("toy.td", &text, &Default::default());
    compiled.unwrap_or_else(|error| panic!("{error}")).table
}

fn selected(rules: &str, body: &str, scratch: &mut Scratch) -> Vec<String> {
    selected_by(&Selector::new(&compiled(rules), &Features::new(), ()).unwrap(), body, scratch)
}

/// The instructions of `body`, one on each line, once they are selected.
fn selected_by(
    selector: &Selector<impl Hooks<Function>>,
    body: &str,
    scratch: &mut Scratch,
) -> Vec<String> {
    let lines: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    let text = format!("name: f\nbody: |\n  bb.0:\n{lines}");
    let mut function = Function::parse(&text, selector.table().target().clone()).unwrap();
    selector.select(&mut function, scratch).unwrap();
    let text = function.to_string();
    text.lines().filter(|line| line.contains(":gpr = ")).map(|line| line.trim().into()).collect()
}

#[test]
fn a_remembered_formula_tells_widths_and_values_apart() {
    let rules = r#"
        def : GISelectRule<(match (G_FREEZE $d, GIInts:$c), (GIWhere "unsigned($c) < 256")),
                           (apply (SMALL $d, (GIValue "unsigned($c) + width($c)")))>;
        def : GISelectRule<(match (G_FREEZE $d, GIInts:$c)), (apply (LARGE $d, (GIValue "$c")))>;
    "#;
    let constants = [(8, -1), (32, -1), (8, 7), (32, 7), (32, 256), (8, -1), (32, 7)];
    let freeze = |(at, (bits, value))| {
        let (constant, frozen) = (2 * at, 2 * at + 1);
        format!(
            "%{constant}:int(s{bits}) = G_CONSTANT i{bits} {value}
             %{frozen}:int(s{bits}) = G_FREEZE %{constant}
             $r0 = COPY %{frozen}\n"
        )
    };
    let body: String = constants.into_iter().enumerate().map(freeze).collect();
    let expected =
        ["SMALL 263", "LARGE -1", "SMALL 15", "SMALL 39", "LARGE 256", "SMALL 263", "SMALL 39"];
    // With room for one answer, each question takes the place of the last.
    for mut scratch in [Scratch::new(), Scratch::with_cache_capacity(1)] {
        let lines = selected(rules, &body, &mut scratch);
        assert_eq!(
            Vec::from_iter(lines.iter().map(|it| it.split(" = ").nth(1).unwrap())),
            expected
        );
    }
}

#[test]
fn a_long_instruction_gets_all_its_operands_and_the_accesses_of_what_it_folds() {
    let rules = "def : GISelectRule<(match (G_ADD $d, (G_LOAD $at), $b)),
                                    (apply (LONG $d, $at, 1, 2, 3, 4, 5, 6, $b))>;";
    let body = "%0:int(p0) = COPY $r0
        %1:int(s32) = COPY $r0
        %2:int(s32) = G_LOAD %0 :: (load (s32))
        %3:int(s32) = G_ADD %2, %1
        $r0 = COPY %3";
    let lines = selected(rules, body, &mut Scratch::new());
    let expected = "%3:gpr = LONG %0, 1, 2, 3, 4, 5, 6, %1, implicit-def dead $r0 :: (load (s32))";
    assert_eq!(lines.last().unwrap(), expected);
}

#[test]
fn a_remembered_formula_tells_each_of_its_arguments_apart() {
    let rules = r#"
        def : GISelectRule<(match (G_ICMP $d, $p, GIInts:$a, GIInts:$b)),
                           (apply (SMALL $d, (GIValue "$a * 1000 + $b * 100 + width($b)")))>;
    "#;
    let cases = [(32, 1, 2), (32, 2, 1), (32, 1, 3), (8, 1, 2), (32, 1, 2)];
    let compare = |(at, (bits, a, b))| {
        let [first, second, truth] = [0, 1, 2].map(|it| 3 * at + it);
        format!(
            "%{first}:int(s{bits}) = G_CONSTANT i{bits} {a}
             %{second}:int(s{bits}) = G_CONSTANT i{bits} {b}
             %{truth}:int(s32) = G_ICMP intpred(eq), %{first}, %{second}
             $r0 = COPY %{truth}\n"
        )
    };
    let body: String = cases.into_iter().enumerate().map(compare).collect();
    let lines = selected(rules, &body, &mut Scratch::new());
    assert_eq!(
        Vec::from_iter(lines.iter().map(|it| it.split(" = SMALL ").nth(1).unwrap())),
        ["1232", "2132", "1332", "1208", "1232"]
    );
}

#[test]
fn an_instruction_that_folds_two_loads_has_both_accesses() {
    let rules = "def : GISelectRule<(match (G_ADD $d, (G_LOAD $a), (G_LOAD $b))),
                                    (apply (LONG $d, $a, 1, 2, 3, 4, 5, 6, $b))>;";
    let body = "%0:int(p0) = COPY $r0
        %1:int(s32) = G_LOAD %0 :: (load (s8))
        %2:int(s32) = G_LOAD %0 :: (load (s16))
        %3:int(s32) = G_ADD %1, %2
        $r0 = COPY %3";
    let lines = selected(rules, body, &mut Scratch::new());
    assert!(lines.last().unwrap().ends_with(":: (load (s8)), (load (s16))"), "{lines:?}");
}

#[test]
fn a_class_that_is_not_allocatable_takes_its_physical_register() {
    let rules = r#"
        def S0 : Register;
        def Segments : RegisterClass<"Toy", [i32], 32, (add S0)> { let isAllocatable = false; }
        def FAR : Op<(ins GPR:$a, Segments:$s)>;
        def : GISelectRule<(match (G_FREEZE $d, $a)), (apply (FAR $d, $a, S0))>;
    "#;
    let body = "%0:int(s32) = COPY $r0
        %1:int(s32) = G_FREEZE %0
        $r0 = COPY %1";
    assert_eq!(selected(rules, body, &mut Scratch::new()).last().unwrap(), "%1:gpr = FAR %0, $s0");
}

/// Two threads meet in a hook, so each links a program of its own, and numbers another formula first.
#[test]
fn no_answer_for_one_threads_program_serves_anothers() {
    let table = compiled(
        r#"foreach op = [G_FREEZE, G_ABS] in
             def : GISelectRule<(match (op $d, GIInts:$c), (GIPredicate<"meet"> $d)),
                                (apply (SMALL $d, (GIValue !if(!eq(op, G_ABS), "$c * 2", "$c * 3"))))>;"#,
    );
    let table = Table::from_bytes_lazily(table.as_bytes().to_vec()).unwrap();
    let mut hooks = HookSet::<Function, _>::new((AtomicUsize::new(0), Barrier::new(2)));
    hooks.add_predicate("meet", |(calls, barrier), _, _| {
        if calls.fetch_add(1, Ordering::SeqCst) < 2 {
            barrier.wait();
        }
        true
    });
    let selector = Selector::new(&table, &Features::new(), hooks).unwrap();
    let cases = [("G_FREEZE", "%1:gpr = SMALL 15"), ("G_ABS", "%1:gpr = SMALL 10")];
    let check = |(opcode, expected), mut scratch| {
        let body =
            format!("%0:int(s32) = G_CONSTANT i32 5\n%1:int(s32) = {opcode} %0\n$r0 = COPY %1");
        assert_eq!(selected_by(&selector, &body, &mut scratch), [expected]);
        scratch
    };
    let scratches = std::thread::scope(|scope| {
        cases
            .map(|case| scope.spawn(move || check(case, Scratch::new())))
            .map(|it| it.join().unwrap())
    });
    for scratch in scratches {
        [1, 0, 0, 1].into_iter().fold(scratch, |scratch, at| check(cases[at], scratch));
    }
}
