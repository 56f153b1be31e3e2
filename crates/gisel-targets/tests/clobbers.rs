//! Later passes keep a register's value across any instruction that does not list it.

use gisel_vm::Table;
use gisel_vm::bytecode::meanings::Effect;

#[test]
fn an_instruction_lists_each_register_that_its_meaning_writes() {
    let (mut listed, mut unlisted) = (0, Vec::new());
    for (table, meanings) in [
        (gisel_tables::RISCV64, gisel_tables::RISCV_MEANINGS),
        (gisel_tables::AARCH64, gisel_tables::AARCH64_MEANINGS),
    ] {
        let table = Table::from_bytes(table).unwrap();
        let target = table.target();
        let meanings = Table::from_bytes(meanings).unwrap().sources().unwrap().unwrap().meanings;
        for meaning in meanings.instructions {
            let Some(instr) = target.opcode(&meaning.name).and_then(|it| target.instr(it)) else {
                continue;
            };
            for effect in &meaning.effects {
                let Effect::Write { name, .. } = effect else { continue };
                match instr
                    .signature
                    .implicit_defs
                    .iter()
                    .any(|&reg| target.reg_name(reg) == Some(name))
                {
                    true => listed += 1,
                    false => unlisted.push(format!("{} writes {name}", meaning.name)),
                }
            }
        }
    }
    assert!(listed > 20 && unlisted.is_empty(), "{listed} {unlisted:?}");
}
