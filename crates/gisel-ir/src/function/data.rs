//! The memory that belongs to a function: its stack frame, constant pool and jump tables.

use super::Function;
use crate::{Block, FrameObject, Operand, Symbol, SymbolKind, Type};
use alloc::{boxed::Box, vec::Vec};
use core::hash::BuildHasher;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An entry of the constant pool. It is aligned to its size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolConstant {
    /// The operand that names it.
    pub symbol: Symbol,
    /// Its type.
    pub ty: Type,
    /// A typed integer or a float for each lane.
    pub lanes: Box<[Operand]>,
}

/// The blocks among which a `G_BRJT` chooses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JumpTable {
    /// The [`id`](Symbol::id) of the operand that names it.
    pub id: u32,
    /// Its entries.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Default)]
pub(super) struct ConstantPool {
    first_id: u32,
    entries: Vec<PoolConstant>,
    /// The places in `entries`, by the hash of the lanes.
    places: HashTable<u32>,
}

/// The stack frame.
impl Function {
    /// Its objects, in the order of their numbers.
    #[inline]
    pub fn frame(&self) -> &[FrameObject] {
        &self.frame
    }

    /// The object that `symbol` names.
    #[inline]
    pub fn frame_object(&self, symbol: Symbol) -> Option<FrameObject> {
        (symbol.kind == SymbolKind::Frame).then_some(())?;
        let at = self.frame.binary_search_by_key(&symbol.id, |object| object.symbol.id).ok()?;
        Some(self.frame[at])
    }

    /// Adds an object of `size` bytes, whose address is a multiple of 2 to the power `align_log2`.
    pub fn add_frame_object(&mut self, size: u64, align_log2: u8) -> Symbol {
        let at = self.frame.partition_point(|object| object.symbol.id < FrameObject::FIRST_FIXED);
        let id = self.frame[..at].last().map_or(0, |last| last.symbol.id + 1);
        let symbol = Symbol::new(SymbolKind::Frame, id);
        self.frame.insert(at, FrameObject::new(symbol, size, align_log2));
        symbol
    }

    /// Adds an object that lies `offset` bytes above the stack pointer on entry.
    pub fn add_fixed_object(&mut self, offset: i64, size: u64, align_log2: u8) -> Symbol {
        let next = self.frame.last().map_or(0, |last| last.symbol.id + 1);
        let symbol = Symbol::new(SymbolKind::Frame, next.max(FrameObject::FIRST_FIXED));
        let object = FrameObject::new(symbol, size, align_log2);
        self.frame.push(FrameObject { fixed_offset: Some(offset), ..object });
        symbol
    }

    /// Replaces the frame by objects that have their numbers already.
    pub fn set_frame(&mut self, objects: impl IntoIterator<Item = FrameObject>) {
        self.frame.clear();
        self.frame.extend(objects);
        self.frame.sort_by_key(|object| object.symbol.id);
    }
}

/// Jump tables.
impl Function {
    /// All of them, in the order of their numbers.
    pub fn jump_tables(&self) -> &[JumpTable] {
        &self.jump_tables
    }

    /// The entries of the one with this number.
    pub fn jump_table(&self, id: u32) -> Option<&[Block]> {
        let at = self.jump_tables.binary_search_by_key(&id, |table| table.id).ok()?;
        Some(&self.jump_tables[at].blocks)
    }

    /// Adds one.
    pub fn add_jump_table(&mut self, blocks: impl IntoIterator<Item = Block>) -> Symbol {
        let id = self.jump_tables.last().map_or(0, |last| last.id + 1);
        self.jump_tables.push(JumpTable { id, blocks: blocks.into_iter().collect() });
        Symbol::new(SymbolKind::JumpTable, id)
    }

    /// Replaces them by tables that have their numbers already.
    pub fn set_jump_tables(&mut self, tables: impl IntoIterator<Item = JumpTable>) {
        self.jump_tables.clear();
        self.jump_tables.extend(tables);
        self.jump_tables.sort_by_key(|table| table.id);
    }
}

/// The constant pool.
impl Function {
    /// The entries that [`Environment::pool_constant`](crate::Environment::pool_constant) has added.
    pub fn pool_constants(&self) -> &[PoolConstant] {
        &self.pool.entries
    }

    /// Empties the pool, and numbers its entries from `first_id`. The numbers below are for those that
    /// a reader keeps as text, since they may be any constant of LLVM IR.
    pub fn reset_constant_pool(&mut self, first_id: u32) {
        self.pool = ConstantPool { first_id, ..ConstantPool::default() };
    }

    pub(super) fn intern_pool_constant(&mut self, ty: Type, lanes: &[Operand]) -> Option<Symbol> {
        let typed = |&lane: &Operand| match lane {
            Operand::Imm(value) => Operand::int(value, ty.element_bits()),
            _ => lane,
        };
        let element = |lane: &Operand| match *lane {
            Operand::Int { bits, .. } | Operand::WideInt { bits, .. } => Some(Type::integer(bits)),
            Operand::Float { format, .. } | Operand::WideFloat { format, .. } => {
                Some(Type::float(format))
            }
            _ => None,
        };
        let lanes: Box<[Operand]> = lanes.iter().map(typed).collect();
        let first = element(lanes.first()?).filter(|it| it.bits() == ty.element_bits().into())?;
        let is_uniform = lanes.iter().all(|lane| element(lane) == Some(first));
        (is_uniform && lanes.len() == ty.lanes() as usize && !ty.is_scalable()).then_some(())?;

        let ConstantPool { first_id, entries, places } = &mut self.pool;
        let lanes_at = |&at: &u32| &entries[at as usize].lanes;
        let hash = |lanes| FxBuildHasher.hash_one(lanes);
        let entry =
            places.entry(hash(&lanes), |at| *lanes_at(at) == lanes, |at| hash(lanes_at(at)));
        let at = *entry.or_insert(entries.len() as u32).get();
        let symbol = Symbol::new(SymbolKind::ConstantPool, *first_id + at);
        if at as usize == entries.len() {
            entries.push(PoolConstant { symbol, ty, lanes });
        }
        Some(symbol)
    }
}
