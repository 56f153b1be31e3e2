//! `cargo xtask bisect`: mixes our functions with sound ones to find one that breaks a program.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::case::{Case, Route, Workshop};
use super::programs::{Program, Unit};
use super::selection::Selection;
use crate::cache::Artifact;
use crate::{mir, process};

/// Tells whether the program ran right, as the other chores do.
pub(crate) fn bisect(selection: &Selection) -> Result<bool> {
    let groups = selection.groups();
    let group = match &groups[..] {
        [group] if group.seeds.start() == group.seeds.end() => group,
        _ => bail!(
            "choose one case: one --program, --target, --level, --route and seed, and -g or --no-g"
        ),
    };
    ensure!(group.route != Route::Llvm, "the llvm route has no function of ours");
    ensure!(group.route != Route::Emit, "only the routes through llc can be bisected");
    let setup = &selection.setup(true)?;
    let program = &Program::new(group.kind, *group.seeds.start())?;
    let case = Case { setup, program, build: &group.build, route: group.route };
    let workshop = Workshop::new(&format!("{}-bisect", case.name()))?;
    process::thread_pool(selection.jobs)?.install(|| search(&case, &workshop))
}

fn search(case: &Case<'_>, workshop: &Workshop) -> Result<bool> {
    let units = case.program.units(case.build);
    let ours = case.compile_all(&units, workshop)?;
    let start = case.route.last_stage().resume(case.build.target);
    let sound_mir = units.par_iter().map(|unit| sound(case, unit)).collect::<Result<Vec<_>>>()?;
    let compile = |mir, unit| case.object(case.back_half(mir, start), unit);
    let sound_objects =
        Vec::from_iter(sound_mir.iter().zip(&units).map(|(mir, unit)| compile(mir, unit)));

    let first_units = |count: usize| {
        let first = ours[..count].iter().map(|unit| unit.object.clone());
        Vec::from_iter(first.chain(sound_objects[count..].iter().cloned()))
    };
    let fault = |objects: Vec<Artifact>| -> Result<Option<anyhow::Error>> {
        objects.par_iter().try_for_each(|object| object.make().map(drop))?;
        Ok(case.link_and_run(&units, &objects, workshop).err())
    };
    let Some(symptom) = fault(first_units(units.len()))? else {
        println!("{} runs right", case.name());
        return Ok(true);
    };
    println!("{}: {symptom:#}", case.name());
    if let Some(error) = fault(first_units(0))? {
        return Err(error.context("the program is wrong without any function of ours too"));
    }

    let at = first_bad(units.len(), |count| Ok(fault(first_units(count))?.is_some()))?;
    let unit = &units[at];
    println!("the fault is in {}", unit.name);
    let (our_text, sound_text) = (ours[at].mir.read()?, sound_mir[at].read()?);
    let (our_file, sound_file) = (mir::File::parse(&our_text), mir::File::parse(&sound_text));
    ensure!(our_file.functions.len() == sound_file.functions.len(), "the functions do not pair up");

    let culprit = first_bad(our_file.functions.len(), |count| {
        let functions = our_file.functions[..count].iter().chain(&sound_file.functions[count..]);
        let text = sound_file.with(functions.copied());
        let file = workshop.folder.join("mixed.mir");
        fs::write(&file, &text)?;
        let mut objects = first_units(at);
        objects[at] = case.object(case.back_half(&Artifact::mir(file, &text), start), unit);
        Ok(fault(objects)?.is_some())
    })?;

    let input_text = case.first_input(unit)?.read()?;
    let input = mir::File::parse(&input_text);
    println!("the function is {}", our_file.functions[culprit].name());
    for (name, file) in [("input", &input), ("ours", &our_file), ("sound", &sound_file)] {
        let path = workshop.folder.join(format!("culprit.{name}.mir"));
        let function = file.functions.get(culprit).context("the functions do not pair up")?;
        fs::write(&path, file.with([*function]))?;
        println!("  {name:5} {}", path.display());
    }
    let input = workshop.folder.join("culprit.input.mir");
    println!("To see its rules:\n{}", case.gisel(case.route.first_stage(), &input).arg("--trace"));
    Ok(false)
}

/// MIR that can stand in for ours: LLVM's selection, or the combiner's input.
fn sound(case: &Case<'_>, unit: &Unit) -> Result<Artifact> {
    let stage = case.route.last_stage();
    let input = case.for_llc(unit, stage, case.input(unit, stage, true)?)?;
    Ok(if stage.selects() {
        case.build.select(&input, stage, &case.cache_name(unit))
    } else {
        input
    })
}

/// The index of an item whose addition to those before it turns `is_bad` true, given that it is
/// false for none of the `items` and true for all.
fn first_bad(items: usize, mut is_bad: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    let (mut good, mut bad) = (0, items);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if is_bad(middle)? { bad = middle } else { good = middle }
    }
    Ok(good)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_culprit_is_found_at_any_place() {
        for items in 1..10 {
            for culprit in 0..items {
                assert_eq!(first_bad(items, |count| Ok(count > culprit)).unwrap(), culprit);
            }
        }
    }
}
