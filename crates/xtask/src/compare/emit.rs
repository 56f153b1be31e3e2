//! The rows that set all of `gisel emit`, and the code that it makes, beside llc.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::chart::Point;
use super::{Bench, Goal, Unit};
use crate::llvm::{self, Build, Level, Target};
use crate::process::Call;
use crate::workloads::Workload;

/// Each compiler and its level. Only the first two are run for another machine than this.
const SIDES: [(&str, &str); 4] =
    [("gisel", "-O2"), ("llc", "-O2"), ("gisel", "-O0"), ("llc", "-O0")];

impl Bench<'_> {
    fn emit_call(&self, (compiler, level): (&str, &str), input: &Path) -> (Call, PathBuf) {
        let call = match compiler {
            "gisel" => Call::new(&self.gisel).args(["emit", "-j1"]),
            _ => Call::new(llvm::LLC).args(["-filetype=obj", "-relocation-model=pic"]),
        };
        let object = self.folder.join(format!("{compiler}{level}.o"));
        (call.arg(level).arg(input).arg("-o").arg(&object), object)
    }

    /// The least time and the least peak of memory of each call, taken in turn.
    fn costs(&self, calls: &[Call]) -> Result<Vec<[f64; 2]>> {
        let mut best = vec![[f64::INFINITY; 2]; calls.len()];
        for _ in 0..self.options.runs {
            for (best, call) in best.iter_mut().zip(calls) {
                let cost = self.cost(call)?;
                *best = [best[0].min(cost.seconds), best[1].min(cost.peak_bytes)];
            }
        }
        Ok(best)
    }
}

/// Each side gets the same IR from `-O2`, and one thread. Other machines get only SQLite, or zlib.
pub(super) fn emit(bench: &mut Bench<'_>) -> Result<()> {
    let mut logarithms = Vec::new();
    for target in Target::EMITTED {
        let is_native = Workload::Rust.suits(target);
        let largest =
            if Workload::Sqlite.suits(target) { Workload::Sqlite } else { Workload::Zlib };
        for &workload in Workload::value_variants().iter().filter(|&&it| is_native || it == largest)
        {
            let sides = &SIDES[..if is_native { 4 } else { 2 }];
            logarithms.extend(program(bench, workload, target, sides)?);
        }
    }
    if !logarithms.is_empty() {
        let mean = |side: usize, figure: usize| {
            (logarithms.iter().map(|it| it[side][figure]).sum::<f64>() / logarithms.len() as f64)
                .exp()
        };
        bench.print(
            "run time, geometric mean",
            Unit::Seconds,
            [mean(0, 1), mean(1, 1)],
            Goal::Within(1.15),
        );
        let point = |(at, (compiler, level))| Point {
            name: format!("{compiler} {level}"),
            compile: mean(at, 0),
            run: mean(at, 1),
        };
        bench.points = SIDES.into_iter().enumerate().map(point).collect();
    }
    Ok(())
}

/// Where the code runs natively, gives for each side the logarithms of the times to compile and to run.
fn program(
    bench: &mut Bench<'_>,
    workload: Workload,
    target: Target,
    sides: &[(&str, &str)],
) -> Result<Option<Vec<[f64; 2]>>> {
    let (build, name) = (Build::new(target, Level::O2), llvm::spelling(&workload));
    let module = workload.module(&build)?;
    let input = module.make()?;
    let (calls, objects): (Vec<_>, Vec<_>) =
        sides.iter().map(|&side| bench.emit_call(side, input)).unzip();
    let costs = bench.costs(&calls)?;
    let sizes =
        [llvm::text_bytes([&*objects[0]])? as f64, llvm::text_bytes([&*objects[1]])? as f64];
    let mut print = |work: &str, unit, figures, goal| {
        bench.print(&format!("{work}: {name}, {target}"), unit, figures, goal)
    };
    print("emit, beside llc -O2", Unit::Seconds, [costs[0][0], costs[1][0]], Goal::Faster(10.0));
    print("its memory", Unit::Bytes, [costs[0][1], costs[1][1]], Goal::Within(0.5));
    print("its .text", Unit::Bytes, sizes, Goal::Within(1.15));
    let [ours, _, quick, theirs] = costs[..] else { return Ok(None) };
    print("emit, beside llc -O0", Unit::Seconds, [ours[0], theirs[0]], Goal::Faster(1.5));
    print("emit -O0, beside llc -O0", Unit::Seconds, [quick[0], theirs[0]], Goal::Faster(3.0));

    let runs =
        objects.iter().map(|object| workload.link(&build, object)).collect::<Result<Vec<_>>>()?;
    let outputs = runs.iter().map(|run| run.clone().read()).collect::<Result<Vec<_>>>()?;
    ensure!(
        outputs.iter().all(|it| *it == outputs[0]),
        "the builds of {name} do not print the same"
    );
    let times = bench.costs(&runs)?;
    bench.print(
        &format!("run time: {name}"),
        Unit::Seconds,
        [times[0][0], times[1][0]],
        Goal::Within(1.3),
    );
    if workload == Workload::Sqlite {
        let two =
            Call::new(&bench.gisel).args(["emit", "-j2"]).arg(input).arg("-o").arg(&objects[0]);
        let times = bench.costs(&[two, calls[0].clone()])?;
        bench.print(
            "emit with two threads, beside one: sqlite",
            Unit::Seconds,
            [times[0][0], times[1][0]],
            Goal::Faster(1.7),
        );
    }
    Ok(Some(costs.iter().zip(times).map(|(compile, run)| [compile[0].ln(), run[0].ln()]).collect()))
}

/// A step of a chain, from `%v{n}` to `%v{m}`.
const STEP: &str = "%p{n} = getelementptr i64, ptr %p, i64 %v{n}\n%l{n} = load i64, ptr %p{n}\n\
                    %c{n} = call i64 @g(i64 %l{n})\n%v{m} = xor i64 %c{n}, %v{n}\n";

/// LLVM IR that grows in one way with `count`.
fn grown(way: &str, count: usize) -> String {
    let step = |n: usize| STEP.replace("{n}", &n.to_string()).replace("{m}", &(n + 1).to_string());
    let start = |name: usize| format!("define i64 @f{name}(ptr %p, i64 %v0) {{\nb0:\n");
    let mut text = String::from("declare i64 @g(i64)\n");
    match way {
        "more functions" => (0..count / 10).for_each(|name| {
            text.extend([start(name), (0..10).map(step).collect(), "ret i64 %v10\n}\n".into()]);
        }),
        "one long block" => text.extend([
            start(0),
            (0..count).map(step).collect(),
            format!("ret i64 %v{count}\n}}\n"),
        ]),
        "many blocks" => {
            text += &start(0);
            for (n, m) in (0..count).zip(1..) {
                let skipped = format!(
                    "%t{n} = icmp sgt i64 %v{n}, %v0\nbr i1 %t{n}, label %a{n}, label %b{m}\na{n}:\n"
                );
                let step = step(n).replace(&format!("%v{m} ="), &format!("%w{n} ="));
                let joined = format!(
                    "br label %b{m}\nb{m}:\n%v{m} = phi i64 [%w{n}, %a{n}], [%v{n}, %b{n}]\n"
                );
                text.extend([skipped, step, joined]);
            }
            _ = write!(text, "ret i64 %v{count}\n}}\n");
        }
        _ => {
            text.extend([start(0), "switch i64 %v0, label %end [\n".into()]);
            // Dense runs with gaps between them give both tables and comparisons.
            text.extend(
                (0..count).map(|n| format!("i64 {}, label %b{}\n", n + n / 50 * 1000, n + 1)),
            );
            text += "]\n";
            text.extend(
                (1..=count)
                    .map(|n| format!("b{n}:\n%c{n} = call i64 @g(i64 {n})\nbr label %end\n")),
            );
            text += "end:\n%r = phi i64 [%v0, %b0]";
            text.extend((1..=count).map(|n| format!(", [%c{n}, %b{n}]")));
            text += "\nret i64 %r\n}\n";
        }
    }
    text
}

pub(super) fn scale(bench: &mut Bench<'_>) -> Result<()> {
    for way in ["more functions", "one long block", "many blocks", "one large switch"] {
        let call = |count: usize| -> Result<Call> {
            let input = bench.folder.join(format!("{count}.ll"));
            std::fs::write(&input, grown(way, count))?;
            Ok(bench.emit_call(SIDES[0], &input).0.args(["--target", "x86_64"]))
        };
        let calls = [call(200_000)?, call(20_000)?];
        bench.print_growth(&format!("emit, {way}"), calls, 12.0)?;
    }
    Ok(())
}
