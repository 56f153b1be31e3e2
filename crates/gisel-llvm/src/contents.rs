//! What a constant puts in memory.

use crate::constants::{Constant, Relocatable, Target};
use crate::cursor::{Cursor, identity};
use crate::error::{Fault, Result};
use crate::module::header::Kind;
use crate::module::{GlobalId, Module};
use crate::types::IrType;
use gisel_ir::{Int, Type};

/// What a global's name stands for, for a program that interprets code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// Memory.
    Variable {
        /// Its size in bytes.
        size: u64,
        /// Whether it may not be written.
        constant: bool,
        /// It holds zeros, but for each of these at its offset.
        parts: Vec<(u64, Part)>,
    },
    /// Another name for this address.
    Alias(Address),
    /// Code.
    Function,
}

/// A piece of a variable's initial contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// An integer, or the encoding of a float.
    Number(Int),
    /// A pointer.
    Address(Address),
}

/// The [`identity`] of a global, and the bytes past it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address(pub String, pub i64);

/// A stretch of a constant that may not be zero.
pub(crate) enum Piece<'a> {
    Bits(&'a Int),
    Bytes(&'a [u8]),
    /// With its width.
    Address(&'a Relocatable, u64),
}

/// Calls `each` with the offset of each piece of a constant that lies at `offset`, in order.
pub(crate) fn for_each_piece(
    ty: &IrType,
    constant: &Constant,
    offset: u64,
    each: &mut impl FnMut(u64, Piece<'_>) -> Result<()>,
) -> Result<()> {
    match (constant, ty) {
        (Constant::Zero | Constant::Undefined, _) => Ok(()),
        (Constant::Bits(bits), _) => each(offset, Piece::Bits(bits)),
        (Constant::String(bytes), _) => each(offset, Piece::Bytes(bytes)),
        (Constant::Relocatable(address), _) => {
            each(offset, Piece::Address(address, ty.simple().map_or(0, Type::bits)))
        }
        (Constant::Computed(..), _) => {
            Err(Fault::unsupported("a constant that a linker cannot work out"))
        }
        // Lanes lie end to end, even if they are not whole bytes.
        (_, IrType::Vector(vector)) if vector.element_bits() % 8 != 0 => {
            let mut whole = Int::zero(vector.bits() as u32);
            for lane in 0..vector.lanes() {
                match &*constant.member(lane.into()) {
                    Constant::Bits(bits) => whole = whole.insert(lane * bits.bits(), bits),
                    Constant::Zero | Constant::Undefined => {}
                    _ => return Err(Fault::unsupported("an address in a lane of this width")),
                }
            }
            each(offset, Piece::Bits(&whole))
        }
        (Constant::Members(_) | Constant::Splat(_), _) => (0..ty.length()).try_for_each(|index| {
            let member = ty.member(index)?;
            for_each_piece(&member.ty, &constant.member(index), offset + member.offset, each)
        }),
    }
}

impl Module {
    /// `None` for a variable that is defined elsewhere, or by a constant that a [`Definition`] cannot hold.
    pub fn definition(&self, global: GlobalId) -> Option<Definition> {
        match self.partial_header(global).kind {
            Kind::Function(_) => Some(Definition::Function),
            Kind::Alias { value_at } => match self.aliasee(value_at?).ok()? {
                Constant::Relocatable(address) => {
                    self.plain_address(&address).map(Definition::Alias)
                }
                _ => None,
            },
            Kind::Variable { ref ty, is_constant, value_at } => {
                self.variable(ty, is_constant, self.cursor(value_at?))
            }
        }
    }

    /// The same for a constant with this text, which starts with its type.
    pub fn definition_of_constant(&self, text: &str) -> Option<Definition> {
        let mut c = Cursor::new(text, 0);
        self.variable(&self.ty(&mut c).ok()?, true, c)
    }

    fn variable(&self, ty: &IrType, constant: bool, mut c: Cursor<'_>) -> Option<Definition> {
        let (value, mut parts, mut is_plain) =
            (self.constant(&mut c, ty, 0).ok()?, Vec::new(), true);
        let mut add = |offset, piece: Piece<'_>| {
            let byte = |&byte: &u8| Part::Number(Int::from_u64(8, byte.into()));
            match piece {
                Piece::Bits(bits) => parts.push((offset, Part::Number(bits.clone()))),
                Piece::Bytes(bytes) => parts.extend((offset..).zip(bytes.iter().map(byte))),
                Piece::Address(address, bits) => match self.plain_address(address) {
                    Some(address) if bits == self.pointer.bits() => {
                        parts.push((offset, Part::Address(address)))
                    }
                    _ => is_plain = false,
                },
            }
            Ok(())
        };
        for_each_piece(ty, &value, 0, &mut add).ok()?;
        is_plain.then_some(Definition::Variable {
            size: self.extent(ty).ok()?.bytes,
            constant,
            parts,
        })
    }

    fn plain_address(&self, address: &Relocatable) -> Option<Address> {
        let Relocatable { plus: Target::Global(global), addend, minus: None } = *address else {
            return None;
        };
        let name = self.cursor(self.globals[global.index()].name_at).name(1).ok()?;
        Some(Address(identity(name).into(), addend))
    }
}
