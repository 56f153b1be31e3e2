//! The meaning of the language: substitution, operators, inheritance and expansion.
//!
//! TableGen substitutes arguments a level at a time, and `Class<…>` becomes a numbered anonymous
//! record at the moment its last argument is known. Those numbers are visible, so we substitute
//! in the same order as LLVM does, and are faster by doing less: a value that holds none of the
//! variables being bound is not visited, and an operator that folds is never stored.

mod convert;
mod dags;
mod entries;
mod fold;
mod lists;
mod records;
mod resolve;
mod strings;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use self::entries::{Entry, Loop};
pub(crate) use self::fold::Context;
pub(crate) use self::records::{Defset, Let};
use crate::error::Result;
use crate::limits::within;
use crate::options::ProgressCallback;
use crate::store::{Kind, Layout, Store, TypeId, ValueId};

pub(crate) struct Evaluator {
    pub(crate) store: Store,
    /// The `defset`s that are open.
    pub(crate) defsets: Vec<Defset>,
    /// Operands of the values being built, as a stack.
    scratch: Vec<ValueId>,
    /// The def that each `Class<…>` became.
    instances: FxHashMap<ValueId, ValueId>,
    merges: FxHashMap<(Layout, Layout), records::Merge>,
    anonymous_names: u32,
    depth: usize,
    steps: usize,
    /// Bytes held by records, their checks and dumped messages.
    held_bytes: usize,
    progress: Option<Arc<ProgressCallback>>,
}

impl Evaluator {
    pub(crate) fn new(store: Store, progress: Option<Arc<ProgressCallback>>) -> Self {
        Self {
            store,
            defsets: Vec::new(),
            scratch: Vec::new(),
            instances: FxHashMap::default(),
            merges: FxHashMap::default(),
            anonymous_names: 0,
            depth: 0,
            steps: 0,
            held_bytes: 0,
            progress,
        }
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        within!(self.steps + self.store.values.work, MAX_STEPS, "evaluation takes too long");
        Ok(())
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held_bytes += bytes;
        let total = self.held_bytes + self.store.values.bytes() + self.store.layouts.bytes();
        within!(total, MAX_STORE_BYTES, "too many fields and values");
        self.spend(1 + bytes / 32)
    }

    /// Runs `work` one level of recursion further down.
    #[inline]
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        within!(self.depth, MAX_RECURSION, "recursion too deep");
        self.spend(1)?;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Interns a value whose operands are on the scratch stack from `mark` up, and pops them.
    fn build(&mut self, kind: Kind, ty: TypeId, extra: u32, mark: usize) -> Result<ValueId> {
        let value = self.store.values.compound(kind, ty, extra, &self.scratch[mark..]);
        self.scratch.truncate(mark);
        value
    }

    pub(crate) fn new_anonymous_name(&mut self) -> ValueId {
        self.anonymous_names += 1;
        self.store.values.anonymous_name(self.anonymous_names - 1)
    }
}
