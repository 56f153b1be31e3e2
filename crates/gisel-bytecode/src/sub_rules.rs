//! Sub-rules: hooks that are written as rules, and are inlined wherever they are called.
//!
//! A sub-rule is a list of *cases*, each an ordinary rule with a [`Check::Defines`]. A call becomes
//! one variant of the calling rule for each case, in order. So the interpreter, `explain` and the
//! prover see only plain rules. The compiler inlines the sub-rules of the file that it compiles.
//! A *library* is a table of cases alone, which [`Table::with_sub_rules`](crate::Table::with_sub_rules)
//! inlines into a table that was compiled without them.
//!
//! The root of a case stands for the call, and its operands are the arguments: an operand, a number,
//! a type, or an instruction, which stands for its first result. To record the last operand,
//! [`Place::LAST`], gives the caller's root. A case that is `at_root` matches that root itself, as
//! any combine rule does. What a case [yields](Action::Yield) takes the place of what the hook would.

mod library;

use crate::codec::Field;
use crate::ops::{
    Action, Arg, Check, ComplexSlot, HookId, MAX_COMPLEX_SLOTS, MAX_TEMPS, MadeType, Place, Render,
    Slot, Temp, TypeRef,
};
use crate::{Formula, HookDecl, TableKind};
use alloc::{vec, vec::Vec};
use gisel_ir::{Opcode, Properties, SubReg};

/// A rule, or a case of a sub-rule, as plain bytecode.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlatRule {
    /// The conditions.
    pub checks: Vec<Check>,
    /// The result.
    pub actions: Vec<Action>,
}

/// The most calls that are inlined for one rule, over all its variants. A sub-rule that calls itself
/// comes to this limit too.
pub const MAX_INLINED_CALLS: usize = 4096;

/// The most opcodes that inlining copies for one table, in variants and on the way to them.
pub const MAX_INLINED_OPCODES: usize = 1 << 23;

/// Inlines sub-rules into the rules of one table.
pub struct Inliner<'a> {
    kind: TableKind,
    /// By hook. One without cases stays a call.
    cases: Vec<Vec<FlatRule>>,
    properties: &'a dyn Fn(Opcode) -> Properties,
    opcodes_left: usize,
}

impl<'a> Inliner<'a> {
    /// `cases` has those of the sub-rule for each hook, by its id.
    pub fn new(
        kind: TableKind,
        cases: Vec<Vec<FlatRule>>,
        properties: &'a dyn Fn(Opcode) -> Properties,
    ) -> Self {
        Inliner { kind, cases, properties, opcodes_left: MAX_INLINED_OPCODES }
    }

    /// The variants of `rule`; `None` past [`MAX_INLINED_CALLS`] or [`MAX_INLINED_OPCODES`]. The
    /// checks before its first hook stay as they are.
    pub fn variants(&mut self, rule: FlatRule) -> Option<Vec<FlatRule>> {
        let cases = |hook: HookId| {
            Some(&self.cases.get(usize::from(hook.0))?[..]).filter(|it| !it.is_empty())
        };
        if rule.first_call(&cases).is_none() {
            return Some(vec![rule]);
        }
        let (mut pending, mut done, mut calls) = (vec![rule], Vec::new(), 0);
        while let Some(mut rule) = pending.pop() {
            let Some((site, cases, args)) = rule.first_call(&cases) else {
                rule.finish(self.kind, self.properties);
                done.push(rule);
                continue;
            };
            for case in cases.iter().rev() {
                self.opcodes_left = self.opcodes_left.checked_sub(rule.size() + case.size())?;
                if let Some(variant) = rule.clone().with(site, case, &args) {
                    pending.push(variant);
                    calls += 1;
                }
            }
            (calls <= MAX_INLINED_CALLS).then_some(())?;
        }
        Some(done)
    }
}

impl core::fmt::Debug for Inliner<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Inliner").field("cases", &self.cases).finish_non_exhaustive()
    }
}

/// The slot of a case's root while its references are turned into the caller's.
const CALL: Slot = Slot(u8::MAX);

/// Where a rule calls a hook.
#[derive(Clone, Copy, PartialEq)]
enum Site {
    Check(usize),
    Action(usize),
    Render(usize, usize),
}

impl HookDecl {
    /// Whether a sub-rule that is declared so stands for the hook `call`. Where that is C++, the
    /// digests must agree, and a sub-rule without a name goes by the digest alone.
    pub fn stands_for(&self, call: &HookDecl) -> bool {
        match call.digest {
            None => self.name == call.name,
            digest => self.digest == digest && (self.name == call.name || self.name.is_empty()),
        }
    }
}

impl FlatRule {
    /// The hooks that it is a case of.
    pub fn defines(&self) -> &[HookId] {
        self.definition().map_or(&[], |(hooks, _)| hooks)
    }

    fn definition(&self) -> Option<(&[HookId], bool)> {
        self.checks.iter().find_map(|check| match check {
            Check::Defines { hooks, at_root } => Some((&hooks[..], *at_root)),
            _ => None,
        })
    }

    /// Adds the checks that make it sound to do the nested instructions at the root's place.
    ///
    /// One that is not pure must be movable, and must go away: so it, and every instruction on the
    /// way from it to the root, may have one use only.
    pub fn require_safe_folds(checks: &mut Vec<Check>, properties: impl Fn(Opcode) -> Properties) {
        let users: Vec<Place> = checks.iter().filter_map(Check::records).collect();
        let mut added = Vec::new();
        for check in &*checks {
            let Check::Opcode { inst, opcode } = *check else { continue };
            // A copy may read a physical register, and a phi belongs to its block.
            let placed = [Opcode::COPY, Opcode::G_PHI].contains(&opcode);
            let pure = properties(opcode).is_pure();
            if inst == Slot::ROOT || (pure && !placed) {
                continue;
            }
            let mut step = inst;
            while let Some(&at) = users.get(usize::from(step.0).wrapping_sub(1)).filter(|_| !pure) {
                added.push(Check::OneUse { at });
                step = at.inst;
            }
            added.push(Check::SafeToFold { inst });
        }
        for check in added {
            if !checks.contains(&check) {
                checks.push(check);
            }
        }
    }

    /// Tidies a variant in which nothing is left to inline.
    fn finish(&mut self, kind: TableKind, properties: &dyn Fn(Opcode) -> Properties) {
        // The caller and its cases were each compiled without a look at what the other matches or builds.
        let is_impure = |opcode| !properties(opcode).is_pure();
        let matches_impure =
            |check: &Check| matches!(*check, Check::Opcode { opcode, .. } if is_impure(opcode));
        if kind == TableKind::Select
            || self.actions.iter().filter_map(Action::opcode).any(is_impure)
                && self.checks.iter().any(matches_impure)
        {
            FlatRule::require_safe_folds(&mut self.checks, properties);
        }
        // Hooks may count on every other check.
        self.checks.sort_by_key(|check| check.hook().is_some());
        if self.actions.iter().any(Action::changes_function) {
            self.actions.retain(|action| *action != Action::KeepRoot);
        }
    }

    fn size(&self) -> usize {
        self.checks.len() + self.actions.iter().map(|it| it.renders().len() + 1).sum::<usize>()
    }

    fn first_call<'c>(
        &self,
        cases: &dyn Fn(HookId) -> Option<&'c [FlatRule]>,
    ) -> Option<(Site, &'c [FlatRule], Vec<Arg>)> {
        let in_check = |(at, check): (usize, &Check)| match *check {
            Check::Hook { hook, ref args } => Some((Site::Check(at), cases(hook)?, args.clone())),
            Check::Complex { hook, at: place } => {
                Some((Site::Check(at), cases(hook)?, vec![Arg::Operand { at: place }]))
            }
            _ => None,
        };
        let in_action = |(at, action): (usize, &Action)| match action {
            Action::Custom { hook, args } => Some((Site::Action(at), cases(*hook)?, args.clone())),
            _ => action.renders().iter().enumerate().find_map(|(index, render)| match render {
                Render::Custom { hook, args } => {
                    Some((Site::Render(at, index), cases(*hook)?, args.clone()))
                }
                _ => None,
            }),
        };
        let found = self.checks.iter().enumerate().find_map(in_check);
        found.or_else(|| self.actions.iter().enumerate().find_map(in_action))
    }

    /// The rule with `case` in place of the call; `None` if that can never match.
    fn with(mut self, site: Site, case: &FlatRule, args: &[Arg]) -> Option<FlatRule> {
        // The hooks of the case run where the call did, as those after it may count on them.
        let (mut later, mut is_complex) = (Vec::new(), false);
        let position = match site {
            Site::Check(at) => {
                is_complex = matches!(self.checks.remove(at), Check::Complex { .. });
                later.extend(self.checks.extract_if(at.., |check| check.hook().is_some()));
                0
            }
            Site::Action(at) | Site::Render(at, _)
                if matches!(self.actions[..at], [.., Action::Each { .. }]) =>
            {
                // What a case builds is built once, and not for each element.
                return None;
            }
            Site::Action(at) => {
                self.actions.remove(at);
                at
            }
            Site::Render(at, _) => at,
        };
        let first_complex = count_complexes(&self.checks) as u8;
        let mut actions = self.add_checks(case, args)?;
        let next_complex = count_complexes(&self.checks) as u8;
        self.checks.append(&mut later);
        (count_complexes(&self.checks) <= MAX_COMPLEX_SLOTS).then_some(())?;
        self.make_room(position, &mut actions)?;
        let yielded = match actions.pop() {
            Some(Action::Yield { operands }) => operands,
            other => {
                actions.extend(other);
                Vec::new()
            }
        };
        let renumber = |slot: &mut ComplexSlot| {
            if slot.0 >= first_complex {
                slot.0 = slot.0 - first_complex - u8::from(is_complex) + next_complex;
            }
        };
        for (at, action) in self.actions.iter_mut().enumerate() {
            splice(action, |index, render| match *render {
                _ if site == Site::Render(at, index) => Some(yielded.clone()),
                Render::Complex { slot } if is_complex && slot.0 == first_complex => {
                    Some(yielded.clone())
                }
                Render::ComplexOperand { slot, index, sub }
                    if is_complex && slot.0 == first_complex =>
                {
                    let one = yielded.get(usize::from(index))?.clone();
                    Some(vec![if sub == SubReg::NONE { one } else { one.part(sub)? }])
                }
                _ => {
                    let mut render = render.clone();
                    render.for_each(renumber);
                    Some(vec![render])
                }
            })?;
        }
        self.actions.splice(position..position, actions);
        Some(self)
    }

    /// Adds the checks of `case`, and gives its actions, both in this rule's slots.
    fn add_checks(&mut self, case: &FlatRule, args: &[Arg]) -> Option<Vec<Action>> {
        let mut slots = vec![if case.definition()?.1 { Slot::ROOT } else { CALL }];
        let complexes = count_complexes(&self.checks);
        for mut check in case.checks.iter().cloned() {
            check.for_each(|slot: &mut Slot| *slot = slots[usize::from(slot.0)]);
            if let Some(Arg::Inst { inst }) = check.records().and_then(|at| argument(args, at)) {
                slots.push(inst);
                continue;
            }
            let settled = match check {
                Check::Defines { .. } => Some(true),
                Check::NumOperands { inst: CALL, count } => Some(args.len() == count as usize),
                Check::Literal { at, value } | Check::Constant { at, value } => {
                    match argument(args, at) {
                        Some(Arg::Int { value: number }) => Some(number == value),
                        _ => None,
                    }
                }
                Check::IsImm { at } if matches!(argument(args, at), Some(Arg::Int { .. })) => {
                    Some(true)
                }
                _ => None,
            };
            if let Some(holds) = settled {
                holds.then_some(())?;
                continue;
            }
            pass_arguments(&mut check, args)?;
            let earlier = self.checks.iter().position(|other| *other == check);
            if check.records().is_some() {
                let before = &self.checks[..earlier.unwrap_or(self.checks.len())];
                let slot = before.iter().filter_map(Check::records).count() + 1;
                slots.push(Some(Slot(slot.try_into().ok()?)).filter(|&slot| slot != CALL)?);
            }
            let excludes = |other: &Check| {
                check.as_case().zip(other.as_case()).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
            };
            if self.checks.iter().any(excludes) {
                return None;
            } else if earlier.is_none() || check.hook().is_some() {
                self.checks.push(check);
            }
        }
        let mut actions = case.actions.clone();
        actions.for_each(|slot: &mut Slot| *slot = slots[usize::from(slot.0)]);
        actions.for_each(|slot: &mut ComplexSlot| slot.0 += complexes as u8);
        pass_arguments(&mut actions, args)?;
        let is_other =
            |result: &Render| matches!(result, Render::Copy { at } if at.inst != Slot::ROOT);
        let replaces_other = |action: &Action| match action {
            Action::ReplaceReg { old, .. } => old.inst != Slot::ROOT,
            Action::Build { defs, operands, .. } => {
                operands.iter().take((*defs).into()).any(is_other)
            }
            _ => false,
        };
        (!actions.iter().any(replaces_other)).then_some(actions)
    }

    /// Numbers the temporaries and types of both as they will be once `inner` stands at `position`.
    fn make_room(&mut self, position: usize, inner: &mut Vec<Action>) -> Option<()> {
        let temps = |actions: &[Action]| actions.iter().filter(|it| it.makes_temp()).count();
        let types = |actions: &[Action]| {
            actions.iter().filter(|it| matches!(it, Action::MakeType { .. })).count()
        };
        let total = |count: &dyn Fn(&[Action]) -> usize| count(&self.actions) + count(inner);
        (total(&temps).max(total(&types)) <= MAX_TEMPS).then_some(())?;
        let [first_temp, first_type] =
            [temps, types].map(|count| count(&self.actions[..position]) as u16);
        let [more_temps, more_types] = [temps, types].map(|count| count(inner) as u16);
        inner.for_each(|temp: &mut Temp| temp.0 += first_temp);
        inner.for_each(|ty: &mut MadeType| ty.0 += first_type);
        self.actions
            .for_each(|temp: &mut Temp| temp.0 += if temp.0 < first_temp { 0 } else { more_temps });
        self.actions
            .for_each(|ty: &mut MadeType| ty.0 += if ty.0 < first_type { 0 } else { more_types });
        Some(())
    }
}

fn count_complexes(checks: &[Check]) -> usize {
    checks.iter().filter(|check| matches!(check, Check::Complex { .. })).count()
}

/// What the call passes for `at`, if that is one of its operands.
fn argument(args: &[Arg], at: Place) -> Option<Arg> {
    match at {
        Place { inst: CALL, operand: Place::LAST } => Some(Arg::Inst { inst: Slot::ROOT }),
        Place { inst: CALL, operand } => args.get(usize::from(operand)).copied(),
        _ => None,
    }
}

/// Turns references to the operands of the call into its arguments; `None` if one does not suit.
fn pass_arguments(item: &mut impl Field, args: &[Arg]) -> Option<()> {
    let given = |at: Place| argument(args, at);
    // A formula asks about an instruction itself, which may have no result.
    item.for_each(|formula: &mut Formula| {
        for arg in &mut formula.args {
            if let Arg::Operand { at } = *arg
                && let Some(inst @ Arg::Inst { .. }) = given(at)
            {
                *arg = inst;
            }
        }
    });
    item.for_each(|arg: &mut Arg| {
        if let Arg::Operand { at } = *arg
            && let Some(value @ (Arg::Int { .. } | Arg::Type { .. })) = given(at)
        {
            *arg = value;
        }
    });
    item.for_each(|own: &mut TypeRef| {
        if let TypeRef::Of { at } = *own
            && let Some(Arg::Type { ty }) = given(at)
        {
            *own = ty;
        }
    });
    item.for_each(|render: &mut Render| {
        if let Render::Copy { at } | Render::ConstantAsImm { at } = *render
            && let Some(Arg::Int { value }) = given(at)
        {
            *render = Render::Imm { value };
        }
    });
    item.for_each(|place: &mut Place| match given(*place) {
        Some(Arg::Operand { at } | Arg::List { at }) => *place = at,
        Some(Arg::Inst { inst }) => *place = inst.operand(0),
        _ => {}
    });
    let mut is_whole = true;
    item.for_each(|slot: &mut Slot| is_whole &= *slot != CALL);
    is_whole.then_some(())
}

/// Replaces each render of `action` by those that `change` gives for it and its place.
fn splice(
    action: &mut Action,
    change: impl Fn(usize, &Render) -> Option<Vec<Render>>,
) -> Option<()> {
    let changed = action.renders().iter().enumerate().map(|(at, render)| change(at, render));
    let renders = changed.collect::<Option<Vec<_>>>()?.concat();
    match action {
        Action::Build { operands, .. } | Action::Yield { operands } => *operands = renders,
        Action::ReplaceReg { new: one, .. } | Action::MakeConstant { value: one, .. } => {
            [*one] = renders.try_into().ok()?;
        }
        _ => {}
    }
    Some(())
}
