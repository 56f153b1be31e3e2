//! What a fragment asks of the node at its top.

use crate::model::flag;
use gisel_bytecode::Orderings;
use gisel_ir::{AtomicOrdering, Flags};
use gisel_tablegen::{Error, Record, Value};

pub(super) struct Conditions<'a> {
    pub def: Record<'a>,
    pub memory: Option<Memory<'a>>,
    pub one_use: bool,
    pub no_use: bool,
    pub flags: Flags,
    /// C++ about a constant's value. Here and below, empty code asks for a hook all the same.
    pub on_constant: Option<&'a str>,
    /// C++ about the instruction.
    pub on_instruction: Option<&'a str>,
    /// C++ about the register.
    pub on_register: Option<&'a str>,
    /// C++ about a SelectionDAG node, where nothing else says the same of MIR.
    pub on_node: Option<&'a str>,
    /// How many of the fragment's parameters the hook on the instruction takes.
    pub parameters: usize,
}

/// Conditions on a memory access.
pub(super) struct Memory<'a> {
    pub width: Option<Width>,
    pub ty: Option<Record<'a>>,
    pub lane_type: Option<Record<'a>>,
    pub spaces: Vec<u32>,
    pub alignment: u32,
    pub orderings: Orderings,
}

/// How the width of an access compares with that of its register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Same,
    Narrower,
    SignExtended,
    ZeroExtended,
}

impl<'a> Conditions<'a> {
    /// Gives `None` for a fragment that asks nothing.
    pub(super) fn read(def: Record<'a>) -> Result<Option<Self>, Error> {
        let hook_field = flag(def, "GIIsHook").then(|| match () {
            () if def.is_a("ImmLeaf") => "ImmediateCode",
            () if def.is_a("PatLeaf") => "GISelLeafPredicateCode",
            () => "GISelPredicateCode",
        });
        let code = |field| {
            let code = def.get(field).and_then(Value::as_str).unwrap_or("").trim();
            (!code.is_empty() || hook_field == Some(field)).then_some(code)
        };
        let accesses = ["IsLoad", "IsStore", "IsAtomic"].iter().any(|field| flag(def, field));
        let mut conditions = Conditions {
            def,
            memory: accesses.then(|| Memory::read(def)).transpose()?,
            one_use: flag(def, "HasOneUse"),
            no_use: flag(def, "HasNoUse"),
            flags: stated_flags(def)?,
            on_constant: code("ImmediateCode"),
            on_instruction: code("GISelPredicateCode"),
            on_register: code("GISelLeafPredicateCode"),
            on_node: code("PredicateCode"),
            parameters: 0,
        };
        if conditions.on_instruction.or(conditions.on_register).is_some() {
            conditions.on_node = None;
        }
        if let Some(flag) = conditions.on_instruction.and_then(tested_flag) {
            conditions.flags |= flag;
            conditions.on_instruction = None;
        }
        if conditions.on_instruction.is_some() && flag(def, "PredicateCodeUsesOperands") {
            conditions.parameters = def.dag("Operands")?.len();
        }
        Ok((conditions.count() > 0 || accesses).then_some(conditions))
    }

    /// How many things it asks.
    pub(super) fn count(&self) -> usize {
        let code = [self.on_constant, self.on_instruction, self.on_register, self.on_node];
        let fields = [self.one_use, self.no_use, !self.flags.is_empty()];
        let memory = self.memory.iter().flat_map(|memory| {
            [
                memory.width.is_some(),
                memory.ty.or(memory.lane_type).is_some(),
                !memory.spaces.is_empty(),
                memory.alignment > 0,
                memory.orderings != Orderings::matching(|_| true),
            ]
        });
        code.iter().flatten().count() + memory.chain(fields).filter(|&asked| asked).count()
    }

    /// Whether it says anything without C++.
    pub(super) fn has_fields(&self) -> bool {
        self.memory.is_some() || self.one_use || self.no_use || !self.flags.is_empty()
    }
}

impl<'a> Memory<'a> {
    fn read(def: Record<'a>) -> Result<Self, Error> {
        use AtomicOrdering::{
            Acquire, AcquireRelease, Monotonic, Release, SequentiallyConsistent as Sequential,
        };
        let bit = |field| def.get(field).and_then(Value::as_bit);
        let widths = [
            ("IsNonExtLoad", true, Width::Same),
            ("IsAnyExtLoad", true, Width::Narrower),
            ("IsSignExtLoad", true, Width::SignExtended),
            ("IsZeroExtLoad", true, Width::ZeroExtended),
            ("IsTruncStore", true, Width::Narrower),
            ("IsTruncStore", false, Width::Same),
        ];
        let width = widths.iter().find(|(field, value, _)| bit(field) == Some(*value));

        let exact = [
            ("IsAtomicOrderingMonotonic", Monotonic),
            ("IsAtomicOrderingAcquire", Acquire),
            ("IsAtomicOrderingRelease", Release),
            ("IsAtomicOrderingAcquireRelease", AcquireRelease),
            ("IsAtomicOrderingSequentiallyConsistent", Sequential),
        ];
        let bounds = [
            ("IsAtomicOrderingAcquireOrStronger", Acquire),
            ("IsAtomicOrderingReleaseOrStronger", Release),
        ];
        let orderings = Orderings::matching(|ordering| {
            let reaches = |least| [least, AcquireRelease, Sequential].contains(&ordering);
            exact.iter().all(|&(field, only)| bit(field) != Some(true) || ordering == only)
                && bounds.iter().all(|&(field, least)| bit(field) != Some(!reaches(least)))
        });

        let number = |field: &str, value: Value<'_>| {
            value.as_int().and_then(|value| u32::try_from(value).ok()).ok_or_else(|| {
                def.error(format!("`{field}` of `{def}` has `{value}`, which is out of range"))
            })
        };
        let spaces = def.get("AddressSpaces").and_then(Value::as_list);
        let spaces = spaces.into_iter().flat_map(|spaces| spaces.iter());
        let alignment = def.get("MinAlignment").filter(|value| !value.is_unset());
        Ok(Memory {
            width: width.map(|entry| entry.2),
            ty: def.get("MemoryVT").and_then(Value::as_def),
            lane_type: def.get("ScalarMemoryVT").and_then(Value::as_def),
            spaces: spaces.map(|space| number("AddressSpaces", space)).collect::<Result<_, _>>()?,
            alignment: alignment.map_or(Ok(0), |value| number("MinAlignment", value))?,
            orderings,
        })
    }
}

fn stated_flags(def: Record<'_>) -> Result<Flags, Error> {
    let names = if def.get("GIFlags").is_some() { def.strings("GIFlags")? } else { Vec::new() };
    names.into_iter().try_fold(Flags::NONE, |flags, name| match Flags::named(name) {
        Some(flag) => Ok(flags | flag),
        None => Err(def.error(format!("`{name}` in `GIFlags` is not a flag of MIR"))),
    })
}

/// The flag, if the code is `return MI.getFlag(MachineInstr::X);` and no more.
fn tested_flag(code: &str) -> Option<Flags> {
    let call = code.strip_prefix("return")?.trim_start();
    let name = call.strip_prefix("MI.getFlag(MachineInstr::")?.strip_suffix(");")?;
    Some(match name {
        "Disjoint" => Flags::DISJOINT,
        "NonNeg" => Flags::NON_NEG,
        "NoSWrap" => Flags::NO_SIGNED_WRAP,
        "NoUWrap" => Flags::NO_UNSIGNED_WRAP,
        "IsExact" => Flags::EXACT,
        "FmContract" => Flags::CONTRACT,
        _ => return None,
    })
}
