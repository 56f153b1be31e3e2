//! Turns `apply` into actions.

use super::builder::{Builder, flags, shown};
use super::render::{Site, Temporary, UNTYPED};
use super::syntax::{Blame, Code, Inst, Item, Kind, Modifier, Name, Operand, Result, Term};
use crate::results::{Checker, Defect};
use gisel_bytecode::formula::Sort;
use gisel_bytecode::{Action, Check, Form, Formula, HookKind, Render, Slot, TypeRef};
use gisel_ir::{Flags, Opcode, PhysReg, Properties, RegFlags};
use gisel_tablegen::{DagPart, Record};
use rustc_hash::FxHashMap;

const MEMORY: Properties = Properties::MAY_LOAD.with(Properties::MAY_STORE);

/// The state of `apply`.
pub(super) struct Applier<'b, 'm, 'a> {
    pub(super) b: &'b mut Builder<'m, 'a>,
    pub(super) temps: FxHashMap<Name, Temporary>,
    pub(super) temp_count: usize,
    /// The new names that `GIReplaceReg` has given to other operands.
    pub(super) aliases: FxHashMap<Name, Operand<'a>>,
    /// How many times the present step is done, if it is given lists.
    pub(super) repeats: Option<Formula>,
    /// The results of the root that have been defined or replaced.
    pub(super) settled: Vec<u8>,
}

impl Blame for Applier<'_, '_, '_> {
    fn blamed(&mut self) -> &mut Vec<DagPart> {
        &mut self.b.blamed
    }
}

impl<'a> Builder<'_, 'a> {
    /// `part` is `apply`, or `combine` where the code does the matching too.
    pub(super) fn apply_items(
        &mut self,
        items: &[Item<'a>],
        part: &str,
        checker: &mut Checker,
    ) -> Result<()> {
        let items = &self.in_order(items)?;
        let (temps, aliases, settled) = Default::default();
        let mut applier =
            Applier { b: self, temps, temp_count: 0, aliases, repeats: None, settled };
        if !applier.b.selects {
            applier.infer_types(items)?;
        }
        // For each step, how many actions there are once it is done.
        let mut ends = Vec::new();
        for (index, item) in items.iter().enumerate() {
            applier.repeats = None;
            applier.on(item.written(), |applier| match item {
                Item::Inst(inst) => applier
                    .build(inst, &items[index + 1..])
                    .map_err(|fault| format!("in `{}` of `apply`: {fault}", inst.opcode_name)),
                Item::Call(head, operands, _) => applier.step(*head, operands, items.len()),
                Item::Code(code, _) => {
                    let (hook, args) = applier.b.code(code, HookKind::Action, part)?;
                    applier.b.rule.actions.push(Action::Custom { hook, args });
                    Ok(())
                }
                // Each variant has one alternative, and no instruction of `apply` has a name.
                Item::Label { .. } | Item::Choice(_) => Ok(()),
            })?;
            ends.push(applier.b.rule.actions.len());
        }
        applier.require_results()?;
        if self.rule.actions.iter().rev().skip(1).any(|it| matches!(it, Action::Yield { .. })) {
            return Err("`GIYield` must be the last step of `apply`".into());
        }

        let stated: Vec<_> =
            self.operands.values().filter_map(|it| Some((it.at, it.class?))).collect();
        if let Err(defect) = checker.check(self.model, self.mode, &self.rule, &stated) {
            let step = ends.partition_point(|&end| end <= defect.action);
            return Err(self.describe_defect(&items[step], defect));
        }
        self.mutate_if_possible();
        Ok(())
    }

    /// Says what is wrong with an operand of `step`, and blames that operand.
    fn describe_defect(&mut self, step: &Item<'a>, defect: Defect) -> String {
        let operand = match step {
            Item::Inst(inst) => inst.operands.get(defect.render),
            Item::Call(_, operands, _) => operands.last(),
            _ => None,
        };
        self.blamed.extend(operand.and_then(|it| it.written).into_iter().chain(step.written()));
        let subject = match operand.map(|it| (&it.name, &it.term)) {
            Some((Some(name), _)) => shown(name),
            Some((_, Term::Int(value))) => format!("`{value}`"),
            Some((_, Term::Def(def))) => format!("`{def}`"),
            _ => format!("operand {}", defect.render),
        };
        format!("{subject} {}", defect.cause)
    }

    /// Uses the short form for a rule that only changes the opcode.
    fn mutate_if_possible(&mut self) {
        let [Action::Build { opcode, defs, operands, dead, memory, flags_of, keep, set }] =
            &self.rule.actions[..]
        else {
            return;
        };
        let root = self.opcodes[0];
        let count = gisel_ir::Standard::of(root).and_then(|standard| standard.num_operands());
        let in_place =
            |(n, render): (u8, &Render)| *render == Render::Copy { at: Slot::ROOT.operand(n) };
        let same_memory =
            memory.is_empty() != self.model.instrs.properties(root).intersects(MEMORY);
        if self.opcodes.len() == 1
            && root != Opcode::COPY
            && (count, self.root_defs) == (Some(operands.len()), Some(usize::from(*defs)))
            && (0..).zip(operands).all(in_place)
            && (same_memory && **flags_of == [Slot::ROOT] && *keep == Flags::ALL && set.is_empty())
        {
            self.rule.actions = vec![Action::Mutate { opcode: *opcode, dead: *dead }];
        }
    }
}

impl<'a> Applier<'_, '_, 'a> {
    /// The type that an operand states, or has from the match or from inference so far.
    pub(super) fn type_of(&mut self, operand: &Operand<'a>) -> Result<Option<TypeRef>> {
        if let Some(stated) = operand.stated_type() {
            return self.b.on(operand.written, |b| b.type_ref(stated)).map(Some);
        }
        Ok(operand.name.as_ref().and_then(|name| match self.b.operands.get(name) {
            Some(bound) => Some(TypeRef::Of { at: bound.at }),
            None => self.b.temp_types.get(name).cloned(),
        }))
    }

    /// The type of one operand, from itself or from another with its type index.
    fn type_at(&mut self, inst: &Inst<'a>, at: usize) -> Result<Option<TypeRef>> {
        let peer = |&other: &usize| {
            matches!(inst.kinds[at], Kind::Reg(Some(_))) && inst.kinds[other] == inst.kinds[at]
        };
        for other in [at].into_iter().chain((0..inst.operands.len()).filter(peer)) {
            if let Some(ty) = self.type_of(&inst.operands[other])? {
                return Ok(Some(ty));
            }
        }
        Ok(match (inst.opcode, at) {
            (Opcode::COPY, _) => self.type_of(&inst.operands[1 - at])?,
            (Opcode::G_BUILD_VECTOR, 1..) => match self.type_of(&inst.operands[0])? {
                Some(TypeRef::Of { at }) => Some(TypeRef::ElementOf { at }),
                Some(TypeRef::Fixed { ty }) => Some(TypeRef::Fixed { ty: ty.element() }),
                Some(ty) => {
                    let name = Name::from(".vector");
                    self.b.temp_types.insert(name.clone(), ty);
                    let code = Code {
                        text: "element($vector)",
                        names: vec![("vector", Operand::named(name.clone()))],
                    };
                    let lane = self.b.formula(&code, Sort::Type)?;
                    self.b.temp_types.remove(&name);
                    Some(self.b.make_type(lane)?)
                }
                None => None,
            },
            _ => None,
        })
    }

    /// Spreads types between instructions until nothing changes.
    fn infer_types(&mut self, items: &[Item<'a>]) -> Result<()> {
        // A new name for an operand takes its type from that only if no user says another.
        let mut by_value = false;
        loop {
            let (known, blamed) = (self.b.temp_types.len(), self.b.blamed.len());
            for item in items {
                // A type may be computed from one that is not known yet. Building reports what stays wrong.
                match item {
                    Item::Inst(inst) => {
                        for (at, operand) in inst.operands.iter().enumerate() {
                            let ty = self.type_at(inst, at).ok().flatten();
                            self.learn(operand, ty);
                        }
                    }
                    Item::Call(head, operands, _) if head.name() == "GIReplaceReg" => {
                        if let [old, new] = &operands[..] {
                            for (from, to) in [(old, old), (old, new), (new, old)]
                                .into_iter()
                                .take(2 + usize::from(by_value))
                            {
                                let ty = self.type_of(from).ok().flatten();
                                self.learn(to, ty);
                            }
                        }
                    }
                    _ => {}
                }
            }
            self.b.blamed.truncate(blamed);
            if self.b.temp_types.len() == known && std::mem::replace(&mut by_value, true) {
                return Ok(());
            }
        }
    }

    pub(super) fn only_in_combines(&self, what: &str) -> Result<()> {
        if self.b.selects { Err(format!("{what} is for combine rules")) } else { Ok(()) }
    }

    /// `(G_CONSTANT $x, (GIValue …))`, which may be a vector with a value for each lane.
    fn build_value(&mut self, inst: &Inst<'a>, code: &Code<'a>, form: Form) -> Result<()> {
        let result = &inst.operands[0];
        let ty =
            self.type_at(inst, 0)?.ok_or_else(|| format!("the type of a constant {UNTYPED}"))?;
        let name = result.name_for(inst.opcode_name)?;
        if !self.b.operands.contains_key(name) {
            return self.make_value(code, form, ty, Some(name)).map(drop);
        }
        let (old, new) = (self.settle(name)?, self.make_value(code, form, ty, None)?);
        self.push_repeated(self.repeats.clone(), Action::ReplaceReg { old, new });
        Ok(())
    }

    /// `(GIKeepFlags $inst…, flags…, "condition")`.
    fn keep_flags(&mut self, option: &Modifier<'a>, of: Vec<Slot>) -> Result<Action> {
        self.only_in_combines("`GIKeepFlags`")?;
        let (when, listed) = match option.args.split_last() {
            Some((Operand { term: Term::Text(code), .. }, rest)) => {
                (Some(self.b.formula(code, Sort::Int)?), rest)
            }
            _ => (None, &option.args[..]),
        };
        match flags(listed)? {
            (flags, Flags::NONE) => Ok(Action::AddFlags { of: of.into(), flags, when }),
            _ => Err("`GIKeepFlags` takes the flags to keep, without `not`".into()),
        }
    }

    fn learn(&mut self, operand: &Operand<'a>, ty: Option<TypeRef>) {
        // Each use of a `GILet` is a constant of its own.
        if let Some((name, ty)) =
            operand.name.clone().filter(|it| !self.b.lets.contains_key(it)).zip(ty)
        {
            self.b.temp_types.entry(name).or_insert(ty);
        }
    }

    fn build(&mut self, inst: &Inst<'a>, later: &[Item<'a>]) -> Result<()> {
        let model = self.b.model;
        let described = model.instrs.get(inst.opcode).map(|instr| &instr.operands);
        let properties = model.instrs.properties(inst.opcode);
        if self.b.selects && properties.contains(Properties::GENERIC) {
            return Err("selection must not build a generic instruction".into());
        }
        if inst.any_opcode {
            return Err("it can only be matched".into());
        }
        self.repeats = self.repeats_of(inst)?;
        if let (Opcode::G_CONSTANT | Opcode::G_FCONSTANT, [_, value]) =
            (inst.opcode, &inst.operands[..])
            && let Some(code) = self.formula_in(value)
        {
            let form = if inst.opcode == Opcode::G_CONSTANT { Form::Int } else { Form::Float };
            return self.build_value(inst, &code, form);
        }
        // Inputs come first, as one may not read a result of its own instruction.
        let mut inputs = Vec::new();
        let mut flat = inst.defs;
        let site = |this: &mut Self, at: usize, flat: usize| -> Result<Site> {
            let record = described.and_then(|operands| operands.flat.get(flat));
            let class = record.and_then(|operand| this.b.class(operand.record));
            let kind = inst.kinds.get(flat).copied().unwrap_or(Kind::Unknown);
            let typed = if kind == Kind::Int { 0 } else { at };
            let ty = if this.b.selects { None } else { this.type_at(inst, typed)? };
            Ok(Site { kind, class, ty })
        };
        for (at, operand) in inst.operands.iter().enumerate().skip(inst.defs) {
            let site = site(self, at, flat)?;
            let (render, count) = self.on(operand.written, |this| this.input(operand, &site))?;
            inputs.push(render);
            flat += count;
        }
        let wanted =
            described.filter(|_| inst.opcode >= Opcode::FIRST_TARGET).map(|it| it.flat.len());
        if let Some(wanted) = wanted.filter(|&n| flat < n || (flat > n && !inst.variadic)) {
            return Err(format!(
                "it takes {wanted} operands, results included, but is given {flat}"
            ));
        }
        let mut operands = Vec::new();
        for (at, operand) in inst.operands[..inst.defs].iter().enumerate() {
            let site = site(self, at, at)?;
            operands.push(self.on(operand.written, |this| this.result(operand, &site))?);
        }
        operands.append(&mut inputs);
        let opcode = lower_extraction(inst.opcode, &mut operands)?;

        let slots = (0..=u8::MAX).map(Slot).zip(self.b.opcodes.iter());
        let accesses =
            slots.filter(|(_, opcode)| model.instrs.properties(**opcode).intersects(MEMORY));
        let mut memory: Vec<Slot> =
            accesses.filter(|_| properties.intersects(MEMORY)).map(|(slot, _)| slot).collect();
        let (mut flags_of, mut keep, mut set) = self.default_flags(properties, later);
        let mut more_flags = Vec::new();
        for option in &inst.options {
            let named = option.args.iter().filter(|arg| arg.name.is_some());
            let insts = named.map(|arg| self.b.on(arg.written, |b| b.inst(arg, option.name)));
            let insts = insts.collect::<Result<Vec<_>>>()?;
            match option.name {
                "MIFlags" => {
                    let (on, off) = self.on(Some(option.written), |_| flags(&option.args))?;
                    (flags_of, keep, set) =
                        (insts, Flags::ALL.without(off), (set | on).without(off));
                }
                "GIKeepFlags" => more_flags
                    .push(self.on(Some(option.written), |this| this.keep_flags(option, insts))?),
                "GIMemOf" => memory = insts,
                "GIImplicitUse" | "GIImplicitDef" => {
                    for arg in &option.args {
                        let reg = self.b.on(arg.written, |b| b.phys_reg(arg, option.name))?;
                        let mut flags = RegFlags::IMPLICIT;
                        if option.name == "GIImplicitDef" {
                            flags |= RegFlags::DEF;
                            if !self.is_read(reg, later) {
                                flags |= RegFlags::DEAD;
                            }
                        }
                        operands.push(Render::PhysReg { reg, flags });
                    }
                }
                other => {
                    self.b.blamed.push(option.written);
                    return Err(format!("`{other}` is for `match`"));
                }
            }
        }
        if flags_of.is_empty() {
            keep = Flags::NONE;
        }
        let implicit = model.instrs.get(inst.opcode).map_or(&[][..], |instr| &instr.implicit_defs);
        let unread = (0..32).zip(implicit).filter(|&(_, &reg)| !self.is_read(reg, later));
        let dead = unread.fold(0, |dead, (bit, _)| dead | 1 << bit);
        let defs = inst.defs as u8;
        let (memory, flags_of) = (memory.into(), flags_of.into());
        let action = Action::Build { opcode, defs, operands, dead, memory, flags_of, keep, set };
        self.push_repeated(self.repeats.clone(), action);
        self.b.rule.actions.append(&mut more_flags);
        Ok(())
    }

    fn default_flags(&self, built: Properties, later: &[Item<'a>]) -> (Vec<Slot>, Flags, Flags) {
        if !self.b.selects || self.b.params.is_some() {
            return (Vec::new(), Flags::NONE, Flags::NONE);
        }
        let raises =
            |properties: Properties| properties.contains(Properties::MAY_RAISE_FP_EXCEPTION);
        let matched_raises =
            self.b.opcodes.iter().any(|&it| raises(self.b.model.instrs.properties(it)));
        let set = if raises(built) && !matched_raises { Flags::NO_FP_EXCEPT } else { Flags::NONE };
        // A promise of the root holds only for an instruction that does exactly its work.
        let alone = self.b.opcodes.len() == 1 && self.b.rule.actions.is_empty() && later.is_empty();
        (vec![Slot::ROOT], if alone { Flags::ALL } else { Flags::ALL.without(Flags::POISON) }, set)
    }

    /// Whether a later step may read `reg` before it is written again.
    fn is_read(&self, reg: PhysReg, later: &[Item<'a>]) -> bool {
        let model = self.b.model;
        let units =
            |reg: PhysReg| model.registers[reg].parts.iter().map(|part| part.1).chain([reg]);
        let overlaps = |other: PhysReg| {
            other != PhysReg::NONE && units(reg).any(|unit| units(other).any(|it| it == unit))
        };
        let names = |operand: &Operand<'a>| self.b.phys_reg(operand, "").is_ok_and(overlaps);
        for item in later {
            let Item::Inst(inst) = item else {
                match item {
                    Item::Call(head, ..) if !head.is_a("GIAction") => continue,
                    _ => return true,
                }
            };
            let Some(instr) = model.instrs.get(inst.opcode) else { return true };
            let extra = inst.options.iter().filter(|option| option.name == "GIImplicitUse");
            let mut inputs = inst.operands[inst.defs..].iter().chain(extra.flat_map(|it| &it.args));
            if inputs.any(names) || instr.implicit_uses.iter().copied().any(overlaps) {
                return true;
            }
            if instr.implicit_defs.contains(&reg) {
                return false;
            }
        }
        false
    }

    fn step(&mut self, head: Record<'a>, operands: &[Operand<'a>], steps: usize) -> Result<()> {
        match (head.name(), operands) {
            ("GILet", _) => {}
            ("GIWhere", _) => self.b.require(operands)?,
            ("GISpendMove", []) => {
                self.only_in_combines("`GISpendMove`")?;
                self.b.rule.actions.push(Action::SpendMove);
            }
            ("GIKeepRoot", []) if self.b.params.is_some() && !self.b.selects => {
                self.b.rule.actions.push(Action::KeepRoot)
            }
            ("GIYield", _) if self.b.params.is_some() => {
                let mut yielded = Vec::new();
                for operand in operands {
                    let ty = if self.b.selects { None } else { self.type_of(operand)? };
                    let site = Site { kind: Kind::Unknown, class: None, ty };
                    yielded.push(self.on(operand.written, |this| this.input(operand, &site))?.0);
                }
                self.b.rule.actions.push(Action::Yield { operands: yielded });
            }
            ("GIYield" | "GIKeepRoot", _) => return Err(format!("`{head}` is for a sub-rule")),
            ("GIReplaceReg", [old @ Operand { name: Some(name), .. }, new])
                if !self.b.operands.contains_key(name) =>
            {
                // Rendering it proves that it is defined, so that no name comes to stand for itself.
                let site = Site { kind: Kind::Unknown, class: None, ty: None };
                if matches!(new.term, Term::Any) && self.formula_in(new).is_none() {
                    self.on(new.written, |this| this.input(new, &site))?;
                }
                if self.temps.contains_key(name)
                    || self.aliases.insert(name.clone(), new.clone()).is_some()
                {
                    self.b.blamed.extend(old.written);
                    return Err(format!("{} is defined twice", shown(name)));
                }
            }
            ("GIReplaceReg", [old, new]) => {
                let name = old.name_for("GIReplaceReg")?;
                self.repeats = self.count_of(old)?.or(self.count_of(new)?);
                self.require_list(old)?;
                let at = self.on(old.written, |this| this.settle(name))?;
                let site =
                    Site { kind: Kind::Reg(None), class: None, ty: Some(TypeRef::Of { at }) };
                let (render, count) = self.on(new.written, |this| this.input(new, &site))?;
                match render {
                    Render::Copy { at: new } if new == at => {
                        return Err(format!("`GIReplaceReg` replaces {} by itself", shown(name)));
                    }
                    Render::Copy { at: new } if !self.b.selects && self.b.params.is_none() => {
                        self.b.check(Check::CanReplace { old: at, new });
                    }
                    _ if count == 1 && (self.b.selects || !matches!(new.term, Term::Def(_))) => {}
                    _ => return Err("`GIReplaceReg` takes one virtual register".into()),
                }
                self.push_repeated(
                    self.repeats.clone(),
                    Action::ReplaceReg { old: at, new: render },
                );
            }
            ("GIEraseRoot", []) if steps == 1 => {}
            ("GIEraseRoot", []) => return Err("`GIEraseRoot` must be alone in `apply`".into()),
            (name @ ("GIReplaceReg" | "GIEraseRoot"), _) => {
                return Err(format!("`{name}` is given the wrong number of operands"));
            }
            _ if head.is_a("GIAction") => {
                let (hook, args) = self.b.hook(head, HookKind::Action, operands)?;
                self.b.rule.actions.push(Action::Custom { hook, args });
            }
            (name, _) => return Err(format!("`{name}` is no instruction or step of `apply`")),
        }
        Ok(())
    }

    /// The root is about to go, so nothing may still need it.
    fn require_results(&self) -> Result<()> {
        let rule = &self.b.rule;
        if self.b.params.is_some()
            || rule.actions.iter().any(|action| matches!(action, Action::Custom { .. }))
        {
            return Ok(());
        }
        let root = self.b.model.instrs.get(self.b.opcodes[0]);
        let defs = self.b.root_defs.or(root.map(|instr| instr.operands.flat_defs)).unwrap_or(0);
        // The driver's review finds a result in a list that is still used.
        let is_list = |at| self.b.operands.values().any(|it| it.variadic && it.at == at);
        let unused = |result| {
            let at = Slot::ROOT.operand(result);
            rule.checks.contains(&Check::NoUse { at }) || is_list(at)
        };
        match (0..defs as u8).find(|&result| !self.settled.contains(&result) && !unused(result)) {
            Some(result) => Err(format!(
                "`apply` neither defines nor replaces result {result} of the root, which is removed"
            )),
            None => Ok(()),
        }
    }
}

/// `EXTRACT_SUBREG` is written as a copy of the sub-register.
fn lower_extraction(opcode: Opcode, operands: &mut Vec<Render>) -> Result<Opcode> {
    match (opcode, &operands[..]) {
        (Opcode::EXTRACT_SUBREG, [_, whole, Render::SubRegIndex { sub }]) => {
            operands[1] = super::render::part_of(whole.clone(), *sub)?;
            operands.pop();
            Ok(Opcode::COPY)
        }
        (Opcode::EXTRACT_SUBREG, _) => Err("its last operand must be a sub-register index".into()),
        (Opcode::COPY_TO_REGCLASS, _) => {
            Err("write `(COPY CLASS:$result, $source)` instead".into())
        }
        _ => Ok(opcode),
    }
}
