//! Operators on strings.

use regex_lite::{Regex, RegexBuilder};

use super::Evaluator;
use super::fold::Folded;
use crate::Error;
use crate::error::Result;
use crate::limits::within;
use crate::store::{Kind, Op, TypeId, ValueId};

/// The most memory that a compiled regular expression may take.
const REGEX_BYTES: usize = 1 << 16;
/// What compiling one counts as.
const REGEX_STEPS: usize = 3_000;

impl Evaluator {
    pub(super) fn fold_string_operator(&mut self, op: Op, ty: TypeId, args: &[ValueId]) -> Folded {
        match op {
            Op::StrConcat => return self.store.values.concatenate(args[0], args[1]),
            Op::Interleave => return self.interleave(args[0], args[1]),
            Op::Subst => return self.substitute(args[0], args[1], args[2], ty),
            Op::Repr => return self.represent(args[0]),
            _ => {}
        }
        let values = &self.store.values;
        let Some(text) = values.as_str(args[0]) else { return Ok(None) };
        self.steps += text.len() / 8;
        let position = |start: i64| {
            usize::try_from(start).ok().filter(|&start| start <= text.len()).ok_or_else(|| {
                Error::new(format!(
                    "`!{}` starts at {start}, outside 0...{}",
                    op.name(),
                    text.len()
                ))
            })
        };
        let (result, kind) = match op {
            Op::ToLower => (text.to_ascii_lowercase(), Kind::String),
            Op::ToUpper => (text.to_ascii_uppercase(), Kind::String),
            Op::Substr => {
                let (Some(start), Some(length)) = (values.as_int(args[1]), values.as_int(args[2]))
                else {
                    return Ok(None);
                };
                let rest = &text.as_bytes()[position(start)?..];
                let length = u64::try_from(length).map_err(|_| {
                    Error::new(format!("`!substr` has the negative length {length}"))
                })?;
                let part = &rest[..length.min(rest.len() as u64) as usize];
                (String::from_utf8_lossy(part).into_owned(), values.kind(args[0]))
            }
            Op::Find => {
                let (Some(target), Some(start)) = (values.as_str(args[1]), values.as_int(args[2]))
                else {
                    return Ok(None);
                };
                let found =
                    memchr::memmem::find(&text.as_bytes()[position(start)?..], target.as_bytes());
                return Ok(Some(self.store.values.int(found.map_or(-1, |at| start + at as i64))));
            }
            _ => {
                let Some(pattern) = values.as_str(args[1]) else { return Ok(None) };
                self.spend(text.len().saturating_mul(pattern.len()))?;
                let matches = self.regex(args[1])?.is_match(self.store.values.name(args[0]));
                return Ok(Some(ValueId::bit(matches)));
            }
        };
        self.store.values.text(&result, kind).map(Some)
    }

    pub(super) fn regex(&mut self, pattern: ValueId) -> Result<Regex> {
        self.spend(REGEX_STEPS)?;
        let mut builder = RegexBuilder::new(self.store.values.name(pattern));
        builder.dot_matches_new_line(true).size_limit(REGEX_BYTES).build().map_err(|error| {
            Error::new(format!("bad regular expression {}: {error}", self.store.quote(pattern)))
        })
    }

    fn interleave(&mut self, list: ValueId, separator: ValueId) -> Folded {
        let values = &self.store.values;
        let (Some(items), Some(separator)) =
            (values.operands_if(list, Kind::List), values.as_str(separator))
        else {
            return Ok(None);
        };
        self.steps += items.len();
        let (mut joined, mut kind) = (String::new(), Kind::String);
        for (index, &item) in items.iter().enumerate() {
            if index > 0 {
                joined.push_str(separator);
                if values.kind(item) == Kind::Code {
                    kind = Kind::Code;
                }
            }
            match (values.as_str(item), values.to_int(item)) {
                (Some(text), _) => joined.push_str(text),
                (_, Some(int)) => joined.push_str(&int.to_string()),
                _ => return Ok(None),
            }
            within!(joined.len(), MAX_STRING_BYTES, "string too long");
        }
        self.store.values.text(&joined, kind).map(Some)
    }

    fn substitute(&mut self, from: ValueId, to: ValueId, subject: ValueId, ty: TypeId) -> Folded {
        let values = &mut self.store.values;
        match [from, to, subject].map(|value| values.kind(value)) {
            [Kind::Def, Kind::Def, Kind::Def] => {
                Ok(Some(if subject == from { to } else { subject }))
            }
            [Kind::Var, Kind::Var, Kind::Var] => {
                let [from, to, subject] = [from, to, subject].map(|var| values.operands(var)[0]);
                let name = if subject == from { to } else { subject };
                values.compound(Kind::Var, ty, 0, &[name]).map(Some)
            }
            _ => {
                let [Some(from), Some(to), Some(text)] =
                    [from, to, subject].map(|v| values.as_str(v))
                else {
                    return Ok(None);
                };
                if from.is_empty() {
                    return Err(Error::new("`!subst` cannot replace the empty string"));
                }
                self.steps += text.len();
                let count = text.matches(from).count();
                within!(count.saturating_mul(to.len()), MAX_STRING_BYTES, "string too long");
                let replaced = text.replace(from, to);
                values.string(&replaced).map(Some)
            }
        }
    }

    fn represent(&mut self, value: ValueId) -> Folded {
        if !value.is_concrete() {
            return Ok(None);
        }
        let text = self.store.represent(value)?;
        self.steps += text.len();
        self.store.values.string(&text).map(Some)
    }
}
