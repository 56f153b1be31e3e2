//! The subcommands, a file each.

mod check;
mod combine;
mod compile;
mod completions;
mod coverage;
mod diff;
mod disasm;
mod emit;
mod explain;
mod lint;
mod lower;
mod prove;
mod records;
mod run;
mod select;
mod witness;

use super::message::Outcome;
use super::{CommandLine, Console};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Emit(emit::Emit),
    Select(select::Select),
    Combine(combine::Combine),
    Lower(lower::Lower),
    Compile(compile::Compile),
    Records(records::Records),
    Explain(explain::Explain),
    Lint(lint::Lint),
    Diff(diff::Diff),
    Coverage(coverage::Coverage),
    Disasm(disasm::Disasm),
    Witness(witness::Witness),
    Run(run::Run),
    Check(check::Check),
    Prove(prove::Prove),
    Completions(completions::Completions),
}

impl Command {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        match self {
            Command::Emit(command) => command.run(tool, console),
            Command::Select(command) => command.run(tool, console),
            Command::Combine(command) => command.run(tool, console),
            Command::Lower(command) => command.run(tool, console),
            Command::Compile(command) => command.run(tool, console),
            Command::Records(command) => command.run(console),
            Command::Explain(command) => command.run(tool, console),
            Command::Lint(command) => command.run(tool, console),
            Command::Diff(command) => command.run(tool, console),
            Command::Coverage(command) => command.run(tool, console),
            Command::Disasm(command) => command.run(tool, console),
            Command::Witness(command) => command.run(tool, console),
            Command::Run(command) => command.run(console),
            Command::Check(command) => command.run(tool, console),
            Command::Prove(command) => command.run(tool, console),
            Command::Completions(command) => command.run(console),
        }
    }
}
