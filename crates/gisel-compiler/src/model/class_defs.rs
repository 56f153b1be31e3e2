//! Reads the classes, orders them with the synthesised ones, and relates them to each other.

use super::bit_set;
use super::classes::{Classes, RegClass, RegSize};
use super::register_defs::Members;
use super::synthesis::Synthesis;
use super::types::bounded;
use super::{ByMode, Modes, Registers, ValueTypes};
use fixedbitset::FixedBitSet;
use gisel_ir::{Class, PhysReg};
use gisel_tablegen::{Error, Record, Records};
use std::cmp::Reverse;

pub(super) fn read<'a>(
    records: &'a Records,
    declared: Vec<Members<'a>>,
    registers: &Registers<'a>,
    types: &ValueTypes<'a>,
    modes: &Modes<'a>,
) -> Result<Classes<'a>, Error> {
    // LLVM 20 renamed this type, and also changed how it names synthesised classes.
    let as_llvm_19 = records.def("iPTRAny").is_some();
    let mut synthesis = Synthesis::new(registers, as_llvm_19);
    for (def, members) in declared {
        let members = bit_set(registers.regs.len(), members.iter().map(|reg| reg.index()));
        synthesis.add(declare(def, members, registers, types, modes)?, def)?;
    }
    let mut list = in_order(synthesis.finish()?);
    relate(&mut list, registers);
    inherit(&mut list, as_llvm_19);

    let mut classes = Classes { list, ..Classes::default() };
    for class in classes.all() {
        classes.by_record.extend(classes[class].record.map(|def| (def, ByMode::always(class))));
    }
    for def in records.derived_from("RegClassByHwMode") {
        let class = |choice| {
            let class = classes.by_mode(choice).and_then(ByMode::simple);
            class.ok_or_else(|| def.error(format!("`{choice}` is not a register class")))
        };
        let by_mode = modes.select(def, class)?;
        classes.by_record.insert(def, by_mode);
    }
    for def in records.derived_from("RegisterOperand") {
        let by_mode = classes.by_mode(def.def("RegClass")?).cloned();
        classes.by_record.extend(by_mode.map(|by_mode| (def, by_mode)));
    }
    Ok(classes)
}

fn declare<'a>(
    def: Record<'a>,
    members: FixedBitSet,
    registers: &Registers<'a>,
    types: &ValueTypes<'a>,
    modes: &Modes<'a>,
) -> Result<RegClass<'a>, Error> {
    let held = def.defs("RegTypes")?.into_iter().map(|ty| types.expect(ty, def).cloned());
    let held = held.collect::<Result<Vec<_>, _>>()?;
    let first =
        held.first().ok_or_else(|| def.error(format!("`{def}` needs at least one type")))?;
    let stated = bounded(def, "Size", u32::MAX)?;
    let spill_alignment = bounded(def, "Alignment", u32::MAX)?;
    let plain = first.types.map(|vt| {
        let bits = if stated == 0 { types[vt].bits } else { stated };
        RegSize { bits, spill_bits: bits, spill_alignment }
    });
    let size = match def.get("RegInfos").and_then(|infos| infos.as_def()) {
        Some(infos) if !infos.list("Modes")?.is_empty() => modes.select(infos, |info| {
            Ok(RegSize {
                bits: bounded(info, "RegSize", u32::MAX)?,
                spill_bits: bounded(info, "SpillSize", u32::MAX)?,
                spill_alignment: bounded(info, "SpillAlignment", u32::MAX)?,
            })
        })?,
        _ => plain.clone(),
    };
    let size = size.or_default(plain.first());
    let mut class = RegClass::new(def.name().to_owned(), members, size, registers);
    (class.record, class.types, class.allocatable) = (Some(def), held, def.bit("isAllocatable")?);
    Ok(class)
}

/// Narrow before wide, and large before small, which puts every class before its sub-classes.
fn in_order(made: Vec<RegClass<'_>>) -> Vec<RegClass<'_>> {
    let mut numbered: Vec<(usize, RegClass<'_>)> = made.into_iter().enumerate().collect();
    numbered.sort_by(|(_, a), (_, b)| {
        let key = |class: &RegClass<'_>| (class.size.first(), Reverse(class.len));
        key(a).cmp(&key(b)).then_with(|| a.name.cmp(&b.name))
    });
    let mut ids = vec![Class(0); numbered.len()];
    for (new, (old, _)) in (0..).zip(&numbered) {
        ids[*old] = Class(new);
    }
    let mut list: Vec<_> = numbered.into_iter().map(|(_, class)| class).collect();
    for (_, sub) in list.iter_mut().flat_map(|class| &mut class.with_part) {
        *sub = ids[sub.index()];
    }
    list
}

/// Fills in sub-classes, and the classes of parts.
fn relate(list: &mut [RegClass<'_>], registers: &Registers<'_>) {
    let count = list.len();
    let mut classes_of = vec![FixedBitSet::with_capacity(count); registers.regs.len()];
    for (id, class) in list.iter_mut().enumerate() {
        class.sub_classes = bit_set(count, [id]);
        if !class.artificial {
            class.members.ones().for_each(|reg| classes_of[reg].insert(id));
        }
    }
    let real = bit_set(count, (0..count).filter(|&id| !list[id].artificial));
    let holding = |regs: &mut dyn Iterator<Item = PhysReg>| {
        let mut classes = real.clone();
        regs.for_each(|reg| classes.intersect_with(&classes_of[reg.index()]));
        classes
    };

    for id in 0..count {
        let members: Vec<_> = list[id].members.ones().map(|reg| PhysReg(reg as u16)).collect();
        let size = list[id].size.first();
        for outer in holding(&mut members.iter().copied()).ones() {
            if list[outer].size.first().admits(size) {
                list[outer].sub_classes.insert(id);
            }
        }
        let of_all = list[id].with_part.iter().filter(|(_, sub)| sub.index() == id);
        list[id].part_classes = of_all
            .map(|&(index, _)| {
                (index, holding(&mut members.iter().filter_map(|&reg| registers.part(reg, index))))
            })
            .collect();
    }
}

/// A synthesised class takes after the last of its super-classes that is allocatable.
fn inherit(list: &mut [RegClass<'_>], as_llvm_19: bool) {
    for id in 0..list.len() {
        let (earlier, rest) = list.split_at_mut(id);
        if rest[0].record.is_some() {
            continue;
        }
        let supers = earlier.iter().rev().filter(|outer| outer.sub_classes.contains(id));
        let allocatable = supers.clone().find(|outer| outer.allocatable);
        let model = allocatable.filter(|_| !as_llvm_19).or_else(|| supers.clone().next());
        rest[0].allocatable = allocatable.is_some();
        rest[0].types = model.map(|outer| outer.types.clone()).unwrap_or_default();
    }
}
