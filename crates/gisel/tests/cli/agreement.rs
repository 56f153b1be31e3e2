//! On random functions, explain and lint agree with what the selector does.

use gisel::explain::{Explainer, Outcome, Question, Standing};
use gisel::mir::Function;
use gisel::targets::TargetHooks;
use gisel::vm::{Features, Inst, Observer, RuleId, Scratch, Selector};
use gisel::{BundledTarget, Coverage, lint};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;
use std::collections::BTreeMap;

const OPCODES: [&str; 12] =
    ["ADD", "SUB", "AND", "OR", "XOR", "SHL", "LSHR", "MUL", "SMIN", "CONSTANT", "LOAD", "ICMP"];
const VALUES: [i64; 10] = [0, 1, -1, 3, 31, 255, 2048, -2049, 0xffff_ffff, 1 << 40];

/// An opcode, two inputs counted back from the last result, and a choice of value or bank.
type Step = (usize, usize, usize, usize);

fn text(steps: &[Step], bank: &str) -> String {
    let mut text = format!(
        "name: f\nbody: |\n  bb.0:\n    %p:{bank}(p0) = G_IMPLICIT_DEF\n    %r0:{bank}(s64) = G_IMPLICIT_DEF\n"
    );
    for (last, &(opcode, a, b, choice)) in steps.iter().enumerate() {
        let (a, b, result) = (last.saturating_sub(a), last.saturating_sub(b), last + 1);
        let opcode = if choice % 4 == 0 { "CONSTANT" } else { OPCODES[opcode] };
        let operands = match opcode {
            "CONSTANT" => format!("i64 {}", VALUES[choice % VALUES.len()]),
            "LOAD" => format!("%p :: (load (s{}))", 8 << (choice % 4)),
            "ICMP" => format!("intpred({}), %r{a}, %r{b}", ["eq", "ult", "sge"][choice % 3]),
            _ => format!("%r{a}, %r{b}"),
        };
        text += &format!("    %r{result}:{bank}(s64) = G_{opcode} {operands}\n");
        if choice % 3 == 0 || result == steps.len() {
            text += &format!("    G_STORE %r{result}, %p :: (store (s64))\n");
        }
    }
    text
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec((0..OPCODES.len(), 0..3_usize, 0..3_usize, 0..120_usize), 1..16)
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })
}

/// The rule that fired at each instruction.
#[derive(Default)]
struct Winners(BTreeMap<Inst, RuleId>, Option<Inst>);

impl Observer<Function> for Winners {
    fn matched(&mut self, _: &Function, _: RuleId, insts: &[Inst]) {
        self.1 = Some(insts[0]);
    }

    fn fired(&mut self, _: &Function, rule: RuleId) {
        self.0.insert(self.1.unwrap(), rule);
    }
}

#[test]
fn the_first_rule_that_explain_finds_no_fault_with_is_the_one_that_fires() {
    let table = BundledTarget::Riscv64.table().unwrap();
    let (explainer, sources) = (Explainer::new(&table).unwrap(), table.sources().unwrap().unwrap());
    let link = |list| {
        let features = Features::parse(table.target(), list).unwrap();
        Selector::new(&table, &features, TargetHooks::new(table.target())).unwrap().partial(true)
    };
    let selectors = ["", "+m", "+m,+b"].map(link);
    let (contests, stuck) = (Cell::new(0), Cell::new(0));
    let agree = |(steps, features): (Vec<Step>, usize)| {
        let function = Function::parse(&text(&steps, "gprb"), table.target().clone()).unwrap();
        let (selector, mut winners) = (&selectors[features], Winners::default());
        let stats = selector
            .select_observed(&mut function.clone(), &mut Scratch::new(), &mut winners)
            .unwrap();
        let question = Question::new().at(function.insts()).misses(usize::MAX);
        for answer in explainer.selection(selector, &mut function.clone(), &question) {
            let winner = winners.0.get(&answer.inst).copied();
            let rank = |rule| sources.rule(rule).unwrap().rank;
            let matching = answer.rules.iter().filter(|it| it.standing != Standing::Missed);
            prop_assert!(
                answer
                    .rules
                    .iter()
                    .all(|it| it.reasons.is_empty() == (it.standing == Standing::Won))
            );
            if let Outcome::Fired(_) | Outcome::NoRule = answer.outcome {
                // Whether a rule matches comes from its own trial, not from watching the selector.
                prop_assert_eq!(
                    matching.clone().map(|it| it.rule).min_by_key(|&rule| rank(rule)),
                    winner
                );
                contests.set(contests.get() + usize::from(matching.count() > 1));
            }
            prop_assert_eq!(
                winner.map(Outcome::Fired),
                Some(answer.outcome).filter(|it| matches!(it, Outcome::Fired(_)))
            );
        }
        let unselected = explainer.selection(selector, &mut function.clone(), &Question::new());
        prop_assert_eq!(unselected.len() as u64, stats.left_generic);
        stuck.set(stuck.get() + unselected.len());
        Ok(())
    };
    runner(150).run(&(steps(), 0..selectors.len()), agree).unwrap();
    assert!(
        contests.get() > 100 && stuck.get() > 10,
        "{contests:?} contests, {stuck:?} without a rule"
    );
}

#[test]
fn no_rule_that_lint_calls_unreachable_fires() {
    let options = gisel::compiler::Options::new();
    let table =
        gisel::compiler::compile_file("tests/files/lint/findings.td", &options).unwrap().table;
    let findings = lint::lint(&table, &()).unwrap();
    let unreachable: Vec<RuleId> = findings
        .into_iter()
        .filter(|it| it.kind == lint::Kind::Unreachable)
        .flat_map(|it| it.rules)
        .collect();
    let coverage = std::cell::RefCell::new(Coverage::new(&table).unwrap());
    let select = |(steps, zbb): (Vec<Step>, bool)| {
        let features = Features::parse(table.target(), if zbb { "+zbb" } else { "" }).unwrap();
        let selector = Selector::new(&table, &features, ()).unwrap().partial(true);
        let mut function = Function::parse(&text(&steps, "gprb"), table.target().clone()).unwrap();
        selector
            .select_observed(&mut function, &mut Scratch::new(), &mut *coverage.borrow_mut())
            .unwrap();
        Ok(())
    };
    runner(600).run(&(steps(), any::<bool>()), select).unwrap();
    let coverage = coverage.into_inner();
    assert!(unreachable.len() >= 3 && unreachable.iter().all(|&rule| coverage.firings(rule) == 0));
    let patterns = coverage.patterns();
    assert!(
        patterns
            .iter()
            .filter(|(source, _)| source.name.starts_with("fires_"))
            .all(|&(_, firings)| firings != 0)
    );
}
