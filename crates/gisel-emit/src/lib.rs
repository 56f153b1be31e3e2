//! From selected instructions to machine code, as a table's `GIEmitter` describes it.
//!
//! An [`Emitter`] turns each selected [`Function`] into [`Code`]: bytes with relocations. The code of
//! a [`Unit`]'s functions, with the unit's data, then becomes an [ELF object](Emitter::object),
//! [executable memory](Emitter::load) or a [flat image](Emitter::link). Nothing here names a target.

mod allocator;
mod assembler;
mod body;
mod branches;
mod code;
mod encoder;
mod error;
mod exceptions;
mod fields;
mod frame;
mod image;
mod layout;
mod linear;
mod machine;
mod weights;

pub use code::{Code, Patch, Referent, Relocation, Route, Trap};
pub use encoder::{Arg, Encoded, Encoder, Misfit};
pub use error::{Cause, EmitError};
pub use image::{Executable, FlatImage, process_symbol};

use assembler::{Assembler, Flags};
use gisel_bytecode::{Table, emission::Mnemonic};
use gisel_ir::{Features, Function, Opcode, unit::Unit};
use image::Image;
use machine::Machine;
use std::fmt;

/// Emits functions for one target and one set of features.
///
/// It is immutable, so threads can share it; each needs a [`Scratch`] of its own.
pub struct Emitter {
    machine: Machine,
    verifies: bool,
}

/// Working memory for an [`Emitter`].
#[derive(Default)]
pub struct Scratch {
    linear: linear::Linear,
    builder: linear::Builder,
    allocator: allocator::Allocator,
    weights: weights::Weights,
    layout: layout::Layout,
    body: body::Scratch,
}

impl Emitter {
    /// An emitter for a table whose encodings are all records.
    pub fn new(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
        Emitter::with_encoder(table, features, |_| Ok(None))
    }

    /// `encoder` makes the encoder for the instructions that have a `GIEncodedAs`. It is given those
    /// names, from the table's first own opcode on.
    pub fn with_encoder(
        table: &Table,
        features: &Features,
        encoder: impl FnOnce(&[&str]) -> Result<Option<Box<dyn Encoder>>, EmitError>,
    ) -> Result<Emitter, EmitError> {
        let machine = Machine::new(table, features, encoder)?;
        Ok(Emitter { machine, verifies: false })
    }

    /// Whether to put each allocation through `regalloc2`'s checker, which is slow.
    #[must_use]
    pub fn verifying(mut self, verifies: bool) -> Emitter {
        self.verifies = verifies;
        self
    }

    /// Allocates the registers of a selected function, gives it a frame and encodes it.
    pub fn emit(&self, function: &Function, scratch: &mut Scratch) -> Result<Code, EmitError> {
        let Scratch { linear, builder, allocator, weights, layout, body } = scratch;
        let mut stages = || {
            builder.build(&self.machine, function, linear)?;
            weights.estimate(linear);
            let allocation = allocator.run(linear, weights)?;
            if self.verifies {
                allocator::verify(linear, allocation)?;
            }
            layout.choose(linear, weights, allocation);
            body::emit(&self.machine, function, linear, allocation, layout, body)
        };
        stages().map_err(|cause| EmitError::Function { name: function.name().into(), cause })
    }

    /// The bytes of one instruction with these explicit operands, as it would be emitted where the flags
    /// are live. A label counts from its start.
    pub fn assemble(&self, opcode: Opcode, operands: &[Arg]) -> Result<Encoded, Cause> {
        let (mut out, mut names, inst) = (Encoded::default(), vec![], Mnemonic::Inst { opcode });
        let mut assembler = Assembler::new(&self.machine, &mut out, &mut names);
        let fits = assembler.try_emit(inst, operands, Flags::Live);
        fits.map(|()| out).map_err(|_| self.machine.misfit(inst, operands))
    }

    /// The same by the instruction's own encoding, without a shorter form or an expansion.
    pub fn encode(&self, opcode: Opcode, operands: &[Arg]) -> Result<Encoded, Misfit> {
        let (mut out, mut names) = (Encoded::default(), vec![]);
        Assembler::new(&self.machine, &mut out, &mut names).encode(opcode, operands).map(|()| out)
    }

    /// The `e_machine` of its objects.
    pub fn elf_machine(&self) -> u32 {
        self.machine.records.elf_machine
    }

    /// The relocatable ELF file of a unit. `code` has that of each function that it defines.
    pub fn object(&self, unit: &Unit, code: &[Code]) -> Result<Vec<u8>, EmitError> {
        Image::new(&self.machine, unit, code)?.object()
    }

    /// Lays a unit out from `address` on, for an emulator or a machine without a linker. `code` has that
    /// of each function that it defines, and `host` gives the address of each symbol that it imports.
    pub fn link(
        &self,
        unit: &Unit,
        code: &[Code],
        address: u64,
        mut host: impl FnMut(&str) -> Option<u64>,
    ) -> Result<FlatImage, EmitError> {
        Image::new(&self.machine, unit, code)?.link(address, &mut host)
    }

    /// Puts a unit in this process's memory. `code` has that of each function that it defines, and
    /// `host` gives the address of each symbol that it imports, which may be at any distance.
    pub fn load(
        &self,
        unit: &Unit,
        code: &[Code],
        mut host: impl FnMut(&str) -> Option<*const u8>,
    ) -> Result<Executable, EmitError> {
        Image::new(&self.machine, unit, code)?.load(&mut host)
    }
}

impl fmt::Debug for Emitter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Emitter({})", self.machine.target().name())
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Scratch")
    }
}
