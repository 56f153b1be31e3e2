//! What a hook can see while matching.

use super::Linked;
use super::uses::UseCounts;
use crate::checks::bank_of;
use crate::{Inst, Ir, Operand, Reg};
use core::ops::Deref;
use gisel_ir::{Bank, Class, Features, Target, Type, check_fold, is_removable};

/// The function being selected, read-only, with what the selector knows of it.
///
/// It dereferences to the host, so the methods of [`Ir`] and [`Query`](crate::Query) are at hand.
/// The root and all that it depends on are still generic; its users may not be.
pub struct Context<'a, H> {
    pub(super) host: &'a H,
    pub(super) linked: &'a Linked,
    pub(super) uses: &'a UseCounts,
    pub(super) root: Inst,
}

impl<H> Clone for Context<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Copy for Context<'_, H> {}

impl<H> Deref for Context<'_, H> {
    type Target = H;

    #[inline]
    fn deref(&self) -> &H {
        self.host
    }
}

impl<'a, H: Ir> Context<'a, H> {
    /// The instruction being selected.
    #[inline]
    pub fn root(&self) -> Inst {
        self.root
    }

    /// The table's target.
    #[inline]
    pub fn target(&self) -> &'a Target {
        self.linked.program.table().target()
    }

    /// The features that the table was linked for.
    #[inline]
    pub fn features(&self) -> &'a Features {
        self.linked.program.features()
    }

    /// How many operands read `reg`, debug values aside, or more: the answer is never too low for a
    /// result of the root. For another register, counting may stop at 2.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> u32 {
        self.uses.get(self.host, &self.linked.program, self.root, reg)
    }

    /// The bank of a virtual or physical register.
    #[inline]
    pub fn bank_of(&self, operand: Operand) -> Option<Bank> {
        bank_of(self.host, self.target(), operand)
    }

    /// The class that a register of this bank and type gets when nothing constrains it.
    pub fn default_class(&self, bank: Bank, ty: Type) -> Option<Class> {
        self.linked.classes.default_for(bank, ty)
    }

    /// Whether the root may do the work of `inst`, which defines something that it reads. That
    /// holds of a pure instruction, and of a plain load with one use and nothing in its way.
    pub fn can_fold(&self, inst: Inst) -> bool {
        let properties = self.target().properties(self.host.opcode(inst));
        is_removable(self.host, inst, properties)
            && check_fold(self.host, self.target(), |reg| self.use_count(reg), inst, self.root)
                .is_ok()
    }
}
