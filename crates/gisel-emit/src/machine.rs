//! A table's emitter, linked for one set of features.

use crate::{EmitError, Encoder};
use gisel_bytecode::Table;
use gisel_bytecode::emission::{
    Emission, Expansion, InstrFacts, Mnemonic, Purpose, RegisterFacts, Request,
};
use gisel_ir::{
    Class, Feature, Features, InstrDesc, Opcode, OperandDesc, PhysReg, Properties, Target,
};
use regalloc2::{PReg, PRegSet, RegClass};

/// The allocator's name for each register file.
pub(crate) const FILES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

pub(crate) struct Machine {
    table: Table,
    pub(crate) features: Features,
    /// Its expansions and encodings are only those that the features allow.
    pub(crate) records: Emission,
    pub(crate) encoder: Option<Box<dyn Encoder>>,
    /// For each physical register, the allocatable one that it is or that it starts.
    homes: Vec<Option<PReg>>,
    classes: Vec<Option<Allocatable>>,
    /// For each of the table's own opcodes; see [`Machine::plain_operands`].
    is_plain: Vec<bool>,
    /// Where the expansions start for each mnemonic and purpose.
    starts: Vec<u32>,
    /// Every register that is in a file.
    pub(crate) allocatable: PRegSet,
}

/// A class that has registers of a file.
#[derive(Clone, Debug)]
pub(crate) struct Allocatable {
    pub(crate) file: RegClass,
    /// For each register of the file, its name in this class if it has one.
    pub(crate) names: Box<[PhysReg]>,
    /// Whether it has all of them.
    pub(crate) is_full: bool,
    /// A class that has all of them, by the same names if there is such a class.
    pub(crate) full: Class,
    /// The most bytes that a register by one of these names can hold.
    pub(crate) bytes: u32,
}

impl Machine {
    pub(crate) fn new(
        table: &Table,
        features: &Features,
        encoder: impl FnOnce(&[&str]) -> Result<Option<Box<dyn Encoder>>, EmitError>,
    ) -> Result<Machine, EmitError> {
        let target = table.target();
        let records = Emission::of(target.description())?;
        let mut records = records.ok_or_else(|| EmitError::NoEmitter(target.name().into()))?;
        if let Some(&refused) = records.refused.iter().find(|&&it| features.contains(it)) {
            return Err(EmitError::Feature(target.feature_name(refused).unwrap_or("?").into()));
        }
        let names: Vec<&str> = records.instrs.iter().map(|it| it.encoded_as.as_str()).collect();
        let encoder = encoder(&names)?;
        if let Some(&name) = names.iter().find(|name| encoder.is_none() && !name.is_empty()) {
            return Err(EmitError::UnknownEncoding(name.into()));
        }

        let are_on = |needed: &[Feature]| needed.iter().all(|&it| features.contains(it));
        records.elf_flags.retain(|it| are_on(&it.0));
        records
            .instrs
            .iter_mut()
            .for_each(|it| drop(it.encoding.take_if(|it| !are_on(&it.features))));
        records.expansions.retain(|it| are_on(&it.features));
        records.expansions.sort_by_cached_key(|it| key(it.of, it.purpose));
        let keys: Vec<_> = records.expansions.iter().map(|it| key(it.of, it.purpose)).collect();
        let mut starts = Vec::new();
        (0..).zip(&keys).for_each(|(at, &key)| starts.resize(key + 1, at));
        starts.push(keys.len() as u32);

        let mut homes = vec![None; records.registers.len() + 1];
        for (registers, file) in records.files.iter().zip(FILES) {
            let numbered = registers.iter().enumerate();
            numbered.for_each(|(at, reg)| homes[reg.index()] = Some(PReg::new(at, file)));
        }
        let allocatable = homes.iter().flatten().copied().collect();
        for (at, facts) in records.registers.iter().enumerate() {
            homes[at + 1] = homes[facts.whole.index()];
        }
        let (table, features, classes) = (table.clone(), features.clone(), Vec::new());
        let mut machine = Machine {
            table,
            features,
            records,
            encoder,
            homes,
            classes,
            is_plain: Vec::new(),
            starts,
            allocatable,
        };
        machine.classes = machine.link_classes();
        machine.is_plain =
            target.description().instrs.iter().map(|it| machine.is_plain(it)).collect();
        Ok(machine)
    }

    fn link_classes(&self) -> Vec<Option<Allocatable>> {
        let allocatable = |(class, members): (Class, &Vec<PhysReg>)| {
            let (first, home) = members.iter().find_map(|&it| Some((it, self.home(it)?)))?;
            let file = home.class();
            let mut names = vec![PhysReg::NONE; self.records.files[file as usize].len()];
            for &reg in members {
                let home = self.home(reg).filter(|home| home.class() == file);
                home.into_iter().for_each(|home| names[home.hw_enc()] = reg);
            }
            let (is_full, bytes) = (!names.contains(&PhysReg::NONE), self.bytes_of(first));
            Some(Allocatable { file, names: names.into(), is_full, full: class, bytes })
        };
        let mut all: Vec<_> =
            (0..).map(Class).zip(&self.records.members).map(allocatable).collect();
        let full: Vec<_> = all.iter().flatten().filter(|it| it.is_full).cloned().collect();
        for class in &mut all {
            let holds = |it: &&Allocatable| {
                class.as_ref().is_some_and(|class| it.file == class.file && it.bytes >= class.bytes)
            };
            let least = full.iter().filter(holds).min_by_key(|it| it.bytes);
            *class =
                class.take().zip(least).map(|(it, least)| Allocatable { full: least.full, ..it });
        }
        all
    }

    fn is_plain(&self, instr: &InstrDesc) -> bool {
        let is_free = |it: &OperandDesc| {
            let is_narrow =
                it.class.and_then(|class| self.class(class)).is_some_and(|it| !it.is_full);
            it.fixed.is_none() && !it.early_clobber && !is_narrow
        };
        let special =
            Properties::GENERIC | Properties::CALL | Properties::RETURN | Properties::BARRIER;
        let operands = &instr.signature.operands;
        !instr.properties.intersects(special)
            && operands.len() <= Emission::MAX_OPERANDS
            && operands.iter().all(is_free)
    }

    /// The operands of an opcode that may have any register of their files, unless it leaves its block for good
    /// or calls.
    #[inline]
    pub(crate) fn plain_operands(&self, opcode: Opcode) -> Option<&[OperandDesc]> {
        let own = opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index());
        self.is_plain
            .get(own)?
            .then(|| &self.target().description().instrs[own].signature.operands[..])
    }

    pub(crate) fn target(&self) -> &Target {
        self.table.target()
    }

    /// The number of the first calling convention that the features allow.
    pub(crate) fn usual_convention(&self) -> usize {
        let mut all = self.target().description().conventions.iter();
        all.position(|it| it.features.iter().all(|&it| self.features.contains(it))).unwrap_or(0)
    }

    /// The `e_flags` of code that follows the convention with this number.
    pub(crate) fn elf_flags(&self, convention: usize) -> u32 {
        let own = self.records.conventions.get(convention).map_or(0, |it| it.elf_flags);
        self.records.elf_flags.iter().fold(own, |all, it| all | it.1)
    }

    /// The bytes of an address.
    pub(crate) fn word(&self) -> u32 {
        self.target().pointer_bits() / 8
    }

    /// The most bytes that a register holds, in any class.
    pub(crate) fn bytes_of(&self, reg: PhysReg) -> u32 {
        let classes = self.target().description().classes.iter().zip(&self.records.members);
        let containing = classes.filter(|(_, members)| members.binary_search(&reg).is_ok());
        containing.map(|(class, _)| class.bits.div_ceil(8)).max().unwrap_or(self.word())
    }

    /// `reg` is not [`PhysReg::NONE`].
    pub(crate) fn facts(&self, reg: PhysReg) -> &RegisterFacts {
        &self.records.registers[reg.index() - 1]
    }

    /// The widest register that starts with `reg`.
    #[inline]
    pub(crate) fn whole(&self, reg: PhysReg) -> PhysReg {
        self.records.registers.get(reg.index().wrapping_sub(1)).map_or(reg, |facts| facts.whole)
    }

    #[inline]
    pub(crate) fn home(&self, reg: PhysReg) -> Option<PReg> {
        *self.homes.get(reg.index())?
    }

    #[inline]
    pub(crate) fn class(&self, class: Class) -> Option<&Allocatable> {
        self.classes.get(class.index())?.as_ref()
    }

    /// The classes that have every register of a file.
    pub(crate) fn full_classes(&self, file: RegClass) -> impl Iterator<Item = &Allocatable> {
        self.classes.iter().flatten().filter(move |it| it.is_full && it.file == file)
    }

    /// The name that `reg` has in a class.
    #[inline]
    pub(crate) fn name_in(&self, class: Class, reg: PhysReg) -> Option<PhysReg> {
        if let Some((home, class)) = self.home(reg).zip(self.class(class)) {
            let name = class.names.get(home.hw_enc()).filter(|_| class.file == home.class());
            return name.copied().filter(|&name| name != PhysReg::NONE);
        }
        let mut members = self.records.members[class.index()].iter().copied();
        members.find(|&member| self.whole(member) == self.whole(reg))
    }

    #[inline]
    pub(crate) fn is_in(&self, class: Class, reg: PhysReg) -> bool {
        self.name_in(class, reg) == Some(reg)
    }

    #[inline]
    pub(crate) fn instr(&self, opcode: Opcode) -> Option<&InstrFacts> {
        self.records.instrs.get(opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index()))
    }

    /// Whether an instruction is always one of the machine's, unless an operand does not fit.
    #[inline]
    pub(crate) fn has_encoding(&self, opcode: Opcode) -> bool {
        self.instr(opcode).is_some_and(|it| it.encoding.is_some() || !it.encoded_as.is_empty())
    }

    #[inline]
    pub(crate) fn expansions(&self, of: Mnemonic, purpose: Purpose) -> &[Expansion] {
        match self.starts.get(key(of, purpose)..) {
            Some(&[start, end, ..]) => &self.records.expansions[start as usize..end as usize],
            _ => &[],
        }
    }

    /// Whether the target answers a request at all.
    pub(crate) fn answers(&self, request: Request) -> bool {
        !self.expansions(Mnemonic::Request { request }, Purpose::EmitAs).is_empty()
    }
}

#[inline]
fn key(of: Mnemonic, purpose: Purpose) -> usize {
    let number = match of {
        Mnemonic::Request { request } => request as usize,
        Mnemonic::Inst { opcode } => Request::ALL.len() + opcode.index(),
    };
    number * Purpose::ALL.len() + purpose as usize
}
