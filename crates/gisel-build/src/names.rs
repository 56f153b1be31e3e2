//! Names from a user's file, as Rust identifiers, strings and documentation.

use std::collections::HashSet;

/// Those of every edition, the reserved ones included.
const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self Self static struct super trait true try type typeof unsafe unsized \
    use virtual where while yield";

/// How a kind of name is spelled in Rust.
#[derive(Clone, Copy)]
pub(crate) enum Case {
    AsWritten,
    Upper,
    Snake,
}

impl Case {
    fn apply(self, name: &str) -> String {
        match self {
            Case::AsWritten => name.to_owned(),
            Case::Upper => name.to_ascii_uppercase(),
            Case::Snake => snake_case(name),
        }
    }
}

/// `isFPImm12` becomes `is_fp_imm12`.
fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let starts_word = letter.is_ascii_uppercase()
            && letters[..at].last().is_some_and(|before| {
                let lower_follows = letters.get(at + 1).is_some_and(char::is_ascii_lowercase);
                before.is_ascii_alphanumeric() && (!before.is_ascii_uppercase() || lower_follows)
            });
        if starts_word {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn legal(name: &str) -> String {
    let mut identifier = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if identifier.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        identifier.insert(0, '_');
    }
    if KEYWORDS.split(' ').any(|keyword| keyword == identifier) {
        identifier.push('_');
    }
    identifier
}

/// An identifier, and the name that it stands for.
pub(crate) struct Named<'a> {
    pub(crate) name: &'a str,
    pub(crate) identifier: String,
    /// Whether another name has the identifier that this one would have had.
    collides: bool,
}

impl Named<'_> {
    pub(crate) fn warning(&self, scope: &str) -> Option<String> {
        let Named { name, identifier, collides } = self;
        collides.then(|| format!("{name:?} is `{scope}::{identifier}`, as another name is like it"))
    }
}

/// A different identifier for each name. Which gets which does not depend on their order.
pub(crate) fn identifiers<'a>(names: impl Iterator<Item = &'a str>, case: Case) -> Vec<Named<'a>> {
    let name = |name| Named { name, identifier: legal(&case.apply(name)), collides: false };
    let mut all: Vec<Named<'a>> = names.map(name).collect();
    let mut by_claim: Vec<&mut Named<'a>> = all.iter_mut().collect();
    by_claim.sort_by_cached_key(|it| {
        (it.identifier != it.name, it.identifier != case.apply(it.name), it.name)
    });

    let mut taken = HashSet::new();
    by_claim.retain(|it| !taken.insert(it.identifier.clone()));
    by_claim.sort_by(|a, b| a.identifier.cmp(&b.identifier));
    let mut rest = by_claim.into_iter().peekable();
    while let Some(wanted) = rest.peek().map(|it| it.identifier.clone()) {
        let free = (2..).map(|n| format!("{wanted}_{n}")).filter(|it| taken.insert(it.clone()));
        let alike = std::iter::from_fn(|| rest.next_if(|it| it.identifier == wanted));
        for (it, identifier) in alike.zip(free) {
            (it.identifier, it.collides) = (identifier, true);
        }
    }
    all
}

/// A string literal, in ASCII.
pub(crate) fn literal(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

/// A code span for a line of documentation. Nothing in `text` can end the span or the line.
pub(crate) fn code_span(text: &str) -> String {
    let escaped = text.escape_default().to_string().replace('`', "\\u{60}");
    format!("`{}`", if escaped.is_empty() { " " } else { &escaped })
}
