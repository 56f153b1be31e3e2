//! The worklist, and what the driver asks of a plan.

use crate::cases::{BUNDLED, Case, body, cases, listing, rules};
use gisel_combine::{CombineError, Combiner, Helpers, LinkError, Position, Rejection, Rewrite};
use gisel_vm::{Ir, Opcode, Table, Type};
use std::fmt::Write;

type Plan = fn(&mut Rewrite<'_>) -> Option<()>;

/// Runs `plan` on each `G_FREEZE`, and gives the result or else why it was turned down.
fn planned(case: &Case, plan: Plan) -> Result<String, Rejection> {
    let mut helpers = Helpers::new();
    helpers.add("plan", move |cx, _| plan(cx));
    let table = rules(r#"def r : GIHelperRule<"plan", [G_FREEZE]>;"#).table;
    let outcome = case.run(&Combiner::new(&table, case.machine(), helpers).unwrap()).unwrap();
    if outcome.fired.is_empty() {
        assert_eq!(listing(&outcome.function), listing(&case.function));
        assert_eq!(outcome.function.num_regs(), case.function.num_regs());
        return Err(outcome.rejections[0]);
    }
    Ok(outcome.summary())
}

fn frozen(name: &str) -> Case {
    body(name, "%d:_(s32) = G_FREEZE %x")
}

#[test]
fn a_faulty_plan_leaves_no_trace() {
    let refused = |plan| planned(&frozen("f"), plan).unwrap_err().to_string();
    assert_eq!(
        refused(|cx| cx.replace_root_with(Opcode::G_ADD, [cx.regs::<2>(cx.root())?[1]]).and(None)),
        "its helper refuses"
    );
    assert_eq!(
        refused(|cx| cx.set_operand(cx.root(), 1, cx.operand(cx.root(), 1)?)),
        "it would change nothing"
    );
    assert_eq!(
        refused(|cx| cx.erase(cx.root())),
        "in its plan, the result of an erased instruction is still needed"
    );
    assert_eq!(
        refused(|cx| cx.replace_root_with(Opcode::G_ZEXT, [cx.regs::<2>(cx.root())?[1]])),
        "it would make an ill-typed G_ZEXT"
    );
    assert_eq!(
        refused(|cx| cx.replace_root_with(Opcode::G_ADD, [cx.regs::<2>(cx.root())?[1]])),
        "it would make an ill-typed G_ADD"
    );
    let other_type: Plan = |cx| {
        let byte = cx.build_int(Type::scalar(8), 1);
        cx.replace_root(byte)
    };
    assert_eq!(refused(other_type), "in its plan, a register is replaced by one of another type");
    let undefined: Plan = |cx| {
        let reg = cx.new_reg(Type::scalar(32));
        cx.replace_root(reg)
    };
    assert_eq!(refused(undefined), "in its plan, a new register has no definition");
}

#[test]
fn after_legalization_only_legal_forms_are_made() {
    let abs: Plan = |cx| cx.replace_root_with(Opcode::G_ABS, [cx.regs::<2>(cx.root())?[1]]);
    assert_eq!(planned(&frozen("f"), abs).unwrap(), "%d = G_ABS %x; FAKE_USE %d");
    assert_eq!(planned(&frozen("f.post"), abs), Err(Rejection::Illegal(Opcode::G_ABS)));
    let swap: Plan = |cx| cx.replace_root_with(Opcode::G_BSWAP, [cx.regs::<2>(cx.root())?[1]]);
    assert_eq!(planned(&frozen("f.post"), swap).unwrap(), "%d = G_BSWAP %x; FAKE_USE %d");
}

#[test]
fn legality_follows_the_features() {
    let swap: Plan = |cx| cx.replace_root_with(Opcode::G_BSWAP, [cx.regs::<2>(cx.root())?[1]]);
    let text = "%w:_(s64) = COPY $x10; %d:_(s64) = G_FREEZE %w";
    assert!(planned(&body("f.post.riscv64", text), swap).is_err());
    assert!(planned(&body("f.post.riscv64.+zbb", text), swap).is_ok());
}

fn function(name: &str, lines: &str) -> Case {
    let lines: String = lines.split(';').map(|line| format!("    {}\n", line.trim())).collect();
    cases(&format!("---\nname: {name}\nbody: |\n  bb.0:\n{lines}...\n")).remove(0)
}

#[test]
fn banks_are_kept() {
    let case = function(
        "f.post",
        "%x:fprb(s64) = COPY $f0; %m:fprb(s64) = G_CONSTANT i64 8; %d:fprb(s64) = G_MUL %x, %m; FAKE_USE %d",
    );
    let text = listing(&case.combine(&BUNDLED, Some("mul_to_shl")).function);
    assert!(
        text.contains("%3:fprb(s64) = G_CONSTANT i64 3\n  %d:fprb(s64) = G_SHL %x, %3"),
        "{text}"
    );

    let case = function(
        "f.post",
        "%x:gprb(s64) = COPY $r0; %c:fprb(s64) = COPY %x; %d:fprb(s64) = G_FREEZE %c; FAKE_USE %d",
    );
    let source: Plan =
        |cx| cx.replace_root(gisel_vm::Query::source(cx, cx.regs::<2>(cx.root())?[1]));
    assert_eq!(planned(&case, source).unwrap(), "%d = COPY %x; FAKE_USE %d");
    let mixed: Plan = |cx| {
        let [_, copy] = cx.regs(cx.root())?;
        cx.replace_root_with(Opcode::G_ADD, [copy, gisel_vm::Query::source(cx, copy)])
    };
    assert_eq!(planned(&case, mixed), Err(Rejection::Banks(Opcode::G_ADD)));
}

#[test]
fn a_comparison_of_floats_keeps_its_result_in_its_own_bank() {
    let inputs = "%x:fpr(s32) = COPY $s0; %k:fpr(s32) = G_FCONSTANT float 1.0";
    let compare = |name| format!("%{name}:gpr(s32) = G_FCMP floatpred(olt), %k, %x");
    let negation = "%e:gpr(s32) = G_AND %a, %b; %t:gpr(s32) = G_CONSTANT i32 1; \
                    %d:gpr(s32) = G_XOR %e, %t";
    for (rule, lines) in [
        ("canonicalize_fcmp", compare("d")),
        ("not_cmp_fold", format!("{}; {}; {negation}", compare("a"), compare("b"))),
    ] {
        let lines = format!("{inputs}; {lines}; FAKE_USE %d");
        let outcome = function("f.post.aarch64", &lines).combine(&BUNDLED, Some(rule));
        let text = listing(&outcome.function);
        assert!(!outcome.fired.is_empty() && !text.contains(":fpr(s32) = G_FCMP"), "{text}");
        assert_eq!(text.matches("COPY").count(), 1, "{text}");
    }
}

#[test]
fn an_equal_constant_is_reused_if_it_comes_earlier() {
    let add: Plan = |cx| {
        let seven = cx.build_int(Type::scalar(32), 7);
        cx.replace_root_with(Opcode::G_ADD, [seven, seven])
    };
    let (seven, freeze) = ("%k:_(s32) = G_CONSTANT i32 7; FAKE_USE %k", "%d:_(s32) = G_FREEZE %x");
    let earlier = planned(&body("f", &format!("{seven}; {freeze}")), add).unwrap();
    assert!(earlier.contains("%d = G_ADD %k, %k"), "{earlier}");
    let later = planned(&body("f", &format!("{freeze}; {seven}")), add).unwrap();
    assert!(later.contains("%d = G_ADD %4, %4"), "{later}");
}

#[test]
fn a_replacement_may_read_what_it_replaces_and_go_elsewhere() {
    let push: Plan = |cx| {
        let [dst, sum] = cx.regs(cx.root())?;
        let [_, x, _] = cx.defined_by(sum, Opcode::G_ADD)?;
        cx.place(Position::After(cx.def(x)?));
        let negated = cx.build(Opcode::G_FNEG, cx.ty(x), [x]);
        let absolute = cx.build(Opcode::G_FABS, cx.ty(x), [negated]);
        cx.replace(x, absolute);
        cx.replace(dst, sum)
    };
    let case = body("f", "%s:_(s32) = G_ADD %x, %x; %d:_(s32) = G_FREEZE %s");
    assert_eq!(
        planned(&case, push).unwrap(),
        "%4 = G_FNEG %x; %5 = G_FABS %4; %s = G_ADD %5, %5; FAKE_USE %s"
    );
}

#[test]
fn order_holds_after_many_insertions_at_one_place() {
    let hoist: Plan = |cx| {
        let [_, x] = cx.regs(cx.root())?;
        let order: Vec<_> = std::iter::successors(cx.def(x), |&inst| cx.next_inst(inst)).collect();
        assert!(
            order.windows(2).all(|it| cx.dominates(it[0], it[1]) && !cx.dominates(it[1], it[0]))
        );
        cx.place(Position::After(cx.def(x)?));
        cx.replace_root_with(Opcode::G_FNEG, [x])
    };
    let lines = (0..200).map(|at| format!("%f{at}:_(s32) = G_FREEZE %x; FAKE_USE %f{at}; "));
    let case = body("f", &(lines.collect::<String>() + "%d:_(s32) = G_FREEZE %x"));
    assert_eq!(planned(&case, hoist).unwrap().matches("G_FNEG").count(), 201);
}

#[test]
fn dominance_spans_blocks() {
    let text = "---\nname: f\nbody: |\n  bb.0:\n    %c:_(s1) = COPY $c\n    G_BRCOND %c, %bb.2\n    G_BR %bb.1\n  bb.1:\n    G_BR %bb.3\n  bb.2:\n    G_BRCOND %c, %bb.2\n    G_BR %bb.4\n  bb.3:\n    %d:_(s1) = G_FREEZE %c\n    FAKE_USE %d\n    G_BR %bb.1\n  bb.4:\n    G_BR %bb.3\n  bb.5:\n    G_BR %bb.4\n...\n";
    let ask: Plan = |cx| {
        let last = |block| cx.last_inst(gisel_vm::Block(block)).unwrap();
        let row = |a| {
            (0..5).map(|b| u8::from(cx.dominates(last(a), last(b))).to_string()).collect::<String>()
        };
        assert_eq!(
            (0..6).map(row).collect::<Vec<_>>(),
            ["11111", "01000", "00101", "00010", "00001", "00000"]
        );
        assert!(cx.dominates(cx.root(), last(3)) && !cx.dominates(last(3), cx.root()));
        None
    };
    assert_eq!(planned(&cases(text)[0], ask), Err(Rejection::Refused));
}

#[test]
fn dead_code_goes_but_effects_stay() {
    let case = body(
        "f",
        "%p:_(p0) = COPY $p; %a:_(s32) = G_LOAD %p :: (load (s32)); %b:_(s32) = G_ADD %a, %a;
         %v:_(s32) = G_LOAD %p :: (volatile load (s32)); $q = COPY %p; %d:_(s32) = G_FNEG %x",
    );
    let left = "%p = COPY $p; %v = G_LOAD %p :: (volatile load (s32)); $q = COPY %p; %d = G_FNEG %x; FAKE_USE %d";
    assert_eq!(case.combine(&BUNDLED, Some("copy_prop")).summary(), left);
}

#[test]
fn a_rule_is_tried_again_when_a_use_goes() {
    let rules = rules(
        "def fold : GICombineRule<(defs root:$d), (match (G_FNEG $d, (G_FABS $x):$t), (GIHasOneUse $t)),
                                  (apply (G_FSQRT $d, $x))>;
         def drop : GICombineRule<(defs root:$d), (match (G_FREEZE $d, $x)), (apply (G_IMPLICIT_DEF $d))>;",
    );
    let case = body(
        "f",
        "%t:_(s32) = G_FABS %x; %d:_(s32) = G_FNEG %t; %u:_(s32) = G_FREEZE %t; FAKE_USE %u",
    );
    assert!(case.summary(&rules).starts_with("%d = G_FSQRT %x"));
}

#[test]
fn debug_values_are_not_uses_and_follow_their_registers() {
    let rules = rules(
        "def r : GICombineRule<(defs root:$d), (match (G_FNEG $d, (G_FNEG $x):$t), (GIHasOneUse $t)),
                               (apply (GIReplaceReg $d, $x))>;",
    );
    let case = body(
        "f",
        "%t:_(s32) = G_FNEG %x; DBG_VALUE %t, $noreg; %d:_(s32) = G_FNEG %t; DBG_VALUE %d, $noreg",
    );
    assert_eq!(case.summary(&rules), "DBG_VALUE $noreg, $noreg; DBG_VALUE %x, $noreg; FAKE_USE %x");
}

#[test]
fn a_cycle_is_stopped_and_its_rules_are_named() {
    let rule = |name, from, to| {
        format!(
            "def {name} : GICombineRule<(defs root:$d), (match ({from} $d, $x)), (apply ({to} $d, $x))>;"
        )
    };
    let text = [
        rule("once", "G_FREEZE", "G_FNEG"),
        rule("there", "G_FNEG", "G_FABS"),
        rule("back", "G_FABS", "G_FNEG"),
    ];
    let (rules, case) = (rules(&text.concat()), frozen("f"));
    let combiner = Combiner::new(&rules.table, case.machine(), Helpers::new()).unwrap();
    let Err(CombineError::Cycle { rules: firing, .. }) = case.run(&combiner) else {
        panic!("it ended")
    };
    let mut names: Vec<_> = firing.iter().map(|rule| &rules.names[rule.index()]).collect();
    names.sort();
    assert_eq!(names, ["back", "there"]);
}

#[test]
fn a_deep_chain_needs_one_rewrite_for_each_link() {
    const DEPTH: usize = 20_000;
    let mut text =
        "%0:_(s32) = COPY $x; %1:_(s32) = G_CONSTANT i32 0; %2:_(s32) = COPY %0".to_owned();
    (2..DEPTH).for_each(|at| write!(text, "; %{}:_(s32) = G_ADD %{at}, %1", at + 1).unwrap());
    let outcome = function("f", &format!("{text}; FAKE_USE %{DEPTH}")).combine(&BUNDLED, None);
    assert_eq!(
        (outcome.summary().as_str(), outcome.fired.len()),
        ("%0 = COPY $x; FAKE_USE %0", DEPTH - 1)
    );
}

#[test]
fn a_table_of_selection_rules_is_refused() {
    let table = Table::from_bytes(gisel_tables::RISCV64).unwrap();
    let error = Combiner::new(&table, frozen("f").machine(), Helpers::new()).unwrap_err();
    assert_eq!(error, LinkError::WrongKind);
}
