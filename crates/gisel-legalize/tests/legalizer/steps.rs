//! What the records ask for, what the defaults give, and how legalization fails.

use crate::{Answers, TINY, WIDE, compile, legalizer};
use gisel_check::legalization::{Probe, usual_forms};
use gisel_check::lint::{Kind, closure, lint};
use gisel_combine::Helpers;
use gisel_compiler::{Options, compile_text};
use gisel_legalize::{InstForm, LegalizeError, Legalizer, Machine, Rewriter, Scratch};
use gisel_mir::Function;
use gisel_vm::ir::{Booleans, Family, Opcode, SymbolKind};
use gisel_vm::{Features, Ir, Type};
use std::sync::Arc;

/// The machine of `base` with more records, some of which may be rules of its own.
fn machine(base: &str, records: &str) -> Legalizer {
    let text = format!("{base}\n{records}");
    let table = compile(&text);
    let legalizer =
        legalizer(&table, &[], Answers { booleans: Booleans::ZeroOrOne, ..Answers::default() });
    let Ok(own) = compile_text("machine.td", &text, &Options::new().combiner("")) else {
        return legalizer;
    };
    let machine = Machine::new(table.target(), &Features::new());
    legalizer.with_rules(
        Rewriter::new(&own.table, machine, Box::new(Helpers::new()), &|_| true).unwrap(),
    )
}

fn parse(legalizer: &Legalizer, body: &str) -> Function {
    let lines = String::from_iter(body.lines().map(|line| match line.trim() {
        line if line.starts_with("bb.") => format!("  {line}\n"),
        line => format!("    {line}\n"),
    }));
    let text = format!("name: f\nbody: |\n  bb.0:\n    %p:_(p0) = COPY $r0\n{lines}");
    let function = Function::parse(&text, legalizer.machine().target().clone()).unwrap();
    function.verify().unwrap();
    function
}

fn legalize(legalizer: &Legalizer, body: &str) -> Result<Function, LegalizeError> {
    let mut function = parse(legalizer, body);
    legalizer.legalize(&mut function, &mut Scratch::new())?;
    function.verify().unwrap_or_else(|error| panic!("{error}\n{function}"));
    Ok(function)
}

/// The opcodes that `body` becomes, less copies and constants.
fn opcodes(legalizer: &Legalizer, body: &str) -> String {
    let function = legalize(legalizer, body).unwrap();
    let names = function.insts().map(|inst| function.opcode_name(function.opcode(inst)));
    let names = names.filter(|it| !["COPY", "G_CONSTANT"].contains(it));
    Vec::from_iter(names.map(|it| it.trim_start_matches("G_").to_lowercase())).join(" ")
}

fn callees(function: &Function) -> Vec<&str> {
    function.named_symbols().filter(|it| it.0.kind == SymbolKind::External).map(|it| it.1).collect()
}

/// Loads two values of type `ty`, and stores `%r`, which `inst` makes of `%a` and `%b`.
fn on(ty: &str, inst: &str) -> String {
    format!(
        "%a:_({ty}) = G_LOAD %p :: (volatile load ({ty}))\n%b:_({ty}) = G_LOAD %p :: (volatile load ({ty}))\n\
         %r:_({ty}) = {inst}\nG_STORE %r, %p :: (store ({ty}))"
    )
}

#[test]
fn the_tiny_machine_selects_all_integers_and_calls_only_to_multiply_and_divide() {
    assert!(TINY.lines().count() < 150);
    let (table, features, legalizer) = (compile(&TINY), Features::new(), machine(&TINY, ""));
    let banks = gisel_legalize::Banks::new(&table, &features).unwrap();
    let selector = gisel_vm::Selector::new(&table, &features, ()).unwrap();
    let target = Arc::new(legalizer.machine().target().clone());
    let is_integer = |form: &InstForm| {
        use Family::*;
        matches!(form.opcode.family(), Integer | Overflow | Compare | Select | Cast)
            && form.types().iter().all(|ty| ty.is_scalar())
    };
    let forms = Vec::from_iter(usual_forms(Type::pointer(0, 32)).into_iter().filter(is_integer));
    let (mut scratch, mut tried) = (Scratch::new(), 0);
    // Each opcode gets some of the widths, and each width some of the opcodes.
    for (at, form) in forms.iter().filter(|it| it.types().contains(&Type::scalar(24))).enumerate() {
        for bits in (1..=128).skip(at % 32).step_by(32) {
            let types =
                form.types.map(|ty| if ty == Type::scalar(24) { Type::scalar(bits) } else { ty });
            let Some(probe) = Probe::of(&InstForm { types, ..*form }, &target) else { continue };
            let mut function = probe.function().clone();
            legalizer.legalize(&mut function, &mut scratch).unwrap();
            let name = function.opcode_name(form.opcode);
            let may_call = ["MUL", "DIV", "REM"].iter().any(|it| name.contains(it));
            let is_allowed =
                |it: &&str| may_call && ["mul", "div", "mod"].iter().any(|stem| it.contains(stem));
            assert!(callees(&function).iter().all(is_allowed), "{form} at {bits}");
            banks.assign(&mut function, &mut Default::default());
            selector.select(&mut function, &mut gisel_vm::Scratch::new()).unwrap();
            tried += 1;
        }
    }
    assert!(tried > 300, "{tried}");
}

#[test]
fn each_legal_form_of_the_tiny_machine_has_a_rule() {
    assert_eq!(lint(&compile(&TINY), &()).unwrap(), []);
    let more = "def : GILegal<[G_MUL], [[i32]]>;\ndef : GILegal<[G_LOAD], [[i32, p0]], 16>;\n\
                def : GILegal<[G_ICMP], [[i32, i32]]> { let Conditions = [ICMP_EQ]; }";
    let findings = lint(&compile(&format!("{}{more}", *TINY)), &()).unwrap();
    assert!(findings.iter().all(|it| it.kind == Kind::Unselected));
    let forms = Vec::from_iter(findings.iter().map(|it| it.message.split('`').nth(1).unwrap()));
    assert_eq!(forms, ["G_ICMP s32, s32 intpred(eq)", "G_LOAD s32, p0 (16 bits)", "G_MUL s32"]);
}

#[test]
fn lint_names_what_cannot_become_legal() {
    let findings = closure(&machine(&WIDE.replace("def : GILegal<[G_BRCOND], [[i32]]>;", ""), ""));
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert!(
        finding.kind == Kind::Illegal && finding.message.contains("`GILegal<[G_BRCOND], [[i1]]>`"),
        "{finding}"
    );
    assert!(finding.related.iter().any(|it| it.1.starts_with("`G_ATOMICRMW_NAND s32")));
}

#[test]
fn casts_cancel_and_known_extensions_cost_nothing() {
    let wide = machine(&WIDE, "");
    let chain =
        on("s8", "G_ADD %a, %b").replace("G_STORE %r", "%s:_(s8) = G_XOR %r, %a\nG_STORE %s");
    assert_eq!(opcodes(&wide, &chain), "load load add xor store");
    assert_eq!(opcodes(&wide, &on("s8", "G_UDIV %a, %b")), "zextload zextload udiv store");
    assert_eq!(
        opcodes(&wide, &on("s128", "G_OR %a, %b")),
        "load ptr_add load load ptr_add load or or store ptr_add store"
    );
}

#[test]
fn a_value_that_is_read_twice_is_frozen_unless_it_is_defined() {
    let wide = machine(&WIDE, "");
    assert_eq!(
        opcodes(&wide, &on("s32", "G_SMAX %a, %b")),
        "load load freeze freeze icmp select store"
    );
    let constant = format!("%c:_(s32) = G_CONSTANT i32 5\n{}", on("s32", "G_SMAX %a, %c"));
    assert_eq!(opcodes(&wide, &constant), "load load freeze icmp select store");
    let extended = "%a:_(s64) = COPY $r1\n%r:_(s128) = G_SEXT %a\nG_STORE %r, %p :: (store (s128))";
    assert_eq!(opcodes(&wide, extended), "freeze ashr store ptr_add store");
}

#[test]
fn records_come_before_the_defaults() {
    let lanes = |text: String| text.matches("add").count() - text.matches("ptr_add").count();
    for (record, ty, adds) in [
        ("", "<8 x s32>", 2),
        ("def : GIScalarize<[G_ADD]>;", "<8 x s32>", 8),
        ("def : GISplit<[G_ADD], [[v16i16]], 4>;", "<16 x s16>", 4),
        ("def : GIScalarize<[G_ADD], [[v2i32]]>;", "<2 x s32>", 2),
        ("def : GIPad<[G_ADD], [[v2i32]], 4>;", "<2 x s32>", 1),
    ] {
        assert_eq!(
            lanes(opcodes(&machine(&WIDE, record), &on(ty, "G_ADD %a, %b"))),
            adds,
            "{record}"
        );
    }
    let text =
        |record, ty, inst| legalize(&machine(&WIDE, record), &on(ty, inst)).unwrap().to_string();
    assert!(
        text("def : GIWiden<[G_ADD], [[i8]], i64>;", "s8", "G_ADD %a, %b")
            .contains("(s64) = G_ADD")
    );
    assert!(
        text("def : GIWiden<[G_FADD], [[f16]], f64>;", "s16", "G_FADD %a, %b")
            .contains("(s64) = G_FADD")
    );
    assert!(
        text("def : GILibCall<[G_MUL], [[i128]]>;", "s128", "G_MUL %a, %b").contains("&__multi3")
    );
    assert!(
        text(r#"def : GILibCall<[G_CTPOP], [], "ones">;"#, "s64", "G_CTPOP %a").contains("&ones")
    );
    assert!(
        text("def : GINarrow<[G_CTPOP], [[i64]]>;", "s64", "G_CTPOP %a").contains("(s32) = G_MUL")
    );
    assert!(
        text("def : GIExpand<[G_BITREVERSE]>;", "s8", "G_BITREVERSE %a")
            .contains("G_CONSTANT i32 85")
    );
}

#[test]
fn a_record_that_leads_nowhere_is_refused() {
    for (record, fault) in [
        ("def : GIWiden<[G_ADD], [[i64]], i32>;", "`s32` is no wider than `s64`"),
        ("def : GISplit<[G_ADD], [[v4i32]], 3>;", "cannot be split in pieces of 3 lanes"),
        ("def : GIPad<[G_ADD], [[v4i32]], 4>;", "cannot be padded to 4 lanes"),
        (
            "def : GILegal<[G_ADD], [[i8]]> { let Immediates = [1]; }",
            "`Immediates` do not suit `G_ADD`",
        ),
        (
            "def : GILegal<[G_FCMP], [[i8]]> { let Conditions = [ICMP_EQ]; }",
            "`Conditions` do not suit",
        ),
    ] {
        let error =
            compile_text("machine.td", &format!("{}{record}", *WIDE), &Options::new()).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

const DOUBLING: &str = "def doubling : GIRule<[(GICase (match (G_ADD $d, $a, $a)), (apply (G_SHL $d, $a, (i64 1))))]>;";

#[test]
fn own_rules_see_a_legal_form_only_if_a_record_says_so() {
    let (plain, custom) =
        (machine(&WIDE, DOUBLING), machine(&WIDE, &format!("{DOUBLING}def : GICustom<[G_ADD]>;")));
    assert_eq!(opcodes(&plain, &on("s8", "G_ADD %a, %a")), "load load shl store");
    assert_eq!(opcodes(&plain, &on("s64", "G_ADD %a, %a")), "load load add store");
    assert_eq!(opcodes(&custom, &on("s64", "G_ADD %a, %a")), "load load shl store");
    assert_eq!(opcodes(&custom, &on("s64", "G_ADD %a, %b")), "load load add store");
}

#[test]
fn a_loop_is_reported_with_its_rules() {
    let back = "def back : GIRule<[(GICase (match (G_CTLZ $d, $a)), (apply (G_CTLZ_ZERO_UNDEF $d, $a)))]>;";
    let error = legalize(&machine(&WIDE, back), &on("s64", "G_CTLZ %a")).unwrap_err();
    let LegalizeError::Loop { steps, .. } = &error else { panic!("{error}") };
    let mut names = Vec::from_iter(steps.iter().map(|it| &it.1));
    names.sort();
    assert_eq!(names, ["rule `back`", "rule `expand_count_of_zeros`"]);
}

#[test]
fn an_error_names_the_instruction_and_the_missing_record() {
    let legalizer = machine(&TINY.replace("G_OR, G_XOR, G_FREEZE", "G_OR, G_FREEZE"), "");
    let body = on("s64", "G_FNEG %a");
    let error = legalize(&legalizer, &body).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot legalize `G_XOR s32`, which comes from `G_FNEG s64`: \
         the target needs `GILegal<[G_XOR], [[i32]]>` or a rule of its own"
    );
    assert_eq!(parse(&legalizer, &body).opcode(error.inst().unwrap()), Opcode::G_FNEG);

    let error =
        legalize(&machine(TINY.split("// Calls").next().unwrap(), ""), &on("s32", "G_MUL %a, %b"));
    assert!(
        error.unwrap_err().to_string().starts_with("`G_MUL s32` needs a call of `__mulsi3`, but")
    );
    let error = legalize(&machine(&TINY, ""), &on("bf16", "G_FADD %a, %b")).unwrap_err();
    assert_eq!(error.to_string(), "the legalizer does not compute with `bf16`");
}

#[test]
fn types_with_kinds_stay_well_formed() {
    for (ty, inst) in [
        ("f64", "G_FNEG %a"),
        ("f16", "G_FADD %a, %b"),
        ("i8", "G_SDIV %a, %b"),
        ("<2 x f32>", "G_FABS %b"),
    ] {
        legalize(&machine(&TINY, ""), &on(ty, inst)).unwrap();
    }
}

#[test]
fn memory_is_copied_by_a_call_unless_that_is_forbidden() {
    let wide = machine(&WIDE, "");
    let copy = |opcode, tail| {
        format!(
            "%n:_(s64) = G_CONSTANT i64 13\n{opcode} %p, %p, %n{tail} :: (store (s8), align 8), (load (s8), align 8)"
        )
    };
    assert_eq!(callees(&legalize(&wide, &copy("G_MEMMOVE", ", 0")).unwrap()), ["memmove"]);
    assert_eq!(
        opcodes(&wide, &copy("G_MEMCPY_INLINE", "")).replace("ptr_add ", ""),
        "load store load store load store"
    );
}

#[test]
fn stack_space_and_variadic_arguments_follow_the_convention() {
    let wide = machine(&WIDE, "def : GILegal<[G_PTRMASK], [[p0, i64]]>;");
    let space = "%n:_(s64) = COPY $r1\n%q:_(p0) = G_DYN_STACKALLOC %n, 64\n$r0 = COPY %q";
    let text = legalize(&wide, space).unwrap().to_string();
    assert!(
        text.contains("= COPY $sp") && text.contains("i64 -64") && text.contains("$sp = COPY"),
        "{text}"
    );
    let argument = |align| format!("%a:_(s64) = G_VAARG %p, {align}\n$r0 = COPY %a");
    assert_eq!(opcodes(&wide, &argument(8)), "load ptr_add store load");
    assert_eq!(opcodes(&wide, &argument(16)), "load ptr_add ptrmask ptr_add store load");
}

#[test]
fn a_value_for_a_landing_pad_is_made_before_the_call() {
    let body = "%a:_(s16) = G_LOAD %p :: (load (s16))\nG_INVOKE_REGION_START\nEH_LABEL <mcsymbol a>\nCALL &f\n\
                EH_LABEL <mcsymbol b>\nG_BR %bb.1\nbb.1:\n%b:_(s16) = G_PHI %a, %bb.0\nEH_LABEL <mcsymbol c>\n\
                $r0 = COPY %b";
    let wide = machine(&WIDE, "def : GILegal<[G_LOAD], [[i16, p0]], 16>;");
    assert_eq!(
        opcodes(&wide, body),
        "load anyext invoke_region_start eh_label call eh_label br phi eh_label trunc"
    );
}

#[test]
fn steps_grow_in_proportion_to_a_function() {
    let tiny = machine(&TINY, "");
    let steps = |count: u32| {
        let sums = String::from_iter(
            (0..count).map(|at| format!("%v{}:_(s48) = G_ADD %v{at}, %v0\n", at + 1)),
        );
        let body = format!(
            "%v0:_(s48) = G_LOAD %p :: (load (s48))\n{sums}G_STORE %v{count}, %p :: (store (s48))"
        );
        tiny.legalize(&mut parse(&tiny, &body), &mut Scratch::new()).unwrap().steps
    };
    assert!(steps(200) <= 10 * steps(20));
}

#[test]
fn values_that_define_each_other_in_unreachable_code_do_no_harm() {
    let body = "RET\nbb.1:\n%a:_(s8) = G_TRUNC %b\nG_BR %bb.2\nbb.2:\n%b:_(s16) = G_ZEXT %a\n\
                %c:_(s32) = G_SEXT %b\n$r0 = COPY %c\nG_BR %bb.1";
    assert_eq!(opcodes(&machine(&TINY, ""), body), "ret br br");
}
