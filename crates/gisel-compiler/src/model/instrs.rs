//! Instructions and their opcodes.

use super::operands::Operands;
use super::{Registers, flag, within};
use crate::prelude::REPLACEABLE;
use gisel_ir::{Opcode, PhysReg, Properties, Standard};
use gisel_tablegen::{Error, Record, Records};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The properties that a def states by a field of the same name.
const STATED: [Properties; 11] = [
    Properties::MAY_LOAD,
    Properties::MAY_STORE,
    Properties::SIDE_EFFECTS,
    Properties::COMMUTATIVE,
    Properties::TERMINATOR,
    Properties::BRANCH,
    Properties::BARRIER,
    Properties::CALL,
    Properties::RETURN,
    Properties::CONVERGENT,
    Properties::MAY_RAISE_FP_EXCEPTION,
];

/// An `Instruction` def, generic or of the target.
#[derive(Debug)]
pub(crate) struct Instr<'a> {
    /// The instruction's def, whose name is the opcode's.
    pub(crate) record: Record<'a>,
    /// The instruction's number.
    pub(crate) opcode: Opcode,
    /// The instruction's explicit operands. Instructions with the same lists share them.
    pub(crate) operands: Arc<Operands<'a>>,
    /// The physical registers that it writes besides.
    pub(crate) implicit_defs: Vec<PhysReg>,
    /// The physical registers that it reads besides.
    pub(crate) implicit_uses: Vec<PhysReg>,
    /// What it may do. Until [`Instrs::infer`], an unset `hasSideEffects` counts as true.
    pub(crate) properties: Properties,
    /// The properties that the def leaves as `?`.
    pub(crate) unset: Properties,
}

/// Every instruction.
#[derive(Debug, Default)]
pub(crate) struct Instrs<'a> {
    /// By opcode. The records need not define every standard one.
    list: Vec<Option<Instr<'a>>>,
    opcodes: FxHashMap<Record<'a>, Opcode>,
}

impl<'a> Instrs<'a> {
    pub(super) fn new(records: &'a Records, registers: &Registers<'a>) -> Result<Self, Error> {
        let mut defs = records.derived_from("Instruction");
        // These only give a standard opcode the target's pointer class.
        if let Some(class) = records.class("TargetSpecializedStandardPseudoInstruction") {
            defs.retain(|def| !def.derives_from(class));
        }
        within(&defs, "instructions")?;
        defs.sort_by_cached_key(|def| def.name());
        let names = Standard::iter().map(|(opcode, standard)| (opcode, standard.name));
        let standard: FxHashMap<&str, Opcode> =
            names.chain(Standard::RENAMED).map(|(opcode, name)| (name, opcode)).collect();

        let mut instrs = Instrs::default();
        instrs.list.resize_with(Opcode::FIRST_TARGET.index(), || None);
        let mut shared = FxHashMap::default();
        for record in defs {
            let opcode = standard_opcode(record, &standard).unwrap_or_else(|| {
                instrs.list.push(None);
                Opcode(instrs.list.len() as u16 - 1)
            });
            let constraints = record.get("Constraints").and_then(|text| text.as_str());
            let (outs, ins) = (record.dag("OutOperandList")?, record.dag("InOperandList")?);
            let key = (outs, ins, constraints.unwrap_or(""), flag(record, "isPseudo"));
            let operands = match shared.get(&key) {
                // After LLVM 22 it has no first immediate. A table always has.
                _ if opcode == Opcode::SUBREG_TO_REG && outs.len() == 1 && ins.len() == 2 => {
                    Arc::new(Operands::new(record, outs, ins, key.2)?.with_first_input_twice())
                }
                Some(operands) => Arc::clone(operands),
                None => {
                    let operands = Arc::new(Operands::new(record, outs, ins, key.2)?);
                    shared.insert(key, Arc::clone(&operands));
                    operands
                }
            };
            let implicit = |field| -> Result<Vec<PhysReg>, Error> {
                let reg = |def| {
                    registers.reg(def).ok_or_else(|| {
                        record.error(format!("`{def}` in `{field}` is not a register"))
                    })
                };
                record.defs(field)?.into_iter().map(reg).collect()
            };
            let (implicit_defs, implicit_uses) = (implicit("Defs")?, implicit("Uses")?);
            let (properties, unset) = match Standard::of(opcode) {
                Some(standard) => (standard.properties, Properties::NONE),
                None => properties(record),
            };
            instrs.list[opcode.index()] = Some(Instr {
                record,
                opcode,
                operands,
                implicit_defs,
                implicit_uses,
                properties,
                unset,
            });
            instrs.opcodes.insert(record, opcode);
        }
        Ok(instrs)
    }

    /// The instruction that a def is, if it is one.
    pub(crate) fn of(&self, def: Record<'a>) -> Option<&Instr<'a>> {
        self.get(*self.opcodes.get(&def)?)
    }

    /// The instruction with this opcode, if the records define it.
    pub(crate) fn get(&self, opcode: Opcode) -> Option<&Instr<'a>> {
        self.list.get(opcode.index())?.as_ref()
    }

    /// Every instruction, in order of opcode.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Instr<'a>> + Clone {
        self.list.iter().flatten()
    }

    /// What an opcode may do.
    pub(crate) fn properties(&self, opcode: Opcode) -> Properties {
        match Standard::of(opcode) {
            Some(standard) => standard.properties,
            None => self.get(opcode).map_or(Properties::UNKNOWN, |instr| instr.properties),
        }
    }

    /// Settles what the def leaves unset: it has those of `found` and no others.
    pub(crate) fn infer(&mut self, opcode: Opcode, found: Properties) {
        if let Some(Some(instr)) = self.list.get_mut(opcode.index()) {
            instr.properties = instr.properties.without(instr.unset) | (found & instr.unset);
        }
    }
}

/// The standard opcode that a def describes, if it is not one of the table's own.
fn standard_opcode(def: Record<'_>, by_name: &FxHashMap<&str, Opcode>) -> Option<Opcode> {
    if def.is_a(REPLACEABLE) {
        return by_name.get(def.string("OriginalName").ok()?).copied();
    }
    // LLVM keeps its standard opcodes in this namespace, and those of a target out of it.
    let is_llvms = || {
        def.records().class(REPLACEABLE).is_none()
            && def.string("Namespace").is_ok_and(|it| it == "TargetOpcode")
    };
    by_name.get(def.name()).copied().filter(|opcode| !opcode.may_be_own() || is_llvms())
}

/// What a def says of itself, and what it leaves unset.
fn properties(record: Record<'_>) -> (Properties, Properties) {
    let (mut set, mut unset) = (Properties::NONE, Properties::NONE);
    for property in STATED {
        match property.names().next().and_then(|field| record.get(field)) {
            Some(value) if value.is_unset() => unset |= property,
            Some(value) if value.as_bit() == Some(true) => set |= property,
            _ => {}
        }
    }
    if flag(record, "isPreISelOpcode") {
        set |= Properties::GENERIC;
    }
    (set | (unset & Properties::SIDE_EFFECTS), unset)
}
