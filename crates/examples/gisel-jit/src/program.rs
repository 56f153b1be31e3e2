//! The selected instructions in the order and the form that regalloc2 reads.

use crate::machine::{Machine, preg};
use crate::select::{Part, Selected, Selection, passed_at};
use crate::x64::opcode::{BRANCH, JUMP, Mov_r64_rm64_mem, RETURN, SWITCH, TRAP};
use cranelift_codegen::ir::{self, Function};
use cranelift_codegen::traversals::Dfs;
use gisel_vm::{Opcode, Operand, Reg};
use regalloc2::{Block, Inst, InstRange, OperandConstraint, PRegSet, RegClass, VReg};
use std::ops::Range;

type Span = Range<u32>;

fn slice<'a, T>(items: &'a [T], span: &Span) -> &'a [T] {
    &items[span.start as usize..span.end as usize]
}

/// Adds `new` to `items`, and says where.
#[inline]
fn append<T>(items: &mut Vec<T>, new: impl IntoIterator<Item = T>) -> Span {
    let start = items.len() as u32;
    items.extend(new);
    start..items.len() as u32
}

#[inline]
fn vreg(reg: Reg) -> VReg {
    VReg::new(reg.index(), RegClass::Int)
}

#[inline]
fn constrained(reg: VReg, is_def: bool, by: Option<&OperandConstraint>) -> regalloc2::Operand {
    use regalloc2::Operand;
    match by {
        Some(&OperandConstraint::Reuse(input)) => Operand::reg_reuse_def(reg, input),
        Some(&OperandConstraint::FixedReg(fixed)) if is_def => Operand::reg_fixed_def(reg, fixed),
        Some(&OperandConstraint::FixedReg(fixed)) => Operand::reg_fixed_use(reg, fixed),
        _ if is_def => Operand::reg_def(reg),
        _ => Operand::reg_use(reg),
    }
}

#[inline]
fn is_branch(opcode: Opcode) -> bool {
    matches!(opcode, JUMP | BRANCH | SWITCH)
}

struct Line {
    inst: Selected,
    /// In `Program::operands`: one for each virtual register, a branch's arguments aside.
    operands: Span,
    clobbers: PRegSet,
}

#[derive(Clone, Default)]
struct BlockData {
    lines: Span,
    /// In `Program::edges`.
    successors: Span,
    predecessors: Span,
    /// In `Program::regs`. Only a block with one successor passes arguments.
    params: Span,
    args: Span,
}

/// The reachable blocks in reverse post-order, each followed by the blocks that split its edges.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) selection: Selection,
    lines: Vec<Line>,
    operands: Vec<regalloc2::Operand>,
    blocks: Vec<BlockData>,
    edges: Vec<Block>,
    regs: Vec<VReg>,

    search: Dfs,
    order: Vec<ir::Block>,
    /// By Cranelift's numbers: how many edges enter a block, and our number for it.
    entries: Vec<u32>,
    numbers: Vec<Block>,
}

impl Program {
    /// Lays out `self.selection`, which is that of `func`.
    pub(crate) fn arrange(&mut self, func: &Function, machine: &Machine) {
        self.lines.clear();
        self.operands.clear();
        self.blocks.clear();
        self.edges.clear();
        self.regs.clear();
        self.number_blocks(func);
        for at in 0..self.order.len() {
            self.add_block(func, machine, self.order[at], at == 0);
        }
        self.find_predecessors();
    }

    pub(crate) fn inst(&self, inst: Inst) -> (Opcode, &[Operand]) {
        let inst = self.lines[inst.index()].inst;
        (inst.opcode, self.selection.operands(inst))
    }

    /// The destinations of a block that needs a choice among them.
    fn choices(func: &Function, block: ir::Block) -> &[ir::BlockCall] {
        let dfg = &func.dfg;
        match func.layout.last_inst(block).map(|last| &dfg.insts[last]) {
            Some(ir::InstructionData::Jump { .. }) | None => &[],
            Some(last) => last.branch_destination(&dfg.jump_tables, &dfg.exception_tables),
        }
    }

    /// Whether an edge that is one of a choice needs a block of its own, for the allocator's moves.
    fn is_split(&self, func: &Function, to: ir::Block) -> bool {
        self.entries[to.as_u32() as usize] > 1 || func.dfg.num_block_params(to) != 0
    }

    fn number_blocks(&mut self, func: &Function) {
        self.order.clear();
        self.order.extend(self.search.post_order_iter(func));
        self.order.reverse();
        self.entries.clear();
        self.entries.resize(func.dfg.num_blocks(), 0);
        for to in self.order.iter().flat_map(|&block| func.block_successors(block)) {
            self.entries[to.as_u32() as usize] += 1;
        }
        self.numbers.resize(func.dfg.num_blocks(), Block::invalid());
        let mut next = 0;
        for &block in &self.order {
            self.numbers[block.as_u32() as usize] = Block::new(next);
            let choices = Self::choices(func, block).iter();
            let targets = choices.map(|call| call.block(&func.dfg.value_lists));
            next += 1 + targets.filter(|&to| self.is_split(func, to)).count();
        }
    }

    fn add_block(&mut self, func: &Function, machine: &Machine, block: ir::Block, entry: bool) {
        let mut data = BlockData::default();
        let start = self.lines.len() as u32;
        let params = func.dfg.block_params(block).iter().map(|value| Reg(value.as_u32()));
        if entry {
            for (number, param) in params.enumerate() {
                let [base, index, scale, displacement] = passed_at(number);
                let operands = [Operand::def(param), base, index, scale, displacement];
                let load = self.selection.make(Mov_r64_rm64_mem, &operands);
                self.add_line(machine, load);
            }
        } else {
            data.params = append(&mut self.regs, params.map(vreg));
        }
        for inst in func.layout.block_insts(block) {
            for root in [Part::Lead.of(inst), Part::Main.of(inst)] {
                for at in 0..self.selection.replacing(root).len() {
                    self.add_line(machine, self.selection.replacing(root)[at]);
                }
            }
        }
        data.lines = start..self.lines.len() as u32;
        self.add_edges(func, machine, data);
    }

    #[inline]
    fn add_line(&mut self, machine: &Machine, inst: Selected) {
        let operands = self.selection.operands(inst);
        if inst.opcode == Opcode::COPY && operands[0].same_as(operands[1]) {
            return;
        }
        let (constraints, start) = (machine.constraints(inst.opcode), self.operands.len() as u32);
        let own = match is_branch(inst.opcode) {
            true => operands.split(|it| matches!(it, Operand::Block(_))).next().unwrap_or_default(),
            false => operands,
        };
        for (at, operand) in own.iter().enumerate() {
            if let Operand::Reg(reg, mode) = *operand {
                self.operands.push(constrained(vreg(reg), mode.is_def(), constraints.get(at)));
            }
        }
        // Implicit operands come last.
        let mut clobbers = PRegSet::empty();
        for operand in operands.iter().rev() {
            let Operand::PhysReg(reg, mode) = *operand else { break };
            if mode.is_def()
                && let Some(reg) = preg(reg)
            {
                clobbers.add(reg);
            }
        }
        self.lines.push(Line { inst, operands: start..self.operands.len() as u32, clobbers });
    }

    /// Adds a block whose lines are in place, and then those that split its edges.
    fn add_edges(&mut self, func: &Function, machine: &Machine, data: BlockData) {
        let (from, last) = (self.blocks.len(), self.lines[data.lines.end as usize - 1].inst);
        self.blocks.push(data);
        let start = self.edges.len() as u32;
        for at in 0..self.selection.operands(last).len() {
            let (to, rest) = self.selection.operands(last)[at..].split_at(1);
            let Operand::Block(to) = to[0] else { continue };
            let args = append(&mut self.regs, rest.iter().map_while(|arg| arg.reg()).map(vreg));
            let target = self.numbers[to.index()];
            if last.opcode != JUMP && self.is_split(func, ir::Block::from_u32(to.0)) {
                self.edges.push(Block::new(self.blocks.len()));
                // Its one edge must wait until those of `from` are complete.
                let successors = target.raw_u32()..0;
                self.blocks.push(BlockData { args, successors, ..BlockData::default() });
            } else {
                self.edges.push(target);
                if last.opcode == JUMP {
                    self.blocks[from].args = args;
                }
            }
        }
        self.blocks[from].successors = start..self.edges.len() as u32;
        for split in from + 1..self.blocks.len() {
            let (jump, line) = (self.selection.make(JUMP, &[]), self.lines.len() as u32);
            self.add_line(machine, jump);
            let data = &mut self.blocks[split];
            data.successors = append(&mut self.edges, [Block(data.successors.start)]);
            data.lines = line..line + 1;
        }
    }

    fn find_predecessors(&mut self) {
        for to in &self.edges {
            self.blocks[to.index()].predecessors.end += 1;
        }
        let mut next = self.edges.len() as u32;
        for block in &mut self.blocks {
            let count = block.predecessors.end;
            block.predecessors = next..next;
            next += count;
        }
        self.edges.resize(next as usize, Block::invalid());
        for from in 0..self.blocks.len() {
            for edge in self.blocks[from].successors.clone() {
                let end = &mut self.blocks[self.edges[edge as usize].index()].predecessors.end;
                self.edges[*end as usize] = Block::new(from);
                *end += 1;
            }
        }
    }
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.lines.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let lines = &self.blocks[block.index()].lines;
        InstRange::new(Inst(lines.start), Inst(lines.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        slice(&self.edges, &self.blocks[block.index()].successors)
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        slice(&self.edges, &self.blocks[block.index()].predecessors)
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        slice(&self.regs, &self.blocks[block.index()].params)
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.inst(inst).0, RETURN | TRAP)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        is_branch(self.inst(inst).0)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        slice(&self.regs, &self.blocks[block.index()].args)
    }

    fn inst_operands(&self, inst: Inst) -> &[regalloc2::Operand] {
        slice(&self.operands, &self.lines[inst.index()].operands)
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.lines[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.selection.regs
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
