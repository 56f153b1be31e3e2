//! No register reaches the place of an immediate, nor the reverse, whatever made the operand.

use crate::host::{Lowering, S64, Source};
use gisel_vm::bytecode::encode;
use gisel_vm::*;

const RULES: &str = r#"
    def G_TWIST : GenericInstruction {
      let OutOperandList = (outs type0:$d);
      let InOperandList = (ins type0:$a, type1:$b);
      let hasSideEffects = false;
    }
    def Pair : ComplexHook<i64, 2, "pair">;
    def : GISelectRule<(match (G_TWIST i64:$d, $a, $b)), (apply (SHLI $d, $a, $b))>;
    def : GISelectRule<(match (G_SMIN i64:$d, $a, Pair:$b)), (apply (SHLI $d, $b))>;
    def : GISelectRule<(match (G_SMAX i64:$d, $a, $b)),
                       (apply (SHLI $d, (GIRenderer<"pair", 2> $b)))>;
    def : GISelectRule<(match (G_UMIN i64:$d, $a, $b)), (apply (GIAction<"pair"> $d, $b))>;
    def : GISelectRule<(match (G_UMAX i64:$d, $a, $b)), (apply (GIAction<"copy"> $d, $b))>;
"#;

fn table() -> Table {
    let text = [include_str!("toy.td"), RULES].concat();
    let compiled = gisel_compiler::compile_text("toy.td", &text, &gisel_compiler::Options::new());
    compiled.unwrap_or_else(|error| panic!("{error}")).table
}

/// Selects `opcode`, with hooks that make the two inputs of `SHLI` from its second operand.
fn select(
    table: &Table,
    opcode: Opcode,
    pair: fn(Operand) -> [Operand; 2],
) -> Result<String, String> {
    let target = table.target();
    let mut f = Source::new(target.bank("ints").unwrap());
    let (a, b) = (f.param(S64), f.param(S64));
    let result = f.binary(opcode, a, b);
    f.output(result);

    let shli = target.opcode("SHLI").unwrap();
    let mut hooks = HookSet::<Lowering>::new(());
    hooks.add_complex("pair", move |_, _, operand, out| {
        pair(operand).into_iter().for_each(|operand| out.push(operand));
        Some(())
    });
    hooks.add_renderer("pair", move |_, _, args, out| {
        pair(args.operand(0).unwrap()).into_iter().for_each(|operand| out.push(operand));
        Ok(())
    });
    hooks.add_action("pair", move |_, builder, args| {
        let [a, b] = pair(args.operand(1).unwrap());
        builder.build(shli, &[args.operand(0).unwrap(), a, b])
    });
    hooks.add_action("copy", move |_, builder, args| {
        builder.build(Opcode::COPY, &[args.operand(0).unwrap(), pair(args.operand(1).unwrap())[0]])
    });
    let selector = Selector::new(table, &Features::new(), hooks).unwrap();
    let mut host = Lowering::new(&f);
    selector.select(&mut host, &mut Scratch::new()).map_err(|error| error.to_string())?;
    Ok(host.lines(target).remove(0))
}

fn refusal(place: &str, wanted: &str, given: &str) -> Result<String, String> {
    Err(format!(
        "cannot select this instruction: {place} takes {wanted}, and the rule gives it {given}"
    ))
}

#[test]
fn each_kind_of_hook_is_held_to_the_kinds_of_the_operands() {
    let table = table();
    let register = refusal("operand 2 of SHLI", "an immediate", "a register");
    let number = refusal("operand 1 of SHLI", "a register", "something else");
    for opcode in [Opcode::G_SMIN, Opcode::G_SMAX, Opcode::G_UMIN] {
        assert_eq!(select(&table, opcode, |reg| [reg, 3.into()]).unwrap(), "SHLI v2:gpr v1 3");
        assert_eq!(select(&table, opcode, |reg| [reg, reg]), register);
        assert_eq!(select(&table, opcode, |reg| [reg, PhysReg(1).into()]), register);
        assert_eq!(select(&table, opcode, |_| [3.into(), 3.into()]), number);
    }
    assert_eq!(
        select(&table, Opcode::G_UMAX, |reg| [3.into(), reg]),
        refusal("operand 1 of COPY", "a register", "something else")
    );
}

#[test]
fn an_operand_that_a_rule_passes_on_is_checked_even_if_the_table_stores_no_kinds() {
    let table = table();
    let mut contents = table.contents().clone();
    let mut description = contents.target.description().clone();
    description.operand_kinds.clear();
    contents.target = Target::new(description);
    let without = Table::from_bytes(encode(&contents, None)).unwrap();

    let twist = table.target().opcode("G_TWIST").unwrap();
    for table in [&table, &without] {
        assert_eq!(
            select(table, twist, |reg| [reg, reg]),
            refusal("operand 2 of SHLI", "an immediate", "a register")
        );
        assert!(select(table, Opcode::G_SMIN, |reg| [reg, 3.into()]).is_ok());
    }
}
