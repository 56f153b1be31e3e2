//! Which bank covers each class, and the class that a register of a bank gets by default.

use super::types::bounded;
use super::{Classes, Mode, Model, VtInfo, flag};
use gisel_ir::{Bank, Class, DefaultClass, Feature};
use gisel_tablegen::{Error, Record};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most banks in a table.
const MAX_BANKS: usize = 200;

fn listed<'a>(bank: Record<'a>, classes: &Classes<'a>) -> Result<Vec<Class>, Error> {
    let defs = bank.defs("RegisterClasses")?;
    Ok(defs.into_iter().filter_map(|def| classes.of(def, Mode::DEFAULT)).collect())
}

/// Gives each class the bank with the strongest claim to it.
pub(super) fn cover<'a>(banks: &[Record<'a>], classes: &mut Classes<'a>) -> Result<(), Error> {
    if let Some(extra) = banks.get(MAX_BANKS) {
        return Err(extra.error(format!("over the limit of {MAX_BANKS} register banks")));
    }
    let mut named = Vec::new();
    for (bank, &def) in (0..).map(Bank).zip(banks) {
        named.extend(listed(def, classes)?.into_iter().map(|class| (class, bank)));
    }
    let subs: Vec<_> = (named.iter())
        .flat_map(|&(class, bank)| classes.sub_classes(class).map(move |sub| (sub, bank)))
        .collect();
    let claim = |claims: &[(Class, Bank)], classes: &mut Classes<'a>| {
        for &(class, bank) in claims {
            classes.list[class.index()].bank.get_or_insert(bank);
        }
    };
    claim(&named, classes);
    claim(&subs, classes);
    for &(class, bank) in &subs {
        let parts: Vec<_> = classes.all_part_classes(class).map(|part| (part, bank)).collect();
        claim(&parts, classes);
    }

    // LLVM leaves the rest to C++. One goes with the classes that share its registers or hold their
    // parts, if those agree.
    let agreed = |related: &mut dyn Iterator<Item = Class>| {
        let mut banks = related.filter_map(|other| classes[other].bank);
        banks.next().filter(|&first| banks.all(|bank| bank == first))
    };
    let rest = classes.all().filter(|&class| classes[class].bank.is_none()).filter_map(|class| {
        let members = &classes[class].members;
        let mut around = classes.all().filter(|&other| classes[other].members.is_superset(members));
        let bank = agreed(&mut around).or_else(|| agreed(&mut classes.all_part_classes(class)));
        Some((class, bank?))
    });
    claim(&rest.collect::<Vec<_>>(), classes);
    Ok(())
}

/// The entries of `Description::default_classes`.
pub(super) fn default_classes(model: &Model<'_>) -> Result<Vec<DefaultClass>, Error> {
    let mut defs = model.records.derived_from("GIDefaultClass");
    defs.sort_by_key(|def| def.id());
    let mut entries =
        defs.into_iter().map(|def| stated(model, def)).collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(|entry| (entry.bank, entry.bits, Reverse(entry.features.len())));

    for (bank, &def) in (0..).map(Bank).zip(&model.banks) {
        if entries.iter().any(|entry| entry.bank == bank) {
            continue;
        }
        let listed = listed(def, &model.classes)?;
        let usual = derived(model, bank, &listed, Mode::DEFAULT, &[]);
        for mode in model.modes.all().skip(1) {
            let Some(features) = model.features_of_mode(mode)? else { continue };
            if derived(model, bank, &listed, mode, &[]) != usual {
                entries.extend(derived(model, bank, &listed, mode, &features));
            }
        }
        entries.extend(usual);
    }
    Ok(entries)
}

fn stated<'a>(model: &Model<'a>, def: Record<'a>) -> Result<DefaultClass, Error> {
    let (bank_def, class_def) = (def.def("Bank")?, def.def("Class")?);
    let found = model.bank(bank_def).zip(model.classes.of(class_def, Mode::DEFAULT));
    let (bank, class) = found
        .filter(|&(bank, class)| model.classes[class].bank == Some(bank))
        .ok_or_else(|| def.error(format!("the class `{class_def}` is not in `{bank_def}`")))?;
    Ok(DefaultClass {
        bank,
        bits: bounded(def, "Size", u32::MAX)?,
        scalable: flag(def, "Scalable"),
        features: model.required_features(def)?,
        class,
    })
}

/// For each width, the largest allocatable class of the bank, narrowest first.
fn derived(
    model: &Model<'_>,
    bank: Bank,
    listed: &[Class],
    mode: Mode,
    features: &[Feature],
) -> Vec<DefaultClass> {
    let types = |class: Class| {
        let held = model.classes[class].types.iter();
        held.filter_map(move |ty| ty.types.get(mode)).map(|vt| &model.types[vt])
    };
    let for_integers =
        |class| types(class).next().is_some_and(|ty: &VtInfo<'_>| ty.is_integer && !ty.is_vector);
    // Where floats can live in parts of integer registers, those parts must not hold an integer.
    let integers_only = listed.iter().any(|&class| for_integers(class));

    let mut best = BTreeMap::new();
    for class in model.classes.all().filter(|&class| !integers_only || for_integers(class)) {
        let info = &model.classes[class];
        if info.bank == Some(bank) && info.allocatable && !info.artificial {
            let scalable = types(class).any(|ty| ty.is_scalable);
            let bits = info.size.get(mode).map_or(0, |size| size.bits);
            let typed = types(class).any(|ty| ty.ty.is_some());
            let exact = scalable || !has_wider_member(model, class, bits);
            let merit = (typed, exact, info.record.is_some(), info.len, info.types.len());
            let entry = best.entry((scalable, bits)).or_insert((merit, class));
            if merit > entry.0 {
                *entry = (merit, class);
            }
        }
    }
    let entry = |((scalable, bits), (_, class))| DefaultClass {
        bank,
        bits,
        scalable,
        features: features.to_vec(),
        class,
    };
    best.into_iter().map(entry).collect()
}

/// Whether a member has a part as wide as the class, as in a class of 32-bit addresses that also
/// has the 64-bit instruction pointer.
fn has_wider_member(model: &Model<'_>, class: Class, bits: u32) -> bool {
    let members = model.classes[class].members.ones();
    let mut parts = members.flat_map(|reg| &model.registers.regs[reg].parts);
    parts.any(|&(index, _)| model.registers[index].bits.is_some_and(|part| part >= bits))
}
