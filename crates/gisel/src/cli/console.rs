//! The standard streams of a command.

use super::Streams;
use super::escape::Escape;
use super::ledger::Ledger;
use super::message::{Failure, Message, Outcome};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

const FAULT_IN_INPUT: u8 = 1;
const WRONG_CALL: u8 = 2;

pub(crate) type Input<'a> = Box<dyn Read + Send + 'a>;

pub(crate) struct Console<'a> {
    /// Standard input can be taken once.
    input: Option<&'a mut (dyn Read + Send)>,
    pub(super) output: &'a mut (dyn Write + Send),
    errors: &'a mut (dyn Write + Send),
    /// Whether messages have colour, and whether help on standard output does.
    pub(crate) color: bool,
    pub(super) output_color: bool,
    pub(crate) shows_progress: bool,
    /// Whether the process ends with the command, so that memory need not be freed.
    pub(crate) owns_process: bool,
    pub(crate) ledger: Ledger,
}

pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub(crate) fn input_name(path: &Path) -> String {
    if is_dash(path) { "<stdin>".into() } else { path.display().to_string() }
}

impl<'a> Console<'a> {
    pub(super) fn new(Streams { input, output, errors }: Streams<'a>) -> Console<'a> {
        let (color, output_color, shows_progress, owns_process) = Default::default();
        Console {
            input: Some(input),
            output,
            errors,
            color,
            output_color,
            shows_progress,
            owns_process,
            ledger: Ledger::default(),
        }
    }

    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(&mut self, path: &Path) -> Outcome<Input<'a>> {
        if is_dash(path) {
            let twice =
                || Message::error("standard input can serve for only one file").wrong_call();
            if self.owns_process {
                self.ledger.note_standard_input();
            }
            return Ok(Box::new(self.input.take().ok_or_else(twice)?));
        }
        self.ledger.note_input(path);
        Ok(Box::new(File::open(path).map_err(|error| Failure::io("read", path, error))?))
    }

    /// All of a file that has at most `limit` bytes.
    pub(crate) fn read(&mut self, path: &Path, limit: usize) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = self.open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Failure::io("read", path, error))? > limit {
            let name = input_name(path);
            return Err(Message::error(format!(
                "{name} passes the limit of {limit} bytes on a file's size"
            ))
            .into());
        }
        Ok(bytes)
    }

    /// Drops `value`, unless the end of the process is about to free it faster.
    pub(crate) fn discard<T>(&self, value: T) {
        if self.owns_process {
            std::mem::forget(value);
        }
    }

    /// Writes to standard error. If that fails there is nowhere left to say so.
    pub(crate) fn print_error_text(&mut self, text: &str) {
        let _: io::Result<()> = self.errors.write_all(text.as_bytes());
    }

    pub(crate) fn tell(&mut self, message: &Message) {
        self.print_message(|color| message.render(color));
    }

    /// A message that quotes a control character goes without colour, whose own escapes could not
    /// be told from it.
    fn print_message(&mut self, render: impl Fn(bool) -> String) {
        let plain = render(false);
        let text = match Escape::Picture.apply(&plain) {
            Cow::Borrowed(_) if self.color => render(true).into(),
            safe => safe,
        };
        self.print_error_text(&(text + "\n"));
    }

    /// Says why a command failed, and gives its exit code.
    pub(super) fn report(&mut self, failure: &Failure) -> u8 {
        match failure {
            Failure::Input(message) | Failure::Usage(message) => self.tell(message),
            Failure::TableGen(error) => self.print_message(|color| error.render(color)),
            Failure::Compile(error) => self.print_message(|color| error.render(color)),
            Failure::ClosedPipe => return 0,
        }
        if matches!(failure, Failure::Usage(_)) { WRONG_CALL } else { FAULT_IN_INPUT }
    }

    /// Prints help, the version or a fault in the arguments, and gives the exit code.
    pub(super) fn report_usage(&mut self, error: &clap::Error) -> u8 {
        let render =
            |color| if color { error.render().ansi().to_string() } else { error.to_string() };
        if error.use_stderr() {
            self.print_error_text(&render(self.color));
            return WRONG_CALL;
        }
        match self.output.write_all(render(self.output_color).as_bytes()) {
            Ok(()) => 0,
            Err(error) => self.report(&Failure::io("write", "standard output".as_ref(), error)),
        }
    }
}
