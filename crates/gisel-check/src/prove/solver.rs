//! z3 or cvc5 as a process, and the answers that it has given.

use super::Error;
use super::simplify::abstracted;
use super::smtlib::{Query, parse_values, request_values};
use super::term::{Node, Op, Term};
use crate::eval::Number;
use gisel_vm::RuleId;
use rustc_hash::FxHashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// How long a solver may take to start, or to print a model that it has.
const PATIENCE: Duration = Duration::from_secs(20);
/// How often the time limit is looked at.
const POLL: Duration = Duration::from_millis(20);
/// A solver is taken to have had at least this part of a processor.
const LEAST_SHARE: u32 = 64;
/// The most memory that z3 may take, in megabytes.
const MEMORY_LIMIT: &str = "-memory:2048";

/// An SMT solver that is installed as a program.
#[derive(Clone, Debug)]
pub struct Solver {
    program: PathBuf,
    is_cvc5: bool,
}

impl Solver {
    /// The program that `GISEL_SOLVER` names, or else `z3` or `cvc5` from the `PATH`.
    pub fn find() -> Result<Solver, Error> {
        match env::var_os("GISEL_SOLVER").filter(|name| !name.is_empty()) {
            Some(program) => Solver::named(program),
            None => Solver::named("z3").or_else(|_| Solver::named("cvc5")).or(Err(Error::NoSolver)),
        }
    }

    /// The z3 or cvc5 with this name or path. It is run once, to see that it answers.
    pub fn named(program: impl AsRef<Path>) -> Result<Solver, Error> {
        let program = program.as_ref().to_owned();
        let is_cvc5 = program.file_name().is_some_and(|it| it.to_string_lossy().contains("cvc"));
        let solver = Solver { program, is_cvc5 };
        let mut process = Process::start(&solver)?;
        match process.ask("(set-logic QF_BV)\n(check-sat)\n", PATIENCE) {
            Ok(answer) if answer.trim() == "sat" => Ok(solver),
            _ => Err(solver.error("it does not answer as z3 or cvc5 does")),
        }
    }

    /// Its name or path.
    pub fn program(&self) -> &Path {
        &self.program
    }

    fn error(&self, cause: impl ToString) -> Error {
        Error::Solver { program: self.program.display().to_string(), cause: cause.to_string() }
    }
}

/// A running solver. Threads move its input and output, so that neither can outlast a time limit.
struct Process {
    child: Child,
    input: Sender<String>,
    lines: Receiver<String>,
    asked_at: Instant,
    busy_before: Option<Duration>,
}

impl Process {
    fn start(solver: &Solver) -> Result<Process, Error> {
        let args: &[&str] = match solver.is_cvc5 {
            true => &["--lang=smt2", "--produce-models", "--fp-exp"],
            false => &["-smt2", "-in", MEMORY_LIMIT],
        };
        let mut command = Command::new(&solver.program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Or else glibc gives memory back after each query, which doubles the time of a small one.
        command.envs(
            ["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"].map(|name| (name, "33554432")),
        );
        let mut child = command.spawn().map_err(|error| solver.error(error))?;
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((input, texts), (output, lines)) = (mpsc::channel::<String>(), mpsc::channel());
        thread::spawn(move || texts.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|it| output.send(it))
        });
        Ok(Process { child, input, lines, asked_at: Instant::now(), busy_before: None })
    }

    /// Sends `commands`, and waits for one word or one list.
    fn ask(&mut self, commands: &str, limit: Duration) -> Result<String, RecvTimeoutError> {
        let mut answer = String::new();
        (self.asked_at, self.busy_before) = (Instant::now(), self.busy());
        self.input.send(commands.into()).or(Err(RecvTimeoutError::Disconnected))?;
        while answer.trim().is_empty() || answer.matches('(').count() > answer.matches(')').count()
        {
            match self.lines.recv_timeout(POLL) {
                Ok(line) => answer += &(line + "\n"),
                Err(RecvTimeoutError::Timeout) if self.spent() < limit => {}
                Err(error) => return Err(error),
            }
        }
        Ok(answer)
    }

    /// The processor time that it has had, where the system tells.
    fn busy(&self) -> Option<Duration> {
        let status = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).ok()?;
        let fields = status.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        let hundredths = fields.map(|it| it.parse::<u64>().ok()).sum::<Option<u64>>()?;
        Some(Duration::from_millis(10 * hundredths))
    }

    /// How long it has worked since it was last asked. Processor time keeps verdicts the same on a
    /// busy machine, and the clock ends a solver that waits.
    fn spent(&self) -> Duration {
        let busy =
            self.busy().zip(self.busy_before).map(|(now, before)| now.saturating_sub(before));
        busy.map_or(self.asked_at.elapsed(), |busy| busy.max(self.asked_at.elapsed() / LEAST_SHARE))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process has gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Clone, Debug)]
enum Reply {
    Sat(Vec<Number>),
    Unsat,
    /// There was none within this time.
    None(Duration),
}

/// What the threads of one run share.
pub(super) struct Pool<'a> {
    solver: &'a Solver,
    replies: Mutex<FxHashMap<String, Reply>>,
    asked: Mutex<Vec<Asked>>,
}

/// A query that went to the solver.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Asked {
    /// The first rule that needed it.
    pub rule: RuleId,
    /// Its SMT-LIB, up to `(check-sat)`.
    pub text: String,
    /// `sat`, `unsat`, `unknown` or `timeout`.
    pub answer: String,
    /// How long the solver worked on it.
    pub time: Duration,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Pool<'a> {
    pub(super) fn new(solver: &'a Solver) -> Pool<'a> {
        Pool { solver, replies: Mutex::default(), asked: Mutex::default() }
    }

    /// The queries since the last call.
    pub(super) fn take_asked(&self) -> Vec<Asked> {
        std::mem::take(&mut lock(&self.asked))
    }

    pub(super) fn session(&self) -> Session<'_> {
        Session { pool: self, process: None, rule: RuleId(0), time_left: PATIENCE }
    }
}

/// Why a question has no answer.
#[derive(Clone, Debug)]
pub(super) enum Stop {
    /// The rule does not fire at these types.
    NoMatch,
    /// The solver ran out of time or memory, or gave up.
    Timeout,
    /// The prover has no meaning for something, which this names.
    Unsupported(String),
    Failed(Error),
}

pub(super) type Step<T = ()> = Result<T, Stop>;

pub(super) fn unsupported<T>(reason: impl Into<String>) -> Step<T> {
    Err(Stop::Unsupported(reason.into()))
}

/// One thread's solver, which is started when it is first needed.
pub(super) struct Session<'a> {
    pool: &'a Pool<'a>,
    process: Option<Process>,
    /// The rule that is being proved.
    pub(super) rule: RuleId,
    /// How long the next queries may take in all.
    pub(super) time_left: Duration,
}

impl Session<'_> {
    /// Values for which all `assertions` hold, if there are any. The model can give the value of a
    /// term without floats, and of each of `wanted`.
    pub(super) fn solve(&mut self, assertions: &[Term], wanted: &[Term]) -> Step<Option<Model>> {
        // A rule that only moves costly operations about is right whatever they compute.
        if let Some(looser) = abstracted(assertions)
            && let Ok(None) = self.solve_as_it_is(&looser, &[])
        {
            return Ok(None);
        }
        self.solve_as_it_is(assertions, wanted)
    }

    pub(super) fn solve_as_it_is(
        &mut self,
        assertions: &[Term],
        wanted: &[Term],
    ) -> Step<Option<Model>> {
        if assertions.iter().any(|term| term.is_false()) {
            return Ok(None);
        }
        let Query { text, observed } = Query::new(assertions, wanted);
        if observed.is_empty() && assertions.iter().all(|term| term.is_true()) {
            return Ok(Some(Model::default()));
        }
        let known = lock(&self.pool.replies).get(&text).cloned();
        let reply = match known {
            // A little more time is unlikely to do better.
            Some(Reply::None(spent)) if self.time_left > 2 * spent => None,
            known => known,
        };
        let reply = match reply {
            Some(reply) => reply,
            None => {
                let reply = self.run(&text, observed.len())?;
                lock(&self.pool.replies).insert(text, reply.clone());
                reply
            }
        };
        match reply {
            Reply::Sat(values) => Ok(Some(Model::new(observed, values))),
            Reply::Unsat => Ok(None),
            Reply::None(_) => Err(Stop::Timeout),
        }
    }

    /// Charges a little time for a step of a search, so that one whose queries are all known ends too.
    pub(super) fn count_round(&mut self) -> Step {
        self.time_left =
            self.time_left.checked_sub(Duration::from_millis(5)).ok_or(Stop::Timeout)?;
        Ok(())
    }

    fn run(&mut self, query: &str, values: usize) -> Step<Reply> {
        let (solver, limit) = (self.pool.solver, self.time_left);
        if limit.is_zero() {
            return Err(Stop::Timeout);
        }
        let failed = |cause: &str| Stop::Failed(solver.error(cause.trim()));
        let mut process = match self.process.take() {
            Some(process) => process,
            None => {
                let mut process = Process::start(solver).map_err(Stop::Failed)?;
                let ready = process.ask("(set-logic QF_BV)\n(check-sat)\n", PATIENCE);
                ready.map_err(|_| failed("it does not start"))?;
                process
            }
        };
        // Its own limit ends a solver whose parent has been killed.
        let option = if solver.is_cvc5 { "tlimit-per" } else { "timeout" };
        let patience = (limit * LEAST_SHARE + PATIENCE).as_millis().min(u32::MAX.into());
        let answer = process.ask(
            &format!("(reset)\n(set-option :{option} {patience})\n{query}(check-sat)\n"),
            limit,
        );
        let (time, word) = (process.spent(), answer.as_deref().map_or("timeout", str::trim));
        self.time_left = limit.saturating_sub(time);
        let asked = Asked { rule: self.rule, text: query.into(), answer: word.into(), time };
        lock(&self.pool.asked).push(asked);
        let reply = match answer.as_deref().map(str::trim) {
            Ok("unsat") => Reply::Unsat,
            Ok("sat") if values == 0 => Reply::Sat(Vec::new()),
            Ok("sat") => {
                let answer = process.ask(&request_values(values), PATIENCE).unwrap_or_default();
                let found = Some(parse_values(&answer)).filter(|found| found.len() == values);
                Reply::Sat(found.ok_or_else(|| failed(&format!("it gives no model: {answer}")))?)
            }
            Ok(other) if other != "unknown" && !other.contains("memory") => {
                return Err(failed(other));
            }
            // A solver that has ended has most likely run out of memory.
            _ => return Ok(Reply::None(limit)),
        };
        self.process = Some(process);
        Ok(reply)
    }
}

/// Values that satisfy a query. What the query does not mention is 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    values: FxHashMap<Term, Term>,
    /// The array, the address and the contents of each byte of memory that the query reads.
    pub(super) bytes: Vec<(u32, Term, Term)>,
}

impl Model {
    fn new(observed: Vec<Term>, values: Vec<Number>) -> Model {
        let constants = observed.iter().zip(values).map(|(&term, value)| (term, term.like(value)));
        let values: FxHashMap<_, _> = constants.collect();
        let byte = |term: &Term| match term.node() {
            Node { op: Op::Byte(array), args: [Some(address), ..], .. } => {
                Some((array, *values.get(&address).unwrap_or(&address), values[term]))
            }
            _ => None,
        };
        let bytes = observed.iter().filter_map(byte).collect();
        Model { values, bytes }
    }

    /// `term` with the model's values for all variables but those that are `open`. A byte that the
    /// model lacks is `unknown`.
    pub(super) fn apply(&self, term: Term, open: &[Term], unknown: impl Fn() -> Term) -> Term {
        let replace = |term: Term| match term.node() {
            Node { op: Op::Variable(_), .. } if !open.contains(&term) => {
                Some(self.values.get(&term).copied().unwrap_or_else(|| term.like(0)))
            }
            Node { op: Op::Byte(array), args: [Some(address), ..], .. } => {
                let known = self.bytes.iter().filter(|byte| byte.0 == array);
                Some(
                    known
                        .fold(unknown(), |rest, &(_, at, byte)| address.equals(at).ite(byte, rest)),
                )
            }
            _ => None,
        };
        Term::rewrite(&[term], replace)[0]
    }

    /// The value of `term`, unsigned. One that needs the theory of floats must have been wanted.
    pub(super) fn value(&self, term: Term) -> Number {
        let known = self.values.get(&term).copied();
        let constant = known.unwrap_or_else(|| self.apply(term, &[], || Term::int(9, 0)));
        constant.constant().unwrap_or(Number::ZERO)
    }

    pub(super) fn holds(&self, term: Term) -> bool {
        !self.value(term).is_zero()
    }
}
