//! A table's hooks, as the methods of a trait.

use crate::error::Cause;
use crate::names::{Case, Named, code_span, identifiers};
use gisel_bytecode::{
    HookDecl, HookKind, Location, Param, Sources, Table, TableKind, UncompiledCode,
};
use std::collections::BTreeMap;
use std::fmt::{self, Write};

/// How hooks of one kind are called.
pub(crate) struct Convention {
    /// `None` for a combine rule's helper, which serves as a predicate and as an action.
    pub(crate) kind: Option<HookKind>,
    /// The method of `gisel_vm::Hooks`.
    pub(crate) entry: &'static str,
    /// The type of `cx`.
    context: &'static str,
    /// Whether the hook yields operands through `out`.
    pub(crate) yields: bool,
    result: &'static str,
}

const CONTEXT: &str = "&::gisel_vm::Context<'_, H>";
const OPTION: &str = "::core::option::Option<()>";
const RESULT: &str = "::core::result::Result<(), ::gisel_vm::Refusal>";

pub(crate) static SELECTION: [Convention; 4] = [
    Convention {
        kind: Some(HookKind::Predicate),
        entry: "predicate",
        context: CONTEXT,
        yields: false,
        result: "bool",
    },
    Convention {
        kind: Some(HookKind::Complex),
        entry: "complex",
        context: CONTEXT,
        yields: true,
        result: OPTION,
    },
    Convention {
        kind: Some(HookKind::Renderer),
        entry: "render",
        context: CONTEXT,
        yields: true,
        result: RESULT,
    },
    Convention {
        kind: Some(HookKind::Action),
        entry: "act",
        context: "&mut ::gisel_vm::Builder<'_, H>",
        yields: false,
        result: RESULT,
    },
];

static HELPER: Convention = Convention {
    kind: None,
    entry: "",
    context: "&mut ::gisel_combine::Rewrite<'_>",
    yields: false,
    result: OPTION,
};

impl Convention {
    fn of(table: TableKind, decl: &HookDecl) -> Result<&'static Convention, Cause> {
        let found = match (table, decl.kind) {
            (TableKind::Combine, HookKind::Predicate | HookKind::Action) => Some(&HELPER),
            (TableKind::Select, kind) => SELECTION.iter().find(|it| it.kind == Some(kind)),
            _ => None,
        };
        found.ok_or_else(|| Cause::HookKind(decl.name.clone(), decl.kind))
    }

    /// A complex pattern is given its operand, and every other hook a list of arguments.
    pub(crate) fn input(&self) -> (&'static str, &'static str) {
        match self.kind {
            Some(HookKind::Complex) => ("operand", "::gisel_vm::Operand"),
            _ => ("args", "&::gisel_vm::Args"),
        }
    }
}

/// One method of the trait: all the declarations of one name and kind.
pub(crate) struct Method<'a> {
    pub(crate) named: Named<'a>,
    pub(crate) convention: &'static Convention,
    decls: Vec<&'a HookDecl>,
    /// The first rule that calls the hook.
    caller: Option<&'a Location>,
    /// The C++ that the method stands for, if that could not be compiled.
    pub(crate) code: Option<&'a UncompiledCode>,
}

/// An argument of a method.
struct Argument {
    name: String,
    ty: &'static str,
    /// The method of `Args` that reads it.
    accessor: &'static str,
}

impl<'a> Method<'a> {
    pub(crate) fn all(
        table: &'a Table,
        sources: &'a Sources,
        provided: &dyn Fn(&HookDecl) -> bool,
    ) -> Result<Vec<Method<'a>>, Cause> {
        let mut callers = vec![None; table.hooks().len()];
        table.for_each_rule(|rule| {
            let place = sources.rule(rule.id()).map(|source| &source.location);
            for hook in rule.hooks() {
                let first = &mut callers[usize::from(hook.0)];
                *first = first.iter().copied().chain(place).min();
            }
        });

        let mut groups = BTreeMap::new();
        for (decl, caller) in table.hooks().iter().zip(callers).filter(|it| !provided(it.0)) {
            let convention = Convention::of(table.kind(), decl)?;
            let key = (decl.name.as_str(), convention.kind);
            groups.entry(key).or_insert((convention, Vec::new(), caller)).1.push(decl);
        }
        let names = identifiers(groups.keys().map(|key| key.0), Case::Snake);
        let method = |(named, (convention, decls, caller)): (_, (_, Vec<&'a HookDecl>, _))| {
            Method { named, convention, code: sources.uncompiled_code(decls[0]), decls, caller }
        };
        Ok(names.into_iter().zip(groups.into_values()).map(method).collect())
    }

    /// The digests of the C++ that the method stands for, as literals.
    pub(crate) fn digests(&self) -> Vec<String> {
        let all = self.decls.iter().filter_map(|decl| decl.digest);
        all.map(|digest| format!("{digest:#x}")).collect()
    }

    /// `None` if the method takes the convention's input as it is.
    fn arguments(&self) -> Option<Vec<Argument>> {
        let params = &self.decls[0].params;
        let uniform = self.decls.iter().all(|decl| decl.params == *params);
        if !uniform || self.convention.kind == Some(HookKind::Complex) {
            return None;
        }
        let argument = |(at, param): (usize, &Param)| {
            let (accessor, ty) = match param {
                Param::Inst => ("inst", "::gisel_vm::Inst"),
                Param::Operand => ("operand", "::gisel_vm::Operand"),
                Param::Int => ("int", "i64"),
                Param::Type => ("ty", "::gisel_vm::Type"),
                _ => return None,
            };
            Some(Argument { name: format!("{accessor}{at}"), ty, accessor })
        };
        params.iter().enumerate().map(argument).collect()
    }

    /// Writes the method's declaration in the trait.
    pub(crate) fn declare(&self, f: &mut dyn Write) -> fmt::Result {
        let Method { named, convention, decls, caller, code } = self;
        let kind = convention.kind.map_or("helper".into(), |kind| kind.to_string());
        write!(f, "    /// The {kind} {}", code_span(named.name))?;
        if let Some(place) = caller {
            write!(f, ", called at {}", code_span(&place.to_string()))?;
        }
        if let Some(code) = code {
            write!(f, ". Its C++ is not compiled: {}", code_span(&code.reason.replace('`', "")))?;
        }
        if let Some(count) = decls[0].results {
            write!(f, ". Operands to yield: {count}")?;
        }
        let Convention { context, result, .. } = convention;
        let (input, input_type) = convention.input();
        let inputs: String = match self.arguments() {
            Some(all) => all.iter().map(|it| format!(", {}: {}", it.name, it.ty)).collect(),
            None => format!(", {input}: {input_type}"),
        };
        let name = &named.identifier;
        let out = if convention.yields { ", out: &mut ::gisel_vm::Operands" } else { "" };
        writeln!(f, ".\n    fn {name}(&self, cx: {context}{inputs}{out}) -> {result};")
    }

    /// An expression that calls the method on `hooks`, a `&K`, with the convention's parameters in
    /// scope. It leaves by `?` if an argument is not of the declared kind.
    pub(crate) fn call(&self) -> String {
        let Method { named, convention, .. } = self;
        let read = |(at, it): (usize, &Argument)| format!(", args.{}({at})?", it.accessor);
        let inputs = match self.arguments() {
            Some(all) => all.iter().enumerate().map(read).collect(),
            None => format!(", {}", convention.input().0),
        };
        let out = if convention.yields { ", out" } else { "" };
        let owner = if convention.kind.is_some() { "Hooks<H>" } else { "Hooks" };
        format!("<K as {owner}>::{}(hooks, cx{inputs}{out})", named.identifier)
    }
}
