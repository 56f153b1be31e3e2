//! Writes the solver's model against a selection rule as two functions and their inputs.

use super::super::execution::Literal;
use super::super::facts::Property;
use super::super::memory::Touch;
use super::super::program::{Operand, Program, RegId};
use super::super::solver::{Model, Step, unsupported};
use super::super::term::Term;
use super::Stated;
use super::goals::{Comparison, Fault};
use super::machine::{Exit, Requirement};
use super::operands::{Built, Given, Virtual};
use crate::Counterexample;
use crate::catalog::Rule;
use crate::eval::Value;
use gisel_bytecode::{Check, Slot};
use gisel_ir::{AtomicOrdering, Family, Flags, Opcode, Predicate, SubReg, Type};
use gisel_mir::{Function, Reader};
use std::{collections::BTreeMap, fmt::Write, sync::Arc};

struct Writer<'a> {
    program: &'a Program,
    comparison: &'a Comparison,
    built: &'a Built,
    model: &'a Model,
    stated: Stated<'a>,
    /// The author's names for registers.
    names: BTreeMap<RegId, &'a str>,
    /// The instructions that both functions start with.
    common: Vec<String>,
    defined: Vec<RegId>,
    options: Vec<String>,
}

pub(super) fn counterexample(
    program: &Program,
    rule: &Rule,
    built: &Built,
    comparison: &Comparison,
    model: &Model,
    stated: Stated<'_>,
) -> Step<Counterexample> {
    let (common, defined, options) = Default::default();
    let mut writer = Writer {
        program,
        comparison,
        built,
        model,
        stated,
        names: names(program, rule),
        common,
        defined,
        options,
    };
    let original = vec![writer.matched(0)];
    let rewritten = writer.selected();
    for (name, bits) in &comparison.physical {
        writer.options.push(format!("--arg {name}={}", writer.show(*bits)));
    }
    let bytes = BTreeMap::from_iter(
        model
            .bytes
            .iter()
            .map(|&(_, at, byte)| (model.value(at).low() as u64, model.value(byte).low() as u8)),
    );
    let mut addresses = Vec::from_iter(bytes.keys().copied());
    for (_, fault) in &comparison.goals {
        if let Fault::Accesses(old, new) = fault {
            addresses.extend(old.iter().chain(new).flat_map(|touch| writer.addresses(touch)));
        }
    }
    addresses.sort_unstable();
    addresses.dedup();
    for run in addresses.chunk_by(|a, b| a + 1 == *b) {
        let digits =
            String::from_iter(run.iter().map(|at| format!("{:02x}", bytes.get(at).unwrap_or(&0))));
        writer.options.push(format!("--memory {:#x}={digits}", run[0]));
    }
    writer
        .options
        .extend(model.holds(program.environment.big_endian).then(|| "--big-endian".into()));
    let failed = comparison.goals.iter().find(|(goal, _)| !model.holds(goal.holds));
    let cause = failed.map(|(_, fault)| writer.cause(fault)).unwrap_or_default();
    match (writer.function(original), writer.function(rewritten)) {
        (Ok(original), Ok(rewritten)) => Ok(Counterexample {
            rule: Some(rule.id()),
            cause,
            original,
            rewritten: Some(rewritten),
            options: writer.options,
        }),
        (Err(error), _) | (_, Err(error)) => unsupported(format!(
            "the solver finds a fault that cannot be written as MIR ({}): {cause}",
            error.message()
        )),
    }
}

/// Each name that the rule's author has given a register, if MIR can write it.
fn names<'a>(program: &Program, rule: &'a Rule) -> BTreeMap<RegId, &'a str> {
    let records = Vec::from_iter(rule.checks.iter().filter_map(Check::records));
    let find = |path: &[u8]| {
        let (&last, steps) = path.split_last()?;
        let next = |slot: Slot, &step: &u8| {
            Some(Slot(records.iter().position(|&at| at == slot.operand(step))? as u8 + 1))
        };
        let inst = program.insts.get(usize::from(steps.iter().try_fold(Slot::ROOT, next)?.0))?;
        let all =
            inst.results.iter().map(|&it| Some(it)).chain(inst.inputs.iter().map(Operand::reg));
        all.into_iter().nth(last.into())?
    };
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
    };
    let named = rule.source.names.iter().filter(|it| is_plain(&it.0));
    let by_name =
        BTreeMap::from_iter(named.filter_map(|(name, path)| Some((name.as_str(), find(path)?))));
    by_name.into_iter().map(|(name, reg)| (reg, name)).collect()
}

impl Writer<'_> {
    fn show(&self, term: Term) -> String {
        Value::number(Type::scalar(term.bits()), self.model.value(term)).to_string()
    }

    fn signed(&self, term: Term) -> String {
        self.model.value(term).signed(term.bits()).to_string()
    }

    fn name(&self, reg: RegId) -> String {
        self.names.get(&reg).map_or_else(|| format!("%{}", reg.0), |name| format!("%{name}"))
    }

    fn typed(&self, reg: RegId) -> String {
        format!("{}:_({})", self.name(reg), self.program.ty(reg))
    }

    /// How many bits the selected code reads of a register, if that is more than its type has.
    fn wide(&self, reg: RegId) -> Option<Term> {
        let held = *self.comparison.registers.get(&Virtual::Matched(reg))?;
        (held.bits() > self.program.ty(reg).element_bits()
            && !self.program.insts[0].results.contains(&reg))
        .then_some(held)
    }

    /// Defines a register that the root reads, and gives its name.
    fn register(&mut self, reg: RegId) -> String {
        let (register, name) = (&self.program.registers[reg.0], self.name(reg));
        if let Some(other) = register.same_as {
            return self.register(other);
        } else if self.defined.contains(&reg) {
            return name;
        }
        let is_constant = [Property::Word, Property::Integer]
            .iter()
            .any(|&it| register.facts.get(it).is_some_and(|it| self.model.holds(it[0])));
        let line = match (register.def, register.shown.first().map(|it| it.lanes[0].bits)) {
            (Some((inst, _)), _) => self.matched(inst),
            (_, Some(bits)) if is_constant => {
                format!("{} = G_CONSTANT i{} {}", self.typed(reg), bits.bits(), self.signed(bits))
            }
            (_, bits) => {
                self.options
                    .extend(bits.map(|bits| format!("--arg in{}={}", reg.0, self.show(bits))));
                format!("{} = COPY $in{}", self.typed(reg), reg.0)
            }
        };
        self.defined.push(reg);
        self.common.push(line);
        name
    }

    fn matched(&mut self, at: usize) -> String {
        let (inst, model) = (&self.program.insts[at], self.model);
        self.defined.extend(&inst.results);
        let results = Vec::from_iter(inst.results.iter().map(|&reg| self.typed(reg))).join(", ");
        if let (Family::Address, [Operand::Literal(Literal::Name(address))]) =
            (inst.opcode.family(), &inst.inputs[..])
        {
            let bits = self.stated.pointer_bits.min(64);
            return format!(
                "{results} = G_CONSTANT i{bits} {}",
                self.signed(address.extract(0, bits))
            );
        }
        let input = |operand: &Operand| match *operand {
            Operand::Reg(reg) => self.register(reg),
            Operand::Literal(Literal::Integer(bits)) => {
                format!("i{} {}", bits.bits(), self.signed(bits))
            }
            Operand::Literal(Literal::Float(bits)) => {
                let format = Type::scalar(bits.bits()).float_format().filter(|_| bits.bits() <= 64);
                let float = |format| gisel_ir::Operand::Float {
                    bits: model.value(bits).low() as u64,
                    format,
                };
                format.map_or("fp128 0xL0".into(), |it| {
                    Function::new(self.stated.target.clone()).operand_text(float(it))
                })
            }
            Operand::Literal(Literal::Predicate(number)) => model
                .value(number)
                .to()
                .and_then(Predicate::from_number)
                .map_or("", Predicate::text)
                .into(),
            Operand::Literal(Literal::Name(_)) if inst.opcode.family() == Family::Branch => {
                "%bb.2".into()
            }
            Operand::Literal(ref literal) => {
                literal.terms().first().map(|&it| self.signed(it)).unwrap_or_default()
            }
        };
        let inputs = Vec::from_iter(inst.inputs.iter().map(input)).join(", ");
        let flags = inst
            .flags
            .iter()
            .filter(|it| (Flags::POISON | Flags::FAST_MATH).contains(*it.0) && model.holds(*it.1));
        let flags =
            String::from_iter(flags.flat_map(|it| it.0.names()).flat_map(|name| [name, " "]));
        // These types have no kinds, so a cast between an integer and a float changes nothing.
        let opcode = if inst.opcode == Opcode::G_BITCAST { Opcode::COPY } else { inst.opcode };
        let mut line = format!(
            "{results}{}{flags}{} {inputs}",
            if results.is_empty() { "" } else { " = " },
            self.stated.name(opcode)
        );
        if let Some(access) = inst.access {
            let kind = match inst.opcode {
                Opcode::G_STORE | Opcode::G_INDEXED_STORE => "store",
                opcode if opcode.family() == Family::Atomic => "load store",
                _ => "load",
            };
            let volatile = if model.holds(access.volatile) { "volatile " } else { "" };
            let ordering = match model.holds(access.ordering) {
                true => format!(" {}", self.ordering(access.ordering)),
                false => String::new(),
            };
            let align = 1_u32 << model.value(access.align_log2).low().min(16);
            _ = write!(line, " :: ({volatile}{kind}{ordering} ({}), align {align})", access.ty);
        }
        line
    }

    fn ordering(&self, number: Term) -> &'static str {
        let is_it = |it: &&AtomicOrdering| self.model.value(number) == (**it as u8).into();
        AtomicOrdering::ALL.iter().find(is_it).map_or("", |it| it.text())
    }

    /// The instructions that the rule builds. Those that they read have the model's junk above them.
    fn selected(&mut self) -> Vec<String> {
        let (mut lines, target, first_free) =
            (Vec::new(), self.stated.target, self.program.registers.len());
        for reg @ RegId(at) in (0..first_free).map(RegId) {
            let Some(wide) = self.wide(reg) else { continue };
            let (name, bits, own) =
                (self.register(reg), wide.bits(), self.program.ty(reg).element_bits());
            lines.push(format!(
                "%junk{at}:_(s{bits}) = G_CONSTANT i{bits} {}",
                self.signed(wide.lshr(wide.like(own)).shl(wide.like(own)))
            ));
            lines.push(format!("%low{at}:_(s{bits}) = G_ZEXT {name}"));
            lines.push(format!("%wide{at}:_(s{bits}) = G_OR %junk{at}, %low{at}"));
        }
        for (position, inst) in self.built.insts.iter().enumerate() {
            let instr = target.instr(inst.opcode);
            let defs = instr.map_or(1, |it| it.signature.defs.into()).min(inst.operands.len());
            let physical = |reg| format!("${}", target.reg_name(reg).unwrap_or("noreg"));
            let mut operands = Vec::new();
            for (at, &given) in inst.operands.iter().enumerate() {
                operands.push(match given {
                    Given::OrZero(_, is_zero, zero) if self.model.holds(is_zero) => physical(zero),
                    Given::OrZero(reg, ..) => self.virtual_register(Virtual::Matched(reg), false),
                    Given::Virtual(register, SubReg::NONE) => {
                        self.virtual_register(register, at < defs)
                    }
                    Given::Virtual(register, sub) => {
                        format!(
                            "{}.{}",
                            self.virtual_register(register, false),
                            target.sub_reg_name(sub).unwrap_or("")
                        )
                    }
                    Given::Undefined(register) => {
                        format!("undef {}", self.virtual_register(register, true))
                    }
                    Given::Physical(reg) => physical(reg),
                    Given::Number(number) => self.signed(number),
                    Given::Index(sub) => {
                        format!("%subreg.{}", target.sub_reg_name(sub).unwrap_or(""))
                    }
                    Given::Name(name, _) => {
                        let mut addresses = self
                            .program
                            .insts
                            .iter()
                            .filter(|it| it.inputs == [Operand::Literal(Literal::Name(name))]);
                        match (
                            self.comparison.symbols.get(&(position, at)),
                            addresses.find_map(|it| it.results.first()),
                        ) {
                            (Some(&number), _) => self.signed(number),
                            (_, Some(&address))
                                if !self.program.insts[0].results.contains(&address) =>
                            {
                                self.register(address)
                            }
                            (_, Some(_)) => self.signed(name),
                            _ => "%bb.2".into(),
                        }
                    }
                });
            }
            let inputs = operands.split_off(defs).join(", ");
            let equals = if defs == 0 { "" } else { " = " };
            lines.push(format!(
                "{}{equals}{} {inputs}",
                operands.join(", "),
                self.stated.name(inst.opcode)
            ));
        }
        lines
    }

    fn virtual_register(&mut self, register: Virtual, is_def: bool) -> String {
        match register {
            Virtual::Matched(reg) if is_def => self.typed(reg),
            Virtual::Matched(reg) if self.wide(reg).is_some() => format!("%wide{}", reg.0),
            Virtual::Matched(reg) if self.program.insts[0].results.contains(&reg) => self.name(reg),
            Virtual::Matched(reg) => self.register(reg),
            Virtual::Temporary(temp) => {
                let class = self
                    .built
                    .classes
                    .get(&register)
                    .and_then(|&it| self.stated.target.class_name(it));
                let name = format!("%{}", self.program.registers.len() + usize::from(temp));
                class.filter(|_| is_def).map_or(name.clone(), |class| format!("{name}:{class}"))
            }
        }
    }

    /// A branch goes to the last of three blocks, each of which shows that it is reached.
    fn function(&self, mut lines: Vec<String>) -> Result<Function, gisel_mir::Error> {
        let root = &self.program.insts[0];
        lines.extend(root.results.iter().map(|&reg| format!("FAKE_USE {}", self.name(reg))));
        let mut lines = [self.common.clone(), lines].concat();
        let branches = matches!(root.opcode, Opcode::G_BR | Opcode::G_BRCOND);
        if branches {
            lines.insert(0, "successors: %bb.1, %bb.2".into());
        }
        let mut text = String::from_iter(lines.iter().map(|line| format!("    {line}\n")));
        if branches {
            text += "  bb.1:\n    FAKE_USE 1\n  bb.2:\n    FAKE_USE 2\n";
        }
        let bits = self.stated.pointer_bits;
        let text = format!(
            "--- |\n  target datalayout = \"p:{bits}:{bits}\"\n  define void @f() {{ ret void }}\n...\n---\nname: f\nbody: |\n  bb.0:\n{text}...\n"
        );
        let mut function = Function::new(Arc::new(self.stated.target.clone()));
        for document in Reader::new(text.as_bytes())? {
            function.read(document?)?;
        }
        Ok(function)
    }

    fn addresses(&self, touch: &Touch) -> impl Iterator<Item = u64> + use<> {
        let first = self.model.value(touch.address).low() as u64;
        (0..touch.size.into()).map(move |at| first.wrapping_add(at))
    }

    fn cause(&self, fault: &Fault) -> String {
        let both = |old: String, new: String| format!("original:  {old}\nrewritten: {new}");
        match *fault {
            Fault::Immediate(Requirement { opcode, operand, .. }) => match operand {
                Some((at, value)) => format!(
                    "operand {at} of {} cannot be {}",
                    self.stated.name(opcode),
                    self.signed(value)
                ),
                None => format!("{} cannot encode its immediates", self.stated.name(opcode)),
            },
            Fault::Result(reg, old, new) => {
                let value = |term: Option<Term>| {
                    format!(
                        "{} = {}",
                        self.name(reg),
                        term.map_or("nothing".into(), |it| self.show(it))
                    )
                };
                both(value(Some(old)), value(new))
            }
            Fault::Byte(address, old, new) => {
                let stores = |byte| {
                    format!(
                        "leaves {:#04x} at {:#x}",
                        self.model.value(byte).low(),
                        self.model.value(address).low()
                    )
                };
                both(stores(old), stores(new))
            }
            Fault::Accesses(ref old, ref new) => {
                let one = |touch: &Touch| {
                    let verb = if touch.stored.is_some() { "writes" } else { "reads" };
                    format!(
                        "{verb} {} at {:#x}",
                        crate::plural(touch.size as usize, "byte"),
                        self.model.value(touch.address).low()
                    )
                };
                let all = |touches: &[Touch]| match touches {
                    [] => "touches no memory".into(),
                    _ => Vec::from_iter(touches.iter().map(one)).join(", "),
                };
                both(all(old), all(new))
            }
            Fault::Ordering(wanted) => format!(
                "the access is {}, and no one instruction gives it that",
                self.ordering(wanted)
            ),
            Fault::Exit(old, new) => {
                let way = |exit: Exit| match self.model.value(exit.way).low() as u8 {
                    Exit::ON => "falls through".into(),
                    Exit::BRANCH => "branches".into(),
                    Exit::JUMP => format!("jumps to {:#x}", self.model.value(exit.to).low()),
                    _ => "traps".into(),
                };
                both(way(old), way(new))
            }
        }
    }
}
