//! What to visit next.
//!
//! A sweep goes through the function with definitions before users, so most of what a rewrite
//! affects is still to come and needs no bookkeeping. Only what has been passed is queued again.

use crate::analysis::Analysis;
use crate::graph::{Graph, written};
use crate::screen::{Parts, Screen};
use alloc::vec::Vec;
use gisel_vm::{Inst, Opcode, Properties};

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

    /// The next that `screen` lets through.
    #[inline(always)]
    pub(super) fn next_screened<'s>(
        &mut self,
        graph: &mut Graph,
        screen: &'s Screen,
    ) -> Option<(Inst, Parts<'s>)> {
        while let Some(inst) = self.stack.pop() {
            graph.nodes[inst.index()].queued = false;
            if let Some(parts) = screen.parts(graph, graph.node(inst)) {
                return Some((inst, parts));
            }
        }
        let found = screen.search(graph, self.cursor);
        self.cursor = found.map_or(0, |(inst, _)| inst.index());
        found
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

    /// A store that goes may have kept two loads apart.
    #[inline]
    pub(super) fn removing(&mut self, graph: &Graph, inst: Inst) {
        let node = graph.node(inst);
        if node.properties.contains(Properties::MAY_STORE) {
            self.missed |= (self.cursor..graph.nodes.len()).contains(&(node.next as usize));
        }
    }

    /// Some rules look at the users of their root, and many need an instruction to have one use or
    /// a few of one kind.
    #[inline]
    fn wake_shifted(&mut self, graph: &mut Graph) {
        for &(reg, before) in &graph.shifted {
            let value = &mut graph.values[reg.index()];
            value.is_shifted = false;
            let Some(def) = graph.nodes.get(value.def as usize) else { continue };
            if value.uses < before.min(3) && def.opcode != Opcode::G_CONSTANT {
                self.wake(Inst(value.def), Reach::Users);
            } else if value.uses <= WATCHED_USES && def.sieve != 0 {
                self.wake(Inst(value.def), Reach::Own);
            }
        }
        graph.shifted.clear();
    }

    /// Queues what has been woken, so that definitions come out before their users.
    #[inline]
    pub(super) fn settle(&mut self, graph: &mut Graph, analysis: &mut Analysis) {
        self.wake_shifted(graph);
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
            for &operand in graph.operands_of(inst) {
                let Some(result) = written(operand) else { continue };
                analysis.forget(result);
                let room = limit.saturating_sub(self.woken.len());
                self.missed |= graph.value(result).uses as usize > room;
                for user in graph.users(result).take(room) {
                    if user.index() >= self.cursor {
                        self.woken.push((user, depth));
                    }
                }
            }
        }
        self.woken.clear();
        self.stack[bottom..].reverse();
    }
}
