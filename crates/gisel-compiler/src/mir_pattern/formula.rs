//! Compiles the formulas of `GIWhere`, `GIValue`, `GIType` and their kin. docs/formulas.md describes them.
//!
//! A formula is parsed and lowered in one pass. A derived function, a `GILet` and a computed type are
//! text too, which is lowered anew where it is used; equal terms are then merged.

mod derived;
mod graph;

pub(super) use derived::Functions;

use super::builder::{Builder, flag_of, shown};
use super::code::braced;
use super::opcodes::predicate;
use super::syntax::{Code, Operand, Result, Term as Written, Trait};
use crate::cxx::{PRECEDENCE, Token, tokenize};
use gisel_bytecode::formula::{Arithmetic, Fact, OfTypes, Question, Sort, Term};
use gisel_bytecode::{Arg, Formula, TypeRef};
use gisel_tablegen::{Record, Value};
use graph::{Graph, Id};
use std::num::IntErrorKind;

/// The deepest nesting of brackets and of functions that call others.
const MAX_DEPTH: usize = 64;
/// The most operands that are read for one formula, counting those of the functions that it calls.
const MAX_STEPS: usize = 20_000;

/// What a part of a formula stands for.
#[derive(Clone, Copy)]
enum Part {
    Term(Id, Sort),
    /// Something matched. It is a number or a type, as its place asks, or the subject of a fact.
    Matched(Arg),
    /// A float literal, which only `fp` takes.
    Float(f64),
}

/// A stretch of text, and what its names mean.
struct Text<'t, 'a> {
    rest: &'t [Token<'t>],
    code: &'t Code<'a>,
    /// The parameters of a function.
    params: &'t [(&'t str, Part)],
}

impl Text<'_, '_> {
    fn eat(&mut self, punctuation: &str) -> bool {
        self.rest.first() == Some(&Token::Punct(punctuation))
            && self.rest.split_off_first().is_some()
    }

    fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        match self.rest.first() {
            Some(token) => format!("`{}` is not understood where it stands", token.text()),
            None => "it ends too soon".into(),
        }
    }
}

struct Lowering<'b, 'm, 'a> {
    b: &'b mut Builder<'m, 'a>,
    graph: Graph,
    depth: usize,
    steps: usize,
}

impl<'a> Builder<'_, 'a> {
    /// Compiles a formula whose value is of this sort.
    pub(super) fn formula(&mut self, code: &Code<'a>, sort: Sort) -> Result<Formula> {
        self.formula_within("it", code, sort)
    }

    /// Compiles `outer`, in which `it` stands for `code`.
    pub(super) fn formula_within(
        &mut self,
        outer: &str,
        code: &Code<'a>,
        sort: Sort,
    ) -> Result<Formula> {
        let text = code.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut lowering = Lowering { b: self, graph: Graph::default(), depth: 0, steps: 0 };
        let mut lower = || {
            let it = lowering.code(code)?;
            let whole = lowering.text(outer, code, &[("it", it)])?;
            let result = lowering.term(whole, sort)?;
            lowering.graph.finish(&outer.replace("it", &text), result)
        };
        let formula = lower().map_err(|why| format!("in the formula `{text}`: {why}"))?;
        let is_for_combines = |term: &Term| matches!(term, Term::Ask { .. });
        if self.selects && (formula.needs_analysis() || formula.terms().iter().any(is_for_combines))
        {
            return Err(format!(
                "`{text}` asks an analysis or a cost, which only a combine rule can"
            ));
        }
        Ok(formula)
    }
}

impl<'a> Code<'a> {
    /// The conditions that `&&` joins at the top, so that each can be a check of its own.
    pub(super) fn conjuncts(&self) -> Vec<Code<'a>> {
        let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, c) in self.text.char_indices() {
            let rest = &self.text[at..];
            depth += i32::from(c == '(') - i32::from(c == ')');
            let has_comment = rest.starts_with("//") || rest.starts_with("/*");
            if has_comment || depth == 0 && (c == '?' || rest.starts_with("||")) {
                return vec![self.clone()];
            } else if depth == 0 && at >= start && rest.starts_with("&&") {
                parts.push(&self.text[start..at]);
                start = at + 2;
            }
        }
        parts.push(&self.text[start..]);
        parts.into_iter().map(|text| Code { text, names: self.names.clone() }).collect()
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    fn code(&mut self, code: &Code<'a>) -> Result<Part> {
        self.text(code.text, code, &[])
    }

    fn text(&mut self, text: &str, code: &Code<'a>, params: &[(&str, Part)]) -> Result<Part> {
        let text = braced(text);
        let mut text = Text { rest: &tokenize(&text), code, params };
        let part = self.conditional(&mut text)?;
        if text.rest.is_empty() { Ok(part) } else { Err(text.unexpected()) }
    }

    fn term(&mut self, part: Part, wanted: Sort) -> Result<Id> {
        let is_type = wanted != Sort::Int;
        match part {
            Part::Term(id, sort) if (sort != Sort::Int) == is_type => Ok(id),
            Part::Matched(Arg::Int { value }) if !is_type => Ok(self.graph.constant(value)),
            Part::Matched(arg) => {
                self.graph.fact(if is_type { Fact::Type } else { Fact::Value }, arg, &[])
            }
            Part::Float(_) => Err("a float stands only in `fp(1.0, type)`".into()),
            _ if is_type => Err("a number is given for a type".into()),
            _ => Err("a type, or a register that `apply` makes, is given for a number".into()),
        }
    }

    /// Two values of one sort: types if either is one.
    fn alike(&mut self, parts: [Part; 2]) -> Result<([Id; 2], Sort)> {
        let has_type = parts.iter().any(|it| matches!(it, Part::Term(_, Sort::Type)));
        let sort = if has_type { Sort::Type } else { Sort::Int };
        Ok(([self.term(parts[0], sort)?, self.term(parts[1], sort)?], sort))
    }

    fn conditional(&mut self, text: &mut Text<'_, 'a>) -> Result<Part> {
        let test = self.binary(text, 0)?;
        if !text.eat("?") {
            return Ok(test);
        }
        self.nested(|this| {
            let (test, yes) = (this.term(test, Sort::Int)?, this.conditional(text)?);
            text.expect(":")?;
            let no = this.conditional(text)?;
            let ([yes, no], sort) = this.alike([yes, no])?;
            Ok(Part::Term(this.graph.select(test, yes, no), sort))
        })
    }

    fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Result<Part>) -> Result<Part> {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        if self.depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(format!(
                "it is over the limit of {MAX_DEPTH} levels or {MAX_STEPS} operands, or uses itself"
            ));
        }
        let part = lower(self);
        self.depth -= 1;
        part
    }

    /// A chain of the operators from `level` on.
    fn binary(&mut self, text: &mut Text<'_, 'a>, level: usize) -> Result<Part> {
        let mut left = self.nested(|this| this.unary(text))?;
        while let Some(&Token::Punct(operator)) = text.rest.first()
            && let Some(own) = PRECEDENCE.iter().position(|group| group.contains(&operator))
            && own >= level
        {
            text.eat(operator);
            let right = self.binary(text, own + 1)?;
            let [a, b] = match operator {
                "==" | "!=" => self.alike([left, right])?.0,
                _ => [self.term(left, Sort::Int)?, self.term(right, Sort::Int)?],
            };
            left = Part::Term(self.graph.operator(operator, a, b), Sort::Int);
        }
        Ok(left)
    }

    fn unary(&mut self, text: &mut Text<'_, 'a>) -> Result<Part> {
        let fault = text.unexpected();
        match *text.rest.split_off_first().ok_or(&fault)? {
            Token::Punct(sign @ ("!" | "~" | "-")) => {
                let inner = self.nested(|this| this.unary(text))?;
                let (operator, other) = match (sign, inner) {
                    ("-", Part::Float(value)) => return Ok(Part::Float(-value)),
                    ("-", _) => ("-", 0),
                    ("~", _) => ("^", -1),
                    _ => ("==", 0),
                };
                let (other, inner) = (self.graph.constant(other), self.term(inner, Sort::Int)?);
                Ok(Part::Term(self.graph.operator(operator, other, inner), Sort::Int))
            }
            Token::Punct("(") => {
                let inner = self.conditional(text)?;
                text.expect(")").map(|()| inner)
            }
            Token::Number(number) if number.contains('.') => {
                number.parse().map(Part::Float).or(Err(fault))
            }
            Token::Number(number) => {
                let value = match number.split_at_checked(2) {
                    Some(("0x", digits)) => u64::from_str_radix(digits, 16),
                    Some(("0b", digits)) => u64::from_str_radix(digits, 2),
                    Some(_) if number.starts_with('0') => {
                        return Err(format!(
                            "`{number}` starts with 0, but there are no octal numbers"
                        ));
                    }
                    _ => number.parse(),
                };
                let value = value.map_err(|error| match error.kind() {
                    IntErrorKind::PosOverflow => {
                        format!("`{number}` has more than 64 bits; make it by `<<` or `mask`")
                    }
                    _ => fault,
                });
                Ok(Part::Term(self.graph.unsigned(value?), Sort::Int))
            }
            Token::Operand(name) => match text.code.operand(name) {
                Ok(operand) => self.operand(operand),
                // The text of a variable may speak of the rule's own names.
                Err(_) => self.operand(&Operand::named(name.into())),
            },
            Token::Word("hasFeature") => {
                let [Token::Punct("("), Token::Quoted(quoted), Token::Punct(")"), rest @ ..] =
                    text.rest
                else {
                    return Err("`hasFeature` takes a name in quotes, such as 'optsize'".into());
                };
                text.rest = rest;
                let name = quoted.trim_matches(['"', '\'']).into();
                Ok(Part::Term(self.graph.add(Term::Feature { name }, &[]), Sort::Int))
            }
            Token::Word(name) if text.eat("(") => {
                let mut args = Vec::new();
                while !text.eat(")") {
                    if !args.is_empty() {
                        text.expect(",")?;
                    }
                    args.push(self.conditional(text)?);
                }
                self.call(name, &args, text.code)
            }
            Token::Word(name) => match text.params.iter().find(|(param, _)| *param == name) {
                Some(&(_, part)) => Ok(part),
                None if name == "index" => {
                    Ok(Part::Term(self.graph.add(Term::Index, &[]), Sort::Int))
                }
                None if matches!(name, "true" | "false") => {
                    Ok(Part::Term(self.graph.constant((name == "true").into()), Sort::Int))
                }
                None => match self.b.model.records.def(name) {
                    Some(record) => self.record(record, text.code),
                    None if self.b.operands.contains_key(name) => {
                        Err(format!("`{name}` is not known; did you mean `${name}`?"))
                    }
                    None if self.b.functions.has(name) => Err(format!(
                        "`{name}` is a function, and all its arguments go in round brackets"
                    )),
                    None => Err(format!("`{name}` is not known")),
                },
            },
            _ => Err(fault),
        }
    }

    /// What a name in the rule stands for.
    fn operand(&mut self, operand: &Operand<'a>) -> Result<Part> {
        let name = match (&operand.term, &operand.name) {
            (&Written::Int(value), _) => return Ok(Part::Matched(Arg::Int { value })),
            (&Written::Def(record), _) => return self.record(record, &Code::default()),
            (Written::Value(code), _) => return self.code(code),
            (_, Some(name)) => name,
            _ => return self.stated_type(operand)?.ok_or_else(|| "an operand has no name".into()),
        };
        if let Some(code) = self.b.lets.get(name).cloned() {
            return self.code(&code);
        } else if let Some(&inst) = self.b.insts.get(name) {
            return Ok(Part::Matched(Arg::Inst { inst }));
        } else if let Some(bound) = self.b.operands.get(name) {
            let at = bound.at;
            return Ok(Part::Matched(if bound.variadic {
                Arg::List { at }
            } else {
                Arg::Operand { at }
            }));
        }
        // Of a register that `apply` makes, only the type is known.
        match self.b.temp_types.get(name) {
            Some(&ty) => self.type_ref(ty),
            None => self.stated_type(operand)?.ok_or_else(|| {
                format!("{} is not in `match`, and has no type that is known here", shown(name))
            }),
        }
    }

    fn stated_type(&mut self, operand: &Operand<'a>) -> Result<Option<Part>> {
        match operand.stated_type() {
            Some(Trait::Computed(code)) => self.code(code).map(Some),
            Some(stated) => {
                let ty = self.b.type_ref(stated)?;
                self.type_ref(ty).map(Some)
            }
            None => Ok(None),
        }
    }

    fn type_ref(&mut self, ty: TypeRef) -> Result<Part> {
        let id = match ty {
            TypeRef::Fixed { ty } => self.graph.constant(ty.key()),
            TypeRef::Made { ty } => self.graph.include(self.b.made_type(ty))?,
            _ => self.graph.fact(Fact::Type, Arg::Type { ty }, &[])?,
        };
        Ok(Part::Term(id, Sort::Type))
    }

    /// An opcode, predicate, flag, type or variable.
    fn record(&mut self, record: Record<'a>, code: &Code<'a>) -> Result<Part> {
        let value = if record.is_a("GIVariable") {
            match self.b.choices.value(record)? {
                Value::Def(def) => return self.nested(|this| this.record(def, code)),
                Value::String(text) => return self.text(text, code, &[]),
                value => value.as_int().ok_or_else(|| format!("`{record}` is no number here"))?,
            }
        } else if let Some(instr) = self.b.model.instrs.of(record) {
            return Ok(Part::Term(self.graph.opcode(instr.opcode), Sort::Int));
        } else if let Some(predicate) = predicate(record) {
            predicate as i64
        } else if record.is_a("MIFlagEnum") {
            flag_of(record)?.bits().into()
        } else {
            let ty = self.b.fixed_type(record).or(Err(format!(
                "`{record}` is no opcode, predicate, flag or type, as in `i32` or `v4i32`"
            )))?;
            return self.type_ref(TypeRef::Fixed { ty });
        };
        Ok(Part::Term(self.graph.constant(value), Sort::Int))
    }

    /// The inputs of a function that takes `sorts`.
    fn inputs(&mut self, name: &str, args: &[Part], sorts: &[Sort]) -> Result<Vec<Id>> {
        if !Sort::admit(sorts, args.len()) {
            return Err(format!("`{name}` is given the wrong number of arguments"));
        }
        let sorts = sorts.iter().chain(std::iter::repeat(&Sort::Type));
        args.iter().zip(sorts).map(|(&arg, &sort)| self.term(arg, sort)).collect()
    }

    fn call(&mut self, name: &str, args: &[Part], code: &Code<'a>) -> Result<Part> {
        macro_rules! function {
            ($kind:ident) => {
                $kind::ALL.iter().copied().find(|it| it.name() == name)
            };
        }
        let functions = self.b.functions;
        if let Some((params, body)) = functions.get(name, args.len()) {
            let params: Vec<_> = params.iter().copied().zip(args.iter().copied()).collect();
            return self.text(body, code, &params);
        }
        let none = Default::default;
        let (term, inputs, sort) = match (name, args) {
            ("fp", &[Part::Float(value), ty]) => {
                let fields =
                    derived::float_fields(value).ok_or("`fp` takes a number that a half holds")?;
                let [a, b, c] = fields.map(|it| Part::Term(self.graph.constant(it), Sort::Int));
                return self.call("floatOfFields", &[a, b, c, ty], code);
            }
            ("fp", _) => {
                return Err(
                    "`fp` takes a number with a point and a type, as in `fp(2.0, $x)`".into()
                );
            }
            ("type", &[ty @ Part::Term(_, Sort::Type)]) => return Ok(ty),
            ("same", &[Part::Matched(a), Part::Matched(b)]) => (
                Term::Same { arg: self.graph.arg(a)?, other: self.graph.arg(b)? },
                vec![],
                Sort::Int,
            ),
            ("hasValue", &[Part::Term(of, _)]) => (Term::HasValue { of: 0 }, vec![of], Sort::Int),
            ("hasValue", _) => {
                (Term::HasValue { of: 0 }, self.inputs(name, args, &[Sort::Int])?, Sort::Int)
            }
            ("any", _) => (Term::Any { of: 0 }, self.inputs(name, args, &[Sort::Int])?, Sort::Int),
            ("at", _) => {
                (Term::At { of: 0, index: 0 }, self.inputs(name, args, &[Sort::Int; 2])?, Sort::Int)
            }
            _ => match (function!(Fact), args.split_first(), function!(OfTypes)) {
                (Some(fact), Some((&Part::Matched(arg), more)), _) => {
                    let inputs = self.inputs(name, more, fact.inputs())?;
                    return Ok(Part::Term(self.graph.fact(fact, arg, &inputs)?, fact.result()));
                }
                (.., Some(function)) => {
                    let inputs = self.inputs(name, args, function.inputs())?;
                    (Term::OfTypes { function, inputs: none() }, inputs, function.result())
                }
                (Some(_), ..) => {
                    return Err(format!("`{name}` takes something that is matched, such as `$x`"));
                }
                _ => match (function!(Arithmetic), function!(Question)) {
                    (Some(function), _) => {
                        let inputs = self.inputs(name, args, function.inputs())?;
                        (Term::Arithmetic { function, inputs: none() }, inputs, Sort::Int)
                    }
                    (_, Some(question)) => {
                        let inputs = self.inputs(name, args, question.inputs())?;
                        (Term::Ask { question, inputs: none() }, inputs, question.result())
                    }
                    _ => return Err(functions.unknown(name, args.len())),
                },
            },
        };
        Ok(Part::Term(self.graph.add(term, &inputs), sort))
    }
}
