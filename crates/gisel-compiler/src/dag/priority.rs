//! Which of two rules is tried first.

use super::operators::{Op, Role};
use super::variants::Form;

/// LLVM's measure of how much a pattern covers.
pub(super) fn complexity(form: &Form<'_, '_>) -> i64 {
    let node = form.node;
    let conditions = i64::from(!node.conditions.is_empty());
    let below = || form.children.iter().map(|child| complexity(child)).fold(0, i64::saturating_add);
    match &node.op {
        Op::Int(_) => 5,
        Op::Splat(_) => 4,
        Op::Complex { complexity, .. } => complexity.saturating_add(3),
        // The intrinsic's number counts as a constant.
        Op::Intrinsic(_) => below().saturating_add(8 + conditions),
        Op::Node(info) if matches!(info.role, Role::Block | Role::Predicate) => 0,
        Op::Node(_) => below().saturating_add(3 + conditions),
        _ => conditions,
    }
}

/// Orders rules of equal complexity: the lower key asks more, and is tried first.
///
/// It follows the tree from the top. A node with more conditions comes first, and then, operand by
/// operand, the one that takes fewer values.
pub(super) fn specificity(root: &Form<'_, '_>) -> Box<[u8]> {
    let mut key = Vec::new();
    describe(root, &mut Vec::new(), &mut key);
    key.into()
}

#[derive(Clone, Copy)]
enum Demand {
    SameAsAnother,
    Complex,
    Instruction,
    Literal,
    Constant,
    Bank,
    Nothing,
}

fn describe<'a>(form: &Form<'_, 'a>, names: &mut Vec<&'a str>, key: &mut Vec<u8>) {
    let node = form.node;
    let demand = match &node.op {
        _ if node.name.is_some_and(|name| names.contains(&name)) => Demand::SameAsAnother,
        Op::Complex { .. } => Demand::Complex,
        Op::Int(_) | Op::TypeOperand | Op::CondCode => Demand::Literal,
        Op::Node(info) if info.role == Role::Constant => Demand::Constant,
        Op::Splat(_) => Demand::Instruction,
        op if op.is_instruction() => Demand::Instruction,
        Op::Class | Op::Register(_) => Demand::Bank,
        _ => Demand::Nothing,
    };
    names.extend(node.name);
    let asked = node.conditions.iter().map(|conditions| conditions.count()).sum::<usize>();
    key.extend([demand as u8, !u8::try_from(asked).unwrap_or(u8::MAX)]);
    if node.op.is_instruction() {
        form.children.iter().for_each(|child| describe(child, names, key));
    }
}
