//! What gisel's own emitter makes of the table's instructions.

use super::{Case, Family, SUITE};
use gisel_emit::{Arg, Code, Emitter};
use gisel_mir::{Function, Reader};
use gisel_targets::TargetHooks;
use gisel_vm::ir::unit::{Data, Item, Unit};
use gisel_vm::{Features, Scratch, Selector, Table};

fn emitter(table: &Table) -> Emitter {
    let features = Features::parse(table.target(), "+neon").unwrap();
    gisel_targets::emitter(table, &features).unwrap().verifying(true)
}

/// Selects the functions of a file, and gives their symbols and their code.
fn emit(text: &str, features: &str) -> (Unit, Vec<Code>) {
    let table = SUITE.load();
    let (emitter, mut scratch) = (emitter(&table), gisel_emit::Scratch::default());
    let (mut function, mut unit, mut code) =
        (Function::new(table.target().clone()), Unit::new(), vec![]);
    let features = Features::parse(table.target(), features).unwrap();
    let selector = Selector::new(&table, &features, TargetHooks::new(table.target())).unwrap();
    for document in Reader::new(text.as_bytes()).unwrap() {
        function.read(document.unwrap()).unwrap();
        selector.select(&mut function, &mut Scratch::new()).unwrap();
        unit.add(Item::function(function.name())).unwrap();
        code.push(
            emitter
                .emit(&function, &mut scratch)
                .unwrap_or_else(|error| panic!("{error}\n{function}")),
        );
    }
    (unit, code)
}

impl Family {
    /// Each case does what it does when llc finishes it. `features` are for our side alone.
    pub(super) fn check_emitted(&self, features: &str) {
        let features = format!("{},+emit{features}", SUITE.features_of(&self.head));
        let (unit, code) = emit(&self.file("ours", |_| true), &features);
        let ours = emitter(&SUITE.load()).object(&unit, &code).unwrap();
        if SUITE.can_run() {
            let theirs = SUITE.select(&self.file("theirs", |_| true)).unwrap();
            // Whether an exclusive store succeeds depends on what ran before.
            let is_certain = |case: &Case| !["stx", "stlx"].iter().any(|it| case.text.contains(it));
            self.run_both(
                &ours,
                &self.by_llc("-start-after=instruction-select", &theirs),
                is_certain,
            );
        }
    }
}

#[test]
fn loops_update_memory_as_lse_does() {
    Family::read("lse").check_emitted(",-lse");
}

#[test]
fn a_constant_takes_few_instructions_and_has_its_value() {
    let table = SUITE.load();
    let (target, emitter) = (table.target(), emitter(&table));
    let (opcode, x0) = (target.opcode("MOVi64imm").unwrap(), target.reg("x0").unwrap());
    let length = |value: u64| {
        emitter.assemble(opcode, &[x0.into(), Arg::Imm(value as i64)]).unwrap().bytes.len() / 4
    };
    let expected: [(usize, &[u64]); 4] = [
        (
            1,
            &[
                0,
                !0,
                0x1234 << 48,
                !(0x1234 << 32),
                0xffff_1234,
                0x0f0f_0f0f,
                0x00ff_00ff_00ff_00ff,
            ],
        ),
        (2, &[0x1234_5678, 0x1234_0000_5678_0000, 0xffff_1234_ffff_5678, 0x5555_5555_1234_5555]),
        (3, &[0x1234_5678_9abc, 0x1234_ffff_5678_9abc, 0x1234_5678_1234_5678]),
        (4, &[0x1234_5678_9abc_def0]),
    ];
    for (count, values) in expected {
        values.iter().for_each(|&value| assert_eq!(length(value), count, "{value:#x}"));
    }

    let halfwords = "{0000|ffff|5555|8123}";
    let text = format!("0x{}:s64\n0x{}:s32\n", halfwords.repeat(4), halfwords.repeat(2));
    Family { head: "\n".into(), cases: super::family::cases(&text) }.check_emitted("");
}

/// The loaded pages are copied to a program under qemu. They hold no address but those of the imports.
#[test]
#[allow(unsafe_code, reason = "it reads the loaded pages")]
fn loaded_code_reaches_its_own_symbols_and_far_ones() {
    const FAR: usize = 0x1000_0000;
    let (mut unit, code) =
        emit(&std::fs::read_to_string(SUITE.path("programs/loaded.mir")).unwrap(), "");
    unit.add(Item::data("own", Data::constant(Vec::from_iter(0..64)), 4)).unwrap();
    let far =
        |name: &str| Some(std::ptr::without_provenance(FAR + 8 * usize::from(name == "far_word")));
    let loaded = emitter(&SUITE.load()).load(&unit, &code, far).unwrap();
    let (entry, own) = (loaded.address("entry").unwrap(), loaded.address("own").unwrap());
    let (first, last) = [entry, own].map(|it| it.map_addr(|at| at & !4095)).into();
    // SAFETY: the code comes first in the mapping, and the constants follow it.
    let pages = unsafe { std::slice::from_raw_parts(first, last.addr() + 4096 - first.addr()) };
    let bytes = format!("{pages:?}").replace(['[', ']'], "");
    let program = format!(
        r#"#include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        static const unsigned char pages[] = {{{bytes}}};
        // add x0, x0, #1; ret; and a word.
        static const unsigned far[] = {{0x91000400, 0xd65f03c0, 5000, 0}};
        static char *copy(long to, const void *from, size_t size) {{
          char *at = mmap((void *)to, size, 7, MAP_PRIVATE | MAP_ANONYMOUS | (to ? MAP_FIXED : 0), -1, 0);
          return memcpy(at, from, size);
        }}
        int main(void) {{
          copy({FAR}, far, sizeof far);
          printf("%ld", ((long (*)(void))(copy(0, pages, sizeof pages) + {}))());
        }}"#,
        entry.addr() - first.addr()
    );
    if SUITE.can_run() {
        let sum = 5000 + 3 + 0x0908 + 0x1312_1110 + 0x2726_2524_2322_2120_i64 + 2;
        assert_eq!(SUITE.link_and_run(&[("load.c", program.as_bytes())]), sum.to_string());
    }
}
