//! Source files, and places in them.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::Error;
use crate::error::Result;
use crate::limits::{MAX_SOURCE_BYTES, within};

/// A byte offset into all source texts, laid end to end in the order they were opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Loc(pub(crate) u32);

/// One reading of one file.
#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) name: String,
    /// `None` for text that came from memory.
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: Arc<String>,
    pub(crate) base: u32,
    included_from: Option<Loc>,
    line_starts: OnceLock<Vec<u32>>,
}

#[derive(Clone, Default)]
pub(crate) struct Sources(Vec<Source>);

impl Sources {
    pub(crate) fn add_file(&mut self, path: &Path, from: Option<Loc>) -> Result<&Source> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| {
                let size = file.metadata()?.len();
                bytes.reserve_exact(size.min(MAX_SOURCE_BYTES as u64) as usize + 1);
                file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)
            })
            .map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
        // A byte-order mark picks the encoding. Other bytes, such as Latin-1 in a comment, are replaced.
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        self.add(path.display().to_string(), Some(path.to_owned()), text, from)
    }

    pub(crate) fn add_text(
        &mut self,
        name: &str,
        text: &str,
        from: Option<Loc>,
    ) -> Result<&Source> {
        self.add(name.to_owned(), None, text.trim_start_matches('\u{feff}').to_owned(), from)
    }

    fn add(
        &mut self,
        name: String,
        path: Option<PathBuf>,
        mut text: String,
        included_from: Option<Loc>,
    ) -> Result<&Source> {
        // The gap gives the end of each file a place of its own.
        let base = self.0.last().map_or(0, |last| last.base + last.text.len() as u32 + 1);
        within!(base as usize + text.len(), MAX_SOURCE_BYTES, "too much source text");
        // Code fragments keep their line ends, and must not depend on how the file was saved.
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let (text, line_starts) = (Arc::new(text), OnceLock::new());
        self.0.push(Source { name, path, text, base, included_from, line_starts });
        Ok(&self.0[self.0.len() - 1])
    }

    pub(crate) fn all(&self) -> &[Source] {
        &self.0
    }

    pub(crate) fn containing(&self, loc: Loc) -> &Source {
        &self.0[self.0.partition_point(|source| source.base <= loc.0) - 1]
    }

    pub(crate) fn locate(&self, loc: Loc) -> Location<'_> {
        Location { sources: self, loc }
    }
}

/// A place in the source. It displays as `file:line:column`.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    sources: &'a Sources,
    loc: Loc,
}

impl<'a> Location<'a> {
    /// The file's path as it was opened, or the name of a text in memory.
    pub fn file(self) -> &'a str {
        &self.sources.containing(self.loc).name
    }

    /// The line, from 1.
    pub fn line(self) -> u32 {
        self.split().0
    }

    /// The column in characters, from 1.
    pub fn column(self) -> u32 {
        let (_, from_line_start, offset) = self.split();
        from_line_start.char_indices().take_while(|&(at, _)| at < offset).count() as u32 + 1
    }

    /// The whole line, without its end.
    pub fn line_text(self) -> &'a str {
        self.split().1.lines().next().unwrap_or("")
    }

    /// The `include` that brought this file in.
    pub fn included_from(self) -> Option<Self> {
        self.sources.containing(self.loc).included_from.map(|loc| self.sources.locate(loc))
    }

    /// An error at this place.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(message).or_at(self)
    }

    /// The line number, the text from the start of that line on, and our offset in it.
    fn split(self) -> (u32, &'a str, usize) {
        let source = self.sources.containing(self.loc);
        let starts = source.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', source.text.as_bytes());
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        });
        let offset = self.loc.0 - source.base;
        let line = starts.partition_point(|&start| start <= offset);
        let start = starts[line - 1];
        (line as u32, &source.text[start as usize..], (offset - start) as usize)
    }
}

impl PartialEq for Location<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.loc == other.loc && std::ptr::eq(self.sources, other.sources)
    }
}

impl Eq for Location<'_> {}

impl std::hash::Hash for Location<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.loc.hash(state);
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line(), self.column())
    }
}

impl fmt::Debug for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
