//! A table that is decoded and linked a part at a time does what it does whole.

use crate::equivalence::{choices, function, tables};
use crate::host::{Lowering, Source};
use crate::selection::{hooks, with_constant};
use crate::{TOY, seeded};
use gisel_vm::bytecode::{Block, PartReader, Tail, reseal};
use gisel_vm::{Features, Hooks, Opcode, Scratch, SelectErrorKind, Selector, Table};
use proptest::prelude::*;

fn lazily(table: &Table) -> Table {
    Table::from_bytes_lazily(table.as_bytes().to_vec()).unwrap()
}

/// Reads the last parts first, so that they refer to values that have not been read. Counts the parts.
fn read_all(block: &mut Block, reader: &mut PartReader) -> usize {
    let own = if let Tail::Unread(part) = block.tail {
        block.tail = reader.read(part).unwrap();
        1
    } else {
        0
    };
    own + match &mut block.tail {
        Tail::Switch(_, cases) => {
            cases.iter_mut().rev().map(|it| read_all(&mut it.1, reader)).sum()
        }
        Tail::Try(blocks) => blocks.iter_mut().rev().map(|it| read_all(it, reader)).sum(),
        _ => 0,
    }
}

fn check_parts(table: &Table) {
    let lazy = lazily(table);
    let (mut reader, mut tree) = PartReader::new(&lazy).unwrap().unwrap();
    assert!(read_all(&mut tree, &mut reader) >= table.rule_count());
    assert_eq!(tree, table.contents().root);
    assert_eq!((lazy.contents(), lazy.verify()), (table.contents(), Ok(())));
}

#[test]
fn the_parts_make_up_the_tree() {
    check_parts(&TOY);
}

fn select<'a>(
    selector: &Selector<impl Hooks<Lowering<'a>>>,
    source: &'a Source,
) -> Result<Vec<String>, SelectErrorKind> {
    let mut host = Lowering::new(source);
    selector.select(&mut host, &mut Scratch::with_cache_capacity(2)).map_err(|error| error.kind)?;
    Ok(host.lines(TOY.target()))
}

fn samples() -> Vec<Source> {
    let opcodes = [Opcode::G_ADD, Opcode::G_MUL, Opcode::G_SHL, Opcode::G_SUB];
    opcodes
        .into_iter()
        .flat_map(|it| [0, 1, 2, 8, 1000].map(|value| with_constant(it, value)))
        .collect()
}

#[test]
fn threads_share_a_selector() {
    let (samples, features) = (samples(), Features::new());
    let whole = Selector::new(&TOY, &features, hooks()).unwrap();
    let expected = Vec::from_iter(samples.iter().map(|it| select(&whole, it)));
    assert!(expected.iter().filter(|it| it.is_ok()).count() >= 10);
    let shared = Selector::new(&lazily(&TOY), &features, hooks()).unwrap();
    std::thread::scope(|scope| {
        for first in 0..4 {
            let all = samples.iter().zip(&expected).cycle().skip(5 * first).take(samples.len());
            scope.spawn(|| {
                all.for_each(|(sample, expected)| assert_eq!(&select(&shared, sample), expected))
            });
        }
    });
}

#[test]
fn damage_is_refused_at_once_and_a_wrong_rule_when_it_is_reached() {
    let (whole, samples) = (TOY.to_stripped_bytes(), samples());
    let mut reached = 0;
    for at in whole.len() - TOY.sizes().code - TOY.sizes().names..whole.len() {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x70;
        assert!(Table::from_bytes_lazily(bytes.clone()).is_err(), "changed at {at}");
        reseal(&mut bytes);
        let Ok(table) = Table::from_bytes_lazily(bytes.clone()) else { continue };
        assert_eq!(table.verify().err(), Table::from_bytes(bytes).err(), "changed at {at}");
        let Ok(selector) = Selector::new(&table, &Features::new(), hooks()) else { continue };
        let is_bad =
            |sample| matches!(select(&selector, sample), Err(SelectErrorKind::BadTable(_)));
        reached += usize::from(samples.iter().any(is_bad));
    }
    assert!(reached > 20, "{reached}");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn random_rules_select_the_same_lazily(mut choose in choices(5000)) {
        let ([optimized, plain], source) = (tables(&mut choose), function(&mut choose));
        let [optimized, plain] = [lazily(&optimized), plain].map(|table| {
            let selector = Selector::new(&table, &Features::new(), ()).unwrap().partial(true);
            let mut host = Lowering::new(&source);
            let stats = selector.select(&mut host, &mut Scratch::with_cache_capacity(2));
            (stats.map_err(|error| error.inst), host.lines(table.target()))
        });
        prop_assert_eq!(optimized, plain);
    }
}

/// Names are borrowed from static bytes, and copied from any others.
#[test]
fn static_bytes_load_as_others_do() {
    let head = |table: Table| (table.target().clone(), table.exprs().to_vec());
    let (whole, mut names_refused) = (TOY.to_stripped_bytes(), 0);
    for at in (0..whole.len() - TOY.code_bytes()).step_by(3) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x80;
        reseal(&mut bytes);
        let lasting: &'static [u8] = bytes.clone().leak();
        let loaded = Table::from_bytes(lasting).map(head);
        assert_eq!(loaded, Table::from_bytes_lazily(bytes).map(head), "changed at {at}");
        names_refused += usize::from(loaded.is_err_and(|it| it.to_string().contains("UTF-8")));
    }
    assert!(names_refused > 0);
}
