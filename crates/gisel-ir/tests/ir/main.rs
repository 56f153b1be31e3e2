//! Tests of the function, its analyses and its builder.

mod dominators;
mod function;
mod instructions;
mod misuse;
mod switches;
mod variables;

use fastrand::Rng;

/// The successors of each block of a flow graph. It may be irreducible and have blocks that cannot be
/// reached. No edge leads to block 0.
fn random_graph(rng: &mut Rng) -> Vec<Vec<usize>> {
    let count = rng.usize(2..14);
    let successors = |from: usize| {
        let wanted = [0, 1, 1, 1, 2, 2, 2, 2][rng.usize(usize::from(from == 0)..8)];
        let mut pick = || if rng.bool() { (from + 1).min(count - 1) } else { rng.usize(1..count) };
        let mut all: Vec<usize> = (0..wanted).map(|_| pick()).collect();
        all.dedup();
        all
    };
    (0..count).map(successors).collect()
}

/// By block: whether a path from block 0 comes to it without entering `avoided`.
fn reached(graph: &[Vec<usize>], avoided: Option<usize>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; graph.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&graph[block]);
        }
    }
    seen
}

/// Dominance, by its definition.
fn dominates(graph: &[Vec<usize>], above: usize, below: usize) -> bool {
    !reached(graph, Some(above))[below]
}
