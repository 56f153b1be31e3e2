//! Compiled code on the emulator.

mod build;
mod interpret;
mod programs;

use gisel::ir::unit::{Data, Item};
use gisel::{BackendError, emit::EmitError, llvm::Module};
use gisel_wren::{backend, load};

#[test]
fn random_programs_run_right() {
    let backend = backend().unwrap().verifying(true);
    let count = std::env::var("GISEL_SEEDS").map_or(100, |count| count.parse().unwrap());
    for seed in 0..count {
        let (source, inputs) = programs::generate(seed);
        let mut program = backend.program();
        let memory = Item::data("memory", Data::variable(source.memory.clone()), 4);
        program.unit.add(memory).unwrap();
        for number in 0..source.functions.len() {
            let function = build::function(&backend, &source, number).unwrap();
            program.define(function).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        let (mut emulator, mut memory) = (load(&mut program).unwrap(), source.memory.clone());
        let last = source.functions.len() - 1;
        for input in inputs {
            let words = |value: u128| [0, 32, 64, 96].map(|at| (value >> at) as u32);
            let wanted = interpret::call(&source, last, &[input], &mut memory);
            let found = emulator.call(&format!("f{last}"), words(input));
            assert_eq!(found, Ok(words(wanted)), "seed {seed}, on {input:#x}");
        }
    }
}

#[test]
fn the_tutorials_program_prints_a_factorial() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gisel-wren"));
    let output =
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/factorial.ll")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(output.stdout, format!("{}\n", (1..=30).product::<u128>()).as_bytes());
}

/// It has data that holds addresses, an indirect call, and a stack that is over-aligned and moves.
const LINKED: &str = "
    @numbers = global [2 x i32] [i32 5, i32 7]
    @second = constant ptr getelementptr (i8, ptr @numbers, i32 4)
    @callee = global ptr @scale
    define i32 @scale(ptr %p, i32 %by) {
      %n = load i32, ptr %p
      %product = mul i32 %n, %by
      ret i32 %product
    }
    define i32 @main(i32 %size) {
      %aligned = alloca [40000 x i8], align 256
      %sized = alloca i8, i32 %size, align 4
      %p = load volatile ptr, ptr @second
      %n = load i32, ptr %p
      store volatile i32 %n, ptr %sized
      %f = load ptr, ptr @callee
      %product = call i32 %f(ptr %sized, i32 %size)
      %address = ptrtoint ptr %aligned to i32
      store volatile i32 %address, ptr %aligned
      %read = load volatile i32, ptr %aligned
      %low = and i32 %read, 255
      %sum = add i32 %product, %low
      ret i32 %sum
    }";

#[test]
fn addresses_in_data_and_every_kind_of_frame_work() {
    let backend = backend().unwrap();
    let mut program = backend.program_of(Module::new(LINKED.into()).unwrap()).unwrap();
    assert_eq!(load(&mut program).unwrap().call("main", [9, 0, 0, 0]).unwrap()[0], 63);
}

#[test]
fn an_image_may_start_at_any_address_that_leaves_it_room() {
    let backend = backend().unwrap();
    let mut program = backend.program_of(Module::new(LINKED.into()).unwrap()).unwrap();
    let image = program.link(0xf000_0001, |name| (name == "__mulsi3").then_some(8)).unwrap();
    let [second, numbers] = ["second", "numbers"].map(|name| image.address(name).unwrap());
    let held = &image.bytes()[second as usize - 0xf000_0001..][..4];
    assert_eq!((held, numbers % 4), (&(numbers as u32 + 4).to_le_bytes()[..], 0));
    assert_eq!(image.address("__mulsi3"), None, "the host has supplied it");

    let error = program.link(0xffff_fff0, |_| None).unwrap_err();
    assert!(matches!(error, BackendError::Emit(EmitError::AddressSpace { .. })), "{error}");
}

#[test]
fn a_routine_that_nobody_supplies_is_named() {
    let text = "define float @f(float %x) {\n %y = fadd float %x, %x\n ret float %y\n}";
    let backend = backend().unwrap();
    let mut program = backend.program_of(Module::new(text.into()).unwrap()).unwrap();
    let error = load(&mut program).unwrap_err().to_string();
    assert_eq!(error, "`__addsf3` is imported, and the host does not supply it");
}

#[test]
fn the_back_end_is_as_short_as_the_tutorial_says() {
    let rust = [
        include_str!("../../build.rs"),
        include_str!("../../src/lib.rs"),
        include_str!("../../src/main.rs"),
    ];
    assert!(rust.concat().lines().count() <= 50);
    assert!(include_str!("../../src/wren.td").lines().count() <= 300);
}

#[test]
fn a_switch_takes_a_table_only_if_that_is_legal() {
    use gisel::ir::{Opcode, Target, Type, calls::Signature};
    let tables = |target: Target| {
        let mut b = gisel::builder::FunctionBuilder::new("f", target);
        let value = b.parameters(&Signature::new([Type::scalar(32).into()], [])).unwrap()[0];
        let cases: Vec<_> = (0..8).map(|number| (number, b.block())).collect();
        b.switch(value, &cases, None).unwrap();
        for (_, block) in cases {
            b.switch_to(block).and_then(|()| b.ret(&[])).unwrap();
        }
        b.finish().unwrap().jump_tables().len()
    };
    let wren = backend().unwrap().builder("f").target().clone();
    let mut without = wren.description().clone();
    without.legal.retain(|form| form.opcode != Opcode::G_BRJT);
    assert_eq!([wren, Target::new(without)].map(tables), [1, 0]);
}
