//! Takes built functions all the way to an object file or to executable memory.

use crate::{BundledTarget, LowerError, LowerScratch, Lowerer, Tables};
use gisel_combine::Helpers;
use gisel_emit::{Code, EmitError, Emitter, Executable};
use gisel_ir::builder::FunctionBuilder;
use gisel_ir::unit::{Item, Unit};
use gisel_ir::{Features, Function, Target};
use gisel_targets::{TargetHooks, subtarget};
use gisel_vm::{Hooks, Table};
use std::{fmt, sync::Arc};

/// Every stage from a built function to its machine code, for one target and one set of features.
///
/// It is immutable, so threads can share it. Making one takes milliseconds, so keep it.
#[derive(Debug)]
pub struct Backend<K = TargetHooks> {
    target: Arc<Target>,
    lowerer: Lowerer<K>,
    emitter: Emitter,
}

/// Working memory for a [`Backend`], one for each thread.
#[derive(Debug, Default)]
pub struct BackendScratch {
    lower: LowerScratch,
    emit: gisel_emit::Scratch,
}

impl Backend {
    /// The back end for the machine that this program runs on, with the features of its processor.
    pub fn host() -> Result<Backend, BackendError> {
        let target = BundledTarget::of_triple(std::env::consts::ARCH);
        let target = target.ok_or(BackendError::UnknownHost)?;
        Backend::new(target, &gisel_targets::host_features(target.table()?.target()))
    }

    /// The back end of a bundled target.
    pub fn new(target: BundledTarget, features: &Features) -> Result<Backend, BackendError> {
        let tables = Tables::of(target)?;
        let hooks = TargetHooks::new(tables.select.target());
        Backend::with_tables(&tables, features, hooks, Helpers::library)
    }

    /// The back end of a table of your own that needs no hooks, with the bundled expansions and combines.
    pub fn for_table(table: Table) -> Result<Backend, BackendError> {
        let (features, hooks) =
            (subtarget::baseline_features(table.target()), TargetHooks::new(table.target()));
        Backend::with_tables(&Tables::new(table)?, &features, hooks, Helpers::library)
    }
}

impl<K: Hooks<Function>> Backend<K> {
    /// The back end of any tables; see [`Lowerer::with_tables`].
    pub fn with_tables(
        tables: &Tables,
        features: &Features,
        hooks: K,
        helpers: impl Fn() -> Helpers,
    ) -> Result<Backend<K>, BackendError> {
        let features = &subtarget::for_emitter(tables.select.target(), features);
        Ok(Backend {
            target: tables.select.target().clone().into(),
            emitter: gisel_targets::emitter(&tables.select, features)?,
            lowerer: Lowerer::with_tables(tables, features, hooks, helpers)?,
        })
    }

    /// Whether to put each allocation of registers through a checker, which is slow.
    #[must_use]
    pub fn verifying(self, verifies: bool) -> Backend<K> {
        Backend { emitter: self.emitter.verifying(verifies), ..self }
    }

    /// Its last stage, which also makes objects and executable memory of what [`compile`](Self::compile) gives.
    pub fn emitter(&self) -> &Emitter {
        &self.emitter
    }

    /// A builder of a function for it.
    pub fn builder(&self, name: &str) -> FunctionBuilder {
        FunctionBuilder::new(name, self.target.clone())
    }

    /// The machine code of a function, which is left selected.
    pub fn compile(
        &self,
        function: &mut Function,
        scratch: &mut BackendScratch,
    ) -> Result<Code, BackendError> {
        self.lowerer.lower(function, &mut scratch.lower)?;
        Ok(self.emitter.emit(function, &mut scratch.emit)?)
    }

    /// A program without functions or data.
    pub fn program(&self) -> Program<'_, K> {
        Program { backend: self, unit: Unit::new(), code: Vec::new(), scratch: Default::default() }
    }
}

/// Functions and data that are to be one object file, or one piece of executable memory.
#[derive(Debug)]
pub struct Program<'a, K = TargetHooks> {
    backend: &'a Backend<K>,
    /// Its symbols. Add data here, and any function that is to have other than external linkage.
    pub unit: Unit,
    code: Vec<Code>,
    scratch: BackendScratch,
}

impl<K: Hooks<Function>> Program<'_, K> {
    /// Compiles a function. Functions may call each other in any order.
    pub fn define(&mut self, mut function: Function) -> Result<&Code, BackendError> {
        let code = self.backend.compile(&mut function, &mut self.scratch)?;
        // The unit may know more of it already.
        self.unit.add(Item::function(function.name())).ok();
        self.code.push(code);
        Ok(&self.code[self.code.len() - 1])
    }

    /// The relocatable ELF file.
    pub fn object(&self) -> Result<Vec<u8>, EmitError> {
        self.backend.emitter.object(&self.unit, &self.code)
    }

    /// Puts it in this process's memory. `host` gives the address of each symbol that it does not define;
    /// [`process_symbol`](gisel_emit::process_symbol) finds those of the C library.
    pub fn load(
        &self,
        host: impl FnMut(&str) -> Option<*const u8>,
    ) -> Result<Executable, EmitError> {
        self.backend.emitter.load(&self.unit, &self.code, host)
    }
}

/// Why there is no [`Backend`], or a function has no machine code.
#[derive(Debug)]
#[non_exhaustive]
pub enum BackendError {
    /// No bundled target is the machine that this program runs on.
    UnknownHost,
    /// A stage up to selection has failed.
    Lower(LowerError),
    /// The emitter has.
    Emit(EmitError),
}

impl From<LowerError> for BackendError {
    fn from(error: LowerError) -> BackendError {
        BackendError::Lower(error)
    }
}

impl From<gisel_vm::LoadError> for BackendError {
    fn from(error: gisel_vm::LoadError) -> BackendError {
        BackendError::Lower(error.into())
    }
}

impl From<EmitError> for BackendError {
    fn from(error: EmitError) -> BackendError {
        BackendError::Emit(error)
    }
}

impl fmt::Display for BackendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            BackendError::UnknownHost => {
                write!(f, "no bundled target is `{}`", std::env::consts::ARCH)
            }
            BackendError::Lower(error) => error.fmt(f),
            BackendError::Emit(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for BackendError {}
