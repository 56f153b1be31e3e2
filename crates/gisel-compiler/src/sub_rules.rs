//! Inlines a file's sub-rules into its rules, in the place of the hooks that they stand for.

use crate::model::{Mode, Model};
use crate::results::Checker;
use crate::rule::{Rule, RuleSet};
use gisel_bytecode::{FlatRule, HookId, Inliner, MAX_INLINED_CALLS, MAX_INLINED_OPCODES};
use gisel_tablegen::Error;
use rustc_hash::FxHashSet;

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
    let defined: Vec<_> = hooks
        .iter()
        .zip(&by_hook)
        .filter(|it| !it.1.is_empty())
        .map(|it| it.0.name.clone())
        .collect();
    set.declared_hooks.retain(|(name, _)| !defined.contains(name));

    let is_inlined: Vec<bool> = by_hook.iter().map(|cases| !cases.is_empty()).collect();
    let properties = |opcode| model.instrs.properties(opcode);
    let mut inliner = Inliner::new(set.kind, by_hook, &properties);
    let (mut checker, mut lost) = (Checker::new(model)?, Vec::new());
    for Rule { source, checks, actions } in std::mem::take(&mut set.rules) {
        let calls = checks.iter().filter_map(|it| it.hook());
        if !calls
            .chain(actions.iter().flat_map(|it| it.hooks()))
            .any(|it| is_inlined[it.0 as usize])
        {
            set.rules.push(Rule { source, checks, actions });
            continue;
        }
        let fault = |why: String| match model.records.def(&source.name) {
            Some(def) => def.error(why),
            None => Error::new(format!("{}: {why}", source.location)),
        };
        let variants = inliner.variants(FlatRule { checks, actions }).ok_or_else(|| {
            fault(format!(
                "its sub-rules call themselves, or are over the limit of {MAX_INLINED_CALLS} cases \
                 in a rule or {MAX_INLINED_OPCODES} opcodes in a table"
            ))
        })?;
        if variants.is_empty() {
            lost.push(source);
            continue;
        }
        for FlatRule { checks, actions } in variants {
            let rule = Rule { source: source.clone(), checks, actions };
            checker.check(model, Mode::DEFAULT, &rule, &[]).map_err(|defect| {
                fault(format!(
                    "with a case of its sub-rules, operand {} {}",
                    defect.render, defect.cause
                ))
            })?;
            set.rules.push(rule);
        }
    }
    let mut named: FxHashSet<String> = match lost.is_empty() {
        true => return Ok(()),
        false => set.rules.iter().map(|rule| rule.source.name.clone()).collect(),
    };
    for source in lost.into_iter().filter(|source| named.insert(source.name.clone())) {
        let why =
            "no case of a sub-rule that it calls takes its arguments and agrees with its pattern";
        set.skip(source.name, source.location, why);
    }
    Ok(())
}
