//! Each rule of the two `guards.td` is proved with its guard, and refuted without it.

use gisel_check::prove::{Error, Proof, Prover, Solver, Verdict};
use gisel_combine::Helpers;
use gisel_compiler::{Options, compile_text};
use gisel_vm::Table;
use std::time::Duration;

const CHECKER_GUARDS: &str = include_str!("../checker/guards.td");
const PROVER_GUARDS: &str = include_str!("guards.td");

fn compile(text: &str, options: Options) -> Table {
    let compiled = compile_text("rules.td", text, &options.combiner(""));
    compiled.unwrap_or_else(|error| panic!("{}", error.render(false))).table
}

/// A rule that is right is slow only at wide types, where its verdict does not depend on the time.
fn prover(program: &str) -> Option<Prover> {
    let Ok(solver) = Solver::named(program) else {
        println!("skipped: needs {program}");
        return None;
    };
    Some(Prover::new(solver).time_limit(Duration::from_millis(500)).jobs(1))
}

fn prove(prover: &Prover, text: &str, options: Options) -> Vec<Proof> {
    prover.table(&compile(text, options), &Helpers::new()).unwrap()
}

fn needs_rust(proof: &Proof) -> bool {
    proof.verdict == Verdict::Unsupported && proof.to_string().contains("it needs Rust")
}

/// The rule of this one case, under the name `r`.
fn case(prover: &Prover, case: &str) -> Proof {
    let text = format!("include \"prelude/Prelude.td\"\ndef r : GIRule<[(GICase {case})]>;");
    prover.rule(&compile(&text, Options::new()), &Helpers::new(), "r").unwrap()
}

#[test]
fn with_its_guard_each_rule_is_proved() {
    let Some(prover) = prover("z3") else { return };
    let proofs =
        [CHECKER_GUARDS, PROVER_GUARDS].map(|text| prove(&prover, text, Options::new())).concat();
    for proof in proofs.iter().filter(|proof| !needs_rust(proof)) {
        match proof.name.as_str() {
            "fuse" => assert!(proof.to_string().contains("it leans on"), "{proof}"),
            _ => assert_eq!(proof.verdict, Verdict::Proved, "{proof}"),
        }
    }
    assert_eq!(proofs.iter().filter(|proof| needs_rust(proof)).count(), 9);
}

#[test]
fn without_its_guard_each_rule_is_refuted_by_either_solver() {
    for prover in ["z3", "cvc5"].into_iter().filter_map(prover) {
        for text in [CHECKER_GUARDS, PROVER_GUARDS] {
            for proof in prove(&prover, text, Options::new().define("UNGUARDED")) {
                assert!(proof.verdict == Verdict::Wrong || needs_rust(&proof), "{proof}");
            }
        }
    }
}

#[test]
fn a_verdict_names_its_types() {
    let Some(prover) = prover("z3") else { return };
    let proof = case(&prover, "(match (G_ZEXT $d, (G_ZEXT $x))), (apply (G_ZEXT $d, $x))");
    assert_eq!(Vec::from_iter(proof.proved_widths()), [1, 7, 8, 16, 32, 64, 128]);
    assert!(proof.proved.iter().any(|typing| typing[0].is_vector()));

    let all =
        case(&prover.all_types(true), "(match (G_ZEXT $d, (G_ZEXT $x))), (apply (G_ZEXT $d, $x))");
    assert_eq!(all.proved.len(), 2 * 35, "three of seven widths, as scalars and as vectors");
    assert!(proof.proved.len() < all.proved.len());
}

#[test]
fn a_rule_that_can_never_fire_is_not_proved() {
    let Some(prover) = prover("z3") else { return };
    for never in [
        r#"(match (G_ADD $d, $x, GIInts:$c), (GIWhere "$c > 5 && $c < 3")), (apply (GIReplaceReg $d, $x))"#,
        r#"(match (G_ADD $d, $x, GIInts:$c), (GIWhere "$c * 2 == 1")), (apply (GIReplaceReg $d, $x))"#,
        r#"(match (G_ZEXT $d, $x), (GIWhere "width($d) < width($x)")), (apply (G_SEXT $d, $x))"#,
        r#"(match (G_ZEXT $d, $x)), (apply (G_TRUNC $d, $x))"#,
    ] {
        let proof = case(&prover, never);
        assert_eq!(proof.verdict, Verdict::Unsupported, "{proof}");
        assert!(proof.to_string().contains("never match"), "{proof}");
    }
}

#[test]
fn types_that_a_condition_names_are_tried() {
    let Some(prover) = prover("z3") else { return };
    for (opcode, exception) in [
        ("G_ADD", "width($x) == 24"),
        ("G_ADD", "lanes($x) == 4"),
        ("G_ADD", "lanes($x) > 8"),
        ("G_ADD", "type($x) == v4i32"),
        ("G_PTR_ADD", "addressSpace($x) == 3"),
    ] {
        let rule = format!(
            r#"(match ({opcode} $d, $x, GIInts:$c), (GIWhere "$c == 0 || {exception}")), (apply (GIReplaceReg $d, $x))"#
        );
        let proof = case(&prover, &rule);
        assert_eq!(proof.verdict, Verdict::Wrong, "{exception}: {proof}");
    }
}

#[test]
fn a_case_that_was_never_tried_keeps_its_rule_from_being_proved() {
    let Some(prover) = prover("z3") else { return };
    let both = r#"(match (G_ADD $d, $x, 0)), (apply (GIReplaceReg $d, $x))),
        (GICase (match (G_ADD $d, $x, ?), (GIWhere "isScalable($x)")), (apply (GIReplaceReg $d, $x))"#;
    let proof = case(&prover, both);
    assert_eq!(proof.verdict, Verdict::Unsupported, "{proof}");
    assert!(proof.to_string().contains("isScalable($x)"), "{proof}");
}

#[test]
fn a_rule_that_no_case_of_the_library_suits_has_a_verdict() {
    let Some(prover) = prover("z3") else { return };
    let text = r#"include "prelude/Prelude.td"
        def r : GIRule<[(GICase (match (G_ABS $d, $x), (GIPredicate<"isVector"> $d, $x)),
                                (apply (GIReplaceReg $d, $x)))]>;"#;
    let proofs = prover.table(&compile(text, Options::new()), &Helpers::library()).unwrap();
    assert_eq!(Vec::from_iter(proofs.iter().map(|it| it.verdict)), [Verdict::Unsupported]);
}

#[test]
fn what_has_no_meaning_is_named() {
    let Some(prover) = prover("z3") else { return };
    let proof = case(&prover, "(match (G_FSIN $d, $x)), (apply (G_FCOS $d, $x))");
    assert_eq!(proof.verdict, Verdict::Unsupported);
    assert!(proof.to_string().contains("G_FCOS"), "{proof}");
    let proof = case(
        &prover,
        "(match (G_FADD $d, $x, $y)), (apply (G_FADD $d, $y, $x, (MIFlags FmReassoc)))",
    );
    assert!(proof.to_string().contains("it adds `reassoc`"), "{proof}");
}

#[test]
fn a_rule_that_is_too_hard_at_its_narrowest_is_not_proved() {
    let Some(prover) = prover("z3") else { return };
    let remainder =
        "(match (G_UREM i128:$d, $x, $y), (GIWhere \"isDefined($x) && isDefined($y)\")),
                     (apply (G_SUB $d, $x, (G_MUL (G_UDIV $x, $y), $y)))";
    let proof = case(&prover.time_limit(Duration::from_millis(3)), remainder);
    assert_eq!(
        (proof.verdict, Vec::from_iter(proof.timed_out_widths())),
        (Verdict::Timeout, vec![128])
    );
}

#[test]
fn a_program_that_is_no_solver_is_an_error() {
    assert!(matches!(Solver::named("no-such-solver"), Err(Error::Solver { .. })));
    assert!(Error::NoSolver.to_string().contains("apt-get install z3"));
}
