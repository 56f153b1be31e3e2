//! What a compiler implements to have its IR matched and selected.

use crate::{Block, Inst, Operand, Refusal, Reg, RegMerges};
use gisel_bytecode::{AtomicOrdering, Bank, Class, Flags, Opcode, Type};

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
    /// to be volatile, and matches no pattern that asks about its access.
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

    /// The type of `reg`; [`Type::NONE`] if it has only a class.
    fn ty(&self, reg: Reg) -> Type;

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

    /// Ends the selection of a function. `merges` names the copies in the output that are not
    /// needed. The output is right with or without them.
    fn finish(&mut self, _merges: &RegMerges) {}
}

/// An instruction to add. It takes its source location from the instruction that it is for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NewInst<'a> {
    /// Its opcode.
    pub opcode: Opcode,
    /// All its operands: results, inputs, then implicit ones.
    pub operands: &'a [Operand],
    /// Its flags.
    pub flags: Flags,
    /// Its memory accesses.
    pub memory: &'a [Memory],
}

impl<'a> NewInst<'a> {
    /// An instruction without flags or memory accesses.
    #[inline]
    pub fn new(opcode: Opcode, operands: &'a [Operand]) -> NewInst<'a> {
        NewInst { opcode, operands, flags: Flags::NONE, memory: &[] }
    }

    /// The same with these flags.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> NewInst<'a> {
        NewInst { flags, ..self }
    }

    /// The same with these memory accesses.
    #[inline]
    pub fn with_memory(self, memory: &'a [Memory]) -> NewInst<'a> {
        NewInst { memory, ..self }
    }
}

/// Where a new instruction's memory accesses come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// All those of an instruction that is still in the function.
    Of(Inst),
    /// The first of such an instruction, moved by some bytes and with another type. What was known
    /// of the value or its aliases holds no more.
    Moved(Inst, i64, Type),
    /// As [`Memory::Moved`], for the access with this index. Only rewrites of `G_MEMCPY` and its kin
    /// ask for it.
    Part(Inst, u8, i64, Type),
    /// An invariant load from the global offset table.
    Got(Type),
    /// An invariant load from the constant pool.
    ConstantPool(Type),
    /// An invariant load from a jump table.
    JumpTable(Type),
}

/// What is known of one memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemAccess {
    /// What is read or written; [`Type::NONE`] if even its size is unknown.
    pub ty: Type,
    /// The address is a multiple of 2 to this power.
    pub align_log2: u8,
    /// Its ordering; for a compare-and-exchange, both [merged](AtomicOrdering::merged).
    pub ordering: AtomicOrdering,
    /// Whether it is volatile.
    pub volatile: bool,
    /// Whether the memory never changes and can always be read.
    pub invariant: bool,
    /// The address space.
    pub address_space: u32,
}

impl MemAccess {
    /// An ordinary access in address space 0, of unknown alignment.
    #[inline]
    pub const fn new(ty: Type) -> MemAccess {
        let ordering = AtomicOrdering::NotAtomic;
        MemAccess {
            ty,
            align_log2: 0,
            ordering,
            volatile: false,
            invariant: false,
            address_space: 0,
        }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub fn is_simple(&self) -> bool {
        !self.volatile && self.ordering == AtomicOrdering::NotAtomic
    }
}
