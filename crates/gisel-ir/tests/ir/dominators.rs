//! Dominators against their definition.

use super::{dominates, random_graph, reached};
use fastrand::Rng;
use gisel_ir::{Block, Dominators, Function, Predecessors, Target};

#[test]
fn dominators_agree_with_a_search() {
    for seed in 0..500 {
        let graph = random_graph(&mut Rng::with_seed(seed));
        let mut function = Function::new(Target::default());
        let blocks: Vec<Block> = graph.iter().map(|_| function.add_block()).collect();
        for (&block, successors) in blocks.iter().zip(&graph) {
            function.set_successors(block, successors.iter().map(|&to| blocks[to]));
        }
        let predecessors = Predecessors::of(&function);
        let (tree, reachable) = (Dominators::of(&function, &predecessors), reached(&graph, None));
        let order = tree.preorder();
        assert_eq!(order.len(), reachable.iter().filter(|&&it| it).count());
        for (below, &block) in blocks.iter().enumerate() {
            let all = || 0..graph.len();
            let mut sources = predecessors.get(block).to_vec();
            sources.sort();
            assert!(
                all().filter(|&from| graph[from].contains(&below)).map(|it| blocks[it]).eq(sources)
            );
            assert_eq!(tree.is_reachable(block), reachable[below], "{graph:?}");
            for above in all() {
                let expected = dominates(&graph, above, below);
                assert_eq!(tree.dominates(blocks[above], block), expected, "{graph:?}");
            }
            let strict = || all().filter(|&it| it != below && dominates(&graph, it, below));
            let nearest = strict().find(|&it| strict().all(|other| dominates(&graph, other, it)));
            let nearest = nearest.filter(|_| reachable[below]).map(|it| blocks[it]);
            assert_eq!(tree.immediate(block), nearest, "{graph:?}");
            let place = |block| order.iter().position(|&it| it == block);
            assert!(nearest.is_none_or(|nearest| place(nearest) < place(block)), "{graph:?}");
        }
    }
}
