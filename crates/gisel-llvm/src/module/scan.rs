//! The pass over the lines that finds where each entity starts.

use super::{Declaration, Entity, GlobalId, Keyword, Module};
use crate::cursor::{Cursor, identity};
use crate::layout::DataLayout;
use gisel_ir::Type;
use memchr::{memchr, memchr_iter, memchr3, memrchr};
use std::ops::Range;

/// What a line starts.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// An entity that is read to its end if it is read at all.
    Checked,
    /// The same, with a body.
    Definition,
    /// A node of metadata, of which nothing may ever be read.
    Unchecked,
}

impl Module {
    /// Indexes the module that lies in the bytes `range` of a larger text, with no regard to limits.
    ///
    /// # Panics
    ///
    /// If that is not a range of whole characters.
    pub fn within(whole: String, range: Range<usize>) -> Module {
        let (text, from) = (&whole[..range.end], range.start);
        let mut module = Module {
            text: String::new(),
            end: range.end,
            starts: Vec::new(),
            triple: None,
            layout: DataLayout::default(),
            pointer: Type::NONE,
            flags: Vec::new(),
            globals: Vec::new(),
            global_ids: Default::default(),
            types: Default::default(),
            groups: Default::default(),
            nodes: Vec::new(),
            far_nodes: Default::default(),
            compile_units: Vec::new(),
            files: Vec::new(),
            others: Vec::new(),
            redefinition: None,
        };
        let (bytes, mut flag_lists) = (text.as_bytes(), Vec::new());
        let line_end = |at: usize| memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |it| at + it);
        // The entity before, if nothing would notice a stray line after it.
        let (mut line, mut unchecked) = (Cursor::new(text, from), Some(from));
        while !line.is_done() {
            let mut end = line_end(line.at);
            let head = Cursor::new(&text[..end], line.at);
            match module.index_line(head, &mut flag_lists) {
                Some(start) => {
                    module.starts.push(line.at as u32);
                    unchecked = (start == Start::Unchecked).then_some(line.at);
                    if start == Start::Definition && text[line.at..end].trim_end().ends_with('{') {
                        end = line_end(skip_body(bytes, end));
                    }
                }
                None => module.others.extend(unchecked.take()),
            }
            line = Cursor::new(text, end);
        }
        module.text = whole;
        module.flags = module.read_flags(&flag_lists);
        module.settle_layout();
        module
    }

    fn index_line(&mut self, mut c: Cursor<'_>, flag_lists: &mut Vec<usize>) -> Option<Start> {
        let (start, sigil) = (c.at, c.peek());
        if !matches!(sigil, b'@' | b'%' | b'!' | b'$' | b'^') {
            return self.index_keyword(c);
        }
        let name = c.name(1).ok()?;
        let after_sign = c.at + 1;
        c.eat(b'=').then_some(())?;
        match sigil {
            b'@' => self.declare(start, name, Keyword::None, after_sign),
            b'%' => {
                let definition = Entity::new(c.at + "type".len());
                c.eat_word("type").then_some(())?;
                if self.types.insert(identity(name).into(), definition).is_some() {
                    self.redefinition.get_or_insert(start);
                }
            }
            b'$' => self.others.push(start),
            _ => {
                c.eat_word("distinct");
                match name.parse() {
                    _ if !c.eat(b'!') => {}
                    Ok(node) => self.add_node(node, c),
                    Err(_) => flag_lists.extend((name == "llvm.module.flags").then_some(c.at)),
                }
                return Some(Start::Unchecked);
            }
        }
        Some(Start::Checked)
    }

    fn add_node(&mut self, node: u64, c: Cursor<'_>) {
        // No list of places is longer than the text.
        if node < self.end as u64 / 4 {
            self.nodes.resize(self.nodes.len().max(node as usize + 1), 0);
            self.nodes[node as usize] = c.at as u32;
        } else {
            self.far_nodes.insert(node, c.at as u32);
        }
        match c.peek_word() {
            "DIFile" => self.files.push(node),
            "DICompileUnit" => self.compile_units.push(node),
            _ => {}
        }
    }

    fn index_keyword(&mut self, mut c: Cursor<'_>) -> Option<Start> {
        let (start, keyword) = (c.at, c.word());
        if c.peek() == b':' {
            return None;
        }
        match keyword {
            "define" | "declare" => {
                let after = start + keyword.len();
                let keyword = if keyword == "define" { Keyword::Define } else { Keyword::Declare };
                while c.peek() != b'@' && c.skip().is_ok() {}
                match (c.at, c.name_after(b'@')) {
                    (name_at, Ok(name)) => self.declare(name_at, name, keyword, after),
                    _ => self.others.push(start),
                }
                return Some(Start::Definition);
            }
            "attributes" => match (c.peek(), c.short_digits(1), c.at + 1) {
                (b'#', Some(group), at) if c.eat(b'=') => {
                    if self.groups.insert(group, Entity::new(at)).is_some() {
                        self.redefinition.get_or_insert(start);
                    }
                }
                _ => self.others.push(start),
            },
            "target" => {
                let (key, _, at, value) = (c.word(), c.eat(b'='), c.at, c.string());
                match (key, value) {
                    ("triple", Ok(triple)) => self.triple = Some((triple.into(), Some(at))),
                    ("datalayout", Ok(layout)) => self.layout = DataLayout::parse(&layout),
                    _ => {}
                }
                self.others.push(start);
            }
            "source_filename" | "module" => self.others.push(start),
            "uselistorder_bb" => return Some(Start::Unchecked),
            _ => return None,
        }
        Some(Start::Checked)
    }

    fn declare(&mut self, name_at: usize, name: &str, keyword: Keyword, at: usize) {
        let id = GlobalId(self.globals.len() as u32);
        if self.global_ids.insert(identity(name).into(), id).is_some() {
            self.redefinition.get_or_insert(name_at);
        }
        self.globals.push(Declaration { name_at, keyword, entity: Entity::new(at) });
    }
}

/// Most of the text is the bodies of functions, and none ends before a closing brace. From the end of
/// a line that opens one, this gives a place in the line that may close it.
fn skip_body(bytes: &[u8], mut at: usize) -> usize {
    while let Some(brace) = memchr(b'}', &bytes[at..]).map(|it| at + it) {
        let start = memrchr(b'\n', &bytes[at..brace]).map_or(at, |it| at + it);
        let end = memchr(b'\n', &bytes[brace..]).map_or(bytes.len(), |it| brace + it);
        let line = bytes[start..end].trim_ascii_start();
        if line.starts_with(b"attributes") || line.starts_with(b"!") {
            // The body lacks its end, and this line is an entity.
            return start;
        }
        // The braces of an instruction's structures come in pairs.
        let count = |brace| memchr_iter(brace, line).count();
        if count(b'{') != count(b'}') || memchr3(b'"', b';', b'/', line).is_some() {
            return brace;
        }
        at = end;
    }
    at
}
