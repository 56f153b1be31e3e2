//! Walks a function from the bottom up, and settles each instruction.

use super::builder::{Builder, Draft, Output};
use super::{
    Context, Linked, Observer, Scratch, SelectError, SelectErrorKind, SelectStats, Selector,
};
use crate::checks::Env;
use crate::fold::is_removable;
use crate::interpreter::{Pc, REJECT};
use crate::link::{Leaf, Program};
use crate::state::State;
use crate::{Args, Hooks, Inst, Ir, Operand, Operands, Query, Refusal, Reg, SelectHost};
use alloc::vec::Vec;
use core::fmt;
use gisel_bytecode::{Opcode, Properties, RegFlags, RuleId, Type};

pub(super) fn run<H: SelectHost, K: Hooks<H>, const OBSERVED: bool>(
    selector: &Selector<K>,
    host: &mut H,
    scratch: &mut Scratch,
    observer: Option<&mut dyn Observer<H>>,
) -> Result<SelectStats, SelectError> {
    let Scratch { state, order, output, absorbed, passed_over } = scratch;
    let Selector { linked, hooks, partial } = selector;
    host.begin();
    output.uses.compute(host, &linked.program);
    output.merges.clear();
    output.built = 0;
    absorbed.clear();
    passed_over.clear();

    let blocks = order.compute(host);
    let observer = observer.map(|observer| observer as _);
    let builder = Builder { host, linked, output, observer, root: Inst(0), replaced: false };
    let stats = SelectStats::default();
    let mut driver = Driver::<H, K, OBSERVED> {
        builder,
        hooks,
        state,
        absorbed,
        passed_over,
        partial: *partial,
        stats,
    };
    for &block in blocks {
        let mut next = driver.builder.last_inst(block);
        while let Some(inst) = next {
            next = driver.builder.prev_inst(inst);
            driver.visit(inst).map_err(|kind| SelectError { inst, kind })?;
        }
    }

    let Driver { builder: Builder { host, output, .. }, mut stats, .. } = driver;
    let Output { merges, built, .. } = output;
    merges.settle(host, stats.left_generic != 0);
    stats.instructions_out =
        (stats.instructions_out + *built).saturating_sub(merges.merged().count() as u64);
    host.finish(merges);
    Ok(stats)
}

struct Driver<'a, H, K, const OBSERVED: bool> {
    builder: Builder<'a, H>,
    hooks: &'a K,
    state: &'a mut State,
    absorbed: &'a mut Vec<Inst>,
    passed_over: &'a mut Vec<(RuleId, Inst)>,
    partial: bool,
    stats: SelectStats,
}

impl<H: SelectHost, K: Hooks<H>, const OBSERVED: bool> Driver<'_, H, K, OBSERVED> {
    #[inline]
    fn visit(&mut self, inst: Inst) -> Result<(), SelectErrorKind> {
        (self.builder.root, self.builder.replaced) = (inst, false);
        self.stats.instructions_in += 1;
        let opcode = self.builder.opcode(inst);
        let root = self.builder.linked.program.root(opcode);
        if self.is_dead(inst, root.properties)? {
            self.observe(|observer, host| observer.dead(host, inst));
            self.builder.retire();
            return Ok(());
        }

        let generic = root.properties.contains(Properties::GENERIC);
        let mut failure = SelectErrorKind::NoRule;
        if generic || opcode == Opcode::COPY {
            if OBSERVED
                && let Builder { host, linked, output, observer: Some(observer), .. } =
                    &mut self.builder
            {
                observer.visiting(&Context { host, linked, uses: &output.uses, root: inst });
            }
            let held = self.partial && opcode == Opcode::G_BR && self.follows_generic_branch(inst);
            if root.entry != REJECT && !held && self.try_rules(root.entry, &mut failure)? {
                return Ok(());
            }
        }
        if !generic {
            return self.keep(inst, opcode, root.properties);
        }
        match self.select_without_rule(inst, opcode, root.properties) {
            Some(Ok(())) => return Ok(()),
            Some(Err(no_class)) => failure = no_class,
            None => {}
        }
        if !self.partial {
            return Err(failure);
        }
        self.stats.left_generic += 1;
        self.stats.instructions_out += 1;
        self.builder.host.keep(inst);
        Ok(())
    }

    #[inline]
    fn observe(&mut self, tell: impl FnOnce(&mut dyn Observer<H>, &H)) {
        if OBSERVED && let Some(observer) = &mut self.builder.observer {
            tell(*observer, self.builder.host);
        }
    }

    #[inline]
    fn is_dead(&mut self, inst: Inst, properties: Properties) -> Result<bool, SelectErrorKind> {
        let (host, uses) = (&*self.builder.host, &self.builder.output.uses);
        let needed = |operand: Operand| match operand {
            Operand::Reg(reg, mode) => mode.is_def() && uses.get(reg) != 0,
            Operand::PhysReg(_, mode) => mode.is_def() && !mode.flags.contains(RegFlags::DEAD),
            _ => false,
        };
        if let Some(at) = self.absorbed.iter().position(|&absorbed| absorbed == inst) {
            self.absorbed.swap_remove(at);
            return if host.operands(inst).any(needed) {
                Err(SelectErrorKind::Repeated)
            } else {
                Ok(true)
            };
        }
        Ok(!properties.has_effects()
            && !host.operands(inst).any(needed)
            && is_removable(host, inst, properties))
    }

    /// Returns whether a rule fired. A refusal that leaves the function as it was goes to `failure`.
    #[inline]
    fn try_rules(
        &mut self,
        mut pc: Pc,
        failure: &mut SelectErrorKind,
    ) -> Result<bool, SelectErrorKind> {
        let linked = self.builder.linked;
        self.state.begin(self.builder.root);
        loop {
            let Builder { host, output, observer, root, .. } = &mut self.builder;
            let mut env = Matching::<H, K, OBSERVED> {
                cx: Context { host, linked, uses: &output.uses, root: *root },
                hooks: self.hooks,
                passed_over: Some(self.passed_over),
                observer: observer.as_mut().map(|observer| &mut **observer as _),
            };
            let Some(hit) = linked.program.find(&mut env, self.state, pc) else { return Ok(false) };
            let (rule, built) = (hit.leaf.commit.rule, self.builder.output.built);
            if OBSERVED && let Some(observer) = &mut self.builder.observer {
                observer.matched(
                    self.builder.host,
                    rule,
                    &self.state.insts[..hit.leaf.slots.into()],
                );
            }
            match self.builder.apply(&hit.leaf.commit, self.state, self.hooks) {
                Ok(custom) => {
                    self.stats.rules_fired += 1;
                    self.stats.custom_actions += u64::from(custom);
                    self.absorb(hit.leaf, linked);
                    self.observe(|observer, host| observer.fired(host, rule));
                    return Ok(true);
                }
                Err(reason) => self.refused(rule, reason, built, failure)?,
            }
            pc = hit.resume;
        }
    }

    /// Whether the branch before `jump` will stay generic. Then `jump` must too: LLVM goes by the
    /// last branch of a block, and would read the other as one of the target's.
    #[cold]
    fn follows_generic_branch(&mut self, jump: Inst) -> bool {
        let Builder { host, linked, output, .. } = &self.builder;
        let Some(branch) = host.prev_inst(jump) else { return false };
        let root = linked.program.root(host.opcode(branch));
        root.properties.contains(Properties::GENERIC | Properties::TERMINATOR) && {
            let cx = Context { host: &**host, linked, uses: &output.uses, root: branch };
            self.state.begin(branch);
            linked
                .program
                .find(&mut Matching::new(cx, self.hooks), self.state, root.entry)
                .is_none()
        }
    }

    #[cold]
    fn refused(
        &self,
        rule: RuleId,
        reason: Refusal,
        built: u64,
        failure: &mut SelectErrorKind,
    ) -> Result<(), SelectErrorKind> {
        if self.builder.output.built != built {
            return Err(SelectErrorKind::Refused(rule, reason));
        }
        if *failure == SelectErrorKind::NoRule {
            *failure = SelectErrorKind::Refused(rule, reason);
        }
        Ok(())
    }

    /// Notes the folded instructions that would not go by being dead.
    #[inline]
    fn absorb(&mut self, leaf: &Leaf, linked: &Linked) {
        for &slot in &leaf.folds {
            let (host, inst) = (&*self.builder.host, self.state.inst(slot));
            let removable =
                is_removable(host, inst, linked.program.root(host.opcode(inst)).properties);
            if !removable && !self.absorbed.contains(&inst) {
                self.absorbed.push(inst);
            }
        }
    }

    /// Passes on an instruction that is not generic, seeing that its registers get classes.
    #[inline]
    fn keep(
        &mut self,
        inst: Inst,
        opcode: Opcode,
        properties: Properties,
    ) -> Result<(), SelectErrorKind> {
        let Builder { host, linked, output, .. } = &mut self.builder;
        let operands =
            if properties.contains(Properties::DEBUG) { 0 } else { host.num_operands(inst) };
        for index in 0..operands {
            if let Some(Operand::Reg(reg, mode)) = host.operand(inst, index)
                && (mode.is_def() || host.def(reg).is_none())
                && !linked.classes.settle(*host, reg)
            {
                if !self.partial {
                    return Err(SelectErrorKind::NoClass(reg));
                }
                self.stats.left_generic += 1;
            }
        }
        if opcode == Opcode::COPY
            && let (Some(result), Some(source)) = (host.operand(inst, 0), host.operand(inst, 1))
            && operands == 2
        {
            output.merges.note_copy(&[result, source]);
        }
        self.stats.instructions_out += 1;
        host.keep(inst);
        Ok(())
    }

    /// Selects the generic instructions that are the same on every target; `None` for the others.
    fn select_without_rule(
        &mut self,
        inst: Inst,
        opcode: Opcode,
        properties: Properties,
    ) -> Option<Result<(), SelectErrorKind>> {
        let builder = &mut self.builder;
        if opcode == Opcode::G_INVOKE_REGION_START {
            builder.retire();
            return Some(Ok(()));
        }
        if opcode != Opcode::G_PHI && !properties.contains(Properties::HINT) {
            return None;
        }
        let result = builder.reg(inst, 0)?;
        let no_class = SelectErrorKind::NoClass(result);
        if !builder.linked.classes.settle(builder.host, result) {
            return Some(Err(no_class));
        }
        builder.output.operands.clear();
        builder.output.late_copies.clear();
        let built = if opcode == Opcode::G_PHI {
            builder.output.operands.extend(builder.host.operands(inst));
            builder.emit(Draft {
                last: true,
                flags: builder.flags(inst),
                ..Draft::new(Opcode::PHI, 0)
            })
        } else {
            // With one class for both, the copy usually goes in the end.
            let source = builder.reg(inst, 1)?;
            builder.constrain(source, builder.class(result)?);
            builder.copy(result, source, true)
        };
        Some(built.map_err(|_| no_class))
    }
}

/// What the interpreter needs while it selects one instruction.
pub struct Matching<'a, H, K, const OBSERVED: bool = false> {
    cx: Context<'a, H>,
    hooks: &'a K,
    passed_over: Option<&'a mut Vec<(RuleId, Inst)>>,
    observer: Option<&'a mut dyn Observer<H>>,
}

impl<'a, H, K> Matching<'a, H, K> {
    pub(super) fn new(cx: Context<'a, H>, hooks: &'a K) -> Self {
        Matching { cx, hooks, passed_over: None, observer: None }
    }
}

impl<H: Ir, K: Hooks<H>, const OBSERVED: bool> Env for Matching<'_, H, K, OBSERVED> {
    const STEPS: bool = OBSERVED;
    type Ir = H;

    #[inline]
    fn ir(&self) -> &H {
        self.cx.host
    }

    #[inline]
    fn use_count(&self, reg: Reg) -> u32 {
        self.cx.use_count(reg)
    }

    #[inline]
    fn predicate(&mut self, hook: u32, args: &Args) -> bool {
        self.hooks.predicate(hook, &self.cx, args)
    }

    #[inline]
    fn complex(&mut self, hook: u32, operand: Operand, out: &mut Operands) -> bool {
        self.hooks.complex(hook, &self.cx, operand, out).is_some()
    }

    fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool {
        let has = |&feature| self.cx.features().contains(feature);
        let mut forms = self.cx.target().description().legal.iter();
        forms.any(|form| {
            form.opcode == opcode && form.types == types && form.features.iter().all(has)
        })
    }

    #[cold]
    fn passed_over(&mut self, rule: RuleId) {
        if let Some(rules) = &mut self.passed_over
            && let Err(at) = rules.binary_search_by_key(&rule, |&(rule, _)| rule)
        {
            rules.insert(at, (rule, self.cx.root));
        }
    }

    fn step(&mut self, pc: Pc) {
        if let Some(observer) = &mut self.observer {
            observer.step(&Step(&self.cx.linked.program, pc));
        }
    }
}

/// An opcode of a linked program, as a trace shows it.
pub struct Step<'a>(pub &'a Program, pub Pc);

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.show_op(self.1, f)
    }
}
