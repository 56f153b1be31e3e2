//! C++ and hooks in a rule: expressions to compile, and calls to bind by name.

use super::builder::Builder;
use super::syntax::{Blame, Code, Operand, Result, Term, Trait};
use crate::cxx::{self, Token};
use gisel_bytecode::{
    Arg, Binary, Check, Expr, ExprId, HookDecl, HookId, HookKind, MAX_ARGS, Node,
};
use gisel_tablegen::Record;
use std::ops::Range;

/// What LLVM's helpers are handed besides the match. Ours have all of it already.
const AMBIENT: &[&str] =
    &["MRI", "B", "Builder", "Helper", "Observer", "VT", "KB", "MF", "STI", "TII", "LI"];

/// Each `$name` or `${name}` in some code, with its span.
pub(super) fn mentions(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    text.match_indices('$').filter_map(move |(at, _)| {
        let rest = &text[at + 1..];
        let (name, len) = match rest.strip_prefix('{') {
            Some(body) => body.split_once('}').map(|(name, _)| (name.trim(), name.len() + 2))?,
            None => {
                let len = rest.find(|c: char| !c.is_alphanumeric() && c != '_');
                let len = len.unwrap_or(rest.len());
                (&rest[..len], len)
            }
        };
        (!name.is_empty()).then_some((name, at..at + 1 + len))
    })
}

/// The code with every `$name` as `${name}`.
pub(crate) fn braced(text: &str) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (name, span) in mentions(text) {
        if let Some(between) = text.get(done..span.start) {
            out.extend([between, "${", name, "}"]);
            done = span.end;
        }
    }
    out + &text[done..]
}

impl<'a> Code<'a> {
    pub(super) fn operand(&self, name: &str) -> Result<&Operand<'a>> {
        let found = self.names.iter().find(|(known, _)| *known == name);
        found.map(|(_, operand)| operand).ok_or_else(|| format!("`${name}` is not defined"))
    }
}

/// The callee and the arguments of `return Helper.callee(arguments);`, or of the same without
/// `return` or `Helper.`.
fn one_call<'t, 'c>(tokens: &'t [Token<'c>]) -> Option<(&'c str, &'t [Token<'c>])> {
    use Token::{Punct, Word};
    let tokens = tokens.strip_prefix(&[Word("return")]).unwrap_or(tokens);
    let tokens = tokens.strip_prefix(&[Word("Helper"), Punct(".")]).unwrap_or(tokens);
    let tokens = tokens.strip_suffix(&[Punct(";")]).unwrap_or(tokens);
    match tokens {
        [Word(callee), Punct("("), arguments @ .., Punct(")")] => Some((callee, arguments)),
        _ => None,
    }
}

/// A literal. A float is passed as the bits of its `double`.
fn literal(tokens: &[Token<'_>]) -> Option<i64> {
    let (negative, text) = match *tokens {
        [Token::Word("true")] => return Some(1),
        [Token::Word("false")] => return Some(0),
        [Token::Number(text)] => (false, text),
        [Token::Punct("-"), Token::Number(text)] => (true, text),
        _ => return None,
    };
    if text.contains('.') {
        let value: f64 = text.parse().ok()?;
        return Some(if negative { -value } else { value }.to_bits() as i64);
    }
    let value: i64 = text.parse().ok().filter(|_| text == "0" || !text.starts_with('0'))?;
    Some(if negative { -value } else { value })
}

impl<'a> Builder<'_, 'a> {
    /// Compiles a `GICheck` or a `GIExpr`.
    pub(super) fn expression(&mut self, code: &Code<'a>) -> Result<(Expr, Vec<Arg>)> {
        let text = braced(code.text);
        let (expr, names) = cxx::on_operands(code.text.trim(), &text, &self.model.subtarget)
            .map_err(|why| format!("`{}` is not a pure expression: {why}", code.text.trim()))?;
        let arg = |name: &&str| match code.operand(name)? {
            Operand { term: Term::Int(value), .. } => Ok(Arg::Int { value: *value }),
            operand => {
                let bound = self.bound(operand.name_for("an expression")?)?;
                Ok(Arg::Operand { at: bound.value.unwrap_or(bound.at) })
            }
        };
        Ok((expr, within_limit(names.iter().map(arg).collect::<Result<_>>()?)?))
    }

    /// Compiles a `GIExpr`, and makes the rule match only where it has a value.
    pub(super) fn computed(&mut self, code: &Code<'a>) -> Result<(ExprId, Vec<Arg>)> {
        let (expr, args) = self.expression(code)?;
        if expr.nodes.len() < Expr::MAX_NODES {
            let mut defined = expr.clone();
            let last = (expr.nodes.len() - 1) as u8;
            defined.name = format!("{} has a value", expr.name).into();
            defined.nodes.push(Node::Binary(Binary::Eq, last, last));
            let test = self.pools.expr(defined);
            self.check(Check::Expr { test, args: args.clone() });
        }
        Ok((self.pools.expr(expr), args))
    }

    /// A `GIPredicate`, `GIRenderer` or `GIAction` with its arguments.
    pub(super) fn hook(
        &mut self,
        def: Record<'a>,
        kind: HookKind,
        operands: &[Operand<'a>],
    ) -> Result<(HookId, Vec<Arg>)> {
        let args = operands.iter().map(|it| self.on(it.written, |this| this.argument(it)));
        let args = args.collect::<Result<_>>()?;
        self.declare(def.string("HookName").unwrap_or_default(), kind, args, None)
    }

    fn argument(&mut self, operand: &Operand<'a>) -> Result<Arg> {
        match (&operand.term, &operand.name, &operand.traits[..]) {
            (Term::Int(value), ..) => Ok(Arg::Int { value: *value }),
            (Term::Any, Some(name), _) => match self.insts.get(name) {
                Some(&inst) => Ok(Arg::Inst { inst }),
                None => Ok(Arg::Operand { at: self.bound(name)?.at }),
            },
            (Term::Any, None, [it @ (Trait::Type(_) | Trait::TypeOf(_) | Trait::ElementOf(_))]) => {
                Ok(Arg::Type { ty: self.type_ref(it)? })
            }
            _ => Err("a hook takes matched operands, instructions, numbers and types".into()),
        }
    }

    fn declare(
        &mut self,
        name: &str,
        kind: HookKind,
        args: Vec<Arg>,
        digest: Option<u64>,
    ) -> Result<(HookId, Vec<Arg>)> {
        let args = within_limit(args)?;
        let mut decl = HookDecl::new(name, kind, args.iter().map(Arg::param).collect());
        decl.digest = digest;
        Ok((self.pools.hook(decl), args))
    }

    /// The hook that stands for C++ in `part` of a combine rule.
    pub(super) fn code(
        &mut self,
        code: &Code<'a>,
        kind: HookKind,
        part: &str,
    ) -> Result<(HookId, Vec<Arg>)> {
        if self.selects {
            return Err("a selection rule has no C++: use `GICheck`, or name a hook".into());
        }
        let tokens = cxx::tokenize(code.text);
        let mut mentioned = Vec::new();
        for (name, operand) in &code.names {
            if tokens.contains(&Token::Operand(name)) && !self.is_match_data(operand) {
                mentioned.push(self.argument(operand)?);
            }
        }
        if let Some((callee, arguments)) = one_call(&tokens)
            && let Some(args) = self.call_arguments(code, arguments)
        {
            return self.declare(callee, kind, args, None);
        }
        let name = format!("{}.{part}", self.rule.source.name);
        self.declare(&name, kind, mentioned, Some(cxx::digest(code.text)))
    }

    fn is_match_data(&self, operand: &Operand<'a>) -> bool {
        operand.name.as_ref().is_some_and(|name| self.match_data.contains(name))
    }

    /// `None` if any argument is more than a plain use of the match.
    fn call_arguments(&mut self, code: &Code<'a>, tokens: &[Token<'_>]) -> Option<Vec<Arg>> {
        let mut args = Vec::new();
        for argument in tokens.split(|&token| token == Token::Punct(",")) {
            let (name, rest) = match argument {
                [] if tokens.is_empty() => continue,
                [Token::Word(word)] if AMBIENT.contains(word) => continue,
                [Token::Punct("*"), Token::Operand(name), rest @ ..]
                | [Token::Operand(name), rest @ ..] => (name, rest),
                _ => {
                    args.push(Arg::Int { value: literal(argument)? });
                    continue;
                }
            };
            let operand = code.operand(name).ok()?;
            let rest: String = rest.iter().map(|token| token.text()).collect();
            if self.is_match_data(operand) && rest.is_empty() {
                continue;
            }
            args.push(match (self.argument(operand).ok()?, rest.as_str()) {
                (Arg::Operand { at }, ".getParent()") => Arg::Inst { inst: at.inst },
                (arg, "") => arg,
                (
                    arg @ Arg::Operand { .. },
                    ".getReg()"
                    | ".getImm()"
                    | ".getFPImm()"
                    | ".getCImm()"
                    | ".getPredicate()"
                    | ".getCImm()->getSExtValue()",
                ) => arg,
                _ => return None,
            });
        }
        Some(args)
    }
}

fn within_limit(args: Vec<Arg>) -> Result<Vec<Arg>> {
    if args.len() > MAX_ARGS {
        return Err(format!("a hook or expression is over the limit of {MAX_ARGS} arguments"));
    }
    Ok(args)
}
