//! The settings of a build, and its dealings with Cargo.

use crate::error::{Cause, Error};
use crate::module::Module;
use gisel_bytecode::{HookDecl, Sources};
use gisel_compiler::{Options, compile_file};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, process};

/// The most warnings of one kind. One of LLVM's targets skips thousands of patterns.
pub(crate) const MAX_WARNINGS: usize = 20;

type HookFilter<'a> = dyn Fn(&HookDecl) -> bool + 'a;

/// How to compile one table. The prelude is built in: `include "prelude/Prelude.td"`.
///
/// ```
/// # let dir = tempfile::tempdir()?;
/// # let (source, out) = (dir.path().join("rules.td"), dir.path());
/// std::fs::write(&source, r#"
///     include "prelude/Prelude.td"
///     def doubling : GIHelperRule<"doubleToShift", [G_MUL]>;
///     def Mine : GICombiner<"Mine", [doubling]>;
/// "#)?;
/// let built = gisel_build::Build::new(&source).combiner("Mine").out_dir(out).try_compile()?;
/// assert!(std::fs::read_to_string(built.module)?.contains("fn double_to_shift("));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is built until `compile` is called"]
pub struct Build<'a> {
    source: PathBuf,
    options: Options,
    name: Option<String>,
    out_dir: Option<PathBuf>,
    strip: bool,
    provided: Box<HookFilter<'a>>,
}

/// What a [`Build`] read and wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The generated Rust, `NAME.rs`.
    pub module: PathBuf,
    /// The table, `NAME.gmt`.
    pub table: PathBuf,
    /// Every `.td` file that was read from disk.
    pub inputs: Vec<PathBuf>,
    /// Skipped patterns, colliding names, C++ that looks misspelt, and what `dump` statements said.
    pub warnings: Vec<String>,
}

impl<'a> Build<'a> {
    /// Builds the selection rules of the file at `source`, which Cargo takes from the crate's root.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        Build {
            source: source.into(),
            options: Options::new(),
            name: None,
            out_dir: None,
            strip: false,
            provided: Box::new(|_| false),
        }
    }

    /// Builds the rules of this `GICombiner` instead of the selection rules.
    pub fn combiner(self, name: impl Into<String>) -> Self {
        Build { options: self.options.combiner(name), ..self }
    }

    /// Adds a directory that `include` searches. It also looks beside the including file.
    pub fn include_dir(self, dir: impl Into<PathBuf>) -> Self {
        Build { options: self.options.include_dir(dir), ..self }
    }

    /// Defines a preprocessor macro.
    pub fn define(self, name: impl Into<String>) -> Self {
        Build { options: self.options.define(name), ..self }
    }

    /// Writes `NAME.rs` and `NAME.gmt`. By default the name is the stem of the source file.
    pub fn name(self, name: impl Into<String>) -> Self {
        Build { name: Some(name.into()), ..self }
    }

    /// Writes to `dir` instead of `OUT_DIR`.
    pub fn out_dir(self, dir: impl Into<PathBuf>) -> Self {
        Build { out_dir: Some(dir.into()), ..self }
    }

    /// With `true`, the table is smaller, and lacks the names, places and text of its rules.
    pub fn strip(self, strip: bool) -> Self {
        Build { strip, ..self }
    }

    /// Leaves out of the generated trait the hooks for which `provided` says yes, such as those of
    /// `gisel_combine::Helpers::library()`. Their rules are off unless the program links them.
    ///
    /// This adds a rule to the bundled ones. The program then gives `Helpers::library()` to the
    /// generated `add_helpers`.
    ///
    /// ```
    /// use gisel_vm::Bind;
    /// # let dir = tempfile::tempdir()?;
    /// # let (source, out) = (dir.path().join("rules.td"), dir.path());
    /// std::fs::write(&source, r#"
    ///     include "combine/combine.td"
    ///     def doubling : GIHelperRule<"doubleToShift", [G_MUL]>;
    ///     def Mine : GICombiner<"Mine", [doubling, Combiner]>;
    /// "#)?;
    /// let library = gisel_combine::Helpers::library();
    /// let built = gisel_build::Build::new(&source)
    ///     .combiner("Mine")
    ///     .include_dir(gisel_tables::SOURCE_DIR)
    ///     .provided_hooks(|hook| library.bind(hook).is_some())
    ///     .out_dir(out)
    ///     .try_compile()?;
    /// assert_eq!(std::fs::read_to_string(built.module)?.matches("    fn ").count(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn provided_hooks(self, provided: impl Fn(&HookDecl) -> bool + 'a) -> Self {
        Build { provided: Box::new(provided), ..self }
    }

    /// Builds, and tells Cargo of every file read and of any warnings. After a fault it prints the
    /// error and ends the process, which fails the build.
    pub fn compile(self) -> Built {
        let built = self.try_compile().unwrap_or_else(|error| {
            eprintln!("{error}");
            process::exit(1)
        });
        for input in &built.inputs {
            // A path that cannot be said to Cargo becomes one that is missing, so it always reruns.
            println!("cargo::rerun-if-changed={}", one_line(&input.to_string_lossy()));
        }
        for warning in &built.warnings {
            println!("cargo::warning={}", one_line(warning));
        }
        built
    }

    /// Builds, and prints nothing.
    pub fn try_compile(self) -> Result<Built, Error> {
        let stem = || self.source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = self.name.unwrap_or_else(stem);
        if Path::new(&name).file_name() != Some(name.as_ref()) {
            return Err(Cause::BadName(name).into());
        }
        let out_dir = self.out_dir.or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let out_dir = out_dir.ok_or(Cause::NoOutDir)?;
        let options = match env::var_os("CARGO_MANIFEST_DIR") {
            Some(root) => self.options.source_root(root, ""),
            None => self.options,
        };

        let compiled = compile_file(&self.source, &options).map_err(Cause::Compile)?;
        let table = &compiled.table;
        let sources = table.sources().map_err(Cause::Load)?.unwrap_or_default();
        let file = format!("{name}.gmt");
        let module = Module::new(table, &sources, &file, &self.provided)?;

        let dumps = compiled.dumps.iter().map(|(place, text)| format!("{place}: {text}"));
        let built = Built {
            module: out_dir.join(format!("{name}.rs")),
            table: out_dir.join(&file),
            warnings: dumps.chain(skip_warnings(&sources)).chain(module.warnings()).collect(),
            inputs: compiled.files,
        };
        let stripped = self.strip.then(|| table.to_stripped_bytes());
        write(&built.table, stripped.as_deref().unwrap_or(table.as_bytes()))?;
        write(&built.module, module.to_string().as_bytes())?;
        Ok(built)
    }
}

impl fmt::Debug for Build<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build").field("source", &self.source).finish_non_exhaustive()
    }
}

fn skip_warnings(sources: &Sources) -> impl Iterator<Item = String> {
    let more = sources.skipped.len().saturating_sub(MAX_WARNINGS);
    let rest = (more > 0)
        .then(|| format!("{more} more patterns are skipped; see `gisel compile --list-skipped`"));
    let shown = sources.skipped.iter().take(MAX_WARNINGS);
    shown.map(|pattern| format!("{}: skipped: {}", pattern.location, pattern.reason)).chain(rest)
}

/// Cargo takes each line of the output as an order of its own.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Writes the file whole or not at all.
fn write(path: &Path, bytes: &[u8]) -> Result<(), Cause> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(".part");
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path)).map_err(|error| {
        // The first error is the one to report.
        fs::remove_file(&draft).ok();
        Cause::Write(path.to_owned(), error)
    })
}
