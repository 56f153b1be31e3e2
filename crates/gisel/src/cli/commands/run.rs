//! `gisel run`.

use crate::BundledTarget;
use crate::cli::Console;
use crate::cli::escape::Escape;
use crate::cli::input::{MirFile, bundled_table};
use crate::cli::meanings::MeaningArgs;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::source::SourceArgs;
use gisel_check::eval::{self as eval, End, Number, Settings, Value, World};
use gisel_check::plural;
use gisel_combine::Booleans;
use gisel_mir::Function;
use gisel_vm::{Target, Type};
use std::io::{self, Write};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

const EXAMPLES: &str = "\
Examples:
  gisel run f.mir --arg x10=5 --arg x11=-1
  gisel run f.mir --function rewritten --arg '<1,poison>' --arg 2.5
  gisel run f.mir --arg p=0x1000 --memory 0x1000=01020304 --big-endian --trace
  gisel run program.mir --arg 1 --arg 0
  gisel select f.mir --table toy.td | gisel run - --table toy.td --arg 5";

/// Evaluate a function of generic or selected MIR, and print its results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Run {
    /// Generic or selected MIR; `-` for standard input
    #[arg(value_name = "IN.mir")]
    input: PathBuf,
    /// The function to run [default: `main`, or else the first]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// What a physical register holds: a number, `undef`, `poison` or `<lane,…>`. Those without a
    /// name go to the registers in the order in which they are read
    #[arg(long, value_name = "[REG=]VALUE", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// Memory outside the program's own objects, as hexadecimal bytes from an address on
    #[arg(long, value_name = "ADDRESS=BYTES", value_parser = parse_memory)]
    memory: Vec<(u64, Vec<u8>)>,
    /// Print each volatile or atomic access and each fence
    #[arg(long)]
    trace: bool,
    /// The bits to take where any are allowed: `zeros`, `ones`, or a number for each place in turn
    #[arg(long, value_name = "BITS", default_value = "zeros", value_parser = parse_fill, allow_hyphen_values = true)]
    undef: Fill,
    /// Stop after this many instructions
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_steps)]
    max_steps: u64,
    /// The target, for its calls and registers [default: that of the file's IR module, if any]
    #[arg(long, value_name = "T", value_parser = crate::cli::input::target_parser())]
    target: Option<BundledTarget>,
    /// A .gmt or a .td that describes the target, in place of the bundled table
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    table: Option<PathBuf>,
    #[command(flatten)]
    meanings: MeaningArgs,
    /// Put the most significant byte first [default: as the file's IR module says]
    #[arg(long)]
    big_endian: bool,
    /// The multiple of the lanes of a scalable vector
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    vscale: u32,
    /// What a true scalar of more than one bit holds
    #[arg(long = "true", value_name = "BITS", default_value = "one")]
    scalar_true: True,
    /// The same for a lane of a vector
    #[arg(long, value_name = "BITS", default_value = "all-ones")]
    vector_true: True,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone)]
enum Fill {
    Zeros,
    Ones,
    /// These numbers, and then zeros.
    Each(Vec<Number>),
}

fn parse_fill(text: &str) -> Result<Fill, &'static str> {
    let numbers = || text.split(',').map(Number::parse).collect::<Option<_>>();
    match text {
        "zeros" => Ok(Fill::Zeros),
        "ones" => Ok(Fill::Ones),
        _ => numbers().map(Fill::Each).ok_or("expected `zeros`, `ones`, or numbers as in 0,0x80,1"),
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum True {
    One,
    AllOnes,
    LowBit,
}

impl From<True> for Booleans {
    fn from(bits: True) -> Booleans {
        match bits {
            True::One => Booleans::ZeroOrOne,
            True::AllOnes => Booleans::ZeroOrAllOnes,
            True::LowBit => Booleans::Undefined,
        }
    }
}

fn parse_memory(text: &str) -> Result<(u64, Vec<u8>), &'static str> {
    let parse = || {
        let (address, digits) = text.split_once('=')?;
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let bytes = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?;
        Some((Number::parse(address)?.to()?, bytes))
    };
    parse().ok_or("expected an address and pairs of hexadecimal digits, as in 0x1000=01ff")
}

/// One `--arg`.
struct Argument<'a> {
    register: Option<String>,
    value: &'a str,
    is_read: bool,
}

struct Given<'a> {
    settings: Settings,
    arguments: Vec<Argument<'a>>,
    memory: BTreeMap<u64, u8>,
    fill: &'a Fill,
    choices: usize,
    /// Why an input could not be given.
    complaint: Option<Message>,
    out: &'a mut dyn Write,
    written: io::Result<()>,
}

impl World for Given<'_> {
    fn input(&mut self, register: &str, ty: Type) -> Option<Value> {
        let with_name = |name| self.arguments.iter().position(|it| it.register.as_deref() == name);
        let Some(at) = with_name(Some(register)).or_else(|| with_name(None)) else {
            let message = Message::error(format!("${register} is read, but has no value"));
            self.complaint = Some(message.help(format!("give it one with --arg {register}=VALUE")));
            return None;
        };
        let argument = &mut self.arguments[at];
        (argument.register, argument.is_read) = (Some(register.into()), true);
        let value = Value::parse(argument.value, ty, &self.settings);
        if value.is_none() {
            self.complaint =
                Some(Message::error(format!("--arg: `{}` is no value of {ty}", argument.value)));
        }
        value
    }

    fn choose(&mut self, bits: u32) -> Number {
        self.choices += 1;
        match self.fill {
            Fill::Zeros => Number::ZERO,
            Fill::Ones => Number::ones(bits),
            Fill::Each(all) => all.get(self.choices - 1).map_or(Number::ZERO, |it| it.wrap(bits)),
        }
    }

    fn chooses_at_each_use(&self) -> bool {
        matches!(self.fill, Fill::Each(_))
    }

    fn byte(&mut self, address: u64, _: u32) -> Option<u8> {
        self.memory.get(&address).copied()
    }

    fn print(&mut self, bytes: &[u8]) {
        if self.written.is_ok() {
            self.written = self.out.write_all(bytes);
        }
    }
}

/// Every function of a file, verified.
pub(super) fn read_functions(file: MirFile<'_>, target: &Arc<Target>) -> Outcome<Vec<Function>> {
    // A clone has none of the reader's buffers and caches.
    let mut function = Function::new(target.clone());
    let read = |document: Result<_, _>| {
        function.read_header(document?)?;
        if !function.is_failed() {
            function.read_body()?;
            function.verify()?;
        }
        Ok(function.clone())
    };
    let functions = file.reader.map(read).collect::<Result<_, gisel_mir::Error>>();
    Ok(functions.map_err(|error| Message::of_mir(&file.name, &error))?)
}

impl Run {
    pub(super) fn run(self, console: &mut Console<'_>) -> Outcome {
        let file = MirFile::open(&self.input, console)?;
        let (name, module) = (file.name.clone(), file.module());
        let settings = Settings {
            big_endian: self.big_endian || module.is_big_endian(),
            vscale: self.vscale,
            scalar_booleans: self.scalar_true.into(),
            vector_booleans: self.vector_true.into(),
            max_steps: self.max_steps,
            trace: self.trace,
            ..Settings::default()
        };
        let bundled = self.target.or_else(|| BundledTarget::of_triple(module.triple()?));
        let table = match &self.table {
            Some(path) => Some(self.source.load(path, None, console)?),
            None => bundled.map(bundled_table).transpose()?,
        };
        let meanings = self.meanings.load(table.as_ref(), &self.source, console)?;
        let target = table.map(|table| table.target().clone()).unwrap_or_default();
        let functions = read_functions(file, &Arc::new(target))?;
        let entry = self.entry(&functions, &name)?;

        let (mut messages, mut failure) = (Vec::new(), None);
        Output::whole(None, Content::Bytes, console, |out| {
            let mut given = self.given(settings, out);
            let outcome = eval::evaluate_with(entry, &functions, &settings, &meanings, &mut given);
            given.written?;
            outcome.events.iter().try_for_each(|event| {
                writeln!(given.out, "{}", Escape::Picture.apply(&event.to_string()))
            })?;
            let placed = |message: Message| match outcome.last {
                Some((function, inst)) => message.at(&name, function.place(inst)),
                None => message,
            };
            match (given.complaint, &outcome.end) {
                (Some(complaint), _) => failure = Some(placed(complaint).wrong_call()),
                (None, End::Returned) => {}
                (None, End::Exited(_)) => writeln!(given.out, "{}", outcome.end)?,
                (None, end) => failure = Some(placed(Message::error(end)).into()),
            }
            if given.choices > if let Fill::Each(all) = &self.undef { all.len() } else { 0 } {
                let places = plural(given.choices, "place");
                messages.push(Message::remark(format!(
                    "bits were left open in {places}; --undef chooses them"
                )));
            }
            if let Some((function, inst)) = outcome.misaligned {
                let message =
                    Message::warning("the address lacks the alignment that this access claims");
                messages.push(message.at(&name, function.place(inst)));
            }
            let unread = given.arguments.iter().filter(|it| !it.is_read && failure.is_none());
            messages.extend(unread.map(|it| {
                let register =
                    it.register.as_ref().map(|name| format!("{name}=")).unwrap_or_default();
                Message::warning(format!("--arg {register}{} is never read", it.value))
            }));
            Ok(())
        })?;
        messages.iter().for_each(|message| console.tell(message));
        failure.map_or(Ok(()), Err)
    }

    fn entry<'a>(&self, functions: &'a [Function], file: &str) -> Outcome<&'a Function> {
        let named =
            functions.iter().find(|it| it.name() == self.function.as_deref().unwrap_or("main"));
        let entry = match &self.function {
            Some(name) => named.ok_or_else(|| {
                Message::error(format!("{file} has no function `{name}`")).wrong_call()
            })?,
            None => named
                .or(functions.first())
                .ok_or_else(|| Message::error(format!("{file} holds no function")))?,
        };
        if entry.is_failed() {
            return Err(Message::error(format!("`{}` has no generic MIR", entry.name())).into());
        }
        Ok(entry)
    }

    fn given<'a>(&'a self, settings: Settings, out: &'a mut dyn Write) -> Given<'a> {
        let argument = |text: &'a String| {
            let (register, value) =
                text.split_once('=').map_or((None, &**text), |(name, value)| (Some(name), value));
            Argument {
                register: register.map(|name| name.trim_start_matches('$').into()),
                value,
                is_read: false,
            }
        };
        let bytes = self
            .memory
            .iter()
            .flat_map(|(start, bytes)| (*start..=u64::MAX).zip(bytes.iter().copied()));
        Given {
            settings,
            arguments: self.arg.iter().map(argument).collect(),
            memory: bytes.collect(),
            fill: &self.undef,
            choices: 0,
            complaint: None,
            out,
            written: Ok(()),
        }
    }
}
