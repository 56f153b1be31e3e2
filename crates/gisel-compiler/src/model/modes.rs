//! Hardware modes: variants of one target with other widths.

use gisel_tablegen::{Error, Record, Records};

/// The most hardware modes in a target, the default included.
const MAX_MODES: usize = 256;

/// A hardware mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Mode(pub u8);

impl Mode {
    /// The mode that applies when no other does.
    pub(crate) const DEFAULT: Mode = Mode(0);
}

/// A value for each of some modes, in rising order of mode. It is never empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ByMode<T>(Vec<(Mode, T)>);

impl<T: Copy> ByMode<T> {
    /// The same value in every mode.
    pub(crate) fn always(value: T) -> Self {
        ByMode(vec![(Mode::DEFAULT, value)])
    }

    /// The value for `mode`, or else that for the default mode.
    pub(crate) fn get(&self, mode: Mode) -> Option<T> {
        let find = |wanted| self.iter().find(|&(mode, _)| mode == wanted);
        find(mode).or_else(|| find(Mode::DEFAULT)).map(|(_, value)| value)
    }

    /// The value for the lowest mode that has one.
    pub(crate) fn first(&self) -> T {
        self.0[0].1
    }

    /// The value, if it does not depend on the mode.
    pub(crate) fn simple(&self) -> Option<T> {
        if let [(Mode::DEFAULT, value)] = self.0[..] { Some(value) } else { None }
    }

    /// The modes that have a value of their own.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Mode, T)> + Clone {
        self.0.iter().copied()
    }

    pub(super) fn map<U>(&self, convert: impl Fn(T) -> U) -> ByMode<U> {
        ByMode(self.iter().map(|(mode, value)| (mode, convert(value))).collect())
    }

    pub(super) fn or_default(mut self, value: T) -> Self {
        if self.0[0].0 != Mode::DEFAULT {
            self.0.insert(0, (Mode::DEFAULT, value));
        }
        self
    }
}

/// The target's modes.
#[derive(Debug)]
pub(crate) struct Modes<'a> {
    /// From mode 1.
    records: Vec<Record<'a>>,
}

impl<'a> Modes<'a> {
    pub(super) fn new(records: &'a Records) -> Result<Self, Error> {
        let mut records = records.derived_from("HwMode");
        records.retain(|mode| mode.name() != "DefaultMode");
        if let Some(extra) = records.get(MAX_MODES - 1) {
            return Err(extra.error(format!("over the limit of {MAX_MODES} hardware modes")));
        }
        Ok(Modes { records })
    }

    /// Every mode, the default first.
    pub(crate) fn all(&self) -> impl Iterator<Item = Mode> + Clone + use<> {
        (0..=self.records.len() as u8).map(Mode)
    }

    /// The `HwMode` def of any mode but the default.
    pub(crate) fn record(&self, mode: Mode) -> Option<Record<'a>> {
        self.records.get(usize::from(mode.0).checked_sub(1)?).copied()
    }

    /// The `Predicate` defs that put the subtarget in a mode. The default mode has none.
    pub(super) fn predicates(&self, mode: Mode) -> Result<Vec<Record<'a>>, Error> {
        self.record(mode).map_or(Ok(Vec::new()), |def| def.defs("Predicates"))
    }

    /// Reads each of the `Objects` of a `HwModeSelect`.
    pub(crate) fn select<T>(
        &self,
        select: Record<'a>,
        mut read: impl FnMut(Record<'a>) -> Result<T, Error>,
    ) -> Result<ByMode<T>, Error> {
        let (modes, objects) = (select.defs("Modes")?, select.defs("Objects")?);
        if modes.len() != objects.len() || modes.is_empty() {
            return Err(select.error(format!(
                "`{select}` needs one value for each of its modes, and at least one; \
                 it has {} modes and {} values",
                modes.len(),
                objects.len()
            )));
        }
        let mut values: Vec<(Mode, T)> = Vec::new();
        for (record, object) in modes.into_iter().zip(objects) {
            let at = self.records.iter().position(|&mode| mode == record);
            let mode = at.map_or(Mode::DEFAULT, |at| Mode(at as u8 + 1));
            if values.iter().any(|(seen, _)| *seen == mode) {
                return Err(select.error(format!("`{select}` lists the mode `{record}` twice")));
            }
            values.push((mode, read(object)?));
        }
        values.sort_by_key(|(mode, _)| *mode);
        Ok(ByMode(values))
    }
}
