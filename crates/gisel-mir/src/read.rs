//! Reads a function's document: the YAML header first, then the body.

mod body;
mod fields;
mod header;
mod instruction;
mod memory;
mod operand;
mod phrases;
mod registers;
mod types;
mod typos;
mod yaml;

use crate::error::{Error, ErrorKind, Fault, Place};
use crate::{Document, Function, Reader};
use gisel_ir::Target;
use std::{mem, sync::Arc};

pub(crate) use fields::column;
pub(crate) use header::{Entry, Header, KEYS, named_blocks};
pub(crate) use memory::AccessParts;
pub(crate) use operand::operand_span;
pub(crate) use phrases::Phrases;
pub(crate) use registers::ListStyle;
pub(crate) use types::read_type;

impl Function {
    /// Reads the first function of a `.mir` file.
    pub fn parse(text: &str, target: impl Into<Arc<Target>>) -> Result<Function, Error> {
        let none = || Error::new(ErrorKind::Syntax, "the input holds no function", None);
        let mut function = Function::new(target);
        function.read(Reader::new(text.as_bytes())?.next().ok_or_else(none)??)?;
        Ok(function)
    }

    /// Becomes the function in `document`. [`verify`](Self::verify) it before a pass sees it.
    pub fn read(&mut self, document: Document) -> Result<(), Error> {
        self.read_header(document)?;
        self.read_body()
    }

    /// The first half of [`read`](Self::read): enough to know the function's name and state, and
    /// to write it as it came.
    pub fn read_header(&mut self, document: Document) -> Result<(), Error> {
        self.clear_body();
        self.ir.clear();
        self.header.clear();
        let line = document.piece.line;
        document.spare.offer(mem::replace(&mut self.text, document.piece.decode()?));
        if !Arc::ptr_eq(&self.module, &document.module) {
            self.phrases.forget_types();
        }
        (self.module, self.file_dialect) = (document.module, document.dialect);
        let result = self.scan_header(line);
        result.inspect_err(|_| {
            self.header.clear();
            self.ir.clear();
        })
    }

    fn scan_header(&mut self, line: usize) -> Result<(), Error> {
        self.header.first_line = line;
        let mut result = self.header.read(&self.text, &mut self.names);
        if let Err(header::Stop::BeyondSubset(_)) = result {
            let (text, body_line) =
                yaml::restate(&self.text).map_err(|fault| self.locate(fault))?;
            self.header.clear();
            self.text = text;
            (self.header.first_line, self.header.restated) = (line, true);
            result = self.header.read(&self.text, &mut self.names);
            self.header.body_line = (line + body_line).into();
        }
        result.map_err(|stop| self.locate(stop.into()))?;
        self.header.declare_in(&mut self.ir);
        self.find_declaration();
        // Its attributes would be lost. A module of only a triple or globals has none to lose.
        if self.header.declaration.is_none() && self.module.ir.defines_functions() {
            let message = format!("the IR module does not define {:?}", self.name());
            return Err(self.locate(Fault::malformed(self.header.name_span, message)));
        }
        Ok(())
    }

    /// The second half of [`read`](Self::read).
    pub fn read_body(&mut self) -> Result<(), Error> {
        self.clear_body();
        let text = mem::take(&mut self.text);
        self.signs.is_newer = self.header.has_newer_key(&text);
        let result = body::read(self, &text);
        self.text = text;
        self.header.body_is_read = true;
        self.flow_as_read = self.flow_version();
        result.map_err(|fault| {
            self.clear_body();
            self.locate(fault)
        })
    }

    pub(crate) fn locate(&self, fault: Fault) -> Error {
        let Header { body, first_line, restated, .. } = self.header;
        fault.place(|span| {
            if body.range().contains(&(span.start as usize)) {
                let before = &self.text.as_bytes()[body.start as usize..span.start as usize];
                let line =
                    self.header.body_line(&self.text) + memchr::memchr_iter(b'\n', before).count();
                Place::on_line(&self.text, line, span)
            } else if restated {
                Place::on_line(&self.text, first_line, span)
            } else {
                Place::of(&self.text, first_line, span)
            }
        })
    }
}
