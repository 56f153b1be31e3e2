//! Inlines a file's sub-rules into its rules, in the place of the hooks that they stand for.

use crate::model::{Mode, Model};
use crate::results::Checker;
use crate::rule::{Rule, RuleSet};
use gisel_bytecode::{FlatRule, HookId, MAX_INLINED_CALLS, TableKind};
use gisel_tablegen::Error;

/// `cases` are those of all the sub-rules, in order.
pub(crate) fn inline(model: &Model<'_>, set: &mut RuleSet, cases: Vec<Rule>) -> Result<(), Error> {
    if cases.is_empty() {
        return Ok(());
    }
    let hooks: Vec<_> = set.pools.hooks().collect();
    let cases: Vec<_> =
        cases.into_iter().map(|it| FlatRule { checks: it.checks, actions: it.actions }).collect();
    let cases_of = |hook| {
        let stands_for = |id: &HookId| hooks[usize::from(id.0)].stands_for(hook);
        cases.iter().filter(|case| case.defines().iter().any(stands_for)).cloned().collect()
    };
    let by_hook: Vec<Vec<FlatRule>> = hooks.iter().copied().map(cases_of).collect();
    let lookup = |hook: HookId| Some(&by_hook[usize::from(hook.0)][..]).filter(|it| !it.is_empty());
    let defined: Vec<_> = hooks
        .iter()
        .zip(&by_hook)
        .filter(|it| !it.1.is_empty())
        .map(|it| it.0.name.clone())
        .collect();
    set.declared_hooks.retain(|(name, _)| !defined.contains(name));

    let mut checker = Checker::new(model)?;
    for Rule { source, checks, actions } in std::mem::take(&mut set.rules) {
        let mut calls = checks
            .iter()
            .filter_map(|it| it.hook())
            .chain(actions.iter().flat_map(|it| it.hooks()));
        let has_calls = calls.any(|hook| lookup(hook).is_some());
        drop(calls);
        if !has_calls {
            set.rules.push(Rule { source, checks, actions });
            continue;
        }
        let fault = |why: String| match model.records.def(&source.name) {
            Some(def) => def.error(why),
            None => Error::new(format!("{}: {why}", source.location)),
        };
        let variants = FlatRule { checks, actions }.inline(&lookup).ok_or_else(|| {
            fault(format!(
                "its sub-rules call themselves, or are over the limit of {MAX_INLINED_CALLS} cases"
            ))
        })?;
        for FlatRule { checks, actions } in variants {
            let mut rule = Rule { source: source.clone(), checks, actions };
            if set.kind == TableKind::Select {
                rule.require_safe_folds(|opcode| model.instrs.properties(opcode));
                rule.checks.sort_by_key(|check| check.hook().is_some());
            }
            checker.check(model, Mode::DEFAULT, &rule, &[]).map_err(|defect| {
                fault(format!(
                    "with a case of its sub-rules, operand {} {}",
                    defect.render, defect.cause
                ))
            })?;
            set.rules.push(rule);
        }
    }
    Ok(())
}
