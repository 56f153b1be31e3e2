//! The IR module at the head of a `.mir` file. `gisel-llvm` reads it, as far as a pass asks.

mod declare;

use crate::error::{Error, Fault, Place};
use crate::text::{Cursor, Span};
use gisel_ir::{Global, Platform};
use std::fmt;

pub use gisel_llvm::{Address, Definition, Part};
pub(crate) use gisel_llvm::{GlobalId, identity, identity_of_name};

/// What selection needs to know of a file's LLVM IR, and its text.
#[derive(Clone, Default)]
pub struct Module {
    /// Its text is the whole document.
    pub(crate) ir: gisel_llvm::Module,
    triple_place: Option<Place>,
}

impl Module {
    /// The module's document as it came, with its markers; empty if the file has none.
    pub fn text(&self) -> &str {
        self.ir.text()
    }

    /// The target triple.
    pub fn triple(&self) -> Option<&str> {
        self.ir.triple()
    }

    /// Where the target triple is written.
    pub fn triple_place(&self) -> Option<&Place> {
        self.triple_place.as_ref()
    }

    /// Whether memory holds the most significant byte first.
    pub fn is_big_endian(&self) -> bool {
        self.ir.platform().big_endian
    }

    /// The width of a pointer into an address space; 64 if the module does not say.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.ir.pointer_bits(address_space)
    }

    /// The same, if its layout or its triple says.
    pub(crate) fn stated_pointer_bits(&self, address_space: u32) -> Option<u32> {
        self.ir.states_pointer_bits().then(|| self.pointer_bits(address_space))
    }

    /// The value of a module flag, such as `PIC Level`, if it is a number or a string.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.ir.flag(name)
    }

    pub(crate) fn set_triple(&mut self, triple: &str) {
        self.ir.set_triple(triple);
        self.triple_place = None;
    }

    pub(crate) fn platform(&self) -> Option<Platform<'_>> {
        (!self.is_absent() || self.triple().is_some()).then(|| self.ir.platform())
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.text().is_empty()
    }

    /// What is known of the global with this name, if the module declares it.
    pub fn global_named(&self, name: &str) -> Option<Global> {
        Some(self.ir.facts(self.ir.global_id(name)?))
    }

    /// `None` for a variable that is defined elsewhere, or by a constant that is not understood.
    pub fn definition(&self, name: &str) -> Option<Definition> {
        self.ir.definition(self.ir.global_id(name)?)
    }

    /// Indexes a document that is a block scalar, and whose first line is `first_line`.
    pub(crate) fn scan(mut text: String, first_line: usize) -> Result<Module, Error> {
        let refuse =
            |text: &str, fault: Fault| Err(fault.place(|it| Place::of(text, first_line, it)));
        let mut cursor = Cursor::new(&text);
        while !cursor.is_done() && !text[cursor.at..cursor.line_end()].contains('|') {
            cursor.next_line();
        }
        let opening = cursor.at;
        cursor.next_line();
        let start = cursor.at.min(text.len());
        while !cursor.is_done() && matches!(cursor.peek(), b' ' | b'\t' | b'\n') {
            cursor.skip_indented();
            cursor.next_line();
        }
        let end = cursor.at.min(text.len());
        while !cursor.is_done() {
            cursor.eat_str("...");
            cursor.skip_blanks();
            if !matches!(cursor.peek(), b'#' | b'\n') {
                return refuse(&text, cursor.expected("`---` or an indented line of LLVM IR"));
            }
            cursor.next_line();
        }
        text.truncate(end);
        text.push_str("...\n");
        if !text[..opening].starts_with("---") && !text[opening..].starts_with("---") {
            return refuse(&text, Fault::syntax(Span::new(opening, opening), "expected `--- |`"));
        }
        let ir = gisel_llvm::Module::within(text, start..end);
        let mut triple_place = ir.triple_place();
        triple_place.iter_mut().for_each(|place| place.line += first_line - 1);
        Ok(Module { ir, triple_place })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ir.fmt(f)
    }
}
