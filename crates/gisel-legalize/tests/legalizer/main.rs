//! The legalizer, on machines of the tests' own.

mod meaning;
mod steps;

use gisel_compiler::{Options, compile_text};
use gisel_legalize::{Legalizer, Lowering, Machine};
use gisel_vm::ir::Booleans;
use gisel_vm::{Features, Table};
use std::{fs, sync::LazyLock};

static TINY: LazyLock<String> =
    LazyLock::new(|| fs::read_to_string("tests/legalizer/tiny.td").unwrap());
static WIDE: LazyLock<String> =
    LazyLock::new(|| fs::read_to_string("tests/legalizer/wide.td").unwrap());

fn compile(text: &str) -> Table {
    let compiled = compile_text("machine.td", text, &Options::new());
    compiled.unwrap_or_else(|error| panic!("{}", error.render(false))).table
}

/// A machine's answers.
#[derive(Clone, Copy, Default)]
struct Answers {
    is_big_endian: bool,
    booleans: Booleans,
    prefers_sext: bool,
}

impl Lowering for Answers {
    fn is_big_endian(&self) -> bool {
        self.is_big_endian
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector && self.booleans != Booleans::Undefined {
            Booleans::ZeroOrAllOnes
        } else {
            self.booleans
        }
    }

    fn prefers_sext(&self, _: gisel_vm::Type, _: gisel_vm::Type) -> bool {
        self.prefers_sext
    }
}

fn legalizer(table: &Table, features: &[&str], answers: Answers) -> Legalizer {
    static LIBRARY: LazyLock<Table> =
        LazyLock::new(|| Table::from_bytes(gisel_tables::LEGALIZE).unwrap());
    let (target, mut on) = (table.target(), Features::new());
    features.iter().for_each(|name| on.enable(target, target.feature(name).unwrap()));
    Legalizer::new(&LIBRARY, Machine::new(target, &on).lowering(Box::new(answers))).unwrap()
}
