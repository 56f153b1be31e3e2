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

use crate::HookDecl;
use crate::codec::Field;
use crate::ops::{
    Action, Arg, Check, ComplexSlot, HookId, MAX_COMPLEX_SLOTS, MAX_TEMPS, MadeType, Place, Render,
    Slot, Temp, TypeRef,
};
use alloc::{vec, vec::Vec};
use gisel_ir::SubReg;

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

/// The slot of a case's root while its references are turned into the caller's.
const CALL: Slot = Slot(u8::MAX);

/// Where a rule calls a hook.
#[derive(Clone, Copy)]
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

    /// Its variants once each call of a hook that has `cases` is inlined; `None` past
    /// [`MAX_INLINED_CALLS`]. The checks before its first hook stay as they are.
    pub fn inline<'c>(
        self,
        cases: &dyn Fn(HookId) -> Option<&'c [FlatRule]>,
    ) -> Option<Vec<FlatRule>> {
        let (mut pending, mut done, mut calls) = (vec![self], Vec::new(), 0);
        while let Some(mut rule) = pending.pop() {
            let Some((site, cases, args)) = rule.first_call(cases) else {
                // Hooks may count on every other check.
                rule.checks.sort_by_key(|check| check.hook().is_some());
                if rule.actions.iter().any(Action::changes_function) {
                    rule.actions.retain(|action| *action != Action::KeepRoot);
                }
                done.push(rule);
                continue;
            };
            let variants =
                cases.iter().rev().filter_map(|case| rule.clone().with(site, case, &args));
            let before = pending.len();
            pending.extend(variants);
            calls += pending.len() - before;
            (calls <= MAX_INLINED_CALLS).then_some(())?;
        }
        Some(done)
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
        let mut complex = None;
        let position = match site {
            Site::Check(at) => {
                if let Check::Complex { .. } = self.checks.remove(at) {
                    complex = Some(ComplexSlot(count_complexes(&self.checks[..at]) as u8));
                }
                0
            }
            Site::Action(at) => {
                self.actions.remove(at);
                at
            }
            // What a renderer builds is built once, and not for each element.
            Site::Render(at, _) if matches!(self.actions[..at], [.., Action::Each { .. }]) => {
                return None;
            }
            Site::Render(at, _) => at,
        };
        let mut actions = self.add_checks(case, args)?;
        self.make_room(position, &mut actions)?;
        let yielded = match actions.pop() {
            Some(Action::Yield { operands }) => operands,
            other => {
                actions.extend(other);
                Vec::new()
            }
        };
        if let Site::Render(at, index) = site {
            splice(&mut self.actions[at], |place, render| {
                Some(if place == index { yielded.clone() } else { vec![render.clone()] })
            })?;
        }
        if let Some(slot) = complex {
            for action in &mut self.actions {
                splice(action, |_, render| instead_of_complex(render, slot, &yielded))?;
            }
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
        (count_complexes(&self.checks) <= MAX_COMPLEX_SLOTS).then_some(())?;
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
        Some(Arg::Operand { at }) => *place = at,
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

/// What `render` becomes once the complex pattern in slot `gone` is known to yield `yielded`.
fn instead_of_complex(
    render: &Render,
    gone: ComplexSlot,
    yielded: &[Render],
) -> Option<Vec<Render>> {
    let mut render = render.clone();
    match render {
        Render::Complex { slot } if slot == gone => return Some(yielded.into()),
        Render::ComplexOperand { slot, index, sub } if slot == gone => {
            render = yielded.get(usize::from(index))?.clone();
            if sub != SubReg::NONE {
                render = render.part(sub)?;
            }
        }
        _ => render.for_each(|slot: &mut ComplexSlot| slot.0 -= u8::from(*slot > gone)),
    }
    Some(vec![render])
}
