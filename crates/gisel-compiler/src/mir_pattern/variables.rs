//! Variables, which stand for one of several opcodes, predicates, numbers, formulas or patterns.
//!
//! A rule is read once for each way to choose the values of the variables that it names.

use super::syntax::Result;
use gisel_tablegen::{Record, Value};

/// The most variables that go in step with one another.
const MAX_CHAIN: usize = 16;

/// One choice of values.
#[derive(Clone, Debug, Default)]
pub(super) struct Choices<'a> {
    /// Each variable that follows no other, with the place of its value and how many it has.
    chosen: Vec<(Record<'a>, usize, usize)>,
}

/// The values of a variable, and the variable that chooses among them.
fn values<'a>(variable: Record<'a>) -> Result<(Vec<Value<'a>>, Record<'a>)> {
    let of = |it: Record<'a>| it.dag("Values").map_err(|error| error.message().to_owned());
    let leaders = std::iter::successors(Some(variable), |it| {
        it.def("With").ok().filter(|it| it.is_a("GIVariable"))
    });
    let (own, leader) = (of(variable)?, leaders.take(MAX_CHAIN).last().unwrap_or(variable));
    if own.is_empty() || own.len() != of(leader)?.len() {
        return Err(format!(
            "`{variable}` must have values, and as many as a variable that it goes with"
        ));
    }
    Ok((own.args().map(|arg| arg.value).collect(), leader))
}

impl<'a> Choices<'a> {
    /// What `value` stands for. A variable that is new has its first value.
    pub(super) fn resolve(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        let Some(variable) = value.as_def().filter(|def| def.is_a("GIVariable")) else {
            return Ok(value);
        };
        let (values, leader) = values(variable)?;
        if self.chosen.iter().all(|it| it.0 != leader) {
            self.chosen.push((leader, 0, values.len()));
        }
        self.value(variable)
    }

    /// The value of a variable that the rule's patterns have settled.
    pub(super) fn value(&self, variable: Record<'a>) -> Result<Value<'a>> {
        let (values, leader) = values(variable)?;
        let place = self.chosen.iter().find(|it| it.0 == leader).map(|it| it.1);
        place
            .map(|at| values[at])
            .ok_or_else(|| format!("no pattern of this rule names `{leader}`"))
    }

    /// Goes on to the next choice, if there is one. The variable that was met last changes first.
    pub(super) fn advance(&mut self) -> bool {
        while let Some((_, place, count)) = self.chosen.last_mut() {
            *place += 1;
            if place < count {
                return true;
            }
            self.chosen.pop();
        }
        false
    }
}
