//! What to visit next.
//!
//! A sweep goes through the function with definitions before users, so most of what a rewrite
//! affects is still to come and needs no bookkeeping. Only what has been passed is queued again.

use crate::Analysis;
use crate::graph::Graph;
use alloc::vec::Vec;
use gisel_vm::{Inst, Ir, Opcode, Properties, Reg};

/// How many users deep a changed value is followed: as deep as rules and analyses look.
const DEPTH: u8 = 6;
/// How many indirect users one rewrite may wake. Past that, another sweep finds them.
const MAX_FOLLOWED: usize = 1024;
/// A definition with more uses is not woken for each that comes or goes, which could take time in
/// the square of their number.
const WATCHED_USES: u32 = 16;

/// What to wake.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// The instruction.
    Own = 0,
    /// The instruction and those that may look at it through their operands.
    Users = DEPTH as isize + 1,
}

#[derive(Debug, Default)]
pub(super) struct Worklist {
    /// The sweep has yet to visit the instructions below this number.
    cursor: usize,
    /// Instructions to visit before it goes on.
    stack: Vec<Inst>,
    /// What the present rewrite has woken, and how many levels of users go with each.
    woken: Vec<(Inst, u8)>,
    /// Something that should have been woken may not have been.
    missed: bool,
}

impl Worklist {
    pub(super) fn start(&mut self, graph: &Graph) {
        self.stack.clear();
        self.woken.clear();
        (self.cursor, self.missed) = (graph.nodes.len(), false);
    }

    /// It may be erased, or a debug value.
    #[inline]
    pub(super) fn next(&mut self, graph: &mut Graph) -> Option<Inst> {
        if let Some(inst) = self.stack.pop() {
            graph.nodes[inst.index()].queued = false;
            return Some(inst);
        }
        self.cursor = self.cursor.checked_sub(1)?;
        Some(Inst(self.cursor as u32))
    }

    /// Whether the sweep that has ended left nothing for another.
    pub(super) fn is_complete(&self) -> bool {
        !self.missed
    }

    #[inline]
    pub(super) fn wake(&mut self, inst: Inst, reach: Reach) {
        if inst.index() >= self.cursor {
            self.woken.push((inst, reach as u8));
        }
    }

    /// Some rules look at the users of their root.
    pub(super) fn gained_use(&mut self, graph: &Graph, reg: Reg) {
        if let Some(def) = graph.def(reg).filter(|_| graph.value(reg).uses <= WATCHED_USES) {
            self.wake(def, Reach::Own);
        }
    }

    /// Many rules need an instruction to have one use, or a few of one kind.
    pub(super) fn lost_use(&mut self, graph: &Graph, reg: Reg) {
        let Some(def) = graph.def(reg) else { return };
        match (graph.value(reg).uses, graph.opcode(def)) {
            (_, Opcode::G_CONSTANT) => {}
            (..=2, _) => self.wake(def, Reach::Users),
            _ => self.gained_use(graph, reg),
        }
    }

    /// A store that goes may have kept two loads apart.
    pub(super) fn removing(&mut self, graph: &Graph, inst: Inst) {
        let node = graph.node(inst);
        let passed = (self.cursor..graph.nodes.len()).contains(&(node.next as usize));
        self.missed |= passed && node.properties.contains(Properties::MAY_STORE);
    }

    /// Queues what has been woken, so that definitions come out before their users.
    pub(super) fn settle(&mut self, graph: &mut Graph, analysis: &mut Analysis) {
        let (bottom, limit) = (self.stack.len(), self.woken.len() + MAX_FOLLOWED);
        let mut done = 0;
        while let Some(&(inst, depth)) = self.woken.get(done) {
            done += 1;
            let node = &mut graph.nodes[inst.index()];
            if node.erased || node.is_debug() {
                continue;
            }
            if !core::mem::replace(&mut node.queued, true) {
                self.stack.push(inst);
            } else if depth != Reach::Users as u8 {
                continue;
            }
            let Some(depth) = depth.checked_sub(1) else { continue };
            for result in graph.results(inst) {
                analysis.forget(result);
                let room = limit.saturating_sub(done.max(self.woken.len()));
                self.missed |= graph.value(result).uses as usize > room;
                let passed =
                    graph.users(result).take(room).filter(|user| user.index() >= self.cursor);
                self.woken.extend(passed.map(|user| (user, depth)));
            }
        }
        self.woken.clear();
        self.stack[bottom..].reverse();
    }
}
