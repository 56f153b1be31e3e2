//! Runs parsed code on symbolic values, which leaves its meaning in a [`Graph`].
//!
//! At a branch that cannot be settled, the rest of the function is run once for each way.

use super::graph::{Graph, Id};
use super::integers::{BOOL, Int};
use super::methods::{ApInt, Float, Object};
use super::syntax::{Call, Declared, Lambda, Statement, Term};
use super::{Impure, Subtarget, refuse};
use gisel_bytecode::internal::{Binary, MAX_ARGS, Node, Unary};

/// How deeply terms, calls and open branches nest.
const MAX_DEPTH: usize = 100;
/// The most terms and statements that are run, over all branches.
const MAX_STEPS: usize = 20_000;

/// What a term stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'t, 'c> {
    Int(Int),
    ApInt(ApInt),
    ApFloat(Float),
    /// A floating-point literal.
    Double(f64),
    /// A `ConstantSDNode`.
    IntNode(ApInt),
    /// A `ConstantFPSDNode`.
    FloatNode(Float),
    /// An integer value type, by its width.
    Type(Id),
    Object(Object),
    /// With the number of variables that it sees, and of assignments before it.
    Lambda(&'t Lambda<'c>, usize, usize),
    /// A variable not yet set, or the result of a path that cannot be taken.
    Nothing,
}

#[derive(Clone, Copy)]
struct Variable<'t, 'c> {
    name: &'c str,
    ty: Declared,
    value: Value<'t, 'c>,
}

/// What is left of a block, and how many variables were in scope before it.
#[derive(Clone, Copy)]
struct Frame<'t, 'c> {
    rest: &'t [Statement<'c>],
    outer: usize,
    is_switch: bool,
}

/// One way through a function.
#[derive(Clone, Default)]
pub(super) struct Path<'t, 'c> {
    variables: Vec<Variable<'t, 'c>>,
    /// The variables before this belong to the caller.
    captured: usize,
    assignments: usize,
    frames: Vec<Frame<'t, 'c>>,
    result: Declared,
}

impl<'t, 'c> Path<'t, 'c> {
    /// The start of a function that returns a `result`.
    pub(super) fn new(body: &'t [Statement<'c>], result: Declared) -> Self {
        Path { result, ..Path::default() }.entering(body, false)
    }

    pub(super) fn with(mut self, name: &'c str, value: Value<'t, 'c>) -> Self {
        let ty = if let Value::Int(int) = value { Some(int.ty) } else { None };
        self.variables.push(Variable { name, ty, value });
        self
    }

    fn entering(mut self, rest: &'t [Statement<'c>], is_switch: bool) -> Self {
        self.frames.push(Frame { rest, outer: self.variables.len(), is_switch });
        self
    }

    /// Leaves the innermost block, and says whether it was a switch.
    fn leave(&mut self) -> Option<bool> {
        let frame = self.frames.pop()?;
        self.variables.truncate(frame.outer);
        Some(frame.is_switch)
    }

    fn next(&mut self) -> Option<&'t Statement<'c>> {
        loop {
            if let Some(statement) = self.frames.last_mut()?.rest.split_off_first() {
                return Some(statement);
            }
            self.leave();
        }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.variables.iter().rposition(|variable| variable.name == name)
    }
}

pub(super) type Outcome<'t, 'c> = Result<Value<'t, 'c>, Impure>;

pub(super) struct Machine<'s, 'c> {
    pub(super) graph: Graph,
    pub(super) subtarget: &'s Subtarget,
    /// The `${names}` met so far, if the code may have any.
    pub(super) operands: Option<Vec<&'c str>>,
    depth: usize,
    steps: usize,
}

impl<'s, 'c> Machine<'s, 'c> {
    pub(super) fn new(subtarget: &'s Subtarget) -> Self {
        Machine { graph: Graph::default(), subtarget, operands: None, depth: 0, steps: 0 }
    }

    fn nested<'t>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<'t, 'c>) -> Outcome<'t, 'c> {
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return refuse(format!(
                "it is over the limit of {MAX_DEPTH} levels or {MAX_STEPS} steps"
            ));
        }
        self.depth += 1;
        let outcome = run(self);
        self.depth -= 1;
        outcome
    }

    /// What the function returns, from here on.
    pub(super) fn run<'t>(&mut self, path: Path<'t, 'c>) -> Outcome<'t, 'c> {
        self.nested(|machine| machine.statements(path))
    }

    fn statements<'t>(&mut self, mut path: Path<'t, 'c>) -> Outcome<'t, 'c> {
        while let Some(statement) = path.next() {
            self.steps += 1;
            match statement {
                Statement::Declare(names) => {
                    for &(ty, name, ref value) in names {
                        let value = match value {
                            Some(term) => self.term_as(term, ty, &path)?,
                            None => Value::Nothing,
                        };
                        path = path.with(name, value);
                        path.variables.last_mut().into_iter().for_each(|v| v.ty = ty.or(v.ty));
                    }
                }
                Statement::Assign(name, operator, term) => {
                    self.assign(name, operator, term, &mut path)?;
                }
                Statement::Return(term) => return self.term_as(term, path.result, &path),
                Statement::If(test, [yes, no]) => {
                    let test = self.test(test, &path)?;
                    let (yes, no) = (path.clone().entering(yes, false), path.entering(no, false));
                    return self.branch(test, |m| m.run(yes), |m| m.run(no));
                }
                Statement::Block(body) => path = path.entering(body, false),
                Statement::Switch(subject, body) => return self.switch(subject, body, path),
                Statement::Label(_) if path.frames.last().is_some_and(|frame| frame.is_switch) => {}
                Statement::Label(_) => return refuse("a `case` is not directly in its `switch`"),
                Statement::Break => while path.leave() == Some(false) {},
                Statement::Unreachable => return Ok(Value::Nothing),
            }
        }
        refuse("it can end without a `return`")
    }

    fn assign<'t>(
        &mut self,
        name: &str,
        operator: &str,
        term: &'t Term<'c>,
        path: &mut Path<'t, 'c>,
    ) -> Result<(), Impure> {
        let Some(at) = path.find(name).filter(|&at| at >= path.captured) else {
            return refuse(format!("it assigns to `{name}`, which is not a local variable"));
        };
        let Variable { ty, value: old, .. } = path.variables[at];
        let mut value = self.term(term, path)?;
        if !operator.is_empty() {
            value = self.operate(operator, old, value)?;
        }
        if ty.is_none() && matches!(value, Value::Int(_)) {
            return refuse(format!("it assigns an integer to `{name}`, which is not one"));
        }
        path.variables[at].value = self.convert(value, ty)?;
        path.assignments += 1;
        Ok(())
    }

    fn switch<'t>(
        &mut self,
        subject: &'t Term<'c>,
        body: &'t [Statement<'c>],
        path: Path<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        // A label inside a nested block is a way in that the scan below would miss.
        let hides_label = |statement: &Statement<'_>| match statement {
            Statement::Block(inner) => inner.iter().any(|s| matches!(s, Statement::Label(_))),
            _ => false,
        };
        if body.iter().any(hides_label) {
            return refuse("a `case` is not directly in its `switch`");
        }
        let subject = self.term(subject, &path)?;
        let default = body.iter().position(|statement| matches!(statement, Statement::Label(None)));
        let from = |at: usize| path.clone().entering(&body[at..], true);
        let mut result = self.run(from(default.unwrap_or(body.len())))?;
        for (at, statement) in body.iter().enumerate() {
            if let Statement::Label(Some(case)) = statement {
                let case = self.term(case, &path)?;
                let equal = self.operate("==", subject, case)?;
                let equal = self.truth(equal)?;
                result = self.branch(equal, |m| m.run(from(at)), |_| Ok(result))?;
            }
        }
        Ok(result)
    }

    /// Runs the ways that `test` leaves open, and joins their values.
    fn branch<'t>(
        &mut self,
        test: Id,
        yes: impl FnOnce(&mut Self) -> Outcome<'t, 'c>,
        no: impl FnOnce(&mut Self) -> Outcome<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        match self.graph.known(test) {
            Some(0) => no(self),
            Some(_) => yes(self),
            None => {
                let (yes, no) = (yes(self)?, no(self)?);
                self.join(test, yes, no)
            }
        }
    }

    fn join<'t>(&mut self, test: Id, yes: Value<'t, 'c>, no: Value<'t, 'c>) -> Outcome<'t, 'c> {
        let graph = &mut self.graph;
        let nothing = graph.leaf(Node::Undefined);
        let absent = |other| match other {
            Value::Int(Int { ty, .. }) => Value::Int(Int { id: nothing, ty }),
            Value::IntNode(_) => Value::IntNode(ApInt { value: nothing, width: nothing }),
            _ => Value::Nothing,
        };
        let arms = match (yes, no) {
            (Value::Nothing, _) => (absent(no), no),
            (_, Value::Nothing) => (yes, absent(yes)),
            both => both,
        };
        let mut wide = |a: ApInt, b: ApInt| ApInt {
            value: graph.select(test, a.value, b.value),
            width: graph.select(test, a.width, b.width),
        };
        Ok(match arms {
            (Value::ApInt(a), Value::ApInt(b)) => Value::ApInt(wide(a, b)),
            (Value::IntNode(a), Value::IntNode(b)) => Value::IntNode(wide(a, b)),
            (Value::Type(a), Value::Type(b)) => Value::Type(graph.select(test, a, b)),
            (Value::Int(a), Value::Int(b)) => {
                let ty = if a.ty == b.ty { a.ty } else { a.ty.common(b.ty) };
                let (a, b) = (graph.convert(a, ty), graph.convert(b, ty));
                Value::Int(Int { id: graph.select(test, a.id, b.id), ty })
            }
            _ => return refuse("its branches give different kinds of value"),
        })
    }

    fn convert<'t>(&mut self, value: Value<'t, 'c>, ty: Declared) -> Outcome<'t, 'c> {
        match (value, ty) {
            (_, None) => Ok(value),
            (Value::Int(int), Some(ty)) => Ok(Value::Int(self.graph.convert(int, ty))),
            (Value::Object(Object::MachineFunction), Some(BOOL)) => {
                Ok(Value::Int(self.graph.int(1, BOOL)))
            }
            _ => refuse("it uses something else as an integer"),
        }
    }

    fn term_as<'t>(
        &mut self,
        term: &'t Term<'c>,
        ty: Declared,
        path: &Path<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        let value = self.term(term, path)?;
        self.convert(value, ty)
    }

    fn truth(&mut self, value: Value<'_, 'c>) -> Result<Id, Impure> {
        Ok(self.convert(value, Some(BOOL))?.int()?.id)
    }

    pub(super) fn test<'t>(
        &mut self,
        term: &'t Term<'c>,
        path: &Path<'t, 'c>,
    ) -> Result<Id, Impure> {
        let value = self.term(term, path)?;
        self.truth(value)
    }

    fn term<'t>(&mut self, term: &'t Term<'c>, path: &Path<'t, 'c>) -> Outcome<'t, 'c> {
        self.nested(|machine| match term {
            &Term::Int(value, ty) => Ok(Value::Int(machine.graph.int(value, ty))),
            &Term::Float(value) => Ok(Value::Double(value)),
            Term::Operand(name) => machine.operand(name, Node::Arg),
            Term::Name(scope, name) => match path.find(name).filter(|_| scope.is_empty()) {
                Some(at) => Ok(path.variables[at].value),
                None => machine.global(scope, name),
            },
            Term::Call(call) => machine.call(call, path),
            Term::Cast(ty, inner) => machine.term_as(inner, Some(*ty), path),
            Term::Unary(operator, inner) => {
                let value = machine.term(inner, path)?;
                machine.unary(operator, value)
            }
            Term::Binary(operator, terms) => machine.binary(operator, terms, path),
            Term::Conditional(terms) => {
                // Even the arm that is not taken has a say in the type.
                let [test, yes, no] = &**terms;
                let test = machine.test(test, path)?;
                let (yes, no) = (machine.term(yes, path)?, machine.term(no, path)?);
                machine.join(test, yes, no)
            }
            Term::Lambda(lambda) => {
                Ok(Value::Lambda(lambda, path.variables.len(), path.assignments))
            }
        })
    }

    fn operand<'t>(&mut self, name: &'c str, read: fn(u8) -> Node) -> Outcome<'t, 'c> {
        let Some(names) = &mut self.operands else {
            return refuse(format!("there is no operand `${{{name}}}` here"));
        };
        let at = names.iter().position(|&seen| seen == name).unwrap_or(names.len());
        if at == MAX_ARGS {
            return refuse(format!("it is over the limit of {MAX_ARGS} operands"));
        } else if at == names.len() {
            names.push(name);
        }
        Ok(Value::Int(Int { id: self.graph.leaf(read(at as u8)), ty: super::integers::I64 }))
    }

    fn unary<'t>(&mut self, operator: &str, value: Value<'t, 'c>) -> Outcome<'t, 'c> {
        Ok(match (operator, value) {
            ("*", Value::Object(_)) | ("+", Value::Double(_)) => value,
            ("-", Value::Double(number)) => Value::Double(-number),
            ("!", Value::ApInt(int)) => Value::Int(Int { id: self.graph.not(int.value), ty: BOOL }),
            ("!", _) => {
                let test = self.truth(value)?;
                Value::Int(Int { id: self.graph.not(test), ty: BOOL })
            }
            ("~", Value::ApInt(int)) => {
                Value::ApInt(ApInt { value: self.graph.unary(Unary::Not, int.value), ..int })
            }
            ("-", Value::ApInt(int)) => {
                let zero = ApInt { value: self.graph.constant(0), ..int };
                Value::ApInt(self.graph.wide(Binary::Sub, zero, int.value))
            }
            ("+" | "-" | "~", Value::Int(Int { id, ty })) => {
                let id = match operator {
                    "-" => self.graph.taken_from(0, id),
                    "~" => self.graph.unary(Unary::Not, id),
                    _ => id,
                };
                Value::Int(self.graph.wrap(id, ty.promoted()))
            }
            _ => return refuse(format!("`{operator}` is applied to something that is no integer")),
        })
    }

    fn binary<'t>(
        &mut self,
        operator: &str,
        [a, b]: &'t [Term<'c>; 2],
        path: &Path<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        if let "&&" | "||" = operator {
            let a = self.test(a, path)?;
            let settled = Value::Int(self.graph.int((operator == "||").into(), BOOL));
            let (rest, settled) =
                (|m: &mut Self| m.term_as(b, Some(BOOL), path), |_: &mut Self| Ok(settled));
            return if operator == "&&" {
                self.branch(a, rest, settled)
            } else {
                self.branch(a, settled, rest)
            };
        }
        let (a, b) = (self.term(a, path)?, self.term(b, path)?);
        self.operate(operator, a, b)
    }

    fn operate<'t>(
        &mut self,
        operator: &str,
        a: Value<'t, 'c>,
        b: Value<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        match (a, b) {
            (Value::ApInt(a), _) => self.wide_operator(operator, a, b),
            _ => self.graph.operate(operator, a.int()?, b.int()?).map(Value::Int),
        }
    }

    fn call<'t>(&mut self, call: &'t Call<'c>, path: &Path<'t, 'c>) -> Outcome<'t, 'c> {
        match (&call.receiver, call.name, &call.args[..]) {
            (None, "width", &[Term::Operand(name)]) => return self.operand(name, Node::Width),
            (Some(receiver), "hasFeature" | "hasProperty", [Term::Name(_, name)]) => {
                let receiver = self.term(receiver, path)?;
                return self.has(receiver, name);
            }
            _ => {}
        }
        let receiver = call.receiver.as_ref().map(|term| self.term(term, path)).transpose()?;
        let args = call.args.iter().map(|arg| self.term(arg, path));
        let args = args.collect::<Result<Vec<_>, _>>()?;
        let local = path.find(call.name).filter(|_| call.scope.is_empty());
        match (receiver, local.map(|at| path.variables[at].value)) {
            (Some(receiver), _) => self.method(receiver, call.name, &args),
            (None, Some(Value::Lambda(lambda, visible, assignments))) => {
                if !lambda.by_reference && assignments != path.assignments {
                    return refuse("a variable may have changed since a lambda copied it");
                }
                self.invoke(lambda, &path.variables[..visible.min(path.variables.len())], &args)
            }
            _ => self.function(call, &args),
        }
    }

    fn invoke<'t>(
        &mut self,
        lambda: &'t Lambda<'c>,
        visible: &[Variable<'t, 'c>],
        args: &[Value<'t, 'c>],
    ) -> Outcome<'t, 'c> {
        if args.len() != lambda.params.len() {
            return refuse("a lambda is called with the wrong number of arguments");
        }
        let mut path = Path::new(&lambda.body, lambda.result);
        (path.variables, path.captured) = (visible.to_vec(), visible.len());
        for (&(ty, name), &arg) in lambda.params.iter().zip(args) {
            path = path.with(name, self.convert(arg, ty)?);
        }
        self.run(path)
    }
}

impl Value<'_, '_> {
    pub(super) fn int(self) -> Result<Int, Impure> {
        match self {
            Value::Int(int) => Ok(int),
            _ => refuse("it uses something else as an integer"),
        }
    }
}
