//! The data of a function that selected code reads from memory: its jump tables and its constant pool.
//!
//! Code has no addresses here, so an entry of a jump table is the number of its block, and is as wide
//! as the load that reads it. Each table is aligned to `BLOCK_BITS`, so the low bits name the block
//! even where a relative entry has had the table's address added.

use super::Value;
use super::machine::Machine;
use super::outcome::{Step, undefined, unsupported};
use gisel_ir::{Block, Ir, Symbol, SymbolKind, Type};

const BLOCK_BITS: u8 = 20;
const LOW_BITS: u64 = (1 << BLOCK_BITS) - 1;

impl Machine<'_, '_> {
    /// The address of a jump table or of an entry of the constant pool.
    pub(super) fn data_address(&mut self, symbol: Symbol) -> Step<u64> {
        let function = self.frame.function;
        let key = (function.name(), symbol.kind, symbol.id);
        if let Some(&address) = self.surroundings.data.get(&key) {
            return Ok(address);
        }
        let blocks =
            function.jump_table(symbol.id).filter(|_| symbol.kind == SymbolKind::JumpTable);
        let address = match (blocks, function.pool_definition(symbol)) {
            (Some(blocks), _) if function.num_blocks().max(8 * blocks.len()) >> BLOCK_BITS == 0 => {
                let address = self.memory.allocate(0, BLOCK_BITS)?;
                self.memory.allocate(0, BLOCK_BITS)?;
                self.surroundings.jump_tables.insert(address, blocks);
                address
            }
            (_, Some(definition)) => self.constant_data(definition)?,
            _ => {
                let name = function.operand_text(symbol.into());
                return unsupported(format!("the evaluator cannot read {name}"));
            }
        };
        self.surroundings.data.insert(key, address);
        Ok(address)
    }

    /// What a load of a scalar reads, if `address` is that of an entry of a jump table.
    pub(super) fn jump_table_entry(&self, address: u64, ty: Type) -> Option<Value> {
        let blocks = self.surroundings.jump_tables.get(&(address & !LOW_BITS))?;
        let block = blocks.get((address & LOW_BITS).checked_div(ty.bits() / 8)? as usize)?;
        (!ty.is_vector()).then(|| Value::number(ty, block.0))
    }

    /// Goes to the block whose address came from a jump table.
    pub(super) fn jump_to_address(&mut self, address: u64) -> Step {
        let (function, block) = (self.frame.function, Block((address & LOW_BITS) as u32));
        if self.frame.block.is_some_and(|from| function.successor_list(from).contains(&block)) {
            return self.enter(block);
        }
        undefined(format!("it jumps to {address:#x}, which is none of the block's successors"))
    }
}
