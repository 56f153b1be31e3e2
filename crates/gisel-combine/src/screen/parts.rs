//! Cuts the decision tree into the parts that are screened.

use super::PartSet;
use alloc::{vec, vec::Vec};
use gisel_vm::Opcode;
use gisel_vm::internal::bytecode::{Block, Check, Key, Slot, Tail};

const MAX_PARTS: usize = PartSet::BITS as usize;

/// The parts under each opcode, in order. A tree that does not begin with the opcode is one part
/// for all, which screens nothing.
pub(super) fn split(tree: &Block) -> Vec<(Option<Opcode>, Vec<Block>)> {
    match &tree.tail {
        Tail::Switch(Key::Opcode { inst: Slot::ROOT }, cases) if tree.checks.is_empty() => {
            cases.iter().map(|(opcode, it)| (Some(Opcode(*opcode as u16)), parts(it))).collect()
        }
        _ => vec![(None, vec![tree.clone()])],
    }
}

/// As small as a set of parts has room for. Many rules for one opcode keep more of their tree.
fn parts(block: &Block) -> Vec<Block> {
    let mut parts = Vec::new();
    if cut(block, &mut Vec::new(), &mut parts).is_some() {
        return parts;
    }
    match &block.tail {
        Tail::Try(blocks) if block.checks.is_empty() => {
            let runs = blocks.chunks(blocks.len().div_ceil(MAX_PARTS));
            runs.map(|run| Block { checks: block.checks.clone(), tail: Tail::Try(run.into()) })
                .collect()
        }
        _ => vec![block.clone()],
    }
}

/// Cuts wherever the tree branches, but for a switch on an opcode, which the screen can follow.
/// Each part repeats the checks on the `path` to it. `None` if they are too many.
fn cut(block: &Block, path: &mut Vec<Check>, parts: &mut Vec<Block>) -> Option<()> {
    let depth = path.len();
    path.extend_from_slice(&block.checks);
    let repeatable = block.checks.iter().all(|check| check.hook().is_none());
    match &block.tail {
        Tail::Try(blocks) if repeatable => blocks.iter().try_for_each(|it| cut(it, path, parts))?,
        Tail::Switch(key, cases) if repeatable && !matches!(key, Key::Opcode { .. }) => {
            for (value, block) in cases {
                path.push(key.case(*value)?);
                cut(block, path, parts)?;
                path.pop();
            }
        }
        _ if parts.len() == MAX_PARTS => return None,
        tail => parts.push(Block { checks: path[..].into(), tail: tail.clone() }),
    }
    path.truncate(depth);
    Some(())
}
