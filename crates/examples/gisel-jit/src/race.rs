//! All of gisel beside all of Cranelift: from a builder to executable memory, and then the code's own time.

mod convention;
mod translate;

use crate::bench::{cranelift_target, size};
use crate::generate::{Shape, arguments, shaped};
use crate::jit::{Jit, enabled};
use crate::native::{Native, enter};
use crate::{Failure, script::integers};
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::{Context, ir::Function, isa::OwnedTargetIsa};
use gisel::ir::unit::{Item, Unit};
use gisel::{BundledTarget, LowerScratch, Lowerer, Stage, builder::FunctionBuilder, emit};
use std::io::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Each side compiles and runs each function this often. The best time of each stage counts.
const ROUNDS: usize = 5;
/// The lists of arguments for one function, and how often it is called with each in one round.
const INPUTS: usize = 8;
const REPEATS: usize = 20;
/// There is one large function for so many small ones.
const SMALL_PER_LARGE: usize = 50;

const WHAT_COUNTS: &str = "\
Each function is compiled and mapped alone, and each side reuses its buffers. gisel's `build` includes
reading Cranelift's function; Cranelift's is only a copy of it. Cranelift's verifier is off. gisel's
`load` also writes and registers unwind tables.";

/// The best time of each stage of one side on one function.
#[derive(Default)]
struct Stopwatch {
    best: Vec<(&'static str, Duration)>,
    last: Option<Instant>,
}

impl Stopwatch {
    fn start(&mut self) {
        self.last = Some(Instant::now());
    }

    fn lap(&mut self, stage: &'static str) {
        let time = self.last.map_or(Duration::MAX, |last| last.elapsed());
        match self.best.iter_mut().find(|it| it.0 == stage) {
            Some((_, best)) => *best = time.min(*best),
            None => self.best.push((stage, time)),
        }
        self.start();
    }
}

/// A function in the convention of [`enter`], and what it must leave in the array for each input.
struct Case {
    func: Function,
    result_bits: Vec<u32>,
    calls: Vec<(Vec<i64>, Vec<i64>)>,
}

impl Case {
    fn new(jit: &mut Jit, seed: u64, shape: Shape) -> Result<Case, Failure> {
        let mut func = shaped(seed, shape);
        let compiled = jit.compile(&func)?;
        let (native, mut calls) = (Native::new(jit, &compiled)?, Vec::new());
        for mut args in arguments(&func, seed).take(INPUTS).map(|it| integers(&it)) {
            let results = native.call(&args)?.map_err(|trap| format!("it traps with {trap}"))?;
            args.resize(args.len().max(results.len()), 0);
            calls.push((args, results));
        }
        convention::pass_by_array(&mut func);
        Ok(Case { func, result_bits: compiled.result_bits, calls })
    }

    /// Checks the code, and then times it.
    fn run(&self, entry: *const u8, watch: &mut Stopwatch) -> Result<(), Failure> {
        let mut passed = Vec::new();
        for (args, wanted) in &self.calls {
            passed.clone_from(args);
            enter(entry, &mut passed);
            let mut results = passed.iter().zip(wanted).zip(&self.result_bits);
            if results.any(|((found, wanted), bits)| (found ^ wanted) << (64 - bits) != 0) {
                return Err(format!("on {args:?} it gives {passed:?}, not {wanted:?}").into());
            }
        }
        watch.start();
        for (args, _) in self.calls.iter().cycle().take(INPUTS * REPEATS) {
            passed.copy_from_slice(args);
            enter(entry, &mut passed);
        }
        watch.lap("run");
        Ok(())
    }
}

/// The stages of a [`gisel::Backend`], apart so that each can be timed.
struct Gisel {
    lowerer: Lowerer,
    emitter: emit::Emitter,
    scratch: (LowerScratch, emit::Scratch),
    spare: gisel::ir::Function,
}

struct Unobserved;
impl<H> gisel::combine::Observer<H> for Unobserved {}
impl<H> gisel::legalize::LegalizeObserver<H> for Unobserved {}
impl<H> gisel_vm::Observer<H> for Unobserved {}

impl Gisel {
    fn new(features: &[String]) -> Result<Gisel, Failure> {
        let table = BundledTarget::X86_64.table()?;
        let features = enabled(table.target(), features)?;
        Ok(Gisel {
            lowerer: Lowerer::new(BundledTarget::X86_64, &features)?,
            emitter: gisel::targets::emitter(&table, &features)?,
            scratch: Default::default(),
            spare: gisel::ir::Function::new(table.target().clone()),
        })
    }

    /// Gives the bytes of code.
    fn time(&mut self, case: &Case, watch: &mut Stopwatch) -> Result<usize, Failure> {
        let spare = std::mem::take(&mut self.spare);
        watch.start();
        let mut function = translate::build(&case.func, FunctionBuilder::reusing("f", spare))?;
        watch.lap("build");
        for stage in Stage::ALL {
            let unobserved = None::<&mut Unobserved>;
            self.lowerer.run(stage, &mut function, &mut self.scratch.0, unobserved)?;
            watch.lap(stage.name());
        }
        let code = [self.emitter.emit(&function, &mut self.scratch.1)?];
        watch.lap("emit");
        let mut unit = Unit::new();
        unit.add(Item::function("f")).expect("the unit has no other item");
        let executable = self.emitter.load(&unit, &code, |_| None)?;
        watch.lap("load");
        self.spare = function;
        case.run(executable.address("f").expect("the unit defines it"), watch)?;
        Ok(code[0].text.len() + code[0].data.len())
    }
}

struct Cranelift(OwnedTargetIsa, Context);

impl Cranelift {
    /// Gives the bytes of code.
    fn time(&mut self, case: &Case, watch: &mut Stopwatch) -> Result<usize, Failure> {
        let Cranelift(target, context) = self;
        watch.start();
        context.clear();
        context.func.clone_from(&case.func);
        watch.lap("build");
        let compiled = context.compile(&**target, &mut ControlPlane::default());
        let code = compiled.map_err(|error| error.inner)?.code_buffer();
        watch.lap("compile");
        let mut memory = memmap2::MmapMut::map_anon(code.len())?;
        memory.copy_from_slice(code);
        let memory = memory.make_exec()?;
        watch.lap("load");
        case.run(memory.as_ptr(), watch)?;
        Ok(code.len())
    }
}

/// Of one side, on all the functions of one size.
#[derive(Default)]
struct Totals {
    stages: Vec<(&'static str, Duration)>,
    bytes: usize,
}

impl Totals {
    fn add(&mut self, watch: &Stopwatch, bytes: usize) {
        self.stages.resize(watch.best.len(), Default::default());
        for (total, &(stage, time)) in self.stages.iter_mut().zip(&watch.best) {
            *total = (stage, total.1 + time);
        }
        self.bytes += bytes;
    }

    /// Writes a row, and gives the microseconds to compile a function and to call one.
    fn report(&self, side: &str, count: usize, out: &mut dyn Write) -> Result<[f64; 2], Failure> {
        let each = |time: Duration| time.as_secs_f64() * 1e6 / count as f64;
        let ((_, run), stages) = self.stages.split_last().ok_or("nothing was timed")?;
        let (compile, run) = (each(stages.iter().map(|it| it.1).sum()), each(*run));
        let (run, bytes) = (run / (INPUTS * REPEATS) as f64, self.bytes / count);
        let parts: Vec<_> = stages.iter().map(|it| format!("{} {:.1}", it.0, each(it.1))).collect();
        writeln!(out, "| {side} | {compile:.1} | {} | {run:.3} | {bytes} |", parts.join(", "))?;
        Ok([compile, run])
    }
}

pub(crate) fn run(
    jit: &mut Jit,
    features: &[String],
    seeds: Range<u64>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut gisel = Gisel::new(features)?;
    let mut cranelift = Cranelift(cranelift_target("speed", features)?, Context::new());
    for (name, statements, depth, step) in
        [("small", 1..4, 1, 1), ("large", 300..400, 3, SMALL_PER_LARGE)]
    {
        let (mut ours, mut theirs) = (Totals::default(), Totals::default());
        let (mut count, mut insts) = (0, 0);
        for seed in seeds.clone().step_by(step) {
            let at = |side| move |error| format!("{side}, on the {name} seed {seed}: {error}");
            let shape = Shape { statements: statements.clone(), depth, may_trap: false };
            let case = Case::new(jit, seed, shape).map_err(at("the JIT"))?;
            let (mut watches, mut bytes) = (<[Stopwatch; 2]>::default(), [0; 2]);
            for _ in 0..ROUNDS {
                bytes[0] = gisel.time(&case, &mut watches[0]).map_err(at("gisel"))?;
                bytes[1] = cranelift.time(&case, &mut watches[1]).map_err(at("Cranelift"))?;
            }
            ours.add(&watches[0], bytes[0]);
            theirs.add(&watches[1], bytes[1]);
            (count, insts) = (count + 1, insts + size(&case.func));
        }
        writeln!(out, "{count} {name} functions, of {} instructions on average\n", insts / count)?;
        writeln!(
            out,
            "| | µs to compile one | by stage | µs a call | bytes |\n|---|---|---|---|---|"
        )?;
        let theirs = theirs.report("Cranelift", count, out)?;
        let ours = ours.report("gisel", count, out)?;
        let (speed, run) = (theirs[0] / ours[0], ours[1] / theirs[1]);
        writeln!(
            out,
            "\ngisel compiles {speed:.2} times as fast; its code takes {run:.2} of the time.\n"
        )?;
    }
    writeln!(out, "{WHAT_COUNTS}")?;
    if cfg!(debug_assertions) {
        writeln!(out, "\nThis is a debug build, so the times mean little: use --release.")?;
    }
    Ok(())
}
