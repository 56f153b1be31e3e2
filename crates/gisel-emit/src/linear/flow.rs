//! The blocks and edges of a [`Linear`].

use super::{BlockData, Linear, Span};
use crate::Cause;
use gisel_ir::{Block, Function, Inst, Ir, Operand, Properties};
use regalloc2::{Block as LinearBlock, VReg};

/// A way from one block of the function to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) from: Block,
    pub(super) to: Block,
    /// The block that a branch takes it by: that of the edge, or else `to`'s.
    pub(super) entered: LinearBlock,
    /// The block that passes the arguments: that of the edge, or else `from`'s.
    pub(super) left: LinearBlock,
    pub(super) has_block: bool,
}

/// What is known of a block of the function.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Facts {
    pub(super) is_reached: bool,
    /// Whether the layout has come to it before any block that leads there.
    is_waiting: bool,
    pub(super) number: u32,
    pub(super) phis: u32,
    /// In `Flow::edges`.
    outgoing: Span,
    /// In `Flow::incoming`.
    incoming: Span,
    /// One more than the last block that was seen to lead here.
    seen_from: u32,
}

#[derive(Default)]
pub(super) struct Flow {
    /// The blocks that can be reached, in the order of the layout, but each after one that leads to it.
    pub(super) order: Vec<Block>,
    pub(super) facts: Vec<Facts>,
    edges: Vec<Edge>,
    /// Places in `edges`.
    incoming: Vec<u32>,
    ready: Vec<Block>,
}

impl Flow {
    pub(super) fn outgoing(&self, block: Block) -> &[Edge] {
        self.facts[block.index()].outgoing.of(&self.edges)
    }

    pub(super) fn incoming(&self, block: Block) -> impl Iterator<Item = &Edge> {
        let places = self.facts[block.index()].incoming.of(&self.incoming).iter();
        places.map(|&at| &self.edges[at as usize])
    }

    /// Fills in all of `linear`'s blocks but their nodes. Parameters and arguments only get their room.
    pub(super) fn build(&mut self, function: &Function, linear: &mut Linear) -> Result<(), Cause> {
        let entry = function.entry().ok_or(Cause::Entry)?;
        self.find_blocks(function, entry);
        self.find_edges(function);
        if self.incoming(entry).next().is_some() {
            return Err(Cause::Entry);
        }
        self.number_blocks(function);
        self.describe(function, linear);
        Ok(())
    }

    fn find_blocks(&mut self, function: &Function, entry: Block) {
        self.facts.clear();
        self.facts.resize(function.num_blocks(), Facts::default());
        self.order.clear();
        self.facts[entry.index()].is_reached = true;
        for block in function.blocks() {
            let facts = &mut self.facts[block.index()];
            facts.is_waiting = !facts.is_reached;
            self.ready.extend(facts.is_reached.then_some(block));
            while let Some(block) = self.ready.pop() {
                self.order.push(block);
                for &next in function.successor_list(block).iter().rev() {
                    let facts = &mut self.facts[next.index()];
                    facts.is_reached = true;
                    self.ready.extend(std::mem::take(&mut facts.is_waiting).then_some(next));
                }
            }
        }
    }

    fn find_edges(&mut self, function: &Function) {
        self.edges.clear();
        for &from in &self.order {
            let start = self.edges.len();
            // The edge to the next block is last, so that a block of its own falls through to that.
            let (successors, next) = (function.successor_list(from), function.next_block(from));
            let others = successors.iter().filter(|&&to| Some(to) != next);
            for &to in others.chain(successors.iter().filter(|&&to| Some(to) == next)) {
                let facts = &mut self.facts[to.index()];
                if std::mem::replace(&mut facts.seen_from, from.0 + 1) != from.0 + 1 {
                    facts.incoming.end += 1;
                    let (entered, left) = (LinearBlock::invalid(), LinearBlock::invalid());
                    self.edges.push(Edge { from, to, entered, left, has_block: false });
                }
            }
            let facts = &mut self.facts[from.index()];
            facts.outgoing = Span::rest_of(&self.edges, start);
            facts.phis = phis(function, from).count() as u32;
        }
        let mut start = 0;
        for facts in &mut self.facts {
            let count = facts.incoming.end;
            (facts.incoming, start) = (Span { start, end: start }, start + count);
        }
        self.incoming.resize(self.edges.len(), 0);
        for (at, edge) in (0..).zip(&self.edges) {
            let list = &mut self.facts[edge.to.index()].incoming;
            self.incoming[list.end as usize] = at;
            list.end += 1;
        }
    }

    fn number_blocks(&mut self, function: &Function) {
        let mut count = 0;
        for &from in &self.order {
            let Span { start, end } = self.facts[from.index()].outgoing;
            let only_jumps = end - start == 1
                && function.first_terminator(from).is_none_or(|it| jump(function, it).is_some());
            let own = LinearBlock(count);
            (self.facts[from.index()].number, count) = (count, count + 1);
            for edge in &mut self.edges[start as usize..end as usize] {
                let to = &self.facts[edge.to.index()];
                edge.has_block =
                    !only_jumps && (to.phis > 0 || to.incoming.end - to.incoming.start > 1);
                edge.left = if edge.has_block { LinearBlock(count) } else { own };
                count += u32::from(edge.has_block);
            }
        }
        for edge in &mut self.edges {
            let direct = LinearBlock(self.facts[edge.to.index()].number);
            edge.entered = if edge.has_block { edge.left } else { direct };
        }
    }

    fn describe(&self, function: &Function, linear: &mut Linear) {
        let Linear { blocks, neighbours, passed, .. } = linear;
        let mut list = |blocks: &mut dyn Iterator<Item = LinearBlock>| {
            let start = neighbours.len();
            neighbours.extend(blocks);
            Span::rest_of(neighbours, start)
        };
        let mut room = |phis_of: Option<Block>| {
            let start = passed.len();
            let count = phis_of.map_or(0, |block| self.facts[block.index()].phis);
            passed.resize(start + count as usize, VReg::invalid());
            Span::rest_of(passed, start)
        };
        for &block in &self.order {
            let (outgoing, own) = (self.outgoing(block), self.facts[block.index()].number);
            let is_cold = function.is_cold(block) && own > 0;
            blocks.push(BlockData {
                nodes: Span::default(),
                successors: list(&mut outgoing.iter().map(|edge| edge.entered)),
                predecessors: list(&mut self.incoming(block).map(|edge| edge.left)),
                parameters: room(Some(block)),
                arguments: room(outgoing.first().filter(|it| !it.has_block).map(|edge| edge.to)),
                next: None,
                landing: None,
                is_computed_goto: false,
                is_cold,
            });
            for edge in outgoing.iter().filter(|edge| edge.has_block) {
                let to = LinearBlock(self.facts[edge.to.index()].number);
                blocks.push(BlockData {
                    nodes: Span::default(),
                    successors: list(&mut [to].into_iter()),
                    predecessors: list(&mut [LinearBlock(own)].into_iter()),
                    parameters: Span::default(),
                    arguments: room(Some(edge.to)),
                    next: Some(to),
                    landing: None,
                    is_computed_goto: false,
                    is_cold: is_cold || function.is_cold(edge.to),
                });
            }
        }
    }
}

pub(super) fn phis(function: &Function, block: Block) -> impl Iterator<Item = Inst> {
    function.block_insts(block).take_while(|&inst| function.opcode(inst).is_phi())
}

/// Where an instruction leads, if it is a direct branch without a condition.
pub(super) fn jump(function: &Function, inst: Inst) -> Option<Block> {
    let properties = function.target().properties(function.opcode(inst));
    match function.operand_list(inst) {
        [Operand::Block(to), ..]
            if properties.contains(Properties::BRANCH | Properties::BARRIER) =>
        {
            Some(*to)
        }
        _ => None,
    }
}
