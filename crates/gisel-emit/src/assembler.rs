//! Turns an instruction or a request into bytes, by its encoding or by the first expansion that fits.
//!
//! One search serves short forms, pseudo-instructions, large offsets and far branches: each candidate
//! is encoded, and dropped if an operand does not fit.

use crate::machine::Machine;
use crate::{Arg, Cause, Encoded, Misfit, Patch, Referent, Relocation, Route, Trap};
use arrayvec::ArrayVec;
use gisel_bytecode::emission::{Emission, Expansion, Mnemonic, Purpose, Source, Step, Test};
use gisel_ir::{Name, Opcode};

/// The explicit operands of one instruction.
pub(crate) type Args = ArrayVec<Arg, { Emission::MAX_OPERANDS }>;

/// How deeply expansions may nest.
const MAX_DEPTH: u32 = 8;
/// How many expansions one instruction may try, so that those that lead to each other end soon.
const MAX_TRIES: u32 = 4096;
/// How often an expansion is encoded until its labels stand still.
const MAX_ROUNDS: usize = 4;

/// Whether the condition flags hold a value that a later instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flags {
    Live,
    Dead,
}

pub(crate) struct Assembler<'a> {
    machine: &'a Machine,
    pub(crate) out: &'a mut Encoded,
    /// See [`Code::names`](crate::Code::names).
    pub(crate) names: &'a mut Vec<Name>,
    depth: u32,
    tries: u32,
}

impl<'a> Assembler<'a> {
    pub(crate) fn new(
        machine: &'a Machine,
        out: &'a mut Encoded,
        names: &'a mut Vec<Name>,
    ) -> Self {
        Assembler { machine, out, names, depth: 0, tries: 0 }
    }

    /// Appends what stands for an instruction or a request, or else nothing.
    pub(crate) fn try_emit(
        &mut self,
        of: Mnemonic,
        args: &[Arg],
        flags: Flags,
    ) -> Result<(), Misfit> {
        self.tries = 0;
        self.search(of, args, flags)
    }

    /// The same, by the expansions for one purpose alone.
    pub(crate) fn try_as(
        &mut self,
        purpose: Purpose,
        of: Mnemonic,
        args: &[Arg],
        flags: Flags,
    ) -> Result<(), Misfit> {
        self.tries = 0;
        self.expand(purpose, of, args, flags)
    }

    #[inline]
    fn search(&mut self, of: Mnemonic, args: &[Arg], flags: Flags) -> Result<(), Misfit> {
        self.expand(Purpose::Shorten, of, args, flags)
            .or_else(|_| match of {
                Mnemonic::Inst { opcode } => self.encode(opcode, args),
                Mnemonic::Request { .. } => Err(Misfit),
            })
            .or_else(|_| self.expand(Purpose::EmitAs, of, args, flags))
    }

    /// Appends an instruction by its own encoding, or else nothing.
    pub(crate) fn encode(&mut self, opcode: Opcode, args: &[Arg]) -> Result<(), Misfit> {
        let (machine, start) = (self.machine, self.out.bytes.len());
        let facts = machine.instr(opcode).ok_or(Misfit)?;
        let encoded = match (&facts.encoding, &machine.encoder) {
            (Some(encoding), _) => machine.encode_fields(opcode, encoding, args, self.out),
            (_, Some(it)) if !facts.encoded_as.is_empty() => it.encode(opcode, args, self.out),
            _ => return Err(Misfit),
        };
        encoded.inspect_err(|_| self.out.truncate(start))
    }

    #[inline]
    fn expand(
        &mut self,
        purpose: Purpose,
        of: Mnemonic,
        args: &[Arg],
        flags: Flags,
    ) -> Result<(), Misfit> {
        let machine = self.machine;
        let applies = |it: &&Expansion| {
            (flags == Flags::Dead || !it.changes_flags)
                && it.tests.iter().all(|test| holds(machine, test, args))
        };
        let mut candidates = machine.expansions(of, purpose).iter().filter(applies);
        candidates.find_map(|it| self.apply(it, args, flags).ok()).ok_or(Misfit)
    }

    fn apply(&mut self, expansion: &Expansion, args: &[Arg], flags: Flags) -> Result<(), Misfit> {
        if self.depth == MAX_DEPTH || self.tries == MAX_TRIES {
            return Err(Misfit);
        }
        (self.depth, self.tries) = (self.depth + 1, self.tries + 1);
        let start = self.out.bytes.len();
        // A branch to a later label is first encoded as if that were at the start.
        let mut labels = [start as i64; Emission::MAX_LABELS];
        let mut outcome = Err(Misfit);
        for _ in 0..MAX_ROUNDS {
            let guessed = labels;
            let encoded = self.steps(expansion, args, flags, &mut labels);
            if encoded.is_ok() && labels == guessed {
                outcome = Ok(());
                break;
            }
            self.out.truncate(start);
            if encoded.is_err() {
                break;
            }
        }
        self.depth -= 1;
        outcome
    }

    fn steps(
        &mut self,
        expansion: &Expansion,
        args: &[Arg],
        flags: Flags,
        labels: &mut [i64],
    ) -> Result<(), Misfit> {
        let steps = &expansion.steps;
        for (at, step) in steps.iter().enumerate() {
            let offset = self.out.bytes.len() as u32;
            match step {
                Step::Emit { mnemonic, operands } => {
                    let mut own = Args::new();
                    for source in operands {
                        own.push(self.argument(source, args, labels).ok_or(Misfit)?);
                    }
                    // A later step may read the flags.
                    let flags = if at + 1 == steps.len() { flags } else { Flags::Live };
                    match *mnemonic {
                        Mnemonic::Inst { opcode } if *mnemonic == expansion.of && *own == *args => {
                            self.encode(opcode, args)?;
                        }
                        other => self.search(other, &own, flags)?,
                    }
                }
                Step::Label { label } => labels[usize::from(*label)] = offset.into(),
                Step::Bytes { bytes } => self.out.bytes.extend_from_slice(bytes),
                Step::TrapSite { code } => match self.argument(code, args, labels) {
                    Some(Arg::Imm(code)) => self.out.traps.push(Trap { offset, code }),
                    _ => return Err(Misfit),
                },
                &Step::Relocate { elf_type, ref symbol } => {
                    let Some(Arg::Symbol { to, addend, .. }) = self.argument(symbol, args, labels)
                    else {
                        return Err(Misfit);
                    };
                    let (addend, route, patch) = (addend.into(), Route::Direct, Patch::Nothing);
                    let relocation = Relocation { offset, elf_type, to, addend, route, patch };
                    self.out.relocations.push(relocation);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn argument(&mut self, source: &Source, args: &[Arg], labels: &[i64]) -> Option<Arg> {
        let given = |operand: u8| args.get(usize::from(operand)).copied();
        Some(match *source {
            Source::Operand { operand } => given(operand)?,
            Source::Register { reg } => reg.into(),
            Source::Number { value } => value.into(),
            Source::Computed { ref value } => self.machine.evaluate(value, args)?.into(),
            Source::InClass { operand, class } => match given(operand)? {
                Arg::Reg(reg) => self.machine.name_in(class, reg)?.into(),
                _ => return None,
            },
            Source::WithFlags { operand, flags } => match given(operand)? {
                Arg::Symbol { to, addend, .. } => Arg::Symbol { to, addend, flags },
                _ => return None,
            },
            Source::Label { label } => Arg::Label(labels[usize::from(label)]),
            Source::Named { ref name, flags } => {
                self.names.push(name.into());
                Arg::Symbol { to: Referent::Name(self.names.len() as u32 - 1), addend: 0, flags }
            }
        })
    }
}

#[inline]
fn holds(machine: &Machine, test: &Test, args: &[Arg]) -> bool {
    let given = |operand: u8| args.get(usize::from(operand)).copied();
    match *test {
        Test::InClass { operand, class } => {
            matches!(given(operand), Some(Arg::Reg(reg)) if machine.is_in(class, reg))
        }
        Test::IsRegister { operand, reg } => given(operand) == Some(reg.into()),
        Test::IsNumber { operand, value } => given(operand) == Some(value.into()),
        Test::IsSameAs { operand, other } => match (given(operand), given(other)) {
            (Some(Arg::Reg(a)), Some(Arg::Reg(b))) => machine.whole(a) == machine.whole(b),
            (a, b) => a == b,
        },
        Test::HasFlags { operand, flags: wanted } => {
            matches!(given(operand), Some(Arg::Symbol { flags, .. }) if flags == wanted)
        }
        Test::Holds { ref condition } => {
            machine.evaluate(condition, args).is_some_and(|it| it != 0)
        }
    }
}

impl Machine {
    /// Whether an expansion for this purpose matches, whether or not it fits.
    pub(crate) fn matches(&self, purpose: Purpose, of: Mnemonic, args: &[Arg]) -> bool {
        let mut all = self.expansions(of, purpose).iter();
        all.any(|it| it.tests.iter().all(|test| holds(self, test, args)))
    }

    /// The error for what nothing fits.
    #[cold]
    pub(crate) fn misfit(&self, of: Mnemonic, args: &[Arg]) -> Cause {
        let target = self.target();
        let shown = |arg: &Arg| match *arg {
            Arg::Reg(reg) => format!(" ${}", target.reg_name(reg).unwrap_or("noreg")),
            Arg::Imm(value) => format!(" {value}"),
            Arg::Label(place) => format!(" label({place:+})"),
            Arg::Symbol { flags, .. } => {
                format!(" symbol({})", target.target_flags_text(flags).unwrap_or(""))
            }
        };
        let name = match of {
            Mnemonic::Inst { opcode } => target.opcode_name(opcode).unwrap_or("?"),
            Mnemonic::Request { request } => request.name(),
        };
        Cause::Encoding(name.to_owned() + &args.iter().map(shown).collect::<Vec<_>>().join(","))
    }
}
