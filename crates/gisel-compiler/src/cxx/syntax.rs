//! The part of C++ that can be compiled, as a tree, and its parser.

use super::integers::{self, I32, I64, IntType, U32, U64};
use super::{Impure, Token, refuse, tokenize};
use Token::{Punct, Word};

/// The longest code that is parsed.
const MAX_TOKENS: usize = 4096;
/// How deeply statements and brackets nest.
const MAX_NESTING: usize = 48;

/// Binary operators, the loosest first.
pub(crate) const PRECEDENCE: [&[&str]; 10] = [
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

/// The types of declarations that are no integers.
const CLASSES: [&str; 7] = ["auto", "APInt", "APFloat", "SDLoc", "EVT", "MVT", "SDValue"];

/// The other words that may start a statement, for suggestions.
const KEYWORDS: &str = "if else switch case default break return assert llvm_unreachable const \
    constexpr bool unsigned signed short int long size_t int8_t int16_t int32_t int64_t uint8_t \
    uint16_t uint32_t uint64_t";

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// A declared type: an integer, or `None` for `auto` or a class.
pub(super) type Declared = Option<IntType>;

/// A variable or a parameter.
#[derive(Debug)]
pub(super) struct Declarator<'c> {
    pub(super) ty: Declared,
    /// The type as it is written, without `const`.
    pub(super) spelling: String,
    /// Whether it is a `const` reference. No other reference is parsed.
    pub(super) is_reference: bool,
    pub(super) name: &'c str,
    pub(super) value: Option<Term<'c>>,
}

/// The type that starts a declaration.
struct Specifier {
    ty: Declared,
    spelling: String,
    is_const: bool,
}

#[derive(Debug)]
pub(super) enum Term<'c> {
    Int(i64, IntType),
    Float(f64),
    Operand(&'c str),
    /// A qualifier, which may be empty, and a name.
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
    pub(super) params: Vec<Declarator<'c>>,
    pub(super) result: Declared,
    pub(super) body: Vec<Statement<'c>>,
}

#[derive(Debug)]
pub(super) enum Statement<'c> {
    Declare(Vec<Declarator<'c>>),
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
pub(super) fn parse(code: &str) -> Result<Vec<Statement<'_>>, Impure> {
    let tokens = &tokenize(code)[..];
    // The next line would belong to this one, even to a comment on it.
    if code.lines().any(|line| line.trim_end().ends_with('\\')) {
        return refuse("a line ends in a backslash");
    }
    // Only `auto` can give a variable the type of such a literal, whose sign depends on the host.
    if tokens.contains(&Word("auto")) && tokens.iter().any(|it| it.text().starts_with('\'')) {
        return refuse("it has both `auto` and a character literal");
    }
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
        let Some(token) = self.rest.first() else { return refuse("it ends too soon") };
        let error = Impure::new(format!("`{}` is not understood where it stands", token.text()));
        Err(error.suggesting(token.text(), KEYWORDS.split(' ').chain(CLASSES)))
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
    fn specifier(&mut self) -> Option<Specifier> {
        let start = self.rest;
        let is_const = self.eat("const") || self.eat("constexpr");
        let (words, ty) = (self.rest, self.int_type());
        if ty.is_some() || CLASSES.iter().any(|class| self.eat(class)) {
            let words = words[..words.len() - self.rest.len()].iter().map(|word| word.text());
            if let Some(Word(_) | Punct("&")) = self.rest.first() {
                return Some(Specifier { ty, spelling: words.collect(), is_const });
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
        } else if let Some(specifier) = self.specifier() {
            return self.list(";", |parser| parser.variable(&specifier)).map(Statement::Declare);
        }
        let start = self.rest;
        let (statement, end) = match self.word()? {
            "if" => {
                let (test, yes) = (self.bracketed()?, vec![self.nested(Self::statement)?]);
                let no =
                    if self.eat("else") { vec![self.nested(Self::statement)?] } else { vec![] };
                return Ok(Statement::If(test, [yes, no]));
            }
            "switch" => return self.switch(),
            "case" => (Statement::Label(Some(self.term()?)), ":"),
            "default" => (Statement::Label(None), ":"),
            "break" => (Statement::Break, ";"),
            "return" => (Statement::Return(self.term()?), ";"),
            // A release build of LLVM does not run assertions either.
            "assert" => (self.skip_arguments().map(|()| Statement::Block(Vec::new()))?, ";"),
            "llvm_unreachable" => (self.skip_arguments().map(|()| Statement::Unreachable)?, ";"),
            name => match self.next() {
                Some(Punct(sign)) if ASSIGNMENTS.contains(&sign) => {
                    (Statement::Assign(name, &sign[..sign.len() - 1], self.term()?), ";")
                }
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

    fn switch(&mut self) -> Result<Statement<'c>, Impure> {
        fn has_label(statement: &Statement<'_>) -> bool {
            match statement {
                Statement::Label(_) => true,
                Statement::Block(inner) => inner.iter().any(has_label),
                Statement::If(_, arms) => arms.iter().flatten().any(has_label),
                _ => false,
            }
        }
        let (subject, body) = (self.bracketed()?, self.block()?);
        let mut declares = false;
        for statement in &body {
            match statement {
                Statement::Declare(_) => declares = true,
                Statement::Label(_) if declares => return refuse("a `case` skips a declaration"),
                Statement::Label(_) => {}
                _ if has_label(statement) => {
                    return refuse("a `case` is not directly in its `switch`");
                }
                _ => {}
            }
        }
        Ok(Statement::Switch(subject, body))
    }

    /// Passes over the bracketed arguments of a macro, which must change no variable.
    fn skip_arguments(&mut self) -> Result<(), Impure> {
        self.expect("(")?;
        let mut open = 1;
        while open > 0 {
            match self.rest.first() {
                Some(Punct("(")) => open += 1,
                Some(Punct(")")) => open -= 1,
                Some(Punct(sign)) if ASSIGNMENTS.contains(sign) => return self.unexpected(),
                Some(Punct("++" | "--")) | None => return self.unexpected(),
                _ => {}
            }
            self.next();
        }
        Ok(())
    }

    fn declarator(&mut self, specifier: &Specifier) -> Result<Declarator<'c>, Impure> {
        let (is_reference, name) = (self.eat("&"), self.word()?);
        if is_reference && !specifier.is_const {
            return refuse(format!("the reference `{name}` is not `const`"));
        }
        let (ty, spelling) = (specifier.ty, specifier.spelling.clone());
        Ok(Declarator { ty, spelling, is_reference, name, value: None })
    }

    /// A declarator with any initializer.
    fn variable(&mut self, specifier: &Specifier) -> Result<Declarator<'c>, Impure> {
        let mut variable = self.declarator(specifier)?;
        if self.eat("=") {
            variable.value = Some(self.term()?);
        } else if self.at("(") {
            variable.value = Some(self.bracketed()?);
        }
        Ok(variable)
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
            if self.opens_template_args(call.name) && self.eat("<") {
                self.template_args(&mut call)?;
            }
            if !self.eat("::") {
                break;
            }
            (call.scope, call.name) = (call.name, self.word()?);
        }
        if !self.at("(") && call.ty.is_none() && call.args.is_empty() {
            return Ok(Term::Name(call.scope, call.name));
        }
        self.expect("(")?;
        match call.name {
            "INT64_C" => return self.suffixed(I64),
            "UINT64_C" => return self.suffixed(U64),
            "UINT32_C" => return self.suffixed(U32),
            _ => {}
        }
        call.args.extend(self.list(")", Self::term)?);
        Ok(Term::Call(Box::new(call)))
    }

    /// Whether template arguments follow `name`. That is so for the templates that we know, and
    /// is taken to be so for what reads as `name<8, 1>(`, so that a misspelt one gets named.
    fn opens_template_args(&self, name: &str) -> bool {
        let [Punct("<"), rest @ ..] = self.rest else { return false };
        let plain = |token: &&Token<'_>| matches!(token, Word(_) | Token::Number(_) | Punct(","));
        super::functions::is_template(name)
            || matches!(rest[rest.iter().take_while(plain).count()..], [Punct(">"), Punct("("), ..])
    }

    /// The argument of a macro such as `UINT64_C`. The macro pastes a suffix to the last token, so
    /// it is no cast: a minus sign applies afterwards.
    fn suffixed(&mut self, ty: IntType) -> Result<Term<'c>, Impure> {
        let negated = self.eat("-");
        let literal = match self.primary()? {
            Term::Int(value, own) if own.max() <= ty.max() => Term::Int(value, ty),
            _ => return refuse("a macro for literals is given something else, or too large a one"),
        };
        self.expect(")")?;
        Ok(if negated { Term::Unary("-", Box::new(literal)) } else { literal })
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
        if !by_reference {
            self.eat("=");
        }
        self.expect("]")?;
        self.expect("(")?;
        let params = self.list(")", |parser| match parser.specifier() {
            Some(specifier) => parser.declarator(&specifier),
            None => parser.unexpected(),
        })?;
        let result = if self.eat("->") { self.int_type() } else { None };
        Ok(Lambda { by_reference, params, result, body: self.block()? })
    }
}
