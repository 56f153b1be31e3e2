//! The Rust that the released manual shows, which must go on building and working.
//!
//! Each function that is named after a page holds the page's program word for word. Never edit one
//! to make it build. The tutorial's program is the crate `gisel-tutorial`.

use gisel::combine::{Combiner, Constants, Helpers, Lowering, Machine, UndefLanes};
use gisel::mir::{Function, Reader};
use gisel::targets::TargetHooks;
use gisel::vm::{Ir, Opcode, Scratch, Selector, Table};
use gisel::{BundledTarget, baseline_features};
use std::{env, fs, fs::File, path::Path, process::Command};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SUM: &str = include_str!("../examples/sum.mir");

#[rustfmt::skip]
fn readme(text: &str) -> Outcome {
    use gisel::vm::{Scratch, Selector};
    use gisel::{BundledTarget, mir::Function, targets::TargetHooks};

    let table = BundledTarget::Riscv64.table()?;
    let features = gisel::baseline_features(table.target());
    let selector = Selector::new(&table, &features, TargetHooks::new(table.target()))?;

    let mut function = Function::parse(text, table.target().clone())?;
    function.verify()?;
    selector.select(&mut function, &mut Scratch::new())?;
    println!("{function}");
    Ok(())
}

#[rustfmt::skip]
fn mir(table: &Table, selector: &Selector<TargetHooks>, mut scratch: Scratch) -> Outcome<String> {
    let reader = Reader::new(File::open("p.mir")?)?;
    let mut out = reader.module().text().to_owned();
    let mut function = Function::new(table.target().clone());
    for document in reader {
        function.read(document?)?;
        function.verify()?;
        function.verify_banks()?;
        selector.select(&mut function, &mut scratch)?;
        function.write(&mut out);
    }
    Ok(out)
}

#[rustfmt::skip]
fn combiner_helper(helpers: &mut Helpers) {
    // def mul_to_shl : GIHelperRule<"mulToShl", [G_MUL]>;
    helpers.add("mulToShl", |cx, _args| {
        let [dst, x, factor] = cx.regs(cx.root())?;
        let amount = cx.splat(factor, UndefLanes::Refuse)?.exact_log2()?;
        let amount = cx.build_int(cx.ty(dst), amount.into());
        cx.replace_root_with(Opcode::G_SHL, [x, amount])
    });
}

struct MyTarget;

impl Lowering for MyTarget {}

#[rustfmt::skip]
fn combiner_embedding(selection_table: &Table, mut function: Function) -> Outcome<Function> {
    let features = baseline_features(selection_table.target());
    let (combine_table, mut scratch) = (gisel::combine_table()?, gisel::combine::Scratch::new());
    let machine = Machine::new(selection_table.target(), &features).lowering(Box::new(MyTarget));
    let combiner = Combiner::new(&combine_table, machine, Helpers::library())?;
    combiner.combine(&mut function, &mut scratch)?;
    Ok(function)
}

#[rustfmt::skip]
fn tablegen() -> Outcome {
    use gisel_tablegen::{Options, evaluate_file};

    let records = evaluate_file("RISCV.td", &Options::new().include_dir("llvm/include"))?;
    for instruction in records.derived_from("Instruction") {
        println!("{instruction} at {}: {}", instruction.location(), instruction.dag("InOperandList")?);
    }
    Ok(())
}

#[rustfmt::skip]
fn embedding_build_script() {
    gisel_build::Build::new("src/toy.td").compile();

    let library = gisel_combine::Helpers::library();
    gisel_build::Build::new("src/rules.td")
        .combiner("Mine")
        .include_dir(gisel_tables::SOURCE_DIR)
        .provided_hooks(|hook| gisel_vm::Bind::bind(&library, hook).is_some())
        .compile();
}

#[rustfmt::skip]
mod cli {
    use gisel::vm::{HookSet, Target};

    fn main() -> std::process::ExitCode {
        let hooks = |_: &Target| {
            let mut hooks = HookSet::new(());
            hooks.add_predicate("fuseAddresses", |_, _, _| true).for_any_code();
            hooks
        };
        gisel::CommandLine::new().with_hooks(hooks).main()
    }

    pub(super) const MAIN: fn() -> std::process::ExitCode = main;
}

/// Runs the test called `name` alone in a process, with these files in its folder. In that process
/// this function calls `program` and gives `None`; in the first it gives all that was printed.
fn output_of(name: &str, files: &[(&str, &str)], program: impl FnOnce()) -> Option<String> {
    if env::var_os("GISEL_RUN_PROGRAM").is_some() {
        program();
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", name, "--nocapture"]).current_dir(&folder);
    let run = command.env("GISEL_RUN_PROGRAM", "1").env("OUT_DIR", folder.path()).output().unwrap();
    let printed = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
    assert!(run.status.success(), "{printed}");
    Some(printed)
}

#[test]
fn the_readme_selects() {
    let printed = output_of("the_readme_selects", &[], || readme(SUM).unwrap());
    assert!(printed.is_none_or(|it| it.contains("ADDI %p, 4")));
}

#[test]
fn the_mir_page_selects_a_file() {
    let printed = output_of("the_mir_page_selects_a_file", &[("p.mir", SUM)], || {
        let table = BundledTarget::Riscv64.table().unwrap();
        let (features, hooks) =
            (baseline_features(table.target()), TargetHooks::new(table.target()));
        let selector = Selector::new(&table, &features, hooks).unwrap();
        print!("{}", mir(&table, &selector, Scratch::new()).unwrap());
    });
    assert!(printed.is_none_or(|it| it.contains("target triple") && it.contains("ADDI %p, 4")));
}

#[test]
fn the_combiner_page_turns_a_product_into_a_shift() -> Outcome {
    let text = "
name: times_eight
body: |
  bb.0:
    %0:_(s64) = COPY $x10
    %1:_(s64) = G_CONSTANT i64 8
    %2:_(s64) = G_MUL %0, %1
    $x10 = COPY %2
";
    let table = BundledTarget::Riscv64.table()?;
    let mut function = Function::parse(text, table.target().clone())?;
    assert!(combiner_embedding(&table, function.clone())?.to_string().contains("G_SHL"));

    let rules = r#"include "prelude/Prelude.td"
        def mul_to_shl : GIHelperRule<"mulToShl", [G_MUL]>;"#;
    let options = gisel::compiler::Options::new().combiner("");
    let rules = gisel::compiler::compile_text("rules.td", rules, &options)?.table;
    let mut helpers = Helpers::new();
    combiner_helper(&mut helpers);
    let machine = Machine::new(table.target(), &baseline_features(table.target()));
    let combiner = Combiner::new(&rules, machine, helpers)?;
    combiner.combine(&mut function, &mut gisel::combine::Scratch::new())?;
    assert!(function.to_string().contains("G_SHL"));
    Ok(())
}

#[test]
fn the_tablegen_page_lists_instructions() {
    let files = [
        ("llvm/include/Target.td", "def ins;\nclass Instruction { dag InOperandList = (ins 1); }"),
        ("RISCV.td", "include \"Target.td\"\ndef ADD : Instruction;"),
    ];
    let printed = output_of("the_tablegen_page_lists_instructions", &files, || tablegen().unwrap());
    assert!(printed.is_none_or(|it| it.contains("ADD at RISCV.td:2") && it.contains("(ins 1)")));
}

#[test]
fn the_embedding_page_builds_two_tables() {
    let rules = r#"include "prelude/Prelude.td"
        include "combine/combine.td"
        def own : GIHelperRule<"ownHelper", [G_MUL]>;
        def Mine : GICombiner<"Mine", [Combiner, own]>;"#;
    let files = [("src/toy.td", include_str!("files/toy.td")), ("src/rules.td", rules)];
    output_of("the_embedding_page_builds_two_tables", &files, || {
        embedding_build_script();
        assert!(Path::new("toy.gmt").is_file());
        let module = fs::read_to_string("rules.rs").unwrap();
        assert!(module.contains("fn own_helper") && !module.contains("fn push_freeze"));
    });
}

/// The program reads the arguments of the process, which here are those of the test harness.
#[test]
fn the_cli_page_is_the_whole_command() {
    let printed = output_of("the_cli_page_is_the_whole_command", &[], || {
        assert_eq!(cli::MAIN(), 2.into());
    });
    assert!(printed.is_none_or(|it| it.contains("unexpected argument '--exact'")));
}

/// The names in the text of the pages. It is enough that this module builds.
#[allow(dead_code, unused_imports)]
mod names {
    use gisel::{CommandLine, Coverage, Trace, check::Checker, explain::Explainer, lint};
    use gisel::{mir::Function, witness::Witnesses};
    use gisel_combine::{CombineHost, Combiner, Constants, Defined, Helpers, Int, Lowering};
    use gisel_combine::{Position, Rewrite};
    use gisel_compiler::{compile_file, compile_text};
    use gisel_conform::{
        Breach, check_combine_host, check_ir, check_select_host, check_select_output,
    };
    use gisel_tablegen::{
        Bits, Dag, Error, List, Options, Record, Records, SetDomain, SetTheory, Value,
    };
    use gisel_tables::{COMBINE, SOURCE_DIR};
    use gisel_targets::{TargetHooks, lowering};
    use gisel_vm::{Args, Builder, Context, Environment, Flags, FloatFormat, HookSet, Inst, Ir};
    use gisel_vm::{Memory, Observer, Opcode, Operand, Operands, Query, Refusal, Reg, SelectHost};
    use gisel_vm::{Selector, Table, Target, Type};

    fn items(table: &Table, selector: &Selector<()>, combiner: &Combiner) {
        let _ = (Function::allow_reselection, Function::repair_variadic_index);
        let _ = (<Function as Ir>::def, <Function as Ir>::known_uses);
        let _ = (Type::MAX_BITS, Type::MAX_LANES, Type::MAX_ADDRESS_SPACE);
        let _ = (Target::constraints, Target::opcode, Options::llvm_version);
        let _ = (selector.unbound_hooks(), Combiner::unbound_hooks(combiner));
        let _ = (table.listing(None), table.graph(Opcode::G_ADD, None));
        let _ = CommandLine::new().with_helpers(|helpers| {
            helpers.add("name", |_, _| None).for_code(&[0]);
        });
        let build = gisel_build::Build::new("toy.td").name("combines").define("X").strip(true);
        drop(build);
    }

    fn methods_of_rewrite(cx: &mut Rewrite<'_>, reg: Reg, ty: Type, int: &Int, at: Position) {
        let (inst, opcode) = (cx.root(), Opcode::G_FNEG);
        let _ = (cx.regs::<2>(inst), cx.defined_by::<1>(reg, opcode), cx.producer(reg));
        let _ = (cx.known_bits(reg), cx.sign_bits(reg), cx.users(reg).count(), cx.has_one_use(reg));
        let _ = (cx.next_inst(inst), cx.dominates(inst, inst), cx.can_sink(inst, inst));
        let _ = (cx.simple_access(inst), cx.lowering(), cx.has_feature("m"), cx.stage());
        let _ = (cx.is_legal(opcode, &[ty]), cx.may_make(opcode, &[ty]));
        let _ = (cx.build(opcode, ty, [reg]), cx.build_with(opcode, ty, [reg], Flags::NONE));
        let _ = (cx.build_int(ty, 0), cx.build_constant(ty, int));
        let _ = cx.build_float(ty, FloatFormat::Double, 0);
        cx.build_inst(opcode, &[reg], [reg]);
        cx.add_memory(Memory::Of(inst));
        cx.place(at);
        let _ = (cx.replace(reg, reg), cx.replace_root(reg), cx.erase(inst));
        let _ = (cx.set_operand(inst, 1, reg), cx.set_flags(inst, Flags::NONE));
    }
}
