//! Bytes: those of the program's own objects, and those that the world supplies.

use super::limits::{MAX_MEMORY_BYTES, MAX_OUTSIDE_ACCESS};
use super::machine::Machine;
use super::outcome::{Step, undefined};
use super::{End, Lane, Role};
use std::{collections::BTreeMap, fmt};

/// One byte of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    /// These bits.
    Bits(u8),
    /// Undef.
    Undef,
    /// Poison.
    Poison,
}

impl Byte {
    /// The same as a lane of 8 bits.
    pub fn lane(self) -> Lane {
        match self {
            Byte::Bits(bits) => Lane::Bits(bits.into()),
            Byte::Undef => Lane::UNDEF,
            Byte::Poison => Lane::Poison,
        }
    }
}

impl fmt::Display for Byte {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Byte::Bits(bits) => write!(f, "{bits:02x}"),
            Byte::Undef => f.write_str("undef"),
            Byte::Poison => f.write_str("poison"),
        }
    }
}

pub(super) struct Object {
    pub(super) bytes: Vec<Byte>,
    pub(super) constant: bool,
}

#[derive(Default)]
pub(super) struct Memory {
    /// By address. No address is used twice, so a pointer to a freed object finds nothing.
    pub(super) objects: BTreeMap<u64, Object>,
    used_addresses: u64,
    live_bytes: u64,
    /// What has been written outside the objects in this epoch.
    pub(super) written: BTreeMap<u64, Byte>,
    pub(super) epoch: u32,
}

const FIRST_OBJECT: u64 = 0x1000_0000;
/// Left after each object, so that a short overrun meets no other.
const GAP: u64 = 64;

impl Memory {
    /// A new object, of undefined bytes.
    pub(super) fn allocate(&mut self, size: u64, align_log2: u8) -> Step<u64> {
        if size > MAX_MEMORY_BYTES - self.live_bytes {
            return Err(End::Limit(format!(
                "it needs more than the limit of {MAX_MEMORY_BYTES} bytes of memory"
            )));
        }
        let address =
            (FIRST_OBJECT + self.used_addresses).next_multiple_of(1 << align_log2.min(32));
        self.used_addresses = address + size + GAP - FIRST_OBJECT;
        self.live_bytes += size;
        self.objects
            .insert(address, Object { bytes: vec![Byte::Undef; size as usize], constant: false });
        Ok(address)
    }

    pub(super) fn free(&mut self, address: u64) -> bool {
        let object = self.objects.remove(&address);
        self.live_bytes -= object.as_ref().map_or(0, |object| object.bytes.len() as u64);
        object.is_some()
    }

    /// These bytes, and whether they are constant, if one object holds them all.
    pub(super) fn within(&mut self, address: u64, size: u64) -> Option<(&mut [Byte], bool)> {
        let (start, object) = self.objects.range_mut(..=address).next_back()?;
        let rest = object.bytes.get_mut(usize::try_from(address - start).ok()?..)?;
        Some((rest.get_mut(..usize::try_from(size).ok()?)?, object.constant))
    }
}

impl Machine<'_, '_> {
    /// Memory outside the objects exists where the world says so.
    fn outside_bytes(
        &mut self,
        address: u64,
        size: u64,
        epoch: u32,
        verb: &str,
    ) -> Step<Vec<Byte>> {
        if size > MAX_OUTSIDE_ACCESS && self.settings.role != Role::Program {
            return Err(End::Limit(format!(
                "an access passes the limit of {MAX_OUTSIDE_ACCESS} bytes"
            )));
        }
        let byte = |at| {
            let first = self.world.byte(at, epoch)?;
            Some(self.memory.written.get(&at).copied().unwrap_or(Byte::Bits(first)))
        };
        match address.checked_add(size).and_then(|end| (address..end).map(byte).collect()) {
            Some(bytes) => Ok(bytes),
            None => {
                undefined(format!("it {verb} {size} bytes at {address:#x}, which no object holds"))
            }
        }
    }

    pub(super) fn read_bytes(
        &mut self,
        address: u64,
        size: u64,
        invariant: bool,
    ) -> Step<Vec<Byte>> {
        if let Some((bytes, _)) = self.memory.within(address, size) {
            return Ok(bytes.to_vec());
        }
        let epoch = if invariant { 0 } else { self.memory.epoch };
        let bytes = self.outside_bytes(address, size, epoch, "reads")?;
        if self.settings.role != Role::Program {
            self.outcome.reads.push(address..address + size);
        }
        Ok(bytes)
    }

    pub(super) fn write_bytes(&mut self, address: u64, bytes: &[Byte]) -> Step {
        self.write_each(address, bytes.len() as u64, bytes.iter().copied())
    }

    pub(super) fn fill(&mut self, address: u64, byte: Byte, size: u64) -> Step {
        self.write_each(address, size, std::iter::repeat(byte))
    }

    /// Nothing is allocated for a `size` that no memory has.
    fn write_each(&mut self, address: u64, size: u64, bytes: impl Iterator<Item = Byte>) -> Step {
        match self.memory.within(address, size) {
            Some((_, true)) => {
                return undefined(format!("it writes to a constant at {address:#x}"));
            }
            Some((room, false)) => room.iter_mut().zip(bytes).for_each(|(at, byte)| *at = byte),
            None => {
                self.outside_bytes(address, size, 0, "writes")?;
                self.memory.written.extend((address..address + size).zip(bytes));
                if self.settings.role != Role::Program {
                    self.outcome.writes.push(address..address + size);
                }
            }
        }
        Ok(())
    }
}
