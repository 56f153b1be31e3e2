//! Reads registers, tuples of them, and the sets that classes list.

use super::registers::{Register, Registers};
use super::{MAX_IDS, flag, within};
use gisel_ir::{PhysReg, SubReg};
use gisel_tablegen::{Error, Record, Records, SetDomain, SetTheory};
use std::rc::Rc;

/// What a def, or a row of a `RegisterTuples`, says of a register's parts.
pub(super) struct Declared<'a> {
    /// Where errors are placed.
    pub(super) def: Record<'a>,
    pub(super) parts: Vec<(SubReg, PhysReg)>,
    /// The register has no bits besides those of `parts`.
    pub(super) covered: bool,
    position: i64,
}

/// The registers before their parts are worked out.
pub(super) struct RegisterDefs<'a> {
    pub(super) registers: Registers<'a>,
    /// From register 1.
    pub(super) declared: Vec<Declared<'a>>,
}

/// A `RegisterClass` def and its members.
pub(super) type Members<'a> = (Record<'a>, Rc<[PhysReg]>);

impl<'a> RegisterDefs<'a> {
    /// Numbers the registers as LLVM does, as the names of synthesised classes follow from that.
    pub(super) fn read(records: &'a Records) -> Result<(Self, Vec<Members<'a>>), Error> {
        let mut registers = Registers::default();
        registers.regs.push(Register::default());
        registers.indices.push(Default::default());
        let indices = records.derived_from("SubRegIndex");
        within(&indices, "sub-register indices")?;
        for def in indices {
            let bits = u32::try_from(def.int("Size")?).ok();
            let index = registers.add_index(def.name().to_owned(), bits);
            registers.index_ids.insert(def, index);
        }

        let mut defs = records.derived_from("Register");
        within(&defs, "registers")?;
        let position = |def: Record<'_>| def.get("PositionOrder").and_then(|at| at.as_int());
        defs.sort_by_cached_key(|&def| (position(def), name_order(def.name())));
        registers.reg_ids = defs.iter().copied().zip((1..).map(PhysReg)).collect();

        let mut this = RegisterDefs { registers, declared: Vec::new() };
        for def in defs {
            let parts = def.defs("SubRegs")?;
            let indices = this.indices_of(def, parts.len())?;
            let parts = parts.iter().filter_map(|&part| this.registers.reg(part));
            let declared = Declared {
                def,
                parts: indices.into_iter().zip(parts).collect(),
                covered: flag(def, "CoveredBySubRegs"),
                position: position(def).unwrap_or(0),
            };
            this.add(def.name().to_owned(), flag(def, "isArtificial"), declared);
        }

        let mut sets = SetTheory::new();
        for tuples in records.derived_from("RegisterTuples") {
            sets.expand(&mut this, tuples)?;
        }
        let classes = records.derived_from("RegisterClass");
        within(&classes, "register classes")?;
        let members = classes.into_iter().map(|def| Ok((def, sets.expand(&mut this, def)?)));
        let members = members.collect::<Result<_, Error>>()?;
        Ok((this, members))
    }

    fn add(&mut self, name: String, artificial: bool, declared: Declared<'a>) -> PhysReg {
        self.registers.regs.push(Register { name, artificial, parts: Vec::new() });
        self.declared.push(declared);
        PhysReg(self.declared.len() as u16)
    }

    fn indices_of(&self, def: Record<'a>, parts: usize) -> Result<Vec<SubReg>, Error> {
        let indices = def.defs("SubRegIndices")?;
        if indices.len() != parts {
            return Err(def.error(format!(
                "`{def}` has {parts} `SubRegs` and {} `SubRegIndices`; give one index for each",
                indices.len()
            )));
        }
        Ok(indices.into_iter().filter_map(|index| self.registers.sub_reg(index)).collect())
    }

    fn tuples(
        &mut self,
        def: Record<'a>,
        sets: &mut SetTheory<'a, PhysReg>,
    ) -> Result<Vec<PhysReg>, Error> {
        let columns = def.list("SubRegs")?;
        let indices = self.indices_of(def, columns.len())?;
        if indices.len() < 2 {
            return Err(def.error(format!("the tuples of `{def}` need two or more parts")));
        }
        let columns = columns.iter().map(|column| sets.evaluate(self, column, def));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let count = columns.iter().map(Vec::len).min().unwrap_or(0);
        if self.declared.len() + count > MAX_IDS {
            return Err(def.error(format!("over the limit of {MAX_IDS} registers")));
        }

        let row = |at: usize| columns.iter().map(move |column| column[at]);
        let mut rows: Vec<(usize, i64, String)> = (0..count)
            .map(|at| {
                let names: Vec<&str> = row(at).map(|part| &*self.registers[part].name).collect();
                (at, self.declared[columns[0][at].index() - 1].position, names.join("_"))
            })
            .collect();
        rows.sort_by_cached_key(|(_, position, name)| (*position, name_order(name)));
        let mut tuples = vec![PhysReg::NONE; count];
        for (at, position, name) in rows {
            let parts = indices.iter().copied().zip(row(at)).collect();
            let artificial = self.registers[columns[0][at]].artificial;
            let declared = Declared { def, parts, covered: true, position };
            tuples[at] = self.add(name, artificial, declared);
        }
        Ok(tuples)
    }
}

impl<'a> SetDomain<'a> for RegisterDefs<'a> {
    type Element = PhysReg;

    fn expand(
        &mut self,
        def: Record<'a>,
        sets: &mut SetTheory<'a, PhysReg>,
    ) -> Result<Vec<PhysReg>, Error> {
        if let Some(reg) = self.registers.reg(def) {
            Ok(vec![reg])
        } else if def.is_a("RegisterTuples") {
            self.tuples(def, sets)
        } else if let Some(members) = def.get("MemberList").or_else(|| def.get("SaveList")) {
            sets.evaluate(self, members, def)
        } else {
            Err(def.error(format!("`{def}` is used as a set of registers, and is not one")))
        }
    }
}

/// Names sort by how many runs of digits and of other characters they have, then by the others,
/// and last by the numbers.
fn name_order(name: &str) -> (usize, Vec<u8>, Vec<u64>) {
    let (mut runs, mut words, mut numbers) = (0, Vec::new(), Vec::new());
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        runs += 1;
        if run[0].is_ascii_digit() {
            let digit = |sum: u64, c: &u8| sum.saturating_mul(10).saturating_add((c - b'0').into());
            numbers.extend([run.len() as u64, run.iter().fold(0, digit)]);
        } else {
            words.extend(run.iter().chain(&[0]));
        }
    }
    (runs, words, numbers)
}
