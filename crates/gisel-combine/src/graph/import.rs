//! Reads a host's function.

use super::{BlockInfo, Graph, Link, NONE, Node, RANK_GAP, Value};
use crate::{CombineError, CombineHost};
use gisel_vm::internal::BlockOrder;
use gisel_vm::{Block, Inst, Operand, Properties, Reg, RegFlags, Target};

/// A rewrite may add a use after the last one, so these marks would go stale.
const LIVENESS: RegFlags = RegFlags::KILL.with(RegFlags::DEAD);
/// The rank of a block's last instruction.
const LAST_RANK: u64 = 1 << 62;

impl Graph {
    /// Instructions are numbered against the flow of control: users before definitions, phis aside.
    pub(crate) fn import(
        &mut self,
        host: &mut impl CombineHost,
        target: &Target,
        order: &mut BlockOrder,
    ) -> Result<(), CombineError> {
        self.nodes.clear();
        self.operands.clear();
        self.links.clear();
        self.accesses.clear();
        self.wides.truncate(0);
        self.masks.truncate(0);
        self.dominators.take();
        self.values.clear();
        let regs = (0..host.num_regs() as u32).map(Reg);
        self.values
            .extend(regs.map(|reg| Value::new(host.ty(reg), host.bank(reg), host.class(reg))));
        self.has_banks =
            self.values.iter().any(|value| value.bank.is_some() && value.class.is_none());
        self.import_blocks(host)?;

        for &block in order.compute(host) {
            let (mut next, mut rank) = (NONE, LAST_RANK);
            let mut cursor = host.last_inst(block);
            while let Some(original) = cursor {
                cursor = host.prev_inst(original);
                let inst = self.import_inst(host, target, original, block)?;
                if !self.node(inst).is_debug() {
                    self.nodes[inst.index()].rank = rank;
                    self.join(inst.0, next, block);
                    (next, rank) = (inst.0, rank - RANK_GAP);
                }
            }
        }
        Ok(())
    }

    fn import_blocks(&mut self, host: &impl CombineHost) -> Result<(), CombineError> {
        self.layout.clear();
        self.layout.extend(host.blocks());
        self.successors.clear();
        self.blocks.clear();
        self.blocks
            .resize(host.num_blocks(), BlockInfo { last: NONE, next: NONE, successors: 0..0 });
        for (at, &block) in self.layout.iter().enumerate() {
            let start = self.successors.len() as u32;
            self.successors.extend(host.successors(block));
            if let Some(info) = self.blocks.get_mut(block.index()) {
                info.next = self.layout.get(at + 1).map_or(NONE, |next| next.0);
                info.successors = start..self.successors.len() as u32;
            }
        }
        match self.layout.iter().chain(&self.successors).all(|it| it.index() < self.blocks.len()) {
            true => Ok(()),
            false => Err(CombineError::Host("a block is not numbered below `num_blocks`")),
        }
    }

    #[inline]
    fn import_inst(
        &mut self,
        host: &mut impl CombineHost,
        target: &Target,
        original: Inst,
        block: Block,
    ) -> Result<Inst, CombineError> {
        let inst = Inst(self.nodes.len() as u32);
        let opcode = host.opcode(original);
        let properties = target.properties(opcode);
        let (first, first_access) = (self.operands.len(), self.accesses.len());
        self.operands.extend(host.operands(original));
        if self.operands.len() >= NONE as usize / 2 {
            return Err(CombineError::Host("the function is over the limit of 2^31 operands"));
        }
        self.links.resize(self.operands.len(), Link { inst, prev: NONE, next: NONE });
        if properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE) {
            self.accesses.extend((0..).map_while(|index| host.memory(original, index)));
        }
        self.nodes.push(Node {
            opcode,
            queued: false,
            erased: false,
            properties,
            flags: host.flags(original),
            first_operand: first as u32,
            operands: (self.operands.len() - first) as u32,
            first_access: first_access as u32,
            accesses: (self.accesses.len() - first_access) as u32,
            block,
            prev: NONE,
            next: NONE,
            host: original,
            rank: 0,
        });
        for slot in first..self.operands.len() {
            match &mut self.operands[slot] {
                Operand::Reg(reg, _) if reg.index() >= self.values.len() => {
                    return Err(CombineError::Host("a register is not numbered below `num_regs`"));
                }
                Operand::Reg(_, mode) => {
                    if mode.flags.intersects(LIVENESS) {
                        mode.flags = mode.flags.without(LIVENESS);
                        host.set_operand(original, slot - first, self.operands[slot]);
                    }
                    self.link(slot);
                }
                Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } => {
                    *id = self.wides.add(host.wide_constant(*id));
                }
                Operand::ShuffleMask(id) => *id = self.masks.add(host.shuffle_mask(*id)),
                _ => {}
            }
        }
        Ok(inst)
    }
}
