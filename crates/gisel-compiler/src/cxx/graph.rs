//! Builds expressions, sharing equal nodes and folding constants.

use super::{Impure, refuse};
use gisel_bytecode::{Binary, Expr, Node, Unary};
use rustc_hash::{FxHashMap, FxHashSet};

/// A 64-bit value in a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id(usize);

/// As [`Node`], with room for the nodes that are built and then not needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Leaf(Node),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    Select(Id, Id, Id),
}

#[derive(Debug, Default)]
pub(super) struct Graph {
    steps: Vec<Step>,
    /// Whether each is known to be 0 or 1.
    boolean: Vec<bool>,
    ids: FxHashMap<Step, Id>,
}

impl Graph {
    fn intern(&mut self, step: Step) -> Id {
        use Binary::{Eq, IsInt, IsUInt, Ne, SLe, SLt, ULe, ULt};
        *self.ids.entry(step).or_insert_with(|| {
            self.boolean.push(match step {
                Step::Leaf(node) => matches!(node, Node::Const(0 | 1) | Node::Feature(_)),
                Step::Binary(op, ..) => {
                    matches!(op, Eq | Ne | SLt | SLe | ULt | ULe | IsInt | IsUInt)
                }
                Step::Select(_, yes, no) => self.boolean[yes.0] && self.boolean[no.0],
                Step::Unary(..) => false,
            });
            self.steps.push(step);
            Id(self.steps.len() - 1)
        })
    }

    /// A node that reads no other.
    pub(super) fn leaf(&mut self, node: Node) -> Id {
        self.intern(Step::Leaf(node))
    }

    pub(super) fn constant(&mut self, value: i64) -> Id {
        self.leaf(Node::Const(value))
    }

    pub(super) fn known(&self, id: Id) -> Option<i64> {
        if let Step::Leaf(Node::Const(value)) = self.steps[id.0] { Some(value) } else { None }
    }

    /// Whether a width, in bits, is sure not to pass 64. That of the code's own constant counts as
    /// such, because a constant that does not fit 64 bits has no value.
    pub(super) fn is_narrow(&self, width: Id) -> bool {
        let (mut pending, mut seen) = (vec![width], FxHashSet::default());
        while let Some(id) = pending.pop() {
            match self.steps[id.0] {
                _ if !seen.insert(id) => {}
                Step::Leaf(Node::Const(0..=64) | Node::Width(_) | Node::Undefined) => {}
                Step::Binary(Binary::ZeroExtend, inner, _) => pending.push(inner),
                Step::Select(_, yes, no) => pending.extend([yes, no]),
                _ => return false,
            }
        }
        true
    }

    fn folded(&mut self, value: Option<i64>) -> Id {
        self.leaf(value.map_or(Node::Undefined, Node::Const))
    }

    pub(super) fn unary(&mut self, op: Unary, a: Id) -> Id {
        match self.known(a) {
            Some(a) => self.folded(op.apply(a)),
            None => self.intern(Step::Unary(op, a)),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::{AShr, Add, LShr, Ne, Or, Shl, SignExtend, Sub, ZeroExtend};
        match (op, self.known(a), self.known(b)) {
            (_, Some(a), Some(b)) => self.folded(op.apply(a, b)),
            (Add | Sub | Or | Shl | LShr | AShr, _, Some(0)) => a,
            (SignExtend | ZeroExtend, _, Some(64)) => a,
            (Ne, _, Some(0)) if self.boolean[a.0] => a,
            _ => self.intern(Step::Binary(op, a, b)),
        }
    }

    /// `a op constant`.
    pub(super) fn with(&mut self, op: Binary, a: Id, constant: i64) -> Id {
        let b = self.constant(constant);
        self.binary(op, a, b)
    }

    /// `constant - a`.
    pub(super) fn taken_from(&mut self, constant: i64, a: Id) -> Id {
        let whole = self.constant(constant);
        self.binary(Binary::Sub, whole, a)
    }

    pub(super) fn select(&mut self, test: Id, yes: Id, no: Id) -> Id {
        match (self.known(test), self.known(yes), self.known(no)) {
            (Some(0), ..) => no,
            (Some(_), ..) => yes,
            (_, Some(1), Some(0)) => self.with(Binary::Ne, test, 0),
            (_, Some(0), Some(1)) => self.not(test),
            _ => self.intern(Step::Select(test, yes, no)),
        }
    }

    /// `value` where `test` holds, and no value elsewhere.
    pub(super) fn provided(&mut self, test: Id, value: Id) -> Id {
        let nothing = self.leaf(Node::Undefined);
        self.select(test, value, nothing)
    }

    pub(super) fn not(&mut self, a: Id) -> Id {
        use Binary::{Eq, Ne, SLe, SLt, ULe, ULt};
        match self.steps[a.0] {
            Step::Binary(Eq, a, b) => self.binary(Ne, a, b),
            Step::Binary(Ne, a, b) => self.binary(Eq, a, b),
            Step::Binary(SLt, a, b) => self.binary(SLe, b, a),
            Step::Binary(SLe, a, b) => self.binary(SLt, b, a),
            Step::Binary(ULt, a, b) => self.binary(ULe, b, a),
            Step::Binary(ULe, a, b) => self.binary(ULt, b, a),
            _ => self.with(Eq, a, 0),
        }
    }

    /// `a && b`, of values that are 0 or 1. Where `a` is false, `b` need have no value.
    pub(super) fn and(&mut self, a: Id, b: Id) -> Id {
        let no = self.constant(0);
        self.select(a, b, no)
    }

    /// `a || b`, likewise.
    pub(super) fn or(&mut self, a: Id, b: Id) -> Id {
        let yes = self.constant(1);
        self.select(a, yes, b)
    }

    /// Copies in a finished expression.
    pub(super) fn splice(&mut self, expr: &Expr) -> Id {
        let mut ids: Vec<Id> = Vec::new();
        for &node in &expr.nodes {
            let id = |node: u8| ids[usize::from(node)];
            ids.push(match node {
                Node::Unary(op, a) => self.unary(op, id(a)),
                Node::Binary(op, a, b) => self.binary(op, id(a), id(b)),
                Node::Select(test, yes, no) => self.select(id(test), id(yes), id(no)),
                leaf => self.leaf(leaf),
            });
        }
        ids.pop().unwrap_or_else(|| self.leaf(Node::Undefined))
    }

    /// The expression for `result`, with only the nodes that it needs.
    pub(super) fn finish(&self, name: &str, result: Id) -> Result<Expr, Impure> {
        let steps = &self.steps[..=result.0];
        let mut needed = vec![false; steps.len()];
        needed[result.0] = true;
        for (at, step) in steps.iter().enumerate().rev() {
            let inputs = match *step {
                Step::Unary(_, a) if needed[at] => [a; 3],
                Step::Binary(_, a, b) if needed[at] => [a, b, b],
                Step::Select(test, yes, no) if needed[at] => [test, yes, no],
                _ => continue,
            };
            inputs.iter().for_each(|input| needed[input.0] = true);
        }
        let (mut nodes, mut numbers) = (Vec::new(), vec![0; steps.len()]);
        for (at, step) in steps.iter().enumerate().filter(|&(at, _)| needed[at]) {
            if nodes.len() == Expr::MAX_NODES {
                return refuse(format!("it is over the limit of {} operations", Expr::MAX_NODES));
            }
            numbers[at] = nodes.len() as u8;
            nodes.push(match *step {
                Step::Leaf(node) => node,
                Step::Unary(op, a) => Node::Unary(op, numbers[a.0]),
                Step::Binary(op, a, b) => Node::Binary(op, numbers[a.0], numbers[b.0]),
                Step::Select(a, b, c) => Node::Select(numbers[a.0], numbers[b.0], numbers[c.0]),
            });
        }
        Ok(Expr { name: name.into(), nodes })
    }
}
