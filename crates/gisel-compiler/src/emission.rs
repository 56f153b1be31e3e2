//! Reads the records that take selected instructions to bytes. docs/emitting.md describes them.

mod complete;
mod encodings;
mod expansions;
mod registers;

use crate::model::{Model, bounded};
use crate::rule::RuleSet;
use crate::{cxx, mir_pattern::braced};
use gisel_bytecode::emission::{ConventionFacts, Emission, RegisterFacts};
use gisel_bytecode::{Expr, Node};
use gisel_ir::{PhysReg, SubReg};
use gisel_tablegen::{Error, Record};

/// What the `GIEmitter` says, if there is one. `set` has the selection rules, and the description.
pub(crate) fn import(model: &Model<'_>, set: &RuleSet) -> Result<Option<Emission>, Error> {
    let def = match model.records.derived_from("GIEmitter")[..] {
        [] => return Ok(None),
        [def] => def,
        [first, second, ..] => {
            let message = format!("`{first}` and `{second}` are both a `GIEmitter`; keep one");
            return Err(second.error(message));
        }
    };
    complete::fields(def)?;
    let named = |field| register(model, def, def.def(field)?);
    let low_parts = low_parts(model);
    let registers = register_facts(model, &low_parts)?;
    let members = |class| {
        let all = (1..=registers.len() as u16).map(PhysReg);
        all.filter(|&reg| model.classes.contains(class, reg)).collect()
    };
    let convention = |def: Record<'_>| {
        let callee_saved = register_list(model, def, "CalleeSaved")?;
        Ok(ConventionFacts { callee_saved, elf_flags: bounded(def, "ELFFlags", u32::MAX)? })
    };
    let elf_flags = |def| Ok((model.required_features(def)?, bounded(def, "Flags", u32::MAX)?));
    let flags = def.optional_def("Flags")?.map(|it| register(model, def, it)).transpose()?;
    let feature = |it: Record<'_>| {
        model.subtarget.feature(it.name()).ok_or_else(|| def.error(format!("`{it}` is no feature")))
    };
    let emission = Emission {
        files: files(model, def, &registers)?,
        members: model.classes.all().map(members).collect(),
        registers,
        low_parts,
        frame_pointer: named("FramePointer")?,
        base_pointer: named("BasePointer")?,
        frame_pointer_at_entry: def.bit("FramePointerAtEntry")?,
        return_address: named("ReturnAddress")?,
        calls_push: def.bit("CallsPush")?,
        scratch: named("Scratch")?,
        flags,
        offset_operand: bounded(def, "OffsetOperand", u8::MAX.into())? as u8,
        function_align_log2: power_of_two(def, "FunctionAlignment")?,
        padding: bounded(def, "Padding", u8::MAX.into())? as u8,
        elf_machine: bounded(def, "ELFMachine", u16::MAX.into())?,
        elf_address: bounded(def, "ELFAddress", u32::MAX)?,
        elf_distance: bounded(def, "ELFDistance", u32::MAX)?,
        elf_offset: bounded(def, "ELFOffset", u32::MAX)?,
        elf_flags: each(model, "GIELFFlags", elf_flags)?,
        refused: def.defs("Refused")?.into_iter().map(feature).collect::<Result<_, _>>()?,
        conventions: each(model, "GIConvention", convention)?,
        instrs: encodings::import(model)?,
        expansions: each(model, "GIExpansion", |def| expansions::import(model, def, flags))?,
    };
    complete::check(model, def, &emission, set)?;
    registers::check(model, def, &emission, set)?;
    Ok(Some(emission))
}

/// Reads each def of a class, in the order of their definitions.
fn each<'a, T>(
    model: &Model<'a>,
    class: &str,
    read: impl Fn(Record<'a>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let mut defs = model.records.derived_from(class);
    defs.sort_by_key(|def| def.id());
    defs.into_iter().map(read).collect()
}

fn register<'a>(model: &Model<'a>, user: Record<'_>, def: Record<'a>) -> Result<PhysReg, Error> {
    model.registers.reg(def).ok_or_else(|| user.error(format!("`{def}` is not a register")))
}

fn register_list(model: &Model<'_>, def: Record<'_>, field: &str) -> Result<Vec<PhysReg>, Error> {
    def.defs(field)?.into_iter().map(|it| register(model, def, it)).collect()
}

/// The logarithm of a field.
fn power_of_two(def: Record<'_>, field: &str) -> Result<u8, Error> {
    match bounded(def, field, 4096)? {
        value if value.is_power_of_two() => Ok(value.ilog2() as u8),
        value => Err(def.error(format!("`{field}` is {value}, which is no power of two"))),
    }
}

fn low_parts(model: &Model<'_>) -> Vec<SubReg> {
    let indices = model.records.derived_from("SubRegIndex").into_iter();
    let low = indices.filter(|def| def.int("Offset").is_ok_and(|offset| offset == 0));
    low.filter_map(|def| model.registers.sub_reg(def)).collect()
}

fn register_facts(model: &Model<'_>, low_parts: &[SubReg]) -> Result<Vec<RegisterFacts>, Error> {
    let registers = &model.registers;
    let alone = |at| RegisterFacts { whole: PhysReg(at), number: 0, dwarf: None, members: vec![] };
    let mut facts: Vec<_> = (1..=registers.len() as u16).map(alone).collect();
    // A tuple has no def, and so is the whole of nothing. The widest comes last, and wins.
    let defs = model.records.derived_from("Register").into_iter();
    let mut defs: Vec<_> = defs.filter_map(|def| Some((def, registers.reg(def)?))).collect();
    defs.sort_by_key(|&(_, reg)| registers[reg].parts.len());
    for &(def, reg) in &defs {
        let own = &mut facts[reg.index() - 1];
        own.number = def.get("HWEncoding").and_then(|it| it.as_int()).unwrap_or(0) as u32;
        let numbers = def.get("DwarfNumbers").and_then(|it| it.as_list()?.get(0)?.as_int());
        own.dwarf = numbers.and_then(|number| number.try_into().ok());
        for (_, part) in registers[reg].parts.iter().filter(|part| low_parts.contains(&part.0)) {
            facts[part.index() - 1].whole = reg;
        }
    }
    let tuples = (1..=registers.len() as u16).map(PhysReg);
    for tuple in tuples.filter(|&reg| defs.iter().all(|it| it.1 != reg)) {
        // The members are the parts that have defs, and lie in no other such part.
        let has_def = |part: &(SubReg, PhysReg)| defs.iter().any(|it| it.1 == part.1);
        let parts: Vec<_> = registers[tuple].parts.iter().copied().filter(has_def).collect();
        let is_inner =
            |reg| parts.iter().flat_map(|it| &registers[it.1].parts).any(|it| it.1 == reg);
        let members: Vec<_> = parts.iter().copied().filter(|it| !is_inner(it.1)).collect();
        let first = members.iter().find(|it| low_parts.contains(&it.0));
        let number = first.map_or(0, |it| facts[it.1.index() - 1].number);
        facts[tuple.index() - 1] = RegisterFacts { number, members, ..alone(tuple.0) };
    }
    Ok(facts)
}

fn files(
    model: &Model<'_>,
    emitter: Record<'_>,
    facts: &[RegisterFacts],
) -> Result<Vec<Vec<PhysReg>>, Error> {
    let (most_files, most_registers) = Emission::MAX_FILES;
    let (defs, mut seen) = (emitter.defs("Files")?, Vec::new());
    if !(1..=most_files).contains(&defs.len()) {
        return Err(emitter.error(format!("there must be from 1 to {most_files} `Files`")));
    }
    let file = |def: Record<'_>| {
        let members = register_list(model, def, "Registers")?;
        if !(2..=most_registers).contains(&members.len()) {
            return Err(def.error(format!("a file has from 2 to {most_registers} registers")));
        }
        for &reg in &members {
            let name = |reg: PhysReg| &model.registers[reg].name;
            let whole = facts[reg.index() - 1].whole;
            if whole != reg {
                let (part, whole) = (name(reg), name(whole));
                return Err(def.error(format!("`{part}` is a part of `{whole}`; list that")));
            }
            if seen.contains(&reg) {
                return Err(def.error(format!("`{}` is listed twice", name(reg))));
            }
            seen.push(reg);
        }
        Ok(members)
    };
    defs.into_iter().map(file).collect()
}

/// Compiles C++ on named numbers. `argument` gives the number of each name.
fn expression(
    model: &Model<'_>,
    def: Record<'_>,
    code: &str,
    argument: impl Fn(&str) -> Option<usize>,
) -> Result<Expr, Error> {
    let (code, text) = (code.trim(), braced(code));
    let (mut expr, names) = cxx::on_operands(code, &text, &model.subtarget)
        .map_err(|why| def.error(format!("`{code}` is not a pure expression: {why}")))?;
    for node in &mut expr.nodes {
        if let Node::Arg(arg) | Node::Width(arg) = node {
            let name = names[usize::from(*arg)];
            let missing = || def.error(format!("`${name}` in `{code}` is not defined"));
            *arg = argument(name).ok_or_else(missing)? as u8;
        }
    }
    Ok(expr)
}
