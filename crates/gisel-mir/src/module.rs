//! The IR module at the head of a `.mir` file.
//!
//! One pass finds its top-level lines. Each is parsed only when a pass asks about it.

mod data;
mod declare;
mod globals;
mod layout;
mod tokens;

use crate::error::{Error, Fault, Place};
use crate::text::{Cursor, Span, unquote};
use gisel_ir::{Global, Platform};
use layout::DataLayout;
use rustc_hash::FxHashMap;
use std::{fmt, sync::OnceLock};
use tokens::{Token, Tokens};

pub use data::{Address, Definition, Part};
pub(crate) use tokens::{identity, identity_of_name};

/// What selection needs to know of a file's LLVM IR, and its text.
#[derive(Clone, Default)]
pub struct Module {
    text: String,
    triple: Option<(Span, Place)>,
    /// A triple that is given in place of that in the text.
    given_triple: Option<String>,
    layout: DataLayout,
    flags: Vec<(String, String)>,
    globals: Vec<Declaration>,
    defines_functions: bool,
    /// By [`identity`], as are the types.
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
    /// As it is written, without its sigil.
    name: Span,
    /// The words between `=` or `define` and the end of a variable or the name of a function.
    head: Span,
    /// For a function, its parameters and the rest of their last line.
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
        self.given_triple.as_deref().or_else(|| Some(self.triple.as_ref()?.0.of(&self.text)))
    }

    /// Where the target triple is written.
    pub fn triple_place(&self) -> Option<&Place> {
        Some(&self.triple.as_ref()?.1).filter(|_| self.given_triple.is_none())
    }

    /// Whether memory holds the most significant byte first.
    pub fn is_big_endian(&self) -> bool {
        self.layout.big_endian
    }

    /// The width of a pointer into an address space; 64 if the module does not say.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.layout.pointer(address_space).bits
    }

    /// The same, if its layout or its triple says.
    pub(crate) fn stated_pointer_bits(&self, address_space: u32) -> Option<u32> {
        self.layout.states_pointers().then(|| self.pointer_bits(address_space))
    }

    /// The value of a module flag, such as `PIC Level`, if it is a number or a string.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn set_flag(&mut self, name: &str, value: Option<&str>) {
        self.flags.retain(|(key, _)| key != name);
        self.flags.extend(value.map(|value| (name.into(), value.into())));
    }

    pub(crate) fn set_triple(&mut self, triple: &str) {
        self.layout.default_from(triple);
        self.given_triple = Some(triple.into());
    }

    pub(crate) fn platform(&self) -> Option<Platform<'_>> {
        (!self.is_absent() || self.given_triple.is_some())
            .then(|| Platform::new(self.triple(), self.pointer_bits(0), self.is_big_endian()))
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn defines_functions(&self) -> bool {
        self.defines_functions
    }

    /// What is known of the global with this name, if the module declares it.
    pub fn global_named(&self, name: &str) -> Option<gisel_ir::Global> {
        Some(self.global(self.global_id(name)?))
    }

    pub(crate) fn global_id(&self, identity: &str) -> Option<GlobalId> {
        self.global_ids.get(identity).copied()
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
            let start = cursor.at;
            cursor.at = module.index_line(cursor, &mut metadata);
            cursor.at = cursor.line_end();
            let line = cursor.since(start).of(&text);
            if line.starts_with("define ") && line.ends_with('{') {
                skip_body(&mut cursor);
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

    /// Notes what the line at `cursor` declares, and gives a place in the last line that this takes.
    fn index_line(&mut self, cursor: Cursor<'_>, metadata: &mut Metadata) -> usize {
        let (text, mut tokens) = (cursor.text, Tokens::new(cursor));
        let rest_of_line =
            |tokens: Tokens<'_>| Span::new(tokens.cursor.at, tokens.cursor.line_end());
        let just_read =
            |tokens: Tokens<'_>, name: &str| tokens.cursor.since(tokens.cursor.at - name.len());
        match tokens.next() {
            Some(Token::Sigil(b'@', name)) => {
                let name = just_read(tokens, name);
                if tokens.eat(EQUALS) {
                    self.declare(text, name, rest_of_line(tokens), None);
                }
            }
            Some(Token::Sigil(b'%', name))
                if tokens.eat(EQUALS) && tokens.eat(Token::Word("type")) =>
            {
                self.types.insert(identity(name).into(), (rest_of_line(tokens), OnceLock::new()));
            }
            Some(Token::Word(keyword @ ("define" | "declare"))) => {
                let start = tokens.cursor.at;
                while let Some(token) = tokens.next_outer() {
                    if let Token::Sigil(b'@', name) = token {
                        self.defines_functions |= keyword == "define";
                        let name = just_read(tokens, name);
                        let head = Span::new(start, name.start as usize - 1);
                        self.declare(text, name, head, Some(tokens.finish()));
                    }
                }
            }
            Some(Token::Word("attributes")) => {
                if let Some(Token::Sigil(b'#', group)) = tokens.next()
                    && let Ok(group) = group.parse()
                    && tokens.eat(EQUALS)
                    && tokens.eat(OPENING_BRACE)
                {
                    self.groups.insert(group, (rest_of_line(tokens), OnceLock::new()));
                }
            }
            Some(Token::Word("target")) => {
                if let (Some(Token::Word(key)), true, Some(Token::String(value))) =
                    (tokens.next(), tokens.eat(EQUALS), tokens.next())
                    && let Some(inner) = value[1..].strip_suffix('"')
                {
                    let start = tokens.cursor.at - value.len() + 1;
                    match key {
                        "triple" => metadata.triple = Some(Span::new(start, start + inner.len())),
                        "datalayout" => self.layout = DataLayout::parse(&unquote(value)),
                        _ => {}
                    }
                }
            }
            Some(Token::Sigil(b'!', name)) if tokens.eat(EQUALS) => metadata.note(name, tokens),
            _ => {}
        }
        tokens.cursor.at
    }

    fn declare(&mut self, text: &str, name: Span, head: Span, tail: Option<Span>) {
        self.global_ids.insert(identity(name.of(text)).into(), GlobalId(self.globals.len() as u32));
        let (facts, attributes) = (OnceLock::new(), OnceLock::new());
        self.globals.push(Declaration { name, head, tail, facts, attributes });
    }
}

/// Most of the text is the bodies of functions. This passes lines that are sure to be in one, and
/// stops in the last of them.
fn skip_body(cursor: &mut Cursor<'_>) {
    loop {
        cursor.skip_indented(b'}');
        // The brace that stopped it may close an instruction's struct, and not the function.
        let mut near = cursor.rest().iter().take(Cursor::STRIDE);
        let Some(by) = near.position(|&byte| byte == b'}') else { return };
        let brace = Cursor { at: cursor.at + by, ..*cursor };
        let bytes = cursor.text.as_bytes();
        let start = memchr::memrchr(b'\n', &bytes[..brace.at]).unwrap_or(0);
        let line = bytes[start..brace.line_end()].trim_ascii_start();
        let count = |byte| memchr::memchr_iter(byte, line).count();
        let is_outdented = |pair: &[u8]| pair[0] == b'\n' && pair[1] != b' ';
        if !line.starts_with(b"%")
            || count(b'{') != count(b'}')
            || count(b'"') + count(b';') + count(b'/') != 0
            || bytes[cursor.at..=brace.at].windows(2).any(is_outdented)
        {
            return;
        }
        cursor.at = brace.line_end();
    }
}

const EQUALS: Token<'_> = Token::Mark(b'=');
const OPENING_BRACE: Token<'_> = Token::Mark(b'{');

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
    list: Vec<u64>,
    /// Where the operands of each node start.
    nodes: FxHashMap<u64, usize>,
}

impl Metadata {
    /// Notes the node `!name`, whose definition is `tokens`.
    fn note(&mut self, name: &str, mut tokens: Tokens<'_>) {
        tokens.eat(Token::Word("distinct"));
        if !tokens.eat(Token::Sigil(b'!', "")) || !tokens.eat(OPENING_BRACE) {
        } else if name == "llvm.module.flags" {
            self.list.extend(tokens.filter_map(|token| match token {
                Token::Sigil(b'!', node) => node.parse::<u64>().ok(),
                _ => None,
            }));
        } else if let (Ok(node), true) = (name.parse(), tokens.eat(Token::Word("i32"))) {
            self.nodes.insert(node, tokens.cursor.at);
        }
    }

    fn flags(&self, text: &str) -> Vec<(String, String)> {
        let flag = |node| {
            let tokens = Tokens::new(Cursor { text, at: *self.nodes.get(node)? });
            let mut tokens = tokens.skip(1).filter(|&token| token != Token::Mark(b','));
            let mut operand = || match tokens.next()? {
                Token::Sigil(b'!', string) if string.starts_with('"') => {
                    Some(unquote(string).into())
                }
                Token::Word(_type) => match tokens.next()? {
                    Token::Word(value) => Some(value.into()),
                    _ => None,
                },
                _ => None,
            };
            Some((operand()?, operand()?))
        };
        self.list.iter().filter_map(flag).collect()
    }
}
