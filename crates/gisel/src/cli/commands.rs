//! The subcommands, a file each.

mod combine;
mod compile;
mod completions;
mod disasm;
mod records;
mod select;
mod witness;

use super::message::Outcome;
use super::{CommandLine, Console};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Select(select::Select),
    Combine(combine::Combine),
    Compile(compile::Compile),
    Records(records::Records),
    Disasm(disasm::Disasm),
    Witness(witness::Witness),
    Completions(completions::Completions),
}

impl Command {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        match self {
            Command::Select(command) => command.run(tool, console),
            Command::Combine(command) => command.run(tool, console),
            Command::Compile(command) => command.run(tool, console),
            Command::Records(command) => command.run(console),
            Command::Disasm(command) => command.run(console),
            Command::Witness(command) => command.run(tool, console),
            Command::Completions(command) => command.run(console),
        }
    }
}
