//! Compiles the steps of one meaning to values and effects.
//!
//! Widths flow upwards from the operands that have one. A number, an immediate, a cast or a load has
//! none of its own, so it stays *open* until whatever reads it says how wide it must be.

use super::scalar_bits;
use crate::mir_pattern::predicate;
use crate::model::Model;
use gisel_bytecode::meanings::{Effect, Form, Meaning, Value, ValueId};
use gisel_ir::{AtomicOrdering, Family, Opcode as O, OperandSpec, Predicate, Standard, Typing};
use gisel_tablegen::{Dag, DagArg, DagPart, Error, Prefer, Record, Value as Written};
use rustc_hash::FxHashMap;

/// The deepest nesting of steps and functions.
const MAX_DEPTH: usize = 64;
/// The most steps in one meaning, with its functions expanded.
const MAX_STEPS: usize = 2000;
/// The width of an address or a compared number that nothing else gives one.
const USUAL_BITS: u32 = 64;

type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
enum Term {
    Known(ValueId),
    /// A place in [`Compiler::open`].
    Open(usize),
    Predicate(Predicate),
    /// The operand with this index.
    Block(u8),
}

#[derive(Clone)]
enum Open {
    Leaf(Value),
    Compute(Call),
}

/// One result of a generic instruction.
#[derive(Clone)]
struct Call {
    opcode: O,
    /// Each register input, with its type index.
    inputs: Vec<(usize, Term)>,
    literal: i64,
    result: u8,
}

/// What names stand for, in a meaning or in one use of a function.
type Scope<'a> = FxHashMap<&'a str, Term>;

struct Compiler<'m, 'a> {
    model: &'m Model<'a>,
    meaning: Meaning,
    ids: FxHashMap<(Value, u32), ValueId>,
    open: Vec<Open>,
    /// What each open term has become at each width.
    settled: FxHashMap<(usize, u32), ValueId>,
    /// The steps under way, outermost first. An error leaves them here.
    nesting: Vec<DagPart>,
    steps: usize,
}

/// Fills in the values and effects of `meaning`, whose operands have `names`.
pub(super) fn compile<'a>(
    model: &Model<'a>,
    def: Record<'a>,
    meaning: Meaning,
    names: impl Iterator<Item = &'a str>,
) -> std::result::Result<Meaning, Error> {
    let (ids, open, settled, nesting) = Default::default();
    let mut compiler = Compiler { model, meaning, ids, open, settled, nesting, steps: 0 };
    match compiler.instruction(def, names) {
        Ok(()) => Ok(compiler.meaning),
        Err(why) => {
            compiler.nesting.reverse();
            let message = format!("in the meaning of `{}`: {why}", compiler.meaning.name);
            Err(def.error_at(&compiler.nesting, Prefer::First, message))
        }
    }
}

impl<'a> Compiler<'_, 'a> {
    fn instruction(&mut self, def: Record<'a>, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let (mut scope, mut results) = (Scope::default(), Vec::new());
        for ((index, name), form) in (0..).zip(names).zip(self.meaning.operands.clone()) {
            let term = match form {
                Form::Register { bits, .. } if index < self.meaning.results => {
                    results.push((index, name, bits));
                    continue;
                }
                Form::Register { bits, .. } => {
                    Term::Known(self.add(Value::Operand { index }, bits)?)
                }
                Form::Block => Term::Block(index),
                _ => self.leaf(Value::Operand { index }),
            };
            if !name.is_empty() {
                define(&mut scope, name, term)?;
            }
        }
        self.body(def, &mut scope)?;
        for (index, name, bits) in results {
            let value = self.settle(result(&scope, name)?, bits);
            let value = value.map_err(|why| format!("the result `${name}`: {why}"))?;
            self.effect(Effect::Result { index, value })?;
        }
        Ok(())
    }

    fn body(&mut self, def: Record<'a>, scope: &mut Scope<'a>) -> Result<()> {
        for step in def.get("GIMeans").and_then(|it| it.as_list()).iter().flat_map(|it| it.iter()) {
            let step = step.as_dag().ok_or_else(|| format!("`{step}` is no step"))?;
            self.step(step, false, scope)?;
        }
        Ok(())
    }

    /// A step that is written `in_place` leaves out its first result, and gives it.
    fn step(
        &mut self,
        dag: Dag<'a>,
        in_place: bool,
        scope: &mut Scope<'a>,
    ) -> Result<Option<Term>> {
        self.nesting.push(dag.operator_part());
        self.steps += 1;
        if self.nesting.len() > MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(format!("over the limit of {MAX_STEPS} steps, nested {MAX_DEPTH} deep"));
        }
        let operator = dag.operator_def().ok_or_else(|| format!("`{dag}` is no step"))?;
        let named = self.count_results(operator)?.checked_sub(in_place.into());
        let named = named.ok_or_else(|| format!("`{operator}` gives no value"))?;
        if dag.len() < named {
            return Err(format!("`{operator}` lacks a result"));
        }
        let inputs = dag.args().skip(named).map(|arg| self.input(arg, scope));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mut results = self.apply(operator, &inputs)?.into_iter();
        let first = if in_place { results.next() } else { None };
        for (arg, term) in dag.args().zip(results) {
            self.output(arg, term, scope)?;
        }
        self.nesting.pop();
        Ok(first)
    }

    fn standard(&self, operator: Record<'a>) -> Option<(O, &'static Standard)> {
        let opcode = self.model.instrs.of(operator)?.opcode;
        Some((opcode, Standard::of(opcode)?))
    }

    fn count_results(&self, operator: Record<'a>) -> Result<usize> {
        Ok(match operator.name() {
            _ if let Some((_, standard)) = self.standard(operator) => standard.results.fixed.len(),
            _ if operator.is_a("GIFunction") => parameters(operator, "OutOperandList").len(),
            _ if scalar_bits(operator).is_some() => 1,
            "GIChoose" => 1,
            "GIRequire" | "GIStoreIf" | "GIAtomic" => 0,
            _ => return Err(format!("`{operator}` is no generic opcode, type or `GIFunction`")),
        })
    }

    fn input(&mut self, arg: DagArg<'a>, scope: &mut Scope<'a>) -> Result<Term> {
        let named =
            |name| scope.get(name).copied().ok_or_else(|| format!("`${name}` has no value yet"));
        let term = match (arg.value, arg.name) {
            (Written::Unset, Some(name)) => return named(name),
            (Written::Def(ty), Some(name)) if scalar_bits(ty).is_some() => {
                let term = named(name)?;
                return self.typed(ty, term);
            }
            (Written::Dag(dag), _) => {
                self.step(dag, true, scope)?.ok_or("a step gives no value")?
            }
            (Written::Def(def), _) if def.is_a("Register") => {
                self.leaf(Value::Register { name: def.name().to_lowercase() })
            }
            (Written::Def(def), _) if let Some(it) = predicate(def) => Term::Predicate(it),
            (Written::Def(def), _) if let Some(it) = ordering(def) => self.number(it as i64),
            (value, _) => {
                self.number(value.as_int().ok_or_else(|| format!("`{value}` is no operand"))?)
            }
        };
        arg.name.map_or(Ok(()), |name| define(scope, name, term))?;
        Ok(term)
    }

    fn output(&mut self, arg: DagArg<'a>, term: Term, scope: &mut Scope<'a>) -> Result<()> {
        let term = match arg.value {
            Written::Unset => term,
            Written::Def(def) if def.is_a("Register") => {
                let value = self.known(term)?;
                self.effect(Effect::Write { name: def.name().to_lowercase(), value })?;
                term
            }
            Written::Def(ty) => self.typed(ty, term)?,
            other => return Err(format!("`{other}` cannot be a result")),
        };
        arg.name.map_or(Ok(()), |name| define(scope, name, term))
    }

    fn typed(&mut self, ty: Record<'a>, term: Term) -> Result<Term> {
        let bits = scalar_bits(ty).ok_or_else(|| format!("`{ty}` is no scalar type"))?;
        self.settle(term, bits).map(Term::Known)
    }

    /// Gives the results of a step.
    fn apply(&mut self, operator: Record<'a>, inputs: &[Term]) -> Result<Vec<Term>> {
        let opcode = self.standard(operator).map(|it| it.0);
        let always = self.number(1);
        let effect = match (opcode, operator.name(), inputs) {
            (Some(O::COPY), _, &[value]) => return Ok(vec![value]),
            (Some(O::G_IMPLICIT_DEF), _, []) => return Ok(vec![self.leaf(Value::Poison)]),
            (Some(O::G_LOAD), _, &[address]) => {
                let address = self.address(address)?;
                return Ok(vec![self.leaf(Value::Load { address })]);
            }
            (Some(O::G_STORE), _, &[value, address]) => self.store(always, value, address)?,
            (_, "GIStoreIf", &[condition, value, address]) => {
                self.store(condition, value, address)?
            }
            (Some(O::G_BR), _, &[Term::Block(index)]) => {
                Effect::Branch { condition: self.settle(always, 1)?, index }
            }
            (Some(O::G_BRCOND), _, &[condition, Term::Block(index)]) => {
                Effect::Branch { condition: self.settle(condition, 1)?, index }
            }
            (Some(O::G_BRINDIRECT), _, &[to]) => Effect::Jump { address: self.address(to)? },
            (Some(O::G_TRAP), _, []) => Effect::Trap,
            (_, "GIRequire", &[holds]) => Effect::Require { condition: self.settle(holds, 1)? },
            (_, "GIAtomic", &[ordering]) => Effect::Atomic { ordering: self.settle(ordering, 8)? },
            (_, "GIChoose", &[index, ref choices @ .., last]) => {
                return Ok(vec![self.choose(index, choices, last)?]);
            }
            (Some(opcode), ..) if Meaning::can_compute(opcode) => {
                return self.generic(opcode, inputs);
            }
            _ if operator.is_a("GIFunction") => return self.function(operator, inputs),
            (_, _, &[value]) if scalar_bits(operator).is_some() => {
                return Ok(vec![self.typed(operator, value)?]);
            }
            _ => return Err(format!("a meaning cannot have `{operator}` with these operands")),
        };
        self.effect(effect).map(|()| Vec::new())
    }

    fn function(&mut self, def: Record<'a>, inputs: &[Term]) -> Result<Vec<Term>> {
        let (parameters_in, mut scope) = (parameters(def, "InOperandList"), Scope::default());
        if parameters_in.len() != inputs.len() {
            return Err(format!("this takes {} inputs, not {}", parameters_in.len(), inputs.len()));
        }
        for (parameter, &term) in parameters_in.into_iter().zip(inputs) {
            self.output(parameter, term, &mut scope)?;
        }
        self.body(def, &mut scope)?;
        let give = |arg: DagArg<'a>| {
            let term = result(&scope, arg.name.unwrap_or(""))?;
            arg.value.as_def().map_or(Ok(term), |ty| self.typed(ty, term))
        };
        parameters(def, "OutOperandList").into_iter().map(give).collect()
    }

    fn choose(&mut self, index: Term, choices: &[Term], last: Term) -> Result<Term> {
        choices.iter().enumerate().try_rfold(last, |later, (at, &choice)| {
            let test = [Term::Predicate(Predicate::Eq), index, self.number(at as i64)];
            let is_chosen = self.generic(O::G_ICMP, &test)?[0];
            Ok(self.generic(O::G_SELECT, &[is_chosen, choice, later])?[0])
        })
    }

    fn store(&mut self, condition: Term, value: Term, address: Term) -> Result<Effect> {
        let (condition, value) = (self.settle(condition, 1)?, self.known(value)?);
        Ok(Effect::Store { condition, value, address: self.address(address)? })
    }

    fn generic(&mut self, opcode: O, given: &[Term]) -> Result<Vec<Term>> {
        let standard = &Standard::ALL[opcode.index()];
        let (name, wanted) = (standard.name, standard.inputs.fixed);
        if wanted.len() != given.len() {
            return Err(format!("`{name}` takes {} inputs, not {}", wanted.len(), given.len()));
        }
        let mut call = Call { opcode, inputs: Vec::new(), literal: 0, result: 0 };
        for (spec, &term) in wanted.iter().zip(given) {
            match (spec, term) {
                _ if let Some(index) = spec.type_index() => call.inputs.push((index, term)),
                (OperandSpec::Predicate, Term::Predicate(it)) => call.literal = it as i64,
                (OperandSpec::Immediate, Term::Open(at))
                    if let Open::Leaf(Value::Constant { value }) = self.open[at] =>
                {
                    call.literal = value;
                }
                _ => return Err(format!("`{name}` needs a literal number or predicate")),
            }
        }
        let last = standard.results.fixed.len() - 1;
        let result = |(at, spec): (usize, &OperandSpec)| {
            let call = Call { result: at as u8, ..call.clone() };
            let is_count = standard.family == Family::Integer && wanted.len() == 1;
            let bits = match standard.family.gives_boolean() && at == last {
                true => Some(1),
                false if is_count => self.width_at(&call, call.inputs[0].0),
                false => spec.type_index().and_then(|index| self.width_at(&call, index)),
            };
            match bits {
                Some(bits) => self.compute(&call, bits).map(Term::Known),
                None => Ok(self.leave_open(Open::Compute(call))),
            }
        };
        standard.results.fixed.iter().enumerate().map(result).collect()
    }

    /// The width of the inputs with one type index, if any of them has one.
    fn width_at(&self, call: &Call, index: usize) -> Option<u32> {
        call.inputs.iter().find_map(|&input| match input {
            (at, Term::Known(id)) if at == index => self.meaning.bits(id),
            _ => None,
        })
    }

    fn compute(&mut self, call: &Call, bits: u32) -> Result<ValueId> {
        let Call { opcode, literal, result, .. } = *call;
        let standard = &Standard::ALL[opcode.index()];
        let own = standard.results.fixed[usize::from(result)].type_index();
        let mut inputs = Vec::new();
        for &(index, term) in &call.inputs {
            let usual = match standard.family {
                _ if Some(index) == own => bits,
                Family::Select | Family::Overflow if index == 1 => 1,
                Family::Integer => bits,
                _ => USUAL_BITS,
            };
            let input = self.settle(term, self.width_at(call, index).unwrap_or(usual));
            inputs.push(input.map_err(|why| format!("an input of `{}`: {why}", standard.name))?);
        }
        // So one meaning can serve several widths, at some of which a cast has nothing to do.
        let changes_nothing = match standard.typing {
            Typing::Extend | Typing::Truncate => self.meaning.bits(inputs[0]) == Some(bits),
            Typing::LowBits => literal == i64::from(bits),
            _ => false,
        };
        if changes_nothing {
            return Ok(inputs[0]);
        }
        let value = self.add(Value::Compute { opcode, inputs, literal, result }, bits);
        value.map_err(|_| format!("`{}` cannot give {bits} bits from these inputs", standard.name))
    }

    /// The value of `term`, which must have `bits` if it has a width already.
    fn settle(&mut self, term: Term, bits: u32) -> Result<ValueId> {
        let Term::Open(at) = term else {
            let id = self.known(term)?;
            return match self.meaning.bits(id) {
                Some(own) if own != bits => Err(format!("it has {own} bits, and must have {bits}")),
                _ => Ok(id),
            };
        };
        if let Some(&id) = self.settled.get(&(at, bits)) {
            return Ok(id);
        }
        let id = match self.open[at].clone() {
            Open::Leaf(Value::Constant { value })
                if bits < 64 && !(-1 << (bits - 1)..=i64::MAX >> (63 - bits)).contains(&value) =>
            {
                return Err(format!("{value} does not fit {bits} bits"));
            }
            Open::Leaf(value) => self.add(value, bits)?,
            Open::Compute(call) => self.compute(&call, bits)?,
        };
        self.settled.insert((at, bits), id);
        Ok(id)
    }

    fn known(&self, term: Term) -> Result<ValueId> {
        match term {
            Term::Known(id) => Ok(id),
            Term::Open(_) => Err("nothing gives this value a width; write a type around it".into()),
            Term::Predicate(_) | Term::Block(_) => Err("a predicate or a block is no value".into()),
        }
    }

    fn address(&mut self, term: Term) -> Result<ValueId> {
        self.known(term).or_else(|_| self.settle(term, USUAL_BITS))
    }

    fn number(&mut self, value: i64) -> Term {
        self.leaf(Value::Constant { value })
    }

    fn leaf(&mut self, value: Value) -> Term {
        self.leave_open(Open::Leaf(value))
    }

    fn leave_open(&mut self, open: Open) -> Term {
        self.open.push(open);
        Term::Open(self.open.len() - 1)
    }

    fn add(&mut self, value: Value, bits: u32) -> Result<ValueId> {
        let count = self.meaning.values.len();
        if !self.meaning.admits(&value, bits, count) {
            return Err(format!("this {} cannot have {bits} bits", value.name()));
        }
        Ok(*self.ids.entry((value, bits)).or_insert_with_key(|entry| {
            self.meaning.values.push(entry.clone());
            count as ValueId
        }))
    }

    fn effect(&mut self, effect: Effect) -> Result<()> {
        if !self.meaning.admits_effect(&effect) {
            return Err("memory takes only whole bytes".into());
        }
        self.meaning.effects.push(effect);
        Ok(())
    }
}

fn define<'a>(scope: &mut Scope<'a>, name: &'a str, term: Term) -> Result<()> {
    scope.insert(name, term).map_or(Ok(()), |_| Err(format!("`${name}` has a value already")))
}

fn result(scope: &Scope<'_>, name: &str) -> Result<Term> {
    scope.get(name).copied().ok_or_else(|| format!("no step gives the result `${name}`"))
}

fn parameters<'a>(function: Record<'a>, field: &str) -> Vec<DagArg<'a>> {
    function.dag(field).map(|list| list.args().collect()).unwrap_or_default()
}

fn ordering(def: Record<'_>) -> Option<AtomicOrdering> {
    let text = def.get("Text")?.as_str()?;
    AtomicOrdering::ALL.iter().copied().find(|ordering| ordering.text() == text)
}
