//! The meaning of the language: substitution, operators, inheritance and expansion.
//!
//! TableGen substitutes arguments a level at a time, and `Class<…>` becomes a numbered anonymous
//! record at the moment its last argument is known. Those numbers are visible, so we substitute
//! in the same order as LLVM does, and are faster by doing less: a value that holds none of the
//! variables being bound is not visited, and an operator that folds is never stored.

mod cond;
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
pub(crate) use self::records::{Defset, Let, LetMode};
use crate::error::Result;
use crate::limits::within;
use crate::options::ProgressCallback;
use crate::store::{Kind, Layout, Store, TypeId, ValueId};

/// Steps between two tests of the limits on time and memory.
const AUDIT_INTERVAL: usize = 256;

pub(crate) struct Evaluator {
    pub(crate) store: Store,
    /// The `defset`s that are open.
    pub(crate) defsets: Vec<Defset>,
    /// Whether `!cond` evaluates no arm that it is known not to take.
    pub(crate) skips_untaken_arms: bool,
    /// Whether the error at hand arose in such an arm.
    pub(crate) failed_in_untaken_arm: bool,
    /// Operands of the values being built, as a stack.
    scratch: Vec<ValueId>,
    /// The def that each `Class<…>` became.
    instances: FxHashMap<ValueId, ValueId>,
    merges: FxHashMap<(Layout, Layout), records::Merge>,
    anonymous_names: u32,
    depth: usize,
    steps: usize,
    next_audit: usize,
    /// Bytes held by records, their checks and dumped messages.
    held_bytes: usize,
    progress: Option<Arc<ProgressCallback>>,
    replaceable_class: Option<String>,
}

impl Evaluator {
    pub(crate) fn new(store: Store, options: &crate::Options) -> Self {
        Self {
            store,
            defsets: Vec::new(),
            skips_untaken_arms: false,
            failed_in_untaken_arm: false,
            scratch: Vec::new(),
            instances: FxHashMap::default(),
            merges: FxHashMap::default(),
            anonymous_names: 0,
            depth: 0,
            steps: 0,
            next_audit: 0,
            held_bytes: 0,
            progress: options.progress.clone(),
            replaceable_class: options.replaceable_class.clone(),
        }
    }

    /// Counts work against the limits, which are tested once in a while.
    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps < self.next_audit { Ok(()) } else { self.audit() }
    }

    #[cold]
    fn audit(&mut self) -> Result<()> {
        let Store { values, layouts, records, .. } = &self.store;
        within!(self.steps.saturating_add(values.work), MAX_STEPS, "evaluation takes too long");
        let tables = values.bytes() + layouts.bytes() + records.bytes();
        let total = tables + self.held_bytes + size_of_val(&self.scratch[..]);
        within!(total, MAX_STORE_BYTES, "too many records and values");
        self.next_audit = self.steps + AUDIT_INTERVAL;
        Ok(())
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held_bytes += bytes;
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
        // Interning counts its own work; this brings the next audit nearer for long values.
        self.steps += (self.scratch.len() - mark) / 64;
        let value = self.store.values.compound(kind, ty, extra, &self.scratch[mark..]);
        self.scratch.truncate(mark);
        value
    }

    pub(crate) fn new_anonymous_name(&mut self) -> ValueId {
        self.anonymous_names += 1;
        self.store.values.anonymous_name(self.anonymous_names - 1)
    }
}
