//! What a caller can set.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

type ProgressCallback = dyn Fn(Progress<'_>) + Send + Sync;

/// Settings for one compilation.
#[derive(Clone)]
pub struct Options {
    tablegen: gisel_tablegen::Options,
    pub(crate) combiner: Option<String>,
    pub(crate) or_selection: bool,
    pub(crate) optimize: bool,
    pub(crate) library: bool,
    pub(crate) source_root: Option<(PathBuf, String)>,
    progress: Option<Arc<ProgressCallback>>,
}

/// How far a compilation has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// TableGen is being evaluated.
    Reading {
        /// The file being read.
        file: &'a str,
        /// The defs made so far.
        defs: usize,
    },
    /// The target's registers, classes and instructions are being worked out.
    Modelling,
    /// Patterns are being turned into rules.
    Importing,
    /// The decision tree is being built and encoded.
    Emitting {
        /// The rules in it.
        rules: usize,
    },
}

impl Default for Options {
    fn default() -> Self {
        Options {
            tablegen: crate::prelude::options(),
            combiner: None,
            or_selection: false,
            optimize: true,
            library: false,
            source_root: None,
            progress: None,
        }
    }
}

impl Options {
    /// Settings for an optimised table of selection rules, with the prelude built in.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a directory that `include` searches, after those added before it.
    #[must_use]
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.tablegen = self.tablegen.include_dir(dir);
        self
    }

    /// Defines a preprocessor macro.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>) -> Self {
        self.tablegen = self.tablegen.define(name);
        self
    }

    /// Reads TableGen as this major version of `llvm-tblgen` does, where versions differ.
    #[must_use]
    pub fn llvm_version(mut self, major: u32) -> Self {
        self.tablegen = self.tablegen.llvm_version(major);
        self
    }

    /// Compiles the rules of this `GICombiner`, group or combine rule instead of the selection
    /// rules. An empty name stands for the only combiner, or without one for every combine rule.
    #[must_use]
    pub fn combiner(mut self, name: impl Into<String>) -> Self {
        self.combiner = Some(name.into());
        self
    }

    /// With `true`, compiles only the sub-rules, as a library for
    /// [`Table::with_sub_rules`](crate::Table::with_sub_rules).
    #[must_use]
    pub fn library(mut self, library: bool) -> Self {
        self.library = library;
        self
    }

    /// Compiles whichever rules the file is for: its combine rules, as an empty name for
    /// [`combiner`](Self::combiner) does, unless it describes a target and has none or several combiners.
    #[must_use]
    pub fn any_rules(mut self) -> Self {
        self.or_selection = true;
        self.combiner("")
    }

    /// Without optimisation the rules are tried one after another. The same rule wins either way.
    #[must_use]
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.optimize = optimize;
        self
    }

    /// In the table, files under `dir` are recorded as if they were under `name`, so that its
    /// bytes do not depend on where it was built.
    #[must_use]
    pub fn source_root(mut self, dir: impl Into<PathBuf>, name: impl Into<String>) -> Self {
        self.source_root = Some((dir.into(), name.into()));
        self
    }

    /// Calls `callback` at each stage, and often while reading. It may be on another thread.
    #[must_use]
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        let callback = Arc::new(callback);
        self.progress = Some(callback.clone());
        self.tablegen = (self.tablegen)
            .on_progress(move |at| callback(Progress::Reading { file: at.file, defs: at.defs }));
        self
    }

    /// The part that the evaluator reads, with the prelude.
    pub fn tablegen(&self) -> &gisel_tablegen::Options {
        &self.tablegen
    }

    pub(crate) fn report(&self, progress: Progress<'_>) {
        if let Some(callback) = &self.progress {
            callback(progress);
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("tablegen", &self.tablegen)
            .field("combiner", &self.combiner)
            .field("optimize", &self.optimize)
            .finish_non_exhaustive()
    }
}
