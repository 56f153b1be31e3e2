//! Wrong selection rules are refuted, and the evaluator agrees with each verdict.
//!
//! `GISEL_EFFORT=5` tries five times the mutants, and `GISEL_SEED` others.

use crate::{Run, run};
use fastrand::Rng;
use gisel::BundledTarget;
use gisel::check::prove::Solver;
use gisel::ir::{Opcode, Predicate};
use gisel::targets::TargetHooks;
use gisel::vm::bytecode::{Action, Block, Check, Commit, Contents, Meanings, Node, Render};
use gisel::vm::bytecode::{RuleSource, Sources, Tail, encode};
use gisel::vm::{Bind, RuleId, Table};
use serde_json::Value;
use std::{collections::BTreeMap, env, fs};

const FAULTS: &str = "tests/proofs/faults.td";
const HIDDEN: &str = "tests/proofs/hidden.td";

fn has_solver() -> bool {
    Solver::find().inspect_err(|_| println!("skipped: needs z3 or cvc5")).is_ok()
}

/// The entries of the report.
fn prove(table: &str, options: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.json");
    let words = ["prove", table, "-j1", "--timeout=2", "--report", report.to_str().unwrap()];
    let Run { errors, .. } = run(&[&words, options].concat(), "");
    let text = fs::read(report).unwrap_or_else(|_| panic!("{errors}"));
    serde_json::from_slice::<Value>(&text).unwrap()["rules"].as_array().unwrap().clone()
}

/// Whether `gisel run` tells the two functions of a counterexample apart.
fn is_shown(table: &str, proof: &Value) -> bool {
    let [mir, inputs] = ["mir", "inputs"].map(|key| proof["counterexample"][key].as_str().unwrap());
    let [original, rewritten] = ["original", "rewritten"].map(|function| {
        let words = ["run", "-", "--table", table, "--function", function].into_iter();
        run(&Vec::from_iter(words.chain(inputs.split_whitespace())), mir)
    });
    let fails = |run: &Run| {
        ["undefined behaviour", "trap", "jump"].iter().any(|it| run.errors.contains(it))
    };
    for run in [&original, &rewritten] {
        assert!(run.code == 0 || fails(run), "{mir}{}", run.errors);
    }
    (original.code, original.output) != (rewritten.code, rewritten.output)
}

/// The evaluator lets a function access all memory that it is given, and knows no code at an address.
fn is_about_addresses(proof: &Value) -> bool {
    let mir = proof["counterexample"]["mir"].as_str().unwrap();
    let causes = ["original:  reads", "original:  writes", "original:  jumps", "the access is"];
    causes.iter().any(|it| mir[2..].starts_with(it))
}

#[test]
fn each_kind_of_fault_is_refuted_and_then_proved_when_mended() {
    if !has_solver() {
        return;
    }
    let proofs = prove(FAULTS, &[]);
    assert_eq!(proofs.len(), 6);
    for proof in proofs {
        assert_eq!(proof["verdict"], "wrong", "{proof}");
        assert!(is_shown(FAULTS, &proof) || is_about_addresses(&proof), "{proof}");
    }
    for proof in prove(FAULTS, &["-DMENDED"]) {
        assert_eq!(proof["verdict"], "proved", "{proof}");
    }
}

#[test]
fn a_rule_that_computes_the_right_values_may_still_lack_a_proof() {
    if !has_solver() {
        return;
    }
    let expected = [
        ("divisor_of_zero", "operand 2 of DIVI cannot be 0"),
        ("carry_in_flags", "it reads $carry after writing $flags"),
        ("no_defs", "writes $carry, which is not in its `Defs`"),
        ("no_uses", "reads $carry, which is not in its `Uses`"),
        ("no_load", "lacks `mayLoad`"),
        ("no_store", "lacks `mayStore`"),
    ];
    let only = expected.map(|it| it.0).join(",");
    let proofs = prove(HIDDEN, &["--only", &only]);
    for (name, cause) in expected {
        let proof = proofs.iter().find(|it| it["name"] == name).unwrap();
        assert!(proof["verdict"] != "proved" && proof.to_string().contains(cause), "{proof}");
    }
    for proof in prove(HIDDEN, &["--only", &only, "-DMENDED"]) {
        assert_eq!(proof["verdict"], "proved", "{proof}");
    }
}

#[test]
fn each_kind_of_fault_is_found_without_a_solver() {
    let found = run(&["check", FAULTS], "");
    assert!(found.output.contains("0 not tested, 6 wrong"), "{}", found.output);
    let mended = run(&["check", FAULTS, "-DMENDED", "--strict"], "");
    assert_eq!(mended.code, 0, "{}", mended.output);
}

#[test]
fn the_evaluator_forgets_a_register_that_an_instruction_clobbers() {
    let found = run(&["check", HIDDEN, "--only", "lost_carry"], "");
    assert!(found.output.contains("0 not tested, 1 wrong"), "{}", found.output);
    let mended = run(&["check", HIDDEN, "--only", "lost_carry", "-DMENDED", "--strict"], "");
    assert_eq!(mended.code, 0, "{}", mended.output);
}

/// One variant of a bundled rule.
#[derive(Clone, PartialEq)]
struct Variant {
    source: RuleSource,
    checks: Vec<Check>,
    actions: Vec<Action>,
    /// The table that it is from, without rules.
    contents: Contents,
}

impl Variant {
    /// A table of it alone.
    fn table(&self) -> Vec<u8> {
        let tail = Tail::Commit(Commit::new(RuleId(0), self.actions.clone()));
        let root = Block { checks: self.checks.clone().into(), tail };
        let mut sources = Sources::default();
        sources.rules.push(self.source.clone());
        encode(&Contents { root, ..self.contents.clone() }, Some(&sources))
    }

    /// Changes one check or action, if there is a way to.
    fn mutate(&mut self, meanings: &Meanings, rng: &mut Rng) -> Option<String> {
        let step = if rng.bool() { 1 } else { -1 };
        if rng.bool() {
            let at = rng.usize(..self.checks.len());
            match &mut self.checks[at] {
                Check::Constant { value, .. } | Check::Literal { value, .. } => {
                    *value = value.wrapping_add(step)
                }
                Check::Predicate { predicate, .. } => {
                    *predicate = Predicate::from_number(*predicate as i64 + step)?
                }
                Check::MemorySize { bits, .. } => *bits = if *bits == 8 { 16 } else { *bits / 2 },
                &mut Check::Expr { test, .. } if rng.bool() => self.nudge(test.0, step, rng)?,
                Check::Expr { .. } | Check::Where { .. } | Check::SameOperand { .. } => {
                    return Some(format!("without {:?}", self.checks.remove(at)));
                }
                _ => return None,
            }
            return Some(format!("a change in {:?}", self.checks[at]));
        }
        let (at, target) = (rng.usize(..self.actions.len()), self.contents.target.clone());
        let forms = |it: Opcode| {
            let name = target.opcode_name(it)?;
            let meaning = meanings.named(name, &target, target.pointer_bits()).next()?;
            Some((meaning.results, &meaning.operands, target.properties(it)))
        };
        match &mut self.actions[at] {
            Action::Build { opcode, .. } | Action::Mutate { opcode, .. } if rng.bool() => {
                let own = forms(*opcode)?;
                let alike = target.opcodes().filter(|&it| it != *opcode && forms(it) == Some(own));
                *opcode = rng.choice(Vec::from_iter(alike))?;
                return Some(format!("with {}", target.opcode_name(*opcode)?));
            }
            Action::Build { opcode, operands, .. } => {
                let (results, forms, _) =
                    forms(*opcode).filter(|it| it.1.len() <= operands.len())?;
                let mut pick = || rng.choice(usize::from(results)..forms.len());
                let (first, second) = (pick()?, pick()?);
                match &mut operands[first] {
                    Render::Imm { value } => *value = value.wrapping_add(step),
                    &mut Render::Expr { value, .. } => self.nudge(value.0, step, rng)?,
                    _ if forms[first] != forms[second] => return None,
                    _ if rng.bool() => operands.swap(first, second),
                    _ => operands[first] = operands[second].clone(),
                }
            }
            _ => return None,
        }
        Some(format!("a change in {:?}", self.actions[at]))
    }

    /// Changes a number in an expression.
    fn nudge(&mut self, expr: u16, step: i64, rng: &mut Rng) -> Option<()> {
        let nodes = self.contents.exprs[usize::from(expr)].nodes.iter_mut();
        let numbers =
            nodes.filter_map(|it| if let Node::Const(value) = it { Some(value) } else { None });
        rng.choice(Vec::from_iter(numbers)).map(|value| *value = value.wrapping_add(step))
    }
}

/// Each mutant of a rule that is proved must be refuted, or pass `gisel check` too.
fn judge_mutants(target: BundledTarget) {
    if !has_solver() {
        return;
    }
    let bundled = target.table().unwrap();
    let table =
        TargetHooks::new(bundled.target()).complete(&bundled, &|_| false).unwrap_or(bundled);
    let (sources, meanings) = (table.sources().unwrap().unwrap(), gisel::meanings(&table).unwrap());
    let contents = Contents { root: Block::default(), ..table.contents().clone() };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    table.for_each_rule(|rule| {
        let is_vector = |check: &Check| {
            matches!(check, Check::Type { ty, .. } | Check::Shape { ty, .. } if ty.is_vector())
        };
        if !rule.checks.iter().any(is_vector) && rule.hooks().next().is_none() {
            let source = sources.rule(rule.id()).unwrap();
            by_name.entry(&source.name).or_default().push((source, rule.checks.to_vec(), rule.commit.actions()));
        }
    });
    let rules = Vec::from_iter(by_name.into_values());

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mutant.gmt").to_str().unwrap().to_owned();
    let verdict = |variant: &Variant| {
        fs::write(&file, variant.table()).unwrap();
        prove(&file, &[]).remove(0)
    };
    let [effort, seed] =
        ["GISEL_EFFORT", "GISEL_SEED"].map(|it| env::var(it).map_or(1, |it| it.parse().unwrap()));
    let (rng, mut outcomes) = (&mut Rng::with_seed(seed), BTreeMap::<_, u64>::new());
    while outcomes.values().sum::<u64>() < 20 * effort {
        let variants = rng.choice(&rules).unwrap();
        let (source, checks, actions) = rng.choice(variants).unwrap().clone();
        let original =
            Variant { source: source.clone(), checks, actions, contents: contents.clone() };
        let mut mutant = original.clone();
        let change = mutant.mutate(&meanings, rng).filter(|_| mutant != original);
        let Some(change) = change.filter(|_| Table::from_bytes(mutant.table()).is_ok()) else {
            continue;
        };
        let proof = verdict(&mutant);
        let context = format!("{}, {change}: {proof}", source.name);
        let outcome = match proof["verdict"].as_str().unwrap() {
            "wrong" if is_shown(&file, &proof) => "refuted, as the evaluator shows",
            "wrong" if is_about_addresses(&proof) => "refuted for an address or an ordering",
            "wrong" => panic!("the evaluator sees no fault in {context}"),
            "proved" => {
                let checked = run(&["check", &file, "-j1", "--functions=20"], "");
                assert_eq!(checked.code, 0, "{context}\n{}{}", checked.output, checked.errors);
                "still right"
            }
            _ if verdict(&original)["verdict"] != "proved" => continue,
            _ if proof["reason"].as_str().is_some_and(|it| it.contains("never match")) => {
                "can never match"
            }
            _ => panic!("no verdict for {context}"),
        };
        *outcomes.entry(outcome).or_default() += 1;
    }
    println!("{outcomes:?}");
}

#[test]
fn mutants_of_riscv_rules_are_refuted() {
    judge_mutants(BundledTarget::Riscv64);
}

#[test]
fn mutants_of_aarch64_rules_are_refuted() {
    judge_mutants(BundledTarget::Aarch64);
}

/// Each counterexample to a combine rule is a file on which `gisel run` shows the difference.
#[test]
fn counterexamples_of_combine_rules_replay() {
    if !has_solver() {
        return;
    }
    let rules = "../gisel-check/tests/prover/guards.td";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("proofs.json");
    let path = path.to_str().unwrap();
    let proved = run(&["prove", rules, "-D", "UNGUARDED", "--report", path], "");
    let report: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert_eq!(
        (proved.code, report["rules"].as_array().unwrap().len() > 30),
        (1, true),
        "{proved:?}"
    );
    for rule in report["rules"].as_array().unwrap() {
        let [mir, inputs] =
            ["mir", "inputs"].map(|key| rule["counterexample"][key].as_str().expect(key));
        let [original, rewritten] = ["original", "rewritten"].map(|function| {
            let inputs = inputs.split_whitespace().map(|word| word.trim_matches('\''));
            run(
                &Vec::from_iter(["run", "-", "--function", function].into_iter().chain(inputs)),
                mir,
            )
        });
        assert_eq!(original.code, 0, "{mir}{original:?}");
        let is_undefined = rewritten.errors.contains("undefined behaviour");
        assert!(
            is_undefined || rewritten.code == 0 && original.output != rewritten.output,
            "{mir}{rewritten:?}"
        );
    }
}

#[test]
fn a_meaning_from_another_file_comes_first_and_a_misspelt_one_is_named() {
    if !has_solver() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("side.td");
    let prove = |opcode: &str| {
        let meaning =
            format!(r#"GIComputes<"{opcode}", i64, (ins i64:$a, i64:$b), (G_OR $a, $b)>"#);
        fs::write(&path, format!("include \"prelude/Prelude.td\"\ndef : {meaning};")).unwrap();
        let side = path.to_str().unwrap();
        run(&["prove", "--target=riscv64", "--only=xor_registers", "--meanings", side], "")
    };
    let (right, misspelt) = (prove("XOR"), prove("XRO"));
    assert!(
        right.output.starts_with("WRONG") && !right.errors.contains("lacks"),
        "{}",
        right.errors
    );
    assert!(misspelt.output.starts_with("proved"), "{}", misspelt.output);
    assert!(misspelt.errors.contains("such as `XRO`"), "{}", misspelt.errors);
}
