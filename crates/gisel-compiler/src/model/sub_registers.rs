//! Gives every part of every register an index, making up indices where the defs have none.
//!
//! A part that is two steps away takes the inner index if that is free, else a declared
//! composition, else a new `outer_then_inner`. A register that is made of adjacent parts of another
//! is a part of it too, under an index such as `dsub0_dsub1`.

use super::MAX_IDS;
use super::register_defs::{Declared, RegisterDefs};
use super::registers::{Registers, look_up, put};
use gisel_ir::{PhysReg, SubReg};
use gisel_tablegen::{Error, Record};
use rustc_hash::{FxHashMap, FxHashSet};

/// How deeply registers nest in each other.
const MAX_NESTING: usize = 64;
/// The most parts of one register, direct or not.
const MAX_PARTS: usize = 4096;

struct Inference<'a, 'd> {
    registers: Registers<'a>,
    declared: &'d [Declared<'a>],
    settled: Vec<bool>,
    /// The indices that together make each index, where that is known.
    pieces: FxHashMap<SubReg, Vec<SubReg>>,
    by_pieces: FxHashMap<Vec<SubReg>, SubReg>,
}

pub(super) fn infer(defs: RegisterDefs<'_>) -> Result<Registers<'_>, Error> {
    let RegisterDefs { registers, declared } = defs;
    let mut this = Inference {
        settled: vec![false; registers.regs.len()],
        registers,
        declared: &declared,
        pieces: FxHashMap::default(),
        by_pieces: FxHashMap::default(),
    };
    this.read_indices()?;
    let all = (1..=declared.len() as u16).map(PhysReg);
    for reg in all.clone() {
        this.inherit_parts(reg, 0)?;
    }
    this.flatten_pieces();

    let mut led_by = vec![Vec::new(); this.registers.regs.len()];
    for (reg, declared) in all.clone().zip(&declared).filter(|(_, declared)| declared.covered) {
        if let [(_, first), _, ..] = declared.parts[..] {
            led_by[first.index()].push(reg);
        }
    }
    let mut index_of = vec![SubReg::NONE; led_by.len()];
    for (reg, _) in all.zip(&declared).filter(|(_, declared)| declared.covered) {
        this.add_spans(reg, &led_by, &mut index_of)?;
    }

    let Registers { regs, indices, .. } = &mut this.registers;
    for &(index, part) in regs.iter().filter(|reg| !reg.artificial).flat_map(|reg| &reg.parts) {
        indices[index.index()].artificial &= regs[part.index()].artificial;
    }
    Ok(this.registers)
}

impl<'a, 'd> Inference<'a, 'd> {
    fn declared(&self, reg: PhysReg) -> &'d Declared<'a> {
        &self.declared[reg.index() - 1]
    }

    fn read_indices(&mut self) -> Result<(), Error> {
        let mut defs: Vec<_> = self.registers.index_ids.iter().map(|(&d, &id)| (id, d)).collect();
        defs.sort_by_key(|&(id, _)| id);
        for (index, def) in defs {
            let read = |field| -> Result<Vec<SubReg>, Error> {
                Ok(def.defs(field)?.into_iter().filter_map(|d| self.registers.sub_reg(d)).collect())
            };
            let (steps, pieces) = (read("ComposedOf")?, read("CoveringSubRegIndices")?);
            match steps[..] {
                [] => {}
                [outer, inner] => self.composes(outer, inner, index),
                _ => return Err(def.error(format!("`ComposedOf` of `{def}` needs two indices"))),
            }
            if !pieces.is_empty() {
                self.pieces.insert(index, pieces);
            }
        }
        Ok(())
    }

    fn composes(&mut self, outer: SubReg, inner: SubReg, both: SubReg) {
        put(&mut self.registers.indices[outer.index()].composites, inner, both);
    }

    fn new_index(
        &mut self,
        name: String,
        bits: Option<u32>,
        def: Record<'a>,
    ) -> Result<SubReg, Error> {
        if self.registers.indices.len() > MAX_IDS {
            return Err(def.error(format!("over the limit of {MAX_IDS} sub-register indices")));
        }
        Ok(self.registers.add_index(name, bits))
    }

    /// Gives `reg` its direct parts and all of theirs.
    fn inherit_parts(&mut self, reg: PhysReg, depth: usize) -> Result<(), Error> {
        if self.settled[reg.index()] {
            return Ok(());
        }
        let Declared { def, parts: direct, .. } = self.declared(reg);
        if depth >= MAX_NESTING {
            return Err(def.error(format!(
                "`{def}` is a part of itself, or is over the limit of {MAX_NESTING} levels of parts"
            )));
        }
        let mut parts = Vec::new();
        for &(index, part) in direct {
            if !put(&mut parts, index, part) {
                let index = &self.registers[index].name;
                return Err(def.error(format!("`{def}` has the index `{index}` twice")));
            }
            self.registers.indices[index.index()].artificial &= self.registers[part].artificial;
        }
        let mut unnamed = FxHashSet::default();
        for &(_, part) in direct {
            self.inherit_parts(part, depth + 1)?;
            for &(index, inner) in &self.registers[part].parts {
                if !put(&mut parts, index, inner) {
                    unnamed.insert(inner);
                }
            }
        }
        if parts.len() + unnamed.len() > MAX_PARTS {
            return Err(def.error(format!("`{def}` is over the limit of {MAX_PARTS} parts")));
        }
        self.name_by_composition(reg, &mut parts, unnamed)?;

        // A direct part that is made of its own parts shows what its index is made of.
        for &(index, part) in direct {
            let Declared { parts: inner, covered, .. } = self.declared(part);
            let real = inner.iter().all(|&(index, _)| !self.registers[index].artificial);
            if *covered && real && !inner.is_empty() && !self.registers[part].artificial {
                let here = |piece| parts.iter().find(|entry| entry.1 == piece).map(|entry| entry.0);
                let pieces = inner.iter().filter_map(|&(_, piece)| here(piece));
                self.pieces.entry(index).or_insert_with(|| pieces.collect());
            }
        }
        self.registers.regs[reg.index()].parts = parts;
        self.settled[reg.index()] = true;
        Ok(())
    }

    /// Finds indices for the indirect parts whose own index is taken.
    fn name_by_composition(
        &mut self,
        reg: PhysReg,
        parts: &mut Vec<(SubReg, PhysReg)>,
        mut unnamed: FxHashSet<PhysReg>,
    ) -> Result<(), Error> {
        let declared = self.declared(reg);
        let mut routes = declared.parts.clone();
        let mut next = 0;
        while let Some(&(outer, part)) = routes.get(next) {
            next += 1;
            for &(inner, both) in &self.registers[outer].composites {
                if let Some(found) = self.registers.part(part, inner)
                    && look_up(parts, both).is_none()
                    && unnamed.remove(&found)
                {
                    put(parts, both, found);
                    routes.push((both, found));
                }
            }
        }
        for (outer, part) in routes.into_iter().rev() {
            if unnamed.is_empty() {
                break;
            }
            for (inner, found) in self.registers[part].parts.clone() {
                if !unnamed.remove(&found) {
                    continue;
                }
                let both = match look_up(&self.registers[outer].composites, inner) {
                    Some(both) => both,
                    None => {
                        let (first, second) = (&self.registers[outer], &self.registers[inner]);
                        let name = format!("{}_then_{}", first.name, second.name);
                        self.new_index(name, second.bits, declared.def)?
                    }
                };
                self.composes(outer, inner, both);
                parts.retain(|entry| entry.0 != both);
                put(parts, both, found);
            }
        }
        Ok(())
    }

    /// Leaves only pieces that have no pieces of their own.
    fn flatten_pieces(&mut self) {
        for index in (1..self.registers.indices.len() as u16).map(SubReg) {
            let Some(mut pending) = self.pieces.get(&index).cloned() else { continue };
            let mut flat = Vec::new();
            pending.reverse();
            // An index can seem to be a piece of itself, when a part has a single part.
            let mut opened = FxHashSet::from_iter([index]);
            while let Some(piece) = pending.pop() {
                match self.pieces.get(&piece) {
                    Some(inner) if opened.insert(piece) => pending.extend(inner.iter().rev()),
                    _ => flat.push(piece),
                }
            }
            self.by_pieces.entry(flat.clone()).or_insert(index);
            self.pieces.insert(index, flat);
        }
    }

    /// Adds the registers that are made wholly of parts of `reg`.
    ///
    /// `led_by` lists registers by their first part. `index_of` is scratch space, left clear.
    fn add_spans(
        &mut self,
        reg: PhysReg,
        led_by: &[Vec<PhysReg>],
        index_of: &mut [SubReg],
    ) -> Result<(), Error> {
        let mut parts = self.registers[reg].parts.clone();
        let mut found = parts.clone();
        let inherited = found.len();
        found.iter().for_each(|&(index, part)| index_of[part.index()] = index);
        let mut next = 0;
        while let Some(&(_, first)) = found.get(next) {
            next += 1;
            for &span in &led_by[first.index()] {
                let inner = self.declared(span).parts.iter().map(|entry| index_of[entry.1.index()]);
                let known = span == reg || index_of[span.index()] != SubReg::NONE;
                if known || inner.clone().any(|index| index == SubReg::NONE) {
                    continue;
                }
                let mut pieces = Vec::new();
                for index in inner {
                    pieces.extend_from_slice(self.pieces.get(&index).map_or(&[index], |p| p));
                }
                let index = self.joined(pieces, self.declared(reg).def)?;
                if put(&mut parts, index, span) {
                    index_of[span.index()] = index;
                    found.push((index, span));
                }
            }
        }
        let Registers { regs, indices, .. } = &mut self.registers;
        for &(outer, span) in &found[inherited..] {
            for &(inner, part) in &regs[span.index()].parts {
                if index_of[part.index()] != SubReg::NONE {
                    put(&mut indices[outer.index()].composites, inner, index_of[part.index()]);
                }
            }
        }
        found.iter().for_each(|&(_, part)| index_of[part.index()] = SubReg::NONE);
        regs[reg.index()].parts = parts;
        Ok(())
    }

    /// The index that is made of `pieces`.
    fn joined(&mut self, pieces: Vec<SubReg>, def: Record<'a>) -> Result<SubReg, Error> {
        if let Some(&index) = self.by_pieces.get(&pieces) {
            return Ok(index);
        }
        let names: Vec<&str> = pieces.iter().map(|&piece| &*self.registers[piece].name).collect();
        let bits = pieces.iter().try_fold(0, |sum, &p| self.registers[p].bits?.checked_add(sum));
        let index = self.new_index(names.join("_"), bits, def)?;
        self.by_pieces.insert(pieces.clone(), index);
        self.pieces.insert(index, pieces);
        Ok(index)
    }
}
