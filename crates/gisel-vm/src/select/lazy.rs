//! Links a table's rules as selection first reaches them.
//!
//! Linking changes the program, so a thread has one to itself while it selects a function. It takes that
//! from a pool, which makes another only if all are in use. To share one would mean a copy of it, under a
//! lock, for each part that is linked.

use super::Linked;
use crate::interpreter::Pc;
use crate::memo::Memo;
use alloc::{boxed::Box, vec, vec::Vec};
use gisel_bytecode::{Block, LoadError, PartReader};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// Each is boxed, as it moves in and out for every function.
type Pool = Vec<Box<Growing>>;

pub(super) struct Lazy {
    idle: Mutex<Pool>,
    /// All the rules, linked at once, for whoever watches the steps or runs single rules.
    whole: OnceLock<(Linked, Result<(), LoadError>)>,
}

/// The rules that have been linked so far, and the reader of the others.
pub(super) struct Growing {
    pub(super) linked: Linked,
    reader: PartReader,
}

impl Growing {
    fn new(blank: &Linked) -> Result<Option<Box<Growing>>, LoadError> {
        let read = PartReader::new(blank.program.table()).transpose()?;
        Ok(read.map(|(reader, top)| Box::new(Growing { linked: with_rules(blank, &top), reader })))
    }

    /// Links the part of a stub, and gives the stub's place.
    pub(super) fn link(&mut self, stub: u32) -> Result<Pc, LoadError> {
        let Linked { program, classes, templates } = &mut self.linked;
        let (pc, part) = program.stub(stub);
        if let Some(part) = part {
            program.link_stub(stub, &self.reader.read(part)?);
            templates.prepare(program, classes);
        }
        Ok(pc)
    }
}

impl Lazy {
    /// `None` if the table is decoded already. `blank` has no rules.
    pub(super) fn new(blank: &Linked) -> Result<Option<Lazy>, LoadError> {
        let first = Growing::new(blank)?;
        Ok(first.map(|first| Lazy { idle: Mutex::new(vec![first]), whole: OnceLock::new() }))
    }

    fn lock(&self) -> MutexGuard<'_, Pool> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A program that no other thread has: if it can be, the one for which `memo` has answers.
    pub(super) fn take(&self, blank: &Linked, memo: &Memo) -> Box<Growing> {
        let mut idle = self.lock();
        let found = match idle.iter().position(|it| memo.is_for(&it.linked.program)) {
            Some(at) => Some(idle.swap_remove(at)),
            None => idle.pop(),
        };
        drop(idle);
        found.or_else(|| Growing::new(blank).ok()?).expect("the same bytes gave the first")
    }

    pub(super) fn put_back(&self, growing: Box<Growing>) {
        self.lock().push(growing);
    }

    pub(super) fn whole(&self, blank: &Linked) -> &(Linked, Result<(), LoadError>) {
        let table = blank.program.table();
        self.whole.get_or_init(|| (with_rules(blank, &table.contents().root), table.verify()))
    }
}

/// The result has an identity of its own, so no [`Memo`] takes its places for those of another.
fn with_rules(blank: &Linked, tree: &Block) -> Linked {
    let mut linked = blank.clone();
    linked.add_rules(tree);
    linked
}
