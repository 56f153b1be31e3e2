//! Imports `GISubRule` and `GIRulesFor` as the cases of sub-rules.

use super::syntax::{Inst, Kind, Name, Operand, Term};
use super::{Importer, rules_of};
use crate::rule::{Rule, RuleSet};
use gisel_bytecode::{Check, HookDecl, HookKind, Place};
use gisel_ir::Opcode;
use gisel_tablegen::{Error, Record};

const PARAMS: &str = "a sub-rule's parameters are names, numbers, and at most one `root:$name`";

/// The parameters of a sub-rule.
#[derive(Clone)]
pub(super) struct Params {
    /// Each is a name, or a number that the call must give.
    given: Vec<std::result::Result<Name, i64>>,
    /// The name of the caller's root.
    pub(super) root: Option<Name>,
}

impl Params {
    fn of(def: Record<'_>) -> Result<Params, Error> {
        let mut params = Params { given: Vec::new(), root: None };
        for arg in def.dag("Params")?.args() {
            match (arg.value.as_def().map(Record::name), arg.name) {
                (Some("root"), Some(name)) => params.root = Some(name.into()),
                (None, name) if params.given.len() < Place::LAST.into() => {
                    let given = name.map(|it| Ok(it.into())).or(arg.value.as_int().map(Err));
                    params.given.push(given.ok_or_else(|| def.error(PARAMS))?);
                }
                _ => return Err(def.error(PARAMS)),
            }
        }
        Ok(params)
    }

    /// The instruction that stands for the call.
    pub(super) fn call<'a>(&self) -> Inst<'a> {
        let operand = |given: &std::result::Result<Name, i64>| match given {
            Ok(name) => (Operand::named(name.clone()), Kind::Unknown),
            Err(number) => (Operand { term: Term::Int(*number), ..Operand::default() }, Kind::Imm),
        };
        let (operands, kinds): (Vec<_>, Vec<_>) = self.given.iter().map(operand).unzip();
        Inst {
            opcode: Opcode::COPY,
            opcode_name: "the parameters",
            names: Vec::new(),
            defs: 0,
            kinds,
            operands,
            // One that names only the root takes any arguments.
            variadic: !self.given.is_empty() || self.root.is_none(),
            opcode_only: false,
            any_opcode: true,
            options: Vec::new(),
            written: None,
        }
    }
}

impl<'a> Importer<'_, 'a> {
    /// The cases of every sub-rule, in the order in which they are written.
    pub(crate) fn sub_rules(&mut self, set: &mut RuleSet) -> Result<Vec<Rule>, Error> {
        let mut defs = self.model.records.derived_from("GIStandIn");
        defs.sort_by_key(|def| def.id());
        let first = set.rules.len();
        for def in defs {
            let (start, at_root) = (set.rules.len(), def.is_a("GIRulesFor"));
            if !at_root {
                self.cases(def, Some(Params::of(def)?), set)?;
            } else if !self.selects {
                rules_of(def.defs("Rules")?)?
                    .into_iter()
                    .try_for_each(|rule| self.combine(rule, set))?;
            }
            let digests = def.ints("Digests")?.into_iter().map(|digest| Some(digest as u64));
            let digests: Vec<_> = digests.chain([None]).collect();
            let mut hooks = Vec::new();
            for (name, &digest) in
                def.strings("Names")?.into_iter().flat_map(|it| std::iter::repeat(it).zip(&digests))
            {
                let mut decl = HookDecl::new(name, HookKind::Predicate, Vec::new());
                decl.digest = digest;
                hooks.push(set.pools.hook(decl));
            }
            for case in &mut set.rules[start..] {
                case.source.priority = 0;
                if at_root && def.bit("MatchOnly")? {
                    case.actions.clear();
                }
                case.checks.insert(0, Check::Defines { hooks: hooks.clone(), at_root });
            }
        }
        Ok(set.rules.split_off(first))
    }
}
