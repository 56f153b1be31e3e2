//! What C++ can ask of the subtarget, in terms of features.

use super::Impure;
use super::graph::{Graph, Id};
use gisel_bytecode::{Expr, Node};
use gisel_ir::Feature;
use rustc_hash::FxHashMap;

/// A condition on features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Formula {
    Feature(Feature),
    /// An expression that is 0 or 1.
    Test(Expr),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub(crate) fn any(mut parts: Vec<Formula>) -> Formula {
        if parts.len() == 1 { parts.remove(0) } else { Formula::Any(parts) }
    }

    pub(crate) fn negated(self) -> Formula {
        if let Formula::Not(inner) = self { *inner } else { Formula::Not(Box::new(self)) }
    }

    pub(crate) fn to_expr(&self, name: &str) -> Result<Expr, Impure> {
        let mut graph = Graph::default();
        let result = self.build(&mut graph);
        graph.finish(name, result)
    }

    pub(super) fn build(&self, graph: &mut Graph) -> Id {
        let (parts, empty, join): (_, _, fn(&mut Graph, Id, Id) -> Id) = match self {
            Formula::Feature(feature) => return graph.leaf(Node::Feature(*feature)),
            Formula::Test(test) => return graph.splice(test),
            Formula::Not(inner) => {
                let inner = inner.build(graph);
                return graph.not(inner);
            }
            Formula::All(parts) => (parts, 1, Graph::and),
            Formula::Any(parts) => (parts, 0, Graph::or),
        };
        parts.iter().fold(graph.constant(empty), |earlier, part| {
            let part = part.build(graph);
            join(graph, earlier, part)
        })
    }
}

/// What a getter of the subtarget returns. Of several choices, the last that holds applies.
#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    Flag(Formula),
    Number(Vec<(Formula, u32)>),
    /// An integer type, by its width.
    Type(Vec<(Formula, u32)>),
}

/// The getters of the subtarget whose meaning is known.
#[derive(Debug, Default)]
pub struct Subtarget {
    getters: FxHashMap<String, Meaning>,
    /// By the name of the def.
    features: FxHashMap<String, Feature>,
}

impl Subtarget {
    /// The first features of every table, which describe the function and how it is compiled.
    pub(crate) const FUNCTION_FEATURES: [&str; 5] =
        ["optsize", "minsize", "optnone", "pic", "big-endian"];

    /// Gives a getter its meaning, unless it has one.
    pub(crate) fn define(&mut self, getter: String, meaning: Meaning) {
        self.getters.entry(getter).or_insert(meaning);
    }

    pub(crate) fn define_feature(&mut self, def: &str, feature: Feature) {
        self.features.insert(def.to_owned(), feature);
    }

    /// The meaning of a getter that returns a `bool`.
    pub(crate) fn flag(&self, getter: &str) -> Option<&Formula> {
        if let Meaning::Flag(formula) = self.meaning(getter)? { Some(formula) } else { None }
    }

    pub(super) fn meaning(&self, getter: &str) -> Option<&Meaning> {
        self.getters.get(getter)
    }

    pub(super) fn getters(&self) -> impl Iterator<Item = &str> {
        self.getters.keys().map(String::as_str)
    }

    pub(super) fn feature_defs(&self) -> impl Iterator<Item = &str> {
        self.features.keys().map(String::as_str)
    }

    pub(crate) fn feature(&self, def: &str) -> Option<Feature> {
        self.features.get(def).copied()
    }

    pub(super) fn of_function(name: &str) -> Option<Formula> {
        let at = Self::FUNCTION_FEATURES.iter().position(|&feature| feature == name)?;
        Some(Formula::Feature(Feature(at as u16)))
    }

    pub(super) fn optimizes_size() -> Formula {
        Formula::Any(["optsize", "minsize"].into_iter().filter_map(Self::of_function).collect())
    }
}

pub(crate) fn is_always_true(test: &Expr) -> bool {
    matches!(test.nodes[..], [Node::Const(value)] if value != 0)
}

/// The features that a test asks for, if it holds exactly when all of them are on.
pub(crate) fn as_conjunction(test: &Expr) -> Option<Vec<Feature>> {
    let node = |id: u8| test.nodes[usize::from(id)];
    let mut features = Vec::new();
    for &step in &test.nodes {
        match step {
            Node::Feature(feature) => features.push(feature),
            Node::Select(_, yes, no) if node(no) == Node::Const(0) && node(yes) != node(no) => {}
            Node::Const(0) if test.nodes.len() > 1 => {}
            _ => return None,
        }
    }
    Some(features)
}
