//! The interpreter's loop, the whole pass, table loading and MIR reading.
//!
//! The program is one small function many times over. `GISEL_BENCH_MIR` names a real one instead.

use criterion::{BatchSize, Criterion, Throughput};
use gisel_benches::{Result, for_each_function, link, rewrite_without_matching, table_for};
use gisel_mir::Function;
use gisel_vm::matcher::{Env, Program, State};
use gisel_vm::{Args, Opcode, Operand, Operands, Reg, Scratch, Type};
use std::hint::black_box;

/// Matching alone: every register has one use, and every hook says no.
struct Bare<'a>(&'a Function);

impl Env for Bare<'_> {
    type Ir = Function;

    fn ir(&self) -> &Function {
        self.0
    }

    fn use_count(&self, _: Reg) -> u32 {
        1
    }

    fn predicate(&mut self, _: u32, _: &Args) -> bool {
        false
    }

    fn complex(&mut self, _: u32, _: Operand, _: &mut Operands) -> bool {
        false
    }

    fn is_legal(&self, _: Opcode, _: &[Type]) -> bool {
        true
    }
}

fn count_matches(program: &Program, state: &mut State, function: &Function) -> usize {
    let matches = |&inst: &_| {
        let pc = program.begin(function, state, inst);
        program.find(&mut Bare(function), state, pc).is_some()
    };
    function.insts().filter(matches).count()
}

fn main() -> Result<()> {
    let text = match std::env::var_os("GISEL_BENCH_MIR") {
        Some(path) => std::fs::read_to_string(path)?,
        None => {
            let copy = |number| {
                include_str!("hash_lookup.mir").replace("hash_lookup", &format!("f{number}"))
            };
            (0..200).map(copy).collect()
        }
    };
    let selector = link(table_for(&text))?;
    let mut functions = Vec::new();
    for_each_function(&text, selector.table(), |function| {
        functions.push(function.clone());
        Ok(())
    })?;
    let mut criterion = Criterion::default().configure_from_args();

    let mut group = criterion.benchmark_group("instructions");
    group.throughput(Throughput::Elements(
        functions.iter().map(|function| function.insts().count() as u64).sum(),
    ));
    let (mut state, mut scratch, mut operands) = (State::default(), Scratch::new(), Vec::new());
    group.bench_function("match", |bencher| {
        bencher.iter(|| {
            functions
                .iter()
                .map(|f| count_matches(selector.program(), &mut state, f))
                .sum::<usize>()
        });
    });
    group.bench_function("select", |bencher| {
        let select = |functions: &mut Vec<Function>| {
            functions
                .iter_mut()
                .for_each(|f| _ = black_box(selector.select(f, &mut scratch).expect("it selects")));
        };
        bencher.iter_batched_ref(|| functions.clone(), select, BatchSize::LargeInput);
    });
    group.bench_function("rewrite without matching", |bencher| {
        let walk = |functions: &mut Vec<Function>| {
            functions.iter_mut().for_each(|f| rewrite_without_matching(f, &mut operands));
        };
        bencher.iter_batched_ref(|| functions.clone(), walk, BatchSize::LargeInput);
    });
    group.finish();

    let mut group = criterion.benchmark_group("mir");
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("read and verify", |bencher| {
        bencher.iter(|| for_each_function(&text, selector.table(), |_| Ok(())).expect("it reads"));
    });
    group.finish();

    for target in ["riscv64", "aarch64"] {
        let table = table_for(&format!("target triple = \"{target}"));
        criterion.bench_function(&format!("load, verify and link/{target}"), |bencher| {
            bencher.iter_with_large_drop(|| link(table).expect("it links"));
        });
    }
    criterion.final_summary();
    Ok(())
}
