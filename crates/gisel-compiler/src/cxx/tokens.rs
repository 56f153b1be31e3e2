//! C++ as tokens, and the digest of them.

/// A token, as it is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token<'a> {
    /// An identifier or a keyword.
    Word(&'a str),
    /// A number, with any suffix.
    Number(&'a str),
    /// A string or character literal, with its quotes.
    Quoted(&'a str),
    /// The `name` of `${name}`.
    Operand(&'a str),
    /// An operator, or any other character.
    Punct(&'a str),
}

impl<'a> Token<'a> {
    /// The token's spelling; for an operand, the name alone.
    pub(crate) fn text(self) -> &'a str {
        let (Token::Word(text)
        | Token::Number(text)
        | Token::Quoted(text)
        | Token::Operand(text)
        | Token::Punct(text)) = self;
        text
    }
}

/// Longer ones first. Digests depend on this list, so it never changes.
const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];

/// Splits any text into tokens, dropping spaces and comments.
pub(crate) fn tokenize(code: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = code.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, len) = next(rest, first);
        tokens.extend(token);
        rest = rest[len..].trim_start();
    }
    tokens
}

/// The token that `rest` starts with, unless that is a comment, and its length.
fn next(rest: &str, first: char) -> (Option<Token<'_>>, usize) {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    if rest.starts_with("//") {
        return (None, until(&|c| c == '\n'));
    }
    if let Some(body) = rest.strip_prefix("/*") {
        return (None, body.find("*/").map_or(rest.len(), |at| at + 4));
    }
    if let Some((name, _)) = rest.strip_prefix("${").and_then(|body| body.split_once('}')) {
        return (Some(Token::Operand(name.trim())), name.len() + 3);
    }
    let (kind, len): (fn(_) -> _, _) = if first.is_ascii_digit() {
        (Token::Number, until(&|c| !in_word(c) && c != '.' && c != '\''))
    } else if in_word(first) {
        (Token::Word, until(&|c| !in_word(c)))
    } else if first == '"' || first == '\'' {
        let mut escaped = true;
        let end = rest.find(|c| {
            let closes = c == first && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        (Token::Quoted, end.map_or(rest.len(), |at| at + 1))
    } else {
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        (Token::Punct, operator.map_or(first.len_utf8(), |operator| operator.len()))
    };
    (Some(kind(&rest[..len])), len)
}

/// A digest of the code's tokens, blind to spacing and comments.
///
/// Tables and hooks store it, so it never changes: 64-bit FNV-1a over each token's spelling and a
/// byte 0xff, with `$` before an operand's name.
pub(crate) fn digest(code: &str) -> u64 {
    let bytes = tokenize(code).into_iter().flat_map(|token| {
        let mark = matches!(token, Token::Operand(_)).then_some(b'$');
        mark.into_iter().chain(token.text().bytes()).chain([0xff])
    });
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
