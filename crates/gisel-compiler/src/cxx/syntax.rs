//! The part of C++ that can be compiled, as a tree, and its parser.

use super::integers::{self, I32, IntType};
use super::{Impure, Token, refuse};
use Token::{Punct, Word};

/// The longest code that is parsed.
const MAX_TOKENS: usize = 4096;
/// How deeply statements and brackets nest.
const MAX_NESTING: usize = 48;

/// Binary operators, the loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// The level of `+`: the loosest that cannot be mistaken for the end of template arguments.
const ADDITIVE: usize = 8;

/// Classes whose values are held as they come, like `auto`.
const CLASSES: [&str; 7] = ["auto", "APInt", "APFloat", "SDLoc", "EVT", "MVT", "SDValue"];

/// A declared type: an integer, or `None` for one that takes its value unchanged.
pub(super) type Declared = Option<IntType>;

#[derive(Debug)]
pub(super) enum Term<'c> {
    Int(i64, IntType),
    Float(f64),
    Operand(&'c str),
    /// A name and its qualifier, which is empty for `std::` and `llvm::`.
    Name(&'c str, &'c str),
    Call(Box<Call<'c>>),
    Cast(IntType, Box<Term<'c>>),
    Unary(&'c str, Box<Term<'c>>),
    Binary(&'c str, Box<[Term<'c>; 2]>),
    Conditional(Box<[Term<'c>; 3]>),
    Lambda(Lambda<'c>),
}

#[derive(Debug, Default)]
pub(super) struct Call<'c> {
    pub(super) receiver: Option<Term<'c>>,
    pub(super) scope: &'c str,
    pub(super) name: &'c str,
    /// A template argument that is a type, of the function or of its scope.
    pub(super) ty: Option<IntType>,
    /// The other template arguments, and then the ordinary ones.
    pub(super) args: Vec<Term<'c>>,
    /// How many of `args` are template arguments.
    pub(super) template_args: usize,
}

#[derive(Debug)]
pub(super) struct Lambda<'c> {
    pub(super) by_reference: bool,
    pub(super) params: Vec<(Declared, &'c str)>,
    pub(super) result: Declared,
    pub(super) body: Vec<Statement<'c>>,
}

#[derive(Debug)]
pub(super) enum Statement<'c> {
    Declare(Vec<(Declared, &'c str, Option<Term<'c>>)>),
    /// The operator is that of a compound assignment, or empty.
    Assign(&'c str, &'c str, Term<'c>),
    Return(Term<'c>),
    /// Each arm is a block of one statement or none.
    If(Term<'c>, [Vec<Statement<'c>>; 2]),
    Block(Vec<Statement<'c>>),
    Switch(Term<'c>, Vec<Statement<'c>>),
    /// A `case`, or `default`.
    Label(Option<Term<'c>>),
    Break,
    Unreachable,
}

/// Parses a function's body, or one expression as if it were returned.
pub(super) fn parse<'c>(tokens: &[Token<'c>]) -> Result<Vec<Statement<'c>>, Impure> {
    if tokens.len() > MAX_TOKENS {
        return refuse(format!("it is over the limit of {MAX_TOKENS} tokens"));
    }
    let mut parser = Parser { rest: tokens, depth: 0 };
    let body = if tokens.contains(&Punct(";")) {
        parser.statements()?
    } else {
        vec![Statement::Return(parser.term()?)]
    };
    if parser.rest.is_empty() { Ok(body) } else { parser.unexpected() }
}

struct Parser<'t, 'c> {
    rest: &'t [Token<'c>],
    depth: usize,
}

impl<'c> Parser<'_, 'c> {
    fn next(&mut self) -> Option<Token<'c>> {
        self.rest.split_off_first().copied()
    }

    fn at(&self, text: &str) -> bool {
        matches!(self.rest.first(), Some(Punct(found) | Word(found)) if *found == text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.at(text) && self.next().is_some()
    }

    fn unexpected<T>(&self) -> Result<T, Impure> {
        refuse(match self.rest.first() {
            Some(token) => format!("`{}` is not understood where it stands", token.text()),
            None => "it ends too soon".to_owned(),
        })
    }

    fn expect(&mut self, text: &str) -> Result<(), Impure> {
        if self.eat(text) { Ok(()) } else { self.unexpected() }
    }

    fn word(&mut self) -> Result<&'c str, Impure> {
        let Some(&Word(word)) = self.rest.first() else { return self.unexpected() };
        self.next();
        Ok(word)
    }

    fn nested<T>(&mut self, parse: fn(&mut Self) -> Result<T, Impure>) -> Result<T, Impure> {
        if self.depth == MAX_NESTING {
            return refuse(format!("it is over the limit of {MAX_NESTING} levels of nesting"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Items between commas, up to `close`.
    fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Result<T, Impure>,
    ) -> Result<Vec<T>, Impure> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn int_type(&mut self) -> Option<IntType> {
        if let [Word("std"), Punct("::"), Word(name), rest @ ..] | [Word(name), rest @ ..] =
            self.rest
            && let Some(ty) = IntType::named(name)
        {
            self.rest = rest;
            return Some(ty);
        }
        let keyword = |token: &&Token<'_>| {
            matches!(token, Word("signed" | "unsigned" | "char" | "short" | "int" | "long"))
        };
        let (words, rest) = self.rest.split_at(self.rest.iter().take_while(keyword).count());
        let has = |word| words.contains(&Word(word));
        // Whether a plain `char` is signed depends on the host.
        if words.is_empty() || words == [Word("char")] {
            return None;
        }
        self.rest = rest;
        let sizes = [("char", 8), ("short", 16), ("long", 64)];
        let bits = sizes.into_iter().find(|&(word, _)| has(word)).map_or(32, |(_, bits)| bits);
        Some(IntType { bits, signed: !has("unsigned") })
    }

    /// The type of a declaration, if one starts here.
    fn declared(&mut self) -> Option<Declared> {
        let start = self.rest;
        let constant = self.eat("const") || self.eat("constexpr");
        let ty = self.int_type();
        if ty.is_some() || CLASSES.iter().any(|class| self.eat(class)) {
            // A reference that can be assigned through would need aliasing.
            if constant {
                self.eat("&");
            }
            if let Some(Word(_)) = self.rest.first() {
                return Some(ty);
            }
        }
        self.rest = start;
        None
    }

    fn statements(&mut self) -> Result<Vec<Statement<'c>>, Impure> {
        let mut statements = Vec::new();
        while !self.rest.is_empty() && !self.at("}") {
            statements.push(self.nested(Self::statement)?);
        }
        Ok(statements)
    }

    fn block(&mut self) -> Result<Vec<Statement<'c>>, Impure> {
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}").map(|()| statements)
    }

    fn bracketed(&mut self) -> Result<Term<'c>, Impure> {
        self.expect("(")?;
        let term = self.term()?;
        self.expect(")").map(|()| term)
    }

    fn statement(&mut self) -> Result<Statement<'c>, Impure> {
        if self.at("{") {
            return self.block().map(Statement::Block);
        } else if self.eat(";") {
            return Ok(Statement::Block(Vec::new()));
        } else if let Some(ty) = self.declared() {
            return self.list(";", |parser| parser.declarator(ty)).map(Statement::Declare);
        }
        let start = self.rest;
        let (statement, end) = match self.word()? {
            "if" => {
                let (test, yes) = (self.bracketed()?, vec![self.nested(Self::statement)?]);
                let no =
                    if self.eat("else") { vec![self.nested(Self::statement)?] } else { vec![] };
                return Ok(Statement::If(test, [yes, no]));
            }
            "switch" => return Ok(Statement::Switch(self.bracketed()?, self.block()?)),
            "case" => (Statement::Label(Some(self.term()?)), ":"),
            "default" => (Statement::Label(None), ":"),
            "break" => (Statement::Break, ";"),
            "return" => (Statement::Return(self.term()?), ";"),
            // A release build of LLVM does not run assertions either.
            word @ ("assert" | "llvm_unreachable") => {
                while !self.at(";") && self.next().is_some() {}
                let nothing = Statement::Block(Vec::new());
                (if word == "assert" { nothing } else { Statement::Unreachable }, ";")
            }
            name => match self.next() {
                Some(Punct(
                    sign @ ("=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<="
                    | ">>="),
                )) => (Statement::Assign(name, &sign[..sign.len() - 1], self.term()?), ";"),
                Some(Punct(sign @ ("++" | "--"))) => {
                    (Statement::Assign(name, &sign[1..], Term::Int(1, I32)), ";")
                }
                _ => {
                    self.rest = start;
                    return self.unexpected();
                }
            },
        };
        self.expect(end).map(|()| statement)
    }

    fn declarator(
        &mut self,
        ty: Declared,
    ) -> Result<(Declared, &'c str, Option<Term<'c>>), Impure> {
        let name = self.word()?;
        let value = if self.eat("=") {
            Some(self.term()?)
        } else if self.at("(") {
            Some(self.bracketed()?)
        } else {
            None
        };
        Ok((ty, name, value))
    }

    fn term(&mut self) -> Result<Term<'c>, Impure> {
        self.nested(|parser| {
            let test = parser.binary(0)?;
            if !parser.eat("?") {
                return Ok(test);
            }
            let yes = parser.term()?;
            parser.expect(":")?;
            Ok(Term::Conditional(Box::new([test, yes, parser.term()?])))
        })
    }

    /// A chain of the operators from `level` on.
    fn binary(&mut self, level: usize) -> Result<Term<'c>, Impure> {
        let mut term = self.unary()?;
        while let Some(&Punct(operator)) = self.rest.first()
            && let Some(own) = PRECEDENCE.iter().position(|group| group.contains(&operator))
            && own >= level
        {
            self.next();
            term = Term::Binary(operator, Box::new([term, self.binary(own + 1)?]));
        }
        Ok(term)
    }

    fn unary(&mut self) -> Result<Term<'c>, Impure> {
        let start = self.rest;
        match self.next() {
            Some(Punct(operator @ ("!" | "~" | "-" | "+" | "*"))) => {
                return Ok(Term::Unary(operator, Box::new(self.nested(Self::unary)?)));
            }
            Some(Punct("(")) => {
                if let Some(ty) = self.int_type()
                    && self.eat(")")
                {
                    return Ok(Term::Cast(ty, Box::new(self.nested(Self::unary)?)));
                }
            }
            _ => {}
        }
        self.rest = start;
        let mut term = self.primary()?;
        while self.eat(".") || self.eat("->") {
            let mut call = Call { receiver: Some(term), name: self.word()?, ..Call::default() };
            if let ("getSubtarget", [Punct("<"), Word(_), Punct(">"), rest @ ..]) =
                (call.name, self.rest)
            {
                self.rest = rest;
            }
            self.expect("(")?;
            call.args = self.list(")", Self::term)?;
            term = Term::Call(Box::new(call));
        }
        Ok(term)
    }

    fn primary(&mut self) -> Result<Term<'c>, Impure> {
        if let Some(ty) = self.int_type() {
            return Ok(Term::Cast(ty, Box::new(self.bracketed()?)));
        }
        let term = match self.rest.first() {
            Some(Punct("(")) => return self.bracketed(),
            Some(Punct("[")) => return self.lambda().map(Term::Lambda),
            Some(Word(_)) => return self.name_or_call(),
            Some(&Token::Operand(name)) => Some(Term::Operand(name)),
            Some(Token::Number(text)) if text.contains('.') => text.parse().ok().map(Term::Float),
            Some(Token::Number(text)) => integers::literal(text).map(|(n, ty)| Term::Int(n, ty)),
            Some(Token::Quoted(text)) => match *text.as_bytes() {
                [b'\'', c, b'\''] if c != b'\\' => Some(Term::Int(c.into(), I32)),
                _ => None,
            },
            _ => None,
        };
        let Some(term) = term else { return self.unexpected() };
        self.next();
        Ok(term)
    }

    fn name_or_call(&mut self) -> Result<Term<'c>, Impure> {
        let mut call = Call { name: self.word()?, ..Call::default() };
        loop {
            if super::functions::is_template(call.name) && self.eat("<") {
                self.template_args(&mut call)?;
            }
            if !self.eat("::") {
                break;
            }
            call.scope = if let "std" | "llvm" = call.name { call.scope } else { call.name };
            call.name = self.word()?;
        }
        if !self.eat("(") {
            return Ok(Term::Name(call.scope, call.name));
        }
        call.args.extend(self.list(")", Self::term)?);
        Ok(Term::Call(Box::new(call)))
    }

    fn template_args(&mut self, call: &mut Call<'c>) -> Result<(), Impure> {
        call.ty = self.int_type();
        if call.ty.is_some() {
            return self.expect(">");
        }
        call.args = self.list(">", |parser| parser.nested(|parser| parser.binary(ADDITIVE)))?;
        call.template_args = call.args.len();
        Ok(())
    }

    fn lambda(&mut self) -> Result<Lambda<'c>, Impure> {
        self.expect("[")?;
        let by_reference = self.eat("&");
        self.eat("=");
        self.expect("]")?;
        self.expect("(")?;
        let params = self.list(")", |parser| match parser.declared() {
            Some(ty) => Ok((ty, parser.word()?)),
            None => parser.unexpected(),
        })?;
        let result = if self.eat("->") { self.int_type() } else { None };
        Ok(Lambda { by_reference, params, result, body: self.block()? })
    }
}
