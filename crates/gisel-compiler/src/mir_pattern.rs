//! Imports rules that are written as MIR patterns: `GICombineRule` and `GISelectRule`.
//!
//! A rule's dags are parsed to flat instructions. Each choice among fragment alternatives, listed
//! opcodes and commuted forms gives a variant, and each variant becomes one [`Rule`].

mod apply;
mod builder;
mod code;
mod leaves;
mod matcher;
mod opcodes;
mod order;
mod parse;
mod render;
mod syntax;

pub(crate) use opcodes::predicate;

use crate::dag::Leaves;
use crate::model::{Mode, Model};
use crate::places;
use crate::results::Checker;
use crate::rule::{Rule, RuleSet};
use builder::Builder;
use gisel_bytecode::RuleSource;
use gisel_tablegen::{Dag, Error, Prefer, Record};
use parse::Parser;
use rustc_hash::FxHashSet;
use syntax::{Blame, Item, Name};

/// The most variants of one rule.
const MAX_VARIANTS: usize = 4096;

/// Adds every `GISelectRule`, in the order in which they are written.
pub(crate) fn import_select_rules(model: &Model<'_>, set: &mut RuleSet) -> Result<(), Error> {
    let mut defs = model.records.derived_from("GISelectRule");
    defs.sort_by_key(|def| def.id());
    let (mut leaves, mut checker) = (Leaves::new(model)?, Checker::new(model)?);
    for def in defs {
        let (matched, applied) = (def.dag("Match")?, def.dag("Apply")?);
        let mut parser = Parser::new(model);
        let parsed = Parsed {
            def,
            matched: list(&mut parser, def, matched, "match")?,
            applied: list(&mut parser, def, applied, "apply")?,
            text: format!("{matched:#} => {applied:#}"),
            combine: None,
        };
        parsed.import(model, &mut leaves, &mut checker, set)?;
    }
    Ok(())
}

/// Adds the rules of the `GICombiner` called `name`, in the order in which it lists them.
pub(crate) fn import_combiner(
    model: &Model<'_>,
    name: &str,
    set: &mut RuleSet,
) -> Result<(), Error> {
    let mut seen = FxHashSet::default();
    let (mut leaves, mut checker) = (Leaves::new(model)?, Checker::new(model)?);
    let mut pending = find_combiner(model, name)?;
    pending.reverse();
    while let Some(def) = pending.pop() {
        if !seen.insert(def) {
            continue;
        }
        if def.is_a("GICombineRule") {
            parse_combine(model, def)?.import(model, &mut leaves, &mut checker, set)?;
        } else {
            pending.extend(def.defs("Rules")?.into_iter().rev());
        }
    }
    Ok(())
}

/// A group or a single rule will do too, as `Combine.td` has no combiner of its own. An empty name
/// is the only combiner, or else every rule.
fn find_combiner<'a>(model: &Model<'a>, name: &str) -> Result<Vec<Record<'a>>, Error> {
    let records = model.records;
    if let Some(def) = records.def(name).filter(|def| def.is_a("GICombine")) {
        return Ok(vec![def]);
    }
    let combiners = records.derived_from("GICombiner");
    let mut rules = records.derived_from("GICombineRule");
    rules.sort_by_key(|def| def.id());
    let message = match (name, combiners.len()) {
        ("", 1) => return Ok(combiners),
        ("", 0) if !rules.is_empty() => return Ok(rules),
        ("", 0) => "there is no `GICombineRule`".into(),
        ("", _) => "name a combiner".into(),
        _ => format!("no combiner, group or combine rule is named `{name}`"),
    };
    let names: Vec<_> = combiners.iter().map(|def| format!("`{def}`")).collect();
    Err(match combiners.first() {
        Some(first) => first.error(format!("{message}; the combiners are {}", names.join(", "))),
        None => Error::new(message),
    })
}

/// Parses the part of the rule `def` that starts with `keyword`.
fn list<'a>(
    parser: &mut Parser<'_, 'a>,
    def: Record<'a>,
    dag: Dag<'a>,
    keyword: &str,
) -> Result<Vec<Item<'a>>, Error> {
    let prefer = if keyword == "apply" { Prefer::Last } else { Prefer::First };
    parser.list(dag, keyword).map_err(|fault| def.error_at(parser.blamed(), prefer, fault))
}

/// A rule, before its variants are told apart.
struct Parsed<'a> {
    def: Record<'a>,
    matched: Vec<Item<'a>>,
    applied: Vec<Item<'a>>,
    text: String,
    combine: Option<Declared<'a>>,
}

/// What a combine rule declares besides its patterns.
struct Declared<'a> {
    root: &'a str,
    match_data: Vec<Name>,
    /// `apply` or `combine`.
    part: &'a str,
}

fn parse_combine<'a>(model: &Model<'a>, def: Record<'a>) -> Result<Parsed<'a>, Error> {
    let (defs, first, second) = (def.dag("Defs")?, def.dag("Action0")?, def.dag("Action1")?);
    let keyword = |dag: Dag<'a>| dag.operator_def().map_or("", Record::name);
    if keyword(defs) != "defs" {
        return Err(def.error(format!("expected `(defs root:$name, ...)`, found `{defs}`")));
    }
    let (mut roots, mut match_data) = (Vec::new(), Vec::new());
    for (index, arg) in defs.args().enumerate() {
        match (arg.value.as_def(), arg.name) {
            (Some(kind), Some(name)) if kind.name() == "root" => roots.push(name),
            (Some(kind), Some(name)) if kind.is_a("GIDefMatchData") => match_data.push(name.into()),
            _ => {
                let message = "`defs` takes `root:$name` and named match data only";
                return Err(def.error_at(&[defs.arg_part(index)], Prefer::First, message));
            }
        }
    }
    let [root] = roots[..] else {
        return Err(def.error(format!("`defs` must have one root, but has {}", roots.len())));
    };

    let mut parser = Parser::new(model);
    let (part, matched, applied, text);
    if (keyword(first), keyword(second)) == ("combine", "empty_action") {
        let items = list(&mut parser, def, first, "combine")?;
        (applied, matched) = items.into_iter().partition(|item| matches!(item, Item::Code(..)));
        (part, text) = ("combine", format!("{first:#}"));
    } else {
        matched = list(&mut parser, def, first, "match")?;
        applied = list(&mut parser, def, second, "apply")?;
        (part, text) = ("apply", format!("{first:#} => {second:#}"));
    }
    let (count, most) = (parser.permutations, def.int("MaxPermutations")?);
    if usize::try_from(most).is_ok_and(|most| most > 0 && count > most) {
        return Err(def.error(format!(
            "its fragments give {count} variants, over its `MaxPermutations` of {most}"
        )));
    }
    Ok(Parsed { def, matched, applied, text, combine: Some(Declared { root, match_data, part }) })
}

impl<'a> Parsed<'a> {
    fn import(
        &self,
        model: &Model<'a>,
        leaves: &mut Leaves<'a>,
        checker: &mut Checker,
        set: &mut RuleSet,
    ) -> Result<(), Error> {
        let def = self.def;
        let predicates = model.predicate_checks(&def.defs("Predicates")?, &mut set.pools)?;
        let variants = syntax::variants(&self.matched, MAX_VARIANTS)
            .ok_or_else(|| def.error(format!("over the limit of {MAX_VARIANTS} variants")))?;
        let mut source = RuleSource::default();
        source.name = def.name().to_owned();
        source.location = places::owned(def.location());
        source.instantiations = def.instantiations().into_iter().map(places::owned).collect();
        source.pattern =
            self.text.replace("?:$", "$").split_whitespace().collect::<Vec<_>>().join(" ");

        let first = set.rules.len();
        for variant in &variants {
            let mut modes = vec![Mode::DEFAULT];
            let mut next = 0;
            while let Some(&mode) = modes.get(next) {
                next += 1;
                let mut builder = Builder {
                    model,
                    pools: &mut set.pools,
                    leaves,
                    selects: self.combine.is_none(),
                    mode,
                    modes,
                    match_data: self.combine.as_ref().map_or(&[], |it| &it.match_data),
                    rule: Rule { source: source.clone(), ..Rule::default() },
                    opcodes: Vec::new(),
                    root_defs: None,
                    operands: Default::default(),
                    insts: Default::default(),
                    parts: Default::default(),
                    blamed: Vec::new(),
                };
                self.build(&mut builder, checker, variant)?;
                let mut rule = builder.rule;
                modes = builder.modes;
                rule.source.priority = match self.combine {
                    Some(_) => 0,
                    None => rule.source.priority.saturating_add(def.int("AddedComplexity")?),
                };
                let in_mode = model.mode_checks(mode, &modes, &mut set.pools)?;
                rule.checks.splice(1..1, predicates.iter().cloned().chain(in_mode));
                // A commuted form may be the same as the plain one.
                let same =
                    |other: &Rule| other.checks == rule.checks && other.actions == rule.actions;
                if !set.rules[first..].iter().any(same) {
                    set.rules.push(rule);
                }
            }
        }
        Ok(())
    }

    fn build(
        &self,
        builder: &mut Builder<'_, 'a>,
        checker: &mut Checker,
        variant: &[Item<'a>],
    ) -> Result<(), Error> {
        let instrs = &builder.model.instrs;
        let impure = |item: &Item<'_>| match item {
            Item::Inst(inst) => !instrs.properties(inst.opcode).is_pure(),
            _ => false,
        };
        // A combine leaves the nested instructions where they are, unless it does their work again.
        let moves =
            builder.selects || (self.applied.iter().any(impure) && variant.iter().any(impure));
        let declared = self.combine.as_ref();
        builder
            .match_items(variant, declared.map(|it| it.root), !moves)
            .map_err(|fault| self.def.error_at(&builder.blamed, Prefer::First, fault))?;
        builder
            .apply_items(&self.applied, declared.map_or("apply", |it| it.part), checker)
            .map_err(|fault| self.def.error_at(&builder.blamed, Prefer::Last, fault))?;
        if moves {
            builder.rule.require_safe_folds(|opcode| instrs.properties(opcode));
        }
        // Hooks may count on every other check.
        builder.rule.checks.sort_by_key(|check| check.hook().is_some());
        Ok(())
    }
}
