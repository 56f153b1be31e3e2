//! Gives a selected function the control flow that the emitter takes.
//!
//! The rules leave exits in the middle of blocks, and branches that pass arguments. Here an exit ends its
//! block, and block parameters become phis. The function becomes an `extern "sysv64" fn(*mut u64) -> u8`.
//! It reads its arguments from that array, and either writes its results there and returns 0, or returns
//! the code of a trap.

use super::Host;
use super::output::add;
use crate::x64::class::{GR32, GR64};
use crate::x64::opcode::*;
use crate::x64::reg::{EAX, EFLAGS, RDI, RIP};
use cranelift_codegen::ir;
use gisel_vm::ir::{Function, RegMode};
use gisel_vm::{Block, Inst, Ir, Opcode, Operand, PhysReg, Reg, RegFlags, SelectHost, SubReg};

const NO_REG: Operand = Operand::PhysReg(PhysReg::NONE, RegMode::USE);
const READS_FLAGS: Operand = implicit(EFLAGS, RegFlags::NONE);
const WRITES_FLAGS: Operand = implicit(EFLAGS, RegFlags::DEF);
/// The condition of an unsigned `>=`.
const ABOVE_OR_EQUAL: Operand = Operand::Imm(3);

const fn implicit(reg: PhysReg, flags: RegFlags) -> Operand {
    Operand::PhysReg(reg, RegMode::new(flags.union(RegFlags::IMPLICIT), SubReg::NONE))
}

/// The instructions that wait for the end of selection, and working memory.
#[derive(Default)]
pub(super) struct Control {
    side_exits: Vec<Inst>,
    terminators: Vec<Inst>,
    /// The block that returns each trap code.
    exits: Vec<(Operand, Block)>,
    /// Each edge that passes arguments: its target, its source, and where they start in `arguments`.
    edges: Vec<(Block, Block, usize)>,
    arguments: Vec<Operand>,
    /// Room for one instruction's operands, which `Host::keep` uses too.
    pub(super) operands: Vec<Operand>,
}

impl Control {
    pub(super) fn clear(&mut self) {
        self.side_exits.clear();
        self.terminators.clear();
        self.exits.clear();
        self.edges.clear();
        self.arguments.clear();
    }

    #[inline]
    pub(super) fn note(&mut self, inst: Inst, opcode: Opcode) {
        match opcode {
            EXIT_IF => self.side_exits.push(inst),
            EXIT | RETURN | JUMP | BRANCH | SWITCH => self.terminators.push(inst),
            _ => {}
        }
    }
}

struct Joiner<'a> {
    source: &'a ir::Function,
    function: &'a mut Function,
    work: &'a mut Control,
    /// The address of the arguments and results.
    array: Reg,
}

impl Host<'_> {
    /// Completes the output, once selection has succeeded.
    pub(crate) fn join_blocks(&mut self) {
        let (function, work) = (&mut self.out.function, &mut self.out.control);
        let array = function.new_reg(GR64);
        let mut joiner = Joiner { source: self.func, function, work, array };
        joiner.receive();
        for at in 0..joiner.work.side_exits.len() {
            joiner.side_exit(joiner.work.side_exits[at]);
        }
        let mut operands = std::mem::take(&mut joiner.work.operands);
        while let Some(inst) = joiner.work.terminators.pop() {
            operands.clear();
            operands.extend_from_slice(joiner.function.operand_list(inst));
            operands.retain(|it| !it.is_implicit());
            joiner.terminator(inst, &operands);
        }
        joiner.add_phis(&mut operands);
        joiner.work.operands = operands;
    }
}

impl Joiner<'_> {
    fn append(&mut self, block: Block, opcode: Opcode, operands: &[Operand]) {
        add(self.function, block, None, opcode, operands);
    }

    fn receive(&mut self) {
        let Some(entry) = self.source.layout.entry_block() else { return };
        let (block, array) = (Block(entry.as_u32()), self.array);
        let first = self.function.first_inst(block);
        add(self.function, block, first, Opcode::COPY, &[Operand::def(array), RDI.into()]);
        for (offset, value) in (0_i64..).step_by(8).zip(self.source.dfg.block_params(entry)) {
            let value = Operand::def(Reg(value.as_u32()));
            let operands = [value, array.into(), 1.into(), NO_REG, offset.into(), NO_REG];
            add(self.function, block, first, MOV64rm, &operands);
        }
    }

    fn return_code(&mut self, block: Block, code: Operand) {
        self.append(block, MOV32ri, &[Operand::PhysReg(EAX, RegMode::DEF), code]);
        self.append(block, RET64, &[implicit(EAX, RegFlags::NONE)]);
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.append(from, JMP_1, &[to.into()]);
        self.function.add_successor(from, to);
    }

    fn jump_if(&mut self, from: Block, condition: Operand, to: Block) {
        self.append(from, JCC_1, &[to.into(), condition, READS_FLAGS]);
        self.function.add_successor(from, to);
    }

    fn block_after(&mut self, block: Block) -> Block {
        let new = self.function.new_block();
        self.function.place_block(new, Some(block));
        new
    }

    fn side_exit(&mut self, inst: Inst) {
        let (block, operands) = (self.function.block_of(inst), self.function.operand_list(inst));
        let (condition, code) = (operands[0], operands[1]);
        self.function.split_block(inst);
        self.function.unlink(inst);
        let known = self.work.exits.iter().find(|it| it.0.imm() == code.imm()).map(|it| it.1);
        let exit = known.unwrap_or_else(|| {
            let exit = self.function.add_block();
            self.function.set_cold(exit);
            self.return_code(exit, code);
            self.work.exits.push((code, exit));
            exit
        });
        self.jump_if(block, condition, exit);
    }

    fn terminator(&mut self, inst: Inst, operands: &[Operand]) {
        let block = self.function.block_of(inst);
        self.function.unlink(inst);
        match self.function.opcode(inst) {
            EXIT => self.return_code(block, operands[0]),
            RETURN => {
                for (offset, &result) in (0_i64..).step_by(8).zip(operands) {
                    let base = self.array.into();
                    let operands = [base, 1.into(), NO_REG, offset.into(), NO_REG, result];
                    self.append(block, MOV64mr, &operands);
                }
                self.return_code(block, 0.into());
            }
            JUMP => self.pass(block, operands),
            BRANCH => {
                let mut ways = destinations(&operands[1..]).map(|it| self.edge(block, it));
                let (Some(yes), Some(no)) = (ways.next(), ways.next()) else { return };
                drop(ways);
                self.jump_if(block, operands[0], yes);
                self.jump(block, no);
            }
            _ => {
                let ways: Vec<_> =
                    destinations(&operands[1..]).map(|it| self.edge(block, it)).collect();
                self.switch(block, operands[0], ways[0], &ways[1..]);
            }
        }
    }

    /// Ends `from` with a jump to a destination.
    fn pass(&mut self, from: Block, destination: &[Operand]) {
        let [Operand::Block(to), arguments @ ..] = destination else { return };
        if !arguments.is_empty() {
            self.work.edges.push((*to, from, self.work.arguments.len()));
            self.work.arguments.extend_from_slice(arguments);
        }
        self.jump(from, *to);
    }

    /// The block to branch to. Two ways to one block may pass different arguments, so each then gets a
    /// block of its own.
    fn edge(&mut self, from: Block, destination: &[Operand]) -> Block {
        if let [Operand::Block(to)] = destination {
            return *to;
        }
        let edge = self.block_after(from);
        self.pass(edge, destination);
        edge
    }

    /// An entry of a jump table is a distance from the table.
    fn switch(&mut self, block: Block, index: Operand, default: Block, cases: &[Block]) {
        if cases.is_empty() {
            return self.jump(block, default);
        }
        let dispatch = self.block_after(block);
        self.append(block, CMP32ri, &[index, (cases.len() as i64).into(), WRITES_FLAGS]);
        self.jump_if(block, ABOVE_OR_EQUAL, default);
        self.jump(block, dispatch);

        let symbol = self.function.add_jump_table(cases.iter().copied()).into();
        let [case, table, distance, to] =
            [GR32, GR64, GR64, GR64].map(|class| self.function.new_reg(class));
        let def = Operand::def;
        self.append(dispatch, MOV32rr, &[def(case), index]);
        self.append(dispatch, LEA64r, &[def(table), RIP.into(), 1.into(), NO_REG, symbol, NO_REG]);
        let entry = [def(distance), table.into(), 4.into(), case.into(), 0.into(), NO_REG];
        self.append(dispatch, MOVSX64rm32, &entry);
        self.append(dispatch, ADD64rr, &[def(to), distance.into(), table.into(), WRITES_FLAGS]);
        self.append(dispatch, JMP64r, &[to.into()]);
        self.function.set_successors(dispatch, cases.iter().copied());
    }

    /// A block that nothing passes arguments to cannot be reached, and needs no phis.
    fn add_phis(&mut self, operands: &mut Vec<Operand>) {
        let mut edges = std::mem::take(&mut self.work.edges);
        edges.sort_unstable_by_key(|it| (it.0.0, it.1.0));
        for incoming in edges.chunk_by(|a, b| a.0 == b.0) {
            let block = incoming[0].0;
            let first = self.function.first_inst(block);
            let parameters = self.source.dfg.block_params(ir::Block::from_u32(block.0));
            for (at, parameter) in parameters.iter().enumerate() {
                operands.clear();
                operands.push(Operand::def(Reg(parameter.as_u32())));
                for &(_, from, start) in incoming {
                    operands.extend([self.work.arguments[start + at], from.into()]);
                }
                add(self.function, block, first, Opcode::PHI, operands);
            }
        }
        self.work.edges = edges;
    }
}

/// Each is a block, and then the arguments for it.
fn destinations(operands: &[Operand]) -> impl Iterator<Item = &[Operand]> {
    operands.chunk_by(|_, next| !matches!(next, Operand::Block(_)))
}
