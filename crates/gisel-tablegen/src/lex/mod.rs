//! Source files to tokens, through includes and the preprocessor.

mod cursor;
mod preprocessor;
mod token;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

pub(crate) use self::cursor::Cursor;
pub(crate) use self::token::{Keyword, Token};
use crate::error::Result;
use crate::limits::within;
use crate::source::Loc;
use crate::store::{Store, ValueId};
use crate::{Error, Options};

pub(crate) struct Lexer<'a> {
    options: &'a Options,
    file: Cursor,
    /// The files that are waiting for an `include` to end, outermost first.
    outer: Vec<Cursor>,
    macros: FxHashSet<String>,
}

impl<'a> Lexer<'a> {
    /// Starts at the first source in the store.
    pub(crate) fn new(store: &Store, options: &'a Options) -> Self {
        let file = Cursor::new(&store.sources.all()[0]);
        Self { options, file, outer: Vec::new(), macros: options.defines.iter().cloned().collect() }
    }

    pub(crate) fn next(&mut self, store: &mut Store) -> Result<(Token, Loc)> {
        match self.scan(store) {
            Ok(token) => Ok((token, self.file.token_loc())),
            Err(error) => Err(error.or_at(store.sources.locate(self.file.token_loc()))),
        }
    }

    fn scan(&mut self, store: &mut Store) -> Result<Token> {
        loop {
            if self.file.skip_blanks()? && self.file.directive(&mut self.macros)? {
                continue;
            }
            match self.file.token(store)? {
                Token::Keyword(Keyword::Include) => {
                    self.file.skip_blanks()?;
                    let Token::String(name) = self.file.token(store)? else {
                        return Err(Error::new("expected a quoted file name after `include`"));
                    };
                    self.include(store, name)?;
                }
                Token::End => {
                    self.file.check_conditionals_closed()?;
                    let Some(outer) = self.outer.pop() else { return Ok(Token::End) };
                    self.file = outer;
                }
                token => return Ok(token),
            }
        }
    }

    fn include(&mut self, store: &mut Store, name: ValueId) -> Result<()> {
        within!(self.outer.len() + 1, MAX_INCLUDE_DEPTH, "includes nested too deeply");
        within!(store.sources.all().len(), MAX_INCLUDES, "too many includes");
        let name = store.values.name(name);
        let from = self.file.token_loc();
        let includer = store.sources.containing(from);
        let beside = Path::new(&includer.name).with_file_name(name);
        // LLVM's order, and then where a reader of the including file would look.
        let found = std::iter::once(PathBuf::from(name))
            .chain(self.options.include_dirs.iter().map(|dir| dir.join(name)))
            .chain(includer.path.is_some().then(|| beside.clone()))
            .find(|path| path.is_file());
        let builtin = |path: &Path| {
            self.options.builtin_files.iter().find(|(name, _)| Path::new(name) == path)
        };
        let source = if let Some(path) = found {
            store.sources.add_file(&path, Some(from))?
        } else if let Some((name, text)) = builtin(Path::new(name)).or_else(|| builtin(&beside)) {
            store.sources.add_text(name, text, Some(from))?
        } else {
            return Err(Error::new(format!("cannot find `{name}`; add its directory with -I")));
        };
        self.outer.push(std::mem::replace(&mut self.file, Cursor::new(source)));
        Ok(())
    }
}
