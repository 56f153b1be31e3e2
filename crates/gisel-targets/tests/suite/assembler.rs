//! Every encoding of a table, beside llvm-mc's.
//!
//! Names and operand order are LLVM's, so llvm-mc's disassembler can say which instruction some bytes are.
//! A number that a field has cut short comes back as another.

use super::{Suite, has_tool, run};
use gisel_emit::{Arg, Emitter};
use gisel_vm::bytecode::emission::{Emission, OperandField};
use gisel_vm::{Features, Opcode, PhysReg, Target};
use std::fmt::Write;

/// How many instructions with seeded operands each opcode gets, besides those at the ends of its ranges.
const SEEDED: usize = 12;
/// How often seeded operands are drawn at most, since many do not fit.
const DRAWS: usize = 3000;

/// An instruction as llvm-mc has it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct McInst {
    pub(crate) name: String,
    pub(crate) operands: Vec<McOperand>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum McOperand {
    /// Its name, in lower case.
    Reg(String),
    Imm(i64),
}

/// How to ask llvm-mc about a target.
pub(crate) struct Assembler {
    /// With these and the baseline, every encoding exists.
    pub(crate) features: &'static str,
    /// The bytes and the name of an instruction that the table lacks, to put between the others.
    pub(crate) separator: (&'static [u8], &'static str),
    /// Whether the architecture says what an instruction does with these registers.
    pub(crate) is_defined: fn(&McInst) -> bool,
    /// Whether llvm-mc's instructions are what one of the table's stands for. Most are just the same.
    pub(crate) agrees: fn(&McInst, &[McInst]) -> bool,
    /// Whether llvm-mc chooses the short form of an instruction where the table's `GIShorten`s are to.
    pub(crate) shortens: fn(&McInst) -> bool,
}

struct Case {
    inst: McInst,
    /// By its own encoding, and as it is emitted.
    own: Vec<u8>,
    emitted: Vec<u8>,
}

/// What llvm-mc makes of a run of bytes.
#[derive(Default)]
struct Decoded {
    insts: Vec<McInst>,
    text: String,
    /// Its own encoding of those instructions.
    bytes: Vec<u8>,
}

/// Numbers at which fields of any width and scale begin and end.
fn edges() -> Vec<i64> {
    let powers = (0..64).flat_map(|bit| [1_i64 << bit, (1_i64 << bit).wrapping_neg()]);
    let near = powers.flat_map(|it| [-16, -8, -4, -2, -1, 0, 1].map(|step| it.wrapping_add(step)));
    let mut all: Vec<_> = near.chain(-33..65).collect();
    all.sort_by_key(|it| (it.unsigned_abs(), *it));
    all.dedup();
    all
}

struct Generator<'a> {
    target: &'a Target,
    records: &'a Emission,
    emitter: &'a Emitter,
    edges: Vec<i64>,
    random: fastrand::Rng,
}

impl Generator<'_> {
    fn field(&self, opcode: Opcode, operand: usize) -> Option<&OperandField> {
        let facts = &self.records.instrs[opcode.index() - Opcode::FIRST_TARGET.index()];
        facts.encoding.as_ref()?.fields.iter().find(|it| usize::from(it.operand) == operand)
    }

    /// The registers that an operand may be, unless it is a number.
    fn registers(&self, opcode: Opcode, operand: usize) -> Option<&[PhysReg]> {
        let described = self.target.instr(opcode).unwrap().signature.operands[operand].class;
        Some(&self.records.members[described?.index()])
    }

    fn tie(&self, opcode: Opcode, args: &mut [Arg]) {
        for (at, it) in self.target.instr(opcode).unwrap().signature.operands.iter().enumerate() {
            it.tied_to.into_iter().for_each(|to| args[at] = args[usize::from(to)]);
        }
    }

    fn draw(&mut self, opcode: Opcode) -> Vec<Arg> {
        let count = self.target.instr(opcode).unwrap().signature.operands.len();
        let mut random = self.random.fork();
        let mut draw = |at| match (self.registers(opcode, at), self.field(opcode, at)) {
            (Some(all), _) => Arg::Reg(all[random.usize(..all.len())]),
            (_, Some(&OperandField { range: Some((least, most)), .. })) if random.bool() => {
                Arg::Imm(random.i64(least..=most) & -1 << random.u32(..5))
            }
            _ if random.bool() => Arg::Imm(random.i64(..) >> random.u32(..64)),
            _ => Arg::Imm(self.edges[random.usize(..1 << random.clone().u32(1..10))]),
        };
        let mut args: Vec<_> = (0..count).map(&mut draw).collect();
        // Short forms often need the result in the register of an input.
        let (from, to) = (self.random.usize(..count.max(1)), self.random.usize(..count.max(1)));
        if let Some(&Arg::Reg(reg)) = args.get(from)
            && self.registers(opcode, to).is_some_and(|all| all.contains(&reg))
        {
            args[to] = reg.into();
        }
        self.tie(opcode, &mut args);
        args
    }

    /// Operands that the opcode's encoding takes. Of all that are tried, these are the ones that could be wrong.
    fn operands(&mut self, opcode: Opcode) -> Vec<Vec<Arg>> {
        let (emitter, name) = (self.emitter, self.target.opcode_name(opcode).unwrap());
        let fits = |args: &Vec<Arg>| emitter.encode(opcode, args).is_ok();
        let seeded: Vec<_> =
            (0..DRAWS).map(|_| self.draw(opcode)).filter(fits).take(SEEDED).collect();
        assert!(!seeded.is_empty(), "no operands fit {name}");

        let mut all = seeded.clone();
        for at in 0..seeded[0].len() {
            let with = |turn: usize, arg: Arg| {
                let mut args = seeded[turn % seeded.len()].clone();
                args[at] = arg;
                self.tie(opcode, &mut args);
                args
            };
            if let Some(registers) = self.registers(opcode, at) {
                let varied =
                    registers.iter().enumerate().map(|(turn, &reg)| with(turn, reg.into()));
                all.extend(varied.filter(fits));
                continue;
            }
            let mut values = self.edges.clone();
            if let Some(field @ &OperandField { range: Some((least, most)), .. }) =
                self.field(opcode, at)
            {
                for end in [least, most].into_iter().filter(|_| field.encoder.is_none()) {
                    assert!(fits(&with(0, end.into())), "{name} refuses {end} as operand {at}");
                }
                for past in [least.checked_sub(1), most.checked_add(1)].into_iter().flatten() {
                    assert!(!fits(&with(0, past.into())), "{name} takes {past} as operand {at}");
                }
                values.extend([least, most]);
            }
            let varied = values.into_iter().enumerate().map(|(turn, it)| with(turn, it.into()));
            all.extend(varied.filter(fits));
        }
        all
    }

    fn case(&self, opcode: Opcode, args: &[Arg]) -> Case {
        let operand = |arg: &Arg| match *arg {
            Arg::Reg(reg) => McOperand::Reg(self.target.reg_name(reg).unwrap().to_lowercase()),
            Arg::Imm(value) => McOperand::Imm(value),
            _ => unreachable!(),
        };
        let name = self.target.opcode_name(opcode).unwrap().into();
        Case {
            inst: McInst { name, operands: args.iter().map(operand).collect() },
            own: self.emitter.encode(opcode, args).unwrap().bytes,
            emitted: self.emitter.assemble(opcode, args).unwrap().bytes,
        }
    }
}

impl Suite {
    /// Cuts what llvm-mc shows at each separator.
    fn ask_mc(&self, assembler: &Assembler, action: &str, input: &str) -> Vec<Decoded> {
        let features = format!("-mattr={},{}", self.baseline, assembler.features);
        let arguments = [action, "-triple", self.triple, &features, "-show-inst", "-show-encoding"];
        let output = String::from_utf8(run("llvm-mc-22", &arguments, input.as_bytes())).unwrap();
        let (mut all, mut present, mut last) = (Vec::new(), Decoded::default(), None);
        for line in output.lines() {
            let after = |start| Some(line.split_once(start)?.1.trim_end_matches(['>', ']']));
            if let Some(bytes) = after("encoding: [") {
                let byte = |text: &str| u8::from_str_radix(&text[2..], 16).expect(line);
                last = Some((line, bytes.split(',').map(byte).collect::<Vec<_>>()));
            } else if let Some(rest) = after("<MCInst #") {
                let (name, (text, bytes)) = (rest.split_once(' ').unwrap().1, last.take().unwrap());
                if name == assembler.separator.1 {
                    all.push(Decoded { text: format!("{}{text}\n", present.text), ..present });
                    present = Decoded::default();
                } else {
                    present.insts.push(McInst { name: name.into(), operands: Vec::new() });
                    writeln!(present.text, "{text}").unwrap();
                    present.bytes.extend(bytes);
                }
            } else if let Some((inst, rest)) = present.insts.last_mut().zip(after("<MCOperand ")) {
                inst.operands.push(match rest.split_once(':').unwrap() {
                    ("Imm", value) => McOperand::Imm(value.parse().unwrap()),
                    (_, name) => McOperand::Reg(name.to_lowercase()),
                });
            }
        }
        all
    }

    pub(crate) fn check_encodings(&self, assembler: &Assembler) {
        if !has_tool("llvm-mc-22", "llvm-22") {
            return;
        }
        let table = self.load();
        let target = table.target();
        let features =
            Features::parse(target, &format!("{},{}", self.baseline, assembler.features));
        let emitter = &gisel_targets::emitter(&table, &features.unwrap()).unwrap();
        let records = &Emission::of(target.description()).unwrap().unwrap();
        let random = fastrand::Rng::with_seed(1);
        let mut generator = Generator { target, records, emitter, edges: edges(), random };
        let own = target.opcodes().filter(|&it| it >= Opcode::FIRST_TARGET).zip(&records.instrs);
        let (mut cases, mut opcodes) = (Vec::new(), 0);
        for (opcode, _) in own.filter(|it| it.1.encoding.is_some() || !it.1.encoded_as.is_empty()) {
            let operands = generator.operands(opcode);
            let own = operands.iter().map(|args| generator.case(opcode, args));
            cases.extend(own.filter(|it| (assembler.is_defined)(&it.inst)));
            opcodes += 1;
        }
        println!("{} instructions of {opcodes} opcodes", cases.len());

        let line = |bytes: &[u8]| format!("{bytes:?}\n");
        let input: String =
            cases.iter().map(|it| line(&it.own) + &line(assembler.separator.0)).collect();
        let decoded = self.ask_mc(assembler, "--disassemble", &input);
        assert_eq!(decoded.len(), cases.len());
        let mut faults = Vec::new();
        for (Case { inst, own, .. }, theirs) in cases.iter().zip(&decoded) {
            if !(assembler.agrees)(inst, &theirs.insts) || *own != theirs.bytes {
                let Decoded { insts, bytes, .. } = theirs;
                faults.push((
                    &inst.name,
                    format!("{inst:?} is {own:02x?}, and to llvm-mc {insts:?}, {bytes:02x?}"),
                ));
            }
        }

        let long: Vec<_> =
            cases.iter().zip(&decoded).filter(|it| (assembler.shortens)(&it.0.inst)).collect();
        let text: String = long.iter().map(|it| &*it.1.text).collect();
        let assembled = self.ask_mc(assembler, "--assemble", &text);
        assert_eq!(assembled.len(), long.len());
        for ((Case { inst, emitted, .. }, _), theirs) in long.into_iter().zip(assembled) {
            if *emitted != theirs.bytes {
                faults.push((
                    &inst.name,
                    format!("{inst:?} is emitted as {emitted:02x?}, and not as{}", theirs.text),
                ));
            }
        }
        faults.dedup_by_key(|it| it.0);
        assert!(
            faults.is_empty(),
            "{}",
            faults.into_iter().map(|it| it.1 + "\n").collect::<String>()
        );
    }
}
