//! Whatever instructions a function has, the legalizer takes it, and its code does the same.

use gisel::check::Eager;
use gisel::check::legalization::{Probe, random_form};
use gisel::compiler::{Options, compile_text};
use gisel::ir::Booleans;
use gisel::legalize::{Legalizer, Machine};
use gisel::vm::bytecode::Meanings;
use gisel::vm::{Feature, Features, Target, Type};
use gisel::{BundledTarget, Lowerer, Tables, baseline_features};
use std::sync::{Arc, LazyLock};

/// How many inputs each function is evaluated on.
const INPUTS: u32 = 3;
const MAX_FORMS: usize = 4;

const TINY: &str = include_str!("../../crates/gisel-legalize/tests/legalizer/tiny.td");
const WIDE: &str = include_str!("../../crates/gisel-legalize/tests/legalizer/wide.td");

/// The machines of the legalizer's own tests, in both byte orders.
static OWN: LazyLock<Vec<Legalizer>> = LazyLock::new(|| {
    let kinds = [(false, Booleans::ZeroOrOne), (true, Booleans::ZeroOrAllOnes)];
    let link = |(text, (big_endian, scalar_booleans)): (&str, (bool, _))| {
        let table = compile_text("machine.td", text, &Options::new()).unwrap().table;
        let (target, mut features) = (table.target(), Features::new());
        if !big_endian && !target.description().features.is_empty() {
            features.enable(target, Feature(0));
        }
        let lowering = Box::new(Eager { big_endian, scalar_booleans, has_fmad: false });
        let machine = Machine::new(target, &features).lowering(lowering);
        Legalizer::new(&Tables::new(table.clone()).unwrap().expansions, machine).unwrap()
    };
    [TINY, WIDE].into_iter().flat_map(|text| kinds.map(|kind| (text, kind))).map(link).collect()
});

static BUNDLED: LazyLock<[(Lowerer, Meanings); 3]> = LazyLock::new(|| {
    [BundledTarget::Riscv64, BundledTarget::Aarch64, BundledTarget::Riscv32].map(|bundled| {
        let table = bundled.table().unwrap();
        let lowerer = Lowerer::new(bundled, &baseline_features(table.target())).unwrap();
        (lowerer, gisel::meanings(&table).unwrap())
    })
});

/// The first byte chooses the machine, and each four after it a form.
pub fn run(input: &[u8]) {
    let Some((&machine, rest)) = input.split_first() else { return };
    let (machine, none) = (usize::from(machine) % (OWN.len() + BUNDLED.len()), Meanings::default());
    let (legalizer, meanings) = match machine.checked_sub(OWN.len()) {
        Some(at) => (BUNDLED[at].0.legalizer(), &BUNDLED[at].1),
        None => (&OWN[machine], &none),
    };
    let target: Arc<Target> = legalizer.machine().target().clone().into();
    let number =
        |bytes: &[u8]| bytes.iter().fold(0, |all: u64, &it| all.rotate_left(8) ^ u64::from(it));
    let form = |bytes| random_form(Type::pointer(0, target.pointer_bits()), number(bytes));
    let forms = Vec::from_iter(rest.chunks(4).take(MAX_FORMS).filter_map(form));
    if let Some(probe) = Probe::varied(&forms, &target, number(input))
        && let Err(failure) = probe.check(legalizer, meanings, INPUTS, number(input))
    {
        panic!("{failure}\n{}", probe.function());
    }
}
