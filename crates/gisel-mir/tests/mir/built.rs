//! Printing what was never text: whole functions, and blocks and objects added to one that was read.

use super::{FORMS, parse, rewrite};
use gisel_ir::{
    Block, Environment, Global, Inst, Ir, NewInst, Opcode, Operand, Platform, Register, Symbol,
    SymbolKind, Target, TlsModel, Type,
};
use gisel_mir::{Function, Module, Stage};

fn append(function: &mut gisel_ir::Function, block: Block, opcode: Opcode, operands: &[Operand]) {
    let inst = function.create(&NewInst::new(opcode, operands));
    function.place_in(inst, block, None);
}

/// A function that takes the address of each global.
fn with_globals(name: &str, globals: &[(&str, Global)]) -> gisel_ir::Function {
    let mut function = gisel_ir::Function::new(Target::default());
    function.set_name(name);
    let block = function.add_block();
    for &(name, facts) in globals {
        let address = function.add_reg(Register::new(Type::pointer(0, 64)));
        let operands = [Operand::def(address), function.declare_global(name, facts).into()];
        append(&mut function, block, Opcode::G_GLOBAL_VALUE, &operands);
    }
    function
}

#[test]
fn names_globals_and_settings_are_read_back() {
    let (mut weak, mut own) = (Global::function(), Global::variable(4, 2));
    (weak.extern_weak, own.tls, own.emulated_tls) = (true, Some(TlsModel::LocalExec), true);
    let globals = [
        ("table", Global::variable(24, 4).local()),
        ("a \"b\"\n", Global::default()),
        ("7", weak),
        ("own", own),
    ];
    for name in ["f", "true", "12", "a: \"b\" \\ #\té"] {
        let mut built = with_globals(name, &globals);
        built.set_platform(Platform::new(Some("riscv64"), 64, true));
        built.set_attribute("optsize", "");
        built.set_attribute("target-features", "+m,+c");
        built.set_module_flag("target-abi", "lp64");
        built.set_module_flag("PIC Level", "1");
        let read = parse(&Function::from(built.clone()).file_text().unwrap());
        read.verify().unwrap();
        assert_eq!((read.name(), read.platform()), (name, built.platform()));
        for key in [
            "attribute.optsize",
            "attribute.target-features",
            "module.target-abi",
            "module.PIC Level",
        ] {
            assert_eq!(read.setting(key), built.setting(key), "{key}");
        }
        for (id, (name, facts)) in (0..).zip(globals) {
            assert_eq!(read.global(Symbol::new(SymbolKind::Global, id)), Some(facts), "{name}");
        }
    }
}

#[test]
fn functions_that_disagree_share_no_module() {
    let word = with_globals("f", &[("x", Global::variable(4, 2))]);
    let mut other_model = with_globals("g", &[]);
    other_model.set_module_flag("Code Model", "3");
    for (other, cause) in [
        (with_globals("g", &[("x", Global::function())]), "disagree on what `x` is"),
        (with_globals("f", &[]), "a name of its own"),
        (other_model, "differ in platform or module flags"),
    ] {
        let error = Module::default().declaring([&word, &other]).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    let caller = with_globals("g", &[("f", Global::function().local())]);
    let module = Module::default().declaring([&word, &caller]).unwrap();
    assert_eq!(module.global_named("f"), Some(Global::function().local()));
}

#[test]
fn one_function_adopts_many() {
    let mut function = parse(FORMS);
    let mut built = with_globals("f", &[("x", Global::default())]);
    let (first, second) = (built.add_block(), built.add_block());
    built.add_successor(Block(0), second);
    built.add_frame_object(12, 2);
    built.add_jump_table([second, first]);
    let empty = function.assign(built, Stage::Legalized);
    assert_eq!((empty.insts().count(), empty.name(), empty.frame()), (0, "", &[][..]));
    let expected = "---
name:            f
legalized:       true
tracksRegLiveness: true
stack:
  - { id: 0, size: 12, alignment: 4 }
jumpTable:
  kind:            block-address
  entries:
    - id:              0
      blocks:          [ '%bb.2', '%bb.1' ]
body:             |
  bb.0:
    successors: %bb.2
  
    %0:_(p0) = G_GLOBAL_VALUE @x
  
  bb.1:
    successors:
  
  bb.2:
...
";
    assert_eq!(function.to_string(), expected);
    assert_eq!(rewrite(expected.as_bytes()).unwrap(), expected);
}

#[test]
fn an_error_in_a_built_function_shows_the_instruction() {
    let mut built = with_globals("f", &[("x", Global::default())]);
    let address = built.operand_list(Inst(0))[0].reg().unwrap();
    let sum = built.add_reg(Register::new(Type::scalar(8)));
    append(
        &mut built,
        Block(0),
        Opcode::G_ADD,
        &[Operand::def(sum), address.into(), address.into()],
    );
    let error = Function::from(built).verify().unwrap_err();
    assert!(error.place().unwrap().text.starts_with("%1:_(s8) = G_ADD %0"), "{error}");
}

#[test]
fn a_function_that_was_read_is_split_and_grown() {
    let mut function = parse(
        "name: f
stack:
  - { id: 3, name: old, size: 1 }
body: |
  bb.0:
    successors: %bb.1(0x10000000), %bb.2(0x70000000)
    liveins: $w0
    %0:_(s1) = G_IMPLICIT_DEF
    G_BRCOND %0, %bb.2
  bb.1:
    successors: %bb.2(0x80000000)
  bb.2:
    %1:_(s1) = G_PHI %0, %bb.0, %0, %bb.1
",
    );
    function.split_block(Inst(1));
    function.add_block();
    assert_eq!(function.add_frame_object(8, 3).id, 4);
    let text = function.to_string();
    assert!(text.contains("%bb.2(0x80000000)") && text.contains("liveins: $w0"), "{text}");
    let again = parse(&text);
    again.verify().unwrap();
    assert!(again.blocks().eq([0, 3, 1, 2, 4].map(Block)), "{text}");
    for block in again.blocks() {
        assert_eq!(again.successor_list(block), function.successor_list(block), "{text}");
    }
    assert_eq!(again.frame(), function.frame());
}
