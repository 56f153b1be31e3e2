//! The instructions that a rule's checks describe, and what the checks ask of each operand.

use super::goals::{Hints, goals_of, opcodes_to_try};
use gisel_bytecode::formula::Goal;
use gisel_bytecode::{
    Action, Arg, Check, Expr, Formula, Node, Orderings, Place, Render, RulePath, Slot, Table,
};
use gisel_ir::{Bank, Flags, Opcode, Operand, OperandSpec, Standard, Target, Type, Typing};

/// The most operands that a generated instruction has.
pub(super) const MAX_OPERANDS: usize = 1024;

/// An index into [`Pattern::demands`].
pub(super) type DemandId = usize;

/// What a rule asks of a function in which it is to fire. The default asks nothing.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// By slot, so the root is first.
    pub(super) insts: Vec<PatternInst>,
    pub(super) demands: Vec<Demand>,
    /// The expressions that must hold, and their arguments.
    pub(super) tests: Vec<(Expr, Vec<Arg>)>,
    /// The numbers in those expressions, but for -1, 0 and 1, which come up often anyway.
    pub(super) numbers: Vec<i64>,
    /// The opcodes that the rule's name mentions, which its helper may well look for.
    pub(super) opcodes: Vec<Opcode>,
    /// For each slot after the root, the operand that it defines.
    pub(super) users: Vec<Place>,
    /// The formulas that must hold or have a value.
    pub(super) goals: Vec<(Formula, Goal)>,
    pub(super) hints: Hints,
}

#[derive(Clone, Debug)]
pub(super) struct PatternInst {
    pub(super) opcode: Opcode,
    pub(super) results: usize,
    pub(super) operands: Vec<DemandId>,
    /// Whether a check fixes the number of operands.
    pub(super) is_counted: bool,
    pub(super) set: Flags,
    pub(super) clear: Flags,
    pub(super) memory: Option<MemoryDemand>,
}

/// What is asked of an operand. All the places that must have the same operand share one, and a
/// `G_CONSTANT` or `G_FCONSTANT` has one for both its result and its value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    /// Its kind, which is [`OperandSpec::Register`] for any register.
    pub(super) spec: OperandSpec,
    /// The demand that holds the next four fields, for all the registers that must have one type.
    pub(super) typed_as: DemandId,
    pub(super) ty: Type,
    /// Whether a pointer would pass for the scalar in `ty`.
    pub(super) is_loose: bool,
    pub(super) is_pointer: bool,
    pub(super) address_space: u32,
    pub(super) bank: Option<Bank>,
    /// An immediate, the bits of a float, or a register's constant.
    pub(super) number: Option<i64>,
    pub(super) is_float: bool,
    /// The slot of the instruction that defines it.
    pub(super) def: Option<usize>,
    is_unused: bool,
    /// Whether a hook reads it, and so may want it defined in some way.
    pub(super) is_hooked: bool,
    /// The operand, once it is in the function.
    pub(super) made: Option<Operand>,
}

/// What is asked of an instruction's memory access.
#[derive(Clone, Debug, Default)]
pub(super) struct MemoryDemand {
    pub(super) bits: Option<u32>,
    /// Whether it must be narrower than the value (`true`) or as wide (`false`).
    pub(super) is_narrower: Option<bool>,
    pub(super) align: u32,
    pub(super) is_simple: bool,
    pub(super) orderings: Vec<Orderings>,
}

impl Demand {
    fn new(spec: OperandSpec, typed_as: DemandId) -> Demand {
        Demand {
            spec: spec.type_index().map_or(spec, |_| OperandSpec::Register),
            typed_as,
            ty: Type::NONE,
            is_loose: false,
            is_pointer: spec.is_pointer(),
            address_space: 0,
            bank: None,
            number: None,
            is_float: spec == OperandSpec::Float,
            def: None,
            is_unused: false,
            is_hooked: false,
            made: None,
        }
    }

    pub(super) fn ty(demands: &[Demand], id: DemandId) -> Type {
        demands[demands[id].typed_as].ty
    }
}

impl PatternInst {
    /// The type index of the operand at `at`, if it has one.
    pub(super) fn type_index(&self, at: usize) -> Option<usize> {
        Standard::of(self.opcode)?.operand(self.results, at)?.type_index()
    }

    /// The kind of an input, where the opcode takes only a constant, a block or the like.
    pub(super) fn input_spec(&self, at: usize) -> Option<OperandSpec> {
        let spec = Standard::of(self.opcode)?.inputs.get(at)?;
        (spec != OperandSpec::Any && spec.type_index().is_none()).then_some(spec)
    }

    /// Its types by type index.
    pub(super) fn types(&self, demands: &[Demand]) -> [Type; 3] {
        let mut types = [Type::NONE; 3];
        for (at, &id) in self.operands.iter().enumerate() {
            self.type_index(at)
                .into_iter()
                .for_each(|index| types[index] = Demand::ty(demands, id));
        }
        types
    }

    /// Its results and its inputs. An opcode such as `G_BUILD_VECTOR` gets as many more pieces as
    /// its types call for, unless a check counts them.
    pub(super) fn with_all_pieces(&self, demands: &mut Vec<Demand>) -> (Vec<usize>, Vec<usize>) {
        let (results, inputs) = self.operands.split_at(self.results);
        let (mut results, mut inputs) = (results.to_vec(), inputs.to_vec());
        let typing = Standard::of(self.opcode).map_or(Typing::Free, |standard| standard.typing);
        let list = if typing == Typing::Unmerge { &mut results } else { &mut inputs };
        let count = typing.pieces(self.types(demands)).filter(|_| !self.is_counted);
        for _ in list.len()..count.unwrap_or(0).min(MAX_OPERANDS) {
            let Demand { typed_as, is_hooked, .. } = demands[list[0]];
            list.push(demands.len());
            demands.push(Demand { is_hooked, ..Demand::new(OperandSpec::Register, typed_as) });
        }
        (results, inputs)
    }
}

impl Pattern {
    /// One instruction, of which nothing else is asked. `None` if `opcode` is not a standard one.
    pub fn of_opcode(opcode: Opcode) -> Option<Pattern> {
        let mut pattern = Pattern::default();
        pattern.declare(None, opcode, None, 0, None)?;
        Some(pattern)
    }

    /// The patterns of the rules of `table`.
    pub fn of_rules(table: &Table) -> Vec<Pattern> {
        let (sources, mut all) = (table.sources().ok().flatten().unwrap_or_default(), Vec::new());
        table.for_each_rule(|rule| {
            let name = sources.rule(rule.id()).map_or("", |source| &source.name);
            all.extend(Pattern::of_rule(table, rule, name));
        });
        all
    }

    /// One for each of some opcodes, if the rule leaves any open. None if no function can match it.
    pub(crate) fn of_rule(table: &Table, rule: RulePath<'_>, name: &str) -> Vec<Pattern> {
        let count = |test: fn(&Check) -> bool| rule.checks.iter().filter(|it| test(it)).count();
        let is_open =
            count(|it| matches!(it, Check::Opcode { .. })) <= count(|it| it.records().is_some());
        let others = if is_open { opcodes_to_try(rule.checks) } else { vec![Opcode::COPY] };
        others
            .into_iter()
            .filter_map(|other| Pattern::with_opcode(table, rule, name, other))
            .collect()
    }

    /// `other` is for the slots whose opcode is open.
    fn with_opcode(
        table: &Table,
        rule: RulePath<'_>,
        name: &str,
        other: Opcode,
    ) -> Option<Pattern> {
        let (mut pattern, checks) = (Pattern::default(), rule.checks);
        let users: Vec<Place> = checks.iter().filter_map(Check::records).collect();
        for slot in (0..=users.len() as u8).map(Slot) {
            let (mut opcode, mut count, mut least, mut results) = (None, None, 0, None);
            for check in checks {
                match *check {
                    Check::Opcode { inst, opcode: found } if inst == slot => opcode = Some(found),
                    Check::NumOperands { inst, count: n } if inst == slot => {
                        count = Some(n as usize)
                    }
                    Check::OperandRange { inst, least: n, .. } if inst == slot => {
                        least = n as usize
                    }
                    Check::Intrinsic { at, .. } if at.inst == slot => {
                        results = Some(at.operand.into());
                    }
                    _ => {}
                }
            }
            let has_count = |it: &Opcode| {
                let own = Standard::of(*it).and_then(|it| it.num_operands());
                slot != Slot::ROOT && own.is_none_or(|own| own == count.unwrap_or(own.max(least)))
            };
            let opcode = opcode.or(Some(other).filter(has_count))?;
            pattern.declare(Some(table.target()), opcode, count, least, results)?;
        }
        pattern.connect(checks, &users)?;
        checks.iter().try_for_each(|check| pattern.demand(table, check))?;
        for action in rule.commit.actions().iter() {
            pattern.prefer_banks(table.target(), action);
            action.renders().iter().for_each(|render| pattern.prefer_immediate(render));
        }
        pattern.opcodes = opcodes_in(name);
        (pattern.users, pattern.goals) = (users, goals_of(rule));
        pattern.hints = Hints::of(&pattern.goals, &mut pattern.numbers);
        if table.kind() == gisel_vm::TableKind::Select {
            let opcodes = pattern.insts.iter().map(|inst| inst.opcode);
            pattern.opcodes.extend(opcodes.filter(|it| it.family().gives_boolean()));
        }
        Some(pattern)
    }

    /// The opcode of the root.
    pub fn root(&self) -> Option<Opcode> {
        self.insts.first().map(|inst| inst.opcode)
    }

    /// The width that the rule's checks give a pointer, if they do.
    pub(crate) fn pointer_bits(&self) -> Option<u32> {
        let is_pointer = |it: &&Demand| it.is_pointer || it.ty.address_space().is_some();
        let widths = self.demands.iter().filter(is_pointer).map(|it| it.ty.element_bits());
        widths.max().filter(|&bits| bits != 0)
    }

    /// Whether the root's result at `at` must have no use.
    pub(super) fn leaves_unused(&self, at: usize) -> bool {
        let root = &self.insts[0];
        at < root.results && self.demands[root.operands[at]].is_unused
    }

    pub(super) fn at(&self, place: Place) -> Option<DemandId> {
        let operands = &self.insts.get(usize::from(place.inst.0))?.operands;
        match place.operand {
            Place::LAST => operands.last().copied(),
            at => operands.get(usize::from(at)).copied(),
        }
    }

    /// Whether the rule has formulas, for which operands must be sought.
    pub(crate) fn has_goals(&self) -> bool {
        !self.goals.is_empty()
    }

    /// The text of the formula that a [`Failure`](super::Failure) is about.
    pub(crate) fn goal(&self, at: usize) -> &str {
        self.goals[at].0.text()
    }

    /// Adds an instruction with `count` operands, or else with at least `least`. `results` is given
    /// where the opcode does not say how many there are.
    fn declare(
        &mut self,
        target: Option<&Target>,
        opcode: Opcode,
        count: Option<usize>,
        least: usize,
        results: Option<usize>,
    ) -> Option<()> {
        let standard = Standard::of(opcode);
        let (mut results, inputs) = match standard {
            Some(it) => (results.unwrap_or(it.results.fixed.len()), it.inputs.fixed.len()),
            None => {
                let signature = &target?.instr(opcode)?.signature;
                let results = usize::from(signature.defs);
                (results, signature.operands.len().saturating_sub(results))
            }
        };
        let (first, total) = (self.demands.len(), count.unwrap_or(least.max(results + inputs)));
        (results + inputs..=MAX_OPERANDS).contains(&total).then_some(())?;
        let typing = standard.map_or(Typing::Free, |standard| standard.typing);
        if typing == Typing::Unmerge {
            results = total - inputs;
        }
        let mut first_of_index = [None; 3];
        for (at, id) in (first..first + total).enumerate() {
            let spec = match standard {
                Some(it) => it.operand(results, at).unwrap_or(OperandSpec::Any),
                None if at < results + inputs => OperandSpec::Register,
                None => OperandSpec::Any,
            };
            let typed_as = match spec.type_index() {
                Some(index) => *first_of_index[index].get_or_insert(id),
                // A constant is as wide as the result.
                None if typing == Typing::Copy || spec == OperandSpec::Integer => first,
                None => id,
            };
            let is_untyped_result = at < results && spec == OperandSpec::Any;
            let spec = if is_untyped_result { OperandSpec::Register } else { spec };
            self.demands.push(Demand::new(spec, typed_as));
        }
        let (operands, is_counted) = ((first..first + total).collect(), count.is_some());
        let (set, clear, memory) = (Flags::NONE, Flags::NONE, None);
        self.insts.push(PatternInst { opcode, results, operands, is_counted, set, clear, memory });
        if typing == Typing::Constant {
            self.merge(first, first + 1);
        }
        Some(())
    }

    /// Merges the operands that must be the same, and notes which instruction defines each register.
    /// `users` has the operand that each slot after the root defines.
    fn connect(&mut self, checks: &[Check], users: &[Place]) -> Option<()> {
        for check in checks {
            match *check {
                Check::SameOperand { at, other } | Check::SameThroughCopies { at, other } => {
                    self.merge(self.at(at)?, self.at(other)?);
                }
                Check::SameType { at, other } | Check::CanReplace { old: at, new: other } => {
                    self.merge_types(self.at(at)?, self.at(other)?);
                }
                _ => {}
            }
        }
        for (slot, &user) in (1..).zip(users) {
            let (used, PatternInst { operands, results, .. }) = (self.at(user)?, &self.insts[slot]);
            if !operands[..*results].contains(&used) {
                self.merge(used, *operands[..*results].first()?);
            }
        }
        // Two slots that define one register are the same instruction, and the first stands for both.
        for slot in 0..self.insts.len() {
            for result in 0..self.insts[slot].results {
                let first =
                    *self.demands[self.insts[slot].operands[result]].def.get_or_insert(slot);
                for at in 0..self.insts[first].operands.len().min(self.insts[slot].operands.len()) {
                    self.merge(self.insts[first].operands[at], self.insts[slot].operands[at]);
                }
            }
        }
        Some(())
    }

    fn merge(&mut self, kept: DemandId, dropped: DemandId) {
        if kept != dropped {
            self.merge_types(kept, dropped);
            let Demand { spec, is_float, .. } = self.demands[dropped];
            self.demands[kept].is_float |= is_float;
            if self.demands[kept].spec == OperandSpec::Any {
                self.demands[kept].spec = spec;
            }
            let operands = self.insts.iter_mut().flat_map(|inst| &mut inst.operands);
            operands.filter(|id| **id == dropped).for_each(|id| *id = kept);
        }
    }

    fn merge_types(&mut self, one: DemandId, other: DemandId) {
        let (kept, dropped) = (self.demands[one].typed_as, self.demands[other].typed_as);
        self.demands[kept].is_pointer |= self.demands[dropped].is_pointer;
        let alike = self.demands.iter_mut().filter(|demand| demand.typed_as == dropped);
        alike.for_each(|demand| demand.typed_as = kept);
    }

    /// The demand on an operand that must be of this kind.
    fn of_kind(&mut self, at: Place, spec: OperandSpec) -> Option<&mut Demand> {
        let id = self.at(at)?;
        let demand = &mut self.demands[id];
        demand.spec = if demand.def.is_some() { OperandSpec::Register } else { spec };
        Some(demand)
    }

    /// The demand that holds the type of a register.
    fn type_of(&mut self, at: Place) -> Option<&mut Demand> {
        let id = self.of_kind(at, OperandSpec::Register)?.typed_as;
        Some(&mut self.demands[id])
    }

    /// No check says which operands of a target's generic opcode are immediates, but what a rule
    /// reads as a number, and gives no type, is one.
    fn prefer_immediate(&mut self, render: &Render) {
        if let Render::ConstantAsImm { at } = *render
            && let Some(id) = self.at(at)
            && Standard::of(self.insts[usize::from(at.inst.0)].opcode).is_none()
            && Demand::ty(&self.demands, id).is_none()
        {
            self.of_kind(at, OperandSpec::Immediate);
        }
    }

    fn memory(&mut self, inst: Slot) -> &mut MemoryDemand {
        self.insts[usize::from(inst.0)].memory.get_or_insert_default()
    }

    /// Notes what `check` asks for.
    fn demand(&mut self, table: &Table, check: &Check) -> Option<()> {
        use OperandSpec as Spec;
        match *check {
            Check::Type { at, ty } => {
                let demand = self.type_of(at)?;
                (demand.ty, demand.is_loose) = (ty, false);
            }
            Check::Shape { at, ty } => self.loosely(at, ty)?,
            Check::Pointer { at, bits } => {
                self.type_of(at)?.is_pointer = true;
                self.loosely(at, if bits == 0 { Type::NONE } else { Type::scalar(bits) })?;
            }
            Check::Bank { at, bank } => self.of_kind(at, Spec::Register)?.bank = Some(bank),
            Check::Constant { at, value } | Check::BuildVectorOf { at, value } => {
                self.of_kind(at, Spec::Register)?.number = Some(value);
            }
            Check::IsReg { at } | Check::OneUse { at } | Check::IsConstant { at, .. } => {
                _ = self.of_kind(at, Spec::Register)?
            }
            Check::NoUse { at } => self.of_kind(at, Spec::Register)?.is_unused = true,
            Check::Literal { at, value } => self.of_kind(at, Spec::Immediate)?.number = Some(value),
            Check::IsImm { at } => _ = self.of_kind(at, Spec::Immediate)?,
            Check::IsBlock { at } => _ = self.of_kind(at, Spec::Block)?,
            Check::Predicate { at, predicate } => {
                self.of_kind(at, Spec::Predicate)?.number = Some(predicate as i64);
            }
            Check::Intrinsic { at, intrinsic } => {
                self.of_kind(at, Spec::Intrinsic)?.number = Some(intrinsic.0 as i64);
            }
            Check::Flags { inst, set, clear } => {
                let inst = &mut self.insts[usize::from(inst.0)];
                (inst.set, inst.clear) = (inst.set | set, inst.clear | clear);
            }
            Check::MemorySize { inst, bits } => self.memory(inst).bits = Some(bits),
            Check::MemoryFills { inst, .. } => self.memory(inst).is_narrower = Some(false),
            Check::MemoryNarrower { inst, .. } => self.memory(inst).is_narrower = Some(true),
            Check::MemoryAlign { inst, bytes } => {
                self.memory(inst).align = self.memory(inst).align.max(bytes);
            }
            Check::Ordering { inst, allowed } => self.memory(inst).orderings.push(allowed),
            Check::SimpleMemory { inst } => self.memory(inst).is_simple = true,
            Check::AddressSpace { inst, ref spaces } => {
                self.memory(inst);
                for &id in &self.insts[usize::from(inst.0)].operands {
                    let id = self.demands[id].typed_as;
                    self.demands[id].address_space = *spaces.first()?;
                }
            }
            Check::Expr { test, ref args } => {
                let expr = table.exprs().get(usize::from(test.0))?;
                self.numbers.extend(numbers_in(expr).filter(|number| !(-1..=1).contains(number)));
                self.tests.push((expr.clone(), args.to_vec()));
            }
            Check::Defines { .. } => return None,
            Check::Complex { at, .. } => self.hook(Arg::Operand { at }),
            Check::Hook { ref args, .. } => args.iter().for_each(|&arg| self.hook(arg)),
            _ => {}
        }
        Some(())
    }

    /// Gives a register `ty`, or a pointer of that shape, unless it has a type already.
    fn loosely(&mut self, at: Place, ty: Type) -> Option<()> {
        let demand = self.type_of(at)?;
        if demand.ty.is_none() {
            (demand.ty, demand.is_loose) = (ty, true);
        }
        Some(())
    }

    fn hook(&mut self, arg: Arg) {
        let read = match arg {
            Arg::Inst { inst } => self.insts[usize::from(inst.0)].operands.clone(),
            Arg::Operand { at } | Arg::List { at } => Vec::from_iter(self.at(at)),
            Arg::Int { .. } | Arg::Type { .. } => return,
        };
        // A hook that is given a result may look at how that is made, and want more of the same.
        let made_by =
            |inst: &&PatternInst| read.iter().any(|id| inst.operands[..inst.results].contains(id));
        let inputs = self.insts.iter().filter(made_by).flat_map(|inst| &inst.operands);
        for id in Vec::from_iter(inputs.chain(&read).copied()) {
            self.demands[id].is_hooked = true;
        }
    }

    /// A register that no check puts in a bank goes in that of the class which the result gives it.
    fn prefer_banks(&mut self, target: &Target, action: &Action) {
        let classes = |opcode| target.constraints(opcode).map(|constraint| constraint.class);
        let wanted: Vec<_> = match *action {
            Action::Constrain { at, class } => vec![(Some(at), Some(class))],
            Action::Mutate { opcode, .. } => {
                (0..=u8::MAX).map(|at| Some(Slot::ROOT.operand(at))).zip(classes(opcode)).collect()
            }
            Action::Build { opcode, ref operands, .. } => {
                // These yield any number of operands, so the positions after them are not known.
                let is_single =
                    |it: &&Render| !matches!(it, Render::Complex { .. } | Render::Custom { .. });
                let copied = operands.iter().take_while(is_single).map(|render| match *render {
                    Render::Copy { at } | Render::CopyOrZero { at, .. } => Some(at),
                    _ => None,
                });
                copied.zip(classes(opcode)).collect()
            }
            _ => return,
        };
        for (at, class) in wanted {
            if let Some((id, class)) = at.and_then(|at| self.at(at)).zip(class) {
                let demand = &mut self.demands[id];
                demand.bank = demand.bank.or(target.class_bank(class));
                if demand.spec == OperandSpec::Any {
                    demand.spec = OperandSpec::Register;
                }
            }
        }
    }
}

pub(crate) fn numbers_in(expr: &Expr) -> impl Iterator<Item = i64> {
    expr.nodes.iter().filter_map(|node| if let Node::Const(it) = *node { Some(it) } else { None })
}

/// The opcodes without effects that share a word with `name`: `G_SHL` for `shl_of_shl`.
fn opcodes_in(name: &str) -> Vec<Opcode> {
    let words: Vec<&str> = name.split_terminator('_').collect();
    let is_mentioned = |(_, it): &(Opcode, &Standard)| {
        let is_word = |own: &str| words.iter().any(|word| word.eq_ignore_ascii_case(own));
        let own = it.name.strip_prefix("G_").filter(|_| !it.properties.has_effects());
        own.is_some_and(|own| own.split('_').any(is_word))
    };
    let all = Standard::iter().take_while(|_| !words.is_empty());
    all.filter(is_mentioned).map(|(opcode, _)| opcode).collect()
}
