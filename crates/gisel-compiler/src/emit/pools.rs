//! Drops the hooks and expressions that only skipped patterns asked for.

use crate::rule::Rule;
use gisel_bytecode::{Action, Check, Expr, HookDecl, Render};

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
        for check in &mut rule.checks {
            match check {
                Check::Hook { hook, .. } | Check::Complex { hook, .. } => hooks.apply(&mut hook.0),
                Check::Features { test } | Check::Expr { test, .. } => exprs.apply(&mut test.0),
                _ => {}
            }
        }
        for action in &mut rule.actions {
            let renders = match action {
                Action::Custom { hook, .. } => {
                    hooks.apply(&mut hook.0);
                    continue;
                }
                Action::Build { operands, .. } => operands.as_mut_slice(),
                Action::ReplaceReg { new: one, .. } | Action::MakeConstant { value: one, .. } => {
                    std::slice::from_mut(one)
                }
                Action::MakeTemp { .. } | Action::Mutate { .. } | Action::Constrain { .. } => {
                    continue;
                }
            };
            for render in renders {
                match render {
                    Render::Custom { hook, .. } => hooks.apply(&mut hook.0),
                    Render::Expr { value, .. } => exprs.apply(&mut value.0),
                    _ => {}
                }
            }
        }
    }
    (hooks.finish(), exprs.finish())
}
