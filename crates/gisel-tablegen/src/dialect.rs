//! Where releases of llvm-tblgen give different records for the same text.

/// The release to follow. Newer syntax is accepted in all of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect(pub(crate) u32);

impl Default for Dialect {
    fn default() -> Self {
        Self(22)
    }
}

impl Dialect {
    /// `!and(0, x)` and `!or(-1, x)` do not evaluate `x`, and so make none of its anonymous records.
    pub(crate) fn short_circuits(self) -> bool {
        self.0 >= 20
    }

    /// `!isa` of an unrelated class waits for the value, which may derive from both.
    pub(crate) fn isa_waits(self) -> bool {
        self.0 >= 21
    }

    /// `!foreach` keeps the name of a dag's operator, and that name is printed with its `$`.
    pub(crate) fn maps_and_prints_operator_names(self) -> bool {
        self.0 >= 21
    }

    /// `!con` keeps the name of a dag's operator.
    pub(crate) fn joins_operator_names(self) -> bool {
        self.0 >= 22
    }

    /// A shift outside `0...63` is an error, and not taken modulo 64.
    pub(crate) fn checks_shifts(self) -> bool {
        self.0 >= 22
    }

    /// `!cond` does not evaluate the arms after one whose condition holds.
    pub(crate) fn cond_stops(self) -> bool {
        self.0 >= 23
    }
}
