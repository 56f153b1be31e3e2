//! Turns `match` into checks, walking from the root to the instructions that define its operands.

use super::builder::{Bound, Builder, flags, shown, width};
use super::leaves::leaf_body;
use super::opcodes::predicate;
use super::parse::is_complex;
use super::syntax::{Blame, Code, Inst, Item, Kind, Modifier, Name, Operand, Result, Term, Trait};
use gisel_bytecode::formula::Sort;
use gisel_bytecode::{
    Arg, Binary, Check, ComplexSlot, Expr, HookKind, MAX_COMPLEX_SLOTS, MAX_SLOTS, Node, Orderings,
    Place, Slot, TypeRef,
};
use gisel_ir::{AtomicOrdering, Opcode};
use gisel_tablegen::{DagPart, Record};

// What each part of a pattern adds to its priority, as in a selection pattern.
const INSTRUCTION: i64 = 3;
const CONSTANT: i64 = 2;
const CONDITION: i64 = 1;

/// The instructions of a pattern, during the walk.
struct Walk<'i, 'a> {
    insts: Vec<&'i Inst<'a>>,
    slots: Vec<Option<Slot>>,
    through_copies: bool,
    /// Types that name an operand which may not be bound yet.
    same_types: Vec<(Place, Name, Option<DagPart>)>,
    computed_types: Vec<(Name, Code<'a>, Option<DagPart>)>,
    complexes: u8,
}

impl<'a> Builder<'_, 'a> {
    /// `root` names the root or its result. Without it the root is the first that feeds no other.
    pub(super) fn match_items(
        &mut self,
        items: &[Item<'a>],
        root: Option<&str>,
        through_copies: bool,
    ) -> Result<()> {
        let call = self.params.map(|params| params.call());
        let insts: Vec<_> = call.iter().chain(items.iter().filter_map(Item::inst)).collect();
        let mut labels: Vec<(&Name, usize)> = Vec::new();
        for (index, inst) in insts.iter().enumerate() {
            labels.extend(inst.names.iter().map(|name| (name, index)));
            for def in &inst.operands[..inst.defs] {
                let Some(name) = &def.name else { continue };
                let all = insts.iter().flat_map(|inst| &inst.operands[..inst.defs]);
                if all.filter(|def| def.name.as_ref() == Some(name)).count() > 1 {
                    self.blamed.extend(def.written);
                    return Err(format!("{} is defined twice in `match`", shown(name)));
                }
            }
        }
        let definer = |name: &str| insts.iter().position(|inst| inst.defines(name).is_some());
        for item in items {
            if let Item::Label { name, def } = item {
                let missing = || format!("a fragment does not define its root {}", shown(def));
                labels.push((name, definer(def).ok_or_else(missing)?));
            }
        }
        let feeds = |inst: &Inst<'_>| {
            let mut defs = inst.operands[..inst.defs].iter().filter_map(|def| def.name.as_ref());
            defs.any(|def| insts.iter().any(|user| user.reads(def)))
        };
        let root = match root {
            Some(root) => {
                let labelled = labels.iter().find(|(name, _)| &***name == root);
                labelled.map(|&(_, index)| index).or(definer(root)).ok_or_else(|| {
                    format!("no instruction in `match` is named `${root}` or defines it")
                })?
            }
            None => insts.iter().position(|inst| !feeds(inst)).ok_or("`match` has no root")?,
        };
        self.root_defs = (!insts[root].opcode_only).then_some(insts[root].defs);

        let slots = vec![None; insts.len()];
        let mut walk = Walk {
            insts,
            slots,
            through_copies,
            same_types: Vec::new(),
            computed_types: Vec::new(),
            complexes: 0,
        };
        self.match_inst(&mut walk, root, Slot::ROOT)?;
        if let Some(root) = self.params.and_then(|params| params.root.clone()) {
            self.match_operand(
                &mut walk,
                &Operand::named(root),
                Slot::ROOT.operand(Place::LAST),
                Kind::Unknown,
                false,
            )?;
        }
        if let Some(lost) = walk.slots.iter().position(Option::is_none) {
            self.blamed.extend(walk.insts[lost].written);
            return Err(match walk.insts[lost] {
                inst if inst.opcode_only => "`wip_match_opcode` can only match the root".into(),
                inst => format!("`{}` defines nothing that leads to the root", inst.opcode_name),
            });
        }
        for (name, index) in labels {
            let slot = walk.slots[index].unwrap_or(Slot::ROOT);
            if self.insts.insert(name.clone(), slot).is_some_and(|other| other != slot) {
                return Err(format!("two instructions are named {}", shown(name)));
            }
        }
        for (at, name, written) in walk.same_types {
            let other = self.on(written, |this| this.bound(&name))?.at;
            self.check(Check::SameType { at, other });
        }
        for (name, mut code, written) in walk.computed_types {
            code.names.push(("self", Operand::named(name)));
            let formula = self
                .on(written, |this| this.formula_within("type($self) == it", &code, Sort::Int))?;
            self.check(Check::Where { formula });
        }
        if let Some(name) = self.lets.keys().find(|&name| self.operands.contains_key(name)) {
            return Err(format!("{} is both matched and named by `GILet`", shown(name)));
        }
        for item in items {
            self.on(item.written(), |this| match item {
                Item::Call(head, operands, _) => this.condition(*head, operands),
                Item::Code(code, _) => {
                    let (hook, args) = this.code(code, HookKind::Predicate, "match")?;
                    this.weigh(CONDITION, Check::Hook { hook, args });
                    Ok(())
                }
                _ => Ok(()),
            })?;
        }
        Ok(())
    }

    fn match_inst(&mut self, walk: &mut Walk<'_, 'a>, index: usize, slot: Slot) -> Result<()> {
        let inst = walk.insts[index];
        walk.slots[index] = Some(slot);
        match inst.any_opcode {
            true => self.opcodes.push(inst.opcode),
            false => self.match_opcode(slot, inst.opcode),
        }
        let count = inst.operands.len() as u32;
        let list = inst.operands.iter().position(|operand| operand.variadic().is_some());
        match list.and_then(|at| inst.operands[at].variadic()) {
            Some((least, most)) => {
                let most = if most == 0 { u32::MAX } else { count - 1 + most };
                self.check(Check::OperandRange { inst: slot, least: count - 1 + least, most });
            }
            None if inst.variadic && !inst.opcode_only => {
                self.check(Check::NumOperands { inst: slot, count });
            }
            None => {}
        }
        for (number, operand) in inst.operands.iter().enumerate() {
            // Only the one input of an unmerge can follow a list.
            let at = slot.operand(if list.is_some_and(|it| it < number) {
                Place::LAST
            } else {
                number as u8
            });
            if at.operand == Place::LAST && self.selects {
                return Err("only a combine rule can match a list of results".into());
            }
            let (kind, is_def) = (inst.kinds[number], number < inst.defs);
            let written = operand.written.or(inst.written);
            self.on(written, |this| this.match_operand(walk, operand, at, kind, is_def)).map_err(
                |fault| match fault.starts_with("in operand") {
                    true => fault,
                    false => format!("in operand {number} of `{}`: {fault}", inst.opcode_name),
                },
            )?;
        }
        inst.options.iter().try_for_each(|option| {
            self.on(Some(option.written), |this| this.match_option(option, slot))
        })
    }

    fn match_opcode(&mut self, inst: Slot, opcode: Opcode) {
        self.opcodes.push(opcode);
        self.weigh(INSTRUCTION, Check::Opcode { inst, opcode });
    }

    fn record(&mut self, at: Place, through_copies: bool) -> Result<Slot> {
        let check = match through_copies {
            true => Check::RecordThroughCopies { at },
            false => Check::Record { at },
        };
        self.rule.record(check).ok_or_else(|| format!("over the limit of {MAX_SLOTS} instructions"))
    }

    fn match_operand(
        &mut self,
        walk: &mut Walk<'_, 'a>,
        operand: &Operand<'a>,
        at: Place,
        kind: Kind,
        is_def: bool,
    ) -> Result<()> {
        let kind = if operand.has(&Trait::Imm) { Kind::Imm } else { kind };
        let earlier = operand.name.as_ref().and_then(|name| self.operands.get(name)).copied();
        let mut bound = earlier.unwrap_or(Bound {
            at,
            def: None,
            value: (kind == Kind::Int).then_some(at),
            leaf: None,
            class: None,
            variadic: operand.variadic().is_some(),
            complex: None,
        });
        if is_def {
            bound.def = Some(at);
        } else if let Some(earlier) = earlier {
            if earlier.variadic || operand.variadic().is_some() {
                return Err("a variadic operand can be matched only once".into());
            }
            self.check(same(at, earlier.at, walk.through_copies));
        }
        for it in &operand.traits {
            match it {
                Trait::TypeOf(name) => walk.same_types.push((at, name.clone(), operand.written)),
                Trait::Computed(code) => {
                    let name = operand.name_for("GIType")?.clone();
                    walk.computed_types.push((name, code.clone(), operand.written));
                }
                _ => self.match_trait(walk, it, at, kind, &mut bound)?,
            }
        }
        self.match_term(walk, &operand.term, at, kind, &mut bound)?;

        let Some(name) = &operand.name else { return Ok(()) };
        if self.parts.contains_key(name) || self.match_data.contains(name) {
            return Err(format!("{} already names something else", shown(name)));
        }
        self.operands.insert(name.clone(), bound);
        if earlier.is_some() {
            return Ok(());
        }
        if !name.starts_with('.') {
            self.rule.name_operand(name.rsplit('.').next().unwrap_or(name), at);
        }
        let definer = walk.insts.iter().enumerate().filter(|_| !is_def);
        let mut definer = definer.filter_map(|(index, inst)| Some((index, inst.defines(name)?)));
        if let Some((index, result)) = definer.next() {
            let inst = walk.insts[index];
            // A copy cannot be found by looking through copies.
            let through = inst.has_option("GIThroughCopies")
                || (walk.through_copies
                    && inst.opcode != Opcode::COPY
                    && !inst.opcode.is_assertion());
            let slot = self.record(at, through)?;
            self.match_inst(walk, index, slot)?;
            if inst.defs > 1 || inst.variadic {
                self.check(same(at, slot.operand(result as u8), through));
            }
        }
        Ok(())
    }

    fn match_trait(
        &mut self,
        walk: &mut Walk<'_, 'a>,
        it: &Trait<'a>,
        at: Place,
        kind: Kind,
        bound: &mut Bound<'a>,
    ) -> Result<()> {
        let in_register = matches!(kind, Kind::Reg(_) | Kind::Unknown);
        match *it {
            // As in `(i32 0)`, which may be an immediate.
            Trait::Type(_) if !in_register => {}
            Trait::Type(def) if def.is_a("GIPointer") || def.name() == "iPTR" => {
                let bits = if def.is_a("GIPointer") { width(def) } else { Some(0) };
                self.check(Check::Pointer { at, bits: bits.ok_or("no pointer has that width")? });
            }
            Trait::Type(def) => {
                let ty = self.fixed_type(def)?;
                let integer = def.is_a("ValueType") && ty.address_space().is_none();
                self.check(match integer && self.selects && self.model.pointers_are_integers {
                    true => Check::Shape { at, ty },
                    false => Check::Type { at, ty },
                });
            }
            Trait::Class(_) | Trait::Bank(_) if !in_register => {
                return Err("it is no register, so it has no class or bank".into());
            }
            Trait::Class(def) => {
                bound.class = self.class(def);
                let bank = bound.class.and_then(|class| self.model.classes[class].bank);
                let bank = bank.ok_or_else(|| format!("no `RegisterBank` covers `{def}`"))?;
                self.check(Check::Bank { at, bank });
            }
            Trait::Bank(def) => {
                let bank = self.model.bank(def).ok_or_else(|| format!("`{def}` is not a bank"))?;
                self.check(Check::Bank { at, bank });
            }
            Trait::ImmLeaf(def) => {
                let node = leaf_body(def).map(|(_, node)| node);
                let direct = !in_register || (kind == Kind::Unknown && node == Some("timm"));
                if bound.value.is_none_or(|value| value == bound.at) && !direct {
                    let slot = self.record(at, walk.through_copies)?;
                    let float = node == Some("fpimm");
                    self.match_opcode(
                        slot,
                        if float { Opcode::G_FCONSTANT } else { Opcode::G_CONSTANT },
                    );
                    bound.value = Some(slot.operand(1));
                }
                let value = *bound.value.get_or_insert(at);
                if let Some(check) = self.imm_test(def, value) {
                    self.weigh(CONDITION, check);
                }
                bound.leaf = Some(def);
            }
            Trait::Const => {
                let nodes = vec![Node::Arg(0), Node::Binary(Binary::Eq, 0, 0)];
                let test = self.pools.expr(Expr { name: "a constant".into(), nodes });
                self.weigh(INSTRUCTION, Check::Expr { test, args: vec![Arg::Operand { at }] });
                bound.value.get_or_insert(at);
            }
            Trait::Lanes { float } => self.weigh(INSTRUCTION, Check::IsConstant { at, float }),
            Trait::Imm => self.check(Check::IsImm { at }),
            Trait::TypeOf(_) | Trait::Computed(_) | Trait::Variadic(..) => {}
            Trait::ElementOf(_) | Trait::Undef | Trait::List(_) => {
                return Err("`GIElementOf`, `GIList` and `GIUndef` are for `apply`".into());
            }
        }
        Ok(())
    }

    fn match_term(
        &mut self,
        walk: &mut Walk<'_, 'a>,
        term: &Term<'a>,
        at: Place,
        kind: Kind,
        bound: &mut Bound<'a>,
    ) -> Result<()> {
        match *term {
            Term::Any => {}
            Term::Int(value) => match kind {
                Kind::Reg(_) | Kind::Unknown => {
                    self.weigh(INSTRUCTION + CONSTANT, Check::Constant { at, value });
                    bound.value.get_or_insert(at);
                }
                Kind::Imm | Kind::Int => self.weigh(CONSTANT, Check::Literal { at, value }),
                Kind::Predicate | Kind::Mask | Kind::Other => {
                    return Err("it cannot be a number".into());
                }
            },
            Term::Def(def) => match (predicate(def), kind) {
                (Some(predicate), Kind::Predicate | Kind::Unknown | Kind::Imm) => {
                    if predicate.is_int() == (self.opcodes[at.inst.0 as usize] == Opcode::G_FCMP) {
                        return Err(format!("`{def}` is for the other kind of comparison"));
                    }
                    self.weigh(CONDITION, Check::Predicate { at, predicate });
                }
                _ => {
                    let intrinsic = self.intrinsic(def).filter(|_| kind == Kind::Other);
                    let intrinsic =
                        intrinsic.ok_or_else(|| format!("`{def}` cannot be matched here"))?;
                    self.weigh(CONSTANT, Check::Intrinsic { at, intrinsic });
                }
            },
            Term::Call(def, ref parts) if is_complex(def) && self.selects => {
                let (hook, count, complexity) = self.complex(def)?;
                if usize::from(walk.complexes) == MAX_COMPLEX_SLOTS {
                    return Err(format!("over the limit of {MAX_COMPLEX_SLOTS} complex patterns"));
                }
                if !parts.is_empty() && parts.len() != count {
                    return Err(format!("`{def}` yields {count} operands, not {}", parts.len()));
                }
                let slot = ComplexSlot(walk.complexes);
                walk.complexes += 1;
                self.weigh(complexity, Check::Complex { hook, at });
                bound.complex = Some((slot, count));
                for (index, name) in
                    (0..=u8::MAX).zip(parts).filter_map(|(n, it)| Some((n, it.name.clone()?)))
                {
                    let taken = self.operands.contains_key(&name);
                    if self.parts.insert(name.clone(), (slot, index)).is_some() || taken {
                        return Err(format!("{} already names something else", shown(&name)));
                    }
                }
            }
            Term::Call(def, _) => return Err(format!("`({def} ...)` cannot be matched here")),
            Term::Text(_) => return Err("`GIExpr` is for `apply`; use `GICheck`".into()),
            Term::Value(_) => return Err("`GIValue` is for `apply`; use `GIWhere`".into()),
        }
        Ok(())
    }

    fn match_option(&mut self, option: &Modifier<'a>, inst: Slot) -> Result<()> {
        let name = option.name;
        let number = |arg: &Operand<'_>| match arg.term {
            Term::Int(value) => u32::try_from(value).ok(),
            _ => None,
        };
        let numbers = option.args.iter().map(number).collect::<Option<Vec<_>>>();
        let at = inst.operand(0);
        let check = match (name, numbers.as_deref()) {
            ("GICommutable" | "GIThroughCopies", Some([])) => return Ok(()),
            ("MIFlags", _) if option.args.iter().all(|arg| arg.name.is_none()) => {
                let (set, clear) = flags(&option.args)?;
                Check::Flags { inst, set, clear }
            }
            ("GIMemFills", Some([])) => Check::MemoryFills { inst, at },
            ("GIMemNarrower", Some([])) => Check::MemoryNarrower { inst, at },
            ("GIMemSimple", Some([])) => Check::SimpleMemory { inst },
            ("GIMemSize", Some(&[bits])) => Check::MemorySize { inst, bits },
            ("GIMemAlign", Some(&[bytes])) => Check::MemoryAlign { inst, bytes },
            ("GIMemSpace", Some(spaces @ [_, ..])) => {
                Check::AddressSpace { inst, spaces: spaces.to_vec() }
            }
            ("GIMemOrdering", None) => {
                let listed = option.args.iter().map(ordering).collect::<Result<Vec<_>>>()?;
                Check::Ordering { inst, allowed: Orderings::matching(|it| listed.contains(&it)) }
            }
            _ => return Err(format!("`{name}` cannot be used so in `match`")),
        };
        self.weigh(CONDITION, check);
        Ok(())
    }

    /// What an operand of the condition `user` names.
    fn named_in(&mut self, operand: &Operand<'a>, user: &str) -> Result<Bound<'a>> {
        self.on(operand.written, |this| this.bound(operand.name_for(user)?))
    }

    fn condition(&mut self, head: Record<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let name = head.name();
        let check = match (name, operands) {
            ("GILet", _) => return Ok(()),
            ("GIWhere", _) => {
                self.rule.source.priority += CONDITION;
                return self.require(operands);
            }
            ("GIHasOneUse" | "GIHasNoUse", [operand]) if self.named_in(operand, name)?.variadic => {
                return Err(format!(
                    "`{name}` takes one register; of a list ask `uses($list)` in `GIWhere`"
                ));
            }
            ("GICheck", [Operand { term: Term::Text(code), .. }]) => {
                let (expr, args) = self.expression(code)?;
                Check::Expr { test: self.pools.expr(expr), args }
            }
            ("GIHasOneUse", [operand]) => {
                let Bound { at, def, .. } = self.named_in(operand, name)?;
                let recorded = Check::RecordThroughCopies { at };
                if let Some(at) = def.filter(|_| self.rule.checks.contains(&recorded)) {
                    self.check(Check::OneUse { at });
                }
                Check::OneUse { at }
            }
            ("GIHasNoUse", [operand]) => Check::NoUse { at: self.named_in(operand, name)?.at },
            ("GISameType", [a, b]) => {
                let (a, b) = (self.named_in(a, name)?, self.named_in(b, name)?);
                Check::SameType { at: a.at, other: b.at }
            }
            ("GIIsLegal", [Operand { term: Term::Def(def), .. }, types @ ..]) if !self.selects => {
                let instr = self.model.instrs.of(*def);
                let opcode = instr.ok_or_else(|| format!("`{def}` is not an opcode"))?.opcode;
                let type_of = |operand: &Operand<'a>| match (&operand.name, &operand.traits[..]) {
                    (None, [it]) => self.type_ref(it),
                    _ => Ok(TypeRef::Of { at: self.named_in(operand, name)?.at }),
                };
                Check::Legal { opcode, types: types.iter().map(type_of).collect::<Result<_>>()? }
            }
            _ if head.is_a("GIPredicate") => {
                let (hook, args) = self.hook(head, HookKind::Predicate, operands)?;
                Check::Hook { hook, args }
            }
            ("GICheck" | "GIHasOneUse" | "GIHasNoUse" | "GISameType" | "GIIsLegal", _) => {
                return Err(format!("`{name}` is given the wrong operands"));
            }
            _ => return Err(format!("`{name}` is no instruction or condition of `match`")),
        };
        self.weigh(CONDITION, check);
        Ok(())
    }
}

fn same(at: Place, other: Place, through_copies: bool) -> Check {
    if through_copies {
        Check::SameThroughCopies { at, other }
    } else {
        Check::SameOperand { at, other }
    }
}

fn ordering(operand: &Operand<'_>) -> Result<AtomicOrdering> {
    let text = if let Term::Def(def) = operand.term { def.string("Text").ok() } else { None };
    let found = AtomicOrdering::ALL.iter().find(|ordering| Some(ordering.text()) == text);
    found.copied().ok_or_else(|| "`GIMemOrdering` takes orderings, such as `GIAcquire`".into())
}
