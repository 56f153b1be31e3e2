//! Functions for a fuzzer that keeps a stock of its own.

use super::{Guide, Sketch};
use fastrand::Rng;
use gisel_mir::Function;
use gisel_vm::{Table, Target};
use std::sync::Arc;

/// Makes the text of functions in which a table's rules are likely to fire.
#[derive(Debug)]
pub struct Breeder {
    guides: Vec<Guide>,
    target: Arc<Target>,
}

impl Breeder {
    /// For the combine rules of `table`.
    pub fn new(table: &Table) -> Breeder {
        let (sources, mut guides) = (table.sources().ok().flatten().unwrap_or_default(), vec![]);
        table.for_each_rule(|rule| {
            let name = sources.rule(rule.id()).map_or("", |source| &source.name);
            guides.extend(Guide::new(rule.checks, &table.contents().exprs, name));
        });
        Breeder { guides, target: Arc::new(table.target().clone()) }
    }

    /// A function made from the pattern of some rule.
    pub fn fresh(&self, rng: &mut Rng) -> Option<String> {
        self.text(&rng.choice(&self.guides)?.generate(rng)?)
    }

    /// `parent` with a few changes.
    pub fn mutant(&self, parent: &Function, rng: &mut Rng) -> Option<String> {
        self.text(&Sketch::of(parent).mutant(rng)?)
    }

    /// Whether `function` keeps LLVM's rules on types, and has only what the checker can rebuild.
    pub fn is_sensible(function: &Function) -> bool {
        let sketch = Sketch::of(function);
        sketch.nodes.iter().all(|node| sketch.is_sensible(node))
    }

    fn text(&self, sketch: &Sketch) -> Option<String> {
        let text = sketch.to_string();
        sketch.function(&text, &self.target).map(|_| text)
    }
}
