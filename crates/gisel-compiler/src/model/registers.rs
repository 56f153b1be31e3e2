//! Physical registers and their parts.

use gisel_ir::{PhysReg, SubReg};
use gisel_tablegen::Record;
use rustc_hash::FxHashMap;
use std::ops::Index;

/// A physical register.
#[derive(Debug, Default)]
pub(crate) struct Register {
    /// The name of its def, or for a tuple the names of its parts joined by `_`.
    pub(crate) name: String,
    /// The register fills a gap, and no instruction can name it.
    pub(super) artificial: bool,
    /// All its parts, direct or not, in order of index.
    pub(crate) parts: Vec<(SubReg, PhysReg)>,
}

/// A sub-register index.
#[derive(Debug, Default)]
pub(crate) struct SubRegIndex {
    /// The name of its def, or the name that LLVM makes up for it.
    pub(crate) name: String,
    /// The width of the part, where that is known.
    pub(crate) bits: Option<u32>,
    /// The index leads to no register that an instruction can name.
    pub(super) artificial: bool,
    /// For each index that can follow this one, the index for both steps. In order of the first.
    pub(super) composites: Vec<(SubReg, SubReg)>,
}

/// Every register and sub-register index. Index it with a [`PhysReg`] or a [`SubReg`].
#[derive(Debug, Default)]
pub(crate) struct Registers<'a> {
    /// Entry 0 of each list stands for none.
    pub(super) regs: Vec<Register>,
    pub(super) indices: Vec<SubRegIndex>,
    pub(super) reg_ids: FxHashMap<Record<'a>, PhysReg>,
    pub(super) index_ids: FxHashMap<Record<'a>, SubReg>,
}

impl<'a> Registers<'a> {
    /// The register of a `Register` def.
    pub(crate) fn reg(&self, def: Record<'a>) -> Option<PhysReg> {
        self.reg_ids.get(&def).copied()
    }

    /// How many registers there are. They are numbered from 1.
    pub(crate) fn len(&self) -> usize {
        self.regs.len() - 1
    }

    /// The index of a `SubRegIndex` def.
    pub(crate) fn sub_reg(&self, def: Record<'a>) -> Option<SubReg> {
        self.index_ids.get(&def).copied()
    }

    /// The part of `reg` at `index`.
    pub(crate) fn part(&self, reg: PhysReg, index: SubReg) -> Option<PhysReg> {
        look_up(&self[reg].parts, index)
    }

    /// Whether the parts at two indices share a bit. Any register that has both shows that.
    pub(crate) fn overlap(&self, a: SubReg, b: SubReg) -> bool {
        let both =
            self.regs.iter().find_map(|reg| look_up(&reg.parts, a).zip(look_up(&reg.parts, b)));
        let within = |reg: PhysReg| self[reg].parts.iter().map(|part| part.1).chain([reg]);
        both.is_some_and(|(a, b)| within(a).any(|part| within(b).any(|other| other == part)))
    }

    pub(super) fn add_index(&mut self, name: String, bits: Option<u32>) -> SubReg {
        self.indices.push(SubRegIndex { name, bits, artificial: true, composites: Vec::new() });
        SubReg(self.indices.len() as u16 - 1)
    }
}

/// Searches a list that is in order of index.
pub(super) fn look_up<T: Copy>(list: &[(SubReg, T)], index: SubReg) -> Option<T> {
    list.binary_search_by_key(&index, |entry| entry.0).ok().map(|at| list[at].1)
}

/// Adds to such a list, unless it has the index. Returns whether it did.
pub(super) fn put<T>(list: &mut Vec<(SubReg, T)>, index: SubReg, value: T) -> bool {
    let place = list.binary_search_by_key(&index, |entry| entry.0).err();
    place.map(|at| list.insert(at, (index, value))).is_some()
}

impl Index<PhysReg> for Registers<'_> {
    type Output = Register;

    fn index(&self, reg: PhysReg) -> &Register {
        &self.regs[reg.index()]
    }
}

impl Index<SubReg> for Registers<'_> {
    type Output = SubRegIndex;

    fn index(&self, index: SubReg) -> &SubRegIndex {
        &self.indices[index.index()]
    }
}
