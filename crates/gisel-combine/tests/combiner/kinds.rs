//! Combining functions whose types have kinds.

use crate::cases::{BUNDLED, Case, Outcome, body, listing, rules};
use crate::library::{FILES, LLVM};
use gisel_check::Checker;
use gisel_combine::Rejection;
use gisel_mir::Function;
use gisel_vm::ir::{Domain, Kind, Standard, Typing};
use gisel_vm::{FloatFormat, Inst, Ir, Opcode, Reg, Type};

fn operands(function: &Function, inst: Inst) -> impl Iterator<Item = (usize, Reg, Domain)> {
    let (opcode, results) = (function.opcode(inst), function.results(inst).count());
    let regs = function.operands(inst).enumerate().filter_map(|(at, it)| Some((at, it.reg()?)));
    regs.map(move |(at, reg)| (at, reg, opcode.domain(results, at)))
}

/// Whether each register has a kind, and one that its instructions are meant for.
fn is_well_kinded(function: &Function) -> bool {
    function.insts().flat_map(|inst| operands(function, inst)).all(|(_, reg, domain)| {
        let ty = function.exact_ty(reg);
        !ty.element().is_scalar() || (ty.kind() != Kind::Any && domain.accepts(ty.kind()))
    })
}

/// The case as LLVM would type it: floats wherever a float opcode's values flow, and else integers.
fn with_kinds(case: &Case) -> Case {
    let mut function = case.function.clone();
    let mut is_float = vec![false; function.num_regs()];
    for inst in function.insts().collect::<Vec<_>>().repeat(4) {
        let Some(standard) = Standard::of(function.opcode(inst)) else { continue };
        let group = |at| match standard.typing {
            Typing::Concatenate | Typing::Splat => Some(0),
            Typing::ExtractElement if at < 2 => Some(0),
            Typing::InsertElement if at < 3 => Some(0),
            _ => standard.kind_group(function.results(inst).count(), at),
        };
        for (at, reg, domain) in operands(&function, inst) {
            let mut peers = operands(&function, inst).filter(|it| group(it.0) == group(at));
            let follows = group(at).is_some() && peers.any(|it| is_float[it.1.index()]);
            is_float[reg.index()] |= domain == Domain::Float || follows;
        }
    }
    for (reg, is_float) in (0..).map(Reg).zip(is_float) {
        let ty = function.ty(reg).with_kind(if is_float { Kind::Float } else { Kind::Integer });
        function.set_ty(reg, ty);
    }
    Case { function }
}

#[test]
fn every_case_is_combined_as_it_is_without_kinds() {
    let mut compared = 0;
    for case in FILES.iter().flat_map(|(_, cases)| cases) {
        let typed = with_kinds(case);
        for rules in [Some(&*BUNDLED), LLVM.as_ref()].into_iter().flatten() {
            let outcome = typed.combine(rules, None);
            outcome.function.verify_as_written().unwrap();
            if is_well_kinded(&typed.function) {
                let (name, text) = (case.name(), listing(&outcome.function));
                assert!(is_well_kinded(&outcome.function), "{name}:\n{text}");
                assert_eq!(outcome.fired, case.combine(rules, None).fired, "{name}:\n{text}");
                compared += 1;
            }
        }
    }
    assert!(compared > 300, "{compared}");
}

fn combined(lines: &str) -> Outcome {
    body("f", lines).combine(&BUNDLED, None)
}

#[test]
fn a_replacement_of_another_kind_is_cast() {
    let pair = "%a:_(f32) = COPY $a; %b:_(f32) = COPY $b; %v:_(<2 x f32>) = G_BUILD_VECTOR %a, %b";
    let low = combined(&format!("{pair}; %w:_(i64) = G_BITCAST %v; %d:_(i32) = G_TRUNC %w"));
    assert_eq!(low.summary(), "%a = COPY $a; %d = G_BITCAST %a; FAKE_USE %d");
    assert!(is_well_kinded(&low.function));

    let back = combined("%a:_(f32) = COPY $a; %i:_(i32) = G_BITCAST %a; %d:_(f32) = G_BITCAST %i");
    assert_eq!(back.summary(), "%a = COPY $a; FAKE_USE %a");

    let parts =
        combined("%c:_(i64) = G_CONSTANT i64 5; %d:_(f32), %e:_(f32) = G_UNMERGE_VALUES %c");
    assert!(!parts.fired.is_empty() && is_well_kinded(&parts.function), "{}", parts.function);
}

#[test]
fn a_register_without_a_kind_keeps_two_kinds_apart() {
    let outcome = combined("%a:_(i32) = COPY $a; %s:_(s32) = COPY %a; %d:_(f32) = G_FNEG %s");
    assert!(outcome.rejections.contains(&Rejection::Kinds(Opcode::G_FNEG)));
    let outcome = combined("%a:_(i32) = COPY $a; %s:_(s32) = COPY %a; %d:_(i32) = G_BSWAP %s");
    assert_eq!(outcome.summary(), "%a = COPY $a; %d = G_BSWAP %a; FAKE_USE %d");
}

#[test]
fn a_rule_that_drops_a_cast_does_not_get_it_back() {
    let rules = rules(
        "def r : GICombineRule<(defs root:$d), (match (G_BITCAST i32:$d, i32:$a)), \
         (apply (GIReplaceReg $d, $a))>;",
    );
    assert_eq!(
        body("f", "%a:_(f32) = COPY $a; %d:_(i32) = G_BITCAST %a").summary(&rules),
        "unchanged"
    );
}

#[test]
fn bfloat_is_never_taken_for_half() {
    let brain = Rejection::UnusualFloat(Type::float(FloatFormat::BFloat));
    for lines in [
        "%c:_(f32) = G_FCONSTANT float 1.5; %d:_(T) = G_FPTRUNC %c",
        "%a:_(T) = COPY $a; %w:_(f32) = G_FPEXT %a; %d:_(f16) = G_FPTRUNC %w",
        "%a:_(T) = COPY $a; %n:_(i32) = G_CONSTANT i32 0; %d:_(T) = G_FPOWI %a, %n",
        "%z:_(i32) = G_CONSTANT i32 0; %d:_(T) = G_SITOFP %z",
    ] {
        for rules in [Some(&*BUNDLED), LLVM.as_ref()].into_iter().flatten() {
            let [half, other] = ["f16", "bf16"].map(|ty| {
                body("f", &lines.replace("(T)", &format!("({ty})"))).combine(rules, None)
            });
            assert!(other.fired.is_empty(), "{}", other.function);
            assert_eq!(other.rejections.contains(&brain), !half.fired.is_empty(), "{lines}");
        }
    }
    // Its bits may be moved.
    let moved =
        combined("%a:_(bf16) = COPY $a; %c:_(i1) = COPY $c; %d:_(bf16) = G_SELECT %c, %a, %a");
    assert_eq!(moved.summary(), "%a = COPY $a; FAKE_USE %a");
}

#[test]
fn the_checker_takes_an_example_with_kinds() {
    let case = body(
        "f",
        "%a:_(f32) = COPY $a; %n:_(f32) = G_FNEG %a; %m:_(f32) = G_FNEG %n; %i:_(i32) = G_BITCAST %m; \
         %k:_(i32) = G_CONSTANT i32 8; %d:_(i32) = G_MUL %i, %k",
    );
    let report =
        Checker::new().functions(20).example(&case.combiner(&BUNDLED, None), &case.function);
    assert!(report.fired > 0 && report.counterexample.is_none());
}
