//! What a compiler implements to have its IR combined.

use crate::{Bank, Flags, FloatFormat, Inst, Ir, NewInst, Operand, Reg, Type};

/// A place in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before this instruction.
    Before(Inst),
    /// Just after it.
    After(Inst),
}

/// What a function's arithmetic does with denormal floats, as inputs and as results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DenormalMode {
    /// They are numbers like any others.
    #[default]
    Ieee,
    /// Some may be taken for a zero of the same sign.
    PreserveSign,
    /// Some may be taken for a zero of either sign, or the mode is known only at run time.
    Other,
}

/// A function that the combiner can change.
///
/// The combiner copies the function once, through [`Ir`], and keeps use lists and order itself. It
/// then tells the host of each rewrite: new registers, new instructions, changed operands, and last
/// the instructions to remove. Blocks and their successors never change.
pub trait CombineHost: Ir {
    /// The [`Function`](crate::Function) that this host keeps its instructions in, if it has one. That
    /// is then changed directly, and none of the methods that edit are called. By then its virtual
    /// registers must not be marked as killed or dead, as a rewrite may add a use after the last.
    fn as_function(&mut self) -> Option<&mut crate::Function> {
        None
    }

    /// Starts the combining of a function, before anything is asked about it.
    fn begin_combining(&mut self) {}

    /// Makes a virtual register. Its number must be the old [`Ir::num_regs`], which grows by one.
    fn new_typed_reg(&mut self, ty: Type, bank: Option<Bank>) -> Reg;

    /// Adds an instruction, with the source location of `origin`. It may define a register whose
    /// old definition is about to be removed.
    fn insert_at(&mut self, at: Position, origin: Inst, new: &NewInst<'_>) -> Inst;

    /// Removes an instruction.
    fn erase(&mut self, inst: Inst);

    /// Puts `new` in the place of `old`, and gives its handle, which may be the same.
    fn replace_inst(&mut self, old: Inst, new: &NewInst<'_>) -> Inst {
        let inst = self.insert_at(Position::Before(old), old, new);
        self.erase(old);
        inst
    }

    /// Changes one operand.
    fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand);

    /// Changes the flags of an instruction. A host that shows any [`Ir::flags`] must implement it.
    fn set_flags(&mut self, _inst: Inst, _flags: Flags) {}

    /// An id for [`Ir::wide_constant`]. Without one, rewrites that need it are not made.
    fn add_wide_constant(&mut self, _words: &[u64]) -> Option<u32> {
        None
    }

    /// An id for [`Ir::shuffle_mask`]. Without one, rewrites that need it are not made.
    fn add_shuffle_mask(&mut self, _lanes: &[i32]) -> Option<u32> {
        None
    }

    /// The function's mode for `Single`, and for `Double`, which stands for all other formats.
    fn denormal_mode(&self, _format: FloatFormat) -> DenormalMode {
        DenormalMode::Ieee
    }

    /// At the end, `inst` is a debug value that names a register without a definition: it was dead
    /// and is gone. Debug values have followed each register that was replaced.
    fn repair_debug_value(&mut self, _inst: Inst) {}

    /// Ends the combining of a function.
    fn finish_combining(&mut self) {}
}
