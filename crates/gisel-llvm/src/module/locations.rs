//! The files and lines that debug information gives. The rest of it is not read.

use super::Module;
use crate::cursor::Cursor;
use crate::limits::MAX_NESTING;
use gisel_ir::SourceLocation;
use gisel_ir::unit::{FileId, SourceFile};
use rustc_hash::FxHashMap;

/// The files of a unit, by the numbers of their nodes.
pub(crate) type Files = FxHashMap<u64, FileId>;

/// What a node such as `!DILocation(line: 3, scope: !7)` says of a place.
#[derive(Default)]
struct Fields {
    line: u32,
    column: u32,
    scope: Option<u64>,
    file: Option<u64>,
    inlined_at: Option<u64>,
}

impl Module {
    /// Calls `each` with the name of each field of a node, and a cursor at its value.
    fn for_each_field<'a>(
        &'a self,
        node: u64,
        mut each: impl FnMut(&str, Cursor<'a>),
    ) -> Option<()> {
        let mut c = self.node(node)?;
        c.word();
        let mut has_more = c.eat(b'(');
        while has_more {
            let name = c.word();
            c.eat(b':').then(|| each(name, c))?;
            while !matches!(c.peek(), b',' | b')') {
                c.skip().ok()?;
            }
            has_more = c.eat(b',');
        }
        Some(())
    }

    fn fields(&self, node: u64) -> Fields {
        let mut fields = Fields::default();
        self.for_each_field(node, |name, mut c| match name {
            "line" | "scopeLine" => fields.line = c.short_digits(0).unwrap_or(0) as u32,
            "column" => fields.column = c.short_digits(0).unwrap_or(0) as u32,
            "scope" => fields.scope = c.short_digits(1),
            "file" => fields.file = c.short_digits(1),
            "inlinedAt" => fields.inlined_at = c.short_digits(1),
            _ => {}
        });
        fields
    }

    /// Lists the files, with that of the first compilation unit first. Without one there are none.
    pub(crate) fn read_files(&self, list: &mut Vec<SourceFile>) -> Files {
        let is_wanted = |&&unit: &&u64| {
            let mut is_wanted = true;
            self.for_each_field(unit, |name, c| {
                is_wanted &= (name, c.peek_word()) != ("emissionKind", "NoDebug")
            });
            is_wanted
        };
        let main =
            self.compile_units.iter().find(is_wanted).and_then(|&unit| self.fields(unit).file);
        let (mut files, mut ids) = (Files::default(), FxHashMap::default());
        for &node in main.iter().flat_map(|main| [main].into_iter().chain(&self.files)) {
            let mut file = SourceFile { directory: String::new(), name: String::new() };
            self.for_each_field(node, |name, mut c| {
                let mut text =
                    || String::from_utf8_lossy(&c.bytes(0).unwrap_or_default()).replace('\0', "");
                match name {
                    "filename" => file.name = text(),
                    "directory" => file.directory = text(),
                    _ => {}
                }
            });
            if file.name.is_empty() {
                file.name = "<unknown>".into();
            }
            let id = ids.entry(file).or_insert_with_key(|file| {
                list.push(file.clone());
                FileId(list.len() as u32 - 1)
            });
            files.insert(node, *id);
        }
        files
    }

    /// The place that a `!DILocation` or a `!DISubprogram` names. Code that was inlined has the place of the
    /// call, since that is in the function whose name a debugger shows. `known` keeps the answers.
    pub(crate) fn location(
        &self,
        node: u64,
        files: &Files,
        known: &mut FxHashMap<u64, Option<SourceLocation>>,
        depth: usize,
    ) -> Option<SourceLocation> {
        if let Some(&location) = known.get(&node) {
            return location;
        }
        let Fields { line, column, scope, file, inlined_at } = self.fields(node);
        let location = match inlined_at.filter(|_| depth < MAX_NESTING) {
            Some(call) => self.location(call, files, known, depth + 1),
            None => {
                let file = match file {
                    Some(file) => files.get(&file).copied(),
                    None => scope
                        .filter(|_| depth < MAX_NESTING)
                        .and_then(|scope| self.file_of(scope, files, known)),
                };
                file.map(|file| SourceLocation { file, line, column })
            }
        };
        known.insert(node, location);
        location
    }

    /// The file of a scope, which is kept as a place on its first line.
    fn file_of(
        &self,
        scope: u64,
        files: &Files,
        known: &mut FxHashMap<u64, Option<SourceLocation>>,
    ) -> Option<FileId> {
        let read = || {
            Some(SourceLocation {
                file: *files.get(&self.fields(scope).file?)?,
                line: 1,
                column: 0,
            })
        };
        known.entry(scope).or_insert_with(read).map(|location| location.file)
    }
}
