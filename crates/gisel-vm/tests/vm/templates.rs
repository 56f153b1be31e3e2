//! The short cuts of selection: remembered formulas, and templates of many operands.

use gisel_mir::Function;
use gisel_vm::{Features, Scratch, Selector};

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

/// The instructions of `body`, one on each line, once they are selected.
fn selected(rules: &str, body: &str, scratch: &mut Scratch) -> Vec<String> {
    let text = [MACHINE, rules].concat();
    let compiled = gisel_compiler::compile_text("toy.td", &text, &Default::default());
    let table = compiled.unwrap_or_else(|error| panic!("{error}")).table;
    let lines: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    let text = format!("name: f\nbody: |\n  bb.0:\n{lines}");
    let mut function = Function::parse(&text, table.target().clone()).unwrap();
    Selector::new(&table, &Features::new(), ()).unwrap().select(&mut function, scratch).unwrap();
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
