//! `gisel completions`.

use crate::cli::message::Outcome;
use crate::cli::output::{Content, Output};
use crate::cli::{Arguments, Console};
use clap::CommandFactory;
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  source <(gisel completions bash)
  gisel completions fish > ~/.config/fish/completions/gisel.fish";

/// Print a script that completes gisel's arguments in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, console: &mut Console<'_>) -> Outcome {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "gisel", &mut script);
        Output::whole(None, Content::Text, console, |out| out.write_all(&script))
    }
}
