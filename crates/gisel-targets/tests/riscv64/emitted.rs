//! What gisel's own emitter makes of that which no one encoding holds.

use super::SUITE;
use crate::suite::{has_tool, run};
use gisel_emit::{Arg, Emitter};
use gisel_mir::{Function, Reader};
use gisel_vm::ir::unit::{Data, Item, Unit};
use gisel_vm::{Features, Table};

fn emitter(table: &Table, more: &str) -> Result<Emitter, gisel_emit::EmitError> {
    let features = Features::parse(table.target(), &format!("{}{more}", SUITE.baseline)).unwrap();
    gisel_targets::emitter(table, &features)
}

/// Instructions, in which `@` marks the distance of a block, and their assembly if they have any.
const EXPANSIONS: &[(&str, Option<&str>)] = &[
    ("BEQ x10 x0 @254", Some("c.beqz a0, 254")),
    ("BEQ x10 x0 @256", Some("beq a0, zero, 256")),
    ("BLT x10 x11 @-4096", Some("blt a0, a1, -4096")),
    ("BLT x10 x11 @4096", Some("bge a0, a1, 8; j 4092")),
    ("BEQ x10 x0 @-4098", Some("c.bnez a0, 6; j -4100")),
    ("BGEU x10 x11 @1048578", Some("bltu a0, a1, 8; j 1048574")),
    ("BGEU x10 x11 @1048580", Some("bltu a0, a1, 12; auipc t0, 256; .insn 4, 0x28067")),
    ("PseudoBR @2046", Some("c.j 2046")),
    ("PseudoBR @-1048578", Some("auipc t0, 0xfff00; jr -2(t0)")),
    ("PseudoBR @2147481600", None),
    ("ADDI x2 x2 4079", Some("addi sp, sp, 2032; addi sp, sp, 2047")),
    ("ADDI x2 x2 -4097", Some("lui t0, 0xfffff; add t0, t0, sp; addi sp, t0, -1")),
    ("SD x10 x2 2048", Some("lui t0, 1; add t0, t0, sp; sd a0, -2048(t0)")),
    ("FLD f1_d x8 -2049", Some("lui t0, 0xfffff; add t0, t0, s0; fld f1, 2047(t0)")),
    ("LW x10 x2 2147481600", None),
    ("ANDI x10 x10 2048", None),
    ("Select_GPR_Using_CC_GPR x10 x11 x12 2 x10 x13", Some("blt a1, a2, 6; mv a0, a3")),
    ("Select_GPR_Using_CC_GPR x10 x11 x12 2 x13 x10", Some("bge a1, a2, 6; mv a0, a3")),
    ("Select_GPR_Using_CC_GPR x10 x11 x0 0 x13 x14", Some("mv a0, a3; beqz a1, 4; mv a0, a4")),
    (
        "Select_GPR_Using_CC_GPR x10 x11 x10 4 x13 x14",
        Some("mv t0, a3; bltu a1, a0, 6; mv t0, a4; mv a0, t0"),
    ),
    (
        "PseudoCmpXchg64 x10 x11 x12 x13 x14 7",
        Some("lr.d.aqrl a0, (a2); bne a0, a3, 10; sc.d.rl a1, a4, (a2); bnez a1, -12"),
    ),
    (
        "PseudoAtomicLoadNand32 x10 x11 x12 x13 4",
        Some("lr.w.aq a0, (a2); and a1, a0, a3; not a1, a1; sc.w a1, a1, (a2); bnez a1, -16"),
    ),
];

#[test]
fn what_does_not_fit_is_expanded_or_refused() {
    if !has_tool("llvm-mc-22", "llvm-22") {
        return;
    }
    let table = SUITE.load();
    let (target, emitter) = (table.target(), emitter(&table, "").unwrap());
    let operand = |word: &str| match (word.strip_prefix('@'), target.reg(word)) {
        (Some(distance), _) => Arg::Label(distance.parse().unwrap()),
        (_, Some(reg)) => Arg::Reg(reg),
        _ => Arg::Imm(word.parse().unwrap()),
    };
    for (inst, assembly) in EXPANSIONS {
        let (name, operands) = inst.split_once(' ').unwrap();
        let operands: Vec<_> = operands.split(' ').map(operand).collect();
        let ours =
            emitter.assemble(target.opcode(name).unwrap(), &operands).ok().map(|it| it.bytes);
        let theirs = assembly.map(|text| {
            let options = ["-triple=riscv64", "-mattr=+a,+d,+c", "-filetype=obj"];
            let object = run("llvm-mc-22", &options, text.as_bytes());
            run("llvm-objcopy-22", &["-Obinary", "-j.text", "-", "-"], &object)
        });
        assert_eq!(ours, theirs, "{inst}");
    }
}

#[test]
fn a_feature_that_keeps_registers_free_is_refused() {
    let table = SUITE.load();
    for name in ["e", "reserve-x5", "reserve-x27"] {
        let error = emitter(&table, &format!(",+{name}")).unwrap_err().to_string();
        assert_eq!(error, format!("the emitter does not cover the feature `{name}`"));
    }
    emitter(&table, ",+reserve-x3").unwrap();
}

#[test]
fn a_trap_keeps_its_code() {
    let (table, text) =
        (SUITE.load(), "---\nname: f\nbody: |\n  bb.0:\n    G_UBSANTRAP 200\n...\n");
    let selected = SUITE.select(&format!("# features: +emit\n{text}")).unwrap();
    let function = Function::parse(&selected, table.target().clone()).unwrap();
    let code = emitter(&table, "").unwrap().emit(&function, &mut Default::default()).unwrap();
    assert_eq!(code.text, [0, 0]);
    assert_eq!(Vec::from_iter(code.traps.iter().map(|it| (it.offset, it.code))), [(0, 200)]);
}

/// The pages that are loaded here are run under qemu, at another address. They hold only the host's.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[allow(unsafe_code, reason = "it reads the loaded pages")]
fn loaded_code_reaches_its_own_symbols_and_the_hosts() {
    const HOST: usize = 0x1000_0000;
    let (table, mut unit, mut code) = (SUITE.load(), Unit::new(), Vec::new());
    let emitter = emitter(&table, "").unwrap().verifying(true);
    let mut function = Function::new(table.target().clone());
    for document in Reader::new(include_bytes!("programs/loaded.mir").as_slice()).unwrap() {
        function.read(document.unwrap()).unwrap();
        unit.add(Item::function(function.name())).unwrap();
        code.push(emitter.emit(&function, &mut Default::default()).unwrap());
    }
    unit.add(Item::data("own", Data::constant([0, 1, 2, 3, 4, 50]), 0)).unwrap();
    // The low 12 bits of the word's address are negative.
    let host = |name: &str| {
        Some(std::ptr::without_provenance(HOST + 0x900 * usize::from(name == "far_word")))
    };
    let loaded = emitter.load(&unit, &code, host).unwrap();
    let [entry, own] = ["entry", "own"].map(|name| loaded.address(name).unwrap());
    // SAFETY: `entry` starts the mapping, and the page of `own` ends it.
    let pages =
        unsafe { std::slice::from_raw_parts(entry, (own.addr() | 4095) + 1 - entry.addr()) };
    let program = format!(
        r#"#include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        static const unsigned char pages[] = {{{}}};
        int main(void) {{
          unsigned *host = mmap((void *){HOST}, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
          host[0] = 0x80820505; // c.addi a0, 1; c.ret
          host[0x900 / 4] = 700;
          void *code = mmap(0, sizeof pages, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          printf("%ld", ((long (*)(void))memcpy(code, pages, sizeof pages))());
        }}"#,
        format!("{pages:?}").trim_matches(['[', ']'])
    );
    if SUITE.can_run() {
        let expected = (50_i64 << 32) + 700 + 700 + 2;
        assert_eq!(SUITE.link_and_run(&[("host.c", program.as_bytes())]), expected.to_string());
    }
}
