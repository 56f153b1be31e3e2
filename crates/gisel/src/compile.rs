//! Takes each function of a module of LLVM IR through all the stages.

use crate::links::{Links, RecentLinks};
use crate::{LowerError, LowerScratch, LowerStats, Lowerer, Stage, Tables, Trace, ordered};
use gisel_combine::Helpers;
use gisel_llvm::{Body, Place, Translator};
use gisel_mir::Function;
use gisel_vm::bytecode::Sources;
use gisel_vm::{Hooks, Inst, Ir};
use std::time::{Duration, Instant};
use std::{fmt, ops::AddAssign};

/// Small functions go to a thread together, until they have this many bytes.
const BATCH_BYTES: usize = 32 << 10;

/// Why a module is not compiled.
#[derive(Debug)]
#[non_exhaustive]
pub enum CompileError {
    /// The text has a fault, or asks for something that is not supported.
    Read(gisel_llvm::Error),
    /// A stage has failed on a function.
    Function(Box<FunctionError>),
}

/// The failure of a stage on one function.
#[derive(Debug)]
#[non_exhaustive]
pub struct FunctionError {
    /// The function's name.
    pub function: String,
    /// The cause.
    pub message: String,
    /// The instruction of LLVM IR at fault, or else the function's name.
    pub place: Option<Place>,
    /// What that instruction had become, in MIR.
    pub instruction: Option<String>,
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CompileError::Read(error) => error.fmt(f),
            CompileError::Function(error) => {
                if let Some(place) = &error.place {
                    write!(f, "{}:{}: ", place.line, place.column())?;
                }
                write!(f, "in `{}`: {}", error.function, error.message)
            }
        }
    }
}

impl std::error::Error for CompileError {}

impl From<gisel_llvm::Error> for CompileError {
    fn from(error: gisel_llvm::Error) -> CompileError {
        CompileError::Read(error)
    }
}

/// What the compilation of a module has done. Times are summed over all threads.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CompileStats {
    /// How many functions it has.
    pub functions: u64,
    /// How many generic instructions they were translated to.
    pub instructions: u64,
    /// What the stages from there to selection have done.
    pub lowering: LowerStats,
    /// The time to read and translate their bodies.
    pub translate_time: Duration,
    /// The time to link tables.
    pub link_time: Duration,
    /// The time of each of [`Stage::ALL`].
    pub stage_times: [Duration; Stage::ALL.len()],
    /// The time to write each function, as machine code or as MIR.
    pub emit_time: Duration,
}

impl AddAssign for CompileStats {
    fn add_assign(&mut self, other: CompileStats) {
        self.functions += other.functions;
        self.instructions += other.instructions;
        self.lowering += other.lowering;
        self.translate_time += other.translate_time;
        self.link_time += other.link_time;
        self.stage_times.iter_mut().zip(other.stage_times).for_each(|(all, more)| *all += more);
        self.emit_time += other.emit_time;
    }
}

/// How far functions are taken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// To MIR as this stage leaves it, or as the translator does.
    Mir(Option<Stage>),
}

/// What became of some functions that follow each other.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) mir: String,
    pub(crate) traces: Vec<String>,
    pub(crate) stats: CompileStats,
    pub(crate) failure: Option<CompileError>,
}

/// All that the threads share.
pub(crate) struct Driver<'a, K> {
    pub(crate) translator: &'a Translator<'a>,
    pub(crate) tables: &'a Tables,
    pub(crate) links: Links<Lowerer<K>>,
    pub(crate) hooks: &'a (dyn Fn() -> K + Sync),
    pub(crate) helpers: &'a (dyn Fn() -> Helpers + Sync),
    pub(crate) goal: Goal,
    /// For a trace: the sources of the combine rules and of the selection rules, and whether it is detailed.
    pub(crate) trace: Option<([Sources; 2], bool)>,
}

struct Worker<'a, K> {
    driver: &'a Driver<'a, K>,
    translator: gisel_llvm::Worker<'a>,
    function: Function,
    scratch: LowerScratch,
    recent: RecentLinks<Lowerer<K>>,
    /// When the last piece of work ended.
    clock: Instant,
}

impl<'a, K: Hooks<Function> + Send + Sync> Driver<'a, K> {
    /// Gives `consume` the functions in the order of the text, whatever the number of threads.
    pub(crate) fn run<E: Send>(
        &'a self,
        threads: usize,
        consume: impl FnMut(Batch) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let mut bytes = 0;
        let batches = self.translator.bodies().split_inclusive(move |body| {
            bytes = if bytes >= BATCH_BYTES { 0 } else { bytes } + body.bytes();
            bytes >= BATCH_BYTES
        });
        let make_worker = || {
            let mut worker = Worker {
                driver: self,
                translator: self.translator.worker(),
                function: Function::new(self.translator.target().clone()),
                scratch: LowerScratch::default(),
                recent: RecentLinks::default(),
                clock: Instant::now(),
            };
            move |bodies| worker.batch(bodies)
        };
        ordered::map(threads, batches, make_worker, consume)
    }
}

impl<K: Hooks<Function>> Worker<'_, K> {
    fn batch(&mut self, bodies: &[Body]) -> Batch {
        let mut batch = Batch::default();
        self.clock = Instant::now();
        batch.failure = bodies.iter().try_for_each(|&body| self.compile(body, &mut batch)).err();
        batch
    }

    /// The time since the last call.
    fn lap(&mut self) -> Duration {
        let start = std::mem::replace(&mut self.clock, Instant::now());
        self.clock - start
    }

    fn compile(&mut self, body: Body, batch: &mut Batch) -> Result<(), CompileError> {
        let Driver { tables, links, hooks, helpers, goal, .. } = self.driver;
        let translated = self.translator.translate(body)?;
        batch.stats.functions += 1;
        batch.stats.instructions += translated.num_insts() as u64;
        self.translator.recycle(self.function.assign(translated, gisel_mir::Stage::Generic));
        batch.stats.translate_time += self.lap();

        let Goal::Mir(last) = *goal;
        if let Some(last) = last {
            let link = |features: &_| Lowerer::with_tables(tables, features, hooks(), helpers);
            let lowerer = links.get(&self.function, &mut self.recent, link);
            let lowerer = lowerer.map_err(|error| self.lowering_failure(&error))?;
            batch.stats.link_time += self.lap();
            for stage in Stage::ALL.into_iter().filter(|&stage| stage <= last) {
                self.run_stage(&lowerer, stage, batch)?;
                batch.stats.stage_times[stage as usize] += self.lap();
            }
        }
        self.function.write(&mut batch.mir);
        batch.stats.emit_time += self.lap();
        Ok(())
    }

    fn run_stage(
        &mut self,
        lowerer: &Lowerer<K>,
        stage: Stage,
        batch: &mut Batch,
    ) -> Result<(), CompileError> {
        let mut trace = self.driver.trace.as_ref().map(|(sources, is_detailed)| {
            let sources = &sources[usize::from(stage == Stage::Select)];
            Trace::new(sources, *is_detailed).with_legalizer(lowerer.legalizer())
        });
        let result = lowerer.run(stage, &mut self.function, &mut self.scratch, trace.as_mut());
        let trace = trace.filter(|trace| !trace.is_empty());
        batch.traces.extend(trace.map(|trace| format!("in `{}`:\n{trace}", self.function.name())));
        batch.stats.lowering += result.map_err(|error| self.lowering_failure(&error))?;
        match stage {
            Stage::Legalize => self.function.reach(gisel_mir::Stage::Legalized),
            Stage::Banks => self.function.reach(gisel_mir::Stage::BanksSelected),
            _ => {}
        }
        Ok(())
    }

    fn lowering_failure(&self, error: &LowerError) -> CompileError {
        match error {
            LowerError::Select(cause) if cause.kind == gisel_vm::SelectErrorKind::NoRule => {
                let opcode = self.function.opcode_name(self.function.opcode(cause.inst));
                self.failure(format!("no rule selects {opcode}"), Some(cause.inst))
            }
            LowerError::Select(cause) => self.failure(cause.to_string(), Some(cause.inst)),
            LowerError::Legalize(cause) => self.failure(cause.to_string(), cause.inst()),
            _ => self.failure(error.to_string(), None),
        }
    }

    fn failure(&self, message: String, inst: Option<Inst>) -> CompileError {
        CompileError::Function(Box::new(FunctionError {
            function: self.function.name().into(),
            message,
            place: self.translator.place(inst.map_or(Inst(0), |inst| self.function.origin(inst))),
            instruction: inst.map(|inst| self.function.inst_text(inst).trim().into()),
        }))
    }
}
