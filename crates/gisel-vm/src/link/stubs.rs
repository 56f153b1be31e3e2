//! Stands in for the parts of a tree that have not been read, and links them when they are reached.
//!
//! A stub is the commit of a leaf that does not exist, so the interpreter needs no opcode for it. Its
//! part is laid down after all that is linked so far, and the ways to the stub then lead there.

#![cfg_attr(not(feature = "std"), expect(dead_code, reason = "no part is left unread"))]

use super::{Linker, Path, Program};
use crate::facts::Test;
use crate::interpreter::{Op, Pc};
use alloc::vec::Vec;
use core::ops::Range;
use gisel_bytecode::{Part, Slot, Tail};

/// The leaves from here on are stubs.
const FIRST_STUB: u32 = 1 << 31;

#[derive(Clone, Debug)]
pub(super) struct Stub {
    /// `None` once it is linked.
    part: Option<Part>,
    pc: Pc,
    fail: Pc,
    path: Path,
    folds: Vec<Slot>,
    /// The entries of [`Program::jumps`] and [`Program::cases`] that may lead to it.
    jumps: Range<usize>,
    cases: Range<usize>,
}

impl Linker<'_> {
    pub(super) fn stub(&mut self, part: Part, path: Path, fail: Pc) -> Option<()> {
        let Program { ops, stubs, jumps, cases, .. } = &mut *self.program;
        let (jumps, cases) = (jumps.len()..jumps.len(), cases.len()..cases.len());
        let (pc, leaf) = (ops.len() as Pc, FIRST_STUB + stubs.len() as u32);
        cfg!(feature = "std").then(|| {
            stubs.push(Stub {
                part: Some(part),
                pc,
                fail,
                path,
                folds: self.folds.clone(),
                jumps,
                cases,
            });
            ops.push(Op::Commit { leaf, fail });
        })
    }
}

impl Program {
    /// Whether a leaf that has matched is a stub.
    #[inline]
    pub(crate) fn is_stub(leaf: u32) -> bool {
        cfg!(feature = "std") && leaf >= FIRST_STUB
    }

    /// Notes that the switches around the stubs from the `first` on are complete.
    pub(super) fn close_stubs(&mut self, first: usize) {
        for stub in &mut self.stubs[first..] {
            (stub.jumps.end, stub.cases.end) = (self.jumps.len(), self.cases.len());
        }
    }

    /// Where a stub is, and its part unless that has been linked.
    pub(crate) fn stub(&self, leaf: u32) -> (Pc, Option<Part>) {
        let stub = &self.stubs[(leaf - FIRST_STUB) as usize];
        (stub.pc, stub.part)
    }

    /// Links the part of a stub.
    pub(crate) fn link_stub(&mut self, leaf: u32, tail: &Tail) {
        let (number, first) = ((leaf - FIRST_STUB) as usize, self.stubs.len());
        self.stubs[number].part = None;
        let Stub { pc, fail, path, folds, jumps, cases, .. } = self.stubs[number].clone();
        let mut linker = Linker { folds, ..Linker::new(self, &|_| true) };
        let entry = linker.tail(tail, path, fail).map(|()| linker.last());
        let facts = linker.facts;
        self.close_stubs(first);

        // An opcode that does not go on to the one below it can stand anywhere.
        let is_movable =
            |op: &Op| matches!(op, Op::Commit { .. } | Op::SwitchFact { .. }) || op.key().is_some();
        let moved = entry.map(|entry| self.ops[entry as usize]).filter(is_movable);
        let entry = entry.unwrap_or(fail);
        let is_stub = |op: &Op| matches!(*op, Op::Commit { leaf, .. } if Program::is_stub(leaf));
        let jump = Op::Facts { test: Test::NEVER, fail: entry };
        self.ops[pc as usize] = moved.filter(|op| !is_stub(op)).unwrap_or(jump);

        let redirect = |to: &mut Pc| *to = if *to == pc { entry } else { *to };
        self.jumps[jumps].iter_mut().for_each(redirect);
        self.cases[cases].iter_mut().for_each(|case| redirect(&mut case.1));
        let roots = path.root.map_or(0..self.roots.len(), |root| root.index()..root.index() + 1);
        for root in &mut self.roots[roots] {
            root.facts |= facts;
            redirect(&mut root.entry);
        }
    }
}
