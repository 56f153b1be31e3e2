//! Lays a constant out as bytes and relocations.

use super::Translator;
use crate::constants::{Constant, Relocatable, Target};
use crate::contents::{Piece, for_each_piece};
use crate::error::{Fault, Result};
use crate::limits::MAX_DATA_BYTES;
use crate::module::header::Linkage;
use crate::types::IrType;
use gisel_ir::unit::{Address, Data, Label, Relocation};
use gisel_ir::{Int, Type};

impl Translator<'_> {
    pub(super) fn data(&mut self, ty: &IrType, constant: &Constant) -> Result<Data> {
        let mut data = Data::zeroed(self.module.extent(ty)?.bytes);
        for_each_piece(ty, constant, 0, &mut |offset, piece| {
            self.add_piece(&mut data, offset, piece)
        })?;
        self.data_bytes += data.bytes.len() as u64;
        let characters = self.module.element_of(ty).filter(|_| ty.simple().is_none());
        data.string_width = characters.and_then(|it| string_width(&data, it.simple()?));
        Ok(data)
    }

    fn add_piece(&mut self, data: &mut Data, offset: u64, piece: Piece<'_>) -> Result<()> {
        match piece {
            Piece::Bits(bits) => self.write_bits(data, offset, bits),
            Piece::Bytes(bytes) => self.write(data, offset, bytes),
            Piece::Address(
                &Relocatable { ref plus, addend, ref minus },
                bits @ (8 | 16 | 32 | 64),
            ) => {
                let (to, minus) =
                    (self.address(plus)?, minus.as_ref().map(|it| self.address(it)).transpose()?);
                data.relocations.push(Relocation {
                    offset,
                    width: (bits / 8) as u8,
                    to,
                    addend,
                    minus,
                });
                Ok(())
            }
            Piece::Address(_, bits) => {
                Err(Fault::unsupported(format_args!("an address of {bits} bits in data")))
            }
        }
    }

    fn write_bits(&self, data: &mut Data, offset: u64, bits: &Int) -> Result<()> {
        let mut words = (offset..).step_by(8).zip(bits.words());
        words.try_for_each(|(offset, word)| self.write(data, offset, &word.to_le_bytes()))
    }

    /// Writes come in the order of their offsets, so zeros can be left out.
    fn write(&self, data: &mut Data, offset: u64, bytes: &[u8]) -> Result<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        if self.data_bytes + offset + last as u64 >= MAX_DATA_BYTES {
            return Err(Fault::limit(
                "the data of a module",
                MAX_DATA_BYTES,
                "bytes before its final zeros",
            ));
        }
        data.bytes.resize(offset as usize, 0);
        data.bytes.extend_from_slice(&bytes[..=last]);
        Ok(())
    }

    fn address(&mut self, target: &Target) -> Result<Address> {
        let (function, name) = match target {
            Target::Global(global) => return self.item(*global).map(Address::Item),
            Target::Block(function, name) => (*function, name),
        };
        let header = self.module.header(function)?;
        if header.linkage == Linkage::Elsewhere
            || header.function().is_none_or(|it| it.body_at.is_none())
        {
            return Err(Fault::malformed("`blockaddress` names no function that is defined here"));
        }
        let item = self.item(function)?;
        let labels = self.labels.entry(function).or_default();
        let next = Label(labels.len() as u32);
        Ok(Address::Block(item, *labels.entry(name.clone()).or_insert(next)))
    }
}

/// The bytes in a character, if `data` is a string of them whose only zero is its last.
fn string_width(data: &Data, character: Type) -> Option<u8> {
    let is_integer = character.is_scalar() && !character.kind().is_float();
    let width = Some(character.bits() / 8)
        .filter(|_| is_integer && matches!(character.bits(), 8 | 16 | 32))?;
    let characters = data.bytes.chunks(width as usize);
    let is_string = data.relocations.is_empty()
        && (characters.len() as u64 + 1) * width == data.size
        && characters.into_iter().all(|bytes| bytes.iter().any(|&byte| byte != 0));
    is_string.then_some(width as u8)
}
