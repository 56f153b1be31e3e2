//! Built functions for the bundled targets.

use super::Machine;
use super::programs::Program;
use fastrand::Rng;
use gisel::builder::{FunctionBuilder, Input, Instruction, Result};
use gisel::ir::{
    AtomicOrdering, FloatFormat, Function, Global, Int, MemAccess, Opcode, Operand, Platform,
    TlsModel, Type,
};
use gisel::mir::{self, Module, Stage};
use gisel::vm::Scratch;
use gisel_conform::{check_combine_host, check_select_host, check_select_output, in_place};
use std::io::Write;
use std::process::{Command, Stdio};

const WORD: Type = Type::scalar(64);

/// A legal function that needs all of the environment: globals of each sort, the frame, a constant
/// pool, a jump table, and the return address.
fn surroundings(machine: &Machine) -> Result<Function> {
    let [general, float] = machine.banks.map(|name| machine.target().bank(name));
    let mut b = FunctionBuilder::new("surroundings", machine.target().clone());
    b.set_bank(general)?;
    let (access, mut thread) = (MemAccess::aligned(WORD), Global::variable(8, 3));
    thread.tls = Some(TlsModel::GeneralDynamic);
    let mut sum = b.input(WORD, machine.argument)?;
    let symbols = [
        b.global("near", Global::variable(8, 3).local())?,
        b.global("far away", Global::default())?,
        b.global("own", thread)?,
        b.stack_slot(24, 4)?,
    ];
    for symbol in symbols {
        let address = b.address(symbol)?;
        b.store(sum, address, access.volatile())?;
        b.fence(AtomicOrdering::Acquire)?;
        sum = b.atomic_update(Opcode::G_ATOMICRMW_ADD, address, sum, AtomicOrdering::Release)?;
    }
    let (slot, pointer) = (b.address(symbols[3])?, b.pointer_type());
    b.set_bank(float)?;
    let (old, third) = (b.load(slot, access)?, b.f64(WORD, 1.0 / 3.0)?);
    let new = b.fmul(old, third)?;
    b.store(new, slot, access)?;
    b.set_bank(general)?;
    if machine.triple.starts_with("aarch64") {
        let inputs = [Input::Intrinsic("llvm.returnaddress"), 0.into()];
        let caller = b.typed_op(Opcode::G_INTRINSIC, pointer, &inputs)?;
        b.store(caller, slot, MemAccess::aligned(pointer))?;
    }
    b.exit(machine.ret, &[(machine.argument, sum)])?;
    b.finish()
}

/// What only llc's legalizer can take further.
fn generic(machine: &Machine) -> Result<Function> {
    let mut b = FunctionBuilder::new("generic", machine.target().clone());
    let (wide, lanes) = (Type::scalar(128), Type::vector(2, WORD));
    let (slot, pooled) = (b.stack_slot(16, 4)?, b.pool_constant(WORD, &[Operand::Imm(5)])?);
    let (address, pooled, x) =
        (b.address(slot)?, b.address(pooled)?, b.input(WORD, machine.argument)?);
    let (quad, vector) =
        (b.float_bits(wide, FloatFormat::Quad, 0x3fff << 112)?, b.int_vector(WORD, &[1, -2])?);
    let shuffled =
        b.op(Opcode::G_SHUFFLE_VECTOR, &[vector.into(), vector.into(), Input::Mask(&[1, -1])])?;
    let large = b.wide_int(wide, &Int::signed_min(128))?;
    let quad = b.xor(quad, large)?;
    b.store(quad, address, MemAccess::aligned(wide))?;
    b.store(shuffled, address, MemAccess::new(lanes))?;
    let byte = b.load_signed(WORD, pooled, MemAccess::aligned(Type::scalar(8)))?;
    let [old, stored] = b.compare_exchange(address, x, byte, AtomicOrdering::AcquireRelease)?;
    let inputs = [address.into(), pooled.into(), byte.into(), 0.into()];
    let accesses = [MemAccess::new(Type::scalar(8)); 2];
    let [] = b.emit(Instruction::new(Opcode::G_MEMCPY, &inputs).with_accesses(&accesses))?;
    let (switch, done, never) = (b.block(), b.block(), b.block());
    b.branch(stored, switch, done)?;
    b.switch_to(switch)?;
    let table = b.jump_table(&[done, never, done])?;
    let inputs = [b.address(table)?.into(), table.into(), old.into()];
    let [] = b.emit(Instruction::new(Opcode::G_BRJT, &inputs))?;
    b.switch_to(never)?;
    b.unreachable()?;
    b.switch_to(done)?;
    b.exit(machine.ret, &[(machine.argument, old)])?;
    b.finish()
}

fn legal_functions(machine: &Machine) -> Vec<Function> {
    let random = (0..12).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        Program::random(rng).build(&format!("f{seed}"), machine, true, rng)
    });
    random.chain([surroundings(machine)]).map(Result::unwrap).collect()
}

/// One `.mir` file, which gisel must read back and verify.
fn file(machine: &Machine, mut functions: Vec<Function>, stage: Stage) -> String {
    for function in &mut functions {
        function.set_platform(Platform::new(Some(machine.triple), 64, false));
        function.set_attribute("target-features", machine.features);
        function.set_module_flag("PIC Level", "2");
    }
    let mut text = Module::default().declaring(&functions).unwrap().text().to_owned();
    let mut printer = mir::Function::new(machine.target().clone());
    for function in functions {
        assert_eq!(Stage::of(&function), stage);
        printer.assign(function, stage);
        printer.write(&mut text);
    }
    for document in mir::Reader::new(text.as_bytes()).unwrap() {
        printer
            .read(document.unwrap())
            .and_then(|()| printer.verify())
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
    text
}

fn selected(machine: &Machine) -> Vec<Function> {
    let (mut functions, selector) = (legal_functions(machine), machine.selector());
    for function in &mut functions {
        selector.select(function, &mut Scratch::new()).unwrap_or_else(|error| panic!("{error}"));
    }
    functions
}

#[test]
fn a_built_function_is_selected_as_its_text_is() {
    // What is printed after selection also lists the reserved registers that were selected as live.
    let body = |text: String| -> Vec<String> {
        let lines = text.lines().skip_while(|line| !line.starts_with("body:"));
        lines.filter(|line| !line.contains("liveins:")).map(String::from).collect()
    };
    for machine in Machine::all() {
        let selector = machine.selector();
        for (built, selected) in legal_functions(&machine).into_iter().zip(selected(&machine)) {
            let mut adopted = mir::Function::from(built);
            let mut read =
                mir::Function::parse(&adopted.file_text().unwrap(), machine.target().clone())
                    .unwrap();
            let expected = mir::Function::from(selected).to_string();
            for function in [&mut adopted, &mut read] {
                function.verify_banks().unwrap();
                selector.select(function, &mut Scratch::new()).unwrap();
                assert_eq!(body(function.to_string()), body(expected.clone()));
            }
            assert_eq!(adopted.to_string(), expected);
        }
    }
}

#[test]
fn the_function_keeps_the_contracts_of_a_host() {
    for machine in Machine::all() {
        let selector = machine.selector();
        for function in legal_functions(&machine).into_iter().rev().take(4) {
            check_select_host(|| function.clone(), &selector).unwrap();
            check_select_output(|| function.clone(), &selector, in_place).unwrap();
            check_combine_host(function, machine.target()).unwrap();
        }
        check_combine_host(generic(&machine).unwrap(), machine.target()).unwrap();
    }
}

#[test]
fn llc_takes_built_functions_at_each_stage() {
    if Command::new("llc-22").arg("--version").output().is_err() {
        return println!("skipped: needs llvm-22");
    }
    for machine in Machine::all() {
        for (functions, stage, passes) in [
            (vec![generic(&machine).unwrap()], Stage::Generic, "-run-pass=none"),
            (legal_functions(&machine), Stage::BanksSelected, "-run-pass=none"),
            (selected(&machine), Stage::Selected, "-start-after=instruction-select"),
        ] {
            let text = file(&machine, functions, stage);
            let options = "-x mir -global-isel -verify-machineinstrs -relocation-model=pic";
            let mut llc = Command::new("llc-22");
            llc.args(options.split(' ')).arg(passes).stdin(Stdio::piped()).stdout(Stdio::null());
            let mut llc = llc.stderr(Stdio::piped()).spawn().unwrap();
            llc.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
            let run = llc.wait_with_output().unwrap();
            let errors = String::from_utf8_lossy(&run.stderr);
            assert!(run.status.success() && errors.is_empty(), "{errors}\n{text}");
        }
    }
}
