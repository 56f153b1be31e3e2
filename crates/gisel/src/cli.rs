//! The command line: its arguments, its streams and its exit codes.

mod commands;
mod console;
mod engine;
mod escape;
mod input;
mod ledger;
mod legalizing;
mod llc;
mod meanings;
mod message;
mod output;
mod pipeline;
mod source;

use clap::{ColorChoice, Parser};
use commands::Command;
use console::Console;
use gisel_combine::Helpers;
use gisel_mir::Function;
use gisel_targets::TargetHooks;
use gisel_vm::{Bind, Hooks, Table, TableKind, Target};
use message::Failure;
use std::io::{self, IsTerminal, Read, Write};
use std::{ffi::OsString, fmt, process::ExitCode};

const EXAMPLES: &str = "\
Examples:
  gisel select in.mir -o out.mir            Select with the bundled table for the file's target
  gisel select in.mir --table my.td -I inc  Try rules of your own, in one step
  gisel combine in.mir -o out.mir           Simplify generic MIR with the bundled rules
  gisel explain in.mir --line 41            Learn why a rule did or did not fire
  gisel compile my.td -o my.gmt             Compile your rules once
  gisel disasm my.gmt                       List the bytecode

Exit codes: 0 on success, 1 for a fault in the input, 2 for a wrong call.";

/// Table-driven instruction selection and combining, after LLVM's GlobalISel.
#[derive(Parser)]
#[command(name = "gisel", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// When to colour messages; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    color: ColorChoice,
}

type UserHooks = Box<dyn Hooks<Function> + Send + Sync>;
type MakeHooks = dyn Fn(&Target) -> UserHooks + Send + Sync;
type AddHelpers = dyn Fn(&mut Helpers) + Send + Sync;

/// The user's selection hooks, and then the bundled ones.
type SelectHooks = (UserHooks, TargetHooks);

/// The whole `gisel` command, for a program that adds hooks of its own.
///
/// ```no_run
/// use gisel::vm::HookSet;
///
/// fn main() -> std::process::ExitCode {
///     let hooks = |_: &gisel::vm::Target| {
///         let mut hooks = HookSet::new(());
///         hooks.add_predicate("fuseAddresses", |_, _, _| true).for_any_code();
///         hooks
///     };
///     gisel::CommandLine::new().with_hooks(hooks).main()
/// }
/// ```
#[derive(Default)]
pub struct CommandLine {
    hooks: Vec<Box<MakeHooks>>,
    helpers: Vec<Box<AddHelpers>>,
}

/// What a command reads and writes in place of the process's own streams.
pub struct Streams<'a> {
    input: &'a mut (dyn Read + Send),
    output: &'a mut (dyn Write + Send),
    errors: &'a mut (dyn Write + Send),
}

impl<'a> Streams<'a> {
    /// Standard input, standard output and standard error.
    pub fn new(
        input: &'a mut (dyn Read + Send),
        output: &'a mut (dyn Write + Send),
        errors: &'a mut (dyn Write + Send),
    ) -> Streams<'a> {
        Streams { input, output, errors }
    }
}

impl CommandLine {
    /// The command as it is shipped.
    pub fn new() -> CommandLine {
        CommandLine::default()
    }

    /// Adds selection hooks, which `make` builds for the target of each table that is linked. They
    /// bind before the bundled hooks, and before those of a later call.
    #[must_use]
    pub fn with_hooks<K>(mut self, make: impl Fn(&Target) -> K + Send + Sync + 'static) -> Self
    where
        K: Hooks<Function> + Send + Sync + 'static,
    {
        self.hooks.push(Box::new(move |target| Box::new(make(target))));
        self
    }

    /// Adds helpers for combine rules. They hide bundled ones of the same name.
    #[must_use]
    pub fn with_helpers(mut self, add: impl Fn(&mut Helpers) + Send + Sync + 'static) -> Self {
        self.helpers.push(Box::new(add));
        self
    }

    fn combine_helpers(&self) -> Helpers {
        let mut helpers = Helpers::library();
        self.helpers.iter().for_each(|add| add(&mut helpers));
        helpers
    }

    fn select_hooks(&self, target: &Target) -> SelectHooks {
        let made = self.hooks.iter().rev().map(|make| make(target));
        let user = made.reduce(|later, earlier| Box::new((earlier, later)));
        (user.unwrap_or_else(|| Box::new(())), TargetHooks::new(target))
    }

    /// What binds the hooks of `table`, whichever kind it is.
    fn hooks_for(&self, table: &Table) -> Box<dyn Bind> {
        match table.kind() {
            TableKind::Combine => Box::new(self.combine_helpers()),
            _ => Box::new(self.select_hooks(table.target())),
        }
    }

    /// `table` with the sub-rules that stand for its hooks. Once here saves doing it at each linking.
    fn completed(&self, table: &Table) -> Table {
        self.hooks_for(table).completed(table)
    }

    /// Runs with the process's arguments and streams. It also handles the process's signals, so
    /// that an interrupt leaves no temporary file.
    pub fn main(&self) -> ExitCode {
        output::clean_up_on_signals();
        let (mut input, mut output, mut errors) = (io::stdin(), io::stdout(), io::stderr());
        let mut console = Console::new(Streams::new(&mut input, &mut output, &mut errors));
        let colored = |choice| choice != anstream::ColorChoice::Never;
        console.color = colored(anstream::AutoStream::choice(&io::stderr()));
        console.output_color = colored(anstream::AutoStream::choice(&io::stdout()));
        console.shows_progress = io::stderr().is_terminal();
        console.owns_process = true;
        self.execute(std::env::args_os().collect(), console).into()
    }

    /// Runs with `arguments`, the program's name first, and gives the exit code.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        streams: Streams<'_>,
    ) -> u8 {
        self.execute(arguments.into_iter().map(Into::into).collect(), Console::new(streams))
    }

    fn execute(&self, mut arguments: Vec<OsString>, mut console: Console<'_>) -> u8 {
        llc::respell(&mut arguments);
        let result = match Arguments::try_parse_from(arguments) {
            Ok(Arguments { command, color }) => {
                console.color =
                    color == ColorChoice::Always || (color == ColorChoice::Auto && console.color);
                command.run(self, &mut console)
            }
            Err(error) => return console.report_usage(&error),
        };
        result.map_or_else(|failure: Failure| console.report(&failure), |()| 0)
    }
}

impl fmt::Debug for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CommandLine({} sets of hooks)", self.hooks.len())
    }
}

impl fmt::Debug for Streams<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Streams")
    }
}
