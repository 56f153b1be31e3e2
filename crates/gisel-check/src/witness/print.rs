//! Writes a finished sketch as the body of a MIR function.

use super::Attempt;
use super::sketch::{Inst, Kind, ValueId};
use gisel_ir::{AtomicOrdering, Bank, Intrinsic, Opcode, Predicate, Properties, Type};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// What a function refers to outside its body: the text of a reference, and what it needs.
pub(super) const FUNCTION_PARTS: [(&str, &str); 3] = [
    ("%stack.0", "stack:\n  - { id: 0, size: 16, alignment: 16 }\n"),
    ("%const.0", "constants:\n  - { id: 0, value: 'i64 1234567890123', alignment: 8 }\n"),
    (
        "%jump-table.0",
        "jumpTable:\n  kind: block-address\n  entries:\n    - { id: 0, blocks: [ '%bb.2' ] }\n",
    ),
];

/// As [`FUNCTION_PARTS`], for the module.
pub(super) const MODULE_PARTS: [(&str, &str); 6] = [
    ("@local", "@local = internal global i64 0, align 16"),
    ("@shared", "@shared = external global i64"),
    ("@weak", "@weak = extern_weak global i64"),
    ("@thread_own", "@thread_own = internal thread_local(localexec) global i64 0"),
    ("@thread_shared", "@thread_shared = external thread_local(initialexec) global i64"),
    ("@labelled", "define void @labelled() {\n    br label %here\n  here:\n    ret void\n  }"),
];

struct Printer<'p, 'a> {
    attempt: &'p mut Attempt<'a>,
    /// The number of each register that has been defined.
    numbers: FxHashMap<ValueId, usize>,
    next: usize,
    /// How many physical registers of each bank have been read.
    taken: FxHashMap<Bank, usize>,
    text: String,
}

/// The lines of `bb.0` and of any blocks after it.
pub(super) fn body(attempt: &mut Attempt<'_>) -> Option<String> {
    let (numbers, taken, text) = (FxHashMap::default(), FxHashMap::default(), "  bb.0:\n".into());
    let mut printer = Printer { attempt, numbers, next: 0, taken, text };
    printer.inst(0)?;
    let root = printer.attempt.sketch.insts[0].clone();
    printer.taken.clear();
    for &result in &root.operands[..root.defs] {
        if !printer.attempt.sketch.values[result].unused {
            printer.keep(result)?;
        }
    }
    if ["%bb.", "%jump-table."].iter().any(|reference| printer.text.contains(reference)) {
        printer.text += "\n  bb.1:\n\n  bb.2:\n";
    }
    Some(printer.text)
}

impl Printer<'_, '_> {
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        _ = writeln!(self.text, "    {line}");
    }

    /// `%3:gpr(s64)`, for a new register.
    fn fresh(&mut self, bank: Option<Bank>, ty: Type) -> (usize, String) {
        let bank = bank.and_then(|bank| self.attempt.target.bank_name(bank)).unwrap_or("_");
        self.next += 1;
        (self.next - 1, format!("%{}:{bank}({ty})", self.next - 1))
    }

    fn result(&mut self, id: ValueId) -> Option<String> {
        let value = &self.attempt.sketch.values[id];
        let (number, text) = self.fresh(value.bank, value.ty?);
        self.numbers.insert(id, number);
        Some(text)
    }

    /// The next physical register for a value, and the width that it has beyond the value's.
    fn carrier(&mut self, id: ValueId) -> Option<(String, Option<u32>)> {
        let Attempt { target, features, habits, .. } = *self.attempt;
        let value = &self.attempt.sketch.values[id];
        let (bank, ty) = (value.bank?, value.ty?);
        let (regs, bits) = habits.carriers(features, bank, ty)?;
        let taken = self.taken.entry(bank).or_default();
        *taken += 1;
        let wider = Some(bits).filter(|&bits| !ty.is_scalable() && u64::from(bits) != ty.bits());
        Some((format!("${}", target.reg_name(regs[(*taken - 1) % regs.len()])?), wider))
    }

    /// Defines a register that the rule takes as it comes.
    fn input(&mut self, id: ValueId) -> Option<()> {
        let value = self.attempt.sketch.values[id].clone();
        let source = match self.carrier(id) {
            Some((reg, None)) => format!("COPY {reg}"),
            Some((reg, Some(bits))) if value.ty?.is_scalar() => {
                let (number, wide) = self.fresh(value.bank, Type::scalar(bits));
                self.line(format_args!("{wide} = COPY {reg}"));
                format!("G_TRUNC %{number}")
            }
            _ if value.bank.is_none() => format!("COPY $in{}", self.next),
            _ => "G_IMPLICIT_DEF".to_owned(),
        };
        let result = self.result(id)?;
        self.line(format_args!("{result} = {source}"));
        Some(())
    }

    /// Uses a result, so that it is not dead. An extension here might be matched with the root.
    fn keep(&mut self, id: ValueId) -> Option<()> {
        let number = *self.numbers.get(&id)?;
        match self.carrier(id) {
            Some((reg, None)) => self.line(format_args!("{reg} = COPY %{number}")),
            Some((reg, Some(_))) => self.line(format_args!("{reg} = KILL %{number}")),
            None => self.line(format_args!("FAKE_USE %{number}")),
        }
        Some(())
    }

    /// Writes an instruction, after all that it reads.
    fn inst(&mut self, at: usize) -> Option<()> {
        let inst = self.attempt.sketch.insts[at].clone();
        let (results, inputs) = inst.operands.split_at(inst.defs);
        for &id in inputs {
            let value = &mut self.attempt.sketch.values[id];
            if value.kind == Kind::Reg && !self.numbers.contains_key(&id) {
                // Taking the definition ends the descent in a rule that reads its own result.
                match value.def.take() {
                    Some(def) => self.inst(def)?,
                    None => self.input(id)?,
                }
            }
        }
        let inputs =
            inputs.iter().map(|&id| self.operand(&inst, id)).collect::<Option<Vec<_>>>()?;
        let results = results.iter().map(|&id| self.result(id)).collect::<Option<Vec<_>>>()?;
        let mut words: Vec<String> = Vec::new();
        words.extend((!results.is_empty()).then(|| format!("{} =", results.join(", "))));
        words.extend(inst.flags.names().map(str::to_owned));
        words.push(self.attempt.target.opcode_name(inst.opcode)?.to_owned());
        words.extend((!inputs.is_empty()).then(|| inputs.join(", ")));
        words.extend(self.memory(&inst));
        self.line(format_args!("{}", words.join(" ")));
        Some(())
    }

    fn operand(&mut self, inst: &Inst, id: ValueId) -> Option<String> {
        let Attempt { sketch, habits, dice, .. } = &mut *self.attempt;
        let (number, bits) = (sketch.values[id].number, sketch.width(id));
        Some(match sketch.values[id].kind {
            Kind::Reg => format!("%{}", self.numbers.get(&id)?),
            Kind::Imm | Kind::Open => number?.to_string(),
            Kind::Int if bits == 1 => format!("i1 {}", number? != 0),
            Kind::Int => format!("i{bits} {}", number?),
            Kind::Float => float(number? as u64, bits)?,
            Kind::Predicate => Predicate::from_number(number?)?.text().to_owned(),
            Kind::Block => "%bb.2".to_owned(),
            Kind::Intrinsic => {
                format!("intrinsic(@{})", habits.intrinsic_name(Intrinsic(number? as u64))?)
            }
            Kind::Mask => {
                let lanes = |at: usize| sketch.values[inst.operands[at]].ty.map(Type::lanes);
                let (count, range) = (lanes(0)?, 2 * lanes(1)?);
                let (start, step) =
                    (dice.below(range as usize) as u32, dice.pick(&[1, 0, 2, range - 1])?);
                let mask = (0..count).map(|lane| ((start + lane * step) % range).to_string());
                format!("shufflemask({})", mask.collect::<Vec<_>>().join(", "))
            }
            Kind::Symbol => match inst.opcode {
                Opcode::G_FRAME_INDEX => FUNCTION_PARTS[0].0,
                Opcode::G_CONSTANT_POOL => FUNCTION_PARTS[1].0,
                Opcode::G_JUMP_TABLE | Opcode::G_BRJT => FUNCTION_PARTS[2].0,
                Opcode::G_BLOCK_ADDR => "blockaddress(@labelled, %ir-block.here)",
                _ => dice.pick(&MODULE_PARTS[..5])?.0,
            }
            .to_owned(),
        })
    }

    /// `:: (load (s32))`, for an instruction that needs it.
    fn memory(&mut self, inst: &Inst) -> Option<String> {
        use AtomicOrdering as O;
        let Attempt { sketch, target, dice, .. } = &mut *self.attempt;
        let (memory, properties) = (&inst.memory, target.properties(inst.opcode));
        let name = target.opcode_name(inst.opcode)?;
        let (loads, stores) =
            (properties.contains(Properties::MAY_LOAD), properties.contains(Properties::MAY_STORE));
        let is_atomic = name.starts_with("G_ATOMIC");
        if !(memory.checked || is_atomic || loads != stores && !name.contains("TRAP")) {
            return None;
        }
        let types = || inst.operands.iter().filter_map(|&id| sketch.values[id].ty);
        let at = usize::from(inst.opcode == Opcode::G_INDEXED_STORE);
        let (held, narrower) = match memory.against {
            Some((id, narrower)) => (sketch.values[id].ty?, narrower),
            None => (types().nth(at)?, name.ends_with("EXTLOAD")),
        };
        let narrow: Vec<u64> = [8, 16, 32].into_iter().filter(|&bits| bits < held.bits()).collect();
        let bits =
            memory.bits.or_else(|| dice.pick(&narrow).filter(|_| narrower)).unwrap_or(held.bits());
        let ty = match u32::try_from(bits).ok()? {
            _ if bits == held.bits() => held,
            bits if held.is_vector() && bits % held.lanes() == 0 => {
                held.with_element(Type::scalar(bits / held.lanes()))
            }
            bits => Type::scalar(bits),
        };

        let possible = |&ordering: &O| match ordering {
            O::NotAtomic | O::Unordered => !is_atomic,
            O::Acquire => loads,
            O::Release => stores,
            O::AcquireRelease => loads && stores,
            _ => true,
        };
        let allowed = O::ALL.iter().copied().filter(possible);
        let mut allowed =
            allowed.filter(|&ordering| memory.orderings.iter().all(|set| set.contains(ordering)));
        let ordering = allowed.next()?;

        let mut text = String::from(":: (");
        text += match (loads, stores) {
            (true, false) => "load",
            (false, _) => "store",
            (true, true) => "load store",
        };
        if ordering != O::NotAtomic {
            _ = write!(text, " {}", ordering.text());
        }
        if name.contains("CMPXCHG") {
            text += " monotonic";
        }
        _ = write!(text, " ({ty})");
        if memory.align > bits.div_ceil(8) {
            _ = write!(text, ", align {}", memory.align.next_power_of_two());
        }
        if let Some(space @ 1..) = types().rfind(|ty| ty.is_pointer()).and_then(Type::address_space)
        {
            _ = write!(text, ", addrspace {space}");
        }
        Some(text + ")")
    }
}

/// LLVM writes a `float` as the bits of the equal `double`.
fn float(bits: u64, width: u32) -> Option<String> {
    Some(match width {
        16 => format!("half 0xH{:04X}", bits as u16),
        32 => format!("float 0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
        64 => format!("double 0x{bits:016X}"),
        80 => format!("x86_fp80 0xK{bits:020X}"),
        128 => format!("fp128 0xL{bits:016X}{:016X}", 0),
        _ => return None,
    })
}
