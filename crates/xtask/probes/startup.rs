//! Loads, verifies and links the bundled table that is named, and prints the microseconds that it
//! took: the first time in this process, and at best over the times that follow.

use gisel_combine::{Combiner, Helpers, Machine};
use gisel_targets::TargetHooks;
use gisel_vm::{Features, Selector, Table};
use std::{any::Any, hint::black_box, time::Instant};

const REPEATS: usize = 50;

fn selector(bytes: &'static [u8], features: &str) -> Box<dyn Any> {
    let table = Table::from_bytes(bytes).unwrap();
    let features = Features::parse(table.target(), features).unwrap();
    Box::new(Selector::new(&table, &features, TargetHooks::new(table.target())).unwrap())
}

fn combiner() -> Box<dyn Any> {
    let table = Table::from_bytes(gisel_tables::COMBINE).unwrap();
    let machine = Machine::new(table.target(), &Features::new());
    Box::new(Combiner::new(&table, machine, Helpers::library()).unwrap())
}

fn main() {
    let name = std::env::args().nth(1).unwrap();
    let time = || {
        let start = Instant::now();
        let _linked = black_box(match &*name {
            "riscv64" => selector(gisel_tables::RISCV64, "+m,+a,+f,+d,+c,+zba,+zbb,+zbs,+pic"),
            "aarch64" => selector(gisel_tables::AARCH64, "+pic"),
            _ => combiner(),
        });
        start.elapsed().as_micros()
    };
    let first = time();
    println!("{first} {}", (0..REPEATS).map(|_| time()).min().unwrap());
}
