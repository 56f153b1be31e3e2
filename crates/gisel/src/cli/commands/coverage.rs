//! `gisel coverage`.

use super::prove::read_proved;
use crate::cli::engine::EngineArgs;
use crate::cli::legalizing::LegalizeArgs;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::{CommandLine, Console};
use gisel_bytecode::OneLine;
use gisel_check::plural;
use std::io::{self, Write};
use std::path::PathBuf;
use std::{cmp::Reverse, collections::BTreeSet};

const EXAMPLES: &str = "\
Examples:
  gisel coverage tests/*.mir --table my.td
  gisel coverage *.mir --lcov rules.info && genhtml rules.info -o html
  gisel coverage *.mir --combine
  gisel coverage *.mir --legalize=own";

/// Count how often each rule fires over .mir files
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Coverage {
    /// MIR for one target
    #[arg(value_name = "IN.mir", required = true)]
    inputs: Vec<PathBuf>,
    /// Also write an lcov trace file, keyed to the lines of the .td files
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Also give the share of the firings that a report of `gisel prove` has proved
    #[arg(long, value_name = "R.json")]
    proofs: Option<PathBuf>,
    /// Where to write the summary [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    legalize: LegalizeArgs,
}

impl Coverage {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let mut summary = Output::create(self.output.as_deref(), Content::Text, console)?;
        let mut lcov = Output::optional(self.lcov.as_deref(), Content::Text, console)?;
        let proved = self.proofs.as_deref().map(|path| read_proved(path, console)).transpose()?;
        let (mut counted, mut functions, mut left) = (None, 0, 0);
        let mut scratch = Default::default();
        for path in &self.inputs {
            let file = self.engine.target.open(path, console)?;
            let (table, legalizing, coverage) = match &mut counted {
                Some(counted) => counted,
                None => {
                    let legalizing = self.legalize.load(&self.engine.target, &file, console)?;
                    let table = match &legalizing {
                        Some(legalizing) => legalizing.rules.clone(),
                        None => tool.completed(&self.engine.table(&file, console)?),
                    };
                    let coverage = crate::Coverage::new(&table).map_err(Message::error)?;
                    counted.insert((table, legalizing, coverage))
                }
            };
            let name = file.name.clone();
            if let Some(legalizing) = legalizing {
                let scratch = &mut gisel_legalize::Scratch::new();
                legalizing.for_each_function(
                    &self.engine.target,
                    tool,
                    file,
                    |legalizer, function| {
                        functions += 1;
                        let counter = &mut coverage.of_legalizer(legalizing.set);
                        legalizer.legalize_observed(function, scratch, counter).map(drop).map_err(
                            |error| {
                                Message::error(format!("{name}: in `{}`: {error}", function.name()))
                                    .into()
                            },
                        )
                    },
                )?;
                continue;
            }
            self.engine.for_each_function(table, tool, file, |engine, function| {
                functions += 1;
                left += engine.run_observed(function, &name, &mut scratch, coverage)?;
                Ok(())
            })?;
        }
        let Some((.., coverage)) = counted else { return Ok(()) };
        if left != 0 {
            let message =
                Message::warning(format!("no rule takes {}", plural(left as usize, "instruction")));
            console.tell(&message.help("`gisel explain` says why"));
        }
        summary
            .write_with(console, |out| write_summary(&coverage, functions, proved.as_ref(), out))?;
        if let Some(lcov) = &mut lcov {
            lcov.write_with(console, |out| coverage.write_lcov(out))?;
        }
        Output::commit([summary].into_iter().chain(lcov), console)
    }
}

fn write_summary(
    coverage: &crate::Coverage,
    functions: usize,
    proved: Option<&BTreeSet<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut patterns = coverage.patterns();
    patterns.sort_by_key(|&(_, firings)| Reverse(firings));
    let fired = patterns.iter().filter(|(_, firings)| *firings != 0).count();
    let (all, firings) =
        (plural(patterns.len(), "pattern"), patterns.iter().map(|it| it.1).sum::<u64>() as usize);
    writeln!(
        out,
        "{fired} of {all} fired: {} in {}",
        plural(firings, "firing"),
        plural(functions, "function")
    )?;
    if let Some(proved) = proved {
        let of_proved: u64 =
            patterns.iter().filter(|it| proved.contains(&it.0.name)).map(|it| it.1).sum();
        let share = 100.0 * of_proved as f64 / firings.max(1) as f64;
        writeln!(out, "proved rules made {of_proved} of the firings, or {share:.1}%")?;
    }
    patterns.iter().try_for_each(|(source, firings)| {
        writeln!(out, "{firings:>9}  {}  {}", OneLine(&source.name), OneLine(&source.location))
    })
}
