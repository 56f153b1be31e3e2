//! Why a build fails.

use gisel_bytecode::{HookKind, LoadError};
use std::{io, path::PathBuf};

/// Why a table could not be built. A fault in a `.td` file displays with its source line.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) Box<Cause>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{}", .0.render(false))]
    Compile(gisel_compiler::Error),
    #[error("error: the compiled table does not load: {0}")]
    Load(LoadError),
    #[error("error: OUT_DIR is not set; call this from a build script, or give `Build::out_dir`")]
    NoOutDir,
    #[error("error: {0:?} cannot name the generated files; give `Build::name` a plain file name")]
    BadName(String),
    #[error("error: a rule calls the {1} {0:?}, and a table of this kind can have no such hook")]
    HookKind(String, HookKind),
    #[error("error: cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Error {
        Error(Box::new(cause))
    }
}
