//! Reads the records that say what instructions do. docs/meanings.md describes them.

mod steps;

use crate::model::{Mode, Model, flag};
use gisel_bytecode::meanings::{Form, Meaning, Meanings, SubRegister};
use gisel_tablegen::{Error, Record, Records};

/// Whether the records state any meaning by name, which needs no `Target`.
pub(crate) fn are_stated(records: &Records) -> bool {
    !records.derived_from("GIMeaning").is_empty()
}

pub(crate) fn import(model: &Model<'_>) -> Result<Meanings, Error> {
    let mut meanings = Meanings::default();
    let has_steps =
        |def: &Record<'_>| def.get("GIMeans").and_then(|it| it.as_list()?.get(0)).is_some();
    let own = model.instrs.iter().map(|instr| instr.record).filter(has_steps);
    let mut stated = rustc_hash::FxHashMap::default();
    for def in own.chain(model.records.derived_from("GIMeaning")) {
        let meaning = meaning(model, def)?;
        // A generic opcode has a meaning for each of its types.
        let types = meaning.name.starts_with("G_").then(|| meaning.operands.clone());
        let key = (meaning.name.clone(), meaning.pointer_bits, meaning.beside.clone(), types);
        if let Some(first) = stated.insert(key, def) {
            let (name, at) = (&meaning.name, first.location());
            return Err(def.error(format!("`{name}` has a meaning already, at {at}")));
        }
        match def.is_a("GIRelocation") {
            true => meanings.relocations.push(meaning),
            false => meanings.instructions.push(meaning),
        }
    }
    if stated.is_empty() {
        return Ok(meanings);
    }
    // One that applies to fewer targets comes first, and so wins.
    let key = |it: &Meaning| (it.name.clone(), it.beside.is_empty(), it.pointer_bits == 0);
    meanings.instructions.sort_by_cached_key(key);
    for def in model.records.derived_from("GIAlwaysZero") {
        let registers = def.defs("Registers")?;
        meanings.zero_registers.extend(registers.iter().map(|it| it.name().to_lowercase()));
    }
    let mut clearing = Vec::new();
    for def in model.records.derived_from("GIClearsAbove") {
        clearing.extend(def.defs("Parts")?);
    }
    let indices = model.records.derived_from("SubRegIndex").into_iter();
    meanings
        .sub_registers
        .extend(indices.filter_map(|it| sub_register(it, clearing.contains(&it))));
    Ok(meanings)
}

/// `None` for an index whose bits are not one run of a fixed length.
fn sub_register(def: Record<'_>, clears_above: bool) -> Option<SubRegister> {
    let number = |field| u32::try_from(def.int(field).ok()?).ok();
    let (offset, bits) = (number("Offset")?, number("Size")?);
    let is_fixed = def.get("SubRegRanges").is_none_or(|ranges| ranges.is_unset());
    (is_fixed && bits > 0 && offset.checked_add(bits)? <= Meaning::MAX_BITS).then(|| SubRegister {
        name: def.name().to_lowercase(),
        offset,
        bits,
        clears_above,
    })
}

/// `def` is an `Instruction` or a `GIMeaning`.
fn meaning<'a>(model: &Model<'a>, def: Record<'a>) -> Result<Meaning, Error> {
    let mut meaning = Meaning::default();
    let mut operands = Vec::new();
    let results = if let Some(instr) = model.instrs.of(def) {
        meaning.name = def.name().into();
        operands.extend(instr.operands.flat.iter().map(|operand| (operand.name, operand.record)));
        instr.operands.flat_defs
    } else {
        (meaning.name, meaning.beside) =
            (def.string("Opcode")?.into(), def.string("Beside")?.into());
        let pointer_bits = def.int("PointerBits")?.try_into();
        meaning.pointer_bits = pointer_bits.map_err(|_| def.error("`PointerBits` is no width"))?;
        let (results, inputs) = (def.dag("OutOperandList")?, def.dag("InOperandList")?);
        for arg in results.args().chain(inputs.args()) {
            let untyped = || def.error("each operand of a meaning needs a type, as in `i32:$a`");
            operands.push((arg.name.unwrap_or(""), arg.value.as_def().ok_or_else(untyped)?));
        }
        results.len()
    };
    if operands.len() > u8::MAX.into() {
        return Err(def.error("over the limit of 255 operands"));
    }
    meaning.results = results as u8;
    for (at, &(name, record)) in operands.iter().enumerate() {
        let is_fit = |form: &Form| at >= results || matches!(form, Form::Register { .. });
        let form = form(model, record).filter(is_fit).ok_or_else(|| {
            def.error(format!(
                "the meaning of `{}` cannot tell what `{record}:${name}` is: a register needs a \
                 scalar type or a class of one width, and an immediate a range such as `GISigned<12>`",
                meaning.name
            ))
        })?;
        meaning.operands.push(form);
    }
    steps::compile(model, def, meaning, operands.iter().map(|operand| operand.0))
}

fn form<'a>(model: &Model<'a>, def: Record<'a>) -> Option<Form> {
    if def.is_a("GIRange") {
        let (least, most) = (def.int("GILeast").ok()?, def.int("GIMost").ok()?);
        let scale = def.int("GIScale").ok()?.try_into().ok()?;
        let fits = |bound: i64| bound.checked_mul(i64::from(scale)).is_some();
        return (least <= most && scale > 0 && fits(least) && fits(most)).then_some(
            match def.is_a("GISymbol") {
                true => Form::Symbol { least, most },
                false => Form::Immediate { least, most, scale },
            },
        );
    }
    let type_of_operand = def.get("Type").and_then(|it| it.as_def());
    if def.name() == "GIBlock" || type_of_operand.is_some_and(|it| it.name() == "OtherVT") {
        return Some(Form::Block);
    }
    let of_class = || {
        let class = &model.classes[model.classes.of(def, Mode::DEFAULT)?];
        Some(class.size.simple()?.bits)
    };
    let bits = scalar_bits(def).or_else(of_class)?;
    (1..=Meaning::MAX_BITS)
        .contains(&bits)
        .then(|| Form::Register { bits, is_float: flag(def, "isFP") })
}

/// The width of a scalar type.
fn scalar_bits(def: Record<'_>) -> Option<u32> {
    let is_scalar = def.is_a("GIScalar") || def.is_a("ValueType") && !flag(def, "isVector");
    def.int("Size").ok()?.try_into().ok().filter(|&bits| is_scalar && bits > 0)
}
