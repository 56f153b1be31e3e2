//! `!cond`, and which of its arms are evaluated.
//!
//! An arm that is not taken has no say in the value, but evaluating it can make anonymous records,
//! whose numbers are visible. So we evaluate the arms that the followed release of llvm-tblgen
//! does. Such an arm must not make a file fail, though: if one does, [`crate::parse`] starts over
//! with [`Evaluator::skips_untaken_arms`].

use super::Evaluator;
use super::fold::Folded;
use super::resolve::Env;
use crate::Error;
use crate::error::Result;
use crate::store::{Store, TypeId, ValueId};

impl Store {
    /// The value of the first arm that holds, if those before it are known not to.
    pub(super) fn choose(&self, arms: &[ValueId]) -> Folded {
        for arm in arms.chunks(2) {
            match self.values.to_int(arm[0]) {
                None => return Ok(None),
                Some(0) => {}
                Some(_) => return Ok(Some(arm[1])),
            }
        }
        Err(Error::new("no condition of a `!cond` is true"))
    }
}

impl Evaluator {
    #[inline(never)]
    pub(super) fn resolve_cond(&mut self, cond: ValueId, env: &Env<'_>) -> Result<ValueId> {
        let node = *self.store.values.node(cond);
        let stops = self.skips_untaken_arms || self.store.values.dialect.cond_stops();
        let (mark, mut after_true_arm) = (self.scratch.len(), false);
        self.steps += node.range().len() / 4;
        for position in node.range().step_by(2) {
            if after_true_arm && stops {
                break;
            }
            let test = self.resolve_in_arm(position, after_true_arm, env)?;
            let holds = self.store.values.to_int(test).map(|int| int != 0);
            if holds == Some(false) && self.skips_untaken_arms {
                continue;
            }
            let untaken = after_true_arm || holds == Some(false);
            let value = self.resolve_in_arm(position + 1, untaken, env)?;
            self.scratch.extend([test, value]);
            after_true_arm |= holds == Some(true);
        }
        if self.scratch[mark..] == *self.store.values.operands(cond) {
            return self.rebuild(cond, false, mark);
        }
        let chosen = self.store.choose(&self.scratch[mark..])?;
        let Some(chosen) = chosen else { return self.rebuild(cond, true, mark) };
        self.scratch.truncate(mark);
        self.convert_choice(chosen, node.ty)
    }

    fn resolve_in_arm(&mut self, position: usize, untaken: bool, env: &Env<'_>) -> Result<ValueId> {
        let resolved = self.resolve(self.store.values.operand_at(position), env);
        self.failed_in_untaken_arm |= untaken && resolved.is_err();
        resolved
    }

    /// The chosen value, as the type that the arms have in common.
    pub(super) fn convert_choice(&mut self, value: ValueId, ty: TypeId) -> Result<ValueId> {
        let converted = match self.convert(value, ty)? {
            None => self.cast(value, ty)?,
            converted => converted,
        };
        converted.ok_or_else(|| {
            let (value, ty) = (self.store.quote_typed(value), self.store.type_name(ty));
            Error::new(format!("`!cond` chose {value}, which is not of type `{ty}`"))
        })
    }
}
