//! Encodes x86-64 by `iced-x86`. Each instruction's `GIEncodedAs` names a `Code` of that crate's.

mod forms;

use alloc::{boxed::Box, vec::Vec};
use forms::{Form, Kind, Registers};
use gisel_emit::{Arg, EmitError, Encoded, Encoder, Misfit, Patch, Relocation, Route};
use gisel_vm::{Opcode, Target, TargetFlags};
use iced_x86::{Code, Instruction, OpKind, Register};

/// Where in an instruction a symbol stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    /// A displacement from the next instruction.
    Relative,
    /// The same, in an instruction that a linker may turn into `LEA`.
    RelativeLoad,
    Branch,
    Signed32,
    Unsigned32,
    Whole,
}

/// For a symbol's target flags and its field: the relocation's number in ELF, and how it is filled in.
const RELOCATIONS: [(&str, Field, u32, Route, Patch); 13] = {
    use self::Field::*;
    use {Patch::*, Route::*};
    [
        ("", Whole, 1, Direct, Unsigned(8)),
        ("", Relative, 2, Direct, Distance(4)),
        ("", Branch, 4, Call, Distance(4)),
        ("x86-plt", Branch, 4, Call, Distance(4)),
        ("x86-gotpcrel", RelativeLoad, 42, Got, Distance(4)),
        ("x86-gotpcrel", Relative, 9, Got, Distance(4)),
        ("", Unsigned32, 10, Direct, Unsigned(4)),
        ("", Signed32, 11, Direct, Signed(4)),
        ("x86-tlsgd", Relative, 19, Direct, ByLinker),
        ("x86-tlsld", Relative, 20, Direct, ByLinker),
        ("x86-dtpoff", Signed32, 21, Direct, ByLinker),
        ("x86-gottpoff", Relative, 22, Direct, ByLinker),
        ("x86-tpoff", Signed32, 23, Direct, ByLinker),
    ]
};

struct Iced {
    /// For each of the table's own opcodes.
    forms: Vec<Option<Form>>,
    registers: Registers,
    /// The flags of each of [`RELOCATIONS`], if the target has them.
    flags: [Option<TargetFlags>; RELOCATIONS.len()],
}

/// `names` has the `GIEncodedAs` of each of the target's own opcodes.
pub(crate) fn encoder(target: &Target, names: &[&str]) -> Result<Box<dyn Encoder>, EmitError> {
    let flags = RELOCATIONS.map(|(text, ..)| match text {
        "" => Some(TargetFlags::NONE),
        _ => target.target_flags(text),
    });
    let (forms, registers) = (forms::link(target, names)?, Registers::new(target));
    Ok(Box::new(Iced { forms, registers, flags }))
}

/// An instruction that is being put together.
struct Draft {
    inst: Instruction,
    /// The symbols of its displacement and of its immediate or branch.
    symbols: [Option<(Arg, Field)>; 2],
}

impl Encoder for Iced {
    fn encode(&self, opcode: Opcode, args: &[Arg], out: &mut Encoded) -> Result<(), Misfit> {
        let own = opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index());
        let form = self.forms.get(own).and_then(Option::as_ref).ok_or(Misfit)?;
        let here = out.bytes.len();
        let Draft { inst, symbols } = self.draft(form, args, here).ok_or(Misfit)?;
        let mut encoder = iced_x86::Encoder::new(64);
        encoder.set_buffer(core::mem::take(&mut out.bytes));
        let length = encoder.encode(&inst, here as u64);
        out.bytes = encoder.take_buffer();
        let end = here + length.map_err(|_| Misfit)?;

        for (at, symbol) in symbols.into_iter().enumerate() {
            let Some((Arg::Symbol { to, addend, flags }, field)) = symbol else { continue };
            let offsets = encoder.get_constant_offsets();
            let start = here + [offsets.displacement_offset(), offsets.immediate_offset()][at];
            let find = |field| {
                let mut rows = RELOCATIONS.iter().zip(self.flags);
                rows.find(|(row, own)| row.1 == field && *own == Some(flags)).map(|it| *it.0)
            };
            let general = (field == Field::RelativeLoad).then_some(Field::Relative);
            let (.., elf_type, route, patch) =
                find(field).or_else(|| find(general?)).ok_or(Misfit)?;
            let is_relative =
                matches!(field, Field::Relative | Field::RelativeLoad | Field::Branch);
            let addend = i64::from(addend) - if is_relative { (end - start) as i64 } else { 0 };
            out.bytes[start..start + 4].fill(0);
            out.relocations.push(Relocation {
                offset: start as u32,
                elf_type,
                to,
                addend,
                route,
                patch,
            });
        }
        Ok(())
    }
}

impl Iced {
    fn draft(&self, form: &Form, args: &[Arg], here: usize) -> Option<Draft> {
        let mut draft = Draft { inst: Instruction::default(), symbols: [None; 2] };
        let condition = match args.last() {
            Some(&Arg::Imm(condition)) if form.codes.len() > 1 => condition.try_into().ok()?,
            _ => 0,
        };
        draft.inst.set_code(*form.codes.get::<usize>(condition)?);
        draft.inst.set_has_lock_prefix(form.is_locked);
        for (at, &(kind, first)) in (0..).zip(&form.operands) {
            let (args, inst) = (args.get(usize::from(first)..)?, &mut draft.inst);
            match (kind, args) {
                (Kind::Fixed(register), _) => inst.set_op_register(at, register),
                (Kind::Register(bits), &[Arg::Reg(reg), ..]) => {
                    inst.set_op_register(at, self.registers.get(reg, bits)?);
                }
                (Kind::Memory, _) => self.memory(&mut draft, at, args)?,
                (Kind::Immediate(kind), &[value, ..]) => {
                    immediate(&mut draft, form, at, kind, value)?
                }
                (Kind::Branch { is_short }, &[to, ..]) => {
                    let place = match to {
                        Arg::Label(place) if is_short => {
                            i8::try_from(place - here as i64 - 2).ok().map(|_| place)?
                        }
                        Arg::Label(place) => place,
                        Arg::Symbol { .. } if !is_short => {
                            draft.symbols[1] = Some((to, Field::Branch));
                            here as i64
                        }
                        _ => return None,
                    };
                    inst.set_op_kind(at, OpKind::NearBranch64);
                    inst.set_near_branch64(place as u64);
                }
                _ => return None,
            }
        }
        Some(draft)
    }

    fn memory(&self, draft: &mut Draft, at: u32, args: &[Arg]) -> Option<()> {
        let &[Arg::Reg(base), Arg::Imm(scale), Arg::Reg(index), offset, Arg::Reg(segment), ..] =
            args
        else {
            return None;
        };
        let [base, index, segment] = [base, index, segment].map(|reg| self.registers.get(reg, 64));
        let (base, inst) = (base?, &mut draft.inst);
        inst.set_op_kind(at, OpKind::Memory);
        inst.set_memory_base(base);
        inst.set_memory_index(index?);
        inst.set_memory_index_scale(matches!(scale, 1 | 2 | 4 | 8).then_some(scale as u32)?);
        inst.set_segment_prefix(segment?);
        // A size of 1 asks for the shortest, and one of 8 for 32 bits.
        let size = match offset {
            Arg::Imm(offset) if base != Register::RIP => {
                inst.set_memory_displacement64(i64::from(i32::try_from(offset).ok()?) as u64);
                if base == Register::None { 8 } else { (offset != 0).into() }
            }
            Arg::Symbol { .. } => {
                let field = match base {
                    Register::RIP if inst.code() == Code::Mov_r64_rm64 => Field::RelativeLoad,
                    Register::RIP => Field::Relative,
                    _ => Field::Signed32,
                };
                draft.symbols[0] = Some((offset, field));
                8
            }
            _ => return None,
        };
        inst.set_memory_displ_size(size);
        Some(())
    }
}

fn immediate(draft: &mut Draft, form: &Form, at: u32, mut kind: OpKind, value: Arg) -> Option<()> {
    let inst = &mut draft.inst;
    let value = match (value, kind) {
        (Arg::Imm(value), _) => {
            let fits = |bits: u32| (-1 << (bits - 1)..1 << bits).contains(&value);
            let signed = match kind {
                OpKind::Immediate8 => fits(8).then_some((value as i8).into())?,
                OpKind::Immediate16 => fits(16).then_some((value as i16).into())?,
                OpKind::Immediate32 => fits(32).then_some((value as i32).into())?,
                OpKind::Immediate32to64 => i32::try_from(value).ok()?.into(),
                _ => value,
            };
            let is_accumulator = inst.op0_kind() == OpKind::Register
                && matches!(
                    inst.op0_register(),
                    Register::AL | Register::AX | Register::EAX | Register::RAX
                );
            match (form.by_one, form.short, form.accumulator) {
                (Some(code), ..) if signed == 1 => inst.set_code(code),
                (_, Some((code, short)), _) if i8::try_from(signed).is_ok() => {
                    inst.set_code(code);
                    kind = short;
                }
                (.., Some(code)) if is_accumulator => inst.set_code(code),
                _ => {}
            }
            signed
        }
        (Arg::Symbol { .. }, _) => {
            let field = match kind {
                OpKind::Immediate32 => Field::Unsigned32,
                OpKind::Immediate32to64 => Field::Signed32,
                OpKind::Immediate64 => Field::Whole,
                _ => return None,
            };
            draft.symbols[1] = Some((value, field));
            0
        }
        _ => return None,
    };
    inst.set_op_kind(at, kind);
    inst.try_set_immediate_i64(at, value).ok()
}
