//! Takes built functions all the way to an object file or to executable memory.

use crate::{BundledTarget, LowerError, LowerScratch, Lowerer, Tables, runtime};
use gisel_combine::Helpers;
use gisel_emit::{Code, EmitError, Emitter, Executable, FlatImage};
use gisel_ir::builder::{BuildError, FunctionBuilder};
use gisel_ir::unit::{Definition, Item, Linkage, Unit};
use gisel_ir::{Features, Function, Target};
use gisel_llvm::{Module, Translator};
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

    /// The program of a module of LLVM IR. It is compiled with the back end's features, whatever its
    /// functions name.
    pub fn program_of(&self, mut module: Module) -> Result<Program<'_, K>, BackendError> {
        module.set_default_pointer_bits(self.target.pointer_bits());
        let translator = Translator::new(&module, self.target.clone())?;
        let (mut program, mut worker) = (self.program(), translator.worker());
        program.unit = translator.unit().clone();
        for &body in translator.bodies() {
            program.define(worker.translate(body)?)?;
        }
        Ok(program)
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

    /// Defines the library routines that its code calls and it lacks, for a machine without compiler-rt
    /// or a C library: products, quotients and remainders of integers, `memcpy`, `memmove` and `memset`.
    /// They are plain loops, and weak symbols.
    pub fn define_runtime(&mut self) -> Result<(), BackendError> {
        self.define_runtime_except(|_| false)
    }

    fn define_runtime_except(
        &mut self,
        mut is_supplied: impl FnMut(&str) -> bool,
    ) -> Result<(), BackendError> {
        let mut wanted: Vec<_> = self.code.iter().flat_map(|code| code.names.clone()).collect();
        while let Some(name) = wanted.pop() {
            let known = self.unit.find(&name);
            let is_missing =
                known.is_none_or(|id| self.unit[id].definition == Definition::Imported);
            let Some(routine) = runtime::Routine::named(&name).filter(|_| is_missing) else {
                continue;
            };
            if is_supplied(&name) {
                continue;
            }
            let item = Item::function(&name).with_linkage(Linkage::Weak);
            match known {
                Some(id) => self.unit[id] = item,
                None => _ = self.unit.add(item),
            }
            let function = routine.build(self.backend.builder(&name))?;
            wanted.extend_from_slice(&self.define(function)?.names);
        }
        Ok(())
    }

    /// Lays it out from `address` on, for an emulator or a machine without a linker. `host` gives the
    /// address of each symbol that it does not define. Where that gives none for a
    /// [library routine](Self::define_runtime), the routine is added.
    pub fn link(
        &mut self,
        address: u64,
        mut host: impl FnMut(&str) -> Option<u64>,
    ) -> Result<FlatImage, BackendError> {
        self.define_runtime_except(|name| host(name).is_some())?;
        Ok(self.backend.emitter.link(&self.unit, &self.code, address, host)?)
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
        if Some(self.backend.emitter.elf_machine()) != gisel_targets::host_elf_machine() {
            return Err(EmitError::ForeignCode);
        }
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
    /// A module of LLVM IR has a fault, or asks for something that is not supported.
    Read(gisel_llvm::Error),
    /// A library routine does not suit the target's calling convention.
    Runtime(BuildError),
}

impl From<gisel_llvm::Error> for BackendError {
    fn from(error: gisel_llvm::Error) -> BackendError {
        BackendError::Read(error)
    }
}

impl From<BuildError> for BackendError {
    fn from(error: BuildError) -> BackendError {
        BackendError::Runtime(error)
    }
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
            BackendError::Read(error) => error.fmt(f),
            BackendError::Runtime(error) => write!(f, "cannot build a library routine: {error}"),
        }
    }
}

impl std::error::Error for BackendError {}
