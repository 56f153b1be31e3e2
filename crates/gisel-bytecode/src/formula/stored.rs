//! How a formula is proved well formed, stored and listed.

use super::written::Written;
use super::{Body, Fact, Formula, Sort, Term, TermTraits};
use crate::codec::{Field, Reader, Writer};
use crate::error::Fault;
use crate::index::{Indexed, Pool};
use crate::ops::{Arg, MAX_ARGS, TypeRef};
use crate::table::Contents;
use alloc::{sync::Arc, vec, vec::Vec};
use core::{any::Any, fmt};

impl Body {
    fn read(input: &mut Reader<'_>) -> Arc<Body> {
        // The opcode of the rule belongs to actions alone.
        let temps = input.temps.take();
        let body = Body::new(Field::read(input), Field::read(input)).unwrap_or_else(|why| {
            input.fail(Fault::Malformed(why));
            let (terms, traits) = (vec![Term::Index], vec![TermTraits::default()]);
            Body { text: "".into(), terms, traits, memoized: 0 }
        });
        input.temps = temps;
        body.into()
    }

    /// Reads it by way of the index, unless that has been done for an earlier use.
    fn read_indexed<'a>(input: &mut Reader<'a>, index: Indexed<'a>) -> Arc<Body> {
        let Some(number) = input.earlier(index.len(Pool::Formulas)) else {
            return Body::read(input);
        };
        let at = input.formulas.partition_point(|it| it.0 < number);
        if input.formulas.get(at).is_none_or(|it| it.0 != number) {
            let back = input.rest();
            input.go_to(index.value(Pool::Formulas, number));
            let body = Body::read(input);
            input.formulas.insert(at, (number, body));
            input.go_to(back);
        }
        input.formulas[at].1.clone()
    }

    pub(super) fn new(text: Arc<str>, terms: Vec<Term>) -> Result<Body, &'static str> {
        if !(1..=Formula::MAX_TERMS).contains(&terms.len()) {
            return Err("a formula has no terms, or more than 255");
        }
        let (mut traits, mut memoized) = (Vec::<TermTraits>::with_capacity(terms.len()), 0);
        // For each term, whether it has been read, and how it changes the index: 1 by `At`, 2 by `Any`.
        let mut seen = [(false, 0_u8); Formula::MAX_TERMS];
        for (at, term) in terms.iter().enumerate() {
            let (mut own, mut depth, inputs) = (TermTraits::default(), 0, term.inputs());
            let bit =
                |arg: u8| 1_u32.checked_shl(arg.into()).ok_or("a formula has too many arguments");
            let (sorts, level) = match *term {
                Term::Fact { fact, arg, .. } => {
                    own.reads = if fact == Fact::Count { 0 } else { bit(arg)? };
                    own.reads_lanes = if fact.is_by_lane() { own.reads } else { 0 };
                    (Some(fact.inputs()), 0)
                }
                Term::Same { arg, other } => {
                    own.reads = bit(arg)? | bit(other)?;
                    (None, 0)
                }
                Term::Arithmetic { function, .. } => (Some(function.inputs()), 0),
                Term::OfTypes { function, .. } => (Some(function.inputs()), 0),
                Term::Ask { question, .. } => (Some(question.inputs()), 0),
                Term::At { .. } => (None, 1),
                Term::Any { .. } => (None, 2),
                _ => (None, 0),
            };
            own.reads_index = matches!(term, Term::Index);
            if sorts.is_some_and(|sorts| !Sort::admit(sorts, inputs.len())) {
                return Err("a function in a formula has the wrong number of inputs");
            }
            for (place, input) in inputs.iter().copied().map(usize::from).enumerate() {
                let read =
                    traits.get_mut(input).ok_or("a formula reads a term before it is made")?;
                // Without the memo, a term that is read twice at each level would take for ever.
                if core::mem::replace(&mut seen[input].0, true) && read.memo.is_none() {
                    read.memo =
                        Some(memoized).filter(|_| !matches!(terms[input], Term::Const { .. }));
                    memoized += u8::from(read.memo.is_some());
                }
                depth = depth.max(seen[input].1);
                if level == 0 || place == 1 {
                    own.reads |= read.reads;
                    own.reads_lanes |= read.reads_lanes;
                    own.reads_index |= read.reads_index;
                } else if seen[input].1 >= level {
                    return Err("`any` may not stand within `any` or `at`, nor `at` within `at`");
                }
            }
            if let Term::Any { .. } = term {
                (own.memo, memoized) = (Some(memoized), memoized + 1);
            }
            seen[at].1 = depth.max(level);
            traits.push(own);
        }
        Ok(Body { text, terms, traits, memoized })
    }
}

impl Formula {
    pub(super) fn check_args(&self) -> Result<(), &'static str> {
        let is_given = |term: &Term| match *term {
            Term::Fact { arg, .. } => usize::from(arg) < self.args.len(),
            Term::Same { arg, other } => usize::from(arg.max(other)) < self.args.len(),
            _ => true,
        };
        let is_made = |arg: &Arg| matches!(arg, Arg::Type { ty: TypeRef::Made { .. } });
        let fits = self.args.len() <= MAX_ARGS && !self.args.iter().any(is_made);
        (fits && self.terms().iter().all(is_given))
            .then_some(())
            .ok_or("a formula's arguments do not fit it")
    }
}

/// A body is stored once, and then by number.
impl Field for Formula {
    fn write(&self, out: &mut Writer) {
        let number = out.formulas.number(self.body.clone());
        out.number(number);
        if number == 0 {
            out.start_value(Pool::Formulas);
            self.body.text.write(out);
            self.body.terms.write(out);
        }
        self.args.write(out);
    }

    #[inline(never)]
    fn read(input: &mut Reader<'_>) -> Self {
        let body = match input.indexed() {
            Some(index) => Body::read_indexed(input, index),
            None => match input.earlier(input.formulas.len()) {
                Some(at) => input.formulas[at].1.clone(),
                None => {
                    let body = Body::read(input);
                    input.formulas.push((input.formulas.len(), body.clone()));
                    body
                }
            },
        };
        let formula = Formula { body, args: Field::read(input) };
        formula.check_args().unwrap_or_else(|why| input.fail(Fault::Malformed(why)));
        formula
    }

    fn show(&self, table: &Contents, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" {{{}}}", self.text(), Written { formula: self, table })
    }

    fn visit_parts(&mut self, visit: &mut dyn FnMut(&mut dyn Any)) {
        self.args.visit(visit);
        if self.terms().iter().any(|term| matches!(term, Term::Opcode { .. })) {
            Arc::make_mut(&mut self.body).terms.visit(visit);
        }
    }
}
