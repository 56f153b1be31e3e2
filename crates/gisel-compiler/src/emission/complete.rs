//! Checks that a target's records leave the emitter nothing to ask in vain.

use crate::model::Model;
use crate::rule::RuleSet;
use gisel_bytecode::emission::{Emission, Expansion, Mnemonic, Purpose, Request, Step, Test};
use gisel_ir::{Opcode, PhysReg, Properties, calls};
use gisel_tablegen::{Error, Record, Value};

/// The fields of a `GIEmitter` that have no default, with what each is to be.
const REQUIRED: [(&str, &str); 8] = [
    ("Files", "[GIRegisterFile<[the registers to allocate]>]"),
    ("FramePointer", "a register that calls keep"),
    ("BasePointer", "another register that calls keep"),
    ("ReturnAddress", "the link register, or the program counter if calls push it"),
    ("Scratch", "a register in which no call passes or keeps a value"),
    ("ELFMachine", "the machine's number in an object file"),
    ("ELFAddress", "the number of the relocation for an address"),
    ("ELFDistance", "the number of the relocation for a distance"),
];

pub(super) fn fields(def: Record<'_>) -> Result<(), Error> {
    let unset = REQUIRED.iter().find(|it| matches!(def.get(it.0), Some(Value::Unset)));
    unset.map_or(Ok(()), |(field, what)| {
        Err(def
            .error(format!("this `GIEmitter` lacks `{field}`; add `let {field} = …;` with {what}")))
    })
}

/// `def` is the `GIEmitter`. The error names the record to add.
pub(super) fn check(
    model: &Model<'_>,
    def: Record<'_>,
    emission: &Emission,
    set: &RuleSet,
) -> Result<(), Error> {
    if set.target.conventions.is_empty() {
        return Err(def.error("an emitter needs a calling convention; add a `GIConvention`"));
    }
    if set.target.banks.is_empty() {
        return Err(def.error("an emitter needs banks; add a `RegisterBank` for each file's class"));
    }
    requests(model, def, emission)?;
    let tail_calls =
        set.target.tail_calls.iter().flatten().flat_map(|&(direct, indirect)| [direct, indirect]);
    for opcode in tail_calls.clone() {
        marked(model, opcode, Properties::CALL, "isCall")?;
        marked(model, opcode, Properties::RETURN, "isReturn")?;
    }
    for convention in &set.target.conventions {
        marked(model, convention.call, Properties::CALL, "isCall")?;
        marked(model, convention.indirect_call, Properties::CALL, "isCall")?;
        marked(model, convention.ret, Properties::RETURN, "isReturn")?;
        callee(model, emission, convention.call)?;
        let uses_stack = |step: &calls::Step| {
            use calls::Step::{AssignToStack, KeepTogether, PassByValue};
            matches!(step, AssignToStack { .. } | PassByValue { .. } | KeepTogether { .. })
        };
        if convention.call_frame.is_none() && convention.arguments.iter().any(uses_stack) {
            return Err(def.error(format!(
                "the convention `{}` passes values on the stack, and a frame must have room for them; \
                 set its `CallFrameSetup` and `CallFrameDestroy` to two instructions that each take two immediates",
                convention.name
            )));
        }
    }
    let mut can_be_emitted: Vec<bool> = emission
        .instrs
        .iter()
        .map(|it| it.encoding.is_some() || !it.encoded_as.is_empty())
        .collect();
    let own = |opcode: Opcode| opcode.index().checked_sub(Opcode::FIRST_TARGET.index());
    let mut needed: Vec<Opcode> = Vec::new();
    for expansion in &emission.expansions {
        if let (Mnemonic::Inst { opcode }, Purpose::EmitAs) = (expansion.of, expansion.purpose) {
            own(opcode).into_iter().for_each(|at| can_be_emitted[at] = true);
        }
        needed.extend(expansion.steps.iter().filter_map(|step| match *step {
            Step::Emit { mnemonic: Mnemonic::Inst { opcode }, .. } => Some(opcode),
            _ => None,
        }));
    }
    needed.extend(set.rules.iter().flat_map(|rule| &rule.actions).filter_map(|it| it.opcode()));
    needed.extend(set.target.conventions.iter().flat_map(|it| [it.call, it.indirect_call, it.ret]));
    needed.extend(tail_calls);
    let is_extensible = def.bit("IsExtensible")?;
    let lacking = needed.into_iter().filter_map(|opcode| model.instrs.get(opcode)).find(|instr| {
        own(instr.opcode).is_some_and(|at| !can_be_emitted[at])
            && !instr.properties.contains(Properties::GENERIC)
            && !crate::model::flag(instr.record, "GIIsNotEmitted")
            && (!is_extensible || instr.record.id() < def.id())
    });
    lacking.map_or(Ok(()), |instr| {
        Err(instr.record.error(format!(
            "`{}` is used, and cannot be emitted; give it a field `Inst`, or add a `GIEmitAs` for it",
            instr.record
        )))
    })
}

/// The emitter knows by these fields where registers are lost, and where the epilogue goes.
fn marked(
    model: &Model<'_>,
    opcode: Opcode,
    property: Properties,
    field: &str,
) -> Result<(), Error> {
    let unmarked = model.instrs.get(opcode).filter(|it| !it.properties.contains(property));
    unmarked.map_or(Ok(()), |instr| {
        let message =
            format!("for its part in a convention `{}` needs `let {field} = true;`", instr.record);
        Err(instr.record.error(message))
    })
}

/// A call that has only its own encoding must be able to hold a symbol.
fn callee(model: &Model<'_>, emission: &Emission, opcode: Opcode) -> Result<(), Error> {
    let own = opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index());
    let encoding = emission.instrs.get(own).and_then(|it| it.encoding.as_ref());
    let is_stuck = encoding.is_some_and(|it| it.fields.iter().all(|field| field.fixups.is_empty()))
        && emission.expansions.iter().all(|it| it.of != Mnemonic::Inst { opcode });
    model.instrs.get(opcode).filter(|_| is_stuck).map_or(Ok(()), |instr| {
        Err(instr.record.error(format!(
            "the callee of `{}` cannot be a symbol; derive its operand from \
             `GIEncoded<\"\", [GIFixup<number, ?, \"$symbol - $place\">]>`",
            instr.record
        )))
    })
}

fn requests(model: &Model<'_>, def: Record<'_>, emission: &Emission) -> Result<(), Error> {
    let serves = |request, reg: Option<PhysReg>| {
        let admits = |test: &Test| match (test, reg) {
            (&Test::InClass { operand: 0, class }, Some(reg)) => {
                let mut members = emission.members[class.index()].iter();
                members.any(|it| emission.registers[it.index() - 1].whole == reg)
            }
            _ => true,
        };
        emission.expansions.iter().any(|it| {
            (it.of, it.purpose) == (Mnemonic::Request { request }, Purpose::EmitAs)
                && it.tests.iter().all(admits)
                // The allocator may put these between a comparison and its reader.
                && (reg.is_none() || !it.changes_flags)
        })
    };
    let of_files = emission.files.iter().flat_map(|file| {
        [(Request::Move, "$to, $from"), (Request::Spill, "$register, $base, $offset")]
            .into_iter()
            .chain([(Request::Reload, "$register, $base, $offset")])
            .map(|(request, operands)| (request, operands, file.first().copied()))
    });
    let general = [
        (Request::AddOffset, "$to, $base, $offset", None),
        (Request::AlignDown, "$register, $bytes", None),
        (Request::Jump, "$block", None),
        (Request::SetStack, "$to", None),
    ];
    let lacking = of_files.chain(general).find(|&(request, _, reg)| !serves(request, reg));
    lacking.map_or(Ok(()), |(request, operands, reg)| {
        let whom = reg.map(|reg| format!(" for `{}` and its file", model.registers[reg].name));
        let (name, mut whom) = (request.name(), whom.unwrap_or_default());
        let is_own = |it: &&Expansion| it.of == Mnemonic::Request { request };
        if reg.is_some() && emission.expansions.iter().filter(is_own).any(|it| it.changes_flags) {
            whom += " without changing the flags";
        }
        Err(def.error(format!(
            "nothing expands `{name}`{whom}; add `def : GIEmitAs<({name} {operands}), […]>;`"
        )))
    })
}
