//! Finds the expressions that put one value through a few steps, as nearly all transforms do.

use alloc::{boxed::Box, vec::Vec};
use gisel_bytecode::internal::{Binary, Expr, Node, Unary};

/// An expression of its first argument's value alone, with one constant in each step.
#[derive(Debug)]
pub(crate) struct Formula(Box<[Step]>);

#[derive(Clone, Copy, Debug)]
enum Step {
    Unary(Unary),
    /// With `true`, the constant is on the left.
    Binary(Binary, i64, bool),
}

impl Formula {
    pub(crate) fn of(expr: &Expr) -> Option<Formula> {
        let node = |at: u8| expr.nodes[usize::from(at)];
        let (mut steps, mut last) = (Vec::new(), *expr.nodes.last()?);
        while last != Node::Arg(0) {
            let (step, input) = match last {
                Node::Unary(op, a) => (Step::Unary(op), node(a)),
                Node::Binary(op, a, b) => match (node(a), node(b)) {
                    (input, Node::Const(right)) => (Step::Binary(op, right, false), input),
                    (Node::Const(left), input) => (Step::Binary(op, left, true), input),
                    _ => return None,
                },
                _ => return None,
            };
            steps.push(step);
            last = input;
        }
        steps.reverse();
        Some(Formula(steps.into()))
    }

    #[inline(never)]
    pub(crate) fn apply(&self, value: i64) -> Option<i64> {
        self.0.iter().try_fold(value, |value, &step| match step {
            Step::Unary(op) => op.apply(value),
            Step::Binary(op, constant, on_left) => {
                let (a, b) = if on_left { (constant, value) } else { (value, constant) };
                op.apply(a, b)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec;
    use gisel_bytecode::Feature;
    use gisel_bytecode::internal::Inputs;

    struct One(i64);

    impl Inputs for One {
        fn value(&self, _: u8) -> Option<i64> {
            Some(self.0)
        }

        fn has(&self, _: Feature) -> bool {
            false
        }
    }

    #[test]
    fn a_formula_has_the_value_of_its_expression() {
        let (numbers, mut defined) = ([i64::MIN, -3, -1, 0, 5, 64], 0);
        for (&first, &second) in Binary::ALL.iter().zip(Binary::ALL.iter().rev()) {
            for (constant, value) in numbers.iter().flat_map(|&a| numbers.map(|b| (a, b))) {
                let nodes = vec![
                    Node::Arg(0),
                    Node::Const(constant),
                    Node::Binary(first, 0, 1),
                    Node::Unary(Unary::Not, 2),
                    Node::Binary(second, 1, 3),
                ];
                let expr = Expr { name: "".into(), nodes };
                let expected = expr.evaluate(&One(value));
                assert_eq!(Formula::of(&expr).unwrap().apply(value), expected, "{expr:?}");
                defined += usize::from(expected.is_some());
            }
        }
        assert!(defined > 300);
    }
}
