//! The stages of compiling a function, in order.

use crate::encode::{Forms, encode};
use crate::error::{Error, place};
use crate::machine::Machine;
use crate::program::Program;
use crate::select::{Host, Selection, X64Hooks, source_of};
use crate::{support, x64};
use cranelift_codegen::ir::Function;
use gisel_vm::{Features, Observer, RuleId, Scratch, Selector, Table};
use regalloc2::{RegallocOptions, VReg};
use std::mem;
use std::time::{Duration, Instant};

/// Machine code, and what calling it takes.
pub(crate) struct Compiled {
    pub(crate) code: Vec<u8>,
    pub(crate) features: Vec<String>,
    pub(crate) params: usize,
    pub(crate) result_bits: Vec<u32>,
    /// What [`Selector::select`] took, and what [`Program::arrange`] took.
    pub(crate) selecting: Duration,
    pub(crate) arranging: Duration,
}

/// A linked table, and working memory that is kept from function to function.
pub(crate) struct Jit {
    selector: Selector<x64::Bound<X64Hooks>>,
    features: Vec<String>,
    machine: Machine,
    forms: Forms,
    scratch: Scratch,
    program: Program,
}

impl Jit {
    /// `table` may have other rules than ours, but not other instructions.
    pub(crate) fn new(table: &Table, features: &[String]) -> Result<Jit, Error> {
        let target = table.target();
        if target != x64::table().target() {
            return Err(Error::OtherTable);
        }
        let mut enabled = Features::new();
        features.iter().try_for_each(|name| enabled.apply(target, &format!("+{name}")))?;
        let selector = Selector::new(table, &enabled, x64::Bound(X64Hooks));
        Ok(Jit {
            selector: selector.map_err(|_| Error::OtherTable)?,
            features: features.to_vec(),
            machine: Machine::new(target),
            forms: Forms::new(target),
            scratch: Scratch::new(),
            program: Program::default(),
        })
    }

    pub(crate) fn compile(&mut self, func: &Function) -> Result<Compiled, Error> {
        support::check(func)?;

        let start = Instant::now();
        let mut host = Host::new(func, mem::take(&mut self.program.selection));
        let selected = self.selector.select(&mut host, &mut self.scratch);
        self.program.selection = host.out;
        selected
            .map_err(|cause| Error::Select { place: place(func, source_of(cause.inst)), cause })?;
        if self.program.selection.regs >= VReg::MAX {
            return Err(Error::Limit(VReg::MAX, "virtual registers"));
        }
        let selecting = start.elapsed();

        self.program.arrange(func, &self.machine);
        let arranging = start.elapsed() - selecting;

        let options = RegallocOptions { validate_ssa: true, ..RegallocOptions::default() };
        let allocation = regalloc2::run(&self.program, &self.machine.env, &options)?;

        Ok(Compiled {
            code: encode(func, &self.program, &allocation, self.table().target(), &self.forms)?,
            features: self.features.clone(),
            params: func.signature.params.len(),
            result_bits: func.signature.returns.iter().map(|it| it.value_type.bits()).collect(),
            selecting,
            arranging,
        })
    }

    pub(crate) fn table(&self) -> &Table {
        self.selector.table()
    }

    /// The instructions of the last function.
    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    /// The rules that fire on a function that has compiled.
    pub(crate) fn rules_fired(&mut self, func: &Function) -> Vec<RuleId> {
        struct Fired(Vec<RuleId>);
        impl<H> Observer<H> for Fired {
            fn fired(&mut self, _: &H, rule: RuleId) {
                self.0.push(rule);
            }
        }
        let (mut fired, mut host) = (Fired(Vec::new()), Host::new(func, Selection::default()));
        self.selector.select_observed(&mut host, &mut self.scratch, &mut fired).ok();
        fired.0
    }
}
