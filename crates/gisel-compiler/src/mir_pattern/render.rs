//! The operands of the instructions that `apply` builds.

use super::apply::Applier;
use super::builder::{Bound, shown};
use super::opcodes::predicate;
use super::syntax::{Code, Kind, Name, Operand, Result, Term, Trait};
use gisel_bytecode::formula::{Fact, Sort, Term as FormulaTerm};
use gisel_bytecode::{
    Action, Check, Form, Formula, HookKind, MAX_TEMPS, Place, Render, Slot, Temp, TypeRef,
};
use gisel_ir::{Class, RegFlags, SubReg};
use gisel_tablegen::Record;

/// What an instruction takes in one place.
pub(super) struct Site {
    pub(super) kind: Kind,
    pub(super) class: Option<Class>,
    /// In a combine rule, the type that it must have.
    pub(super) ty: Option<TypeRef>,
}

/// A register that `apply` makes.
#[derive(Clone)]
pub(super) struct Temporary {
    temp: Temp,
    /// How many there are, if it is a list.
    pub(super) count: Option<Formula>,
    /// Which action makes it.
    action: usize,
}

pub(super) const UNTYPED: &str =
    "cannot be inferred: state it, as in `(i32 0)` or `GITypeOf<\"$x\">:$t`";

fn whole(temp: Temp, flags: RegFlags) -> Render {
    Render::Temp { temp, sub: SubReg::NONE, flags }
}

/// A sub-register of what `render` yields.
pub(super) fn part_of(render: Render, sub: SubReg) -> Result<Render> {
    render.part(sub).ok_or_else(|| "only a whole virtual register has sub-registers here".into())
}

impl<'a> Applier<'_, '_, 'a> {
    fn make(&mut self, count: Option<Formula>, action: Action) -> Result<Temporary> {
        if self.temp_count == MAX_TEMPS {
            return Err(format!("over the limit of {MAX_TEMPS} temporaries"));
        }
        self.push_repeated(count.clone(), action);
        self.temp_count += 1;
        Ok(Temporary {
            temp: Temp(self.temp_count as u16 - 1),
            count,
            action: self.b.rule.actions.len() - 1,
        })
    }

    /// The formula that `operand` is, or that its name stands for.
    pub(super) fn formula_in(&self, operand: &Operand<'a>) -> Option<Code<'a>> {
        match &operand.term {
            Term::Value(code) => Some(code.clone()),
            Term::Any => self.b.lets.get(operand.name.as_ref()?).cloned(),
            _ => None,
        }
    }

    /// Makes a register that holds the value of a formula, and gives it `name`.
    pub(super) fn make_value(
        &mut self,
        code: &Code<'a>,
        form: Form,
        ty: TypeRef,
        name: Option<&Name>,
    ) -> Result<Render> {
        let value = self.b.formula(code, Sort::Int)?;
        let count = self.repeats_for(&value);
        let made =
            self.make(count, Action::MakeConstant { ty, value: Render::Value { form, value } })?;
        let render = whole(made.temp, RegFlags::NONE);
        self.temps.extend(name.map(|name| (name.clone(), made)));
        Ok(render)
    }

    /// The value of a formula, as the operand that `site` takes.
    fn value(
        &mut self,
        code: &Code<'a>,
        operand: &Operand<'a>,
        site: &Site,
        in_register: bool,
    ) -> Result<Render> {
        let form = match site.kind {
            _ if in_register && self.b.selects => {
                return Err("a number is given for a register".into());
            }
            _ if in_register => {
                let ty = site.ty.ok_or_else(|| format!("the type of a constant {UNTYPED}"))?;
                let name = operand.name.as_ref().filter(|&name| !self.b.lets.contains_key(name));
                return self.make_value(code, Form::Int, ty, name);
            }
            _ if self.b.selects => Form::Imm,
            Kind::Predicate => Form::Predicate,
            Kind::Int => Form::Int,
            Kind::Mask => Form::Mask,
            Kind::Other => return Err("a number is given where the opcode takes none".into()),
            _ => Form::Imm,
        };
        let value = self.b.formula(code, Sort::Int)?;
        if let (Form::Imm, &[FormulaTerm::Const { value }]) = (form, value.terms()) {
            return Ok(Render::Imm { value });
        }
        if self.b.selects {
            if value
                .terms()
                .iter()
                .any(|it| matches!(it, FormulaTerm::Fact { fact: Fact::Uses, .. }))
            {
                return Err("a value in a selection rule cannot count uses".into());
            }
            // Selection cannot go back once it builds, so the match sees that there is one value.
            let is_fixed = value.varying_args((value.terms().len() - 1) as u8).next().is_none();
            let test = if is_fixed { "isInt(it, 64)" } else { "sext(it, 64) == at(it, 0)" };
            let formula = self.b.formula_within(test, code, Sort::Int)?;
            self.b.check(Check::Where { formula });
        }
        Ok(Render::Value { form, value })
    }

    fn stated_class(&mut self, operand: &Operand<'a>) -> Result<Option<Class>> {
        let mut stated = None;
        for it in &operand.traits {
            match *it {
                Trait::Class(def) if self.b.selects => stated = self.b.class(def),
                Trait::Class(def) | Trait::Bank(def) | Trait::ImmLeaf(def) => {
                    return Err(format!("`{def}` can only be matched"));
                }
                _ => {}
            }
        }
        Ok(stated)
    }

    /// Notes that a result of the root gets its new value, and returns its place.
    pub(super) fn settle(&mut self, name: &Name) -> Result<Place> {
        let bound = self.b.bound(name)?;
        // Whether a sub-rule's parameter is a result of the root depends on the call.
        let at = if self.b.params.is_some() { Some(bound.at) } else { bound.def };
        let at = at.filter(|def| def.inst == Slot::ROOT).ok_or_else(|| {
            format!("{} is matched but is no result of the root, so it cannot change", shown(name))
        })?;
        if self.settled.contains(&at.operand) {
            return Err(format!("{} is defined or replaced twice", shown(name)));
        }
        self.settled.push(at.operand);
        Ok(at)
    }

    /// Gives a matched register the class that is stated, or else one where the opcode has none.
    fn constrain(&mut self, bound: &Bound<'a>, stated: Option<Class>, site: &Site) {
        let implied = bound.class.filter(|_| site.class.is_none() && self.b.selects);
        if let Some(class) = stated.or(implied) {
            let class = self.b.model.classes.allocatable(class).unwrap_or(class);
            let action = Action::Constrain { at: bound.at, class };
            if !self.b.rule.actions.contains(&action) {
                self.b.rule.actions.push(action);
            }
        }
    }

    pub(super) fn result(&mut self, operand: &Operand<'a>, site: &Site) -> Result<Render> {
        let stated = self.stated_class(operand)?;
        match (&operand.term, &operand.name) {
            (Term::Def(_), _) if self.b.selects => Ok(Render::PhysReg {
                reg: self.b.phys_reg(operand, "a result")?,
                flags: RegFlags::DEF,
            }),
            (Term::Any, Some(name)) if self.b.operands.contains_key(name) => {
                let at = self.settle(name)?;
                self.require_list(operand)?;
                let bound = self.b.bound(name)?;
                self.constrain(&bound, stated, site);
                Ok(if bound.variadic { Render::List { at } } else { Render::Copy { at } })
            }
            (Term::Any, name) => {
                let what = name.as_deref().map_or("`?`".into(), shown);
                let action = if self.b.selects {
                    let class = stated.or(site.class).ok_or_else(|| {
                        format!("{what} needs a register class: state one, as in `GPR:$t`")
                    })?;
                    let class = self.b.model.classes.allocatable(class).unwrap_or(class);
                    Action::MakeTemp { class: Some(class), ty: None }
                } else {
                    let ty = site.ty.ok_or_else(|| format!("the type of {what} {UNTYPED}"))?;
                    Action::MakeTemp { class: None, ty: Some(ty) }
                };
                let count = self.count_of(operand)?.or(self.repeats.clone());
                if count.is_some() {
                    self.only_in_combines("`GIList`")?;
                }
                let made = self.make(count, action)?;
                let temp = made.temp;
                let Some(name) = name else {
                    return Ok(whole(temp, RegFlags::DEF | RegFlags::DEAD));
                };
                if self.temps.insert(name.clone(), made).is_some()
                    || self.b.parts.contains_key(name)
                {
                    return Err(format!("{what} is defined twice"));
                }
                Ok(whole(temp, RegFlags::DEF))
            }
            _ => Err("a result must be a register".into()),
        }
    }

    /// An input, and how many machine operands it is.
    pub(super) fn input(&mut self, operand: &Operand<'a>, site: &Site) -> Result<(Render, usize)> {
        // A combine makes a constant where the opcode takes a register.
        let in_register = !operand.has(&Trait::Imm)
            && match site.kind {
                Kind::Reg(_) => true,
                Kind::Unknown => !self.b.selects && site.ty.is_some(),
                _ => false,
            };
        if let Some(code) = self.formula_in(operand) {
            return Ok((self.value(&code, operand, site, in_register)?, 1));
        }
        let number = match operand.term {
            Term::Int(value) => Render::Imm { value },
            Term::Text(ref code) => {
                let (value, args) = self.b.computed(code)?;
                Render::Expr { value, args }
            }
            Term::Any | Term::Value(_) => return self.named(operand, site),
            Term::Def(def) => return Ok((self.fixed(def, operand)?, 1)),
            Term::Call(head, ref args) => return self.call(head, args, site),
        };
        let ty = || site.ty.ok_or_else(|| format!("the type of a constant {UNTYPED}"));
        let render = match number {
            _ if in_register && self.b.selects => {
                return Err("a number is given for a register".into());
            }
            value if in_register => {
                let made = self.make(None, Action::MakeConstant { ty: ty()?, value })?;
                let render = whole(made.temp, RegFlags::NONE);
                self.temps.extend(operand.name.clone().map(|name| (name, made)));
                render
            }
            Render::Imm { value } if site.kind == Kind::Int => Render::Int { ty: ty()?, value },
            _ if !self.b.selects
                && matches!(site.kind, Kind::Predicate | Kind::Mask | Kind::Other) =>
            {
                return Err("a number is given where the opcode takes none".into());
            }
            immediate => immediate,
        };
        Ok((render, 1))
    }

    fn named(&mut self, operand: &Operand<'a>, site: &Site) -> Result<(Render, usize)> {
        let name = operand.name.as_ref().ok_or("an input needs a name or a value")?;
        let stated = self.stated_class(operand)?;
        if let Some(other) = self.aliases.get(name).cloned() {
            return self.input(&other, site);
        }
        if let Some(&Temporary { temp, action, .. }) = self.temps.get(name) {
            if let Action::MakeTemp { class: Some(class), .. } = &mut self.b.rule.actions[action] {
                let classes = &self.b.model.classes;
                let narrower =
                    stated.or(site.class).and_then(|it| classes.common_sub_class(*class, it));
                match narrower.and_then(|it| classes.allocatable(it)) {
                    Some(narrower) => *class = narrower,
                    None if stated.is_none() => {}
                    None => {
                        return Err(format!(
                            "{} is given classes that share no register",
                            shown(name)
                        ));
                    }
                }
            }
            let flags = if operand.has(&Trait::Undef) { RegFlags::UNDEF } else { RegFlags::NONE };
            return Ok((whole(temp, flags), 1));
        }
        if let Some(&(slot, index)) = self.b.parts.get(name) {
            return Ok((Render::ComplexOperand { slot, index, sub: SubReg::NONE }, 1));
        }
        let bound =
            self.b.bound(name).map_err(|fault| format!("{fault} or a result in `apply`"))?;
        let result = bound.def.filter(|def| def.inst == Slot::ROOT);
        if result.is_some_and(|def| !self.settled.contains(&def.operand)) {
            return Err(format!(
                "{} is a result of the root, read before it is defined",
                shown(name)
            ));
        }
        if let Some((slot, count)) = bound.complex {
            return Ok((Render::Complex { slot }, count));
        }
        // LLVM's targets may pass a constant register for what their opcodes call an immediate.
        let is_number =
            bound.value.is_some() || self.b.selects && self.b.is_declared_integer(bound.at);
        let immediate = operand.has(&Trait::Imm) || (site.kind == Kind::Imm && is_number);
        let own_transform = bound.leaf.and_then(|leaf| leaf.def("OperandTransform").ok());
        let render = match own_transform.filter(|def| def.name() != "NOOP_SDNodeXForm") {
            _ if bound.variadic && (self.repeats.is_some() || bound.def.is_some()) => {
                Render::List { at: bound.at }
            }
            _ if bound.variadic => Render::CopyRemaining { at: bound.at },
            Some(transform) if immediate => self.b.transform(transform, &bound)?,
            _ if immediate => Render::ConstantAsImm { at: bound.value.unwrap_or(bound.at) },
            _ => {
                if self.b.selects && matches!(site.kind, Kind::Reg(_)) {
                    self.b.need_register(&bound);
                }
                self.constrain(&bound, stated, site);
                Render::Copy { at: bound.at }
            }
        };
        Ok((render, 1))
    }

    fn fixed(&mut self, def: Record<'a>, operand: &Operand<'a>) -> Result<Render> {
        if let Ok(reg) = self.b.phys_reg(operand, "") {
            let flags = if operand.has(&Trait::Undef) { RegFlags::UNDEF } else { RegFlags::NONE };
            Ok(Render::PhysReg { reg, flags })
        } else if let Some(sub) = self.b.model.registers.sub_reg(def) {
            Ok(Render::SubRegIndex { sub })
        } else if let Some(predicate) = predicate(def) {
            Ok(Render::Predicate { predicate })
        } else if let Some(intrinsic) = self.b.intrinsic(def) {
            Ok(Render::Intrinsic { intrinsic })
        } else {
            Err(format!("`{def}` cannot be an operand"))
        }
    }

    fn call(
        &mut self,
        head: Record<'a>,
        args: &[Operand<'a>],
        site: &Site,
    ) -> Result<(Render, usize)> {
        let model = self.b.model;
        if head.is_a("GIRenderer") {
            let count = head.int("NumOperands").ok().and_then(|count| u8::try_from(count).ok());
            let count = count.ok_or("a renderer yields from 0 to 255 operands")?;
            let (hook, args) = self.b.hook(head, HookKind::Renderer, args)?;
            return Ok((Render::Custom { hook, args }, count.into()));
        }
        let matched = |this: &Self, arg: &Operand<'a>| this.b.bound(arg.name_for(head.name())?);
        let render = match (args, model.registers.sub_reg(head), model.target_flags(head)) {
            ([register], Some(sub), _) => {
                let site = Site { kind: Kind::Reg(None), class: None, ty: site.ty };
                part_of(self.input(register, &site)?.0, sub)?
            }
            ([symbol], _, Some(flags)) => {
                Render::CopyWithFlags { at: matched(self, symbol)?.at, flags }
            }
            ([value], ..) if head.is_a("SDNodeXForm") => {
                self.b.transform(head, &matched(self, value)?)?
            }
            ([list, Operand { term: Term::Text(index), .. }], ..) if head.name() == "GINth" => {
                self.only_in_combines("`GINth`")?;
                let list = Some(matched(self, list)?).filter(|it| it.variadic);
                let at = list.ok_or("`GINth` takes a list that is matched")?.at;
                Render::Nth { at, index: self.b.formula(index, Sort::Int)? }
            }
            ([register, zero], ..) if head.name() == "GIOrZero" => {
                let zero = self.b.phys_reg(zero, head.name())?;
                Render::CopyOrZero { at: matched(self, register)?.at, zero }
            }
            _ => {
                return Err(format!("`({head} ...)` with {} operands cannot be built", args.len()));
            }
        };
        Ok((render, 1))
    }
}
