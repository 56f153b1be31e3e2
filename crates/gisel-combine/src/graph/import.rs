//! Reads a host's function.

use super::{BlockInfo, Graph, Link, NONE, Node, RANK_GAP, Value};
use crate::{CombineError, CombineHost};
use gisel_vm::internal::BlockOrder;
use gisel_vm::{Inst, Operand, Properties, Reg, RegFlags, Target};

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

        self.size = 0;
        for &block in order.compute(host) {
            let (mut next, mut rank) = (NONE, LAST_RANK);
            let mut cursor = host.last_inst(block);
            while let Some(original) = cursor {
                cursor = host.prev_inst(original);
                let (inst, opcode) = (Inst(self.nodes.len() as u32), host.opcode(original));
                let (first_operand, first_access) = (self.operands.len(), self.accesses.len());
                let properties = target.properties(opcode);
                self.operands.extend(host.operands(original));
                if properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE) {
                    self.accesses.extend((0..).map_while(|index| host.memory(original, index)));
                }
                self.nodes.push(Node {
                    opcode,
                    queued: false,
                    erased: false,
                    properties,
                    flags: host.flags(original),
                    first_operand: first_operand as u32,
                    operands: (self.operands.len() - first_operand) as u32,
                    first_access: first_access as u32,
                    accesses: (self.accesses.len() - first_access) as u32,
                    block,
                    prev: NONE,
                    next,
                    host: original,
                    rank,
                });
                if !properties.contains(Properties::DEBUG) {
                    match self.nodes.get_mut(next as usize) {
                        Some(next) => next.prev = inst.0,
                        None => self.blocks[block.index()].last = inst.0,
                    }
                    (next, rank) = (inst.0, rank - RANK_GAP);
                    self.size += 1;
                }
            }
        }
        if self.operands.len() >= NONE as usize / 2 {
            return Err(CombineError::Host("the function is over the limit of 2^31 operands"));
        }
        if self.link_all()? | self.operands.iter().fold(false, |any, it| any | is_pooled(it)) {
            self.adopt_operands(host);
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

    /// Finds each register's definition and uses. Says whether any operand has a mark of liveness.
    fn link_all(&mut self) -> Result<bool, CombineError> {
        let Graph { nodes, values, links, operands, .. } = self;
        // Marking only each instruction's first operand saves a loop of unforeseeable length.
        links.resize(operands.len() + 1, Link { inst: Inst(0), prev: NONE, next: NONE });
        for (node, number) in nodes.iter().zip(0..) {
            links[node.first_operand as usize].inst = Inst(number);
        }
        links.pop();
        let (mut flags, mut inst) = (RegFlags::NONE, Inst(0));
        for (operand, slot) in operands.iter().zip(0..) {
            inst = inst.max(links[slot as usize].inst);
            links[slot as usize].inst = inst;
            let Operand::Reg(reg, mode) = operand else { continue };
            let Some(value) = values.get_mut(reg.index()) else {
                return Err(CombineError::Host("a register is not numbered below `num_regs`"));
            };
            flags |= mode.flags;
            if mode.is_def() {
                value.def = inst.0;
                continue;
            }
            value.uses += u32::from(!nodes[inst.index()].is_debug());
            let next = core::mem::replace(&mut value.first_use, slot);
            // Without a next use this writes to the operand's own link, which saves a branch.
            links[next.min(slot) as usize].prev = slot;
            links[slot as usize] = Link { inst, prev: NONE, next };
        }
        Ok(flags.intersects(LIVENESS))
    }

    /// Copies wide constants and masks, and drops marks of liveness.
    #[cold]
    fn adopt_operands(&mut self, host: &mut impl CombineHost) {
        for (slot, operand) in self.operands.iter_mut().enumerate() {
            match operand {
                Operand::Reg(_, mode) if mode.flags.intersects(LIVENESS) => {
                    let node = &self.nodes[self.links[slot].inst.index()];
                    mode.flags = mode.flags.without(LIVENESS);
                    host.set_operand(node.host, slot - node.slots().start, *operand);
                }
                Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } => {
                    *id = self.wides.add(host.wide_constant(*id));
                }
                Operand::ShuffleMask(id) => *id = self.masks.add(host.shuffle_mask(*id)),
                _ => {}
            }
        }
    }
}

/// Whether the operand holds an id of the host's that must become the graph's.
#[inline]
fn is_pooled(operand: &Operand) -> bool {
    matches!(operand, Operand::WideInt { .. } | Operand::WideFloat { .. } | Operand::ShuffleMask(_))
}
