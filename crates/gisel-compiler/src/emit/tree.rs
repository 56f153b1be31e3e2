//! Builds the decision tree.

use crate::rule::Rule;
use gisel_bytecode::internal::{Block, Commit, Tail};
use gisel_bytecode::{RuleId, RuleSource};

/// The tree for `rules`, which are in rank order, and their sources by rule id.
pub(super) fn build(rules: Vec<Rule>, _optimize: bool) -> (Block, Vec<RuleSource>) {
    let mut sources = Vec::new();
    let block = |mut rule: Rule| {
        rule.checks.sort_by_key(|check| check.hook().is_some());
        let commit = Commit::new(RuleId(sources.len() as u32), rule.actions);
        sources.push(rule.source);
        Block { checks: rule.checks.into(), tail: Tail::Commit(commit) }
    };
    (
        Block {
            checks: Default::default(),
            tail: Tail::Try(rules.into_iter().map(block).collect()),
        },
        sources,
    )
}
