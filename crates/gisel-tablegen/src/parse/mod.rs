//! Recursive descent over the tokens. There is no syntax tree: each construct is type-checked and
//! handed to the evaluator as it is read, because what a name means depends on all that came before.

mod operators;
mod records;
mod scopes;
mod statements;
mod types;
mod values;

use rustc_hash::FxHashMap;

use self::scopes::Scope;
use crate::error::Result;
use crate::eval::{Context, Entry, Evaluator, Let};
use crate::lex::{Keyword, Lexer, Token};
use crate::limits::within;
use crate::source::{Loc, Sources};
use crate::store::{RecordId, Store, Symbol, TypeId, ValueId};
use crate::{Error, Options};

/// How many of the last `dump` messages an error carries.
const DUMPS_IN_ERROR: usize = 8;

struct Multiclass {
    record: RecordId,
    body: Vec<Entry>,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token,
    /// Where `token` is.
    loc: Loc,
    nesting: usize,
    eval: Evaluator,
    /// The class or def being read.
    record: Option<RecordId>,
    /// The multiclass being read.
    multiclass: Option<Symbol>,
    /// The bodies of the loops being read, outermost first.
    loops: Vec<Vec<Entry>>,
    /// The `let … in`s in force, outermost first.
    lets: Vec<Let>,
    scopes: Vec<Scope>,
    globals: FxHashMap<Symbol, ValueId>,
    multiclasses: FxHashMap<Symbol, Multiclass>,
    type_aliases: FxHashMap<Symbol, TypeId>,
    /// The symbol `NAME`.
    name_symbol: Symbol,
}

/// Evaluates the one source in `top`.
pub(crate) fn parse(top: &Sources, options: &Options) -> Result<Store> {
    let mut parser = Parser::new(top, options)?;
    let mut outcome = parser.file();
    if parser.eval.failed_in_untaken_arm {
        parser = Parser::new(top, options)?;
        parser.eval.skips_untaken_arms = true;
        outcome = parser.file();
    }
    if let Err(error) = outcome {
        // People dump values to learn why evaluation fails, so the messages must outlive it.
        let Store { dumps, sources, .. } = &parser.eval.store;
        let last = &dumps[dumps.len().saturating_sub(DUMPS_IN_ERROR)..];
        return Err(last.iter().fold(error, |error, (loc, message)| {
            error.with_note(sources.locate(*loc), format!("dumped: {message}"))
        }));
    }
    for multiclass in parser.multiclasses.values() {
        parser.eval.discard(&multiclass.body);
    }
    Ok(parser.eval.store)
}

impl<'a> Parser<'a> {
    fn new(top: &Sources, options: &'a Options) -> Result<Self> {
        let mut store = Store { sources: top.clone(), ..Store::default() };
        store.values.dialect = options.dialect;
        Ok(Parser {
            lexer: Lexer::new(&store, options),
            token: Token::End,
            loc: Loc::default(),
            nesting: 0,
            name_symbol: store.values.string("NAME")?,
            eval: Evaluator::new(store, options),
            record: None,
            multiclass: None,
            loops: Vec::new(),
            lets: Vec::new(),
            scopes: Vec::new(),
            globals: FxHashMap::default(),
            multiclasses: FxHashMap::default(),
            type_aliases: FxHashMap::default(),
        })
    }

    fn file(&mut self) -> Result<()> {
        self.advance()?;
        while self.token != Token::End {
            self.statement()?;
        }
        Ok(())
    }

    fn store(&self) -> &Store {
        &self.eval.store
    }

    fn text(&self, symbol: Symbol) -> &str {
        self.store().values.name(symbol)
    }

    fn type_of(&self, value: ValueId) -> TypeId {
        self.store().values.ty(value)
    }

    fn context(&self) -> Context {
        Context::within(self.record)
    }

    fn advance(&mut self) -> Result<()> {
        (self.token, self.loc) = self.lexer.next(&mut self.eval.store)?;
        Ok(())
    }

    fn at(&self, punctuation: u8) -> bool {
        matches!(self.token, Token::Punctuation(found) if found == punctuation)
    }

    fn eat(&mut self, punctuation: u8) -> Result<bool> {
        if self.at(punctuation) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> Result<bool> {
        if self.token == Token::Keyword(keyword) {
            self.advance().map(|()| true)
        } else {
            Ok(false)
        }
    }

    fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation)? {
            return Ok(());
        }
        Err(self.expected(&format!("`{}`", char::from(punctuation))))
    }

    fn expect_keyword(&mut self, keyword: Keyword) -> Result<()> {
        if self.eat_keyword(keyword)? {
            return Ok(());
        }
        Err(self.expected(&format!("`{}`", keyword.text())))
    }

    /// Reads an identifier, which a message would call `what`.
    fn identifier(&mut self, what: &str) -> Result<(Symbol, Loc)> {
        let (Token::Identifier(name), loc) = (self.token, self.loc) else {
            return Err(self.expected(what));
        };
        self.advance()?;
        Ok((name, loc))
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        self.error(
            self.loc,
            format!("expected {what}, found {}", self.token.describe(self.store())),
        )
    }

    #[cold]
    fn error(&self, loc: Loc, message: impl Into<String>) -> Error {
        self.store().sources.locate(loc).error(message)
    }

    /// Reads a construct one level further in. Errors that have no place get its start.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.loc;
        self.nesting += 1;
        let result = self.check_nesting().and_then(|()| read(self));
        self.nesting -= 1;
        result.map_err(|error| error.or_at(self.store().sources.locate(start)))
    }

    fn check_nesting(&self) -> Result<()> {
        within!(self.nesting, MAX_NESTING, "text nested too deeply");
        Ok(())
    }
}
