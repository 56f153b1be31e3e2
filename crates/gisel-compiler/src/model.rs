//! The target as the records describe it, on our prelude or on LLVM's `Target.td`.

mod banks;
mod class_defs;
mod classes;
mod conditions;
mod conventions;
mod describe;
mod features;
mod instrs;
mod intrinsics;
mod legality;
mod modes;
mod operands;
mod register_defs;
mod registers;
mod sub_registers;
mod synthesis;
mod types;

pub(crate) use classes::Classes;
pub(crate) use instrs::{Instr, Instrs};
pub(crate) use intrinsics::{IntrinsicInfo, IntrinsicType};
pub(crate) use modes::{ByMode, Mode, Modes};
pub(crate) use operands::Operand;
pub(crate) use registers::Registers;
pub(crate) use types::{TypeByMode, ValueTypes, Vt, VtInfo, bounded};

use crate::cxx::Subtarget;
use conditions::Condition;
use features::Features;
use fixedbitset::FixedBitSet;
use gisel_ir::{Bank, DefaultClass, TargetFlags};
use gisel_tablegen::{Error, Record, Records};
use register_defs::RegisterDefs;
use rustc_hash::FxHashMap;

/// The most of any one thing that a table numbers: opcodes, registers, classes, features.
const MAX_IDS: usize = 60_000;

/// A target as its records describe it: all that the importers of rules need to know.
#[derive(Debug)]
pub struct Model<'a> {
    /// The records that it was read from.
    pub records: &'a Records,
    /// The `Target` def. A table of combine rules may have none.
    pub(crate) target: Option<Record<'a>>,
    /// An integer type in a pattern also takes a pointer of its width: use `Check::Shape`.
    pub(crate) pointers_are_integers: bool,
    /// The hardware modes.
    pub(crate) modes: Modes<'a>,
    /// The value types.
    pub(crate) types: ValueTypes<'a>,
    /// The physical registers and the sub-register indices.
    pub(crate) registers: Registers<'a>,
    /// The register classes, each with its bank.
    pub(crate) classes: Classes<'a>,
    /// The instructions.
    pub(crate) instrs: Instrs<'a>,
    /// What C++ can ask of the subtarget. The functions of [`cxx`](crate::cxx) take it.
    pub subtarget: Subtarget,
    features: Features<'a>,
    conditions: FxHashMap<Record<'a>, Condition>,
    banks: Vec<Record<'a>>,
    target_flags: Vec<Record<'a>>,
}

impl<'a> Model<'a> {
    /// Reads the target from `records`.
    pub fn new(records: &'a Records) -> Result<Self, Error> {
        let targets = records.derived_from("Target");
        if let [first, second, ..] = targets[..] {
            return Err(
                second.error(format!("`{first}` and `{second}` are both a `Target`; keep one"))
            );
        }
        let target = targets.first().copied();
        let modes = Modes::new(records)?;
        let types = ValueTypes::new(records, &modes)?;

        let (defs, members) = RegisterDefs::read(records)?;
        let registers = sub_registers::infer(defs)?;
        let mut classes = class_defs::read(records, members, &registers, &types, &modes)?;
        let banks = records.derived_from("RegisterBank");
        banks::cover(&banks, &mut classes)?;

        let features = Features::new(records)?;
        let subtarget = features.subtarget(records, &modes, &types)?;
        let predicates = records.derived_from("Predicate").into_iter();
        let conditions = predicates.map(|def| Ok((def, Condition::new(def, &subtarget)?)));
        let conditions = conditions.collect::<Result<_, Error>>()?;

        let target_flags = records.derived_from("GITargetFlags");
        within(&target_flags, "target flags")?;
        Ok(Model {
            records,
            target,
            pointers_are_integers: target.is_some_and(|def| flag(def, "GIPointersAreIntegers")),
            instrs: Instrs::new(records, &registers)?,
            modes,
            types,
            registers,
            classes,
            subtarget,
            features,
            conditions,
            banks,
            target_flags,
        })
    }

    /// The name of each register class, the synthesised ones too, in the order of their numbers.
    pub fn class_names(&self) -> impl Iterator<Item = &str> {
        self.classes.all().map(|class| &*self.classes[class].name)
    }

    /// Refuses records that describe no target, and so cannot be selection rules.
    pub(crate) fn require_target(&self) -> Result<(), Error> {
        if self.target.is_some() {
            return Ok(());
        }
        Err(match self.records.derived_from("GICombiner").first() {
            Some(combiner) => combiner.error(format!(
                "there is no `Target` def; to compile combine rules, name the combiner: `{combiner}`"
            )),
            None => {
                let message = "there is no `Target` def; add one, such as `def Toy : Target;`";
                match self.records.defs().last() {
                    Some(last) => last.error(message),
                    None => Error::new(message),
                }
            }
        })
    }

    /// Whether the records are built on LLVM's `Target.td`, and not on the prelude.
    pub(crate) fn is_llvm(&self) -> bool {
        self.records.class("AsmWriter").is_some()
    }

    /// The bank of a `RegisterBank` def.
    pub(crate) fn bank(&self, def: Record<'a>) -> Option<Bank> {
        self.banks.iter().position(|&bank| bank == def).map(|at| Bank(at as u8))
    }

    /// The classes that registers get when nothing constrains them. The first that fits applies.
    pub(crate) fn default_classes(&self) -> Result<Vec<DefaultClass>, Error> {
        banks::default_classes(self)
    }

    /// The flags of a `GITargetFlags` def.
    pub(crate) fn target_flags(&self, def: Record<'a>) -> Option<TargetFlags> {
        self.target_flags
            .iter()
            .position(|&flags| flags == def)
            .map(|at| TargetFlags(at as u16 + 1))
    }
}

/// A set of registers or of classes, with room for the numbers below `capacity`.
fn bit_set(capacity: usize, members: impl IntoIterator<Item = usize>) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(capacity);
    set.extend(members);
    set
}

/// A bit field that not every version of a class has.
pub(crate) fn flag(def: Record<'_>, field: &str) -> bool {
    def.get(field).and_then(|value| value.as_bit()) == Some(true)
}

/// Refuses more defs of one kind than a table can number.
fn within(defs: &[Record<'_>], what: &str) -> Result<(), Error> {
    match defs.get(MAX_IDS) {
        Some(extra) => Err(extra.error(format!("over the limit of {MAX_IDS} {what}"))),
        None => Ok(()),
    }
}
