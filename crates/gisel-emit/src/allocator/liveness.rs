//! Where each value is live, and what a register is worth to it.

use super::{NONE, Range, file_of, refill};
use crate::Cause;
use crate::linear::{Linear, Span};
use crate::weights::Weights;
use regalloc2::{Block, Function, Inst, Operand, OperandConstraint, OperandKind, OperandPos};

/// Each takes 12 bytes, and their number may grow with the square of the function.
const MAX_LIVE_IN: usize = 50_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    /// The block that defines it.
    pub(super) block: u32,
    /// Its first range, in `Liveness::ranges`.
    ranges: u32,
    /// While a block is walked: the end of the range that reaches back to here.
    open: u32,
    /// The last block whose use of it has been counted, since one reload serves a whole block.
    counted_in: u32,
    /// The cost of reloading it for its uses.
    pub(super) uses: f32,
    pub(super) file: u8,
    /// A register that an instruction wants it in.
    pub(super) hint: Option<u8>,
    /// Whether it is live on entry to some block, or is a parameter of one.
    pub(super) is_global: bool,
}

/// A result that is tied to an input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tie {
    pub(super) result: u32,
    pub(super) input: u32,
}

#[derive(Default)]
pub(super) struct Liveness {
    pub(super) values: Vec<Value>,
    /// Each with the place of the value's next.
    ranges: Vec<(Range, u32)>,
    /// For each of the function's operands, whether its value is dead after the node.
    pub(super) is_last: Vec<bool>,
    /// From the last to the first.
    pub(super) ties: Vec<Tie>,
    /// For each block, in `live_in`. Its parameters are not among those.
    spans: Vec<Span>,
    live_in: Vec<u32>,
    /// For each node, the weights of the calls before it.
    calls_before: Vec<f64>,
    /// For each value, a list through `remote` of the other blocks that use it.
    first_remote: Vec<u32>,
    remote: Vec<(Block, u32)>,
    found: Vec<(Block, u32)>,
    last_seen: Vec<u32>,
    stack: Vec<Block>,
}

impl Liveness {
    #[inline]
    pub(super) fn live_in(&self, block: Block) -> &[u32] {
        self.spans[block.index()].of(&self.live_in)
    }

    /// They rise.
    #[inline]
    pub(super) fn ranges(&self, value: u32) -> impl Iterator<Item = Range> {
        let first = self.ranges.get(self.values[value as usize].ranges as usize);
        std::iter::successors(first, |it| self.ranges.get(it.1 as usize)).map(|it| it.0)
    }

    /// The cost of a reload after each call that a value lives across.
    pub(super) fn calls_crossed(&self, value: u32) -> f32 {
        let across = |range: Range| {
            let (first, end) = (range.start.div_ceil(2) as usize, range.end as usize / 2);
            (self.calls_before[end.max(first)] - self.calls_before[first]) as f32
        };
        self.ranges(value).map(across).sum()
    }

    pub(super) fn compute(&mut self, linear: &Linear, weights: &Weights) -> Result<(), Cause> {
        let (block, ranges, open, counted_in) = (NONE, NONE, NONE, NONE);
        let blank = Value {
            block,
            ranges,
            open,
            counted_in,
            uses: 0.0,
            file: 0,
            hint: None,
            is_global: false,
        };
        refill(&mut self.values, linear.num_vregs(), blank);
        refill(&mut self.first_remote, linear.num_vregs(), NONE);
        refill(&mut self.is_last, linear.operands.len(), false);
        self.ranges.clear();
        self.ties.clear();
        self.find_uses(linear, weights);
        self.find_live_in(linear)?;
        for block in (0..linear.blocks.len()).rev() {
            self.find_ranges(linear, Block::new(block), weights.of(block));
        }
        Ok(())
    }

    fn find_uses(&mut self, linear: &Linear, weights: &Weights) {
        self.remote.clear();
        self.calls_before.clear();
        let mut calls = 0.0;
        for (block, data) in (0..).map(Block).zip(&linear.blocks) {
            for parameter in linear.block_params(block) {
                let value = &mut self.values[parameter.vreg()];
                (value.block, value.file, value.is_global) =
                    (block.0, file_of(parameter.class()) as u8, true);
            }
            for node in data.nodes.of(&linear.nodes) {
                self.calls_before.push(calls);
                calls += if node.is_call { weights.of(block.index()).into() } else { 0.0 };
                let operands = node.operands.of(&linear.operands);
                for it in operands.iter().filter(|it| it.kind() == OperandKind::Use) {
                    self.note_use(it.vreg().vreg(), block);
                }
                for it in operands.iter().filter(|it| it.kind() == OperandKind::Def) {
                    let value = &mut self.values[it.vreg().vreg()];
                    (value.block, value.file) = (block.0, file_of(it.class()) as u8);
                }
            }
            linear.arguments(block).iter().for_each(|it| self.note_use(it.vreg(), block));
        }
        self.calls_before.push(calls);
    }

    #[inline]
    fn note_use(&mut self, value: usize, block: Block) {
        if self.values[value].block != block.0 {
            let next = std::mem::replace(&mut self.first_remote[value], self.remote.len() as u32);
            self.remote.push((block, next));
        }
    }

    /// Follows each value back from its uses to its definition.
    fn find_live_in(&mut self, linear: &Linear) -> Result<(), Cause> {
        refill(&mut self.last_seen, linear.blocks.len(), NONE);
        refill(&mut self.spans, linear.blocks.len(), Span::default());
        self.found.clear();
        for (number, &first) in (0..).zip(&self.first_remote).filter(|it| *it.1 != NONE) {
            let value = &mut self.values[number as usize];
            let uses = std::iter::successors(self.remote.get(first as usize), |it| {
                self.remote.get(it.1 as usize)
            });
            self.stack.extend(uses.map(|it| it.0));
            value.is_global = true;
            if self.stack.contains(&Block(value.block)) {
                self.stack.clear();
                return Err(Cause::Allocation("a value is used before it is defined".into()));
            }
            if self.found.len() > MAX_LIVE_IN {
                self.stack.clear();
                return Err(Cause::Allocation(format!(
                    "the values that live into each block are over the limit of {MAX_LIVE_IN} in all"
                )));
            }
            while let Some(block) = self.stack.pop() {
                if std::mem::replace(&mut self.last_seen[block.index()], number) != number {
                    self.found.push((block, number));
                    self.spans[block.index()].end += 1;
                    self.stack
                        .extend(linear.block_preds(block).iter().filter(|it| it.0 != value.block));
                }
            }
        }
        if !self.spans[0].is_empty() {
            return Err(Cause::Allocation("a value is used where it may not be defined".into()));
        }
        let mut start = 0;
        for span in &mut self.spans {
            (*span, start) = (Span { start, end: start }, start + span.end);
        }
        self.live_in.resize(self.found.len(), 0);
        for &(block, value) in &self.found {
            let span = &mut self.spans[block.index()];
            self.live_in[span.end as usize] = value;
            span.end += 1;
        }
        Ok(())
    }

    fn find_ranges(&mut self, linear: &Linear, block: Block, weight: f32) {
        let nodes = linear.blocks[block.index()].nodes;
        let (start, end) = (nodes.start * 2, nodes.end * 2);
        for successor in linear.block_succs(block) {
            let live = self.spans[successor.index()].of(&self.live_in);
            live.iter().for_each(|&value| self.values[value as usize].open = end);
        }
        linear.arguments(block).iter().for_each(|it| self.values[it.vreg()].open = end);
        for node in (nodes.start..nodes.end).rev() {
            self.node(linear, node, block, weight);
        }
        linear.block_params(block).iter().for_each(|it| self.close(it.vreg(), start));
        let Span { start: first, end: last } = self.spans[block.index()];
        (first..last).for_each(|at| self.close(self.live_in[at as usize] as usize, start));
    }

    #[inline]
    fn node(&mut self, linear: &Linear, node: u32, block: Block, weight: f32) {
        let first = linear.nodes[node as usize].operands.start as usize;
        let (operands, mut tied) = (linear.inst_operands(Inst(node)), None);
        let fixed = |it: &Operand| match it.constraint() {
            OperandConstraint::FixedReg(reg) => Some(reg.hw_enc() as u8),
            _ => None,
        };
        for (at, it) in operands.iter().enumerate().filter(|it| it.1.kind() == OperandKind::Def) {
            let number = it.vreg().vreg();
            let value = &mut self.values[number];
            self.is_last[first + at] = value.open == NONE;
            value.hint = fixed(it).or(value.hint);
            if let OperandConstraint::Reuse(input) = it.constraint() {
                let (hint, input) = (value.hint, operands[input].vreg().vreg());
                self.ties.push(Tie { result: number as u32, input: input as u32 });
                self.values[input].hint =
                    hint.filter(|_| self.values[input].open == NONE).or(self.values[input].hint);
                tied = Some(input);
            }
            let start = 2 * node + u32::from(it.pos() == OperandPos::Late);
            if self.is_last[first + at] {
                self.values[number].open = 2 * node + 2;
            }
            self.close(number, start);
        }
        for (at, it) in operands.iter().enumerate().filter(|it| it.1.kind() == OperandKind::Use) {
            self.is_last[first + at] = self.values[it.vreg().vreg()].open == NONE;
        }
        for (at, it) in operands.iter().enumerate().filter(|it| it.1.kind() == OperandKind::Use) {
            let value = &mut self.values[it.vreg().vreg()];
            if self.is_last[first + at] {
                // A tied result may get its register before the other inputs are read.
                let is_late = it.pos() == OperandPos::Late
                    || tied.is_some_and(|tied| tied != it.vreg().vreg());
                let end = 2 * node + 1 + u32::from(is_late);
                value.open = if value.open == NONE { end } else { value.open.max(end) };
                value.hint = fixed(it).or(value.hint);
            }
            // A reload for a fixed register takes the place of a move.
            let share = if fixed(it).is_some() { 0.4 } else { 1.0 };
            let is_again = std::mem::replace(&mut value.counted_in, block.0) == block.0;
            value.uses += weight * share * if is_again { 0.4 } else { 1.0 };
        }
    }

    /// Ends the open range of a value, which starts at `start`.
    #[inline]
    fn close(&mut self, value: usize, start: u32) {
        let value = &mut self.values[value];
        let end = std::mem::replace(&mut value.open, NONE);
        match self.ranges.get_mut(value.ranges as usize) {
            _ if end == NONE => {}
            Some((next, _)) if next.start == end => next.start = start,
            _ => {
                let next = std::mem::replace(&mut value.ranges, self.ranges.len() as u32);
                self.ranges.push((Range { start, end }, next));
            }
        }
    }
}
