//! An LLVM source tree and its tools, as the environment names them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use gisel_compiler::Options;
use gisel_tablegen::Records;

use crate::records;

pub(crate) struct Tree {
    /// The `llvm/` folder.
    pub(crate) root: PathBuf,
    tools: PathBuf,
}

/// The top `.td` file of a target.
pub(crate) struct Description {
    pub(crate) name: String,
    pub(crate) top: PathBuf,
    includes: Vec<PathBuf>,
    llvm_version: Option<u32>,
}

impl Tree {
    pub(crate) fn from_environment() -> Result<Tree> {
        let folder = |name| env::var_os(name).map(PathBuf::from).context(format!("set {name}"));
        Ok(Tree { root: folder("GISEL_LLVM_TREE")?, tools: folder("GISEL_LLVM_BIN")? })
    }

    pub(crate) fn tool(&self, name: &str) -> PathBuf {
        self.tools.join(name)
    }

    /// The descriptions with these names, or all of them.
    pub(crate) fn descriptions(&self, names: &[String]) -> Result<Vec<Description>> {
        let version = records::major_version(&self.tool("llvm-tblgen"))?.parse()?;
        let mut found = Vec::new();
        for top in records::descriptions(&self.root)? {
            let includes = vec![top.with_file_name(""), self.root.join("include")];
            found.push(Description {
                includes,
                llvm_version: Some(version),
                ..Description::of(top)
            });
        }
        found.retain(|description| names.is_empty() || names.contains(&description.name));
        ensure!(found.len() >= names.len().max(1), "{} has no such target", self.root.display());
        Ok(found)
    }
}

impl Description {
    /// A file that is written on our prelude.
    pub(crate) fn of(top: PathBuf) -> Description {
        let name = top.file_stem().unwrap_or_default().display().to_string();
        Description { name, top, includes: Vec::new(), llvm_version: None }
    }

    /// What llvm-tblgen and `gisel compile` take.
    pub(crate) fn arguments(&self) -> Vec<OsString> {
        let includes = self.includes.iter().map(|dir| format!("-I{}", dir.display()).into());
        std::iter::once(self.top.clone().into()).chain(includes).collect()
    }

    pub(crate) fn options(&self) -> Options {
        let options = self.includes.iter().fold(Options::new(), Options::include_dir);
        self.llvm_version.into_iter().fold(options, Options::llvm_version)
    }

    pub(crate) fn evaluate(&self) -> Result<Records> {
        let records = gisel_tablegen::evaluate_file(&self.top, self.options().tablegen());
        records.map_err(|error| anyhow!("{error}"))
    }
}
