//! The row that sets all of `gisel emit` beside all of llc.

use std::path::Path;

use anyhow::Result;

use super::{Bench, Goal, Unit};
use crate::corpus::{Kind, Program};
use crate::llvm::{self, Build, Level, Target};
use crate::process::Call;

/// Each side gets SQLite as clang -O2 leaves it, and one thread.
pub(super) fn emit(bench: &mut Bench<'_>) -> Result<()> {
    for target in Target::EMITTED {
        let text = Program::new(Kind::Sqlite, 0)?.main_text(&Build::new(target, Level::O2));
        let (input, object) = (text.make()?, |name: &str| bench.folder.join(format!("{name}.o")));
        let [ours, theirs, quick] = ["gisel", "llc", "quick"].map(object);
        let gisel = |level: &str, output: &Path| {
            Call::new(&bench.gisel).args(["emit", level]).arg(input).arg("-o").arg(output)
        };
        let llc = |level: &str, output: &Path| {
            let call = Call::new(llvm::LLC).args([level, "-filetype=obj", "-relocation-model=pic"]);
            call.arg(input).arg("-o").arg(output)
        };
        let calls =
            [gisel("-O2", &ours), llc("-O2", &theirs), gisel("-O0", &quick), llc("-O0", &quick)];
        let [time, llc_time, quick_time, quick_llc_time, peak, llc_peak] = bench.best(|| {
            let costs = calls.iter().map(|call| bench.cost(call)).collect::<Result<Vec<_>>>()?;
            let [a, b, c, d] = std::array::from_fn(|at| costs[at].seconds);
            Ok([a, b, c, d, costs[0].peak_bytes, costs[1].peak_bytes])
        })?;
        let sizes = [llvm::text_bytes([&*ours])? as f64, llvm::text_bytes([&*theirs])? as f64];
        let rows = [
            ("emit, beside llc -O2", Unit::Seconds, [time, llc_time], Goal::Faster(6.0)),
            ("emit, beside llc -O0", Unit::Seconds, [time, quick_llc_time], Goal::Faster(1.0)),
            (
                "emit -O0, beside llc -O0",
                Unit::Seconds,
                [quick_time, quick_llc_time],
                Goal::Faster(1.0),
            ),
            ("memory of emit, beside llc -O2", Unit::Bytes, [peak, llc_peak], Goal::Within(1.0)),
            (".text of emit, beside llc -O2", Unit::Bytes, sizes, Goal::Within(1.3)),
        ];
        for (work, unit, figures, goal) in rows {
            bench.print(&format!("{work}: SQLite, {target}"), unit, figures, goal);
        }
    }
    Ok(())
}
