//! Closes the set of classes under intersection and under constraints on sub-registers.
//!
//! The classes made here appear in MIR that llc reads, so they need LLVM's names. A set of
//! registers is named after the first way in which it is met, which fixes the order of the search.

use super::bit_set;
use super::classes::{RegClass, RegSize};
use super::{ByMode, Registers};
use fixedbitset::FixedBitSet;
use gisel_ir::{Class, PhysReg, SubReg};
use gisel_tablegen::{Error, Record};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The most classes, the synthesised ones included. The search is quadratic in them.
const MAX_CLASSES: usize = 8192;
/// The longest name of a class. Each is built from two others.
const MAX_NAME: usize = 4096;

/// The search, with classes numbered in the order of their making.
pub(super) struct Synthesis<'a, 'r> {
    registers: &'r Registers<'a>,
    /// Name classes as LLVM 19 does.
    as_llvm_19: bool,
    /// The order in which indices are tried.
    order: Vec<SubReg>,
    classes: Vec<RegClass<'a>>,
    /// The def from which each class descends, for errors.
    ancestors: Vec<Record<'a>>,
    /// For a class made as `X_with_INDEX_in_PART`, the index and the class of the part.
    constraints: FxHashMap<usize, (SubReg, usize)>,
    known: FxHashMap<(FixedBitSet, RegSize), usize>,
    /// For each register, the classes that have it, in rising order.
    classes_of: Vec<Vec<usize>>,
}

impl<'a, 'r> Synthesis<'a, 'r> {
    pub(super) fn new(registers: &'r Registers<'a>, as_llvm_19: bool) -> Self {
        let by_number = (1..registers.indices.len() as u16).map(SubReg);
        Synthesis {
            registers,
            as_llvm_19,
            order: if as_llvm_19 { by_number.collect() } else { outer_first(registers) },
            classes: Vec::new(),
            ancestors: Vec::new(),
            constraints: FxHashMap::default(),
            known: FxHashMap::default(),
            classes_of: vec![Vec::new(); registers.regs.len()],
        }
    }

    pub(super) fn add(
        &mut self,
        class: RegClass<'a>,
        ancestor: Record<'a>,
    ) -> Result<usize, Error> {
        let id = self.classes.len();
        if id == MAX_CLASSES || class.name.len() > MAX_NAME {
            return Err(ancestor.error(format!(
                "the intersections of `{ancestor}` with other classes are over the limit of \
                 {MAX_CLASSES} register classes, with names of up to {MAX_NAME} bytes"
            )));
        }
        if !class.artificial {
            class.members.ones().for_each(|reg| self.classes_of[reg].push(id));
        }
        if !class.artificial || class.record.is_none() {
            self.known.entry((class.members.clone(), class.size.first())).or_insert(id);
        }
        self.classes.push(class);
        self.ancestors.push(ancestor);
        Ok(id)
    }

    /// Every class, the declared ones first.
    pub(super) fn finish(mut self) -> Result<Vec<RegClass<'a>>, Error> {
        let mut round_end = self.classes.len();
        let mut class = 0;
        while class < self.classes.len() {
            if !self.classes[class].artificial {
                self.split_by_index(class)?;
                self.intersect(class)?;
                self.split_by_part(class, 0)?;
                // The classes seen so far have not yet met the new ones as classes of their parts.
                if class + 1 == round_end {
                    let next_end = self.classes.len();
                    for seen in 0..round_end {
                        self.split_by_part(seen, round_end)?;
                    }
                    round_end = next_end;
                }
            }
            class += 1;
        }
        Ok(self.classes)
    }

    /// The class with these members and the size of `parent`.
    fn sub_class(
        &mut self,
        parent: usize,
        members: FixedBitSet,
        name: impl FnOnce(&Self) -> String,
    ) -> Result<usize, Error> {
        let key = (members, self.classes[parent].size.first());
        if let Some(&class) = self.known.get(&key) {
            return Ok(class);
        }
        let size: ByMode<RegSize> = self.classes[parent].size.clone();
        self.add(RegClass::new(name(self), key.0, size, self.registers), self.ancestors[parent])
    }

    fn members(&self, class: usize) -> Vec<PhysReg> {
        self.classes[class].members.ones().map(|reg| PhysReg(reg as u16)).collect()
    }

    fn set_of(&self, regs: impl IntoIterator<Item = PhysReg>) -> FixedBitSet {
        bit_set(self.classes_of.len(), regs.into_iter().map(PhysReg::index))
    }

    /// Makes `CLASS_with_INDEX` for each index that only some members have.
    fn split_by_index(&mut self, class: usize) -> Result<(), Error> {
        let mut having: BTreeMap<SubReg, Vec<PhysReg>> = BTreeMap::new();
        for reg in self.members(class).into_iter().filter(|&reg| !self.registers[reg].artificial) {
            for &(index, _) in &self.registers[reg].parts {
                having.entry(index).or_default().push(reg);
            }
        }
        for (index, regs) in having {
            let (all, info) = (regs.len() == self.classes[class].len, &self.registers[index]);
            let sub = if info.artificial && (self.as_llvm_19 || !all) {
                continue;
            } else if all {
                class
            } else {
                let name = |s: &Self| format!("{}_with_{}", s.classes[class].name, info.name);
                self.sub_class(class, self.set_of(regs), name)?
            };
            self.classes[class].with_part.push((index, Class(sub as u16)));
        }
        Ok(())
    }

    /// Makes `A_and_B`, with the size of whichever is the harder to spill.
    fn intersect(&mut self, class: usize) -> Result<(), Error> {
        for other in (0..self.classes.len()).filter(|&other| other != class) {
            let (a, b) = (&self.classes[class], &self.classes[other]);
            if a.members.is_disjoint(&b.members) {
                continue;
            }
            let spill = |size: RegSize| (size.spill_bits, size.spill_alignment);
            let harder = spill(b.size.first()) > spill(a.size.first());
            let (first, second) = if harder { (other, class) } else { (class, other) };
            self.sub_class(first, &a.members & &b.members, |s| {
                format!("{}_and_{}", s.classes[first].name, s.classes[second].name)
            })?;
        }
        Ok(())
    }

    /// Makes `CLASS_with_INDEX_in_PART`, for each class of parts from number `from` on.
    fn split_by_part(&mut self, class: usize, from: usize) -> Result<(), Error> {
        let members = self.members(class);
        // Where all parts are in one class, splitting that class splits this one by deeper parts.
        let mut delegated = FxHashSet::default();
        let mut seen = FxHashSet::default();
        let mut holders: Vec<Option<FixedBitSet>> = Vec::new();
        for step in 0..self.order.len() {
            let index = self.order[step];
            if self.classes[class].narrowed_to(index) != Some(Class(class as u16))
                || delegated.contains(&index)
            {
                continue;
            }
            holders.resize(self.classes.len(), None);
            for (at, &reg) in members.iter().enumerate() {
                let classes_of =
                    &self.classes_of[self.registers.part(reg, index).map_or(0, PhysReg::index)];
                for &holder in &classes_of[classes_of.partition_point(|&holder| holder < from)..] {
                    holders[holder]
                        .get_or_insert_with(|| FixedBitSet::with_capacity(members.len()))
                        .insert(at);
                }
            }
            let mut whole = false;
            for (part, held) in holders.iter_mut().enumerate().skip(from) {
                let Some(held) = held.take() else { continue };
                if held.count_ones(..) == members.len() {
                    whole = true;
                } else if seen.insert(held.clone()) {
                    let subset = self.set_of(held.ones().map(|at| members[at]));
                    self.constrained(class, subset, index, part)?;
                }
            }
            if whole && !self.as_llvm_19 {
                delegated.extend(self.registers[index].composites.iter().map(|entry| entry.1));
            }
        }
        Ok(())
    }

    fn constrained(
        &mut self,
        class: usize,
        members: FixedBitSet,
        index: SubReg,
        part: usize,
    ) -> Result<(), Error> {
        // A constraint on a part of a part is named by the index for both steps.
        let deeper = self.constraints.get(&part).filter(|_| !self.as_llvm_19);
        let composed = deeper.and_then(|&(inner, innermost)| {
            Some((super::registers::look_up(&self.registers[index].composites, inner)?, innermost))
        });
        let (index, part) = composed.unwrap_or((index, part));
        let next = self.classes.len();
        let made = self.sub_class(class, members, |s| {
            let (whole, part) = (&s.classes[class].name, &s.classes[part].name);
            format!("{whole}_with_{}_in_{part}", s.registers[index].name)
        })?;
        if made == next {
            self.constraints.insert(made, (index, part));
        }
        Ok(())
    }
}

/// The indices, each before those that it composes to, and otherwise in order of number.
fn outer_first(registers: &Registers<'_>) -> Vec<SubReg> {
    let count = registers.indices.len();
    let (mut order, mut visited) = (Vec::new(), vec![false; count]);
    let mut pending: Vec<(SubReg, bool)> = (1..count as u16).map(|n| (SubReg(n), false)).collect();
    while let Some((index, finished)) = pending.pop() {
        if finished {
            order.push(index);
        } else if !std::mem::replace(&mut visited[index.index()], true) {
            pending.push((index, true));
            pending.extend(registers[index].composites.iter().map(|entry| (entry.1, false)));
        }
    }
    order.reverse();
    order
}
