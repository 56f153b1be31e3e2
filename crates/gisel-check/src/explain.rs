//! Says why a rule did or did not fire.
//!
//! An [`Explainer`] watches a real run of the selector or the combiner. Where the run reaches an
//! instruction in question, it tries each of that opcode's rules check by check, so its answers are
//! about the function as the pass saw it then.
//!
//! ```
//! use gisel::explain::{Explainer, Outcome, Question};
//! use gisel::{BundledTarget, mir::Function, targets::TargetHooks, vm::{Features, Selector}};
//!
//! let table = BundledTarget::Riscv64.table()?;
//! let selector = Selector::new(&table, &Features::new(), TargetHooks::new(table.target()))?;
//! let text = "
//! name: square
//! body: |
//!   bb.0:
//!     %0:gprb(s64) = COPY $x10
//!     %1:gprb(s64) = G_SDIV %0, %0
//!     $x10 = COPY %1
//! ";
//! let mut function = Function::parse(text, table.target().clone())?;
//! let answers = Explainer::new(&table)?.selection(&selector, &mut function, &Question::new());
//! assert_eq!(answers[0].outcome, Outcome::NoRule);
//! assert!(answers[0].rules[0].reasons[0].starts_with("needs feature m"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod features;
mod formula;
mod steps;
mod watch;
mod wording;

pub use answer::{Account, Explanation, Outcome, Standing};
pub use steps::Legalization;

use crate::catalog::Catalog;
use gisel_bytecode::{Location, RuleSource, SkippedPattern};
use gisel_combine::{CombineHost, Combiner};
use gisel_mir::Function;
use gisel_vm::{Hooks, Inst, Ir, LoadError, Operand, SelectHost, Selector, Table};
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// How explanations speak of an IR's instructions and operands.
pub trait Describe: Ir {
    /// The line on which an instruction stands, if the function came from text.
    fn line_of(&self, _inst: Inst) -> Option<usize> {
        None
    }

    /// An instruction, as text.
    fn describe_inst(&self, inst: Inst) -> String {
        format!("instruction {}", inst.0)
    }

    /// An operand, as text.
    fn describe_operand(&self, operand: Operand) -> String {
        match (operand.reg(), operand.imm()) {
            (Some(reg), _) => format!("%{}", reg.0),
            (_, Some(value)) => value.to_string(),
            _ => "another kind of operand".into(),
        }
    }
}

impl Describe for Function {
    fn line_of(&self, inst: Inst) -> Option<usize> {
        Some(self.line(inst))
    }

    fn describe_inst(&self, inst: Inst) -> String {
        self.inst_text(inst)
    }

    fn describe_operand(&self, operand: Operand) -> String {
        self.operand_text(operand)
    }
}

/// What to explain. By default it is each generic instruction that no rule takes.
#[derive(Clone, Debug)]
pub struct Question {
    insts: Option<Vec<Inst>>,
    rule: Option<String>,
    misses: usize,
}

impl Default for Question {
    fn default() -> Question {
        Question { insts: None, rule: None, misses: 3 }
    }
}

impl Question {
    /// The default question.
    pub fn new() -> Question {
        Question::default()
    }

    /// Asks about these instructions, whatever becomes of them.
    #[must_use]
    pub fn at(self, insts: impl IntoIterator<Item = Inst>) -> Question {
        Question { insts: Some(insts.into_iter().collect()), ..self }
    }

    /// Asks about one rule, given by its name or as `FILE:LINE`: by default at each instruction
    /// that has its opcode.
    #[must_use]
    pub fn rule(self, rule: impl Into<String>) -> Question {
        Question { rule: Some(rule.into()), ..self }
    }

    /// How many of the rules that do not match to give, nearest first. The default is 3.
    #[must_use]
    pub fn misses(self, misses: usize) -> Question {
        Question { misses, ..self }
    }
}

/// Whether `asked` is a `FILE:LINE` that ends `at`.
fn is_at(asked: &str, at: &Location) -> bool {
    asked.rsplit_once(':').is_some_and(|(file, line)| {
        line.parse() == Ok(at.line) && std::path::Path::new(&*at.file).ends_with(file)
    })
}

/// Whether `asked` is the name of `rule`, or the `FILE:LINE` of it or of a `defm` that made it.
pub fn names_rule(asked: &str, rule: &RuleSource) -> bool {
    let mut places = [&rule.location].into_iter().chain(&rule.instantiations);
    asked == rule.name || places.any(|at| is_at(asked, at))
}

/// Whether `asked` is the name or the `FILE:LINE` of a pattern that the compiler left out.
pub fn names_skipped(asked: &str, pattern: &SkippedPattern) -> bool {
    asked == pattern.name || is_at(asked, &pattern.location)
}

/// Explains the rules of one table.
pub struct Explainer {
    own: Arc<Catalog>,
    /// Those of the last table that was linked with sub-rules which `own` lacks.
    completed: Mutex<Option<Arc<Catalog>>>,
}

impl Explainer {
    /// Reads the rules of `table`, with their sources.
    pub fn new(table: &Table) -> Result<Explainer, LoadError> {
        Ok(Explainer { own: Catalog::new(table)?.into(), completed: Mutex::default() })
    }

    /// The rules as they are linked in `table`.
    fn catalog(&self, table: &Table) -> Arc<Catalog> {
        let mut completed = self.completed.lock().unwrap_or_else(PoisonError::into_inner);
        let suits = |it: &&Arc<Catalog>| it.table.hooks() == table.hooks();
        if let Some(known) = completed.iter().chain([&self.own]).find(suits) {
            return known.clone();
        }
        completed.insert(Catalog::new(table).map_or_else(|_| self.own.clone(), Arc::new)).clone()
    }

    /// Whether the table has a rule of this name or `FILE:LINE`.
    pub fn has_rule(&self, rule: &str) -> bool {
        self.own.rules.iter().any(|it| names_rule(rule, &it.source))
    }

    /// The patterns of this name or `FILE:LINE` that the compiler left out, each with its reason.
    pub fn skipped<'a>(&'a self, rule: &'a str) -> impl Iterator<Item = &'a SkippedPattern> {
        self.own.sources.skipped.iter().filter(move |it| names_skipped(rule, it))
    }

    /// Selects `host` and answers `question`, in the order of the lines. `selector` must be of the
    /// same table. Unless it is [partial](Selector::partial), the answers end at the first failure.
    pub fn selection<H, K>(
        &self,
        selector: &Selector<K>,
        host: &mut H,
        question: &Question,
    ) -> Vec<Explanation>
    where
        H: SelectHost + Describe,
        K: Hooks<H>,
    {
        let catalog = self.catalog(selector.program().table());
        let mut watch = watch::Selection::new(&catalog, selector, question, host);
        // An instruction that cannot be selected is an answer, not a fault.
        _ = selector.select_observed(host, &mut gisel_vm::Scratch::new(), &mut watch);
        watch.finish()
    }

    /// Combines `host` and answers `question`, in the order of the lines. `combiner` must be of the
    /// same table. Of an instruction that is visited again, the last visit is explained, unless a
    /// rule fired at an earlier one.
    pub fn combination<H: CombineHost + Describe>(
        &self,
        combiner: &Combiner,
        host: &mut H,
        question: &Question,
    ) -> Vec<Explanation> {
        let catalog = self.catalog(combiner.table());
        let mut watch = watch::Notes::new(&catalog, combiner.program(), question, host);
        _ = combiner.combine_observed(host, &mut gisel_combine::Scratch::new(), &mut watch);
        watch.finish()
    }
}

impl fmt::Debug for Explainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Explainer").field(&self.own.table).finish()
    }
}
