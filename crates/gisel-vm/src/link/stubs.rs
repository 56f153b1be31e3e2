//! Stands in for the parts of a tree that have not been read, and links them when they are reached.
//!
//! A stub is the commit of a leaf that does not exist, so the interpreter needs no opcode for it. Its
//! part is laid down after all that is linked so far. The part's first opcodes, as far as one that never
//! goes on to the next, are then copied over the stub and the room below it, so that reaching them
//! costs no jump.

use super::{FIRST_STUB, Linker, Path, Program};
use crate::facts::Test;
use crate::interpreter::{Op, Pc, REJECT};
use alloc::vec::Vec;
use gisel_bytecode::{Part, Slot, Tail};

/// The opcodes that are left free below a stub, unless its part is one rule.
const ROOM: usize = 7;

#[derive(Clone, Debug)]
pub(super) struct Stub {
    /// `None` once it is linked.
    part: Option<Part>,
    pc: Pc,
    room: usize,
    fail: Pc,
    path: Path,
    folds: Vec<Slot>,
}

impl Linker<'_> {
    pub(super) fn stub(&mut self, part: Part, path: Path, fail: Pc) {
        let Program { ops, stubs, .. } = &mut *self.program;
        let room = if part.is_rule() { 0 } else { ROOM };
        ops.resize(ops.len() + room, Op::Reject);
        let (pc, folds) = (ops.len() as Pc, self.folds.clone());
        ops.push(Op::Commit { leaf: FIRST_STUB + stubs.len() as u32, fail });
        stubs.push(Stub { part: Some(part), pc, room, fail, path, folds });
    }
}

impl Op {
    fn falls_through(&self) -> bool {
        let ends = matches!(
            self,
            Op::Commit { .. } | Op::PassOver { .. } | Op::SwitchFact { .. } | Op::Reject
        );
        !ends && self.key().is_none()
    }
}

impl Program {
    /// Where a stub is, and its part unless that has been linked.
    pub(crate) fn stub(&self, leaf: u32) -> (Pc, Option<Part>) {
        let stub = &self.stubs[(leaf - FIRST_STUB) as usize];
        (stub.pc, stub.part)
    }

    /// Links the part of a stub.
    pub(crate) fn link_stub(&mut self, leaf: u32, tail: &Tail) {
        let stub = &mut self.stubs[(leaf - FIRST_STUB) as usize];
        stub.part = None;
        let Stub { pc, room, fail, path, folds, .. } = stub.clone();
        let mut linker = Linker { folds, ..Linker::new(self, &|_| true) };
        let entry = linker.tail(tail, path, fail).map(|()| linker.last());
        let facts = linker.facts;
        if entry.is_none_or(|entry| !self.move_entry(entry as usize, pc as usize, room)) {
            self.ops[pc as usize] = Op::Facts { test: Test::NEVER, fail: entry.unwrap_or(fail) };
        }
        let roots = path.root.map_or(0..self.roots.len(), |root| root.index()..root.index() + 1);
        for root in &mut self.roots[roots] {
            root.facts |= facts;
            if (root.entry, entry) == (pc, None) {
                root.entry = REJECT;
            }
        }
    }

    /// Moves the last opcodes, from `entry` down, to `to` and the `room` below that, if they fit.
    fn move_entry(&mut self, entry: usize, to: usize, room: usize) -> bool {
        let below = self.ops[..=entry].iter().rev().take_while(|op| op.falls_through()).count();
        let Some(room) = room.checked_sub(below) else { return false };
        self.ops.copy_within(entry - below..=entry, to - below);
        self.ops.truncate(entry - below);
        if let Op::Commit { leaf, .. } = self.ops[to - below]
            && Program::is_stub(leaf)
        {
            let stub = &mut self.stubs[(leaf - FIRST_STUB) as usize];
            self.ops.truncate(self.ops.len() - stub.room);
            (stub.pc, stub.room) = ((to - below) as Pc, room);
        }
        true
    }
}
