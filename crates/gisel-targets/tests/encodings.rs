//! The sub-rules that encode constants, against the architectures' rules for decoding them.

use gisel_compiler::{Options, compile_text};
use gisel_mir::{Function, Reader};
use gisel_targets::TargetHooks;
use gisel_vm::{Features, Scratch, Selector, Table, bytecode};
use std::collections::{BTreeMap, BTreeSet};

/// Selects `body` for each value, with `#` as its number and `@` as the value. Gives the text that
/// follows `%r# = ` in each.
fn select_each(table: &Table, body: &str, values: &[String]) -> Vec<String> {
    let line = |(at, value): (usize, &String)| {
        format!("{body}\nFAKE_USE %r#\n").replace('#', &at.to_string()).replace('@', value)
    };
    let lines: String = values.iter().enumerate().map(line).collect();
    let text = format!("---\nname: f\nbody: |\n  bb.0:\n    {}", lines.replace('\n', "\n    "));
    let mut function = Function::new(table.target().clone());
    function.read(Reader::new(text.as_bytes()).unwrap().next().unwrap().unwrap()).unwrap();
    let selector =
        Selector::new(table, &Features::new(), TargetHooks::new(table.target())).unwrap();
    assert_eq!(selector.unbound_hooks().next(), None);
    selector.select(&mut function, &mut Scratch::new()).unwrap();
    let results = function.insts().map(|inst| function.inst_text(inst).to_string());
    let results = results.filter(|line| line.starts_with("%r"));
    let results: Vec<_> = results.map(|line| line.split_once(" = ").unwrap().1.into()).collect();
    assert_eq!(results.len(), values.len());
    results
}

/// The last operand of `line`, if it has this opcode.
fn field_of(line: &str, opcode: &str) -> Option<i64> {
    line.strip_prefix(opcode)?.rsplit(' ').next()?.parse().ok()
}

/// The values, and for each one that differs in a bit.
fn with_neighbours(values: impl Iterator<Item = u64>, bits: u32) -> Vec<u64> {
    let pairs = values.zip((0..bits).cycle()).flat_map(|(it, bit)| [it, it ^ 1 << bit]);
    Vec::from_iter(BTreeSet::from_iter(pairs.chain([0, u64::MAX >> (64 - bits)])))
}

fn signed(values: &[u64], bits: u32) -> Vec<String> {
    values.iter().map(|&it| ((it << (64 - bits)) as i64 >> (64 - bits)).to_string()).collect()
}

/// Every mask of `bits` bits that AArch64's logic takes, and its field.
fn masks(bits: u32) -> BTreeMap<u64, i64> {
    let mut masks = BTreeMap::new();
    for size in [2, 4, 8, 16, 32, 64].into_iter().filter(|&size| size <= bits) {
        for (ones, rotation) in (1..size).flat_map(|ones| (0..size).map(move |r| (ones, r))) {
            let is_set = |bit: &u32| (bit + rotation) % size < ones;
            let mask = (0..bits).filter(is_set).fold(0, |mask, bit| mask | 1 << bit);
            let imms = (0x80 - 2 * size) & 0x3f | (ones - 1);
            masks.insert(mask, i64::from(u32::from(size == 64) << 12 | rotation << 6 | imms));
        }
    }
    masks
}

#[test]
fn aarch64_encodes_every_logical_mask_and_no_other() {
    let table = Table::from_bytes(gisel_tables::AARCH64).unwrap();
    for (bits, count, reg, opcode) in [(32, 1302, "w0", "ORRWri"), (64, 5334, "x0", "ORRXri")] {
        let masks = masks(bits);
        assert_eq!(masks.len(), count);
        let values = with_neighbours(masks.keys().copied(), bits);
        let body = format!(
            "%a#:gpr(s{bits}) = COPY ${reg}\n%c#:gpr(s{bits}) = G_CONSTANT i{bits} @\n\
             %r#:gpr(s{bits}) = G_OR %a#, %c#"
        );
        for (value, line) in values.iter().zip(select_each(&table, &body, &signed(&values, bits))) {
            assert_eq!(field_of(&line, opcode), masks.get(value).copied(), "{value:#x}");
        }
    }
}

#[test]
fn aarch64_encodes_every_small_float_and_no_other() {
    let table = Table::from_bytes(gisel_tables::AARCH64).unwrap();
    let decode = |field: i32| {
        let exponent = ((field >> 4 & 7) ^ 4) - 3;
        let magnitude = f64::from((16 + (field & 15)) << (exponent + 3)) / 128.0;
        (if field < 128 { magnitude } else { -magnitude }, Some(i64::from(field)))
    };
    let others = [0.0625, 0.12109375, 32.0, 1.03125, f64::INFINITY].map(|value| (value, None));
    let (values, fields): (Vec<_>, Vec<_>) = (0..256).map(decode).chain(others).unzip();
    let values: Vec<_> = values.iter().map(|it| format!("0x{:016X}", it.to_bits())).collect();
    for (bits, ty, opcode) in [(32, "float", "FMOVSi"), (64, "double", "FMOVDi")] {
        let body = format!("%r#:fpr(s{bits}) = G_FCONSTANT {ty} @");
        let lines = select_each(&table, &body, &values);
        assert_eq!(Vec::from_iter(lines.iter().map(|line| field_of(line, opcode))), fields);
    }
}

/// A table for `target` with these rules, whose first hook stands for C++ if there is a `digest`.
fn toy(target: &str, rules: &str, digest: Option<u64>) -> Table {
    let text = format!(
        r#"include "prelude/Prelude.td"
        def {target} : Target {{ let GIPointersAreIntegers = true; }}
        def R0 : Register<"r0">;
        def GPR : RegisterClass<"", [i32], 32, (add R0)>;
        def GPRBank : RegisterBank<"gpr", [GPR]>;
        def any : Operand<i32>;
        class Op<dag inputs> : Instruction {{
          let OutOperandList = (outs GPR:$d);
          let InOperandList = inputs;
        }}
        def SHORT : Op<(ins any:$c)>;
        def LONG : Op<(ins any:$c)>;
        def : Pat<(i32 imm:$c), (LONG $c)>;
        {rules}"#
    );
    let table = compile_text("toy.td", &text, &Options::new()).unwrap().table;
    let mut contents = table.contents().clone();
    contents.hooks[0].digest = digest;
    Table::from_bytes(bytecode::encode(&contents, None)).unwrap()
}

#[test]
fn arm_takes_its_modified_immediates_and_no_others() {
    let rotated = |by: u32| (0..256_u32).map(move |byte| byte.rotate_right(by));
    let arm = BTreeSet::from_iter((0..32).step_by(2).flat_map(rotated));
    let repeated =
        (0..256).flat_map(|byte| [1, 0x1_0001, 0x100_0100, 0x101_0101].map(|it| it * byte));
    let thumb = BTreeSet::from_iter((8..32).flat_map(|by| rotated(by).skip(128)).chain(repeated));
    let values = with_neighbours(arm.union(&thumb).map(|&it| it.into()), 32);

    let rule = "def fits : ImmHook<i32>; def : Pat<(fits:$c), (SHORT $c)>;";
    for (digest, taken) in [(0x6dc0_3877_cae3_f148, &arm), (0x390d_eed1_e779_42e6, &thumb)] {
        let (table, body) = (toy("ARM", rule, Some(digest)), "%r#:gpr(s32) = G_CONSTANT i32 @");
        for (&value, line) in values.iter().zip(select_each(&table, body, &signed(&values, 32))) {
            assert_eq!(line.starts_with("SHORT"), taken.contains(&(value as u32)), "{value:#x}");
        }
    }
}

#[test]
fn x86_folds_a_displacement_into_five_operands() {
    let rule = r#"
        let mayLoad = true in
        def LOAD : Op<(ins GPR:$base, any:$scale, GPR:$index, any:$offset, GPR:$segment)>;
        def address : ComplexHook<iPTR, 5, "selectAddr">;
        def : GISelectRule<(match (G_LOAD $d, address:$at)), (apply (LOAD $d, $at))>;"#;
    let body = "%p#:gpr(p0) = COPY $r0\n%c#:gpr(s32) = G_CONSTANT i32 @\n\
                %at#:gpr(p0) = G_PTR_ADD %p#, %c#\n%r#:gpr(s32) = G_LOAD %at# :: (load (s32))";
    let lines = select_each(&toy("X86", rule, None), body, &["-8".into()]);
    assert_eq!(lines, ["LOAD %p0, 1, $noreg, -8, $noreg :: (load (s32))"]);
}
