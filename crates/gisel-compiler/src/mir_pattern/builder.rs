//! The state of one variant of a rule on its way to the rule form.

use super::formula::Functions;
use super::sub_rules::Params;
use super::syntax::{Blame, Code, Item, Name, Operand, Result, Term, Trait};
use super::variables::Choices;
use crate::dag::Leaves;
use crate::model::{ByMode, IntrinsicInfo, Mode, Model};
use crate::rule::{Pools, Rule};
use gisel_bytecode::formula::{Sort, Term as FormulaTerm};
use gisel_bytecode::{Action, Check, ComplexSlot, Formula, MadeType, Place, Slot, TypeRef};
use gisel_ir::{Class, Family, Flags, Intrinsic, Opcode, PhysReg, Type};
use gisel_tablegen::{DagPart, Record};
use rustc_hash::FxHashMap;

/// What a name in `match` stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound<'a> {
    /// Its first mention, going from the root.
    pub(super) at: Place,
    /// The result that it is, if the pattern has the instruction.
    pub(super) def: Option<Place>,
    /// Where its value is, if it is known to be a constant.
    pub(super) value: Option<Place>,
    /// The `ImmLeaf` that it passed.
    pub(super) leaf: Option<Record<'a>>,
    /// The class that `match` gave it.
    pub(super) class: Option<Class>,
    pub(super) variadic: bool,
    /// It is the operand of a complex pattern, which yields this many.
    pub(super) complex: Option<(ComplexSlot, usize)>,
}

/// One variant of a rule, in one hardware mode.
pub(super) struct Builder<'m, 'a> {
    pub(super) model: &'m Model<'a>,
    pub(super) pools: &'m mut Pools,
    pub(super) leaves: &'m mut Leaves<'a>,
    pub(super) functions: &'m Functions<'a>,
    pub(super) choices: &'m Choices<'a>,
    pub(super) selects: bool,
    /// For a case of a sub-rule.
    pub(super) params: Option<&'m Params>,
    pub(super) mode: Mode,
    /// The modes that a type or class of the rule tells apart.
    pub(super) modes: Vec<Mode>,
    pub(super) match_data: &'m [Name],
    pub(super) rule: Rule,
    /// The opcode in each slot.
    pub(super) opcodes: Vec<Opcode>,
    /// How many results the root has, unless the pattern gives only its opcode.
    pub(super) root_defs: Option<usize>,
    pub(super) operands: FxHashMap<Name, Bound<'a>>,
    pub(super) insts: FxHashMap<Name, Slot>,
    /// The named sub-operands of complex patterns.
    pub(super) parts: FxHashMap<Name, (ComplexSlot, u8)>,
    /// The formulas that `GILet` names.
    pub(super) lets: FxHashMap<Name, Code<'a>>,
    /// In a combine rule, the types of the temporaries.
    pub(super) temp_types: FxHashMap<Name, TypeRef>,
    pub(super) blamed: Vec<DagPart>,
}

impl Blame for Builder<'_, '_> {
    fn blamed(&mut self) -> &mut Vec<DagPart> {
        &mut self.blamed
    }
}

/// A name as the author wrote it.
pub(super) fn shown(name: &str) -> String {
    match name.rsplit('.').next() {
        Some(own) if !name.starts_with('.') => format!("`${own}`"),
        _ => "the result of an instruction written in place".into(),
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn check(&mut self, check: Check) {
        if !self.rule.checks.contains(&check) {
            self.rule.checks.push(check);
        }
    }

    /// Adds a check that counts towards the rule's priority.
    pub(super) fn weigh(&mut self, weight: i64, check: Check) {
        self.rule.source.priority += weight;
        self.check(check);
    }

    /// Notes what each `GILet` names. Its formula is compiled where it is used.
    pub(super) fn name_formulas<'i>(
        &mut self,
        items: impl Iterator<Item = &'i Item<'a>>,
    ) -> Result<()>
    where
        'a: 'i,
    {
        for item in items {
            let Item::Call(head, operands, written) = item else { continue };
            let is_new = match &operands[..] {
                _ if head.name() != "GILet" => continue,
                [Operand { name: Some(name), .. }, Operand { term: Term::Text(code), .. }] => {
                    self.lets.insert(name.clone(), code.clone()).is_none()
                }
                _ => false,
            };
            if !is_new {
                self.blamed.push(*written);
                return Err("`GILet` takes a new name and a formula in quotes".into());
            }
        }
        Ok(())
    }

    /// Adds the checks of a `GIWhere`.
    pub(super) fn require(&mut self, operands: &[Operand<'a>]) -> Result<()> {
        let [Operand { term: Term::Text(code), .. }] = operands else {
            return Err("`GIWhere` takes a formula in quotes".into());
        };
        let parts = code.conjuncts().into_iter().map(|part| self.formula(&part, Sort::Int));
        let mut formulas = parts.collect::<Result<Vec<_>>>()?;
        // A part that reads `index` may have its lanes from another part.
        if formulas.iter().any(Formula::is_unbounded) {
            formulas = vec![self.formula(code, Sort::Int)?];
        }
        for formula in formulas {
            if formula.is_unbounded() {
                return Err(format!(
                    "`{}` reads `index`, but no vector, mask or list",
                    formula.text()
                ));
            }
            if !matches!(formula.terms(), [FormulaTerm::Const { value }] if *value != 0) {
                self.check(Check::Where { formula });
            }
        }
        Ok(())
    }

    fn made_types(&self) -> impl Iterator<Item = &Formula> {
        self.rule
            .actions
            .iter()
            .filter_map(|it| if let Action::MakeType { ty } = it { Some(ty) } else { None })
    }

    pub(super) fn made_type(&self, ty: MadeType) -> &Formula {
        self.made_types().nth(ty.0.into()).expect("a type is made before it is named")
    }

    /// The type that a formula gives.
    pub(super) fn make_type(&mut self, ty: Formula) -> Result<TypeRef> {
        if self.selects {
            return Err("`GIType` is for `match`, and for the `apply` of a combine rule".into());
        }
        let made = self.made_types().take_while(|other| **other != ty).count();
        if self.made_types().count() == made {
            self.rule.actions.push(Action::MakeType { ty });
        }
        Ok(TypeRef::Made { ty: MadeType(made as u16) })
    }

    /// The opcode of an intrinsic allows inputs of any kind, so one that nothing else tests may be
    /// no register.
    pub(super) fn need_register(&mut self, bound: &Bound<'a>) {
        let opcode = self.opcodes[usize::from(bound.at.inst.0)];
        let implies = |check: &Check| {
            matches!(*check, Check::Type { at, .. } | Check::Shape { at, .. } | Check::Bank { at, .. }
                | Check::Pointer { at, .. } if at == bound.at)
        };
        if opcode.family() == Family::Intrinsic
            && bound.def.is_none()
            && !self.rule.checks.iter().any(implies)
        {
            self.check(Check::IsReg { at: bound.at });
        }
    }

    /// Whether the matched opcode is the target's own, and declares this operand an integer.
    pub(super) fn is_declared_integer(&self, at: Place) -> bool {
        let opcode = self.opcodes[usize::from(at.inst.0)];
        let instr = self.model.instrs.get(opcode).filter(|_| opcode >= Opcode::FIRST_TARGET);
        let operand = instr.and_then(|instr| instr.operands.flat.get(usize::from(at.operand)));
        operand.is_some_and(|operand| crate::model::flag(operand.record, "IsImmediate"))
    }

    pub(super) fn bound(&self, name: &str) -> Result<Bound<'a>> {
        self.operands.get(name).copied().ok_or_else(|| match () {
            _ if self.parts.contains_key(name) => {
                format!("{} comes from a complex pattern, so it can only be copied", shown(name))
            }
            _ if self.insts.contains_key(name) => {
                format!("{} is an instruction, not an operand", shown(name))
            }
            _ => format!("{} is not an operand in `match`", shown(name)),
        })
    }

    pub(super) fn inst(&self, operand: &Operand<'a>, user: &str) -> Result<Slot> {
        let name = operand.name_for(user)?;
        let def = || self.operands.get(name)?.def.map(|def| def.inst);
        let slot = self.insts.get(name).copied().or_else(def);
        slot.ok_or_else(|| format!("{} is not an instruction in `match`", shown(name)))
    }

    fn in_mode<T: Copy>(&mut self, choices: &ByMode<T>) -> T {
        for (mode, _) in choices.iter() {
            if !self.modes.contains(&mode) {
                self.modes.push(mode);
            }
        }
        choices.get(self.mode).unwrap_or(choices.first())
    }

    /// The class of a `RegisterClass` or `RegisterOperand`.
    pub(super) fn class(&mut self, def: Record<'a>) -> Option<Class> {
        let model = self.model;
        Some(self.in_mode(model.classes.by_mode(def)?))
    }

    /// The type that a `ValueType` or `GIScalar` stands for.
    pub(super) fn fixed_type(&mut self, def: Record<'a>) -> Result<Type> {
        let types = &self.model.types;
        let ty = match types.of(def) {
            Some(ty) => {
                self.in_mode(&ty.types);
                let first = ty.types.iter().next().map(|(mode, _)| mode);
                types.low_level(ty, self.mode).or_else(|| types.low_level(ty, first?))
            }
            None => width(def).filter(|&bits| bits > 0 && def.is_a("GIScalar")).map(Type::scalar),
        };
        ty.ok_or_else(|| format!("`{def}` is not one type that a register can have"))
    }

    pub(super) fn type_ref(&mut self, it: &Trait<'a>) -> Result<TypeRef> {
        match it {
            Trait::Type(def) => Ok(TypeRef::Fixed { ty: self.fixed_type(*def)? }),
            Trait::TypeOf(name) => Ok(TypeRef::Of { at: self.bound(name)?.at }),
            Trait::ElementOf(name) => Ok(TypeRef::ElementOf { at: self.bound(name)?.at }),
            Trait::Computed(code) => {
                let ty = self.formula(code, Sort::Type)?;
                self.make_type(ty)
            }
            _ => Err("expected a type".into()),
        }
    }

    pub(super) fn intrinsic(&mut self, def: Record<'a>) -> Option<Intrinsic> {
        let name = match def.string("IntrinsicName") {
            Ok(name) => name.to_owned(),
            Err(_) => IntrinsicInfo::read(def).ok()?.name,
        };
        Some(self.pools.intrinsic(&name))
    }

    pub(super) fn phys_reg(&self, operand: &Operand<'a>, user: &str) -> Result<PhysReg> {
        let reg = match operand.term {
            Term::Def(def) if def.name() == "zero_reg" => Some(PhysReg::NONE),
            Term::Def(def) => self.model.registers.reg(def),
            _ => None,
        };
        reg.ok_or_else(|| format!("`{user}` takes a physical register"))
    }
}

/// The `Size` of a `GIScalar` or `GIPointer`.
pub(super) fn width(def: Record<'_>) -> Option<u32> {
    u32::try_from(def.int("Size").ok()?).ok().filter(|&bits| bits <= Type::MAX_BITS)
}

fn flag(operand: &Operand<'_>) -> Result<Flags> {
    match operand.term {
        Term::Def(def) => flag_of(def),
        _ => Err("`MIFlags` takes flags, such as `NoSWrap` or `(not IsExact)`".into()),
    }
}

/// The flag of an `MIFlagEnum`.
pub(super) fn flag_of(def: Record<'_>) -> Result<Flags> {
    let name = def.string("EnumName").unwrap_or(def.name());
    Ok(match name.trim_start_matches("MachineInstr::") {
        "FmNoNans" => Flags::NO_NANS,
        "FmNoInfs" => Flags::NO_INFS,
        "FmNsz" => Flags::NO_SIGNED_ZEROS,
        "FmArcp" => Flags::ALLOW_RECIPROCAL,
        "FmContract" => Flags::CONTRACT,
        "FmAfn" => Flags::APPROX_FUNC,
        "FmReassoc" => Flags::REASSOC,
        "IsExact" => Flags::EXACT,
        "NoSWrap" => Flags::NO_SIGNED_WRAP,
        "NoUWrap" => Flags::NO_UNSIGNED_WRAP,
        "NoUSWrap" => Flags::NO_UNSIGNED_SIGNED_WRAP,
        "NonNeg" => Flags::NON_NEG,
        "InBounds" => Flags::IN_BOUNDS,
        "Disjoint" => Flags::DISJOINT,
        "SameSign" => Flags::SAME_SIGN,
        "NoFPExcept" => Flags::NO_FP_EXCEPT,
        other => return Err(format!("`{other}` is not a flag of an instruction")),
    })
}

/// The flags that `(MIFlags ...)` sets and those that it clears. Named operands are left out.
pub(super) fn flags(args: &[Operand<'_>]) -> Result<(Flags, Flags)> {
    let (mut set, mut clear) = (Flags::NONE, Flags::NONE);
    for arg in args.iter().filter(|arg| arg.name.is_none()) {
        match &arg.term {
            Term::Call(head, negated) if head.name() == "not" => {
                for operand in negated {
                    clear |= flag(operand)?;
                }
            }
            _ => set |= flag(arg)?,
        }
    }
    match (set & clear).names().next() {
        Some(both) => Err(format!("`MIFlags` has `{both}` both with and without `not`")),
        None => Ok((set, clear)),
    }
}
