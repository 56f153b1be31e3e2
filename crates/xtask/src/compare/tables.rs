//! The rows on LLVM's own target descriptions.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::generated::{self, SHAPES};
use super::{Bench, Goal, Unit};
use crate::llvm::{Stage, Target};
use crate::process::{self, Call};
use crate::{mir, workspace};

/// The `llvm/` folder of a source tree.
const TREE: &str = "GISEL_LLVM_TREE";
/// The tools of the same version.
const TOOLS: &str = "GISEL_LLVM_BIN";

const LARGE_TABLE_FUNCTIONS: usize = 1000;
const LARGE_TABLE_SHAPES_PER_FUNCTION: usize = 200;

/// The arguments that name a target's description, for llvm-tblgen and gisel alike.
fn description(tree: &Path, target: &str) -> Vec<PathBuf> {
    let folder = tree.join("lib/Target").join(target);
    let top = match target {
        "RISCV" => "RISCVGISel",
        "PowerPC" => "PPC",
        other => other,
    };
    vec![folder.join(format!("{top}.td")), "-I".into(), folder, "-I".into(), tree.join("include")]
}

pub(super) fn compile(bench: &mut Bench<'_>) -> Result<()> {
    let (Some(tree), Some(tools)) = (env::var_os(TREE), env::var_os(TOOLS)) else {
        bench.skip("compiling LLVM's targets", &format!("{TREE} and {TOOLS}"));
        return Ok(());
    };
    let [table, report, generated] =
        ["table.gmt", "report.json", "table.inc"].map(|name| bench.folder.join(name));
    for target in &bench.options.llvm_target {
        let description = description(tree.as_ref(), target);
        let ours = Call::new(&bench.gisel).arg("compile").args(&description).arg("-o").arg(&table);
        let peer = Call::new(Path::new(&tools).join("llvm-tblgen")).arg("-gen-global-isel");
        let peer = peer.args(&description).arg("-o").arg(&generated);
        let [our_time, peer_time, our_peak, peer_peak] = bench.best(|| {
            let (ours, peer) = (bench.cost(&ours)?, bench.cost(&peer)?);
            Ok([ours.seconds, peer.seconds, ours.peak_bytes, peer.peak_bytes])
        })?;
        ours.arg("--report").arg(&report).run()?;
        let sizes = [workspace::figure(&report, "table_bytes")?, llvm_table_bytes(&generated)?];

        let label = |work| format!("{work}: {target}");
        bench.print(
            &label("compile time"),
            Unit::Seconds,
            [our_time, peer_time],
            Goal::Faster(3.0),
        );
        bench.print(
            &label("compile memory"),
            Unit::Bytes,
            [our_peak, peer_peak],
            Goal::Within(0.5),
        );
        bench.print(&label("table size"), Unit::Bytes, sizes, Goal::Within(0.5));
    }
    Ok(())
}

/// llvm-tblgen states the size in a comment after the table.
fn llvm_table_bytes(generated: &Path) -> Result<f64> {
    let text = process::read(generated)?;
    let size = text.rsplit_once("// Size: ").and_then(|(_, rest)| rest.split_once(" bytes"));
    size.and_then(|(bytes, _)| bytes.parse().ok()).context("llvm-tblgen's output states no size")
}

pub(super) fn large_table(bench: &mut Bench<'_>) -> Result<()> {
    let Some(tree) = env::var_os(TREE) else {
        bench.skip("LLVM's RISC-V table against the bundled one", TREE);
        return Ok(());
    };
    let (table, input) = (bench.folder.join("riscv.gmt"), bench.folder.join("input.mir"));
    let compile = Call::new(&bench.gisel).arg("compile").args(description(tree.as_ref(), "RISCV"));
    compile.arg("-o").arg(&table).run()?;
    let bundled = bench.gisel(Stage::Select, &input, 1).args(["--target", "riscv64"]);
    let large = bundled.clone().arg("--table").arg(&table);

    // LLVM leaves much to C++, so first find the shapes that both tables take whole.
    let write = |shapes: &[&str], functions, length| {
        fs::write(
            &input,
            generated::module(Target::Riscv64, Stage::Select, shapes, functions, length),
        )
    };
    let takes_whole = |select: &Call| -> Result<bool> {
        select.clone().arg("--partial").run()?;
        let output = process::read(&bench.output())?;
        Ok(!mir::File::parse(&output).functions.iter().any(|f| f.has_generic_instructions()))
    };
    let mut shared = Vec::new();
    for shape in SHAPES {
        write(&[shape], 1, 1)?;
        if takes_whole(&bundled)? && takes_whole(&large)? {
            shared.push(shape);
        }
    }
    ensure!(!shared.is_empty(), "the two tables take no shape in common");

    write(&shared, LARGE_TABLE_FUNCTIONS, LARGE_TABLE_SHAPES_PER_FUNCTION)?;
    let times = bench.best(|| Ok([bench.pass_seconds(&large)?, bench.pass_seconds(&bundled)?]))?;
    let (shared, all) = (shared.len(), SHAPES.len());
    let work = format!("LLVM's RISC-V table against the bundled one: {shared} of {all} shapes");
    bench.print(&work, Unit::Seconds, times, Goal::Within(1.2));
    Ok(())
}
