//! Why a formula is false or has no value, in the terms of the rule's author.

use super::Describe;
use super::wording::Wording;
use crate::eval::Number;
use gisel_bytecode::formula::{Arithmetic, Extent, Fact, Question, Reading, Stop, Term, TermId};
use gisel_bytecode::{Arg, Formula};
use gisel_ir::{Flags, Opcode, Type};

/// A formula at the index where it fails.
#[derive(Clone, Copy)]
struct Failed<'a>(&'a Formula, &'a Reading);

impl Failed<'_> {
    fn term(&self, id: TermId) -> &Term {
        &self.0.terms()[usize::from(id)]
    }

    fn value(self, id: TermId) -> Option<Number> {
        self.1.values[usize::from(id)].as_ref().ok().map(Number::of_signed)
    }

    /// The inputs of a term that its value at this index depends on.
    fn inputs(self, id: TermId) -> Vec<TermId> {
        match *self.term(id) {
            Term::Select { test, yes, no } => {
                let chosen = self.value(test).map(|test| if test.is_zero() { no } else { yes });
                [test].into_iter().chain(chosen).collect()
            }
            ref term => term.inputs().to_vec(),
        }
    }

    /// The terms that the result depends on, each with whether it is read at this index.
    fn reached(self) -> Vec<(TermId, bool)> {
        let mut reached = vec![None; self.0.terms().len()];
        reached[usize::from(self.0.last())] = Some(true);
        for id in (0..=self.0.last()).rev() {
            let Some(is_here) = reached[usize::from(id)] else { continue };
            let inputs = if is_here { self.inputs(id) } else { self.term(id).inputs().to_vec() };
            for input in inputs {
                let moves = matches!(*self.term(id), Term::Any { of } | Term::At { of, .. } if of == input)
                    && self.1.extents[usize::from(input)] != Some(Extent::Uniform);
                *reached[usize::from(input)].get_or_insert(false) |= is_here && !moves;
            }
        }
        (0..=self.0.last()).zip(reached).filter_map(|(id, it)| Some((id, it?))).collect()
    }

    /// The term that has no value although its inputs have, and from which the result has none.
    fn origin(self, id: TermId) -> TermId {
        let lacking = self.inputs(id).into_iter().find(|&input| self.value(input).is_none());
        lacking.map_or(id, |input| self.origin(input))
    }
}

impl<H: Describe> Wording<'_, H> {
    /// Why the result of a rule whose checks hold cannot be worked out, if a formula is the cause.
    pub(super) fn missing_value(&self) -> Option<String> {
        let (formula, reading) = self.trial.readings.first()?;
        let failed = Failed(formula, reading);
        let extent = reading.extents[usize::from(formula.last())];
        let Some(value) = failed.value(formula.last()).filter(|_| extent.is_some()) else {
            return Some(format!("in its result, {}", self.failure(formula, reading)));
        };
        let value = self.shown(&value, failed.term(formula.last()).is_type());
        let value = match extent {
            Some(Extent::Of(count)) => format!("has {count} values, the first {value}"),
            _ => format!("is {value}"),
        };
        Some(format!("in its result, `{}` {value}, which does not suit its place", formula.text()))
    }

    /// That `formula` is false or has no value, and what it has read.
    pub(super) fn failure(&self, formula: &Formula, reading: &Reading) -> String {
        let (failed, text, last) = (Failed(formula, reading), formula.text(), formula.last());
        let lane = match reading.extents[usize::from(last)] {
            None => return format!("`{text}` reads vectors or lists of different lengths"),
            Some(Extent::Unbounded) if failed.value(last).is_some() => {
                return format!("`{text}` reads `index`, and no vector or list has that");
            }
            Some(Extent::Of(_)) => format!(" at index {}", reading.index),
            Some(_) => String::new(),
        };
        let mut read: Vec<String> = Vec::new();
        for (id, is_here) in failed.reached() {
            let binding = self.binding(failed, id, is_here);
            read.extend(binding.filter(|it| !read.contains(it)));
        }
        let read =
            if read.is_empty() { String::new() } else { format!(" for {}", read.join(", ")) };
        match failed.value(last) {
            Some(_) => format!("`{text}` is false{lane}{read}"),
            None => {
                let cause = self.cause(failed, failed.origin(last));
                format!("`{text}` has no value{lane}{read}: {cause}")
            }
        }
    }

    /// `knownZeros($x) = 0xff00`, for a term that reads the function or the target.
    fn binding(&self, failed: Failed<'_>, id: TermId, is_here: bool) -> Option<String> {
        let (term, value) = (failed.term(id), failed.value(id));
        let name = self.asked(failed, id)?;
        let value = match *term {
            // It is read at other indices, so the operand stands for all its values.
            Term::Fact { arg, .. } if !is_here => {
                let arg = failed.0.args[usize::from(arg)];
                let Arg::Operand { at } = arg else { return None };
                return Some(format!("{} = {}", self.argument(arg), self.value(at)?));
            }
            _ if !is_here => return None,
            Term::Fact { fact: Fact::Opcode, .. } => {
                value?.to().map_or("none", |it| self.opcode_name(Opcode(it))).to_owned()
            }
            Term::Fact { fact: Fact::Flags, .. } => {
                let flags = Flags::from_bits_truncate(value?.to()?).names().collect::<Vec<_>>();
                if flags.is_empty() { "none".into() } else { flags.join(" ") }
            }
            Term::Fact { fact: Fact::KnownZeros | Fact::KnownOnes | Fact::FloatBits, .. } => {
                format!("0x{:x}", value?)
            }
            Term::Fact { fact: Fact::Value, arg, .. } => match failed.0.args[usize::from(arg)] {
                Arg::Operand { at } if self.is_predicate(at) => self.text(at)?,
                _ => value?.to_string(),
            },
            _ => self.shown(&value?, term.is_type()),
        };
        Some(format!("{name} = {value}"))
    }

    /// A term that reads the function or the target, as its author would write it.
    fn asked(&self, failed: Failed<'_>, id: TermId) -> Option<String> {
        let arg = |number: u8| self.argument(failed.0.args[usize::from(number)]);
        Some(match *failed.term(id) {
            Term::Fact { fact: Fact::Value, arg: number, .. } => arg(number),
            Term::Fact { fact, arg: number, .. } => format!("{}({})", fact.name(), arg(number)),
            Term::Same { arg: one, other } => format!("same({}, {})", arg(one), arg(other)),
            Term::Feature { ref name } => format!("hasFeature('{name}')"),
            Term::Ask { question, ref inputs } => {
                let has_opcode = matches!(
                    question,
                    Question::IsLegal | Question::CanLegalize | Question::Adapts
                );
                let input = |(at, &input): (usize, &TermId)| match failed.value(input)? {
                    number if at == 0 && has_opcode => {
                        Some(self.opcode_name(Opcode(number.to()?)).into())
                    }
                    number => Some(self.shown(&number, true)),
                };
                let inputs = inputs.iter().enumerate().map(input).collect::<Option<Vec<_>>>()?;
                format!("{}({})", question.name(), inputs.join(", "))
            }
            _ => return None,
        })
    }

    /// Why a term whose inputs have values has none.
    fn cause(&self, failed: Failed<'_>, id: TermId) -> String {
        let term = failed.term(id);
        let input = |at: usize| term.inputs().get(at).and_then(|&it| failed.value(it));
        match *term {
            _ if failed.1.values[usize::from(id)] == Err(Stop::TooWide) => {
                "it needs more bits than a selection rule has".into()
            }
            Term::Fact { fact, arg, .. } if fact.is_by_lane() => {
                let kind = if fact == Fact::FloatBits { "float" } else { "integer" };
                format!("{} is no {kind} constant", self.argument(failed.0.args[usize::from(arg)]))
            }
            // The derived functions, such as `log2`, say so where they have none.
            Term::Arithmetic { function: Arithmetic::Div, ref inputs }
                if inputs.iter().all(|&it| matches!(failed.term(it), Term::Const { .. })) =>
            {
                "a function is given a number that it does not take".into()
            }
            Term::Arithmetic { function: Arithmetic::Div | Arithmetic::Rem, .. } => {
                "it divides by 0".into()
            }
            Term::Arithmetic { function, .. } => {
                let given = input(usize::from(function.takes_count())).unwrap_or(Number::ZERO);
                let what = if function.takes_count() { "the count" } else { "the number" };
                format!("`{}` does not take {what} {given}", function.name())
            }
            Term::OfTypes { function, .. } => format!("`{}` has no such type", function.name()),
            Term::At { .. } | Term::Any { .. } => "it reads a lane that has no value".into(),
            _ => format!("{} is not known", self.asked(failed, id).unwrap_or("a part".into())),
        }
    }

    fn shown(&self, value: &Number, is_type: bool) -> String {
        let ty = value.to().and_then(Type::from_key).filter(|_| is_type);
        ty.map_or_else(|| value.to_string(), |ty| ty.to_string())
    }

    fn is_predicate(&self, at: gisel_bytecode::Place) -> bool {
        matches!(self.operand(at), Some(gisel_ir::Operand::Predicate(_)))
    }

    /// The rule's name for an argument, or else where it is.
    fn argument(&self, arg: Arg) -> String {
        use gisel_bytecode::TypeRef;
        match arg {
            Arg::Operand { at } | Arg::List { at } | Arg::Type { ty: TypeRef::Of { at } } => {
                let name = self.name(at).map(|name| format!("${name}"));
                name.or_else(|| self.register(at)).unwrap_or_else(|| self.place(at))
            }
            Arg::Inst { inst } => self.inst(inst).map(|it| self.inst_name(it)).unwrap_or_default(),
            Arg::Int { value } => value.to_string(),
            Arg::Type { ty } => self.type_named(ty).unwrap_or(Type::NONE).to_string(),
        }
    }

    fn register(&self, at: gisel_bytecode::Place) -> Option<String> {
        self.ty(at).and_then(|_| self.text(at))
    }
}
