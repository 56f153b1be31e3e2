//! Runs parsed code on symbolic values, which leaves its meaning in a [`Graph`].
//!
//! At a branch that cannot be settled, the rest of the function is run once for each way.

use super::graph::{Graph, Id};
use super::integers::{BOOL, I64, Int};
use super::methods::{ApInt, Float, Object};
use super::path::{Path, Storage, Variable};
use super::syntax::{Call, Declarator, Declared, Lambda, Statement, Term};
use super::{Impure, Subtarget, refuse};
use gisel_bytecode::{Binary, MAX_ARGS, Node, Unary};

/// How deeply terms, calls and open branches nest.
const MAX_DEPTH: usize = 100;
/// The most terms and statements that are run, over all branches.
const MAX_STEPS: usize = 20_000;

/// What a term stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Symbolic<'t, 'c> {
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
    /// With the number of assignments before it. Only the variable that it initializes holds it.
    Lambda(&'t Lambda<'c>, usize),
    /// A variable not yet set, or the result of a path that cannot be taken.
    Nothing,
}

pub(super) type Outcome<'t, 'c> = Result<Symbolic<'t, 'c>, Impure>;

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
                Statement::Declare(all) => {
                    all.iter().try_for_each(|declarator| self.declare(declarator, &mut path))?;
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
                Statement::Label(_) => {}
                Statement::Break => while path.leave() == Some(false) {},
                Statement::Unreachable => return Ok(Symbolic::Nothing),
            }
        }
        refuse("it can end without a `return`")
    }

    fn declare<'t>(
        &mut self,
        declarator: &'t Declarator<'c>,
        path: &mut Path<'t, 'c>,
    ) -> Result<(), Impure> {
        // A variable is in scope in its own initializer.
        let at = path.variables.len();
        path.variables.push(self.variable(declarator, Symbolic::Nothing)?);
        let value = match &declarator.value {
            None => return Ok(()),
            Some(Term::Lambda(lambda)) => Symbolic::Lambda(lambda, path.assignments),
            Some(term) => self.term(term, path)?,
        };
        let storage = storage(declarator, path);
        path.variables[at] = Variable { storage, ..self.variable(declarator, value)? };
        Ok(())
    }

    /// A variable of the declared type that starts with a copy of `value`.
    fn variable<'t>(
        &mut self,
        declarator: &'t Declarator<'c>,
        value: Symbolic<'t, 'c>,
    ) -> Result<Variable<'t, 'c>, Impure> {
        let (name, spelling) = (declarator.name, &*declarator.spelling);
        let value = match (spelling, value) {
            (_, Symbolic::Nothing)
            | ("auto", _)
            | ("APInt", Symbolic::ApInt(_))
            | ("APFloat", Symbolic::ApFloat(_))
            | ("EVT" | "MVT", Symbolic::Type(_))
            | ("SDValue", Symbolic::IntNode(_)) => value,
            (
                "SDLoc",
                Symbolic::IntNode(_) | Symbolic::FloatNode(_) | Symbolic::Object(Object::Location),
            ) => Symbolic::Object(Object::Location),
            _ if declarator.ty.is_some() => self.convert(value, declarator.ty)?,
            _ => return refuse(format!("the `{spelling}` `{name}` is made from another type")),
        };
        let ty = declarator.ty.or(value.int_type());
        Ok(Variable { name, ty, spelling, storage: Storage::Own, value })
    }

    fn assign<'t>(
        &mut self,
        name: &str,
        operator: &str,
        term: &'t Term<'c>,
        path: &mut Path<'t, 'c>,
    ) -> Result<(), Impure> {
        let at = path.assignable(name)?;
        let ty = path.variables[at].ty;
        let mut value = self.term(term, path)?;
        if !operator.is_empty() {
            value = self.operate(operator, path.read(at)?, value)?;
        }
        if ty.is_none() && matches!(value, Symbolic::Int(_)) {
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

    fn join<'t>(
        &mut self,
        test: Id,
        yes: Symbolic<'t, 'c>,
        no: Symbolic<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        let graph = &mut self.graph;
        let nothing = graph.leaf(Node::Undefined);
        let absent = |other| match other {
            Symbolic::Int(Int { ty, .. }) => Symbolic::Int(Int { id: nothing, ty }),
            Symbolic::IntNode(_) => Symbolic::IntNode(ApInt { value: nothing, width: nothing }),
            _ => Symbolic::Nothing,
        };
        let arms = match (yes, no) {
            (Symbolic::Nothing, _) => (absent(no), no),
            (_, Symbolic::Nothing) => (yes, absent(yes)),
            both => both,
        };
        let mut wide = |a: ApInt, b: ApInt| ApInt {
            value: graph.select(test, a.value, b.value),
            width: graph.select(test, a.width, b.width),
        };
        Ok(match arms {
            (Symbolic::ApInt(a), Symbolic::ApInt(b)) => Symbolic::ApInt(wide(a, b)),
            (Symbolic::IntNode(a), Symbolic::IntNode(b)) => Symbolic::IntNode(wide(a, b)),
            (Symbolic::Type(a), Symbolic::Type(b)) => Symbolic::Type(graph.select(test, a, b)),
            (Symbolic::Int(a), Symbolic::Int(b)) => {
                // Only the `return`s of a transform can differ, and each gives an immediate.
                let ty = if a.ty == b.ty { a.ty } else { I64 };
                let (a, b) = (graph.convert(a, ty), graph.convert(b, ty));
                Symbolic::Int(Int { id: graph.select(test, a.id, b.id), ty })
            }
            _ => return refuse("its branches give different kinds of value"),
        })
    }

    fn convert<'t>(&mut self, value: Symbolic<'t, 'c>, ty: Declared) -> Outcome<'t, 'c> {
        match (value, ty) {
            (_, None) => Ok(value),
            (Symbolic::Int(int), Some(ty)) => Ok(Symbolic::Int(self.graph.convert(int, ty))),
            (Symbolic::Object(Object::MachineFunction), Some(BOOL)) => {
                Ok(Symbolic::Int(self.graph.int(1, BOOL)))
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

    fn truth(&mut self, value: Symbolic<'_, 'c>) -> Result<Id, Impure> {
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
            &Term::Int(value, ty) => Ok(Symbolic::Int(machine.graph.int(value, ty))),
            &Term::Float(value) => Ok(Symbolic::Double(value)),
            Term::Operand(name) => machine.operand(name, Node::Arg),
            Term::Name(scope, name) => match path.find(name).filter(|_| scope.is_empty()) {
                Some(at) => path.read(at),
                None => machine.global(scope, name, path),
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
                let ty = match (yes, no) {
                    (Symbolic::Nothing, _) | (_, Symbolic::Nothing) => {
                        return refuse("an arm of `?:` has no value");
                    }
                    (Symbolic::Int(a), Symbolic::Int(b)) if a.ty != b.ty => Some(a.ty.common(b.ty)),
                    _ => None,
                };
                let (yes, no) = (machine.convert(yes, ty)?, machine.convert(no, ty)?);
                machine.join(test, yes, no)
            }
            Term::Lambda(_) => refuse("a lambda is used as a value"),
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
        Ok(Symbolic::Int(Int { id: self.graph.leaf(read(at as u8)), ty: I64 }))
    }

    fn unary<'t>(&mut self, operator: &str, value: Symbolic<'t, 'c>) -> Outcome<'t, 'c> {
        Ok(match (operator, value) {
            ("*", Symbolic::Object(_)) | ("+", Symbolic::Double(_)) => value,
            ("-", Symbolic::Double(number)) => Symbolic::Double(-number),
            ("!", Symbolic::ApInt(int)) => {
                Symbolic::Int(Int { id: self.graph.not(int.value), ty: BOOL })
            }
            ("!", _) => {
                let test = self.truth(value)?;
                Symbolic::Int(Int { id: self.graph.not(test), ty: BOOL })
            }
            ("~", Symbolic::ApInt(int)) => {
                Symbolic::ApInt(ApInt { value: self.graph.unary(Unary::Not, int.value), ..int })
            }
            ("-", Symbolic::ApInt(int)) => {
                let zero = ApInt { value: self.graph.constant(0), ..int };
                Symbolic::ApInt(self.graph.wide(Binary::Sub, zero, int.value)?)
            }
            ("+" | "-" | "~", Symbolic::Int(Int { id, ty })) => {
                let id = match operator {
                    "-" => self.graph.taken_from(0, id),
                    "~" => self.graph.unary(Unary::Not, id),
                    _ => id,
                };
                Symbolic::Int(self.graph.wrap(id, ty.promoted()))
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
            let settled = Symbolic::Int(self.graph.int((operator == "||").into(), BOOL));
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
        a: Symbolic<'t, 'c>,
        b: Symbolic<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        match (a, b) {
            (Symbolic::ApInt(a), _) => self
                .wide_operator(operator, a, b)
                .unwrap_or_else(|| refuse(format!("`{operator}` is not known for an `APInt`"))),
            _ => self.graph.operate(operator, a.int()?, b.int()?).map(Symbolic::Int),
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
        let local = path.find(call.name).filter(|_| call.scope.is_empty());
        if receiver.is_none() && local.is_none() {
            super::functions::require_known(call, path)?;
        }
        let args = call.args.iter().map(|arg| self.term(arg, path));
        let args = args.collect::<Result<Vec<_>, _>>()?;
        match (receiver, local) {
            (Some(receiver), _) => self.method(receiver, call.name, &args),
            (None, Some(at)) => self.invoke(call, at, &args, path),
            (None, None) => self.function(call, &args),
        }
    }

    /// Calls the variable at `at`.
    fn invoke<'t>(
        &mut self,
        call: &Call<'c>,
        at: usize,
        args: &[Symbolic<'t, 'c>],
        caller: &Path<'t, 'c>,
    ) -> Outcome<'t, 'c> {
        let (Symbolic::Lambda(lambda, assignments), 0, None) =
            (caller.variables[at].value, call.template_args, call.ty)
        else {
            return refuse(format!("the variable `{}` is used as a function", call.name));
        };
        if !lambda.by_reference && assignments != caller.assignments {
            return refuse("a variable may have changed since a lambda copied it");
        } else if args.len() != lambda.params.len() {
            return refuse("a lambda is called with the wrong number of arguments");
        }
        // The lambda changes nothing outside itself, so a reference among these is as good as a copy.
        let mut path = caller.calling(at, &lambda.body, lambda.result);
        for (param, &arg) in lambda.params.iter().zip(args) {
            path.variables.push(self.variable(param, arg)?);
        }
        self.run(path)
    }
}

/// What a variable that has just come into scope refers to.
///
/// A `const` reference to a variable of its own type is that variable. One of another type is bound
/// to a converted copy. Which types of 64 bits are the same depends on the host.
fn storage(declarator: &Declarator<'_>, path: &Path<'_, '_>) -> Storage {
    let at = match &declarator.value {
        Some(Term::Name("", name)) if declarator.is_reference => path.find(name),
        Some(Term::Conditional(_)) if declarator.is_reference => return Storage::MayAlias,
        Some(Term::Call(call)) if declarator.is_reference && matches!(call.name, "min" | "max") => {
            return Storage::MayAlias;
        }
        _ => None,
    };
    let Some(at) = at.map(|at| path.referent(at)) else { return Storage::Own };
    let named = &path.variables[at];
    match declarator.ty {
        _ if ["auto", named.spelling].contains(&&*declarator.spelling) => Storage::Alias(at),
        Some(ty) if named.ty != Some(ty) => Storage::Own,
        Some(ty) if ty.bits < 64 => Storage::Alias(at),
        _ => Storage::MayAlias,
    }
}

impl Symbolic<'_, '_> {
    pub(super) fn int_type(self) -> Declared {
        if let Symbolic::Int(int) = self { Some(int.ty) } else { None }
    }

    pub(super) fn int(self) -> Result<Int, Impure> {
        match self {
            Symbolic::Int(int) => Ok(int),
            _ => refuse("it uses something else as an integer"),
        }
    }
}
