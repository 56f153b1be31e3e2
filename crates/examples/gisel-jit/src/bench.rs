//! Our selection beside Cranelift's lowering, on the same functions.

use crate::Failure;
use crate::generate::function;
use crate::jit::Jit;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::timing::{Pass, Profiler, set_thread_profiler};
use cranelift_codegen::{Context, ir::Function};
use std::any::Any;
use std::cell::Cell;
use std::io::Write;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The two sides compile all the functions this often. Each function's best time counts.
const ROUNDS: usize = 5;

const WHAT_COUNTS: &str = "\
Both sides compile each function to bytes, in turn. Neither time includes checking that the function
is valid, or work that is done once, such as linking the table. Both reuse their buffers.
gisel's selection includes indexing definitions and operands, resolving aliases, ordering the blocks,
counting uses, matching, hooks, dropping dead code, and building a function with its phis and
edges. It leaves out collecting the allocator's operands, which the emitter does.
Cranelift's lowering (opt_level=none) includes matching, dropping dead code, building and reversing
VCode, and collecting the operands and predecessors that regalloc2 reads. It leaves out
legalizing (which expands `_imm` and `stack_` instructions), resolving aliases,
removing unreachable code, ordering the blocks and finding edges to split, and `Lower::new`,
which counts uses and allocates VCode.
The rows `to bytes` leave out none of those.";

/// Times "VCode lowering". Cranelift's own profiler reports only whole milliseconds.
struct LoweringTime(Rc<Cell<Duration>>);

struct Running(Rc<Cell<Duration>>, Instant);

impl Profiler for LoweringTime {
    fn start_pass(&self, pass: Pass) -> Box<dyn Any> {
        match pass {
            Pass::vcode_lower => Box::new(Running(self.0.clone(), Instant::now())),
            _ => Box::new(()),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.set(self.1.elapsed());
    }
}

pub(crate) fn cranelift_target(
    level: &str,
    features: &[String],
) -> Result<OwnedTargetIsa, Failure> {
    let mut shared = settings::builder();
    shared.set("opt_level", level)?;
    shared.set("enable_verifier", "false")?;
    // Our side allows any number of results, and Cranelift only so.
    shared.enable("enable_multi_ret_implicit_sret")?;
    let mut target = isa::lookup_by_name("x86_64-unknown-linux-gnu")?;
    for feature in features {
        target.enable(&format!("has_{feature}"))?;
    }
    // Cranelift takes popcnt only with this.
    target.enable("has_sse42")?;
    Ok(target.finish(settings::Flags::new(shared))?)
}

/// For one function.
#[derive(Clone, Copy)]
struct Best {
    selecting: Duration,
    ours: Duration,
    lowering: Duration,
    theirs: Duration,
}

/// The number of instructions.
pub(crate) fn size(func: &Function) -> usize {
    func.layout.blocks().flat_map(|it| func.layout.block_insts(it)).count()
}

pub(crate) fn run(
    jit: &mut Jit,
    features: &[String],
    seeds: Range<u64>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let functions: Vec<_> = seeds.map(function).collect();
    let (target, lowering) =
        (cranelift_target("none", features)?, Rc::new(Cell::new(Duration::MAX)));
    set_thread_profiler(Box::new(LoweringTime(lowering.clone())));

    let never = Duration::MAX;
    let mut bests = vec![
        Best { selecting: never, lowering: never, ours: never, theirs: never };
        functions.len()
    ];
    let (mut context, mut our_bytes, mut their_bytes) = (Context::new(), 0, 0);
    for _ in 0..ROUNDS {
        (our_bytes, their_bytes) = (0, 0);
        for (func, best) in functions.iter().zip(&mut bests) {
            let ours = jit.compile(func)?;
            our_bytes += ours.code.text.len() + ours.code.data.len();
            best.selecting = best.selecting.min(ours.selecting);
            best.ours = best.ours.min(ours.selecting + ours.emitting);

            context.clear();
            context.func = func.clone();
            let start = Instant::now();
            let theirs = context.compile(&*target, &mut ControlPlane::default());
            best.theirs = best.theirs.min(start.elapsed());
            their_bytes += theirs.map_err(|error| error.inner)?.code_buffer().len();
            best.lowering = best.lowering.min(lowering.get());
        }
    }

    let insts: usize = functions.iter().map(size).sum();
    let total =
        |time: fn(&Best) -> Duration| bests.iter().map(time).sum::<Duration>().as_secs_f64();
    let (lowering, whole) = (total(|it| it.lowering), total(|it| it.theirs));
    writeln!(out, "{} functions, {insts} instructions, features {features:?}\n", functions.len())?;
    writeln!(out, "| stage | ms | ns an instruction | of Cranelift's |\n|---|---|---|---|")?;
    for (stage, time, theirs) in [
        (format!("Cranelift: {}", Pass::vcode_lower), lowering, lowering),
        ("gisel: selection".into(), total(|it| it.selecting), lowering),
        ("Cranelift: to bytes".into(), whole, whole),
        ("gisel: to bytes".into(), total(|it| it.ours), whole),
    ] {
        let (ms, each) = (time * 1e3, time * 1e9 / insts as f64);
        writeln!(out, "| {stage} | {ms:.2} | {each:.1} | {:.2} |", time / theirs)?;
    }
    writeln!(out, "\nCode: {our_bytes} bytes from gisel, {their_bytes} from Cranelift.")?;
    writeln!(out, "\n{WHAT_COUNTS}")?;
    if cfg!(debug_assertions) {
        writeln!(out, "\nThis is a debug build, so the times mean little: use --release.")?;
    }
    Ok(())
}
