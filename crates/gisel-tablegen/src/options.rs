//! What a caller can set.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::dialect::Dialect;

pub(crate) type ProgressCallback = dyn Fn(Progress<'_>) + Send + Sync;

/// Settings for one evaluation.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) defines: Vec<String>,
    pub(crate) builtin_files: Vec<(String, &'static str)>,
    pub(crate) replaceable_class: Option<String>,
    pub(crate) dialect: Dialect,
    pub(crate) progress: Option<Arc<ProgressCallback>>,
}

impl Options {
    /// No include directories, macros or built-in files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a directory that `include` searches, after those added before it.
    #[must_use]
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(dir.into());
        self
    }

    /// Defines a preprocessor macro.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>) -> Self {
        self.defines.push(name.into());
        self
    }

    /// Adds a file that `include "name"` finds when no directory has it.
    #[must_use]
    pub fn builtin_file(mut self, name: impl Into<String>, text: &'static str) -> Self {
        self.builtin_files.push((name.into(), text));
        self
    }

    /// Lets a def take the name of an earlier one that derives from `class`, if it does not derive
    /// from it too. The earlier def stays, with `replaced.` before its name.
    ///
    /// So a library can gain defs without breaking the files that have their own of those names.
    #[must_use]
    pub fn replaceable_class(mut self, class: impl Into<String>) -> Self {
        self.replaceable_class = Some(class.into());
        self
    }

    /// Follows this major version of llvm-tblgen where versions differ. The default is 22.
    ///
    /// The differences are slight: they show in the numbers of anonymous records and in the names
    /// of dag operators.
    #[must_use]
    pub fn llvm_version(mut self, major: u32) -> Self {
        self.dialect = Dialect(major);
        self
    }

    /// Calls `callback`, on the evaluator's own thread, after every thousand or so defs.
    #[must_use]
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(callback));
        self
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("include_dirs", &self.include_dirs)
            .field("defines", &self.defines)
            .field("llvm_version", &self.dialect.0)
            .finish_non_exhaustive()
    }
}

/// How far an evaluation has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The file being read.
    pub file: &'a str,
    /// Defs made so far.
    pub defs: usize,
}
