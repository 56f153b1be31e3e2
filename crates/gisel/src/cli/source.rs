//! `.td` and `.gmt` files named on the command line.

use super::console::{Console, input_name, is_dash};
use super::message::{Failure, Message, Outcome};
use gisel_bytecode::OneLine;
use gisel_check::plural;
use gisel_compiler::{Options, Progress};
use gisel_tablegen::Records;
use gisel_vm::{Table, TableKind};
use indicatif::{ProgressBar, ProgressStyle};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The most that is read of a `.gmt`, or of TableGen on standard input.
const MAX_FILE_BYTES: usize = 256 << 20;

/// Work that ends sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// How to read TableGen.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading a .td")]
pub(crate) struct SourceArgs {
    /// A folder for `include` to search
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A macro to define for the preprocessor
    #[arg(short = 'D', value_name = "NAME")]
    define: Vec<String>,
    /// Name anonymous records as this version of llvm-tblgen does
    #[arg(long, value_name = "N")]
    llvm_version: Option<u32>,
}

/// A line on the terminal that says how far a long run has come.
struct Spinner(ProgressBar);

impl Spinner {
    fn follow(options: Options, console: &Console<'_>) -> (Options, Option<Spinner>) {
        if !console.shows_progress {
            return (options, None);
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        let (shown, start, ticking) = (bar.clone(), Instant::now(), std::sync::Once::new());
        let options = options.on_progress(move |progress| {
            if start.elapsed() < QUIET_TIME {
                return;
            }
            ticking.call_once(|| shown.enable_steady_tick(Duration::from_millis(100)));
            shown.set_message(match progress {
                Progress::Reading { file, defs } => {
                    format!("{defs} records; reading {}", OneLine(file))
                }
                Progress::Modelling => "working out registers and instructions".into(),
                Progress::Importing => "importing patterns".into(),
                Progress::Emitting { rules } => format!("building the tree for {rules} rules"),
                _ => "working".into(),
            });
        });
        (options, Some(Spinner(bar)))
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// The text of standard input, if `path` is `-`.
fn piped_text(path: &Path, console: &mut Console<'_>) -> Outcome<Option<String>> {
    if !is_dash(path) {
        return Ok(None);
    }
    Ok(Some(encoding_rs::UTF_8.decode(&console.read(path, MAX_FILE_BYTES)?).0.into_owned()))
}

/// Says what a file is, where that is why it did not read as TableGen.
fn other_kind(path: &Path) -> Option<Failure> {
    let mut start = Vec::new();
    File::open(path.is_file().then_some(path)?).ok()?.take(4096).read_to_end(&mut start).ok()?;
    let (start, ..) = encoding_rs::UTF_8.decode(&start);
    let (kind, help) =
        match start.lines().find(|line| !line.is_empty() && !line.starts_with('#'))? {
            line if line.starts_with("\x7fGMT") => ("a compiled table", "`gisel disasm` lists it"),
            line if line.starts_with("---") => ("MIR", "this command takes a .td file of rules"),
            _ => return None,
        };
    Some(Message::error(format!("{} is {kind}, not TableGen", path.display())).help(help).into())
}

impl SourceArgs {
    pub(crate) fn options(&self) -> Options {
        let options = self.include.iter().fold(Options::new(), Options::include_dir);
        let options = self.define.iter().fold(options, Options::define);
        self.llvm_version.into_iter().fold(options, Options::llvm_version)
    }

    pub(crate) fn evaluate(&self, path: &Path, console: &mut Console<'_>) -> Outcome<Records> {
        let text = piped_text(path, console)?;
        let (options, spinner) = Spinner::follow(self.options(), console);
        let records = match text {
            Some(text) => {
                gisel_tablegen::evaluate_text(&input_name(path), &text, options.tablegen())
            }
            None => gisel_tablegen::evaluate_file(path, options.tablegen()),
        };
        drop(spinner);
        let records =
            records.map_err(|error| other_kind(path).unwrap_or(Failure::TableGen(error)))?;
        records.files().into_iter().for_each(|path| console.ledger.note_input(path));
        for dump in records.dumps() {
            console.tell(&Message::remark(format!("{}: {}", dump.location, dump.message)));
        }
        Ok(records)
    }

    /// The combine rules in `path`, or else the bundled ones.
    pub(crate) fn load_combines(
        &self,
        path: Option<&Path>,
        combiner: Option<&str>,
        console: &mut Console<'_>,
    ) -> Outcome<Table> {
        let Some(path) = path else { return Ok(crate::combine_table().map_err(Message::error)?) };
        let table = self.load(path, Some(combiner.unwrap_or_default()), console)?;
        expect_kind(&table, TableKind::Combine, path)?;
        Ok(table)
    }

    /// Loads a `.gmt`, or compiles a `.td` and counts the patterns that it skips.
    pub(crate) fn load(
        &self,
        path: &Path,
        combiner: Option<&str>,
        console: &mut Console<'_>,
    ) -> Outcome<Table> {
        self.load_with(path, combiner.into_iter().fold(self.options(), Options::combiner), console)
    }

    pub(crate) fn load_with(
        &self,
        path: &Path,
        options: Options,
        console: &mut Console<'_>,
    ) -> Outcome<Table> {
        if is_td(path) {
            let table = compile(path, options, console)?;
            let skipped = table.sources().ok().flatten().map_or(0, |sources| sources.skipped.len());
            warn_of_skipped(skipped, "gisel compile --list-skipped", console);
            return Ok(table);
        }
        let table = Table::from_bytes(console.read(path, MAX_FILE_BYTES)?);
        Ok(table.map_err(|error| Message::error(format!("{}: {error}", input_name(path))))?)
    }
}

pub(crate) fn is_td(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("td"))
}

pub(crate) fn compile(path: &Path, options: Options, console: &mut Console<'_>) -> Outcome<Table> {
    let text = piped_text(path, console)?;
    let (options, spinner) = Spinner::follow(options, console);
    let compiled = match text {
        Some(text) => gisel_compiler::compile_text(&input_name(path), &text, &options),
        None => gisel_compiler::compile_file(path, &options),
    };
    drop(spinner);
    let compiled = compiled.map_err(|error| other_kind(path).unwrap_or(Failure::Compile(error)))?;
    compiled.files.iter().for_each(|path| console.ledger.note_input(path));
    for (at, message) in &compiled.dumps {
        console.tell(&Message::remark(format!("{at}:{}: {message}", at.column)));
    }
    Ok(compiled.table)
}

pub(crate) fn warn_of_skipped(skipped: usize, how_to_list: &str, console: &mut Console<'_>) {
    if skipped > 0 {
        let patterns = plural(skipped, "pattern");
        console.tell(&Message::warning(format!("skipped {patterns}; `{how_to_list}` says why")));
    }
}

/// Refuses a table of combine rules where one of selection rules is needed, and the reverse.
pub(crate) fn expect_kind(table: &Table, kind: TableKind, path: &Path) -> Outcome {
    if table.kind() == kind {
        return Ok(());
    }
    let (has, needs, how) = match kind {
        TableKind::Combine => ("selection", "combine", "with"),
        _ => ("combine", "selection", "without"),
    };
    let message =
        Message::error(format!("{} holds {has} rules, not {needs} rules", input_name(path)));
    Err(message.help(format!("this command needs a table compiled {how} --combiner")).into())
}
