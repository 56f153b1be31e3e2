//! The stages of compiling a function, in order.

use crate::error::{Error, place};
use crate::select::{Host, Selection, X64Hooks};
use crate::{support, x64};
use cranelift_codegen::ir::Function;
use gisel::emit::{self, Code, Emitter};
use gisel_vm::{Features, Observer, RuleId, Scratch, Selector, Table, Target};
use std::time::{Duration, Instant};

/// The features that the rules ask about, by Cranelift's names and by the table's.
const FEATURES: [(&str, &str); 3] = [("lzcnt", "lzcnt"), ("bmi1", "bmi"), ("popcnt", "popcnt")];

/// Machine code, and what calling it takes.
pub(crate) struct Compiled {
    pub(crate) code: Code,
    pub(crate) features: Vec<String>,
    pub(crate) params: usize,
    pub(crate) result_bits: Vec<u32>,
    /// What selection took, with [`Host::join_blocks`], and what the emitter took.
    pub(crate) selecting: Duration,
    pub(crate) emitting: Duration,
}

/// A linked table, and working memory that is kept from function to function.
pub(crate) struct Jit {
    selector: Selector<x64::Bound<X64Hooks>>,
    emitter: Emitter,
    features: Vec<String>,
    scratch: (Scratch, emit::Scratch),
    /// A [`Host`] has it while it selects.
    selection: Option<Selection>,
}

/// What a description of x86-64 calls these features.
pub(crate) fn enabled(target: &Target, features: &[String]) -> Result<Features, Error> {
    let mut enabled = gisel::baseline_features(target);
    for name in features {
        let own = FEATURES.iter().find(|it| it.0 == name).and_then(|it| target.feature(it.1));
        enabled.enable(target, own.ok_or_else(|| Error::Feature(name.clone()))?);
    }
    Ok(enabled)
}

impl Jit {
    /// `table` may have other rules than ours, but not other instructions.
    pub(crate) fn new(table: &Table, features: &[String]) -> Result<Jit, Error> {
        if table.target() != x64::table().target() {
            return Err(Error::OtherTable);
        }
        let enabled = enabled(table.target(), features)?;
        let selector = Selector::new(table, &enabled, x64::Bound(X64Hooks));
        Ok(Jit {
            selector: selector.map_err(|_| Error::OtherTable)?,
            emitter: gisel::targets::emitter(table, &enabled)?,
            features: features.to_vec(),
            scratch: Default::default(),
            selection: None,
        })
    }

    /// Puts each allocation of registers through a checker.
    pub(crate) fn verifying(self) -> Jit {
        Jit { emitter: self.emitter.verifying(true), ..self }
    }

    fn host<'a>(&mut self, func: &'a Function) -> Host<'a> {
        let kept = self.selection.take();
        Host::new(func, kept.unwrap_or_else(|| Selection::new(self.table().target())))
    }

    pub(crate) fn compile(&mut self, func: &Function) -> Result<Compiled, Error> {
        support::check(func)?;

        let start = Instant::now();
        let mut host = self.host(func);
        self.selector.select(&mut host, &mut self.scratch.0).map_err(|cause| Error::Select {
            place: place(func, host.source_of(cause.inst)),
            cause,
        })?;
        host.join_blocks();
        let selecting = start.elapsed();

        let function = &mut self.selection.insert(host.out).function;
        function.set_name(&func.name.to_string());
        Ok(Compiled {
            code: self.emitter.emit(function, &mut self.scratch.1)?,
            emitting: start.elapsed() - selecting,
            selecting,
            features: self.features.clone(),
            params: func.signature.params.len(),
            result_bits: func.signature.returns.iter().map(|it| it.value_type.bits()).collect(),
        })
    }

    pub(crate) fn table(&self) -> &Table {
        self.selector.table()
    }

    pub(crate) fn emitter(&self) -> &Emitter {
        &self.emitter
    }

    /// The instructions of the last function that has compiled.
    pub(crate) fn selected(&self) -> Option<&gisel_vm::ir::Function> {
        self.selection.as_ref().map(|it| &it.function)
    }

    /// The rules that fire on a function that has compiled.
    pub(crate) fn rules_fired(&mut self, func: &Function) -> Vec<RuleId> {
        struct Fired(Vec<RuleId>);
        impl<H> Observer<H> for Fired {
            fn fired(&mut self, _: &H, rule: RuleId) {
                self.0.push(rule);
            }
        }
        let (mut fired, mut host) = (Fired(Vec::new()), self.host(func));
        self.selector.select_observed(&mut host, &mut self.scratch.0, &mut fired).ok();
        fired.0
    }
}
