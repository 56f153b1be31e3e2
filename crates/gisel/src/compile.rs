//! Takes each function of a module of LLVM IR through all the stages.

use crate::links::{Links, RecentLinks};
use crate::{
    BundledTarget, LowerError, LowerScratch, LowerStats, Lowerer, Stage, Tables, Trace, ordered,
};
use gisel_combine::Helpers;
use gisel_emit::{Code, EmitError, Emitter};
use gisel_llvm::{Body, Module, Place, Translator};
use gisel_mir::Function;
use gisel_targets::{
    TargetHooks,
    subtarget::{baseline_features, for_emitter},
};
use gisel_vm::{Features, Hooks, Inst, Ir, LoadError};
use gisel_vm::{bytecode::Sources, ir::UnknownFeature};
use std::time::{Duration, Instant};
use std::{fmt, ops::AddAssign, sync::Arc};

/// Small functions go to a thread together, until they have this many bytes.
const BATCH_BYTES: usize = 32 << 10;

/// Compiles a module of LLVM IR to a relocatable ELF file, as `gisel emit` does.
///
/// ```
/// use gisel::{BundledTarget, CompileOptions, llvm::Module};
///
/// let module = Module::new("define i32 @main() { ret i32 42 }".into())?;
/// let (object, stats) = gisel::compile_module(module, BundledTarget::X86_64, &CompileOptions::default())?;
/// assert!(object.starts_with(b"\x7fELF") && stats.functions == 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile_module(
    mut module: Module,
    target: BundledTarget,
    options: &CompileOptions,
) -> Result<(Vec<u8>, CompileStats), CompileError> {
    match module.triple() {
        None => module.set_triple(&target.triple()),
        Some(triple) => {
            if BundledTarget::of_triple(triple) != Some(target)
                || gisel_targets::check_system(triple).is_err()
            {
                return Err(CompileError::Triple(triple.into()));
            }
        }
    }
    let mut tables = Tables::of(target).map_err(CompileError::Load)?;
    tables.combine.take_if(|_| !options.optimize);
    let target = tables.select.target();
    let driver = Driver {
        translator: &Translator::new(&module, target.clone())?,
        tables: &tables,
        links: Links::new(target, &options.features).map_err(CompileError::Feature)?,
        hooks: &|| TargetHooks::new(target),
        helpers: &Helpers::library,
        goal: Goal::Object,
        options,
        trace: None,
    };
    let mut collected = Collected::default();
    driver.run(|batch| collected.add(batch))?;
    Ok((driver.object(&mut collected)?, collected.stats))
}

/// How [`compile_module`] is to work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompileOptions {
    /// Whether to run the combiners and the better allocator of registers. It is on at first.
    pub optimize: bool,
    /// Whether to put each allocation of registers through a checker, which is slow.
    pub verify: bool,
    /// Features such as `+popcnt,-sse4.1`, which apply after those that each function names.
    pub features: String,
    /// How many functions to work on at once; one at first. The object does not depend on it.
    pub threads: usize,
}

impl Default for CompileOptions {
    fn default() -> CompileOptions {
        CompileOptions { optimize: true, verify: false, features: String::new(), threads: 1 }
    }
}

/// Why a module is not compiled.
#[derive(Debug)]
#[non_exhaustive]
pub enum CompileError {
    /// The text has a fault, or asks for something that is not supported.
    Read(gisel_llvm::Error),
    /// A stage has failed on a function.
    Function(Box<FunctionError>),
    /// The target has no emitter, or the object cannot be made.
    Emit(EmitError),
    /// The module is for this triple, which is not the target's on Linux.
    Triple(String),
    /// The options name a feature that the target lacks.
    Feature(UnknownFeature),
    /// A bundled table does not load.
    Load(LoadError),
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
            CompileError::Emit(error) => error.fmt(f),
            CompileError::Triple(triple) => write!(f, "the module is for another target, {triple}"),
            CompileError::Feature(error) => error.fmt(f),
            CompileError::Load(error) => error.fmt(f),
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
    /// The time to put code and data together in the object.
    pub object_time: Duration,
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
        self.object_time += other.object_time;
    }
}

/// How far functions are taken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// To MIR as this stage leaves it, or as the translator does.
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the command line stops early")
    )]
    Mir(Option<Stage>),
    Object,
}

/// What became of some functions that follow each other.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) mir: String,
    pub(crate) traces: Vec<String>,
    code: Vec<Code>,
    /// That of the first function.
    emitter: Option<Arc<Emitter>>,
    stats: CompileStats,
    failure: Option<CompileError>,
}

/// What the batches so far have come to.
#[derive(Default)]
pub(crate) struct Collected {
    code: Vec<Code>,
    emitter: Option<Arc<Emitter>>,
    pub(crate) stats: CompileStats,
}

impl Collected {
    pub(crate) fn add(&mut self, batch: Batch) -> Result<(), CompileError> {
        self.code.extend(batch.code);
        self.emitter = self.emitter.take().or(batch.emitter);
        self.stats += batch.stats;
        batch.failure.map_or(Ok(()), Err)
    }
}

/// The stages for one set of features.
pub(crate) struct Linked<K> {
    lowerer: Lowerer<K>,
    /// Only if the goal is an object.
    emitter: Option<Arc<Emitter>>,
}

/// All that the threads share.
pub(crate) struct Driver<'a, K> {
    pub(crate) translator: &'a Translator<'a>,
    pub(crate) tables: &'a Tables,
    pub(crate) links: Links<Linked<K>>,
    pub(crate) hooks: &'a (dyn Fn() -> K + Sync),
    pub(crate) helpers: &'a (dyn Fn() -> Helpers + Sync),
    pub(crate) goal: Goal,
    pub(crate) options: &'a CompileOptions,
    /// For a trace: the sources of the combine rules and of the selection rules, and whether it is detailed.
    pub(crate) trace: Option<([Sources; 2], bool)>,
}

struct Worker<'a, K> {
    driver: &'a Driver<'a, K>,
    translator: gisel_llvm::Worker<'a>,
    function: Function,
    scratch: (LowerScratch, gisel_emit::Scratch),
    recent: RecentLinks<Linked<K>>,
    /// When the last piece of work ended.
    clock: Instant,
}

impl<'a, K: Hooks<Function> + Send + Sync> Driver<'a, K> {
    /// Gives `consume` the functions in the order of the text, whatever the number of threads.
    pub(crate) fn run<E: Send>(
        &'a self,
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
                scratch: Default::default(),
                recent: RecentLinks::default(),
                clock: Instant::now(),
            };
            move |bodies| worker.batch(bodies)
        };
        ordered::map(self.options.threads.max(1), batches, make_worker, consume)
    }

    /// The object of a module whose functions have all been collected.
    pub(crate) fn object(&self, collected: &mut Collected) -> Result<Vec<u8>, CompileError> {
        let usual = || self.emitter(&baseline_features(self.tables.select.target()));
        let (emitter, start) = (collected.emitter.take().map_or_else(usual, Ok)?, Instant::now());
        let object = emitter.object(self.translator.unit(), &collected.code);
        collected.stats.object_time = start.elapsed();
        object.map_err(CompileError::Emit)
    }
}

impl<K> Driver<'_, K> {
    fn emitter(&self, features: &Features) -> Result<Arc<Emitter>, CompileError> {
        let emitter =
            gisel_targets::emitter(&self.tables.select, features).map_err(CompileError::Emit)?;
        Ok(Arc::new(emitter.verifying(self.options.verify)))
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
        let Driver { links, goal, .. } = self.driver;
        let translated = self.translator.translate(body)?;
        batch.stats.functions += 1;
        batch.stats.instructions += translated.num_insts() as u64;
        self.translator.recycle(self.function.assign(translated, gisel_mir::Stage::Generic));
        batch.stats.translate_time += self.lap();

        let (last, mut emitter) =
            (if let Goal::Mir(last) = *goal { last } else { Some(Stage::Select) }, None);
        if let Some(last) = last {
            let mut recent = std::mem::take(&mut self.recent);
            let linked = links.get(&self.function, &mut recent, |features| self.link(features))?;
            (self.recent, emitter) = (recent, linked.emitter.clone());
            batch.stats.link_time += self.lap();
            for stage in Stage::ALL.into_iter().filter(|&stage| stage <= last) {
                self.run_stage(&linked.lowerer, stage, batch)?;
                batch.stats.stage_times[stage as usize] += self.lap();
            }
        }
        match emitter {
            Some(emitter) => {
                let code = emitter.emit(&self.function, &mut self.scratch.1);
                batch.code.push(code.map_err(|error| match error {
                    EmitError::Function { cause, .. } => self.failure(cause.to_string(), None),
                    _ => CompileError::Emit(error),
                })?);
                batch.emitter.get_or_insert(emitter);
            }
            None => self.function.write(&mut batch.mir),
        }
        batch.stats.emit_time += self.lap();
        Ok(())
    }

    fn link(&self, features: &Features) -> Result<Linked<K>, CompileError> {
        let Driver { tables, hooks, helpers, goal, .. } = self.driver;
        let emitter = (*goal == Goal::Object).then(|| self.driver.emitter(features)).transpose()?;
        let emitting = emitter.as_ref().map(|_| for_emitter(tables.select.target(), features));
        let lowerer =
            Lowerer::with_tables(tables, emitting.as_ref().unwrap_or(features), hooks(), helpers);
        Ok(Linked { lowerer: lowerer.map_err(|error| self.lowering_failure(&error))?, emitter })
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
        let result = lowerer.run(stage, &mut self.function, &mut self.scratch.0, trace.as_mut());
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
