//! Where control goes in one function, worked out once so that each step takes constant time.

use gisel_ir::{Block, Inst, Ir, Operand};
use gisel_mir::Function;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// A phi with more operands than this has its inputs in a map.
const SHORT_PHI: usize = 9;

pub(super) struct Routes<'a> {
    pub(super) function: &'a Function,
    fallthroughs: OnceCell<FxHashMap<Block, Block>>,
    phi_inputs: OnceCell<FxHashMap<(Inst, Block), Operand>>,
}

impl<'a> Routes<'a> {
    pub(super) fn new(function: &'a Function) -> Routes<'a> {
        let (fallthroughs, phi_inputs) = Default::default();
        Routes { function, fallthroughs, phi_inputs }
    }

    /// The block after `block`, if that is one of its successors.
    pub(super) fn fallthrough(&self, block: Block) -> Option<Block> {
        let all = self.fallthroughs.get_or_init(|| {
            let falls = |from| {
                self.function
                    .next_block(from)
                    .filter(|to| self.function.successor_list(from).contains(to))
            };
            self.function.blocks().filter_map(|from| Some((from, falls(from)?))).collect()
        });
        all.get(&block).copied()
    }

    /// The value that `phi` takes when control comes from `block`.
    pub(super) fn phi_input(&self, phi: Inst, block: Block) -> Option<Operand> {
        let function = self.function;
        let inputs = |phi: Inst| {
            function.operand_list(phi)[1..].chunks(2).filter_map(move |pair| match *pair {
                [value, Operand::Block(from)] => Some(((phi, from), value)),
                _ => None,
            })
        };
        let is_long = |&inst: &Inst| function.operand_list(inst).len() > SHORT_PHI;
        if !is_long(&phi) {
            return inputs(phi).find(|input| input.0.1 == block).map(|input| input.1);
        }
        let all = self
            .phi_inputs
            .get_or_init(|| function.insts().filter(is_long).flat_map(inputs).collect());
        all.get(&(phi, block)).copied()
    }

    /// An entry of a jump table.
    pub(super) fn jump_target(&self, table: u32, index: u64) -> Option<Block> {
        let block = *self.function.jump_table(table)?.get(usize::try_from(index).ok()?)?;
        self.function.has_block(block).then_some(block)
    }
}
