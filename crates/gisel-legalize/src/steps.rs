//! Carries out the plan for one instruction. Where its action does not apply, the next best is tried.

use crate::plan::{Action, Plan};
use crate::roles::{self, Extension, Role};
use crate::sweep::Run;
use crate::{LegalizeError, RuleSet, Step};
use gisel_vm::ir::{Family, InstForm, Ir, Opcode as O, Query, Type};
use gisel_vm::rewrite::Aim;

impl Run<'_, '_> {
    /// `None` if nothing applies.
    #[inline]
    pub(crate) fn step(&mut self, form: &InstForm, plan: Plan) -> Option<Step> {
        // An observer also hears of the rules that are off.
        if (plan.tries_own_rules || self.watch.is_some() && plan.action != Action::Keep)
            && let Some(step) = self.apply(RuleSet::Target, Aim::Expand)
        {
            return Some(step);
        }
        match plan.action {
            Action::Keep => None,
            _ if crate::artifacts::is_artifact(form.opcode) => {
                self.lower_artifact(form, plan.action)
            }
            Action::Retype(_, Role::Integer, to) => self.expand(form, Aim::Widen(to.element())),
            Action::Retype(index, role, to) => self.retype(form, index, role, to),
            Action::Narrow => self.narrow(form),
            Action::Split(lanes) => self.split(form, lanes),
            Action::Pad(lanes) => self.pad(form, lanes),
            Action::Expand => self.expand_by_code(form).or_else(|| self.expand(form, Aim::Expand)),
            Action::Call => self.call_library(form),
        }
    }

    fn narrow(&mut self, form: &InstForm) -> Option<Step> {
        let (opcode, ty) = (form.opcode, form.types[0]);
        if ty.is_scalar() && ty.element_bits() % 2 == 0 {
            let half = Type::scalar(ty.element_bits() / 2);
            if roles::is_bitwise(opcode) {
                self.in_pieces(2, |index, _| (index == 0).then_some(half));
                return Some(Step::Narrow);
            } else if opcode == O::G_CONSTANT {
                return self.join_halves();
            }
        }
        // One call is better than the several that the halves of a product would make.
        let calls = opcode == O::G_MUL && !self.legalizer.machine().supports(opcode, &[], None);
        let call = calls.then(|| self.call_library(form)).flatten();
        call.or_else(|| self.expand_by_code(form)).or_else(|| self.expand(form, Aim::Narrow))
    }

    /// The expansions that a rule cannot say.
    fn expand_by_code(&mut self, form: &InstForm) -> Option<Step> {
        match form.opcode.family() {
            Family::Load | Family::Store => self.expand_access(form),
            Family::BulkMemory => self.expand_inline_copy(),
            Family::Parts => self.expand_lanes(form),
            Family::Stack => self.expand_stack(form),
            Family::Hint => self.finish([self.f.reg(self.root, 1)?]),
            _ if form.opcode == O::G_BITCAST => self.expand_bitcast(form),
            _ => None,
        }
    }

    /// Tries the library's rules, and then all that is left: lanes, a call, a loop.
    fn expand(&mut self, form: &InstForm, aim: Aim) -> Option<Step> {
        // The rules take a truth value to have one bit.
        let is_wide_boolean = |&(index, ty): &(u8, &Type)| {
            ty.element_bits() > 1 && Role::of(form.opcode, index.into()) == Role::Boolean
        };
        if let Some((index, ty)) = (0..).zip(form.types()).find(is_wide_boolean) {
            return self.retype(form, index, Role::Boolean, ty.with_element(Type::scalar(1)));
        }
        if let Some(step) = self.unify_types(form).and_then(|()| self.apply(RuleSet::Library, aim))
        {
            return Some(step);
        }
        if self.fault.is_some() {
            return None;
        } else if form.types().iter().any(|ty| ty.is_vector()) {
            return self.split(form, 1);
        }
        // The rotation of an odd width takes a remainder. That is no reason for a machine that cannot
        // divide to need a library.
        if form.opcode == O::G_UREM
            && !roles::divides(self.f.opcode(self.f.origin(self.root)))
            && !self.legalizer.machine().supports(O::G_UDIV, &[], None)
        {
            return self.expand_to_loop(form);
        }
        let converts = matches!(form.opcode, O::G_FPTOSI | O::G_FPTOUI | O::G_SITOFP | O::G_UITOFP);
        self.call_library(form).or_else(|| match converts {
            // The integer is wider than any that compiler-rt converts.
            true if self.fault.is_none() => self.apply(RuleSet::Library, Aim::Narrow),
            _ => self.expand_to_loop(form),
        })
    }

    /// The rules take a shift amount or a count of bits to have the type of the value.
    fn unify_types(&mut self, form: &InstForm) -> Option<()> {
        let (opcode, [first, second, _]) = (form.opcode, form.types);
        let is_plain = opcode.family() != Family::Integer || second.is_none() || first == second;
        if is_plain || matches!(opcode, O::G_SCMP | O::G_UCMP) {
            return Some(());
        }
        let (index, to) = if roles::counts_bits(opcode) { (0, second) } else { (1, first) };
        self.retype(form, index, Role::Number(Extension::Zero), to).map(drop)
    }

    pub(crate) fn apply(&mut self, set: RuleSet, aim: Aim) -> Option<Step> {
        let rules = self.legalizer.rules(set)?;
        let (root, scratch) = ((self.root, aim), &mut self.work.rewriting);
        let fired = match &mut self.watch {
            Some(watch) => watch.rewrite(self.f, (rules, set), root, scratch),
            None if !rules.has_rules_for(self.f.opcode(self.root)) => return None,
            None => rules.rewrite_one(self.f, root, scratch, None),
        };
        let rule = fired.map_err(|error| self.fault = Some(LegalizeError::Rule(error))).ok()??;
        Some(Step::Rule { set, rule })
    }

    /// Ends an expansion that has these results.
    pub(crate) fn finish<const N: usize>(&mut self, results: [gisel_vm::Reg; N]) -> Option<Step> {
        self.replace_results(&results);
        Some(Step::Expand)
    }
}
