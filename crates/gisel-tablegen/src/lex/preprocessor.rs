//! `#define`, `#ifdef`, `#ifndef`, `#else` and `#endif`.

use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use crate::Error;
use crate::error::Result;

/// An `#ifdef` or `#ifndef` whose `#endif` is still to come.
pub(super) struct Conditional {
    start: usize,
    /// Whether the text around it is read.
    reached: bool,
    holds: bool,
    in_else: bool,
}

impl Cursor {
    /// Carries out the directive that begins here, if one does, and skips the text it turns off.
    pub(super) fn directive(&mut self, macros: &mut FxHashSet<String>) -> Result<bool> {
        if !self.one_directive(macros)? {
            return Ok(false);
        }
        while !self.is_live() && !self.rest().is_empty() {
            self.skip_to_line_end();
            self.skip_blanks()?;
            self.one_directive(macros)?;
        }
        Ok(true)
    }

    fn is_live(&self) -> bool {
        self.conditionals.last().is_none_or(|open| open.reached && open.holds != open.in_else)
    }

    fn one_directive(&mut self, macros: &mut FxHashSet<String>) -> Result<bool> {
        let Some(rest) = self.rest().strip_prefix(b"#") else { return Ok(false) };
        let Some(name) = ["ifdef", "ifndef", "else", "endif", "define"].into_iter().find(|name| {
            let after = rest.strip_prefix(name.as_bytes());
            matches!(after, Some([] | [b' ' | b'\t' | b'\n', ..] | [b'/', b'/' | b'*', ..]))
        }) else {
            return Ok(false);
        };
        self.start = self.at;
        self.at += 1 + name.len();
        let live = self.is_live();
        match name {
            "define" if !live => return Ok(true),
            "define" => drop(macros.insert(self.macro_name()?)),
            "else" => match self.conditionals.last_mut() {
                Some(open) if !open.in_else => open.in_else = true,
                Some(_) => return Err(Error::new("a second `#else`")),
                None => return Err(Error::new("`#else` without `#ifdef` or `#ifndef`")),
            },
            "endif" => {
                let unopened = || Error::new("`#endif` without `#ifdef` or `#ifndef`");
                self.conditionals.pop().ok_or_else(unopened)?;
            }
            _ => {
                let holds = macros.contains(&self.macro_name()?) == (name == "ifdef");
                let start = self.start;
                self.conditionals.push(Conditional { start, reached: live, holds, in_else: false });
            }
        }
        self.skip_spaces()?;
        match self.rest() {
            [] | [b'\n', ..] | [b'/', b'/', ..] => Ok(true),
            _ => Err(Error::new(format!("only comments may follow `#{name}` on its line"))),
        }
    }

    fn skip_spaces(&mut self) -> Result<()> {
        loop {
            match self.rest() {
                [b' ' | b'\t', ..] => self.at += 1,
                [b'/', b'*', ..] => self.skip_block_comment()?,
                _ => return Ok(()),
            }
        }
    }

    fn macro_name(&mut self) -> Result<String> {
        self.skip_spaces()?;
        let name = self.word();
        if name.starts_with(|c: char| !c.is_ascii_digit()) {
            Ok(name.to_owned())
        } else {
            Err(Error::new("expected a macro name"))
        }
    }

    pub(super) fn check_conditionals_closed(&mut self) -> Result<()> {
        let Some(open) = self.conditionals.last() else { return Ok(()) };
        self.start = open.start;
        Err(Error::new("this conditional has no `#endif` in its file"))
    }
}
