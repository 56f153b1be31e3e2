//! One way through a function: the blocks that are open, and the variables in scope.

use super::run::Symbolic;
use super::syntax::{Declared, Statement};
use super::{Impure, refuse};

/// Whether a variable is a reference, and to what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Own,
    /// A reference to the variable at this index.
    Alias(usize),
    /// A reference that may be to an earlier variable or to a copy. The two differ only once an
    /// earlier variable changes, which is then refused.
    MayAlias,
}

#[derive(Clone, Copy)]
pub(super) struct Variable<'t, 'c> {
    pub(super) name: &'c str,
    pub(super) ty: Declared,
    /// The variable's type as it is written.
    pub(super) spelling: &'t str,
    pub(super) storage: Storage,
    pub(super) value: Symbolic<'t, 'c>,
}

/// What is left of a block, and how many variables were in scope before it.
#[derive(Clone, Copy)]
struct Frame<'t, 'c> {
    rest: &'t [Statement<'c>],
    outer: usize,
    is_switch: bool,
}

#[derive(Clone, Default)]
pub(super) struct Path<'t, 'c> {
    pub(super) variables: Vec<Variable<'t, 'c>>,
    /// The variables before this belong to the caller.
    captured: usize,
    /// How many assignments came before, those of the callers included.
    pub(super) assignments: usize,
    frames: Vec<Frame<'t, 'c>>,
    pub(super) result: Declared,
}

impl<'t, 'c> Path<'t, 'c> {
    /// The start of a function that returns a `result`.
    pub(super) fn new(body: &'t [Statement<'c>], result: Declared) -> Self {
        Path { result, ..Path::default() }.entering(body, false)
    }

    /// The start of the lambda that the variable at `at` holds. It sees the variables before that.
    pub(super) fn calling(&self, at: usize, body: &'t [Statement<'c>], result: Declared) -> Self {
        let (variables, assignments) = (self.variables[..at].to_vec(), self.assignments);
        Path { variables, captured: at, assignments, frames: Vec::new(), result }
            .entering(body, false)
    }

    /// Adds the parameter that LLVM gives the code.
    pub(super) fn with(mut self, name: &'c str, value: Symbolic<'t, 'c>) -> Self {
        let spelling = match value {
            Symbolic::Int(_) => "int64_t",
            Symbolic::ApInt(_) => "APInt",
            Symbolic::ApFloat(_) => "APFloat",
            _ => "auto",
        };
        let ty = value.int_type();
        self.variables.push(Variable { name, ty, spelling, storage: Storage::Own, value });
        self
    }

    pub(super) fn entering(mut self, rest: &'t [Statement<'c>], is_switch: bool) -> Self {
        self.frames.push(Frame { rest, outer: self.variables.len(), is_switch });
        self
    }

    /// Leaves the innermost block, and says whether it was a switch.
    pub(super) fn leave(&mut self) -> Option<bool> {
        let frame = self.frames.pop()?;
        self.variables.truncate(frame.outer);
        Some(frame.is_switch)
    }

    pub(super) fn next(&mut self) -> Option<&'t Statement<'c>> {
        loop {
            if let Some(statement) = self.frames.last_mut()?.rest.split_off_first() {
                return Some(statement);
            }
            self.leave();
        }
    }

    /// The index of the variable that `name` means here.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.variables.iter().rposition(|variable| variable.name == name)
    }

    /// The index of the variable that holds the value of the one at `at`.
    pub(super) fn referent(&self, at: usize) -> usize {
        if let Storage::Alias(other) = self.variables[at].storage { other } else { at }
    }

    pub(super) fn read(&self, at: usize) -> Result<Symbolic<'t, 'c>, Impure> {
        let name = self.variables[at].name;
        match self.variables[self.referent(at)].value {
            Symbolic::Nothing => refuse(format!("`{name}` may be read before it is set")),
            // Elsewhere, the variables that it captured would be out of sight.
            Symbolic::Lambda(..) => refuse(format!("the lambda `{name}` is used as a value")),
            value => Ok(value),
        }
    }

    /// The index of the variable `name`, if an assignment to it can be followed.
    pub(super) fn assignable(&self, name: &str) -> Result<usize, Impure> {
        let is_own =
            |&at: &usize| at >= self.captured && self.variables[at].storage == Storage::Own;
        let Some(at) = self.find(name).filter(is_own) else {
            return refuse(format!("it assigns to `{name}`, which is not a local variable"));
        };
        match self.variables[at..].iter().find(|later| later.storage == Storage::MayAlias) {
            Some(Variable { name: reference, .. }) => {
                refuse(format!("it assigns to `{name}`, to which `{reference}` may refer"))
            }
            None => Ok(at),
        }
    }
}
