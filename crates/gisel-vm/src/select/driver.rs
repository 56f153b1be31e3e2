//! Walks a function from the bottom up, and settles each instruction.
//!
//! The hot functions are kept apart and each takes the host as an argument of its own, so that the
//! optimiser knows that nothing else changes it.

use super::builder::{Builder, Output, hand_over};
use super::matching::Matching;
use super::templates::stamp_whole;
use super::{
    Context, Linked, Observer, Scratch, SelectError, SelectErrorKind, SelectStats, Selector,
};
use crate::fold::is_removable;
use crate::interpreter::{Hit, Pc, REJECT};
use crate::link::Root;
use crate::state::State;
use crate::{Block, Hooks, Inst, NewInst, Operand, Query, Refusal, RegMode, SelectHost};
use alloc::vec::Vec;
use gisel_bytecode::{Opcode, Properties, RegFlags, RuleId};

/// Kinds are boxed while they travel, which keeps the hot paths' results in registers.
type Outcome<T> = Result<T, alloc::boxed::Box<SelectErrorKind>>;

pub(super) fn run<H: SelectHost, K: Hooks<H>, const OBSERVED: bool>(
    selector: &Selector<K>,
    host: &mut H,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
) -> Result<SelectStats, SelectError> {
    let Scratch { state, output, absorbed, passed_over } = scratch;
    let Selector { linked, hooks, partial } = selector;
    host.begin();
    output.begin(host, &linked.program);
    absorbed.clear();
    passed_over.clear();

    let observer = observer.map(|observer| observer as _);
    let (stats, partial) = (SelectStats::default(), *partial);
    let mut driver = Driver::<H, K, OBSERVED> {
        linked,
        hooks,
        output,
        state,
        absorbed,
        passed_over,
        observer,
        refusal: None,
        partial,
        stats,
    };
    for at in 0..driver.output.uses.order.blocks().len() {
        driver.block(host, driver.output.uses.order.blocks()[at])?;
    }

    let Driver { output: Output { merges, built, uses, .. }, mut stats, .. } = driver;
    merges.settle(host, stats.left_generic != 0);
    stats.instructions_in += uses.settled;
    stats.instructions_out =
        (stats.instructions_out + *built).saturating_sub(merges.merged().count() as u64);
    host.finish(merges);
    Ok(stats)
}

struct Driver<'a, H, K, const OBSERVED: bool> {
    linked: &'a Linked,
    hooks: &'a K,
    output: &'a mut Output,
    state: &'a mut State,
    absorbed: &'a mut Vec<Inst>,
    passed_over: &'a mut Vec<(RuleId, Inst)>,
    observer: Option<&'a mut dyn Observer<H>>,
    /// The first refusal at the last instruction that had one.
    refusal: Option<(Inst, RuleId, Refusal)>,
    partial: bool,
    stats: SelectStats,
}

impl<'a, H: SelectHost, K: Hooks<H>, const OBSERVED: bool> Driver<'a, H, K, OBSERVED> {
    #[inline(always)]
    fn block(&mut self, host: &mut H, block: Block) -> Result<(), SelectError> {
        let mut next = host.last_inst(block);
        while let Some(inst) = next {
            next = host.prev_inst(inst);
            self.visit(host, inst).map_err(|kind| SelectError { inst, kind: *kind })?;
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, host: &mut H, inst: Inst) -> Outcome<()> {
        let opcode = host.opcode(inst);
        let root = self.linked.program.root(opcode);
        if root.properties.contains(Properties::DEBUG) {
            self.stats.instructions_in += 1;
            self.stats.instructions_out += 1;
            host.keep(inst);
            return Ok(());
        }
        let dead = self.is_dead(host, inst, root)?;
        self.output.uses.settled += 1;
        if dead {
            self.observe(|observer| observer.dead(host, inst));
            host.remove(inst);
            return Ok(());
        }

        let generic = root.properties.contains(Properties::GENERIC);
        if generic || opcode == Opcode::COPY {
            if OBSERVED && let Some(observer) = &mut self.observer {
                observer.visiting(&Context {
                    host,
                    linked: self.linked,
                    uses: &self.output.uses,
                    root: inst,
                });
            }
            let held =
                self.partial && opcode == Opcode::G_BR && self.follows_generic_branch(host, inst);
            let mut pc = if held { REJECT } else { root.entry };
            self.state.begin(inst);
            while pc != REJECT
                && let Some(hit) = self.find(host, pc)
            {
                if self.fire(host, inst, hit)? {
                    return Ok(());
                }
                pc = hit.resume;
            }
        }
        if generic {
            self.without_rule(host, inst, opcode, root.properties)
        } else {
            self.keep(host, inst, opcode)
        }
    }

    #[inline(always)]
    fn observe(&mut self, tell: impl FnOnce(&mut dyn Observer<H>)) {
        if OBSERVED && let Some(observer) = &mut self.observer {
            tell(*observer);
        }
    }

    #[inline(always)]
    fn is_dead(&mut self, host: &H, inst: Inst, root: Root) -> Outcome<bool> {
        if self.absorbed.is_empty() {
            if root.properties.has_effects() {
                return Ok(false);
            }
            if root.first_is_result {
                match host.reg(inst, 0) {
                    Some(result) if self.output.uses.is_needed(result) => return Ok(false),
                    Some(_) if root.is_value => return Ok(true),
                    None if matches!(
                        host.operand(inst, 0),
                        Some(Operand::PhysReg(_, RegMode::DEF))
                    ) =>
                    {
                        return Ok(false);
                    }
                    _ => {}
                }
            }
        }
        self.is_dead_after_all(host, inst, root.properties)
    }

    #[inline(never)]
    fn is_dead_after_all(&mut self, host: &H, inst: Inst, properties: Properties) -> Outcome<bool> {
        let needed = |operand: Operand| match operand {
            Operand::Reg(reg, mode) => mode.is_def() && self.output.uses.is_needed(reg),
            Operand::PhysReg(_, mode) => mode.is_def() && !mode.flags.contains(RegFlags::DEAD),
            _ => false,
        };
        let needed = host.operands(inst).any(needed);
        if let Some(at) = self.absorbed.iter().position(|&absorbed| absorbed == inst) {
            self.absorbed.swap_remove(at);
            return if needed { Err(SelectErrorKind::Repeated.into()) } else { Ok(true) };
        }
        Ok(!needed && is_removable(host, inst, properties))
    }

    #[inline(never)]
    fn find(&mut self, host: &H, pc: Pc) -> Option<Hit<'a>> {
        let (linked, root) = (self.linked, self.state.insts[0]);
        let mut env = Matching::<H, K, OBSERVED> {
            cx: Context { host, linked, uses: &self.output.uses, root },
            hooks: self.hooks,
            passed_over: Some(self.passed_over),
            observer: self
                .observer
                .as_mut()
                .filter(|_| OBSERVED)
                .map(|observer| &mut **observer as _),
        };
        linked.program.find(&mut env, self.state, pc)
    }

    /// Applies a rule. Returns false if a hook refused it.
    #[inline(always)]
    fn fire(&mut self, host: &mut H, root: Inst, hit: Hit<'_>) -> Outcome<bool> {
        if OBSERVED && let Some(observer) = &mut self.observer {
            observer.matched(
                host,
                hit.leaf.commit.rule,
                &self.state.insts[..hit.leaf.slots.into()],
            );
        }
        let (linked, leaf) = (self.linked, hit.leaf);
        let stamped = !OBSERVED && stamp_whole(host, linked, self.output, self.state, leaf);
        if !stamped && !self.apply(host, root, hit)? {
            return Ok(false);
        }
        self.stats.rules_fired += 1;
        self.observe(|observer| observer.fired(host, hit.leaf.commit.rule));
        Ok(true)
    }

    fn builder<'b>(&'b mut self, host: &'b mut H, root: Inst) -> (Builder<'b, H>, &'b mut State) {
        let observer = self.observer.as_mut().map(|observer| &mut **observer as _);
        (
            Builder {
                host,
                linked: self.linked,
                output: self.output,
                observer,
                root,
                replaced: false,
            },
            self.state,
        )
    }

    #[inline(never)]
    fn apply(&mut self, host: &mut H, root: Inst, hit: Hit<'_>) -> Outcome<bool> {
        let (hooks, built) = (self.hooks, self.output.built);
        let (mut builder, state) = self.builder(host, root);
        match builder.apply(hit.leaf, state, hooks) {
            Ok(custom) => self.stats.custom_actions += u64::from(custom),
            Err(reason) => {
                let rule = hit.leaf.commit.rule;
                self.observe(|observer| observer.refused(host, rule, &reason));
                return self.refused(root, rule, reason, built).map(|()| false);
            }
        }
        // A folded instruction that would not go by being dead is marked to go all the same.
        for &slot in &hit.leaf.folds {
            let inst = self.state.inst(slot);
            let removable =
                is_removable(host, inst, self.linked.program.root(host.opcode(inst)).properties);
            if !removable && !self.absorbed.contains(&inst) {
                self.absorbed.push(inst);
            }
        }
        Ok(true)
    }

    /// Whether the branch before `jump` will stay generic. Then `jump` must too: LLVM goes by the
    /// last branch of a block, and would read the other as one of the target's.
    #[cold]
    fn follows_generic_branch(&mut self, host: &H, jump: Inst) -> bool {
        let (linked, Some(branch)) = (self.linked, host.prev_inst(jump)) else { return false };
        let root = linked.program.root(host.opcode(branch));
        root.properties.contains(Properties::GENERIC | Properties::TERMINATOR) && {
            let cx = Context { host, linked, uses: &self.output.uses, root: branch };
            self.state.begin(branch);
            linked
                .program
                .find(&mut Matching::new(cx, self.hooks), self.state, root.entry)
                .is_none()
        }
    }

    /// The next rule may be tried if this one has built nothing.
    #[cold]
    fn refused(&mut self, root: Inst, rule: RuleId, reason: Refusal, built: u64) -> Outcome<()> {
        self.output.stand_ins.clear();
        self.output.late_copies.clear();
        if self.output.built != built {
            return Err(SelectErrorKind::Refused(rule, reason).into());
        }
        if self.refusal.as_ref().is_none_or(|(at, ..)| *at != root) {
            self.refusal = Some((root, rule, reason));
        }
        Ok(())
    }

    /// Passes on an instruction that is not generic.
    #[inline(always)]
    fn keep(&mut self, host: &mut H, inst: Inst, opcode: Opcode) -> Outcome<()> {
        let (mut unclassed, mut regs) = (false, 0);
        for operand in host.operands(inst) {
            if let Operand::Reg(reg, mode) = operand {
                self.output.uses.add(reg, (!mode.is_def()).into());
                // An input gets its class when its definition is selected.
                unclassed |= (mode.is_def() | host.def(reg).is_none()) & host.class(reg).is_none();
                regs += 1;
            }
        }
        if unclassed || regs == 2 {
            self.settle_kept(host, inst, opcode)?;
        }
        self.stats.instructions_out += 1;
        host.keep(inst);
        Ok(())
    }

    /// Gives classes to the registers that nothing else will, and notes a copy that may not be needed.
    #[inline(never)]
    fn settle_kept(&mut self, host: &mut H, inst: Inst, opcode: Opcode) -> Outcome<()> {
        for index in 0..host.num_operands(inst) {
            if let Some(Operand::Reg(reg, mode)) = host.operand(inst, index)
                && (mode.is_def() || host.def(reg).is_none())
                && !self.linked.classes.settle(host, reg)
            {
                if !self.partial {
                    return Err(SelectErrorKind::NoClass(reg).into());
                }
                self.stats.left_generic += 1;
            }
        }
        if opcode == Opcode::COPY
            && host.num_operands(inst) == 2
            && let (Some(result), Some(source)) = (host.operand(inst, 0), host.operand(inst, 1))
        {
            self.output.merges.note_copy(&[result, source]);
        }
        Ok(())
    }

    /// Settles a generic instruction that no rule takes.
    #[inline(never)]
    fn without_rule(
        &mut self,
        host: &mut H,
        inst: Inst,
        opcode: Opcode,
        properties: Properties,
    ) -> Outcome<()> {
        if opcode == Opcode::G_INVOKE_REGION_START {
            host.remove(inst);
            return Ok(());
        }
        let common = opcode == Opcode::G_PHI || properties.contains(Properties::HINT);
        let failure = match host.reg(inst, 0).filter(|_| common) {
            Some(result)
                if self.linked.classes.settle(host, result)
                    && self.phi_or_hint(host, inst, opcode).is_some() =>
            {
                return Ok(());
            }
            Some(result) => SelectErrorKind::NoClass(result),
            None => match self.refusal.take() {
                Some((at, rule, reason)) if at == inst => SelectErrorKind::Refused(rule, reason),
                _ => SelectErrorKind::NoRule,
            },
        };
        if !self.partial {
            return Err(failure.into());
        }
        self.stats.left_generic += 1;
        self.stats.instructions_out += 1;
        self.output.uses.add_all(host, inst);
        host.keep(inst);
        Ok(())
    }

    /// These are the same on every target.
    fn phi_or_hint(&mut self, host: &mut H, inst: Inst, opcode: Opcode) -> Option<()> {
        let output = &mut *self.output;
        output.operands.clear();
        if opcode == Opcode::G_PHI {
            output.operands.extend(host.operands(inst));
            output.uses.add_all(host, inst);
            output.built += 1;
            let new = NewInst::new(Opcode::PHI, &output.operands).with_flags(host.flags(inst));
            hand_over(host, &mut self.observer, inst, &new, true);
            return Some(());
        }
        // With one class for both, the copy usually goes in the end.
        let (result, source) = (host.reg(inst, 0)?, host.reg(inst, 1)?);
        let (mut builder, _) = self.builder(host, inst);
        builder.constrain(source, builder.class(result)?);
        builder.copy(result, source, true).ok()
    }
}
