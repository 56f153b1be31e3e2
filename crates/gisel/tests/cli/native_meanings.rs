//! Each meaning of x86-64 against the processor that runs the test.
//!
//! The emitter encodes each instruction with some registers and immediates. A program loads every
//! register from a block of state, runs the instruction, and stores them all again.

use crate::meanings::can_run;
use fastrand::Rng;
use gisel::BundledTarget;
use gisel::check::eval::{End, Event, Lane, Number, Settings, Value, World, evaluate_with};
use gisel::emit::{Arg, Emitter};
use gisel::mir::{Function, Reader};
use gisel::vm::bytecode::Meanings;
use gisel::vm::bytecode::meanings::{Effect, Form, Meaning};
use gisel::vm::{PhysReg, Target, Type};
use std::{collections::BTreeMap, fmt::Write, fs, process::Command, sync::Arc};

/// A slot for each of `GENERAL`, for each SSE register, and for the three below.
type State = [u128; 34];
const GENERAL: [&str; 15] = [
    "rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
    "r15",
];
const FIRST_SSE: usize = GENERAL.len();
const FLAGS: usize = 31;
const MEMORY: usize = 32;
const FUNCTION: usize = 33;
const MEMORY_ADDRESS: u64 = 0x2000_0000 + 16 * MEMORY as u64;

/// Where the machine has each flag, in the order of the meanings.
const FLAG_BITS: [u32; 5] = [0, 11, 2, 6, 7];

const DRIVER: &str = r#"
#include <stdio.h>
unsigned long state[68] __attribute__((section(".state")));
void run(void);
int main(void) {
  while (fread(state, sizeof state, 1, stdin)) run(), fwrite(state, sizeof state, 1, stdout);
}
"#;

/// The assembly of `run`, which calls the function whose number is in the state.
fn runner() -> String {
    let general = (0..).zip(GENERAL).map(|(slot, name)| ("mov", name.to_owned(), slot));
    let sse = (0..16).map(|n| ("movups", format!("xmm{n}"), FIRST_SSE + n));
    let (mut loads, mut stores) = (String::new(), String::new());
    for (mover, name, slot) in general.chain(sse) {
        writeln!(loads, "{mover} state+16*{slot}, %{name}").unwrap();
        writeln!(stores, "{mover} %{name}, state+16*{slot}").unwrap();
    }
    format!(
        ".globl run; run: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
         mov state+16*{FUNCTION}, %rax; push functions(,%rax,8); push state+16*{FLAGS}; popf
         {loads} call *(%rsp); pushf; pop state+16*{FLAGS}
         {stores} pop %rax; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
    )
}

#[derive(Clone, Copy)]
enum Operand {
    /// Its slot and its width.
    Register(usize, u32),
    Number(i64),
    NoSegment,
}

/// An instruction with registers and immediates.
struct Instance<'a> {
    meaning: &'a Meaning,
    operands: Vec<Operand>,
    /// The place of an address's scale, which stands between its base and its index.
    scale: Option<usize>,
}

/// The slot of a register that a meaning names.
fn slot_of(name: &str) -> usize {
    match name {
        "eflags" => FLAGS,
        "cl" => 1,
        "edx" | "rdx" => 2,
        "al" | "ax" | "eax" | "rax" => 0,
        _ => name.strip_prefix("in").unwrap().parse().unwrap(),
    }
}

impl<'a> Instance<'a> {
    fn new(meaning: &'a Meaning, target: &Target, rng: &mut Rng) -> Instance<'a> {
        let is_scale = |form: &Form| matches!(form, Form::Immediate { least: 1, most: 8, .. });
        let scale = meaning.operands.iter().position(is_scale);
        // The first three are left to the instructions that name them.
        let (mut general, mut sse) =
            (Vec::from_iter(3..FIRST_SSE), Vec::from_iter(FIRST_SSE..FLAGS));
        rng.shuffle(&mut general);
        rng.shuffle(&mut sse);
        let (mut operands, opcode) = (Vec::new(), target.opcode(&meaning.name).unwrap());
        for (at, (form, constraint)) in
            meaning.operands.iter().zip(target.constraints(opcode)).enumerate()
        {
            let tied = constraint.tied_to.filter(|&other| other < at);
            operands.push(match *form {
                _ if let Some(result) = tied => operands[result],
                _ if Some(at) == scale => Operand::Number(1 << rng.u32(..4)),
                _ if Some(at) == scale.map(|scale| scale + 3) => Operand::NoSegment,
                Form::Register { bits, is_float: true } => Operand::Register(sse[at], bits),
                Form::Register { bits, .. } => Operand::Register(general[at], bits),
                Form::Immediate { least, most, .. } => {
                    let any = rng.i64(least..=most);
                    let small = (any >> rng.u32(..64)).clamp(least, most);
                    Operand::Number([least, most, any, any, small, small][rng.usize(..6)])
                }
                _ => unreachable!("it cannot be run"),
            });
        }
        Instance { meaning, operands, scale }
    }

    fn bytes(&self, target: &Target, emitter: &Emitter) -> Vec<u8> {
        let arg = |operand: &Operand| match *operand {
            Operand::Register(slot, _) if slot < FIRST_SSE => {
                Arg::Reg(target.reg(GENERAL[slot]).unwrap())
            }
            Operand::Register(slot, _) => {
                Arg::Reg(target.reg(&format!("xmm{}", slot - FIRST_SSE)).unwrap())
            }
            Operand::Number(value) => Arg::Imm(value),
            Operand::NoSegment => Arg::Reg(PhysReg::NONE),
        };
        let (name, args) = (&self.meaning.name, Vec::from_iter(self.operands.iter().map(arg)));
        let encoded = emitter.assemble(target.opcode(name).unwrap(), &args);
        encoded.unwrap_or_else(|cause| panic!("{name}: {cause}")).bytes
    }

    /// The function that the evaluator runs, and the slot and width of each value that it shows.
    fn stated(&self, target: &Arc<Target>) -> (Function, Vec<(usize, u32)>) {
        let Instance { meaning, operands, .. } = self;
        let (mut lines, mut results, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        let mut shown = Vec::new();
        for (at, &operand) in operands.iter().enumerate() {
            match operand {
                Operand::Register(slot, bits) if at < meaning.results.into() => {
                    results.push(format!("%{at}:_(s{bits}) = "));
                    shown.push((at, slot, bits));
                }
                Operand::Register(slot, bits) => {
                    lines.push(format!("%{at}:_(s{bits}) = COPY $in{slot}"));
                    inputs.push(format!("%{at}"));
                }
                Operand::Number(value) => inputs.push(value.to_string()),
                Operand::NoSegment => inputs.push("$noreg".into()),
            }
        }
        lines.push(format!("{}{} {}", results.concat(), meaning.name, inputs.join(", ")));
        for (at, effect) in (20..).zip(&meaning.effects) {
            if let Effect::Write { name, value } = effect {
                let bits = meaning.bits(*value).unwrap();
                lines.push(format!("%{at}:_(s{bits}) = COPY ${name}"));
                shown.push((at, slot_of(name), bits));
            }
        }
        lines.extend(shown.iter().map(|(at, ..)| format!("FAKE_USE %{at}")));
        let text = format!("---\nname: f\nbody: |\n  bb.0:\n    {}\n...\n", lines.join("\n    "));
        let mut function = Function::new(target.clone());
        function.read(Reader::new(text.as_bytes()).unwrap().next().unwrap().unwrap()).unwrap();
        (function, shown.into_iter().map(|(_, slot, bits)| (slot, bits)).collect())
    }

    fn inputs(&self, rng: &mut Rng) -> State {
        let mut state: State = std::array::from_fn(|_| rng.u128(..));
        let mut last = None;
        let mut draw = |slot: usize, bits: u32, is_float: bool| {
            let exponent = [(32, 8), (64, 11)].into_iter().find(|it| is_float && it.0 == bits);
            let fresh = crate::qemu::input(rng, bits, exponent.map(|it| it.1));
            let (value, low) =
                (last.filter(|_| rng.u32(..6) == 0).unwrap_or(fresh), u128::MAX >> (128 - bits));
            state[slot] = state[slot] & !low | value & low;
            last = Some(value);
        };
        let mut main = (64, false);
        for &operand in &self.operands {
            if let Operand::Register(slot, bits) = operand {
                draw(slot, bits, slot >= FIRST_SSE);
                main = if bits < main.0 || slot >= FIRST_SSE {
                    (bits, slot >= FIRST_SSE)
                } else {
                    main
                };
            }
        }
        draw(MEMORY, main.0, main.1);
        draw(0, main.0, false);
        state[FLAGS] = rng.u128(..32);

        if is_division(self.meaning) {
            let is_negative =
                self.meaning.name.starts_with('I') && state[0] >> (main.0 - 1) & 1 != 0;
            state[2] = if is_negative { u128::MAX } else { 0 };
        }
        if let Some(scale) = self.scale
            && let [
                Operand::Register(base, _),
                Operand::Number(scale),
                Operand::Register(index, _),
                Operand::Number(offset),
                ..,
            ] = self.operands[scale - 1..]
        {
            let rest = (state[index] as i64).wrapping_mul(scale).wrapping_add(offset);
            state[base] = MEMORY_ADDRESS.wrapping_sub(rest as u64).into();
        }
        state
    }
}

struct Given<'a>(&'a State);

impl World for Given<'_> {
    fn input(&mut self, register: &str, ty: Type) -> Option<Value> {
        Some(Value::number(ty, self.0[slot_of(register)]))
    }

    fn byte(&mut self, address: u64, _: u32) -> Option<u8> {
        self.0[MEMORY].to_le_bytes().get(address.wrapping_sub(MEMORY_ADDRESS) as usize).copied()
    }
}

/// Each slot that the meaning says something of, with the lowest bit and the width of what it says.
fn expect(
    (function, shown): &(Function, Vec<(usize, u32)>),
    all: &Meanings,
    state: &State,
) -> Vec<(usize, u32, u32, Lane)> {
    let outcome = evaluate_with(function, &[], &Settings::default(), all, &mut Given(state));
    assert_eq!(outcome.end, End::Returned, "{function}");
    let memory = (0..).zip(state[MEMORY].to_le_bytes());
    let mut bytes = BTreeMap::from_iter(memory.map(|(at, byte)| (at, Lane::Bits(byte.into()))));
    let (mut shown, mut expected) = (shown.iter(), Vec::new());
    for event in outcome.events {
        match event {
            Event::Values(label, values) if format!("{label:?}").contains("FAKE_USE") => {
                let &(slot, bits) = shown.next().unwrap();
                expected.push((slot, 0, bits, values[0].lane(0).clone()));
            }
            Event::Values(..) => {}
            Event::Memory(_, stored) => {
                bytes.extend((0..).zip(stored.values().map(|it| it.lane())))
            }
        }
    }
    assert_eq!(shown.next(), None);
    expected.extend(bytes.into_iter().map(|(at, byte)| (MEMORY, 8 * at, 8, byte)));
    expected
}

fn is_division(meaning: &Meaning) -> bool {
    matches!(&*meaning.name, "DIV32r" | "DIV64r" | "IDIV32r" | "IDIV64r")
}

/// Whether this processor has the instruction.
fn is_here(name: &str) -> bool {
    let starts = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    (is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("lzcnt"))
        || !starts(&["ANDN", "BLS", "TZCNT", "LZCNT", "SHLX", "SHRX", "SARX", "POPCNT", "ROUND"])
}

#[test]
fn the_meanings_of_x86_64_agree_with_the_processor() {
    let (table, rng) = (BundledTarget::X86_64.table().unwrap(), &mut Rng::with_seed(0));
    let (all, target) = (gisel::meanings(&table).unwrap(), Arc::new(table.target().clone()));
    let emitter = gisel::targets::emitter(&table, &gisel::baseline_features(&target)).unwrap();

    let (mut code, mut list, mut input, mut cases) =
        (runner(), String::new(), Vec::new(), Vec::new());
    let runs =
        |it: &&Meaning| can_run(it) && !it.operands.contains(&Form::Block) && is_here(&it.name);
    let meanings = Vec::from_iter(all.instructions.iter().filter(runs));
    for (number, meaning) in (0..).zip(meanings.iter().flat_map(|meaning| [meaning; 12])) {
        let instance = Instance::new(meaning, &target, rng);
        let (bytes, stated) = (instance.bytes(&target, &emitter), instance.stated(&target));
        writeln!(code, "f{number}: .byte {}; ret", format!("{bytes:?}").trim_matches(['[', ']']))
            .unwrap();
        writeln!(list, ".quad f{number}").unwrap();
        for _ in 0..8 {
            let mut state = instance.inputs(rng);
            let expected = expect(&stated, &all, &state);
            // A quotient that is not stated is a trap.
            if is_division(meaning) && !matches!(expected[0].3, Lane::Bits(_) | Lane::Nan) {
                continue;
            }
            state[FLAGS] =
                (0..).zip(FLAG_BITS).map(|(at, bit)| (state[FLAGS] >> at & 1) << bit).sum();
            state[FUNCTION] = number;
            input.extend(state.iter().flat_map(|slot| slot.to_le_bytes()));
            cases.push((&meaning.name, bytes.clone(), expected));
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let [assembly, driver, states, program] =
        ["f.s", "d.c", "in", "p"].map(|it| folder.path().join(it));
    fs::write(&assembly, format!("{code}.data\nfunctions:\n{list}")).unwrap();
    fs::write(&driver, DRIVER).unwrap();
    fs::write(&states, &input).unwrap();
    let flags = ["-no-pie", "-Wl,-z,noexecstack,--section-start=.state=0x20000000", "-o"];
    assert!(
        Command::new("cc")
            .args(flags)
            .args([&program, &driver, &assembly])
            .status()
            .unwrap()
            .success()
    );
    let output = Command::new(program).stdin(fs::File::open(states).unwrap()).output().unwrap();
    assert_eq!(output.stdout.len(), input.len(), "{}", output.status);

    let mut wrong = BTreeMap::new();
    for ((name, bytes, expected), real) in
        cases.iter().zip(output.stdout.chunks(size_of::<State>()))
    {
        for (slot, from, bits, stated) in expected {
            let mut whole = u128::from_le_bytes(real[16 * slot..][..16].try_into().unwrap());
            if *slot == FLAGS {
                whole = (0..).zip(FLAG_BITS).map(|(at, bit)| (whole >> bit & 1) << at).sum();
            }
            let real = Lane::Bits(Number::from(whole >> from).wrap(*bits));
            if !real.refines(stated, *bits) {
                wrong.insert(
                    name,
                    format!("{name} {bytes:x?}: slot {slot} is {real:x?}, not {stated:x?}"),
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{}", Vec::from_iter(wrong.into_values().take(40)).join("\n"));
    println!("{} meanings agree on {} inputs", meanings.len(), cases.len());
}
