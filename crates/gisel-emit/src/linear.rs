//! A selected function as the register allocator takes it.
//!
//! Three things differ from the [`Function`](gisel_ir::Function) that it is built from.
//!
//! - **Values replace registers.** A copy within one register file, a low part of a register and a
//!   register with undefined upper bits are all the value that they come from, and cost nothing. A
//!   physical register that is set for an instruction, or read after one, becomes a constraint on it.
//! - **Edges have room for moves.** An edge from a block with a conditional or an indirect branch to a
//!   block with phis or with other predecessors gets a block of its own. Phis become its arguments.
//! - **Nodes group instructions.** All the branches that end a block are one node, since nothing may be
//!   put between them. Every other instruction is a node of its own.

mod constraints;
mod flow;
mod insts;
mod places;
mod plain;
mod symbols;
mod tuples;
mod values;

pub(crate) use insts::Builder;

use crate::Arg;
use crate::assembler::Flags;
use gisel_bytecode::emission::Mnemonic;
use gisel_ir::{Class, Name, Symbol, unit::Label};
use regalloc2::{Block, Inst, InstRange, Operand, PRegSet, RegClass, VReg};

/// A run in one of the lists of a [`Linear`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// From `start` to the end of `list`.
    pub(crate) fn rest_of<T>(list: &[T], start: usize) -> Span {
        Span { start: start as u32, end: list.len() as u32 }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub(crate) fn of<T>(self, list: &[T]) -> &[T] {
        &list[self.start as usize..self.end as usize]
    }
}

#[derive(Default)]
pub(crate) struct Linear {
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) ops: Vec<Op>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) operands: Vec<Operand>,
    /// Lists of successors and of predecessors.
    neighbours: Vec<Block>,
    /// Lists of parameters and of arguments.
    passed: Vec<VReg>,
    /// The first is the empty set.
    pub(crate) clobbers: Vec<PRegSet>,
    /// What instructions overwrite by their own nature, and not as calls.
    pub(crate) own_clobbers: PRegSet,
    values: usize,
    /// The registers that this function may allocate, and those of them that it need not save.
    pub(crate) allocatable: PRegSet,
    pub(crate) unsaved: PRegSet,
    pub(crate) changed_by_calls: PRegSet,
    /// For each file, the class in which whole values are moved, and the words of a spill slot.
    pub(crate) widest: [Option<Class>; 3],
    pub(crate) slot_words: [usize; 3],
    pub(crate) needs: FrameNeeds,
    pub(crate) addresses: Addresses,
}

/// What the instructions ask of the frame.
#[derive(Clone, Debug, Default)]
pub(crate) struct FrameNeeds {
    /// The number of the calling convention.
    pub(crate) convention: usize,
    pub(crate) has_calls: bool,
    /// Whether an instruction writes the register that has the return address.
    pub(crate) overwrites_return_address: bool,
    pub(crate) moves_stack_pointer: bool,
    /// Whether the frame needs more alignment than the stack is sure to have.
    pub(crate) is_realigned: bool,
    pub(crate) has_frame_pointer: bool,
    pub(crate) has_base_pointer: bool,
    /// Of all the objects.
    pub(crate) align_log2: u8,
    /// The most bytes of arguments that a call passes on the stack.
    pub(crate) outgoing: u64,
    /// Whether a call may return twice. The second return must find the spill slots as they were, so no two
    /// values then share one.
    pub(crate) calls_setjmp: bool,
}

/// What the instructions refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Addresses {
    /// See [`Code::names`](crate::Code::names).
    pub(crate) names: Vec<Name>,
    /// The constant pool, and room for the jump tables.
    pub(crate) data: Vec<u8>,
    pub(crate) data_align_log2: u8,
    /// For each entry of a jump table: the offsets in `data` of the table and of the entry, and its block.
    pub(crate) entries: Vec<(u32, u32, Block)>,
    /// For each block whose address is taken, where an indirect branch enters it.
    pub(crate) labels: Vec<(Label, Option<Block>)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockData {
    pub(crate) nodes: Span,
    successors: Span,
    predecessors: Span,
    parameters: Span,
    /// For its successor, if it has just one.
    arguments: Span,
    /// Where control goes if no branch of the last node is taken.
    pub(crate) next: Option<Block>,
    /// Where it goes if that node is a call that throws, with that block's name in the function.
    pub(crate) landing: Option<(Block, gisel_ir::Block)>,
    /// Whether that node is an indirect branch to a block whose address was taken.
    pub(crate) is_computed_goto: bool,
    pub(crate) is_cold: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node {
    pub(crate) operands: Span,
    pub(crate) ops: Span,
    clobbers: u32,
    /// Whether it overwrites just what any call does.
    pub(crate) is_call: bool,
    /// Whether it ends a block.
    ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Ending {
    #[default]
    None,
    Branch,
    /// Control leaves the function, or does not get there.
    Exit,
}

/// Something to emit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Op {
    pub(crate) kind: Kind,
    /// What it is made for.
    pub(crate) inst: gisel_ir::Inst,
    pub(crate) slots: Span,
    /// Of the time after it.
    pub(crate) flags: Flags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Emit(Mnemonic),
    /// The same for a return or a tail call, after the epilogue.
    Leave(Mnemonic),
    /// The stack grows or shrinks by the arguments of a call. It has a register to work with if that is
    /// more than a page.
    MoveStack(i32),
}

/// An operand before allocation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    /// The register of the node's operand with this number, by its name in the class.
    Allocated(u8, Class),
    Known(Arg),
    Frame(Symbol),
    Block(Block),
}

impl Node {
    pub(crate) fn is_terminator(&self) -> bool {
        self.ending != Ending::None
    }
}

impl Linear {
    /// What a block passes to its successor.
    #[inline]
    pub(crate) fn arguments(&self, block: Block) -> &[VReg] {
        self.blocks[block.index()].arguments.of(&self.passed)
    }

    #[inline]
    pub(crate) fn clobbers_of(&self, node: &Node) -> Option<PRegSet> {
        (node.clobbers != 0).then(|| self.clobbers[node.clobbers as usize])
    }
}

impl regalloc2::Function for Linear {
    fn num_insts(&self) -> usize {
        self.nodes.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    #[inline]
    fn block_insns(&self, block: Block) -> InstRange {
        let Span { start, end } = self.blocks[block.index()].nodes;
        InstRange::new(Inst(start), Inst(end))
    }

    #[inline]
    fn block_succs(&self, block: Block) -> &[Block] {
        self.blocks[block.index()].successors.of(&self.neighbours)
    }

    #[inline]
    fn block_preds(&self, block: Block) -> &[Block] {
        self.blocks[block.index()].predecessors.of(&self.neighbours)
    }

    #[inline]
    fn block_params(&self, block: Block) -> &[VReg] {
        self.blocks[block.index()].parameters.of(&self.passed)
    }

    #[inline]
    fn is_ret(&self, node: Inst) -> bool {
        self.nodes[node.index()].ending == Ending::Exit
    }

    #[inline]
    fn is_branch(&self, node: Inst) -> bool {
        self.nodes[node.index()].ending == Ending::Branch
    }

    #[inline]
    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        self.arguments(block)
    }

    #[inline]
    fn inst_operands(&self, node: Inst) -> &[Operand] {
        self.nodes[node.index()].operands.of(&self.operands)
    }

    #[inline]
    fn inst_clobbers(&self, node: Inst) -> PRegSet {
        self.clobbers[self.nodes[node.index()].clobbers as usize]
    }

    fn num_vregs(&self) -> usize {
        self.values
    }

    fn spillslot_size(&self, file: RegClass) -> usize {
        self.slot_words[file as usize]
    }
}
