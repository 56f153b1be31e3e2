//! What to visit next.
//!
//! A sweep goes through the function with definitions before users, so most of what a rewrite
//! affects is still to come and needs no bookkeeping. Only what has been passed is queued again.

use super::order::SweepOrder;
use crate::rewrite::prefilter::{Definers, Parts, Prefilter};
use crate::rewrite::tracked::{InstState, Tracked};
use alloc::vec::Vec;
use gisel_ir::analysis::Analysis;
use gisel_ir::{Function, Inst, Ir, Opcode, Properties};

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
    pub(super) order: SweepOrder,
    /// How many blocks of the order the sweep has entered.
    entered: usize,
    /// Where the sweep goes on. An instruction that has been removed still leads to what followed it.
    cursor: Option<Inst>,
    /// Instructions to visit before it goes on.
    stack: Vec<Inst>,
    /// What the present rewrite has woken, and how many levels of users go with each.
    woken: Vec<(Inst, u8)>,
    /// Something that should have been woken may not have been.
    missed: bool,
    /// Whether the sweep has met a debug value.
    pub(super) has_debug_values: bool,
}

impl Worklist {
    /// Starts a sweep. No instruction may count as passed.
    pub(super) fn start(&mut self) {
        self.stack.clear();
        self.woken.clear();
        (self.entered, self.cursor, self.missed) = (0, None, false);
    }

    /// The next instruction, and the parts of the tree that may match it. Unless `EVERY` instruction
    /// is wanted, it is one that has some.
    #[inline(always)]
    pub(super) fn next<'p, const EVERY: bool>(
        &mut self,
        tracked: &mut Tracked,
        prefilter: &'p Prefilter,
    ) -> Option<(Inst, Option<Parts<'p>>)> {
        let Tracked { function, insts, definers, .. } = tracked;
        while let Some(inst) = self.stack.pop() {
            let state = &mut insts[inst.index()];
            state.queued = false;
            let parts = prefilter.parts(
                definers,
                prefilter.info(function.opcode(inst)),
                function.operand_list(inst),
            );
            if !state.erased && (EVERY || parts.is_some()) {
                return Some((inst, parts));
            }
        }
        self.scan::<EVERY>(function, insts, definers, prefilter)
    }

    /// Goes on with the sweep. As a function of its own it knows that its stores leave the function
    /// and the prefilter alone, and so keeps their addresses in registers.
    #[inline(never)]
    fn scan<'p, const EVERY: bool>(
        &mut self,
        function: &Function,
        insts: &mut [InstState],
        definers: &mut Definers,
        prefilter: &'p Prefilter,
    ) -> Option<(Inst, Option<Parts<'p>>)> {
        let mut cursor = self.cursor;
        loop {
            let Some(inst) = cursor else {
                cursor = function.first_inst(*self.order.blocks.get(self.entered)?);
                self.entered += 1;
                continue;
            };
            cursor = function.next_inst(inst);
            let state = &mut insts[inst.index()];
            if state.passed | state.queued | state.erased {
                continue;
            }
            state.passed = true;
            let (info, operands) =
                (prefilter.info(function.opcode(inst)), function.operand_list(inst));
            if info.properties.contains(Properties::DEBUG) {
                self.has_debug_values = true;
                continue;
            }
            definers.define(operands, info);
            let parts = prefilter.parts(definers, info, operands);
            if EVERY || parts.is_some() {
                self.cursor = cursor;
                return Some((inst, parts));
            }
        }
    }

    /// Whether the sweep that has ended left nothing for another.
    pub(super) fn is_complete(&self) -> bool {
        !self.missed
    }

    #[inline]
    pub(super) fn wake(&mut self, tracked: &Tracked, inst: Inst, reach: Reach) {
        if tracked.insts[inst.index()].passed {
            self.woken.push((inst, reach as u8));
        }
    }

    /// A store that goes may have kept two loads apart.
    #[inline]
    pub(super) fn removing_store(&mut self, tracked: &Tracked, store: Inst) {
        let next = tracked.skip_debug(tracked.function.next_inst(store), Function::next_inst);
        self.missed |= next.is_some_and(|next| tracked.insts[next.index()].passed);
    }

    /// Some rules look at the users of their root, and many need an instruction to have one use or
    /// a few of one kind.
    #[inline]
    fn wake_recounted(&mut self, tracked: &mut Tracked, prefilter: &Prefilter) {
        for &(reg, before) in &tracked.recounted {
            tracked.regs[reg.index()].recounted = false;
            let Some(def) = tracked.function.def(reg) else { continue };
            let (uses, opcode) = (tracked.function.use_count(reg), tracked.function.opcode(def));
            if uses < before.min(3) && opcode != Opcode::G_CONSTANT {
                self.wake(tracked, def, Reach::Users);
            } else if uses <= WATCHED_USES && prefilter.info(opcode).root != 0 {
                self.wake(tracked, def, Reach::Own);
            }
        }
        tracked.recounted.clear();
    }

    /// Queues what has been woken, so that definitions come out before their users.
    #[inline]
    pub(super) fn settle(
        &mut self,
        tracked: &mut Tracked,
        prefilter: &Prefilter,
        analysis: &mut Analysis,
    ) {
        self.wake_recounted(tracked, prefilter);
        let Tracked { function, insts, .. } = tracked;
        let (bottom, limit) = (self.stack.len(), self.woken.len() + MAX_FOLLOWED);
        let mut done = 0;
        while let Some(&(inst, depth)) = self.woken.get(done) {
            done += 1;
            let state = &mut insts[inst.index()];
            if state.erased || function.opcode(inst).is_debug() {
                continue;
            }
            if !core::mem::replace(&mut state.queued, true) {
                self.stack.push(inst);
            } else if depth != Reach::Users as u8 {
                continue;
            }
            let Some(depth) = depth.checked_sub(1) else { continue };
            for result in function.results(inst) {
                analysis.forget(result);
                let room = limit.saturating_sub(self.woken.len());
                self.missed |= function.use_count(result) as usize > room;
                for user in function.users(result).take(room) {
                    if insts[user.index()].passed {
                        self.woken.push((user, depth));
                    }
                }
            }
        }
        self.woken.clear();
        self.stack[bottom..].reverse();
    }
}
