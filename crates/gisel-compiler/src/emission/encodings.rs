//! Reads how each instruction is encoded.

use super::{expression, power_of_two};
use crate::model::{Instr, Mode, Model, bounded};
use gisel_bytecode::emission::{Emission, Encoding, Fixup, InstrFacts, OperandField, Piece};
use gisel_ir::{Opcode, TargetFlags};
use gisel_tablegen::{Error, Record, Value};
use rustc_hash::FxHashMap;

/// For each of the table's own opcodes.
pub(super) fn import(model: &Model<'_>) -> Result<Vec<InstrFacts>, Error> {
    let mut apart = FxHashMap::default();
    for def in model.records.derived_from("GIEncoding") {
        let instr = def.def("Opcode")?;
        if apart.insert(instr, def).is_some() || instr.get("Inst").is_some() {
            return Err(def.error(format!("`{instr}` has an encoding already")));
        }
    }
    let facts = |instr: &Instr<'_>| {
        let def = instr.record;
        let own = def.get("Inst").map(|_| def);
        let encoding = own.or(apart.get(&def).copied()).map(|it| encoding(model, instr, it));
        Ok(InstrFacts {
            encoded_as: def.string("GIEncodedAs")?.into(),
            encoding: encoding.transpose()?,
            offset_scale_log2: power_of_two(def, "GIOffsetScale")?,
        })
    };
    model.instrs.iter().filter(|instr| instr.opcode >= Opcode::FIRST_TARGET).map(facts).collect()
}

/// `def` has the field `Inst`, and is the instruction or a `GIEncoding` of it.
fn encoding<'a>(model: &Model<'a>, instr: &Instr<'a>, def: Record<'a>) -> Result<Encoding, Error> {
    let operands = operands(instr, def)?;
    let bits = match def.value("Inst")? {
        Value::Bits(bits) if bits.len() % 8 == 0 && (8..=64).contains(&bits.len()) => bits,
        _ => return Err(def.error("`Inst` must be `bits` of from 1 to 8 whole bytes")),
    };
    let (mut fixed, mut fields) = (0, Vec::<OperandField>::new());
    for (to, bit) in (0..).zip(bits.iter()) {
        if let Some(is_set) = bit.as_bit() {
            fixed |= u64::from(is_set) << to;
            continue;
        }
        let source = bit.as_field_bit().filter(|it| it.1 < 64);
        let found = source.and_then(|(name, from)| {
            Some((operands.iter().position(|it| it.0 == name)?, from as u8))
        });
        let (operand, from) = found.ok_or_else(|| {
            def.error(format!("bit {to} of `Inst` is `{bit}`: no number, and no bit of an operand"))
        })?;
        if !fields.iter().any(|it| usize::from(it.operand) == operand) {
            fields.push(field(model, def, operand, operands[operand])?);
        }
        for field in fields.iter_mut().filter(|it| usize::from(it.operand) == operand) {
            match field.pieces.last_mut() {
                Some(it) if (it.from + it.bits, it.to + it.bits) == (from, to) => it.bits += 1,
                _ => field.pieces.push(Piece { from, to, bits: 1 }),
            }
        }
    }
    // An operand without bits is still tested: it must be 0, or in its class.
    for (at, &operand) in operands.iter().enumerate() {
        let is_tied = instr.operands.flat.iter().any(|it| it.tied_to == Some(at));
        let is_tied = is_tied || instr.operands.flat[at].tied_to.is_some();
        if !is_tied && !fields.iter().any(|it| usize::from(it.operand) == at) {
            fields.push(field(model, def, at, operand)?);
        }
    }
    let features = model.required_features(def)?;
    Ok(Encoding { bytes: (bits.len() / 8) as u8, fixed, features: features.into(), fields })
}

/// The name and the def of each explicit operand.
fn operands<'a>(instr: &Instr<'a>, def: Record<'a>) -> Result<Vec<(&'a str, Record<'a>)>, Error> {
    let own = &instr.operands.flat;
    if own.len() > Emission::MAX_OPERANDS {
        return Err(def.error(format!("over the limit of {} operands", Emission::MAX_OPERANDS)));
    }
    if def == instr.record {
        return Ok(own.iter().map(|it| (it.name, it.record)).collect());
    }
    let stated = def.dag("Operands")?;
    if stated.len() != own.len() {
        return Err(def.error(format!("`{}` has {} operands", instr.record, own.len())));
    }
    let pairs = stated.args().zip(own);
    Ok(pairs
        .map(|(it, own)| (it.name.unwrap_or(""), it.value.as_def().unwrap_or(own.record)))
        .collect())
}

fn field<'a>(
    model: &Model<'a>,
    def: Record<'a>,
    operand: usize,
    (name, kind): (&str, Record<'a>),
) -> Result<OperandField, Error> {
    let scaled = |field| Ok(kind.int(field)?.saturating_mul(kind.int("GIScale")?));
    let range = kind.is_a("GIRange").then(|| Ok((scaled("GILeast")?, scaled("GIMost")?)));
    let code = kind.get("GIEncoder").and_then(Value::as_str).filter(|code| !code.is_empty());
    let encoder = code.map(|code| expression(model, kind, code, |it| (it == "value").then_some(0)));
    let fixups = if kind.is_a("GIEncoded") { kind.defs("GIFixups")? } else { Vec::new() };
    Ok(OperandField {
        operand: operand as u8,
        class: model.classes.of(kind, Mode::DEFAULT),
        range: range.transpose().map_err(|error: Error| error)?,
        encoder: encoder.transpose()?,
        bits: match def.get(name) {
            Some(Value::Bits(bits)) => bits.len().clamp(1, 64) as u8,
            Some(_) => 1,
            None => 64,
        },
        pieces: Default::default(),
        fixups: fixups.into_iter().map(|def| fixup(model, def)).collect::<Result<_, _>>()?,
    })
}

fn fixup<'a>(model: &Model<'a>, def: Record<'a>) -> Result<Fixup, Error> {
    let code = Some(def.string("Value")?).filter(|code| !code.is_empty());
    let argument = |name: &str| ["symbol", "place"].iter().position(|&it| it == name);
    let flags = def.optional_def("Flags")?.and_then(|it| model.target_flags(it));
    Ok(Fixup {
        elf_type: bounded(def, "ELFType", u32::MAX)?,
        flags: flags.unwrap_or(TargetFlags::NONE),
        value: code.map(|code| expression(model, def, code, argument)).transpose()?,
        through_got: def.bit("ThroughGOT")?,
        is_call: def.bit("IsCall")?,
        paired_elf_type: bounded(def, "PairedELFType", u32::MAX)?,
    })
}
