//! Cuts the decision tree into the parts that are prefiltered.

use super::PartSet;
use alloc::{borrow::Cow, vec, vec::Vec};
use gisel_bytecode::{Block, Check, Key, Slot, Tail};
use gisel_ir::Opcode;

const MAX_PARTS: usize = PartSet::BITS as usize;

/// The parts under each opcode, in order. A tree that does not begin with the opcode is one part
/// for all, which filters nothing.
pub(super) fn split(tree: &Block) -> Vec<(Option<Opcode>, Vec<Cow<'_, Block>>)> {
    match &tree.tail {
        Tail::Switch(Key::Opcode { inst: Slot::ROOT }, cases) if tree.checks.is_empty() => {
            cases.iter().map(|(opcode, it)| (Some(Opcode(*opcode as u16)), parts(it))).collect()
        }
        _ => vec![(None, vec![Cow::Borrowed(tree)])],
    }
}

/// As small as a set of parts has room for. Many rules for one opcode keep more of their tree.
fn parts(block: &Block) -> Vec<Cow<'_, Block>> {
    let mut parts = Vec::new();
    if cut(block, &mut Vec::new(), &mut parts).is_some() {
        return parts;
    }
    match &block.tail {
        Tail::Try(blocks) if block.checks.is_empty() => {
            let runs = blocks.chunks(blocks.len().div_ceil(MAX_PARTS));
            runs.map(|run| Block { checks: block.checks.clone(), tail: Tail::Try(run.into()) })
                .map(Cow::Owned)
                .collect()
        }
        _ => vec![Cow::Borrowed(block)],
    }
}

/// Cuts wherever the tree branches, but for a switch on an opcode, which the prefilter can follow.
/// Each part repeats the checks on the `path` to it. `None` if they are too many.
fn cut<'a>(block: &'a Block, path: &mut Vec<Check>, parts: &mut Vec<Cow<'a, Block>>) -> Option<()> {
    let depth = path.len();
    let repeatable = block.checks.iter().all(|check| check.hook().is_none());
    match &block.tail {
        Tail::Try(blocks) if repeatable => {
            path.extend_from_slice(&block.checks);
            blocks.iter().try_for_each(|it| cut(it, path, parts))?;
        }
        Tail::Switch(key, cases) if repeatable && !matches!(key, Key::Opcode { .. }) => {
            path.extend_from_slice(&block.checks);
            for (value, block) in cases {
                path.push(key.case(*value)?);
                cut(block, path, parts)?;
                path.pop();
            }
        }
        _ if parts.len() == MAX_PARTS => return None,
        _ if depth == 0 => parts.push(Cow::Borrowed(block)),
        tail => {
            let checks = path.iter().chain(&*block.checks).cloned().collect();
            parts.push(Cow::Owned(Block { checks, tail: tail.clone() }));
        }
    }
    path.truncate(depth);
    Some(())
}
