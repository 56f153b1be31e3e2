//! Statements: branches, loops and traps, and the block parameters that join their paths.

use super::{Generator, TYPES};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData, Value};

const MAX_TURNS: i64 = 3;

impl Generator<'_> {
    /// `depth` is how far branches may still nest.
    pub(super) fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            match self.rng.u32(if depth == 0 { 6 } else { 0 }..40) {
                0..=2 => self.choice(depth - 1),
                3 | 4 => self.repetition(depth - 1),
                5 => self.switch(depth - 1),
                6..=9 => self.store(),
                10..=13 => self.update(),
                14 => self.choose_pointer(),
                15 if self.risks(2) => self.conditional_trap(),
                15 => _ = self.at.ins().nop(),
                _ => {
                    let ty = self.pick(&TYPES);
                    let value = self.expression(ty);
                    self.remember(value);
                }
            }
        }
    }

    fn conditional_trap(&mut self) {
        let (ty, code) = (self.pick(&TYPES), self.trap_code());
        let (a, b) = (self.operand(ty), self.operand(ty));
        // Chosen so that most calls go on.
        let (condition, when_zero) = match self.rng.u32(..8) {
            0..=2 => (self.at.ins().icmp(IntCC::Equal, a, b), false),
            3..=5 => (self.at.ins().icmp(IntCC::NotEqual, a, b), true),
            6 => (a, true),
            _ => (self.at.ins().umulhi(a, b), false),
        };
        match when_zero {
            true => self.at.ins().trapz(condition, code),
            false => self.at.ins().trapnz(condition, code),
        };
    }

    /// A block without parameters, at any place in the layout but the first.
    fn block(&mut self) -> Block {
        let blocks: Vec<_> = self.at.func.layout.blocks().collect();
        let (block, after) = (self.at.func.dfg.make_block(), self.pick(&blocks));
        self.at.func.layout.insert_block_after(block, after);
        block
    }

    /// A block where paths meet. It takes the digest, a pointer and some values.
    fn join(&mut self) -> Block {
        let (block, most) = (self.block(), self.pick(&[2, 2, 4, 16]));
        let values: Vec<_> = (0..self.rng.u32(..=most)).map(|_| self.pick(&TYPES)).collect();
        for ty in [I64, I64].into_iter().chain(values) {
            self.at.func.dfg.append_block_param(block, ty);
        }
        block
    }

    /// Values for a join, without the digest and the pointer.
    fn values_for(&mut self, join: Block) -> Vec<Value> {
        let params = self.at.func.dfg.block_params(join)[2..].to_vec();
        params.into_iter().map(|param| self.recall(self.type_of(param))).collect()
    }

    fn arguments_with(&mut self, values: Vec<Value>) -> Vec<BlockArg> {
        [self.digest, self.pointer()].into_iter().chain(values).map(BlockArg::from).collect()
    }

    fn arguments(&mut self, join: Block) -> Vec<BlockArg> {
        let values = self.values_for(join);
        self.arguments_with(values)
    }

    fn enter(&mut self, join: Block) {
        self.at.goto_bottom(join);
        let params = self.at.func.dfg.block_params(join).to_vec();
        self.digest = params[0];
        self.pointers.push(params[1]);
        params[2..].iter().for_each(|&value| self.remember(value));
    }

    /// Fills `block` with a path to `join`, and then forgets its values.
    fn path(&mut self, block: Block, join: Block, depth: u32) {
        let (known, pointers, digest) = (self.known.len(), self.pointers.len(), self.digest);
        self.at.goto_bottom(block);
        let length = self.rng.u32(..6);
        self.statements(length, depth);
        match self.rng.u32(..40) {
            0 if self.may_trap => self.leave(),
            1 if self.may_trap => {
                let code = self.trap_code();
                self.at.ins().trap(code);
            }
            _ => {
                let values = self.values_for(join);
                self.mix_unread(known);
                let args = self.arguments_with(values);
                self.at.ins().jump(join, &args);
            }
        }
        self.known.truncate(known);
        self.pointers.truncate(pointers);
        self.digest = digest;
    }

    /// Where a branch may go: straight to `join`, or to a block that is added to `paths`.
    fn destination(&mut self, join: Block, paths: &mut Vec<Block>) -> (Block, Vec<BlockArg>) {
        if self.one_in(4) {
            return (join, self.arguments(join));
        }
        if paths.is_empty() || !self.one_in(6) {
            paths.push(self.block());
        }
        (paths[paths.len() - 1], Vec::new())
    }

    fn finish_paths(&mut self, mut paths: Vec<Block>, join: Block, depth: u32) {
        // Nothing reaches this one.
        if self.one_in(16) {
            paths.push(self.block());
        }
        paths.into_iter().for_each(|block| self.path(block, join, depth));
        self.enter(join);
    }

    fn choice(&mut self, depth: u32) {
        let (join, mut paths, condition) = (self.join(), Vec::new(), self.condition());
        let (yes, no) = (self.destination(join, &mut paths), self.destination(join, &mut paths));
        self.at.ins().brif(condition, yes.0, &yes.1, no.0, &no.1);
        self.finish_paths(paths, join, depth);
    }

    fn switch(&mut self, depth: u32) {
        let (join, mut paths, mut index) = (self.join(), Vec::new(), self.any_operand());
        if !self.one_in(4) {
            index = self.at.ins().band_imm(index, 3);
        }
        let index = self.convert(index, I32);
        let mut calls = Vec::new();
        for _ in 0..self.rng.u32(1..=5) {
            let (block, args) = self.destination(join, &mut paths);
            calls.push(self.at.func.dfg.block_call(block, &args));
        }
        let table = self.at.func.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
        self.at.ins().br_table(index, table);
        self.finish_paths(paths, join, depth.min(1));
    }

    /// A loop that counts down, with its counter as the last parameter of its header.
    fn repetition(&mut self, depth: u32) {
        let (header, ty) = (self.join(), self.pick(&TYPES));
        let turns = self.operand(ty);
        let turns = self.at.ins().band_imm(turns, MAX_TURNS);
        let counter = self.at.func.dfg.append_block_param(header, ty);
        let counting = |mut args: Vec<BlockArg>, count: Value| {
            args.pop();
            args.push(count.into());
            args
        };
        let args = counting(self.arguments(header), turns);
        self.at.ins().jump(header, &args);

        let known = self.known.len();
        self.enter(header);
        let length = self.rng.u32(1..8);
        self.statements(length, depth);
        let values = self.values_for(header);
        self.mix_unread(known);
        self.known[known..].iter_mut().for_each(|known| known.read = true);
        let left = self.at.ins().iadd_imm(counter, -1);
        let again = match self.one_in(2) {
            true => counter,
            false => self.at.ins().icmp_imm(IntCC::SignedGreaterThanOrEqual, left, 0),
        };
        let (args, after) = (counting(self.arguments_with(values), left), self.block());
        self.at.ins().brif(again, header, &args, after, &[]);
        self.at.goto_bottom(after);
    }
}
