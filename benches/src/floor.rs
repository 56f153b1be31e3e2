//! Times selection of a `.mir` file, and a pass that rewrites it with no matching, and counts the
//! interpreter's opcodes. `cargo xtask compare` reads the last line.

use gisel_benches::{Result, for_each_function, link, rewrite_without_matching, table_for};
use gisel_mir::Function;
use gisel_vm::{Observer, Scratch, SelectStats};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::{Duration, Instant};

/// How often each opcode ran, by the names in it.
#[derive(Default)]
struct Counts(BTreeMap<String, u64>);

impl Observer<Function> for Counts {
    fn step(&mut self, opcode: &dyn Display) {
        let text = opcode.to_string();
        let names: Vec<&str> = text
            .split(' ')
            .filter(|word| ["GI", "test=", "hook="].iter().any(|start| word.starts_with(start)))
            .collect();
        *self.0.entry(names.join(" ")).or_default() += 1;
    }
}

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let text = std::fs::read_to_string(args.next().ok_or("usage: floor FILE.mir [--opcodes]")?)?;
    let selector = link(table_for(&text))?;
    let (mut scratch, mut stats) = (Scratch::new(), SelectStats::default());
    let (mut selecting, mut walking) = (Duration::ZERO, Duration::ZERO);

    for_each_function(&text, selector.table(), |function| {
        let start = Instant::now();
        stats += selector.select(function, &mut scratch)?;
        selecting += start.elapsed();
        Ok(())
    })?;
    let mut operands = Vec::new();
    for_each_function(&text, selector.table(), |function| {
        let start = Instant::now();
        rewrite_without_matching(function, &mut operands);
        walking += start.elapsed();
        Ok(())
    })?;

    if args.next().as_deref() == Some("--opcodes") {
        let mut counts = Counts::default();
        for_each_function(&text, selector.table(), |function| {
            selector.select_observed(function, &mut scratch, &mut counts)?;
            Ok(())
        })?;
        for (names, count) in counts.0 {
            println!("{:6.3} an instruction: {names}", count as f64 / stats.instructions_in as f64);
        }
    }
    println!(
        r#"{{"instructions": {}, "select_seconds": {}, "walk_seconds": {}}}"#,
        stats.instructions_in,
        selecting.as_secs_f64(),
        walking.as_secs_f64()
    );
    Ok(())
}
