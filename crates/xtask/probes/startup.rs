//! Loads, verifies and links the bundled table that is named, and runs it on one small function. It
//! prints the microseconds that this took: the first time in this process, and at best over all. A
//! second argument says how many more times to do it. Reading the function does not count, nor does
//! freeing the table and what was linked.

use gisel_combine::{Combiner, Helpers, Machine};
use gisel_mir::Function;
use gisel_targets::TargetHooks;
use gisel_vm::{Features, Scratch, Selector, Table};
use std::time::{Duration, Instant};

/// With `@` for the bank and `$r` for a physical register.
const FUNCTION: &str = "name: f\nbody: |\n  bb.0:
    %0:@(p0) = COPY $r
    %1:@(s64) = G_CONSTANT i64 8
    %2:@(p0) = G_PTR_ADD %0, %1
    %3:@(s64) = G_LOAD %2 :: (load (s64))
    %4:@(s64) = G_ADD %3, %1
    $r = COPY %4
";

/// Callgrind counts the instructions within this.
#[inline(never)]
fn measured(work: &mut dyn FnMut()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn time(
    bytes: &'static [u8],
    [bank, reg]: [&str; 2],
    run: impl Fn(&Table, &mut Function),
) -> Duration {
    let mut table = None;
    let loading = measured(&mut || table = Some(Table::from_bytes(bytes).unwrap()));
    let table = table.unwrap();
    let text = FUNCTION.replace('@', bank).replace("$r", reg);
    let mut function = Function::parse(&text, table.target().clone()).unwrap();
    loading + measured(&mut || run(&table, &mut function))
}

fn select(features: &str) -> impl Fn(&Table, &mut Function) {
    move |table, function| {
        let features = Features::parse(table.target(), features).unwrap();
        let selector = Selector::new(table, &features, TargetHooks::new(table.target())).unwrap();
        selector.select(function, &mut Scratch::new()).unwrap();
        std::mem::forget(selector);
    }
}

fn combine(table: &Table, function: &mut Function) {
    let machine = Machine::new(table.target(), &Features::new());
    let combiner = Combiner::new(table, machine, Helpers::library()).unwrap();
    combiner.combine(function, &mut Default::default()).unwrap();
    std::mem::forget(combiner);
}

fn main() {
    let name = std::env::args().nth(1).unwrap();
    let once = || match &*name {
        "riscv64" => time(
            gisel_tables::RISCV64,
            ["gprb", "$x10"],
            select("+m,+a,+f,+d,+c,+zba,+zbb,+zbs,+pic"),
        ),
        "aarch64" => time(gisel_tables::AARCH64, ["gpr", "$x0"], select("+pic")),
        _ => time(gisel_tables::COMBINE, ["_", "$x0"], combine),
    };
    let first = once().as_micros();
    let repeats = std::env::args().nth(2).map_or(0, |count| count.parse().unwrap());
    println!("{first} {}", (0..repeats).map(|_| once().as_micros()).fold(first, u128::min));
}
