//! Each bundled meaning against the real instruction, under qemu.
//!
//! For each instruction and some of its immediates, llc compiles a function that loads the inputs from a
//! block of state, runs the instruction, and stores the results. One program for each target runs them
//! all. `GISEL_EFFORT=10` tries ten times the immediates, and `GISEL_SEED` others.

use fastrand::Rng;
use gisel::BundledTarget;
use gisel::check::eval::{End, Event, Lane, Number, Settings, Value, World, evaluate_with};
use gisel::mir::{Function, Reader};
use gisel::vm::Type;
use gisel::vm::bytecode::Meanings;
use gisel::vm::bytecode::meanings::{Effect, Form, Meaning, Value as Computed};
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{env, fmt::Write, fs, sync::Arc};

/// The state has a slot of 16 bytes for each operand, then these three, and the function's number.
type State = [u128; 12];
const FLAGS: usize = 8;
const FELL_THROUGH: usize = 9;
const MEMORY: usize = 10;
const STATE_ADDRESS: u64 = 0x2000_0000;
const MEMORY_ADDRESS: u64 = STATE_ADDRESS + 16 * MEMORY as u64;

const DRIVER: &str = r#"
unsigned state[48] __attribute__((section(".state")));
extern void (*functions[])(void *);
static long call(long number, long file, void *bytes, long size) {
#ifdef __riscv
  register long n asm("a7") = number, a asm("a0") = file, b asm("a1") = (long)bytes, c asm("a2") = size;
  asm volatile("ecall" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
#else
  register long n asm("x8") = number, a asm("x0") = file, b asm("x1") = (long)bytes, c asm("x2") = size;
  asm volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
#endif
  return a;
}
void _start(void) {
  enum { READ = 63, WRITE = 64, EXIT = 93 };
  while (call(READ, 0, state, sizeof state) == sizeof state) {
    functions[state[44]](state);
    call(WRITE, 1, state, sizeof state);
  }
  call(EXIT, 0, 0, 0);
}
"#;

struct Machine {
    target: BundledTarget,
    bits: u32,
    llc: &'static str,
    gcc: &'static str,
    qemu: &'static str,
    recent: Recent,
}

/// Instructions that an older qemu lacks.
struct Recent {
    /// The start of each one's name, and after a `*` a later part of it.
    names: &'static [&'static str],
    /// The version of qemu that has them all in its processor `max`.
    since: [u32; 2],
}

const RECENT_RISCV: Recent =
    Recent { names: &["FROUND", "FMINM", "FMAXM", "AMO*_B", "AMO*_H"], since: [9, 1] };

impl Machine {
    fn has_recent_qemu(&self) -> bool {
        let program = self.qemu.split(' ').next().unwrap();
        let text = Command::new(program).arg("--version").output().unwrap().stdout;
        let text = String::from_utf8(text).unwrap();
        let numbers = text.split_once("version ").unwrap().1.split('.').take(2);
        numbers.map(|number| number.parse::<u32>().unwrap()).ge(self.recent.since)
    }

    fn has_flags(&self) -> bool {
        self.target == BundledTarget::Aarch64
    }

    /// A register's class, its load and its store, and the offset that they take for a slot.
    fn access(&self, bits: u32, is_float: bool, slot: usize) -> (String, String, String, usize) {
        let letter = |letters: &'static str| &letters[(bits / 8).ilog2() as usize..][..1];
        let (letters, float) =
            (if is_float { "BHSDQ" } else { "BHWX" }, if is_float { "F" } else { "" });
        let class = match (is_float, self.has_flags()) {
            (true, _) => format!("fpr{bits}"),
            (false, true) => format!("gpr{bits}common"),
            (false, false) => "gpr".into(),
        };
        let opcode = |riscv: &str, aarch64: &str| match self.has_flags() {
            true => format!("{aarch64}{}ui", letter(letters)),
            false => format!("{float}{riscv}{}", letter("BHWD")),
        };
        let offset = 16 * slot / if self.has_flags() { bits as usize / 8 } else { 1 };
        (class, opcode("L", "LDR"), opcode("S", "STR"), offset)
    }

    /// The function that llc compiles. Register `%n` is operand `n`.
    fn real(&self, name: &str, meaning: &Meaning, inst: &str) -> String {
        let (argument, leave, implicit) = match self.has_flags() {
            true => ("$x0", "RET_ReallyLR", "implicit-def $nzcv, implicit $nzcv, implicit $fpcr"),
            false => ("$x10", "PseudoRET", "implicit $frm"),
        };
        let (class, _, store, offset) = self.access(self.bits, false, FELL_THROUGH);
        let mut before = format!("liveins: {argument}; %20:{class} = COPY {argument}");
        let mut after = format!("{store} %20, %20, {offset}");
        let mut inst = inst.to_owned();
        for (at, bits, is_float) in registers(meaning) {
            let (class, load, store, offset) = self.access(bits, is_float, at);
            if at < meaning.results.into() {
                inst =
                    inst.replacen(&format!("%{at}:_"), &format!("early-clobber %{at}:{class}"), 1);
                write!(after, "; {store} %{at}, %20, {offset}").unwrap();
            } else {
                write!(before, "; %{at}:{class} = {load} %20, {offset}").unwrap();
            }
        }
        let comma = if meaning.operands.len() > meaning.results.into() { "," } else { "" };
        write!(before, "; FLAGS{inst}{comma} {implicit}").unwrap();
        let mut set_flags = String::new();
        if self.has_flags() {
            let offset = 2 * FLAGS;
            set_flags =
                format!("%21:gpr64 = LDRXui %20, {offset}; MSR 55824, %21, implicit-def $nzcv; ");
            after = format!(
                "liveins: $nzcv; %22:gpr64 = MRS 55824, implicit-def $nzcv, implicit $nzcv; \
                 STRXui %22, %20, {offset}; {after}"
            );
        }
        function(name, meaning, [&before.replace("FLAGS", &set_flags), &after, leave])
    }

    /// The function that the evaluator runs. It reads operand `n` from `$in` and `n`.
    fn stated(&self, meaning: &Meaning, inst: &str) -> String {
        let mut before = format!("%21:_(s4) = COPY $in{FLAGS}; $nzcv = COPY %21");
        let mut after = "%22:_(s4) = COPY $nzcv; FAKE_USE %22".to_owned();
        let mut inst = inst.to_owned();
        for (at, bits, _) in registers(meaning) {
            if at < meaning.results.into() {
                inst = inst.replacen(&format!("%{at}:_"), &format!("%{at}:_(s{bits})"), 1);
                write!(after, ", %{at}").unwrap();
            } else {
                write!(before, "; %{at}:_(s{bits}) = COPY $in{at}").unwrap();
            }
        }
        function("f", meaning, [&format!("{before}; {inst}"), &after, ""])
    }
}

/// The place, width and kind of each register operand.
fn registers(meaning: &Meaning) -> impl Iterator<Item = (usize, u32, bool)> {
    meaning.operands.iter().enumerate().filter_map(|(at, form)| match *form {
        Form::Register { bits, is_float } => Some((at, bits, is_float)),
        _ => None,
    })
}

/// Three blocks, of which a branch leaves out the second. `;` ends a line.
fn function(name: &str, meaning: &Meaning, [first, second, third]: [&str; 3]) -> String {
    let successors = match meaning.operands.contains(&Form::Block) {
        true if meaning.operands.len() == 1 => "%bb.2",
        true => "%bb.1, %bb.2",
        false => "%bb.1",
    };
    let body = format!(
        "  bb.0:; successors: {successors}; {first}\n  bb.1:; successors: %bb.2; {second}\n  bb.2:; {third}"
    );
    format!(
        "---\nname: {name}\ntracksRegLiveness: true\nbody: |\n{}\n...\n",
        body.replace("; ", "\n    ")
    )
}

/// The instruction with some immediates, which lean towards the ends of their ranges.
fn instruction(meaning: &Meaning, turn: usize, rng: &mut Rng) -> String {
    let text = |(at, form): (usize, &Form)| match *form {
        Form::Register { .. } if at < meaning.results.into() => format!("%{at}:_"),
        Form::Register { .. } => format!("%{at}"),
        Form::Immediate { least, most, .. } => {
            let any = rng.i64(least..=most);
            let choices =
                [least, most, any, any, any, any, least.max(0), (any >> rng.u32(..8)).max(least)];
            choices[if turn < 2 { turn } else { rng.usize(..choices.len()) }].to_string()
        }
        _ => "%bb.2".into(),
    };
    let operands = Vec::from_iter(meaning.operands.iter().enumerate().map(text));
    let (results, inputs) = operands.split_at(meaning.results.into());
    let equals = if results.is_empty() { "" } else { " = " };
    format!("{}{equals}{} {}", results.join(", "), meaning.name, inputs.join(", "))
}

fn inputs(meaning: &Meaning, rng: &mut Rng) -> State {
    let mut state = State::default();
    let mut last = None;
    for (at, bits, is_float) in registers(meaning).skip(meaning.results.into()) {
        let exponent = [(16, 5), (32, 8), (64, 11)].into_iter().find(|it| is_float && it.0 == bits);
        state[at] = match (rng.u32(..12), last, exponent) {
            (0 | 1, Some(same), _) => same,
            (2, _, Some(_)) => rng.u128(..),
            // A signalling NaN, and a number near the bounds of an integer.
            (3, _, Some((_, width))) => ((1 << width) - 1) << (bits - 1 - width) | 1,
            (4, _, Some((_, width @ 8..))) => {
                let power = (1 << (width - 1)) - 1 + [31, 32, 63, 64][rng.usize(..4)];
                ((power << (bits - 1 - width)) - 1 + rng.u128(..3)) | (rng.u128(..2) << (bits - 1))
            }
            (5, _, None) if bits == 64 => crate::qemu::input(rng, 32, None) as i32 as u128,
            _ => crate::qemu::input(rng, bits, exponent.map(|it| it.1)),
        } & u128::MAX >> (128 - bits);
        last = Some(state[at]);
    }
    // qemu before 8.0 counts on into the high word.
    if meaning.name == "CTZW" && state[1] as u32 == 0 {
        state[1] = 0;
    }
    state[FLAGS] = rng.u128(..16) << 28;
    state[MEMORY] = if rng.bool() { state[rng.usize(1..5)] } else { rng.u128(..) };
    state
}

struct Given<'a> {
    state: &'a State,
    /// The first byte of memory that is asked for.
    address: Option<u64>,
}

impl World for Given<'_> {
    fn input(&mut self, register: &str, ty: Type) -> Option<Value> {
        let slot: usize = register.strip_prefix("in")?.parse().ok()?;
        Some(Value::number(ty, self.state[slot] >> if slot == FLAGS { 28 } else { 0 }))
    }

    fn byte(&mut self, address: u64, _: u32) -> Option<u8> {
        let first = *self.address.get_or_insert(address);
        self.state[MEMORY].to_le_bytes().get((address - first) as usize).copied()
    }
}

/// Each slot that the meaning says something of, with the lowest bit and the width of what it says.
type Expected = Vec<(usize, u32, u32, Lane)>;

/// Runs a meaning, and gives the address that it uses. `None` if it cannot take its immediates.
fn expect(
    function: &Function,
    meanings: &Meanings,
    state: &State,
) -> Option<(Expected, Option<u64>)> {
    let mut given = Given { state, address: None };
    let outcome = evaluate_with(function, &[], &Settings::default(), meanings, &mut given);
    if let End::Undefined(_) = outcome.end {
        return None;
    }
    assert_eq!(outcome.end, End::Returned, "{function}");
    let memory = (0..).zip(state[MEMORY].to_le_bytes());
    let mut bytes = BTreeMap::from_iter(memory.map(|(at, byte)| (at, Lane::Bits(byte.into()))));
    let (mut expected, mut fell_through) = (Expected::new(), Number::ZERO);
    for event in outcome.events {
        match event {
            Event::Values(label, values) if format!("{label:?}").contains("FAKE_USE") => {
                fell_through = STATE_ADDRESS.into();
                expected.push((FLAGS, 28, 4, values[0].lane(0).clone()));
                let results = values[1..].iter().enumerate();
                expected.extend(results.map(|(at, it)| (at, 0, it.bits(), it.lane(0).clone())));
            }
            Event::Values(..) => {}
            Event::Memory(_, stored) => {
                bytes.extend((0..).zip(stored.values().map(|it| it.lane())))
            }
        }
    }
    expected.push((FELL_THROUGH, 0, 32, Lane::Bits(fell_through)));
    expected.extend(bytes.into_iter().map(|(at, byte)| (MEMORY, 8 * at, 8, byte)));
    Some((expected, given.address))
}

/// Draws inputs, and moves whichever is the base of an access so that the access is of the state.
fn case(
    function: &Function,
    meaning: &Meaning,
    all: &Meanings,
    rng: &mut Rng,
) -> Option<(State, Expected)> {
    let state = inputs(meaning, rng);
    let (expected, address) = expect(function, all, &state)?;
    let Some(address) = address else { return Some((state, expected)) };
    registers(meaning).skip(meaning.results.into()).find_map(|(at, bits, _)| {
        let mut moved = state;
        let base = (state[at] as u64).wrapping_add(MEMORY_ADDRESS).wrapping_sub(address);
        moved[at] = u128::from(base) & u128::MAX >> (128 - bits);
        let (expected, address) = expect(function, all, &moved)?;
        (address == Some(MEMORY_ADDRESS)).then_some((moved, expected))
    })
}

/// Those that name a symbol or leave the function, and generic opcodes, cannot be run on their own.
pub(crate) fn can_run(meaning: &Meaning) -> bool {
    !meaning.name.starts_with("G_")
        && !meaning.operands.iter().any(|form| matches!(form, Form::Symbol { .. }))
        && !meaning
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Jump { .. } | Effect::Trap))
}

fn compare(machine: Machine) {
    let tools =
        [machine.llc, machine.gcc, machine.qemu].map(|line| line.split(' ').next().unwrap());
    if let Some(tool) = tools.iter().find(|it| Command::new(it).arg("--version").output().is_err())
    {
        assert!(env::var_os("CI").is_none(), "CI needs {tool}");
        return println!("skipped: needs {tool}");
    }
    let setting = |name, usual| env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (effort, rng) =
        (3 * setting("GISEL_EFFORT", 1), &mut Rng::with_seed(setting("GISEL_SEED", 0) as u64));
    let table = machine.target.table().unwrap();
    let (all, target) = (gisel::meanings(&table).unwrap(), Arc::new(table.target().clone()));
    let module = format!(
        "--- |\n  target datalayout = \"p:{0}:{0}\"\n  define void @f() {{ ret void }}\n...\n",
        machine.bits
    );

    let (mut mir, mut list, mut states, mut cases) =
        (String::new(), String::new(), Vec::new(), Vec::new());
    let (lacking, processor) =
        if machine.has_recent_qemu() { (&[][..], " -cpu max") } else { (machine.recent.names, "") };
    let is_lacking = |name: &str| {
        let mut parts = lacking.iter().map(|it| it.split_once('*').unwrap_or((it, "")));
        parts.any(|(start, later)| name.starts_with(start) && name.contains(later))
    };
    let applies = |it: &&Meaning| {
        [0, machine.bits].contains(&it.pointer_bits) && can_run(it) && !is_lacking(&it.name)
    };
    let (mut functions, meanings) = (0, Vec::from_iter(all.instructions.iter().filter(applies)));
    for &meaning in &meanings {
        let uses_memory = meaning.values.iter().any(|it| matches!(it.0, Computed::Load { .. }))
            || meaning.effects.iter().any(|it| matches!(it, Effect::Store { .. }));
        let turns = if uses_memory { 4 } else { 10 } * effort;
        let insts = BTreeSet::from_iter((0..turns).map(|turn| instruction(meaning, turn, rng)));
        let (before, count) =
            (cases.len(), if uses_memory { 8 } else { 40 } * effort / insts.len());
        for inst in insts {
            let text = module.clone() + &machine.stated(meaning, &inst);
            let mut function = Function::new(target.clone());
            function.read(Reader::new(text.as_bytes()).unwrap().next().unwrap().unwrap()).unwrap();
            let drawn =
                Vec::from_iter((0..count).filter_map(|_| case(&function, meaning, &all, rng)));
            if drawn.is_empty() {
                continue;
            }
            mir += &machine.real(&format!("f{functions}"), meaning, &inst);
            writeln!(list, ".dc.a f{functions}").unwrap();
            for (mut state, expected) in drawn {
                state[11] = functions;
                states.extend(state.iter().flat_map(|slot| slot.to_le_bytes()));
                cases.push((inst.clone(), state, expected));
            }
            functions += 1;
        }
        assert!(cases.len() > before, "no case was found for {}", meaning.name);
    }

    let folder = tempfile::tempdir().unwrap();
    let list = format!(".data\n.globl functions\nfunctions:\n{list}");
    for (name, bytes) in [
        ("f.mir", mir.as_bytes()),
        ("l.s", list.as_bytes()),
        ("d.c", DRIVER.as_bytes()),
        ("in", &states),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let call = |line: String| {
        let words = Vec::from_iter(line.split(' '));
        let input = fs::File::open(folder.path().join("in")).unwrap();
        let output = Command::new(words[0])
            .args(&words[1..])
            .stdin(input)
            .current_dir(&folder)
            .output()
            .unwrap();
        let next = cases.get(output.stdout.len() / size_of::<State>()).map(|case| &case.0);
        assert!(
            output.status.success(),
            "{line}, at {next:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    };
    call(format!("{} -O0 -start-before=finalize-isel -filetype=obj f.mir -o f.o", machine.llc));
    let place = format!("-Wl,--no-relax,--section-start=.state={STATE_ADDRESS:#x}");
    call(format!("{} -O1 -static -nostdlib {place} d.c l.s f.o -o p", machine.gcc));
    let output = call(format!("{}{processor} p", machine.qemu));
    assert_eq!(output.len(), states.len());

    let mut wrong = BTreeMap::new();
    for ((inst, state, expected), real) in cases.iter().zip(output.chunks(size_of::<State>())) {
        for (slot, from, bits, stated) in expected {
            let whole = u128::from_le_bytes(real[16 * slot..][..16].try_into().unwrap());
            let real = Lane::Bits(Number::from(whole >> from).wrap(*bits));
            if !real.refines(stated, *bits) {
                wrong.insert(
                    inst,
                    format!("{inst} on {state:x?}: slot {slot} is {real:x?}, not {stated:x?}"),
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{}", Vec::from_iter(wrong.into_values().take(40)).join("\n"));
    println!("{} meanings agree on {} inputs", meanings.len(), cases.len());
}

#[test]
fn the_meanings_of_riscv64_agree_with_qemu() {
    compare(Machine {
        target: BundledTarget::Riscv64,
        bits: 64,
        llc: "llc-22 -mtriple=riscv64 -mattr=+m,+a,+d,+zfh,+zba,+zbb,+zbc,+zbs,+zbkb,+zfa,+zabha,+zacas",
        gcc: "riscv64-linux-gnu-gcc",
        qemu: "qemu-riscv64 -cpu rv64,Zfh=true,zbkb=true",
        recent: RECENT_RISCV,
    });
}

#[test]
fn the_meanings_of_riscv32_agree_with_qemu() {
    compare(Machine {
        target: BundledTarget::Riscv64,
        bits: 32,
        llc: "llc-22 -mtriple=riscv32 -mattr=+m,+a,+d,+zfh,+zba,+zbb,+zbc,+zbs,+zbkb,+zfa,+zabha,+zacas",
        gcc: "riscv64-linux-gnu-gcc -march=rv32gc -mabi=ilp32d",
        qemu: "qemu-riscv32 -cpu rv32,Zfh=true,zbkb=true",
        recent: RECENT_RISCV,
    });
}

#[test]
fn the_meanings_of_aarch64_agree_with_qemu() {
    compare(Machine {
        target: BundledTarget::Aarch64,
        bits: 64,
        llc: "llc-22 -mtriple=aarch64 -mattr=+fullfp16,+lse,+rcpc,+cssc",
        gcc: "aarch64-linux-gnu-gcc",
        qemu: "qemu-aarch64 -cpu max",
        recent: Recent {
            names: &["ABS", "CNT", "CTZ", "SMIN", "SMAX", "UMIN", "UMAX"],
            since: [10, 2],
        },
    });
}
