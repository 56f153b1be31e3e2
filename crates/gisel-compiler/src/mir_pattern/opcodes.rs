//! Fits the operands of a pattern to what its opcode takes.

use super::syntax::{Inst, Kind, Operand, Result, Term};
use crate::model::{Instr, IntrinsicInfo, Model};
use gisel_ir::{Family, Opcode, OperandKind, OperandSpec, Predicate, Standard};
use gisel_tablegen::{Record, Records};

/// The most operands that a place can number.
const MAX_OPERANDS: usize = 255;

/// An instruction or intrinsic with these operands, or with any if they are `None`.
pub(super) fn instruction<'a>(
    model: &Model<'a>,
    head: Record<'a>,
    operands: Option<Vec<Operand<'a>>>,
) -> Result<Inst<'a>> {
    let mut inst = Inst {
        opcode: Opcode::G_INTRINSIC,
        opcode_name: head.name(),
        names: Vec::new(),
        defs: 0,
        opcode_only: operands.is_none(),
        any_opcode: head.name() == "GIInstruction",
        operands: operands.unwrap_or_default(),
        kinds: Vec::new(),
        variadic: true,
        options: Vec::new(),
        written: None,
    };
    if inst.operands.len() >= MAX_OPERANDS {
        return Err(format!("`{head}` is over the limit of {MAX_OPERANDS} operands"));
    }
    match model.instrs.of(head) {
        Some(instr) => {
            inst.opcode = instr.opcode;
            // After LLVM 22 it has no first immediate. A table always has.
            if instr.opcode == Opcode::SUBREG_TO_REG && inst.operands.len() == 3 {
                inst.operands.insert(1, Operand { term: Term::Int(0), ..Operand::default() });
            }
            match Standard::of(instr.opcode) {
                _ if inst.opcode_only => {}
                Some(standard) => fit_standard(&mut inst, standard)?,
                None => fit_described(&mut inst, instr, model)?,
            }
        }
        None if inst.any_opcode => {
            let is_open = inst.operands.iter().any(|it| it.variadic().is_some());
            (inst.opcode, inst.defs, inst.variadic) =
                (Opcode::G_FREEZE, inst.operands.len().min(1), is_open);
            inst.kinds = vec![Kind::Unknown; inst.operands.len()];
        }
        None => fit_intrinsic(&mut inst, head)?,
    }
    let misplaced = |(at, operand): (usize, &Operand<'_>)| {
        let last_input = at + 1 == inst.operands.len() && at >= inst.defs;
        let last_result = at + 1 == inst.defs && inst.opcode == Opcode::G_UNMERGE_VALUES;
        operand.variadic().is_some() && !(inst.variadic && (last_input || last_result))
    };
    if inst.operands.iter().enumerate().any(misplaced) {
        return Err(format!(
            "in `{head}`: `GIVariadic` must be the last input of an opcode that takes any number, \
             or the last result of `G_UNMERGE_VALUES`"
        ));
    }
    Ok(inst)
}

fn count(inst: &Inst<'_>, wanted: usize) -> Result<()> {
    let given = inst.operands.len();
    if given == wanted || (inst.variadic && given > wanted) {
        return Ok(());
    }
    let least = if inst.variadic { "at least " } else { "" };
    let name = inst.opcode_name;
    Err(format!("`{name}` takes {least}{wanted} operands, results included, but is given {given}"))
}

fn fit_standard(inst: &mut Inst<'_>, standard: &Standard) -> Result<()> {
    let (results, inputs) = (standard.results.fixed.len(), standard.inputs.fixed.len());
    inst.variadic = standard.num_operands().is_none();
    count(inst, results + inputs)?;
    let is_intrinsic = |operand: &Operand<'_>| match operand.term {
        Term::Def(def) => def.is_a("Intrinsic") || def.is_a("GIIntrinsic"),
        _ => false,
    };
    inst.defs = match standard.results.rest {
        _ if standard.family == Family::Intrinsic => {
            inst.operands.iter().position(is_intrinsic).ok_or_else(|| {
                format!("`{}` needs an intrinsic after its results", inst.opcode_name)
            })?
        }
        None | Some(OperandSpec::Any) => results,
        Some(_) => inst.operands.len() - inputs,
    };
    let kind = |at: usize| match standard.operand(inst.defs, at) {
        None | Some(OperandSpec::Any) => Kind::Unknown,
        Some(OperandSpec::Register) => Kind::Reg(None),
        Some(OperandSpec::Immediate) => Kind::Imm,
        Some(OperandSpec::Integer) => Kind::Int,
        Some(OperandSpec::Mask) => Kind::Mask,
        Some(OperandSpec::Predicate) => Kind::Predicate,
        Some(spec) => spec.type_index().map_or(Kind::Other, |index| Kind::Reg(Some(index as u8))),
    };
    inst.kinds = (0..inst.operands.len()).map(kind).collect();
    Ok(())
}

fn fit_described<'a>(inst: &mut Inst<'a>, instr: &Instr<'a>, model: &Model<'a>) -> Result<()> {
    let described = &instr.operands;
    (inst.variadic, inst.defs) = (described.variadic, described.flat_defs);
    let kind = |at: usize| {
        let Some(record) = described.flat.get(at).map(|flat| flat.record) else {
            return Kind::Unknown;
        };
        let index = record.get("OperandType").and_then(|text| text.as_str());
        match index.and_then(|text| text.strip_prefix("OPERAND_GENERIC_")?.parse().ok()) {
            Some(index) => Kind::Reg(Some(index)),
            None if model.classes.by_mode(record).is_some() => Kind::Reg(None),
            None if described.flat[at].kind == OperandKind::Register => Kind::Reg(None),
            None if record.is_a("Operand") => Kind::Imm,
            None => Kind::Unknown,
        }
    };
    // A complex pattern or a renderer may stand for several, so `apply` counts again.
    inst.kinds = (0..inst.operands.len().max(described.flat.len())).map(kind).collect();
    count(inst, described.flat.len()).or_else(|fault| {
        let short = (inst.defs..described.flat.len()).contains(&inst.operands.len());
        let generic = instr.properties.contains(gisel_ir::Properties::GENERIC);
        if short && !generic { Ok(()) } else { Err(fault) }
    })
}

fn fit_intrinsic<'a>(inst: &mut Inst<'a>, head: Record<'a>) -> Result<()> {
    let info = IntrinsicInfo::read(head).map_err(|error| error.message().to_owned())?;
    inst.variadic = false;
    count(inst, info.results.len() + info.params.len())?;
    (inst.opcode, inst.defs, inst.variadic) = (info.opcode(), info.results.len(), true);
    inst.operands.insert(inst.defs, Operand { term: Term::Def(head), ..Operand::default() });
    inst.kinds = vec![Kind::Reg(None); inst.defs];
    inst.kinds.push(Kind::Other);
    let params = info.params.iter();
    inst.kinds.extend(params.map(|it| if it.is_immediate { Kind::Imm } else { Kind::Reg(None) }));
    Ok(())
}

/// The predicate that a `GICmpPredicate` stands for.
pub(crate) fn predicate(def: Record<'_>) -> Option<Predicate> {
    let text = def.get("Text")?.as_str()?;
    Predicate::ALL.iter().copied().find(|predicate| predicate.text() == text)
}

/// The same instruction with its first two register inputs exchanged.
pub(super) fn commuted<'a>(inst: &Inst<'a>, records: &'a Records) -> Result<Inst<'a>> {
    let name = inst.opcode_name;
    let mut inputs = (inst.defs..inst.operands.len())
        .filter(|&at| matches!(inst.kinds[at], Kind::Reg(_) | Kind::Unknown));
    let pair = inputs.next().zip(inputs.next()).filter(|&(a, b)| inst.kinds[a] == inst.kinds[b]);
    let (a, b) = pair.ok_or_else(|| format!("`GICommutable`: `{name}` has no two like inputs"))?;
    let mut other = inst.clone();
    other.operands.swap(a, b);
    if let Some(at) = inst.kinds.iter().position(|&kind| kind == Kind::Predicate) {
        let operand = &mut other.operands[at];
        let given = if let Term::Def(def) = operand.term { predicate(def) } else { None };
        // A name would stand for the swapped predicate, beside operands that are not swapped.
        let given = given.filter(|given| operand.name.is_none() || given.swapped() == *given);
        let swapped = given.map(Predicate::swapped).and_then(|wanted| {
            let all = records.derived_from("GICmpPredicate");
            all.into_iter().find(|&def| predicate(def) == Some(wanted))
        });
        operand.term = Term::Def(swapped.ok_or_else(|| {
            format!("`GICommutable`: `{name}` needs a literal predicate without a name")
        })?);
    }
    Ok(other)
}
