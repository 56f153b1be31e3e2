//! Changes to the input that keep LLVM 22's own faults out of a verdict on gisel.
//!
//! LLVM's side of each comparison gets the same changes.

use anyhow::Result;

use crate::cache::{Artifact, Step};
use crate::llvm::{Build, Stage, Target};
use crate::mir;

const VA_START: &str = " G_VASTART ";
const WIDE_SWAP: &str = "llvm.bswap.i64";

/// Without Zbb, RISC-V's legalizer expands a 64-bit byte swap with a wrong mask. SQLite has one.
pub(super) fn module(build: &Build, module: &Artifact, name: &str) -> Result<Artifact> {
    let at_risk = build.target == Target::Riscv64 && !build.features.iter().any(|f| f == "zbb");
    // Bitcode holds the names of functions as plain text.
    if !at_risk || !module.read()?.contains(WIDE_SWAP) {
        return Ok(module.clone());
    }
    let text = Step::new("llvm-dis-22").input(module).cached(&format!("{build}/{name}.ll"));
    Ok(text.edited(&format!("{build}/{name}.mended.ll"), spell_out_wide_swaps))
}

/// AArch64's selector expands `va_start`, and the MIR lacks the save areas: where that selector is
/// LLVM's, SelectionDAG must stand in.
pub(super) fn mir(
    build: &Build,
    input: Artifact,
    stage: Stage,
    llvm_selects: bool,
    name: &str,
) -> Result<Artifact> {
    let at_risk = build.target == Target::Aarch64 && llvm_selects;
    if at_risk { variadics(build, input, stage, name, fail_variadic_functions) } else { Ok(input) }
}

/// RISC-V's legalizer expands `va_start` with the wrong object. gisel mends what it writes, so this
/// is for the `input` that goes straight back to llc.
pub(super) fn mir_for_llc(
    build: &Build,
    input: Artifact,
    stage: Stage,
    name: &str,
) -> Result<Artifact> {
    let at_risk = build.target.is_riscv() && stage.first() == Stage::PreLegalize;
    if at_risk { variadics(build, input, stage, name, reverse_varargs_indices) } else { Ok(input) }
}

fn variadics(
    build: &Build,
    input: Artifact,
    stage: Stage,
    name: &str,
    mend: fn(&str) -> String,
) -> Result<Artifact> {
    if !input.read()?.contains(VA_START) {
        return Ok(input);
    }
    Ok(input.edited(&format!("{build}/{name}.{}.mended.mir", stage.name()), mend))
}

/// Turns each use of the intrinsic into a call of a function that moves the bytes one by one.
fn spell_out_wide_swaps(module: &str) -> String {
    let lines = module.split_inclusive('\n');
    let lines = lines.filter(|line| !(line.starts_with("declare") && line.contains(WIDE_SWAP)));
    let mut text = String::from_iter(lines).replace(WIDE_SWAP, "swap_bytes_64");
    text += "define internal i64 @swap_bytes_64(i64 %from0) {\n  %to0 = and i64 %from0, 255\n";
    for (last, next) in (0..7).zip(1..) {
        text += &format!(
            "  %from{next} = lshr i64 %from{last}, 8\n  %byte{next} = and i64 %from{next}, 255\n  \
             %room{next} = shl i64 %to{last}, 8\n  %to{next} = or i64 %room{next}, %byte{next}\n"
        );
    }
    text + "  ret i64 %to7\n}\n"
}

fn edit_variadic_functions(text: &str, edit: impl Fn(mir::Function<'_>) -> String) -> String {
    let file = mir::File::parse(text);
    file.functions.into_iter().fold(file.module.to_owned(), |text, function| {
        if function.text.contains(VA_START) { text + &edit(function) } else { text + function.text }
    })
}

/// Marks each function that calls `va_start` as failed.
fn fail_variadic_functions(text: &str) -> String {
    edit_variadic_functions(text, |function| {
        function.text.replacen("\nfailedISel:      false", "\nfailedISel:      true", 1)
    })
}

/// Makes RISC-V's `varArgsFrameIndex` mean the same object once llc has read the file. llc prints
/// that index raw, but reads the fixed stack objects back in reverse order.
fn reverse_varargs_indices(text: &str) -> String {
    const KEY: &str = "  varArgsFrameIndex";
    edit_variadic_functions(text, |function| {
        let Some(index) = function.field(KEY).and_then(|index| index.parse::<i64>().ok()) else {
            return function.text.to_owned();
        };
        let lines = function.text.lines().skip_while(|line| !line.starts_with("fixedStack:"));
        let lines = lines.skip(1).take_while(|line| line.starts_with(' '));
        let objects = lines.filter(|line| line.starts_with("  - ")).count() as i64;
        let reversed = -(index + objects + 1);
        function.text.replacen(&format!("{KEY}: {index}"), &format!("{KEY}: {reversed}"), 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_variadic_functions_are_marked() {
        let text = "---\nname: f\nfailedISel:      false\n\
            ---\nname: g\nfailedISel:      false\nbody: G_VASTART %0\n";
        let edited = fail_variadic_functions(text);
        let failed = mir::File::parse(&edited).functions.into_iter().map(mir::Function::has_failed);
        assert_eq!(Vec::from_iter(failed), [false, true]);
    }

    #[test]
    fn the_varargs_index_counts_from_the_other_end() {
        let text = "---\nfixedStack:\n  - { id: 0,\n      size: 8 }\n  - { id: 1 }\n\
            stack:\n  - { id: 0 }\ninfo:\n  varArgsFrameIndex: -1\nbody: G_VASTART %0\n";
        assert_eq!(reverse_varargs_indices(text), text.replace("-1", "-2"));
    }
}
