//! Building functions: straight code, and loops and branches over variables.

use criterion::{Criterion, Throughput};
use gisel_ir::builder::{FunctionBuilder, Result, Variable};
use gisel_ir::{Function, Global, MemAccess, Predicate, Target, Type};

const WORD: Type = Type::scalar(64);

/// `count` times `*p += 7; p += 7`.
fn straight(b: &mut FunctionBuilder, count: usize) -> Result<()> {
    let array = b.global("array", Global::default())?;
    let (mut address, access) = (b.address(array)?, MemAccess::aligned(WORD));
    for _ in 0..count {
        let (old, step) = (b.load(address, access)?, b.int(WORD, 7)?);
        let new = b.add(old, step)?;
        b.store(new, address, access)?;
        address = b.ptr_add(address, step)?;
    }
    b.unreachable()
}

/// `count` times `do { if (x < y) x = x * y + 1; y -= x; } while (y != 1)`, on two of 16 variables.
fn loops(b: &mut FunctionBuilder, count: usize) -> Result<()> {
    let variables: [Variable; 16] = std::array::from_fn(|_| b.variable(WORD));
    let one = b.int(WORD, 1)?;
    variables.iter().try_for_each(|&variable| b.set(variable, one))?;
    for at in 0..count {
        let (x, y) = (variables[at % 16], variables[(at * 7 + 3) % 16]);
        let (head, arm, join, after) = (b.block(), b.block(), b.block(), b.block());
        b.jump(head)?;
        b.switch_to(head)?;
        let (left, right) = (b.get(x)?, b.get(y)?);
        let is_less = b.compare(Predicate::Ult, left, right)?;
        b.branch(is_less, arm, join)?;
        b.switch_to(arm)?;
        let product = b.mul(left, right)?;
        let sum = b.add(product, one)?;
        b.set(x, sum)?;
        b.jump(join)?;
        b.switch_to(join)?;
        let (left, right) = (b.get(x)?, b.get(y)?);
        let rest = b.sub(right, left)?;
        b.set(y, rest)?;
        let goes_on = b.compare(Predicate::Ne, rest, one)?;
        b.branch(goes_on, head, after)?;
        b.switch_to(after)?;
    }
    b.unreachable()
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("build");
    for (name, fill) in [("straight", straight as fn(&mut _, _) -> _), ("loops", loops)] {
        for count in [20, 2_000, 20_000] {
            let build = |old: Function| {
                let mut b = FunctionBuilder::reusing(name, old);
                fill(&mut b, count).and_then(|()| b.finish()).expect("it builds")
            };
            let function = build(Function::new(Target::default()));
            group.throughput(Throughput::Elements(function.num_insts() as u64));
            let mut function = Some(function);
            group.bench_function(format!("{name}/{count}"), |bencher| {
                bencher.iter(|| function = function.take().map(build));
            });
        }
    }
    group.finish();
    criterion.final_summary();
}
