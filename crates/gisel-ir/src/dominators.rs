//! Which blocks dominate which, by Lengauer and Tarjan's algorithm with path compression. Unlike
//! the iterative one, it stays near linear on any graph.

use crate::{Block, Ir};

use alloc::{vec, vec::Vec};
use core::ops::Range;

const UNSET: u32 = u32::MAX;

/// The predecessors of each block of a function, as it stood.
#[derive(Debug)]
pub struct Predecessors {
    /// Those of block `b` are `list[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    list: Vec<Block>,
}

impl Predecessors {
    /// Finds them.
    pub fn of(ir: &impl Ir) -> Predecessors {
        let edges = || ir.blocks().flat_map(|from| ir.successors(from).map(move |to| (from, to)));
        Predecessors::of_edges(ir.num_blocks(), edges)
    }

    /// The same for any graph of `count` nodes.
    pub(crate) fn of_edges<I: Iterator<Item = (Block, Block)>>(
        count: usize,
        edges: impl Fn() -> I,
    ) -> Predecessors {
        let mut starts = vec![0; count + 1];
        edges().for_each(|(_, to)| starts[to.index()] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut list = vec![Block(0); total as usize];
        for (from, to) in edges() {
            starts[to.index()] -= 1;
            list[starts[to.index()] as usize] = from;
        }
        Predecessors { starts, list }
    }

    /// The blocks from which control may pass to `block`.
    pub fn get(&self, block: Block) -> &[Block] {
        &self.list[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}

/// The dominator tree of a function, as it stood.
#[derive(Debug)]
pub struct Dominators {
    /// By block: its place in `nodes`, if it can be reached.
    numbers: Vec<u32>,
    /// In depth-first order. Their fields are places in this list.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    block: Block,
    parent: u32,
    semi: u32,
    dominator: u32,
    /// The link of the compressed forest, and the node of least `semi` along it.
    ancestor: u32,
    best: u32,
    /// The list of nodes that have this one as their semi-dominator.
    bucket: u32,
    next_in_bucket: u32,
    /// The numbers that the node's subtree has in a walk of the dominator tree.
    first: u32,
    size: u32,
}

/// The blocks that one dominates, as a run of numbers that starts with its own.
#[derive(Clone, Copy, Default)]
pub(crate) struct Subtree {
    first: u32,
    size: u32,
}

impl Subtree {
    #[inline]
    pub(crate) fn contains(self, other: Subtree) -> bool {
        other.first.wrapping_sub(self.first) < self.size
    }
}

impl Dominators {
    /// Builds it.
    pub fn of(ir: &impl Ir, predecessors: &Predecessors) -> Dominators {
        Dominators::of_graph(ir.blocks().next(), |block| ir.successors(block), predecessors)
    }

    /// The same for any graph.
    pub(crate) fn of_graph<I: Iterator<Item = Block>>(
        entry: Option<Block>,
        successors: impl Fn(Block) -> I,
        predecessors: &Predecessors,
    ) -> Dominators {
        let count = predecessors.starts.len() - 1;
        let mut dominators =
            Dominators { numbers: vec![UNSET; count], nodes: Vec::with_capacity(count) };
        dominators.walk(entry, successors);
        dominators.find_dominators(predecessors);
        dominators.number_subtrees();
        dominators
    }

    /// Whether control can come to `block` from the entry.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[block.index()] != UNSET
    }

    /// An empty one outside all others, if `block` cannot be reached.
    #[inline]
    pub(crate) fn subtree(&self, block: Block) -> Subtree {
        let node = self.nodes.get(self.numbers[block.index()] as usize);
        node.map_or(Subtree { first: UNSET, size: 0 }, |&Node { first, size, .. }| Subtree {
            first,
            size,
        })
    }

    /// Whether control reaches `below` only through `above`, or they are one. Everything dominates a
    /// block that cannot be reached.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        !self.is_reachable(below) || self.subtree(above).contains(self.subtree(below))
    }

    /// The nearest other block that dominates `block`. The entry has none, nor has a block that cannot
    /// be reached.
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        let number = Some(self.numbers[block.index()] as usize).filter(|&number| number != 0)?;
        Some(self.nodes[self.nodes.get(number)?.dominator as usize].block)
    }

    /// The blocks that can be reached, each before those that it dominates, which follow it in a run.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = vec![Block(0); self.nodes.len()];
        self.nodes.iter().for_each(|node| order[node.first as usize] = node.block);
        order
    }

    /// The places in the [`preorder`](Self::preorder) of the blocks that `block` dominates.
    #[inline]
    pub(crate) fn numbers(&self, block: Block) -> Range<u32> {
        let Subtree { first, size } = self.subtree(block);
        first..first + size
    }

    fn walk<I: Iterator<Item = Block>>(
        &mut self,
        entry: Option<Block>,
        successors: impl Fn(Block) -> I,
    ) {
        let mut pending: Vec<_> = entry.map(|entry| (entry, 0)).into_iter().collect();
        while let Some((block, parent)) = pending.pop() {
            if self.is_reachable(block) {
                continue;
            }
            let own = self.nodes.len() as u32;
            self.numbers[block.index()] = own;
            self.nodes.push(Node {
                block,
                parent,
                semi: own,
                dominator: 0,
                ancestor: UNSET,
                best: own,
                bucket: UNSET,
                next_in_bucket: UNSET,
                first: 0,
                size: 1,
            });
            pending.extend(successors(block).map(|successor| (successor, own)));
        }
    }

    fn find_dominators(&mut self, predecessors: &Predecessors) {
        let mut path = Vec::new();
        for own in (1..self.nodes.len()).rev() {
            for from in predecessors.get(self.nodes[own].block) {
                if self.is_reachable(*from) {
                    let best = self.least_above(self.numbers[from.index()] as usize, &mut path);
                    self.nodes[own].semi = self.nodes[own].semi.min(self.nodes[best].semi);
                }
            }
            let Node { semi, parent, .. } = self.nodes[own];
            self.nodes[own].next_in_bucket =
                core::mem::replace(&mut self.nodes[semi as usize].bucket, own as u32);
            self.nodes[own].ancestor = parent;
            let mut waiting = core::mem::replace(&mut self.nodes[parent as usize].bucket, UNSET);
            while let Some(&Node { semi, next_in_bucket, .. }) = self.nodes.get(waiting as usize) {
                let best = self.least_above(waiting as usize, &mut path);
                let dominator = if self.nodes[best].semi < semi { best as u32 } else { parent };
                self.nodes[waiting as usize].dominator = dominator;
                waiting = next_in_bucket;
            }
        }
        for own in 1..self.nodes.len() {
            let Node { dominator, semi, .. } = self.nodes[own];
            if dominator != semi {
                self.nodes[own].dominator = self.nodes[dominator as usize].dominator;
            }
        }
    }

    /// The node of least `semi` between `from` and the root of its tree in the forest.
    fn least_above(&mut self, from: usize, path: &mut Vec<usize>) -> usize {
        let nodes = &mut self.nodes;
        let mut at = from;
        while nodes.get(nodes[at].ancestor as usize).is_some_and(|above| above.ancestor != UNSET) {
            path.push(at);
            at = nodes[at].ancestor as usize;
        }
        while let Some(at) = path.pop() {
            let above = nodes[nodes[at].ancestor as usize];
            if nodes[above.best as usize].semi < nodes[nodes[at].best as usize].semi {
                nodes[at].best = above.best;
            }
            nodes[at].ancestor = above.ancestor;
        }
        nodes[from].best as usize
    }

    /// A dominator comes before what it dominates, so two passes do the work of a walk.
    fn number_subtrees(&mut self) {
        let nodes = &mut self.nodes;
        for own in (1..nodes.len()).rev() {
            let Node { dominator, size, .. } = nodes[own];
            // For now, the distance from the dominator's number.
            nodes[own].first = nodes[dominator as usize].size;
            nodes[dominator as usize].size += size;
        }
        for own in 1..nodes.len() {
            nodes[own].first += nodes[nodes[own].dominator as usize].first;
        }
    }
}
