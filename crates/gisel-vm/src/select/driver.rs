//! Walks a function from the bottom up, and settles each instruction.
//!
//! All that is common is inlined into [`select_blocks`]. It takes the host, the selector and the
//! scratch as arguments of their own, so that the optimiser knows that they do not overlap. What is
//! rare gets a [`Driver`] of its own, and the loop's then stays in registers.

mod unmatched;

use super::builder::{Builder, Output};
use super::matching::Matching;
use super::{
    Context, Linked, Observer, Scratch, SelectError, SelectErrorKind, SelectStats, Selector,
};
use crate::interpreter::{Pc, REJECT};
use crate::link::{Program, Role, Root};
use crate::state::State;
use crate::{Hooks, Inst, Operand, Query, Refusal, Reg, SelectHost};
use gisel_bytecode::{RuleId, Slot};
use gisel_ir::{Opcode, Properties, RegFlags, is_removable};

/// Kinds are boxed while they travel, which keeps the hot paths' results in registers.
type Outcome<T> = Result<T, alloc::boxed::Box<SelectErrorKind>>;

pub(super) fn run<H: SelectHost, K: Hooks<H>, const OBSERVED: bool>(
    selector: &Selector<K>,
    host: &mut H,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
) -> Result<SelectStats, SelectError> {
    if !selector.admits_all {
        admit(selector, host)?;
    }
    host.begin();
    scratch.output.begin(host, &selector.linked.program);
    scratch.absorbed.clear();
    scratch.passed_over.clear();
    scratch.left.clear();
    (scratch.refusal, scratch.stats) = (None, SelectStats::default());

    (scratch.blocks_done, scratch.resume, scratch.is_diverted) = (0, None, selector.partial);
    select_function::<H, K, OBSERVED>(host, selector, scratch, observer)?;

    let (Output { merges, built, uses, .. }, mut stats) = (&mut scratch.output, scratch.stats);
    merges.settle(host, stats.left_generic != 0);
    stats.instructions_in += uses.settled;
    stats.instructions_out =
        (stats.instructions_out + *built).saturating_sub(merges.merged().count() as u64);
    selector.hooks.finish(host);
    host.finish(merges);
    Ok(stats)
}

/// Selects all the blocks, and links the rules that they need.
#[inline(always)]
fn select_function<H: SelectHost, K: Hooks<H>, const OBSERVED: bool>(
    host: &mut H,
    selector: &Selector<K>,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
) -> Result<(), SelectError> {
    #[cfg(feature = "std")]
    if let Some(lazy) = &selector.lazy {
        let bad_table = |inst, error| SelectError { inst, kind: SelectErrorKind::BadTable(error) };
        if OBSERVED {
            let (linked, verified) = lazy.whole(&selector.linked);
            let last = host.blocks().find_map(|block| host.last_inst(block));
            return match last.zip(verified.clone().err()) {
                Some((inst, error)) => Err(bad_table(inst, error)),
                None => {
                    select_blocks::<H, K, OBSERVED>(host, selector, linked, scratch, observer, None)
                }
            };
        }
        let (mut growing, mut from) = (lazy.take(&selector.linked, &scratch.state.memo), None);
        let result = loop {
            let linked = &growing.linked;
            let result =
                select_blocks::<H, K, OBSERVED>(host, selector, linked, scratch, None, from);
            let (Some((stub, goes_on)), Err(SelectError { inst, .. })) =
                (scratch.stub.take(), &result)
            else {
                break result;
            };
            match growing.link(stub) {
                Ok(pc) => scratch.resume = goes_on.then_some((*inst, pc)),
                Err(error) => break Err(bad_table(*inst, error)),
            }
            // The instruction is visited again.
            (from, scratch.is_diverted) = (Some(*inst), true);
            scratch.output.uses.settled -= 1;
        };
        lazy.put_back(growing);
        return result;
    }
    select_blocks::<H, K, OBSERVED>(host, selector, &selector.linked, scratch, observer, None)
}

/// Asks the hooks and the host about the function as a whole. One without instructions passes.
fn admit<H: SelectHost, K: Hooks<H>>(selector: &Selector<K>, host: &H) -> Result<(), SelectError> {
    let refusal = match selector.hooks.admit(selector.table(), host) {
        Ok(()) => host.admit().err(),
        Err(reason) => {
            let last = host.blocks().find_map(|block| host.last_inst(block));
            core::iter::successors(last, |&inst| host.prev_inst(inst)).last().zip(Some(reason))
        }
    };
    refusal.map_or(Ok(()), |(inst, reason)| {
        Err(SelectError { inst, kind: SelectErrorKind::Unsupported(reason) })
    })
}

/// Selects the blocks that are not done, the first of them `from` an instruction if one is given.
#[inline(never)]
fn select_blocks<H: SelectHost, K: Hooks<H>, const OBSERVED: bool>(
    host: &mut H,
    selector: &Selector<K>,
    linked: &Linked,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
    mut from: Option<Inst>,
) -> Result<(), SelectError> {
    scratch.state.memo.serve(&linked.program);
    let observer = observer.filter(|_| OBSERVED).map(|observer| observer as _);
    let mut driver = Driver::<H, K, OBSERVED> { selector, linked, scratch, observer };
    while let Some(&block) =
        driver.scratch.output.uses.order.blocks().get(driver.scratch.blocks_done)
    {
        let mut next = from.take().or_else(|| host.last_inst(block));
        while let Some(inst) = next {
            next = host.prev_inst(inst);
            driver.visit(host, inst).map_err(|kind| SelectError { inst, kind: *kind })?;
        }
        driver.scratch.blocks_done += 1;
    }
    Ok(())
}

struct Driver<'a, H, K, const OBSERVED: bool> {
    selector: &'a Selector<K>,
    linked: &'a Linked,
    scratch: &'a mut Scratch,
    observer: Option<&'a mut dyn Observer<H>>,
}

impl<H: SelectHost, K: Hooks<H>, const OBSERVED: bool> Driver<'_, H, K, OBSERVED> {
    #[inline(always)]
    fn again(&mut self) -> Driver<'_, H, K, OBSERVED> {
        let observer = self.observer.as_mut().map(|observer| &mut **observer as _);
        Driver { selector: self.selector, linked: self.linked, scratch: self.scratch, observer }
    }

    #[inline(always)]
    fn observe(&mut self, tell: impl FnOnce(&mut dyn Observer<H>)) {
        if OBSERVED && let Some(observer) = &mut self.observer {
            tell(*observer);
        }
    }

    #[inline(always)]
    fn visit(&mut self, host: &mut H, inst: Inst) -> Outcome<()> {
        let (linked, opcode) = (self.linked, host.opcode(inst));
        let root = linked.program.root_of(opcode);
        let first = if root.role == Role::Value
            && let Some(result) = host.reg(inst, 0)
        {
            if !self.scratch.output.uses.is_needed(result) {
                self.remove(host, inst);
                return Ok(());
            }
            Some(result)
        } else if root.role == Role::Other {
            return self.visit_other(host, inst, root.properties);
        } else {
            if !self.is_plainly_live(host, inst, root.role)
                && self.again().finds_dead(host, inst, root.properties)?
            {
                self.remove(host, inst);
                return Ok(());
            }
            if !OBSERVED && root.role == Role::Copy && root.entry == REJECT {
                self.scratch.output.uses.settled += 1;
                return self.keep_copy(host, inst);
            }
            host.reg(inst, 0)
        };
        self.scratch.output.uses.settled += 1;

        if OBSERVED && let Some(observer) = &mut self.observer {
            let uses = &self.scratch.output.uses;
            observer.visiting(&Context { host, linked, uses, root: inst });
        }
        if root.entry != REJECT && self.try_rules(host, inst, root, first)? {
            self.scratch.stats.rules_fired += 1;
            Ok(())
        } else if opcode == Opcode::COPY {
            self.keep_copy(host, inst)
        } else {
            self.again().without_rule(host, inst, opcode, root.properties)
        }
    }

    /// Settles an instruction that is neither generic nor a copy.
    #[inline(always)]
    fn visit_other(&mut self, host: &mut H, inst: Inst, properties: Properties) -> Outcome<()> {
        if properties.contains(Properties::DEBUG) {
            self.scratch.stats.instructions_in += 1;
        } else {
            let stays = properties.has_effects() && self.scratch.absorbed.is_empty();
            if !stays && self.again().finds_dead(host, inst, properties)? {
                self.remove(host, inst);
                return Ok(());
            }
            self.scratch.output.uses.settled += 1;
            if host.operands(inst).any(|operand| operand.reg().is_some()) {
                self.again().keep_operands(host, inst)?;
            }
        }
        self.scratch.stats.instructions_out += 1;
        host.keep(inst);
        Ok(())
    }

    #[inline(always)]
    fn remove(&mut self, host: &mut H, inst: Inst) {
        self.observe(|observer| observer.dead(host, inst));
        self.scratch.output.uses.settled += 1;
        host.remove(inst);
    }

    /// The common reasons why [`Driver::finds_dead`] would say no.
    #[inline(always)]
    fn is_plainly_live(&self, host: &H, inst: Inst, role: Role) -> bool {
        self.scratch.absorbed.is_empty()
            && (role == Role::Effect
                || role != Role::Generic
                    && match host.operand(inst, 0) {
                        Some(Operand::Reg(result, _)) => self.scratch.output.uses.is_needed(result),
                        Some(Operand::PhysReg(_, mode)) => {
                            mode.flags & (RegFlags::DEF | RegFlags::DEAD) == RegFlags::DEF
                        }
                        _ => false,
                    })
    }

    #[inline(never)]
    fn finds_dead(self, host: &H, inst: Inst, properties: Properties) -> Outcome<bool> {
        let Scratch { output, absorbed, .. } = self.scratch;
        let needed = |operand: Operand| match operand {
            Operand::Reg(reg, mode) => mode.is_def() && output.uses.is_needed(reg),
            Operand::PhysReg(_, mode) => mode.is_def() && !mode.flags.contains(RegFlags::DEAD),
            _ => false,
        };
        let needed = host.operands(inst).any(needed);
        if let Some(at) = absorbed.iter().position(|&absorbed| absorbed == inst) {
            absorbed.swap_remove(at);
            return if needed { Err(SelectErrorKind::Repeated.into()) } else { Ok(true) };
        }
        Ok(!needed && is_removable(host, inst, properties))
    }

    /// Replaces `inst` by the first rule that takes it, if any does.
    #[inline(always)]
    fn try_rules(
        &mut self,
        host: &mut H,
        inst: Inst,
        root: &Root,
        first: Option<Reg>,
    ) -> Outcome<bool> {
        let linked = self.linked;
        let state = &mut self.scratch.state;
        linked.program.begin_as(host, state, inst, root, first);
        let mut pc = root.entry;
        // A trace shows each step.
        if !OBSERVED {
            pc = state.memo.start(&linked.program, pc, state.facts);
            if pc == REJECT {
                return Ok(false);
            }
        }
        // The interpreter is inlined, so this one loop also serves to try the branch.
        let mut subject = inst;
        if self.scratch.is_diverted {
            let Some(start) = self.again().divert(host, inst, pc) else { return Ok(false) };
            (subject, pc) = start;
        }
        loop {
            let found = self.find(host, subject, pc, subject == inst);
            if subject != inst {
                (subject, pc) = (inst, self.again().turn_to(host, inst, -1));
                if let Some((leaf, _)) = found {
                    self.stop_at_stub(leaf, false)?;
                    continue;
                }
            }
            let Some((leaf, resume)) = found else { return Ok(false) };
            let Scratch { state, output, .. } = &mut *self.scratch;
            if !OBSERVED
                && linked.templates.instantiate_whole(host, linked, output, state, leaf, inst)
            {
                return Ok(true);
            }
            if self.again().apply(host, inst, leaf)? {
                return Ok(true);
            }
            pc = resume;
        }
    }

    /// The instruction to match first and where to start, for a match that goes on after a stub or
    /// for a partial selector. `None` if `inst` must stay generic.
    #[cold]
    #[inline(never)]
    fn divert(mut self, host: &H, inst: Inst, pc: Pc) -> Option<(Inst, Pc)> {
        self.scratch.is_diverted = self.selector.partial;
        // If no rule was left for its root after all, a match has not come here.
        if let Some((_, resume)) = self.scratch.resume.take().filter(|it| it.0 == inst) {
            return Some((inst, resume));
        }
        if !self.selector.partial {
            return Some((inst, pc));
        }
        if self.again().must_leave(host, inst) {
            return None;
        }
        Some(match self.again().generic_branch_before(host, inst) {
            Some(branch) => (branch, self.turn_to(host, branch, 1)),
            None => (inst, pc),
        })
    }

    /// Leaves the loop over the instructions if `leaf` is a stub, so that it can be linked.
    #[inline(always)]
    fn stop_at_stub(&mut self, leaf: u32, goes_on: bool) -> Outcome<()> {
        if !Program::is_stub(leaf) {
            return Ok(());
        }
        self.scratch.stub = Some((leaf, goes_on));
        Err(SelectErrorKind::NoRule.into())
    }

    #[inline(always)]
    fn find(&mut self, host: &H, root: Inst, pc: Pc, shown: bool) -> Option<(u32, Pc)> {
        let (linked, hooks) = (self.linked, &self.selector.hooks);
        let Scratch { state, output, passed_over, .. } = &mut *self.scratch;
        let mut env = Matching::<H, K, OBSERVED> {
            cx: Context { host, linked, uses: &output.uses, root },
            hooks,
            passed_over: Some(passed_over),
            observer: self.observer.as_mut().filter(|_| shown).map(|observer| &mut **observer as _),
        };
        linked.program.run(&mut env, state, pc)
    }

    #[inline(always)]
    fn builder<'b>(&'b mut self, host: &'b mut H, root: Inst) -> (Builder<'b, H>, &'b mut State) {
        let Scratch { state, output, .. } = &mut *self.scratch;
        let observer = self.observer.as_mut().map(|observer| &mut **observer as _);
        let linked = self.linked;
        (Builder { host, linked, output, observer, root, replaced: false }, state)
    }

    /// Runs a rule's actions. Returns false if a hook refused it.
    #[inline(never)]
    fn apply(mut self, host: &mut H, root: Inst, index: u32) -> Outcome<bool> {
        self.stop_at_stub(index, true)?;
        let (linked, hooks) = (self.linked, &self.selector.hooks);
        let (leaf, built) = (&linked.program.leaves[index as usize], self.scratch.output.built);
        if OBSERVED && let Some(observer) = &mut self.observer {
            observer.matched(
                host,
                leaf.commit.rule,
                &self.scratch.state.insts[..leaf.slots.into()],
            );
        }
        let (steps, folds) = linked.templates.script(index);
        let (mut builder, state) = self.builder(host, root);
        match builder.apply(index, steps, state, hooks) {
            Ok(custom) => self.scratch.stats.custom_actions += u64::from(custom),
            Err(reason) => {
                self.observe(|observer| observer.refused(host, leaf.commit.rule, &reason));
                return self.refused(root, leaf.commit.rule, reason, built).map(|()| false);
            }
        }
        if folds {
            self.again().absorb(host, &leaf.folds);
        }
        self.observe(|observer| observer.fired(host, leaf.commit.rule));
        Ok(true)
    }

    /// A folded instruction that would not go by being dead is marked to go all the same.
    #[inline(never)]
    fn absorb(self, host: &H, folds: &[Slot]) {
        for &slot in folds {
            let inst = self.scratch.state.inst(slot);
            let properties = self.linked.program.root(host.opcode(inst)).properties;
            if !is_removable(host, inst, properties) && !self.scratch.absorbed.contains(&inst) {
                self.scratch.absorbed.push(inst);
            }
        }
    }

    /// The generic branch before `jump`, if that is a `G_BR`. If the one stays generic the other must
    /// too: LLVM goes by the last branch of a block, and would read the first as one of the target's.
    #[inline(never)]
    fn generic_branch_before(self, host: &H, jump: Inst) -> Option<Inst> {
        host.prev_inst(jump).filter(|_| host.opcode(jump) == Opcode::G_BR).filter(|&branch| {
            let properties = self.linked.program.root(host.opcode(branch)).properties;
            properties.contains(Properties::GENERIC | Properties::TERMINATOR)
        })
    }

    /// Starts a match at the instruction that lies so far `ahead`, as use counts go by the root's place.
    #[cold]
    fn turn_to(self, host: &H, inst: Inst, ahead: i64) -> Pc {
        let Scratch { state, output, .. } = self.scratch;
        output.uses.settled = output.uses.settled.wrapping_add_signed(ahead);
        self.linked.program.begin(host, state, inst)
    }

    /// The next rule may be tried if this one has built nothing.
    #[cold]
    fn refused(self, root: Inst, rule: RuleId, reason: Refusal, built: u64) -> Outcome<()> {
        let Scratch { output, refusal, .. } = self.scratch;
        output.stand_ins.clear();
        output.late_copies.clear();
        if output.built != built {
            return Err(SelectErrorKind::Refused(rule, reason).into());
        }
        if refusal.as_ref().is_none_or(|(at, ..)| *at != root) {
            *refusal = Some((root, rule, reason));
        }
        Ok(())
    }
}
