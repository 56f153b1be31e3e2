//! Checks that a target's records leave the emitter nothing to ask in vain.

use crate::model::Model;
use crate::rule::RuleSet;
use gisel_bytecode::emission::{Emission, Mnemonic, Purpose, Request, Step, Test};
use gisel_ir::{Opcode, PhysReg, Properties};
use gisel_tablegen::{Error, Record};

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
    requests(model, def, emission)?;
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
        let (name, whom) = (request.name(), whom.unwrap_or_default());
        Err(def.error(format!(
            "nothing expands `{name}`{whom}; add `def : GIEmitAs<({name} {operands}), […]>;`"
        )))
    })
}
