//! Random control flow over many variables, set beside an interpreter.

use super::*;
use fastrand::Rng;
use gisel::ir::{Opcode, Predicate};

/// On variables, by their numbers. The first is written.
#[derive(Clone, Copy, Debug)]
enum Step {
    Constant(usize, u64),
    Copy(usize, usize),
    Swap(usize, usize),
    Subtract(usize, usize, usize),
    Shift(usize, usize, usize),
    Remainder(usize, usize, usize),
    /// The sum of their low halves, by way of doubles, of which the first lives across a call.
    FloatSum(usize, usize, usize),
    Call(usize, [usize; 8]),
}

/// Its steps, the variable that chooses its successor, and the successors.
type Block = (Vec<Step>, usize, Vec<usize>);

const FUEL: u64 = 60;

extern "C" fn mix(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64) -> u64 {
    [a, b, c, d, e, f, g, h].into_iter().fold(7, |all: u64, it| all.rotate_left(9).wrapping_add(it))
}

fn generate(rng: &mut Rng, variables: usize) -> Vec<Block> {
    let count = rng.usize(1..12);
    let step = |rng: &mut Rng| {
        let all = [(); 8].map(|()| rng.usize(..variables));
        let [a, b, c, ..] = all;
        match rng.u8(..12) {
            0 => Step::Constant(a, rng.u64(..)),
            1 | 2 => Step::Copy(a, b),
            3 | 4 => Step::Swap(a, b),
            5 => Step::Shift(a, b, c),
            6 => Step::Remainder(a, b, c),
            7 => Step::FloatSum(a, b, c),
            8 => Step::Call(rng.usize(..variables), all),
            _ => Step::Subtract(a, b, c),
        }
    };
    let block = |_| {
        let steps = (0..rng.usize(..10)).map(|_| step(rng)).collect();
        let successors =
            (0..rng.choice([1, 2, 2, 7]).unwrap()).map(|_| rng.usize(..count)).collect();
        (steps, rng.usize(..variables), successors)
    };
    (0..count).map(block).collect()
}

fn interpret(blocks: &[Block], variables: usize, seed: u64) -> u64 {
    let mut v: Vec<u64> = (0..variables as u64).map(|at| seed.wrapping_mul(2 * at + 3)).collect();
    let mut at = 0;
    for _ in 0..FUEL {
        let (steps, chooser, successors) = &blocks[at];
        for &step in steps {
            match step {
                Step::Constant(a, value) => v[a] = value,
                Step::Copy(a, b) => v[a] = v[b],
                Step::Swap(a, b) => v.swap(a, b),
                Step::Subtract(a, b, c) => v[a] = v[b].wrapping_sub(v[c]),
                Step::Shift(a, b, c) => v[a] = v[b] >> (v[c] & 7),
                Step::Remainder(a, b, c) => v[a] = v[b] % (v[c] | 1),
                Step::FloatSum(a, b, c) => {
                    let other = mix(v[c], 0, 0, 0, 0, 0, 0, 0);
                    v[a] = (i64::from(v[b] as i32) + i64::from(other as i32)) as u64;
                }
                Step::Call(a, all) => {
                    let [b, c, d, e, f, g, h, i] = all.map(|at| v[at]);
                    v[a] = mix(b, c, d, e, f, g, h, i);
                }
            }
        }
        at = successors[(v[*chooser] % successors.len() as u64) as usize];
    }
    v.into_iter().fold(0, |all, it| all.wrapping_mul(31) ^ it)
}

type Built<T> = Result<T, gisel::builder::BuildError>;

fn build(
    b: &mut FunctionBuilder,
    blocks: &[Block],
    variables: usize,
    seed: SsaValue,
) -> Built<SsaValue> {
    let v: Vec<_> = (0..variables).map(|_| b.variable(WORD)).collect();
    for (at, &variable) in (0..).zip(&v) {
        let factor = b.int(WORD, 2 * at + 3)?;
        let value = b.mul(seed, factor)?;
        b.set(variable, value)?;
    }
    let (fuel, done, all) = (b.variable(WORD), b.block(), b.int(WORD, FUEL as i64)?);
    b.set(fuel, all)?;
    let labels: Vec<_> = blocks.iter().map(|_| b.block()).collect();
    b.jump(labels[0])?;
    for ((steps, chooser, successors), &label) in blocks.iter().zip(&labels) {
        b.switch_to(label)?;
        steps.iter().try_for_each(|&step| build_step(b, &v, step))?;
        let (left, one, goes_on) = (b.get(fuel)?, b.int(WORD, 1)?, b.block());
        let (less, is_last) = (b.sub(left, one)?, b.compare(Predicate::Eq, left, one)?);
        b.set(fuel, less)?;
        b.branch(is_last, done, goes_on)?;
        b.switch_to(goes_on)?;
        let (chooser, count) = (b.get(v[*chooser])?, b.int(WORD, successors.len() as i64)?);
        let choice = b.op(Opcode::G_UREM, &[chooser.into(), count.into()])?;
        let cases: Vec<_> = (0..).zip(successors.iter().map(|&to| labels[to])).collect();
        b.switch(choice, &cases[1..], Some(cases[0].1))?;
    }
    b.switch_to(done)?;
    let (zero, factor) = (b.int(WORD, 0)?, b.int(WORD, 31)?);
    v.iter().try_fold(zero, |all, &variable| {
        let (product, value) = (b.mul(all, factor)?, b.get(variable)?);
        b.xor(product, value)
    })
}

fn build_step(b: &mut FunctionBuilder, v: &[gisel::builder::Variable], step: Step) -> Built<()> {
    let (to, value) = match step {
        Step::Constant(to, value) => (to, b.int(WORD, value as i64)?),
        Step::Copy(to, from) => (to, b.get(v[from])?),
        Step::Swap(to, other) => {
            let (own, others) = (b.get(v[to])?, b.get(v[other])?);
            b.set(v[other], own)?;
            (to, others)
        }
        Step::Subtract(to, x, y) => {
            let (x, y) = (b.get(v[x])?, b.get(v[y])?);
            (to, b.sub(x, y)?)
        }
        Step::Shift(to, x, y) => {
            let (x, y, mask) = (b.get(v[x])?, b.get(v[y])?, b.int(WORD, 7)?);
            let amount = b.and(y, mask)?;
            (to, b.lshr(x, amount)?)
        }
        Step::Remainder(to, x, y) => {
            let (x, y, one) = (b.get(v[x])?, b.get(v[y])?, b.int(WORD, 1)?);
            let divisor = b.or(y, one)?;
            (to, b.op(Opcode::G_UREM, &[x.into(), divisor.into()])?)
        }
        Step::FloatSum(to, x, y) => {
            let float = |b: &mut FunctionBuilder, word| {
                let low = b.trunc(Type::scalar(32), word)?;
                b.typed_op(Opcode::G_SITOFP, WORD, &[low.into()])
            };
            let (x, mut arguments) = (b.get(v[x])?, [b.int(WORD, 0)?; 8]);
            arguments[0] = b.get(v[y])?;
            let (x, y) = (float(b, x)?, call(b, "host", &arguments));
            let y = float(b, y)?;
            let sum = b.fadd(x, y)?;
            (to, b.typed_op(Opcode::G_FPTOSI, WORD, &[sum.into()])?)
        }
        Step::Call(to, all) => {
            let arguments: Vec<_> = all.iter().map(|&at| b.get(v[at])).collect::<Built<_>>()?;
            (to, call(b, "host", &arguments))
        }
    };
    b.set(v[to], value)
}

#[test]
fn values_survive_any_flow_and_any_pressure() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let variables = rng.choice([2, 5, 12, 20, 45]).unwrap();
        let blocks = generate(&mut rng, variables);
        let function = function("f", |b, x| build(b, &blocks, variables, x).unwrap());
        let executable = load(function, mix as *const u8);
        for input in [rng.u64(..), rng.u64(..)] {
            let expected = interpret(&blocks, variables, input);
            assert_eq!(run(&executable, "f", input), expected, "seed {seed}: {blocks:?}");
        }
    }
}
