//! Reads a host's function.
//!
//! This is a third of the time that combining takes, so each pass is a short loop with little to
//! keep in registers.

use super::uses::or_own;
use super::{Graph, Link, NONE, Node, RANK_GAP, Value};
use crate::screen::Screen;
use crate::{CombineError, CombineHost};
use gisel_vm::{Block, FloatFormat, Inst, Opcode, Operand, Properties, Reg, RegFlags};

/// A rewrite may add a use after the last one, so these marks would go stale.
const LIVENESS: RegFlags = RegFlags::KILL.with(RegFlags::DEAD);
/// The rank of the instruction that is read first.
const LAST_RANK: u64 = 1 << 62;
const MAX_OPERANDS: usize = 1 << 31;

const TOO_LARGE: CombineError =
    CombineError::Host("the function is over the limit of 2^31 operands");

impl Graph {
    /// Instructions are numbered against the flow of control: users before definitions, phis aside.
    pub(crate) fn import(
        &mut self,
        host: &mut impl CombineHost,
        screen: &Screen,
    ) -> Result<(), CombineError> {
        self.nodes.clear();
        self.operand_count = 0;
        self.accesses.clear();
        self.wides.truncate(0);
        self.masks.truncate(0);
        self.constants.clear();
        self.debug_values.clear();
        self.unused.clear();
        self.shifted.clear();
        self.dominators.take();
        self.has_strayed.set(false);
        self.single_mode = host.denormal_mode(FloatFormat::Single);
        self.other_mode = host.denormal_mode(FloatFormat::Double);
        self.flow.import(host)?;
        self.import_registers(host);
        self.import_insts(host, screen);
        if self.operand_count >= MAX_OPERANDS {
            return Err(TOO_LARGE);
        }
        if self.link_all()? {
            self.adopt_operands(host);
        }
        Ok(())
    }

    #[inline(never)]
    fn import_registers(&mut self, host: &impl CombineHost) {
        let regs = (0..host.num_regs() as u32).map(Reg);
        self.values.clear();
        self.values.extend(regs.clone().map(|reg| Value::new(host.ty(reg), None, None)));
        self.origins.reset(self.values.len());
        // Before banks are assigned, next to no register has either.
        self.has_banks = false;
        for reg in regs.filter(|&reg| host.bank(reg).is_some() || host.class(reg).is_some()) {
            let value = &mut self.values[reg.index()];
            (value.bank, value.class) = (host.bank(reg), host.class(reg));
            self.has_banks |= value.class.is_none();
        }
    }

    #[inline(never)]
    fn import_insts(&mut self, host: &impl CombineHost, screen: &Screen) {
        let pool = host.operand_pool().map_or(&[][..], |(pool, _)| pool);
        self.reserve_operands(pool.len());
        self.operands[..pool.len()].copy_from_slice(pool);
        self.operand_count = pool.len();

        let mut rank = LAST_RANK;
        for at in (0..self.flow.order.len()).rev() {
            let (block, last) = (self.flow.order[at], self.nodes.len());
            let mut cursor = host.last_inst(block);
            while let Some(original) = cursor {
                cursor = host.prev_inst(original);
                rank -= RANK_GAP;
                self.import_inst(host, screen, original, block, rank);
            }
            if let Some(first) = self.nodes[last..].last_mut() {
                first.prev = NONE;
                self.nodes[last].next = NONE;
                self.flow.blocks[block.index()].last = last as u32;
            }
        }
        for at in 0..self.debug_values.len() {
            self.displace(self.debug_values[at]);
        }
    }

    /// It is linked to the instructions that are read before and after it.
    #[inline(always)]
    fn import_inst(
        &mut self,
        host: &impl CombineHost,
        screen: &Screen,
        original: Inst,
        block: Block,
        rank: u64,
    ) {
        let (opcode, flags) = (host.opcode(original), host.flags(original));
        let (first_operand, operands) = match host.operand_pool() {
            Some((_, place)) => (place(original), host.num_operands(original)),
            None => {
                let first = self.operand_count;
                host.operands(original).for_each(|operand| self.push_operand(operand));
                (first, self.operand_count - first)
            }
        };
        let (number, kind) = (self.nodes.len() as u32, screen.kind(opcode));
        let node =
            Node::new(opcode, kind, first_operand..first_operand + operands, block, original);
        let (prev, next) = (number.wrapping_add(1), number.wrapping_sub(1));
        self.nodes.push(Node { flags, prev, next, rank, ..node });
        if kind.properties.intersects(Properties::MAY_LOAD | Properties::MAY_STORE) {
            let (first, mut count) = (self.accesses.len() as u32, 0);
            while let Some(access) = host.memory(original, count) {
                self.accesses.push(access);
                count += 1;
            }
            let node = &mut self.nodes[number as usize];
            // One without accesses is taken to touch anything.
            (node.first_access, node.accesses) = (first, count.try_into().unwrap_or(0));
        } else if kind.properties.contains(Properties::DEBUG) {
            self.debug_values.push(Inst(number));
        }
    }

    /// Finds each register's definition and uses. Says whether any operand is pooled or has a mark
    /// of liveness.
    #[inline(never)]
    fn link_all(&mut self) -> Result<bool, CombineError> {
        let Graph { nodes, values, origins, links, operands, constants, unused, .. } = self;
        let (values, operands) = (&mut values[..], &operands[..self.operand_count]);
        let links = &mut links[..operands.len()];
        let (mut marks, mut pooled) = (RegFlags::NONE, false);
        for (node, inst) in nodes.iter().zip((0..).map(Inst)) {
            let operands = &operands[..node.slots().end];
            for slot in node.slots() {
                let operand = &operands[slot];
                let Operand::Reg(reg, mode) = operand else {
                    pooled |= is_pooled(operand);
                    continue;
                };
                let Some(value) = values.get_mut(reg.index()) else {
                    return Err(CombineError::Host("a register is not numbered below `num_regs`"));
                };
                marks |= mode.flags;
                if mode.is_def() {
                    value.def = inst.0;
                    origins.set(
                        *reg,
                        node.origin.with_input(|| operands.get(node.slots().start + 1).copied()),
                    );
                    if value.uses == 0 {
                        unused.push(*reg);
                    }
                    if matches!(node.opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT) {
                        constants.push(inst);
                    }
                    continue;
                }
                value.uses += u32::from(!node.is_debug());
                let next = core::mem::replace(&mut value.first_use, slot as u32);
                links[or_own(next, slot)].prev = slot as u32;
                links[slot] = Link { inst, prev: NONE, next };
            }
        }
        Ok(pooled || marks.intersects(LIVENESS))
    }

    /// Copies wide constants and masks, and drops marks of liveness.
    #[cold]
    fn adopt_operands(&mut self, host: &mut impl CombineHost) {
        for node in &self.nodes {
            for (index, operand) in self.operands[node.slots()].iter_mut().enumerate() {
                match operand {
                    Operand::Reg(_, mode) if mode.flags.intersects(LIVENESS) => {
                        mode.flags = mode.flags.without(LIVENESS);
                        host.set_operand(node.host, index, *operand);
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
}

/// Whether the operand holds an id of the host's that must become the graph's.
#[inline]
fn is_pooled(operand: &Operand) -> bool {
    matches!(operand, Operand::WideInt { .. } | Operand::WideFloat { .. } | Operand::ShuffleMask(_))
}
