//! Imports rules that are written as MIR patterns: `GICombineRule`, `GIRule` and `GISelectRule`.
//!
//! A rule's dags are parsed to flat instructions. Each choice among cases, the values of variables,
//! fragment alternatives and commuted forms gives a variant, and each variant becomes one [`Rule`].

mod apply;
mod builder;
mod code;
mod formula;
mod leaves;
mod lists;
mod matcher;
mod opcodes;
mod order;
mod parse;
mod render;
mod sub_rules;
mod syntax;
mod variables;

pub(crate) use code::braced;
pub(crate) use opcodes::predicate;

use crate::dag::Leaves;
use crate::model::{Mode, Model};
use crate::places;
use crate::results::Checker;
use crate::rule::{Rule, RuleSet};
use builder::Builder;
use formula::Functions;
use gisel_bytecode::{Check, RuleSource, formula::Term};
use gisel_tablegen::{Dag, Error, Prefer, Record};
use parse::Parser;
use rustc_hash::FxHashSet;
use sub_rules::Params;
use syntax::{Blame, Item, Name};
use variables::Choices;

/// The most variants of one rule.
const MAX_VARIANTS: usize = 4096;

/// Imports the MIR patterns of one file.
pub(crate) struct Importer<'m, 'a> {
    model: &'m Model<'a>,
    leaves: Leaves<'a>,
    checker: Checker,
    functions: Functions<'a>,
    selects: bool,
}

impl<'m, 'a> Importer<'m, 'a> {
    pub(crate) fn new(model: &'m Model<'a>, selects: bool) -> Result<Self, Error> {
        let (leaves, checker) = (Leaves::new(model)?, Checker::new(model)?);
        Ok(Importer { model, leaves, checker, functions: Functions::new(model.records)?, selects })
    }

    /// Adds every `GISelectRule`, in the order in which they are written.
    pub(crate) fn select_rules(&mut self, set: &mut RuleSet) -> Result<(), Error> {
        let mut defs = self.model.records.derived_from("GISelectRule");
        defs.sort_by_key(|def| def.id());
        for def in defs {
            let (matched, applied) = (def.dag("Match")?, def.dag("Apply")?);
            let first = set.rules.len();
            self.each_choice(def, set, |parser| {
                Parsed::new(parser, def, Some(matched), Some(applied))
            })?;
            skip_if_empty(def, first, set);
        }
        Ok(())
    }

    /// Adds the rules of the `GICombiner` called `name`, in the order in which it lists them.
    pub(crate) fn combiner(&mut self, name: &str, set: &mut RuleSet) -> Result<(), Error> {
        rules_of(find_combiner(self.model, name)?)?
            .into_iter()
            .try_for_each(|def| self.combine(def, set))
    }

    fn combine(&mut self, def: Record<'a>, set: &mut RuleSet) -> Result<(), Error> {
        let first = set.rules.len();
        match def.is_a("GIRule") {
            true => self.cases(def, None, set)?,
            false => self.each_choice(def, set, |parser| parse_combine(parser, def))?,
        }
        skip_if_empty(def, first, set);
        Ok(())
    }

    /// Adds the cases of a `GIRule`, or of a sub-rule with these parameters.
    fn cases(
        &mut self,
        def: Record<'a>,
        params: Option<Params>,
        set: &mut RuleSet,
    ) -> Result<(), Error> {
        for case in def.list("Cases")?.iter() {
            let case = case.as_dag().filter(|&it| keyword(it) == "GICase");
            let parts: Option<Vec<_>> =
                case.and_then(|it| it.args().map(|arg| arg.value.as_dag()).collect());
            let (matched, applied) = match parts.as_deref() {
                Some(&[matched, applied]) => (Some(matched), Some(applied)),
                Some(&[part]) if params.is_some() && keyword(part) == "match" => (Some(part), None),
                Some(&[part]) if params.is_some() => (None, Some(part)),
                _ => return Err(def.error("each case must be `(GICase (match ...), (apply ...))`")),
            };
            self.each_choice(def, set, |parser| {
                Ok(Parsed { params: params.clone(), ..Parsed::new(parser, def, matched, applied)? })
            })?;
        }
        Ok(())
    }

    /// Imports what `parse` gives for each choice of the values of the variables that it meets.
    fn each_choice(
        &mut self,
        def: Record<'a>,
        set: &mut RuleSet,
        parse: impl Fn(&mut Parser<'_, 'a>) -> Result<Parsed<'a>, Error>,
    ) -> Result<(), Error> {
        let (mut choices, first, mut left) = (Choices::default(), set.rules.len(), MAX_VARIANTS);
        loop {
            let mut parser = Parser::new(self.model, choices);
            let parsed = parse(&mut parser)?;
            choices = parser.choices;
            let [matched, applied] =
                [&parsed.matched, &parsed.applied].map(|it| syntax::variants(it, left));
            let variants = matched.zip(applied).filter(|(a, b)| (a.len() * b.len()).max(1) <= left);
            let (matched, applied) = variants
                .ok_or_else(|| def.error(format!("over the limit of {MAX_VARIANTS} variants")))?;
            left -= (matched.len() * applied.len()).max(1);
            for variant in matched.iter().flat_map(|it| std::iter::repeat(it).zip(&applied)) {
                parsed.import(self, &choices, variant, set, first)?;
            }
            if !choices.advance() {
                return Ok(());
            }
        }
    }
}

/// Notes `def` as skipped if it has given no rule from `first` on.
fn skip_if_empty(def: Record<'_>, first: usize, set: &mut RuleSet) {
    if set.rules.len() == first {
        let why = "it has no case, or each has a condition that is always false";
        set.skip(def.name().to_owned(), places::owned(def.location()), why);
    }
}

/// The rules in some groups, in order and without repeats.
fn rules_of(mut pending: Vec<Record<'_>>) -> Result<Vec<Record<'_>>, Error> {
    let (mut seen, mut rules) = (FxHashSet::default(), Vec::new());
    pending.reverse();
    while let Some(def) = pending.pop() {
        match seen.insert(def) {
            true if def.is_a("GICombineRule") || def.is_a("GIRule") => rules.push(def),
            true => pending.extend(def.defs("Rules")?.into_iter().rev()),
            false => {}
        }
    }
    Ok(rules)
}

fn keyword<'a>(dag: Dag<'a>) -> &'a str {
    dag.operator_def().map_or("", Record::name)
}

/// A group or a single rule will do too, as `Combine.td` has no combiner of its own. An empty name
/// is the only combiner, or else every rule.
fn find_combiner<'a>(model: &Model<'a>, name: &str) -> Result<Vec<Record<'a>>, Error> {
    let records = model.records;
    if let Some(def) = records.def(name).filter(|def| def.is_a("GICombine")) {
        return Ok(vec![def]);
    }
    let combiners = records.derived_from("GICombiner");
    let mut rules =
        [records.derived_from("GICombineRule"), records.derived_from("GIRule")].concat();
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
    /// For a case of a sub-rule.
    params: Option<Params>,
}

/// What a combine rule declares besides its patterns.
struct Declared<'a> {
    root: &'a str,
    match_data: Vec<Name>,
    /// `apply` or `combine`.
    part: &'a str,
}

fn parse_combine<'a>(parser: &mut Parser<'_, 'a>, def: Record<'a>) -> Result<Parsed<'a>, Error> {
    let (defs, first, second) = (def.dag("Defs")?, def.dag("Action0")?, def.dag("Action1")?);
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

    let (part, matched, applied, text);
    if (keyword(first), keyword(second)) == ("combine", "empty_action") {
        let items = list(parser, def, first, "combine")?;
        (applied, matched) = items.into_iter().partition(|item| matches!(item, Item::Code(..)));
        (part, text) = ("combine", format!("{first:#}"));
    } else {
        matched = list(parser, def, first, "match")?;
        applied = list(parser, def, second, "apply")?;
        (part, text) = ("apply", format!("{first:#} => {second:#}"));
    }
    let (count, most) = (parser.permutations, def.int("MaxPermutations")?);
    if usize::try_from(most).is_ok_and(|most| most > 0 && count > most) {
        return Err(def.error(format!(
            "its fragments give {count} variants, over its `MaxPermutations` of {most}"
        )));
    }
    Ok(Parsed {
        def,
        matched,
        applied,
        text,
        combine: Some(Declared { root, match_data, part }),
        params: None,
    })
}

impl<'a> Parsed<'a> {
    fn new(
        parser: &mut Parser<'_, 'a>,
        def: Record<'a>,
        matched: Option<Dag<'a>>,
        applied: Option<Dag<'a>>,
    ) -> Result<Parsed<'a>, Error> {
        let text = matched
            .iter()
            .chain(&applied)
            .map(|it| format!("{it:#}"))
            .collect::<Vec<_>>()
            .join(" => ");
        let mut read = |dag: Option<Dag<'a>>, keyword| {
            dag.map_or(Ok(Vec::new()), |it| list(parser, def, it, keyword))
        };
        let (matched, applied) = (read(matched, "match")?, read(applied, "apply")?);
        Ok(Parsed { def, matched, applied, text, combine: None, params: None })
    }

    /// Adds one variant, in each hardware mode that it tells apart, unless a rule from `first` on is the same.
    fn import(
        &self,
        importer: &mut Importer<'_, 'a>,
        choices: &Choices<'a>,
        (matched, applied): (&Vec<Item<'a>>, &Vec<Item<'a>>),
        set: &mut RuleSet,
        first: usize,
    ) -> Result<(), Error> {
        let (def, model) = (self.def, importer.model);
        let predicates = model.predicate_checks(&def.defs("Predicates")?, &mut set.pools)?;
        let mut source = RuleSource::default();
        source.name = def.name().to_owned();
        source.location = places::owned(def.location());
        source.instantiations = def.instantiations().into_iter().map(places::owned).collect();
        source.pattern =
            self.text.replace("?:$", "$").split_whitespace().collect::<Vec<_>>().join(" ");

        let (mut modes, mut next) = (vec![Mode::DEFAULT], 0);
        while let Some(&mode) = modes.get(next) {
            next += 1;
            let mut builder = Builder {
                model,
                pools: &mut set.pools,
                leaves: &mut importer.leaves,
                functions: &importer.functions,
                choices,
                selects: importer.selects,
                params: self.params.as_ref(),
                mode,
                modes,
                match_data: self.combine.as_ref().map_or(&[], |it| &it.match_data),
                rule: Rule { source: source.clone(), ..Rule::default() },
                opcodes: Vec::new(),
                root_defs: None,
                operands: Default::default(),
                insts: Default::default(),
                parts: Default::default(),
                lets: Default::default(),
                temp_types: Default::default(),
                blamed: Vec::new(),
            };
            self.build(&mut builder, &mut importer.checker, matched, applied)?;
            let mut rule = builder.rule;
            modes = builder.modes;
            rule.source.priority = match def.is_a("GISelectRule") {
                true => rule.source.priority.saturating_add(def.int("AddedComplexity")?),
                false => 0,
            };
            let in_mode = model.mode_checks(mode, &modes, &mut set.pools)?;
            let place = rule.checks.len().min(1);
            rule.checks.splice(place..place, predicates.iter().cloned().chain(in_mode));
            // A commuted form may be the same as the plain one.
            let same = |other: &Rule| other.checks == rule.checks && other.actions == rule.actions;
            // A formula that is false from the start rules out one choice of the variables.
            if !rule.checks.iter().any(is_false) && !set.rules[first..].iter().any(same) {
                set.rules.push(rule);
            }
        }
        Ok(())
    }

    fn build(
        &self,
        builder: &mut Builder<'_, 'a>,
        checker: &mut Checker,
        matched: &[Item<'a>],
        applied: &[Item<'a>],
    ) -> Result<(), Error> {
        let instrs = &builder.model.instrs;
        let impure = |item: &Item<'_>| match item {
            Item::Inst(inst) => !instrs.properties(inst.opcode).is_pure(),
            _ => false,
        };
        // A combine leaves the nested instructions where they are, unless it does their work again.
        let moves = builder.selects || (applied.iter().any(impure) && matched.iter().any(impure));
        let declared = self.combine.as_ref();
        builder
            .name_formulas(matched.iter().chain(applied))
            .and_then(|()| builder.match_items(matched, declared.map(|it| it.root), !moves))
            .map_err(|fault| self.def.error_at(&builder.blamed, Prefer::First, fault))?;
        builder
            .apply_items(applied, declared.map_or("apply", |it| it.part), checker)
            .map_err(|fault| self.def.error_at(&builder.blamed, Prefer::Last, fault))?;
        // Selection asks this of a sub-rule's instructions once their way to the root is known.
        if moves && !(builder.selects && self.params.is_some()) {
            builder.rule.require_safe_folds(|opcode| instrs.properties(opcode));
        }
        // Hooks may count on every other check.
        builder.rule.checks.sort_by_key(|check| check.hook().is_some());
        Ok(())
    }
}

fn is_false(check: &Check) -> bool {
    matches!(check, Check::Where { formula } if formula.terms() == [Term::Const { value: 0 }])
}
