//! Whatever the bundled rules do to a function, the result is well formed and refines it, and
//! the automaton has no part in what it is.

use fastrand::Rng;
use gisel::check::generate::{Pattern, is_sensible};
use gisel::check::{Checker, machines};
use gisel::combine::{Combiner, Helpers, Machine, Observer, Scratch};
use gisel::mir::Function;
use gisel::targets::lowering;
use gisel::vm::{Table, Target};
use gisel::{BundledTarget, baseline_features, combine_table};
use std::sync::{Arc, LazyLock};

/// How many inputs each function is evaluated on.
const INPUTS: u32 = 8;

static RULES: LazyLock<Table> = LazyLock::new(|| combine_table().unwrap());
static TARGET: LazyLock<Arc<Target>> = LazyLock::new(|| Arc::new(RULES.target().clone()));

/// For the checker's machines, and with the answers of each bundled target.
static COMBINERS: LazyLock<Vec<Combiner>> = LazyLock::new(|| {
    let bundled = [BundledTarget::Riscv64, BundledTarget::Aarch64].map(|bundled| {
        let table = bundled.table().unwrap();
        let features = baseline_features(table.target());
        Machine::new(table.target(), &features).lowering(lowering(table.target(), &features))
    });
    let link = |machine| Combiner::new(&RULES, machine, Helpers::library()).unwrap();
    machines(&TARGET).into_iter().chain(bundled).map(link).collect()
});

fn function(input: &[u8]) -> Option<Function> {
    let function = Function::parse(str::from_utf8(input).ok()?, TARGET.clone()).ok()?;
    (function.verify().is_ok() && is_sensible(&function)).then_some(function)
}

/// An observed run follows the linked program, and no routine or template.
fn compare_caches(combiner: &Combiner, function: &Function) {
    struct Idle;
    impl Observer<Function> for Idle {}

    let mut expected = function.clone();
    let outcome =
        combiner.combine_observed(&mut expected, &mut Scratch::with_cache_capacity(0), &mut Idle);
    let mut caches = [Scratch::new(), Scratch::with_cache_capacity(4)];
    // The first run makes the templates, and the second builds from them.
    for cache in [0, 0, 1] {
        let mut found = function.clone();
        assert_eq!(combiner.combine(&mut found, &mut caches[cache]), outcome);
        assert_eq!(found.to_string(), expected.to_string());
    }
}

/// `input` is a function, and the number that ends its name chooses the machine.
pub fn run(input: &[u8]) {
    let Some(function) = function(input) else { return };
    let number = function.name().bytes().last().map_or(0, |digit| digit.wrapping_sub(b'0'));
    let combiner = &COMBINERS[usize::from(number) % COMBINERS.len()];
    compare_caches(combiner, &function);
    let report = Checker::new().functions(0).inputs(INPUTS).example(combiner, &function);
    if let Some(counterexample) = report.counterexample {
        let sources = RULES.sources().unwrap().unwrap();
        let rule = counterexample.rule.and_then(|rule| sources.rule(rule)).map(|rule| &rule.name);
        panic!("{rule:?} is wrong: {counterexample}");
    }
}

/// Gives a well-formed function: mostly a mutant of `input`, at times a new one.
pub fn mutate(input: &[u8], rng: &mut Rng) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| Pattern::of_rules(&RULES));
    let parent = function(input).filter(|_| rng.u32(..8) != 0);
    let made = (0..20).find_map(|_| match &parent {
        Some(parent) => Pattern::default().mutant(parent, rng.u64(..)),
        None => rng.choice(&*PATTERNS)?.function(&TARGET, rng.u64(..)),
    })?;
    let text = made.to_string();
    let (name, machine) =
        (text.lines().find(|line| line.starts_with("name:"))?, rng.usize(..COMBINERS.len()));
    Some(text.replacen(name, &format!("name: machine{machine}"), 1))
}
