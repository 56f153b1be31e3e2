//! The one encoder for all instructions whose encodings are records.

use crate::machine::Machine;
use crate::{Arg, Encoded, Misfit, Patch, Referent, Relocation, Route};
use gisel_bytecode::emission::{Encoding, OperandField};
use gisel_bytecode::{Expr, Inputs};
use gisel_ir::{Feature, Opcode};

impl Machine {
    /// Appends an instruction, unless an operand does not fit its field.
    pub(crate) fn encode_fields(
        &self,
        opcode: Opcode,
        encoding: &Encoding,
        operands: &[Arg],
        out: &mut Encoded,
    ) -> Result<(), Misfit> {
        let (here, mut word) = (out.bytes.len(), encoding.fixed);
        for (number, field) in (0..).zip(&encoding.fields) {
            word |= match *operands.get(usize::from(field.operand)).ok_or(Misfit)? {
                Arg::Reg(reg) if field.class.is_some_and(|class| self.is_in(class, reg)) => {
                    // As in LLVM, a field that is narrower than the number takes its low bits.
                    scatter(field, self.facts(reg).number.into())
                }
                Arg::Reg(_) => return Err(Misfit),
                _ if field.class.is_some() => return Err(Misfit),
                Arg::Imm(value) => self.field_bits(field, value)?,
                Arg::Label(place) => self.field_bits(field, place - here as i64)?,
                Arg::Symbol { to, addend, flags } => {
                    let mut fixups = (0..).zip(&field.fixups);
                    let (at, fixup) = fixups.find(|it| it.1.flags == flags).ok_or(Misfit)?;
                    let route = match (fixup.through_got, fixup.is_call) {
                        (true, _) => Route::Got,
                        (_, true) => Route::Call,
                        _ => Route::Direct,
                    };
                    let patch = fixup.value.as_ref().map(|_| Patch::Field(opcode, number, at));
                    let (offset, elf_type) = (here as u32, fixup.elf_type);
                    let (addend, patch) = (addend.into(), patch.unwrap_or(Patch::ByLinker));
                    out.relocations.push(Relocation { offset, elf_type, to, addend, route, patch });
                    out.relocations.extend((fixup.paired_elf_type != 0).then_some(Relocation {
                        offset: offset + 4,
                        elf_type: fixup.paired_elf_type,
                        to: Referent::Pair,
                        addend: 0,
                        route: Route::Direct,
                        patch: Patch::Nothing,
                    }));
                    0
                }
            };
        }
        out.bytes.extend_from_slice(&word.to_le_bytes()[..encoding.bytes.into()]);
        Ok(())
    }

    /// The bits that a number gives to an encoding.
    fn field_bits(&self, field: &OperandField, value: i64) -> Result<u64, Misfit> {
        let is_outside = |(least, most)| !(least..=most).contains(&value);
        if field.range.is_some_and(is_outside) {
            return Err(Misfit);
        }
        let whole = u64::MAX >> (64 - field.bits);
        let bits = match (&field.encoder, field.range) {
            (Some(encoder), _) => {
                let encoded = self.evaluate(encoder, &[value.into()]);
                encoded.and_then(|it| u64::try_from(it).ok()).ok_or(Misfit)?
            }
            // A negative number loses only copies of its sign.
            (None, Some((..0, _))) if matches!(value >> (field.bits - 1), 0 | -1) => {
                value as u64 & whole
            }
            (None, Some((..0, _))) => return Err(Misfit),
            (None, _) => value as u64,
        };
        let placed = field.pieces.iter().map(|it| u64::MAX >> (64 - it.bits) << it.from);
        let placed = placed.fold(0, |all, piece| all | piece);
        if bits & !placed == 0 { Ok(scatter(field, bits)) } else { Err(Misfit) }
    }

    /// Fills in a [`Patch::Field`] in the instruction that `bytes` start with.
    pub(crate) fn patch_field(
        &self,
        (opcode, field, fixup): (Opcode, u8, u8),
        [symbol, place]: [i64; 2],
        bytes: &mut [u8],
    ) -> Option<()> {
        let encoding = self.instr(opcode)?.encoding.as_ref()?;
        let field = encoding.fields.get(usize::from(field))?;
        let value = field.fixups.get(usize::from(fixup))?.value.as_ref()?;
        let value = self.evaluate(value, &[symbol.into(), place.into()])?;
        let bits = self.field_bits(field, value).ok()?.to_le_bytes();
        let bytes = bytes.get_mut(..encoding.bytes.into())?;
        bytes.iter_mut().zip(bits).for_each(|(byte, bits)| *byte |= bits);
        Some(())
    }

    /// Only an operand that is a number has a value.
    pub(crate) fn evaluate(&self, expr: &Expr, operands: &[Arg]) -> Option<i64> {
        expr.evaluate(&Operands(self, operands))
    }
}

fn scatter(field: &OperandField, value: u64) -> u64 {
    let pieces = field.pieces.iter();
    pieces.fold(0, |all, it| all | (value >> it.from & u64::MAX >> (64 - it.bits)) << it.to)
}

struct Operands<'a>(&'a Machine, &'a [Arg]);

impl Inputs for Operands<'_> {
    fn value(&self, arg: u8) -> Option<i64> {
        if let Arg::Imm(value) = *self.1.get(usize::from(arg))? { Some(value) } else { None }
    }

    fn has(&self, feature: Feature) -> bool {
        self.0.features.contains(feature)
    }
}
