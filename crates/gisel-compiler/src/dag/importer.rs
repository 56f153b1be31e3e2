//! Takes each pattern through the stages, and collects the rules.

use super::builder::{Builder, ClassCache};
use super::failure::{Cause, Failure, Result};
use super::infer::{Types, infer};
use super::leaves::Leaves;
use super::matcher::{self, Matcher};
use super::operators::Op;
use super::output::Output;
use super::parse::Parser;
use super::priority;
use super::sources::Source;
use super::tree::Node;
use super::type_sets::TypeSets;
use super::variants::{Form, variants};
use crate::model::{Mode, Model, flag};
use crate::results::Checker;
use crate::rule::{Rule, RuleSet};
use gisel_bytecode::{Check, Location, RuleSource, SkippedPattern};
use gisel_ir::{Opcode, Properties};
use gisel_tablegen::{Error, List, Record, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// A rule, and what places it among those of equal priority.
struct Ranked<'a> {
    rule: Rule,
    specificity: Box<[u8]>,
    is_variant: bool,
    /// Rules for which this is equal match the same instructions.
    identity: (u64, Mode, Option<List<'a>>),
}

/// What the rules of one pattern share.
struct Shared<'a> {
    source: RuleSource,
    predicates: Option<List<'a>>,
    added_complexity: i64,
    through_copies: bool,
}

pub(super) struct Importer<'s, 'a> {
    model: &'a Model<'a>,
    set: &'s mut RuleSet,
    parser: Parser<'a>,
    sets: TypeSets<'a>,
    leaves: Leaves<'a>,
    classes: ClassCache,
    checker: Checker,
    feature_checks: FxHashMap<(Option<List<'a>>, Mode, Vec<Mode>), Vec<Check>>,
    strings: FxHashSet<Arc<str>>,
    rules: Vec<Ranked<'a>>,
    effects: FxHashMap<Opcode, Properties>,
    /// Where the current pattern's entries start among those skipped.
    first_skipped: usize,
}

impl<'s, 'a> Importer<'s, 'a> {
    pub(super) fn new(model: &'a Model<'a>, set: &'s mut RuleSet) -> Result<Self, Error> {
        Ok(Importer {
            model,
            set,
            parser: Parser::new(model)?,
            sets: TypeSets::new(model)?,
            leaves: Leaves::new(model)?,
            classes: ClassCache::new(model),
            checker: Checker::new(model)?,
            feature_checks: FxHashMap::default(),
            strings: FxHashSet::default(),
            rules: Vec::new(),
            effects: FxHashMap::default(),

            first_skipped: 0,
        })
    }

    pub(super) fn pattern(&mut self, source: &Source<'a>) -> Result<(), Error> {
        (self.parser.work, self.first_skipped) = (0, self.set.skipped.len());
        let trees = match source.trees(&mut self.parser) {
            Ok(trees) => trees,
            Err(failure) => return self.fail(source.def, None, failure),
        };
        let mut shared = None;
        for tree in &trees {
            if let Err(failure) = self.alternative(source, tree, &mut shared) {
                self.fail(source.def, Some(tree), failure)?;
            }
        }
        if let Some(opcode) = source.only_instruction(self.model).filter(|_| !trees.is_empty()) {
            let effects = self.effects.entry(opcode).or_default();
            for tree in &trees {
                tree.find_map(&mut |node| {
                    *effects |= node.op.effects();
                    None::<()>
                });
            }
        }
        Ok(())
    }

    /// Hands over the rules, and returns what the patterns of each instruction may do.
    pub(super) fn finish(mut self) -> FxHashMap<Opcode, Properties> {
        // A commuted form gives way to a pattern that is written so.
        let written = self.rules.iter().filter(|ranked| !ranked.is_variant);
        let taken: FxHashSet<_> = written.map(|ranked| ranked.identity).collect();
        self.rules.retain(|ranked| !ranked.is_variant || !taken.contains(&ranked.identity));

        let mut order: Vec<usize> = (0..self.rules.len()).collect();
        order.sort_by_key(|&at| (&self.rules[at].specificity, self.rules[at].is_variant));
        self.set.rules.extend(order.into_iter().map(|at| std::mem::take(&mut self.rules[at].rule)));
        self.effects
    }

    fn alternative(
        &mut self,
        source: &Source<'a>,
        tree: &Node<'a>,
        shared: &mut Option<Shared<'a>>,
    ) -> Result<()> {
        if flag(source.def, "GISelShouldIgnore") {
            return Err(
                Cause::Ignored.because("it has `GISelShouldIgnore`; unset that to import it")
            );
        }
        if let Some(obstacle) = matcher::obstacle(tree, &self.leaves) {
            return Err(obstacle);
        }
        let result = source.result(&mut self.parser, tree).map_err(Failure::in_result)?;
        let Some(result) = result else { return Ok(()) };
        let (solutions, modes) = infer(&mut self.sets, tree, &result)?;
        let shared = match shared {
            Some(shared) => shared,
            None => shared.insert(self.shared(source)?),
        };

        for (number, form) in variants(tree, &solutions)?.iter().enumerate() {
            let complexity = priority::complexity(form).saturating_add(shared.added_complexity);
            for types in &solutions {
                self.parser.spend((tree.size + result.node.size) as usize)?;
                let mut rule = match self.rule(form, &result, types, &modes, shared) {
                    Ok(rule) => rule,
                    Err(skipped @ Failure::Skipped(..)) => {
                        self.fail(source.def, Some(tree), skipped)?;
                        continue;
                    }
                    Err(failure) => return Err(failure),
                };
                rule.source.priority = complexity;
                if number > 0 {
                    rule.source.pattern += ", commuted";
                }
                self.rules.push(Ranked {
                    rule,
                    specificity: priority::specificity(form),
                    is_variant: number > 0,
                    identity: (form.digest, types.mode, shared.predicates),
                });
            }
        }
        Ok(())
    }

    fn rule(
        &mut self,
        form: &Form<'_, 'a>,
        result: &Output<'a>,
        types: &Types,
        modes: &[Mode],
        shared: &Shared<'a>,
    ) -> Result<Rule> {
        let Importer { model, sets, leaves, classes: cache, checker, .. } = self;
        let (model, pools) = (*model, &mut self.set.pools);
        let mut rule = Rule { source: shared.source.clone(), ..Rule::default() };
        let (through_copies, state) = (shared.through_copies, Default::default());
        let matcher =
            Matcher { model, sets, leaves, pools, types, rule: &mut rule, through_copies, state };
        let matched = &matcher.root(form).map_err(|failure| failure.at(form.node.written))?;
        let builder = Builder {
            model,
            cache,
            leaves,
            pools,
            types,
            matched,
            rule: &mut rule,
            temps: 0,
            output_actions: Vec::new(),
        };
        builder.root(result, form.node.op.results(), checker).map_err(Failure::in_result)?;
        rule.require_safe_folds(|opcode| model.instrs.properties(opcode));

        let key = (shared.predicates, types.mode, modes.to_vec());
        if !self.feature_checks.contains_key(&key) {
            let predicates = shared.predicates.into_iter().flat_map(List::iter);
            let predicates: Vec<_> = predicates.filter_map(Value::as_def).collect();
            let mut checks = model.predicate_checks(&predicates, pools)?;
            if modes.len() > 1 {
                checks.extend(model.mode_checks(types.mode, modes, pools)?);
            }
            self.feature_checks.insert(key.clone(), checks);
        }
        // They follow the check of the root's opcode.
        rule.checks.splice(1..1, self.feature_checks[&key].iter().cloned());
        rule.checks.shrink_to_fit();
        rule.actions.shrink_to_fit();
        Ok(rule)
    }

    fn shared(&mut self, source: &Source<'a>) -> Result<Shared<'a>> {
        let def = source.def;
        let mut text = RuleSource::default();
        text.name = def.name().to_owned();
        text.location = self.location(def.location());
        text.instantiations =
            def.instantiations().into_iter().map(|at| self.location(at)).collect();
        text.pattern = source.text()?;
        Ok(Shared {
            source: text,
            predicates: def.get("Predicates").and_then(Value::as_list).filter(|it| !it.is_empty()),
            added_complexity: def.int("AddedComplexity")?,
            through_copies: flag(def, "GIIgnoreCopies"),
        })
    }

    fn fail(
        &mut self,
        def: Record<'a>,
        tree: Option<&Node<'a>>,
        failure: Failure,
    ) -> Result<(), Error> {
        let (cause, reason) = match failure {
            Failure::Skipped(cause, reason) => (cause, reason),
            Failure::Located(error) => {
                return Err(error.with_note(def.location(), "while importing this pattern"));
            }
            Failure::Malformed(mistake) if def.is_a("Instruction") => {
                return Err(mistake.within(def, &format!("in the pattern of `{def}`: ")));
            }
            Failure::Malformed(mistake) => return Err(mistake.within(def, "")),
        };
        // A pattern's variants mostly meet the same obstacle.
        if self.set.skipped[self.first_skipped..].iter().all(|known| *known.reason != reason) {
            let mut skipped = SkippedPattern::default();
            skipped.name = def.name().to_owned();
            skipped.location = self.location(def.location());
            skipped.root = tree.and_then(|tree| match &tree.op {
                Op::Node(node) => Some(node.equivalent.as_ref()?.opcode),
                Op::Intrinsic(intrinsic) => Some(intrinsic.opcode()),
                _ => None,
            });
            (skipped.cause, skipped.reason) = (self.intern(cause.text()), self.intern(&reason));
            self.set.skipped.push(skipped);
        }
        Ok(())
    }

    fn location(&mut self, at: gisel_tablegen::Location<'_>) -> Location {
        Location::new(self.intern(at.file()), at.line(), at.column())
    }

    fn intern(&mut self, text: &str) -> Arc<str> {
        self.strings.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.strings.insert(Arc::clone(&text));
            text
        })
    }
}
