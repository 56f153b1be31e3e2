//! Drops the hooks and expressions that only skipped patterns asked for.

use crate::rule::Rule;
use gisel_bytecode::{Expr, ExprId, Field, HookDecl, HookId};
use std::any::Any;

/// Gives items new ids in the order of their first use.
struct Renumbering<T> {
    old: Vec<T>,
    ids: Vec<Option<u16>>,
    new: Vec<T>,
}

impl<T: Clone> Renumbering<T> {
    fn new(old: Vec<T>) -> Self {
        Renumbering { ids: vec![None; old.len()], old, new: Vec::new() }
    }

    fn apply(&mut self, id: &mut u16) {
        let at = usize::from(*id);
        *id = *self.ids[at].get_or_insert_with(|| {
            self.new.push(self.old[at].clone());
            (self.new.len() - 1) as u16
        });
    }

    /// A pool that has outgrown its ids stays whole, so that loading refuses it.
    fn finish(self) -> Vec<T> {
        if self.old.len() > 1 << 16 { self.old } else { self.new }
    }
}

pub(super) fn keep_used(
    rules: &mut [Rule],
    hooks: Vec<HookDecl>,
    exprs: Vec<Expr>,
) -> (Vec<HookDecl>, Vec<Expr>) {
    let (mut hooks, mut exprs) = (Renumbering::new(hooks), Renumbering::new(exprs));
    for rule in rules {
        let mut renumber = |part: &mut dyn Any| {
            if let Some(HookId(id)) = part.downcast_mut() {
                hooks.apply(id);
            } else if let Some(ExprId(id)) = part.downcast_mut() {
                exprs.apply(id);
            }
        };
        rule.checks.visit(&mut renumber);
        rule.actions.visit(&mut renumber);
    }
    (hooks.finish(), exprs.finish())
}
