//! Finds where a part of a dag is written.
//!
//! Equal values are stored once, so a value has no place. For an error, the statements that made
//! the record are read again, and the dags in their text are compared with the evaluated one.

use super::{Dag, Record, Records, Value};
use crate::lex::{Cursor, Token};
use crate::source::Loc;
use crate::store::{Store, ValueId};
use crate::{DagArg, Error};

/// The operator or one argument of a dag, for an error to point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DagPart {
    dag: ValueId,
    /// The operator is 0.
    position: u32,
}

/// Which to take of the dags in a statement that fit equally well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefer {
    /// The one that is written first.
    First,
    /// The one that is written last.
    Last,
}

impl Dag<'_> {
    /// Its operator, for [`Record::error_at`].
    pub fn operator_part(self) -> DagPart {
        DagPart { dag: self.id, position: 0 }
    }

    /// Its argument at `index`, for [`Record::error_at`].
    pub fn arg_part(self, index: usize) -> DagPart {
        DagPart { dag: self.id, position: index as u32 + 1 }
    }
}

impl Record<'_> {
    /// An error placed at the first of `parts` that is written in this record, or else in one of
    /// its `defm`s or classes. If none is, as when an operator computes the dag, it is at the record.
    pub fn error_at(self, parts: &[DagPart], prefer: Prefer, message: impl Into<String>) -> Error {
        let store = &self.records.store;
        let own = store.records[self.id].loc;
        let classes = self.superclasses().rev().map(|class| store.records[class.id].loc);
        let others = store.records.instantiations(self.id).into_iter().chain(classes);
        for statement in std::iter::once(own).chain(others) {
            let written = dags_in(store, statement);
            let Some(part) = parts.iter().find_map(|it| it.among(self.records, &written, prefer))
            else {
                continue;
            };
            let error = store.sources.locate(part.start).error(message);
            let error = error.underlining(part.end.0 - part.start.0);
            return match statement == own {
                true => store.note_instantiations(error, self.id),
                false => store.blame(error, self.id),
            };
        }
        self.error(message)
    }
}

impl DagPart {
    fn among<'w>(
        self,
        records: &Records,
        written: &'w [Vec<Written>],
        prefer: Prefer,
    ) -> Option<&'w Written> {
        let dag = Value::new(records, self.dag).as_dag()?;
        let operator = DagArg { value: dag.operator(), name: dag.operator_name() };
        let likeness = |parts: &[Written]| {
            let pairs = parts.iter().zip(std::iter::once(operator).chain(dag.args()));
            let score: Option<u32> = pairs.map(|(part, arg)| part.likeness(records, arg)).sum();
            score.filter(|&score| score > 0 && parts.len() == dag.len() + 1)
        };
        let rank = |parts: &[Written]| match prefer {
            Prefer::First => u32::MAX - parts[0].start.0,
            Prefer::Last => parts[0].start.0,
        };
        let fitting = written.iter().filter_map(|parts| Some((likeness(parts)?, parts)));
        if let Some((_, best)) = fitting.max_by_key(|&(score, parts)| (score, rank(parts))) {
            return best.get(self.position as usize);
        }
        // An operator such as `!con` made the dag. A name that is written only once still tells.
        let name = dag.arg((self.position as usize).checked_sub(1)?)?.name?;
        let mut named = written.iter().flatten().filter(|it| it.name.as_deref() == Some(name));
        named.next().filter(|_| named.next().is_none())
    }
}

/// The operator or one argument of a dag in the text.
struct Written {
    start: Loc,
    end: Loc,
    value: Spelling,
    name: Option<String>,
}

enum Spelling {
    /// There is only a name.
    Nothing,
    Word(String),
    Int(i64),
    /// A dag with this word as its operator.
    Dag(String),
    /// Only evaluation could tell its value.
    Other,
}

impl Written {
    /// How many of its value and its name show that it is `arg`, or `None` if one shows otherwise.
    fn likeness(&self, records: &Records, arg: DagArg<'_>) -> Option<u32> {
        // A word that names no def is a variable, and so may have any value.
        let means = |word: &str, value: Value<'_>| match records.def(word) {
            Some(def) => (value.as_def() == Some(def)).then_some(1),
            None => Some(0),
        };
        let same_value = match &self.value {
            Spelling::Nothing => arg.value.is_unset().then_some(0)?,
            Spelling::Word(word) => means(word, arg.value)?,
            Spelling::Dag(word) => means(word, arg.value.as_dag()?.operator())?,
            Spelling::Int(value) => (arg.value.as_int() == Some(*value)).then_some(1)?,
            Spelling::Other => 0,
        };
        (self.name.as_deref() == arg.name).then(|| same_value + u32::from(arg.name.is_some()))
    }
}

/// An open bracket. That of a dag collects its parts.
struct Bracket {
    parts: Option<Vec<Written>>,
    /// Whether the next token begins a part.
    between: bool,
    /// The token before it.
    after: Token,
}

/// The parts of each dag in the statement that begins at `start`.
fn dags_in(store: &Store, start: Loc) -> Vec<Vec<Written>> {
    let (mut cursor, mut names) =
        (Cursor::at(store.sources.containing(start), start), Store::default());
    let (mut dags, mut open, mut previous) = (Vec::new(), Vec::<Bracket>::new(), Token::End);
    while let Ok(token) = cursor.skip_blanks().and_then(|_| cursor.token(&mut names)) {
        let (start, end) = (cursor.token_loc(), cursor.token_end());
        let closes = matches!(token, Token::Punctuation(b')' | b']' | b'}' | b'>'));
        let closed = if closes { open.pop() } else { None };
        // In `!cast<T>(x)`, the operands belong to the operator as if the type were not there.
        let typed = closed.as_ref().filter(|_| token == Token::Punctuation(b'>'));
        let operator = typed.map(|it| it.after).filter(|it| matches!(it, Token::Operator(_)));
        let dag = closed.and_then(|it| it.parts).filter(|parts| !parts.is_empty());
        let nested = dag.as_ref().and_then(|parts| match &parts[0].value {
            Spelling::Word(word) => Some(Spelling::Dag(word.clone())),
            _ => None,
        });
        dags.extend(dag);
        if token == Token::End
            || open.is_empty() && matches!(token, Token::Punctuation(b';' | b'}'))
        {
            break;
        }
        if let Some(Bracket { parts: Some(parts), between, .. }) = open.last_mut() {
            let follows_operator = parts.len() == 1 && !closes && begins_value(previous, token);
            if token == Token::Punctuation(b',') {
                *between = true;
            } else {
                let is_first = std::mem::take(between) || follows_operator;
                if is_first {
                    parts.push(Written { start, end, value: Spelling::Nothing, name: None });
                }
                if let Some(part) = parts.last_mut() {
                    part.end = end;
                    match token {
                        Token::DagName(name) => part.name = Some(names.values.name(name).into()),
                        Token::Punctuation(b':') => {}
                        Token::Identifier(word) if is_first => {
                            part.value = Spelling::Word(names.values.name(word).into());
                        }
                        Token::Int(value) if is_first => part.value = Spelling::Int(value),
                        _ => part.value = nested.unwrap_or(Spelling::Other),
                    }
                }
            }
        }
        if let Token::Punctuation(bracket @ (b'(' | b'[' | b'{' | b'<')) = token {
            let is_dag = bracket == b'(' && !matches!(previous, Token::Operator(_));
            open.push(Bracket { parts: is_dag.then(Vec::new), between: true, after: previous });
        }
        previous = operator.unwrap_or(token);
    }
    dags
}

/// Whether `token` begins a new value after `previous`. No comma follows the operator of a dag.
fn begins_value(previous: Token, token: Token) -> bool {
    let joined = matches!(previous, Token::Operator(_) | Token::Punctuation(b':' | b'.' | b'#'));
    !joined && !matches!(token, Token::Punctuation(b':' | b'.' | b'#' | b'<' | b'[' | b'{'))
}
