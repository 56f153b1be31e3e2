//! Passes of one's own on the rewrite driver, good and bad.

use gisel_mir::Function;
use gisel_vm::rewrite::{CombineError, Machine, Position, Rewrite, Rewriter, Scratch};
use gisel_vm::{Bank, Block, Features, Inst, Ir, Opcode, Operand, Reg, Target, Type};

const WORD: Type = Type::scalar(64);

/// The instructions are numbered from 0 in this order.
const LOOP: &str = "
name: f
body: |
  bb.0:
    %0:_(s64) = COPY $r0
    %1:_(p0) = COPY $r1
    %2:_(s32) = G_LOAD %1 :: (load (s32))
    %3:_(s64) = G_ZEXT %2
    G_BR %bb.1
  bb.1:
    %4:_(s64) = G_PHI %0, %bb.0, %6, %bb.1
    %5:_(s64) = G_SUB %4, %3
    %6:_(s64) = G_ADD %5, %0
    %7:_(s1) = G_ICMP intpred(ne), %6, %0
    G_BRCOND %7, %bb.1
    G_BR %bb.2
  bb.2:
    %8:_(s64) = G_MUL %6, %6
    $r0 = COPY %8
";

type Plan = fn(&mut Rewrite<'_>) -> Option<()>;

/// Runs `plan` on instruction `root` alone. Whatever it does, the function must stay well formed.
fn run(root: u32, plan: Plan) -> (Result<u64, CombineError>, String) {
    let mut function = Function::parse(LOOP, Target::default()).unwrap();
    let machine = Machine::new(&Target::default(), &Features::new());
    let only_root = move |cx: &mut Rewrite<'_>| (cx.root() == Inst(root)).then(|| plan(cx))?;
    let pass = Rewriter::from_fn(machine, &[function.opcode(Inst(root))], only_root).unwrap();
    let fired = pass.run(&mut function, &mut Scratch::new()).map(|stats| stats.rules_fired);
    function.verify().unwrap_or_else(|error| panic!("{error}\n{function}"));
    (fired, function.to_string())
}

fn phi(cx: &mut Rewrite<'_>, inputs: &[(u32, u32)]) -> Option<()> {
    let pair = |&(reg, block): &(u32, u32)| [Operand::from(Reg(reg)), Block(block).into()];
    cx.replace_root_with(Opcode::G_PHI, inputs.iter().flat_map(pair))
}

#[test]
fn a_pass_may_add_phis_and_branches_and_work_in_other_blocks() {
    let plans: [(u32, Plan, &str); 4] = [
        (5, |cx| phi(cx, &[(3, 0), (5, 1)]), "G_PHI %3(s64), %bb.0, %5(s64), %bb.1"),
        (3, |cx| cx.fuse_into_load(), "%3:_(s64) = G_ZEXTLOAD %1"),
        (
            11,
            |cx| {
                cx.place_at_end(Block(0))?;
                cx.replace_root_with(Opcode::G_XOR, [Reg(0), Reg(3)])
            },
            "G_XOR %0, %3\n    G_BR %bb.1",
        ),
        (
            9,
            |cx| {
                let frozen = cx.build(Opcode::G_FREEZE, Type::scalar(1), [Reg(7)]);
                cx.build_inst(Opcode::G_BRCOND, &[], [Operand::from(frozen), Block(1).into()]);
                cx.erase(cx.root())
            },
            "G_FREEZE %7\n    G_BRCOND %9",
        ),
    ];
    for (root, plan, expected) in plans {
        let (fired, text) = run(root, plan);
        assert!(fired == Ok(1) && text.contains(expected), "{fired:?}\n{text}");
    }
}

#[test]
fn an_ill_formed_plan_is_an_error_that_names_its_root() {
    const DOMINANCE: &str = "a definition does not dominate a use";
    const ORDER: &str = "out of place among the phis or terminators";
    let plans: [(u32, Plan, &str); 13] = [
        (6, |cx| cx.replace_root_with(Opcode::G_ADD, [Reg(4), Reg(2)]), "an ill-typed G_ADD"),
        (6, |cx| cx.replace_root(Reg(8)), DOMINANCE),
        (6, |cx| cx.replace_root_with(Opcode::G_XOR, [Reg(6), Reg(0)]), DOMINANCE),
        (6, |cx| cx.set_operand(cx.root(), 1, Reg(5)), DOMINANCE),
        (5, |cx| phi(cx, &[(6, 0), (6, 1)]), DOMINANCE),
        (5, |cx| phi(cx, &[(0, 0)]), "does not name the predecessors"),
        (7, |cx| phi(cx, &[(0, 0), (0, 1)]), ORDER),
        (9, |cx| cx.set_operand(cx.root(), 1, Block(0)), "leaves the flow graph"),
        (9, |cx| cx.set_operand(cx.root(), 1, Block(9)), "a block does not exist"),
        (
            11,
            |cx| {
                cx.place(Position::After(Inst(4)));
                let zero = cx.build_int(WORD, 0);
                cx.replace_root(zero)
            },
            ORDER,
        ),
        (
            6,
            |cx| {
                cx.build_inst(Opcode::G_BR, &[], [Block(2)]);
                cx.replace_root(Reg(4))
            },
            ORDER,
        ),
        (3, |cx| cx.fuse_into_load().and(cx.erase(Inst(2))), "follows `fuse_into_load`"),
        (
            6,
            |cx| {
                cx.redefine(Inst(99), Reg(5));
                Some(())
            },
            "not that instruction's result",
        ),
    ];
    let (_, untouched) = run(6, |_| None);
    for (root, plan, cause) in plans {
        let (fired, text) = run(root, plan);
        let error = fired.expect_err(cause).to_string();
        assert!(error.starts_with(&format!("instruction {root} (G_")), "{error}");
        assert!(error.contains(cause), "{error}");
        assert_eq!(text, untouched);
    }
}

#[test]
fn a_replacement_in_another_bank_must_precede_the_old_definition() {
    let text = "
name: f
body: |
  bb.0:
    %0:BANK(s64) = G_IMPLICIT_DEF
    %1:_(s64) = G_CONSTANT i64 1
    %2:BANK(s64) = G_CONSTANT i64 2
    FAKE_USE %0, %1, %2
";
    let target = crate::TOY.target();
    let text = text.replace("BANK", &target.bank_name(Bank(0)).unwrap().to_lowercase());
    for (old, is_good) in [(2, true), (0, false)] {
        let mut function = Function::parse(&text, target.clone()).unwrap();
        let machine = Machine::new(target, &Features::new());
        let plan = move |cx: &mut Rewrite<'_>| cx.replace(Reg(old), Reg(1));
        let pass = Rewriter::from_fn(machine, &[Opcode::FAKE_USE], plan).unwrap();
        assert_eq!(pass.run(&mut function, &mut Scratch::new()).is_ok(), is_good, "{function}");
        function.verify().unwrap();
    }
}
