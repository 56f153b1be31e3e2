//! Seeded property tests.

use crate::{FORMS, parse, rewrite, with_block};
use gisel_ir::{Flags, FloatFormat, Ir, Operand, Predicate, Reg, Type};
use gisel_mir::Function;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use std::fmt::Write;

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}

/// An operand of a foreign instruction, which may have any.
#[derive(Clone, Debug, PartialEq)]
enum Value {
    Plain(Operand),
    /// 128 bits.
    Int(i128),
    Quad(u128),
    Mask(Vec<i32>),
    Name(String, i64),
}

#[derive(Clone, Debug, PartialEq)]
struct Line {
    ty: Type,
    flags: Flags,
    operands: Vec<Value>,
    /// The type, alignment and volatility of each access.
    accesses: Vec<(Type, u8, bool)>,
}

fn types() -> impl Strategy<Value = Type> {
    let element = prop_oneof![
        (1..300_u32).prop_map(Type::scalar),
        (0..9_u32).prop_map(|space| Type::pointer(space, 64))
    ];
    (element, 1..5_u32, 0..4).prop_map(|(element, lanes, kind)| match kind {
        0 => Type::vector(lanes, element),
        1 => Type::scalable_vector(lanes, element),
        _ => element,
    })
}

fn values() -> impl Strategy<Value = Value> {
    let float = |bits: u64, format| Value::Plain(Operand::Float { bits, format });
    prop_oneof![
        any::<i64>().prop_map(|value| Value::Plain(value.into())),
        (any::<i64>(), 1..=64_u32)
            .prop_map(|(value, bits)| Value::Plain(Operand::int(value, bits))),
        (any::<i128>(), 0..128_u32)
            .prop_map(|(value, shift): (i128, u32)| Value::Int(value >> shift)),
        any::<u64>().prop_map(move |bits| float(bits, FloatFormat::Double)),
        (-9999..9999).prop_map(move |eighths: i32| float(
            (f64::from(eighths) / 8.0).to_bits(),
            FloatFormat::Double
        )),
        (any::<u32>(), select(&[0, 0x7f80_0000][..]))
            .prop_map(move |(bits, top)| float((bits | top).into(), FloatFormat::Single)),
        any::<u16>().prop_map(move |bits| float(bits.into(), FloatFormat::Half)),
        any::<u128>().prop_map(Value::Quad),
        select(Predicate::ALL).prop_map(|predicate| Value::Plain(predicate.into())),
        prop::collection::vec(-1..9, 1..6).prop_map(Value::Mask),
        (prop::collection::vec(any::<char>(), 1..5), any::<i64>())
            .prop_map(|(name, offset)| Value::Name(String::from_iter(name), offset)),
    ]
}

fn lines() -> impl Strategy<Value = Line> {
    let names: Vec<_> = Flags::ALL.names().collect();
    let flags = prop::collection::vec(select(names), 0..3).prop_map(|names| {
        names.iter().filter_map(|name| Flags::named(name)).fold(Flags::NONE, Flags::with)
    });
    let accesses = prop::collection::vec((types(), 0..12_u8, any::<bool>()), 0..3);
    (types(), flags, prop::collection::vec(values(), 0..6), accesses)
        .prop_map(|(ty, flags, operands, accesses)| Line { ty, flags, operands, accesses })
}

/// Spells a value without the writer's help, and where there is a choice, not as it would.
fn spell(value: &Value) -> String {
    match value {
        Value::Plain(Operand::Imm(value)) => value.to_string(),
        Value::Plain(Operand::Int { value, bits }) => {
            format!("i{bits} {}", *value as u64 & u64::MAX >> (64 - bits))
        }
        Value::Plain(Operand::Float { bits, format: FloatFormat::Half }) => {
            format!("half 0xH{bits:04x}")
        }
        Value::Plain(Operand::Float { bits, format: FloatFormat::Double }) => {
            format!("double 0x{bits:016x}")
        }
        &Value::Plain(Operand::Float { bits, .. }) => match f32::from_bits(bits as u32) {
            value if value.is_finite() => format!("float {:e}", f64::from(value)),
            _ => format!("float 0x{:x}", bits >> 31 << 63 | 7 << 60 | (bits & 0x7fff_ffff) << 29),
        },
        Value::Plain(operand) => operand.predicate().unwrap().text().into(),
        Value::Int(value) => format!("i128 {}", *value as u128),
        Value::Quad(bits) => format!("fp128 0xL{:016x}{:016x}", *bits as u64, bits >> 64),
        Value::Mask(lanes) => format!(
            "shufflemask({})",
            format!("{lanes:?}").trim_matches(['[', ']']).replace("-1", "undef")
        ),
        Value::Name(name, offset) => {
            let escaped: String = name.bytes().map(|byte| format!("\\{byte:02x}")).collect();
            format!("&\"{escaped}\" {offset:+}")
        }
    }
}

fn text_of(lines: &[Line]) -> String {
    let mut text = String::new();
    for (at, line) in lines.iter().enumerate() {
        let flags: String = line.flags.names().flat_map(|name| [name, "  "]).collect();
        let operands: Vec<_> = line.operands.iter().map(spell).collect();
        write!(text, "%{at}:_({})={flags}OP {}", line.ty, operands.join(",")).unwrap();
        for (at, (ty, align_log2, volatile)) in line.accesses.iter().enumerate() {
            let (separator, volatile) =
                (if at == 0 { " ::" } else { "," }, if *volatile { "volatile " } else { "" });
            write!(text, "{separator}({volatile}load ({ty}), align {})", 1 << align_log2).unwrap();
        }
        text.push('\n');
    }
    with_block(&text)
}

fn lines_of(function: &Function) -> Vec<Line> {
    let wide = |id| {
        function.wide_constant(id).iter().rev().fold(0, |bits, &word| bits << 64 | u128::from(word))
    };
    let value = |operand: Operand| match operand {
        Operand::Int { value, bits: 128 } => Value::Int(value.into()),
        Operand::WideInt { id, .. } => Value::Int(wide(id) as i128),
        Operand::WideFloat { id, .. } => Value::Quad(wide(id)),
        Operand::ShuffleMask(id) => Value::Mask(function.shuffle_mask(id).to_vec()),
        Operand::Symbol { offset, .. } => Value::Name(
            gisel_ir::Environment::symbol_name(function, operand.symbol().unwrap()).unwrap().into(),
            offset,
        ),
        plain => Value::Plain(plain),
    };
    let line = |inst: gisel_ir::Inst| Line {
        ty: function.ty(Reg(inst.0)),
        flags: function.flags(inst),
        operands: function.operands(inst).skip(1).map(value).collect(),
        accesses: (0..)
            .map_while(|at| function.memory(inst, at))
            .map(|access| (access.ty, access.align_log2, access.volatile))
            .collect(),
    };
    function.insts().map(line).collect()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn random_mir_round_trips(lines in prop::collection::vec(lines(), 1..8)) {
        let first = parse(&text_of(&lines));
        prop_assert_eq!(&lines_of(&first), &lines);
        let second = parse(&first.to_string());
        prop_assert_eq!(&lines_of(&second), &lines);
        prop_assert_eq!(first.to_string(), second.to_string());
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_damaged_file_is_refused_or_written_readably(
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(&b"\n\t -.,:;#%$@!'\"`\\()[]{}<>|&*=09x\xc3"[..]), any::<bool>()), 1..4),
    ) {
        let mut bytes = FORMS.as_bytes().to_vec();
        for (at, removed, byte, inserts) in edits {
            let at = at.index(bytes.len() - removed);
            bytes.splice(at..at + removed, inserts.then_some(byte));
        }
        match rewrite(&bytes[..]) {
            Ok(text) => prop_assert_eq!(rewrite(text.as_bytes()).map(drop), Ok(()), "{}", text),
            Err(error) => prop_assert!(error.place().is_some_and(|place| place.text.get(place.range.clone()).is_some()), "{error}"),
        }
    }

    /// A definition dominates a use if no path reaches the use without it.
    #[test]
    fn dominance_agrees_with_its_definition(
        edges in prop::collection::vec(prop::collection::vec(0..9_usize, 1..3), 9),
        def in 0..9_usize,
        user in 0..9_usize,
    ) {
        let (mut reached, mut pending) = ([false; 9], vec![0]);
        while let Some(block) = pending.pop() {
            if block != def && !std::mem::replace(&mut reached[block], true) {
                pending.extend(&edges[block]);
            }
        }
        let mut text = "name: f\nbody: |\n".to_owned();
        for (block, successors) in edges.iter().enumerate() {
            let successors: Vec<_> = successors.iter().map(|next| format!("%bb.{next}")).collect();
            writeln!(text, "  bb.{block}:\n    successors: {}", successors.join(", ")).unwrap();
            text += if block == def { "    %0:_(s8) = G_IMPLICIT_DEF\n" } else { "" };
            text += if block == user { "    OP %0\n" } else { "" };
        }
        prop_assert_eq!(parse(&text).verify().is_err(), reached[user], "{}", text);
    }
}
