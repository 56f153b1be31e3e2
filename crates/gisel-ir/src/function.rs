//! One function in memory, which every reader fills and every pass changes.
//!
//! A function is a few flat vectors that refer to each other by 32-bit index. Instructions are
//! 32-byte records, linked to their neighbours. The operands of each are a run in one pool, and are
//! the very [`Operand`]s that rules read and build, so nothing is packed or unpacked on the way.
//! Nothing is freed while a function lives: a removed instruction keeps its record, from which debug
//! values are salvaged. [`Function::clear`] keeps the memory for the next function.

mod accesses;
mod blocks;
mod constants;
mod data;
mod debug;
mod edit;
mod environment;
mod hosts;
mod kinds;
mod labels;
mod landings;
mod lines;
mod symbols;
mod uses;

pub use accesses::{Access, AccessSource};
pub use data::{JumpTable, PoolConstant};
pub use edit::Checkpoint;
pub use labels::AddressedBlock;
pub use landings::{Clause, Landing, TypeId};
pub use lines::SourceLocation;
pub use uses::Use;

use crate::{
    Bank, Block, Class, Flags, FrameObject, Inst, Ir, Kind, MemAccess, Opcode, Operand, PhysReg,
    Reg, Target, Type,
};
use alloc::{string::String, sync::Arc, vec::Vec};
use blocks::BlockData;
use constants::Interned;
use core::{fmt, iter::successors, ops::Range};
use uses::Uses;

/// No instruction, block or operand.
const NONE: u32 = u32::MAX;

#[inline]
fn some_inst(number: u32) -> Option<Inst> {
    (number != NONE).then_some(Inst(number))
}

/// A function of machine instructions in SSA form.
///
/// It is read through [`Ir`] and the methods here. A handle that did not come from this function
/// may cause a panic.
#[derive(Clone)]
pub struct Function {
    name: String,
    target: Arc<Target>,
    insts: Vec<InstData>,
    /// See [`Function::origin`]. An instruction past the end is its own.
    origins: Vec<Inst>,
    operands: Vec<Operand>,
    /// Those of `operands` that are free for instructions that grow.
    spare: Range<usize>,
    regs: Vec<Register>,
    /// Whether selection has made a register since it last replaced an instruction.
    has_fresh_regs: bool,
    /// A bit for each kind that a register or an access has been given.
    kinds: u8,
    uses: Uses,
    /// By number. A number that the layout skips has an empty entry.
    blocks: Vec<BlockData>,
    first_block: u32,
    last_block: u32,
    successors: Vec<Block>,
    flow_version: usize,
    block_notes: labels::BlockNotes,
    landings: landings::Landings,
    /// Each with the first instruction that has it.
    locations: Vec<(Inst, Option<SourceLocation>)>,
    accesses: Vec<Access>,
    wide_constants: Interned<u64>,
    shuffle_masks: Interned<i32>,
    symbols: symbols::Symbols,
    frame: Vec<FrameObject>,
    pool: data::ConstantPool,
    jump_tables: Vec<JumpTable>,
    entry_values: Vec<(PhysReg, Reg)>,
    platform: Option<environment::OwnedPlatform>,
    settings: environment::Settings,
    records_call_frame_size: bool,
}

#[derive(Clone, Copy)]
struct InstData {
    opcode: Opcode,
    is_original: bool,
    access_count: u8,
    flags: Flags,
    first_operand: u32,
    operand_count: u32,
    first_access: u32,
    prev: u32,
    next: u32,
    /// [`NONE`] while it is in no block.
    block: u32,
}

impl InstData {
    /// The places of its operands in the pool.
    #[inline(always)]
    fn slots(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }
}

/// What is known of a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// Its [plain](Type::plain) type; [`Type::NONE`] if it has only a class.
    pub ty: Type,
    kind: Kind,
    def: u32,
    class: u16,
    bank: u8,
}

const _: () = assert!(size_of::<InstData>() == 32 && size_of::<Register>() == 16);

impl Register {
    /// A register with no bank and no class.
    #[inline]
    pub const fn new(ty: Type) -> Register {
        Register { ty: ty.plain(), kind: ty.kind(), def: NONE, class: u16::MAX, bank: u8::MAX }
    }

    /// Its type with its kind.
    #[inline]
    pub const fn exact_ty(&self) -> Type {
        if matches!(self.kind, Kind::Any) { self.ty } else { self.ty.with_kind(self.kind) }
    }

    /// The same register in `bank`, and without a class.
    #[inline]
    #[must_use]
    pub fn in_bank(self, bank: Option<Bank>) -> Register {
        Register { class: u16::MAX, bank: bank.map_or(u8::MAX, |bank| bank.0), ..self }
    }

    /// The same register with `class`, and in the bank that covers it.
    #[inline]
    #[must_use]
    pub fn in_class(self, class: Class, target: &Target) -> Register {
        Register { class: class.0, ..self.in_bank(target.class_bank(class)) }
    }

    /// Its class.
    #[inline]
    pub fn class(&self) -> Option<Class> {
        (self.class != u16::MAX).then_some(Class(self.class))
    }

    /// Its bank.
    #[inline]
    pub fn bank(&self) -> Option<Bank> {
        (self.bank != u8::MAX).then_some(Bank(self.bank))
    }

    /// The instruction that last defined it, which may since have been removed.
    #[inline]
    pub fn def(&self) -> Option<Inst> {
        some_inst(self.def)
    }
}

impl Function {
    /// An empty function, which numbers opcodes, registers and classes as `target` does. It
    /// [tracks uses](Self::track_uses).
    pub fn new(target: impl Into<Arc<Target>>) -> Function {
        Function {
            name: String::new(),
            target: target.into(),
            insts: Vec::new(),
            origins: Vec::new(),
            operands: Vec::new(),
            spare: 0..0,
            regs: Vec::new(),
            has_fresh_regs: false,
            kinds: 0,
            uses: Uses::new(),
            blocks: Vec::new(),
            first_block: NONE,
            last_block: NONE,
            successors: Vec::new(),
            flow_version: 0,
            block_notes: labels::BlockNotes::default(),
            landings: Default::default(),
            locations: Vec::new(),
            accesses: Vec::new(),
            wide_constants: Interned::default(),
            shuffle_masks: Interned::default(),
            symbols: symbols::Symbols::default(),
            frame: Vec::new(),
            pool: data::ConstantPool::default(),
            jump_tables: Vec::new(),
            entry_values: Vec::new(),
            platform: None,
            settings: Vec::new(),
            records_call_frame_size: false,
        }
    }

    /// Makes it empty, and keeps its memory.
    pub fn clear(&mut self) {
        self.clear_body();
        self.name.clear();
        self.frame.clear();
        self.jump_tables.clear();
    }

    /// The same, but for its name, its frame and its jump tables.
    pub fn clear_body(&mut self) {
        self.insts.clear();
        self.origins.clear();
        self.operands.clear();
        self.spare = 0..0;
        self.regs.clear();
        self.kinds = 0;
        self.has_fresh_regs = false;
        self.uses.clear();
        self.blocks.clear();
        (self.first_block, self.last_block) = (NONE, NONE);
        self.successors.clear();
        self.block_notes.clear();
        self.landings = Default::default();
        self.locations.clear();
        self.accesses.clear();
        self.wide_constants.clear();
        self.shuffle_masks.clear();
        self.symbols.clear();
        self.reset_constant_pool(0);
        self.entry_values.clear();
        self.platform = None;
        self.settings.clear();
        self.records_call_frame_size = false;
    }

    /// The target whose numbers it uses.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The same, to share with another function.
    #[inline]
    pub fn shared_target(&self) -> &Arc<Target> {
        &self.target
    }

    /// A bound on the numbers of the instructions. Removed ones count.
    #[inline]
    pub fn num_insts(&self) -> usize {
        self.insts.len()
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        some_inst(self.insts[inst.index()].next)
    }

    /// The instructions of `block`, in order.
    #[inline]
    pub fn block_insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// All the instructions, in the order of the layout.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.block_insts(block))
    }

    /// Whether `inst` is in a block.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self.insts[inst.index()].block != NONE
    }

    /// Whether `inst` came from [`append_staged`](Self::append_staged), as those of a reader do, and
    /// has not been replaced since.
    #[inline]
    pub fn is_original(&self, inst: Inst) -> bool {
        self.insts[inst.index()].is_original
    }

    /// The instruction whose source location `inst` has: the first of those that it was made for.
    #[inline]
    pub fn origin(&self, inst: Inst) -> Inst {
        self.origins.get(inst.index()).copied().unwrap_or(inst)
    }

    /// The operands of `inst`, results first.
    #[inline(always)]
    pub fn operand_list(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst.index()].slots()]
    }

    /// The virtual registers that `inst` writes.
    #[inline]
    pub fn results(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.operands(inst).filter_map(Operand::written_reg)
    }

    /// The virtual registers, by number.
    #[inline]
    pub fn registers(&self) -> &[Register] {
        &self.regs
    }

    /// Nothing is known of one that does not exist.
    #[inline(always)]
    fn register(&self, reg: Reg) -> &Register {
        const MISSING: &Register = &Register::new(Type::NONE);
        if reg.index() < self.regs.len() { &self.regs[reg.index()] } else { MISSING }
    }

    /// The same, to change their banks and classes. [`set_ty`](Self::set_ty) changes a type.
    #[inline]
    pub fn registers_mut(&mut self) -> &mut [Register] {
        &mut self.regs
    }

    /// Makes a virtual register with the type, bank and class of `like`.
    #[inline]
    pub fn add_reg(&mut self, like: Register) -> Reg {
        self.note_kind(like.kind);
        self.regs.push(Register { def: NONE, ..like });
        self.uses.add_reg();
        Reg(self.regs.len() as u32 - 1)
    }

    /// Makes `count` of them.
    #[inline]
    pub fn add_regs(&mut self, like: Register, count: usize) {
        self.note_kind(like.kind);
        self.regs.resize(self.regs.len() + count, Register { def: NONE, ..like });
        self.uses.add_regs(count);
    }
}

impl Ir for Function {
    #[inline]
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(self.entry(), |&block| self.next_block(block))
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successor_list(block).iter().copied()
    }

    #[inline]
    fn last_inst(&self, block: Block) -> Option<Inst> {
        some_inst(self.blocks[block.index()].last)
    }

    #[inline]
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        some_inst(self.insts[inst.index()].prev)
    }

    #[inline]
    fn block_of(&self, inst: Inst) -> Block {
        Block(self.insts[inst.index()].block)
    }

    #[inline(always)]
    fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    #[inline]
    fn num_operands(&self, inst: Inst) -> usize {
        self.insts[inst.index()].operand_count as usize
    }

    #[inline(always)]
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        let data = &self.insts[inst.index()];
        if index >= data.operand_count as usize {
            return None;
        }
        self.operands.get(data.first_operand as usize + index).copied()
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        self.operand_list(inst).iter().copied()
    }

    #[inline]
    fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst.index()].flags
    }

    #[inline(always)]
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        let data = &self.insts[inst.index()];
        (index < data.access_count.into()).then(|| {
            let facts = self.accesses[data.first_access as usize + index].facts;
            MemAccess { ty: facts.ty.plain(), ..facts }
        })
    }

    #[inline]
    fn num_regs(&self) -> usize {
        self.regs.len()
    }

    #[inline(always)]
    fn def(&self, reg: Reg) -> Option<Inst> {
        self.register(reg).def()
    }

    #[inline]
    fn ty(&self, reg: Reg) -> Type {
        self.register(reg).ty
    }

    #[inline]
    fn exact_ty(&self, reg: Reg) -> Type {
        self.register(reg).exact_ty()
    }

    #[inline]
    fn bank(&self, reg: Reg) -> Option<Bank> {
        self.register(reg).bank()
    }

    #[inline]
    fn class(&self, reg: Reg) -> Option<Class> {
        self.register(reg).class()
    }

    fn wide_constant(&self, id: u32) -> &[u64] {
        self.wide_constants.get(id)
    }

    fn shuffle_mask(&self, id: u32) -> &[i32] {
        self.shuffle_masks.get(id)
    }
}

/// An empty function for a target that has only the generic opcodes.
impl Default for Function {
    fn default() -> Function {
        Function::new(Target::default())
    }
}

/// `gisel-mir` prints a function in full.
impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Function({} instructions in {} blocks)",
            self.insts().count(),
            self.blocks().count()
        )
    }
}
