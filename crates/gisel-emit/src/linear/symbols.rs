//! Operands that are addresses: names, the constant pool, jump tables and blocks.

use super::Slot;
use super::insts::{Building, Fault};
use crate::{Arg, Referent};
use gisel_ir::{Block, Function, Inst, Ir, Operand, PoolConstant, Symbol, SymbolKind};

/// The bytes of an entry of a jump table, which is a distance from the table.
const ENTRY_BYTES: u32 = 4;
/// How many instructions may lie between the address of a jump table and the branch through it.
const DISPATCH_DEPTH: u32 = 8;

impl Building<'_> {
    pub(super) fn symbol(&mut self, symbol: Symbol) -> Result<Slot, Fault> {
        const UNKNOWN: Fault = "names an address that the function does not describe";
        let function = self.function;
        let (to, start) = match symbol.kind {
            SymbolKind::Frame => {
                return function.frame_object(symbol).map(|_| Slot::Frame(symbol)).ok_or(UNKNOWN);
            }
            SymbolKind::BlockAddress => {
                let all = function.addressed_blocks();
                let at = all.binary_search_by_key(&symbol.id, |it| it.symbol.id);
                (Referent::Block(all[at.map_err(|_| UNKNOWN)?].label), 0)
            }
            SymbolKind::Global | SymbolKind::External => {
                let name = function.name_of(symbol).ok_or(UNKNOWN)?;
                let names = &mut self.linear.addresses.names;
                let at = self.work.places.entry((symbol.kind, symbol.id)).or_insert_with(|| {
                    names.push(name.into());
                    names.len() as u32 - 1
                });
                (Referent::Name(*at), 0)
            }
            SymbolKind::ConstantPool => {
                let all = function.pool_constants();
                let at = all.binary_search_by_key(&symbol.id, |it| it.symbol.id);
                let constant = &all[at.map_err(|_| UNKNOWN)?];
                (Referent::Data, self.place(symbol, || bytes_of(function, constant), 64))
            }
            SymbolKind::JumpTable => (Referent::Data, self.jump_table(symbol).ok_or(UNKNOWN)?),
            _ => return Err(UNKNOWN),
        };
        let addend = symbol.offset.checked_add(start.into()).and_then(|it| it.try_into().ok());
        let addend = addend.ok_or("adds more than 2 GB to a symbol")?;
        Ok(Slot::Known(Arg::Symbol { to, addend, flags: symbol.flags }))
    }

    /// The offset in the function's data of something that is aligned to its size, or to `most_align`.
    fn place(&mut self, symbol: Symbol, bytes: impl FnOnce() -> Vec<u8>, most_align: usize) -> u32 {
        let addresses = &mut self.linear.addresses;
        *self.work.places.entry((symbol.kind, symbol.id)).or_insert_with(|| {
            let bytes = bytes();
            let align = bytes.len().next_power_of_two().min(most_align);
            let start = addresses.data.len().next_multiple_of(align);
            addresses.data_align_log2 = addresses.data_align_log2.max(align.ilog2() as u8);
            addresses.data.resize(start, 0);
            addresses.data.extend(bytes);
            start as u32
        })
    }

    fn jump_table(&mut self, symbol: Symbol) -> Option<u32> {
        let size = self.function.jump_table(symbol.id)?.len() * ENTRY_BYTES as usize;
        Some(self.place(symbol, || vec![0; size], ENTRY_BYTES as usize))
    }

    /// Says where the indirect branch `inst` enters each successor of its block.
    pub(super) fn indirect_branch(&mut self, block: Block, inst: Inst) -> Result<(), Fault> {
        let function = self.function;
        if let Some(table) = table_behind(function, inst, DISPATCH_DEPTH) {
            let start = self.jump_table(table).ok_or("goes through an unknown jump table")?;
            for (at, &to) in (0..).zip(function.jump_table(table.id).unwrap_or_default()) {
                let entry = (start, start + at * ENTRY_BYTES, self.entered(block, to)?);
                self.linear.addresses.entries.push(entry);
            }
            return Ok(());
        }
        let (mut reached, number) = (0, self.work.flow.facts[block.index()].number);
        self.linear.blocks[number as usize].is_computed_goto = true;
        for (at, addressed) in function.addressed_blocks().iter().enumerate() {
            let Ok(entered) = self.entered(block, addressed.block) else { continue };
            if self.linear.addresses.labels[at].1.replace(entered).is_some_and(|it| it != entered) {
                return Err("is the second indirect branch to a block; let one serve for both");
            }
            reached += 1;
        }
        match reached >= self.work.flow.outgoing(block).len() {
            true => Ok(()),
            false => {
                Err("leads to a block that is in no jump table, and whose address is not taken")
            }
        }
    }
}

/// The jump table from whose address an input of `inst` is computed.
fn table_behind(function: &Function, inst: Inst, depth: u32) -> Option<Symbol> {
    let operands = function.operand_list(inst).iter();
    let own =
        operands.clone().filter_map(|it| it.symbol()).find(|it| it.kind == SymbolKind::JumpTable);
    own.or_else(|| {
        let inputs = operands.filter_map(|it| function.def(it.read_reg().filter(|_| depth > 0)?));
        let mut inputs = inputs.filter(|&def| !function.opcode(def).is_phi());
        inputs.find_map(|def| table_behind(function, def, depth - 1))
    })
}

fn bytes_of(function: &Function, constant: &PoolConstant) -> Vec<u8> {
    let (width, mut bytes) = (constant.ty.element_bits() as usize, Vec::new());
    bytes.resize((width * constant.lanes.len()).div_ceil(8), 0_u8);
    for (at, lane) in constant.lanes.iter().enumerate() {
        let is_set = |bit: usize| match *lane {
            Operand::Int { value, .. } => value >> bit.min(63) & 1 != 0,
            Operand::Float { bits, .. } => bits >> bit & 1 != 0,
            Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } => function
                .wide_constant(id)
                .get(bit / 64)
                .is_some_and(|word| word >> (bit % 64) & 1 != 0),
            _ => unreachable!("the pool holds only typed constants"),
        };
        for bit in (0..width).filter(|&bit| is_set(bit)).map(|bit| at * width + bit) {
            bytes[bit / 8] |= 1 << (bit % 8);
        }
    }
    bytes
}
