//! Functions to combine, each of whose names says how.
//!
//! A name is words joined by dots. The first is the rule. These among the others mean something:
//!
//! | word | meaning |
//! |---|---|
//! | `not` | the rule must not fire |
//! | `post` | after legalization |
//! | `riscv64`, `aarch64` | that target and its answers, in place of `toy.td` and the cautious answers |
//! | `+NAME` | with that feature |
//! | `eager`, `big` | the answers of a target that has everything; and that is big-endian |
//! | a rule of LLVM's | it is a case of that rule too, where ours has another name |

use gisel_check::Eager;
use gisel_combine::{
    Booleans, CombineError, Combiner, Helpers, Machine, Observer, Rejection, Scratch, Stage,
};
use gisel_compiler::{Options, compile_text};
use gisel_mir::{Function, Reader};
use gisel_vm::{Bind, Features, Inst, RuleId, Table, Target};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// A table of combine rules, with their names.
pub(crate) struct Rules {
    pub(crate) table: Table,
    pub(crate) names: Vec<String>,
    /// All the rules, linked for each of the settings so far.
    linked: Mutex<HashMap<String, Arc<Combiner>>>,
}

impl Rules {
    pub(crate) fn new(table: Table) -> Rules {
        let rules = table.sources().unwrap().unwrap().rules;
        // Once here saves doing it at each linking.
        let table = Helpers::library().complete(&table, &|_| false).unwrap_or(table);
        let names = rules.into_iter().map(|rule| rule.name).collect();
        Rules { table, names, linked: Mutex::default() }
    }
}

pub(crate) static BUNDLED: LazyLock<Rules> =
    LazyLock::new(|| Rules::new(Table::from_bytes(gisel_tables::COMBINE).unwrap()));

static TARGETS: LazyLock<[Table; 2]> = LazyLock::new(|| {
    let toy = compile_text("toy.td", include_str!("toy.td"), &Options::new());
    let toy = toy.unwrap_or_else(|error| panic!("{}", error.render(false)));
    [toy.table, Table::from_bytes(gisel_tables::RISCV64).unwrap()]
});
static AARCH64: LazyLock<Table> =
    LazyLock::new(|| Table::from_bytes(gisel_tables::AARCH64).unwrap());

/// A function and its settings.
pub(crate) struct Case {
    pub(crate) function: Function,
}

/// What combining a case gave.
pub(crate) struct Outcome {
    pub(crate) function: Function,
    pub(crate) fired: Vec<RuleId>,
    pub(crate) rejections: Vec<Rejection>,
}

fn has_word(name: &str, word: &str) -> bool {
    name.split('.').skip(1).any(|it| it == word)
}

fn target_of(name: &str) -> &'static Target {
    match has_word(name, "aarch64") {
        true => AARCH64.target(),
        false => TARGETS[usize::from(has_word(name, "riscv64"))].target(),
    }
}

/// The functions of a `.mir` file.
pub(crate) fn cases(text: &str) -> Vec<Case> {
    let names = text.lines().filter_map(|line| line.strip_prefix("name:")).map(str::trim);
    let read = |(document, name): (Result<_, gisel_mir::Error>, &str)| {
        let mut function = Function::new(target_of(name).clone());
        let read = document.and_then(|it| function.read(it)).and_then(|()| function.verify());
        read.unwrap_or_else(|error| panic!("{name}: {error}"));
        Case { function }
    };
    Reader::new(text.as_bytes()).unwrap().zip(names).map(read).collect()
}

/// Compiles every combine rule in `text`, which has the prelude.
pub(crate) fn rules(text: &str) -> Rules {
    let text = format!("include \"prelude/Prelude.td\"\n{text}");
    let compiled = compile_text("rules.td", &text, &Options::new().combiner(""));
    Rules::new(compiled.unwrap_or_else(|error| panic!("{}", error.render(false))).table)
}

/// A function of these lines, joined by `;`. They may read `%x` and `%y`, and must define `%d`.
pub(crate) fn body(name: &str, lines: &str) -> Case {
    let lines = format!("%x:_(s32) = COPY $x; %y:_(s32) = COPY $y; {lines}; FAKE_USE %d");
    let lines = lines.split(';').map(str::trim).filter(|line| !line.is_empty());
    let lines: String = lines.map(|line| format!("    {line}\n")).collect();
    let mut case = cases(&format!("---\nname: {name}\nbody: |\n  bb.0:\n{lines}...\n")).remove(0);
    case.function = case.combine(&BUNDLED, Some("")).function;
    case
}

impl Outcome {
    /// The instructions on one line, without types or the definitions of `%x` and `%y`.
    pub(crate) fn summary(&self) -> String {
        let untyped = |word: &str| match word.find([':', '(']).filter(|_| word.starts_with('%')) {
            Some(end) => format!("{}{}", &word[..end], if word.ends_with(',') { "," } else { "" }),
            None => word.to_owned(),
        };
        let text = listing(&self.function);
        let lines =
            text.lines().map(|line| line.split_whitespace().map(untyped).collect::<Vec<_>>());
        let lines = lines.filter(|words| !matches!(&*words[0], "%x" | "%y"));
        lines.map(|words| words.join(" ")).collect::<Vec<_>>().join("; ")
    }
}

impl Case {
    /// The [`Outcome::summary`] of combining with `rules`, or `unchanged`.
    pub(crate) fn summary(&self, rules: &Rules) -> String {
        let outcome = self.combine(rules, None);
        if outcome.fired.is_empty() { "unchanged".into() } else { outcome.summary() }
    }

    pub(crate) fn name(&self) -> &str {
        self.function.name()
    }

    pub(crate) fn rule(&self) -> &str {
        self.name().split('.').next().unwrap()
    }

    pub(crate) fn is_for(&self, rule: &str) -> bool {
        self.rule() == rule || self.has(rule)
    }

    pub(crate) fn has(&self, word: &str) -> bool {
        has_word(self.name(), word)
    }

    /// The words of its name that [`Case::machine`] reads.
    fn settings(&self) -> String {
        let known = ["post", "riscv64", "aarch64", "eager", "big"];
        let words = self.name().split('.').skip(1);
        words.filter(|word| word.starts_with('+') || known.contains(word)).collect()
    }

    pub(crate) fn machine(&self) -> Machine {
        let target = self.function.target();
        let own = self.name().split('.').filter(|word| word.starts_with('+'));
        let baseline = self.has("riscv64").then_some("+m,+a,+f,+d,+c");
        let features =
            Features::parse(target, &baseline.into_iter().chain(own).collect::<Vec<_>>().join(","))
                .unwrap();
        let lowering = match self.has("eager") || self.has("big") {
            true => Box::new(Eager {
                big_endian: self.has("big"),
                scalar_booleans: Booleans::ZeroOrOne,
                has_fmad: true,
            }),
            false => gisel_targets::lowering(target, &features),
        };
        let stage = if self.has("post") { Stage::PostLegalize } else { Stage::PreLegalize };
        Machine::new(target, &features).lowering(lowering).stage(stage)
    }

    /// Links the rules of one name, or all.
    pub(crate) fn combiner(&self, rules: &Rules, only: Option<&str>) -> Arc<Combiner> {
        let enabled = |rule: RuleId| only.is_none_or(|name| rules.names[rule.index()] == name);
        let link = || {
            let linked =
                Combiner::with_rules(&rules.table, self.machine(), Helpers::library(), enabled);
            Arc::new(linked.unwrap())
        };
        match only {
            Some(_) => link(),
            None => {
                rules.linked.lock().unwrap().entry(self.settings()).or_insert_with(link).clone()
            }
        }
    }

    pub(crate) fn combine(&self, rules: &Rules, only: Option<&str>) -> Outcome {
        self.run(&self.combiner(rules, only)).unwrap_or_else(|error| match &error {
            CombineError::Cycle { rules: ids, .. } => {
                let names: Vec<_> = ids.iter().map(|id| &rules.names[id.index()]).collect();
                panic!("{}: {error}: {names:?}", self.name())
            }
            _ => panic!("{}: {error}", self.name()),
        })
    }

    pub(crate) fn run(&self, combiner: &Combiner) -> Result<Outcome, CombineError> {
        let mut function = self.function.clone();
        let mut seen = Seen::default();
        combiner.combine_observed(&mut function, &mut Scratch::new(), &mut seen)?;
        if let Err(error) = function.verify() {
            panic!("{}: the result is malformed: {error}\n{}", self.name(), listing(&function));
        }
        Ok(Outcome { function, fired: seen.fired, rejections: seen.rejections })
    }
}

/// The instructions, one to a line.
pub(crate) fn listing(function: &Function) -> String {
    function.insts().map(|inst| format!("  {}\n", function.inst_text(inst))).collect()
}

#[derive(Default)]
struct Seen {
    fired: Vec<RuleId>,
    rejections: Vec<Rejection>,
}

impl Observer<Function> for Seen {
    fn rejected(&mut self, _: &Function, _: RuleId, _: Inst, why: Rejection) {
        self.rejections.push(why);
    }

    fn fired(&mut self, _: &Function, rule: RuleId, _: &[Inst]) {
        self.fired.push(rule);
    }
}
