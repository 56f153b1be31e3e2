//! What a compiler implements to have its IR selected.

use crate::{Class, Inst, Ir, NewInst, Refusal, Reg, RegMerges};

/// An IR that takes the result of selection, in place or as a separate list.
///
/// The selector visits each block once, users before definitions, and each block's instructions
/// from last to first. Every instruction is settled by one call of [`keep`](Self::keep),
/// [`replace`](Self::replace) or [`remove`](Self::remove), after any calls of
/// [`insert`](Self::insert) for it. It never looks at an instruction that it has built, so [`Ir`]
/// may go on showing the original function. Those yet to be settled must stay as they are, under
/// the same handles.
pub trait SelectHost: Ir {
    /// Refuses a function that the host could not finish once it is selected, and names the
    /// instruction at fault. It is asked before [`begin`](Self::begin).
    fn admit(&self) -> Result<(), (Inst, Refusal)> {
        Ok(())
    }

    /// Starts the selection of a function, before anything is asked about it. The host may still
    /// change the function.
    fn begin(&mut self) {}

    /// Makes a virtual register with a class. Its number must be the old [`Ir::num_regs`], which
    /// grows by one.
    fn new_reg(&mut self, class: Class) -> Reg;

    /// Sets the class of `reg`. Its type and bank stay.
    fn set_class(&mut self, reg: Reg, class: Class);

    /// Adds an instruction to the output for `root`, after those already added for it. It may
    /// define a register that `root` defines, as `root` is about to go.
    fn insert(&mut self, root: Inst, new: &NewInst<'_>);

    /// Leaves `inst` out of the output: it is dead, or the instructions inserted for it do its work.
    fn remove(&mut self, inst: Inst);

    /// Adds the last instruction for `root`, and removes `root`.
    fn replace(&mut self, root: Inst, new: &NewInst<'_>) {
        self.insert(root, new);
        self.remove(root);
    }

    /// Puts `inst` in the output as it is: it is a copy, a debug value or already the target's.
    fn keep(&mut self, inst: Inst);

    /// Asks for the size of the largest call frame in the output, as llc expects it on some targets.
    fn record_call_frame_size(&mut self) {}

    /// Ends the selection of a function. `merges` names the copies in the output that are not
    /// needed. The output is right with or without them.
    fn finish(&mut self, _merges: &RegMerges) {}
}
