//! Takes each function of a file through reading, verifying, a pass and writing.

use super::console::Console;
use super::input::MirFile;
use super::message::{Failure, Message, Outcome};
use super::output::{Content, Output};
use crate::ordered;
use gisel_check::plural;
use gisel_mir::{Document, Function};
use gisel_vm::Target;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};
use std::ops::AddAssign;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Small functions go to a thread together, until they have this many bytes.
const BATCH_BYTES: usize = 96 << 10;

const MAX_THREADS: i64 = 1024;

/// What a command does to each function.
pub(crate) trait Pass: Sync {
    /// One thread's working memory.
    type Worker: Default;
    type Stats: Default + AddAssign + Send;

    /// Checks what the pass needs beyond well-formed MIR.
    fn verify(&self, _function: &Function) -> Result<(), gisel_mir::Error> {
        Ok(())
    }

    /// Whether hooks that gisel does not bundle take part. What they leave is then verified.
    fn calls_users_code(&self) -> bool;

    /// Changes a function that has been verified, inside [`Log::timed`].
    fn run(
        &self,
        worker: &mut Self::Worker,
        function: &mut Function,
        log: &mut Log,
    ) -> Outcome<Self::Stats>;

    /// The pass's own fields of `--stats`.
    fn figures(stats: &Self::Stats) -> Vec<(&'static str, Value)>;
}

/// Where a pass's results go, and how many threads it gets.
#[derive(clap::Args)]
pub(crate) struct PassArgs {
    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// How many functions to work on at once; 0 for one on each core
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(..=MAX_THREADS))]
    jobs: u16,
    /// Write counts and times to this file, as JSON
    #[arg(long, value_name = "S.json")]
    stats: Option<PathBuf>,
}

/// What a pass has to say. It reaches standard error in the order of the functions.
#[derive(Default)]
pub(crate) struct Log {
    remarks: Vec<Remark>,
    pass_time: Duration,
    /// Whether `--stats` asks for times. If not, `timed` does not read the clock.
    is_timed: bool,
}

struct Remark {
    /// Only the first remark with some key is shown.
    key: Option<String>,
    message: Message,
}

impl Log {
    /// Counts `work` towards `pass_seconds`.
    pub(crate) fn timed<T>(&mut self, work: impl FnOnce() -> T) -> T {
        timed(self.is_timed, &mut self.pass_time, work)
    }

    pub(crate) fn tell(&mut self, message: Message) {
        self.remarks.push(Remark { key: None, message });
    }

    pub(crate) fn tell_once(&mut self, key: String, message: Message) {
        self.remarks.push(Remark { key: Some(key), message });
    }
}

fn timed<T>(is_timed: bool, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = is_timed.then(Instant::now);
    let result = work();
    *total += start.map_or(Duration::ZERO, |start| start.elapsed());
    result
}

/// The functions that a pass does not see, for one cause.
#[derive(Default)]
struct PassedThrough {
    count: usize,
    first: String,
}

impl PassedThrough {
    fn add(&mut self, count: usize, first: &str) {
        if self.count == 0 {
            self.first = first.into();
        }
        self.count += count;
    }

    fn tell(&self, cause: &str, console: &mut Console<'_>) {
        let which = match self.count {
            0 => return,
            1 => format!("`{}` is", self.first),
            all => format!("`{}` and {} are", self.first, plural(all - 1, "other function")),
        };
        console.tell(&Message::remark(format!("{which} passed through unchanged: {cause}")));
    }
}

#[derive(Default)]
struct Totals<S> {
    functions: usize,
    selected: PassedThrough,
    failed: PassedThrough,
    stats: S,
    /// In the order of [`STAGES`].
    times: [Duration; 4],
}

const STAGES: [&str; 4] = ["read_seconds", "verify_seconds", "pass_seconds", "write_seconds"];

impl<S: AddAssign> Totals<S> {
    fn add(&mut self, other: Totals<S>) {
        self.functions += other.functions;
        self.selected.add(other.selected.count, &other.selected.first);
        self.failed.add(other.failed.count, &other.failed.first);
        self.stats += other.stats;
        self.times.iter_mut().zip(other.times).for_each(|(total, time)| *total += time);
    }
}

/// What became of some functions that follow each other.
#[derive(Default)]
struct Batch<S> {
    text: String,
    log: Log,
    totals: Totals<S>,
    failure: Option<Failure>,
}

struct Worker<'a, P: Pass> {
    pass: &'a P,
    file: &'a str,
    function: Function,
    own: P::Worker,
    is_timed: bool,
    /// The text of a batch that has been written. New memory would cost a fault for each page.
    spare_text: &'a Mutex<String>,
}

impl<P: Pass> Worker<'_, P> {
    fn batch(&mut self, documents: Vec<Result<Document, gisel_mir::Error>>) -> Batch<P::Stats> {
        let size: usize = documents.iter().flatten().map(Document::size).sum();
        let mut batch = Batch::default();
        if let Ok(mut spare) = self.spare_text.lock() {
            std::mem::swap(&mut batch.text, &mut spare);
        }
        batch.log.is_timed = self.is_timed;
        batch.text.clear();
        batch.text.reserve(size + size / 8);
        batch.failure = documents
            .into_iter()
            .try_for_each(|document| self.function(document, &mut batch))
            .err();
        batch.totals.times[2] = batch.log.pass_time;
        batch
    }

    fn function(
        &mut self,
        document: Result<Document, gisel_mir::Error>,
        batch: &mut Batch<P::Stats>,
    ) -> Outcome {
        let Worker { pass, file, function, own, .. } = self;
        let Batch { text, log, totals, .. } = batch;
        let ([read, verify, _, write], is_timed) = (&mut totals.times, log.is_timed);
        let refuse = |error| Message::of_mir(file, &error);
        timed(is_timed, read, || function.read_header(document?)).map_err(refuse)?;
        totals.functions += 1;
        if function.is_failed() {
            totals.failed.add(1, function.name());
        } else if function.is_selected() {
            totals.selected.add(1, function.name());
        } else {
            timed(is_timed, read, || function.read_body()).map_err(refuse)?;
            timed(is_timed, verify, || function.verify().and_then(|()| pass.verify(function)))
                .map_err(refuse)?;
            totals.stats += pass.run(own, function, log)?;
            function.repair_variadic_index();
            if pass.calls_users_code() && !function.is_failed() {
                timed(is_timed, verify, || function.verify_as_written())
                    .map_err(|error| left_malformed(function, &error))?;
            }
        }
        timed(is_timed, write, || function.write(text));
        Ok(())
    }
}

fn left_malformed(function: &Function, error: &gisel_mir::Error) -> Message {
    let (name, cause) = (function.name(), error.message());
    let message = Message::error(format!("a hook has left `{name}` malformed: {cause}"));
    let lines = error.place().map(|place| format!("the output would have `{}`", place.text.trim()));
    lines.into_iter().fold(message, Message::note)
}

impl PassArgs {
    /// Runs `pass` over `file`, whose names are numbered as in `target`.
    pub(crate) fn run<P: Pass>(
        &self,
        pass: &P,
        file: MirFile<'_>,
        target: &Target,
        console: &mut Console<'_>,
    ) -> Outcome {
        console.ledger.allow_in_place(&file.path);
        let (mut output, mut stats) = self.outputs(Content::Mir, console)?;
        // The module goes out with the first batch, so that other threads can work meanwhile.
        let module = file.reader.module().clone();
        let mut head = module.text();

        let MirFile { name, mut reader, .. } = file;
        let batches = std::iter::from_fn(move || {
            let (mut documents, mut size) = (Vec::new(), 0);
            while size < BATCH_BYTES
                && let Some(document) = reader.next()
            {
                size += document.as_ref().map_or(BATCH_BYTES, Document::size);
                documents.push(document);
            }
            (!documents.is_empty()).then_some(documents)
        });
        let (target, spare_text) = (Arc::new(target.clone()), &Mutex::default());
        let make_worker = || {
            let function = Function::new(target.clone());
            let (own, is_timed) = (P::Worker::default(), self.stats.is_some());
            let mut worker = Worker { pass, file: &name, function, own, is_timed, spare_text };
            move |documents| worker.batch(documents)
        };
        let (mut totals, mut told) = (Totals::default(), FxHashSet::default());
        ordered::map(self.threads(), batches, make_worker, |batch: Batch<P::Stats>| {
            for Remark { key, message } in batch.log.remarks {
                if key.is_none_or(|key| told.insert(key)) {
                    console.tell(&message);
                }
            }
            totals.add(batch.totals);
            output.write(console, std::mem::take(&mut head))?;
            batch.failure.map_or_else(|| output.write(console, &batch.text), Err)?;
            if let Ok(mut spare) = spare_text.lock() {
                *spare = batch.text;
            }
            Outcome::Ok(())
        })?;

        output.write(console, head)?;
        console.discard((module, target));

        totals.selected.tell("already selected; stop llc earlier to get generic MIR", console);
        totals
            .failed
            .tell("marked `failedISel: true`, for llc to compile by SelectionDAG", console);
        if let Some(stats) = &mut stats {
            let passed = totals.selected.count + totals.failed.count;
            let counts = [
                ("functions", totals.functions.into()),
                ("functions_passed_through", passed.into()),
            ];
            let times = STAGES.into_iter().zip(totals.times.map(|time| time.as_secs_f64().into()));
            let fields = counts.into_iter().chain(times).chain(P::figures(&totals.stats));
            let fields: Map<_, _> = fields.map(|(key, value)| (key.into(), value)).collect();
            stats.write(console, format!("{:#}\n", Value::Object(fields)))?;
        }
        Output::commit([output].into_iter().chain(stats), console)
    }

    /// Where the result goes, and where `--stats` does.
    pub(crate) fn outputs(
        &self,
        content: Content,
        console: &mut Console<'_>,
    ) -> Outcome<(Output, Option<Output>)> {
        let output = Output::create(self.output.as_deref(), content, console)?;
        Ok((output, Output::optional(self.stats.as_deref(), Content::Json, console)?))
    }

    pub(crate) fn threads(&self) -> usize {
        match self.jobs {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs.into(),
        }
    }
}
