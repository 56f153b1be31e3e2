//! The terms of a formula as it is built, with equal ones merged and constants folded.

use super::super::syntax::Result;
use gisel_bytecode::formula::{Arithmetic, Fact, Number, Term, TermId};
use gisel_bytecode::{Arg, Formula, MAX_ARGS};
use gisel_ir::Opcode;
use indexmap::IndexSet;

/// A term of a [`Graph`].
pub(super) type Id = usize;

#[derive(Default)]
pub(super) struct Graph {
    /// Each term with its inputs apart, as there may be more than a [`TermId`] can number.
    terms: IndexSet<(Term, Vec<Id>)>,
    args: IndexSet<Arg>,
}

fn with_inputs(mut term: Term, ids: &[TermId]) -> Term {
    match (&mut term, ids) {
        (
            Term::Fact { inputs, .. }
            | Term::Arithmetic { inputs, .. }
            | Term::OfTypes { inputs, .. }
            | Term::Ask { inputs, .. },
            _,
        ) => *inputs = ids.into(),
        (Term::Select { test, yes, no }, &[a, b, c]) => (*test, *yes, *no) = (a, b, c),
        (Term::HasValue { of } | Term::Any { of }, &[a]) => *of = a,
        (Term::At { of, index }, &[a, b]) => (*of, *index) = (a, b),
        _ => {}
    }
    term
}

/// Numbers the arguments of `term` anew.
fn with_args(mut term: Term, mut number: impl FnMut(u8) -> Result<u8>) -> Result<Term> {
    match &mut term {
        Term::Fact { arg, .. } => *arg = number(*arg)?,
        Term::Same { arg, other } => (*arg, *other) = (number(*arg)?, number(*other)?),
        _ => {}
    }
    Ok(term)
}

fn number_of(args: &mut IndexSet<Arg>, arg: Arg) -> Result<u8> {
    let number = Some(args.insert_full(arg).0).filter(|&it| it < MAX_ARGS);
    number.map(|it| it as u8).ok_or_else(|| format!("it is over the limit of {MAX_ARGS} operands"))
}

impl Graph {
    /// Adds `term`, whose own inputs are ignored.
    pub(super) fn add(&mut self, term: Term, inputs: &[Id]) -> Id {
        let known: Option<Vec<i64>> = inputs.iter().map(|&it| self.known(it)).collect();
        let folded = known.and_then(|known| match term {
            Term::OfTypes { function, .. } => function.apply(&known),
            Term::Arithmetic { function, .. } => {
                let other = known.get(1).copied().unwrap_or(0);
                function.allows_count(Some(other), other < 0, || 64).then_some(())?;
                i128::from(known[0]).apply(function, &other.into()).ok()?.to_i64()
            }
            _ => None,
        });
        match folded {
            Some(value) => self.constant(value),
            None => {
                self.terms.insert_full((with_inputs(term, &vec![0; inputs.len()]), inputs.into())).0
            }
        }
    }

    fn known(&self, id: Id) -> Option<i64> {
        if let Term::Const { value } = self.terms[id].0 { Some(value) } else { None }
    }

    pub(super) fn constant(&mut self, value: i64) -> Id {
        self.add(Term::Const { value }, &[])
    }

    pub(super) fn unsigned(&mut self, value: u64) -> Id {
        let [bits, width] = [value as i64, 64].map(|it| self.constant(it));
        self.arithmetic(Arithmetic::ZeroExtend, bits, width)
    }

    /// The number of a generic opcode is the same in every table.
    pub(super) fn opcode(&mut self, opcode: Opcode) -> Id {
        match opcode < Opcode::FIRST_TARGET {
            true => self.constant(opcode.0.into()),
            false => self.add(Term::Opcode { opcode }, &[]),
        }
    }

    pub(super) fn arg(&mut self, arg: Arg) -> Result<u8> {
        number_of(&mut self.args, arg)
    }

    pub(super) fn fact(&mut self, fact: Fact, arg: Arg, inputs: &[Id]) -> Result<Id> {
        let arg = self.arg(arg)?;
        Ok(self.add(Term::Fact { fact, arg, inputs: Default::default() }, inputs))
    }

    pub(super) fn select(&mut self, test: Id, yes: Id, no: Id) -> Id {
        match self.known(test) {
            Some(0) => no,
            Some(_) => yes,
            None => self.add(Term::Select { test: 0, yes: 0, no: 0 }, &[test, yes, no]),
        }
    }

    fn arithmetic(&mut self, function: Arithmetic, a: Id, b: Id) -> Id {
        self.add(Term::Arithmetic { function, inputs: Default::default() }, &[a, b])
    }

    /// A binary operator of C.
    pub(super) fn operator(&mut self, operator: &str, a: Id, b: Id) -> Id {
        let [zero, one] = [0, 1].map(|it| self.constant(it));
        match operator {
            "&&" | "||" => {
                let b = if self.is_truth(b) { b } else { self.arithmetic(Arithmetic::Ne, b, zero) };
                if operator == "&&" { self.select(a, b, zero) } else { self.select(a, one, b) }
            }
            ">" => self.arithmetic(Arithmetic::Lt, b, a),
            ">=" => self.arithmetic(Arithmetic::Le, b, a),
            _ => {
                let function = Arithmetic::ALL.iter().find(|it| it.name() == operator);
                self.arithmetic(*function.expect("the other operators are functions"), a, b)
            }
        }
    }

    /// Whether a term is plainly 0 or 1.
    fn is_truth(&self, id: Id) -> bool {
        use Arithmetic::{Eq, Le, Lt, Ne};
        let is_plain = |id: Id| match self.terms[id].0 {
            Term::Arithmetic { function, .. } => matches!(function, Eq | Ne | Lt | Le),
            Term::Const { value } => matches!(value, 0 | 1),
            Term::Same { .. } | Term::HasValue { .. } | Term::Any { .. } | Term::Feature { .. } => {
                true
            }
            _ => false,
        };
        match &self.terms[id] {
            (Term::Select { .. }, inputs) => is_plain(inputs[1]) && is_plain(inputs[2]),
            _ => is_plain(id),
        }
    }

    /// Adds all the terms of `formula`, and gives its result.
    pub(super) fn include(&mut self, formula: &Formula) -> Result<Id> {
        let mut ids = Vec::new();
        for term in formula.terms() {
            let inputs: Vec<Id> = term.inputs().iter().map(|&it| ids[usize::from(it)]).collect();
            let term = with_args(term.clone(), |arg| self.arg(formula.args[usize::from(arg)]))?;
            ids.push(self.add(term, &inputs));
        }
        Ok(ids[ids.len() - 1])
    }

    /// The formula of the terms that `result` needs.
    pub(super) fn finish(&self, text: &str, result: Id) -> Result<Formula> {
        let mut needed = vec![false; result + 1];
        needed[result] = true;
        for id in (0..=result).rev() {
            if needed[id] {
                self.terms[id].1.iter().for_each(|&input| needed[input] = true);
            }
        }
        let (mut terms, mut ids, mut args) = (Vec::new(), vec![0; result + 1], IndexSet::new());
        for id in (0..=result).filter(|&id| needed[id]) {
            if terms.len() == Formula::MAX_TERMS {
                return Err(format!("it is over the limit of {} terms", Formula::MAX_TERMS));
            }
            let (term, inputs) = &self.terms[id];
            let inputs: Vec<TermId> = inputs.iter().map(|&input| ids[input]).collect();
            ids[id] = terms.len() as TermId;
            let term = with_inputs(term.clone(), &inputs);
            terms.push(with_args(term, |arg| number_of(&mut args, self.args[usize::from(arg)]))?);
        }
        Ok(Formula::new(text, terms, Vec::from_iter(args))?)
    }
}
