//! The combiner's own picture of a function, with use lists and an order within each block.
//!
//! Registers and blocks have the host's numbers; instructions have their own. Working on one
//! compact form keeps the helpers free of type parameters, and asks little of a host.

mod constants;
mod dominators;
mod flow;
mod import;
mod uses;

pub(crate) use constants::ConstantCache;
pub(crate) use uses::Link;

use crate::screen::{Kind, Origin, Origins, SieveId, WINDOW};
use crate::{DenormalMode, Position};
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell};
use core::ops::Range;
use gisel_vm::ir::is_removable;
use gisel_vm::{
    Bank, Block, Class, Flags, Inst, Ir, MemAccess, Opcode, Operand, Properties, Reg, Type,
};

/// Ends a list, or stands for no instruction or register.
pub(crate) const NONE: u32 = u32::MAX;
/// The distance between the ranks of neighbours at first.
const RANK_GAP: u64 = 1 << 30;

/// An instruction. A debug value is one too, but is in no block's list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) opcode: Opcode,
    /// 0 once it is out of the function.
    pub(crate) sieve: SieveId,
    /// That of its opcode.
    pub(crate) origin: Origin,
    pub(crate) queued: bool,
    /// It is erased, or the plan will erase it.
    pub(crate) erased: bool,
    pub(crate) properties: Properties,
    pub(crate) flags: Flags,
    pub(crate) first_operand: u32,
    pub(crate) operands: u32,
    pub(crate) first_access: u32,
    pub(crate) accesses: u16,
    pub(crate) block: Block,
    pub(crate) prev: u32,
    pub(crate) next: u32,
    /// The host's name for it.
    pub(crate) host: Inst,
    /// Rises through a block.
    pub(crate) rank: u64,
}

impl Node {
    /// One that is in no list, and has no flags or accesses.
    #[inline(always)]
    pub(crate) const fn new(
        opcode: Opcode,
        kind: Kind,
        slots: Range<usize>,
        block: Block,
        host: Inst,
    ) -> Node {
        Node {
            opcode,
            sieve: kind.sieve,
            origin: kind.origin,
            queued: false,
            erased: false,
            properties: kind.properties,
            flags: Flags::NONE,
            first_operand: slots.start as u32,
            operands: (slots.end - slots.start) as u32,
            first_access: 0,
            accesses: 0,
            block,
            prev: NONE,
            next: NONE,
            host,
            rank: 0,
        }
    }

    #[inline]
    pub(crate) fn is_debug(&self) -> bool {
        self.properties.contains(Properties::DEBUG)
    }

    /// Its operands, in the pool.
    #[inline]
    pub(crate) fn slots(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operands as usize
    }
}

/// A virtual register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub(crate) ty: Type,
    pub(crate) def: u32,
    pub(crate) first_use: u32,
    /// Debug values aside.
    pub(crate) uses: u32,
    /// What the plan replaces it by.
    pub(crate) replacement: u32,
    pub(crate) bank: Option<Bank>,
    pub(crate) class: Option<Class>,
    /// Whether it is among [`Graph::shifted`].
    pub(crate) is_shifted: bool,
}

impl Value {
    #[inline]
    pub(crate) const fn new(ty: Type, bank: Option<Bank>, class: Option<Class>) -> Value {
        Value {
            ty,
            def: NONE,
            first_use: NONE,
            uses: 0,
            replacement: NONE,
            bank,
            class,
            is_shifted: false,
        }
    }
}

static NO_VALUE: Value = Value::new(Type::NONE, None, None);
static NO_NODE: Node =
    Node { erased: true, ..Node::new(Opcode(u16::MAX), Kind::UNKNOWN, 0..0, Block(0), Inst(0)) };

/// Slices of one pool, by id.
#[derive(Debug, Default)]
pub(crate) struct Slices<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T: Copy> Slices<T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn add(&mut self, slice: &[T]) -> u32 {
        self.items.extend_from_slice(slice);
        self.ends.push(self.items.len());
        self.ends.len() as u32 - 1
    }

    pub(crate) fn get(&self, id: u32) -> &[T] {
        let start = (id as usize).checked_sub(1).and_then(|before| self.ends.get(before));
        let end = self.ends.get(id as usize);
        end.map_or(&[], |&end| &self.items[start.copied().unwrap_or(0)..end])
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.items.truncate(self.ends.last().copied().unwrap_or(0));
    }
}

/// One function. Planned instructions and registers are at the ends of its lists, unlinked.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) values: Vec<Value>,
    pub(crate) origins: Origins,
    /// Only the first `operand_count` mean anything. At least [`WINDOW`] more follow.
    pub(crate) operands: Vec<Operand>,
    pub(crate) operand_count: usize,
    /// One for each operand. That of a register which is read is in the register's list.
    pub(crate) links: Vec<Link>,
    pub(crate) accesses: Vec<MemAccess>,
    pub(crate) wides: Slices<u64>,
    pub(crate) masks: Slices<i32>,
    /// Whether any register has a bank.
    pub(crate) has_banks: bool,
    /// The denormal mode of 32-bit floats, and that of all others.
    pub(crate) single_mode: DenormalMode,
    pub(crate) other_mode: DenormalMode,
    /// What reading it has found: constants and debug values.
    pub(crate) constants: Vec<Inst>,
    pub(crate) debug_values: Vec<Inst>,
    /// Registers that may have no use.
    pub(crate) unused: Vec<Reg>,
    /// Registers whose uses have changed, and how many they had before.
    pub(crate) shifted: Vec<(Reg, u32)>,
    /// Whether it was asked about an instruction or a register that it does not have.
    pub(crate) has_strayed: Cell<bool>,
    flow: flow::Flow,
    dominators: OnceCell<dominators::Dominators>,
}

#[inline]
pub(crate) fn some_inst(number: u32) -> Option<Inst> {
    (number != NONE).then_some(Inst(number))
}

/// The register that an operand reads.
#[inline]
pub(crate) fn read(operand: Operand) -> Option<Reg> {
    match operand {
        Operand::Reg(reg, mode) if !mode.is_def() => Some(reg),
        _ => None,
    }
}

/// The register that an operand writes.
#[inline]
pub(crate) fn written(operand: Operand) -> Option<Reg> {
    match operand {
        Operand::Reg(reg, mode) if mode.is_def() => Some(reg),
        _ => None,
    }
}

impl Graph {
    #[inline]
    pub(crate) fn node(&self, inst: Inst) -> &Node {
        self.nodes.get(inst.index()).unwrap_or_else(|| self.stray(&NO_NODE))
    }

    #[inline]
    pub(crate) fn value(&self, reg: Reg) -> &Value {
        self.values.get(reg.index()).unwrap_or_else(|| self.stray(&NO_VALUE))
    }

    /// Notes that a helper has made up a handle, and gives it something harmless to look at.
    /// A call would make every caller save its registers.
    #[cold]
    #[inline]
    fn stray<T>(&self, stand_in: &'static T) -> &'static T {
        self.has_strayed.set(true);
        stand_in
    }

    #[inline]
    pub(crate) fn operands_of(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.node(inst).slots()]
    }

    #[inline]
    pub(crate) fn results(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.operands_of(inst).iter().copied().filter_map(written)
    }

    /// Makes room for `count` more operands.
    #[inline(always)]
    pub(crate) fn reserve_operands(&mut self, count: usize) {
        if self.operand_count + count + WINDOW >= self.operands.len() {
            self.grow_operands(count);
        }
    }

    /// A little at a time, as memory that is never touched costs nothing.
    #[cold]
    fn grow_operands(&mut self, count: usize) {
        let len = self.operand_count + count + 1024;
        self.operands.resize(len, Operand::Imm(0));
        self.links.resize(len, Link { inst: Inst(0), prev: NONE, next: NONE });
    }

    #[inline]
    pub(crate) fn push_operand(&mut self, operand: Operand) {
        self.reserve_operands(1);
        self.operands[self.operand_count] = operand;
        self.operand_count += 1;
    }

    #[inline]
    pub(crate) fn next_block(&self, block: Block) -> Option<Block> {
        Some(Block(self.flow.blocks.get(block.index())?.next)).filter(|next| next.0 != NONE)
    }

    /// Whether control reaches `later` only through `earlier`, or they are one.
    pub(crate) fn dominates(&self, earlier: Inst, later: Inst) -> bool {
        let (a, b) = (self.node(earlier), self.node(later));
        if a.block == b.block {
            return a.rank <= b.rank;
        }
        self.dominators
            .get_or_init(|| dominators::Dominators::new(self))
            .dominates(a.block, b.block)
    }

    /// Whether nothing needs `inst`.
    #[inline]
    pub(crate) fn is_dead(&self, inst: Inst) -> bool {
        let unused = |operand: Operand| written(operand).is_some_and(|it| self.value(it).uses == 0);
        let operands = self.operands_of(inst);
        operands.first().copied().is_some_and(unused)
            && operands.iter().all(|&operand| !operand.is_def() || unused(operand))
            && is_removable(self, inst, self.node(inst).properties)
    }

    /// Puts `inst` in a block's list.
    #[inline]
    pub(crate) fn place(&mut self, inst: Inst, at: Position) {
        let (prev, next, block) = match at {
            Position::Before(other) => (self.node(other).prev, other.0, self.node(other).block),
            Position::After(other) => (other.0, self.node(other).next, self.node(other).block),
        };
        let low = self.nodes.get(prev as usize).map_or(0, |node| node.rank);
        let high = self.nodes.get(next as usize).map_or(low + RANK_GAP, |node| node.rank);
        let node = &mut self.nodes[inst.index()];
        // A rewrite adds its instructions from first to last, so leave most of the room after.
        (node.prev, node.next, node.block, node.rank) =
            (prev, next, block, low + (high - low) / 16);
        self.join(prev, inst.0, block);
        self.join(inst.0, next, block);
        if self.node(inst).rank == low {
            self.spread(inst, low);
        }
    }

    /// Makes room above `low` by spacing out the shortest run from `first` that is sparse enough.
    /// Asking for room in the square of its length keeps the cost of an insertion logarithmic.
    #[cold]
    fn spread(&mut self, first: Inst, low: u64) {
        let (mut count, mut beyond) = (1, self.node(first).next);
        let gap = loop {
            let Some(node) = self.nodes.get(beyond as usize) else { break RANK_GAP };
            count += 1;
            if node.rank - low > count * count {
                count -= 1;
                break (node.rank - low) / (count + 1);
            }
            beyond = node.next;
        };
        let mut next = first.0;
        for step in 1..=count {
            let node = &mut self.nodes[next as usize];
            (node.rank, next) = (low + step * gap, node.next);
        }
    }

    /// Takes `inst` out of its block's list.
    #[inline]
    pub(crate) fn displace(&mut self, inst: Inst) {
        let Node { prev, next, block, .. } = *self.node(inst);
        self.join(prev, next, block);
    }

    #[inline]
    fn join(&mut self, prev: u32, next: u32, block: Block) {
        if let Some(node) = self.nodes.get_mut(prev as usize) {
            node.next = next;
        }
        match self.nodes.get_mut(next as usize) {
            Some(node) => node.prev = prev,
            None => self.flow.blocks[block.index()].last = prev,
        }
    }
}

impl Ir for Graph {
    fn num_blocks(&self) -> usize {
        self.flow.blocks.len()
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.flow.layout.iter().copied()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.flow.successors(block).iter().copied()
    }

    fn last_inst(&self, block: Block) -> Option<Inst> {
        some_inst(self.flow.blocks.get(block.index())?.last)
    }

    #[inline]
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        some_inst(self.node(inst).prev)
    }

    #[inline]
    fn block_of(&self, inst: Inst) -> Block {
        self.node(inst).block
    }

    #[inline(always)]
    fn opcode(&self, inst: Inst) -> Opcode {
        self.node(inst).opcode
    }

    #[inline]
    fn num_operands(&self, inst: Inst) -> usize {
        self.node(inst).operands as usize
    }

    #[inline(always)]
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        let node = self.node(inst);
        (index < node.operands as usize).then(|| self.operands[node.first_operand as usize + index])
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        self.operands_of(inst).iter().copied()
    }

    #[inline]
    fn flags(&self, inst: Inst) -> Flags {
        self.node(inst).flags
    }

    #[inline]
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        let node = self.node(inst);
        (index < node.accesses as usize).then(|| self.accesses[node.first_access as usize + index])
    }

    #[inline]
    fn num_regs(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn def(&self, reg: Reg) -> Option<Inst> {
        some_inst(self.value(reg).def)
    }

    #[inline]
    fn ty(&self, reg: Reg) -> Type {
        self.value(reg).ty
    }

    #[inline]
    fn bank(&self, reg: Reg) -> Option<Bank> {
        self.value(reg).bank
    }

    #[inline]
    fn class(&self, reg: Reg) -> Option<Class> {
        self.value(reg).class
    }

    fn wide_constant(&self, id: u32) -> &[u64] {
        self.wides.get(id)
    }

    fn shuffle_mask(&self, id: u32) -> &[i32] {
        self.masks.get(id)
    }
}
