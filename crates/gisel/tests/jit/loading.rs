//! Executable memory: symbols, data, traps and protection.

use super::*;
use gisel::emit::process_symbol;
use gisel::ir::unit::{Data, Initializer, Item, Linkage};
use gisel::ir::{MemAccess, Predicate, TlsModel};

/// The permissions of the mapping that has `address`, such as `r-xp`.
fn permissions(address: *const u8) -> Option<String> {
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
        let mut fields = line.split([' ', '-']).map(|it| usize::from_str_radix(it, 16));
        let range = fields.next()?.ok()?..fields.next()?.ok()?;
        range.contains(&address.addr()).then(|| line.split(' ').nth(1).unwrap().to_owned())
    })
}

fn load_word(b: &mut FunctionBuilder, name: &str, facts: Global) -> SsaValue {
    let symbol = b.global(name, facts).unwrap();
    let address = b.address(symbol).unwrap();
    b.load(address, MemAccess::aligned(WORD)).unwrap()
}

#[test]
fn the_hosts_functions_and_data_may_be_far_away() {
    static OFFSET: u64 = 1000;
    extern "C" fn twice(x: u64) -> u64 {
        2 * x
    }
    let mut program = BACKEND.program();
    let outer = function("outer", |b, x| call(b, "inner", &[x]));
    let inner = function("inner", |b, x| {
        let (doubled, offset) = (call(b, "twice", &[x]), load_word(b, "offset", Global::default()));
        let difference = b.sub(doubled, offset).unwrap();
        call(b, "labs", &[difference])
    });
    [outer, inner].into_iter().for_each(|it| _ = program.define(it).unwrap());
    let host = |name: &str| match name {
        "twice" => Some(twice as *const u8),
        "offset" => Some((&raw const OFFSET).cast()),
        _ => process_symbol(name),
    };
    let executable = program.load(host).unwrap();
    assert!(
        executable.address("inner").unwrap().addr().abs_diff(twice as *const u8 as usize) > 1 << 32
    );
    assert_eq!(run(&executable, "outer", 21), 958);
}

#[test]
fn code_and_constants_are_not_writable_and_variables_not_executable() {
    let mut program = BACKEND.program();
    let f = program.unit.add(Item::function("f").with_linkage(Linkage::Internal)).unwrap();
    let mut table = Data::constant([]);
    table.push_address(f, 0, 8);
    program.unit.add(Item::data("table", table, 3)).unwrap();
    program.unit.add(Item::data("counter", Data::variable(7_u64.to_le_bytes()), 3)).unwrap();
    // No other mapping of this process is so large.
    program.unit.add(Item::data("zeros", Data::zeroed(1 << 30), 16)).unwrap();
    program.unit.constructors.push(Initializer { function: f, priority: 5, associated: None });
    program
        .define(function("f", |b, _| load_word(b, "counter", Global::variable(8, 3).local())))
        .unwrap();

    let executable = program.load(|_| None).unwrap();
    let [f, table, counter, zeros] =
        ["f", "table", "counter", "zeros"].map(|it| executable.address(it).unwrap());
    assert_eq!([f, table, counter].map(|it| permissions(it).unwrap()), ["r-xp", "r--p", "rw-p"]);
    assert_eq!((unsafe { *table.cast::<*const u8>() }, zeros.addr() % (1 << 16)), (f, 0));
    assert_eq!((run(&executable, "f", 0), executable.constructors().collect()), (7, vec![f]));
    drop(executable);
    assert_eq!(permissions(zeros.wrapping_add(1 << 25)), None);
}

#[test]
fn a_trap_is_found_by_its_address() {
    let mut program = BACKEND.program();
    program.define(function("first", |_, x| x)).unwrap();
    let checked = function("checked", |b, x| {
        for code in [3, 200] {
            let bad = b.int(WORD, code.into()).unwrap();
            let is_bad = b.compare(Predicate::Eq, x, bad).unwrap();
            b.trap_if(is_bad, code).unwrap();
        }
        x
    });
    let traps = program.define(checked).unwrap().traps.clone();
    let executable = program.load(|_| None).unwrap();
    assert_eq!(traps.iter().map(|it| it.code).collect::<Vec<_>>(), [3, 200]);
    for trap in traps {
        let address = executable.address("checked").unwrap().wrapping_add(trap.offset as usize);
        assert_eq!(unsafe { *address.cast::<[u8; 2]>() }, [0x0f, 0x0b], "UD2");
        assert_eq!(executable.trap_at(address), Some(("checked", trap)));
        assert_eq!(executable.trap_at(address.wrapping_add(1)), None);
    }
    assert_eq!(run(&executable, "checked", 4), 4);
}

#[test]
fn what_cannot_be_loaded_is_named() {
    let refusal = |item: Option<Item>, facts| {
        let mut program = BACKEND.program();
        item.into_iter().for_each(|item| _ = program.unit.add(item).unwrap());
        program.define(function("f", |b, _| load_word(b, "x", facts))).unwrap();
        let far = std::ptr::without_provenance(8);
        program.load(|_| Some(far).filter(|_| facts.local)).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(None, Global::default()),
        "`x` is imported, and the host does not supply it"
    );
    assert!(refusal(None, Global::default().local()).starts_with("`x` is out of the code's reach"));
    assert_eq!(refusal(Some(Item::function("g")), Global::default()), "`g` has no code");
    let per_thread = Item::data("x", Data::zeroed(8), 3).thread_local(TlsModel::LocalExec);
    let facts = per_thread.facts;
    assert_eq!(refusal(Some(per_thread), facts), "`x` is thread-local, which needs a linker");

    let mut program = BACKEND.program();
    (0..2).for_each(|_| _ = program.define(function("f", |_, x| x)).unwrap());
    assert_eq!(program.object().unwrap_err().to_string(), "`f` has code twice");
}
