//! Finds the best earlier rule that passes a test, without trying each one.
//!
//! The rules are the leaves of a binary tree, sorted so that similar ones are neighbours. Each node
//! has a summary of the rules that were inserted below it, and their best score. A search passes over
//! a node whose summary shows that no rule there can pass, or whose score cannot beat the best so far.

/// What holds of every rule in a group. That of a single rule also gives its place among the leaves.
pub(super) trait Summary: Clone + Ord {
    /// Weakens it to hold of the rules of `other` too.
    fn widen(&mut self, other: &Self);
}

#[derive(Clone)]
struct Node<S> {
    summary: S,
    score: usize,
    /// The rule with that score.
    rule: usize,
}

pub(super) struct Index<'a, S> {
    of_rules: &'a [S],
    /// The node of each rule.
    leaves: Vec<usize>,
    /// The root is at 1, and the children of `n` at `2n` and `2n + 1`.
    nodes: Vec<Option<Node<S>>>,
}

impl<'a, S: Summary> Index<'a, S> {
    /// An empty index, with room for the rules that have these summaries.
    pub(super) fn new(of_rules: &'a [S]) -> Self {
        let mut sorted: Vec<usize> = (0..of_rules.len()).collect();
        sorted.sort_by_key(|&rule| &of_rules[rule]);
        let (first_leaf, mut leaves) = (sorted.len().next_power_of_two(), vec![0; sorted.len()]);
        (first_leaf..).zip(sorted).for_each(|(leaf, rule)| leaves[rule] = leaf);
        Index { of_rules, leaves, nodes: vec![None; 2 * first_leaf] }
    }

    pub(super) fn insert(&mut self, rule: usize, score: usize) {
        let (summary, mut at) = (&self.of_rules[rule], self.leaves[rule]);
        while at > 0 {
            let node = self.nodes[at].get_or_insert_with(|| Node {
                summary: summary.clone(),
                score,
                rule,
            });
            node.summary.widen(summary);
            (node.score, node.rule) = (node.score, node.rule).max((score, rule));
            at /= 2;
        }
    }

    /// The rule with the highest score, from `least` up, that `passes`. `may_pass` must hold of
    /// every summary that covers such a rule.
    pub(super) fn best(
        &self,
        mut least: usize,
        may_pass: impl Fn(&S) -> bool,
        passes: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (mut pending, mut best) = (vec![1], None);
        while let Some(at) = pending.pop() {
            let Some(node) = &self.nodes[at] else { continue };
            if node.score < least || !may_pass(&node.summary) {
                continue;
            }
            if at < self.nodes.len() / 2 {
                let mut children = [2 * at, 2 * at + 1];
                children.sort_by_key(|&child| self.nodes[child].as_ref().map(|node| node.score));
                pending.extend(children);
            } else if passes(node.rule) {
                (best, least) = (Some(node.rule), node.score + 1);
            }
        }
        best
    }
}
