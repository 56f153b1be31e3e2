//! Links a table's rules as selection first reaches them.
//!
//! A thread selects with a snapshot of what has been linked so far. At a stub it
//! links that part under a lock, into a copy if another thread holds the snapshot, and goes on with a new
//! one. A program only grows, so a place in one snapshot is the same place in the next.

use super::Linked;
use crate::interpreter::Pc;
use alloc::sync::Arc;
use gisel_bytecode::{Block, LoadError, PartReader};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub(super) struct Lazy {
    so_far: Mutex<(Arc<Linked>, PartReader)>,
    /// All the rules, linked at once, for whoever watches the steps or runs single rules.
    whole: OnceLock<(Linked, Result<(), LoadError>)>,
}

impl Lazy {
    /// `None` if the table is decoded already. `blank` has no rules.
    pub(super) fn new(blank: &Linked) -> Result<Option<Lazy>, LoadError> {
        let (reader, top) = match PartReader::new(blank.program.table()) {
            Some(read) => read?,
            None => return Ok(None),
        };
        let so_far = Mutex::new((Arc::new(with_rules(blank, &top)), reader));
        Ok(Some(Lazy { so_far, whole: OnceLock::new() }))
    }

    fn lock(&self) -> MutexGuard<'_, (Arc<Linked>, PartReader)> {
        self.so_far.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn snapshot(&self) -> Arc<Linked> {
        self.lock().0.clone()
    }

    /// Links the part of a stub, unless another thread has, and gives the stub's place.
    pub(super) fn link(&self, stub: u32) -> Result<Pc, LoadError> {
        let (linked, reader) = &mut *self.lock();
        let (pc, part) = linked.program.stub(stub);
        if let Some(part) = part {
            let tail = reader.read(part)?;
            let Linked { program, classes, templates } = Arc::make_mut(linked);
            program.link_stub(stub, &tail);
            templates.prepare(program, classes);
        }
        Ok(pc)
    }

    pub(super) fn whole(&self, blank: &Linked) -> &(Linked, Result<(), LoadError>) {
        let table = blank.program.table();
        self.whole.get_or_init(|| (with_rules(blank, &table.contents().root), table.verify()))
    }
}

fn with_rules(blank: &Linked, tree: &Block) -> Linked {
    let mut linked = blank.clone();
    linked.add_rules(tree);
    linked
}
