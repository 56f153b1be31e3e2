//! Runs MIR, to say what a function means.
//!
//! Integers are computed exactly, as mathematics has them, and then cut to their width. Floats are
//! computed in binary128 and rounded once. Nothing here is shared with the combines that it judges.

mod access;
mod calls;
mod float;
mod globals;
mod integer;
mod library;
pub mod limits;
mod machine;
mod memory;
mod number;
mod outcome;
mod parts;
mod real;
mod routes;
mod tables;
mod target;
mod value;

pub(crate) use access::applied;
pub use float::is_float_opcode;
pub(crate) use integer::{divides, is_signed};
pub use memory::Byte;
pub use number::Number;
pub use outcome::{End, Event, Label, Latitude, Outcome};
pub(crate) use parts::reduction;
pub use real::{decode_float, encode_float, is_float_width};
pub(crate) use target::unknown_opcode;
pub use value::{Lane, Value};

use gisel_bytecode::Meanings;
use gisel_combine::Booleans;
use gisel_ir::Type;
use gisel_mir::Function;

/// What a run is for. It settles how undefined bits and the surroundings behave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Calls are made, and only the memory of globals and stack objects exists.
    #[default]
    Program,
    /// One function with all the freedom that LLVM gives it: each use of a value computed from
    /// undef may differ. Any address can be used, and calls are events that change memory.
    Original,
    /// As `Original`, but bits are chosen for all undef that leaves the function, and `nsz` does not
    /// change the sign of an input. What this run does, the function can surely do.
    Rewritten,
}

/// What the target and the caller decide about a run.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// What the run is for.
    pub role: Role,
    /// Whether the most significant byte has the lowest address.
    pub big_endian: bool,
    /// The multiple of the lanes of a scalable vector.
    pub vscale: u32,
    /// What a true scalar of more than one bit holds.
    pub scalar_booleans: Booleans,
    /// The same for a lane of a vector.
    pub vector_booleans: Booleans,
    /// How many instructions may run.
    pub max_steps: u64,
    /// Whether volatile and atomic accesses and fences are recorded.
    pub trace: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            role: Role::Program,
            big_endian: false,
            vscale: 1,
            scalar_booleans: Booleans::ZeroOrOne,
            vector_booleans: Booleans::ZeroOrAllOnes,
            max_steps: 100_000_000,
            trace: true,
        }
    }
}

impl Settings {
    /// The lanes of a value of this type.
    pub fn lanes(&self, ty: Type) -> usize {
        ty.lanes() as usize * if ty.is_scalable() { self.vscale as usize } else { 1 }
    }

    fn booleans(&self, ty: Type) -> Booleans {
        if ty.is_vector() { self.vector_booleans } else { self.scalar_booleans }
    }

    /// A comparison's result in one lane of this type, with zeros for any undefined bits.
    fn boolean(&self, holds: bool, ty: Type) -> Number {
        let all_ones = self.booleans(ty) == Booleans::ZeroOrAllOnes;
        if holds && all_ones { Number::ones(ty.element_bits()) } else { Number::from(holds) }
    }
}

/// All that a function takes from outside.
pub trait World {
    /// What a physical register holds before it is written.
    fn input(&mut self, register: &str, ty: Type) -> Option<Value>;

    /// A value below 2 to the power `bits`, where the function may take any.
    fn choose(&mut self, _bits: u32) -> Number {
        Number::ZERO
    }

    /// Whether a program computes a value that comes from undef anew for each use, as the other
    /// roles do. That matters only if the choices differ.
    fn chooses_at_each_use(&self) -> bool {
        false
    }

    /// A byte that the function has not written, if there is memory at `address`. `epoch` counts
    /// the calls, fences and ordered accesses so far, at each of which others may have written.
    fn byte(&mut self, _address: u64, _epoch: u32) -> Option<u8> {
        None
    }

    /// Takes what the program prints.
    fn print(&mut self, _bytes: &[u8]) {}

    /// Sees each value that a virtual register gets.
    fn defined(&mut self, _reg: gisel_ir::Reg, _value: &Value) {}
}

/// Runs `entry`, which may call `others`. All must have passed [`Function::verify`].
pub fn evaluate<'a>(
    entry: &'a Function,
    others: &'a [Function],
    settings: &Settings,
    world: &mut dyn World,
) -> Outcome<'a> {
    evaluate_with(entry, others, settings, &Meanings::default(), world)
}

/// As [`evaluate`], for functions that may have a target's instructions, such as selected ones.
pub fn evaluate_with<'a>(
    entry: &'a Function,
    others: &'a [Function],
    settings: &Settings,
    meanings: &Meanings,
    world: &mut dyn World,
) -> Outcome<'a> {
    machine::Machine::new(entry, others, settings, meanings, world).run()
}
