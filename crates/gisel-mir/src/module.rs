//! The IR module at the head of a `.mir` file.
//!
//! One pass finds its top-level lines. Each is parsed only when a pass asks about it.

mod data;
mod globals;
mod layout;

use crate::error::{Error, Fault, Place};
use crate::text::{Cursor, Span, unquote};
use gisel_vm::Global;
use layout::DataLayout;
use rustc_hash::FxHashMap;
use std::{fmt, sync::OnceLock};

pub(crate) use data::{Address, Definition, Part};

/// What selection needs to know of a file's LLVM IR, and its text.
#[derive(Clone, Default)]
pub struct Module {
    text: String,
    triple: Option<(Span, Place)>,
    layout: DataLayout,
    flags: Vec<(String, String)>,
    globals: Vec<Declaration>,
    defines_functions: bool,
    global_ids: FxHashMap<Box<str>, GlobalId>,
    /// The definitions of named types.
    types: FxHashMap<Box<str>, (Span, OnceLock<Option<layout::Extent>>)>,
    groups: FxHashMap<u64, (Span, OnceLock<Attributes>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GlobalId(u32);

/// Keys and values. An attribute that is a bare word has an empty value.
type Attributes = Vec<(Box<str>, Box<str>)>;

#[derive(Clone)]
struct Declaration {
    /// The words between `=` or `define` and the end of a variable or the name of a function.
    head: Span,
    /// For a function, the rest of its line.
    tail: Option<Span>,
    facts: OnceLock<Global>,
    attributes: OnceLock<globals::Attached>,
}

impl Module {
    /// The module's document as it came, with its markers; empty if the file has none.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The target triple.
    pub fn triple(&self) -> Option<&str> {
        Some(self.triple.as_ref()?.0.of(&self.text))
    }

    /// Where the target triple is written.
    #[doc(hidden)]
    pub fn triple_place(&self) -> Option<&Place> {
        Some(&self.triple.as_ref()?.1)
    }

    /// Whether memory holds the most significant byte first.
    pub fn is_big_endian(&self) -> bool {
        self.layout.big_endian
    }

    /// The width of a pointer into an address space.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.layout.pointer(address_space).bits
    }

    /// The value of a module flag, such as `PIC Level`, if it is a number or a string.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn set_flag(&mut self, name: &str, value: Option<&str>) {
        self.flags.retain(|(key, _)| key != name);
        self.flags.extend(value.map(|value| (name.into(), value.into())));
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn defines_functions(&self) -> bool {
        self.defines_functions
    }

    pub(crate) fn global_id(&self, name: &str) -> Option<GlobalId> {
        self.global_ids.get(name).copied()
    }

    /// Indexes a document that is a block scalar, and whose first line is `first_line`.
    pub(crate) fn scan(mut text: String, first_line: usize) -> Result<Module, Error> {
        let mut module = Module::default();
        let mut cursor = Cursor::new(&text);
        while !cursor.is_done() && !text[cursor.at..cursor.line_end()].contains('|') {
            cursor.next_line();
        }
        let opening = cursor.at;
        cursor.next_line();
        let mut metadata = Metadata::default();
        while !cursor.is_done() && matches!(cursor.peek(), b' ' | b'\t' | b'\n') {
            cursor.skip_blanks();
            let line = Span::new(cursor.at, cursor.line_end());
            module.index_line(Cursor::within(&text, line), &mut metadata);
            cursor.at = line.end as usize;
            // Most of the text is the bodies of functions, which reach at least to the next brace.
            if line.of(&text).starts_with("define ") && line.of(&text).ends_with('{') {
                cursor.skip_indented(b'}');
            }
            cursor.next_line();
        }
        let end = cursor.at;
        while !cursor.is_done() {
            cursor.eat_str("...");
            cursor.skip_blanks();
            if !matches!(cursor.peek(), b'#' | b'\n') {
                let fault: Fault = cursor.expected("`---` or an indented line of LLVM IR");
                return Err(fault.place(|span| Place::of(&text, first_line, span)));
            }
            cursor.next_line();
        }
        module.flags = metadata.flags(&text);
        if let Some(triple) = metadata.triple {
            module.triple = Some((triple, Place::of(&text, first_line, triple)));
            module.layout.default_from(triple.of(&text));
        }
        text.truncate(end);
        text.push_str("...\n");
        if !text[..opening].starts_with("---") && !text[opening..].starts_with("---") {
            let fault = Fault::syntax(Span::new(opening, opening), "expected `--- |`");
            return Err(fault.place(|span| Place::of(&text, first_line, span)));
        }
        module.text = text;
        Ok(module)
    }

    fn index_line(&mut self, mut line: Cursor<'_>, metadata: &mut Metadata) {
        let (text, start) = (line.text, line.at);
        match line.peek() {
            b'%' | b'@' => {
                line.at += 1;
                let Ok(()) = line.name() else { return };
                let name = &text[start + 1..line.at];
                if !line.eat_token(b'=') {
                } else if text.as_bytes()[start] == b'@' {
                    self.declare(name, Span::new(line.at, text.len()), None);
                } else if line.eat_word("type") {
                    let body = Span::new(line.at, text.len());
                    self.types.insert(unquote(name).into(), (body, OnceLock::new()));
                }
            }
            b'd' if line.eat_word("define") || line.eat_word("declare") => {
                self.defines_functions |= text[start..].starts_with("define");
                let Some(by) = memchr::memchr(b'@', line.rest()) else { return };
                let head = Span::new(line.at, line.at + by);
                line.at += by + 1;
                if line.name().is_ok() {
                    let name = &text[head.end as usize + 1..line.at];
                    self.declare(name, head, Some(Span::new(line.at, text.len())));
                }
            }
            b'a' if line.eat_word("attributes") && line.eat(b'#') => {
                if let Some(group) = line.digits() {
                    self.groups.insert(group, (Span::new(line.at, text.len()), OnceLock::new()));
                }
            }
            b't' if line.eat_word("target") => {
                let key = line.word();
                line.eat_token(b'=');
                let start = line.at;
                if line.peek() == b'"' && line.quoted().is_ok() {
                    let value = Span::new(start + 1, line.at - 1);
                    match key {
                        "triple" => metadata.triple = Some(value),
                        "datalayout" => self.layout = DataLayout::parse(value.of(text)),
                        _ => {}
                    }
                }
            }
            b'!' => metadata.note(line),
            _ => {}
        }
    }

    fn declare(&mut self, name: &str, head: Span, tail: Option<Span>) {
        self.global_ids.insert(unquote(name).into(), GlobalId(self.globals.len() as u32));
        let (facts, attributes) = (OnceLock::new(), OnceLock::new());
        self.globals.push(Declaration { head, tail, facts, attributes });
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module({:?}, {} globals)", self.triple(), self.globals.len())
    }
}

/// What is settled after the last line: the triple, the list of module flags, and the nodes that
/// have the form of one.
#[derive(Default)]
struct Metadata {
    triple: Option<Span>,
    list: Span,
    nodes: FxHashMap<u64, Span>,
}

impl Metadata {
    fn note(&mut self, mut line: Cursor<'_>) {
        if line.eat_word("!llvm.module.flags") {
            self.list = Span::new(line.at, line.text.len());
        } else if line.eat(b'!')
            && let Some(node) = line.digits()
            && line.eat_token(b'=')
            && line.eat_str("!{")
            && (line.eat_token(b'i') && line.eat_word("32"))
        {
            self.nodes.insert(node, Span::new(line.at, line.text.len()));
        }
    }

    fn flags(&self, text: &str) -> Vec<(String, String)> {
        let flag = |item: &str| {
            let mut node = Cursor::within(text, *self.nodes.get(&Cursor::new(item).digits()?)?);
            node.digits()?;
            let mut operand = || {
                node.eat_token(b',').then_some(())?;
                let operand = node.balanced().ok()?.of(text);
                match operand.strip_prefix('!') {
                    Some(string) => string.starts_with('"').then(|| unquote(string).into_owned()),
                    None => Some(operand.split_whitespace().nth(1)?.into()),
                }
            };
            Some((operand()?, operand()?))
        };
        self.list.of(text).split('!').filter_map(flag).collect()
    }
}
