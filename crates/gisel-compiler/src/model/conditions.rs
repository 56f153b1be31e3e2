//! From `Predicate` defs and hardware modes to checks.

use super::{Mode, Model};
use crate::cxx::{self, Formula};
use crate::rule::Pools;
use gisel_bytecode::{Check, Expr, HookDecl, HookId, HookKind};
use gisel_ir::Feature;
use gisel_tablegen::{Error, Record};

/// A `Predicate` def, compiled.
#[derive(Debug)]
pub(super) struct Condition {
    /// What it asks of the features, unless that is nothing. With a hook, it is not enough.
    test: Option<Expr>,
    /// With the reason why the code is not compiled.
    hook: Option<(HookDecl, cxx::Impure)>,
}

impl Condition {
    pub(super) fn new(def: Record<'_>, subtarget: &cxx::Subtarget) -> Result<Condition, Error> {
        let code = def.value("CondString")?.as_str().unwrap_or("");
        let digest = cxx::digest(code);
        // The number of an anonymous def changes with every edit above it.
        let name =
            if def.is_anonymous() { format!("predicate_{digest:x}") } else { def.to_string() };
        let (test, hook) = match cxx::condition(&name, code, subtarget) {
            Ok(test) => (Some(test), None),
            Err(why) => {
                let test = cxx::necessary_condition(&name, code, subtarget);
                (test, Some((hook(name, digest), why)))
            }
        };
        Ok(Condition { test: test.filter(|test| !cxx::is_always_true(test)), hook })
    }
}

fn hook(name: String, digest: u64) -> HookDecl {
    let mut decl = HookDecl::new(name, HookKind::Predicate, Vec::new());
    decl.digest = Some(digest);
    decl
}

impl<'a> Model<'a> {
    fn condition(&self, def: Record<'a>) -> Result<&Condition, Error> {
        self.conditions.get(&def).ok_or_else(|| def.error(format!("`{def}` is not a `Predicate`")))
    }

    /// The checks for a list of `Predicate` defs: feature tests, and hooks for the rest.
    pub(crate) fn predicate_checks(
        &self,
        predicates: &[Record<'a>],
        pools: &mut Pools,
    ) -> Result<Vec<Check>, Error> {
        let mut checks = Vec::new();
        for &def in predicates {
            let Condition { test, hook } = self.condition(def)?;
            checks.extend(test.clone().map(|test| Check::Features { test: pools.expr(test) }));
            if let Some((decl, why)) = hook {
                let hook = pools.hook(decl.clone());
                pools.explain_hook(hook, def, why);
                checks.push(call(hook));
            }
        }
        checks.sort();
        checks.dedup();
        Ok(checks)
    }

    /// The checks that the subtarget is in `mode`.
    ///
    /// `among` has the modes for which the pattern has a variant. The default mode's variant is
    /// for whenever none of the others applies.
    pub(crate) fn mode_checks(
        &self,
        mode: Mode,
        among: &[Mode],
        pools: &mut Pools,
    ) -> Result<Vec<Check>, Error> {
        if mode != Mode::DEFAULT {
            return self.predicate_checks(&self.modes.predicates(mode)?, pools);
        }
        let mut checks = Vec::new();
        for (other, def) in among.iter().filter_map(|&m| Some((m, self.modes.record(m)?))) {
            let (mut tests, mut code, mut refusal) = (Vec::new(), String::new(), None);
            for predicate in self.modes.predicates(other)? {
                let Condition { test, hook } = self.condition(predicate)?;
                tests.extend(test.clone().map(Formula::Test));
                refusal = refusal.or(hook.as_ref().map(|(_, why)| why.clone()));
                code += &format!("({}\n)", predicate.value("CondString")?.as_str().unwrap_or(""));
            }
            let test = Formula::All(tests).negated().to_expr(&format!("not {def}"));
            match refusal.map_or(test, Err) {
                Ok(test) if cxx::is_always_true(&test) => {}
                Ok(test) => checks.push(Check::Features { test: pools.expr(test) }),
                Err(why) => {
                    let hook = pools.hook(hook(format!("Not{def}"), cxx::digest(&code)));
                    pools.explain_hook(hook, def, &why);
                    checks.push(call(hook));
                }
            }
        }
        Ok(checks)
    }

    /// The features that the `Predicates` of a def ask for, which may ask nothing else.
    pub(crate) fn required_features(&self, def: Record<'a>) -> Result<Vec<Feature>, Error> {
        self.conjunction(&def.defs("Predicates")?)?.map_err(|predicate| {
            def.error(format!(
                "a predicate here may only ask that features be on, and `{predicate}` does more; \
                 write one def for each alternative"
            ))
        })
    }

    /// The features that put the subtarget in a mode, if it is that simple.
    pub(super) fn features_of_mode(&self, mode: Mode) -> Result<Option<Vec<Feature>>, Error> {
        Ok(self.conjunction(&self.modes.predicates(mode)?)?.ok())
    }

    /// The inner error is the first predicate that is no conjunction of features.
    fn conjunction(
        &self,
        predicates: &[Record<'a>],
    ) -> Result<Result<Vec<Feature>, Record<'a>>, Error> {
        let mut features = Vec::new();
        for &def in predicates {
            let Condition { test, hook } = self.condition(def)?;
            let needed = test.as_ref().map_or(Some(Vec::new()), cxx::as_conjunction);
            match needed.filter(|_| hook.is_none()) {
                Some(needed) => features.extend(needed),
                None => return Ok(Err(def)),
            }
        }
        features.sort();
        features.dedup();
        Ok(Ok(features))
    }
}

fn call(hook: HookId) -> Check {
    Check::Hook { hook, args: Vec::new() }
}
