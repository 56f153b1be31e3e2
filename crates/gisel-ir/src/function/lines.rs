//! The places in the source that a function's instructions come from.

use super::Function;
use crate::{Inst, unit::FileId};

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// Its file, in the unit.
    pub file: FileId,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
}

impl Function {
    /// Says where the instructions come from that are made from now on, until it is called again. The
    /// first place that is given is also that of the prologue.
    pub fn set_location(&mut self, location: Option<SourceLocation>) {
        self.set_location_from(Inst(self.insts.len() as u32), location);
    }

    /// The same for those from `first` on, or from where the last place was given if that is later.
    #[inline]
    pub fn set_location_from(&mut self, first: Inst, location: Option<SourceLocation>) {
        let (since, last) = self.locations.last().copied().unwrap_or((first, None));
        if last != location {
            self.locations.push((first.max(since), location));
        }
    }

    /// The first place that was given.
    pub fn first_location(&self) -> Option<SourceLocation> {
        self.locations.first()?.1
    }

    /// Where `inst` comes from, or the instruction that it was made for.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<SourceLocation> {
        self.locations.first()?;
        let origin = self.origin(inst);
        self.locations[..self.locations.partition_point(|it| it.0 <= origin)].last()?.1
    }
}
