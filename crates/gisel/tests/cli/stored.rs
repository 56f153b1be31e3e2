//! Tables that a release wrote load and work in every later one, and damaged ones never do.
//!
//! The `.gmt` files under `tests/stored` are never written again. There is a folder for each version
//! of the format, and each optional section is in some table of them.

use crate::{Run, run_with};
use gisel::combine::{Combiner, Helpers, Machine};
use gisel::targets::TargetHooks;
use gisel::vm::bytecode::formula::{self, Term};
use gisel::vm::bytecode::{
    Action, Arg, Binary, Check, Field, Formula, HookId, Key, Render, Slot, TypeRef, Unary, checksum,
};
use gisel::vm::ir::Standard;
use gisel::vm::{
    AtomicOrdering, Bind, Features, Flags, HookDecl, HookKind, HookSet, Ir, Operand, OperandKind,
    Param, Predicate, Properties, RegFlags, Table, Target,
};
use gisel::{BundledTarget, CommandLine, combine_table};
use gisel_compiler::rule::{Rule, RuleSet, emit};
use gisel_vm::ir::{OperandList, OperandSpec};
use std::{collections::BTreeSet, env, fs};

const SELECT: &[u8] = include_bytes!("../stored/v1/select.gmt");
const COMBINE: &[u8] = include_bytes!("../stored/v1/combine.gmt");
const SELECT_2: &[u8] = include_bytes!("../stored/v2/select.gmt");
const COMBINE_2: &[u8] = include_bytes!("../stored/v2/combine.gmt");
const FORMULAS_2: &[u8] = include_bytes!("../stored/v2/formulas.gmt");
const LIBRARY_2: &[u8] = include_bytes!("../stored/v2/library.gmt");

fn tool() -> CommandLine {
    let hooks = |target: &Target| {
        let mut hooks = HookSet::<gisel::mir::Function, _>::new(target.opcode("B").unwrap());
        hooks.add_predicate("near", |_, _, args| args.int(1) == Some(3) && args.ty(2).is_some());
        hooks.add_complex("address", |_, _, base, out| {
            [base, Operand::Imm(16)].into_iter().for_each(|operand| out.push(operand));
            Some(())
        });
        hooks.add_renderer("twice", |_, cx, args, out| {
            let constant = args.inst(0).and_then(|inst| cx.operand(inst, 1)?.imm());
            out.push(2 * constant.ok_or("no constant")?);
            Ok(())
        });
        hooks.add_action("branch", |&jump, builder, args| {
            builder.build(jump, &[args.operand(1).unwrap()])
        });
        hooks
    };
    CommandLine::new().with_hooks(hooks).with_helpers(|helpers| {
        helpers
            .add("thaw", |cx, _| cx.regs(cx.root()).and_then(|[_, value]| cx.replace_root(value)));
    })
}

fn assert_as_in(name: &str, found: &str) {
    let path = format!("tests/stored/v1/{name}");
    if env::var_os("GISEL_BLESS").is_some() {
        fs::write(&path, found).unwrap();
    }
    assert_eq!(found, fs::read_to_string(path).unwrap());
}

/// The instructions that `command` leaves with its stored table.
fn instructions(command: &str, features: &str) -> String {
    let table = format!("--table=tests/stored/v1/{command}.gmt");
    let words = [command, "tests/stored/v1/functions.mir", &table, "--features", features];
    let run = run_with(&tool(), &words, b"");
    assert_eq!((run.code, &*run.errors), (0, ""));
    run.output
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .flat_map(|line| [line, "\n"])
        .collect()
}

#[test]
fn a_version_1_table_selects() {
    assert_as_in("functions.selected", &instructions("select", "+faster"));
}

#[test]
fn a_version_1_table_combines() {
    let combined = instructions("combine", "");
    for gone in ["G_XOR", "G_MUL", "G_TRUNC", "G_FREEZE", "G_AND", "%same"] {
        assert!(!combined.contains(gone), "{gone} is in\n{combined}");
    }
    for made in ["= G_CONSTANT i32 2\n", "= G_SHL %more", "= nuw G_ADD", "G_SEXT_INREG %shifted"] {
        assert!(combined.contains(made), "{made} is not in\n{combined}");
    }
}

#[test]
fn version_1_tables_keep_their_sources() {
    assert_eq!(
        [SELECT, COMBINE].map(checksum),
        [11526632515526737734, 9722615472639463506],
        "a stored table was written again"
    );
    let mut text = String::new();
    for bytes in [SELECT, COMBINE] {
        let table = Table::from_bytes(bytes).unwrap();
        text += &table.listing(table.sources().unwrap().as_ref()).to_string();
        let stripped = Table::from_bytes(table.to_stripped_bytes()).unwrap();
        assert_eq!(stripped.contents(), table.contents());
    }
    assert!(text.contains("xor_self") && text.contains("select.td:"));
}

#[test]
fn stored_tables_have_every_opcode() {
    let mut used = BTreeSet::new();
    for bytes in [SELECT, COMBINE, FORMULAS_2, LIBRARY_2] {
        let table = Table::from_bytes(bytes).unwrap();
        let text = table.listing(None).to_string();
        used.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(String::from));
        table.for_each_rule(|rule| {
            (rule.checks.to_vec(), rule.commit.actions()).for_each(|formula: &mut Formula| {
                used.extend(formula.terms().iter().map(|term| format!("term {}", term.name())));
            });
        });
    }
    let opcodes = [Check::NAMES, Action::NAMES, Render::NAMES, Key::NAMES].concat();
    let terms = Term::NAMES.iter().map(|name| format!("term {name}"));
    let all = opcodes.into_iter().map(String::from).chain(terms);
    // No compiler writes this one.
    assert_eq!(Vec::from_iter(all.filter(|it| !used.contains(it))), ["GIM_CheckIsVirtualReg"]);
}

#[test]
fn a_version_2_table_computes_and_takes_a_library() {
    assert_eq!(
        [FORMULAS_2, LIBRARY_2].map(checksum),
        [10505809018102558018, 8785389231988736810],
        "a stored table was written again"
    );
    let [table, library] = [FORMULAS_2, LIBRARY_2].map(|it| Table::from_bytes(it).unwrap());
    let table = table.with_sub_rules(&library, &|_| false).unwrap();
    let text = include_str!("../stored/v2/formulas.mir");
    let mut function = gisel::mir::Function::parse(text, table.target().clone()).unwrap();
    let machine = Machine::new(table.target(), &Features::new());
    let combiner = Combiner::new(&table, machine, Helpers::new()).unwrap();
    combiner.combine(&mut function, &mut Default::default()).unwrap();
    let combined = function.to_string();
    for made in
        ["i32 3\n", "nsw G_SHL %x", "G_CTPOP %y", "FAKE_USE %product(s32), %ones(s32), %ones(s32)"]
    {
        assert!(combined.contains(made), "{made} is not in\n{combined}");
    }
}

/// A table holds a function as its place in one of these lists. `GISEL_BLESS` only adds to them.
#[test]
fn the_functions_of_formulas_keep_their_numbers() {
    macro_rules! names {
        ($($list:ident)*) => { [$(Vec::from_iter(formula::$list::ALL.iter().map(|it| it.name()))),*] };
    }
    let (lists, path) = (names!(Fact Arithmetic OfTypes Question), "tests/stored/v2/functions.txt");
    let stored = fs::read_to_string(path).unwrap();
    assert_eq!(stored.lines().count(), lists.len());
    for (list, line) in lists.iter().zip(stored.lines()) {
        assert!(list.starts_with(&Vec::from_iter(line.split_whitespace())), "{line}");
    }
    if env::var_os("GISEL_BLESS").is_some() {
        fs::write(path, lists.map(|list| list.join(" ") + "\n").concat()).unwrap();
    }
}

/// Whatever loads is inlined, listed, linted and run without a panic or a hang.
#[test]
fn damaged_formulas_and_sub_rules_are_safe_to_use() {
    let (mut rng, mut loaded) = (fastrand::Rng::with_seed(18), 0);
    for round in 0..6000 {
        let mut files = [FORMULAS_2, LIBRARY_2].map(|it| Table::from_bytes(it).unwrap());
        let (mut bytes, code) =
            (files[round % 2].to_stripped_bytes(), files[round % 2].code_bytes());
        for _ in 0..rng.usize(1..3) {
            let at = bytes.len() - rng.usize(1..=code);
            bytes[at] = [rng.u8(..), rng.u8(..20), bytes[at] ^ 1 << rng.u8(..8)][rng.usize(..3)];
        }
        gisel::vm::bytecode::reseal(&mut bytes);
        let Ok(damaged) = Table::from_bytes(bytes) else { continue };
        (files[round % 2], loaded) = (damaged, loaded + 1);
        let table = files[0].with_sub_rules(&files[1], &|_| false).unwrap_or(files[0].clone());
        assert!(table.listing(None).to_string().contains("rules"));
        let text = include_str!("../stored/v2/formulas.mir");
        let mut function = gisel::mir::Function::parse(text, table.target().clone()).unwrap();
        let machine = Machine::new(table.target(), &Features::new());
        let combiner = Combiner::new(&table, machine, Helpers::new()).unwrap();
        let explainer = gisel::explain::Explainer::new(&table).unwrap();
        explainer.combination(&combiner, &mut function, &Default::default());
        assert!(function.to_string().contains("FAKE_USE"));
        if loaded % 16 == 0 {
            gisel::lint::lint(&table, &()).unwrap();
        }
    }
    assert!(loaded > 500, "{loaded}");
}

/// Runs `command` with its stored table of version 2, on a function that makes `%d` of `%a`.
fn run_version_2(command: &str, inst: &str) -> Run {
    let table = format!("--table=tests/stored/v2/{command}.gmt");
    let function = format!(
        "name: f\nbody: |\n  bb.0:\n    %a:int(s32) = COPY $w0\n    \
         %d:int(s32) = {inst}\n    $w0 = COPY %d\n"
    );
    run_with(&tool(), &[command, "-", &table], function.as_bytes())
}

#[test]
fn version_2_tables_select_and_combine() {
    assert_eq!(
        [SELECT_2, COMBINE_2].map(checksum),
        [9357268289007972506, 5126082622199166047],
        "a stored table was written again"
    );
    for (command, inst, made) in [
        ("select", "G_ADD %a, %a", "%d:w = ADD %a, %a"),
        ("select", "G_CTPOP %a", "%d:w = ADDI %a, 16"),
        ("combine", "G_XOR %a, %a", "G_CONSTANT i32 0"),
    ] {
        let run = run_version_2(command, inst);
        assert!(run.code == 0 && run.output.contains(made), "{run:?}");
    }
}

#[test]
fn a_version_2_table_keeps_its_operand_kinds() {
    use OperandKind::{Any, Immediate, Register};
    let whole = Table::from_bytes(SELECT_2).unwrap();
    for table in [Table::from_bytes(whole.to_stripped_bytes()).unwrap(), whole] {
        let kinds = |name| table.target().operand_kinds(table.target().opcode(name).unwrap());
        assert_eq!(kinds("ADDI"), [Register, Register, Immediate]);
        assert_eq!(kinds("B"), [Any]);
    }
    let run = run_version_2("select", "G_CTLZ %a");
    assert!(run.code == 1 && run.errors.contains("operand 2 of ADD takes a register"), "{run:?}");
}

#[test]
fn version_2_tables_keep_why_their_code_is_not_compiled() {
    let uncompiled = |bytes| {
        let sources = Table::from_bytes(bytes).unwrap().sources().unwrap().unwrap();
        let all = sources.uncompiled.into_iter();
        Vec::from_iter(all.map(|it| (format!("{}: {it}", it.location), it.looks_misspelt)))
    };
    let line = |place, hook, why| format!("{place}: the C++ of `{hook}` is not compiled: {why}");
    let typo = "the function `isUint` is not known; did you mean `isUInt`?";
    assert_eq!(
        uncompiled(SELECT_2),
        [
            (line("select.td:29", "impure", "`Limits` is not known"), false),
            (line("select.td:28", "misspelt", typo), true)
        ]
    );
    assert_eq!(uncompiled(COMBINE_2), [(line("combine.td:10", "small", typo), true)]);
}

#[test]
fn a_version_2_table_keeps_its_meanings() {
    let stored = include_bytes!("../stored/v2/meanings.gmt");
    assert_eq!(checksum(stored), 12806338258529850856, "a stored table was written again");
    let function = "name: f\nbody: |\n  bb.0:\n    %a:r = COPY $r1\n    %b:r = ADDS %a, -1, implicit-def $carry\n    \
                    %c:r = SWAP %b, $r0, implicit $carry\n    $r1 = COPY %c\n";
    let words =
        ["run", "-", "--table=tests/stored/v2/meanings.gmt", "--arg=8", "--memory=0=05000000"];
    let run = run_with(&tool(), &words, function.as_bytes());
    assert_eq!((&*run.output, &*run.errors), ("$r1 = 5\nstores 0x0: 04 00 00 00\n", ""));
}

#[test]
fn a_version_2_table_keeps_its_limits_and_actions() {
    let stored = include_bytes!("../stored/v2/legality.gmt");
    assert_eq!(checksum(stored), 3012614111934173892, "a stored table was written again");
    let compiled = gisel_compiler::compile_file("tests/stored/v2/legality.td", &Default::default());
    let tables = [Table::from_bytes(stored).unwrap(), compiled.unwrap().table];
    let [stored, new] = tables.each_ref().map(|table| table.target().description());
    assert_eq!((stored.legal_limits.len(), stored.form_actions.len()), (4, 7));
    assert_eq!(
        (&stored.legal_limits, &stored.form_actions),
        (&new.legal_limits, &new.form_actions)
    );
}

/// Operands as `numbering.txt` records them, with a character each.
fn letters(list: OperandList) -> String {
    use OperandSpec::*;
    let specs = [
        Type0, Type1, Type2, Pointer0, Pointer1, Register, Immediate, Integer, Float, Predicate,
        Block, Intrinsic, Mask, Symbol, Any,
    ];
    let letter =
        |spec| specs.iter().zip("012PQrikfcbnmsx".chars()).find(|it| it.0 == spec).unwrap().1;
    let rest = list.rest.map(|rest| if rest == Any { '.' } else { '*' });
    list.fixed.iter().map(letter).chain(rest).collect()
}

/// The opcodes of the first release, or those that came `later`.
fn opcode_rows(later: bool) -> Vec<String> {
    let row = |it: &Standard| format!("{}:{}={}", it.name, letters(it.results), letters(it.inputs));
    Standard::iter().filter(|it| it.0.may_be_own() == later).map(|it| row(it.1)).collect()
}

#[test]
fn later_opcodes_keep_their_numbers() {
    let recorded = fs::read_to_string("tests/stored/later-opcodes.txt").unwrap();
    let recorded: Vec<_> = recorded.lines().collect();
    assert_eq!(opcode_rows(true)[..recorded.len()], recorded);
}

/// The table has a `G_CTLS` of its own, with two inputs, a `G_CLMUL`, and operators for both.
#[test]
fn a_table_keeps_its_own_opcodes_when_their_names_become_standard() {
    for table in ["namesakes.gmt", "namesakes.td"] {
        let table = format!("--table=tests/stored/v1/{table}");
        let run = run_with(
            &CommandLine::new(),
            &["select", "tests/stored/v1/namesakes.mir", &table],
            b"",
        );
        assert_eq!((run.code, &*run.errors), (0, ""));
        assert!(run.output.contains("= COUNT %0, %0"), "{}", run.output);
        assert!(run.output.contains("= PRODUCT %1, %0"), "{}", run.output);
    }
}

/// Tables hold these as their places in a list. They also count on the operands of standard opcodes,
/// as the compiler leaves out the checks that those imply.
#[test]
fn lists_that_tables_number_are_as_in_version_1() {
    let lists: [Vec<String>; 8] = [
        opcode_rows(false),
        Predicate::ALL.iter().map(|it| it.text().into()).collect(),
        AtomicOrdering::ALL.iter().map(|&it| format!("{}:{}", it.text(), it as u8)).collect(),
        Unary::ALL.iter().map(|it| format!("{it:?}")).collect(),
        Binary::ALL.iter().map(|it| format!("{it:?}")).collect(),
        Flags::ALL.names().map(String::from).collect(),
        RegFlags::ALL.names().map(String::from).collect(),
        Properties::ALL.names().map(String::from).collect(),
    ];
    let lines = lists
        .iter()
        .flat_map(|list| list.chunks(4).map(|line| line.join(" ")).chain([String::new()]));
    assert_as_in("numbering.txt", &lines.collect::<Vec<_>>().join("\n"));
}

fn bundled() -> [Table; 3] {
    [BundledTarget::Riscv64.table(), BundledTarget::Aarch64.table(), combine_table()]
        .map(Result::unwrap)
}

/// A user's table may name any hook that a bundled one ever did. `GISEL_BLESS` only adds to the list.
#[test]
fn hooks_that_were_bundled_still_bind() {
    use HookKind::{Action, Complex, Predicate, Renderer};
    let (path, tables) = ("tests/stored/hooks.txt", bundled());
    let text = fs::read_to_string(path).unwrap();
    let mut lines: BTreeSet<_> = text.lines().map(String::from).collect();
    for (table, owner) in tables.iter().zip(["riscv64", "aarch64", "combine"]) {
        let line = |it: &HookDecl| format!("{owner} {:?} {} {:?}", it.kind, it.name, it.params);
        let hooks = (TargetHooks::new(table.target()), gisel::combine::Helpers::library());
        // A sub-rule must leave a rule and no call. Any other hook must have code.
        let is_supplied = |decl: HookDecl| {
            let Some(inlined) = hooks.complete(&calling(table, decl.clone()), &|_| false) else {
                return hooks.bind(&decl).is_some();
            };
            let mut rules = 0;
            inlined.for_each_rule(|_| rules += 1);
            rules != 0 && !inlined.hooks().contains(&decl)
        };
        assert!(!is_supplied(HookDecl::new("neverBundled", Predicate, Vec::new())));
        for known in text.lines().filter(|known| known.starts_with(owner)) {
            let words: Vec<_> = known.split([' ', '[', ',', ']']).collect();
            let params = [Param::Inst, Param::Operand, Param::Int, Param::Type];
            let params = words[3..].iter().filter_map(|word| named(&params, word)).collect();
            let kind = named(&[Action, Complex, Predicate, Renderer], words[1]).unwrap();
            assert!(is_supplied(HookDecl::new(words[2], kind, params)), "{known}");
        }
        lines.extend(table.hooks().iter().filter(|hook| hook.digest.is_none()).map(line));
    }
    if env::var_os("GISEL_BLESS").is_some() {
        fs::write(path, lines.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    }
}

/// A table of the same kind and target as `like`, whose one rule calls a hook at any root.
fn calling(like: &Table, decl: HookDecl) -> Table {
    let (inst, at, hook) = (Slot::ROOT, Slot::ROOT.operand(1), HookId(0));
    let arg = |param: &Param| match param {
        Param::Inst => Arg::Inst { inst },
        Param::Int => Arg::Int { value: 1 },
        Param::Type => Arg::Type { ty: TypeRef::Of { at } },
        _ => Arg::Operand { at },
    };
    let args = decl.params.iter().map(arg).collect();
    let mut rule = Rule::default();
    match decl.kind {
        HookKind::Predicate => rule.checks.push(Check::Hook { hook, args }),
        HookKind::Complex => rule.checks.push(Check::Complex { hook, at }),
        HookKind::Action => rule.actions.push(Action::Custom { hook, args }),
        _ => rule
            .actions
            .push(Action::ReplaceReg { old: inst.operand(0), new: Render::Custom { hook, args } }),
    }
    let mut set = RuleSet { kind: like.kind(), rules: vec![rule], ..RuleSet::default() };
    set.target = like.target().description().clone();
    set.pools.hook(decl);
    emit(set, false).unwrap()
}

fn named<T: Copy + std::fmt::Debug>(all: &[T], name: &str) -> Option<T> {
    all.iter().copied().find(|it| format!("{it:?}") == name)
}

#[test]
fn every_truncation_of_a_bundled_table_is_refused() {
    for table in bundled() {
        let whole: &'static [u8] = table.as_bytes().to_vec().leak();
        for length in 1..whole.len() {
            let error = Table::from_bytes(&whole[..length]).unwrap_err();
            assert_eq!(error.offset(), length, "{error}");
        }
        assert!(Table::from_bytes(&whole[..0]).is_err() && Table::from_bytes(whole).is_ok());
    }
}

/// A flipped bit, scattered bytes, a run of one byte, an exchange, an insertion or a loss.
fn corrupt(bytes: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    // The header is small, and has the most to go wrong.
    let bound = if rng.u8(..8) == 0 { 40 } else { bytes.len() };
    let (at, other) = (rng.usize(..bound), rng.usize(..bytes.len()));
    let run = at..bytes.len().min(at + rng.usize(1..600));
    match rng.u8(..6) {
        0 => bytes[at] ^= 1 << rng.u8(..8),
        1 => (0..rng.u8(1..9)).for_each(|_| bytes[rng.usize(..bound)] = rng.u8(..)),
        2 => bytes[run].fill([0, 0xff][rng.usize(..2)]),
        3 => bytes.swap(at, other),
        4 => bytes.insert(at, rng.u8(..)),
        _ => drop(bytes.drain(run)),
    }
}

#[test]
fn random_corruptions_of_a_bundled_table_are_refused() {
    let (mut rng, [riscv64, aarch64, combine]) = (fastrand::Rng::with_seed(9), bundled());
    // The time goes into the checksum, so most are of the smallest.
    let smallest = combine.to_stripped_bytes();
    for (whole, mut left) in
        [(&*smallest, 100_000), (riscv64.as_bytes(), 1000), (aarch64.as_bytes(), 200)]
    {
        while left > 0 {
            let mut bytes = whole.to_vec();
            corrupt(&mut bytes, &mut rng);
            if bytes != whole {
                assert!(Table::from_bytes(bytes).is_err(), "with {left} to go");
                left -= 1;
            }
        }
    }
}
