//! Files that are slow to make, kept under a digest of how they are made.
//!
//! An [`Artifact`] knows its place without existing, so a cached result needs none of the files
//! that led to it. Entries appear by renaming and never change, so processes share a cache without
//! locks; at worst two of them make the same file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{env, fs};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::Xxh3;

use crate::process::{self, Call};
use crate::{mir, workspace};

static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = env::var_os("GISEL_CACHE").and_then(|root| std::path::absolute(root).ok());
    root.unwrap_or_else(|| workspace::target_directory().join("corpus"))
});

/// A digest of everything that decides a file's contents.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Key(u64);

impl Key {
    pub(crate) fn of(value: impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        value.hash(&mut hasher);
        Self(hasher.digest())
    }

    /// The place for `folder/stem.extension` under this key.
    fn place(self, name: &str) -> PathBuf {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        let (stem, extension) = file.split_at(file.find('.').unwrap_or(file.len()));
        ROOT.join(folder).join(format!("{stem}-{:016x}{extension}", self.0))
    }
}

/// A file, and how to make it if it is missing.
#[derive(Clone)]
pub(crate) struct Artifact {
    path: PathBuf,
    key: Key,
    origin: Arc<Origin>,
}

enum Origin {
    Given,
    Text(String),
    Step(Step),
    Edit(Artifact, fn(&str) -> String),
    Member(Artifact),
}

impl Artifact {
    /// A file that never changes, such as one in a published crate.
    pub(crate) fn fixed(path: PathBuf) -> Self {
        Self { key: Key::of(&path), path, origin: Arc::new(Origin::Given) }
    }

    /// A MIR file outside the cache, known by its `text`.
    pub(crate) fn mir(path: PathBuf, text: &str) -> Self {
        Self { key: Key::of(mir::without_module_id(text)), path, origin: Arc::new(Origin::Given) }
    }

    pub(crate) fn text(name: &str, text: &str) -> Self {
        Self::cached(name, Key::of(text), Origin::Text(text.to_owned()))
    }

    /// This file changed by `edit`, for which `name` stands in the key.
    pub(crate) fn edited(&self, name: &str, edit: fn(&str) -> String) -> Self {
        Self::cached(name, Key::of((self.key, name)), Origin::Edit(self.clone(), edit))
    }

    /// A file in this folder.
    pub(crate) fn member(&self, name: &str) -> Self {
        let origin = Arc::new(Origin::Member(self.clone()));
        Self { path: self.path.join(name), key: Key::of((self.key, name)), origin }
    }

    fn cached(name: &str, key: Key, origin: Origin) -> Self {
        Self { path: key.place(name), key, origin: Arc::new(origin) }
    }

    pub(crate) fn key(&self) -> Key {
        self.key
    }

    /// Makes the file if need be, and returns its place.
    pub(crate) fn make(&self) -> Result<&Path> {
        let lock = lock_for(self.key);
        let _making = lock.lock().unwrap_or_else(PoisonError::into_inner);
        if self.path.exists() {
            return Ok(&self.path);
        }
        match &*self.origin {
            Origin::Given => anyhow::bail!("{} is missing", self.path.display()),
            Origin::Text(text) => store(&self.path, text)?,
            Origin::Edit(source, edit) => store(&self.path, &edit(&source.read()?))?,
            Origin::Member(folder) => drop(folder.make()?),
            Origin::Step(step) => step.make(&self.path)?,
        }
        Ok(&self.path)
    }

    pub(crate) fn read(&self) -> Result<String> {
        process::read(self.make()?)
    }

    /// What the tool that made this file wrote to standard error.
    pub(crate) fn warnings(&self) -> Result<String> {
        let log = log_of(self.make()?);
        if log.exists() { process::read(&log) } else { Ok(String::new()) }
    }
}

/// Keeps this process's threads from making one file twice.
fn lock_for(key: Key) -> Arc<Mutex<()>> {
    static LOCKS: LazyLock<Mutex<HashMap<Key, Arc<Mutex<()>>>>> = LazyLock::new(Mutex::default);
    LOCKS.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
}

fn log_of(path: &Path) -> PathBuf {
    let mut log = OsString::from(path);
    log.push(".log");
    log.into()
}

/// One run of a tool that writes to the place given by `-o`.
#[derive(Clone)]
pub(crate) struct Step {
    tool: String,
    words: Vec<Word>,
    /// The tool writes many files with this prefix, and the result is their folder.
    prefix: Option<&'static str>,
    cpu_seconds: Option<u32>,
}

#[derive(Clone)]
enum Word {
    Text(String),
    Input(Artifact),
}

impl Step {
    pub(crate) fn new(tool: &str) -> Self {
        Self { tool: tool.to_owned(), words: Vec::new(), prefix: None, cpu_seconds: None }
    }

    pub(crate) fn args(mut self, words: impl IntoIterator<Item: Into<String>>) -> Self {
        self.words.extend(words.into_iter().map(|word| Word::Text(word.into())));
        self
    }

    pub(crate) fn input(self, input: &Artifact) -> Self {
        self.inputs([input.clone()])
    }

    pub(crate) fn inputs(mut self, inputs: impl IntoIterator<Item = Artifact>) -> Self {
        self.words.extend(inputs.into_iter().map(Word::Input));
        self
    }

    pub(crate) fn many_outputs(self, prefix: &'static str) -> Self {
        Self { prefix: Some(prefix), ..self }
    }

    pub(crate) fn cpu_seconds(self, seconds: u32) -> Self {
        Self { cpu_seconds: Some(seconds), ..self }
    }

    /// The result, kept in the cache under `name` and not made until it is needed.
    pub(crate) fn cached(self, name: &str) -> Artifact {
        let words = self.words.iter().map(|word| match word {
            Word::Text(text) => Key::of(text),
            Word::Input(input) => input.key,
        });
        let words: Vec<_> = words.collect();
        // An upgraded tool gets new entries.
        let file = process::find(&self.tool).and_then(|file| file.metadata().ok());
        let build = file.map(|file| (file.len(), file.modified().ok()));
        Artifact::cached(name, Key::of((&self.tool, build, words)), Origin::Step(self))
    }

    /// Makes the inputs, and returns the command that writes `output`.
    pub(crate) fn call(&self, output: &Path) -> Result<Call> {
        let mut call = Call::new(&self.tool);
        for word in &self.words {
            call = match word {
                Word::Text(text) => call.arg(text),
                Word::Input(input) => call.arg(input.make()?),
            };
        }
        if let Some(seconds) = self.cpu_seconds {
            call = call.cpu_seconds(seconds);
        }
        Ok(call.arg("-o").arg(output))
    }

    fn make(&self, place: &Path) -> Result<()> {
        let scratch = scratch_beside(place)?;
        let result = scratch.path().join("result");
        let mut output = result.clone();
        if let Some(prefix) = self.prefix {
            fs::create_dir(&result)?;
            output.push(prefix);
        }
        let warnings = self.call(&output)?.directory(scratch.path()).run()?;
        if !warnings.is_empty() {
            store(&log_of(place), &warnings)?;
        }
        match fs::rename(&result, place) {
            // Another process was first to make this folder.
            Err(_) if place.exists() => Ok(()),
            other => other.with_context(|| format!("{} made no {}", self.tool, place.display())),
        }
    }
}

/// The answer stored under `key`, or else that of `compute`, which is stored unless it fails.
pub(crate) fn remember(
    name: &str,
    key: Key,
    compute: impl FnOnce() -> Result<String>,
) -> Result<String> {
    let place = key.place(name);
    if place.exists() {
        return process::read(&place);
    }
    let answer = compute()?;
    store(&place, &answer)?;
    Ok(answer)
}

fn store(place: &Path, text: &str) -> Result<()> {
    let scratch = scratch_beside(place)?;
    let file = scratch.path().join("result");
    let stored = fs::write(&file, text).and_then(|()| fs::rename(&file, place));
    stored.with_context(|| format!("cannot write {}", place.display()))
}

fn scratch_beside(place: &Path) -> Result<tempfile::TempDir> {
    let folder = place.parent().context("a cache entry has a folder")?;
    let scratch = fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder));
    scratch.with_context(|| format!("cannot write in {}", folder.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_follows_arguments_and_inputs() {
        let key = |flag, text| {
            Step::new("sort").args([flag]).input(&Artifact::text("a.txt", text)).cached("b").key()
        };
        assert_eq!(key("-r", "x"), key("-r", "x"));
        assert_ne!(key("-r", "x"), key("-n", "x"));
        assert_ne!(key("-r", "x"), key("-r", "y"));
    }

    #[test]
    fn a_failed_step_leaves_no_entry() {
        let folder = tempfile::tempdir().unwrap();
        let step = Step::new("sh").args(["-c", "echo half > $1; echo broken >&2; exit 3"]);
        let error = step.make(&folder.path().join("entry")).unwrap_err();
        assert_eq!(error.to_string(), "sh failed (exit status: 3)\nbroken");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
