//! Tables survive storing, and damaged ones are refused or at least run safely.

use crate::equivalence::{choices, function, tables};
use crate::host::Lowering;
use crate::{TOY, seeded};
use gisel_vm::bytecode::{
    Action, Block, Check, Commit, ComplexSlot, Contents, ExprId, HookId, Key, MAX_TREE_DEPTH,
    Render, Slot, Tail, Temp, encode, reseal,
};
use gisel_vm::{Class, Features, Opcode, RegFlags, RuleId, Scratch, Selector, SubReg, Table};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn bytecode_round_trips(mut choose in choices(5000)) {
        for table in tables(&mut choose) {
            let sources = table.sources().unwrap();
            prop_assert_eq!(encode(table.contents(), sources.as_ref()), table.as_bytes());
            let stripped = Table::from_bytes(table.to_stripped_bytes()).unwrap();
            prop_assert_eq!(stripped.contents(), table.contents());
            prop_assert_eq!(stripped.sources(), Ok(None));
        }
    }

    #[test]
    fn damage_behind_a_right_checksum_is_refused_or_harmless(
        mut choose in choices(1000),
        edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 40),
    ) {
        let f = function(&mut choose);
        for (at, byte) in edits {
            let mut bytes = TOY.to_stripped_bytes();
            *at.get_mut(&mut bytes) = byte;
            reseal(&mut bytes);
            let Ok(table) = Table::from_bytes(bytes) else { continue };
            prop_assert!(table.listing(None).to_string().contains("rules"));
            if let Ok(selector) = Selector::new(&table, &Features::new(), ()) {
                _ = selector.partial(true).select(&mut Lowering::new(&f), &mut Scratch::new());
            }
        }
    }
}

fn refusal(bytes: Vec<u8>) -> String {
    Table::from_bytes(bytes).unwrap_err().to_string()
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    let whole = TOY.as_bytes();
    for at in 1..whole.len() {
        assert!(refusal(whole[..at].to_vec()).contains("cut short"), "cut at {at}");
        let mut changed = whole.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert!(Table::from_bytes(changed).is_err(), "changed at {at}");
    }
}

#[test]
fn other_files_and_newer_tables_are_named() {
    assert!(refusal(b"def X;".to_vec()).contains("not a .gmt"));
    let mut newer = TOY.as_bytes().to_vec();
    newer[4] = 3;
    assert!(refusal(newer).contains("format version 3"));
}

#[test]
fn an_optional_section_from_a_newer_release_is_named() {
    let mut bytes = TOY.to_stripped_bytes();
    let length = u32::from_le_bytes(bytes[20..24].try_into().unwrap());
    bytes.insert(36 + length as usize, 99);
    bytes[20..24].copy_from_slice(&(length + 1).to_le_bytes());
    reseal(&mut bytes);
    assert!(refusal(bytes).contains("optional section 99"));
}

#[test]
fn the_verifier_names_each_fault() {
    let refused = |root: Block| refusal(encode(&Contents { root, ..TOY.contents().clone() }, None));
    let block = |checks: Vec<Check>, tail| Block { checks: checks.into(), tail };
    let check = |check| refused(block(vec![check], Tail::default()));
    let render = |new| {
        let actions = vec![Action::ReplaceReg { old: Slot::ROOT.operand(0), new }];
        refused(block(vec![], Tail::Commit(Commit::new(RuleId(0), actions))))
    };
    let at = Slot::ROOT.operand(1);
    let record = || block(vec![Check::Record { at }], Tail::default());
    let read = || block(vec![Check::IsReg { at: Slot(1).operand(0) }], Tail::default());
    let unsorted = Tail::Switch(Key::Literal { at }, vec![(2, record()), (1, record())]);
    let deep =
        (0..=MAX_TREE_DEPTH).fold(record(), |inner, _| block(vec![], Tail::Try(vec![inner])));
    let constrain = vec![Action::Constrain { at, class: Class(99) }];

    for (message, cause) in [
        (refused(read()), "an instruction is used before it is recorded"),
        (
            refused(block(vec![], Tail::Try(vec![record(), read()]))),
            "an instruction is used before it is recorded",
        ),
        (render(Render::Complex { slot: ComplexSlot(0) }), "a complex pattern is used before"),
        (
            render(Render::Temp { temp: Temp(0), sub: SubReg::NONE, flags: RegFlags::NONE }),
            "a temporary is used before",
        ),
        (
            check(Check::Opcode { inst: Slot::ROOT, opcode: Opcode(511) }),
            "an opcode is out of range",
        ),
        (check(Check::Hook { hook: HookId(99), args: vec![] }), "a hook is out of range"),
        (
            check(Check::Hook { hook: HookId(0), args: vec![] }),
            "a hook is called against its declaration",
        ),
        (check(Check::Features { test: ExprId(99) }), "an expression is out of range"),
        (
            refused(block(vec![], Tail::Commit(Commit::new(RuleId(0), constrain)))),
            "a register class is out of range",
        ),
        (refused(block(vec![], unsorted)), "a switch's cases do not rise"),
        (refused(deep), "over the limit of 256 nested blocks"),
        (
            refused(block(vec![Check::Record { at }; 256], Tail::default())),
            "over the limit of 256 instructions in a rule",
        ),
    ] {
        assert!(message.contains(cause), "`{message}` lacks `{cause}`");
    }
}
