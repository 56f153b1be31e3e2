//! The view through which any IR is read.

use crate::{Bank, Block, Class, Flags, Inst, MemAccess, Opcode, Operand, Reg, Type};

/// One function in SSA form, read-only.
///
/// The engine passes only handles that it got from these methods. A host that breaks a contract
/// here gets wrong code or an error, never undefined behaviour. `gisel-conform` checks them all
/// from a host's tests.
///
/// An IR with block parameters needs no phis: a parameter has no [`def`](Self::def), and a branch
/// shows its arguments as operands, which makes them uses. One instruction of the host may be shown
/// as several, such as a constant and its user for one that holds an immediate.
pub trait Ir {
    /// A bound on the numbers of the blocks.
    fn num_blocks(&self) -> usize;

    /// Each block once, the entry first.
    fn blocks(&self) -> impl Iterator<Item = Block>;

    /// The blocks to which control may pass from `block`, the targets of its branches among them.
    fn successors(&self, block: Block) -> impl Iterator<Item = Block>;

    /// The last instruction of `block`.
    fn last_inst(&self, block: Block) -> Option<Inst>;

    /// The instruction before `inst` in its block.
    fn prev_inst(&self, inst: Inst) -> Option<Inst>;

    /// The block that holds `inst`.
    fn block_of(&self, inst: Inst) -> Block;

    /// The opcode, in the numbering of the table. One that the table lacks must be numbered after
    /// all of those; it is passed through, and taken to have any effect.
    fn opcode(&self, inst: Inst) -> Opcode;

    /// How many operands `inst` has, results and implicit ones included.
    fn num_operands(&self, inst: Inst) -> usize;

    /// One operand, or `None` past the last. Results come first, and are marked as such.
    ///
    /// A generic instruction has the operands that LLVM gives its opcode, and those that share a
    /// type there have one type.
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand>;

    /// All the operands, in order.
    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        (0..self.num_operands(inst)).filter_map(move |index| self.operand(inst, index))
    }

    /// The flags of `inst`.
    fn flags(&self, _inst: Inst) -> Flags {
        Flags::NONE
    }

    /// One of the memory accesses of `inst`, or `None` past the last. A load without any is taken
    /// to be volatile, and matches no pattern that asks about its access. Its type is plain.
    fn memory(&self, _inst: Inst, _index: usize) -> Option<MemAccess> {
        None
    }

    /// A bound on the numbers of the virtual registers.
    fn num_regs(&self) -> usize;

    /// The instruction that defines `reg`; `None` for a parameter of a block or function.
    fn def(&self, reg: Reg) -> Option<Inst>;

    /// How many operands read `reg`, debug values aside, if the host can say so at once. During
    /// selection it is the count for the function as it was before, and too many is safe.
    ///
    /// With `None` the selector counts by reading the operands of other instructions.
    #[inline]
    fn known_uses(&self, _reg: Reg) -> Option<u32> {
        None
    }

    /// The [plain](Type::plain) type of `reg`, which is `s32` for an `i32` and for an `f32`;
    /// [`Type::NONE`] if it has only a class. Rules and hooks go by this.
    fn ty(&self, reg: Reg) -> Type;

    /// The type of `reg` with its kind, if the host has kinds.
    #[inline]
    fn exact_ty(&self, reg: Reg) -> Type {
        self.ty(reg)
    }

    /// The bank of `reg`. For a register with a class, it is the bank of that class.
    fn bank(&self, reg: Reg) -> Option<Bank>;

    /// The class of `reg`, once it has one.
    fn class(&self, reg: Reg) -> Option<Class>;

    /// The bits of a wide constant, least significant word first, with zeros above its width.
    fn wide_constant(&self, _id: u32) -> &[u64] {
        &[]
    }

    /// The lanes that a shuffle takes; -1 for an undefined one.
    fn shuffle_mask(&self, _id: u32) -> &[i32] {
        &[]
    }
}
