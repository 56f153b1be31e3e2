//! Tables whose tree is decoded only as it is needed.

use super::{Contents, Loaded, Table, TableKind, Tree};
use crate::error::LoadError;
use crate::format::{Head, Layout, check_sum};
use crate::formula::Body;
use crate::index::Indexed;
use crate::tree::{Block, Part, Shared, Tail, Verifier};
use alloc::{borrow::Cow, sync::Arc, vec::Vec};
use core::{fmt, mem};
use std::sync::OnceLock;

pub(super) struct Lazy {
    pub(super) head: Head,
    whole: OnceLock<(Contents, Option<LoadError>)>,
}

impl Lazy {
    /// With the number of its rules. `None` unless the file has an index, and nothing is wrong with what comes before its tree.
    #[expect(clippy::ptr_arg, reason = "what is static is not copied")]
    pub(super) fn new(file: &Cow<'static, [u8]>, layout: &Layout) -> Option<(Lazy, u32)> {
        let is_sound = || layout.has_sound_index(file) || check_sum(file).is_ok();
        let head =
            (layout.kind == TableKind::Select && is_sound()).then(|| layout.head(file))?.ok()?;
        let rules = head.index.as_ref()?.rules;
        Some((Lazy { head, whole: OnceLock::new() }, rules))
    }

    /// The contents with all the tree, or else with no rules and the reason.
    pub(super) fn whole(&self, file: &[u8]) -> &(Contents, Option<LoadError>) {
        self.whole.get_or_init(|| match self.head.tree(file) {
            Ok((root, _)) => (Contents { root, ..self.head.contents.clone() }, None),
            Err(error) => (self.head.contents.clone(), Some(error)),
        })
    }
}

/// Decodes and verifies the tree of a table a part at a time. What it leaves for later is
/// [`Tail::Unread`].
pub struct PartReader {
    table: Table,
    shared: Shared,
    /// The bodies that have been read by their numbers.
    formulas: Vec<(usize, Arc<Body>)>,
}

impl PartReader {
    /// A reader for `table` and the top of its tree, if [loading](Table::from_bytes_lazily) has left the
    /// tree for later.
    pub fn new(table: &Table) -> Option<Result<(PartReader, Block), LoadError>> {
        let mut reader =
            PartReader { table: table.clone(), shared: Shared::default(), formulas: Vec::new() };
        let top = reader.with_verifier(|verifier| verifier.tree().0)?;
        Some(top.map(|top| (reader, top)))
    }

    /// Reads a part that this reader has left unread.
    pub fn read(&mut self, part: Part) -> Result<Tail, LoadError> {
        self.with_verifier(|verifier| verifier.part(part)).unwrap_or_else(|| Ok(Tail::default()))
    }

    fn with_verifier<T>(
        &mut self,
        read: impl FnOnce(Verifier<'_, '_>) -> T,
    ) -> Option<Result<T, LoadError>> {
        let Loaded { file, layout, tree, .. } = &*self.table.0;
        let Tree::Lazy(Lazy { head, .. }) = &**tree else { return None };
        let (mut input, code) = (head.reader(file), &file[layout.sections[2].clone()]);
        input.index = Some(Indexed { index: head.index.as_ref()?, file, code });
        input.formulas = mem::take(&mut self.formulas);
        let value = read(Verifier::new(&mut input, &head.contents, &mut self.shared));
        self.formulas = mem::take(&mut input.formulas);
        input.go_to(&[]);
        Some(
            input
                .finish()
                .map(|()| value)
                .inspect_err(|_| (self.shared, self.formulas) = Default::default()),
        )
    }
}

impl fmt::Debug for PartReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PartReader").field(&self.table).finish()
    }
}
