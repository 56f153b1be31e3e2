//! What to visit next.
//!
//! A sweep goes through the function with definitions before users, so most of what a rewrite
//! affects is still to come and needs no bookkeeping. Only what has been passed is queued again.

use super::order::SweepOrder;
use crate::rewrite::automaton::{Automaton, EMPTY, Routine};
use crate::rewrite::labels::{Label, Signature, define};
use crate::rewrite::survey::{OpcodeInfo, Survey};
use crate::rewrite::tracked::{InstState, Tracked};
use alloc::vec::Vec;
use gisel_ir::analysis::Analysis;
use gisel_ir::{Function, Inst, Ir, Opcode, Operand, Properties};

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
    /// How many instructions it has passed.
    position: u32,
    /// Instructions to visit before it goes on.
    stack: Vec<Inst>,
    /// What the present rewrite has woken, and how many levels of users go with each.
    woken: Vec<(Inst, u8)>,
    /// Something that should have been woken may not have been.
    missed: bool,
    /// Whether the sweep has met a debug value.
    pub(super) has_debug_values: bool,
}

/// An instruction to visit.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub(super) inst: Inst,
    pub(super) signature: Signature,
    /// `None` if the signature is new.
    pub(super) routine: Option<Routine>,
}

/// Labels the result of `inst`, and finds its routine unless that is empty.
#[inline(always)]
pub(super) fn look_up(
    function: &Function,
    (inst, info): (Inst, &OpcodeInfo),
    labels: &mut [Label],
    automaton: &Automaton,
) -> Option<Stop> {
    let (opcode, operands) = (function.opcode(inst), function.operand_list(inst));
    let first = match operands.first() {
        Some(&Operand::Reg(result, mode)) if mode.is_def() => {
            define(labels, function, (result, operands.get(1)), (info.labelling, info.definer))
        }
        Some(&Operand::Reg(reg, _)) => labels[reg.index()],
        _ if !info.has_rules | info.needs_registers => return None,
        _ => Label::NO_REGISTER,
    };
    if !info.has_rules || info.needs_registers && !matches!(operands.get(1), Some(Operand::Reg(..)))
    {
        return None;
    }
    let signature = Signature::of(labels, opcode, operands, first);
    let routine = automaton.known_routine(signature);
    (routine != Some(EMPTY)).then_some(Stop { inst, signature, routine })
}

impl Stop {
    /// At an instruction for which no rule is left.
    pub(super) fn idle(inst: Inst) -> Stop {
        Stop { inst, signature: Signature { labels: 0, head: 0 }, routine: Some(EMPTY) }
    }
}

impl Worklist {
    /// Starts a sweep. No instruction may count as passed.
    pub(super) fn start(&mut self) {
        self.stack.clear();
        self.woken.clear();
        (self.entered, self.cursor, self.position, self.missed) = (0, None, 0, false);
    }

    /// Labels the results of the instructions that come next, as far as one that has some rule left. If
    /// `EVERY` instruction is wanted, it is the first.
    #[inline(always)]
    pub(super) fn next<const EVERY: bool>(
        &mut self,
        Tracked { function, insts, labels, .. }: &mut Tracked,
        survey: &Survey,
        automaton: &Automaton,
    ) -> Option<Stop> {
        while let Some(inst) = self.stack.pop() {
            let state = &mut insts[inst.index()];
            state.queued = false;
            if !state.erased {
                let stop = look_up(
                    function,
                    (inst, survey.info(function.opcode(inst))),
                    labels.table(),
                    automaton,
                );
                if EVERY || stop.is_some() {
                    return stop.or(Some(Stop::idle(inst)));
                }
            }
        }
        self.scan::<EVERY>(function, insts, labels.table(), survey, automaton)
    }

    /// Goes on with the sweep. As a function of its own it knows that its stores leave the function
    /// and the tables alone.
    #[inline(never)]
    fn scan<const EVERY: bool>(
        &mut self,
        function: &Function,
        states: &mut [InstState],
        labels: &mut [Label],
        survey: &Survey,
        automaton: &Automaton,
    ) -> Option<Stop> {
        let mut cursor = self.cursor;
        loop {
            while let Some(inst) = cursor {
                cursor = function.next_inst(inst);
                let (state, info) = (&mut states[inst.index()], survey.info(function.opcode(inst)));
                if state.passed | state.erased || info.properties.contains(Properties::DEBUG) {
                    crate::interpreter::rare();
                    self.has_debug_values |= info.properties.contains(Properties::DEBUG);
                    continue;
                }
                self.position += 1;
                (state.passed, state.position) = (true, self.position);
                let stop = look_up(function, (inst, info), labels, automaton);
                if EVERY || stop.is_some() {
                    self.cursor = cursor;
                    return stop.or(Some(Stop::idle(inst)));
                }
            }
            self.cursor = None;
            cursor = function.first_inst(*self.order.blocks.get(self.entered)?);
            self.entered += 1;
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
    fn wake_recounted(&mut self, tracked: &mut Tracked, survey: &Survey) {
        for &(reg, before) in &tracked.recounted {
            tracked.regs[reg.index()].recounted = false;
            let Some(def) = tracked.function.def(reg) else { continue };
            let state = tracked.insts[def.index()];
            if !state.passed | state.erased {
                continue;
            }
            let (uses, opcode) = (tracked.function.use_count(reg), tracked.function.opcode(def));
            if uses < before.min(3) && opcode != Opcode::G_CONSTANT {
                self.woken.push((def, Reach::Users as u8));
            } else if uses <= WATCHED_USES && survey.info(opcode).has_rules {
                self.woken.push((def, Reach::Own as u8));
            }
        }
        tracked.recounted.clear();
    }

    /// Queues what has been woken, so that definitions come out before their users, and forgets what was
    /// known of it.
    #[inline]
    pub(super) fn settle(
        &mut self,
        tracked: &mut Tracked,
        survey: &Survey,
        analysis: &mut Analysis,
    ) {
        self.wake_recounted(tracked, survey);
        let Tracked { function, insts, labels, .. } = tracked;
        let (bottom, limit) = (self.stack.len(), self.woken.len() + MAX_FOLLOWED);
        let mut done = 0;
        while let Some(&(inst, depth)) = self.woken.get(done) {
            done += 1;
            let state = &mut insts[inst.index()];
            if state.erased {
                continue;
            }
            if !core::mem::replace(&mut state.queued, true) {
                self.stack.push(inst);
            } else if depth != Reach::Users as u8 {
                continue;
            }
            let may_have_changed = depth == Reach::Users as u8;
            let Some(depth) = depth.checked_sub(1) else { continue };
            for result in function.operands(inst).map_while(Operand::written_reg) {
                analysis.forget(result);
                let (before, room) = (self.woken.len(), limit.saturating_sub(self.woken.len()));
                let wake = |user: Inst| {
                    // No debug value is ever passed.
                    if insts[user.index()].passed {
                        self.woken.push((user, depth));
                    }
                };
                if function.use_count(result) as usize <= room {
                    function.tracked_readers(result).for_each(wake);
                } else {
                    crate::interpreter::rare();
                    function.users(result).take(room).for_each(wake);
                    self.missed = true;
                }
                // Only a user that has been passed has a label.
                if may_have_changed
                    && labels.forget(result).is_variable()
                    && (self.woken.len() != before || self.missed)
                {
                    labels.forget_users(function, result);
                }
            }
        }
        self.woken.clear();
        self.stack[bottom..].reverse();
    }
}
