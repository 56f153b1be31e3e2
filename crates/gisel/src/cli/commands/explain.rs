//! `gisel explain`.

use crate::cli::engine::{Engine, EngineArgs};
use crate::cli::legalizing::LegalizeArgs;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::{CommandLine, Console};
use crate::explain::{Explainer, Question};
use gisel_mir::Function;
use gisel_vm::Ir;
use std::fmt::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gisel explain p.mir                          Each instruction that no rule takes
  gisel explain p.mir --line 41                What won at line 41, and what came close
  gisel explain p.mir --table my.td --rule mac Why that rule does or does not fire
  gisel explain p.mir --combine --line 12      The same for combine rules
  gisel explain p.mir --legalize --line 12     Why that is not legal, and what becomes of it";

/// Say why a rule did or did not fire
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Explain {
    /// The MIR to select or combine; `-` for standard input
    #[arg(value_name = "IN.mir")]
    input: PathBuf,
    /// The instruction on this line [default: each that no rule takes]
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    /// Only this rule, by its name or as FILE:LINE
    #[arg(long, value_name = "R")]
    rule: Option<String>,
    /// How many of the rules that do not match to show, nearest first
    #[arg(long, value_name = "N", default_value_t = 3)]
    misses: usize,
    /// Where to write the answer [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    legalize: LegalizeArgs,
}

impl Explain {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let file = self.engine.target.open(&self.input, console)?;
        let legalizing = self.legalize.load(&self.engine.target, &file, console)?;
        let table = match &legalizing {
            Some(legalizing) => legalizing.rules.clone(),
            None => tool.completed(&self.engine.table(&file, console)?),
        };
        let explainer = Explainer::new(&table).map_err(Message::error)?;
        let (name, mut text) = (file.name.clone(), String::new());
        let mut question = Question::new().misses(self.misses);
        if let Some(rule) = &self.rule {
            let mut reasons: Vec<_> =
                explainer.skipped(rule).map(|it| (&it.location, &it.name, &it.reason)).collect();
            reasons.dedup();
            for (location, name, reason) in reasons {
                _ = writeln!(
                    text,
                    "{location}: `{name}` is not in the table\n  skipped at import: {reason}"
                );
            }
            match (explainer.has_rule(rule), text.is_empty()) {
                (false, true) => {
                    let message = Message::error(format!("--rule: the table has no rule `{rule}`"));
                    return Err(message
                        .help("give a def's name, or FILE:LINE; `gisel disasm` lists the rules")
                        .wrong_call());
                }
                (false, false) => {
                    return Output::whole(self.output.as_deref(), Content::Text, console, |out| {
                        out.write_all(text.as_bytes())
                    });
                }
                (true, _) => question = question.rule(rule),
            }
        }

        let mut answered = false;
        // `None` for a function that does not have the line.
        let question_for = |function: &Function| {
            let on_line =
                Vec::from_iter(function.insts().filter(|&it| Some(function.line(it)) == self.line));
            match self.line {
                Some(_) => (!on_line.is_empty()).then(|| question.clone().at(on_line)),
                None => Some(question.clone()),
            }
        };
        let explain_rules = |engine: &Engine, function: &mut Function| {
            let Some(question) = question_for(function) else { return Ok(()) };
            let is_foreign = |&inst: &_| {
                let opcode = function.opcode(inst);
                table.target().opcode_name(opcode).is_none()
                    && function.opcode_name(opcode).starts_with("G_")
            };
            let asked = |&inst: &_| {
                self.rule.is_none() && self.line.is_none_or(|line| line == function.line(inst))
            };
            let selects = matches!(engine, Engine::Selector(_));
            let foreign: Vec<_> =
                function.insts().filter(|_| selects).filter(is_foreign).filter(asked).collect();
            for &inst in &foreign {
                let (line, inst) = (function.line(inst), function.inst_text(inst));
                _ = writeln!(
                    text,
                    "{name}:{line}: {inst}\n  no rule takes it: the table does not know this opcode"
                );
            }
            let answers = match engine {
                Engine::Selector(selector) => explainer.selection(selector, function, &question),
                Engine::Combiner(combiner) => explainer.combination(combiner, function, &question),
            };
            answered |= !answers.is_empty() || !foreign.is_empty();
            for answer in answers.iter().filter(|answer| !foreign.contains(&answer.inst)) {
                _ = write!(
                    text,
                    "{name}:{}: {}\n{answer}",
                    answer.line.unwrap_or_default(),
                    answer.text
                );
            }
            Ok(())
        };
        match &legalizing {
            None => self.engine.for_each_function(&table, tool, file, explain_rules)?,
            Some(it) => {
                it.for_each_function(&self.engine.target, tool, file, |legalizer, function| {
                    let Some(question) = question_for(function) else { return Ok(()) };
                    for answer in explainer.legalization((legalizer, it.set), function, &question) {
                        _ = write!(text, "{name}:{}: {}\n{answer}", answer.line, answer.text);
                        answered = true;
                    }
                    Ok(())
                })?
            }
        }
        match (answered, self.line, &self.rule) {
            (true, ..) => {}
            (_, Some(line), _) => {
                return Err(Message::error(format!(
                    "{name}:{line}: no instruction of a generic function is on this line"
                ))
                .into());
            }
            (_, _, Some(rule)) => {
                _ = writeln!(
                    text,
                    "`{rule}` is never tried: no instruction that is needed in {name} has its opcode"
                )
            }
            _ => {
                _ = writeln!(
                    text,
                    "{name}: no instruction lacks a rule; --line and --rule ask about the others"
                )
            }
        }
        Output::whole(self.output.as_deref(), Content::Text, console, |out| {
            out.write_all(text.as_bytes())
        })
    }
}
