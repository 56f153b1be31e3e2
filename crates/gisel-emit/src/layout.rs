//! Orders the blocks so that the likeliest edges need no jump.
//!
//! Each block starts as a chain of its own. The edges are taken from the most often run to the least, and
//! each joins two chains if it leads from the end of one to the start of another. The chains then keep the
//! order of the source, but that the cold ones go last. A block that only jumps is left out.

use crate::linear::{Linear, Slot};
use crate::weights::Weights;
use regalloc2::{Block, Function, Output};

/// Of two edges that are as likely, the one between neighbours in the source wins.
const NEIGHBOURS: f32 = 1.05;

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) order: Vec<Block>,
    /// For each block, the first one with code that control reaches from its start.
    pub(crate) forward: Vec<Block>,
    /// For each block, how many of the allocator's moves are in earlier ones.
    pub(crate) first_edits: Vec<u32>,
    links: Vec<Link>,
    edges: Vec<(f32, Block, Block)>,
}

/// A block's place in its chain.
#[derive(Clone, Copy)]
struct Link {
    next: Option<Block>,
    is_first: bool,
    /// For the first block the last, and for the last the first.
    other_end: Block,
}

impl Layout {
    pub(crate) fn choose(&mut self, linear: &Linear, weights: &Weights, allocation: &Output) {
        self.skip_empty_blocks(linear, allocation);
        let Layout { order, forward, links, edges, .. } = self;
        let blocks = (0..linear.blocks.len()).map(Block::new);
        let kept = blocks.clone().filter(|block| forward[block.index()] == *block);
        let is_cold = |block: Block| linear.blocks[block.index()].is_cold;

        edges.clear();
        for (from, neighbour) in kept.clone().zip(kept.clone().skip(1).map(Some).chain([None])) {
            let is_only_way = linear.block_succs(from).len() == 1;
            for via in ways_to_fall(linear, from) {
                // No edge is critical, so it runs as often as one of its ends.
                let (weight, to) = (
                    weights.of(if is_only_way { from } else { via }.index()),
                    forward[via.index()],
                );
                let weight = if Some(to) == neighbour { weight * NEIGHBOURS } else { weight };
                edges.extend((is_cold(from) == is_cold(to)).then_some((weight, from, to)));
            }
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));

        links.clear();
        links.extend(blocks.map(|block| Link { next: None, is_first: true, other_end: block }));
        for &(_, from, to) in edges.iter() {
            let (end, start) = (links[from.index()], links[to.index()]);
            if end.next.is_none() && start.is_first && end.other_end != to {
                (links[from.index()].next, links[to.index()].is_first) = (Some(to), false);
                links[end.other_end.index()].other_end = start.other_end;
                links[start.other_end.index()].other_end = end.other_end;
            }
        }
        let firsts = kept.filter(|block| links[block.index()].is_first);
        let firsts =
            firsts.clone().filter(|&it| !is_cold(it)).chain(firsts.filter(|&it| is_cold(it)));
        order.clear();
        order.extend(
            firsts
                .flat_map(|first| std::iter::successors(Some(first), |it| links[it.index()].next)),
        );
    }

    fn skip_empty_blocks(&mut self, linear: &Linear, allocation: &Output) {
        let (forward, mut edits) = (&mut self.forward, &allocation.edits[..]);
        self.first_edits.clear();
        forward.clear();
        forward.extend((0..linear.blocks.len()).map(Block::new));
        for (at, block) in linear.blocks.iter().enumerate() {
            let count = edits.iter().take_while(|it| it.0.inst().0 < block.nodes.end).count();
            self.first_edits.push((allocation.edits.len() - edits.len()) as u32);
            edits = &edits[count..];
            let is_silent =
                count == 0 && block.nodes.of(&linear.nodes).iter().all(|it| it.ops.is_empty());
            if let Some(next) = block.next.filter(|_| is_silent && at > 0) {
                // In a loop of empty blocks the last leads to itself, and so stays.
                forward[at] = end_of_chain(forward, next);
            }
        }
        (0..forward.len()).for_each(|at| forward[at] = end_of_chain(forward, Block::new(at)));
    }
}

/// The successors that need no jump if they come next: that of the last branch too, which can be inverted.
fn ways_to_fall(linear: &Linear, block: Block) -> impl Iterator<Item = Block> {
    let data = &linear.blocks[block.index()];
    let last = data.nodes.of(&linear.nodes).last().and_then(|node| node.ops.of(&linear.ops).last());
    let slots =
        last.filter(|_| data.next.is_some()).map_or(&[][..], |op| op.slots.of(&linear.slots));
    let taken =
        slots.iter().find_map(|slot| if let Slot::Block(to) = *slot { Some(to) } else { None });
    taken.into_iter().chain(data.next)
}

fn end_of_chain(forward: &mut [Block], mut block: Block) -> Block {
    while forward[block.index()] != block {
        let next = forward[block.index()];
        (forward[block.index()], block) = (forward[next.index()], next);
    }
    block
}
