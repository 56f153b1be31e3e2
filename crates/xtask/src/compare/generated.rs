//! MIR of any size, and the rows that show how cost grows with it.

use std::fs;

use anyhow::Result;

use super::{Bench, Goal, Unit};
use crate::llvm::{Stage, Target};

/// Pieces of a function. Each makes `%out` of the last piece's `%in`, so that nothing is dead, and
/// may use the arguments `%0` (an integer) and `%1` (a pointer). `@` stands for the bank.
pub(super) const SHAPES: [&str; 12] = [
    "%out:@(s64) = G_ADD %in, %0",
    "%out:@(s64) = G_MUL %in, %0",
    "%out:@(s64) = G_XOR %in, %0",
    "%out:@(s64) = G_SUB %0, %in",
    "%a:@(s64) = G_CONSTANT i64 24; %out:@(s64) = G_ADD %in, %a",
    "%out:@(s64) = G_OR %in, %0",
    "%a:@(s64) = G_CONSTANT i64 3; %out:@(s64) = G_SHL %in, %a(s64)",
    "%a:@(s64) = G_LOAD %1(p0) :: (load (s64)); %out:@(s64) = G_ADD %in, %a",
    "%a:@(s64) = G_CONSTANT i64 1023; %out:@(s64) = G_AND %in, %a",
    "%out:@(s64) = G_UDIV %in, %0",
    "%out:@(s64) = G_ASHR %in, %0(s64)",
    "%a:@(s64) = G_CONSTANT i64 16; %b:@(p0) = G_PTR_ADD %1, %a(s64); \
     G_STORE %in(s64), %b(p0) :: (store (s64)); %out:@(s64) = G_SUB %in, %0",
];

/// Links of a chain in which each rewrite feeds the next, or each question leads far back.
const CHAINS: [(&str, &str); 11] = [
    ("constant sums", "%a:@(s64) = G_CONSTANT i64 3; %out:@(s64) = G_ADD %in, %a"),
    (
        "sums to reassociate",
        "%a:@(s64) = G_CONSTANT i64 3; %b:@(s64) = G_ADD %in, %a; %out:@(s64) = G_ADD %b, %0",
    ),
    ("copies", "%out:@(s64) = COPY %in"),
    ("casts", "%a:@(s32) = G_TRUNC %in; %out:@(s64) = G_SEXT %a"),
    (
        "masks",
        "%a:@(s64) = G_CONSTANT i64 4095; %b:@(s64) = G_AND %in, %a; %out:@(s64) = G_MUL %b, %b",
    ),
    (
        "shifts and ors",
        "%a:@(s64) = G_CONSTANT i64 8; %b:@(s64) = G_SHL %0, %a; %out:@(s64) = G_OR %in, %b",
    ),
    ("freezes", "%a:@(s64) = G_ADD %in, %0; %out:@(s64) = G_FREEZE %a"),
    (
        "frozen constant steps",
        "%a:@(s64) = G_CONSTANT i64 5; %b:@(s64) = G_XOR %in, %a; %c:@(s64) = G_ADD %b, %a; \
         %out:@(s64) = G_FREEZE %c",
    ),
    (
        "offsets",
        "%a:@(p0) = G_INTTOPTR %in; %b:@(s64) = G_CONSTANT i64 8; %c:@(p0) = G_PTR_ADD %a, %b; \
         %out:@(s64) = G_PTRTOINT %c",
    ),
    (
        "extended loads from one address",
        "%a:@(s8) = G_LOAD %1(p0) :: (load (s8)); %b:@(s64) = G_ZEXT %a; %out:@(s64) = G_ADD %in, %b",
    ),
    (
        "divisions",
        "%a:@(s64) = G_CONSTANT i64 7; %b:@(s64) = G_UDIV %in, %a; %out:@(s64) = G_XOR %b, %0",
    ),
];
const CHAIN_LENGTH: usize = 100_000;
/// Time in the square of the length would give 100. Only the smaller input fits the caches.
const LINEAR_GROWTH: f64 = 20.0;

/// The smaller input of the scale row has some 100,000 instructions, the larger a million.
const SMALL_SHAPES: usize = 64_000;
const SHAPES_PER_FUNCTION: usize = 128;

/// Input for `stage`: `functions` blocks, each one chain of `length` of the `shapes` in turn.
pub(super) fn module(
    target: Target,
    stage: Stage,
    shapes: &[&str],
    functions: usize,
    length: usize,
) -> String {
    let (bank, first, second, ret) = match target {
        Target::Riscv64 | Target::Riscv32 => ("gprb", "$x10", "$x11", "PseudoRET"),
        Target::X86_64 => ("gpr", "$rdi", "$rsi", "RET64"),
        Target::Aarch64 => ("gpr", "$x0", "$x1", "RET_ReallyLR"),
    };
    let selecting = stage == Stage::Select;
    let bank = if selecting { bank } else { "_" };

    let mut body = format!(
        "legalized: {selecting}\nregBankSelected: {selecting}\ntracksRegLiveness: true\n\
         body: |\n  bb.0:\n    liveins: {first}, {second}\n\n    \
         %0:{bank}(s64) = COPY {first}\n    %1:{bank}(p0) = COPY {second}\n    \
         %2:{bank}(s64) = G_MUL %0, %0\n"
    );
    let mut last = 2;
    for shape in shapes.iter().cycle().take(length) {
        let mut text =
            shape.replace("; ", "\n    ").replace('@', bank).replace("%in", &format!("%{last}"));
        for name in ["%a", "%b", "%c", "%out"].into_iter().filter(|name| shape.contains(name)) {
            last += 1;
            text = text.replace(name, &format!("%{last}"));
        }
        body += &format!("    {text}\n");
    }
    body += &format!("    {first} = COPY %{last}(s64)\n    {ret} implicit {first}\n...\n");
    (0..functions).flat_map(|index| [format!("---\nname: f{index}\n"), body.clone()]).collect()
}

pub(super) fn scale(bench: &mut Bench<'_>) -> Result<()> {
    for &target in &bench.options.target {
        for (stage, command) in [(Stage::Select, "select"), (Stage::PreLegalize, "combine")] {
            for (growth, one_function) in [("more functions", false), ("one function", true)] {
                let call = |shapes: usize| -> Result<_> {
                    let length = if one_function { shapes } else { SHAPES_PER_FUNCTION };
                    let input = bench.folder.join(format!("{shapes}.mir"));
                    fs::write(&input, module(target, stage, &SHAPES, shapes / length, length))?;
                    Ok(bench.gisel(stage, &input, 1).arg("--target").arg(target.to_string()))
                };
                let calls = [call(10 * SMALL_SHAPES)?, call(SMALL_SHAPES)?];
                bench.print_growth(&format!("{command}, {growth}, {target}"), calls, 12.0)?;
            }
        }
    }
    Ok(())
}

/// The combiner alone, with all its rules, on one block.
pub(super) fn linear(bench: &mut Bench<'_>) -> Result<()> {
    let chains = CHAINS.iter().map(|(name, link)| {
        (format!("a chain of 100,000 {name}"), std::slice::from_ref(link), CHAIN_LENGTH)
    });
    let block = ("a block of a million instructions".into(), &SHAPES[..], 10 * SMALL_SHAPES);
    for (name, shapes, length) in chains.chain([block]) {
        for &target in &bench.options.target {
            let call = |length: usize| -> Result<_> {
                let input = bench.folder.join(format!("{length}.mir"));
                fs::write(&input, module(target, Stage::PreLegalize, shapes, 1, length))?;
                Ok(bench
                    .gisel(Stage::PreLegalize, &input, 1)
                    .arg("--target")
                    .arg(target.to_string()))
            };
            let (large, small) = (call(length)?, call(length / 10)?);
            let times =
                bench.best(|| Ok([bench.pass_seconds(&large)?, bench.pass_seconds(&small)?]))?;
            let work = format!("combining {name} against a tenth, {target}");
            bench.print(&work, Unit::Seconds, times, Goal::Within(LINEAR_GROWTH));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_form_one_chain() {
        let text = module(Target::Riscv64, Stage::Select, &SHAPES[3..], 1, 2);
        let chain = "%3:gprb(s64) = G_SUB %0, %2\n    %4:gprb(s64) = G_CONSTANT i64 24\n    \
            %5:gprb(s64) = G_ADD %3, %4\n    $x10 = COPY %5(s64)\n";
        assert!(text.contains(chain), "{text}");
    }
}
