//! What a run did.

use super::{Byte, Value};
use gisel_ir::{AtomicOrdering, Inst};
use gisel_mir::Function;
use std::{collections::BTreeMap, fmt, ops::Range};

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// The function returned.
    Returned,
    /// The program called `exit`.
    Exited(i32),
    /// It reached a trap, or called `abort`.
    Trapped,
    /// Its behaviour is undefined, for this reason.
    Undefined(String),
    /// The evaluator cannot go on, for this reason.
    Unsupported(String),
    /// It passed one of the evaluator's limits.
    Limit(String),
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Returned => f.write_str("it returns"),
            End::Exited(status) => write!(f, "it exits with status {status}"),
            End::Trapped => f.write_str("it traps"),
            End::Undefined(cause) => write!(f, "undefined behaviour: {cause}"),
            End::Unsupported(cause) | End::Limit(cause) => f.write_str(cause),
        }
    }
}

pub(super) type Step<T = ()> = Result<T, End>;

#[cold]
pub(super) fn undefined<T>(cause: impl Into<String>) -> Step<T> {
    Err(End::Undefined(cause.into()))
}

#[cold]
pub(super) fn unsupported<T>(cause: impl Into<String>) -> Step<T> {
    Err(End::Unsupported(cause.into()))
}

/// Something that can be seen from outside a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// These values left it.
    Values(Label<'a>, Vec<Value>),
    /// Others may now read memory. These bytes were written since they last could, in this epoch.
    Memory(u32, BTreeMap<u64, Byte>),
}

/// The way by which values leave a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Label<'a> {
    /// A physical register.
    Register(&'a str),
    /// An instruction whose effect lies outside, such as a call, a fence or `FAKE_USE`, with the
    /// text of its operands other than registers.
    Instruction(&'a str, String),
    /// A volatile or atomic access. The values are those that it writes.
    Access {
        /// `load`, `store` or the opcode of an atomic operation.
        kind: &'a str,
        /// Its first byte.
        address: u64,
        /// Its size.
        bytes: u64,
        /// Whether it is volatile.
        volatile: bool,
        /// Its ordering.
        ordering: AtomicOrdering,
    },
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, values) = match self {
            Event::Values(label, values) => (label, values),
            Event::Memory(_, bytes) => {
                f.write_str(if bytes.is_empty() { "no stores" } else { "stores" })?;
                let mut next = None;
                for (&address, byte) in bytes {
                    if next != Some(address) {
                        write!(f, " {address:#x}:")?;
                    }
                    write!(f, " {byte}")?;
                    next = address.checked_add(1);
                }
                return Ok(());
            }
        };
        match label {
            Label::Register(name) => write!(f, "${name}")?,
            Label::Instruction(opcode, operands) => write!(f, "{opcode}{operands}")?,
            Label::Access { kind, address, bytes, volatile, ordering } => {
                f.write_str(if *volatile { "volatile " } else { "" })?;
                if *ordering != AtomicOrdering::NotAtomic {
                    write!(f, "{} ", ordering.text())?;
                }
                write!(f, "{kind} of {} bits at {address:#x}", 8 * bytes)?;
            }
        }
        for (at, value) in values.iter().enumerate() {
            write!(f, "{}{value}", if at == 0 { " = " } else { ", " })?;
        }
        Ok(())
    }
}

/// The ways in which another right run might have differed, beyond [`choose`](super::World::choose).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latitude {
    /// The sign, the quiet bit or the payload of a NaN was read.
    pub nan_bits: bool,
    /// `G_FMINNUM` or `G_FMAXNUM` took a signalling NaN for a quiet one, where a machine may give a NaN.
    pub signalling: bool,
    /// A rounded product met an addition, and both allow contraction.
    pub contraction: bool,
    /// An instruction had `reassoc`, `arcp` or `afn`.
    pub relaxed: bool,
    /// Some float result was not the exact, finite one.
    pub rounded: bool,
    /// A value that comes from undef was the same at two uses, or in two lanes, though it need not be.
    pub shared_undef: bool,
}

/// All that a run did.
#[derive(Clone, Debug)]
pub struct Outcome<'a> {
    /// How it ended.
    pub end: End,
    /// The last instruction that it began.
    pub last: Option<(&'a Function, Inst)>,
    /// What could be seen from outside, in order.
    pub events: Vec<Event<'a>>,
    /// The memory that it read outside its own objects.
    pub reads: Vec<Range<u64>>,
    /// The memory that it wrote there.
    pub writes: Vec<Range<u64>>,
    /// The first access whose address lacks the alignment that it claims.
    pub misaligned: Option<(&'a Function, Inst)>,
    /// What is not promised of its floats.
    pub latitude: Latitude,
    /// How many instructions ran.
    pub steps: u64,
}
