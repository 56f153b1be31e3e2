//! What a table tells a register allocator.

use gisel_compiler::{Options, compile_text};
use gisel_vm::Table;

fn compile(count_register: &str) -> Result<Table, String> {
    let text = format!(
        r#"include "prelude/Prelude.td"
        def Toy : Target;
        def R0 : Register;
        def R1 : Register;
        def FLAGS : Register;
        def GPR : RegisterClass<"Toy", [i32], 32, (add R0, R1)>;
        def Count : GIFixedOperand<GPR, {count_register}>;
        def SHIFT : Instruction {{
          let OutOperandList = (outs GPR:$d, GPR:$t);
          let InOperandList = (ins GPR:$a, Count:$b, i32imm:$c);
          let Constraints = "$d = $a, @earlyclobber $t";
        }}"#
    );
    let compiled = compile_text("toy.td", &text, &Options::new());
    compiled.map(|compiled| compiled.table).map_err(|error| error.to_string())
}

#[test]
fn a_table_carries_ties_fixed_registers_and_early_clobbers() {
    let table = compile("R1").unwrap();
    let target = table.target();
    let (shift, gpr) = (target.opcode("SHIFT").unwrap(), target.class("gpr"));
    assert_eq!(target.opcodes().collect::<Vec<_>>(), [shift]);
    let found =
        target.constraints(shift).map(|it| (it.class, it.tied_to, it.fixed, it.early_clobber));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            (gpr, None, None, false),
            (gpr, None, None, true),
            (gpr, Some(0), None, false),
            (gpr, None, target.reg("r1"), false),
            (None, None, None, false),
        ]
    );
}

#[test]
fn a_fixed_register_must_be_in_its_class() {
    let error = compile("FLAGS").unwrap_err();
    assert!(error.contains("`Count` is fixed to `FLAGS`, which is not in its class"), "{error}");
}
